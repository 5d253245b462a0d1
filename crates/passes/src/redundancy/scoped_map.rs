//! A map whose insertions are undone in reverse order, for walking a dominator tree.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

struct Entry<K, V> {
    key: K,
    value: V,
    hash: u64,
    shadowed: Option<u32>,
}

pub(crate) struct ScopedMap<K, V> {
    entries: Vec<Entry<K, V>>,
    visible: HashTable<u32>,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        ScopedMap { entries: Vec::new(), visible: HashTable::new() }
    }
}

impl<K: Hash + Eq, V> ScopedMap<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        if self.entries.is_empty() {
            return None;
        }
        let found = self
            .visible
            .find(FxBuildHasher.hash_one(key), |&index| self.entries[index as usize].key == *key);
        found.map(|&index| &self.entries[index as usize].value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let (hash, entries) = (FxBuildHasher.hash_one(&key), &mut self.entries);
        let index = entries.len() as u32;
        let shadowed =
            match self.visible.find_mut(hash, |&known| entries[known as usize].key == key) {
                Some(slot) => Some(std::mem::replace(slot, index)),
                None => {
                    self.visible.insert_unique(hash, index, |&known| entries[known as usize].hash);
                    None
                }
            };
        entries.push(Entry { key, value, hash, shadowed });
    }

    /// A point to [`ScopedMap::rewind`] to. An empty map's is 0.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        while self.entries.len() > mark
            && let Some(entry) = self.entries.pop()
        {
            let index = self.entries.len() as u32;
            let slot = self.visible.find_entry(entry.hash, |&known| known == index);
            let mut slot = slot.expect("the newest entry is visible");
            match entry.shadowed {
                Some(shadowed) => *slot.get_mut() = shadowed,
                None => drop(slot.remove()),
            }
        }
    }
}
