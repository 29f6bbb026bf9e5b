//! Samples and gathers.

use midend::ir::{Op, Type, Value, Values};
use midend::target::Capability;
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::image::Modifiers;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::{Detail, Image, Kind, STATUS, Sampling};

/// What an opcode asks for. Its operands say the rest.
#[derive(Clone, Copy)]
pub struct Variant {
    is_projective: bool,
    compares: bool,
    gathers: bool,
}

impl Variant {
    pub fn of(op: Spv) -> Option<Self> {
        use Spv::*;
        let plain = Self {
            is_projective: false,
            compares: false,
            gathers: false,
        };
        Some(match op {
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleExplicitLod => plain,
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod => Self {
                compares: true,
                ..plain
            },
            ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSparseSampleProjImplicitLod
            | ImageSparseSampleProjExplicitLod => Self {
                is_projective: true,
                ..plain
            },
            ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSparseSampleProjDrefImplicitLod
            | ImageSparseSampleProjDrefExplicitLod => Self {
                is_projective: true,
                compares: true,
                ..plain
            },
            ImageGather | ImageSparseGather => Self {
                gathers: true,
                ..plain
            },
            ImageDrefGather | ImageSparseDrefGather => Self {
                gathers: true,
                compares: true,
                ..plain
            },
            _ => return None,
        })
    }
}

impl Translator<'_> {
    /// The image of a sampled image, and the leaves of its sampler.
    fn sampled_image(&mut self, id: Id) -> Result<(Image, [Value; 2])> {
        let (ty, leaves) = self.data(id)?;
        ensure!(
            matches!(self.shader.types[ty].kind, Kind::SampledImage(_)),
            "%{id} must be a sampled image"
        );
        let image = self.shader.image(&leaves)?;
        ensure!(
            image.ty.has_levels() && image.ty.sampled.ty != Type::I64,
            "this kind of image cannot be sampled"
        );
        Ok((image, [leaves[2], leaves[3]]))
    }

    pub(super) fn query_level(&mut self, inst: &Instruction) -> Result<Values> {
        let (image, sampler) = self.sampled_image(inst.operands[0])?;
        let compares = image.ty.is_depth && self.shader.has(Capability::ComparisonLod);
        let sampling = Sampling {
            image,
            sampler: self.shader.sampler(&sampler, compares)?,
            coordinates: self.words(inst.operands[1], Class::Float, image.ty.axes())?,
            reference: None,
        };
        Ok(sampling.levels_of_detail(&mut self.shader.b))
    }

    pub(super) fn sample(&mut self, inst: &Instruction, variant: Variant) -> Result<Values> {
        let ids = inst.operands;
        let (image, sampler) = self.sampled_image(ids[0])?;
        let sampler = self.shader.sampler(&sampler, variant.compares)?;
        let count = image.ty.axes() + usize::from(image.ty.is_arrayed);
        let mut coordinates = self.words(
            ids[1],
            Class::Float,
            count + usize::from(variant.is_projective),
        )?;
        let mut reference = if variant.compares {
            Some(self.float(ids[2])?)
        } else {
            None
        };
        if variant.is_projective {
            let divisor = coordinates.remove(count);
            for x in coordinates.iter_mut().chain(&mut reference) {
                *x = self.shader.b.op(Op::FDiv, &[*x, divisor]);
            }
        }
        let sampling = Sampling {
            image,
            sampler,
            coordinates,
            reference,
        };

        let first_modifier = if variant.compares || variant.gathers {
            3
        } else {
            2
        };
        let modifiers = Modifiers::new(&ids[first_modifier..])?;
        let offset = match modifiers.offset {
            Some(offset) if !image.ty.is_cube() => {
                Some(self.words(offset, Class::Int, image.ty.axes())?)
            }
            _ => None,
        };
        let results = if variant.gathers {
            let channel = if variant.compares {
                0
            } else {
                self.literal(ids[2])? & 3
            };
            self.gather(&sampling, offset.as_deref(), channel, &modifiers)?
        } else {
            let detail = self.detail(&image, &modifiers)?;
            let least_level = match modifiers.least_level {
                Some(level) => Some(self.float(level)?),
                None => None,
            };
            sampling.sample(&mut self.shader.b, offset.as_deref(), detail, least_level)
        };
        self.texel_result(inst, &results)
    }

    fn detail(&mut self, image: &Image, modifiers: &Modifiers) -> Result<Detail> {
        let axes = image.ty.axes();
        Ok(if let Some(level) = modifiers.level {
            Detail::Level(self.float(level)?)
        } else if let Some([x, y]) = modifiers.gradients {
            Detail::Gradients([
                self.words(x, Class::Float, axes)?,
                self.words(y, Class::Float, axes)?,
            ])
        } else if let Some(bias) = modifiers.bias {
            Detail::Bias(self.float(bias)?)
        } else {
            Detail::Implicit
        })
    }

    fn gather(
        &mut self,
        sampling: &Sampling,
        offset: Option<&[Value]>,
        channel: u32,
        modifiers: &Modifiers,
    ) -> Result<Values> {
        let ty = sampling.image.ty;
        ensure!(
            modifiers.bias.is_none() && modifiers.level.is_none(),
            "Direct3D gathers only from level 0"
        );
        ensure!(
            ty.axes() == 2 || ty.is_cube(),
            "only a 2D image or a cube can be gathered from"
        );
        let Some(offsets) = modifiers.offsets else {
            return Ok(sampling.gather(&mut self.shader.b, offset, channel));
        };
        let (_, offsets) = self.data(offsets)?;
        let are_words = offsets
            .iter()
            .all(|&offset| self.shader.b.ty(offset) == Type::I32);
        ensure!(
            !ty.is_cube() && offsets.len() == 8 && are_words,
            "a 2D gather takes four offsets of two 32-bit integers"
        );
        let footprints: Vec<Values> = offsets
            .chunks(2)
            .map(|offset| sampling.gather(&mut self.shader.b, Some(offset), channel))
            .collect();
        // Each offset picks the texel with the least coordinates, which a gather gives last.
        let mut results: Values = footprints.iter().map(|footprint| footprint[3]).collect();
        results.push(footprints[0][STATUS]);
        Ok(results)
    }
}
