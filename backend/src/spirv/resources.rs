//! The variables that stand for resources. Each is declared when it is first used.

use midend::interface::{
    Contents, DataType, DataTypeId, Descriptor, Interface, Resource, ResourceClass, ResourceFlags,
    ResourceId, ResourceKind, ResourceType, Supply,
};
use midend::ir::Type;
use rspirv::spirv::{Capability, Decoration, Dim, Op as Spv, StorageClass};
use rustc_hash::FxHashMap;

use super::bindings::{Binding, Bindings, Bound, descriptor};
use super::data::DataTypes;
use super::images::{Image, inferred_format};
use super::survey::{Source, Survey};
use super::writer::{Id, Scalar, Writer};
use super::{Options, Slot};

/// The counter of a buffer is signed, as in DXC.
pub const COUNTER: Scalar = Scalar {
    ty: Type::I32,
    is_signed: true,
};

/// What the name of a counter has ahead of its buffer's.
pub const COUNTER_PREFIX: &str = "counter.var.";

/// Which of a resource's variables is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    Contents,
    Counter,
    /// A byte-address buffer again, as integers of 64 bits for atomic ops on those.
    WideWords,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of one descriptor.
    pub ty: Id,
    pub is_array: bool,
    pub image: Option<Image>,
    /// Whether it is an image together with its sampler.
    pub is_combined: bool,
}

/// The type of one descriptor.
#[derive(Clone, Copy)]
struct Described {
    id: Id,
    class: StorageClass,
    image: Option<Image>,
}

pub struct Resources<'a> {
    interface: &'a Interface,
    survey: &'a Survey,
    bindings: &'a Bindings,
    options: &'a Options,
    /// By the element too, where an array is split.
    variables: FxHashMap<(Source, Aspect, u32), Variable>,
    blocks: FxHashMap<(Contents, ResourceClass, Aspect, &'static str), Described>,
    addressed_blocks: FxHashMap<DataTypeId, Id>,
    /// What a heap has instead of a declaration.
    plain_descriptor: Descriptor,
    declared: Vec<Binding>,
}

impl<'a> Resources<'a> {
    pub fn new(
        interface: &'a Interface,
        survey: &'a Survey,
        bindings: &'a Bindings,
        options: &'a Options,
    ) -> Self {
        Self {
            interface,
            survey,
            bindings,
            options,
            variables: FxHashMap::default(),
            blocks: FxHashMap::default(),
            addressed_blocks: FxHashMap::default(),
            plain_descriptor: Descriptor::default(),
            declared: Vec::new(),
        }
    }

    pub fn into_declared(self) -> Vec<Binding> {
        self.declared
    }

    pub fn descriptor(&self, source: Source) -> &Descriptor {
        match source {
            Source::Resource(id) => descriptor(&self.interface.resources[id]),
            Source::Heap(_) => &self.plain_descriptor,
        }
    }

    pub fn slot(&self, source: Source) -> Option<Slot> {
        self.bindings.slot(self.bound(source, Aspect::Contents))
    }

    /// Whether each element of an array is a variable of its own.
    fn is_split(&self, source: Source) -> bool {
        let Source::Resource(id) = source else {
            return false;
        };
        let is_wanted =
            self.options.flattens_resource_arrays || !self.survey.usage(source).is_indexed;
        self.bindings.spreads_arrays
            && is_wanted
            && !self.descriptor(source).dimensions.is_empty()
            && self.interface.resources[id].count != Resource::UNBOUNDED
    }

    /// Declares every variable of a resource, used or not.
    pub fn keep(&mut self, w: &mut Writer, data: &mut DataTypes, id: ResourceId) {
        let source = Source::Resource(id);
        let resource = &self.interface.resources[id];
        let descriptor = descriptor(resource);
        let is_half_of_pair = descriptor.is_combined && resource.ty.class == ResourceClass::Sampler;
        if is_half_of_pair || self.slot(source).is_none() {
            return;
        }
        let count = if self.is_split(source) {
            resource.count
        } else {
            1
        };
        for element in 0..count.min(u16::MAX.into()) {
            self.variable(w, data, source, Aspect::Contents, Some(element));
        }
    }

