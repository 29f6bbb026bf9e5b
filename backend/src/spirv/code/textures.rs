//! Texels of textures and typed buffers, and the sizes of resources.

use midend::interface::ResourceKind;
use midend::ir::{Inst, Operand, ResultShape, Type, Value};
use rspirv::spirv::{Capability, Dim, ImageFormat, ImageOperands, Op as Spv, StorageClass};

use super::Code;
use super::atomics::Target;
use super::handles::Descriptor;
use crate::spirv::images::Image;
use crate::spirv::resources::Aspect;
use crate::spirv::writer::{Id, Scalar, UINT, Words};

/// The result of `GetDimensions` that counts levels or samples.
const COUNT: usize = 3;

/// Direct3D's standard patterns, in sixteenths of a pixel from its centre. That of `n` samples
/// starts at index `n`. Vulkan's "Standard Sample Locations" are the same.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0],
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// The optional operands of an image instruction, which must be added in the order of their bits.
#[derive(Default)]
pub struct Optional {
    mask: u32,
    ids: Words,
}

impl Optional {
    pub fn add(&mut self, operand: ImageOperands, ids: &[Id]) {
        debug_assert!(operand.bits() > self.mask);
        self.mask |= operand.bits();
        self.ids.extend_from_slice(ids);
    }

    pub fn after(self, required: &[Id]) -> Words {
        let mut operands = Words::from_slice(required);
        if self.mask != 0 {
            operands.push(self.mask);
            operands.extend(self.ids);
        }
        operands
    }
}

impl Code<'_, '_> {
    pub(super) fn texture(&mut self, handle: Value) -> Option<(Descriptor, Image)> {
        let descriptor = self.descriptor(handle, Aspect::Contents)?;
        let image = descriptor.variable.image?;
        Some((descriptor, image))
    }

    /// Without the sampler that it may be combined with.
    pub(super) fn load_image(&mut self, descriptor: &Descriptor, image: Image) -> Id {
        let loaded = self.load_descriptor(descriptor);
        if !descriptor.variable.is_combined {
            return loaded;
        }
        let ty = image.declare(self.w);
        let bare = self.w.op(Spv::Image, ty, &[loaded]);
        self.derive(descriptor, bare)
    }

    /// The position of the texel that `inst` reads or writes. Adding its offsets here lets them
    /// vary.
    fn texel_position(&mut self, inst: Inst, image: Image) -> Id {
        let named = self.dfg.named(inst);
        if image.dim == Dim::DimSubpassData {
            return self.w.signed_constant(&[0, 0]);
        }
        if let Some(index) = named.get(Operand::Index) {
            return self.id(index);
        }
        let mut coordinates = self.ids_of(&named.all(Operand::Coordinate)[..image.coordinates()]);
        for (coordinate, &offset) in coordinates.iter_mut().zip(named.all(Operand::TexelOffset)) {
            if !self.is_absent(offset) && self.dfg.as_bits(offset) != Some(0) {
                let offset = self.id(offset);
                *coordinate = self.w.compute(Spv::IAdd, Type::I32, &[*coordinate, offset]);
            }
        }
        self.w.vector(Type::I32, &coordinates)
    }

    /// Gives `inst` the `len` channels that the first of `ops` reads, or if its status is used the
    /// second.
    pub(super) fn read_channels(
        &mut self,
        inst: Inst,
        ops: [Spv; 2],
        operands: &[Id],
        image: Image,
        len: usize,
    ) {
        let [plain, sparse] = ops;
        let ty = self.w.vector_type(image.scalar, len);
        let status = self.dfg[inst].results.get(ResultShape::STATUS);
        let channels = if self.live.is_used(status) {
            self.w.require(Capability::SparseResidency);
            let word = self.w.scalar_type(UINT);
            let pair_type = self.w.ty(Spv::TypeStruct, &[word, ty]);
            let pair = self.w.op(sparse, pair_type, operands);
            self.ids[status] = self.w.op(Spv::CompositeExtract, word, &[pair, 0]);
            self.w.op(Spv::CompositeExtract, ty, &[pair, 1])
        } else {
            self.w.op(plain, ty, operands)
        };
        self.define_components(inst, channels, image.scalar, len);
    }

    pub(super) fn texel_load(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let Some((descriptor, image)) = self.texture(named[Operand::Resource]) else {
            return;
        };
        let required = [
            self.load_image(&descriptor, image),
            self.texel_position(inst, image),
        ];
        let mut optional = Optional::default();
        if let Some(level) = named.get(Operand::Level) {
            if image.is_multisampled {
                optional.add(ImageOperands::SAMPLE, &[self.id(level)]);
            } else if !image.is_storage {
                optional.add(ImageOperands::LOD, &[self.id(level)]);
            }
        }
        if image.is_storage && image.has_format() && image.format == ImageFormat::Unknown {
            self.w.require(Capability::StorageImageReadWithoutFormat);
        }
        let ops = if image.is_storage {
            [Spv::ImageRead, Spv::ImageSparseRead]
        } else {
            [Spv::ImageFetch, Spv::ImageSparseFetch]
        };
        self.read_channels(inst, ops, &optional.after(&required), image, 4);
    }

