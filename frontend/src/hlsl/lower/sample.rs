//! The methods of textures that take a sampler.

use midend::ir::{Op, Type, Value, Values};
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::texture::dimension;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{InArguments, SampleOperand};
use crate::hlsl::types::TypeId;

/// Where a sampling op's offsets start: after two handles and four coordinates.
const FIRST_OFFSET: usize = 6;
/// The result that follows a texel's four channels.
const STATUS: usize = 4;

/// The validator refuses a constant mip bias outside this range: `Instr.ImmBiasForSampleB` in DXC's
/// docs/DXIL.rst.
const MIN_BIAS: f64 = -16.0;
const MAX_BIAS: f64 = 15.99;

impl Lowering<'_> {
    pub(super) fn sample(
        &mut self,
        op: Op,
        layout: &[SampleOperand],
        operands: &Operands,
        ty: TypeId,
    ) -> Result<Values> {
        let inputs = &operands.inputs;
        let texel_type = self.texel_type(ty);
        let mut args = self.sample_operands(layout, inputs);
        let mut results = self.b.emit_as(op, texel_type, &args);
        // An op has one offset, so each further corner takes a gather of its own.
        if let Some(SampleOperand::CornerOffsets) = layout.last() {
            let first_corner = inputs.len() - 4;
            for corner in 1..4 {
                args[FIRST_OFFSET..][..2].copy_from_slice(&inputs[first_corner + corner]);
                results[corner] = self.b.emit_as(op, texel_type, &args)[corner];
            }
        }
        self.output(operands, 0, &[results[STATUS]])?;
        Ok(self.texel_leaves(&results, ty))
    }

    pub(super) fn sample_query(
        &mut self,
        op: Op,
        layout: &[SampleOperand],
        inputs: &InArguments,
    ) -> Values {
        let args = self.sample_operands(layout, inputs);
        self.b.emit(op, &args)
    }

    /// The object's handle, then what `layout` makes of the arguments.
    fn sample_operands(&mut self, layout: &[SampleOperand], inputs: &InArguments) -> Values {
        let (object, handle) = self.receiver(inputs);
        let dimension = dimension(object).expect("only textures are sampled");
        let mut taken = 0;
        let mut next_argument = || {
            taken += 1;
            inputs.optional(taken)
        };
        let mut args = Values::with_capacity(20);
        args.push(handle);
        for &operand in layout {
            match operand {
                SampleOperand::Single => args.push(next_argument()[0]),
                SampleOperand::Channel(channel) => args.push(self.b.i32(channel)),
                SampleOperand::Flag(flag) => args.push(self.b.bool(flag)),
                SampleOperand::Bias => args.push(self.bias(next_argument()[0])),
                SampleOperand::Floats(count) => {
                    let end = args.len() + count;
                    args.extend_from_slice(next_argument());
                    args.resize(end, self.b.absent(Type::F32));
                }
                SampleOperand::Offsets(count) => {
                    let mut offsets = Values::new();
                    if !dimension.is_cube() {
                        offsets.extend_from_slice(next_argument());
                        offsets.resize(dimension.axes().into(), self.b.i32(0));
                    }
                    offsets.resize(count, self.b.absent(Type::I32));
                    args.insert_from_slice(FIRST_OFFSET, &offsets);
                }
                SampleOperand::CornerOffsets => {
                    args.insert_from_slice(FIRST_OFFSET, next_argument());
                }
            }
        }
        args
    }

    fn bias(&mut self, bias: Value) -> Value {
        if self.b.as_const(bias).is_none() || !self.b.target().refuses_constants_out_of_range {
            return bias;
        }
        let low = self.b.float(Type::F32, MIN_BIAS);
        let high = self.b.float(Type::F32, MAX_BIAS);
        math::clamp(&mut self.b, Number::Float, bias, low, high)
    }
}
