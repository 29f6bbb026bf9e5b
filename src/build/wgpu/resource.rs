//! One entry of a bind group layout, for all the shaders that use its resource.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::failure::{Result, error};
use crate::reflection::{WgpuEntry, WgpuType};

pub struct Resource {
    pub entry: WgpuEntry,
    /// Names of `wgpu::ShaderStages`.
    pub stages: BTreeSet<&'static str>,
}

impl Resource {
    /// Takes in another shader's, or another permutation's, use of it.
    pub fn merge(&mut self, other: &WgpuEntry, stage: &'static str) -> Result {
        use WgpuType::{StorageTexture, Uniform};
        self.stages.insert(stage);
        let own = &mut self.entry;
        let is_same_type = match (&mut own.ty, &other.ty) {
            (Uniform { size, .. }, Uniform { size: other, .. }) => {
                *size = (*size).min(*other);
                true
            }
            (
                StorageTexture {
                    dimension,
                    format,
                    is_read,
                    is_written,
                    has_atomics,
                },
                StorageTexture {
                    dimension: other_dimension,
                    format: other_format,
                    is_read: other_reads,
                    is_written: other_writes,
                    has_atomics: other_has_atomics,
                },
            ) => {
                *is_read |= other_reads;
                *is_written |= other_writes;
                *has_atomics |= other_has_atomics;
                dimension == other_dimension && format == other_format
            }
            (own, other) => own == other,
        };
        let both_choose = own.is_chosen && other.is_chosen;
        let difference = if !is_same_type || own.count != other.count {
            "type"
        } else if own.group != other.group || both_choose && own.binding != other.binding {
            "group or binding"
        } else {
            if other.is_chosen {
                (own.is_chosen, own.binding) = (true, other.binding);
            }
            return Ok(());
        };
        Err(error(format!(
            "'{}' has another {difference} in another shader or permutation of the same pipeline",
            own.name
        )))
    }

    pub fn has_dynamic_offset(&self) -> bool {
        match self.entry.ty {
            WgpuType::Uniform {
                has_dynamic_offset, ..
            }
            | WgpuType::Storage {
                has_dynamic_offset, ..
            } => has_dynamic_offset,
            _ => false,
        }
    }

    pub fn flag(&self) -> String {
        let entry = &self.entry;
        let dynamic = if self.has_dynamic_offset() {
            "dynamic-"
        } else {
            ""
        };
        let kind = match entry.ty {
            WgpuType::Uniform { .. } => "uniform",
            WgpuType::Storage {
                read_only: true, ..
            } => "read-only-storage",
            WgpuType::Storage { .. } => "storage",
            WgpuType::Sampler { .. } => "sampler",
            WgpuType::Texture { .. } => "texture",
            WgpuType::StorageTexture { .. } => "storage-texture",
            WgpuType::AccelerationStructure => "acceleration-structure",
        };
        let count = entry
            .count
            .map_or(String::new(), |count| format!("[{count}]"));
        format!(
            "{}.{}={dynamic}{kind}{count}:{}",
            entry.group, entry.binding, entry.name
        )
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        let mut visibility = "::wgpu::ShaderStages::NONE".to_owned();
        for stage in &self.stages {
            write!(visibility, ".union(::wgpu::ShaderStages::{stage})")?;
        }
        writeln!(
            out,
            "            ::wgpu::BindGroupLayoutEntry {{
                binding: {},
                visibility: {visibility},
                ty: ::wgpu::BindingType::{},
                count: ::core::num::NonZeroU32::new({}),
            }},",
            self.entry.binding,
            binding_type(&self.entry.ty),
            self.entry.count.unwrap_or(0),
        )
    }
}

/// A variant of `wgpu::BindingType`.
///
/// wgpu does not compare compiled code with its layout, so a sampler and a texture get the types
/// that take the most: any sampler that does not compare, and any view of floats or depths.
fn binding_type(ty: &WgpuType) -> String {
    let buffer = |ty: &str, has_dynamic_offset: bool, size: u32| {
        format!(
            "Buffer {{ ty: ::wgpu::BufferBindingType::{ty}, \
             has_dynamic_offset: {has_dynamic_offset}, \
             min_binding_size: ::wgpu::BufferSize::new({size}) }}"
        )
    };
    match *ty {
        WgpuType::Uniform {
            size,
            has_dynamic_offset,
        } => buffer("Uniform", has_dynamic_offset, size),
        WgpuType::Storage {
            read_only,
            has_dynamic_offset,
        } => {
            let ty = format!("Storage {{ read_only: {read_only} }}");
            buffer(&ty, has_dynamic_offset, 0)
        }
        WgpuType::Sampler { compares } => {
            let ty = if compares { "Comparison" } else { "Filtering" };
            format!("Sampler(::wgpu::SamplerBindingType::{ty})")
        }
        WgpuType::Texture {
            ref dimension,
            ref sample_type,
            multisampled,
        } => {
            let fields = match &**sample_type {
                "Float" => " { filterable: false }",
                _ => "",
            };
            format!(
                "Texture {{ sample_type: ::wgpu::TextureSampleType::{sample_type}{fields}, \
                 view_dimension: ::wgpu::TextureViewDimension::{dimension}, \
                 multisampled: {multisampled} }}"
            )
        }
        WgpuType::StorageTexture {
            ref dimension,
            ref format,
            is_read,
            is_written,
            has_atomics,
        } => {
            let access = match (is_read, is_written) {
                _ if has_atomics => "Atomic",
                (true, true) => "ReadWrite",
                (true, false) => "ReadOnly",
                (false, _) => "WriteOnly",
            };
            let format = format.as_ref().expect("one without a format is refused");
            format!(
                "StorageTexture {{ access: ::wgpu::StorageTextureAccess::{access}, \
                 format: ::wgpu::TextureFormat::{format}, \
                 view_dimension: ::wgpu::TextureViewDimension::{dimension} }}"
            )
        }
        WgpuType::AccelerationStructure => "AccelerationStructure { vertex_return: false }".into(),
    }
}
