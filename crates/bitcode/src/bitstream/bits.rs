//! Reads and writes fields of a few bits, a word at a time.

use crate::error::{Read, require};

/// Past the end of its bytes it reads zeros, so its user checks the position once for each record.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    pub bytes: &'a [u8],
    /// The position, in bits.
    pub at: usize,
}

impl BitReader<'_> {
    /// Returns at least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.at / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("eight bytes")),
            None => last_word(self.bytes, start),
        };
        word >> (self.at % 8)
    }

    /// Reads up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.at += usize::from(width);
        value
    }

    /// Reads a number in chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u8) -> Read<u64> {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0);
        while chunk & more != 0 {
            shift += width - 1;
            require!(shift < 64, "a number has more than 64 bits");
            chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
        }
        Ok(value)
    }

    pub fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Default)]
pub struct BitWriter {
    /// The 32-bit words that are complete.
    bytes: Vec<u8>,
    pending: u64,
    /// How many bits are pending, which is less than 32.
    pending_count: u8,
}

impl BitWriter {
    /// Writes a value that fits in `width` bits, which are at most 32.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u8) {
        debug_assert!(width <= 32 && value >> width == 0);
        self.pending |= value << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_count -= 32;
        }
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, width: u8) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    pub fn align(&mut self) {
        self.fixed(0, (32 - self.pending_count) % 32);
    }

    /// Writes bytes that start and end at a word.
    pub fn aligned_bytes(&mut self, bytes: &[u8]) {
        self.align();
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// Adds all that another writer has written, at any position.
    pub fn append(&mut self, other: &BitWriter) {
        for &word in other.bytes.as_chunks().0 {
            self.fixed(u32::from_le_bytes(word).into(), 32);
        }
        self.fixed(other.pending, other.pending_count);
    }

    pub fn word_count(&self) -> usize {
        self.bytes.len() / 4
    }

    pub fn set_word(&mut self, index: usize, word: u32) {
        self.bytes[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }
}
