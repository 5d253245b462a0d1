//! The names and numbers of one function's values and blocks.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use theriac_ir::{Function, Value};

use super::cursor::Name;
use super::number_map::NumberMap;

#[derive(Default)]
pub struct Scope {
    /// With the hash of each name. The names themselves are in the function.
    named: HashTable<(u64, Value)>,
    numbered: NumberMap<Value>,
    /// The least number that the next unnamed value can have.
    pub next_number: u32,
    /// Each value or block that was used before its definition, and where.
    pub early_uses: Vec<(Value, usize)>,
}

impl Scope {
    /// Starts on a function of about `size` values.
    pub fn reset(&mut self, size: usize) {
        // Clearing takes time for the whole table, which one large function must not leave large.
        if self.named.capacity() > 16 * size.max(64) {
            self.named = HashTable::new();
        }
        self.named.clear();
        self.numbered.reset(size);
        self.next_number = 0;
        self.early_uses.clear();
    }

    #[inline]
    pub fn get(&self, function: &Function, name: &Name) -> Option<Value> {
        match name {
            Name::Number(number) => self.numbered.get(*number),
            Name::Text(text) => {
                let hash = FxBuildHasher.hash_one(&**text);
                let is_same =
                    |entry: &(u64, Value)| entry.0 == hash && function.name(entry.1) == Some(text);
                self.named.find(hash, is_same).map(|entry| entry.1)
            }
        }
    }

    /// Makes the name stand for `value`, and gives what it stood for before.
    #[inline]
    pub fn bind(&mut self, function: &mut Function, name: &Name, value: Value) -> Option<Value> {
        let text = match name {
            Name::Number(number) => return self.numbered.insert(*number, value),
            Name::Text(text) => &**text,
        };
        function.set_unique_name(value, text);
        let hash = FxBuildHasher.hash_one(text);
        let is_same =
            |entry: &(u64, Value)| entry.0 == hash && function.name(entry.1) == Some(text);
        match self.named.find_mut(hash, is_same) {
            Some(entry) => Some(std::mem::replace(&mut entry.1, value)),
            None => {
                self.named.insert_unique(hash, (hash, value), |entry| entry.0);
                None
            }
        }
    }
}
