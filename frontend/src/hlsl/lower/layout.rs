//! Where the parts of a type are: among its leaves, in local arrays, and in the two layouts of buffers.
//!
//! Offsets equal DXC's. Sizes saturate, so that an absurd type is refused where it is used.

use std::cell::OnceCell;

use midend::entity::Table;
use midend::ir;

use crate::hlsl::arithmetic::value_type;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Numeric, ObjectKind, Scalar, Shape, StructId, Type, TypeId, Types};

/// The bytes in a row of a constant buffer.
pub const ROW: u32 = 16;

/// A type as storage sees it: an enum is its integer, and a patch is an array.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    Numeric(Numeric),
    Array(TypeId, u32),
    Struct(&'a StructLayout),
    /// A handle, or the number of a ray query or a stream.
    Opaque(ir::Type),
    Void,
}

#[derive(Default)]
pub struct StructLayout {
    pub members: Vec<Member>,
    /// For each field, its member, and its bits if it shares that.
    pub fields: Vec<(usize, Option<BitRange>)>,
    leaves: u32,
    columns: u32,
    size: u32,
    align: u32,
    constant_size: u32,
    has_arrays: bool,
    has_precise: bool,
}

/// A field, or a word that bit-fields share.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: TypeId,
    /// The index of its first field.
    pub field: usize,
    pub modifiers: Modifiers,
    pub first_leaf: u32,
    pub first_column: u32,
    /// In a structured or raw buffer.
    pub offset: u32,
    pub constant_offset: u32,
}

#[derive(Clone, Copy)]
pub struct BitRange {
    pub shift: u8,
    pub width: u8,
}

