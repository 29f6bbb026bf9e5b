//! Images: their types in Direct3D, their sizes, and single texels.

use midend::interface::{Component, Contents, ResourceClass, ResourceKind};
use midend::ir::{Flags, Op, Type, Value, Values};
use midend::math::Number;
use rspirv::spirv::{BuiltIn, Dim, ImageFormat, ImageOperands, Op as Spv};

use super::bits::resize;
use super::pointer::{Pointer, Root};
use super::resource::{VariableId, View};
use super::types::{ImageType, Kind};
use super::value::{Class, Item};
use super::{Translator, describe};
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

/// Where a load's status is among its results.
const STATUS: usize = 4;

/// Operands by which an access takes part in the memory model.
const COHERENT_TEXEL: ImageOperands = ImageOperands::NON_PRIVATE_TEXEL
    .union(ImageOperands::MAKE_TEXEL_AVAILABLE)
    .union(ImageOperands::MAKE_TEXEL_VISIBLE)
    .union(ImageOperands::VOLATILE_TEXEL);

/// How many channels a format has, and what they hold if the sampled type does not say.
#[rustfmt::skip]
fn channels(format: ImageFormat) -> (u8, Option<Component>) {
    use ImageFormat::*;
    let unorm = Some(Component::UNormF32);
    let snorm = Some(Component::SNormF32);
    match format {
        R32f | R16f | R32i | R16i | R8i | R32ui | R16ui | R8ui | R64ui | R64i => (1, None),
        Rg32f | Rg16f | Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => (2, None),
        R11fG11fB10f => (3, None),
        R16 | R8 => (1, unorm),                    R16Snorm | R8Snorm => (1, snorm),
        Rg16 | Rg8 => (2, unorm),                  Rg16Snorm | Rg8Snorm => (2, snorm),
        Rgba16 | Rgba8 | Rgb10A2 => (4, unorm),    Rgba16Snorm | Rgba8Snorm => (4, snorm),
        _ => (4, None),
    }
}

/// The resource that an image is. A cube that is not sampled is an array of its faces.
pub fn describe(image: ImageType) -> Result<(ResourceKind, Contents)> {
    use ResourceKind::*;
    let kinds = match (image.dim, image.is_multisampled) {
        (Dim::Dim2D | Dim::DimSubpassData, true) => [Texture2DMS, Texture2DMSArray],
        (Dim::Dim1D, false) => [Texture1D, Texture1DArray],
        (Dim::Dim2D | Dim::DimSubpassData, false) => [Texture2D, Texture2DArray],
        (Dim::DimCube, false) if image.is_storage => [Texture2DArray; 2],
        (Dim::DimCube, false) => [TextureCube, TextureCubeArray],
        (Dim::Dim3D, false) if !image.is_arrayed => [Texture3D; 2],
        (Dim::DimBuffer, false) if !image.is_arrayed => [TypedBuffer; 2],
        (dim, _) => refuse!("Direct3D has no such image of {dim:?}"),
    };
    let (count, normalized) = if image.is_storage {
        channels(image.format)
    } else {
        (4, None)
    };
    let component = normalized
        .filter(|_| image.sampled.ty == Type::F32)
        .unwrap_or(describe::component(image.sampled));
    let count = if image.sampled.ty == Type::I64 {
        1
    } else {
        count
    };
    Ok((
        kinds[usize::from(image.is_arrayed)],
        Contents::Texels {
            component,
            count,
            samples: 0,
        },
    ))
}

#[derive(Clone, Copy)]
pub struct Image {
    pub ty: ImageType,
    pub handle: Value,
    variable: VariableId,
    class: ResourceClass,
}

impl Image {
    /// How many coordinates pick a point, its layer aside.
    pub fn axes(&self) -> usize {
        match self.ty.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub fn is_cube(&self) -> bool {
        self.ty.dim == Dim::DimCube
    }

    fn has_levels(&self) -> bool {
        !(self.ty.is_storage || self.ty.is_multisampled || self.ty.dim == Dim::DimBuffer)
    }
}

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

impl Translator<'_> {
    /// The image that some leaves start with.
    pub(super) fn image(&mut self, leaves: &[Value]) -> Result<Image> {
        let (variable, Kind::Image(ty) | Kind::SampledImage(ty)) = self.variable_of(leaves[0])?
        else {
            refuse!("this is not an image");
        };
        let (handle, class) = self.handle(variable, View::Contents, leaves[1])?;
        Ok(Image {
            ty,
            handle,
            variable,
            class,
        })
    }

    fn image_operand(&mut self, id: Id) -> Result<Image> {
        let (ty, leaves) = self.data(id)?;
        ensure!(
            matches!(self.types[ty].kind, Kind::Image(_) | Kind::SampledImage(_)),
            "%{id} must be an image"
        );
        self.image(&leaves)
    }

