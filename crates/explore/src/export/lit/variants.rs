//! The tests that vary the basic one, and keep to the rule's pattern and its conditions.

use theriac_base::{Flags, FloatKind, Op};
use theriac_rules::{Kinds, NodeId, NodeKind, Rule};
use theriac_semantics::Scalar;

use super::Test;
use super::basic::{FLOATS, matched_cases};
use crate::export::case::{Case, Lanes};
use crate::export::function::{node_name, text};
use crate::export::instances::{best_instances, typings};
use crate::learn::sampler::meets_constraints;

/// How many other instances are looked at.
const INSTANCES: usize = 40;
/// No target has integers this many bits wider than a common type.
const ODD_BITS: u32 = 5;

pub(super) fn of<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let mut tests = commuted(basic);
    tests.extend(extra_uses(basic));
    tests.extend(flags(basic));
    tests.extend(vectors(basic));
    tests.extend(other_types(basic));
    tests
}

/// The matched instructions, operands first.
pub(super) fn instructions(rule: &Rule) -> impl Iterator<Item = (NodeId, Op)> {
    rule.pattern_ids().filter_map(|id| Some((id, rule.node(id).kind.op()?)))
}

pub(super) fn is_constant(rule: &Rule, id: NodeId) -> bool {
    matches!(rule.node(id).kind, NodeKind::Constant | NodeKind::Literal(_))
}

/// A constant always ends up on the right, so an operation with one needs no such test.
fn commuted<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let rule = basic.rule;
    let commutes = |&(id, op): &(NodeId, Op)| {
        let operands = rule.node(id).kind.operands();
        (op.is_commutative() || matches!(op, Op::ICmp | Op::FCmp))
            && operands[0] != operands[1]
            && !operands[..2].iter().any(|&operand| is_constant(rule, operand))
    };
    let test = |(id, _)| {
        Test::new(
            format!("_commuted_{}", node_name(rule, id)),
            "",
            basic.changed(|x| x.commuted = Some(id)),
        )
    };
    instructions(rule).filter(commutes).map(test).collect()
}

fn extra_uses<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let rule = basic.rule;
    let inner: Vec<NodeId> =
        instructions(rule).map(|x| x.0).filter(|&id| id != rule.root).collect();
    let each = inner.iter().map(|&id| (node_name(rule, id), vec![id]));
    let all = (inner.len() > 1).then(|| ("all".to_owned(), inner.clone()));
    let test = |(name, used)| {
        let case = basic.changed(|case| case.used = used);
        let note = if case.is_matched_by(rule) {
            ""
        } else {
            "With the extra use, the fold does not apply."
        };
        Test::new(format!("_multi_use_{name}"), note, case)
    };
    each.chain(all).map(test).collect()
}

/// One test for each flag that the pattern does not require, on all operations that can have it.
fn flags<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let with_flag = |(flag, name)| {
        let case = basic.changed(|case| {
            for (id, _) in instructions(basic.rule) {
                case.flags[id.index()] |= flag & basic.possible_flags(id);
            }
        });
        (case != *basic).then(|| Test::new(format!("_{name}"), "", case))
    };
    (Flags::POISON_GENERATING | Flags::NSZ | Flags::REASSOC).iter().filter_map(with_flag).collect()
}

fn vectors<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let (rule, with_lanes) = (basic.rule, |lanes| basic.changed(|case| case.lanes = lanes));
    let body = |case: &Case| case.module("test").map(|module| text(&module));
    let splat = with_lanes(Lanes::Splat);
    let differs = |case: &Case| body(case) != body(&splat);
    let poison = Some(with_lanes(Lanes::Poison)).filter(differs);
    let mixed = (best_instances(rule, &basic.instance.types, INSTANCES).into_iter())
        .filter(|other| basic.changed(|case| case.instance = other.clone()).is_matched_by(rule))
        .map(|other| with_lanes(Lanes::Mixed(other)))
        .find(differs);
    let name = if poison.is_some() || mixed.is_some() { "_vec_splat" } else { "_vec" };
    let all = [(name, Some(splat.clone())), ("_vec_poison", poison), ("_vec_non_splat", mixed)];
    all.into_iter().filter_map(|(name, case)| Some(Test::new(name, "", case?))).collect()
}

/// A test at wide types, and one at types that few targets have.
fn other_types<'a>(basic: &Case<'a>) -> Vec<Test<'a>> {
    let rule = basic.rule;
    let retyped = |integer: &dyn Fn(u32) -> u32, float| -> Vec<Scalar> {
        let types = rule.types.iter().zip(&basic.instance.types).map(|(variable, &ty)| match ty {
            _ if variable.fixed.is_some() || variable.kinds == Kinds::POINTER => ty,
            Scalar::Int(width) => Scalar::Int(integer(width)),
            Scalar::Float(_) => Scalar::Float(float),
        });
        types.collect()
    };
    let wide = retyped(&|width| (width * 4).min(128), FloatKind::Double);
    let odd = retyped(&|width| width + ODD_BITS, FloatKind::Half);
    let at = |types: Vec<Scalar>| {
        let is_new = types != basic.instance.types && meets_constraints(rule, &types);
        is_new.then(|| matched_cases(rule, &types).next())?
    };
    let wide = [wide].into_iter().chain(typings(rule, FLOATS)).find_map(at);
    let all = [("_wide", wide), ("_odd_type", at(odd))];
    all.into_iter().filter_map(|(name, case)| Some(Test::new(name, "", case?))).collect()
}
