//! Bindings, in the numbers of `d3dcommon.h`.

use backend::reflection::{Binding, Contents};
use midend::interface::{Component, ResourceClass, ResourceFlags, ResourceKind};

use super::descriptions::BindingDescription;
use super::text::Text;

/// All but its name.
pub fn describe(binding: &Binding) -> BindingDescription {
    // As in FXC, only constant buffers count an unbounded array as all ones.
    let unbounded = match binding.class {
        ResourceClass::CBuffer => u32::MAX,
        ResourceClass::Sampler | ResourceClass::Srv | ResourceClass::Uav => 0,
    };
    BindingDescription {
        name: Text::NULL,
        kind: input_type(binding),
        register: binding.register.unwrap_or(u32::MAX),
        count: binding.count.unwrap_or(unbounded),
        flags: flags(binding),
        return_type: return_type(binding),
        dimension: dimension(binding.kind),
        samples: samples(binding),
        space: binding.space.unwrap_or(u32::MAX),
        id: binding.id,
    }
}

/// `D3D_SHADER_INPUT_TYPE`. DXC never gives the two for appending and consuming.
fn input_type(binding: &Binding) -> u32 {
    use ResourceKind::*;
    let writes = binding.class == ResourceClass::Uav;
    match binding.kind {
        CBuffer => 0,
        TBuffer => 1,
        Sampler => 3,
        Texture1D | Texture2D | Texture2DMS | Texture3D | TextureCube | Texture1DArray
        | Texture2DArray | Texture2DMSArray | TextureCubeArray | TypedBuffer => {
            if writes {
                4
            } else {
                2
            }
        }
        StructuredBuffer if binding.has_counter => 11,
        StructuredBuffer if writes => 6,
        StructuredBuffer => 5,
        RawBuffer if writes => 8,
        RawBuffer => 7,
        AccelerationStructure => 12,
        FeedbackTexture2D | FeedbackTexture2DArray => 13,
    }
}

/// `D3D_SHADER_INPUT_FLAGS`.
fn flags(binding: &Binding) -> u32 {
    const USER_PACKED: u32 = 1;
    const COMPARISON_SAMPLER: u32 = 2;
    const COMPONENTS_SHIFT: u32 = 2;
    match binding.contents {
        Contents::Constants { .. } => USER_PACKED,
        Contents::Texels {
            count: count @ 1..=4,
            is_vector: true,
            ..
        } => (count - 1) << COMPONENTS_SHIFT,
        _ if binding.flags.contains(ResourceFlags::COMPARISON_SAMPLER) => COMPARISON_SAMPLER,
        _ => 0,
    }
}

/// `D3D_RESOURCE_RETURN_TYPE`.
fn return_type(binding: &Binding) -> u32 {
    use Component::*;
    if let ResourceKind::CBuffer | ResourceKind::TBuffer | ResourceKind::Sampler = binding.kind {
        return 0;
    }
    match binding.format {
        Some(UNormF16 | UNormF32 | UNormF64) => 1,
        Some(SNormF16 | SNormF32 | SNormF64) => 2,
        Some(I16 | I32 | I64) => 3,
        Some(U16 | U32 | U64 | PackedI8 | PackedU8) => 4,
        Some(F16 | F32) => 5,
        Some(Bool) | None => 6,
        Some(F64) => 7,
    }
}

/// `D3D_SRV_DIMENSION`.
fn dimension(kind: ResourceKind) -> u32 {
    use ResourceKind::*;
    match kind {
        CBuffer | TBuffer | Sampler | AccelerationStructure => 0,
        TypedBuffer | RawBuffer | StructuredBuffer => 1,
        Texture1D => 2,
        Texture1DArray => 3,
        Texture2D | FeedbackTexture2D => 4,
        Texture2DArray | FeedbackTexture2DArray => 5,
        Texture2DMS => 6,
        Texture2DMSArray => 7,
        Texture3D => 8,
        TextureCube => 9,
        TextureCubeArray => 10,
    }
}

/// `NumSamples`, which is also a structured buffer's stride, and all ones for a plain texture.
fn samples(binding: &Binding) -> u32 {
    match (&binding.contents, binding.kind) {
        (&Contents::Texels { samples, .. }, kind) if kind.is_multisampled() => samples,
        (&Contents::Elements { stride, .. }, _) => stride,
        (Contents::Constants { .. }, _)
        | (Contents::Untyped, ResourceKind::RawBuffer | ResourceKind::Sampler) => 0,
        (Contents::Texels { .. } | Contents::Untyped, _) => u32::MAX,
    }
}
