//! Atomic operations and barriers.

use midend::interface::{ResourceClass, Stage};
use midend::ir::{AtomicOp, BarrierMode, Builder, Op, Type, Value, Values};
use midend::math;

use super::{Place, Root, Shader};
use crate::error::Result;
use crate::memory::{self, AtomicAddress};

/// An atomic operation, whose operands have the type of its target.
#[derive(Clone, Copy)]
pub enum Atomic {
    Load,
    Update(AtomicOp, Value),
    Subtract(Value),
    /// Applies an op on floats.
    Float(Op, Value),
    CompareExchange {
        expected: Value,
        new: Value,
    },
}

impl Atomic {
    /// Gives the old bits. `bits` is the integer that is as wide as the target.
    fn emit(self, b: &mut Builder, address: &AtomicAddress, bits: Type) -> Value {
        match self {
            // A plain load might be served by a cache that other groups' writes do not reach.
            Self::Load => {
                let zero = b.int(bits, 0);
                address.update(b, AtomicOp::Or, zero)
            }
            Self::Update(op, value) => {
                let value = math::bitcast(b, value, bits);
                address.update(b, op, value)
            }
            Self::Subtract(value) => {
                let value = math::bitcast(b, value, bits);
                let negated = b.neg(value);
                address.update(b, AtomicOp::Add, negated)
            }
            Self::Float(op, value) => address.update_float(b, op, value),
            Self::CompareExchange { expected, new } => {
                let expected = math::bitcast(b, expected, bits);
                let new = math::bitcast(b, new, bits);
                address.compare_exchange(b, expected, new)
            }
        }
    }
}

impl Shader<'_> {
    /// The type of a place that atomic operations can be applied to.
    pub fn atomic_type(&self, place: &Place) -> Result<Type> {
        let data = self.types[place.ty];
        match data.scalar() {
            Some(scalar) if data.leaves == 1 && scalar.ty.bits() >= 32 => Ok(scalar.ty),
            _ => refuse!("Direct3D has atomic operations only on numbers of 32 and 64 bits"),
        }
    }

    /// Gives what the place held before.
    pub fn atomic(&mut self, place: Place, atomic: Atomic) -> Result<Value> {
        let ty = self.atomic_type(&place)?;
        let is_load = matches!(atomic, Atomic::Load);
        // It must see what others write, even if this shader only reads the buffer.
        if is_load
            && let Root::Buffer { buffer, .. } = place.root
            && let (_, ResourceClass::Srv) = self.buffer_handle(buffer)?
        {
            self.make_coherent(buffer.variable)?;
        }
        let old = match memory::atomic_address(self, place)? {
            Some(address) => self.guarded(place, |this| {
                Ok(Values::from_slice(&[atomic.emit(
                    &mut this.b,
                    &address,
                    ty.to_int(),
                )]))
            })?,
            None if is_load => self.load(place)?,
            None => refuse!("an atomic operation needs workgroup memory or a writable resource"),
        };
        Ok(math::bitcast(&mut self.b, old[0], ty))
    }

    /// Orders the accesses that `fences` name. With `SYNC_GROUP`, also waits for the workgroup.
    pub fn barrier(&mut self, mut fences: BarrierMode) -> Result {
        if self.stage == Stage::Hull && fences.contains(BarrierMode::SYNC_GROUP) {
            return self.end_phase();
        }
        if !self.stage.has_groups() {
            fences -= BarrierMode::GROUP_SHARED;
        }
        // The IR has no barrier that orders nothing.
        if fences == BarrierMode::SYNC_GROUP {
            fences |= BarrierMode::GROUP_SHARED;
        }
        self.b.barrier(fences);
        Ok(())
    }
}