    /// The variable that holds the element at `index`, which is `None` if it is no constant.
    pub fn variable(
        &mut self,
        w: &mut Writer,
        data: &mut DataTypes,
        source: Source,
        aspect: Aspect,
        index: Option<u32>,
    ) -> Variable {
        let mut element = None;
        if self.is_split(source) {
            if index.is_none() {
                w.refuse(
                    "with -fspv-flatten-resource-arrays, a resource's index must be a constant",
                );
            }
            element = Some(index.unwrap_or(0));
        }
        let key = (source, aspect, element.unwrap_or(0));
        let variable = match self.variables.get(&key) {
            Some(&known) => known,
            None => {
                // A counter is declared ahead of the buffer whose decoration names it.
                let names_counter = aspect == Aspect::Contents
                    && self.options.reflects
                    && self.survey.counted.contains(&source);
                let counter =
                    names_counter.then(|| self.variable(w, data, source, Aspect::Counter, index));
                let variable = self.declare(w, data, source, aspect, element);
                self.variables.insert(key, variable);
                if let Some(counter) = counter {
                    w.reflect_counter(variable.id, counter.id);
                }
                variable
            }
        };
        w.mention(variable.id, variable.class);
        variable
    }

    fn bound(&self, source: Source, aspect: Aspect) -> Bound {
        let is_sampler = source.ty(self.interface).class == ResourceClass::Sampler;
        match (source, aspect) {
            (Source::Resource(id), Aspect::Counter) => Bound::Counter(id),
            (Source::Resource(id), _) => Bound::Resource(id),
            (Source::Heap(_), Aspect::Counter) => Bound::CounterHeap,
            (Source::Heap(_), _) if is_sampler => Bound::SamplerHeap,
            (Source::Heap(_), _) => Bound::ResourceHeap,
        }
    }

    /// The name of a variable, and its number of descriptors if it is an array.
    fn name_and_len(&self, source: Source, element: Option<u32>) -> (String, Option<u32>) {
        let Source::Resource(id) = source else {
            let name = match source.ty(self.interface).class {
                ResourceClass::Sampler => "SamplerDescriptorHeap",
                _ => "ResourceDescriptorHeap",
            };
            return (name.to_owned(), Some(Resource::UNBOUNDED));
        };
        let resource = &self.interface.resources[id];
        let dimensions = &descriptor(resource).dimensions;
        let Some(mut element) = element else {
            let len = (!dimensions.is_empty()).then_some(resource.count);
            return (resource.name.clone(), len);
        };
        let mut subscripts = String::new();
        for &len in dimensions.iter().rev() {
            subscripts = format!("[{}]{subscripts}", element % len);
            element /= len;
        }
        (resource.name.clone() + &subscripts, None)
    }

    fn declare(
        &mut self,
        w: &mut Writer,
        data: &mut DataTypes,
        source: Source,
        aspect: Aspect,
        element: Option<u32>,
    ) -> Variable {
        let mut described = self.describe(w, data, source, aspect);
        let is_combined = self.descriptor(source).is_combined && described.image.is_some();
        if is_combined {
            described.id = w.ty(Spv::TypeSampledImage, &[described.id]);
        }
        let (_, len) = self.name_and_len(source, element);
        let whole = match len {
            None => described.id,
            Some(Resource::UNBOUNDED) => {
                w.require(Capability::RuntimeDescriptorArray);
                w.ty(Spv::TypeRuntimeArray, &[described.id])
            }
            Some(len) => w.array_type(described.id, len),
        };
        let id = w.variable(described.class, whole, None);
        if aspect == Aspect::Counter {
            // The code may use only the counter, which means nothing without its buffer.
            if let Source::Resource(_) = source {
                self.list(source, Aspect::Contents, element);
            }
        } else {
            self.decorate(w, id, source);
        }
        let (name, slot) = self.list(source, aspect, element);
        w.name(id, &name);
        if let Some(slot) = slot {
            w.decorate(id, Decoration::DescriptorSet, &[slot.set]);
            w.decorate(id, Decoration::Binding, &[slot.binding]);
        }
        Variable {
            id,
            class: described.class,
            ty: described.id,
            is_array: len.is_some(),
            image: described.image,
            is_combined,
        }
    }

