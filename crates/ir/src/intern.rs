//! A table that gives equal items one index, and that many threads can fill at once.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

const SHARDS: usize = 16;

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Each shard has a cache line of its own, so that threads in different shards do not contend.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: Box<[Shard; SHARDS]>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { items: boxcar::Vec::new(), shards: Box::default() }
    }
}

impl<T: Clone> Clone for Interner<T> {
    fn clone(&self) -> Self {
        let copy = |shard: &Shard| shard.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let shards = std::array::from_fn(|index| Shard(Mutex::new(copy(&self.shards[index]))));
        Interner { items: self.items.clone(), shards: Box::new(shards) }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        &self.items[index as usize]
    }

    pub fn get_mut(&mut self, index: u32) -> &mut T {
        self.items.get_mut(index as usize).expect("the index came from this table")
    }

    pub fn len(&self) -> u32 {
        self.items.count() as u32
    }

    /// Adds an item that is equal to no other.
    pub fn push_distinct(&self, item: T) -> u32 {
        self.items.push(item) as u32
    }

    /// Works like [`Interner::push_distinct`], for an item that holds its own index.
    pub fn push_distinct_with(&self, build: impl FnOnce(u32) -> T) -> u32 {
        self.items.push_with(|index| build(index as u32)) as u32
    }

    /// Lets `key` find an item that was added as distinct.
    pub fn register(&self, index: u32, key: impl Hash) {
        let (hash, mut table) = self.shard(&key);
        table.insert_unique(spread(hash), (hash, index), |entry| spread(entry.0));
    }

    #[inline]
    fn shard(&self, key: &impl Hash) -> (u32, MutexGuard<'_, HashTable<(u32, u32)>>) {
        let full_hash = FxBuildHasher.hash_one(key);
        let shard = &self.shards[(full_hash >> 40) as usize % SHARDS];
        (full_hash as u32, shard.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Looks `key` up without building the item unless it is new.
    pub fn intern_by<K: Hash>(
        &self,
        key: K,
        matches: impl Fn(&T, &K) -> bool,
        build: impl FnOnce(K) -> T,
    ) -> u32 {
        let (hash, mut table) = self.shard(&key);
        let is_key = |entry: &(u32, u32)| entry.0 == hash && matches(self.get(entry.1), &key);
        if let Some(&(_, index)) = table.find(spread(hash), is_key) {
            return index;
        }
        let index = self.push_distinct(build(key));
        table.insert_unique(spread(hash), (hash, index), |entry| spread(entry.0));
        index
    }

    pub fn intern(&self, item: T) -> u32
    where
        T: Hash + Eq,
    {
        self.intern_by(item, |known, item| known == item, |item| item)
    }
}
