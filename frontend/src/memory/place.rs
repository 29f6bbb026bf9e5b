//! Places, and how to reach a part of one. Nothing here reads or writes memory.

use midend::interface::DataTypeId;
use midend::ir::{Builder, Op, Value, Values};

use super::layout::{
    BitRange, BufferKind, Form, MatrixLayout, Numeric, Order, Qualifiers, TypeLayout,
};
use super::rows::ROW;
use super::{Context, Host, Offset, Path, PlaceOf, TypeOf, fail, spill};
use crate::error::Result;

/// Something that can be read, and perhaps written. All its indices have been evaluated.
#[derive(Clone, Copy)]
pub struct Place<Id, Buffer> {
    pub ty: Id,
    pub root: Root<Buffer>,
    /// Set when the place is only some components of the vector or matrix at `root`.
    pub selection: Option<Selection>,
    /// Set when the place is only some bits of the integer at `root`.
    pub bits: Option<BitRange>,
    /// Applies in buffers, records and signatures. Any other storage holds matrices by rows.
    pub matrix: MatrixLayout,
    pub qualifiers: Qualifiers,
}

/// The storage, and the position in it.
///
/// An `index` counts values of the place's type, over all the arrays round it.
#[derive(Clone, Copy)]
pub enum Root<Buffer> {
    /// Leaves that never change, from `first` on in [`Memory::values`](super::Memory::values).
    /// `is_constant` is worked out only for types with arrays.
    Values { first: u32, is_constant: bool },
    /// An array for each slot, from `first` on in [`Memory::arrays`](super::Memory::arrays).
    Arrays {
        first: u32,
        index: Offset,
        owner: Owner,
    },
    /// An input or output for each slot. The host numbers them.
    Signature {
        first: u32,
        index: Offset,
        vertex: Vertex,
    },
    /// `offset` counts bytes.
    Buffer {
        buffer: Buffer,
        kind: BufferKind,
        offset: Offset,
        owner: Owner,
    },
    /// A resource or an array of them. The host numbers the ranges.
    Range { range: u32, index: Offset },
    /// From `leaf` on in a texel, which is only ever read or written whole. The host numbers them.
    Texel { texel: u32, leaf: u32 },
    /// A member of a record.
    Record {
        pointer: Value,
        ty: DataTypeId,
        path: Path,
        owner: Owner,
    },
}

/// Who can change some memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// No one, any more.
    Frozen,
    /// Only code that has been given this local variable.
    Local(u32),
    /// Any function of the lane.
    Static,
    /// Other lanes too.
    Group,
}

/// Which vertex, control point or primitive of a signature is meant.
#[derive(Clone, Copy)]
pub enum Vertex {
    Only,
    /// The next array index says.
    Unchosen,
    At(Value),
}

/// Up to four components of `whole`, each moved by the same run-time number of rows and columns.
#[derive(Clone, Copy)]
pub struct Selection {
    pub whole: Numeric,
    pub components: [u8; 4],
    pub row: Option<Value>,
    pub column: Option<Value>,
}

impl<Id, Buffer> Place<Id, Buffer> {
    #[inline]
    pub fn new(ty: Id, root: Root<Buffer>) -> Self {
        Self {
            ty,
            root,
            selection: None,
            bits: None,
            matrix: MatrixLayout::default(),
            qualifiers: Qualifiers::empty(),
        }
    }

    #[inline]
    pub fn owner(&self) -> Owner {
        match self.root {
            Root::Arrays { owner, .. }
            | Root::Record { owner, .. }
            | Root::Buffer { owner, .. } => owner,
            Root::Texel { .. } => Owner::Group,
            Root::Values { .. } | Root::Signature { .. } | Root::Range { .. } => Owner::Frozen,
        }
    }

    /// The same variable or record, which from now on `new` owns.
    pub fn owned_by(mut self, new: Owner) -> Self {
        if let Root::Arrays { owner, .. } | Root::Record { owner, .. } = &mut self.root {
            *owner = new;
        }
        self
    }

    /// The same place, once nothing can write to it any more.
    pub fn frozen(self) -> Self {
        self.owned_by(Owner::Frozen)
    }
}

