//! The tables of types, constants and metadata.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use midend::entity::Entity;
use rustc_hash::FxBuildHasher;

/// Hands out one id for each distinct item.
pub struct Interner<T> {
    items: Vec<T>,
    known: HashTable<Known>,
}

/// Keeps the hash, so that growing reads no item.
struct Known {
    hash: u64,
    index: usize,
}

impl<T: Hash + Eq> Interner<T> {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self {
            items: Vec::with_capacity(capacity),
            known: HashTable::with_capacity(capacity),
        }
    }

    pub(super) fn intern<K: Entity>(&mut self, item: T) -> K {
        let hash = FxBuildHasher.hash_one(&item);
        let is_same = |known: &Known| known.hash == hash && self.items[known.index] == item;
        if let Some(known) = self.known.find(hash, is_same) {
            return K::new(known.index);
        }
        let index = self.items.len();
        self.known
            .insert_unique(hash, Known { hash, index }, |known| known.hash);
        self.push(item)
    }

    /// Gives `item` the next id, which no equal item will share.
    pub(super) fn push<K: Entity>(&mut self, item: T) -> K {
        self.items.push(item);
        K::new(self.items.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }
}

impl<T, K: Entity> std::ops::Index<K> for Interner<T> {
    type Output = T;

    fn index(&self, id: K) -> &T {
        &self.items[id.index()]
    }
}
