//! Atomic operations and barriers.

use midend::ir::{AtomicOp, BarrierMode, Op, Type, Value, Values};
use rspirv::spirv::{MemorySemantics, Op as Spv, Scope};

use super::Translator;
use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::{Atomic, TypeId};

const ACQUIRES_AND_RELEASES: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const DEVICE_MEMORY: MemorySemantics = MemorySemantics::UNIFORM_MEMORY
    .union(MemorySemantics::IMAGE_MEMORY)
    .union(MemorySemantics::ATOMIC_COUNTER_MEMORY);

fn fences(semantics: MemorySemantics) -> BarrierMode {
    let mut fences = BarrierMode::empty();
    fences.set(
        BarrierMode::DEVICE_RESOURCES,
        semantics.intersects(DEVICE_MEMORY),
    );
    fences.set(
        BarrierMode::GROUP_SHARED,
        semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
    );
    fences
}

impl Translator<'_> {
    fn semantics(&mut self, id: Id) -> Result<MemorySemantics> {
        Ok(MemorySemantics::from_bits_truncate(self.literal(id)?))
    }

    pub(super) fn memory_barrier(&mut self, inst: &Instruction) -> Result {
        let semantics = self.semantics(inst.operands[1])?;
        self.shader.barrier(fences(semantics))
    }

    pub(super) fn control_barrier(&mut self, inst: &Instruction) -> Result {
        let mut mode = fences(self.semantics(inst.operands[2])?);
        // The lanes of a wave that are together need not wait for each other.
        if self.literal(inst.operands[0])? != Scope::Subgroup as u32 {
            mode |= BarrierMode::SYNC_GROUP;
        }
        self.shader.barrier(mode)
    }

    pub(super) fn atomic(&mut self, inst: &Instruction) -> Result<Values> {
        let place = self.pointer(inst.operands[0])?;
        let scalar = self.shader.atomic_type(&place)?;
        let semantics = self.semantics(inst.operands[2])?;
        let atomic = self.atomic_operation(inst, place.ty, scalar)?;
        if semantics.intersects(MemorySemantics::RELEASE | ACQUIRES_AND_RELEASES) {
            self.shader.barrier(fences(semantics))?;
        }
        let old = self.shader.atomic(place, atomic)?;
        if semantics.intersects(MemorySemantics::ACQUIRE | ACQUIRES_AND_RELEASES) {
            self.shader.barrier(fences(semantics))?;
        }
        Ok(Values::from_slice(&[old]))
    }

    /// `ty` and `scalar` are the type of the target.
    fn atomic_operation(&mut self, inst: &Instruction, ty: TypeId, scalar: Type) -> Result<Atomic> {
        use Spv::*;
        let mut operand =
            |index| -> Result<Value> { Ok(self.data_as(inst.operand(index), ty)?[0]) };
        Ok(match inst.op {
            AtomicLoad => Atomic::Load,
            AtomicCompareExchange | AtomicCompareExchangeWeak => Atomic::CompareExchange {
                expected: operand(5)?,
                new: operand(4)?,
            },
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT if !scalar.is_float() => {
                refuse!("its target must be a float")
            }
            AtomicFAddEXT => Atomic::Float(Op::FAdd, operand(3)?),
            AtomicFMinEXT => Atomic::Float(Op::FMin, operand(3)?),
            AtomicFMaxEXT => Atomic::Float(Op::FMax, operand(3)?),
            // A plain store might stay in a cache that other groups do not see.
            AtomicStore | AtomicExchange => Atomic::Update(AtomicOp::Exchange, operand(3)?),
            AtomicIIncrement => {
                Atomic::Update(AtomicOp::Add, self.shader.b.int(scalar.to_int(), 1))
            }
            AtomicIDecrement => Atomic::Subtract(self.shader.b.int(scalar.to_int(), 1)),
            AtomicIAdd => Atomic::Update(AtomicOp::Add, operand(3)?),
            AtomicISub => Atomic::Subtract(operand(3)?),
            AtomicSMin => Atomic::Update(AtomicOp::SMin, operand(3)?),
            AtomicUMin => Atomic::Update(AtomicOp::UMin, operand(3)?),
            AtomicSMax => Atomic::Update(AtomicOp::SMax, operand(3)?),
            AtomicUMax => Atomic::Update(AtomicOp::UMax, operand(3)?),
            AtomicAnd => Atomic::Update(AtomicOp::And, operand(3)?),
            AtomicOr => Atomic::Update(AtomicOp::Or, operand(3)?),
            AtomicXor => Atomic::Update(AtomicOp::Xor, operand(3)?),
            op => return super::unsupported(op),
        })
    }
}
