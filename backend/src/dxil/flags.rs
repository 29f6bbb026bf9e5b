//! What a shader tells the runtime that it needs. The validator recomputes these and demands the
//! same bits.

use midend::interface::{EntryPoint, Stage, SystemValue};

/// Something that a device need not have.
pub struct Feature {
    flag: Flags,
    /// In the `SFI0` part.
    bit: u32,
    description: &'static str,
}

macro_rules! flags {
    ($($name:ident $bit:literal $($feature:literal $description:literal)?;)*) => {
        bitflags::bitflags! {
            /// Numbered as in metadata.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Flags: u64 { $(const $name = 1 << $bit;)* }
        }

        const FEATURES: &[Feature] = &[
            $($(Feature { flag: Flags::$name, bit: $feature, description: $description },)?)*
        ];
    };
}

// Each flag's bit in metadata; then, if it is an optional feature, its bit in the `SFI0` part.
flags! {
    UNOPTIMIZED 0;
    DOUBLES 2 0 "doubles";
    EARLY_DEPTH_STENCIL 3;
    RAW_BUFFERS 4;
    LOW_PRECISION 5 4 "minimum precision";
    DOUBLE_EXTENSIONS 6 5 "division, fma and conversion of doubles";
    MSAD 7 6 "msad4";
    ALL_RESOURCES_BOUND 8;
    ARRAY_INDEX_BEFORE_RASTERIZER 9 13 "viewport and render target indices from any stage";
    INNER_COVERAGE 10 10 "inner coverage";
    STENCIL_REF 11 9 "stencil reference output";
    TILED_RESOURCES 12 8 "tiled resources";
    TYPED_UAV_LOADS 13 11 "typed UAV loads of additional formats";
    LEVEL_9_COMPARISON 14 7 "comparison filtering for feature level 9";
    MANY_UAVS 15 3 "64 UAV elements";
    UAVS_AT_EVERY_STAGE 16 2 "UAVs at every stage";
    RAW_BUFFERS_IN_MODEL_4 17 1 "raw and structured buffers in model 4";
    RASTERIZER_ORDERED 18 12 "rasterizer-ordered views";
    WAVE_OPS 19 14 "wave operations";
    INT64 20 15 "64-bit integers";
    VIEW_ID 21 16 "view instancing";
    BARYCENTRICS 22 17 "barycentrics";
    NATIVE_16BIT 23 18 "native 16-bit types";
    SHADING_RATE 24 19 "shading rates";
    RAY_TRACING_1_1 25 20 "ray tracing tier 1.1";
    SAMPLER_FEEDBACK 26 21 "sampler feedback";
    TYPED_ATOMIC64 27 22 "64-bit atomics on typed resources";
    SHARED_ATOMIC64 28 23 "64-bit atomics on groupshared memory";
    MESH_DERIVATIVES 29 24 "derivatives in mesh and amplification shaders";
    RESOURCE_HEAP 30 25 "resource heap indexing";
    SAMPLER_HEAP 31 26 "sampler heap indexing";
    HEAP_ATOMIC64 32 28 "64-bit atomics on heap resources";
    RESOURCES_DO_NOT_ALIAS 33;
    ADVANCED_TEXTURE_OPS 34 29 "advanced texture operations";
    WRITABLE_MSAA 35 30 "writable multisampled textures";
    COMPARE_GRADIENT_OR_BIAS 37 31 "comparison sampling with a gradient or bias";
    COMMAND_INFO 38 32 "start vertex and instance locations";
    DERIVATIVES 39 40 "derivatives";
    THREAD_GROUP 40 41 "a thread group";
}

impl Flags {
    /// These describe one function of a library, never a whole module.
    pub const PER_FUNCTION: Flags = Flags::DERIVATIVES.union(Flags::THREAD_GROUP);

    /// The optional features among these.
    pub fn features(mut self) -> impl Iterator<Item = &'static Feature> {
        // Using 16-bit types is one feature or the other.
        if self.contains(Flags::LOW_PRECISION | Flags::NATIVE_16BIT) {
            self -= Flags::LOW_PRECISION;
        } else {
            self -= Flags::NATIVE_16BIT;
        }
        FEATURES
            .iter()
            .filter(move |feature| self.contains(feature.flag))
    }

    /// What the feature with this bit of the `SFI0` part is.
    pub fn describe_feature(bit: u32) -> Option<&'static str> {
        let feature = FEATURES.iter().find(|feature| feature.bit == bit)?;
        Some(feature.description)
    }

    pub fn feature_bits(self) -> u64 {
        self.features().map(|feature| 1 << feature.bit).sum()
    }

    /// The first model 6.x that has these features.
    pub fn first_model(self) -> u8 {
        let atomics = Flags::TYPED_ATOMIC64 | Flags::SHARED_ATOMIC64 | Flags::HEAP_ATOMIC64;
        if self.intersects(Flags::COMPARE_GRADIENT_OR_BIAS | Flags::COMMAND_INFO) {
            8
        } else if self.intersects(Flags::ADVANCED_TEXTURE_OPS | Flags::WRITABLE_MSAA) {
            7
        } else if self.intersects(atomics | Flags::RESOURCE_HEAP | Flags::SAMPLER_HEAP) {
            6
        } else if self.contains(Flags::RAY_TRACING_1_1) {
            5
        } else if self.contains(Flags::SHADING_RATE) {
            4
        } else if self.contains(Flags::LOW_PRECISION | Flags::NATIVE_16BIT) {
            2
        } else if self.intersects(Flags::VIEW_ID | Flags::BARYCENTRICS) {
            1
        } else {
            0
        }
    }

    /// What the signatures of `entry` need.
    pub fn of_signatures(entry: &EntryPoint) -> Flags {
        use Stage::*;
        let mut flags = Flags::empty();
        for (elements, unusual_stages) in [
            (&entry.inputs, [Geometry, Hull, Domain]),
            (&entry.outputs, [Vertex, Hull, Domain]),
        ] {
            for element in elements {
                flags |= match element.system_value {
                    SystemValue::ViewportArrayIndex | SystemValue::RenderTargetArrayIndex
                        if unusual_stages.contains(&entry.stage()) =>
                    {
                        Flags::ARRAY_INDEX_BEFORE_RASTERIZER
                    }
                    SystemValue::ShadingRate => Flags::SHADING_RATE,
                    SystemValue::Barycentrics => Flags::BARYCENTRICS,
                    SystemValue::StencilRef => Flags::STENCIL_REF,
                    _ => Flags::empty(),
                };
            }
        }
        flags
    }
}
