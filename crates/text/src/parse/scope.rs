//! The names and numbers of one function's values and blocks.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use theriac_ir::{Function, Value};

use super::cursor::Name;
use super::number_map::NumberMap;

/// A name of under eight bytes with its length in the top byte, or the hash of a longer name.
#[derive(Clone, Copy, PartialEq)]
struct Key(u64);

impl Key {
    const LONG: u64 = 1 << 63;

    #[inline(always)]
    fn of(name: &[u8]) -> Key {
        let length = name.len();
        let byte = |index: usize| u64::from(name[index]) << (8 * index);
        let bytes = match (name.first_chunk().zip(name.last_chunk()), length) {
            (_, 8..) => return Key(FxBuildHasher.hash_one(name) | Key::LONG),
            (Some((first, last)), _) => {
                u64::from(u32::from_le_bytes(*first))
                    | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))
            }
            (None, 0) => 0,
            (None, _) => byte(0) | byte(length / 2) | byte(length - 1),
        };
        Key(bytes | (length as u64) << 56)
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        let product = u128::from(self.0) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }

    #[inline(always)]
    fn finds(self, entry: &(Key, Value), function: &Function, name: &[u8]) -> bool {
        entry.0 == self && (self.0 & Key::LONG == 0 || function.name(entry.1) == Some(name))
    }
}

#[derive(Default)]
pub struct Scope {
    /// Maps names to values. The text of each name is stored in the function.
    named: HashTable<(Key, Value)>,
    numbered: NumberMap<Value>,
    /// The least number that the next unnamed value can have.
    pub next_number: u32,
    /// Each forward reference to a value or block, with its text offset.
    pub early_uses: Vec<(Value, usize)>,
}

impl Scope {
    /// Starts on a function of about `size` values.
    pub fn reset(&mut self, size: usize) {
        // Clearing takes time in proportion to the capacity, so a table that one large function
        // grew is dropped.
        if self.named.capacity() > 16 * size.max(64) {
            self.named = HashTable::new();
        }
        self.named.clear();
        self.numbered.reset(size);
        self.next_number = 0;
        self.early_uses.clear();
    }

    #[inline(always)]
    pub fn get(&self, function: &Function, name: &Name) -> Option<Value> {
        match name {
            Name::Number(number) => self.numbered.get(*number),
            Name::Text(text) => {
                let key = Key::of(text);
                self.named
                    .find(key.hash(), |entry| key.finds(entry, function, text))
                    .map(|entry| entry.1)
            }
        }
    }

    /// Binds the name to `value`, and returns what it was bound to before.
    #[inline(always)]
    pub fn bind(&mut self, function: &mut Function, name: &Name, value: Value) -> Option<Value> {
        match name {
            Name::Number(number) => self.numbered.insert(*number, value),
            Name::Text(text) => self.bind_text(function, text, value),
        }
    }

    fn bind_text(&mut self, function: &mut Function, text: &[u8], value: Value) -> Option<Value> {
        function.set_unique_name(value, text);
        let key = Key::of(text);
        match self.named.find_mut(key.hash(), |entry| key.finds(entry, function, text)) {
            Some(entry) => Some(std::mem::replace(&mut entry.1, value)),
            None => {
                self.named.insert_unique(key.hash(), (key, value), |entry| entry.0.hash());
                None
            }
        }
    }
}
