//! A map whose insertions are undone in reverse order, for walking a dominator tree.
//!
//! Each bucket is a chain, newest first, so that undoing an insertion takes one store.

use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

const END: u32 = u32::MAX;
const FIRST_BUCKETS: usize = 256;

struct Entry<K, V> {
    key: K,
    value: V,
    hash: u32,
    older: u32,
}

pub(crate) struct ScopedMap<K, V> {
    entries: Vec<Entry<K, V>>,
    /// The newest entry of each bucket. Their number is a power of two.
    buckets: Vec<u32>,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        ScopedMap { entries: Vec::new(), buckets: vec![END; FIRST_BUCKETS] }
    }
}

impl<K: Hash + Eq, V> ScopedMap<K, V> {
    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.find(key, |known| known == key).map(|(_, value)| value)
    }

    /// The newest entry that `is_wanted`, which must hash like `key`.
    #[inline]
    pub fn find(&self, key: &K, is_wanted: impl Fn(&K) -> bool) -> Option<(&K, &V)> {
        let hash = FxBuildHasher.hash_one(key) as u32;
        let mut index = self.buckets[self.bucket(hash)];
        loop {
            let entry = self.entries.get(index as usize)?;
            if entry.hash == hash && is_wanted(&entry.key) {
                return Some((&entry.key, &entry.value));
            }
            index = entry.older;
        }
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        if 4 * self.entries.len() >= self.buckets.len() {
            self.grow();
        }
        let hash = FxBuildHasher.hash_one(&key) as u32;
        let bucket = self.bucket(hash);
        let older = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { key, value, hash, older });
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![END; 2 * self.buckets.len()];
        for index in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[index].hash);
            self.entries[index].older = std::mem::replace(&mut self.buckets[bucket], index as u32);
        }
    }

    /// A point to [`ScopedMap::rewind`] to. That of an empty map is 0.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn rewind(&mut self, mark: usize) {
        while self.entries.len() > mark
            && let Some(entry) = self.entries.pop()
        {
            let bucket = self.bucket(entry.hash);
            self.buckets[bucket] = entry.older;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_list_as_it_grows_and_rewinds() {
        let (mut map, mut list) = (ScopedMap::default(), Vec::new());
        let mut random = fastrand::Rng::with_seed(1);
        for step in 0..5000 {
            let key = random.u32(..700);
            let newest = list.iter().rev().find(|&&(known, _)| known == key);
            assert_eq!(map.get(&key), newest.map(|(_, value)| value));
            map.insert(key, step);
            list.push((key, step));
            if random.u8(..20) == 0 {
                list.truncate(list.len().saturating_sub(random.usize(..30)));
                map.rewind(list.len());
            }
        }
        assert!(map.buckets.len() > FIRST_BUCKETS);
    }
}
