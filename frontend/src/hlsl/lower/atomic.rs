//! Atomic operations, on groupshared memory and on resources.

use midend::ir::Values;
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::place::Place;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::Atomic;
use crate::hlsl::tree::ExprId;
use crate::memory;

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
        let Some(address) = memory::atomic_address(self, place)? else {
            return self
                .fail("an atomic operation needs groupshared memory or a writable resource");
        };
        let old = match atomic {
            Atomic::Update { signed, unsigned } => {
                let is_signed = inputs.number(first) == Number::Signed;
                let op = if is_signed { signed } else { unsigned };
                address.update(&mut self.b, op, values[0])
            }
            Atomic::CompareExchange => address.compare_exchange(&mut self.b, values[0], values[1]),
        };
        let old = math::bitcast(&mut self.b, old, ty);
        self.output(operands, 0, &[old])
    }
}
