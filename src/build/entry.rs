//! What a pipeline must know of a shader's entry points: their names, and a vertex's inputs.

use std::fmt::{self, Write};

use super::structs::number_type;
use crate::reflection::{Element, EntryPoint, Reflection, Scalar};

/// The type of an input, without its name.
pub const VERTEX_ELEMENT: &str = "{
        /// Without its index.
        pub semantic: &'static str,
        pub index: u32,
        /// Its location in Vulkan and in wgpu, if it was built for either.
        pub location: ::core::option::Option<u32>,
        /// The Rust type of each component.
        pub scalar: &'static str,
        pub components: u32,
    }";

pub struct Entries {
    /// The names by which a pipeline finds them.
    pub names: Vec<String>,
    pub is_library: bool,
    /// `None` unless it is a vertex shader.
    pub attributes: Option<Vec<Element>>,
}

impl Entries {
    /// The reflection for a target that is not built is empty.
    pub fn new(dxil: &Reflection, spirv: &Reflection) -> Self {
        // SPIR-V has locations as well as semantics, and only its names matter to a pipeline.
        let has_spirv = !spirv.entry_points.is_empty();
        let reflection = if has_spirv { spirv } else { dxil };
        let is_library = reflection.profile.starts_with("lib");
        let name = |entry: &EntryPoint| entry.symbol.as_ref().unwrap_or(&entry.name).clone();
        let attributes = match &reflection.entry_points[..] {
            [entry] if entry.stage == "vertex" && !is_library => {
                Some(attributes(entry, reflection))
            }
            _ => None,
        };
        Self {
            names: reflection.entry_points.iter().map(name).collect(),
            is_library,
            attributes,
        }
    }

    /// A slice of the struct called `ty`.
    pub fn write_inputs(&self, ty: &str, out: &mut String) -> fmt::Result {
        write!(out, "&[")?;
        for input in self.attributes.iter().flatten() {
            write!(
                out,
                "\n        {ty} {{ semantic: {:?}, index: {}, location: {:?}, scalar: {:?}, \
                 components: {} }},",
                input.semantic,
                input.index,
                input.location,
                number_type(input.scalar),
                input.components,
            )?;
        }
        write!(out, "\n    ]")
    }

    /// The fields of `Shader` that describe one buffer with all attributes, 32 bits a component.
    pub fn write_wgpu_fields(&self, out: &mut String) -> fmt::Result {
        let mut offset = 0;
        write!(out, "vertex_attributes: &[")?;
        for input in self.attributes.iter().flatten() {
            let number = match input.scalar {
                Scalar::F16 | Scalar::F32 | Scalar::F64 => "Float32",
                Scalar::I16 | Scalar::I32 | Scalar::I64 => "Sint32",
                Scalar::Bool | Scalar::U16 | Scalar::U32 | Scalar::U64 => "Uint32",
            };
            let format = match input.components {
                1 => number.to_owned(),
                count => format!("{number}x{count}"),
            };
            let location = input.location.expect("under wgpu an attribute has one");
            write!(
                out,
                "::wgpu::VertexAttribute {{ format: ::wgpu::VertexFormat::{format}, \
                 offset: {offset}, shader_location: {location} }}, "
            )?;
            offset += 4 * input.components;
        }
        write!(out, "], vertex_stride: {offset}")
    }
}

/// The inputs that come from vertex buffers.
fn attributes(entry: &EntryPoint, reflection: &Reflection) -> Vec<Element> {
    let is_system_value = |input: &Element| {
        let names = ["SV_VertexID", "SV_InstanceID"];
        let has_no_place = input.register.is_none() && input.location.is_none();
        has_no_place
            || names
                .iter()
                .any(|name| input.semantic.eq_ignore_ascii_case(name))
    };
    let mut inputs = entry.inputs.clone();
    inputs.retain(|input| !is_system_value(input));
    if reflection.wgpu.is_some() {
        for input in &mut inputs {
            // In DXIL the semantic is `LOC` with the location.
            input.location.get_or_insert(input.index);
        }
    }
    inputs
}
