//! Types as storage sees them: where each part is among the leaves, the slots and the bytes.
//!
//! Counts and sizes saturate, so that an absurd type is refused where it is used.

use std::hash::Hash;
use std::ops::{Index, IndexMut};

use midend::ir::{Builder, Type, Value};
use midend::math::{self, Number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// Of its values.
    pub ty: Type,
    /// A boolean is unsigned.
    pub number: Number,
    /// Whether it takes 32 bits in a buffer, though its values have 16.
    pub is_min_precision: bool,
}

impl Scalar {
    pub fn new(ty: Type, number: Number) -> Self {
        Self {
            ty,
            number,
            is_min_precision: false,
        }
    }

    /// The type that a constant buffer's row is read as. A boolean has 32 bits in every buffer.
    pub fn row_type(self) -> Type {
        if self.ty == Type::I1 {
            Type::I32
        } else {
            self.ty
        }
    }

    /// The type that a raw or structured buffer holds it as.
    pub fn raw_type(self) -> Type {
        if self.is_min_precision {
            self.number.pick(Type::F32, Type::I32, Type::I32)
        } else {
            self.row_type()
        }
    }

    /// The bytes that it takes in any buffer.
    #[inline]
    pub fn size(self) -> u32 {
        self.raw_type().bytes()
    }

    /// Converts between the type of its values and a type that stores it.
    #[inline]
    pub fn resize(self, b: &mut Builder, value: Value, ty: Type) -> Value {
        math::convert(b, value, self.number, ty, self.number)
    }
}

/// A scalar, a vector or a matrix. The first two have one row.
#[derive(Clone, Copy)]
pub struct Numeric {
    pub scalar: Scalar,
    pub rows: u16,
    pub columns: u16,
    pub is_matrix: bool,
}

impl Numeric {
    #[inline]
    pub fn leaves(self) -> u32 {
        u32::from(self.rows) * u32::from(self.columns)
    }

    /// Whether storage in this order holds it column by column.
    #[inline]
    pub fn is_transposed(self, order: Order) -> bool {
        match order {
            Order::ByRows => false,
            Order::ByColumns => self.is_matrix,
            Order::RowOfColumns => true,
        }
    }

    /// Whether SPIR-V has a matrix type for it.
    pub fn is_float_matrix(self) -> bool {
        self.rows > 1 && self.columns > 1 && self.scalar.ty.is_float()
    }

    /// The order in which a path goes into it, if it is `declared` to be stored so.
    ///
    /// SPIR-V's matrices are indexed by row, however they are stored. A single row or column is a
    /// vector, unless the storage `pads_lines`.
    pub fn path_order(self, declared: Order, pads_lines: bool) -> Order {
        match (self.rows, self.columns) {
            _ if self.is_float_matrix() => Order::ByRows,
            (1, _) if !pads_lines => Order::ByRows,
            (_, 1) if !pads_lines => Order::ByColumns,
            _ => declared,
        }
    }

    /// How many vectors it is stored as.
    #[inline]
    pub fn vector_count(self, order: Order) -> u32 {
        u32::from(if self.is_transposed(order) {
            self.columns
        } else {
            self.rows
        })
    }

    /// The length of each of those.
    #[inline]
    pub fn vector_len(self, order: Order) -> u32 {
        u32::from(if self.is_transposed(order) {
            self.rows
        } else {
            self.columns
        })
    }
}

/// Which way storage that others see holds a matrix.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Order {
    #[default]
    ByRows,
    ByColumns,
    /// This is one row of a matrix that is held by columns, so its components lie apart.
    RowOfColumns,
}

/// What a declaration says about the matrices in it.
#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    pub order: Order,
    /// The bytes from one vector to the next, in a language that spells its layouts out.
    pub stride: u32,
}

/// The two kinds of buffer, which lay a type out differently.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BufferKind {
    /// Read by bytes: a raw, structured or storage buffer.
    Raw,
    /// Read by rows: a constant or uniform buffer.
    Constants,
}

/// A number of bytes for each kind of buffer.
#[derive(Clone, Copy, Default)]
pub struct ByBuffer {
    pub raw: u32,
    pub constants: u32,
}

impl Index<BufferKind> for ByBuffer {
    type Output = u32;

