//! Capabilities, and the versions and extensions that have them.

use rspirv::spirv::Capability;

use super::Writer;
use crate::spirv::Environment;

/// The extensions that are named outside the table of capabilities.
pub mod extension {
    pub const DEMOTE: &str = "SPV_EXT_demote_to_helper_invocation";
    pub const EARLY_AND_LATE_TESTS: &str = "SPV_AMD_shader_early_and_late_fragment_tests";
    pub const HLSL_FUNCTIONALITY: &str = "SPV_GOOGLE_hlsl_functionality1";
    pub const KHR_DERIVATIVES: &str = "SPV_KHR_compute_shader_derivatives";
    pub const MAXIMAL_RECONVERGENCE: &str = "SPV_KHR_maximal_reconvergence";
    pub const NV_DERIVATIVES: &str = "SPV_NV_compute_shader_derivatives";
    pub const NV_RAY_TRACING: &str = "SPV_NV_ray_tracing";
    pub const USER_TYPE: &str = "SPV_GOOGLE_user_type";
}

/// What a capability takes. Versions are the `x` of SPIR-V 1.x.
struct Needs {
    version: u8,
    extension: Option<&'static str>,
    /// The version that has it without the extension.
    core: u8,
}

const fn version(version: u8) -> Needs {
    Needs {
        version,
        extension: None,
        core: version,
    }
}

const fn extension(extension: &'static str) -> Needs {
    Needs {
        version: 0,
        extension: Some(extension),
        core: u8::MAX,
    }
}

impl Needs {
    const fn until(self, core: u8) -> Self {
        Self { core, ..self }
    }

    const fn with_version(self, version: u8) -> Self {
        Self { version, ..self }
    }
}

/// The facts are those of the table "Capability" in the SPIR-V specification.
fn needs(capability: Capability) -> Needs {
    use Capability::*;
    match capability {
        GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformQuad => version(3),
        ShaderLayer | ShaderViewportIndex => version(5),
        DotProduct | DotProductInput4x8BitPacked => version(6),
        StorageBuffer16BitAccess
        | UniformAndStorageBuffer16BitAccess
        | StoragePushConstant16
        | StorageInputOutput16 => extension("SPV_KHR_16bit_storage").until(3),
        DrawParameters => extension("SPV_KHR_shader_draw_parameters").until(3),
        DeviceGroup => extension("SPV_KHR_device_group").until(3),
        MultiView => extension("SPV_KHR_multiview").until(3),
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve => {
            extension("SPV_KHR_float_controls").until(4)
        }
        ShaderNonUniform
        | RuntimeDescriptorArray
        | UniformBufferArrayNonUniformIndexing
        | SampledImageArrayNonUniformIndexing
        | StorageBufferArrayNonUniformIndexing
        | StorageImageArrayNonUniformIndexing
        | InputAttachmentArrayNonUniformIndexing
        | UniformTexelBufferArrayNonUniformIndexing
        | StorageTexelBufferArrayNonUniformIndexing => {
            extension("SPV_EXT_descriptor_indexing").until(5)
        }
        PhysicalStorageBufferAddresses => extension("SPV_KHR_physical_storage_buffer").until(5),
        DemoteToHelperInvocation => extension(extension::DEMOTE).until(6),
        ShaderViewportIndexLayerEXT => extension("SPV_EXT_shader_viewport_index_layer"),
        SampleMaskPostDepthCoverage => extension("SPV_KHR_post_depth_coverage"),
        StencilExportEXT => extension("SPV_EXT_shader_stencil_export"),
        FragmentFullyCoveredEXT => extension("SPV_EXT_fragment_fully_covered"),
        FragmentBarycentricKHR => extension("SPV_KHR_fragment_shader_barycentric"),
        FragmentShadingRateKHR => extension("SPV_KHR_fragment_shading_rate"),
        FragmentShaderPixelInterlockEXT
        | FragmentShaderSampleInterlockEXT
        | FragmentShaderShadingRateInterlockEXT => extension("SPV_EXT_fragment_shader_interlock"),
        Int64ImageEXT => extension("SPV_EXT_shader_image_int64"),
        ShaderClockKHR => extension("SPV_KHR_shader_clock"),
        QuadControlKHR => extension("SPV_KHR_quad_control").with_version(3),
        MeshShadingEXT => extension("SPV_EXT_mesh_shader").with_version(4),
        RayTracingKHR => extension("SPV_KHR_ray_tracing").with_version(4),
        RayTracingNV => extension(extension::NV_RAY_TRACING),
        RayQueryKHR => extension("SPV_KHR_ray_query"),
        // The rest are in SPIR-V 1.0, or come with an extension that their user asks for.
        _ => version(0),
    }
}

impl Writer<'_> {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Declares a capability, or refuses what is being written if the flags rule it out.
    pub fn require(&mut self, capability: Capability) {
        if self.has(capability) {
            return;
        }
        self.capabilities.push(capability);
        let needs = needs(capability);
        if self.version < needs.version {
            let environment = Environment::first_with(needs.version);
            self.refuse(format!(
                "this needs -fspv-target-env={environment} or later, \
                 for SPIR-V's capability {capability:?}"
            ));
        }
        if let Some(extension) = needs.extension
            && self.version < needs.core
        {
            self.require_extension(extension);
        }
    }

    pub fn require_extension(&mut self, extension: &'static str) {
        if !self.options.extensions.allows(extension) {
            self.refuse(format!("this needs -fspv-extension={extension}"));
        }
        self.add_extension(extension);
    }

    /// Declares an extension that another flag has asked for.
    pub fn add_extension(&mut self, extension: &'static str) {
        if !self.extensions.contains(&extension) {
            self.extensions.push(extension);
        }
    }
}
