//! A key that is equal for instructions that compute the same value, whatever their flags and
//! attributes.

use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};
use std::hash::{Hash, Hasher};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{AttrKind, Detail, ModRef, Type, Value, View};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Expression {
    /// The hash of the other fields. A comparison and its inverse have the same hash.
    hash: u64,
    op: Op,
    ty: Type,
    detail: Detail,
    operands: SmallVec<[Value; 4]>,
}

impl Hash for Expression {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

/// A constrained float operation that need not trap each time, with a rounding mode that is fixed.
fn is_repeatable_constrained(view: View, call: Value) -> bool {
    let is_fixed = |operand: &Value| {
        let text = operand.as_metadata().and_then(|node| view.cx.metadata.string(node));
        !matches!(text, Some(b"fpexcept.strict" | b"round.dynamic"))
    };
    view.other_intrinsic_name(call)
        .is_some_and(|name| name.starts_with(b"experimental.constrained."))
        && view.operands(call).iter().all(is_fixed)
}

/// Whether a call reads memory, or `None` unless its result depends only on its operands and memory.
pub(crate) fn call_reads(view: View, call: Value) -> Option<bool> {
    view.call_site(call)?;
    if is_repeatable_constrained(view, call) {
        return Some(false);
    }
    let access = view.call_effects(call).overall();
    if access.writes() || !view.may_merge(call) {
        return None;
    }
    // A coroutine may resume on another thread, where even `memory(none)` calls answer otherwise.
    let is_special = view.function_attrs().has(AttrKind::PresplitCoroutine)
        || view.call_has(call, AttrKind::StrictFP)
        || view.callee(call).is_some_and(|callee| view.is_inline_asm(callee));
    (!is_special && view.op(call) != Op::Invoke && view.op(call) != Op::CallBr)
        .then_some(access != ModRef::NONE)
}

fn inverse(detail: Detail) -> Detail {
    match detail {
        Detail::IntCompare(predicate) => Detail::IntCompare(predicate.inverse()),
        Detail::FloatCompare(predicate) => Detail::FloatCompare(predicate.inverse()),
        other => other,
    }
}

fn swapped(detail: Detail) -> Detail {
    match detail {
        Detail::IntCompare(predicate) => Detail::IntCompare(predicate.swapped()),
        Detail::FloatCompare(predicate) => Detail::FloatCompare(predicate.swapped()),
        other => other,
    }
}

fn predicate_rank(detail: Detail) -> u8 {
    match detail {
        Detail::IntCompare(predicate) => predicate as u8,
        Detail::FloatCompare(predicate) => predicate as u8,
        _ => 0,
    }
}

impl Expression {
    /// The key of a pure instruction or a call. For a call, see [`call_reads`] first.
    #[inline]
    pub fn of(view: View, inst: Value) -> Expression {
        Expression::with_operands(view, inst, view.operands(inst))
    }

    /// The key that `inst` would have with other operands.
    pub fn with_operands(view: View, inst: Value, operands: &[Value]) -> Expression {
        let (op, ty) = (view.op(inst), view.local_type(inst));
        let detail = match view.detail(inst) {
            Detail::Call(_) => Detail::None,
            detail => detail,
        };
        // A copy of a length that is not known would be a call.
        let operands = match *operands {
            [a] => SmallVec::from_buf_and_len([a; 4], 1),
            [a, b] => SmallVec::from_buf_and_len([a, b, b, b], 2),
            _ => SmallVec::from_slice(operands),
        };
        let mut expression = Expression { hash: 0, op, ty, detail, operands };
        match op {
            Op::GetElementPtr => expression.flatten_address(view),
            Op::Select => expression.normalize_select(view),
            Op::ExtractValue => expression.see_through_overflow(view),
            _ => {}
        }
        expression.order_operands();
        expression.hashed()
    }

    #[inline]
    fn hashed(self) -> Expression {
        let mut hasher = FxHasher::default();
        (self.op, self.ty).hash(&mut hasher);
        match self.detail {
            Detail::Gep(source) => source.hash(&mut hasher),
            // Only a comparison can be the inverse of another key.
            detail => predicate_rank(detail).min(predicate_rank(inverse(detail))).hash(&mut hasher),
        }
        self.operands.iter().for_each(|operand| operand.hash(&mut hasher));
        Expression { hash: hasher.finish(), ..self }
    }

    /// Returns true if two comparisons are the same, and false if one is the other's inverse.
    pub fn agrees_with(&self, other: &Expression) -> Option<bool> {
        let is_same = self.detail == other.detail;
        ((self.op, self.ty, &self.operands) == (other.op, other.ty, &other.operands)
            && (is_same || self.detail == inverse(other.detail)))
        .then_some(is_same)
    }

