//! Intervals of integers, which may wrap around.

use super::{KnownBits, MAX_WIDTH, low_mask, sign_bit, to_signed};
use theriac_base::{ApInt, IntPredicate};

/// The numbers from `first` to `last`, both included, counting modulo `2^width`. The bounds of a
/// range wider than [`MAX_WIDTH`] mean nothing.
#[doc(alias = "ConstantRange")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    first: u128,
    last: u128,
    width: u32,
    is_empty: bool,
}

impl Range {
    /// Makes an inclusive range. The bounds are truncated to the width.
    #[inline]
    pub fn new(width: u32, first: u128, last: u128) -> Range {
        let mask = low_mask(width);
        if width > MAX_WIDTH || last.wrapping_sub(first) & mask == mask {
            return Range::full(width);
        }
        Range { first: first & mask, last: last & mask, width, is_empty: false }
    }

    #[inline]
    pub fn full(width: u32) -> Range {
        Range { first: 0, last: low_mask(width), width, is_empty: false }
    }

    pub fn empty(width: u32) -> Range {
        Range { first: 0, last: 0, width, is_empty: true }
    }

    #[inline]
    pub fn single(width: u32, value: u128) -> Range {
        Range::new(width, value, value)
    }

    /// Makes a range as the `range` attribute does, so equal bounds give the empty range.
    pub fn half_open(lower: &ApInt, upper: &ApInt) -> Range {
        if lower == upper {
            return Range::empty(lower.width());
        }
        Range::new(lower.width(), lower.low_u128(), upper.low_u128().wrapping_sub(1))
    }

    /// Returns the numbers of this width between two unsigned bounds.
    pub fn unsigned(width: u32, low: u128, high: u128) -> Range {
        let high = high.min(low_mask(width));
        if low > high { Range::empty(width) } else { Range::new(width, low, high) }
    }

    /// Returns the numbers of this width between two signed bounds.
    pub fn signed(width: u32, low: i128, high: i128) -> Range {
        let least = to_signed(width, sign_bit(width));
        let (low, high) = (low.max(least), high.min(!least));
        if low > high { Range::empty(width) } else { Range::new(width, low as u128, high as u128) }
    }

    /// Makes the range that covers `bits`. If the sign is unknown, `signed` chooses the order in
    /// which it does not wrap.
    #[inline]
    pub fn from_known_bits(bits: KnownBits, signed: bool) -> Range {
        match signed {
            true => Range::new(bits.width, bits.signed_min() as u128, bits.signed_max() as u128),
            false => Range::new(bits.width, bits.one, bits.unsigned_max()),
        }
    }

    /// Returns every `x` for which `icmp predicate x, y` holds for some `y` in `other`.
    #[doc(alias = "makeAllowedICmpRegion")]
    pub fn satisfying(predicate: IntPredicate, other: Range) -> Range {
        use IntPredicate::*;
        let width = other.width;
        if width > MAX_WIDTH || other.is_empty {
            return other;
        }
        match predicate {
            Eq => other,
            Ne if other.value().is_some() => other.complement(),
            Ne => Range::full(width),
            Ule => Range::unsigned(width, 0, other.unsigned_max()),
            Uge => Range::unsigned(width, other.unsigned_min(), u128::MAX),
            Sle => Range::signed(width, i128::MIN, other.signed_max()),
            Sge => Range::signed(width, other.signed_min(), i128::MAX),
            Ult => Range::unsigned(width, other.unsigned_max(), u128::MAX).complement(),
            Ugt => Range::unsigned(width, 0, other.unsigned_min()).complement(),
            Slt => Range::signed(width, other.signed_max(), i128::MAX).complement(),
            Sgt => Range::signed(width, i128::MIN, other.signed_min()).complement(),
        }
    }

    pub fn width(self) -> u32 {
        self.width
    }

    /// Returns the first and the last number, unless it is empty.
    pub fn bounds(self) -> Option<(u128, u128)> {
        (!self.is_empty).then_some((self.first, self.last))
    }

    pub fn is_empty(self) -> bool {
        self.is_empty
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.span() == low_mask(self.width)
    }

    pub fn has_more_than(self, count: u128) -> bool {
        !self.is_empty && self.span() >= count
    }

