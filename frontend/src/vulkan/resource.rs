//! Variables that stand for resources, and the registers that those get.
//!
//! A resource is declared when it is first used, since only the use tells whether a sampler
//! compares.

use midend::entity::{Entity, Table};
use midend::interface::{
    Component, Contents, DataType, DataTypeId, Resource, ResourceClass, ResourceFlags, ResourceId,
    ResourceKind, ResourceType,
};
use midend::ir::{Builder, Flags, Op, Type, Value};
use midend::source::Span;
use rustc_hash::FxHashMap;

use super::registers::{Binding, Bound, PipelineLayout, Register, Route};
use super::{Kind, Marks, Place, Root, Shader, TypeId};
use crate::error::Result;
use crate::memory::{Offset, TypeLayout};
use crate::wgpu::SAMPLER_HEAP_SIZE;

midend::entity!(
    /// A variable that stands for a resource or an array of them.
    pub struct VariableId = "variable"
);

impl VariableId {
    /// The first leaf of its images or samplers.
    pub fn leaf(self, b: &mut Builder) -> Value {
        b.i32(self.0)
    }
}

/// Where a variable is declared to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Uniform,
    Storage,
    PushConstants,
    /// The data of a ray-tracing shader's record in the shader table.
    ShaderRecord,
    /// Images, samplers and acceleration structures.
    Handle,
}

/// One of the four resources that make an external texture.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(
    not(feature = "wgsl"),
    expect(dead_code, reason = "only WGSL has them")
)]
pub enum ExternalPart {
    Plane(u32),
    Parameters,
}

pub struct Declaration {
    pub name: String,
    /// A struct, an image, a sampler or an acceleration structure, or an array of them.
    pub ty: TypeId,
    pub space: Space,
    pub set: u32,
    /// Push constants need none.
    pub binding: Option<u32>,
    pub marks: Marks,
    pub external: Option<ExternalPart>,
}

/// One way to use a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// As the buffer or the image that it holds.
    Contents,
    Sampler,
    ComparisonSampler,
}

/// What a view has come to.
#[derive(Clone, Copy)]
struct Viewed {
    resource: ResourceId,
    bound: Bound,
}

pub struct Variable {
    name: String,
    span: Span,
    /// The type of one resource, and how many there are: 0 for a runtime array.
    ty: TypeId,
    count: u32,
    space: Space,
    /// Unless it holds push constants or a shader record.
    binding: Option<Binding>,
    external: Option<ExternalPart>,
    /// The class that its type implies for its contents.
    pub class: ResourceClass,
    marks: Marks,
}

#[derive(Default)]
pub struct Resources {
    pub variables: Table<VariableId, Variable>,
    views: FxHashMap<(VariableId, View), Viewed>,
    /// Aliases with one type, one register and one count are one resource.
    declared: FxHashMap<(ResourceType, Register, u32), ResourceId>,
    /// The resources whose registers nobody chose, and which may therefore be moved.
    pub movable: Vec<ResourceId>,
    pub data_types: FxHashMap<DataType, DataTypeId>,
}