    pub(super) fn texel_store(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let Some((descriptor, image)) = self.texture(named[Operand::Resource]) else {
            return;
        };
        if image.format == ImageFormat::Unknown {
            self.w.require(Capability::StorageImageWriteWithoutFormat);
        }
        let texel = self.vector(named.all(Operand::Value));
        let texel = self
            .w
            .convert(texel, Scalar::plain(self.dfg[inst].ty), image.scalar, 4);
        let required = [
            self.load_image(&descriptor, image),
            self.texel_position(inst, image),
            texel,
        ];
        let mut optional = Optional::default();
        if let Some(sample) = named.get(Operand::Sample) {
            optional.add(ImageOperands::SAMPLE, &[self.id(sample)]);
        }
        self.w.act(Spv::ImageWrite, &optional.after(&required));
    }

    /// A texel, for an atomic op.
    pub(super) fn texel_target(&mut self, handle: Value, coordinates: &[Value]) -> Option<Target> {
        use ImageFormat::*;
        let (descriptor, image) = self.texture(handle)?;
        if !matches!(image.format, R32i | R32ui | R32f | R64i | R64ui) {
            self.w.refuse(
                "in Vulkan an atomic operation needs a format of one channel of 32 or 64 bits",
            );
        }
        let operands = [
            self.address_of(&descriptor),
            self.vector(&coordinates[..image.coordinates()]),
            self.w.uint(0),
        ];
        let class = StorageClass::Image;
        let texel = self.w.scalar_type(image.scalar);
        let ty = self.w.pointer_type(class, texel);
        let pointer = self.w.op(Spv::ImageTexelPointer, ty, &operands);
        Some(Target {
            pointer: self.derive(&descriptor, pointer),
            class,
            scalar: image.scalar,
        })
    }

    pub(super) fn check_residency(&mut self, inst: Inst) {
        self.w.require(Capability::SparseResidency);
        let status = self.id(self.dfg.named(inst)[Operand::Status]);
        let is_resident = self
            .w
            .compute(Spv::ImageSparseTexelsResident, Type::I1, &[status]);
        self.define(inst, is_resident);
    }

    pub(super) fn dimensions(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let handle = named[Operand::Resource];
        let Some(descriptor) = self.descriptor(handle, Aspect::Contents) else {
            return;
        };
        let Some(image) = descriptor.variable.image else {
            let block = self.address_of(&descriptor);
            let mut len = self.w.compute(Spv::ArrayLength, Type::I32, &[block, 0]);
            if self.kind_of(handle) == Some(ResourceKind::RawBuffer) {
                len = self
                    .w
                    .with_constant(Spv::ShiftLeftLogical, Type::I32, len, 2);
            }
            return self.define(inst, len);
        };

        self.w.require(Capability::ImageQuery);
        let loaded = self.load_image(&descriptor, image);
        let has_levels = !image.is_storage && !image.is_multisampled && image.dim != Dim::DimBuffer;
        // The faces of a cube are not counted.
        let len = image.coordinates() - usize::from(image.dim == Dim::DimCube);
        let ty = self.w.vector_type(UINT, len);
        let size = if has_levels {
            let level = self.id(named[Operand::Level]);
            self.w.op(Spv::ImageQuerySizeLod, ty, &[loaded, level])
        } else {
            self.w.op(Spv::ImageQuerySize, ty, &[loaded])
        };
        self.define_components(inst, size, UINT, len);
        if self.is_used(inst, COUNT) {
            self.ids[self.dfg[inst].results.get(COUNT)] = match (image.is_multisampled, has_levels)
            {
                (true, _) => self.w.compute(Spv::ImageQuerySamples, Type::I32, &[loaded]),
                (false, true) => self.w.compute(Spv::ImageQueryLevels, Type::I32, &[loaded]),
                (false, false) => self.w.uint(1),
            };
        }
    }

    /// Vulkan cannot ask, so this takes the texture to have the standard pattern, as DXC does.
    pub(super) fn sample_position(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let Some((descriptor, image)) = self.texture(named[Operand::Resource]) else {
            return;
        };
        self.w.require(Capability::ImageQuery);
        let loaded = self.load_image(&descriptor, image);
        let count = self.w.compute(Spv::ImageQuerySamples, Type::I32, &[loaded]);
        let sample = self.id(named[Operand::Sample]);
        let tests = [
            self.w.compute(Spv::ULessThan, Type::I1, &[sample, count]),
            self.w.compare(
                Spv::ULessThanEqual,
                Type::I32,
                count,
                SAMPLE_POSITIONS.len() as u64 / 2,
            ),
        ];
        let is_listed = self.w.compute(Spv::LogicalAnd, Type::I1, &tests);
        let listed = self.w.compute(Spv::IAdd, Type::I32, &[count, sample]);
        let centre = self.w.uint(0);
        let index = self.w.select(Type::I32, is_listed, listed, centre);

        let float = Scalar::plain(Type::F32);
        let pair = self.w.vector_type(float, 2);
        let table = self.sample_positions(pair);
        let pointer = self.w.access(table, StorageClass::Private, &[index], pair);
        let position = self.w.op(Spv::Load, pair, &[pointer]);
        self.define_components(inst, position, float, 2);
    }

    fn sample_positions(&mut self, pair: Id) -> Id {
        let w = &mut *self.w;
        let table = *self.variables.sample_positions.get_or_insert_with(|| {
            let positions = SAMPLE_POSITIONS.map(|position| {
                let position = position.map(|axis| w.float(Type::F32, f64::from(axis) / 16.0));
                w.constant_of(Spv::ConstantComposite, pair, &position)
            });
            let array = w.array_type(pair, positions.len() as u32);
            let initializer = w.constant_of(Spv::ConstantComposite, array, &positions);
            w.variable(StorageClass::Private, array, Some(initializer))
        });
        w.mention(table, StorageClass::Private);
        table
    }
}
