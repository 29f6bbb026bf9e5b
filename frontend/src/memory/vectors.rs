//! A scalar, a vector or a matrix as its storage holds it: some vectors of one length.

use midend::ir::Builder;

use super::layout::{Scalar, TypeLayout};
use super::paths::{PathAccess, PathView};
use super::place::Selection;
use super::raw::RawView;
use super::rows::ConstantView;
use super::{
    Array, Context, Host, Multiplying, Offset, Order, Owner, PlaceOf, Root, View, member_address,
};
use crate::error::Result;

/// One scalar of [`Vectors`].
#[derive(Clone, Copy)]
pub struct Position {
    pub vector: Offset,
    pub component: Offset,
}

/// One of the two indices of a [`Position`].
#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Vector,
    Component,
}

impl Position {
    pub(super) fn along(&mut self, axis: Axis) -> &mut Offset {
        match axis {
            Axis::Vector => &mut self.vector,
            Axis::Component => &mut self.component,
        }
    }
}

/// A [`Root`] that is ready to be accessed.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Values {
        first: u32,
    },
    Array {
        array: Array,
        index: Offset,
        is_promotable: bool,
    },
    Signature,
    Raw {
        view: RawView,
        offset: Offset,
        stride: u32,
    },
    Constants {
        view: ConstantView,
        offset: Offset,
        stride: u32,
    },
    Path(PathView),
}

/// All of the number that a place is, or selects from.
pub struct Vectors {
    pub(super) storage: Storage,
    pub scalar: Scalar,
    pub count: u32,
    pub len: u32,
    /// Whether the vectors are the columns of a matrix.
    is_transposed: bool,
    multiplying: Multiplying,
    selection: Option<Selection>,
}

impl Vectors {
    #[inline]
    pub(super) fn of<H: Host>(host: &mut H, place: &PlaceOf<H>) -> Result<Self> {
        let numeric = match place.selection {
            Some(selection) => selection.whole,
            None => host.types().numeric(place.ty),
        };
        let shared_order = |host: &mut H| match host.context().b.target().paths {
            Some(_) => numeric.path_order(Order::ByRows, false),
            None => place.matrix.order,
        };
        let (storage, order) = match place.root {
            Root::Values { first, .. } => (Storage::Values { first }, Order::ByRows),
            Root::Arrays {
                first,
                index,
                owner,
            } => {
                let array = host.context().memory.arrays[first as usize];
                let is_promotable = index.is_constant() && owner != Owner::Group;
                (
                    Storage::Array {
                        array,
                        index,
                        is_promotable,
                    },
                    Order::ByRows,
                )
            }
            Root::Record { .. } => {
                let pointer = member_address(host, place.root);
                let array = Array::new(
                    pointer,
                    host.context().b.target().stored_type(numeric.scalar.ty),
                );
                (
                    Storage::Array {
                        array,
                        index: Offset::zero(),
                        is_promotable: false,
                    },
                    shared_order(host),
                )
            }
            Root::Signature { .. } => (Storage::Signature, shared_order(host)),
            Root::Buffer {
                buffer,
                kind,
                offset,
                ..
            } => {
                let stride = host.types().vector_stride(numeric, kind, place.matrix);
                let mut order = place.matrix.order;
                let storage = match host.view(buffer, offset)? {
                    View::Raw(view) => Storage::Raw {
                        view,
                        offset,
                        stride,
                    },
                    View::Constants(view) => Storage::Constants {
                        view,
                        offset,
                        stride,
                    },
                    View::Path(view) => {
                        order = numeric.path_order(order, view.access == PathAccess::ConstantRows);
                        Storage::Path(view)
                    }
                };
                (storage, order)
            }
            Root::Range { .. } | Root::Texel { .. } => {
                unreachable!("these hold no numbers of their own")
            }
        };
        let Context { memory, .. } = host.context();
        Ok(Self {
            storage,
            scalar: numeric.scalar,
            count: numeric.vector_count(order),
            len: numeric.vector_len(order),
            is_transposed: numeric.is_transposed(order),
            multiplying: memory.multiplying,
            selection: place.selection,
        })
    }

    /// Where a leaf of the place is.
    #[inline]
    pub(super) fn position(&self, leaf: u32) -> Position {
        let width = if self.is_transposed {
            self.count
        } else {
            self.len
        };
        let (row, column) = match self.selection {
            Some(selection) => {
                let component = u32::from(selection.components[leaf as usize]);
                (
                    Offset::new(selection.row, component / width),
                    Offset::new(selection.column, component % width),
                )
            }
            None => (
                Offset::constant(leaf / width),
                Offset::constant(leaf % width),
            ),
        };
        if self.is_transposed {
            Position {
                vector: column,
                component: row,
            }
        } else {
            Position {
                vector: row,
                component: column,
            }
        }
    }

    /// Which leaf of the whole is at `position`, leaving out its run-time indices.
    pub fn leaf(&self, position: Position) -> u32 {
        if self.is_transposed {
            position.component.constant * self.count + position.vector.constant
        } else {
            self.constant_index(position)
        }
    }

    /// Whether the storage takes a run-time index on an axis.
    fn is_indexable(&self, axis: Axis) -> bool {
        match self.storage {
            Storage::Values { .. } => false,
            Storage::Array { is_promotable, .. } => !is_promotable,
            Storage::Signature => axis == Axis::Vector,
            Storage::Constants { view, .. } => axis == Axis::Vector && !view.may_be_root_constants,
            Storage::Raw { .. } | Storage::Path(_) => true,
        }
    }

    /// An axis on which `position` has a run-time index that the storage does not take.
    #[inline]
    pub(super) fn unindexable_axis(&self, position: Position) -> Option<Axis> {
        if !position.vector.is_constant() && !self.is_indexable(Axis::Vector) {
            return Some(Axis::Vector);
        }
        if !position.component.is_constant() && !self.is_indexable(Axis::Component) {
            return Some(Axis::Component);
        }
        None
    }

    pub(super) fn extent(&self, axis: Axis) -> u32 {
        match axis {
            Axis::Vector => self.count,
            Axis::Component => self.len,
        }
    }

    /// How many scalars come before `position`, leaving out its run-time indices.
    #[inline]
    pub(super) fn constant_index(&self, position: Position) -> u32 {
        position.vector.constant * self.len + position.component.constant
    }

    /// How many vectors come before `position` of number `index` in an array of these.
    #[inline]
    pub fn vector_index(&self, b: &mut Builder, index: Offset, position: Position) -> Offset {
        self.multiplying
            .times(b, index, self.count, 1)
            .add(b, position.vector)
    }

    /// How many scalars do.
    #[inline]
    pub(super) fn scalar_index(
        &self,
        b: &mut Builder,
        index: Offset,
        position: Position,
    ) -> Offset {
        let vector = self.vector_index(b, index, position);
        self.multiplying
            .times(b, vector, self.len, 1)
            .add(b, position.component)
    }
}
