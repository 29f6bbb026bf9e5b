//! Images: their sizes, and single texels.

use midend::ir::{Flags, Op, Type, Value, Values};
use midend::math::{self, Number};
use rspirv::spirv::{BuiltIn, Dim, ImageOperands, Op as Spv};

use super::Translator;
use super::value::{Class, Item};
use crate::error::Result;
use crate::memory::TypeLayout;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::functions::bits::resize;
use crate::vulkan::{Image, Kind, STATUS};

/// Operands by which an access takes part in the memory model.
const COHERENT_TEXEL: ImageOperands = ImageOperands::NON_PRIVATE_TEXEL
    .union(ImageOperands::MAKE_TEXEL_AVAILABLE)
    .union(ImageOperands::MAKE_TEXEL_VISIBLE)
    .union(ImageOperands::VOLATILE_TEXEL);

/// The ids of an instruction's optional operands.
#[derive(Default)]
pub struct Modifiers {
    pub bias: Option<Id>,
    pub level: Option<Id>,
    pub gradients: Option<[Id; 2]>,
    pub offset: Option<Id>,
    /// One offset for each texel of a gather.
    pub offsets: Option<Id>,
    sample: Option<Id>,
    pub least_level: Option<Id>,
    is_coherent: bool,
    is_volatile: bool,
}

impl Modifiers {
    /// `SignExtend` and `ZeroExtend` must agree with the view's format, which decides in Direct3D.
    pub fn new(words: &[u32]) -> Result<Self> {
        let Some((&mask, ids)) = words.split_first() else {
            return Ok(Self::default());
        };
        let mask = ImageOperands::from_bits(mask)
            .ok_or_else(|| fault!("the image operands {mask:#x} are not supported"))?;
        let mut ids = ids.iter().copied();
        let mut take = |flags| mask.intersects(flags).then(|| ids.next().unwrap_or(0));
        let mut modifiers = Self {
            bias: take(ImageOperands::BIAS),
            level: take(ImageOperands::LOD),
            gradients: take(ImageOperands::GRAD)
                .zip(take(ImageOperands::GRAD))
                .map(Into::into),
            offset: take(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET),
            offsets: take(ImageOperands::CONST_OFFSETS),
            sample: take(ImageOperands::SAMPLE),
            least_level: take(ImageOperands::MIN_LOD),
            is_coherent: mask.intersects(COHERENT_TEXEL),
            is_volatile: mask.contains(ImageOperands::VOLATILE_TEXEL),
        };
        // Direct3D's coherence has the widest scope, whatever these name.
        take(ImageOperands::MAKE_TEXEL_AVAILABLE);
        take(ImageOperands::MAKE_TEXEL_VISIBLE);
        modifiers.offsets = modifiers.offsets.or(take(ImageOperands::OFFSETS));
        Ok(modifiers)
    }
}

/// An access to one texel.
struct Access {
    image: Image,
    coordinates: Values,
    /// The mip level or the sample.
    level: Option<Value>,
    flags: Flags,
}