    pub(super) fn image_op(&mut self, inst: &Instruction) -> Result<Values> {
        use Spv::*;
        match inst.op {
            ImageFetch | ImageRead | ImageSparseFetch | ImageSparseRead => self.read_texel(inst),
            ImageWrite => self.write_texel(inst),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => {
                self.query_size(inst)
            }
            ImageSparseTexelsResident => {
                self.componentwise(inst.operands, Class::Int, |b, [code]| {
                    midend::math::is_nonzero(b, code)
                })
            }
            ImageQueryFormat | ImageQueryOrder => super::unsupported(inst.op),
            _ => self.sample(inst),
        }
    }

    fn query_size(&mut self, inst: &Instruction) -> Result<Values> {
        let image = self.image_operand(inst.operands[0])?;
        let ty = self.result_scalar(inst, Class::Int)?;
        let level = match inst.op {
            _ if !image.has_levels() => self.b.absent(Type::I32),
            Spv::ImageQuerySizeLod => self.word(inst.operands[1])?,
            _ => self.b.i32(0),
        };
        let mut sizes = self.b.emit(Op::GetDimensions, &[image.handle, level]);
        if image.is_cube() && image.ty.is_storage {
            sizes[2] = self.b.op_imm(Op::UDiv, sizes[2], 6);
        }
        let axes = image.axes() - usize::from(image.is_cube()) + usize::from(image.ty.is_arrayed);
        let one = [self.b.i32(1)];
        let wanted = match inst.op {
            Spv::ImageQueryLevels if image.has_levels() => &sizes[3..],
            Spv::ImageQuerySamples if image.ty.is_multisampled => &sizes[3..],
            Spv::ImageQueryLevels | Spv::ImageQuerySamples => &one,
            _ => &sizes[..axes],
        };
        Ok(wanted
            .iter()
            .map(|&size| resize(&mut self.b, size, Number::Unsigned, ty))
            .collect())
    }

    /// The coordinates of a texel. An offset is added here, where Direct3D puts no limit on it.
    fn texel_coordinates(
        &mut self,
        image: &Image,
        id: Id,
        offset: Option<Id>,
    ) -> Result<[Value; 3]> {
        ensure!(
            !image.is_cube() || image.ty.is_storage,
            "a sampled cube has no single texels to read"
        );
        let mut coordinates = self.words(
            id,
            Class::Int,
            (image.axes() + usize::from(image.ty.is_arrayed)).min(3),
        )?;
        let mut offsets = offset
            .map(|offset| self.words(offset, Class::Int, image.axes()))
            .transpose()?;
        if image.ty.dim == Dim::DimSubpassData {
            let pixel = |axis| {
                self.built_in(BuiltIn::FragCoord, axis)
                    .map(|at| self.b.op_as(Op::FToS, Type::I32, &[at]))
            };
            offsets = Some((0..2).map(pixel).collect::<Result<_>>()?);
        }
        for (coordinate, offset) in coordinates.iter_mut().zip(offsets.into_iter().flatten()) {
            *coordinate = self.b.op(Op::Add, &[*coordinate, offset]);
        }
        Ok(std::array::from_fn(|axis| {
            coordinates
                .get(axis)
                .copied()
                .unwrap_or_else(|| self.b.absent(Type::I32))
        }))
    }

    /// An image with the modifiers and the coordinates of an access to one of its texels.
    fn texel(&mut self, ids: &[Id], modifiers: &[u32]) -> Result<(Image, Modifiers, [Value; 3])> {
        let image = self.image_operand(ids[0])?;
        let modifiers = Modifiers::new(modifiers)?;
        if modifiers.is_coherent {
            self.make_coherent(image.variable)?;
        }
        let coordinates = self.texel_coordinates(&image, ids[1], modifiers.offset)?;
        Ok((image, modifiers, coordinates))
    }

    fn word_or_zero(&mut self, id: Option<Id>) -> Result<Value> {
        if let Some(id) = id {
            self.word(id)
        } else {
            Ok(self.b.i32(0))
        }
    }

