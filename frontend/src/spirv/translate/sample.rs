//! Samples and gathers.

use midend::ir::{Op, Type, Value, Values};
use midend::math::{self, Number};
use midend::target::Capability;
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::image::{Image, Modifiers};
use super::resource::View;
use super::types::Kind;
use super::value::Class;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

/// The range of a mip bias.
const BIAS: [f64; 2] = [-16.0, 15.99];

/// What an opcode asks for. Its operands say the rest.
struct Form {
    is_projective: bool,
    compares: bool,
    gathers: bool,
}

impl Form {
    fn of(op: Spv) -> Self {
        use Spv::*;
        let is_projective_comparison = matches!(
            op,
            ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageSparseSampleProjDrefImplicitLod
                | ImageSparseSampleProjDrefExplicitLod
        );
        Self {
            is_projective: is_projective_comparison
                || matches!(
                    op,
                    ImageSampleProjImplicitLod
                        | ImageSampleProjExplicitLod
                        | ImageSparseSampleProjImplicitLod
                        | ImageSparseSampleProjExplicitLod
                ),
            compares: is_projective_comparison
                || matches!(
                    op,
                    ImageSampleDrefImplicitLod
                        | ImageSampleDrefExplicitLod
                        | ImageDrefGather
                        | ImageSparseSampleDrefImplicitLod
                        | ImageSparseSampleDrefExplicitLod
                        | ImageSparseDrefGather
                ),
            gathers: matches!(
                op,
                ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather
            ),
        }
    }
}