/// Member `index` of a struct.
pub fn member<H: Host>(host: &mut H, mut place: PlaceOf<H>, index: usize) -> PlaceOf<H> {
    let member = host.types().members(place.ty)[index];
    match &mut place.root {
        Root::Values { first, .. } | Root::Texel { leaf: first, .. } => *first += member.first_leaf,
        Root::Arrays { first, .. } | Root::Signature { first, .. } => *first += member.first_slot,
        Root::Buffer {
            buffer,
            kind,
            offset,
            ..
        } => {
            *offset = offset.plus(member.offset[*kind]);
            host.enter_member(buffer, index as u32, member.first_leaf);
        }
        Root::Record { path, .. } => {
            extend_path(host.context(), path, Offset::constant(index as u32));
        }
        Root::Range { .. } => unreachable!("a range holds no structs"),
    }
    place.ty = member.ty;
    place.matrix = member.matrix;
    place.qualifiers |= member.qualifiers;
    place
}

/// An element of an array, a row of a matrix or a component of a vector, by its own address.
pub fn element<H: Host>(host: &mut H, mut place: PlaceOf<H>, mut at: Offset) -> Result<PlaceOf<H>> {
    debug_assert!(place.selection.is_none(), "a selection has no address");
    let types = host.types();
    let (ty, len) = match types.form(place.ty) {
        Form::Array(element, len) => (element, len),
        Form::Numeric(numeric) => {
            let numeric: Numeric = numeric.into();
            let len = if numeric.is_matrix {
                numeric.rows
            } else {
                numeric.columns
            };
            (types.numeric_element(place.ty), len.into())
        }
        Form::Struct(_) | Form::Opaque(_) | Form::Void => {
            return fail(host.context().b, "this cannot be indexed");
        }
    };
    if !at.is_constant() && matches!(place.root, Root::Values { .. } | Root::Texel { .. }) {
        place = spill(host, place)?;
    }
    if let Root::Buffer {
        mut buffer,
        kind,
        offset,
        owner,
    } = place.root
    {
        let stride = element_stride(host.types(), place.ty, kind, &mut place.matrix);
        let at = host.enter_element(&mut buffer, &place, at, stride)?;
        let Context { b, memory, .. } = host.context();
        let unit = if kind == BufferKind::Constants {
            ROW
        } else {
            1
        };
        let step = memory.multiplying.times(b, at, stride, unit);
        place.root = Root::Buffer {
            buffer,
            kind,
            offset: offset.add(b, step),
            owner,
        };
        return Ok(Place { ty, ..place });
    }

    let cx = host.context();
    // An index may be out of range in code that never runs.
    if at.is_constant()
        && !matches!(place.root, Root::Range { .. })
        && cx.b.target().refuses_constants_out_of_range
    {
        at.constant = at.constant.min(len.saturating_sub(1));
    }
    match &mut place.root {
        Root::Values { first, .. } | Root::Texel { leaf: first, .. } => {
            *first += at.constant.min(len.saturating_sub(1)) * cx.types.leaves(ty);
        }
        Root::Signature {
            vertex: vertex @ Vertex::Unchosen,
            ..
        } => *vertex = Vertex::At(at.value(cx.b)),
        Root::Arrays { index, .. } | Root::Signature { index, .. } | Root::Range { index, .. } => {
            *index = cx
                .memory
                .multiplying
                .times(cx.b, *index, len, 1)
                .add(cx.b, at);
        }
        Root::Record { path, .. } => extend_path(cx, path, at),
        Root::Buffer { .. } => unreachable!("buffers are done"),
    }
    Ok(Place { ty, ..place })
}

/// The bytes between the elements of `sequence`. Changes `matrix` to what holds for an element.
fn element_stride<T: TypeLayout>(
    types: &T,
    sequence: T::Id,
    kind: BufferKind,
    matrix: &mut MatrixLayout,
) -> u32 {
    let Form::Numeric(numeric) = types.form(sequence) else {
        return types.array_stride(sequence, kind, *matrix);
    };
    let numeric: Numeric = numeric.into();
    let between_vectors = types.vector_stride(numeric, kind, *matrix);
    let (stride, order) = match (numeric.is_matrix, numeric.is_transposed(matrix.order)) {
        (true, true) => (numeric.scalar.size(), Order::RowOfColumns),
        (false, false) => (numeric.scalar.size(), Order::ByRows),
        (true, false) | (false, true) => (between_vectors, Order::ByRows),
    };
    *matrix = MatrixLayout {
        order,
        stride: between_vectors,
    };
    stride
}

