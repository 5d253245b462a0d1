//! Says which instructions form a tree.

use theriac_base::{Flags, Op};
use theriac_ir::{Value, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// An addition or a subtraction.
    Sum,
    /// A multiplication, or a shift by a constant.
    Product,
    Negation,
    Bitwise(Op),
}

#[inline]
pub(super) fn kind_of(view: View, value: Value) -> Option<Kind> {
    let op = view.op(value);
    let is_relaxed =
        || view.flags(value).contains(Flags::REASSOC | Flags::NSZ) && !view.is_strict(op);
    Some(match op {
        Op::Sub if view.cx.is_zero(view.operand(value, 0)) => Kind::Negation,
        Op::Add | Op::Sub => Kind::Sum,
        Op::Mul => Kind::Product,
        Op::Shl if shift_amount(view, value).is_some() => Kind::Product,
        Op::And | Op::Or | Op::Xor => Kind::Bitwise(op),
        Op::FSub if view.cx.is_zero(view.operand(value, 0)) && is_relaxed() => Kind::Negation,
        Op::FAdd | Op::FSub if is_relaxed() => Kind::Sum,
        Op::FMul if is_relaxed() => Kind::Product,
        Op::FNeg if is_relaxed() => Kind::Negation,
        _ => return None,
    })
}

pub(super) fn shift_amount(view: View, shift: Value) -> Option<u32> {
    view.cx.splat_int(view.operand(shift, 1))?.shift_amount()
}

/// Matches `or disjoint x, C`, which is how `instcombine` writes some additions of a constant.
pub(super) fn is_disguised_addition(view: View, value: Value) -> bool {
    view.op(value) == Op::Or
        && view.flags(value).contains(Flags::DISJOINT)
        && view.operand(value, 1).is_constant()
}

/// Returns the `x` of `-x`.
pub(super) fn negated(view: View, value: Value) -> Option<Value> {
    let is_negation = view.op(value) == Op::FNeg || kind_of(view, value) == Some(Kind::Negation);
    view.operands(value).last().copied().filter(|_| is_negation)
}

/// Returns the `x` of `~x`.
pub(super) fn inverted(view: View, value: Value) -> Option<Value> {
    let [operand, mask] = view.matches(value, Op::Xor)?;
    view.cx.int_value(view.cx.splat_value_allowing_poison(mask)?)?.is_all_ones().then_some(operand)
}

/// Returns whether an instruction belongs to the tree of its user.
pub(super) fn is_interior(view: View, inst: Value) -> bool {
    let Some(user) = view.users(inst).next().filter(|_| view.has_one_use(inst)) else {
        return false;
    };
    view.block_of(user) == view.block_of(inst)
        && match (kind_of(view, inst), kind_of(view, user)) {
            (Some(Kind::Bitwise(inner)), Some(Kind::Bitwise(outer))) => inner == outer,
            (Some(Kind::Bitwise(_)), Some(Kind::Sum)) => is_disguised_addition(view, inst),
            (Some(Kind::Sum), Some(Kind::Sum | Kind::Negation)) => true,
            (Some(Kind::Product | Kind::Negation), Some(outer)) => {
                !matches!(outer, Kind::Bitwise(_))
            }
            _ => false,
        }
}

/// Returns false for most instructions that are a tree by themselves, and so have nothing to gain.
#[inline]
pub(super) fn is_worth_planning(view: View, inst: Value) -> bool {
    let Some(kind) = kind_of(view, inst) else { return false };
    let operands = view.operands(inst);
    let is_neutral_or_absorbing = |number| match kind {
        Kind::Negation => false,
        Kind::Bitwise(Op::And | Op::Or) => number == 0 || number == -1,
        _ => number == 0 || number == 1 && view.op(inst) == Op::Mul,
    };
    let may_combine = |&operand: &Value| match operand.as_inline_int() {
        Some((_, number)) => is_neutral_or_absorbing(number),
        None => kind_of(view, operand).is_some() || view.op(operand) == Op::FNeg,
    };
    operands.iter().any(may_combine)
        || operands.iter().all(|operand| operand.is_constant())
        || matches!(operands, [left, right] if left == right)
}