pub struct Layouts<'a> {
    types: &'a Types,
    is_row_major_by_default: bool,
    structs: Table<StructId, OnceCell<Box<StructLayout>>>,
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a Types, is_row_major_by_default: bool) -> Self {
        Self {
            types,
            is_row_major_by_default,
            structs: types.structs.values().map(|_| OnceCell::new()).collect(),
        }
    }

    #[inline]
    pub fn form(&self, ty: TypeId) -> Form<'_> {
        match self.types.get(ty) {
            Type::Numeric(numeric) => Form::Numeric(numeric),
            Type::Enum(id) => Form::Numeric(Numeric {
                scalar: self.types.enums[id].underlying,
                shape: Shape::Scalar,
            }),
            Type::Array(element, len) => Form::Array(element, len),
            Type::Struct(id) => {
                Form::Struct(self.structs[id].get_or_init(|| Box::new(self.lay_out(id))))
            }
            Type::Object(object) => match object.kind {
                ObjectKind::InputPatch | ObjectKind::OutputPatch => {
                    Form::Array(object.element, object.count)
                }
                kind if kind.register_class().is_some() => Form::Opaque(ir::Type::Handle),
                _ => Form::Opaque(ir::Type::I32),
            },
            Type::String | Type::Transient(_) => Form::Opaque(ir::Type::I32),
            Type::Void => Form::Void,
        }
    }

    #[inline]
    pub fn leaves(&self, ty: TypeId) -> u32 {
        match self.form(ty) {
            Form::Numeric(numeric) => numeric.shape.components(),
            Form::Array(element, len) => self.leaves(element).saturating_mul(len),
            Form::Struct(layout) => layout.leaves,
            Form::Opaque(_) => 1,
            Form::Void => 0,
        }
    }

    /// How many arrays hold a variable of the type: one for each scalar, vector, matrix or object,
    /// however many array elements repeat it. Signatures have an element for each, too.
    pub fn columns(&self, ty: TypeId) -> u32 {
        match self.form(ty) {
            Form::Numeric(_) | Form::Opaque(_) => 1,
            Form::Array(element, _) => self.columns(element),
            Form::Struct(layout) => layout.columns,
            Form::Void => 0,
        }
    }

    /// Calls `visit` with the type and the length of each column of `count` values of the type.
    pub fn each_column(&self, ty: TypeId, count: u32, visit: &mut impl FnMut(ir::Type, u32)) {
        match self.form(ty) {
            Form::Numeric(numeric) => visit(
                value_type(numeric.scalar),
                count * numeric.shape.components(),
            ),
            Form::Opaque(ty) => visit(ty, count),
            Form::Array(element, len) => {
                self.each_column(element, count.saturating_mul(len), visit)
            }
            Form::Struct(layout) if layout.columns > 0 => {
                layout
                    .members
                    .iter()
                    .for_each(|member| self.each_column(member.ty, count, visit));
            }
            Form::Struct(_) | Form::Void => {}
        }
    }

    /// Calls `visit` with each scalar, vector, matrix or object in order, and its column.
    pub fn each_part(&self, ty: TypeId, column: u32, visit: &mut impl FnMut(TypeId, u32)) {
        match self.form(ty) {
            Form::Numeric(_) | Form::Opaque(_) => visit(ty, column),
            _ if self.leaves(ty) == 0 => {}
            Form::Array(element, len) => {
                (0..len).for_each(|_| self.each_part(element, column, visit))
            }
            Form::Struct(layout) => {
                layout.members.iter().for_each(|member| {
                    self.each_part(member.ty, column + member.first_column, visit)
                });
            }
            Form::Void => {}
        }
    }

    #[inline]
    pub fn has_arrays(&self, ty: TypeId) -> bool {
        match self.form(ty) {
            Form::Array(..) => true,
            Form::Struct(layout) => layout.has_arrays,
            _ => false,
        }
    }

    pub fn has_precise_fields(&self, ty: TypeId) -> bool {
        matches!(self.form(self.types.innermost(ty)), Form::Struct(layout) if layout.has_precise)
    }

    /// In a structured or raw buffer, where everything is aligned to its scalars.
    pub fn size(&self, ty: TypeId) -> u32 {
        match self.form(ty) {
            Form::Numeric(numeric) => scalar_size(numeric.scalar) * numeric.shape.components(),
            Form::Array(element, len) => self.size(element).saturating_mul(len),
            Form::Struct(layout) => layout.size,
            Form::Opaque(_) | Form::Void => 0,
        }
    }

    fn align(&self, ty: TypeId) -> u32 {
        match self.form(ty) {
            Form::Numeric(numeric) => scalar_size(numeric.scalar),
            Form::Array(element, _) => self.align(element),
            Form::Struct(layout) => layout.align,
            Form::Opaque(_) | Form::Void => 1,
        }
    }

    /// In a constant buffer, up to the end of the last scalar.
    pub fn constant_size(&self, ty: TypeId, row_major: bool) -> u32 {
        match self.form(ty) {
            Form::Numeric(
                numeric @ Numeric {
                    shape: Shape::Matrix(..),
                    ..
                },
            ) => {
                let (vectors, len) = major_minor(numeric.shape, row_major);
                // DXC reserves 32 bits for each 16-bit component of a matrix's last vector.
                (vectors - 1) * constant_vector_stride(numeric.scalar, len)
                    + len * scalar_size(numeric.scalar).max(4)
            }
            Form::Array(element, len) => {
                let all_but_last = self
                    .constant_stride(element, row_major)
                    .saturating_mul(len.saturating_sub(1));
                all_but_last.saturating_add(self.constant_size(element, row_major))
            }
            Form::Struct(layout) => layout.constant_size,
            _ => self.size(ty),
        }
    }

    /// From one array element to the next in a constant buffer.
    pub fn constant_stride(&self, element: TypeId, row_major: bool) -> u32 {
        round_up(self.constant_size(element, row_major), ROW)
    }

    /// The first offset from `offset` on at which a constant buffer may hold a variable.
    /// DXC does not align a matrix of one vector to its scalar.
    pub fn variable_offset(&self, offset: u32, ty: TypeId, row_major: bool) -> u32 {
        let is_matrix = matches!(
            self.form(ty),
            Form::Numeric(Numeric {
                shape: Shape::Matrix(..),
                ..
            })
        );
        match self.stays_in_row(offset, ty, self.constant_size(ty, row_major), row_major) {
            true if is_matrix => offset,
            true => round_up(offset, self.align(ty)),
            false => round_up(offset, ROW),
        }
    }

    /// The same for a field. Here DXC counts a matrix's vectors in the default orientation, whatever its own.
    fn field_offset(&self, offset: u32, ty: TypeId) -> u32 {
        let stays = self.stays_in_row(offset, ty, self.size(ty), self.is_row_major_by_default);
        round_up(offset, if stays { self.align(ty) } else { ROW })
    }

    fn stays_in_row(&self, offset: u32, ty: TypeId, size: u32, row_major: bool) -> bool {
        match self.form(ty) {
            Form::Numeric(numeric) => {
                major_minor(numeric.shape, row_major).0 == 1 && offset % ROW + size <= ROW
            }
            form => matches!(form, Form::Opaque(_)),
        }
    }

    fn lay_out(&self, id: StructId) -> StructLayout {
        let mut layout = StructLayout {
            align: 1,
            ..StructLayout::default()
        };
        // The width of the last member and the bits taken in it, while bit-fields may still join it.
        let mut open_word = None;
        for (index, field) in self.types[id].fields.iter().enumerate() {
            let mut bits = None;
            if let Some(width) = field.bit_width {
                let word = self.size(field.ty) as u8 * 8;
                let joined =
                    open_word.filter(|&(other, taken)| other == word && taken + width <= word);
                let shift = joined.map_or(0, |(_, taken)| taken);
                open_word = (width > 0).then_some((word, shift + width));
                bits = Some(BitRange { shift, width });
                if joined.is_some() || width == 0 {
                    layout
                        .fields
                        .push((layout.members.len().saturating_sub(1), bits));
                    continue;
                }
            } else {
                open_word = None;
            }
            layout.fields.push((layout.members.len(), bits));
            self.add_member(&mut layout, index, field.ty, field.modifiers);
        }
        layout.size = round_up(layout.size, layout.align);
        layout
    }

    fn add_member(
        &self,
        layout: &mut StructLayout,
        field: usize,
        ty: TypeId,
        modifiers: Modifiers,
    ) {
        let row_major = modifiers.contains(Modifiers::ROW_MAJOR);
        let offset = round_up(layout.size, self.align(ty));
        let constant_offset = self.field_offset(layout.constant_size, ty);
        let first_leaf = layout.leaves;
        let first_column = layout.columns;
        layout.members.push(Member {
            ty,
            field,
            modifiers,
            first_leaf,
            first_column,
            offset,
            constant_offset,
        });
        layout.leaves = first_leaf.saturating_add(self.leaves(ty));
        layout.columns = first_column.saturating_add(self.columns(ty));
        layout.size = offset.saturating_add(self.size(ty));
        layout.align = layout.align.max(self.align(ty));
        layout.constant_size = constant_offset.saturating_add(self.constant_size(ty, row_major));
        layout.has_arrays |= self.has_arrays(ty);
        layout.has_precise |= modifiers.contains(Modifiers::PRECISE) || self.has_precise_fields(ty);
    }
}

pub fn round_up(offset: u32, align: u32) -> u32 {
    offset.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

/// How many vectors a shape is stored as, and the length of each.
pub fn major_minor(shape: Shape, row_major: bool) -> (u32, u32) {
    let (rows, columns) = shape.extent();
    if is_stored_by_rows(shape, row_major) {
        (rows.into(), columns.into())
    } else {
        (columns.into(), rows.into())
    }
}

pub fn is_stored_by_rows(shape: Shape, row_major: bool) -> bool {
    row_major || !matches!(shape, Shape::Matrix(..))
}

/// From one vector of a matrix to the next in a constant buffer.
pub fn constant_vector_stride(scalar: Scalar, len: u32) -> u32 {
    round_up(scalar_size(scalar) * len, ROW)
}

/// The bytes that a scalar takes in any buffer.
pub fn scalar_size(scalar: Scalar) -> u32 {
    if scalar.is_min_precision() {
        4
    } else {
        scalar.bits() / 8
    }
}

/// The type that holds a value wherever other code can see it.
pub fn stored_type(ty: ir::Type) -> ir::Type {
    if ty == ir::Type::I1 {
        ir::Type::I32
    } else {
        ty
    }
}
