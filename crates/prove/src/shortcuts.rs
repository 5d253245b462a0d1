//! Proves a result that picks the simplest of several equal comparisons in two steps: that they
//! are equal whatever the constants are, and the rule with the general comparison alone.
//!
//! In one query, the solver would prove the rule anew for each way of writing its result.

use std::time::Duration;

use theriac_base::Op;
use theriac_rules::{ExprId, ExprKind, Node, NodeId, NodeKind, Rule};
use theriac_smt::{Term, Terms};

use super::encode::encode;
use super::query::{Decision, Query, limits, satisfy};
use super::typing::Typing;

/// Whether the two steps prove the rule. If they don't, that says nothing of it.
pub(super) fn proves(rule: &Rule, typing: &Typing, timeout: Duration) -> Result<bool, String> {
    let t = Terms::new();
    let Some((differs, plain)) = steps(&t, rule, typing)? else { return Ok(false) };
    if satisfy(&t, &[differs], limits(timeout))?.is_some() {
        return Ok(false);
    }
    let t = Terms::new();
    let encoding = encode(&t, &plain, typing)?;
    match Query::new(&t, &encoding, timeout).decide() {
        Decision::Open(reason) => Err(reason),
        decision => Ok(matches!(decision, Decision::Holds)),
    }
}

/// The condition that the comparisons differ, and the rule with the general one alone.
pub(super) fn steps(
    t: &Terms,
    rule: &Rule,
    typing: &Typing,
) -> Result<Option<(Term, Rule)>, String> {
    let Some([_, _, general]) = rule.choice(rule.result) else { return Ok(None) };
    let is_new_comparison =
        !rule.in_pattern(general) && rule.node(general).kind.op() == Some(Op::ICmp);
    if !is_new_comparison || !rule.reread_variables().is_empty() {
        return Ok(None);
    }
    let encoding = encode(t, &with_any_constants(rule, general), typing)?;
    let (picked, plain) = (&encoding.result, &encoding.nodes[general.index()].lanes[0]);
    let differs = t.or(t.ne(picked.bits, plain.bits), t.ne(picked.poison, plain.poison));
    let plain = Rule { result: general, ..rule.clone() };
    Ok((encoding.target_is_undefined == Term::FALSE).then_some((differs, plain)))
}

/// The rule with an unknown constant for each expression that `node` has as an operand.
fn with_any_constants(rule: &Rule, node: NodeId) -> Rule {
    let mut opened = rule.clone();
    let mut pending = vec![node];
    let mut seen = Vec::new();
    while let Some(id) = pending.pop() {
        if rule.in_pattern(id) || seen.contains(&id) {
            continue;
        }
        seen.push(id);
        pending.extend(rule.node(id).kind.operands());
        if let Node { kind: NodeKind::Literal(expr), ty, .. } = *rule.node(id) {
            let unknown = NodeId(opened.nodes.len() as u16);
            opened.exprs[without_sign(rule, expr).index()].kind = ExprKind::Constant(unknown);
            opened.nodes.push(Node { kind: NodeKind::Constant, ty, name: String::new() });
        }
    }
    opened
}

fn without_sign(rule: &Rule, expr: ExprId) -> ExprId {
    match rule.expr(expr).kind {
        ExprKind::Binary(Op::Sub, zero, negated) if rule.expr(zero).kind == ExprKind::Int(0) => {
            negated
        }
        _ => expr,
    }
}
