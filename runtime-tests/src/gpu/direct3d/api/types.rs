//! The structures and constants. A run of fields that always stay zero is one array.

use super::Raw;
use std::ffi::{c_char, c_void};

/// Declares sets of named numbers. They are not Rust enums, as the API may hand back any value.
macro_rules! numbers {
    ($($name:ident { $($constant:ident = $value:expr),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }
    )*};
}

numbers! {
    HeapType { DEFAULT = 1, UPLOAD = 2, READBACK = 3 }
    DescriptorHeapType { VIEWS = 0, SAMPLERS = 1, TARGETS = 2 }
    ResourceDimension { BUFFER = 1, TEXTURE_1D = 2, TEXTURE_2D = 3, TEXTURE_3D = 4 }
    ViewDimension {
        BUFFER = 1, TEXTURE_1D = 2, TEXTURE_2D = 4, TEXTURE_2D_ARRAY = 5, TEXTURE_3D = 8, CUBE = 9,
        CUBE_ARRAY = 10,
    }
    State {
        COMMON = 0, RENDER_TARGET = 0x4, UNORDERED_ACCESS = 0x8, SHADER_RESOURCE = 0xc0,
        COPY_DEST = 0x400, COPY_SOURCE = 0x800, GENERIC_READ = 0xac3,
    }
    RangeType { SRV = 0, UAV = 1, CBV = 2, SAMPLER = 3 }
    ParameterType { TABLE = 0, CONSTANTS = 1, CBV = 2, SRV = 3 }
    Visibility { ALL = 0, VERTEX = 1, HULL = 2, DOMAIN = 3, GEOMETRY = 4, PIXEL = 5 }
    DxgiFormat { UNKNOWN = 0, R32_TYPELESS = 39 }
}

pub const DIRECT_LIST: u32 = 0;
pub const ROOT_SIGNATURE_1_0: u32 = 1;