    /// Gives the name and the slot of a variable, and lists it if the application must bind it.
    fn list(
        &mut self,
        source: Source,
        aspect: Aspect,
        element: Option<u32>,
    ) -> (String, Option<Slot>) {
        let (mut name, len) = self.name_and_len(source, element);
        if aspect == Aspect::Counter {
            name.insert_str(0, COUNTER_PREFIX);
        }
        let bound = self.bound(source, aspect);
        let Some(mut slot) = self.bindings.slot(bound) else {
            return (name, None);
        };
        slot.binding = slot.binding.saturating_add(element.unwrap_or(0));
        let binding = Binding {
            bound,
            name: name.clone(),
            slot,
            count: len.unwrap_or(1),
        };
        if !self.declared.contains(&binding) {
            self.declared.push(binding);
        }
        (name, Some(slot))
    }

    fn decorate(&self, w: &mut Writer, id: Id, source: Source) {
        let ty = source.ty(self.interface);
        let descriptor = self.descriptor(source);
        if let Supply::Attachment(Some(index)) = descriptor.supply {
            w.decorate(id, Decoration::InputAttachmentIndex, &[index]);
        }
        // Interlocks order only accesses that are coherent.
        if ty
            .flags
            .intersects(ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERIZER_ORDERED)
        {
            w.decorate(id, Decoration::Coherent, &[]);
        }
        let is_memory = matches!(
            ty.kind,
            ResourceKind::RawBuffer | ResourceKind::StructuredBuffer
        ) || ty.class == ResourceClass::Uav;
        let has_two_views =
            ty.kind == ResourceKind::RawBuffer && self.survey.usage(source).has_wide_atomics;
        if has_two_views || is_memory && self.interface.resources_may_alias {
            w.decorate(id, Decoration::Aliased, &[]);
        }

        w.reflect_type(id, &descriptor.source_type);
    }

    fn describe(
        &mut self,
        w: &mut Writer,
        data: &mut DataTypes,
        source: Source,
        aspect: Aspect,
    ) -> Described {
        let ty = source.ty(self.interface);
        let opaque = |id, image| Described {
            id,
            class: StorageClass::UniformConstant,
            image,
        };
        if let Some(image) = self.image(w, source, ty) {
            return opaque(image.declare(w), Some(image));
        }
        match ty.kind {
            ResourceKind::Sampler => opaque(w.ty(Spv::TypeSampler, &[]), None),
            ResourceKind::AccelerationStructure => {
                if !w.has(Capability::RayTracingKHR) && !w.has(Capability::RayTracingNV) {
                    w.require(Capability::RayQueryKHR);
                }
                opaque(w.ty(Spv::TypeAccelerationStructureKHR, &[]), None)
            }
            _ => {
                let key = match aspect {
                    Aspect::Counter => (Contents::Untyped, ResourceClass::Uav, aspect, ""),
                    _ => (ty.contents, ty.class, aspect, prefix(ty)),
                };
                if let Some(&known) = self.blocks.get(&key) {
                    return known;
                }
                let block = block(
                    w,
                    data,
                    self.interface,
                    ty,
                    self.descriptor(source).supply,
                    aspect,
                );
                self.blocks.insert(key, block);
                block
            }
        }
    }

    /// The struct that a device address points to, whose one member is a `ty`.
    pub fn addressed_block(&mut self, w: &mut Writer, data: &mut DataTypes, ty: DataTypeId) -> Id {
        *self.addressed_blocks.entry(ty).or_insert_with(|| {
            w.require(Capability::PhysicalStorageBufferAddresses);
            let element = data.declare_element(w, ty);
            if element.has_16_bits {
                w.require(Capability::StorageBuffer16BitAccess);
            }
            let id = wrapper(w, element.id, "type.RawBuffer");
            w.decorate(id, Decoration::Block, &[]);
            data.decorate_member(w, id, 0, ty);
            id
        })
    }

    fn image(&self, w: &mut Writer, source: Source, ty: ResourceType) -> Option<Image> {
        let mut image = Image::of(ty)?;
        let Contents::Texels {
            component, count, ..
        } = ty.contents
        else {
            unreachable!("an image holds texels")
        };
        if component.storage() == Type::F64 {
            w.refuse("Vulkan has no textures or typed buffers of doubles");
        } else if component.storage() == Type::I64 && count > 1 {
            w.refuse("in Vulkan a texel has only one channel of 64 bits");
        }
        let descriptor = self.descriptor(source);
        if let Supply::Attachment(_) = descriptor.supply {
            image.dim = Dim::DimSubpassData;
            image.is_storage = true;
        }
        // An atomic op needs a format.
        let infers = !self.options.leaves_formats_unknown || self.survey.usage(source).has_atomics;
        if let Some(format) = descriptor.format {
            image.format = format;
        } else if infers && image.has_format() {
            image.format = inferred_format(component, count, self.interface.native_16bit);
        }
        Some(image)
    }
}

