//! Regroups a chain of `and` or of `or`, so that a rule can merge two of its comparisons.

use theriac_base::{Flags, Op};
use theriac_ir::{Value, View};
use theriac_rules::RuleSet;

use super::invert::logical_operation;
use crate::Expression;
use crate::instcombine::Combiner;
use crate::matcher::first_rewrite;

/// Gives `and` or `or`, and the indices of its operands, also where it is written as a select.
fn logic(view: View, value: Value) -> Option<(Op, [usize; 2])> {
    match view.op(value) {
        op @ (Op::And | Op::Or) => Some((op, [0, 1])),
        _ => logical_operation(view, value).map(|(op, second)| (op, [0, second])),
    }
}

/// `(a & b) & c -> a & (b & c)`, where a rule merges the comparisons `b` and `c`. The same goes for
/// `or`, and for the logical forms.
pub(crate) fn across(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let (op, sides) = logic(view, inst)?;
    let ([left, right], ty) = (sides.map(|index| view.operand(inst, index)), view.ty(inst));
    let is_guard = view.op(inst) == Op::Select;
    let is_comparison = |value| matches!(view.op(value), Op::ICmp | Op::FCmp | Op::IsFPClass);
    let orders = [(left, right), (right, left)].into_iter().take(if is_guard { 1 } else { 2 });
    let (rewrite, inner, index, other) =
        orders.filter(|&(_, outer)| is_comparison(outer)).find_map(|(inner, outer)| {
            let (_, [a, b]) =
                logic(view, inner).filter(|found| found.0 == op && view.has_one_use(inner))?;
            let is_bitwise = !is_guard && view.op(inner) == op;
            [(a, b), (b, a)].into_iter().find_map(|(index, other)| {
                let part = Some(view.operand(inner, index)).filter(|&part| is_comparison(part))?;
                let shares = |(a, b)| a == b;
                let is_related =
                    || view.operands(part).iter().zip(view.operands(outer)).any(shares);
                // `outer` leaves its guard, so it may bring no poison of its own.
                let is_safe = || !is_guard || c.query().implies_poison(outer, part);
                if !(is_bitwise || is_related() && is_safe()) {
                    return None;
                }
                let pair = [outer, part];
                let hypothetical = Expression::new(op, ty, &pair);
                let rewrite = first_rewrite(c.rules, RuleSet::COMBINE, c.query(), hypothetical)?;
                let rule = c.rules.rule(rewrite.rule);
                (rule.node(rule.result).kind.op() != Some(op))
                    .then_some((rewrite, inner, index, other))
            })
        })?;
    let merged = rewrite.build(c.editor, inst);
    if c.editor.op(inner) == op {
        return Some(c.binary(op, Flags::NONE, merged, c.editor.operand(inner, other)));
    }
    let mut operands = c.editor.matches::<3>(inner, Op::Select)?;
    operands[index] = merged;
    Some(c.op(Op::Select, ty, Flags::NONE, &operands))
}
