//! The outcome of comparing two integers or pointers.

use super::Query;
use super::conditions::Comparison;
use crate::{
    MAX_WIDTH, Range, is_distinct_global, object_size, returned_argument, strip_constant_offsets,
    strip_inbounds_offsets,
};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::Value;

impl Query<'_> {
    /// Returns the value of `icmp predicate a, b`, if it is always the same.
    pub fn compare(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        use IntPredicate::*;
        if a == b {
            return Some(predicate.is_true_when_equal());
        }
        if !a.is_local() && b.is_local() {
            return self.compare(predicate.swapped(), b, a);
        }
        if predicate.is_equality() && self.is_compared_here(a) && self.is_opaque_load(a) {
            return None;
        }
        let is_pointer = self.view.ty(a).is_pointer();
        if self.view.cx.is_zero(b) && !predicate.is_signed() {
            if matches!(predicate, Ult | Uge) || self.is_non_zero(a) {
                return Some(matches!(predicate, Ne | Ugt | Uge));
            }
        } else if predicate.is_equality() && self.differ_by_definition(a, b) {
            return Some(predicate == Ne);
        }
        let by_value = if is_pointer {
            self.compare_pointers(predicate, a, b)
        } else {
            self.compare_integers(predicate, a, b).or_else(|| match self.view.op(a) {
                Op::Sub => self.compare_difference(predicate, a, b),
                Op::PtrToInt => self.compare_addresses(predicate, a, b),
                _ => None,
            })
        };
        by_value.or_else(|| self.is_ordered(predicate, a, b))
    }

    fn compare_integers(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let (first, second) = (self.known_bits(a), self.known_bits(b));
        if predicate.is_equality() && (first.zero & second.one != 0 || first.one & second.zero != 0)
        {
            return Some(predicate == IntPredicate::Ne);
        }
        let signed = predicate.is_signed();
        let by_ranges = self
            .range_with(a, first, signed)
            .compare(predicate, self.range_with(b, second, signed));
        by_ranges.or_else(|| {
            let is_sign_test = self.view.cx.is_zero(b)
                && matches!(predicate, IntPredicate::Sgt | IntPredicate::Sle);
            (is_sign_test && first.is_non_negative() && self.is_non_zero(a))
                .then_some(predicate == IntPredicate::Sgt)
        })
    }

    /// Compares `sub nsw x, y` with a constant, where a known comparison of `x` and `y` gives its
    /// sign.
    fn compare_difference(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let view = self.view;
        let [x, y] = view.matches(a, Op::Sub)?;
        if b.is_local() || !view.flags(a).contains(Flags::NSW) || !self.has_context(x) {
            return None;
        }
        let width = self.width(a).filter(|&width| width <= MAX_WIDTH)?;
        let mut range = Range::full(width);
        self.known_tests(x, |test, holds| {
            let Some(known) = self.comparison(test, holds) else { return };
            let known = if known.left == y { known.swapped() } else { known };
            let order = match known.predicate {
                _ if (known.left, known.right) != (x, y) => return,
                order if !order.is_unsigned() => order,
                order if view.flags(test).contains(Flags::SAMESIGN) => order.flipped_signedness(),
                _ => return,
            };
            range = range.intersect(Range::satisfying(order, Range::single(width, 0)));
        });
        range.compare(predicate, self.range(b))
    }

    /// Compares two `ptrtoint`s that keep the whole address as the pointers compare.
    fn compare_addresses(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let view = self.view;
        let ([first], [second]) = (view.matches(a, Op::PtrToInt)?, view.matches(b, Op::PtrToInt)?);
        let ty = view.ty(first);
        let is_whole = ty.is_pointer()
            && ty == view.ty(second)
            && view.cx.is_plain_address(ty)
            && self.width(first) == self.width(a);
        is_whole.then(|| self.compare_pointers(predicate, first, second))?
    }

    /// Decides a comparison from how one operand is computed from the other, or from dominating
    /// conditions.
    pub(super) fn is_ordered(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        use IntPredicate::*;
        let signed = predicate.is_signed();
        let by_shape = match predicate {
            _ if !a.is_local() || !b.is_local() => None,
            Ule | Sle | Ugt | Sgt if self.shallow().is_at_most(signed, a, b) => {
                Some(matches!(predicate, Ule | Sle))
            }
            Uge | Sge | Ult | Slt if self.shallow().is_at_most(signed, b, a) => {
                Some(matches!(predicate, Uge | Sge))
            }
            _ => None,
        };
        by_shape.or_else(|| self.compare_by_context(predicate, a, b))
    }

    pub(super) fn compare_by_context(
        self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
    ) -> Option<bool> {
        let asked = Comparison { predicate, left: a, right: b };
        let same_sign = self.at.is_some_and(|at| {
            self.view.flags(at) == Flags::SAMESIGN && self.view.operands(at) == [a, b]
        });
        let mut answer = None;
        for value in [a, b] {
            if answer.is_none() && (Query { depth: 0, ..self }).has_context(value) {
                self.known_tests(value, |test, holds| {
                    answer = answer.or_else(|| self.test_decides(test, holds, asked, same_sign))
                });
            }
        }
        answer
    }

    /// Returns whether `a <= b` follows from their definitions.
    pub(super) fn is_at_most(self, signed: bool, a: Value, b: Value) -> bool {
        use Op::*;
        if a == b {
            return true;
        }
        let view = self.view;
        let int = |value| view.cx.splat_int(value);
        let at_most = |a: ApInt, b: ApInt| if signed { a.sle(&b) } else { a.ule(&b) };
        if let (Some(a), Some(b)) = (int(a), int(b)) {
            return at_most(a, b);
        }
        let Some(deeper) = self.deeper() else { return false };
        let is_exact = |value| {
            view.flags(value)
                .intersects(Flags::DISJOINT | if signed { Flags::NSW } else { Flags::NUW })
        };
        let (first, second) = (view.operands(a), view.operands(b));
        let below = |index: usize| deeper.is_at_most(signed, first[index], b);
        let above = |index: usize| deeper.is_at_most(signed, a, second[index]);
        let has_sign =
            |value, negative| int(value).is_some_and(|step| step.is_negative() == negative);
        let shrinks = match (signed, view.op(a)) {
            (false, And | UMin) | (true, SMin) => below(0) || below(1),
            (false, LShr | UDiv | URem | USubSat) => below(0),
            (false, Sub) => is_exact(a) && below(0),
            (true, Add) => is_exact(a) && has_sign(first[1], true) && below(0),
            _ => false,
        };
        let grows = || match (signed, view.op(b)) {
            (false, Or | UMax | UAddSat) | (true, SMax) => above(0) || above(1),
            (false, Add) => is_exact(b) && (above(0) || above(1)),
            (false, Shl) => is_exact(b) && above(0),
            (true, Or) => has_sign(second[1], false) && above(0),
            (true, Add) => is_exact(b) && has_sign(second[1], false) && above(0),
            _ => false,
        };
        let is_sum = |value| matches!(view.op(value), Add | Or) && is_exact(value);
        shrinks
            || grows()
            || is_sum(a)
                && is_sum(b)
                && first[0] == second[0]
                && deeper.is_at_most(signed, first[1], second[1])
    }

    fn compare_pointers(self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let view = self.view;
        let strip =
            if predicate.is_equality() { strip_constant_offsets } else { strip_inbounds_offsets };
        let split = |pointer| {
            let (base, offset) = strip(view, pointer);
            let is_worth_it = view.op(base) == Op::Call && a.is_local() && b.is_local();
            let argument = is_worth_it.then(|| returned_argument(view, base)).flatten();
            (argument.filter(|&same| view.ty(same) == view.ty(base)).unwrap_or(base), offset)
        };
        let ((first, first_offset), (second, second_offset)) = (split(a), split(b));
        if predicate.is_signed() || self.width(a) > Some(MAX_WIDTH) {
            return None;
        }
        if first == second {
            // Offsets within one object do not wrap, and may be negative.
            let offsets = [first_offset, second_offset].map(|offset| ApInt::from_i64(64, offset));
            return Some(offsets[0].compare(predicate.flipped_signedness(), &offsets[1]));
        }
        let is_storage = |object: Value| match object.as_global() {
            Some(id) => is_distinct_global(view.cx, view.cx.global(id)),
            None => view.op(object) == Op::Alloca || view.op(object) == Op::Argument,
        };
        // If the pointers were equal, one object would start inside the other.
        let overlaps = |object, distance: i64| {
            object_size(view, object).is_some_and(|size| (distance as u64) < size)
        };
        let is_real = |object| is_storage(object) && overlaps(object, 0);
        let distance = first_offset.wrapping_sub(second_offset);
        // Two allocas whose lifetimes never overlap may share an address.
        let is_scoped =
            |object| {
                view.op(object) == Op::Alloca
                    && (view.block_of(object) != Some(view.entry())
                        || view.users(object).take(256).enumerate().any(|(count, user)| {
                            count == 255 || view.op(user) == Op::LifetimeStart
                        }))
            };
        let are_apart = predicate.is_equality()
            && is_real(first)
            && is_real(second)
            && (overlaps(first, distance) || overlaps(second, distance.wrapping_neg()))
            && !(is_scoped(first) && is_scoped(second));
        are_apart.then_some(predicate == IntPredicate::Ne)
    }
}
