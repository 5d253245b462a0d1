//! Two's-complement integers of any width.
//!
//! A value has no sign of its own: each operation says how it reads its operands. Binary
//! operations require equal widths. Values of up to 128 bits are never allocated.

mod arithmetic;
mod bits;
mod compare;
mod overflow;
#[cfg(test)]
mod tests;
mod text;

/// An integer of `width` bits. The bits above the width are always zero.
#[doc(alias = "APInt")]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Inline { width: u32, words: [u64; 2] },
    Heap { width: u32, words: Box<[u64]> },
}

const INLINE_BITS: u32 = 128;

#[inline]
fn word_count(width: u32) -> usize {
    width.div_ceil(64) as usize
}

impl ApInt {
    /// The width of LLVM's widest integer type.
    pub const MAX_WIDTH: u32 = 1 << 23;

    /// Truncates or zero-extends `value`.
    #[inline]
    pub fn from_u128(width: u32, value: u128) -> Self {
        debug_assert!(width > 0, "an integer has at least one bit");
        let (low, high) = (value as u64, (value >> 64) as u64);
        let mask = u64::MAX >> (width.wrapping_neg() % 64);
        if width <= 64 {
            Self(Repr::Inline { width, words: [low & mask, 0] })
        } else if width <= INLINE_BITS {
            Self(Repr::Inline { width, words: [low, high & mask] })
        } else {
            Self::from_words(width, &[low, high])
        }
    }

    /// Truncates or sign-extends `value`.
    #[inline]
    pub fn from_i128(width: u32, value: i128) -> Self {
        if width <= INLINE_BITS {
            Self::from_u128(width, value as u128)
        } else {
            Self::from_u128(INLINE_BITS, value as u128).sext(width)
        }
    }

    #[inline]
    pub fn from_u64(width: u32, value: u64) -> Self {
        Self::from_u128(width, value.into())
    }

    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Self {
        Self::from_i128(width, value.into())
    }

    /// Makes an `i1`.
    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::from_u64(1, value.into())
    }

    /// Reads words, least significant first, and truncates or zero-extends them.
    #[inline(never)]
    pub fn from_words(width: u32, words: &[u64]) -> Self {
        Self::from_word_fn(width, |index| words.get(index).copied().unwrap_or(0))
    }

    /// Reads bytes, least significant first, and truncates or zero-extends them.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        Self::from_word_fn(width, |index| {
            let chunk = bytes.iter().skip(index * 8).take(8);
            chunk.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
        })
    }

    /// Calls `word` once for each word, from the least significant.
    #[inline(never)]
    fn from_word_fn(width: u32, mut word: impl FnMut(usize) -> u64) -> Self {
        if width <= INLINE_BITS {
            let low = word(0);
            let high = if width > 64 { word(1) } else { 0 };
            return Self::from_u128(width, u128::from(high) << 64 | u128::from(low));
        }
        let mut words: Box<[u64]> = (0..word_count(width)).map(word).collect();
        words[words.len() - 1] &= u64::MAX >> (width.wrapping_neg() % 64);
        Self(Repr::Heap { width, words })
    }

    #[inline]
    pub fn zero(width: u32) -> Self {
        Self::from_u64(width, 0)
    }

    #[inline]
    pub fn one(width: u32) -> Self {
        Self::from_u64(width, 1)
    }

    #[inline]
    pub fn all_ones(width: u32) -> Self {
        Self::from_i64(width, -1)
    }

    #[inline]
    pub fn signed_min(width: u32) -> Self {
        Self::one_bit(width, width - 1)
    }

    #[inline]
    pub fn signed_max(width: u32) -> Self {
        Self::low_bits(width, width - 1)
    }

    /// Sets only bit `index`. The result is zero if there is no such bit.
    #[inline]
    pub fn one_bit(width: u32, index: u32) -> Self {
        Self::one(width).shl(index)
    }

    /// Sets the lowest `count` bits, or all of them if `count` exceeds the width.
    #[inline]
    pub fn low_bits(width: u32, count: u32) -> Self {
        !Self::all_ones(width).shl(count)
    }

    /// Sets the highest `count` bits, or all of them if `count` exceeds the width.
    #[inline]
    pub fn high_bits(width: u32, count: u32) -> Self {
        !Self::all_ones(width).lshr(count)
    }

    #[inline]
    pub fn width(&self) -> u32 {
        match self.0 {
            Repr::Inline { width, .. } | Repr::Heap { width, .. } => width,
        }
    }

    /// Returns the words, least significant first.
    #[inline]
    pub fn words(&self) -> &[u64] {
        match &self.0 {
            Repr::Inline { width, words } => &words[..if *width <= 64 { 1 } else { 2 }],
            Repr::Heap { words, .. } => words,
        }
    }

    /// Returns the bytes, least significant first. The last one is padded with zeros.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let bytes = self.words().iter().flat_map(|word| word.to_le_bytes());
        bytes.take(self.width().div_ceil(8) as usize).collect()
    }

    /// Returns one word, or zero past the end.
    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.words().get(index).copied().unwrap_or(0)
    }

    #[inline]
    fn inline(&self) -> Option<u128> {
        match self.0 {
            Repr::Inline { words, .. } => Some(u128::from(words[1]) << 64 | u128::from(words[0])),
            Repr::Heap { .. } => None,
        }
    }

    #[inline]
    fn inline_signed(&self) -> Option<i128> {
        let value = self.inline()?;
        let unused = INLINE_BITS - self.width();
        Some((value << unused) as i128 >> unused)
    }

    #[inline]
    fn inline_pair(&self, other: &Self) -> Option<(u128, u128)> {
        debug_assert_eq!(self.width(), other.width(), "operands differ in width");
        Some((self.inline()?, other.inline()?))
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.0 {
            Repr::Inline { words, .. } => words[0],
            Repr::Heap { words, .. } => words[0],
        }
    }

    #[inline]
    pub fn low_u128(&self) -> u128 {
        self.inline().unwrap_or_else(|| u128::from(self.word(1)) << 64 | u128::from(self.word(0)))
    }

    /// Returns the unsigned value, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        self.inline().or_else(|| (self.active_bits() <= 128).then(|| self.low_u128()))
    }

    /// Returns the signed value, if it fits.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        self.inline_signed()
            .or_else(|| (self.significant_bits() <= 128).then(|| self.low_u128() as i128))
    }

    /// Returns the unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    /// Returns the unsigned value, if it fits.
    #[inline]
    pub fn to_u32(&self) -> Option<u32> {
        self.to_u128()?.try_into().ok()
    }

    /// Returns the signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// Returns the unsigned value, or `limit` if that is smaller.
    #[inline]
    pub fn limited(&self, limit: u32) -> u32 {
        self.to_u32().map_or(limit, |value| value.min(limit))
    }

    /// Returns the value as a shift amount, if it is less than the width.
    #[inline]
    pub fn shift_amount(&self) -> Option<u32> {
        self.to_u32().filter(|&amount| amount < self.width())
    }
}
