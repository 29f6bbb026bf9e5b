//! Atomic operations and barriers.

use midend::interface::ResourceClass;
use midend::ir::{AtomicOp, BarrierMode, Builder, Hint, IntPredicate, Op, Type, Value, Values};
use midend::math;
use rspirv::spirv::{MemorySemantics, Op as Spv, Scope};

use super::Translator;
use super::pointer::{Pointer, Root};
use super::value::Class;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE
    .union(MemorySemantics::ACQUIRE_RELEASE)
    .union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const RELEASES: MemorySemantics = ACQUIRES
    .difference(MemorySemantics::ACQUIRE)
    .union(MemorySemantics::RELEASE);

/// Waits for the group, and for its writes to workgroup memory.
pub fn sync_group(b: &mut Builder) {
    b.barrier(BarrierMode::SYNC_GROUP | BarrierMode::GROUP_SHARED);
}

/// The operands by which an atomic op finds its scalar.
struct Address {
    operands: Values,
    is_resource: bool,
}

impl Address {
    /// Without an op, this is a compare and exchange. Gives the old value.
    fn update(&self, b: &mut Builder, op: Option<AtomicOp>, values: &[Value]) -> Value {
        let op = match (op, self.is_resource) {
            (Some(op), true) => Op::ResourceAtomic(op),
            (Some(op), false) => Op::Atomic(op),
            (None, true) => Op::ResourceCompareExchange,
            (None, false) => Op::CompareExchange,
        };
        b.op(op, &[&self.operands, values].concat())
    }

    /// Applies a float op by exchanging until no other lane has come between. Gives the old bits.
    fn update_float(&self, b: &mut Builder, op: Op, operand: Value) -> Value {
        let ty = b.ty(operand);
        let zero = b.int(ty.to_int(), 0);
        let (scope, expected) = b.begin_loop(&[zero], Hint::Loop);
        let old = math::bitcast(b, expected.get(0), ty);
        let new = b.op(op, &[old, operand]);
        let new = math::bitcast(b, new, ty.to_int());
        let found = self.update(b, None, &[expected.get(0), new]);
        let is_done = b.icmp(IntPredicate::Eq, found, expected.get(0));
        b.begin_if(is_done, Hint::None);
        b.exit(scope, &[found]);
        b.end();
        b.repeat(&[found]);
        b.end()[0]
    }
}