/// A structure for which all zeros, null pointers included, is a value.
///
/// # Safety
/// It must hold only numbers and raw pointers.
pub unsafe trait Zeroed: Sized {
    fn zeroed() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// Declares structures, each with the size that `d3d12.h` gives it on 64-bit systems.
macro_rules! structures {
    ($($(#[$doc:meta])* $name:ident[$size:literal] { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type),*
        }

        unsafe impl Zeroed for $name {}
        const _: () = assert!(size_of::<usize>() != 8 || size_of::<$name>() == $size);
    )*};
}

structures! {
    CpuDescriptor[8] { address: usize }
    GpuDescriptor[8] { address: u64 }
    QueueDesc[16] { list_type: u32, priority: i32, flags: u32, nodes: u32 }
    DescriptorHeapDesc[16] {
        heap_type: DescriptorHeapType, count: u32, is_shader_visible: u32, nodes: u32,
    }
    HeapProperties[20] { heap_type: HeapType, custom: [u32; 2], nodes: [u32; 2] }
    ResourceDesc[56] {
        dimension: ResourceDimension, alignment: u64, width: u64, height: u32,
        depth_or_layers: u16, levels: u16, format: DxgiFormat, samples: u32, sample_quality: u32,
        is_row_major: u32, flags: u32,
    }
    /// Where one subresource lies in a buffer.
    Footprint[32] {
        offset: u64, format: DxgiFormat, width: u32, height: u32, depth: u32, row_pitch: u32,
    }
    CopyLocation[48] { resource: Raw, is_in_buffer: u32, part: CopyPart }
    /// A `D3D12_RESOURCE_BARRIER` of type 0.
    Transition[32] {
        barrier_type: u32, flags: u32, resource: Raw, subresource: u32, before: State,
        after: State,
    }

    ConstantViewDesc[16] { address: u64, size: u32 }
    ReadViewDesc[40] {
        format: DxgiFormat, dimension: ViewDimension, swizzle: u32, range: ReadRange,
    }
    ReadElements[24] { first: u64, count: u32, stride: u32, is_raw: u32 }
    /// Only views of arrays have layers. For the others, zero there is the lowest level of detail.
    ReadTexels[24] { first_level: u32, levels: u32, first_layer: u32, layers: u32, rest: [u32; 2] }
    WriteViewDesc[40] { format: DxgiFormat, dimension: ViewDimension, range: WriteRange }
    WriteElements[32] { first: u64, count: u32, stride: u32, counter_offset: u64, is_raw: u32 }
    WriteTexels[16] { level: u32, first_layer: u32, layers: u32, plane: u32 }
    SamplerDesc[52] {
        filter: u32, address: [u32; 3], lod_bias: f32, anisotropy: u32, comparison: u32,
        border: [f32; 4], lod_range: [f32; 2],
    }

    DescriptorRange[20] {
        range_type: RangeType, count: u32, register: u32, space: u32, offset: u32,
    }
    RootTable[16] { count: u32, ranges: *const DescriptorRange }
    /// A root descriptor has no count.
    RootRegister[12] { register: u32, space: u32, count: u32 }
    RootParameter[32] {
        parameter_type: ParameterType, payload: RootPayload, visibility: Visibility,
    }
    RootSignatureDesc[40] {
        count: u32, parameters: *const RootParameter, sampler_count: u32, samplers: *const c_void,
        flags: u32,
    }
    VersionedRootSignatureDesc[48] { version: u32, description: RootSignatureDesc }

    Bytecode[16] { bytes: *const u8, size: usize }
    ComputeStateDesc[56] {
        signature: Raw, shader: Bytecode, nodes: u32, cached: Bytecode, flags: u32,
    }
    StreamOutputDesc[32] {
        entries: *const c_void, entry_count: u32, strides: *const u32, stride_count: u32,
        rasterized: u32,
    }
    TargetBlendDesc[40] {
        enabled: [u32; 2], colour: [u32; 3], alpha: [u32; 3], logic: u32, write_mask: u8,
    }
    BlendDesc[328] { options: [u32; 2], targets: [TargetBlendDesc; 8] }
    RasterizerDesc[44] {
        fill: u32, cull: u32, is_front_ccw: u32, bias: [u32; 3], clips_depth: u32,
        options: [u32; 4],
    }
    InputElement[32] {
        semantic: *const c_char, index: u32, format: DxgiFormat, slot: u32, offset: u32,
        instancing: [u32; 2],
    }
    InputLayout[16] { elements: *const InputElement, count: u32 }
    GraphicsStateDesc[656] {
        signature: Raw, vertex: Bytecode, pixel: Bytecode, domain: Bytecode, hull: Bytecode,
        geometry: Bytecode, stream_output: StreamOutputDesc, blend: BlendDesc, sample_mask: u32,
        rasterizer: RasterizerDesc, depth_stencil: [u32; 13], input: InputLayout, strip_cut: u32,
        topology_type: u32, target_count: u32, target_formats: [DxgiFormat; 8],
        depth_format: DxgiFormat, samples: u32, sample_quality: u32, nodes: u32, cached: Bytecode,
        flags: u32,
    }
    VertexBufferView[16] { address: u64, size: u32, stride: u32 }
    Viewport[24] { corner: [f32; 2], size: [f32; 2], depth_range: [f32; 2] }
    Rectangle[16] { left: u32, top: u32, right: u32, bottom: u32 }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union CopyPart {
    pub footprint: Footprint,
    pub subresource: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union ReadRange {
    pub elements: ReadElements,
    pub texels: ReadTexels,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union WriteRange {
    pub elements: WriteElements,
    pub texels: WriteTexels,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union RootPayload {
    pub table: RootTable,
    pub single: RootRegister,
}

impl ResourceDesc {
    pub const ALLOWS_RENDER_TARGET: u32 = 0x1;
    pub const ALLOWS_UNORDERED_ACCESS: u32 = 0x4;
}

impl ReadViewDesc {
    /// Each channel from itself.
    pub const PLAIN_SWIZZLE: u32 = 0x1688;
}

impl DescriptorRange {
    pub const UNBOUNDED: u32 = u32::MAX;
    /// The offset of a range that follows the one before.
    pub const APPEND: u32 = u32::MAX;
}

impl RootSignatureDesc {
    pub const ALLOWS_INPUT_LAYOUT: u32 = 0x1;
    pub const INDEXES_VIEW_HEAP: u32 = 0x400;
    pub const INDEXES_SAMPLER_HEAP: u32 = 0x800;
}

impl From<&[u8]> for Bytecode {
    fn from(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.as_ptr(),
            size: bytes.len(),
        }
    }
}
