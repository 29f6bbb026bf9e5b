//! Direct3D's reflection of a shader or a library, as text.
//!
//! Most of these interfaces are not COM objects, so methods are called by their slots in
//! `d3d12shader.h`. Every function here needs a live object of the interface that it names.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_char};

/// `D3D_SVF_USED`.
const USED: u32 = 2;

type Object = *const *const *const ();
type Text = *const c_char;

/// The slots of the methods of each interface.
mod slot {
    /// `ID3D12ShaderReflection`.
    pub mod shader {
        pub const DESCRIPTION: usize = 3;
        pub const BUFFER: usize = 4;
        pub const BINDING: usize = 6;
        pub const INPUT: usize = 7;
        pub const OUTPUT: usize = 8;
        pub const PATCH_CONSTANT: usize = 9;
        pub const GROUP_SIZE: usize = 20;
    }

    /// `ID3D12LibraryReflection`.
    pub mod library {
        pub const DESCRIPTION: usize = 3;
        pub const FUNCTION: usize = 4;
    }

    /// `GetDesc`, in all the interfaces that do not start with `IUnknown`.
    pub const DESCRIPTION: usize = 0;
    pub const FUNCTION_BUFFER: usize = 1;
    pub const FUNCTION_BINDING: usize = 3;
    pub const BUFFER_VARIABLE: usize = 1;
    pub const VARIABLE_TYPE: usize = 1;
    pub const MEMBER_TYPE: usize = 1;
    pub const MEMBER_NAME: usize = 3;
}

/// How `D3D12_SHADER_DESC` and `D3D12_FUNCTION_DESC` count what their owner binds.
#[derive(Clone, Copy)]
#[repr(C)]
struct ResourceCounts {
    buffers: u32,
    bindings: u32,
}

/// `D3D12_SHADER_DESC`.
#[repr(C)]
struct ShaderDescription {
    version: u32,
    creator: Text,
    flags: u32,
    resources: ResourceCounts,
    inputs: u32,
    outputs: u32,
    statistics: [u32; 19],
    stage: StageDescription,
    more_statistics: [u32; 3],
}

/// The fields of `D3D12_SHADER_DESC` from `GSOutputTopology` to `TessellatorDomain`.
#[derive(Debug)]
#[repr(C)]
struct StageDescription {
    output_topology: u32,
    max_vertices: u32,
    input_primitive: u32,
    patch_constants: u32,
    instances: u32,
    control_points: u32,
    output_primitive: u32,
    partitioning: u32,
    domain: u32,
}

/// `D3D12_LIBRARY_DESC`.
#[repr(C)]
struct LibraryDescription {
    creator: Text,
    flags: u32,
    functions: u32,
}

/// `D3D12_FUNCTION_DESC`.
#[repr(C)]
struct FunctionDescription {
    version: u32,
    creator: Text,
    flags: u32,
    resources: ResourceCounts,
    statistics: [u32; 22],
    features: u64,
    name: Text,
    signature: [u32; 4],
}

/// `D3D12_SIGNATURE_PARAMETER_DESC`.
#[repr(C)]
struct ParameterDescription {
    semantic: Text,
    index: u32,
    register: u32,
    system_value: u32,
    component_type: u32,
    mask: u8,
    used_mask: u8,
    stream: u32,
    precision: u32,
}

/// `D3D12_SHADER_INPUT_BIND_DESC`.
#[repr(C)]
struct BindingDescription {
    name: Text,
    /// From `Type` to `uID`.
    fields: [u32; 9],
}

/// `D3D12_SHADER_BUFFER_DESC`.
#[repr(C)]
struct BufferDescription {
    name: Text,
    kind: u32,
    variables: u32,
    size: u32,
    flags: u32,
}

/// `D3D12_SHADER_VARIABLE_DESC`.
#[repr(C)]
struct VariableDescription {
    name: Text,
    offset: u32,
    size: u32,
    flags: u32,
    default_value: *const (),
    textures_and_samplers: [u32; 4],
}

/// `D3D12_SHADER_TYPE_DESC`.
#[repr(C)]
struct TypeDescription {
    /// The class, the type, and the numbers of rows, columns and elements.
    shape: [u32; 5],
    members: u32,
    offset: u32,
    name: Text,
}

unsafe fn method<F>(object: Object, slot: usize) -> F {
    std::mem::transmute_copy(&*(*object).add(slot))
}

unsafe fn describe<T>(object: Object, slot: usize) -> T {
    let mut description = std::mem::zeroed();
    method::<extern "system" fn(Object, *mut T) -> i32>(object, slot)(object, &mut description);
    description
}

unsafe fn describe_nth<T>(object: Object, slot: usize, index: u32) -> T {
    let mut description = std::mem::zeroed();
    method::<extern "system" fn(Object, u32, *mut T) -> i32>(object, slot)(
        object,
        index,
        &mut description,
    );
    description
}

