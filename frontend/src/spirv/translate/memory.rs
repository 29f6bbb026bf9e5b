//! Access chains, loads and stores, with the operands and decorations that ask for coherence.

use midend::ir::{Flags, Value, Values};
use rspirv::spirv::{MemoryAccess, Op as Spv};

use super::Translator;
use super::value::Item;
use crate::error::Result;
use crate::memory::{Offset, Owner};
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::{Kind, Marks, Place, Root};

/// Operands by which an access takes part in the memory model.
const COHERENT_ACCESS: MemoryAccess = MemoryAccess::NON_PRIVATE_POINTER
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::VOLATILE);

/// Operands that one more word follows. Those that are not coherent are only promises.
const TAKE_A_WORD: MemoryAccess = MemoryAccess::ALIGNED
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::ALIAS_SCOPE_INTEL_MASK)
    .union(MemoryAccess::NO_ALIAS_INTEL_MASK);

/// The memory operands that `words` start with, and the words after them.
fn memory_operands(words: &[u32]) -> Result<(MemoryAccess, &[u32])> {
    let Some((&mask, rest)) = words.split_first() else {
        return Ok((MemoryAccess::NONE, words));
    };
    let Some(access) = MemoryAccess::from_bits(mask) else {
        refuse!("the memory operands {mask:#x} are not supported");
    };
    let taken = (access & TAKE_A_WORD).bits().count_ones() as usize;
    Ok((access, rest.get(taken..).unwrap_or_default()))
}

impl Translator<'_> {
    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Result<Item> {
        let mut place = self.pointer(inst.operands[0])?;
        for &index in &inst.operands[1..] {
            let index = self.word(index)?;
            place = self
                .shader
                .part_of(place, Offset::of(&self.shader.b, index))?;
        }
        Ok(self.point(place))
    }

    pub(super) fn array_length(&mut self, inst: &Instruction) -> Result<Values> {
        let block = self.pointer(inst.operands[0])?;
        let array = self
            .shader
            .part_of(block, Offset::constant(inst.operands[1]))?;
        Ok(Values::from_slice(&[self.shader.runtime_len(&array)?]))
    }

    pub(super) fn load(&mut self, inst: &Instruction) -> Result<Values> {
        let place = self.pointer(inst.operands[0])?;
        let (access, _) = memory_operands(&inst.operands[1..])?;
        let flags = self.access_flags(place, access)?;
        self.shader.with_flags(flags, |shader| shader.load(place))
    }

    /// `OpStore` or `OpCopyMemory`.
    pub(super) fn store(&mut self, inst: &Instruction) -> Result {
        let place = self.pointer(inst.operands[0])?;
        let (access, rest) = memory_operands(&inst.operands[2..])?;
        let flags = self.access_flags(place, access)?;
        if inst.op == Spv::Store {
            return self.with_flags(flags, |this| this.assign(place, inst.operands[1]));
        }
        // A copy has operands for its target and then for its source, or one set for both.
        let source = self.pointer(inst.operands[1])?;
        let source_access = if rest.is_empty() {
            access
        } else {
            memory_operands(rest)?.0
        };
        let source_flags = self.access_flags(source, source_access)?;
        let leaves = self
            .shader
            .with_flags(source_flags, |shader| shader.load(source))?;
        self.with_flags(flags, |this| this.store_leaves(place, &leaves))
    }

    pub(super) fn assign(&mut self, place: Place, value: Id) -> Result {
        if matches!(self.item(value)?, Item::Zero(ty) if ty == place.ty) {
            return self.shader.store_zeros(place);
        }
        let leaves = self.data_as(value, place.ty)?;
        self.shader.store(place, &leaves)
    }

    pub(super) fn store_leaves(&mut self, place: Place, leaves: &[Value]) -> Result {
        ensure!(
            self.fits(place.ty, leaves),
            "the value does not have its target's type"
        );
        self.shader.store(place, leaves)
    }

    /// Obeys the operands of an access to `place`, and gives its flags.
    fn access_flags(&mut self, place: Place, access: MemoryAccess) -> Result<Flags> {
        let is_asked = access.contains(MemoryAccess::VOLATILE);
        let is_volatile = match place.root {
            Root::Buffer { buffer, .. } => {
                if access.intersects(COHERENT_ACCESS) {
                    self.shader.make_coherent(buffer.variable)?;
                }
                is_asked || self.shader.is_volatile(buffer.variable)
            }
            Root::Arrays {
                owner: Owner::Group,
                ..
            } => is_asked || self.is_workgroup_volatile,
            _ => false,
        };
        Ok(if is_volatile {
            Flags::VOLATILE
        } else {
            Flags::empty()
        })
    }

    /// Passes the `marks` of a coherent parameter on to the variable that `argument` is from.
    pub(super) fn qualify(&mut self, argument: Item, marks: Marks) -> Result {
        let is_volatile = marks.contains(Marks::VOLATILE);
        let variable = match argument {
            Item::Pointer(pointer) => self.shader.variable_at(&self.pointers[pointer])?,
            Item::Data(ty, first) if matches!(self.shader.types[ty].kind, Kind::Image(_)) => {
                let (variable, _) = self.shader.variable_of(self.leaves[first as usize])?;
                Some(variable)
            }
            _ => return Ok(()),
        };
        let Some(variable) = variable else {
            self.is_workgroup_volatile |= is_volatile;
            return Ok(());
        };
        if is_volatile {
            self.shader.make_volatile(variable);
        }
        self.shader.make_coherent(variable)
    }
}
