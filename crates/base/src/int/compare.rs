//! Tests of one value and comparisons of two.

use std::cmp::Ordering;

use super::ApInt;
use crate::IntPredicate;

macro_rules! comparisons {
    ($($name:ident: $order:ident $test:ident;)*) => {$(
        #[inline]
        pub fn $name(&self, other: &Self) -> bool {
            self.$order(other).$test()
        }
    )*};
}

impl ApInt {
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.active_bits() == 0
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    #[inline]
    pub fn is_all_ones(&self) -> bool {
        (!self).is_zero()
    }

    /// Returns whether the sign bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.width() - 1)
    }

    #[inline]
    pub fn is_non_negative(&self) -> bool {
        !self.is_negative()
    }

    #[inline]
    pub fn is_strictly_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() == self.width() - 1
    }

    #[inline]
    pub fn is_signed_max(&self) -> bool {
        self.trailing_ones() == self.width() - 1
    }

    /// Returns whether exactly one bit is set.
    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        self.active_bits() == self.trailing_zeros() + 1
    }

    /// Matches `1…10…0`: one or more ones, and then only zeros.
    #[inline]
    pub fn is_negated_power_of_two(&self) -> bool {
        self.is_negative() && self.leading_ones() + self.trailing_zeros() == self.width()
    }

    /// Matches `0…01…1`: zeros, and then one or more ones. Zero is not a mask.
    #[inline]
    pub fn is_mask(&self) -> bool {
        !self.is_zero() && self.trailing_ones() == self.active_bits()
    }

    /// Matches a single run of ones at any position.
    #[inline]
    pub fn is_shifted_mask(&self) -> bool {
        self.lshr(self.trailing_zeros()).is_mask()
    }

    #[inline]
    pub fn cmp_unsigned(&self, other: &Self) -> Ordering {
        match self.inline_pair(other) {
            Some((a, b)) => a.cmp(&b),
            None => self.words().iter().rev().cmp(other.words().iter().rev()),
        }
    }

    #[inline]
    pub fn cmp_signed(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.cmp_unsigned(other))
    }

    comparisons! {
        ult: cmp_unsigned is_lt;
        ule: cmp_unsigned is_le;
        ugt: cmp_unsigned is_gt;
        uge: cmp_unsigned is_ge;
        slt: cmp_signed is_lt;
        sle: cmp_signed is_le;
        sgt: cmp_signed is_gt;
        sge: cmp_signed is_ge;
    }

    /// Evaluates `icmp predicate self, other`.
    pub fn compare(&self, predicate: IntPredicate, other: &Self) -> bool {
        match predicate {
            IntPredicate::Eq => self == other,
            IntPredicate::Ne => self != other,
            IntPredicate::Ugt => self.ugt(other),
            IntPredicate::Uge => self.uge(other),
            IntPredicate::Ult => self.ult(other),
            IntPredicate::Ule => self.ule(other),
            IntPredicate::Sgt => self.sgt(other),
            IntPredicate::Sge => self.sge(other),
            IntPredicate::Slt => self.slt(other),
            IntPredicate::Sle => self.sle(other),
        }
    }

    #[inline]
    pub fn umin(&self, other: &Self) -> Self {
        if self.ule(other) { self } else { other }.clone()
    }

    #[inline]
    pub fn umax(&self, other: &Self) -> Self {
        if self.uge(other) { self } else { other }.clone()
    }

    #[inline]
    pub fn smin(&self, other: &Self) -> Self {
        if self.sle(other) { self } else { other }.clone()
    }

    #[inline]
    pub fn smax(&self, other: &Self) -> Self {
        if self.sge(other) { self } else { other }.clone()
    }
}
