//! Uniform buffers as reflection describes them.

use midend::interface::{Component, Contents, DataType, DataTypeId, Field, StructType};
use midend::ir::Type;

use super::{Kind, Shader, TypeId};
use crate::error::Result;
use crate::memory::{BufferKind, MatrixLayout, Numeric, Order, ROW, Scalar, TypeLayout};

/// The most that a constant buffer holds, in bytes.
const MAX_SIZE: u32 = 65536;

/// Reflection names rows and columns as the source does. `stride` is a matrix's, if it is spelt
/// out.
pub(super) fn numeric_type(numeric: Numeric, order: Order, stride: Option<u32>) -> DataType {
    let component = component(numeric.scalar);
    match numeric.columns {
        rows if numeric.is_matrix => DataType::Matrix {
            component,
            rows,
            columns: numeric.rows,
            row_major: numeric.is_transposed(order),
            stride,
        },
        1 => DataType::Scalar(component),
        len => DataType::Vector(component, len),
    }
}

pub fn component(scalar: Scalar) -> Component {
    use Component::*;
    match scalar.ty.bits() {
        _ if scalar.ty == Type::I1 => Bool,
        16 => scalar.number.pick(F16, I16, U16),
        32 => scalar.number.pick(F32, I32, U32),
        _ => scalar.number.pick(F64, I64, U64),
    }
}

/// A type in a buffer.
#[derive(Clone, Copy)]
struct Described {
    /// `None` if HLSL would lay it out in another way.
    ty: Option<DataTypeId>,
    /// The end of its last scalar. Saturates.
    size: u32,
    /// Whether HLSL starts it on a new row.
    starts_row: bool,
}

/// The size of `count` things of `size` bytes that start `stride` bytes apart.
fn span_of(count: u32, stride: u32, size: u32) -> u32 {
    (count - 1).saturating_mul(stride).saturating_add(size)
}

impl Shader<'_> {
    /// A block by its members, or as plain words if Direct3D's reflection cannot express its
    /// layout. Then its source's layout is given too.
    pub(super) fn describe_constants(
        &mut self,
        block: TypeId,
        name: &str,
    ) -> Result<(Contents, Option<DataTypeId>)> {
        let Described { ty, size, .. } = self.describe(block, MatrixLayout::default())?;
        ensure!(
            size <= MAX_SIZE,
            "'{name}' takes {size} bytes, but a constant buffer holds at most {MAX_SIZE}"
        );
        Ok(match ty {
            Some(ty) if size > 0 => (Contents::Constants { ty, size }, None),
            _ => {
                let words = self.describe_words(name, size.div_ceil(4).max(1));
                (words, self.source_layout(block))
            }
        })
    }

    pub(super) fn describe_words(&mut self, name: &str, count: u32) -> Contents {
        let (words, size) = match count {
            1 => (DataType::Scalar(Component::U32), 4),
            2..=4 => (DataType::Vector(Component::U32, count as u16), count * 4),
            _ => {
                let element = self.data_type(DataType::Vector(Component::U32, 4));
                let len = count.div_ceil(4);
                (
                    DataType::Array {
                        element,
                        len,
                        stride: None,
                    },
                    len * ROW,
                )
            }
        };
        let fields = vec![Field::new("words", self.data_type(words), 0)];
        let ty = self.struct_type(name.into(), fields, size);
        Contents::Constants { ty, size }
    }

    fn struct_type(&mut self, name: String, fields: Vec<Field>, size: u32) -> DataTypeId {
        self.data_type(DataType::Struct(StructType {
            name,
            fields,
            size,
            ..Default::default()
        }))
    }

    pub(super) fn data_type(&mut self, ty: DataType) -> DataTypeId {
        let known = self.resources.data_types.entry(ty);
        *known.or_insert_with_key(|ty| self.module.interface.types.push(ty.clone()))
    }

    fn describe(&mut self, ty: TypeId, matrix: MatrixLayout) -> Result<Described> {
        self.spend(1)?;
        let data = self.types[ty];
        if let Some(numeric) = data.numeric {
            return Ok(self.describe_numeric(numeric, matrix));
        }
        match data.kind {
            Kind::Array { len: 0, .. } => refuse!("a uniform buffer cannot hold a runtime array"),
            Kind::Array {
                element,
                len,
                stride,
            } => {
                let inner = self.describe(element, matrix)?;
                let is_usual = Some(stride) == inner.size.checked_next_multiple_of(ROW);
                let ty = match inner.ty {
                    Some(element) if is_usual => Some(self.data_type(DataType::Array {
                        element,
                        len,
                        stride: None,
                    })),
                    _ => None,
                };
                Ok(Described {
                    ty,
                    size: span_of(len, stride, inner.size),
                    starts_row: true,
                })
            }
            Kind::Struct(_) => self.describe_struct(ty),
            _ => refuse!("a buffer can hold only numbers"),
        }
    }

    fn describe_numeric(&mut self, numeric: Numeric, matrix: MatrixLayout) -> Described {
        let vector_size = numeric.vector_len(matrix.order) * numeric.scalar.size();
        let size = span_of(
            numeric.vector_count(matrix.order),
            matrix.stride,
            vector_size,
        );
        let ty = numeric_type(numeric, matrix.order, None);
        let is_usual = !numeric.is_matrix || matrix.stride == vector_size.next_multiple_of(ROW);
        // Whether 16-bit types are native is not known yet, and without them they take 32 bits.
        let is_certain = numeric.scalar.size() > 2;
        Described {
            ty: (is_usual && is_certain).then(|| self.data_type(ty)),
            size,
            starts_row: numeric.is_matrix || size > ROW,
        }
    }

    fn describe_struct(&mut self, ty: TypeId) -> Result<Described> {
        let mut members: Vec<_> = self.types.members(ty).iter().copied().enumerate().collect();
        members.sort_by_key(|(_, member)| member.offset[BufferKind::Constants]);
        let declared = self.types.as_struct(ty).expect("this is a struct");
        let name = declared.name.clone();
        let mut names = declared.member_names.clone();
        let mut fields = Vec::new();
        let mut is_usual = true;
        let mut size = 0;
        for (index, member) in members {
            let offset = member.offset[BufferKind::Constants];
            let inner = self.describe(member.ty, member.matrix)?;
            let stays_in_row = !inner.starts_row && offset % ROW + inner.size <= ROW;
            let fits =
                inner.size > 0 && offset >= size && (offset.is_multiple_of(ROW) || stays_in_row);
            match inner.ty {
                Some(ty) if fits && names[index].is_empty() => {
                    fields.push(Field::new(format!("_{index}"), ty, offset))
                }
                Some(ty) if fits => {
                    fields.push(Field::new(std::mem::take(&mut names[index]), ty, offset))
                }
                _ => is_usual = false,
            }
            size = size.max(offset.saturating_add(inner.size));
        }
        Ok(Described {
            ty: is_usual.then(|| self.struct_type(name, fields, size)),
            size,
            starts_row: true,
        })
    }
}