fn extend_path<T: TypeLayout>(cx: Context<T>, path: &mut Path, step: Offset) {
    *path = path.then(&mut cx.memory.values, step.value(cx.b));
}

/// The address of a record, or of a member of one.
pub fn member_address<H: Host>(host: &mut H, root: Root<H::Buffer>) -> Value {
    let Root::Record {
        pointer, ty, path, ..
    } = root
    else {
        unreachable!("only a record has members with addresses")
    };
    if path.is_empty() {
        return pointer;
    }
    let Context { b, memory, .. } = host.context();
    let mut operands = Values::from_slice(&[pointer]);
    operands.extend_from_slice(path.steps(&memory.values));
    b.op(Op::Member(ty), &operands)
}

/// Some components of a numeric place, by their numbers in it. They make a `ty`.
pub fn swizzle<H: Host>(
    host: &H,
    place: PlaceOf<H>,
    ty: TypeOf<H>,
    components: [u8; 4],
) -> PlaceOf<H> {
    let selection = match place.selection {
        Some(outer) => Selection {
            components: components.map(|index| outer.components[index as usize % 4]),
            ..outer
        },
        None => Selection {
            whole: host.types().numeric(place.ty),
            components,
            row: None,
            column: None,
        },
    };
    Place {
        ty,
        selection: Some(selection),
        ..place
    }
}

/// A row of a matrix or a component of a vector, as a selection from the whole.
///
/// Unlike [`element`], this takes a run-time index in any storage, and leaves a local promotable.
/// The vector has at most four components.
pub fn select_element<H: Host>(host: &mut H, place: PlaceOf<H>, index: Offset) -> PlaceOf<H> {
    let Numeric {
        rows,
        columns,
        is_matrix,
        ..
    } = host.types().numeric(place.ty);
    let ty = host.types().numeric_element(place.ty);
    if is_matrix {
        let first = index.constant.min(u32::from(rows) - 1) as u8 * columns as u8;
        let mut row = swizzle(host, place, ty, [0, 1, 2, 3].map(|step| first + step));
        if let Some(selection) = &mut row.selection {
            selection.row = index.dynamic();
        }
        return row;
    }
    let first = index.constant.min(u32::from(columns) - 1) as u8;
    let mut component = swizzle(host, place, ty, [first; 4]);
    if let Some(index) = index.dynamic()
        && let Some(selection) = &mut component.selection
    {
        let choices = place
            .selection
            .map_or([0, 1, 2, 3], |outer| outer.components);
        selection.choose(host.context().b, &choices[..columns as usize], index);
    }
    component
}

impl Selection {
    /// Goes from the first of `choices`, which are components of the whole, to the one at `index`.
    fn choose(&mut self, b: &mut Builder, choices: &[u8], index: Value) {
        // A selection from a long vector is of its first four components.
        let width = self.whole.columns.min(4) as u8;
        let follows_in_row = |pair: &[u8]| pair[1] == pair[0] + 1 && !pair[1].is_multiple_of(width);
        if choices.windows(2).all(follows_in_row) {
            self.column = Some(add_to(b, self.column, index));
            return;
        }
        let row = look_up(b, choices.iter().map(|choice| choice / width), index);
        let column = look_up(b, choices.iter().map(|choice| choice % width), index);
        self.components = [0; 4];
        self.row = (self.whole.rows > 1).then(|| add_to(b, self.row, row));
        self.column = Some(add_to(b, self.column, column));
    }
}

fn add_to(b: &mut Builder, sum: Option<Value>, term: Value) -> Value {
    sum.map_or(term, |sum| b.op(Op::Add, &[sum, term]))
}

/// Entry `index` of a few numbers below 4, packed into one constant.
fn look_up(b: &mut Builder, entries: impl DoubleEndedIterator<Item = u8>, index: Value) -> Value {
    let table = b.i32(
        entries
            .rev()
            .fold(0, |table, entry| table << 2 | u32::from(entry)),
    );
    let shift = b.op_imm(Op::Shl, index, 1);
    let shifted = b.op(Op::LShr, &[table, shift]);
    b.op_imm(Op::And, shifted, 3)
}
