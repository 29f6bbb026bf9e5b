//! A buffer's type with the offsets and strides of its source, where Direct3D sees only words.

use midend::interface::{DataType, DataTypeId, Field, StructType};

use super::describe::numeric_type;
use super::{Kind, Shader, TypeId};
use crate::memory::{BufferKind, MatrixLayout, TypeLayout};

/// Reflection spells out a struct wherever it is used, so a small module can describe a huge tree.
const MAX_PARTS: u32 = 4096;

/// A type, and the end of its last scalar. A runtime array counts as empty.
type Measured = (DataTypeId, u32);

impl Shader<'_> {
    /// `None` if the type has too many parts, or one that is no number.
    pub(super) fn source_layout(&mut self, block: TypeId) -> Option<DataTypeId> {
        let declared = self.types.as_struct(block)?;
        // WGSL's variables need not be structs, so each was put in one without a name.
        let (ty, matrix) = match self.types.members(block) {
            [only] if declared.name.is_empty() && only.offset[BufferKind::Raw] == 0 => {
                (only.ty, only.matrix)
            }
            _ => (block, MatrixLayout::default()),
        };
        let mut parts_left = MAX_PARTS;
        Some(self.spell_out(ty, matrix, &mut parts_left)?.0)
    }

    fn spell_out(&mut self, ty: TypeId, matrix: MatrixLayout, left: &mut u32) -> Option<Measured> {
        *left = left.checked_sub(1)?;
        let span = |count: u32, stride: u32, last: u32| match count {
            0 => Some(0),
            _ => (count - 1).checked_mul(stride)?.checked_add(last),
        };
        let data = self.types[ty];
        let (described, size) = match (data.numeric, data.kind) {
            (Some(numeric), _) => {
                let described = numeric_type(numeric, matrix.order, Some(matrix.stride));
                let vector = numeric.vector_len(matrix.order) * numeric.scalar.size();
                let count = numeric.vector_count(matrix.order);
                (described, span(count, matrix.stride, vector)?)
            }
            (
                None,
                Kind::Array {
                    element,
                    len,
                    stride,
                },
            ) => {
                let (element, last) = self.spell_out(element, matrix, left)?;
                let described = DataType::Array {
                    element,
                    len,
                    stride: Some(stride),
                };
                (described, span(len, stride, last)?)
            }
            (None, _) => {
                let described = self.spell_out_struct(ty, left)?;
                let size = described.size;
                (DataType::Struct(described), size)
            }
        };
        Some((self.data_type(described), size))
    }

    fn spell_out_struct(&mut self, ty: TypeId, left: &mut u32) -> Option<StructType> {
        let declared = self.types.as_struct(ty)?;
        let names = declared.member_names.clone();
        let mut described = StructType {
            name: declared.name.clone(),
            ..StructType::default()
        };
        for (index, mut name) in names.into_iter().enumerate() {
            let member = self.types.members(ty)[index];
            let offset = member.offset[BufferKind::Raw];
            let (field, size) = self.spell_out(member.ty, member.matrix, left)?;
            if name.is_empty() {
                name = format!("_{index}");
            }
            described.fields.push(Field::new(name, field, offset));
            described.size = described.size.max(offset.checked_add(size)?);
        }
        Some(described)
    }
}
