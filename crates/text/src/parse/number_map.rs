//! A map from the numbers in `%7` and `!7`, which are nearly always dense.

use rustc_hash::FxHashMap;

pub struct NumberMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u32, T>,
}

impl<T> Default for NumberMap<T> {
    fn default() -> Self {
        NumberMap { dense: Vec::new(), sparse: FxHashMap::default() }
    }
}

impl<T: Copy> NumberMap<T> {
    /// Empties the map, and makes it quick for numbers below `expected`.
    pub fn reset(&mut self, expected: usize) {
        self.dense.clear();
        self.dense.resize(expected, None);
        if !self.sparse.is_empty() {
            self.sparse = FxHashMap::default();
        }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(slot) => *slot,
            None => self.sparse.get(&number).copied(),
        }
    }

    /// Inserts a value, and returns the one that it replaces.
    #[inline]
    pub fn insert(&mut self, number: u32, value: T) -> Option<T> {
        match self.dense.get_mut(number as usize) {
            Some(slot) => slot.replace(value),
            None => self.sparse.insert(number, value),
        }
    }
}