impl Translator<'_> {
    fn image_operand(&mut self, id: Id) -> Result<Image> {
        let (ty, leaves) = self.data(id)?;
        ensure!(
            matches!(
                self.shader.types[ty].kind,
                Kind::Image(_) | Kind::SampledImage(_)
            ),
            "%{id} must be an image"
        );
        self.shader.image(&leaves)
    }

    pub(super) fn is_resident(&mut self, inst: &Instruction) -> Result<Values> {
        self.componentwise(inst.operands, Class::Int, |b, [code]| {
            math::is_nonzero(b, code)
        })
    }

    pub(super) fn query_size(&mut self, inst: &Instruction) -> Result<Values> {
        let image = self.image_operand(inst.operands[0])?;
        let ty = self.result_scalar(inst, Class::Int)?;
        let level = if inst.op == Spv::ImageQuerySizeLod {
            Some(self.word(inst.operands[1])?)
        } else {
            None
        };
        let sizes = self.shader.image_sizes(&image, level);
        let wanted = match inst.op {
            Spv::ImageQueryLevels => Values::from_slice(&[sizes.levels]),
            Spv::ImageQuerySamples => Values::from_slice(&[sizes.samples]),
            _ => sizes.extent.into_iter().chain(sizes.layers).collect(),
        };
        Ok(wanted
            .into_iter()
            .map(|size| resize(&mut self.shader.b, size, Number::Unsigned, ty))
            .collect())
    }

    /// The coordinates of a texel. An offset is added here, where Direct3D puts no limit on it.
    fn texel_coordinates(&mut self, image: &Image, id: Id, offset: Option<Id>) -> Result<Values> {
        let ty = image.ty;
        ensure!(
            !ty.is_cube() || ty.is_storage,
            "a sampled cube has no single texels to read"
        );
        let count = (ty.axes() + usize::from(ty.is_arrayed)).min(3);
        let mut coordinates = self.words(id, Class::Int, count)?;
        let mut offsets = Values::new();
        if ty.dim == Dim::DimSubpassData {
            for axis in 0..2 {
                let position = self.shader.built_in(BuiltIn::FragCoord, axis)?;
                offsets.push(self.shader.b.op_as(Op::FToS, Type::I32, &[position]));
            }
        } else if let Some(offset) = offset {
            offsets = self.words(offset, Class::Int, ty.axes())?;
        }
        for (coordinate, offset) in coordinates.iter_mut().zip(offsets) {
            *coordinate = self.shader.b.op(Op::Add, &[*coordinate, offset]);
        }
        Ok(coordinates)
    }

    fn access(&mut self, image: Id, coordinates: Id, modifiers: &[u32]) -> Result<Access> {
        let image = self.image_operand(image)?;
        let modifiers = Modifiers::new(modifiers)?;
        if modifiers.is_coherent {
            self.shader.make_coherent(image.variable)?;
        }
        let coordinates = self.texel_coordinates(&image, coordinates, modifiers.offset)?;
        let level = if image.ty.is_multisampled {
            modifiers.sample
        } else {
            modifiers.level
        };
        let level = match level {
            Some(level) => Some(self.word(level)?),
            None => None,
        };
        let flags = if modifiers.is_volatile {
            Flags::VOLATILE
        } else {
            Flags::empty()
        };
        Ok(Access {
            image,
            coordinates,
            level,
            flags,
        })
    }

    pub(super) fn read_texel(&mut self, inst: &Instruction) -> Result<Values> {
        let ids = inst.operands;
        let Access {
            image,
            coordinates,
            level,
            flags,
        } = self.access(ids[0], ids[1], &ids[2..])?;
        let results = self.shader.with_flags(flags, |shader| {
            shader.read_texel(&image, &coordinates, level)
        });
        self.texel_result(inst, &results)
    }

    /// What an instruction gives for the four values and the status of a load, a sample or a
    /// gather.
    pub(super) fn texel_result(&mut self, inst: &Instruction, results: &[Value]) -> Result<Values> {
        let mut ty = self.ty(inst.ty)?;
        let mut leaves = Values::new();
        if let [_, texel] = self.shader.types.members(ty) {
            ty = texel.ty;
            // Direct3D wants a status tested straight from its load, so the residency code is the
            // test's outcome.
            let is_resident = self
                .shader
                .b
                .op(Op::CheckAccessFullyMapped, &[results[STATUS]]);
            leaves.push(self.shader.b.op_as(Op::ZExt, Type::I32, &[is_resident]));
        }
        let data = self.shader.types[ty];
        let class = Class::of(self.shader.b.ty(results[0]));
        let Some(scalar) = data.scalar().filter(|scalar| Class::of(scalar.ty) == class) else {
            refuse!("its result does not have the image's sampled type");
        };
        for &value in results[..STATUS].iter().take(data.leaves as usize) {
            leaves.push(scalar.resize(&mut self.shader.b, value, scalar.ty));
        }
        Ok(leaves)
    }

    pub(super) fn write_texel(&mut self, inst: &Instruction) -> Result {
        let ids = inst.operands;
        let Access {
            image,
            coordinates,
            level,
            flags,
        } = self.access(ids[0], ids[1], &ids[3..])?;
        let texel = self.numbers(ids[2], Class::of(image.ty.sampled.ty))?;
        self.shader.with_flags(flags, |shader| {
            shader.write_texel(&image, &coordinates, level, &texel)
        })
    }

    pub(super) fn texel_pointer(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.pointer(inst.operands[0])?;
        ensure!(
            matches!(self.shader.types[pointer.ty].kind, Kind::Image(_)),
            "%{} must point to an image",
            inst.operands[0]
        );
        let leaves = self.shader.load(pointer)?;
        let image = self.shader.image(&leaves)?;
        let ty = self.pointee(inst)?;
        let kind = self.shader.types[ty].kind;
        let holds_it = matches!(kind, Kind::Scalar(scalar) if scalar.ty == image.ty.sampled.ty);
        ensure!(
            holds_it,
            "its result must point to the image's sampled type"
        );
        let coordinates = self.texel_coordinates(&image, inst.operands[1], None)?;
        let place = self.shader.texel_place(&leaves, &coordinates, ty)?;
        Ok(self.point(place))
    }
}
