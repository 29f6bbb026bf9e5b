//! What only the reflection of HLSL under `--wgpu-layout` has.

use backend::reflection::WgpuBinding;
use midend::interface::{
    Contents, ResourceClass, ResourceFlags, ResourceKind, ResourceUses, WgpuRoute,
};
use serde::{Deserialize, Serialize};

/// The part of a pipeline layout of wgpu that supplies the resources of the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WgpuLayout {
    /// By group and then by binding. Resources that the code does not use are listed too.
    pub entries: Vec<WgpuEntry>,
    /// The bytes of immediates that the source declares, rounded up to a multiple of 16.
    pub immediate_size: u32,
    /// Whether the code reads them.
    pub reads_immediates: bool,
}

/// A `wgpu::BindGroupLayoutEntry`, with the resource that it is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WgpuEntry {
    /// The resource's name in the source.
    pub name: String,
    /// Its bind group.
    pub group: u32,
    /// Its binding there.
    pub binding: u32,
    /// Whether `[[vk::binding]]` asked for that.
    pub is_chosen: bool,
    /// Whether the code uses the resource before it is optimised.
    pub is_used: bool,
    /// The length of a binding array.
    pub count: Option<u32>,
    /// What is bound there.
    #[serde(rename = "type")]
    pub ty: WgpuType,
}

/// A `wgpu::BindingType`. Each string is the name of a variant in wgpu: of `TextureViewDimension`,
/// `TextureSampleType` or `TextureFormat`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum WgpuType {
    #[non_exhaustive]
    Uniform {
        size: u32,
        has_dynamic_offset: bool,
    },
    #[non_exhaustive]
    Storage {
        read_only: bool,
        has_dynamic_offset: bool,
    },
    #[non_exhaustive]
    Sampler {
        compares: bool,
    },
    #[non_exhaustive]
    Texture {
        dimension: String,
        sample_type: String,
        multisampled: bool,
    },
    /// It has no `format` if neither an attribute nor the type of its texels gives one.
    #[non_exhaustive]
    StorageTexture {
        dimension: String,
        format: Option<String>,
        is_read: bool,
        is_written: bool,
        has_atomics: bool,
    },
    AccelerationStructure,
}

pub(super) fn layout(bindings: Vec<WgpuBinding>) -> WgpuLayout {
    let mut layout = WgpuLayout::default();
    for binding in bindings {
        let resource = &binding.resource;
        let is_used = !resource.uses.is_empty();
        if let Some(entry) = resource.entry {
            layout.entries.push(WgpuEntry {
                name: resource.name.clone(),
                group: entry.group,
                binding: entry.binding,
                is_chosen: entry.is_chosen,
                is_used,
                count: entry.count,
                ty: ty(&binding, entry.has_dynamic_offset),
            });
        } else if let (WgpuRoute::Immediates, Contents::Constants { size, .. }) =
            (&resource.route, resource.ty.contents)
        {
            layout.immediate_size = layout.immediate_size.max(size.next_multiple_of(16));
            layout.reads_immediates |= is_used;
        }
    }
    let entries = &mut layout.entries;
    entries.sort_by_key(|entry| (entry.group, entry.binding));
    layout
}

fn ty(binding: &WgpuBinding, has_dynamic_offset: bool) -> WgpuType {
    let ty = binding.resource.ty;
    let uses = binding.resource.uses;
    match (ty.contents, ty.class) {
        (Contents::Constants { size, .. }, _) => WgpuType::Uniform {
            size,
            has_dynamic_offset,
        },
        (_, ResourceClass::Sampler) => WgpuType::Sampler {
            compares: ty.flags.contains(ResourceFlags::COMPARISON_SAMPLER),
        },
        (Contents::Texels { .. }, ResourceClass::Uav) => WgpuType::StorageTexture {
            dimension: dimension(ty.kind).into(),
            format: binding.format.map(String::from),
            is_read: uses.contains(ResourceUses::LOAD),
            is_written: uses.contains(ResourceUses::STORE),
            has_atomics: uses.contains(ResourceUses::ATOMIC),
        },
        (Contents::Texels { component, .. }, _) => {
            let sample_type = match component.storage().is_float() {
                true => "Float",
                false if component.is_signed() => "Sint",
                false => "Uint",
            };
            WgpuType::Texture {
                dimension: dimension(ty.kind).into(),
                sample_type: sample_type.into(),
                multisampled: ty.kind.is_multisampled(),
            }
        }
        _ if ty.kind == ResourceKind::AccelerationStructure => WgpuType::AccelerationStructure,
        (_, class) => WgpuType::Storage {
            read_only: class == ResourceClass::Srv,
            has_dynamic_offset,
        },
    }
}

fn dimension(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Texture1D => "D1",
        ResourceKind::Texture2DArray => "D2Array",
        ResourceKind::Texture3D => "D3",
        ResourceKind::TextureCube => "Cube",
        ResourceKind::TextureCubeArray => "CubeArray",
        _ => "D2",
    }
}
