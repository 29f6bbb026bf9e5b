//! Atomic operations, on groupshared memory and on resources.

use midend::ir::{Op, Type, Values};
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::place::{Owner, Place, Root};
use super::{Lowering, Result};
use crate::hlsl::intrinsics::Atomic;
use crate::hlsl::tree::ExprId;

impl Lowering<'_> {
    pub(super) fn atomic_on_place(&mut self, atomic: Atomic, args: &[ExprId]) -> Result<Values> {
        let span = self.b.span;
        let operands = self.operands(None, &args[1..])?;
        let place = self.place(args[0])?;
        self.b.span = span;
        self.atomic(atomic, place, &operands, 0)?;
        Ok(Values::new())
    }

    pub(super) fn atomic_on_bytes(
        &mut self,
        atomic: Atomic,
        operands: &Operands,
    ) -> Result<Values> {
        /// After the buffer and the offset.
        const FIRST_VALUE: usize = 2;
        let place = self.addressed_bytes(&operands.inputs, operands.inputs.ty(FIRST_VALUE));
        self.atomic(atomic, place, operands, FIRST_VALUE)?;
        Ok(Values::new())
    }

    /// Operates on a scalar with the inputs from `first` on, and outputs what it held.
    fn atomic(
        &mut self,
        atomic: Atomic,
        place: Place,
        operands: &Operands,
        first: usize,
    ) -> Result {
        let inputs = &operands.inputs;
        let ty = self.b.ty(inputs[first][0]);
        let values: Values = (first..inputs.len())
            .map(|arg| math::bitcast(&mut self.b, inputs[arg][0], ty.to_int()))
            .collect();
        let (memory_op, resource_op) = match atomic {
            Atomic::Update { signed, unsigned } => {
                let is_signed = inputs.number(first) == Number::Signed;
                let op = if is_signed { signed } else { unsigned };
                (Op::Atomic(op), Op::ResourceAtomic(op))
            }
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