unsafe fn nth<T>(object: Object, slot: usize, index: u32) -> T {
    method::<extern "system" fn(Object, u32) -> T>(object, slot)(object, index)
}

unsafe fn get<T>(object: Object, slot: usize) -> T {
    method::<extern "system" fn(Object) -> T>(object, slot)(object)
}

unsafe fn text(text: Text) -> String {
    if text.is_null() {
        String::new()
    } else {
        CStr::from_ptr(text)
            .to_string_lossy()
            .escape_debug()
            .to_string()
    }
}

pub unsafe fn shader(shader: Object) -> Vec<String> {
    type GroupSize = extern "system" fn(Object, *mut u32, *mut u32, *mut u32) -> u32;
    let description: ShaderDescription = describe(shader, slot::shader::DESCRIPTION);
    let mut threads = [0u32; 3];
    let [x, y, z] = threads.each_mut();
    method::<GroupSize>(shader, slot::shader::GROUP_SIZE)(shader, x, y, z);
    let stage = &description.stage;
    let mut lines = vec![format!(
        "version {:x}, threads {threads:?}, {stage:?}",
        description.version
    )];

    let mut signature = |title, slot, count| {
        for index in 0..count {
            lines.push(format!(
                "{title} {}",
                parameter(describe_nth(shader, slot, index))
            ));
        }
    };
    signature("input", slot::shader::INPUT, description.inputs);
    signature("output", slot::shader::OUTPUT, description.outputs);
    signature("patch", slot::shader::PATCH_CONSTANT, stage.patch_constants);
    for index in 0..description.resources.bindings {
        lines.push(binding(describe_nth(shader, slot::shader::BINDING, index)));
    }
    for index in 0..description.resources.buffers {
        buffer(nth(shader, slot::shader::BUFFER, index), &mut lines);
    }
    lines
}

pub unsafe fn library(library: Object) -> Vec<String> {
    let description: LibraryDescription = describe(library, slot::library::DESCRIPTION);
    let mut functions = Vec::new();
    for index in 0..description.functions {
        functions.push(function(nth(library, slot::library::FUNCTION, index)));
    }
    functions.sort();
    functions.concat()
}

unsafe fn function(function: Object) -> Vec<String> {
    let description: FunctionDescription = describe(function, slot::DESCRIPTION);
    let mut lines = vec![format!(
        "function {}: version {:x}, features {:x}",
        text(description.name),
        description.version,
        description.features
    )];
    for index in 0..description.resources.bindings {
        lines.push(binding(describe_nth(
            function,
            slot::FUNCTION_BINDING,
            index,
        )));
    }
    for index in 0..description.resources.buffers {
        buffer(nth(function, slot::FUNCTION_BUFFER, index), &mut lines);
    }
    lines
}

unsafe fn parameter(parameter: ParameterDescription) -> String {
    let fields = [
        parameter.register,
        parameter.system_value,
        parameter.component_type,
        parameter.mask.into(),
        parameter.stream,
        parameter.precision,
    ];
    format!(
        "{} {}: {fields:?}",
        text(parameter.semantic),
        parameter.index
    )
}

unsafe fn binding(binding: BindingDescription) -> String {
    format!("binding {}: {:?}", text(binding.name), binding.fields)
}

unsafe fn buffer(buffer: Object, lines: &mut Vec<String>) {
    let description: BufferDescription = describe(buffer, slot::DESCRIPTION);
    lines.push(format!(
        "buffer {}: kind {}, {} bytes, flags {}",
        text(description.name),
        description.kind,
        description.size,
        description.flags
    ));
    for index in 0..description.variables {
        variable(nth(buffer, slot::BUFFER_VARIABLE, index), lines);
    }
}

unsafe fn variable(variable: Object, lines: &mut Vec<String>) {
    let description: VariableDescription = describe(variable, slot::DESCRIPTION);
    let name = text(description.name);
    lines.push(format!(
        "variable {name} at {}: {} bytes",
        description.offset, description.size
    ));
    if description.flags & USED != 0 {
        lines.push(format!("uses {name}"));
    }
    ty(get(variable, slot::VARIABLE_TYPE), &name, lines);
}

unsafe fn ty(ty: Object, path: &str, lines: &mut Vec<String>) {
    let description: TypeDescription = describe(ty, slot::DESCRIPTION);
    lines.push(format!(
        "type of {path}: {} {:?} with {} members at {}",
        text(description.name),
        description.shape,
        description.members,
        description.offset
    ));
    for index in 0..description.members {
        let name = text(nth(ty, slot::MEMBER_NAME, index));
        self::ty(
            nth(ty, slot::MEMBER_TYPE, index),
            &format!("{path}.{name}"),
            lines,
        );
    }
}
