//! Samples and gathers. Each gives four values and a status.

use midend::ir::{Builder, Def, Op, Type, Value, Values};
use midend::math::{self, Number};

use super::resource::View;
use super::{Image, Kind, Shader};
use crate::error::Result;

/// The range of a mip bias.
const LEAST_BIAS: f64 = -16.0;
const GREATEST_BIAS: f64 = 15.99;

/// How the level of detail is chosen. All values are `F32`s.
pub enum Detail {
    Implicit,
    Bias(Value),
    Level(Value),
    /// Along x and along y.
    Gradients([Values; 2]),
}

/// The operands that samples and gathers share.
pub struct Sampling {
    pub image: Image,
    pub sampler: Value,
    /// `F32`s, with the layer last.
    pub coordinates: Values,
    /// What a depth is compared with.
    pub reference: Option<Value>,
}

/// Adds `given` to `operands`, and then absent ones up to `len`.
fn extend_to(b: &mut Builder, operands: &mut Values, given: &[Value], ty: Type, len: usize) {
    operands.extend_from_slice(given);
    operands.extend(std::iter::repeat_n(b.absent(ty), len - given.len()));
}

fn is_zero(b: &Builder, value: Value) -> bool {
    match b.as_const(value) {
        Some(known) => known.to_f64() == 0.0,
        None => b.dfg().def(value) == Def::Absent,
    }
}

impl Sampling {
    /// The handles, four coordinates, and `offsets` operands for the offset.
    fn operands(&self, b: &mut Builder, offset: Option<&[Value]>, offsets: usize) -> Values {
        let mut operands = Values::from_slice(&[self.image.handle, self.sampler]);
        extend_to(b, &mut operands, &self.coordinates, Type::F32, 4);
        let zeros = [b.i32(0); 3];
        let offset = match offset {
            _ if self.image.ty.is_cube() => &[],
            Some(offset) => offset,
            None => &zeros[..self.image.ty.axes()],
        };
        extend_to(b, &mut operands, offset, Type::I32, offsets);
        operands
    }

    pub fn sample(
        &self,
        b: &mut Builder,
        offset: Option<&[Value]>,
        detail: Detail,
        least_level: Option<Value>,
    ) -> Values {
        let mut operands = self.operands(b, offset, 3);
        operands.extend(self.reference);
        let mut details = Values::new();
        let (plain, comparing) = match detail {
            Detail::Implicit => (Op::Sample, Op::SampleCmp),
            Detail::Level(level) => {
                details.push(level);
                (Op::SampleLevel, Op::SampleCmpLevel)
            }
            Detail::Gradients(gradients) => {
                for gradient in gradients {
                    extend_to(b, &mut details, &gradient, Type::F32, 3);
                }
                (Op::SampleGrad, Op::SampleCmpGrad)
            }
            Detail::Bias(bias) => {
                let least = b.float(Type::F32, LEAST_BIAS);
                let greatest = b.float(Type::F32, GREATEST_BIAS);
                details.push(math::clamp(b, Number::Float, bias, least, greatest));
                (Op::SampleBias, Op::SampleCmpBias)
            }
        };

        // Every target can compare at level 0 and at the natural one, which zeros amount to.
        let op = match comparing {
            _ if self.reference.is_none() => plain,
            _ if !details.iter().all(|&value| is_zero(b, value)) => comparing,
            Op::SampleCmp | Op::SampleCmpBias => Op::SampleCmp,
            _ if least_level.is_none() => Op::SampleCmpLevelZero,
            _ => comparing,
        };
        if !matches!(op, Op::SampleCmp | Op::SampleCmpLevelZero) {
            operands.extend(details);
        }
        if !matches!(
            op,
            Op::SampleLevel | Op::SampleCmpLevel | Op::SampleCmpLevelZero
        ) {
            operands.push(least_level.unwrap_or_else(|| b.absent(Type::F32)));
        }
        b.emit_as(op, self.image.ty.sampled.ty, &operands)
    }

    /// The image must be 2D or a cube.
    pub fn gather(&self, b: &mut Builder, offset: Option<&[Value]>, channel: u32) -> Values {
        let mut operands = self.operands(b, offset, 2);
        operands.push(b.i32(channel));
        operands.extend(self.reference);
        let op = if self.reference.is_some() {
            Op::GatherCmp
        } else {
            Op::Gather
        };
        b.emit_as(op, self.image.ty.sampled.ty, &operands)
    }

    /// The level of detail as the sampler would clamp it, and as it is.
    pub fn levels_of_detail(&self, b: &mut Builder) -> Values {
        let mut start = Values::from_slice(&[self.image.handle, self.sampler]);
        extend_to(b, &mut start, &self.coordinates, Type::F32, 3);
        let mut levels = Values::new();
        for is_clamped in [true, false] {
            let mut operands = start.clone();
            operands.push(b.bool(is_clamped));
            levels.push(b.op(Op::CalculateLod, &operands));
        }
        levels
    }
}

impl Shader<'_> {
    /// The handle of the sampler that has these two leaves.
    pub fn sampler(&mut self, leaves: &[Value], compares: bool) -> Result<Value> {
        let (variable, Kind::Sampler | Kind::SampledImage(_)) = self.variable_of(leaves[0])? else {
            refuse!("this is not a sampler");
        };
        let view = if compares {
            View::ComparisonSampler
        } else {
            View::Sampler
        };
        let (handle, _) = self.handle(variable, view, leaves[1])?;
        Ok(handle)
    }
}
