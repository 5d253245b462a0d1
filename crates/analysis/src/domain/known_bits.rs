//! The bits that are the same in every value of a set.

use super::{MAX_WIDTH, active_bits, high_mask, low_mask, sign_bit, to_signed};
use std::ops::Not;
use theriac_base::ApInt;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    pub zero: u128,
    pub one: u128,
    pub width: u32,
}

impl KnownBits {
    #[inline]
    pub fn unknown(width: u32) -> KnownBits {
        KnownBits { zero: 0, one: 0, width }
    }

    /// Makes every bit known. `value` is truncated to the width.
    #[inline]
    pub fn constant(width: u32, value: u128) -> KnownBits {
        KnownBits::new(width, !value, value)
    }

    #[inline]
    pub fn new(width: u32, zero: u128, one: u128) -> KnownBits {
        let mask = if width > MAX_WIDTH { 0 } else { low_mask(width) };
        KnownBits { zero: zero & mask, one: one & mask, width }
    }

    /// Returns the leading bits that all numbers from `low` to `high` share.
    pub fn between(width: u32, low: u128, high: u128) -> KnownBits {
        let shared = !low_mask(active_bits((low ^ high) & low_mask(width)));
        KnownBits::new(width, !low & shared, low & shared)
    }

    #[inline]
    pub fn mask(self) -> u128 {
        low_mask(self.width)
    }

    pub fn zeros(self) -> ApInt {
        ApInt::from_u128(self.width, self.zero)
    }

    pub fn ones(self) -> ApInt {
        ApInt::from_u128(self.width, self.one)
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        self.zero | self.one == 0
    }

    #[inline]
    pub fn value(self) -> Option<u128> {
        (self.zero | self.one == self.mask()).then_some(self.one)
    }

    pub fn as_constant(self) -> Option<ApInt> {
        self.value().map(|_| self.ones())
    }

    /// Returns whether some bit is known to be both zero and one, so that no value fits.
    #[inline]
    pub fn is_impossible(self) -> bool {
        self.zero & self.one != 0
    }

    #[inline]
    pub fn contains(self, value: u128) -> bool {
        value & self.zero == 0 && !value & self.one == 0
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        self.one & sign_bit(self.width) != 0
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zero & sign_bit(self.width) != 0
    }

    #[inline]
    pub fn unsigned_max(self) -> u128 {
        !self.zero & self.mask()
    }

    pub fn signed_min(self) -> i128 {
        to_signed(self.width, self.one | sign_bit(self.width) & !self.zero)
    }

    pub fn signed_max(self) -> i128 {
        to_signed(self.width, self.unsigned_max() & !(sign_bit(self.width) & !self.one))
    }

    #[inline]
    pub fn min_trailing_zeros(self) -> u32 {
        self.zero.trailing_ones()
    }

    pub fn max_trailing_zeros(self) -> u32 {
        if self.one == 0 { self.width } else { self.one.trailing_zeros() }
    }

    #[inline]
    pub fn min_leading_zeros(self) -> u32 {
        (self.zero << MAX_WIDTH.saturating_sub(self.width)).leading_ones()
    }

    pub fn max_leading_zeros(self) -> u32 {
        self.width - active_bits(self.one)
    }

    pub fn min_sign_bits(self) -> u32 {
        self.min_leading_zeros().max((!self).min_leading_zeros()).max(1)
    }

    /// Combines two descriptions that both hold, like LLVM's `unionWith`.
    #[inline]
    pub fn refine(self, other: KnownBits) -> KnownBits {
        KnownBits { zero: self.zero | other.zero, one: self.one | other.one, ..self }
    }

    /// Combines two descriptions of which either holds, like LLVM's `intersectWith`.
    #[inline]
    pub fn merge(self, other: KnownBits) -> KnownBits {
        KnownBits { zero: self.zero & other.zero, one: self.one & other.one, ..self }
    }

    #[inline]
    pub fn with_zeros(self, bits: u128) -> KnownBits {
        KnownBits::new(self.width, self.zero | bits, self.one)
    }

    #[inline]
    pub fn with_ones(self, bits: u128) -> KnownBits {
        KnownBits::new(self.width, self.zero, self.one | bits)
    }

    pub fn with_sign(self, negative: bool) -> KnownBits {
        let sign = sign_bit(self.width);
        if negative { self.with_ones(sign) } else { self.with_zeros(sign) }
    }

    /// Truncates or zero-extends.
    pub fn resize(self, width: u32) -> KnownBits {
        KnownBits::new(width, self.zero | !self.mask(), self.one)
    }

    pub fn sign_extend(self, width: u32) -> KnownBits {
        let extend = |bits| to_signed(self.width, bits) as u128;
        KnownBits::new(width, extend(self.zero), extend(self.one))
    }

    /// Shifts left. As for the other shifts, `amount` must be less than the width.
    pub fn shift_left(self, amount: u32) -> KnownBits {
        KnownBits::new(self.width, self.zero << amount | low_mask(amount), self.one << amount)
    }

    pub fn shift_right(self, amount: u32, signed: bool) -> KnownBits {
        if signed {
            let shift = |bits| (to_signed(self.width, bits) >> amount) as u128;
            return KnownBits::new(self.width, shift(self.zero), shift(self.one));
        }
        let zero = self.zero >> amount | high_mask(self.width, amount);
        KnownBits::new(self.width, zero, self.one >> amount)
    }
}

impl Not for KnownBits {
    type Output = KnownBits;

    #[inline]
    fn not(self) -> KnownBits {
        KnownBits { zero: self.one, one: self.zero, ..self }
    }
}
