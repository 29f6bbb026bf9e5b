//! The `PSV0` part, from DXC's `include/dxc/DxilContainer/DxilPipelineStateValidation.h`.
//!
//! It holds the [`RuntimeInfo`], the [`Binding`]s, a table of strings, a table of semantic indices,
//! the [`Element`]s, and bit masks of what each output depends on. A word ahead of each kind of
//! record gives its size, and so its version.

use std::mem::offset_of;

use zerocopy::little_endian::{U16, U32};

records! {
    /// `PSVRuntimeInfo3`.
    struct RuntimeInfo[52] {
        /// A union of [`VertexInfo`] and its like.
        stage_info: [u8; 16],
        min_wave_size: U32,
        max_wave_size: U32,
        stage: u8,
        uses_view_id: u8,
        /// A union of a geometry shader's most vertices, as a `U16`, and [`PatchInfo`].
        stage_extra: [u8; 2],
        input_count: u8,
        output_count: u8,
        patch_count: u8,
        input_rows: u8,
        /// For each stream.
        output_rows: [u8; 4],
        threads: [U32; 3],
        /// An offset among the strings.
        entry_name: U32,
    }

    /// `VSInfo`.
    struct VertexInfo[1] {
        outputs_position: u8,
    }

    /// `HSInfo`.
    struct HullInfo[16] {
        input_control_points: U32,
        output_control_points: U32,
        domain: U32,
        output_primitive: U32,
    }

    /// `DSInfo`.
    struct DomainInfo[12] {
        input_control_points: U32,
        outputs_position: u8,
        padding: [u8; 3],
        domain: U32,
    }

    /// `GSInfo`.
    struct GeometryInfo[13] {
        input_primitive: U32,
        output_topology: U32,
        stream_mask: U32,
        outputs_position: u8,
    }

    /// `PSInfo`.
    struct PixelInfo[2] {
        outputs_depth: u8,
        runs_per_sample: u8,
    }

    /// `MSInfo`.
    struct MeshInfo[16] {
        shared_bytes: U32,
        view_dependent_shared_bytes: U32,
        payload_bytes: U32,
        max_vertices: U16,
        max_primitives: U16,
    }

    /// `ASInfo`.
    struct AmplificationInfo[4] {
        payload_bytes: U32,
    }

    /// `MSInfo1`. Hull and domain shaders have its first byte.
    struct PatchInfo[2] {
        rows: u8,
        mesh_topology: u8,
    }

    /// `PSVResourceBindInfo1`.
    struct Binding[24] {
        /// A [`BindingType`].
        ty: U32,
        space: U32,
        first: U32,
        last: U32,
        kind: U32,
        /// 1 if 64-bit atomics are run on it.
        flags: U32,
    }

    /// `PSVSignatureElement0`.
    struct Element[16] {
        /// An offset among the strings.
        name: U32,
        /// Where the index of each row is in their table.
        indices: U32,
        rows: u8,
        start_row: u8,
        /// The number of columns; the first one, from bit 4; and [`Element::HAS_REGISTER`].
        columns: u8,
        system_value: u8,
        component: u8,
        interpolation: u8,
        /// The columns that are indexed at run time; and the stream, from bit 4.
        indexed_and_stream: u8,
        reserved: u8,
    }
}

impl RuntimeInfo {
    /// Its size for validator 1.`minor`.
    pub fn size_for(minor: u8) -> usize {
        match minor {
            ..6 => offset_of!(Self, threads),
            6..8 => offset_of!(Self, entry_name),
            8.. => size_of::<Self>(),
        }
    }
}

impl Binding {
    /// Its size for validator 1.`minor`.
    pub fn size_for(minor: u8) -> usize {
        match minor {
            ..6 => offset_of!(Self, kind),
            6.. => size_of::<Self>(),
        }
    }
}

impl Element {
    pub const HAS_REGISTER: u8 = 0x40;
}

/// `PSVResourceType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingType {
    Sampler = 1,
    Cbv,
    TypedSrv,
    RawSrv,
    StructuredSrv,
    TypedUav,
    RawUav,
    StructuredUav,
    StructuredUavWithCounter,
}

pub const BINDING_TYPES: [BindingType; 9] = [
    BindingType::Sampler,
    BindingType::Cbv,
    BindingType::TypedSrv,
    BindingType::RawSrv,
    BindingType::StructuredSrv,
    BindingType::TypedUav,
    BindingType::RawUav,
    BindingType::StructuredUav,
    BindingType::StructuredUavWithCounter,
];
