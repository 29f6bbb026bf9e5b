//! Uniform buffers as reflection describes them.

use midend::interface::{Component, Contents, DataType, DataTypeId, Field, StructType};
use midend::ir::Type;

use super::Translator;
use super::buffer::{ROW, stored};
use super::types::{Kind, Scalar, TypeId};
use crate::spirv::annotations::{Marks, Notes};
use crate::spirv::fault::Result;

/// The most that a constant buffer holds, in bytes.
const MAX_SIZE: u64 = 65536;

pub fn component(Scalar { ty, is_signed }: Scalar) -> Component {
    let [signed, unsigned] = match ty {
        Type::I1 => [Component::Bool; 2],
        Type::I16 => [Component::I16, Component::U16],
        Type::I64 => [Component::I64, Component::U64],
        Type::F16 => [Component::F16; 2],
        Type::F32 => [Component::F32; 2],
        Type::F64 => [Component::F64; 2],
        _ => [Component::I32, Component::U32],
    };
    if is_signed { signed } else { unsigned }
}

/// A type in a buffer.
#[derive(Clone, Copy)]
struct Described {
    /// `None` if HLSL would lay it out in another way.
    ty: Option<DataTypeId>,
    /// The end of its last scalar.
    size: u64,
    /// Whether HLSL starts it on a new row.
    starts_row: bool,
}

impl Translator<'_> {
    /// A block by its members, or as plain words if Direct3D's reflection cannot express its layout.
    pub(super) fn describe_constants(&mut self, block: TypeId, name: &str) -> Result<Contents> {
        let Described { ty, size, .. } = self.describe(block, &Notes::default())?;
        ensure!(
            size <= MAX_SIZE,
            "'{name}' takes {size} bytes, but a constant buffer holds at most {MAX_SIZE}"
        );
        Ok(match ty.filter(|_| size > 0) {
            Some(ty) => Contents::Constants {
                ty,
                size: size as u32,
            },
            None => self.describe_words(name, (size as u32).div_ceil(4).max(1)),
        })
    }

    pub(super) fn describe_words(&mut self, name: &str, count: u32) -> Contents {
        let (ty, size) = match count {
            1 => (DataType::Scalar(Component::U32), 4),
            2..=4 => (DataType::Vector(Component::U32, count as u8), count * 4),
            _ => {
                let element = self.data_type(DataType::Vector(Component::U32, 4));
                let len = count.div_ceil(4);
                (DataType::Array { element, len }, len * ROW)
            }
        };
        let fields = vec![Field::new("words", self.data_type(ty), 0)];
        Contents::Constants {
            ty: self.data_type(DataType::Struct(StructType {
                name: name.into(),
                fields,
                size,
                ..Default::default()
            })),
            size,
        }
    }

    pub(super) fn data_type(&mut self, ty: DataType) -> DataTypeId {
        *self
            .resources
            .data_types
            .entry(ty)
            .or_insert_with_key(|ty| self.module.interface.types.push(ty.clone()))
    }

    /// `member` has the decorations of the struct member that holds `ty`.
    fn describe(&mut self, ty: TypeId, member: &Notes) -> Result<Described> {
        self.spend(1)?;
        let data = self.types[ty];
        let Some(scalar) = data.scalar else {
            return match data.kind {
                Kind::Array(element, len) => self.describe_array(ty, element, len, member),
                Kind::Struct { .. } => self.describe_struct(ty),
                _ => refuse!("a buffer can hold only numbers"),
            };
        };
        let component = component(scalar);
        let bytes = stored(scalar.ty).bytes();
        let (ty, size, is_matrix) = match data.kind {
            Kind::Matrix(_, columns) => {
                let rows = data.leaves / columns;
                let row_major = member.marks.contains(Marks::ROW_MAJOR);
                let (count, len) = if row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                let ty = DataType::Matrix {
                    component,
                    rows: rows as u8,
                    columns: columns as u8,
                    row_major,
                };
                let is_usual = member.matrix_stride == (len * bytes).next_multiple_of(ROW);
                (
                    is_usual.then_some(ty),
                    u64::from(count - 1) * u64::from(member.matrix_stride) + u64::from(len * bytes),
                    true,
                )
            }
            Kind::Vector(_, len) => (
                Some(DataType::Vector(component, len as u8)),
                (len * bytes).into(),
                false,
            ),
            _ => (Some(DataType::Scalar(component)), bytes.into(), false),
        };
        // Whether 16-bit types are native is not known yet, and without them they take 32 bits.
        let ty = ty.filter(|_| bytes > 2).map(|ty| self.data_type(ty));
        Ok(Described {
            ty,
            size,
            starts_row: is_matrix || size > ROW.into(),
        })
    }

    fn describe_array(
        &mut self,
        array: TypeId,
        element: TypeId,
        len: u32,
        member: &Notes,
    ) -> Result<Described> {
        ensure!(len > 0, "a uniform buffer cannot hold a runtime array");
        let stride = u64::from(self.array_stride(array)?);
        let element = self.describe(element, member)?;
        let ty = element
            .ty
            .filter(|_| stride == element.size.next_multiple_of(ROW.into()));
        let size = (u64::from(len - 1) * stride + element.size).min(u32::MAX.into());
        Ok(Described {
            ty: ty.map(|element| self.data_type(DataType::Array { element, len })),
            size,
            starts_row: true,
        })
    }

    fn describe_struct(&mut self, ty: TypeId) -> Result<Described> {
        let mut members = Vec::from_iter(self.types.members(ty).iter().copied().enumerate());
        let mut fields = Some(Vec::new());
        let mut size = 0;
        members.sort_by_key(|(_, member)| member.notes.offset);
        for (index, member) in members {
            let offset = member
                .notes
                .offset
                .ok_or_else(|| fault!("a member of a buffer needs an Offset"))?;
            let inner = self.describe(member.ty, member.notes)?;
            let stays_in_row =
                !inner.starts_row && u64::from(offset % ROW) + inner.size <= ROW.into();
            let fits =
                inner.size > 0 && u64::from(offset) >= size && (offset % ROW == 0 || stays_in_row);
            let name = Some(member.notes.name(self.binary))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("_{index}"));
            match (&mut fields, inner.ty.filter(|_| fits)) {
                (Some(fields), Some(ty)) => fields.push(Field::new(name, ty, offset)),
                _ => fields = None,
            }
            size = (u64::from(offset) + inner.size).clamp(size, u32::MAX.into());
        }
        let name = self.annotations.of(self.types[ty].at).name(self.binary);
        let ty = fields.map(|fields| {
            self.data_type(DataType::Struct(StructType {
                name,
                fields,
                size: size as u32,
                ..Default::default()
            }))
        });
        Ok(Described {
            ty,
            size,
            starts_row: true,
        })
    }
}
