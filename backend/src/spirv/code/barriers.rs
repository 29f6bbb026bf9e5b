//! Barriers and fences.

use midend::ir::{BarrierMemory, BarrierMode, BarrierSemantics, Inst, Operand};
use rspirv::spirv::{MemorySemantics, Op as Spv, Scope};

use super::Code;

impl Code<'_, '_> {
    pub(super) fn barrier(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        if let Some(mode) = named.get(Operand::BarrierMode) {
            let mode = self.immediate(mode, "the mode of a barrier");
            return self.synchronize(BarrierMode::from_bits_retain(mode));
        }
        let semantics = self.immediate(
            named[Operand::BarrierSemantics],
            "the semantics of a barrier",
        );
        let semantics = BarrierSemantics::from_bits_retain(semantics);
        // Vulkan cannot order one resource alone.
        let memory = match named.get(Operand::BarrierMemory) {
            Some(memory) => {
                BarrierMemory::from_bits_retain(self.immediate(memory, "the memory of a barrier"))
            }
            None => BarrierMemory::RESOURCES,
        };
        let mut mode = BarrierMode::empty();
        mode.set(
            BarrierMode::SYNC_GROUP,
            semantics.contains(BarrierSemantics::SYNC_GROUP),
        );
        mode.set(
            BarrierMode::GROUP_SHARED,
            memory.contains(BarrierMemory::GROUP_SHARED),
        );
        if memory.contains(BarrierMemory::RESOURCES) {
            mode.set(
                BarrierMode::GROUP_RESOURCES,
                semantics.contains(BarrierSemantics::GROUP_SCOPE),
            );
            mode.set(
                BarrierMode::DEVICE_RESOURCES,
                semantics.contains(BarrierSemantics::DEVICE_SCOPE),
            );
        }
        self.synchronize(mode);
    }

    pub(super) fn synchronize(&mut self, mode: BarrierMode) {
        let has_groups = self.stage.entry.stage().has_groups();
        let mut semantics = MemorySemantics::RELAXED;
        if mode.contains(BarrierMode::GROUP_SHARED) && has_groups {
            semantics |= MemorySemantics::WORKGROUP_MEMORY;
        }
        if mode.intersects(BarrierMode::GROUP_RESOURCES | BarrierMode::DEVICE_RESOURCES) {
            semantics |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
        }
        let scope = if mode.contains(BarrierMode::DEVICE_RESOURCES) || !has_groups {
            Scope::Device
        } else {
            Scope::Workgroup
        };
        let operands =
            [Scope::Workgroup as u32, scope as u32, semantics.bits()].map(|word| self.w.uint(word));
        if mode.contains(BarrierMode::SYNC_GROUP) {
            self.w.act(Spv::ControlBarrier, &operands);
        } else if !semantics.is_empty() {
            self.w.act(Spv::MemoryBarrier, &operands[1..]);
        }
    }
}