    #[inline]
    fn index(&self, kind: BufferKind) -> &u32 {
        match kind {
            BufferKind::Raw => &self.raw,
            BufferKind::Constants => &self.constants,
        }
    }
}

impl IndexMut<BufferKind> for ByBuffer {
    fn index_mut(&mut self, kind: BufferKind) -> &mut u32 {
        match kind {
            BufferKind::Raw => &mut self.raw,
            BufferKind::Constants => &mut self.constants,
        }
    }
}

bitflags::bitflags! {
    /// What a declaration asks of every store to it, or to a part of it.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        /// What is stored is computed without inexact rewrites.
        const PRECISE = 1;
        /// A handle from a heap becomes globally coherent by being stored here.
        const GLOBALLY_COHERENT = 1 << 1;
        /// Likewise, coherent across reordering.
        const REORDER_COHERENT = 1 << 2;
        const COHERENT = Self::GLOBALLY_COHERENT.bits() | Self::REORDER_COHERENT.bits();
    }
}

/// What a type is made of. `N` is the language's own description of numbers.
#[derive(Clone, Copy)]
pub enum Form<'a, Id, N, Notes> {
    Numeric(N),
    /// The element and the length, which is 0 if it is not known.
    Array(Id, u32),
    Struct(&'a StructLayout<Id, Notes>),
    /// An object, whose leaves have this type.
    Opaque(Type),
    Void,
}

/// The bits of an integer that one bit-field takes.
#[derive(Clone, Copy)]
pub struct BitRange {
    pub shift: u8,
    pub width: u8,
}

/// A field of a struct, or a word that bit-fields share.
#[derive(Clone, Copy)]
pub struct Member<Id, Notes> {
    pub ty: Id,
    pub first_leaf: u32,
    pub first_slot: u32,
    /// From the start of the struct.
    pub offset: ByBuffer,
    pub matrix: MatrixLayout,
    pub qualifiers: Qualifiers,
    /// Whatever else the language says about it.
    pub notes: Notes,
}

pub struct StructLayout<Id, Notes> {
    pub members: Vec<Member<Id, Notes>>,
    /// In a language with bit-fields: each field's member, and its bits if it shares that.
    pub fields: Vec<(usize, Option<BitRange>)>,
    pub leaves: u32,
    pub slots: u32,
    pub has_arrays: bool,
    /// Those of any member, at any depth.
    pub qualifiers: Qualifiers,
    /// If a [`Packer`](super::Packer) laid it out, its size, and that of its widest scalar.
    pub size: ByBuffer,
    pub align: u32,
}

impl<Id: Copy, Notes> StructLayout<Id, Notes> {
    pub fn new() -> Self {
        Self {
            members: Vec::new(),
            fields: Vec::new(),
            leaves: 0,
            slots: 0,
            has_arrays: false,
            qualifiers: Qualifiers::empty(),
            size: ByBuffer::default(),
            align: 1,
        }
    }

    /// Adds a member, whose leaves and slots follow those of the others.
    pub fn push(
        &mut self,
        types: &impl TypeLayout<Id = Id>,
        ty: Id,
        offset: ByBuffer,
        matrix: MatrixLayout,
        qualifiers: Qualifiers,
        notes: Notes,
    ) {
        self.members.push(Member {
            ty,
            first_leaf: self.leaves,
            first_slot: self.slots,
            offset,
            matrix,
            qualifiers,
            notes,
        });
        self.leaves = self.leaves.saturating_add(types.leaves(ty));
        self.slots = self.slots.saturating_add(types.slots(ty));
        self.has_arrays |= types.has_arrays(ty);
        self.qualifiers |= qualifiers | types.member_qualifiers(ty);
    }
}

/// A language's types.
pub trait TypeLayout {
    type Id: Copy + Eq + Hash;
    type Numeric: Copy + Into<Numeric>;
    type Notes: Copy;

    fn form(&self, ty: Self::Id) -> Form<'_, Self::Id, Self::Numeric, Self::Notes>;

    /// The type of a matrix's row, or of a vector's component.
    fn numeric_element(&self, ty: Self::Id) -> Self::Id;

    /// The bytes from one element of `array` to the next.
    fn array_stride(&self, array: Self::Id, kind: BufferKind, matrix: MatrixLayout) -> u32;

