//! Caches the latest answers, since the folds tried on one instruction ask about the same few
//! values.

use std::cell::Cell;

use theriac_ir::Value;

use super::Query;
use super::conditions::FirstTests;
use crate::{KnownBits, Range};

const SLOTS: usize = 64;

/// A cache that never changes an answer: each entry is for one question about one version of the
/// function.
#[derive(Default)]
pub struct QueryCache {
    generation: u32,
    /// How often an answer has depended on [`Query::choosing_undef`]. Those are not kept, so both
    /// kinds of query can share the rest.
    choices: Cell<u32>,
    pub(super) bits: Answers<KnownBits>,
    pub(super) sign_bits: Answers<u32>,
    pub(super) intervals: Answers<Range>,
    pub(super) tests: Answers<FirstTests>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Question {
    value: Value,
    /// The context instruction, or a constant if there is none.
    at: Value,
    depth: u8,
    generation: u32,
    version: u64,
}

type Slot<T> = Cell<Option<(Question, T)>>;

pub(super) struct Answers<T>([Slot<T>; SLOTS]);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Answers(std::array::from_fn(|_| Cell::new(None)))
    }
}

impl QueryCache {
    /// Empties the cache. Call this before using it with another function or dominator tree.
    pub fn clear(&mut self) {
        match self.generation.checked_add(1) {
            Some(next) => self.generation = next,
            None => *self = QueryCache::default(),
        }
    }
}

impl Query<'_> {
    pub(super) fn note_choice(self) {
        if let Some(cache) = self.cache {
            cache.choices.set(cache.choices.get().wrapping_add(1));
        }
    }

    /// Returns the cached result of `compute`, which may depend only on `value` and this query.
    #[inline]
    pub(super) fn cached<T: Copy>(
        self,
        answers: impl FnOnce(&QueryCache) -> &Answers<T>,
        value: Value,
        compute: impl FnOnce() -> T,
    ) -> T {
        let place = self.cache.filter(|_| value.is_local()).map(|cache| {
            let question = Question {
                value,
                at: self.at.unwrap_or(Value::FALSE),
                depth: self.depth,
                generation: cache.generation,
                version: self.view.version(),
            };
            (&answers(cache).0[(7 * value.index() + self.depth as usize) % SLOTS], question)
        });
        if let Some((slot, question)) = place
            && let Some((asked, answer)) = slot.get()
            && asked == question
        {
            return answer;
        }
        let choices = || self.cache.map(|cache| cache.choices.get());
        let (before, answer) = (choices(), compute());
        if let Some((slot, question)) = place.filter(|_| choices() == before) {
            slot.set(Some((question, answer)));
        }
        answer
    }
}
