//! Transforms of integer expressions that may be of any depth.

pub(super) mod bitwise;
pub(super) mod bswap;
pub(super) mod demanded_bits;
pub(super) mod flags;
pub(super) mod invert;
pub(super) mod log2;
pub(super) mod merge_comparisons;
pub(super) mod narrow;
pub(super) mod negate;
pub(super) mod overflow_check;
pub(super) mod popcount;
