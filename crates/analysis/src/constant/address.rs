//! Constants that involve addresses, whose bits are not known before the program is linked.

use super::Fold;
use crate::definition::{Definition, scalar_of};
use crate::memory::{global_size, has_address, is_distinct_global, strip_constant_pointer};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Constant, ConstantExpr, Context, Detail, Linkage, Type, Value};

type InRange = Option<(ApInt, ApInt)>;

/// Folds a scalar `getelementptr`. Integer indices become a single offset in bytes.
pub(super) fn gep(
    cx: &Context,
    ty: Type,
    mut flags: Flags,
    source: Type,
    operands: &[Value],
    mut in_range: InRange,
) -> Option<Value> {
    let (mut base, indices) = (operands[0], &operands[1..]);
    if operands.iter().any(|&operand| cx.is_poison(operand)) {
        return Some(cx.poison(ty));
    }
    let stays = |&index: &Value| cx.is_zero(index) || cx.is_undef(index);
    if cx.is_undef(base) || in_range.is_none() && indices.iter().all(stays) {
        return Some(base);
    }
    let index_type = cx.index_type(ty);
    let width = index_type.int_width().filter(|&width| width <= 64 && !ty.is_vector())?;
    let offsets = cx.gep_offsets(source, indices)?;
    if !offsets.variable.is_empty() {
        return in_range
            .is_none()
            .then(|| cx.expr(Op::GetElementPtr, ty, flags, Detail::Gep(source), operands));
    }
    let mut offset = ApInt::from_i64(width, offsets.constant);
    if let Some(inner) = cx.as_expr(base)
        && let (Detail::Gep(Type::I8), &[inner_base, index]) = (inner.detail, &*inner.operands)
        && let Some(step) = cx.int_value(index).filter(|step| step.width() == width)
        && (in_range.is_none() || inner.in_range.is_none())
    {
        if let Some((low, high)) = inner.in_range.as_ref().filter(|(low, _)| low.width() == width) {
            in_range = Some((low - &offset, high - &offset));
        }
        flags = flags & inner.flags;
        if !flags.contains(Flags::INBOUNDS) {
            flags = flags - Flags::NUSW;
        }
        (base, offset) = (inner_base, offset + step);
    }
    if offset.is_zero() && in_range.is_none() {
        return Some(base);
    }
    if let Some(address) = numeric_address(cx, base).filter(|address| address.width() == width) {
        return int_to_pointer(cx, cx.scalar_int(&(address + offset)), ty);
    }
    let size = base.as_global().map(|id| cx.global(id)).and_then(|global| {
        global_size(cx, global).filter(|_| global.linkage != Linkage::ExternWeak)
    });
    if offset.is_non_negative() && size.is_some_and(|size| offset.low_u64() <= size) {
        flags |= Flags::INBOUNDS | Flags::NUSW;
    }
    flags |= Flags::NUW.when(flags.contains(Flags::NUSW) && offset.is_non_negative());
    let operands = Box::new([base, cx.scalar_int(&offset)]);
    let expr = ConstantExpr {
        op: Op::GetElementPtr,
        flags,
        detail: Detail::Gep(Type::I8),
        operands,
        in_range,
    };
    Some(cx.intern_constant(ty, Constant::Expr(Box::new(expr))))
}

/// Returns the address of `null`, or of a pointer made from a number.
fn numeric_address(cx: &Context, pointer: Value) -> Option<ApInt> {
    let ty = cx.constant_type(pointer);
    let width = cx.int_pointer_type(ty).int_width()?;
    if !ty.is_pointer() || cx.is_non_integral_pointer(ty) {
        return None;
    }
    if cx.is_zero(pointer) {
        return Some(ApInt::zero(width));
    }
    let cast = cx.as_expr(pointer).filter(|expr| expr.op == Op::IntToPtr)?;
    Some(cx.int_value(cast.operands[0])?.zext_or_trunc(width))
}

