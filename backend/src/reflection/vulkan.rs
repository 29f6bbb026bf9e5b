//! What only a SPIR-V module shows, and how that is found for one that has just been compiled.

use midend::interface::{self as source, DataType, Interface, ResourceClass, ResourceId, Supply};

use super::declared::Declarations;
use super::{
    Binding, Code, Contents, Element, EntryPoint, Field, Number, Packing, Reflection, Struct, Type,
    unless_all_ones,
};
use crate::dxil::BySide;
use crate::spirv::{self, Bound, Heaps, Linkage, Locations, Slot};

/// What a SPIR-V module has besides its entry points and bindings.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Vulkan {
    pub push_constants: Vec<Block>,
    pub shader_records: Vec<Block>,
    pub spec_constants: Vec<SpecConstant>,
    /// Those that the code uses.
    pub heaps: Heaps,
}

/// How Vulkan supplies a [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptor {
    /// Where it is.
    pub slot: Slot,
    /// The binding of its counter, in the same set, if the code uses that.
    pub counter: Option<u32>,
    /// Whether it is a texture together with its sampler.
    pub is_combined: bool,
    /// Whether it is an attachment, and which.
    pub supply: Supply,
}

/// Constants that need no descriptor.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Block {
    pub name: String,
    pub layout: Struct,
}

/// A constant that the application may replace when it makes a pipeline.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct SpecConstant {
    pub name: String,
    pub id: u32,
    pub number: Number,
    pub default_bits: u64,
}

/// What `interface` declares, where the back end has put it in `module`.
pub fn declared_in_spirv(interface: &Interface, module: &spirv::Shader) -> Reflection {
    let declarations = Declarations {
        interface,
        has_stand_ins: true,
        native_16bit: interface.native_16bit,
    };
    let mut vulkan = Vulkan::default();
    let mut bindings = Vec::new();
    for variable in &module.bindings {
        match variable.bound {
            Bound::Resource(id) => bindings.push(declarations.descriptor(id, variable, module)),
            Bound::Counter(_) => {}
            Bound::ResourceHeap => vulkan.heaps.resources = Some(variable.slot),
            Bound::SamplerHeap => vulkan.heaps.samplers = Some(variable.slot),
            Bound::CounterHeap => vulkan.heaps.counters = Some(variable.slot),
        }
    }
    bindings.sort_by_key(|binding| {
        let slot = binding.descriptor.map(|descriptor| descriptor.slot);
        (rank(binding.class), slot.map(|at| (at.set, at.binding)))
    });
    for &id in &module.resources {
        let resource = &interface.resources[id];
        let blocks = match spirv::descriptor(resource).supply {
            Supply::PushConstants => &mut vulkan.push_constants,
            Supply::ShaderRecord => &mut vulkan.shader_records,
            Supply::Set | Supply::Globals | Supply::Attachment(_) => continue,
        };
        blocks.push(declarations.block(resource));
    }
    for &id in &module.spec_constants {
        let constant = &interface.spec_constants[id];
        vulkan.spec_constants.push(SpecConstant {
            name: constant.name.clone(),
            id: constant.number,
            number: declarations.number(constant.component),
            default_bits: constant.default,
        });
    }
    vulkan.spec_constants.sort_by_key(|constant| constant.id);

    let entries = interface.entries.iter().zip(&module.entries);
    Reflection {
        profile: interface.profile,
        entry_points: entries
            .map(|(entry, linkage)| declarations.linked_entry_point(entry, linkage))
            .collect(),
        bindings,
        code: Code::default(),
        vulkan: Some(vulkan),
        wgpu: declarations.wgpu(),
    }
}

/// The place of a class in [`Reflection::bindings`].
fn rank(class: ResourceClass) -> u8 {
    match class {
        ResourceClass::CBuffer => 0,
        ResourceClass::Sampler => 1,
        ResourceClass::Srv => 2,
        ResourceClass::Uav => 3,
    }
}

/// `T`, if `block` is that of a `ConstantBuffer<T>` or its like, and so is named `KIND.T`.
fn element_of(block: &Struct) -> Option<Struct> {
    let (_kind, name) = block.name.split_once('.')?;
    Some(Struct {
        name: name.to_owned(),
        ..block.clone()
    })
}

/// A constant buffer as DXIL has it, where `ConstantBuffer<T> x` has one variable, named `x`.
fn variables(block: Struct, name: &str) -> Struct {
    let Some(element) = element_of(&block) else {
        return block;
    };
    let only = Field {
        name: name.to_owned(),
        offset: 0,
        ty: Type::Struct(element),
        is_used: None,
        bit_fields: Vec::new(),
    };
    Struct {
        name: name.to_owned(),
        fields: vec![only],
        ..block
    }
}

impl Declarations<'_> {
    fn linked_entry_point(&self, entry: &source::EntryPoint, linkage: &Linkage) -> EntryPoint {
        let signature = |elements: &[source::Element], locations: &[Option<Locations>]| {
            let located = |(element, &locations)| Element {
                locations,
                ..self.element(element)
            };
            elements.iter().zip(locations).map(located).collect()
        };
        let signatures = BySide {
            inputs: signature(&entry.inputs, &linkage.locations.inputs),
            outputs: signature(&entry.outputs, &linkage.locations.outputs),
            patch: signature(&entry.patch, &linkage.locations.patch),
        };
        EntryPoint {
            symbol: linkage.name.clone(),
            ..Self::entry_point(entry, signatures)
        }
    }

    fn descriptor(
        &self,
        id: ResourceId,
        variable: &spirv::Binding,
        module: &spirv::Shader,
    ) -> Binding {
        let resource = &self.interface.resources[id];
        let declared = spirv::descriptor(resource);
        let counter = module.counter_of(variable);
        let mut binding = Binding {
            name: variable.name.clone(),
            count: unless_all_ones(variable.count),
            dimensions: u32::from(variable.count != 1),
            has_counter: counter.is_some(),
            descriptor: Some(Descriptor {
                slot: variable.slot,
                counter: counter.map(|counter| counter.slot.binding),
                is_combined: declared.is_combined,
                supply: declared.supply,
            }),
            ..self.resource(resource)
        };
        if let Contents::Constants { layout, .. } = &mut binding.contents {
            *layout = layout.take().map(|block| variables(block, &variable.name));
        }
        binding
    }

    fn block(&self, resource: &source::Resource) -> Block {
        let source::Contents::Constants { ty, .. } = resource.ty.contents else {
            unreachable!("a block holds constants");
        };
        let DataType::Struct(block) = &self.interface.types[ty] else {
            unreachable!("constants are a struct");
        };
        let block = self.structure(block, Packing::Rows);
        Block {
            name: resource.name.clone(),
            layout: element_of(&block).unwrap_or(block),
        }
    }
}
