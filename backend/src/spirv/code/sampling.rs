//! The ops that look into a texture through a sampler.

use midend::ir::{Inst, Named, Op, Operand, Type, Value};
use rspirv::spirv::{Capability, Decoration, ImageOperands, Op as Spv};
use smallvec::SmallVec;

use super::Code;
use super::handles::Descriptor;
use super::textures::Optional;
use crate::spirv::images::Image;
use crate::spirv::resources::Aspect;
use crate::spirv::survey::Source;
use crate::spirv::writer::{Id, Scalar, Words};

/// The instruction for a sample or a gather, and its twin that also gives a status.
fn instructions(op: Op) -> Option<[Spv; 2]> {
    Some(match op {
        Op::Sample | Op::SampleBias => [
            Spv::ImageSampleImplicitLod,
            Spv::ImageSparseSampleImplicitLod,
        ],
        Op::SampleLevel | Op::SampleGrad => [
            Spv::ImageSampleExplicitLod,
            Spv::ImageSparseSampleExplicitLod,
        ],
        Op::SampleCmp | Op::SampleCmpBias => [
            Spv::ImageSampleDrefImplicitLod,
            Spv::ImageSparseSampleDrefImplicitLod,
        ],
        Op::SampleCmpLevel | Op::SampleCmpLevelZero | Op::SampleCmpGrad => [
            Spv::ImageSampleDrefExplicitLod,
            Spv::ImageSparseSampleDrefExplicitLod,
        ],
        Op::Gather => [Spv::ImageGather, Spv::ImageSparseGather],
        Op::GatherCmp => [Spv::ImageDrefGather, Spv::ImageSparseDrefGather],
        _ => return None,
    })
}

impl Code<'_, '_> {
    pub(super) fn sample(&mut self, inst: Inst) {
        let op = self.dfg[inst].op;
        let named = self.dfg.named(inst);
        let Some((texture, image)) = self.texture(named[Operand::Resource]) else {
            return;
        };
        let Some(sampled) = self.sampled_image(&texture, image, named[Operand::Sampler]) else {
            return;
        };
        if op == Op::CalculateLod {
            return self.level_of_detail(inst, sampled, image);
        }
        let Some(ops) = instructions(op) else {
            self.unsupported(op);
            return;
        };

        let position = self.vector(&named.all(Operand::Coordinate)[..image.coordinates()]);
        let mut required = Words::from_slice(&[sampled, position]);
        let channel = named
            .get(Operand::Channel)
            .map(|channel| self.immediate(channel, "a gather's channel"));
        let reference = named.get(Operand::Reference);
        match (reference, channel) {
            (Some(_), Some(1..)) => self
                .w
                .refuse("Vulkan compares only the red channel of a texture"),
            (Some(reference), _) => required.push(self.id(reference)),
            (None, Some(channel)) => required.push(self.w.uint(channel)),
            (None, None) => {}
        }
        if reference.is_some() && !image.scalar.ty.is_float() {
            self.w
                .refuse("a texture of integers cannot be sampled with a comparison");
        }
        let operands = self.optional_operands(op, named, image).after(&required);
        let len = if reference.is_some() && channel.is_none() {
            1
        } else {
            4
        };
        self.read_channels(inst, ops, &operands, image, len);
    }

    fn sampled_image(&mut self, texture: &Descriptor, image: Image, sampler: Value) -> Option<Id> {
        if let Some((sampler, _)) = Source::of(self.dfg, sampler)
            && self.resources.descriptor(sampler).is_combined
        {
            if !texture.variable.is_combined
                || self.resources.slot(sampler) != self.resources.slot(texture.source)
            {
                self.w.refuse(
                    "a combined sampler can be used only with the texture that shares its binding",
                );
            }
            return Some(self.load_descriptor(texture));
        }
        let sampler = self.descriptor(sampler, Aspect::Contents)?;
        let parts = [
            self.load_image(texture, image),
            self.load_descriptor(&sampler),
        ];
        let bare = image.declare(self.w);
        let ty = self.w.ty(Spv::TypeSampledImage, &[bare]);
        let sampled = self.w.op(Spv::SampledImage, ty, &parts);
        if texture.is_non_uniform || sampler.is_non_uniform {
            self.w.decorate(sampled, Decoration::NonUniform, &[]);
        }
        Some(sampled)
    }

    fn optional_operands(&mut self, op: Op, named: Named<Value>, image: Image) -> Optional {
        let mut optional = Optional::default();
        if let Some(bias) = named.get(Operand::Bias) {
            optional.add(ImageOperands::BIAS, &[self.id(bias)]);
        }
        if let Some(level) = named.get(Operand::Level) {
            optional.add(ImageOperands::LOD, &[self.id(level)]);
        } else if op == Op::SampleCmpLevelZero {
            optional.add(ImageOperands::LOD, &[self.w.float(Type::F32, 0.0)]);
        }
        if named.get(Operand::Ddx).is_some() {
            let gradients = [Operand::Ddx, Operand::Ddy]
                .map(|role| self.vector(&named.all(role)[..image.axes()]));
            optional.add(ImageOperands::GRAD, &gradients);
        }
        self.add_offset(&mut optional, named);
        // No level is below zero anyway, and a clamp needs a feature.
        if let Some(clamp) = named.get(Operand::Clamp)
            && !self.is_absent(clamp)
            && self.dfg.as_bits(clamp) != Some(0)
        {
            self.w.require(Capability::MinLod);
            optional.add(ImageOperands::MIN_LOD, &[self.id(clamp)]);
        }
        optional
    }

    fn add_offset(&mut self, optional: &mut Optional, named: Named<Value>) {
        let is_gather = named.get(Operand::GatherOffset).is_some();
        let role = if is_gather {
            Operand::GatherOffset
        } else {
            Operand::TexelOffset
        };
        let given = named.all(role);
        let offsets = &given[..given.partition_point(|&offset| !self.is_absent(offset))];
        if is_gather && !self.dfg.are_constants(offsets) {
            self.w.require(Capability::ImageGatherExtended);
            return optional.add(ImageOperands::OFFSET, &[self.vector(offsets)]);
        }
        let texels = offsets
            .iter()
            .map(|&offset| self.immediate(offset, "a sample's offset").cast_signed());
        let texels: SmallVec<[i32; 3]> = texels.collect();
        if texels.iter().any(|&texels| texels != 0) {
            optional.add(
                ImageOperands::CONST_OFFSET,
                &[self.w.signed_constant(&texels)],
            );
        }
    }

    fn level_of_detail(&mut self, inst: Inst, sampled: Id, image: Image) {
        let named = self.dfg.named(inst);
        self.w.require(Capability::ImageQuery);
        let position = self.vector(&named.all(Operand::Coordinate)[..image.axes()]);
        let pair = self.w.vector_type(Scalar::plain(Type::F32), 2);
        let levels = self.w.op(Spv::ImageQueryLod, pair, &[sampled, position]);
        let is_clamped =
            self.immediate(named[Operand::IsClamped], "whether a level is clamped") != 0;
        let level = self
            .w
            .component(Type::F32, levels, 2, usize::from(!is_clamped));
        self.define(inst, level);
    }
}
