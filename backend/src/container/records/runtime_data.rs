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
        shader_flags: U16,
        /// The record of a work graph's node.
        stage_info: U32,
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
}
