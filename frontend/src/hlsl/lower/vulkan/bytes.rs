//! Structs in byte-address buffers, which DXC's SPIR-V lays out as in a structured buffer.
//!
//! That holds for their size and for where each member starts. The scalars of a member follow each
//! other without gaps, even where the layout leaves room for some.

use midend::interface::DataType;
use midend::ir::{Value, Values};

use super::layout::LayoutRule;
use crate::hlsl::lower::buffer::Buffer;
use crate::hlsl::lower::layout::Form;
use crate::hlsl::lower::place::{Place, Root};
use crate::hlsl::lower::{Lowering, Result};
use crate::memory::TypeLayout;

impl Lowering<'_> {
    /// Whether `place` must be reached by [`Self::load_parts`] and [`Self::store_parts`].
    pub(in crate::hlsl::lower) fn is_laid_out_in_parts(&self, place: Place) -> bool {
        let innermost = self.program.types.innermost(place.ty);
        self.is_for_vulkan()
            && matches!(
                place.root,
                Root::Buffer {
                    buffer: Buffer::Raw { .. },
                    ..
                }
            )
            && matches!(self.layouts.form(innermost), Form::Struct(_))
    }

    pub(in crate::hlsl::lower) fn load_parts(&mut self, place: Place) -> Result<Values> {
        let mut leaves = Values::new();
        for part in self.parts_in_bytes(place)? {
            leaves.extend(self.load(part)?);
        }
        Ok(leaves)
    }

    pub(in crate::hlsl::lower) fn store_parts(
        &mut self,
        place: Place,
        mut leaves: &[Value],
    ) -> Result {
        for part in self.parts_in_bytes(place)? {
            let (own, rest) = leaves.split_at(self.layouts.leaves(part.ty) as usize);
            self.store(part, own)?;
            leaves = rest;
        }
        Ok(())
    }

    fn parts_in_bytes(&mut self, place: Place) -> Result<Vec<Place>> {
        self.spend_on_leaves(place.ty)?;
        let mut parts = Vec::new();
        self.add_parts_in_bytes(place, &mut parts)?;
        Ok(parts)
    }

    /// Adds the parts of `place` that hold no struct, in order, and gives its size.
    fn add_parts_in_bytes(&mut self, place: Place, parts: &mut Vec<Place>) -> Result<u32> {
        let within = |ty, bytes| {
            let mut part = Place { ty, ..place };
            if let Root::Buffer { offset, .. } = &mut part.root {
                *offset = offset.plus(bytes);
            }
            part
        };
        match self.layouts.form(place.ty) {
            _ if self.layouts.leaves(place.ty) == 0 => Ok(0),
            Form::Struct(layout) => {
                let layouts = self.module.target.paths.expect("the target is Vulkan");
                let rule = LayoutRule::of_storage(layouts);
                let laid_out = self.lay_out(place.ty, place.matrix.order, rule)?;
                for (index, member) in layout.members.iter().enumerate() {
                    let DataType::Struct(described) = &self.module.interface.types[laid_out.id]
                    else {
                        unreachable!("a struct is laid out as one")
                    };
                    let offset = described.fields.get(index).map_or(0, |field| field.offset);
                    self.add_parts_in_bytes(within(member.ty, offset), parts)?;
                }
                Ok(laid_out.size)
            }
            Form::Array(element, len) if self.is_laid_out_in_parts(place) => {
                let mut size: u32 = 0;
                for _ in 0..len {
                    size =
                        size.saturating_add(self.add_parts_in_bytes(within(element, size), parts)?);
                }
                Ok(size)
            }
            _ => {
                parts.push(place);
                Ok(self.layouts.size(place.ty))
            }
        }
    }
}
