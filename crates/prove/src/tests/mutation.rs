//! Shows that the prover can fail: it refutes each broken rule that running the rule refutes.

use std::time::Duration;

use theriac_base::Op;
use theriac_rules::{ExprKind, NodeId, NodeKind, Rule, Source};

use super::execute::{can_run, finds_fault};
use super::{built_in_texts, effort, rules, up_to};
use crate::{Verdict, all_widths, prove, typing};

const MAX_WIDTH: u32 = 3;
/// Most searches end in a millisecond, and a few could take very long.
const SEARCH_TIME: Duration = Duration::from_millis(200);

/// Makes the result use `with` wherever it used `node`.
fn bypass(rule: &mut Rule, node: NodeId, with: NodeId) {
    let redirect = |id: &mut NodeId| *id = if *id == node { with } else { *id };
    redirect(&mut rule.result);
    for user in &mut rule.nodes {
        if let NodeKind::Operation(operation) = &mut user.kind {
            operation.operands.iter_mut().for_each(redirect);
        }
    }
}

/// Broken versions of a rule, each with the kind of change that made it.
fn mutants(rule: &Rule) -> Vec<(&'static str, Rule)> {
    let mut all = Vec::new();
    let mut add = |kind, change: &dyn Fn(&mut Rule)| {
        let mut mutant = rule.clone();
        change(&mut mutant);
        all.push((kind, mutant));
    };
    for index in (0..rule.conditions.len()).filter(|&index| rule.conditions[index].is_legality) {
        add("condition", &|rule| drop(rule.conditions.remove(index)));
    }
    for id in rule.node_ids().filter(|&id| !rule.in_pattern(id)) {
        match &rule.node(id).kind {
            &NodeKind::Weaken(matched) => add("weaken", &|rule| bypass(rule, id, matched)),
            NodeKind::Operation(freeze) if freeze.op == Op::Freeze => {
                add("freeze", &|rule| bypass(rule, id, freeze.operands[0]));
            }
            NodeKind::Operation(operation) if operation.op != Op::Select => {
                for (flag, _) in (operation.op.allowed_flags() - operation.flags).iter() {
                    let mut flagged = operation.clone();
                    flagged.flags |= flag;
                    flagged.flags_if.retain(|&(conditional, _)| conditional != flag);
                    add("flag", &|rule| {
                        rule.nodes[id.index()].kind = NodeKind::Operation(flagged.clone())
                    });
                }
            }
            _ => {}
        }
    }
    for (index, expr) in rule.exprs.iter().enumerate() {
        if let ExprKind::Int(value) = expr.kind {
            add("constant", &|rule| rule.exprs[index].kind = ExprKind::Int(value ^ 1));
        }
    }
    all
}

/// The kinds of the mutants that running refutes, each of which the prover must refute too. Nor
/// may it have a proof for many widths at once.
fn check_mutants(rule: &Rule, limit: usize) -> Vec<&'static str> {
    let mut refuted = Vec::new();
    for (kind, mutant) in mutants(rule) {
        let typings = typing::typings(&mutant, MAX_WIDTH);
        if typings.iter().any(|typing| finds_fault(&mutant, typing, limit) == Some(true)) {
            let report = prove(std::slice::from_ref(&mutant), &up_to(MAX_WIDTH));
            assert!(
                matches!(report.verdict, Verdict::Refuted(_)),
                "{kind} of {}: {report:?}",
                rule.full_name()
            );
            let name = rule.full_name();
            assert!(!all_widths::proves(&mutant, SEARCH_TIME), "{kind} of {name}");
            assert!(!all_widths::proves_up_to(&mutant, MAX_WIDTH, SEARCH_TIME), "{kind} of {name}");
            refuted.push(kind);
        }
    }
    refuted
}

#[test]
fn each_kind_of_mutant_is_refuted() {
    let sound = rules(
        "rule a: select(icmp.eq(x, 0), 0, p @ ctpop(x)) => weaken(p)
         rule b: select(icmp.eq(m @ and(x, M), 0), 0, C) => shl.nuw(m, log2(C) - log2(M))
           if pow2(M), pow2(C), C >u M
         rule c: o @ add(i @ add(x, A), 1) => add[nuw: o.nuw && i.nuw](x, A + 1)
         rule d grows: urem(x, C) => select(icmp.ult(f, C), f, sub(f, C))
           if C <s 0 with f = freeze(x)
         rule e canonical: sdiv(x, C) => udiv(x, C) if non_negative(x), C >s 0",
    );
    let mut kinds = Vec::new();
    for rule in &sound {
        assert_eq!(prove(std::slice::from_ref(rule), &up_to(MAX_WIDTH)).verdict, Verdict::Proven);
        for typing in typing::typings(rule, MAX_WIDTH) {
            assert_eq!(finds_fault(rule, &typing, 100_000), Some(false), "{}", rule.name);
        }
        kinds.extend(check_mutants(rule, 100_000));
    }
    kinds.sort_unstable();
    kinds.dedup();
    assert_eq!(kinds, ["condition", "constant", "flag", "freeze", "weaken"]);
}

/// A sample by default; `THERIAC_TEST_EFFORT` multiplies it.
#[test]
fn mutants_of_the_built_in_rules_are_refuted() {
    let texts = built_in_texts();
    let sources: Vec<Source> = texts.iter().map(|text| Source { name: "built-in", text }).collect();
    let mut rules = theriac_rules::check(&sources).unwrap();
    rules.retain(|rule| {
        can_run(rule)
            && typing::typings(rule, MAX_WIDTH).iter().all(|typing| typing.width <= MAX_WIDTH)
    });
    fastrand::Rng::with_seed(1).shuffle(&mut rules);
    rules.truncate(30 * effort());
    let refuted: usize = rules.iter().map(|rule| check_mutants(rule, 1000).len()).sum();
    println!(
        "{refuted} mutants of {} rules were refuted both by running and by the prover",
        rules.len()
    );
    assert!(refuted >= rules.len() / 2);
}
