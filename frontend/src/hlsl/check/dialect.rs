//! The options that change what declarations mean.

use crate::hlsl::Options;

/// All that the checker knows of the options until it comes to the entry points. Compilations
/// that agree on this can share checkpoints.
#[derive(Clone, Copy, Hash)]
pub struct Dialect {
    pub language_version: u16,
    pub native_16bit: bool,
    pub row_major: bool,
    pub backward_compatible: bool,
    pub is_vulkan: bool,
    pub reads_vulkan_attributes: bool,
    pub has_model_9: bool,
    pub uses_payload_qualifiers: bool,
}

impl Dialect {
    pub fn of(options: &Options) -> Self {
        Self {
            language_version: options.language_version,
            native_16bit: options.native_16bit,
            row_major: options.row_major,
            backward_compatible: options.backward_compatible,
            is_vulkan: options.vulkan.is_some(),
            reads_vulkan_attributes: options.vulkan.is_some() || options.wgpu.is_some(),
            has_model_9: options.profile.model >= 9 && options.vulkan.is_none(),
            uses_payload_qualifiers: options.uses_payload_qualifiers(),
        }
    }
}
