//! Tables whose copies share their older items.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use midend::entity::Entity;

/// Like a [`Table`](midend::entity::Table), but a copy costs little for the items that have been
/// [frozen](Self::freeze). Most of a checkpoint is function bodies, which hardly ever change.
///
/// Each copy clones up to `CHUNK` items, so that is small for items that own memory.

#[derive(Clone, Debug)]
pub struct Arena<K, V, const CHUNK: usize> {
    /// Each has `CHUNK` items. One that is written to is copied first.
    frozen: Vec<Arc<[V]>>,
    /// The items after those.
    recent: Vec<V>,
    first_recent: usize,
    key: PhantomData<K>,
}

impl<K, V, const CHUNK: usize> Default for Arena<K, V, CHUNK> {
    fn default() -> Self {
        Self {
            frozen: Vec::new(),
            recent: Vec::new(),
            first_recent: 0,
            key: PhantomData,
        }
    }
}

impl<K: Entity, V: Clone, const CHUNK: usize> Arena<K, V, CHUNK> {
    /// Lets later copies share the items so far, but for the last few.
    pub(super) fn freeze(&mut self) {
        let chunks = self.recent.chunks_exact(CHUNK);
        let count = chunks.len() * CHUNK;
        self.frozen.extend(chunks.map(Arc::from));
        self.recent.drain(..count);
        self.first_recent += count;
    }

    /// A copy with room for `more` items.
    pub(super) fn with_room(&self, more: usize) -> Self {
        let mut recent = Vec::with_capacity(self.recent.len() + more);
        recent.extend_from_slice(&self.recent);
        Self {
            frozen: self.frozen.clone(),
            recent,
            first_recent: self.first_recent,
            key: PhantomData,
        }
    }

    #[inline]
    pub fn push(&mut self, item: V) -> K {
        let id = K::new(self.len());
        self.recent.push(item);
        id
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.first_recent + self.recent.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V, CHUNK> {
        (0..self.len()).map(K::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.ids().map(|id| (id, &self[id]))
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        let frozen = self.frozen.iter().flat_map(|chunk| chunk.iter());
        frozen.chain(&self.recent)
    }
}

impl<K: Entity, V, const CHUNK: usize> Index<K> for Arena<K, V, CHUNK> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        let index = id.index();
        match self.recent.get(index.wrapping_sub(self.first_recent)) {
            Some(item) => item,
            None => &self.frozen[index / CHUNK][index % CHUNK],
        }
    }
}

impl<K: Entity, V: Clone, const CHUNK: usize> IndexMut<K> for Arena<K, V, CHUNK> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        let index = id.index();
        match self.recent.get_mut(index.wrapping_sub(self.first_recent)) {
            Some(item) => item,
            None => &mut thaw(&mut self.frozen[index / CHUNK])[index % CHUNK],
        }
    }
}

#[cold]
fn thaw<V: Clone>(chunk: &mut Arc<[V]>) -> &mut [V] {
    Arc::make_mut(chunk)
}

#[cfg(test)]
mod tests {
    use super::super::tree::VarId;
    use super::*;

    #[test]
    fn a_write_to_a_copy_leaves_the_original_alone() {
        let mut original = Arena::<VarId, usize, 256>::default();
        for item in 0..1000 {
            original.push(item);
            if item % 300 == 0 {
                original.freeze();
            }
        }
        let mut copy = original.with_room(0);
        for id in copy.ids() {
            copy[id] += 1;
        }
        assert!(original.values().copied().eq(0..1000));
        assert!(copy.iter().all(|(id, &item)| item == id.index() + 1));
    }
}
