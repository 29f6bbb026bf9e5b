//! The methods of byte-address and structured buffers, and those that all resources share.

use midend::ir::{Op, Type, Value, Values};

use super::intrinsic::Operands;
use super::place::Place;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{InArguments, Sizes};
use crate::hlsl::types::{Scalar, TypeId};

/// The result of `GetDimensions` that counts the levels or the samples.
const COUNT: usize = 3;

impl Lowering<'_> {
    /// The `ty` in a byte-address buffer, at the offset that is the method's first argument.
    pub(super) fn addressed_bytes(&self, inputs: &InArguments, ty: TypeId) -> Place {
        let (object, handle) = self.receiver(inputs);
        self.raw_bytes(object, handle, inputs[1][0], ty)
    }

    pub(super) fn load_bytes(&mut self, operands: &Operands, ty: TypeId) -> Result<Values> {
        let place = self.addressed_bytes(&operands.inputs, ty);

        self.load_with_status(place, operands)
    }

    pub(super) fn store_bytes(&mut self, inputs: &InArguments) -> Result<Values> {
        let place = self.addressed_bytes(inputs, inputs.ty(2));
        if self.is_laid_out_in_parts(place) {
            self.store_parts(place, &inputs[2])?;
        } else {
            self.store(place, &inputs[2])?;
        }
        Ok(Values::new())
    }

    pub(super) fn load_element(&mut self, operands: &Operands) -> Result<Values> {
        let (object, handle) = self.receiver(&operands.inputs);
        let place = self.structured_element(object, handle, operands.inputs[1][0]);
        self.load_with_status(place, operands)
    }

    pub(super) fn update_counter(&mut self, inputs: &InArguments, step: i8) -> Value {
        let step = self.b.i8(step.cast_unsigned());
        self.b.op(Op::UpdateCounter, &[inputs[0][0], step])
    }

    /// Updates the counter, and gives the element that it has passed over.
    fn counted_element(&mut self, inputs: &InArguments, step: i8) -> Place {
        let (object, handle) = self.receiver(inputs);
        let index = self.update_counter(inputs, step);
        self.structured_element(object, handle, index)
    }

    pub(super) fn append_element(&mut self, inputs: &InArguments) -> Result<Values> {
        let place = self.counted_element(inputs, 1);
        self.store(place, &inputs[1])?;
        Ok(Values::new())
    }

    pub(super) fn consume_element(&mut self, inputs: &InArguments) -> Result<Values> {
        let place = self.counted_element(inputs, -1);
        self.load(place)
    }

    pub(super) fn load_with_status(&mut self, place: Place, operands: &Operands) -> Result<Values> {
        self.memory.status = None;
        let leaves = if self.is_laid_out_in_parts(place) {
            self.load_parts(place)?
        } else {
            self.load(place)?
        };
        let status = self
            .memory
            .status
            .unwrap_or_else(|| self.b.undef(Type::I32));
        self.output(operands, 0, &[status])?;
        Ok(leaves)
    }

    /// From one `element` of a structured buffer to the next.
    fn element_stride(&mut self, element: TypeId) -> Result<u32> {
        if self.is_for_vulkan() {
            return Ok(self.lay_out_element(element)?.stride());
        }
        Ok(self.layouts.size(element))
    }

    pub(super) fn dimensions(&mut self, sizes: Sizes, operands: &Operands) -> Result<Values> {
        let (object, handle) = self.receiver(&operands.inputs);
        let level = match sizes {
            Sizes::Texture => self.b.i32(0),
            Sizes::Level => operands.inputs[1][0],
            Sizes::Multisampled | Sizes::Buffer => self.b.absent(Type::I32),
        };
        let mut results = self.b.emit(Op::GetDimensions, &[handle, level]);
        match sizes {
            Sizes::Texture => {}
            Sizes::Level | Sizes::Multisampled => {
                results[operands.outputs.len() - 1] = results[COUNT];
            }
            Sizes::Buffer if operands.outputs.len() > 1 => {
                let stride = self.element_stride(object.element)?;
                results[1] = self.b.i32(stride);
            }
            Sizes::Buffer => {}
        }
        for (index, output) in operands.outputs.iter().enumerate() {
            let scalar = self.numeric(output.ty).scalar;
            let size = self.convert_scalar(results[index], Scalar::Uint, scalar);
            self.output(operands, index, &[size])?;
        }
        Ok(Values::new())
    }
}
