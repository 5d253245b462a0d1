//! The container format: blocks of records, each a code and a list of numbers. It knows nothing of
//! IR.

mod bits;
mod cursor;
mod record;
#[cfg(test)]
mod tests;
mod writer;

pub use bits::{BitReader, BitWriter};
pub use cursor::{Block, BlockInfo, Cursor, Entry};
pub use record::Record;
pub use writer::{BlockFormat, StreamWriter};

pub const MAGIC: &[u8; 4] = b"BC\xc0\xde";

// Every block has these abbreviation ids.
const END_BLOCK: u64 = 0;
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The block that defines abbreviations for other blocks, and its record that names one.
pub const BLOCK_INFO: u32 = 0;
const SET_BLOCK_ID: u32 = 1;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation stores one operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Encoding {
    Literal(u64),
    Fixed(u8),
    Vbr(u8),
    /// All further operands, each in the encoding that follows.
    Array,
    Char6,
    Blob,
}

/// Moves the sign of a number to its lowest bit, so that small negative numbers stay short.
pub fn rotate_sign(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

pub fn unrotate_sign(value: u64) -> i64 {
    match value {
        1 => i64::MIN,
        _ if value & 1 == 0 => (value >> 1) as i64,
        _ => -((value >> 1) as i64),
    }
}
