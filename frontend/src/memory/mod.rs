//! Layouts and places: how every front end reaches memory.
//!
//! The IR has only scalars, and arrays of one scalar type. So:
//!
//! - A value is the list of its *leaves*: its scalars and handles in order.
//! - A type has a *slot* for each scalar, vector, matrix or object in it, however many array
//!   elements repeat that. A variable has one array for each slot, and a signature one element.
//! - A [`Place`] is somewhere to read or write, with all its indices evaluated. [`member`] and
//!   [`element`] go to a part of one, and [`load`] and [`store`] turn it into ops.
//!
//! A matrix's *rows* are what its first subscript picks, and its leaves go row by row. SPIR-V and
//! WGSL call those columns, so this layer sees their matrices transposed.
//!
//! A front end describes its types by [`TypeLayout`], and is a [`Host`] for the few things that
//! only its language knows.

mod access;
mod atomic;
mod layout;
mod local;
mod offset;
mod packing;
mod paths;
mod place;
mod raw;
mod rows;
mod variables;
mod vectors;

use midend::entity::Table;
use midend::ir::{Builder, Global, GlobalId, Value, Values};

pub use self::access::{candidates, extract_bits, insert_bits, load, mark_precise, store};
pub use self::atomic::{AtomicAddress, atomic_address};
pub use self::layout::{
    BitRange, BufferKind, ByBuffer, Form, MatrixLayout, Numeric, Order, Qualifiers, Scalar,
    StructLayout, TypeLayout,
};
pub use self::offset::{Multiplying, Offset};
pub use self::packing::{Packer, round_up};
pub use self::paths::{Path, PathAccess, PathView};
pub use self::place::{
    Owner, Place, Root, Vertex, element, member, member_address, select_element, swizzle,
};
pub use self::raw::RawView;
pub use self::rows::{ConstantView, ROW, pick};
pub use self::variables::{
    Array, Home, Memory, allocate, declare_globals, hold, in_globals, spend_on_leaves, spill,
};
pub use self::vectors::{Position, Vectors};
use crate::budget::Budget;
use crate::error::Result;

/// The id of a type, in a host's language.
pub type TypeOf<H> = <<H as Host>::Types as TypeLayout>::Id;
/// A place, in a host's language.
pub type PlaceOf<H> = Place<TypeOf<H>, <H as Host>::Buffer>;

/// The parts of a front end that this layer works on.
pub struct Context<'a, T: TypeLayout> {
    pub b: &'a mut Builder,
    pub types: &'a T,
    pub memory: &'a mut Memory<T::Id>,
    pub globals: &'a mut Table<GlobalId, Global>,
    pub budget: &'a mut Budget,
}

/// A buffer that is about to be accessed.
pub enum View {
    Raw(RawView),
    Constants(ConstantView),
    Path(PathView),
}

/// A front end, as this layer needs it.
pub trait Host: Sized {
    type Types: TypeLayout;
    /// What tells which buffer a place is in.
    type Buffer: Copy;
    /// Whether it reaches into a vector of up to four components, or a matrix, only by [`swizzle`]
    /// and [`select_element`].
    const SELECTS_COMPONENTS: bool;

    fn types(&self) -> &Self::Types;

    fn context(&mut self) -> Context<'_, Self::Types>;

    /// Gets a buffer's handle, for an access at `offset`.
    fn view(&mut self, buffer: Self::Buffer, offset: Offset) -> Result<View>;

    /// Sees a place in a buffer go from `sequence` to its element `index`, at `stride` bytes for
    /// each. Gives the index to use.
    fn enter_element(
        &mut self,
        buffer: &mut Self::Buffer,
        sequence: &PlaceOf<Self>,
        index: Offset,
        stride: u32,
    ) -> Result<Offset>;

    /// Sees a place in a buffer go to member `index` of its struct, which starts at `first_leaf`.
    fn enter_member(&mut self, buffer: &mut Self::Buffer, index: u32, first_leaf: u32);

    /// Adds the leaves of a resource or another object to `leaves`.
    fn load_object(&mut self, place: PlaceOf<Self>, leaves: &mut Values) -> Result;

    fn store_object(&mut self, place: PlaceOf<Self>, leaves: &[Value]) -> Result;

    /// Reads one scalar of an input. Only the position's vector may be a run-time index.
    fn load_signature(
        &mut self,
        place: &PlaceOf<Self>,
        vectors: &Vectors,
        position: Position,
    ) -> Result<Value>;

    /// Writes some scalars of one scalar, vector or matrix that is an output.
    fn store_signature(
        &mut self,
        place: &PlaceOf<Self>,
        vectors: &Vectors,
        scalars: &[(Position, Value)],
    ) -> Result;

    /// The leaves of the texel that the host numbers `texel`.
    fn load_texel(&mut self, texel: u32) -> Result<Values>;

    fn store_texel(&mut self, texel: u32, leaves: &[Value]) -> Result;

    /// The handle and three coordinates of a texel that an atomic operation may change.
    fn texel_address(&mut self, texel: u32) -> Result<Values>;
}

#[inline]
fn spend(host: &mut impl Host, work: usize) -> Result {
    let Context { b, budget, .. } = host.context();
    budget.spend(work, b.span)
}

/// An error at what is being lowered.
#[cold]
fn fail<T>(b: &Builder, message: impl Into<String>) -> Result<T> {
    crate::error::error(b.span, message)
}
