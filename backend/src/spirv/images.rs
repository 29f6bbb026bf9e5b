//! The types of textures, typed buffers and subpass inputs.

use midend::interface::{Component, Contents, ResourceClass, ResourceKind, ResourceType};
use midend::ir::Type;
use rspirv::spirv::{Capability, Dim, ImageFormat, Op as Spv};

use super::writer::{Id, Scalar, Writer};

/// The operand of `OpTypeImage` that leaves open whether it holds depths.
const MAY_BE_DEPTH: u32 = 2;

/// An `OpTypeImage`.
#[derive(Clone, Copy)]
pub struct Image {
    /// What its channels are read as.
    pub scalar: Scalar,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    /// Whether it is read and written without a sampler.
    pub is_storage: bool,
    pub format: ImageFormat,
}

impl Image {
    /// With no format so far.
    pub fn of(ty: ResourceType) -> Option<Self> {
        use ResourceKind::*;
        let Contents::Texels { component, .. } = ty.contents else {
            return None;
        };
        let dim = match ty.kind {
            Texture1D | Texture1DArray => Dim::Dim1D,
            Texture2D | Texture2DArray | Texture2DMS | Texture2DMSArray => Dim::Dim2D,
            Texture3D => Dim::Dim3D,
            TextureCube | TextureCubeArray => Dim::DimCube,
            TypedBuffer => Dim::DimBuffer,
            RawBuffer
            | StructuredBuffer
            | CBuffer
            | Sampler
            | TBuffer
            | AccelerationStructure
            | FeedbackTexture2D
            | FeedbackTexture2DArray => return None,
        };
        // Vulkan reads channels as 32 bits, or as integers of 64.
        let stored = match component.storage() {
            Type::I64 => Type::I64,
            ty if ty.is_float() => Type::F32,
            _ => Type::I32,
        };
        Some(Self {
            scalar: Scalar {
                ty: stored,
                is_signed: component.is_signed(),
            },
            dim,
            is_arrayed: matches!(
                ty.kind,
                Texture1DArray | Texture2DArray | Texture2DMSArray | TextureCubeArray
            ),
            is_multisampled: ty.kind.is_multisampled(),
            is_storage: ty.class == ResourceClass::Uav,
            format: ImageFormat::Unknown,
        })
    }

    /// The length of a gradient or an offset.
    pub fn axes(self) -> usize {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub fn coordinates(self) -> usize {
        self.axes() + usize::from(self.is_arrayed)
    }

    /// Whether its type says what format it has.
    pub fn has_format(self) -> bool {
        self.dim == Dim::DimBuffer || self.is_storage && self.dim != Dim::DimSubpassData
    }

    pub fn declare(self, w: &mut Writer) -> Id {
        self.require_capabilities(w);
        let operands = [
            w.scalar_type(self.scalar),
            self.dim as u32,
            MAY_BE_DEPTH,
            self.is_arrayed.into(),
            self.is_multisampled.into(),
            if self.is_storage { 2 } else { 1 },
            self.format as u32,
        ];
        w.ty(Spv::TypeImage, &operands)
    }

    fn require_capabilities(self, w: &mut Writer) {
        match self.dim {
            Dim::Dim1D if self.is_storage => w.require(Capability::Image1D),
            Dim::Dim1D => w.require(Capability::Sampled1D),
            Dim::DimBuffer if self.is_storage => w.require(Capability::ImageBuffer),
            Dim::DimBuffer => w.require(Capability::SampledBuffer),
            Dim::DimCube if self.is_arrayed => w.require(Capability::SampledCubeArray),
            Dim::DimSubpassData => w.require(Capability::InputAttachment),
            _ if self.is_storage && self.is_multisampled => {
                w.require(Capability::StorageImageMultisample);
                if self.is_arrayed {
                    w.require(Capability::ImageMSArray);
                }
            }
            _ => {}
        }
        if self.scalar.ty == Type::I64 {
            w.require(Capability::Int64ImageEXT);
        }
        let Some((scalar, is_extended)) = traits(self.format) else {
            return;
        };
        if scalar != self.scalar {
            w.refuse(format!(
                "the format {:?} does not suit this type of texel",
                self.format
            ));
        }
        if is_extended {
            w.require(Capability::StorageImageExtendedFormats);
        }
    }
}

/// What a format is read as, and whether it is one of the extended formats. The first is the table
/// "Image Format and Type Matching" of the Vulkan specification.
fn traits(format: ImageFormat) -> Option<(Scalar, bool)> {
    use ImageFormat::*;
    let signed = |ty| Scalar {
        ty,
        is_signed: true,
    };
    let float = Scalar::plain(Type::F32);
    let uint = Scalar::plain(Type::I32);
    Some(match format {
        Unknown => return None,
        Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm => (float, false),
        Rg32f | Rg16f | R11fG11fB10f | R16f | Rgba16 | Rgb10A2 | Rg16 | Rg8 | R16 | R8
        | Rgba16Snorm | Rg16Snorm | Rg8Snorm | R16Snorm | R8Snorm => (float, true),
        Rgba32i | Rgba16i | Rgba8i | R32i => (signed(Type::I32), false),
        Rg32i | Rg16i | Rg8i | R16i | R8i => (signed(Type::I32), true),
        Rgba32ui | Rgba16ui | Rgba8ui | R32ui => (uint, false),
        Rgb10a2ui | Rg32ui | Rg16ui | Rg8ui | R16ui | R8ui => (uint, true),
        R64i => (signed(Type::I64), false),
        R64ui => (Scalar::plain(Type::I64), false),
    })
}

/// The format that DXC takes `count` channels of `component` to mean.
pub fn inferred_format(component: Component, count: u8, native_16bit: bool) -> ImageFormat {
    use Component::*;
    use ImageFormat::*;
    let [one, two, four] = match component {
        _ if native_16bit && component.storage().bits() == 16 => [Unknown; 3],
        I16 => [R16i, Rg16i, Rgba16i],
        U16 => [R16ui, Rg16ui, Rgba16ui],
        F16 | SNormF16 | UNormF16 => [R16f, Rg16f, Rgba16f],
        I32 => [R32i, Rg32i, Rgba32i],
        U32 => [R32ui, Rg32ui, Rgba32ui],
        F32 | SNormF32 | UNormF32 => [R32f, Rg32f, Rgba32f],
        I64 => [R64i, Unknown, Unknown],
        U64 => [R64ui, Unknown, Unknown],
        Bool | F64 | SNormF64 | UNormF64 | PackedI8 | PackedU8 => [Unknown; 3],
    };
    match count {
        1 => one,
        2 => two,
        4 => four,
        _ => Unknown,
    }
}
