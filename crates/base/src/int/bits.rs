//! Logic, shifts, counts and changes of width.

use std::ops::Not;

use super::{ApInt, INLINE_BITS, Repr, word_count};

impl Not for &ApInt {
    type Output = ApInt;

    #[inline]
    fn not(self) -> ApInt {
        match self.inline() {
            Some(value) => ApInt::from_u128(self.width(), !value),
            None => ApInt::from_word_fn(self.width(), |index| !self.word(index)),
        }
    }
}

impl Not for ApInt {
    type Output = ApInt;

    #[inline]
    fn not(self) -> ApInt {
        !&self
    }
}

impl ApInt {
    /// Combines two values word by word. `combine` must map two zero bits to zero.
    #[inline]
    pub(super) fn bitwise(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        debug_assert_eq!(self.width(), other.width(), "operands differ in width");
        match (&self.0, &other.0) {
            (Repr::Inline { width, words: a }, Repr::Inline { words: b, .. }) => {
                Self(Repr::Inline {
                    width: *width,
                    words: [combine(a[0], b[0]), combine(a[1], b[1])],
                })
            }
            _ => Self::from_word_fn(self.width(), |i| combine(self.word(i), other.word(i))),
        }
    }

    /// Computes `self & !other`.
    #[inline]
    pub fn and_not(&self, other: &Self) -> Self {
        self.bitwise(other, |a, b| a & !b)
    }

    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        !(self & other).is_zero()
    }

    #[inline]
    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.and_not(other).is_zero()
    }

    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        self.word(index as usize / 64) >> (index % 64) & 1 == 1
    }

    #[inline]
    pub fn set_bit(&mut self, index: u32, value: bool) {
        assert!(index < self.width(), "no such bit");
        let words: &mut [u64] = match &mut self.0 {
            Repr::Inline { words, .. } => words,
            Repr::Heap { words, .. } => words,
        };
        let word = &mut words[index as usize / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(value) << (index % 64);
    }

    #[inline]
    pub fn with_bit(&self, index: u32, value: bool) -> Self {
        let mut result = self.clone();
        result.set_bit(index, value);
        result
    }

    /// Returns the 64 bits from `position` up, with zeros outside the value.
    fn window(&self, position: i64) -> u64 {
        let word = |index: i64| usize::try_from(index).map_or(0, |index| self.word(index));
        let index = position.div_euclid(64);
        let pair = u128::from(word(index + 1)) << 64 | u128::from(word(index));
        (pair >> position.rem_euclid(64)) as u64
    }

    /// Shifts left. The result is zero if `amount` is the width or more.
    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        match self.inline() {
            Some(value) => Self::from_u128(self.width(), value.unbounded_shl(amount)),
            None => {
                Self::from_word_fn(self.width(), |i| self.window(i as i64 * 64 - i64::from(amount)))
            }
        }
    }

    /// Shifts right logically. The result is zero if `amount` is the width or more.
    #[inline]
    pub fn lshr(&self, amount: u32) -> Self {
        self.extract(amount, self.width())
    }

    /// Shifts right arithmetically. Only copies of the sign are left if `amount` is the width or
    /// more.
    #[inline]
    pub fn ashr(&self, amount: u32) -> Self {
        match self.inline_signed() {
            Some(value) => Self::from_i128(self.width(), value >> amount.min(127)),
            None if self.is_negative() => !(!self).lshr(amount),
            None => self.lshr(amount),
        }
    }

    pub fn rotate_left(&self, amount: u32) -> Self {
        self.funnel_shl(self, amount)
    }

    pub fn rotate_right(&self, amount: u32) -> Self {
        self.funnel_lshr(self, amount)
    }

    /// Returns the high half of `self:low` shifted left by `amount` modulo the width.
    pub fn funnel_shl(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.width();
        self.shl(amount) | low.lshr(self.width() - amount)
    }

    /// Returns the low half of `self:low` shifted right by `amount` modulo the width.
    pub fn funnel_lshr(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.width();
        self.shl(self.width() - amount) | low.lshr(amount)
    }

    /// Returns the `width` bits from bit `low` up; bits past the end are zero.
    #[inline]
    pub fn extract(&self, low: u32, width: u32) -> Self {
        match self.inline() {
            Some(value) => Self::from_u128(width, value.unbounded_shr(low)),
            None => Self::from_word_fn(width, |i| self.window(i as i64 * 64 + i64::from(low))),
        }
    }

    /// Overwrites the bits from `low` up with `part`.
    pub fn insert(&self, part: &Self, low: u32) -> Self {
        let field = Self::low_bits(self.width(), part.width()).shl(low);
        self.and_not(&field) | part.zext(self.width()).shl(low)
    }

    /// Concatenates two values, with `self` in the high bits.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        self.zext(width).shl(low.width()) | low.zext(width)
    }

    #[inline]
    pub fn trunc(&self, width: u32) -> Self {
        debug_assert!(width <= self.width(), "truncation widens");
        self.zext_or_trunc(width)
    }

    #[inline]
    pub fn zext(&self, width: u32) -> Self {
        debug_assert!(width >= self.width(), "extension narrows");
        self.zext_or_trunc(width)
    }

    #[inline]
    pub fn sext(&self, width: u32) -> Self {
        debug_assert!(width >= self.width(), "extension narrows");
        self.sext_or_trunc(width)
    }

    #[inline]
    pub fn zext_or_trunc(&self, width: u32) -> Self {
        self.extract(0, width)
    }

    #[inline]
    pub fn sext_or_trunc(&self, width: u32) -> Self {
        match self.inline_signed() {
            Some(value) if width <= INLINE_BITS => Self::from_u128(width, value as u128),
            _ if self.is_negative() => !(!self).zext_or_trunc(width),
            _ => self.zext_or_trunc(width),
        }
    }

    /// Reverses the bytes. The width must be a multiple of 8.
    pub fn swap_bytes(&self) -> Self {
        debug_assert!(self.width().is_multiple_of(8), "not a whole number of bytes");
        self.mirrored(u64::swap_bytes)
    }

    pub fn reverse_bits(&self) -> Self {
        self.mirrored(u64::reverse_bits)
    }

    fn mirrored(&self, mirror: fn(u64) -> u64) -> Self {
        let top = i64::from(self.width()) - 64;
        Self::from_word_fn(self.width(), |i| mirror(self.window(top - i as i64 * 64)))
    }

    #[inline]
    pub fn count_ones(&self) -> u32 {
        match self.inline() {
            Some(value) => value.count_ones(),
            None => self.words().iter().map(|word| word.count_ones()).sum(),
        }
    }

    /// Returns the position of the highest set bit plus one: the bits that the unsigned value
    /// needs.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        if let Some(value) = self.inline() {
            return INLINE_BITS - value.leading_zeros();
        }
        let top = self.words().iter().rposition(|&word| word != 0);
        top.map_or(0, |index| (index as u32 + 1) * 64 - self.word(index).leading_zeros())
    }

    /// Returns the bits that the signed value needs, its sign included.
    #[inline]
    pub fn significant_bits(&self) -> u32 {
        self.width() - self.sign_bits() + 1
    }

    /// Counts the highest bits that equal the sign, the sign bit included.
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width() - self.active_bits()
    }

    #[inline]
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        if let Some(value) = self.inline() {
            return value.trailing_zeros().min(self.width());
        }
        let bottom = (0..word_count(self.width())).find(|&index| self.word(index) != 0);
        bottom.map_or(self.width(), |index| index as u32 * 64 + self.word(index).trailing_zeros())
    }

    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    /// Returns `n` if the value is `2^n`.
    #[inline]
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }
}
