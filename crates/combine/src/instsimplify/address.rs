//! Simplifies address arithmetic, loads from constants, and casts that only reinterpret bits.

use theriac_analysis::{Definition, load_from_constant, strip_constant_offsets, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Type, Value};

use super::Simplifier;
use crate::Expression;

pub(super) fn gep(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, base, Detail::Gep(source)) = (s.cx, e.operands[0], e.detail) else { return None };
    if cx.is_undef(base) {
        return Some(cx.undef(e.ty));
    }
    let stays = |&index: &Value| cx.is_zero(index) || cx.is_undef(index);
    if s.view.ty(base) != e.ty {
        return None;
    }
    match e.operands[1..] {
        ref indices if indices.iter().all(stays) => Some(base),
        [index] if index.is_local() => match cx.alloc_size(source)? {
            0 => Some(base),
            stride => end_of_distance(s, base, index, stride),
        },
        _ => None,
    }
}

/// `p + (q - p) -> q`, if `q` has the provenance of `p`.
fn end_of_distance(s: &Simplifier, base: Value, index: Value, stride: u64) -> Option<Value> {
    let view = s.view;
    let divisor = || s.cx.unsigned_value(view.operand(index, 1));
    let bytes = match view.op(index) {
        Op::Sub if stride == 1 => index,
        _ if !view.flags(index).contains(Flags::EXACT) => return None,
        Op::AShr if stride.is_power_of_two() && divisor()? == stride.ilog2().into() => {
            view.operand(index, 0)
        }
        Op::SDiv if divisor()? == stride => view.operand(index, 0),
        _ => return None,
    };
    let [end, start] =
        view.matches(bytes, Op::Sub)?.map(|address| view.matches(address, Op::PtrToInt));
    let ([end], ty) = (end?, view.ty(base));
    let is_whole =
        view.ty(index) == s.cx.int_pointer_type(ty) && view.ty(index) == s.cx.index_type(ty);
    (is_whole
        && start? == [base]
        && view.ty(end) == ty
        && underlying_object(view, end) == underlying_object(view, base))
    .then_some(end)
}

/// `ptrtoint (p + (n - ptrtoint p)) -> n`
pub(super) fn of_end(s: &Simplifier, e: Expression) -> Option<Value> {
    let (view, pointer) = (s.view, e.operands[0]);
    let [base, index] = view.matches(pointer, Op::GetElementPtr)?;
    let [end, start] = view.matches(index, Op::Sub)?;
    let ty = view.ty(pointer);
    (view.matches(start, Op::PtrToInt)? == [base]
        && view.detail(pointer) == Detail::Gep(Type::I8)
        && view.ty(end) == e.ty
        && s.cx.is_plain_address(ty)
        && s.cx.int_pointer_type(ty) == e.ty)
        .then_some(end)
}

/// `ptrtoint (p + A) - ptrtoint (p + B) -> A - B`
pub(super) fn constant_distance(s: &Simplifier, e: Expression) -> Option<Value> {
    let split = |address| {
        let cast = Definition::of(s.view, address);
        let pointer =
            *cast.operands.first().filter(|_| matches!(cast.op, Op::PtrToInt | Op::PtrToAddr))?;
        let fits = e.ty.int_width()? <= s.cx.index_type(s.view.ty(pointer)).int_width()?;
        fits.then(|| strip_constant_offsets(s.view, pointer))
    };
    let (left, right) = (split(e.operands[0])?, split(e.operands[1])?);
    (left.0 == right.0).then(|| s.cx.small_int(e.ty, left.1.wrapping_sub(right.1)))
}

/// Removes a cast that undoes another. `inttoptr (ptrtoint p)` stays, since it may have any exposed
/// provenance.
pub(super) fn round_trip(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, operand) = (s.cx, e.operands[0]);
    if e.op == Op::BitCast && s.view.ty(operand) == e.ty {
        return Some(operand);
    }
    let [source] =
        s.view.matches(operand, if e.op == Op::BitCast { Op::BitCast } else { Op::IntToPtr })?;
    let is_lossless = match e.op {
        Op::PtrToInt => {
            cx.scalar_width(e.ty) <= cx.scalar_width(cx.int_pointer_type(s.view.ty(operand)))
        }
        _ => true,
    };
    (is_lossless && s.view.ty(source) == e.ty).then_some(source)
}

/// `ptrmask p, m -> p`, where the mask clears no bit.
pub(super) fn mask(s: &Simplifier, e: Expression) -> Option<Value> {
    let (pointer, mask) = (e.operands[0], e.operands[1]);
    if s.cx.is_zero(pointer) || s.cx.is_undef(pointer) {
        return Some(s.cx.zero(e.ty));
    }
    let kept = s.query.known_bits(mask);
    let clears_nothing = (kept.one | s.query.known_bits(pointer).zero) & kept.mask() == kept.mask();
    let is_own_address = s.view.matches(mask, Op::PtrToInt) == Some([pointer]);
    let repeats = s.view.matches(pointer, Op::PtrMask).is_some_and(|[_, earlier]| earlier == mask);
    (clears_nothing || is_own_address || repeats || s.cx.is_undef(mask)).then_some(pointer)
}

/// Folds a load from a constant at a known offset, or from anywhere in one that is all zeros.
pub(super) fn constant_load(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, pointer) = (s.cx, e.operands[0]);
    let object = underlying_object(s.view, pointer);
    let initializer = cx.constant_initializer(cx.global(object.as_global()?))?;
    if s.view.is_volatile(e.inst?) || e.ty.is_target_extension() || e.ty == Type::X86_AMX {
        return None;
    }
    match strip_constant_offsets(s.view, pointer) {
        _ if cx.is_zero(initializer) => Some(cx.zero(e.ty)),
        _ if cx.is_undef_or_poison(initializer) => Some(cx.undef(e.ty)),
        (base, 0) if base == object => load_from_constant(cx, object, e.ty),
        (base, offset) if base == object => {
            theriac_analysis::reinterpret_constant(cx, initializer, offset, e.ty)
        }
        _ => None,
    }
}
