//! The registers of HLSL's resources under wgpu's root signature, and the resources that it adds.

use std::collections::BTreeMap;

use midend::interface::{
    Component, Contents, DataType, EntryPoint, Field, Interface, Resource, ResourceClass,
    ResourceFlags, ResourceId, ResourceKind, ResourceType, StructType, SystemValue, WgpuRoute,
};
use midend::source::Span;

use crate::error::{Result, error};
use crate::vulkan::{Binding, PipelineLayout, Register, Route};
use crate::wgpu::SAMPLER_HEAP_SIZE;

pub struct Placer<'a> {
    interface: &'a mut Interface,
    layout: PipelineLayout,
    /// The resources that are wgpu's own.
    added: BTreeMap<Register, ResourceId>,
}

fn move_to(resource: &mut Resource, register: Register) {
    resource.register = Some(register.number);
    resource.space = Some(register.space);
    resource.order = register.number;
}

impl<'a> Placer<'a> {
    pub fn new(interface: &'a mut Interface, layout: PipelineLayout) -> Self {
        Self {
            interface,
            layout,
            added: BTreeMap::new(),
        }
    }

    pub fn place_immediates(&mut self, id: ResourceId) {
        let register = self.layout.push_constants.expect("the layout has them");
        move_to(&mut self.interface.resources[id], register);
    }

    /// Moves a resource to the register of the entry `at`.
    pub fn place(&mut self, id: ResourceId, at: Binding) -> WgpuRoute {
        let resource = &mut self.interface.resources[id];
        let ty = resource.ty;
        let bound = self.layout.get(at, ty.class).expect("the entry suits it");
        if resource.count == Resource::UNBOUNDED {
            resource.count = bound.count.unwrap_or(1);
        }
        move_to(resource, bound.register);
        match (bound.route, ty.kind) {
            (Route::Heap { indices, element }, _) => WgpuRoute::Sampler {
                heap: self.sampler_heap(ty, bound.register),
                indices: self.sampler_indices(indices),
                first: element,
            },
            (
                Route::Displaced {
                    offsets,
                    word,
                    words,
                },
                _,
            ) => WgpuRoute::Storage {
                offset: Some((self.words("dynamic_offsets", offsets, words), word)),
            },
            (_, ResourceKind::RawBuffer | ResourceKind::StructuredBuffer) => {
                WgpuRoute::Storage { offset: None }
            }
            _ => WgpuRoute::Direct,
        }
    }

    pub fn draw_offsets(&mut self) -> ResourceId {
        let register = self.layout.draw_parameters.expect("wgpu always has them");
        self.words("draw_parameters", register, 3)
    }

    fn sampler_heap(&mut self, ty: ResourceType, mut register: Register) -> ResourceId {
        let mut name = "samplers";
        if ty.flags.contains(ResourceFlags::COMPARISON_SAMPLER) {
            name = "comparison_samplers";
            register.number += SAMPLER_HEAP_SIZE;
        }
        let heap = self.add(name, register, |_| ty);
        self.interface.resources[heap].count = SAMPLER_HEAP_SIZE;
        heap
    }

    fn sampler_indices(&mut self, register: Register) -> ResourceId {
        self.add("sampler_indices", register, |interface| {
            let ty = interface.types.push(DataType::Scalar(Component::U32));
            let contents = Contents::Elements { ty, stride: 4 };
            ResourceType::new(ResourceClass::Srv, ResourceKind::StructuredBuffer, contents)
        })
    }

    /// A constant buffer of `count` words.
    fn words(&mut self, name: &str, register: Register, count: u32) -> ResourceId {
        self.add(name, register, |interface| {
            let size = count * 4;
            let word = interface.types.push(DataType::Scalar(Component::U32));
            let field = |index| Field::new(format!("word{index}"), word, index * 4);
            let ty = interface.types.push(DataType::Struct(StructType {
                name: name.into(),
                fields: (0..count).map(field).collect(),
                size,
                ..StructType::default()
            }));
            let contents = Contents::Constants { ty, size };
            ResourceType::new(ResourceClass::CBuffer, ResourceKind::CBuffer, contents)
        })
    }

    fn add(
        &mut self,
        name: &str,
        register: Register,
        ty: impl FnOnce(&mut Interface) -> ResourceType,
    ) -> ResourceId {
        *self.added.entry(register).or_insert_with(|| {
            let mut resource = Resource::new(name, ty(self.interface), Span::NONE);
            move_to(&mut resource, register);
            self.interface.resources.push(resource)
        })
    }
}

/// Gives each input of a vertex shader the semantic `LOC` and the location that it has in SPIR-V.
pub fn name_attributes(entry: &mut EntryPoint) -> Result {
    let mut next = 0u32;
    let mut has_chosen = None;
    let inputs = entry.inputs.iter_mut();
    for element in inputs.filter(|element| element.system_value == SystemValue::Arbitrary) {
        let variable = element.variable.as_ref();
        let chosen = variable.and_then(|variable| variable.location);
        if *has_chosen.get_or_insert(chosen.is_some()) != chosen.is_some() {
            let message = "if one input of a vertex shader has 'vk::location', all need it";
            return error(element.span, message);
        }
        let first = chosen.unwrap_or(next);
        next = first.saturating_add(element.rows());
        element.semantic = "LOC".into();
        element.indices = (0..element.rows())
            .map(|row| first.saturating_add(row))
            .collect();
    }
    Ok(())
}
