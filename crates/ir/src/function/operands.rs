//! The arena of operands, and a node's part of it.
//!
//! Reading operands is the commonest query, and checking their bounds each time costs 1.5% of the
//! optimizer's instructions. So they are checked when a node gets them: [`Slots`] come only from an
//! arena that has them, and an arena shrinks only once the nodes are gone. That holds between any
//! two steps of an edit, so also after one has panicked halfway.

use std::ops::{Deref, DerefMut, Range};

use super::Function;
use crate::Value;

#[derive(Clone, Copy)]
pub(crate) struct Slots {
    first: u32,
    count: u32,
}

impl Slots {
    pub const NONE: Slots = Slots { first: 0, count: 0 };

    #[inline(always)]
    pub fn first(self) -> u32 {
        self.first
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.count
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    #[inline(always)]
    pub fn truncate(&mut self, count: u32) {
        self.count = self.count.min(count);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Operands(Vec<Value>);

impl Operands {
    /// For a node of this arena's function. Panics unless the arena has them.
    #[inline(always)]
    pub fn slots(&self, first: u32, count: u32) -> Slots {
        assert!(u64::from(first) + u64::from(count) <= self.0.len() as u64, "no such slots");
        Slots { first, count }
    }

    #[inline(always)]
    pub fn push(&mut self, operand: Value) {
        self.0.push(operand);
    }

    #[inline(always)]
    pub fn grow(&mut self, count: usize) {
        self.0.extend(std::iter::repeat_n(Value::FALSE, count));
    }

    pub fn reserve_exact(&mut self, count: usize) {
        self.0.reserve_exact(count);
    }
}

impl Deref for Operands {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl DerefMut for Operands {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.0
    }
}

impl Function {
    /// See [`Detail`](crate::Detail) for their order.
    #[inline]
    #[allow(unsafe_code)]
    pub fn operands(&self, value: Value) -> &[Value] {
        let slots = self.node(value).operands;
        debug_assert!(slots.range().end <= self.operands.len());
        // SAFETY: the arena had these slots when it gave them out, and has only grown since.
        unsafe { self.operands.get_unchecked(slots.range()) }
    }

    pub(super) fn clear_nodes(&mut self) {
        self.nodes.clear();
        self.operands.0.clear();
    }
}