    /// Returns the size of the range minus one.
    #[inline]
    pub(super) fn span(self) -> u128 {
        self.position(self.last)
    }

    #[inline]
    fn position(self, value: u128) -> u128 {
        value.wrapping_sub(self.first) & low_mask(self.width)
    }

    pub fn value(self) -> Option<u128> {
        (self.first == self.last && !self.is_empty).then_some(self.first)
    }

    #[inline]
    pub fn contains(self, value: u128) -> bool {
        !self.is_empty && self.position(value) <= self.span()
    }

    pub fn is_disjoint(self, other: Range) -> bool {
        self.is_empty
            || other.is_empty
            || !self.contains(other.first) && !other.contains(self.first)
    }

    pub fn includes(self, other: Range) -> bool {
        self.complement().is_disjoint(other)
    }

    #[inline]
    pub fn unsigned_min(self) -> u128 {
        if self.first <= self.last { self.first } else { 0 }
    }

    #[inline]
    pub fn unsigned_max(self) -> u128 {
        if self.first <= self.last { self.last } else { low_mask(self.width) }
    }

    #[inline]
    pub fn signed_min(self) -> i128 {
        self.signed_bounds().0
    }

    #[inline]
    pub fn signed_max(self) -> i128 {
        self.signed_bounds().1
    }

    #[inline]
    fn signed_bounds(self) -> (i128, i128) {
        let (first, last) = (to_signed(self.width, self.first), to_signed(self.width, self.last));
        let least = to_signed(self.width, sign_bit(self.width));
        if first <= last { (first, last) } else { (least, !least) }
    }

    pub fn complement(self) -> Range {
        match self {
            _ if self.is_empty => Range::full(self.width),
            _ if self.is_full() => Range::empty(self.width),
            _ => Range::new(self.width, self.last.wrapping_add(1), self.first.wrapping_sub(1)),
        }
    }

    /// Adds `offset` to each member, with wrapping.
    pub fn shifted(self, offset: u128) -> Range {
        if self.is_empty {
            return self;
        }
        Range::new(self.width, self.first.wrapping_add(offset), self.last.wrapping_add(offset))
    }

    /// Returns the smallest range that has all the numbers common to both.
    #[inline]
    pub fn intersect(self, other: Range) -> Range {
        if other.is_full() || self.is_empty {
            return self;
        }
        if self.is_full() || other.is_empty {
            return other;
        }
        let from_start = |inner: Range, outer: Range| {
            let room = outer.span() - outer.position(inner.first);
            Range::new(self.width, inner.first, inner.first.wrapping_add(inner.span().min(room)))
        };
        match (self.contains(other.first), other.contains(self.first)) {
            (false, false) => Range::empty(self.width),
            (true, false) => from_start(other, self),
            (false, true) => from_start(self, other),
            (true, true) if self.span() <= other.span() => self,
            (true, true) => other,
        }
    }

    /// Returns the smallest range that has the numbers of both.
    pub fn union(self, other: Range) -> Range {
        let spanning = [
            Range::new(self.width, self.first, other.last),
            Range::new(self.width, other.first, self.last),
        ];
        let covers = |range: &Range| range.includes(self) && range.includes(other);
        let candidates = [self, other].into_iter().chain(spanning).filter(covers);
        candidates.min_by_key(|range| range.span()).unwrap_or(Range::full(self.width))
    }

    /// Returns the outcome of a comparison, if it is the same for all pairs.
    pub fn compare(self, predicate: IntPredicate, other: Range) -> Option<bool> {
        if self.is_empty || other.is_empty {
            return None;
        }
        if predicate.is_equality() && !self.is_disjoint(other) {
            let are_equal = self.value().is_some() && self == other;
            return are_equal.then_some(predicate == IntPredicate::Eq);
        }
        let never = |predicate| self.is_disjoint(Range::satisfying(predicate, other));
        [false, true]
            .into_iter()
            .find(|&holds| never(if holds { predicate.inverse() } else { predicate }))
    }

    pub fn known_bits(self) -> KnownBits {
        KnownBits::between(self.width, self.unsigned_min(), self.unsigned_max())
    }
}
