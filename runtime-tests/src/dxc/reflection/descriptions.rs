//! The structs of `d3d12shader.h`, which print every field.
#![allow(dead_code, reason = "`Debug` reads the fields")]

use std::ffi::{CStr, CString, c_char};
use std::fmt;

/// An `LPCSTR` that a library has given, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// Null reads as empty.
    pub fn copy(self) -> CString {
        if self.0.is_null() {
            return CString::default();
        }
        // SAFETY: a walk keeps the object that owns the text.
        unsafe { CStr::from_ptr(self.0) }.into()
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_null() {
            f.write_str("null")
        } else {
            self.copy().fmt(f)
        }
    }
}

#[cfg(windows)]
type Bool = i32;
/// As DXC's `WinAdapter.h` has it.
#[cfg(not(windows))]
type Bool = u8;

/// How `D3D12_SHADER_DESC` and `D3D12_FUNCTION_DESC` count what their owner binds.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ResourceCounts {
    pub buffers: u32,
    pub bindings: u32,
}

/// `D3D12_SHADER_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Shader {
    pub version: u32,
    creator: Text,
    flags: u32,
    pub resources: ResourceCounts,
    pub inputs: u32,
    pub outputs: u32,
    statistics: [u32; 19],
    pub stage: Stage,
    more_statistics: [u32; 3],
}

/// The fields of `D3D12_SHADER_DESC` from `GSOutputTopology` to `TessellatorDomain`.
#[derive(Debug)]
#[repr(C)]
pub struct Stage {
    output_topology: u32,
    max_vertices: u32,
    input_primitive: u32,
    pub patch_constants: u32,
    instances: u32,
    control_points: u32,
    output_primitive: u32,
    partitioning: u32,
    domain: u32,
}

/// `D3D12_LIBRARY_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Library {
    creator: Text,
    flags: u32,
    pub functions: u32,
}

/// `D3D12_FUNCTION_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Function {
    version: u32,
    creator: Text,
    flags: u32,
    pub resources: ResourceCounts,
    statistics: [u32; 21],
    feature_level: u32,
    features: u64,
    pub name: Text,
    parameters: i32,
    has_result: Bool,
    has_level_9_code: [Bool; 2],
}

/// `D3D12_SIGNATURE_PARAMETER_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Parameter {
    semantic: Text,
    index: u32,
    register: u32,
    system_value: u32,
    component_type: u32,
    mask: u8,
    pub used_mask: u8,
    stream: u32,
    precision: u32,
}

/// `D3D12_SHADER_INPUT_BIND_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Binding {
    pub name: Text,
    kind: u32,
    register: u32,
    count: u32,
    flags: u32,
    return_type: u32,
    dimension: u32,
    samples: u32,
    space: u32,
    id: u32,
}

/// `D3D12_SHADER_BUFFER_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Buffer {
    pub name: Text,
    kind: u32,
    pub variables: u32,
    size: u32,
    flags: u32,
}

/// `D3D12_SHADER_VARIABLE_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Variable {
    pub name: Text,
    offset: u32,
    size: u32,
    pub flags: u32,
    default_value: usize,
    textures_and_samplers: [u32; 4],
}

/// `D3D12_SHADER_TYPE_DESC`.
#[derive(Debug)]
#[repr(C)]
pub struct Type {
    class: u32,
    component: u32,
    rows: u32,
    columns: u32,
    elements: u32,
    pub members: u32,
    offset: u32,
    name: Text,
}
