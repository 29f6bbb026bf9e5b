//! The bindings and buffers of a shader or of a whole library, and the searches among them.

use backend::reflection::Binding;
use midend::interface::ResourceClass;

use super::buffers::{self, BufferKind, BufferObject, BufferPtr, VariablePtr};
use super::descriptions::BindingDescription;
use super::text::Name;
use super::{bindings, invalid};
use crate::com::{Error, Member, NarrowStr, Out, Result};

pub struct Resources {
    /// In the order of the model's.
    pub bindings: Vec<Resource>,
    /// Those of constant buffers, then of writable views, then of read-only ones.
    pub buffers: Vec<BufferObject>,
}

pub struct Resource {
    name: Name,
    description: BindingDescription,
    /// An index among the buffers.
    pub buffer: Option<usize>,
}

impl Resource {
    fn describe<T: From<BindingDescription>>(&self, out: Out<T>) -> Result {
        let description = BindingDescription {
            name: self.name.text(),
            ..self.description
        };
        out.set(description.into())
            .map_err(|_| Error::INVALID_ARGUMENT)
    }
}

impl Resources {
    pub fn new(model: &[Binding]) -> Self {
        let resource = |binding: &Binding| Resource {
            name: Name::new(&binding.name),
            description: bindings::describe(binding),
            buffer: None,
        };
        let mut bindings: Vec<_> = model.iter().map(resource).collect();
        let mut buffers = Vec::new();
        for class in [
            ResourceClass::CBuffer,
            ResourceClass::Uav,
            ResourceClass::Srv,
        ] {
            for (binding, resource) in model.iter().zip(&mut bindings) {
                if binding.class == class
                    && let Some(buffer) = buffers::buffer(binding)
                {
                    resource.buffer = Some(buffers.len());
                    buffers.push(buffer);
                }
            }
        }
        Self { bindings, buffers }
    }

    pub fn buffer(&self, index: usize) -> BufferPtr {
        let buffer = self.buffers.get(index);
        buffer.map_or(invalid::BUFFER.pointer(), Member::pointer)
    }

    /// Of namesakes, DXC finds the last, and a structured buffer only if there is no other.
    pub fn buffer_named(&self, name: NarrowStr) -> BufferPtr {
        let found = name.text().and_then(|name| {
            let namesakes = self.buffers.iter().filter(|buffer| buffer.name.is(&name));
            namesakes.max_by_key(|buffer| buffer.kind != BufferKind::Structured)
        });
        found.map_or(invalid::BUFFER.pointer(), Member::pointer)
    }

    pub fn variable_named(&self, name: NarrowStr) -> VariablePtr {
        let found = name.text().and_then(|name| {
            let mut buffers = self.buffers.iter();
            buffers.find_map(|buffer| buffer.variable(&name))
        });
        found.unwrap_or(invalid::VARIABLE.pointer())
    }

    pub fn binding<T: From<BindingDescription>>(&self, index: usize, out: Out<T>) -> Result {
        let binding = self.bindings.get(index);
        binding.ok_or(Error::INVALID_ARGUMENT)?.describe(out)
    }

    pub fn binding_named<T: From<BindingDescription>>(
        &self,
        name: NarrowStr,
        out: Out<T>,
    ) -> Result {
        let name = name.text().ok_or(Error::INVALID_ARGUMENT)?;
        let binding = self.bindings.iter().find(|binding| binding.name.is(&name));
        binding.ok_or(Error::NOT_FOUND)?.describe(out)
    }
}
