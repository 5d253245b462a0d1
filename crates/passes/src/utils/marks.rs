//! A set of small indices that is emptied in constant time, to be kept from function to function.

pub(crate) struct Marks {
    stamps: Vec<u64>,
    current: u64,
}

impl Default for Marks {
    fn default() -> Self {
        Marks { stamps: Vec::new(), current: 1 }
    }
}

impl Marks {
    pub fn clear(&mut self) {
        self.current += 1;
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.stamps.get(index) == Some(&self.current)
    }

    /// Adds an index, and returns true if it was not in the set.
    #[inline]
    pub fn insert(&mut self, index: usize) -> bool {
        if index >= self.stamps.len() {
            self.stamps.resize((index + 1).next_power_of_two(), 0);
        }
        std::mem::replace(&mut self.stamps[index], self.current) != self.current
    }

    /// Removes an index, and returns true if it was in the set.
    #[inline]
    pub fn remove(&mut self, index: usize) -> bool {
        self.stamps.get_mut(index).is_some_and(|stamp| std::mem::take(stamp) == self.current)
    }
}