pub(super) fn int_to_pointer(cx: &Context, value: Value, ty: Type) -> Option<Value> {
    if cx.is_zero(value) {
        return Some(cx.zero(ty));
    }
    Some(cx.expr(Op::IntToPtr, ty, Flags::NONE, Detail::None, &[value]))
}

/// Returns `p` if `value` is a cast of `p` to an integer that keeps the whole address.
fn address_source(cx: &Context, value: Value) -> Option<Value> {
    let cast = cx.as_expr(value).filter(|expr| expr.op == Op::PtrToInt)?;
    let pointer = cast.operands[0];
    (cx.int_pointer_type(cx.constant_type(pointer)) == cx.constant_type(value)).then_some(pointer)
}

impl Fold<'_> {
    /// Folds a scalar operation whose operands or result are not all plain numbers.
    pub(super) fn symbolic(self, ty: Type, operands: &[Value]) -> Option<Value> {
        let cx = self.view.cx;
        let expression =
            |op, operands: &[Value]| Some(cx.expr(op, ty, Flags::NONE, Detail::None, operands));
        let first = operands[0];
        let inner = Definition::of_constant(cx, first);
        match (self.op, self.detail) {
            (Op::ICmp, Detail::IntCompare(predicate)) => {
                compare(cx, predicate, first, operands[1]).map(Value::bool)
            }
            (Op::IntToPtr, _) => int_to_pointer(cx, first, ty),
            (Op::PtrToInt | Op::PtrToAddr, _) => match numeric_address(cx, first) {
                Some(address) => Some(cx.scalar_int(&address.zext_or_trunc(ty.int_width()?))),
                None if cx.is_zero(first) => Some(cx.zero(ty)),
                None if inner.op == Op::IntToPtr
                    && cx.constant_type(inner.operands[0]) == ty
                    && scalar_of(cx, cx.constant_type(first))?.width() >= ty.int_width()? =>
                {
                    Some(inner.operands[0])
                }
                None => expression(self.op, operands),
            },
            (Op::Trunc, _) if inner.op == Op::PtrToInt => expression(inner.op, inner.operands),
            (Op::Trunc, _) => expression(self.op, operands),
            (Op::Add | Op::Sub | Op::Xor, _) if cx.is_zero(operands[1]) => Some(first),
            (Op::Add | Op::Xor, _) if cx.is_zero(first) => Some(operands[1]),
            (Op::Add | Op::Xor, _) if cx.int_value(first).is_some() => {
                expression(self.op, &[operands[1], first])
            }
            (Op::Sub, _) => {
                distance(cx, ty, first, operands[1]).or_else(|| expression(self.op, operands))
            }
            (Op::Add | Op::Xor, _) => expression(self.op, operands),
            _ => None,
        }
    }
}

/// Folds the difference of two addresses in one object.
fn distance(cx: &Context, ty: Type, left: Value, right: Value) -> Option<Value> {
    let pointer = |value| {
        cx.as_expr(value).filter(|expr| expr.op == Op::PtrToInt).map(|expr| expr.operands[0])
    };
    let (left, right) = (pointer(left)?, pointer(right)?);
    let fits = ty.int_width() <= cx.index_type(cx.constant_type(left)).int_width();
    let (left, right) = (strip_constant_pointer(cx, left), strip_constant_pointer(cx, right));
    (fits && left.0 == right.0).then(|| cx.small_int(ty, left.1.wrapping_sub(right.1)))
}