impl Translator<'_> {
    pub(super) fn sample(&mut self, inst: &Instruction) -> Result<Values> {
        let form = Form::of(inst.op);
        let ids = inst.operands;
        let (ty, leaves) = self.data(ids[0])?;
        ensure!(
            matches!(self.types[ty].kind, Kind::SampledImage(_)),
            "%{} must be a sampled image",
            ids[0]
        );
        let image = self.image(&leaves)?;
        let is_filtered = !(image.ty.is_storage
            || image.ty.is_multisampled
            || image.ty.dim == rspirv::spirv::Dim::DimBuffer);
        ensure!(
            is_filtered && image.ty.sampled.ty != Type::I64,
            "this kind of image cannot be sampled"
        );
        let (sampler, Kind::Sampler | Kind::SampledImage(_)) = self.variable_of(leaves[2])? else {
            refuse!("this is not a sampler");
        };
        let is_query = inst.op == Spv::ImageQueryLod;
        let compares = form.compares
            || is_query && image.ty.is_depth && self.target_has(Capability::ComparisonLod);
        let (sampler, _) = self.handle(
            sampler,
            if compares {
                View::ComparisonSampler
            } else {
                View::Sampler
            },
            leaves[3],
        )?;

        let mut operands = Values::from_slice(&[image.handle, sampler]);
        if is_query {
            operands.extend(self.padded(ids[1], image.axes(), 3)?);
            let level = |is_clamped| {
                let is_clamped = self.b.bool(is_clamped);
                self.b
                    .op(Op::CalculateLod, &[&operands[..], &[is_clamped]].concat())
            };
            return Ok([true, false].map(level).into_iter().collect());
        }
        let count = image.axes() + usize::from(image.ty.is_arrayed);
        let mut coordinates = self.words(
            ids[1],
            Class::Float,
            count + usize::from(form.is_projective),
        )?;
        let mut reference = form.compares.then(|| self.float(ids[2])).transpose()?;
        if let Some(divisor) = coordinates.get(count).copied() {
            coordinates.truncate(count);
            coordinates
                .iter_mut()
                .chain(&mut reference)
                .for_each(|x| *x = self.b.op(Op::FDiv, &[*x, divisor]));
        }
        coordinates.resize(4, self.b.absent(Type::F32));
        operands.extend(coordinates);

        let modifiers = Modifiers::new(&ids[2 + usize::from(form.compares || form.gathers)..])?;
        let results = if form.gathers {
            let channel = if form.compares {
                self.b.i32(0)
            } else {
                self.literal(ids[2])
                    .map(|channel| self.b.i32(channel & 3))?
            };
            self.gather(&image, &operands, channel, reference, &modifiers)?
        } else {
            self.filter(&image, operands, reference, &modifiers)?
        };
        self.texel_result(inst, &results)
    }

    fn float(&mut self, id: Id) -> Result<Value> {
        Ok(self.words(id, Class::Float, 1)?[0])
    }

    /// `count` floats as `len` operands.
    fn padded(&mut self, id: Id, count: usize, len: usize) -> Result<Values> {
        let mut floats = self.words(id, Class::Float, count)?;
        floats.resize(len, self.b.absent(Type::F32));
        Ok(floats)
    }

    /// An offset, or none, as `len` operands.
    fn offsets(&mut self, image: &Image, id: Option<Id>, len: usize) -> Result<Values> {
        let mut offsets = match id {
            _ if image.is_cube() => Values::new(),
            Some(id) => self.words(id, Class::Int, image.axes())?,
            None => Values::from_elem(self.b.i32(0), image.axes()),
        };
        offsets.resize(len, self.b.absent(Type::I32));
        Ok(offsets)
    }

    fn filter(
        &mut self,
        image: &Image,
        mut operands: Values,
        reference: Option<Value>,
        modifiers: &Modifiers,
    ) -> Result<Values> {
        operands.extend(self.offsets(image, modifiers.offset, 3)?);
        operands.extend(reference);
        let mut detail = Values::new();
        let [plain, comparing] = if let Some(level) = modifiers.level {
            detail.push(self.float(level)?);
            [Op::SampleLevel, Op::SampleCmpLevel]
        } else if let Some(gradients) = modifiers.gradients {
            for gradient in gradients {
                detail.extend(self.padded(gradient, image.axes(), 3)?);
            }
            [Op::SampleGrad, Op::SampleCmpGrad]
        } else if let Some(bias) = modifiers.bias {
            let bias = self.float(bias)?;
            let [low, high] = BIAS.map(|limit| self.b.float(Type::F32, limit));
            detail.push(math::clamp(&mut self.b, Number::Float, bias, low, high));
            [Op::SampleBias, Op::SampleCmpBias]
        } else {
            [Op::Sample, Op::SampleCmp]
        };

        // Older models can compare only at level 0 or at the natural one, which zeros amount to.
        let is_zero = |&value: &Value| {
            self.b.as_const(value).map_or(
                self.b.dfg().def(value) == midend::ir::Def::Absent,
                |known| known.to_f64() == 0.0,
            )
        };
        let op = match (reference, comparing) {
            (None, _) => plain,
            _ if !detail.iter().all(is_zero) => comparing,
            (_, Op::SampleCmp | Op::SampleCmpBias) => Op::SampleCmp,
            _ if modifiers.least_level.is_none() => Op::SampleCmpLevelZero,
            _ => comparing,
        };
        if !matches!(op, Op::SampleCmp | Op::SampleCmpLevelZero) {
            operands.extend(detail);
        }
        if !matches!(
            op,
            Op::SampleLevel | Op::SampleCmpLevel | Op::SampleCmpLevelZero
        ) {
            let clamp = modifiers
                .least_level
                .map(|level| self.float(level))
                .transpose()?;
            operands.push(clamp.unwrap_or_else(|| self.b.absent(Type::F32)));
        }
        Ok(self.b.emit_as(op, image.ty.sampled.ty, &operands))
    }

    fn gather(
        &mut self,
        image: &Image,
        start: &[Value],
        channel: Value,
        reference: Option<Value>,
        modifiers: &Modifiers,
    ) -> Result<Values> {
        ensure!(
            modifiers.bias.is_none() && modifiers.level.is_none(),
            "Direct3D gathers only from level 0"
        );
        ensure!(
            image.axes() == 2 || image.is_cube(),
            "only a 2D image or a cube can be gathered from"
        );
        let op = if reference.is_some() {
            Op::GatherCmp
        } else {
            Op::Gather
        };
        let gather = |this: &mut Self, offset: &[Value]| {
            this.b.emit_as(
                op,
                image.ty.sampled.ty,
                &[start, offset, &[channel], reference.as_slice()].concat(),
            )
        };
        let Some(offsets) = modifiers.offsets else {
            let offset = self.offsets(image, modifiers.offset, 2)?;
            return Ok(gather(self, &offset));
        };
        let (_, offsets) = self.data(offsets)?;
        let fits = !image.is_cube()
            && offsets.len() == 8
            && offsets.iter().all(|&offset| self.b.ty(offset) == Type::I32);
        ensure!(
            fits,
            "a 2D gather takes four offsets of two 32-bit integers"
        );
        // Each offset picks the texel with the least coordinates, which a gather gives last.
        let footprints: Vec<Values> = offsets
            .chunks(2)
            .map(|offset| gather(self, offset))
            .collect();
        Ok(footprints
            .iter()
            .map(|footprint| footprint[3])
            .chain([footprints[0][4]])
            .collect())
    }
}
