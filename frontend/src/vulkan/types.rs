//! The types of SPIR-V and WGSL, which carry their layouts with them.

use midend::entity::Table;
use midend::ir::Type;

use super::{Attributes, ImageType, Marks};
use crate::error::Result;
use crate::memory::{
    BufferKind, ByBuffer, Form, MatrixLayout, Numeric, Order, Qualifiers, Scalar, StructLayout,
    TypeLayout,
};

/// How deeply types may nest: SPIR-V's universal limit for structs.
const MAX_NESTING: u16 = 255;

midend::entity!(
    pub struct TypeId = "type"
);
midend::entity!(
    pub struct StructId = "struct"
);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Also the type of a function.
    Void,
    /// In SPIR-V an instruction says how it reads an integer, so the sign matters only outside.
    Scalar(Scalar),
    Vector(TypeId, u32),
    /// The type of a column, and how many there are.
    Matrix(TypeId, u32),
    /// A runtime array has the length 0, and one that is in no buffer may have the stride 0.
    Array {
        element: TypeId,
        len: u32,
        stride: u32,
    },
    Struct(StructId),
    Pointer(TypeId),
    /// Its leaves are two integers: the number of its variable, and its index there.
    Image(ImageType),
    /// With leaves like an image's.
    Sampler,
    /// The leaves of an image, then those of a sampler.
    SampledImage(ImageType),
    /// An acceleration structure, with leaves like an image's.
    Scene,
    RayQuery,
}

#[derive(Clone, Copy)]
pub struct TypeData {
    pub kind: Kind,
    /// For a scalar, a vector or a matrix.
    pub numeric: Option<Numeric>,
    /// Saturates.
    pub leaves: u32,
    /// The marks that any member has, at any depth.
    pub member_marks: Marks,
    /// Why it cannot be in a buffer, if its layout is incomplete.
    pub layout_fault: Option<&'static str>,
    nesting: u16,
}

impl TypeData {
    fn new(kind: Kind, leaves: u32) -> Self {
        Self {
            kind,
            numeric: None,
            leaves,
            member_marks: Marks::empty(),
            layout_fault: None,
            nesting: 0,
        }
    }

    fn of_numbers(kind: Kind, numeric: Numeric) -> Self {
        Self {
            numeric: Some(numeric),
            ..Self::new(kind, numeric.leaves())
        }
    }

    /// For a scalar, a vector or a matrix, the type of every leaf.
    #[inline]
    pub fn scalar(&self) -> Option<Scalar> {
        self.numeric.map(|numeric| numeric.scalar)
    }
}

/// A member of a struct, as it is declared.
pub struct Field {
    pub name: String,
    pub ty: TypeId,
    pub offset: Option<u32>,
    /// Of any matrices that it holds, other than in structs.
    pub matrix_stride: u32,
    pub attributes: Attributes,
}

pub struct Struct {
    pub name: String,
    pub marks: Marks,
    pub member_names: Vec<String>,
    pub layout: StructLayout<TypeId, Attributes>,
}

#[derive(Default)]
pub struct Types {
    table: Table<TypeId, TypeData>,
    structs: Table<StructId, Struct>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = TypeData;

    #[inline]
    fn index(&self, ty: TypeId) -> &TypeData {
        &self.table[ty]
    }
}

impl Types {
    /// Adds any type but a struct. A vector must be of scalars, and a matrix of vectors.
    pub fn add(&mut self, kind: Kind) -> Result<TypeId> {
        let data = match kind {
            Kind::Void | Kind::Pointer(_) | Kind::RayQuery => TypeData::new(kind, 0),
            Kind::Image(_) | Kind::Sampler | Kind::Scene => TypeData::new(kind, 2),
            Kind::SampledImage(_) => TypeData::new(kind, 4),
            Kind::Scalar(scalar) => TypeData::of_numbers(
                kind,
                Numeric {
                    scalar,
                    rows: 1,
                    columns: 1,
                    is_matrix: false,
                },
            ),
            Kind::Vector(component, len) => TypeData::of_numbers(
                kind,
                Numeric {
                    columns: len as u16,
                    ..self.numeric(component)
                },
            ),
            // The shared layer sees a matrix transposed.
            Kind::Matrix(column, count) => TypeData::of_numbers(
                kind,
                Numeric {
                    rows: count as u16,
                    is_matrix: true,
                    ..self.numeric(column)
                },
            ),
            Kind::Array {
                element,
                len,
                stride,
            } => {
                let inner = self[element];
                let no_stride =
                    (stride == 0).then_some("an array in a buffer needs an ArrayStride");
                TypeData {
                    member_marks: inner.member_marks,
                    layout_fault: no_stride.or(inner.layout_fault),
                    nesting: inner.nesting + 1,
                    ..TypeData::new(kind, inner.leaves.saturating_mul(len))
                }
            }
            Kind::Struct(_) => unreachable!("a struct is added with its fields"),
        };
        self.push(data)
    }

