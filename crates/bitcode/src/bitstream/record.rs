//! Takes the operands of a record one by one.

use crate::error::{Fault, Read, fail, require};

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Record<'r>(pub &'r [u64]);

impl<'r> Record<'r> {
    #[inline(always)]
    pub fn take(&mut self) -> Read<u64> {
        self.optional().ok_or_else(|| Fault::new("a record has too few operands"))
    }

    /// Takes an operand that older writers leave out.
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    /// Takes an operand that must fit a narrower type.
    #[inline]
    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let value = self.take()?;
        T::try_from(value).or_else(|_| fail!("the number {value} is too large for its field"))
    }

    pub fn slice(&mut self, count: u64) -> Read<&'r [u64]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.ok_or_else(|| Fault::new("a record has too few operands"))
    }

    #[inline]
    pub fn rest(&mut self) -> &'r [u64] {
        std::mem::take(&mut self.0)
    }

    /// Takes the remaining operands as the bytes of a string.
    pub fn text(&mut self) -> Vec<u8> {
        self.rest().iter().map(|&byte| byte as u8).collect()
    }

    /// Takes a length, and a string of that length.
    pub fn counted_text(&mut self) -> Read<Vec<u8>> {
        let length = self.take()?;
        Ok(Record(self.slice(length)?).text())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses operands that were not taken, since their meaning would be lost.
    #[inline(always)]
    pub fn finish(self) -> Read<()> {
        require!(self.is_empty(), "a record has more operands than in LLVM 22");
        Ok(())
    }
}
