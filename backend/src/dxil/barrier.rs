//! What a barrier with constant operands asks for.

use midend::interface::Stage;
use midend::ir::{BarrierMemory, BarrierMode, BarrierSemantics, Op, Operand};

use super::stages::Stages;

#[derive(Clone, Copy)]
pub enum Barrier {
    /// The one kind before model 6.8.
    Mode(BarrierMode),
    ByType(BarrierMemory, BarrierSemantics),
    ByHandle(BarrierSemantics),
}

impl Barrier {
    /// The barrier of `op`, unless `constant` lacks the value of one of its operands.
    pub fn of(op: Op, constant: impl Fn(Operand) -> Option<u64>) -> Option<Self> {
        let bits = |role| constant(role).map(|bits| bits as u32);
        if op.info().takes(Operand::BarrierMode) {
            return Some(Self::Mode(BarrierMode::from_bits_retain(bits(
                Operand::BarrierMode,
            )?)));
        }
        let semantics = BarrierSemantics::from_bits_retain(bits(Operand::BarrierSemantics)?);
        if op == Op::BarrierByHandle {
            return Some(Self::ByHandle(semantics));
        }
        let memory = BarrierMemory::from_bits_retain(bits(Operand::BarrierMemory)?);
        Some(Self::ByType(memory, semantics))
    }

    /// Whether it orders memory across a reordering of lanes.
    pub fn reorders(self) -> bool {
        match self {
            Self::Mode(_) => false,
            Self::ByType(_, semantics) | Self::ByHandle(semantics) => {
                semantics.contains(BarrierSemantics::REORDER_SCOPE)
            }
        }
    }

    /// Whether only a stage with thread groups can run it.
    pub fn needs_group(self) -> bool {
        let of_group = BarrierSemantics::SYNC_GROUP | BarrierSemantics::GROUP_SCOPE;
        match self {
            Self::Mode(mode) => mode != BarrierMode::DEVICE_RESOURCES,
            Self::ByHandle(semantics) => semantics.intersects(of_group),
            // "All memory" is as much of it as the stage has.
            Self::ByType(memory, semantics) => {
                semantics.intersects(of_group)
                    || memory.contains(BarrierMemory::GROUP_SHARED) && !memory.is_all()
            }
        }
    }
}

/// The mode that does in `stage` what `Barrier::ByType` does, if there is one.
pub fn older_mode(
    memory: BarrierMemory,
    semantics: BarrierSemantics,
    stage: Stage,
) -> Option<BarrierMode> {
    let mut mode = BarrierMode::empty();
    if memory.contains(BarrierMemory::GROUP_SHARED)
        && (!memory.is_all() || Stages::GROUP_BARRIERS.has(stage))
    {
        mode |= BarrierMode::GROUP_SHARED;
    }
    if memory.contains(BarrierMemory::RESOURCES) {
        if semantics.contains(BarrierSemantics::DEVICE_SCOPE) {
            mode |= BarrierMode::DEVICE_RESOURCES;
        } else if semantics.contains(BarrierSemantics::GROUP_SCOPE) {
            mode |= BarrierMode::GROUP_RESOURCES;
        }
    }
    if mode.is_empty() {
        return None;
    }
    mode.set(
        BarrierMode::SYNC_GROUP,
        semantics.contains(BarrierSemantics::SYNC_GROUP),
    );
    Some(mode)
}
