//! Arithmetic that reports overflow or saturates.
//!
//! Each `…_overflow` gives the wrapped result and whether it differs from the exact one.

use super::ApInt;

impl ApInt {
    #[inline]
    pub fn uadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let overflow = sum.ult(self);
        (sum, overflow)
    }

    #[inline]
    pub fn sadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let sign = self.is_negative();
        let overflow = sign == other.is_negative() && sign != sum.is_negative();
        (sum, overflow)
    }

    #[inline]
    pub fn usub_overflow(&self, other: &Self) -> (Self, bool) {
        (self - other, self.ult(other))
    }

    #[inline]
    pub fn ssub_overflow(&self, other: &Self) -> (Self, bool) {
        let difference = self - other;
        let sign = self.is_negative();
        let overflow = sign != other.is_negative() && sign != difference.is_negative();
        (difference, overflow)
    }

    pub fn umul_overflow(&self, other: &Self) -> (Self, bool) {
        let width = self.width();
        let exact = self.zext(2 * width) * other.zext(2 * width);
        (exact.trunc(width), exact.active_bits() > width)
    }

    pub fn smul_overflow(&self, other: &Self) -> (Self, bool) {
        let width = self.width();
        let exact = self.sext(2 * width) * other.sext(2 * width);
        (exact.trunc(width), exact.significant_bits() > width)
    }

    /// Panics if `other` is zero.
    pub fn sdiv_overflow(&self, other: &Self) -> (Self, bool) {
        (self.sdiv(other), self.is_signed_min() && other.is_all_ones())
    }

    /// Shifts left, and reports unsigned overflow. An amount of the width or more always overflows.
    #[inline]
    pub fn ushl_overflow(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), amount >= self.width() || amount > self.leading_zeros())
    }

    /// Shifts left, and reports signed overflow. An amount of the width or more always overflows.
    #[inline]
    pub fn sshl_overflow(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), amount >= self.sign_bits())
    }

    pub fn uadd_sat(&self, other: &Self) -> Self {
        saturate_unsigned(self.uadd_overflow(other))
    }

    pub fn usub_sat(&self, other: &Self) -> Self {
        self.umax(other) - other
    }

    pub fn umul_sat(&self, other: &Self) -> Self {
        saturate_unsigned(self.umul_overflow(other))
    }

    pub fn ushl_sat(&self, amount: u32) -> Self {
        saturate_unsigned(self.ushl_overflow(amount))
    }

    pub fn sadd_sat(&self, other: &Self) -> Self {
        saturate_signed(self.sadd_overflow(other), self.is_negative())
    }

    pub fn ssub_sat(&self, other: &Self) -> Self {
        saturate_signed(self.ssub_overflow(other), self.is_negative())
    }

    pub fn smul_sat(&self, other: &Self) -> Self {
        saturate_signed(self.smul_overflow(other), self.is_negative() != other.is_negative())
    }

    pub fn sshl_sat(&self, amount: u32) -> Self {
        saturate_signed(self.sshl_overflow(amount), self.is_negative())
    }
}

fn saturate_unsigned((wrapped, overflow): (ApInt, bool)) -> ApInt {
    if overflow { ApInt::all_ones(wrapped.width()) } else { wrapped }
}

fn saturate_signed((wrapped, overflow): (ApInt, bool), exact_is_negative: bool) -> ApInt {
    match (overflow, exact_is_negative) {
        (false, _) => wrapped,
        (true, true) => ApInt::signed_min(wrapped.width()),
        (true, false) => ApInt::signed_max(wrapped.width()),
    }
}
