//! Lists that share one allocation.

use std::marker::PhantomData;
use std::ops::Index;

/// A run of items in a [`Pool`].
#[derive(Clone, Copy, Debug)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T> List<T> {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// The storage that all lists of one item type share.
#[derive(Debug)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    /// A copy with room for `more` items.
    pub(super) fn with_room(&self, more: usize) -> Self {
        let mut items = Vec::with_capacity(self.0.len() + more);
        items.extend_from_slice(&self.0);
        Self(items)
    }

    pub fn add(&mut self, items: &[T]) -> List<T> {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(items);
        List {
            start,
            len: items.len() as u32,
            item: PhantomData,
        }
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.0[list.start as usize..][..list.len as usize]
    }
}