/// What the HLSL name of a buffer's type starts with.
fn prefix(ty: ResourceType) -> &'static str {
    match ty.class {
        _ if ty.flags.contains(ResourceFlags::APPEND) => "Append",
        _ if ty.flags.contains(ResourceFlags::CONSUME) => "Consume",
        _ if ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED) => "RasterizerOrdered",
        ResourceClass::Uav => "RW",
        _ => "",
    }
}

/// The struct that a buffer is.
fn block(
    w: &mut Writer,
    data: &mut DataTypes,
    interface: &Interface,
    ty: ResourceType,
    supply: Supply,
    aspect: Aspect,
) -> Described {
    // Until SPIR-V 1.4 a storage buffer is a uniform with another decoration.
    let (class, decoration) = match supply {
        Supply::PushConstants => (StorageClass::PushConstant, Decoration::Block),
        Supply::ShaderRecord => (StorageClass::ShaderRecordBufferKHR, Decoration::Block),
        _ if ty.class == ResourceClass::CBuffer => (StorageClass::Uniform, Decoration::Block),
        _ if w.version < 4 => (StorageClass::Uniform, Decoration::BufferBlock),
        _ => (StorageClass::StorageBuffer, Decoration::Block),
    };
    let prefix = prefix(ty);
    let mut members = 1;
    let mut has_16_bits = false;
    let id = match ty.contents {
        _ if aspect == Aspect::Counter => {
            let counter = w.scalar_type(COUNTER);
            let id = wrapper(w, counter, "type.ACSBuffer.counter");
            w.name_member(id, 0, "counter");
            id
        }
        Contents::Constants { ty, .. } => {
            let DataType::Struct(described) = &interface.types[ty] else {
                unreachable!("constants are a struct")
            };
            let declared = data.declare_block(w, described);
            members = data.member_index(described, described.fields.len());
            has_16_bits = declared.has_16_bits;
            declared.id
        }
        Contents::Elements { ty, stride } => {
            let element = data.declare_element(w, ty);
            has_16_bits = element.has_16_bits;
            let name = format!("type.{prefix}StructuredBuffer.{}", data.name(ty));
            let id = array_wrapper(w, element.id, stride, &name);
            data.decorate_member(w, id, 0, ty);
            id
        }
        Contents::Untyped => {
            let word = if aspect == Aspect::WideWords {
                Type::I64
            } else {
                Type::I32
            };
            let element = w.value_type(word);
            array_wrapper(
                w,
                element,
                word.bytes(),
                &format!("type.{prefix}ByteAddressBuffer"),
            )
        }
        Contents::Texels { .. } | Contents::Feedback(_) => {
            w.refuse("Vulkan has no sampler feedback");
            w.new_id()
        }
    };
    w.decorate(id, decoration, &[]);
    if ty.class == ResourceClass::Srv {
        for member in 0..members {
            w.decorate_member(id, member, Decoration::NonWritable, &[]);
        }
    }
    if has_16_bits {
        w.require(match (class, decoration) {
            (StorageClass::PushConstant, _) => Capability::StoragePushConstant16,
            (StorageClass::Uniform, Decoration::Block) => {
                Capability::UniformAndStorageBuffer16BitAccess
            }
            _ => Capability::StorageBuffer16BitAccess,
        });
    }
    Described {
        id,
        class,
        image: None,
    }
}

/// A struct of one member.
fn wrapper(w: &mut Writer, member: Id, name: &str) -> Id {
    let id = w.new_type(Spv::TypeStruct, &[member]);
    w.name(id, name);
    w.decorate_member(id, 0, Decoration::Offset, &[0]);
    id
}

fn array_wrapper(w: &mut Writer, element: Id, stride: u32, name: &str) -> Id {
    let array = w.new_type(Spv::TypeRuntimeArray, &[element]);
    w.decorate(array, Decoration::ArrayStride, &[stride]);
    wrapper(w, array, name)
}