    pub fn add_struct(&mut self, name: String, marks: Marks, fields: Vec<Field>) -> Result<TypeId> {
        let mut data = TypeData::new(Kind::Struct(self.structs.next_id()), 0);
        let mut layout = StructLayout::new();
        let mut member_names = Vec::with_capacity(fields.len());
        for field in fields {
            let inner = self[field.ty];
            data.member_marks |= field.attributes.marks | inner.member_marks;
            data.layout_fault = data.layout_fault.or_else(|| self.layout_fault_of(&field));
            data.nesting = data.nesting.max(inner.nesting + 1);
            let offset = field.offset.unwrap_or(0);
            let offset = ByBuffer {
                raw: offset,
                constants: offset,
            };
            // The shared layer's rows are our columns.
            let is_transposed = field.attributes.marks.contains(Marks::ROW_MAJOR);
            let order = if is_transposed {
                Order::ByColumns
            } else {
                Order::ByRows
            };
            let matrix = MatrixLayout {
                order,
                stride: field.matrix_stride,
            };
            layout.push(
                self,
                field.ty,
                offset,
                matrix,
                Qualifiers::empty(),
                field.attributes,
            );
            member_names.push(field.name);
        }
        data.leaves = layout.leaves;
        self.structs.push(Struct {
            name,
            marks,
            member_names,
            layout,
        });
        self.push(data)
    }

    fn layout_fault_of(&self, field: &Field) -> Option<&'static str> {
        let (innermost, _) = self.innermost(field.ty);
        match self[innermost].numeric {
            _ if field.offset.is_none() => Some("a member of a buffer needs an Offset"),
            Some(matrix) if matrix.is_matrix && field.matrix_stride == 0 => {
                Some("a matrix in a buffer needs a MatrixStride")
            }
            Some(matrix)
                if matrix.is_matrix
                    && !field.matrix_stride.is_multiple_of(matrix.scalar.size()) =>
            {
                Some("a MatrixStride must be a multiple of the size of the matrix's scalars")
            }
            _ => self[field.ty].layout_fault,
        }
    }

    fn push(&mut self, data: TypeData) -> Result<TypeId> {
        ensure!(
            data.nesting <= MAX_NESTING,
            "types nest deeper than the limit of {MAX_NESTING}"
        );
        Ok(self.table.push(data))
    }

    pub fn as_struct(&self, ty: TypeId) -> Option<&Struct> {
        match self[ty].kind {
            Kind::Struct(id) => Some(&self.structs[id]),
            _ => None,
        }
    }

    /// The element and the length of a vector, a matrix or an array.
    #[inline]
    pub fn sequence(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty].kind {
            Kind::Vector(element, len)
            | Kind::Matrix(element, len)
            | Kind::Array { element, len, .. } => Some((element, len)),
            _ => None,
        }
    }

    /// The type of a member or an element, and its first leaf.
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let sequence = self.sequence(ty);
        let members = self.members(ty);
        let count = sequence.map_or(members.len() as u32, |(_, len)| len);
        ensure!(
            index < count,
            "index {index} is past the end of a composite of {count}"
        );
        Ok(match sequence {
            Some((element, _)) => (element, index.saturating_mul(self[element].leaves)),
            None => (
                members[index as usize].ty,
                members[index as usize].first_leaf,
            ),
        })
    }

    /// A type without the arrays round it, and how many of that there are: 0 if it is not known.
    pub fn innermost(&self, ty: TypeId) -> (TypeId, u32) {
        match self[ty].kind {
            Kind::Array { element, len, .. } => {
                let (innermost, count) = self.innermost(element);
                (innermost, count.saturating_mul(len))
            }
            _ => (ty, 1),
        }
    }
}

impl TypeLayout for Types {
    type Id = TypeId;
    type Numeric = Numeric;
    type Notes = Attributes;

    #[inline]
    fn form(&self, ty: TypeId) -> Form<'_, TypeId, Numeric, Attributes> {
        let data = &self[ty];
        if let Some(numeric) = data.numeric {
            return Form::Numeric(numeric);
        }
        match data.kind {
            Kind::Array { element, len, .. } => Form::Array(element, len),
            Kind::Struct(id) => Form::Struct(&self.structs[id].layout),
            Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_) | Kind::Scene => {
                Form::Opaque(Type::I32)
            }
            Kind::Void | Kind::Pointer(_) | Kind::RayQuery => Form::Void,
            Kind::Scalar(_) | Kind::Vector(..) | Kind::Matrix(..) => {
                unreachable!("these are numeric")
            }
        }
    }

    fn numeric_element(&self, ty: TypeId) -> TypeId {
        self.sequence(ty).map_or(ty, |(element, _)| element)
    }

    fn array_stride(&self, array: TypeId, _: BufferKind, _: MatrixLayout) -> u32 {
        let Kind::Array { stride, .. } = self[array].kind else {
            unreachable!("this is no array")
        };
        stride
    }

    fn vector_stride(&self, _: Numeric, _: BufferKind, matrix: MatrixLayout) -> u32 {
        matrix.stride
    }

    fn object_leaves(&self, object: TypeId) -> u32 {
        self[object].leaves
    }

    #[inline]
    fn leaves(&self, ty: TypeId) -> u32 {
        self[ty].leaves
    }
}
