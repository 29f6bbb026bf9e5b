//! A cache with a bound on its size.

use rustc_hash::FxHashMap;

/// Values by their digests, in two generations of half the bound each. When the young one is full
/// it becomes the old one, so only values that were not used since the last such turn are dropped.
pub struct Recent<T> {
    young: FxHashMap<u128, Entry<T>>,
    young_size: usize,
    old: FxHashMap<u128, Entry<T>>,
    bound: usize,
}

struct Entry<T> {
    value: T,
    size: usize,
}

impl<T> Recent<T> {
    /// An empty one, in which the values' sizes will not add up to more than `bound`.
    pub fn new(bound: usize) -> Self {
        Self {
            young: FxHashMap::default(),
            young_size: 0,
            old: FxHashMap::default(),
            bound,
        }
    }

    /// Changes the bound. What is there already goes in its turn.
    pub fn set_bound(&mut self, bound: usize) {
        self.bound = bound;
    }

    /// The value, which now counts as used.
    pub fn get(&mut self, digest: u128) -> Option<&T> {
        if let Some(Entry { value, size }) = self.old.remove(&digest) {
            self.insert(digest, value, size);
        }
        self.young.get(&digest).map(|entry| &entry.value)
    }

    /// Whether a value of `size` would be kept.
    pub fn has_room_for(&self, size: usize) -> bool {
        size <= self.bound / 2
    }

    /// Keeps `value`, unless it is larger than a generation.
    pub fn insert(&mut self, digest: u128, value: T, size: usize) {
        if !self.has_room_for(size) {
            return;
        }
        if !self.has_room_for(self.young_size + size) {
            self.old = std::mem::take(&mut self.young);
            self.young_size = 0;
        }
        self.young_size += size;
        self.young.insert(digest, Entry { value, size });
    }
}
