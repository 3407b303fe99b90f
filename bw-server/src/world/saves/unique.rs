//! The values of `Unique` properties that are taken, so that a setter need not ask the storage.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, RandomState};

use foldhash::HashMap;

/// How many saves and live entities have each index key.
///
/// Only a 64-bit hash of each is kept. At worst, two that collide refuse a free value.
#[derive(Default)]
pub(crate) struct UniqueKeys {
    hasher: RandomState,
    counts: HashMap<u64, u32>,
}

impl UniqueKeys {
    /// Returns how many have it now. That is over one only for duplicates in an older database.
    pub(crate) fn add(&mut self, key: &[u8]) -> u32 {
        let count = self.counts.entry(self.hasher.hash_one(key)).or_default();
        *count += 1;
        *count
    }

    pub(super) fn remove(&mut self, key: &[u8]) {
        if let Entry::Occupied(mut count) = self.counts.entry(self.hasher.hash_one(key)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }

    pub(super) fn contains(&self, key: &[u8]) -> bool {
        self.counts.contains_key(&self.hasher.hash_one(key))
    }
}
