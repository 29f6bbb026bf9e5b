//! The `RDAT` part, from `DxilRuntimeReflection.h`, `RDAT_LibraryTypes.inl` and
//! `RDAT_SubobjectTypes.inl` in DXC's `include/dxc/DxilContainer`.
//!
//! A name is an offset in bytes among the strings. A list is an offset in words among the lists,
//! where its length comes first, or else [`NONE`].

use std::mem::offset_of;

use zerocopy::little_endian::{U16, U32, U64};

/// A reference to nothing.
pub const NONE: u32 = u32::MAX;

records! {
    /// `RuntimeDataHeader`. The offset of each section follows.
    struct Header[8] {
        version: U32,
        section_count: U32,
    }

    /// `RuntimeDataPartHeader`.
    struct SectionHeader[8] {
        /// A [`Section`].
        kind: U32,
        /// Without this header.
        size: U32,
    }

    /// `RuntimeDataTableHeader`, which starts a section of records.
    struct TableHeader[8] {
        count: U32,
        stride: U32,
    }

    /// `RuntimeDataResourceInfo`.
    struct Resource[32] {
        class: U32,
        kind: U32,
        id: U32,
        space: U32,
        first: U32,
        last: U32,
        name: U32,
        /// [`ResourceFlags`].
        flags: U32,
    }

    /// `RuntimeDataFunctionInfo2`.
    struct Function[52] {
        symbol: U32,
        name: U32,
        /// A list of indices among the resources.
        resources: U32,
        /// A list of the names of the functions that it needs from other libraries.
        imports: U32,
        stage: U32,
        payload_bytes: U32,
        attribute_bytes: U32,
        /// As in the `SFI0` part.
        features: U64,
        /// A bit for each stage that can run it.
        stages: U32,
        /// As `ProgramHeader::program_version`, with the first model that can run it.
        least_version: U32,
        min_wave_size: u8,
        max_wave_size: u8,
        /// [`ShaderFlags`].
        shader_flags: U16,
        /// An index into the table for its stage.
        stage_info: U32,
    }

    /// `SignatureElement`.
    struct Element[16] {
        name: U32,
        /// A list, with the index of each row.
        indices: U32,
        system_value: u8,
        component: u8,
        interpolation: u8,
        start_row: u8,
        /// The number of columns less one; the first, from bit 2; and the stream, from bit 4.
        columns_and_stream: u8,
        /// The columns that are used; and from bit 4, those that are indexed at run time.
        used_and_indexed: u8,
        padding: [u8; 2],
    }

    /// `VSInfo`. Here and below, a signature is a list of indices among the elements, `threads` is
    /// a list of three, and DXC leaves empty the masks of what depends on what.
    struct VertexInfo[16] {
        inputs: U32,
        outputs: U32,
        masks: [U64; 1],
    }

    /// `PSInfo`.
    struct PixelInfo[8] {
        inputs: U32,
        outputs: U32,
    }

    /// `HSInfo`.
    struct HullInfo[48] {
        inputs: U32,
        outputs: U32,
        patch: U32,
        masks: [U64; 4],
        input_control_points: u8,
        output_control_points: u8,
        domain: u8,
        output_primitive: u8,
    }

    /// `DSInfo`.
    struct DomainInfo[40] {
        inputs: U32,
        outputs: U32,
        patch: U32,
        masks: [U64; 3],
        input_control_points: u8,
        domain: u8,
        padding: [u8; 2],
    }

    /// `GSInfo`.
    struct GeometryInfo[28] {
        inputs: U32,
        outputs: U32,
        masks: [U64; 2],
        input_primitive: u8,
        output_topology: u8,
        max_vertices: u8,
        stream_mask: u8,
    }

    /// `CSInfo`.
    struct ComputeInfo[8] {
        threads: U32,
        shared_bytes: U32,
    }

    /// `MSInfo`.
    struct MeshInfo[48] {
        vertex_outputs: U32,
        primitive_outputs: U32,
        masks: [U64; 2],
        threads: U32,
        shared_bytes: U32,
        view_dependent_shared_bytes: U32,
        payload_bytes: U32,
        max_vertices: U16,
        max_primitives: U16,
        topology: u8,
        padding: [u8; 3],
    }

    /// `ASInfo`.
    struct AmplificationInfo[12] {
        threads: U32,
        shared_bytes: U32,
        payload_bytes: U32,
    }

    /// `RuntimeDataSubobjectInfo`.
    struct Subobject[24] {
        /// A [`SubobjectKind`].
        kind: U32,
        name: U32,
        /// A union of the records below.
        contents: [u8; 16],
    }

    struct StateObjectConfig[4] {
        flags: U32,
    }

    /// Where an `RTS0` part's bytes are among the blobs.
    struct RootSignature[8] {
        offset: U32,
        size: U32,
    }

    struct Association[8] {
        subobject: U32,
        /// A list of names.
        exports: U32,
    }

    struct ShaderConfig[8] {
        max_payload_bytes: U32,
        max_attribute_bytes: U32,
    }

    /// Only `SubobjectKind::PipelineConfig1` has the flags.
    struct PipelineConfig[8] {
        max_recursion: U32,
        flags: U32,
    }

    struct HitGroup[16] {
        is_procedural: U32,
        any_hit: U32,
        closest_hit: U32,
        intersection: U32,
    }
}

impl Header {
    pub const VERSION: u32 = 0x10;
}

impl Function {
    /// Its size for validator 1.`minor`.
    pub fn size_for(minor: u8) -> usize {
        match minor {
            ..8 => offset_of!(Self, min_wave_size),
            8.. => size_of::<Self>(),
        }
    }
}

/// `RuntimeDataPartType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Strings = 1,
    Lists,
    Resources,
    Functions,
    Blobs,
    Subobjects,
    Elements = 13,
    Vertex,
    Pixel,
    Hull,
    Domain,
    Geometry,
    Compute,
    Mesh,
    Amplification,
}

/// `SubobjectKind` in `DxilConstants.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubobjectKind {
    StateObjectConfig = 0,
    GlobalRootSignature = 1,
    LocalRootSignature = 2,
    Association = 8,
    ShaderConfig = 9,
    PipelineConfig = 10,
    HitGroup = 11,
    PipelineConfig1 = 12,
}

bitflags::bitflags! {
    /// `DxilResourceFlag`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ResourceFlags: u32 {
        const GLOBALLY_COHERENT = 1;
        const COUNTER = 1 << 1;
        const RASTERIZER_ORDERED = 1 << 2;
        const ATOMIC64 = 1 << 4;
        const REORDER_COHERENT = 1 << 5;
    }

    /// `DxilShaderFlags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ShaderFlags: u16 {
        const OUTPUTS_POSITION = 1 << 1;
        const OUTPUTS_DEPTH = 1 << 2;
        const RUNS_PER_SAMPLE = 1 << 3;
        const READS_VIEW_ID = 1 << 4;
    }
}
