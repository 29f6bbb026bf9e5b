//! The commonest places: numbers at a known position in a variable, or among unchanging values.
//!
//! They need none of what [`Vectors`](super::Vectors) works out.

use midend::ir::{Value, Values};

use super::layout::{Form, Numeric, Scalar, TypeLayout};
use super::{Context, Host, Offset, PlaceOf, Root};

/// A scalar, a vector or a matrix, or some of its components.
pub(super) struct Local {
    /// The array that holds it, or none if `Memory::values` does.
    array: Option<u32>,
    /// Where the whole starts there.
    start: u32,
    scalar: Scalar,
    len: u32,
    components: Option<[u8; 4]>,
}

impl Local {
    #[inline(always)]
    pub fn of<H: Host>(host: &H, place: &PlaceOf<H>) -> Option<Self> {
        let (array, position) = match place.root {
            _ if place.bits.is_some() => return None,
            Root::Values { first, .. } => (None, first),
            Root::Arrays { first, index, .. } if index.is_constant() => {
                (Some(first), index.constant)
            }
            _ => return None,
        };
        let Form::Numeric(own) = host.types().form(place.ty) else {
            return None;
        };
        let own: Numeric = own.into();
        let whole = match place.selection {
            Some(selection) if selection.row.or(selection.column).is_some() => return None,
            Some(selection) => selection.whole,
            None => own,
        };
        Some(Self {
            array,
            start: if array.is_some() {
                position.wrapping_mul(whole.leaves())
            } else {
                position
            },
            scalar: whole.scalar,
            len: own.leaves(),
            components: place.selection.map(|selection| selection.components),
        })
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    fn positions(&self) -> impl Iterator<Item = u32> {
        (0..self.len).map(|leaf| {
            let component = self
                .components
                .map_or(leaf, |chosen| chosen[leaf as usize].into());
            self.start.wrapping_add(component)
        })
    }

    #[inline(always)]
    pub fn load<T: TypeLayout>(&self, Context { b, memory, .. }: Context<T>, leaves: &mut Values) {
        let Some(array) = self.array.map(|array| memory.arrays[array as usize]) else {
            return leaves.extend(self.positions().map(|at| memory.values[at as usize]));
        };
        for position in self.positions() {
            let stored = array.load(b, Offset::constant(position));
            leaves.push(self.scalar.resize(b, stored, self.scalar.ty));
        }
    }

    #[inline(always)]
    pub fn store<T: TypeLayout>(&self, Context { b, memory, .. }: Context<T>, leaves: &[Value]) {
        for (position, &leaf) in self.positions().zip(leaves) {
            let Some(array) = self.array.map(|array| &mut memory.arrays[array as usize]) else {
                memory.values[position as usize] = leaf;
                continue;
            };
            array.is_stored = true;

            let stored = self.scalar.resize(b, leaf, array.ty);
            array.store(b, Offset::constant(position), stored);
        }
    }
}
