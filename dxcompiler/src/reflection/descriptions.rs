//! What the `GetDesc` methods fill in, from `d3d12shader.h` and `d3d11shader.h`.

use super::text::Text;
use crate::com::Bool;

/// `D3D12_SHADER_DESC`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ShaderDescription {
    pub version: u32,
    pub creator: Text,
    pub flags: u32,
    pub buffers: u32,
    pub bindings: u32,
    pub inputs: u32,
    pub outputs: u32,
    pub statistics: Statistics,
    pub cuts: u32,
    pub emits: u32,
    pub output_topology: u32,
    pub max_vertices: u32,
    pub input_primitive: u32,
    pub patch_constants: u32,
    pub instances: u32,
    pub control_points: u32,
    pub tessellator_output: u32,
    pub partitioning: u32,
    pub domain: u32,
    pub barriers: u32,
    pub atomics: u32,
    pub texture_stores: u32,
}

/// The fields from `InstructionCount` to `ArrayInstructionCount`, in a shader and in a function.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Statistics {
    pub instructions: u32,
    pub temporary_registers: u32,
    pub temporary_arrays: u32,
    pub definitions: u32,
    pub declarations: u32,
    pub samples: u32,
    pub texture_loads: u32,
    pub comparing_samples: u32,
    pub biased_samples: u32,
    pub gradient_samples: u32,
    pub floats: u32,
    pub ints: u32,
    pub uints: u32,
    pub static_branches: u32,
    pub dynamic_branches: u32,
    pub macros: u32,
    pub array_accesses: u32,
}

/// `D3D12_LIBRARY_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct LibraryDescription {
    pub creator: Text,
    pub flags: u32,
    pub functions: u32,
}

/// `D3D12_FUNCTION_DESC`. Its `BOOL`s make it longer on Windows than elsewhere.
#[derive(Default)]
#[repr(C)]
pub struct FunctionDescription {
    pub version: u32,
    pub creator: Text,
    pub flags: u32,
    pub buffers: u32,
    pub bindings: u32,
    pub statistics: Statistics,
    pub moves: u32,
    pub conditional_moves: u32,
    pub conversions: u32,
    pub bitwise: u32,
    pub min_feature_level: u32,
    pub requirements: u64,
    pub name: Text,
    pub parameters: i32,
    pub has_result: Bool,
    pub has_level_9_vertex_shader: Bool,
    pub has_level_9_pixel_shader: Bool,
}

/// `D3D12_SIGNATURE_PARAMETER_DESC`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ParameterDescription {
    pub semantic: Text,
    pub index: u32,
    pub register: u32,
    pub system_value: u32,
    pub component: u32,
    pub mask: u8,
    /// The columns that an input reads, or that an output never writes.
    pub usage_mask: u8,
    pub stream: u32,
    pub min_precision: u32,
}

/// `D3D11_SIGNATURE_PARAMETER_DESC` as it was for `d3dcompiler_43`.
#[repr(C)]
pub struct OldParameterDescription {
    semantic: Text,
    index: u32,
    register: u32,
    system_value: u32,
    component: u32,
    mask: u8,
    usage_mask: u8,
    stream: u32,
}

impl From<ParameterDescription> for OldParameterDescription {
    fn from(new: ParameterDescription) -> Self {
        Self {
            semantic: new.semantic,
            index: new.index,
            register: new.register,
            system_value: new.system_value,
            component: new.component,
            mask: new.mask,
            usage_mask: new.usage_mask,
            stream: new.stream,
        }
    }
}

/// `D3D12_SHADER_INPUT_BIND_DESC`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BindingDescription {
    pub name: Text,
    pub kind: u32,
    pub register: u32,
    pub count: u32,
    pub flags: u32,
    pub return_type: u32,
    pub dimension: u32,
    pub samples: u32,
    pub space: u32,
    pub id: u32,
}

/// `D3D11_SHADER_INPUT_BIND_DESC`.
#[repr(C)]
pub struct OldBindingDescription {
    name: Text,
    kind: u32,
    register: u32,
    count: u32,
    flags: u32,
    return_type: u32,
    dimension: u32,
    samples: u32,
}

impl From<BindingDescription> for OldBindingDescription {
    fn from(new: BindingDescription) -> Self {
        Self {
            name: new.name,
            kind: new.kind,
            register: new.register,
            count: new.count,
            flags: new.flags,
            return_type: new.return_type,
            dimension: new.dimension,
            samples: new.samples,
        }
    }
}

/// `D3D12_SHADER_BUFFER_DESC`.
#[repr(C)]
pub struct BufferDescription {
    pub name: Text,
    pub kind: u32,
    pub variables: u32,
    pub size: u32,
    pub flags: u32,
}

/// `D3D12_SHADER_VARIABLE_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct VariableDescription {
    pub name: Text,
    pub offset: u32,
    pub size: u32,
    pub flags: u32,
    /// A pointer. DXIL has no default values.
    pub default_value: usize,
    pub first_texture: u32,
    pub textures: u32,
    pub first_sampler: u32,
    pub samplers: u32,
}

/// `D3D12_SHADER_TYPE_DESC`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TypeDescription {
    pub class: u32,
    pub component: u32,
    pub rows: u32,
    pub columns: u32,
    pub elements: u32,
    pub members: u32,
    pub offset: u32,
    pub name: Text,
}

/// The sizes that a C compiler gives them.
#[cfg(target_pointer_width = "64")]
const _: () = {
    assert!(size_of::<ShaderDescription>() == 160);
    assert!(size_of::<LibraryDescription>() == 16);
    assert!(size_of::<FunctionDescription>() == if cfg!(windows) { 152 } else { 144 });
    assert!(size_of::<ParameterDescription>() == 40);
    assert!(size_of::<OldParameterDescription>() == 32);
    assert!(size_of::<BindingDescription>() == 48);
    assert!(size_of::<OldBindingDescription>() == 40);
    assert!(size_of::<BufferDescription>() == 24);
    assert!(size_of::<VariableDescription>() == 48);
    assert!(size_of::<TypeDescription>() == 40);
};