impl Shader<'_> {
    /// Declares a variable at the builder's span.
    pub fn declare_resource(&mut self, declaration: Declaration) -> Result<Place> {
        let Declaration {
            name,
            ty,
            space,
            set,
            binding,
            mut marks,
            external,
        } = declaration;
        let (innermost, count) = self.types.innermost(ty);
        let data = self.types[innermost];
        let members = self.types.members(innermost);
        marks |= data.member_marks & (Marks::COHERENT | Marks::VOLATILE);
        if !members.is_empty()
            && members
                .iter()
                .all(|member| member.notes.marks.contains(Marks::NON_WRITABLE))
        {
            marks |= Marks::NON_WRITABLE;
        }
        let class = match (data.kind, space) {
            (Kind::Struct(_), Space::Uniform | Space::PushConstants | Space::ShaderRecord) => {
                ResourceClass::CBuffer
            }
            (Kind::Struct(_), Space::Storage) if marks.contains(Marks::NON_WRITABLE) => {
                ResourceClass::Srv
            }
            (Kind::Struct(_), Space::Storage) => ResourceClass::Uav,
            (Kind::Image(image), Space::Handle) if image.is_storage => ResourceClass::Uav,
            (Kind::Image(_) | Kind::SampledImage(_) | Kind::Scene, Space::Handle) => {
                ResourceClass::Srv
            }
            (Kind::Sampler, Space::Handle) => ResourceClass::Sampler,
            (_, Space::Handle) => {
                refuse!("a variable in UniformConstant must be an image or a sampler, as in Vulkan")
            }
            _ => refuse!("a variable in a buffer must be a block, as in Vulkan"),
        };
        if let Some(fault) = data.layout_fault {
            refuse!("{fault}");
        }
        let binding = match binding {
            _ if matches!(space, Space::PushConstants | Space::ShaderRecord) => None,
            Some(binding) => Some(Binding { set, binding }),
            None => refuse!("this resource has no Binding"),
        };
        let variable = Variable {
            name,
            span: self.b.span,
            ty: innermost,
            count,
            space,
            binding,
            external,
            class,
            marks,
        };
        let range = self.resources.variables.push(variable).0;
        Ok(self.enter_buffer(Place::new(
            ty,
            Root::Range {
                range,
                index: Offset::zero(),
            },
        )))
    }

    /// The variable that the first leaf of an image or a sampler names, and its resources' type.
    pub fn variable_of(&self, leaf: Value) -> Result<(VariableId, Kind)> {
        let variables = &self.resources.variables;
        match self.b.dfg().as_bits(leaf) {
            Some(number) if number < variables.len() as u64 => {
                let variable = VariableId::new(number as usize);
                Ok((variable, self.types[variables[variable].ty].kind))
            }
            _ => refuse!("cannot tell which variable this resource is from"),
        }
    }

    /// The variable whose resources a place is in, if it is in any.
    pub fn variable_at(&self, place: &Place) -> Result<Option<VariableId>> {
        Ok(match place.root {
            Root::Buffer { buffer, .. } => Some(buffer.variable),
            Root::Range { range, .. } => Some(VariableId(range)),
            Root::Texel { texel, .. } => {
                Some(self.variable_of(self.texels[texel as usize].image[0])?.0)
            }
            Root::Values { .. }
            | Root::Arrays { .. }
            | Root::Signature { .. }
            | Root::Record { .. } => None,
        })
    }

    /// The handle for one of a variable's resources, and its class.
    pub fn handle(
        &mut self,
        variable: VariableId,
        view: View,
        mut index: Value,
    ) -> Result<(Value, ResourceClass)> {
        let Viewed { resource, bound } = self.viewed(variable, view)?;
        let count = match self.resources.variables[variable].count {
            0 => bound.count,
            count => Some(count),
        };
        let is_checked =
            self.b.as_const(index).is_some() && self.b.target().refuses_constants_out_of_range;
        if let Some(count) = count
            && (self.modes.is_robust || count == 1 || is_checked)
        {
            index = self.b.op_imm(Op::UMin, index, (count - 1).into());
        }
        if let Route::Heap { indices, element } = bound.route {
            index = self.heap_index(indices, element, index);
        }
        let class = self.module.interface.resources[resource].ty.class;
        Ok((self.b.op(Op::Handle(resource), &[index]), class))
    }

    /// Where in wgpu's heap a sampler is, by entry `first + index` of the buffer at `indices`.
    fn heap_index(&mut self, indices: Register, first: u32, index: Value) -> Value {
        let ty = self.data_type(DataType::Scalar(Component::U32));
        let contents = Contents::Elements { ty, stride: 4 };
        let buffer = self.own_resource(
            "sampler_indices",
            indices,
            ResourceKind::StructuredBuffer,
            contents,
        );
        let address = [
            buffer,
            self.b.op_imm(Op::Add, index, first.into()),
            self.b.i32(0),
        ];
        self.with_flags(Flags::INVARIANT, |this| {
            this.b.emit_as(Op::RawLoad, Type::I32, &address)
        })[0]
    }

    #[inline]
    fn viewed(&mut self, id: VariableId, view: View) -> Result<Viewed> {
        if let Some(&known) = self.resources.views.get(&(id, view)) {
            return Ok(known);
        }
        let viewed = self.declare_view(id, view)?;
        self.resources.views.insert((id, view), viewed);
        if view == View::Contents && self.resources.variables[id].marks.contains(Marks::COHERENT) {
            self.make_coherent(id)?;
        }
        Ok(viewed)
    }

    fn declare_view(&mut self, id: VariableId, view: View) -> Result<Viewed> {
        let variable = &self.resources.variables[id];
        let &Variable {
            ty, count, span, ..
        } = variable;
        let name = variable.name.clone();
        let mut bound = self.bound(variable, view)?;
        let class = bound.register.class;
        let mut source_layout = None;
        let (kind, contents) = match self.types[ty].kind {
            _ if view != View::Contents => (ResourceKind::Sampler, Contents::Untyped),
            Kind::Image(image) | Kind::SampledImage(image) => {
                (image.resource_kind()?, image.contents())
            }
            Kind::Scene => (ResourceKind::AccelerationStructure, Contents::Untyped),
            _ if class == ResourceClass::CBuffer => {
                let contents;
                (contents, source_layout) = self.describe_constants(ty, &name)?;
                (ResourceKind::CBuffer, contents)
            }
            _ => {
                source_layout = self.source_layout(ty);
                (ResourceKind::RawBuffer, Contents::Untyped)
            }
        };
        let compares = view == View::ComparisonSampler;
        let is_ordered = class == ResourceClass::Uav && self.modes.has_interlock;
        let mut resource = Resource::new(name, ResourceType::new(class, kind, contents), span);
        resource.source_layout = source_layout;
        resource
            .ty
            .flags
            .set(ResourceFlags::COMPARISON_SAMPLER, compares);
        resource
            .ty
            .flags
            .set(ResourceFlags::RASTERIZER_ORDERED, is_ordered);
        resource.count = match count {
            0 => bound.count.unwrap_or(Resource::UNBOUNDED),
            count => count,
        };
        if let Route::Heap { .. } = bound.route {
            resource.count = SAMPLER_HEAP_SIZE;
            resource.name = if compares {
                "comparison_samplers"
            } else {
                "samplers"
            }
            .into();
            if compares {
                bound.register.number += SAMPLER_HEAP_SIZE;
            }
        }
        let resource = self.declare(resource, bound.register);
        if !bound.is_chosen {
            self.resources.movable.push(resource);
        }
        Ok(Viewed { resource, bound })
    }

    /// Where a view is bound.
    fn bound(&self, variable: &Variable, view: View) -> Result<Bound> {
        let layout = &self.options.layout;
        let name = &variable.name;
        if variable.space == Space::ShaderRecord {
            return Ok(Bound::chosen(
                PipelineLayout::SHADER_RECORD,
                Route::RootConstants,
            ));
        }
        let Some(binding) = variable.binding else {
            let Some(register) = layout.push_constants else {
                refuse!("'{name}' needs 'immediates' in the wgpu layout");
            };
            return Ok(Bound::chosen(register, Route::RootConstants));
        };
        let class = match view {
            View::Contents if self.has_writable_alias(variable) => ResourceClass::Uav,
            View::Contents => variable.class,
            View::Sampler | View::ComparisonSampler => ResourceClass::Sampler,
        };
        let listed = layout.get(binding, class);
        if let Some(part) = variable.external {
            return match listed.and_then(|bound| bound.external_part(part)) {
                Some(bound) => Ok(bound),
                None => refuse!(
                    "the external texture '{name}' needs --wgpu-layout with \
                     {binding}=external-texture"
                ),
            };
        }
        let Some(bound) = listed.filter(|bound| !matches!(bound.route, Route::External { .. }))
        else {
            ensure!(
                !layout.is_wgpu,
                "the wgpu layout has no entry {binding} of the kind that '{name}' needs"
            );
            return Ok(Bound::by_default(binding, class));
        };
        let given = bound.register;
        let suits = given.class == class
            || self.is_storage_buffer(variable) && given.class == ResourceClass::Uav;
        ensure!(
            suits,
            "'{name}', at {binding}, needs a {} register, not {given}",
            class.letter()
        );
        Ok(bound)
    }

    fn is_storage_buffer(&self, variable: &Variable) -> bool {
        self.types.as_struct(variable.ty).is_some() && variable.class != ResourceClass::CBuffer
    }

    /// Storage buffers that share a binding are one resource, which is writable if any of them is.
    fn has_writable_alias(&self, variable: &Variable) -> bool {
        self.is_storage_buffer(variable)
            && self.resources.variables.values().any(|other| {
                other.binding == variable.binding
                    && other.class == ResourceClass::Uav
                    && self.is_storage_buffer(other)
            })
    }

    fn declare(&mut self, mut resource: Resource, register: Register) -> ResourceId {
        resource.register = Some(register.number);
        resource.space = Some(register.space);
        resource.order = register.number;
        let known = self
            .resources
            .declared
            .entry((resource.ty, register, resource.count));
        *known.or_insert_with(|| self.module.interface.resources.push(resource))
    }

    /// The handle for a resource that the layout adds to the module's own.
    fn own_resource(
        &mut self,
        name: &str,
        register: Register,
        kind: ResourceKind,
        contents: Contents,
    ) -> Value {
        let ty = ResourceType::new(register.class, kind, contents);
        let resource = self.declare(Resource::new(name, ty, self.b.span), register);
        let first = self.b.i32(0);
        self.b.op(Op::Handle(resource), &[first])
    }

    /// One of the `count` words of a constant buffer that the layout adds.
    pub(super) fn own_constant(
        &mut self,
        name: &str,
        register: Register,
        word: u32,
        count: u32,
    ) -> Value {
        let contents = self.describe_words(name, count);
        let buffer = self.own_resource(name, register, ResourceKind::CBuffer, contents);
        let row = self.b.i32(word / 4);
        self.b.emit_as(Op::CBufferLoad, Type::I32, &[buffer, row])[word as usize % 4]
    }

    pub(super) fn route(&mut self, variable: VariableId) -> Result<Route> {
        Ok(self.viewed(variable, View::Contents)?.bound.route)
    }

    /// The type of the resources that hold a variable's contents.
    pub(super) fn resource_type(&mut self, variable: VariableId) -> Result<&mut ResourceType> {
        let resource = self.viewed(variable, View::Contents)?.resource;
        Ok(&mut self.module.interface.resources[resource].ty)
    }

    /// The flags of a load from one of a variable's resources.
    pub(super) fn load_flags(&self, variable: VariableId, class: ResourceClass) -> Flags {
        match class {
            ResourceClass::Uav if self.is_volatile(variable) => Flags::VOLATILE,
            ResourceClass::Uav => Flags::empty(),
            ResourceClass::Srv if self.module.interface.resources_may_alias => Flags::empty(),
            ResourceClass::Srv | ResourceClass::CBuffer | ResourceClass::Sampler => {
                Flags::INVARIANT
            }
        }
    }

    pub fn is_volatile(&self, variable: VariableId) -> bool {
        self.resources.variables[variable]
            .marks
            .contains(Marks::VOLATILE)
    }

    /// From now on, every access to a variable's resources is made.
    pub fn make_volatile(&mut self, variable: VariableId) {
        self.resources.variables[variable].marks |= Marks::VOLATILE;
    }

    /// Lets other workgroups see the writes to a variable's resources, and this one see theirs.
    ///
    /// Only a UAV can, so a read-only storage buffer becomes one. The exception is a buffer that
    /// the user has bound as an SRV, to which Direct3D allows no writes while the shader runs.
    pub fn make_coherent(&mut self, variable: VariableId) -> Result {
        let declared = &self.resources.variables[variable];
        if !matches!(declared.class, ResourceClass::Srv | ResourceClass::Uav) {
            return Ok(());
        }
        let is_buffer = self.is_storage_buffer(declared);
        let Viewed { resource, .. } = self.viewed(variable, View::Contents)?;
        let ty = &mut self.module.interface.resources[resource].ty;
        if is_buffer && ty.class == ResourceClass::Srv && self.resources.movable.contains(&resource)
        {
            ty.class = ResourceClass::Uav;
            ty.flags
                .set(ResourceFlags::RASTERIZER_ORDERED, self.modes.has_interlock);
        }
        if ty.class == ResourceClass::Uav {
            ty.flags |= ResourceFlags::GLOBALLY_COHERENT;
        }
        Ok(())
    }
}
