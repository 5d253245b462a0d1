//! Abstract domains (sets of values) and their transfer functions. Nothing here looks at a
//! function.
//!
//! A transfer function covers every result that is not poison. Integers are held in `u128`s, so
//! that sets are `Copy`. Nothing is known about a wider integer.

mod bits_transfer;
mod demanded;
mod floats;
mod known_bits;
mod range;
mod range_transfer;
#[cfg(test)]
mod tests;

pub use demanded::demanded_operand_bits;
pub use floats::{KnownFpClass, class};
pub use known_bits::KnownBits;
pub use range::Range;

/// The width of the widest integer that is analyzed.
pub const MAX_WIDTH: u32 = 128;

/// Returns a mask of the lowest `count` bits.
#[inline]
pub fn low_mask(count: u32) -> u128 {
    // A table is faster, since a variable shift of a `u128` takes ten instructions.
    static MASKS: [u128; MAX_WIDTH as usize + 1] = {
        let (mut masks, mut count) = ([u128::MAX; _], 0);
        while count < MAX_WIDTH as usize {
            masks[count] = (1 << count) - 1;
            count += 1;
        }
        masks
    };
    MASKS[count.min(MAX_WIDTH) as usize]
}

/// Returns a mask of the highest `count` of `width` bits.
#[inline]
pub fn high_mask(width: u32, count: u32) -> u128 {
    low_mask(width) & !low_mask(width.saturating_sub(count))
}

#[inline]
fn sign_bit(width: u32) -> u128 {
    let mask = low_mask(width);
    mask ^ mask >> 1
}

#[inline]
fn to_signed(width: u32, value: u128) -> i128 {
    let sign = sign_bit(width);
    (value & low_mask(width) ^ sign).wrapping_sub(sign) as i128
}

#[inline]
fn active_bits(value: u128) -> u32 {
    128 - value.leading_zeros()
}
