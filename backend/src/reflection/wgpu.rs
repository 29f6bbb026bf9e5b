//! The pipeline layout that an HLSL shader was compiled for under `--wgpu-layout`.

use midend::interface::{
    Contents, Interface, ResourceClass, ResourceId, WgpuInterface, WgpuResource,
};
use rspirv::spirv::ImageFormat;

use crate::spirv::inferred_format;

/// A resource of the source, with how wgpu supplies it.
#[derive(Clone, Debug, PartialEq)]
pub struct WgpuBinding {
    /// What the front end and the `wgpu` pass have found.
    pub resource: WgpuResource,
    /// For a storage texture, the name of its `wgpu::TextureFormat`, if it has one.
    pub format: Option<&'static str>,
}

pub(super) fn bindings(interface: &Interface, wgpu: &WgpuInterface) -> Vec<WgpuBinding> {
    let binding = |(id, resource): (ResourceId, &WgpuResource)| WgpuBinding {
        resource: resource.clone(),
        format: storage_format(interface, id).and_then(format_name),
    };
    wgpu.resources.iter().map(binding).collect()
}

/// The one that SPIR-V declares.
fn storage_format(interface: &Interface, id: ResourceId) -> Option<ImageFormat> {
    let resource = &interface.resources[id];
    let (
        ResourceClass::Uav,
        Contents::Texels {
            component, count, ..
        },
    ) = (resource.ty.class, resource.ty.contents)
    else {
        return None;
    };
    let chosen = resource.descriptor.as_ref()?.format;
    Some(chosen.unwrap_or_else(|| inferred_format(component, count, interface.native_16bit)))
}

fn format_name(format: ImageFormat) -> Option<&'static str> {
    use ImageFormat::*;
    Some(match format {
        Unknown | R64i => return None,
        R8 => "R8Unorm",
        R8Snorm => "R8Snorm",
        R8ui => "R8Uint",
        R8i => "R8Sint",
        R16 => "R16Unorm",
        R16Snorm => "R16Snorm",
        R16ui => "R16Uint",
        R16i => "R16Sint",
        R16f => "R16Float",
        R32ui => "R32Uint",
        R32i => "R32Sint",
        R32f => "R32Float",
        Rg8 => "Rg8Unorm",
        Rg8Snorm => "Rg8Snorm",
        Rg8ui => "Rg8Uint",
        Rg8i => "Rg8Sint",
        Rg16 => "Rg16Unorm",
        Rg16Snorm => "Rg16Snorm",
        Rg16ui => "Rg16Uint",
        Rg16i => "Rg16Sint",
        Rg16f => "Rg16Float",
        Rg32ui => "Rg32Uint",
        Rg32i => "Rg32Sint",
        Rg32f => "Rg32Float",
        Rgba8 => "Rgba8Unorm",
        Rgba8Snorm => "Rgba8Snorm",
        Rgba8ui => "Rgba8Uint",
        Rgba8i => "Rgba8Sint",
        Rgba16 => "Rgba16Unorm",
        Rgba16Snorm => "Rgba16Snorm",
        Rgba16ui => "Rgba16Uint",
        Rgba16i => "Rgba16Sint",
        Rgba16f => "Rgba16Float",
        Rgba32ui => "Rgba32Uint",
        Rgba32i => "Rgba32Sint",
        Rgba32f => "Rgba32Float",
        R64ui => "R64Uint",
        Rgb10A2 => "Rgb10a2Unorm",
        Rgb10a2ui => "Rgb10a2Uint",
        R11fG11fB10f => "Rg11b10Ufloat",
    })
}
