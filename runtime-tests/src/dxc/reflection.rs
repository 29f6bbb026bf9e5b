//! Direct3D's reflection of a shader or a library, as text.
//!
//! Most of these interfaces are not COM objects, so methods are called by their slots in `d3d12shader.h`.
//! Every function here needs a live object of the interface that it names.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_char};

/// `D3D_SVF_USED`.
const USED: u32 = 2;

type Object = *const *const *const ();
type Text = *const c_char;

/// A description that starts with its name, as most do. There is room for the longest.
#[repr(C)]
struct Named(Text, [u32; 12]);

/// `D3D12_SHADER_DESC`: a version, the compiler's name, and counts.
#[repr(C)]
struct ShaderDescription(u32, Text, [u32; 36]);

/// `D3D12_FUNCTION_DESC`: likewise, then the features that it needs and its name.
#[repr(C)]
struct FunctionDescription(u32, Text, [u32; 25], u64, Text, [u32; 4]);

/// `D3D12_SHADER_TYPE_DESC`: class, type, rows, columns, elements, members and offset, then the name.
#[repr(C)]
struct TypeDescription([u32; 7], Text);

unsafe fn method<F>(object: Object, slot: usize) -> F {
    std::mem::transmute_copy(&*(*object).add(slot))
}

unsafe fn describe<T>(object: Object, slot: usize) -> T {
    let mut description = std::mem::zeroed();
    method::<extern "system" fn(Object, *mut T) -> i32>(object, slot)(object, &mut description);
    description
}

unsafe fn describe_nth(object: Object, slot: usize, index: u32) -> Named {
    let mut description = std::mem::zeroed();
    method::<extern "system" fn(Object, u32, *mut Named) -> i32>(object, slot)(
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
    let ShaderDescription(version, _, counts) = describe(shader, 3);
    let mut threads = [0u32; 3];
    let [x, y, z] = threads.each_mut();
    method::<extern "system" fn(Object, *mut u32, *mut u32, *mut u32) -> u32>(shader, 20)(
        shader, x, y, z,
    );
    let mut lines = vec![format!(
        "version {version:x}, threads {threads:?}, stage {:?}",
        &counts[24..33]
    )];

    for (title, slot, count) in [
        ("input", 7, counts[3]),
        ("output", 8, counts[4]),
        ("patch", 9, counts[27]),
    ] {
        for Named(
            name,
            [
                index,
                register,
                value,
                component,
                masks,
                stream,
                precision,
                ..,
            ],
        ) in (0..count).map(|index| describe_nth(shader, slot, index))
        {
            let name = text(name);
            let mask = masks & 0xff;
            lines.push(format!(
                "{title} {name} {index}: {:?}",
                [register, value, component, mask, stream, precision]
            ));
        }
    }
    resources(shader, [(4, counts[1]), (6, counts[2])], &mut lines);
    lines
}

pub unsafe fn library(library: Object) -> Vec<String> {
    let Named(_, [_, count, ..]) = describe(library, 3);
    let function = |index| {
        let function = nth(library, 4, index);
        let FunctionDescription(version, _, counts, features, name, _) = describe(function, 0);
        let mut lines = vec![format!(
            "function {}: version {version:x}, features {features:x}",
            text(name)
        )];
        resources(function, [(1, counts[1]), (3, counts[2])], &mut lines);
        lines
    };
    let mut functions: Vec<_> = (0..count).map(function).collect();
    functions.sort();
    functions.concat()
}

/// `buffers` and `bindings` are each the slot of a method and the number of things that it gives.
unsafe fn resources(
    owner: Object,
    [buffers, bindings]: [(usize, u32); 2],
    lines: &mut Vec<String>,
) {
    for Named(name, fields) in (0..bindings.1).map(|index| describe_nth(owner, bindings.0, index)) {
        lines.push(format!("binding {}: {:?}", text(name), &fields[..9]));
    }
    for buffer in (0..buffers.1).map(|index| nth(owner, buffers.0, index)) {
        let Named(name, [kind, variables, size, flags, ..]) = describe(buffer, 0);
        lines.push(format!(
            "buffer {}: kind {kind}, {size} bytes, flags {flags}",
            text(name)
        ));
        for variable in (0..variables).map(|index| nth(buffer, 1, index)) {
            let Named(name, [offset, size, flags, ..]) = describe(variable, 0);
            lines.push(format!("variable {} at {offset}: {size} bytes", text(name)));
            lines.extend((flags & USED != 0).then(|| format!("uses {}", text(name))));
            ty(get(variable, 1), &text(name), lines);
        }
    }
}

unsafe fn ty(ty: Object, path: &str, lines: &mut Vec<String>) {
    let TypeDescription(fields @ [.., members, _], name) = describe(ty, 0);
    lines.push(format!("type of {path}: {} {fields:?}", text(name)));
    for index in 0..members {
        self::ty(
            nth(ty, 1, index),
            &format!("{path}.{}", text(nth(ty, 3, index))),
            lines,
        );
    }
}