    fn order_operands(&mut self) {
        let compares = matches!(self.detail, Detail::IntCompare(_) | Detail::FloatCompare(_));
        let rank = |index: usize, detail| (self.operands[index].bits(), predicate_rank(detail));
        if (compares || self.op.is_commutative())
            && rank(0, self.detail) > rank(1, swapped(self.detail))
        {
            self.operands.swap(0, 1);
            self.detail = swapped(self.detail);
        }
    }

    /// Spells a small forward offset in bytes, however its type spelt it. No step of such an
    /// address can wrap or leave the object unless the sum does, so the flags mean the same.
    fn flatten_address(&mut self, view: View) {
        let (cx, Detail::Gep(source)) = (view.cx, self.detail) else { return };
        let is_small = |index: &Value| {
            index.as_inline_int().is_some_and(|(_, index)| (0..1 << 20).contains(&index))
        };
        let is_flat = source == Type::I8
            && matches!(self.operands[..], [_, index] if view.ty(index) == cx.index_type(self.ty));
        if is_flat || !self.ty.is_pointer() || !self.operands[1..].iter().all(is_small) {
            return;
        }
        let offset = match (source, &self.operands[1..]) {
            (Type::I8, [index]) => cx.signed_value(*index),
            (_, indices) if cx.alloc_size(source).is_some_and(|size| size < 1 << 30) => {
                cx.gep_offsets(source, indices).map(|offsets| offsets.constant)
            }
            _ => None,
        };
        let index_type = cx.index_type(self.ty);
        if let Some(offset) =
            offset.filter(|offset| index_type.int_width() > Some(64 - offset.leading_zeros()))
        {
            self.detail = Detail::Gep(Type::I8);
            self.operands = smallvec![self.operands[0], cx.small_int(index_type, offset)];
        }
    }

    /// Puts the comparison into the key, with one of its two senses, so that selects on a
    /// condition and on its inverse meet.
    fn normalize_select(&mut self, view: View) {
        let [mut condition, mut if_true, mut if_false] = self.operands[..] else { return };
        if let Some([inner, ones]) = view.matches(condition, Op::Xor)
            && view.cx.splat_value(ones) == Some(Value::TRUE)
        {
            (condition, if_true, if_false) = (inner, if_false, if_true);
        }
        self.operands = smallvec![condition, if_true, if_false];
        let (&[mut left, mut right], mut detail) =
            (view.operands(condition), view.detail(condition))
        else {
            return;
        };
        if !matches!(view.op(condition), Op::ICmp | Op::FCmp)
            || view.flags(condition) != Flags::NONE
        {
            return;
        }
        if left.bits() > right.bits() {
            (left, right, detail) = (right, left, swapped(detail));
        }
        if predicate_rank(inverse(detail)) < predicate_rank(detail) {
            (detail, if_true, if_false) = (inverse(detail), if_false, if_true);
        }
        // A minimum or maximum is the same whichever arm an equal pair picks.
        let is_extremum = [(left, right), (right, left)].contains(&(if_true, if_false))
            && view.cx.scalar_width(self.ty).is_some();
        if let Detail::IntCompare(predicate @ (IntPredicate::Uge | IntPredicate::Sge)) = detail
            && is_extremum
        {
            detail = Detail::IntCompare(predicate.flipped_strictness());
        }
        (self.detail, self.operands) = (detail, smallvec![left, right, if_true, if_false]);
    }

    /// The first field of an overflow intrinsic is the plain operation.
    fn see_through_overflow(&mut self, view: View) {
        let [pair, field] = self.operands[..] else { return };
        let op = match view.op(pair) {
            Op::UAddWithOverflow | Op::SAddWithOverflow => Op::Add,
            Op::USubWithOverflow | Op::SSubWithOverflow => Op::Sub,
            Op::UMulWithOverflow | Op::SMulWithOverflow => Op::Mul,
            _ => return,
        };
        if view.cx.is_zero(field) && !view.has_poison_generating_annotations(pair) {
            (self.op, self.operands) = (op, SmallVec::from_slice(&view.operands(pair)[..2]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustc_hash::{FxBuildHasher, FxHashSet};
    use std::hash::BuildHasher;

    /// Equal hashes would make a table of many such addresses quadratic.
    #[test]
    fn addresses_that_differ_only_in_their_source_type_hash_apart() {
        let hash = |width| {
            let (detail, operands) = (Detail::Gep(Type::int(width)), [0, 1].map(Value::local));
            let (op, operands) = (Op::GetElementPtr, SmallVec::from_slice(&operands));
            FxBuildHasher
                .hash_one(Expression { hash: 0, op, ty: Type::PTR, detail, operands }.hashed())
        };
        assert_eq!((1..=100).map(hash).collect::<FxHashSet<_>>().len(), 100);
    }
}
