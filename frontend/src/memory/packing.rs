//! Byte layouts for a language that does not spell them out, by the target's [`Packing`].

use midend::target::Packing;

use super::layout::{BufferKind, Form, Numeric, Order, StructLayout, TypeLayout};
use super::rows::ROW;

/// Lays types out for one kind of buffer. Under DXIL's packings the offsets equal DXC's.
pub struct Packer<'a, T> {
    pub types: &'a T,
    pub kind: BufferKind,
    pub packing: Packing,
    /// That of a matrix whose declaration gives none.
    pub default_order: Order,
}

/// Saturates.
pub fn round_up(offset: u32, align: u32) -> u32 {
    offset.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

fn tight_size(numeric: Numeric) -> u32 {
    numeric.scalar.size() * numeric.leaves()
}

impl<T: TypeLayout> Packer<'_, T> {
    /// In rows, this ends with the last scalar.
    pub fn size(&self, ty: T::Id, order: Order) -> u32 {
        match self.types.form(ty) {
            Form::Numeric(numeric) => self.numeric_size(numeric.into(), order),
            Form::Array(_, 0) if self.packing == Packing::Scalars => 0,
            Form::Array(element, len) => {
                let all_but_last = self
                    .stride(element, order)
                    .saturating_mul(len.saturating_sub(1));
                all_but_last.saturating_add(self.size(element, order))
            }
            Form::Struct(layout) => layout.size[self.kind],
            Form::Opaque(_) | Form::Void => 0,
        }
    }

    fn numeric_size(&self, numeric: Numeric, order: Order) -> u32 {
        match self.packing {
            Packing::Rows if numeric.is_matrix => {
                // DXC reserves 32 bits for each 16-bit component of a matrix's last vector.
                let last = numeric.vector_len(order) * numeric.scalar.size().max(4);
                (numeric.vector_count(order) - 1) * self.vector_stride(numeric, order) + last
            }
            Packing::Rows | Packing::Scalars => tight_size(numeric),
        }
    }

    /// From one element of an array to the next.
    pub fn stride(&self, element: T::Id, order: Order) -> u32 {
        self.padded(self.size(element, order))
    }

    /// From one vector of a matrix to the next.
    #[inline]
    pub fn vector_stride(&self, numeric: Numeric, order: Order) -> u32 {
        self.padded(numeric.scalar.size() * numeric.vector_len(order))
    }

    #[inline]
    fn padded(&self, size: u32) -> u32 {
        match self.packing {
            Packing::Scalars => size,
            Packing::Rows => round_up(size, ROW),
        }
    }

    /// The size of its widest scalar.
    fn align(&self, ty: T::Id) -> u32 {
        match self.types.form(ty) {
            Form::Numeric(numeric) => numeric.into().scalar.size(),
            Form::Array(element, _) => self.align(element),
            Form::Struct(layout) => layout.align,
            Form::Opaque(_) | Form::Void => 1,
        }
    }

    /// The first offset from `offset` on at which the buffer may hold a variable.
    pub fn variable_offset(&self, offset: u32, ty: T::Id, order: Order) -> u32 {
        let form = self.types.form(ty);
        let is_matrix = matches!(form, Form::Numeric(numeric) if numeric.into().is_matrix);
        match self.packing {
            Packing::Rows if !self.stays_in_row(offset, ty, self.size(ty, order), order) => {
                round_up(offset, ROW)
            }
            // DXC does not align a matrix of one vector to its scalar.
            Packing::Rows if is_matrix => offset,
            Packing::Rows | Packing::Scalars => round_up(offset, self.align(ty)),
        }
    }

    /// The same for a member of a struct.
    fn member_offset(&self, offset: u32, ty: T::Id) -> u32 {
        let size = match self.types.form(ty) {
            Form::Numeric(numeric) => tight_size(numeric.into()),
            _ => 0,
        };
        match self.packing {
            // Here DXC counts a matrix's vectors in the default order, whatever its own.
            Packing::Rows if !self.stays_in_row(offset, ty, size, self.default_order) => {
                round_up(offset, ROW)
            }
            Packing::Rows | Packing::Scalars => round_up(offset, self.align(ty)),
        }
    }

    fn stays_in_row(&self, offset: u32, ty: T::Id, size: u32, order: Order) -> bool {
        match self.types.form(ty) {
            Form::Numeric(numeric) => {
                numeric.into().vector_count(order) == 1 && offset % ROW + size <= ROW
            }
            Form::Opaque(_) => true,
            Form::Array(..) | Form::Struct(_) | Form::Void => false,
        }
    }

    /// Gives a struct's members their offsets in this kind of buffer, and the struct its size.
    pub fn lay_out(&self, layout: &mut StructLayout<T::Id, T::Notes>) {
        let mut end = 0;
        for member in &mut layout.members {
            let offset = self.member_offset(end, member.ty);
            member.offset[self.kind] = offset;
            end = offset.saturating_add(self.size(member.ty, member.matrix.order));
            layout.align = layout.align.max(self.align(member.ty));
        }
        layout.size[self.kind] = match self.packing {
            Packing::Scalars => round_up(end, layout.align),
            Packing::Rows => end,
        };
    }
}
