//! Typed 32-bit ids, and vectors indexed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A typed index into a [`Table`]. Declare one with [`entity!`](crate::entity!).
pub trait Entity: Copy + Eq {
    /// The id at `index`.
    fn new(index: usize) -> Self;
    /// The position in the table.
    fn index(self) -> usize;
}

/// Declares an id type, printed as `prefix` and its number.
#[macro_export]
macro_rules! entity {
    ($(#[$doc:meta])* $vis:vis struct $name:ident = $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::entity::Entity for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

/// A vector indexed by `K`: either the arena that hands the ids out, or a side table for one.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<K, V> {
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Table<K, V> {
    /// A table without items.
    pub const EMPTY: Self = Self {
        items: Vec::new(),
        key: PhantomData,
    };
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<K: Entity, V> Table<K, V> {
    /// An empty table with room for `capacity` items.
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            items: Vec::with_capacity(capacity),
            key: PhantomData,
        }
    }

    /// A side table holding `fill` for each of `len` ids.
    pub fn filled(len: usize, fill: V) -> Self
    where
        V: Clone,
    {
        Self {
            items: vec![fill; len],
            key: PhantomData,
        }
    }

    /// Adds an item and returns its id.
    #[inline]
    pub fn push(&mut self, item: V) -> K {
        self.items.push(item);
        K::new(self.items.len() - 1)
    }

    /// Drops every entry but the first `len`.
    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    /// The id that the next [`push`](Self::push) returns.
    pub fn next_id(&self) -> K {
        K::new(self.items.len())
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The item, if `id` is in range.
    #[inline]
    pub fn get(&self, id: K) -> Option<&V> {
        self.items.get(id.index())
    }

    /// Every id, in order. Does not borrow the table.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    /// Every id with its item.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.ids().zip(&self.items)
    }

    /// Every item.
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.items.iter()
    }

    /// Every item, mutably.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.items.iter_mut()
    }

    /// Every item, by value.
    pub fn into_values(self) -> std::vec::IntoIter<V> {
        self.items.into_iter()
    }
}

impl<K, V> Extend<V> for Table<K, V> {
    #[inline]
    fn extend<I: IntoIterator<Item = V>>(&mut self, items: I) {
        self.items.extend(items);
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(items: Vec<V>) -> Self {
        Self {
            items,
            key: PhantomData,
        }
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<K: Entity, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.items[id.index()]
    }
}

impl<K: Entity, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.items[id.index()]
    }
}

/// A set of ids, of which most are small.
#[derive(Clone, Debug)]
pub struct IdSet<K> {
    members: Table<K, bool>,
}

impl<K: Entity> IdSet<K> {
    /// An empty set with room for the first `len` ids.
    pub fn with_capacity(len: usize) -> Self {
        Self {
            members: Table::filled(len, false),
        }
    }

    /// Adds `id`.
    #[inline]
    pub fn insert(&mut self, id: K) {
        if id.index() >= self.members.len() {
            self.members.items.resize(2 * id.index() + 1, false);
        }
        self.members[id] = true;
    }

    /// Whether `id` has been added.
    #[inline]
    pub fn contains(&self, id: K) -> bool {
        self.members.get(id) == Some(&true)
    }
}
