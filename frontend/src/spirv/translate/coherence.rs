//! Coherent and volatile memory, whether a decoration or an access's operands ask for it.

use midend::interface::{ResourceClass, ResourceFlags};
use midend::ir::Flags;
use rspirv::spirv::MemoryAccess;

use super::Translator;
use super::pointer::{Pointer, Root};
use super::resource::{VariableId, View};
use super::types::Kind;
use super::value::Item;
use crate::spirv::annotations::Marks;
use crate::spirv::fault::Result;

/// Operands by which an access takes part in the memory model.
const COHERENT_ACCESS: MemoryAccess = MemoryAccess::NON_PRIVATE_POINTER
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::VOLATILE);

/// Operands that one more word follows. Those that are not coherent are promises, as `Nontemporal` is a hint.
const TAKE_A_WORD: MemoryAccess = MemoryAccess::ALIGNED
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::ALIAS_SCOPE_INTEL_MASK)
    .union(MemoryAccess::NO_ALIAS_INTEL_MASK);

/// The memory operands that `words` start with, and the words after them.
pub fn memory_operands(words: &[u32]) -> Result<(MemoryAccess, &[u32])> {
    let Some((&mask, rest)) = words.split_first() else {
        return Ok((MemoryAccess::NONE, words));
    };
    let access = MemoryAccess::from_bits(mask)
        .ok_or_else(|| fault!("the memory operands {mask:#x} are not supported"))?;
    let taken = (access & TAKE_A_WORD).bits().count_ones() as usize;
    Ok((access, rest.get(taken..).unwrap_or_default()))
}

impl Translator<'_> {
    /// Obeys the operands of an access through `pointer`, and gives its flags.
    pub(super) fn access_flags(&mut self, pointer: Pointer, access: MemoryAccess) -> Result<Flags> {
        let is_asked = access.contains(MemoryAccess::VOLATILE);
        let is_volatile = match pointer.root {
            Root::Buffer(buffer) => {
                if access.intersects(COHERENT_ACCESS) {
                    self.make_coherent(buffer.variable)?;
                }
                is_asked || self.is_volatile(buffer.variable)
            }
            Root::Columns(_) => {
                (is_asked || self.resources.is_workgroup_volatile) && self.is_shared(pointer)
            }
            Root::Resources(_) | Root::Texel(..) | Root::RayQuery(_) => false,
        };
        Ok(if is_volatile {
            Flags::VOLATILE
        } else {
            Flags::empty()
        })
    }

    /// Passes the `marks` of a function's parameter on to the variable that `argument` is from.
    pub(super) fn qualify(&mut self, argument: Item, marks: Marks) -> Result {
        let variable = match argument {
            Item::Pointer(pointer) => match self.pointers[pointer].root {
                Root::Buffer(buffer) => buffer.variable,
                Root::Resources(variable) => variable,
                Root::Texel([image, _], _) => self.variable_of(image)?.0,
                Root::Columns(_) | Root::RayQuery(_) => {
                    self.resources.is_workgroup_volatile |= marks.contains(Marks::VOLATILE);
                    return Ok(());
                }
            },
            Item::Data(ty, first) if matches!(self.types[ty].kind, Kind::Image(_)) => {
                self.variable_of(self.leaves[first as usize])?.0
            }
            _ => return Ok(()),
        };
        self.resources.variables[variable].marks |= marks & Marks::VOLATILE;
        self.make_coherent(variable)
    }

    pub(super) fn is_volatile(&self, variable: VariableId) -> bool {
        self.resources.variables[variable]
            .marks
            .contains(Marks::VOLATILE)
    }

    /// Lets other workgroups see the writes to a variable's resources, and this one see theirs.
    ///
    /// Only a UAV can, so a read-only storage buffer becomes one. The exception is a buffer that the user has
    /// bound as an SRV, to which Direct3D allows no writes while the shader runs.
    pub(super) fn make_coherent(&mut self, variable: VariableId) -> Result {
        let declared = &self.resources.variables[variable];
        if !matches!(declared.class, ResourceClass::Srv | ResourceClass::Uav) {
            return Ok(());
        }
        let is_buffer = matches!(self.types[declared.ty].kind, Kind::Struct { .. });
        let (resource, _) = self.view(variable, View::Contents)?;
        let ty = &mut self.module.interface.resources[resource].ty;
        if is_buffer && ty.class == ResourceClass::Srv && self.resources.movable.contains(&resource)
        {
            ty.class = ResourceClass::Uav;
            ty.flags.set(
                ResourceFlags::RASTERIZER_ORDERED,
                self.entry.has_interlock(),
            );
        }
        if ty.class == ResourceClass::Uav {
            ty.flags |= ResourceFlags::GLOBALLY_COHERENT;
        }
        Ok(())
    }
}
