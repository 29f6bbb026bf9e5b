//! `ID3D12ShaderReflectionConstantBuffer` and `ID3D12ShaderReflectionVariable`.

use std::sync::OnceLock;

use backend::reflection::{self as model, Binding, Contents, Field, Packing};
use midend::interface::ResourceKind;

use super::descriptions::{BufferDescription, VariableDescription};
use super::text::Name;
use super::types::{Type, TypeObject, TypePtr};
use super::{count, invalid};
use crate::com::{Member, NarrowStr, NoBase, Out, Result, Unowned, interface};

pub type BufferPtr = Unowned<dyn ID3D12ShaderReflectionConstantBuffer>;
pub type VariablePtr = Unowned<dyn ID3D12ShaderReflectionVariable>;

interface! {
    interface ID3D12ShaderReflectionConstantBuffer("c59598b4-48b3-4869-b9b1-b1618b14a8b7"): NoBase {
        fn get_desc(&self, description: Out<BufferDescription>) -> Result;
        fn get_variable_by_index(&self, index: u32) -> VariablePtr;
        fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr;
    }

    interface ID3D12ShaderReflectionVariable("8337a8a6-a216-444a-b2f4-314733a73aea"): NoBase {
        fn get_desc(&self, description: Out<VariableDescription>) -> Result;
        fn get_type(&self) -> TypePtr;
        fn get_buffer(&self) -> BufferPtr;
        fn get_interface_slot(&self, index: u32) -> u32;
    }
}

/// `D3D_CBUFFER_TYPE`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BufferKind {
    Constant = 0,
    Texture = 1,
    Structured = 3,
}

pub type BufferObject = Member<dyn ID3D12ShaderReflectionConstantBuffer, Buffer>;

pub struct Buffer {
    pub name: Name,
    pub kind: BufferKind,
    size: u32,
    variables: Vec<Member<dyn ID3D12ShaderReflectionVariable, Variable>>,
}

struct Variable {
    name: Name,
    offset: u32,
    size: u32,
    is_used: bool,
    buffer_kind: BufferKind,
    ty: TypeObject,
    /// Set as soon as the buffer has an address.
    buffer: OnceLock<BufferPtr>,
}

/// The object for `binding`, if that has a layout to tell of.
pub fn buffer(binding: &Binding) -> Option<BufferObject> {
    let buffer = BufferObject::new(match &binding.contents {
        Contents::Untyped | Contents::Texels { .. } => return None,
        Contents::Elements { layout, stride } => structured(binding, layout.as_ref(), *stride),
        Contents::Constants { layout, size } => {
            let fields = layout.as_ref().map_or(&[][..], |layout| &layout.fields);
            constants(binding, fields, *size)
        }
    });
    for variable in &buffer.variables {
        variable.buffer.get_or_init(|| buffer.pointer());
    }
    Some(buffer)
}

fn constants(binding: &Binding, fields: &[Field], size: u32) -> Buffer {
    let kind = match binding.kind {
        ResourceKind::TBuffer => BufferKind::Texture,
        _ => BufferKind::Constant,
    };
    let mut variables = Vec::new();
    for field in fields {
        let mut ty = Type::new(&field.ty);
        // As in FXC, the struct of an array of constant buffers is an array of one.
        if binding.dimensions > 0 {
            ty = ty.with_elements(1);
        }
        variables.push(Member::new(Variable {
            name: Name::new(&field.name),
            offset: field.offset,
            size: variable_size(&field.ty),
            // An unused buffer would have been dropped.
            is_used: fields.len() == 1 || field.is_used != Some(false),
            buffer_kind: kind,
            ty: Member::new(ty),
            buffer: OnceLock::new(),
        }));
    }
    Buffer {
        name: Name::new(&binding.name),
        kind,
        size: Packing::Rows.stride(size),
        variables,
    }
}

/// Here a struct ends with its last field, whatever size it was recorded with.
fn variable_size(layout: &model::Type) -> u32 {
    match layout {
        model::Type::Struct(structure) => structure.fields.last().map_or(0, |last| {
            last.offset.saturating_add(variable_size(&last.ty))
        }),
        model::Type::Array { element, len, .. } => Packing::Rows.span(*len, variable_size(element)),
        model::Type::Scalar(_) | model::Type::Vector { .. } | model::Type::Matrix(_) => {
            layout.size()
        }
    }
}

fn structured(binding: &Binding, layout: Option<&model::Type>, stride: u32) -> Buffer {
    let element = Variable {
        name: Name::new("$Element"),
        offset: 0,
        size: stride,
        is_used: true,
        buffer_kind: BufferKind::Structured,
        ty: Member::new(layout.map(Type::new).unwrap_or_default()),
        buffer: OnceLock::new(),
    };
    // As in FXC, an array is named for its first element.
    let subscripts = "[0]".repeat(binding.dimensions as usize);
    Buffer {
        name: Name::new(&format!("{}{subscripts}", binding.name)),
        kind: BufferKind::Structured,
        size: stride,
        variables: vec![Member::new(element)],
    }
}

impl Buffer {
    pub fn variable(&self, name: &str) -> Option<VariablePtr> {
        let mut variables = self.variables.iter();
        let found = variables.find(|variable| variable.name.is(name));
        found.map(Member::pointer)
    }
}

impl ID3D12ShaderReflectionConstantBuffer for Buffer {
    fn get_desc(&self, description: Out<BufferDescription>) -> Result {
        description.set(BufferDescription {
            name: self.name.text(),
            kind: self.kind as u32,
            variables: count(&self.variables),
            size: self.size,
            flags: 0,
        })
    }

    fn get_variable_by_index(&self, index: u32) -> VariablePtr {
        let variable = self.variables.get(index as usize);
        variable.map_or(invalid::VARIABLE.pointer(), Member::pointer)
    }

    fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr {
        let variable = name.text().and_then(|name| self.variable(&name));
        variable.unwrap_or(invalid::VARIABLE.pointer())
    }
}

impl ID3D12ShaderReflectionVariable for Variable {
    fn get_desc(&self, description: Out<VariableDescription>) -> Result {
        /// `D3D_SVF_USED`.
        const USED: u32 = 2;
        // No variable holds textures or samplers, which DXC says in two ways.
        let no_slot = match self.buffer_kind {
            BufferKind::Constant => 0,
            BufferKind::Texture | BufferKind::Structured => u32::MAX,
        };
        description.set(VariableDescription {
            name: self.name.text(),
            offset: self.offset,
            size: self.size,
            flags: if self.is_used { USED } else { 0 },
            first_texture: no_slot,
            first_sampler: no_slot,
            ..VariableDescription::default()
        })
    }

    fn get_type(&self) -> TypePtr {
        self.ty.pointer()
    }

    fn get_buffer(&self) -> BufferPtr {
        *self.buffer.get().expect("its buffer has been made")
    }

    fn get_interface_slot(&self, _index: u32) -> u32 {
        u32::MAX
    }
}
