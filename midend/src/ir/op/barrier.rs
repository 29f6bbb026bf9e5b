//! The bits of the operands of the barrier ops.

use bitflags::bitflags;

bitflags! {
    /// What `Op::Barrier` or `Op::Fence` waits for and orders. The numbers are those of
    /// `BarrierMode` in DXC's `DxilConstants.h`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BarrierMode: u32 {
        /// Waits for the whole group. `Op::Barrier` has it and `Op::Fence` does not.
        const SYNC_GROUP = 1;
        /// Orders accesses to resources, as the whole device sees them.
        const DEVICE_RESOURCES = 1 << 1;
        /// Orders accesses to resources, as the group sees them.
        const GROUP_RESOURCES = 1 << 2;
        /// Orders accesses to groupshared memory.
        const GROUP_SHARED = 1 << 3;
    }

    /// The memory that `Op::BarrierByType` orders, as HLSL's `MEMORY_TYPE_FLAG` numbers it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BarrierMemory: u32 {
        /// Writable buffers and textures.
        const RESOURCES = 1;
        /// Groupshared memory.
        const GROUP_SHARED = 1 << 1;
        /// The input records of a work graph's node.
        const NODE_INPUT = 1 << 2;
        /// The output records of a work graph's node.
        const NODE_OUTPUT = 1 << 3;
    }

    /// How far `Op::BarrierByType` or `Op::BarrierByHandle` reaches, as HLSL's
    /// `BARRIER_SEMANTIC_FLAG` numbers it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BarrierSemantics: u32 {
        /// Waits for the whole group.
        const SYNC_GROUP = 1;
        /// The group sees the order.
        const GROUP_SCOPE = 1 << 1;
        /// The whole device sees the order.
        const DEVICE_SCOPE = 1 << 2;
        /// The same invocation sees the order after it has been moved to another wave.
        const REORDER_SCOPE = 1 << 3;
    }
}