fn compare(cx: &Context, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
    if left == right {
        return Some(predicate.is_true_when_equal());
    }
    let is_plain = cx.is_plain_address(cx.constant_type(left));
    if let (Some(left), Some(right)) = (numeric_address(cx, left), numeric_address(cx, right)) {
        return is_plain.then(|| left.compare(predicate, &right));
    }
    if cx.is_zero(left) {
        return compare(cx, predicate.swapped(), right, left);
    }
    if let Some(pointer) = address_source(cx, left) {
        let null = || cx.is_zero(right).then(|| cx.zero(cx.constant_type(pointer)));
        let other = address_source(cx, right).or_else(null)?;
        let is_comparable = cx.constant_type(pointer) == cx.constant_type(other)
            && cx.is_plain_address(cx.constant_type(pointer));
        return is_comparable.then(|| compare_pointers(cx, predicate, pointer, other))?;
    }
    cx.constant_type(left).is_pointer().then(|| compare_pointers(cx, predicate, left, right))?
}

/// Splits the address of a pointer into a base and an offset, also through
/// `inttoptr (add (ptrtoint p), C)`. Comparisons ignore that this has another provenance.
fn split_address(cx: &Context, pointer: Value) -> Option<(Value, ApInt)> {
    let ty = cx.constant_type(pointer);
    let width = cx.int_pointer_type(ty).int_width().filter(|_| cx.is_plain_address(ty))?;
    let (base, offset) = strip_constant_pointer(cx, pointer);
    let offset = ApInt::from_i64(width, offset);
    let through_integer = || {
        let cast = cx.as_expr(base).filter(|expr| expr.op == Op::IntToPtr)?;
        let sum = cx.as_expr(cast.operands[0]).filter(|expr| expr.op == Op::Add)?;
        let source =
            address_source(cx, sum.operands[0]).filter(|&source| cx.constant_type(source) == ty)?;
        let (base, inner) = strip_constant_pointer(cx, source);
        Some((base, cx.int_value(sum.operands[1])? + ApInt::from_i64(width, inner)))
    };
    Some(match through_integer() {
        Some((base, inner)) => (base, offset + inner),
        None => (base, offset),
    })
}

fn compare_pointers(
    cx: &Context,
    predicate: IntPredicate,
    left: Value,
    right: Value,
) -> Option<bool> {
    if predicate.is_equality()
        && let (Some(left), Some(right)) = (split_address(cx, left), split_address(cx, right))
        && left.0 == right.0
    {
        return Some(left.1.compare(predicate, &right.1));
    }
    let (left_base, left_offset) = strip_constant_pointer(cx, left);
    let (right_base, right_offset) = strip_constant_pointer(cx, right);
    let unequal = predicate.is_equality().then_some(predicate == IntPredicate::Ne);
    // The end of one object may be the start of the next.
    let is_inside = |base: Value, offset: i64, with_end: bool| {
        let size = base.as_global().and_then(|id| global_size(cx, cx.global(id)));
        offset == 0
            || offset > 0 && size.is_some_and(|size| (offset as u64) < size + u64::from(with_end))
    };
    if left_base == right_base {
        let is_ordered = predicate.is_unsigned()
            && is_inside(left_base, left_offset, true)
            && is_inside(right_base, right_offset, true);
        let offsets = [left_offset, right_offset].map(|offset| ApInt::from_i64(64, offset));
        return (predicate.is_equality() || is_ordered)
            .then(|| offsets[0].compare(predicate, &offsets[1]));
    }
    let is_label = matches!(cx.constant(left), Some(Constant::BlockAddress { .. }));
    if cx.is_zero(right) {
        let exists = left_base
            .as_global()
            .map(|id| cx.global(id))
            .is_some_and(|global| has_address(global) && global.address_space == 0);
        let is_above = is_label || exists && is_inside(left_base, left_offset, true);
        return (is_above && !predicate.is_signed())
            .then(|| ApInt::one(8).compare(predicate, &ApInt::zero(8)));
    }
    let is_own = |base: Value, offset| {
        base.as_global().is_some_and(|id| is_distinct_global(cx, cx.global(id)))
            && is_inside(base, offset, false)
    };
    unequal.filter(|_| is_own(left_base, left_offset) && is_own(right_base, right_offset))
}
