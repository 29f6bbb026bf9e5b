//! Atomic operations, on groupshared memory and on resources.

use midend::ir::{AtomicOp, Op, Type, Values};
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::place::{Owner, Place, Root};
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{Intrinsic, Method};
use crate::hlsl::tree::ExprId;

#[derive(Clone, Copy)]
pub enum Atomic {
    /// The op for signed operands, and the op for others.
    Update(AtomicOp, AtomicOp),
    CompareExchange,
}

const MIN: Atomic = Atomic::Update(AtomicOp::SMin, AtomicOp::UMin);
const MAX: Atomic = Atomic::Update(AtomicOp::SMax, AtomicOp::UMax);

const fn update(op: AtomicOp) -> Atomic {
    Atomic::Update(op, op)
}

pub fn of_intrinsic(intrinsic: Intrinsic) -> Option<Atomic> {
    use Intrinsic::*;
    Some(match intrinsic {
        InterlockedAdd => update(AtomicOp::Add),
        InterlockedAnd => update(AtomicOp::And),
        InterlockedOr => update(AtomicOp::Or),
        InterlockedXor => update(AtomicOp::Xor),
        InterlockedExchange => update(AtomicOp::Exchange),
        InterlockedMin => MIN,
        InterlockedMax => MAX,
        InterlockedCompareStore
        | InterlockedCompareExchange
        | InterlockedCompareStoreFloatBitwise
        | InterlockedCompareExchangeFloatBitwise => Atomic::CompareExchange,
        _ => return None,
    })
}

/// A raw buffer's atomics are the intrinsics by the same names, some with a suffix for their type.
pub fn of_method(method: Method) -> Option<Atomic> {
    let name = method.name();
    name.starts_with("Interlocked").then_some(())?;
    of_intrinsic(Intrinsic::from_name(
        name.strip_suffix("64")
            .or(name.strip_suffix("Float"))
            .unwrap_or(name),
    )?)
}

impl Lowering<'_> {
    pub(super) fn atomic_intrinsic(&mut self, atomic: Atomic, args: &[ExprId]) -> Result {
        let span = self.b.span;
        let operands = self.operands(&args[1..])?;
        let place = self.place(args[0])?;
        self.b.span = span;
        self.atomic(atomic, place, &operands, 0)
    }

    /// Operates on a scalar with the operands from `first` on, and outputs what it held.
    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        place: Place,
        operands: &Operands,
        first: usize,
    ) -> Result {
        let ty = self.b.ty(operands[first][0]);
        let values: Values = (first..operands.len())
            .map(|arg| math::bitcast(&mut self.b, operands[arg][0], ty.to_int()))
            .collect();
        let is_signed = crate::hlsl::arithmetic::number(self.numeric(operands.ty(first)).scalar)
            == Number::Signed;
        let (memory_op, resource_op) = match atomic {
            Atomic::Update(op, _) if is_signed => (Op::Atomic(op), Op::ResourceAtomic(op)),
            Atomic::Update(_, op) => (Op::Atomic(op), Op::ResourceAtomic(op)),
            Atomic::CompareExchange => (Op::CompareExchange, Op::ResourceCompareExchange),
        };
        let grid = self.grid(&place);
        let cell = self
            .cells(&place, &grid)
            .next()
            .expect("a scalar has a cell");
        let (op, mut args) = match place.root {
            _ if place.bits.is_some() => {
                return self.fail("a bit-field cannot be updated atomically");
            }
            Root::Arrays {
                owner: Owner::Group,
                ..
            }
            | Root::Record {
                owner: Owner::Group,
                ..
            } => {
                let (array, index) = self.cell_address(&grid, cell);
                (memory_op, Values::from_slice(&[array.pointer, index]))
            }
            Root::Buffer { writable: true, .. } => {
                let [handle, x, y] = self.buffer_address(&grid, cell);
                (
                    resource_op,
                    Values::from_slice(&[handle, x, y, self.b.absent(Type::I32)]),
                )
            }
            Root::Texel { texel, .. } => (resource_op, self.atomic_texel(texel)?),
            _ => {
                return self
                    .fail("an atomic operation needs groupshared memory or a writable resource");
            }
        };
        args.extend(values);
        let old = self.b.op(op, &args);
        let old = math::bitcast(&mut self.b, old, ty);
        self.output(operands, 0, &[old])
    }
}
