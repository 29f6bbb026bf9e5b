//! Atomic operations on a place, in groupshared memory or in a resource.

use midend::ir::{AtomicOp, Builder, Hint, IntPredicate, Op, Type, Value, Values};
use midend::math;

use super::vectors::{Storage, Vectors};
use super::{Context, Home, Host, Owner, PathAccess, PlaceOf, Root, fail};
use crate::error::Result;

/// The operands by which an atomic op finds its scalar.
pub struct AtomicAddress {
    /// Those that come ahead of the op's values.
    operands: Values,
    memory: AtomicMemory,
}

enum AtomicMemory {
    Array,
    Resource,
    /// With the steps of the path, which follow the values.
    Path(Values),
}

/// The address of a scalar place. `None` if it is out of other lanes' reach, or read-only.
pub fn atomic_address<H: Host>(host: &mut H, place: PlaceOf<H>) -> Result<Option<AtomicAddress>> {
    if place.bits.is_some() {
        return fail(host.context().b, "a bit-field cannot be updated atomically");
    }
    if let Root::Texel { texel, .. } = place.root {
        return Ok(Some(AtomicAddress {
            operands: host.texel_address(texel)?,
            memory: AtomicMemory::Resource,
        }));
    }
    if place.owner() != Owner::Group {
        return Ok(None);
    }
    let vectors = Vectors::of(host, &place)?;
    let position = vectors.position(0);
    let Context { b, memory, .. } = host.context();
    Ok(match vectors.storage {
        Storage::Array { array, index, .. } if let Home::Memory(pointer) = array.home => {
            let index = vectors.scalar_index(b, index, position).value(b);
            Some(AtomicAddress {
                operands: Values::from_slice(&[pointer, index]),
                memory: AtomicMemory::Array,
            })
        }
        Storage::Raw {
            view,
            offset,
            stride,
        } if view.is_writable => {
            let [handle, x, y] = view.at(&vectors, offset, stride).address(b, position);
            let operands = Values::from_slice(&[handle, x, y, b.absent(Type::I32)]);
            Some(AtomicAddress {
                operands,
                memory: AtomicMemory::Resource,
            })
        }
        Storage::Path(view) if view.access == PathAccess::Writable => Some(AtomicAddress {
            operands: Values::from_slice(&[view.handle]),
            memory: AtomicMemory::Path(view.address(b, &memory.values, &vectors, position)),
        }),
        Storage::Array { .. }
        | Storage::Raw { .. }
        | Storage::Path(_)
        | Storage::Constants { .. }
        | Storage::Values { .. }
        | Storage::Signature => None,
    })
}

impl AtomicAddress {
    /// Gives the old value.
    pub fn update(&self, b: &mut Builder, op: AtomicOp, value: Value) -> Value {
        let op = match self.memory {
            AtomicMemory::Array => Op::Atomic(op),
            AtomicMemory::Resource => Op::ResourceAtomic(op),
            AtomicMemory::Path(_) => Op::PathAtomic(op),
        };
        self.emit(b, op, &[value])
    }

    /// Gives the old value.
    pub fn compare_exchange(&self, b: &mut Builder, expected: Value, new: Value) -> Value {
        let op = match self.memory {
            AtomicMemory::Array => Op::CompareExchange,
            AtomicMemory::Resource => Op::ResourceCompareExchange,
            AtomicMemory::Path(_) => Op::PathCompareExchange,
        };
        self.emit(b, op, &[expected, new])
    }

    /// Applies a float op by exchanging until no other lane has come between. Gives the old bits.
    pub fn update_float(&self, b: &mut Builder, op: Op, operand: Value) -> Value {
        let ty = b.ty(operand);
        let zero = b.int(ty.to_int(), 0);
        let (scope, params) = b.begin_loop(&[zero], Hint::Loop);
        let expected = params.get(0);
        let old = math::bitcast(b, expected, ty);
        let new = b.op(op, &[old, operand]);
        let new = math::bitcast(b, new, ty.to_int());
        let found = self.compare_exchange(b, expected, new);
        let is_done = b.icmp(IntPredicate::Eq, found, expected);
        b.begin_if(is_done, Hint::None);
        b.exit(scope, &[found]);
        b.end();
        b.repeat(&[found]);
        match b.end()[..] {
            [old] => old,
            // No lane gets here.
            _ => zero,
        }
    }

    fn emit(&self, b: &mut Builder, op: Op, values: &[Value]) -> Value {
        let mut operands = self.operands.clone();
        operands.extend_from_slice(values);
        if let AtomicMemory::Path(steps) = &self.memory {
            operands.extend_from_slice(steps);
        }
        b.op(op, &operands)
    }
}
