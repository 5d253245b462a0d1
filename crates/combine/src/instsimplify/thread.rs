//! Simplifies an operation on a select or a phi by trying each of its inputs.

use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, Value, View};

use super::Simplifier;
use crate::Expression;

const MAX_INCOMING: usize = 16;

/// The index of the first operand whose opcode is `op`.
fn find(view: View, e: Expression, op: Op) -> Option<usize> {
    e.operands.iter().position(|&operand| view.op(operand) == op)
}

fn replaced(e: Expression, index: usize, value: Value) -> [Value; 2] {
    let mut operands = [e.operands[0], e.operands[1]];
    operands[index] = value;
    operands
}

/// `op (select c, a, b), x` simplifies if `op a, x` and `op b, x` agree.
#[doc(alias = "threadBinOpOverSelect", alias = "threadCmpOverSelect")]
pub(super) fn over_select(s: &Simplifier, e: Expression) -> Option<Value> {
    let (index, s) = (find(s.view, e, Op::Select)?, s.deeper()?);
    let (cx, select) = (s.cx, e.operands[index]);
    let [condition, if_true, if_false] = s.view.matches(select, Op::Select)?;
    let is_like_condition = s.view.ty(condition) == e.ty;
    let arm = |value, holds| {
        let operands = replaced(e, index, value);
        let repeats_condition = s.view.op(condition) == e.op
            && s.view.detail(condition) == e.detail
            && s.view.operands(condition) == operands;
        let result = if repeats_condition {
            Some(condition)
        } else {
            s.simplify(e.with_operands(&operands))
        };
        result.map(
            |result| if result == condition { cx.splat(e.ty, Value::bool(holds)) } else { result },
        )
    };
    let is_comparison = matches!(e.op, Op::ICmp | Op::FCmp);
    let first = arm(if_true, true);
    if first.is_none() && is_comparison {
        return None;
    }
    let second = arm(if_false, false);
    // An arm that gives poison or traps may as well give what the other arm does.
    let is_poison = |result: Option<Value>| result.is_some_and(|value| cx.is_poison(value));
    match (first, second) {
        _ if first == second || is_poison(second) => first,
        _ if is_poison(first) => second,
        (Some(a), Some(b)) if [a, b] == [if_true, if_false] && !is_comparison => Some(select),
        (Some(a), Some(b)) if is_like_condition => {
            s.simplify(Expression::new(Op::Select, e.ty, &[condition, a, b]))
        }
        // One arm simplifies to the very instruction that the other arm would be.
        (Some(value), None) | (None, Some(value)) => {
            let [a, b] = replaced(e, index, if first.is_some() { if_false } else { if_true });
            let found =
                s.view.matches(value, e.op).filter(|_| s.view.flags(value) == Flags::NONE)?;
            (!is_comparison && (found == [a, b] || e.op.is_commutative() && found == [b, a]))
                .then_some(value)
        }
        _ => None,
    }
}

/// `op (phi a, b), x` simplifies if it gives one value on every edge.
#[doc(alias = "threadBinOpOverPHI", alias = "threadCmpOverPHI")]
pub(super) fn over_phi(s: &Simplifier, e: Expression) -> Option<Value> {
    let (index, s) = (find(s.view, e, Op::Phi)?, s.deeper()?);
    let (phi, other) = (e.operands[index], e.operands[1 - index]);
    // Otherwise the other operand may differ between the edge and here.
    if s.view.operands(phi).len() > MAX_INCOMING || !s.precedes_block_of(other, phi) {
        return None;
    }
    let mut common = None;
    // Constants go first, since they are the quickest to disagree.
    let incoming = || s.view.function.incoming(phi).filter(|&(value, _)| value != phi);
    if !incoming().all(|entry| is_worth_following(&s, e, phi, entry)) {
        return None;
    }
    let constants = incoming().filter(|(value, _)| value.is_constant());
    for (value, from) in constants.chain(incoming().filter(|(value, _)| !value.is_constant())) {
        if !s.query.dominators().map_or(value.is_constant(), |tree| tree.is_reachable(from)) {
            return None;
        }
        let on_edge = s.at(s.view.terminator(from));
        let result = on_edge.simplify(e.with_operands(&replaced(e, index, value)))?;
        if *common.get_or_insert(result) != result {
            return None;
        }
    }
    common.filter(|&value| s.precedes_block_of(value, phi))
}

impl Simplifier<'_> {
    /// Whether `value` is computed before the block of `inst` is entered.
    pub(crate) fn precedes_block_of(&self, value: Value, inst: Value) -> bool {
        let (Some(defined), Some(block)) = (self.view.block_of(value), self.view.block_of(inst))
        else {
            return true;
        };
        !self.view.op(value).is_terminator()
            && match self.query.dominators() {
                Some(tree) => tree.strictly_dominates(defined, block),
                None => defined == self.view.entry() && block != defined,
            }
    }
}

/// Whether an incoming value is likely to simplify. On real code, loads and calls almost never do,
/// and other phis and back edges only in a bounds check.
fn is_worth_following(s: &Simplifier, e: Expression, phi: Value, entry: (Value, Block)) -> bool {
    let (view, (value, from)) = (s.view, entry);
    let is_bounds_check = matches!(e.detail, Detail::IntCompare(test) if test.is_unsigned())
        && e.operands.iter().any(|operand| operand.is_constant());
    let is_back_edge = || {
        let ends = s.query.dominators().zip(view.block_of(phi));
        ends.is_some_and(|(tree, block)| tree.dominates(block, from))
    };
    match view.op(value) {
        Op::NotLocal | Op::Argument => true,
        Op::Phi => is_bounds_check,
        op => op.is_pure() && (is_bounds_check || !is_back_edge()),
    }
}
