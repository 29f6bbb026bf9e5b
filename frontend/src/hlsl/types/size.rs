//! What `sizeof` gives. It is not the layout in any buffer, which lowering works out.

use super::{Numeric, StructId, Type, TypeId, Types};

/// In bytes.
#[derive(Clone, Copy)]
struct Size {
    size: u64,
    alignment: u64,
}

/// The integer that the latest bit-fields share.
#[derive(Clone, Copy)]
struct StorageUnit {
    size: u64,
    free_bits: u64,
}

impl Types {
    /// Nothing for an object, a literal or an array without a length.
    pub fn size_of(&self, ty: TypeId) -> Option<u64> {
        Some(self.size(ty)?.size)
    }

    fn size(&self, ty: TypeId) -> Option<Size> {
        match (self.get(ty), self.numeric(ty)) {
            (_, Some(Numeric { scalar, shape })) if !scalar.is_literal() => {
                let alignment = u64::from(scalar.bits() / 8);
                let size = alignment * u64::from(shape.components());
                Some(Size { size, alignment })
            }
            (Type::Array(element, len @ 1..), _) => {
                let element = self.size(element)?;
                let size = element.size * u64::from(len);
                Some(Size { size, ..element })
            }
            (Type::Struct(id), _) => self.struct_size(id),
            _ => None,
        }
    }

    fn struct_size(&self, id: StructId) -> Option<Size> {
        let mut end = 0u64;
        let mut widest = 1;
        let mut open_unit: Option<StorageUnit> = None;
        for field in &self[id].fields {
            let Size { size, alignment } = self.size(field.ty)?;
            match (field.bit_width.map(u64::from), &mut open_unit) {
                (Some(0), _) => open_unit = None,
                (Some(width), Some(unit)) if unit.size == size && width <= unit.free_bits => {
                    unit.free_bits -= width;
                }
                (width, _) => {
                    open_unit = width.map(|width| StorageUnit {
                        size,
                        free_bits: size * 8 - width,
                    });
                    end = end.next_multiple_of(alignment) + size;
                    widest = widest.max(alignment);
                }
            }
        }
        Some(Size {
            size: end.next_multiple_of(widest),
            alignment: widest,
        })
    }
}