    fn read_texel(&mut self, inst: &Instruction) -> Result<Values> {
        let (image, modifiers, [x, y, z]) = self.texel(inst.operands, &inst.operands[2..])?;
        let ty = image.ty.sampled.ty;
        let absent = self.b.absent(Type::I32);
        let level = match (image.ty.is_multisampled, image.has_levels()) {
            (true, _) => self.word_or_zero(modifiers.sample)?,
            (_, true) => self.word_or_zero(modifiers.level)?,
            _ => absent,
        };
        let flags = if modifiers.is_volatile {
            Flags::VOLATILE
        } else {
            self.load_flags(image.variable, image.class)
        };
        let mut results = self.with_flags(flags, |this| match image.ty.dim {
            Dim::DimBuffer => this.b.emit_as(Op::BufferLoad, ty, &[image.handle, x]),
            _ => this.b.emit_as(
                Op::TextureLoad,
                ty,
                &[image.handle, level, x, y, z, absent, absent, absent],
            ),
        });
        // The channels that a format lacks read as 0, 0, 0, 1.
        if let (_, Contents::Texels { count, .. }) = describe(image.ty)? {
            let zero = self.b.int(ty, 0);
            let one = if ty.is_float() {
                self.b.float(ty, 1.0)
            } else {
                self.b.int(ty, 1)
            };
            results[count.into()..STATUS].copy_from_slice(&[zero, zero, zero, one][count.into()..]);
        }
        self.texel_result(inst, &results)
    }

    /// What an instruction gives for the four values and the status of a load, a sample or a gather.
    pub(super) fn texel_result(&mut self, inst: &Instruction, results: &[Value]) -> Result<Values> {
        let mut ty = self.ty(inst.ty)?;
        let mut leaves = Values::new();
        if let [_, texel] = self.types.members(ty) {
            ty = texel.ty;
            // Direct3D wants a status tested straight from its load, so the residency code is the test's outcome.
            let is_resident = self.b.op(Op::CheckAccessFullyMapped, &[results[STATUS]]);
            leaves.push(self.b.op_as(Op::ZExt, Type::I32, &[is_resident]));
        }
        let data = self.types[ty];
        let from = self.b.ty(results[0]);
        let Some(scalar) = data
            .scalar
            .filter(|scalar| Class::of(scalar.ty) == Class::of(from))
        else {
            refuse!("its result does not have the image's sampled type");
        };
        let number = scalar.number();
        leaves.extend(
            results[..STATUS]
                .iter()
                .take(data.leaves as usize)
                .map(|&value| resize(&mut self.b, value, number, scalar.ty)),
        );
        Ok(leaves)
    }

    fn write_texel(&mut self, inst: &Instruction) -> Result<Values> {
        let (image, modifiers, coordinates) = self.texel(inst.operands, &inst.operands[3..])?;
        ensure!(
            image.class == ResourceClass::Uav,
            "only a storage image can be written"
        );
        let sampled = image.ty.sampled;
        let texel = self.numbers(inst.operands[2], Class::of(sampled.ty))?;
        let (op, axes) = match image.ty {
            ImageType {
                dim: Dim::DimBuffer,
                ..
            } => (Op::BufferStore, 1),
            ImageType {
                is_multisampled: true,
                ..
            } => (Op::TextureStoreSample, 3),
            _ => (Op::TextureStore, 3),
        };
        let mut operands = Values::from_slice(&[image.handle]);
        operands.extend_from_slice(&coordinates[..axes]);
        operands.extend(
            texel
                .iter()
                .cycle()
                .take(4)
                .map(|&value| resize(&mut self.b, value, sampled.number(), sampled.ty)),
        );
        if op == Op::TextureStoreSample {
            operands.push(self.word_or_zero(modifiers.sample)?);
        }
        let is_volatile = modifiers.is_volatile || self.is_volatile(image.variable);
        let flags = if is_volatile {
            Flags::VOLATILE
        } else {
            Flags::empty()
        };
        Ok(self.with_flags(flags, |this| this.b.emit(op, &operands)))
    }

    pub(super) fn texel_pointer(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.pointer(inst.operands[0])?;
        ensure!(
            matches!(self.types[pointer.ty].kind, Kind::Image(_)),
            "%{} must point to an image",
            inst.operands[0]
        );
        let leaves = self.load(pointer)?;
        let image = self.image(&leaves)?;
        let ty = self.pointee(inst)?;
        ensure!(
            !image.ty.is_multisampled,
            "Direct3D has no atomic operations on multisampled images"
        );
        let holds_it = self.types[ty]
            .scalar
            .is_some_and(|scalar| scalar.ty == image.ty.sampled.ty);
        ensure!(
            holds_it,
            "its result must point to the image's sampled type"
        );
        // An image without a format can take atomics only if it has one channel.
        if let Some(resource) = self.writable_type(image.variable)
            && let Contents::Texels { count, .. } = &mut resource.contents
        {
            *count = 1;
        }
        let coordinates = self.texel_coordinates(&image, inst.operands[1], None)?;
        Ok(self.point(Pointer::new(
            ty,
            Root::Texel([leaves[0], leaves[1]], coordinates),
        )))
    }
}
