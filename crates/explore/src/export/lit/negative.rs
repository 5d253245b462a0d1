//! The tests that miss exactly one thing that the rule requires.

use fastrand::Rng;
use theriac_base::{ApInt, Op};
use theriac_rules::{Expr, ExprId, ExprKind, NodeId, NodeKind, Rule};

use super::Test;
use super::basic::{FLOATS, with_knowledge};
use super::variants::{instructions, is_constant};
use crate::export::case::Case;
use crate::export::function::node_name;
use crate::export::instances::{best_instances, coincidences, predicate_codes, redraw, typings};
use crate::instance::nodes_of_kind;
use crate::learn::{Judge, Label};

/// How many changes of one constant are tried, and how many other instances at each choice of types.
const CHANGES: usize = 200;
const INSTANCES: usize = 20;

pub(super) fn of<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let rule = basic.rule;
    let mut tests: Vec<Test> =
        (0..rule.conditions.len()).map(|index| condition(basic, index)).collect();
    let mut others = missing_flags(basic);
    others.extend(other_literals(basic));
    others.extend(other_operands(basic));
    others.retain(|test| test.case.as_ref().is_some_and(|case| !case.is_matched_by(rule)));
    tests.extend(others);
    tests
}

fn negated(rule: &Rule, index: usize) -> Rule {
    let (mut rule, holds) = (rule.clone(), rule.conditions[index].expr);
    let (ty, next) = (rule.expr(holds).ty, rule.exprs.len() as u16);
    let kinds = [ExprKind::Int(1), ExprKind::Binary(Op::Xor, holds, ExprId(next))];
    rule.exprs.extend(kinds.map(|kind| Expr { kind, ty }));
    rule.conditions[index].expr = ExprId(next + 1);
    rule
}

/// The cases that differ from the basic one in one thing.
fn neighbours<'a>(basic: &Case<'a>, rng: &mut Rng) -> Vec<Case<'a>> {
    let (rule, mut all) = (basic.rule, basic.plainer());
    all.extend(instructions(rule).map(|(id, _)| basic.changed(|case| case.used = vec![id])));
    for &id in nodes_of_kind(rule, NodeKind::Constant).iter().cycle().take(CHANGES) {
        all.push(basic.changed(|case| redraw(rule, &mut case.instance, id, rng)));
    }
    all
}

/// A test that breaks one condition and meets the others. Best is one where the fold would be wrong.
fn condition<'a>(basic: &Case<'a>, index: usize) -> Test<'a> {
    let (rule, rng) = (basic.rule, &mut Rng::with_seed(1));
    let (broken, mut without) = (negated(rule, index), rule.clone());
    without.conditions.remove(index);
    let is_wanted = |case: &Case| {
        case.instance.false_conditions(&broken).next().is_none()
            && case.is_matched_by(&without)
            && !case.is_matched_by(rule)
    };
    let judge = Judge::new(&without, Vec::new(), None);
    let faults = |case: &Case| {
        (
            judge.run(&case.instance) != Label::Fails,
            !judge.is_typical(&case.instance),
            coincidences(rule, &case.instance),
        )
    };
    let near =
        neighbours(basic, rng).into_iter().filter(is_wanted).take(INSTANCES).min_by_key(faults);
    let case = near.or_else(|| {
        [basic.instance.types.clone()].into_iter().chain(typings(rule, FLOATS)).find_map(|types| {
            let all = best_instances(&broken, &types, INSTANCES).into_iter();
            all.filter_map(|x| with_knowledge(Case::new(rule, x), rng, is_wanted))
                .min_by_key(faults)
        })
    });
    let text = rule.conditions[index].text.split_whitespace().collect::<Vec<_>>().join(" ");
    let note = match case {
        Some(_) => format!("Negative test: `{text}` does not hold."),
        None => format!("No test was found that breaks only `{text}`."),
    };
    Test { name: "_negative_condition".into(), note, case }
}

fn missing_flags<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let (rule, mut tests) = (basic.rule, Vec::new());
    for (id, op) in instructions(rule) {
        let NodeKind::Operation(operation) = &rule.node(id).kind else { continue };
        for (flag, name) in operation.flags.iter() {
            let case = basic.changed(|case| case.flags[id.index()] = case.flags[id.index()] - flag);
            let note = format!("Negative test: the {} lacks `{name}`.", op.name());
            tests.push(Test::new(format!("_negative_no_{name}"), note, case));
        }
    }
    tests
}

/// A test for each predicate and each constant that the pattern spells out.
fn other_literals<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let (rule, mut tests) = (basic.rule, Vec::new());
    for (user, op) in instructions(rule) {
        let NodeKind::Operation(operation) = &rule.node(user).kind else { continue };
        let is_literal = |id: &&NodeId| matches!(rule.node(**id).kind, NodeKind::Literal(_));
        for &id in operation.operands.iter().chain(&operation.predicate).filter(is_literal) {
            let old = &basic.instance.values[id.index()];
            let (what, values) = match predicate_codes(rule, id) {
                // The inverse would only ask for the inverse fold.
                Some(codes) => (
                    "predicate",
                    codes.into_iter().filter(|x| (x ^ old).low_u64() & 7 != 7).collect(),
                ),
                None => {
                    ("constant", vec![old.incremented(), old ^ &ApInt::signed_min(old.width())])
                }
            };
            let changed = |value| basic.changed(|case| case.instance.values[id.index()] = value);
            let case = values.into_iter().map(changed).find(|case| !case.is_matched_by(rule));
            let note = format!("Negative test: the {} has another {what}.", op.name());
            tests.push(Test { name: format!("_negative_{what}"), note, case });
        }
    }
    tests
}

/// A test for each value that the pattern has twice, with another value in its last place.
fn other_operands<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let rule = basic.rule;
    let test = |id: NodeId| {
        let places = instructions(rule).flat_map(|(user, _)| {
            let operands = rule.node(user).kind.operands().into_iter().enumerate();
            operands
                .filter(|&(_, operand)| operand == id)
                .map(move |(position, _)| (user, position))
        });
        let (place, name) = (places.skip(1).last()?, node_name(rule, id));
        let note = format!("Negative test: one use of %{name} has another value.");
        Some(Test::new(
            format!("_negative_other_{name}"),
            note,
            basic.changed(|x| x.mismatch = Some(place)),
        ))
    };
    rule.pattern_ids().filter(|&id| !is_constant(rule, id)).filter_map(test).collect()
}