    /// The bytes from one of the vectors that `numeric` is stored as to the next.
    fn vector_stride(&self, numeric: Numeric, kind: BufferKind, matrix: MatrixLayout) -> u32;

    /// How many leaves an object has.
    fn object_leaves(&self, _object: Self::Id) -> u32 {
        1
    }

    #[inline]
    fn leaves(&self, ty: Self::Id) -> u32 {
        match self.form(ty) {
            Form::Numeric(numeric) => numeric.into().leaves(),
            Form::Array(element, len) => self.leaves(element).saturating_mul(len),
            Form::Struct(layout) => layout.leaves,
            Form::Opaque(_) => self.object_leaves(ty),
            Form::Void => 0,
        }
    }

    fn slots(&self, ty: Self::Id) -> u32 {
        match self.form(ty) {
            Form::Numeric(_) | Form::Opaque(_) => 1,
            Form::Array(_, 0) | Form::Void => 0,
            Form::Array(element, _) => self.slots(element),
            Form::Struct(layout) => layout.slots,
        }
    }

    /// The shape of a type that is known to be a scalar, a vector or a matrix.
    #[inline]
    fn numeric(&self, ty: Self::Id) -> Numeric {
        match self.form(ty) {
            Form::Numeric(numeric) => numeric.into(),
            _ => unreachable!("this type is not numeric"),
        }
    }

    /// Empty for anything but a struct.
    #[inline]
    fn members(&self, ty: Self::Id) -> &[Member<Self::Id, Self::Notes>] {
        match self.form(ty) {
            Form::Struct(layout) => &layout.members,
            _ => &[],
        }
    }

    #[inline]
    fn has_arrays(&self, ty: Self::Id) -> bool {
        match self.form(ty) {
            Form::Array(..) => true,
            Form::Struct(layout) => layout.has_arrays,
            Form::Numeric(_) | Form::Opaque(_) | Form::Void => false,
        }
    }

    /// The qualifiers of any member, at any depth.
    fn member_qualifiers(&self, ty: Self::Id) -> Qualifiers {
        match self.form(ty) {
            Form::Array(element, _) => self.member_qualifiers(element),
            Form::Struct(layout) => layout.qualifiers,
            Form::Numeric(_) | Form::Opaque(_) | Form::Void => Qualifiers::empty(),
        }
    }

    /// Calls `visit` with the type and the number of the leaves in each slot of `count` values.
    fn each_slot(&self, ty: Self::Id, count: u32, visit: &mut impl FnMut(Type, u32)) {
        match self.form(ty) {
            Form::Numeric(numeric) => {
                let numeric = numeric.into();
                visit(numeric.scalar.ty, count * numeric.leaves());
            }
            Form::Opaque(leaf) => visit(leaf, count * self.object_leaves(ty)),
            Form::Array(element, len @ 1..) => {
                self.each_slot(element, count.saturating_mul(len), visit)
            }
            Form::Struct(layout) if layout.slots > 0 => {
                for member in &layout.members {
                    self.each_slot(member.ty, count, visit);
                }
            }
            Form::Array(..) | Form::Struct(_) | Form::Void => {}
        }
    }

    /// Calls `visit` with each scalar, vector, matrix or object of a value in order, and its slot.
    fn each_part(&self, ty: Self::Id, first_slot: u32, visit: &mut impl FnMut(Self::Id, u32)) {
        match self.form(ty) {
            Form::Numeric(_) | Form::Opaque(_) => visit(ty, first_slot),
            Form::Array(element, len) if self.leaves(element) > 0 => {
                for _ in 0..len {
                    self.each_part(element, first_slot, visit);
                }
            }
            Form::Struct(layout) if layout.leaves > 0 => {
                for member in &layout.members {
                    self.each_part(member.ty, first_slot + member.first_slot, visit);
                }
            }
            Form::Array(..) | Form::Struct(_) | Form::Void => {}
        }
    }

    /// Calls `visit` with the type and the number of the leaves of each such part.
    #[inline]
    fn each_run(&self, ty: Self::Id, visit: &mut impl FnMut(Type, u32)) {
        self.each_part(ty, 0, &mut |part, _| match self.form(part) {
            Form::Opaque(leaf) => visit(leaf, self.object_leaves(part)),
            _ => {
                let numeric = self.numeric(part);
                visit(numeric.scalar.ty, numeric.leaves());
            }
        });
    }
}
