//! Simplifications from what is known about the operands.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Detail, Type, Value};
use theriac_semantics::propagates_poison;

use super::Simplifier;
use crate::Expression;

/// Poison that propagates, and undef that can be chosen to give any result. A rule cannot choose
/// an undef's value from another operand.
pub(super) fn undefined_operand(s: &Simplifier, e: Expression) -> Option<Value> {
    let cx = s.cx;
    if !e.op.is_pure() {
        return None;
    }
    let poison = |(index, &operand): (usize, &Value)| {
        cx.is_poison(operand) && propagates_poison(e.op, index)
    };
    if e.operands.iter().enumerate().any(poison) {
        return Some(cx.poison(e.ty));
    }
    if e.op == Op::Select {
        return undefined_arm(s, e);
    }
    let undef = e.operands.iter().position(|&operand| cx.is_undef(operand))?;
    match (e.op, e.detail) {
        (Op::Add | Op::Sub | Op::Xor, _) => Some(e.operands[undef]),
        (_, Detail::IntCompare(predicate)) if predicate.is_equality() => Some(cx.undef(e.ty)),
        (_, Detail::IntCompare(predicate)) => {
            Some(cx.splat(e.ty, Value::bool(predicate.is_true_when_equal())))
        }
        (Op::UAddSat | Op::SAddSat, _) => Some(cx.small_int(e.ty, -1)),
        (Op::USubSat | Op::SSubSat | Op::UCmp | Op::SCmp, _) => Some(cx.zero(e.ty)),
        (
            Op::USubWithOverflow
            | Op::SSubWithOverflow
            | Op::UMulWithOverflow
            | Op::SMulWithOverflow,
            _,
        ) => Some(cx.zero(e.ty)),
        (Op::UAddWithOverflow | Op::SAddWithOverflow, _) => {
            let (sum, overflow) = (cx.element_type(e.ty, 0)?, cx.element_type(e.ty, 1)?);
            Some(cx.aggregate(e.ty, &[cx.small_int(sum, -1), cx.zero(overflow)]))
        }
        (Op::Fshl | Op::Fshr, _) if e.operands[..2].iter().all(|&half| cx.is_undef(half)) => {
            Some(e.operands[0])
        }
        _ => None,
    }
}

fn undefined_arm(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, &[condition, a, b]) = (s.cx, e.operands) else { return None };
    if cx.is_undef(condition) {
        return Some(if b.is_constant() { b } else { a });
    }
    let better = |first: Value, second: Value| {
        let replaces = |arm, other| {
            cx.is_poison(other)
                || cx.is_undef(other)
                    && (s.query.is_not_poison(arm) || s.query.implies_poison(arm, condition))
        };
        if first == second || replaces(second, first) {
            Some(second)
        } else {
            replaces(first, second).then_some(first)
        }
    };
    let has_lanes = |arm| matches!(cx.constant(arm), Some(Constant::Aggregate(_)));
    better(a, b).or_else(|| {
        let lanes = cx.lanes(e.ty).filter(|_| has_lanes(a) || has_lanes(b))?;
        let lanes = (0..lanes.into()).map(|lane| {
            let (a, b) = (cx.element(a, lane)?, cx.element(b, lane)?);
            // A lane is poison or not by itself, whatever the condition's other lanes are.
            better(a, b).filter(|&kept| a == b || !cx.is_poison(kept) && cx.as_expr(kept).is_none())
        });
        Some(cx.aggregate(e.ty, &lanes.collect::<Option<SmallVec<[Value; 8]>>>()?))
    })
}

pub(super) fn known_comparison(s: &Simplifier, e: Expression) -> Option<Value> {
    let Detail::IntCompare(predicate) = e.detail else { return None };
    let holds = s.query.compare(predicate, e.operands[0], e.operands[1])?;
    Some(s.cx.splat(e.ty, Value::bool(holds)))
}

pub(super) fn known_condition(s: &Simplifier, e: Expression) -> Option<Value> {
    let condition = Some(e.operands[0]).filter(|&condition| s.view.ty(condition) == Type::I1)?;
    Some(e.operands[if s.query.condition_value(condition)? { 1 } else { 2 }])
}

/// `(a op b) op c`, where `b op c` simplifies and then so does the rest.
pub(super) fn reassociate(s: &Simplifier, e: Expression) -> Option<Value> {
    let (op, &[left, right]) = (e.op, e.operands) else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(inner, c)| {
        let ([a, b], s) = (s.view.matches(inner, op)?, s.deeper()?);
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| match s.binary(op, b, c)? {
            // The flags of `inner` are already a source of poison here.
            part if part == b => Some(inner),
            part => s.binary(op, a, part),
        })
    })
}

/// The same for the differences `(a + b) - c`, `a - (b + c)` and `a - (b - c)`.
pub(super) fn reassociate_difference(s: &Simplifier, e: Expression) -> Option<Value> {
    let (s, &[left, right]) = (s.deeper()?, e.operands) else { return None };
    let terms = |sum| s.view.matches(sum, Op::Add).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let of_sum = |(a, b)| s.binary(Op::Add, a, s.binary(Op::Sub, b, right)?);
    let less_sum = |(b, c)| s.binary(Op::Sub, s.binary(Op::Sub, left, b)?, c);
    terms(left).find_map(of_sum).or_else(|| terms(right).find_map(less_sum)).or_else(|| {
        let [b, c] = s.view.matches(right, Op::Sub)?;
        s.binary(Op::Add, s.binary(Op::Sub, left, b)?, c)
    })
}