impl Translator<'_> {
    pub(super) fn barrier(&mut self, inst: &Instruction) -> Result<Values> {
        let is_control = inst.op == Spv::ControlBarrier;
        let mut mode = self.fences(inst.operands[1 + usize::from(is_control)], None)?;
        // The lanes of a wave that are together need not wait for each other.
        if is_control && self.literal(inst.operands[0])? != Scope::Subgroup as u32 {
            // DXIL has no barrier that orders nothing.
            if mode.is_empty() {
                mode = BarrierMode::GROUP_SHARED;
            }
            mode |= BarrierMode::SYNC_GROUP;
        }
        self.b.barrier(mode);
        Ok(Values::new())
    }

    /// The fences that memory semantics ask for, provided that they have one of `orders`.
    fn fences(&mut self, semantics: Id, orders: Option<MemorySemantics>) -> Result<BarrierMode> {
        let semantics = MemorySemantics::from_bits_truncate(self.literal(semantics)?);
        let device = MemorySemantics::UNIFORM_MEMORY
            | MemorySemantics::IMAGE_MEMORY
            | MemorySemantics::ATOMIC_COUNTER_MEMORY;
        let is_shared = semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
            && self.job.options.profile.stage.has_groups();
        let mut fences = BarrierMode::empty();
        if orders.is_none_or(|orders| semantics.intersects(orders)) {
            fences.set(BarrierMode::DEVICE_RESOURCES, semantics.intersects(device));
            fences.set(BarrierMode::GROUP_SHARED, is_shared);
        }
        Ok(fences)
    }

    pub(super) fn atomic(&mut self, inst: &Instruction) -> Result<Values> {
        let pointer = self.pointer(inst.operands[0])?;
        let semantics = inst.operands[2];
        let data = self.types[pointer.ty];
        let ty = data
            .scalar
            .map(|scalar| scalar.ty)
            .filter(|ty| data.leaves == 1 && ty.bits() >= 32);
        let ty = ty.ok_or_else(|| {
            fault!("Direct3D has atomic operations only on numbers of 32 and 64 bits")
        })?;
        let before = self.fences(semantics, Some(RELEASES))?;
        let after = self.fences(semantics, Some(ACQUIRES))?;
        self.b.barrier(before);
        // It must see what others write, even if this shader only reads the buffer.
        if let (Spv::AtomicLoad, Root::Buffer(buffer)) = (inst.op, pointer.root)
            && self.buffer_handle(buffer)?.1 == ResourceClass::Srv
        {
            self.make_coherent(buffer.variable)?;
        }
        let old = match self.atomic_address(pointer)? {
            Some(address) => {
                let update = |this: &mut Self| {
                    Ok(Values::from_slice(&[
                        this.update(inst, &address, pointer, ty)?
                    ]))
                };
                self.guard_write(pointer, update)?[0]
            }
            None if inst.op == Spv::AtomicLoad => self.load(pointer)?[0],
            None => refuse!("an atomic operation needs workgroup memory or a writable resource"),
        };
        self.b.barrier(after);
        Ok(Values::from_slice(&[math::bitcast(&mut self.b, old, ty)]))
    }

    /// `None` if the target is out of other lanes' reach, or read-only.
    fn atomic_address(&mut self, pointer: Pointer) -> Result<Option<Address>> {
        let (operands, is_resource) = match pointer.root {
            Root::Columns(column) if self.is_shared(pointer) => (
                Values::from_slice(&[
                    self.written_array(column)?.pointer,
                    pointer.offset.value(&mut self.b),
                ]),
                false,
            ),
            Root::Buffer(buffer) => {
                let (handle, ResourceClass::Uav) = self.buffer_handle(buffer)? else {
                    return Ok(None);
                };
                let absent = self.b.absent(Type::I32);
                (
                    Values::from_slice(&[
                        handle,
                        self.byte_address(buffer, pointer.offset),
                        absent,
                        absent,
                    ]),
                    true,
                )
            }
            Root::Texel(image, [x, y, z]) => (
                Values::from_slice(&[self.image(&image)?.handle, x, y, z]),
                true,
            ),
            Root::Columns(_) | Root::Resources(_) | Root::RayQuery(_) => return Ok(None),
        };
        Ok(Some(Address {
            operands,
            is_resource,
        }))
    }

    fn update(
        &mut self,
        inst: &Instruction,
        address: &Address,
        pointer: Pointer,
        ty: Type,
    ) -> Result<Value> {
        use Spv::*;
        let mut operand = |index| {
            let value = self.data_as(inst.operand(index), pointer.ty)?[0];
            Result::Ok(math::bitcast(&mut self.b, value, ty.to_int()))
        };
        let (op, value) = match inst.op {
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let values = [operand(5)?, operand(4)?];
                return Ok(address.update(&mut self.b, None, &values));
            }
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                ensure!(Class::of(ty) == Class::Float, "its target must be a float");
                let op = match inst.op {
                    AtomicFAddEXT => Op::FAdd,
                    AtomicFMinEXT => Op::FMin,
                    _ => Op::FMax,
                };
                let value = self.data_as(inst.operands[3], pointer.ty)?[0];
                return Ok(address.update_float(&mut self.b, op, value));
            }
            // A plain load or store might be served by a cache that other groups do not see.
            AtomicLoad => (AtomicOp::Or, self.b.int(ty.to_int(), 0)),
            AtomicStore | AtomicExchange => (AtomicOp::Exchange, operand(3)?),
            AtomicIIncrement => (AtomicOp::Add, self.b.int(ty.to_int(), 1)),
            AtomicIDecrement => (AtomicOp::Add, self.b.int(ty.to_int(), u64::MAX)),
            AtomicIAdd => (AtomicOp::Add, operand(3)?),
            AtomicISub => (AtomicOp::Add, operand(3).map(|value| self.b.neg(value))?),
            AtomicSMin => (AtomicOp::SMin, operand(3)?),
            AtomicUMin => (AtomicOp::UMin, operand(3)?),
            AtomicSMax => (AtomicOp::SMax, operand(3)?),
            AtomicUMax => (AtomicOp::UMax, operand(3)?),
            AtomicAnd => (AtomicOp::And, operand(3)?),
            AtomicOr => (AtomicOp::Or, operand(3)?),
            _ => (AtomicOp::Xor, operand(3)?),
        };
        Ok(address.update(&mut self.b, Some(op), &[value]))
    }
}
