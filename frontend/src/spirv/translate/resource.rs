//! Variables that stand for resources, and the registers that those get.
//!
//! A resource is declared when it is first used, since only the use tells whether a sampler compares.

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::{Entity, Table};
use midend::interface::{Component, DataType, DataTypeId};
use midend::interface::{
    Contents, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, ResourceType,
};
use midend::ir::{Builder, Flags, Op, Type, Value};
use rspirv::spirv::StorageClass;
use rustc_hash::FxHashMap;

use super::Translator;
use super::pointer::{Buffer, Offset, Pointer, Root};
use super::types::{ImageType, Kind, TypeId};
use crate::spirv::annotations::Marks;
use crate::spirv::binary::At;
use crate::spirv::fault::Result;
use crate::spirv::layout::{Register, Route, Target};
use crate::spirv::wgpu::SAMPLER_HEAP_SIZE;

/// What is added to the space of a resource that would overlap another, as often as it takes.
const SPACE_STEP: u32 = 10_000;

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

/// One way to use a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// As the buffer or the image that it holds.
    Contents,
    Sampler,
    ComparisonSampler,
}

pub struct Variable {
    at: At,
    /// The type of one resource, and how many there are: 0 for a runtime array.
    pub ty: TypeId,
    count: u32,
    /// Its set and binding, unless it holds push constants.
    binding: Option<(u32, u32)>,
    /// The class that its type implies for its contents.
    pub class: ResourceClass,
    pub marks: Marks,
    /// What each view has come to.
    views: [Option<(ResourceId, Target)>; 3],
}

#[derive(Default)]
pub struct Resources {
    pub variables: Table<VariableId, Variable>,
    /// Aliases with one type and one range are one resource.
    declared: FxHashMap<(ResourceType, u32, u32, u32), ResourceId>,
    /// The resources whose registers nobody chose, and which may therefore be moved.
    pub movable: Vec<ResourceId>,
    pub data_types: FxHashMap<DataType, DataTypeId>,
    pub has_workgroup_block: bool,
    /// Whether any workgroup memory is decorated as volatile, and so all of it is taken to be.
    pub is_workgroup_volatile: bool,
}

impl Translator<'_> {
    pub(super) fn declare_resource(
        &mut self,
        ty: TypeId,
        storage: StorageClass,
    ) -> Result<Pointer> {
        let (innermost, count) = self.types.innermost(ty);
        let notes = self.annotations.of(self.at);
        let members = self
            .types
            .members(innermost)
            .iter()
            .map(|member| member.notes.marks);
        let is_read_only = members.clone().next().is_some()
            && members
                .clone()
                .all(|marks| marks.contains(Marks::NON_WRITABLE));
        let mut marks =
            notes.marks | self.types[innermost].member_marks & (Marks::COHERENT | Marks::VOLATILE);
        marks |= if is_read_only {
            Marks::NON_WRITABLE
        } else {
            Marks::empty()
        };
        let is_storage = storage == StorageClass::StorageBuffer
            || self
                .annotations
                .of(self.types[innermost].at)
                .marks
                .contains(Marks::BUFFER_BLOCK);
        let class = match (
            self.types[innermost].kind,
            storage == StorageClass::UniformConstant,
        ) {
            (Kind::Struct { .. }, false) if !is_storage => ResourceClass::CBuffer,
            (Kind::Struct { .. }, false) if marks.contains(Marks::NON_WRITABLE) => {
                ResourceClass::Srv
            }
            (Kind::Struct { .. }, false)
            | (
                Kind::Image(ImageType {
                    is_storage: true, ..
                }),
                true,
            ) => ResourceClass::Uav,
            (Kind::Image(_) | Kind::SampledImage(_) | Kind::Scene, true) => ResourceClass::Srv,
            (Kind::Sampler, true) => ResourceClass::Sampler,
            _ => refuse!(
                "a variable in {storage:?} must be a block, an image or a sampler, as in Vulkan"
            ),
        };
        let binding = match notes.binding {
            _ if storage == StorageClass::PushConstant => None,
            Some(binding) => Some((notes.set, binding)),
            None => refuse!("this resource has no Binding"),
        };
        let variable = Variable {
            at: self.at,
            ty: innermost,
            count,
            binding,
            class,
            marks,
            views: [None; 3],
        };
        let variable = self.resources.variables.push(variable);
        Ok(self.enter_buffer(Pointer::new(ty, Root::Resources(variable))))
    }

    /// The variable that the first leaf of an image or a sampler names, and the type of its resources.
    pub(super) fn variable_of(&self, leaf: Value) -> Result<(VariableId, Kind)> {
        let number = self
            .b
            .dfg()
            .as_bits(leaf)
            .filter(|&number| number < self.resources.variables.len() as u64);
        let variable = VariableId::new(
            number.ok_or_else(|| fault!("cannot tell which variable this resource is from"))?
                as usize,
        );
        Ok((
            variable,
            self.types[self.resources.variables[variable].ty].kind,
        ))
    }

    pub(super) fn buffer_handle(&mut self, buffer: Buffer) -> Result<(Value, ResourceClass)> {
        self.handle(buffer.variable, View::Contents, buffer.element)
    }

    /// The handle for one of a variable's resources, and its class.
    pub(super) fn handle(
        &mut self,
        variable: VariableId,
        view: View,
        mut index: Value,
    ) -> Result<(Value, ResourceClass)> {
        let (resource, target) = self.view(variable, view)?;
        let count = Some(self.resources.variables[variable].count)
            .filter(|&count| count > 0)
            .or(target.count);
        let is_checked =
            self.b.as_const(index).is_some() && self.b.target().refuses_constants_out_of_range;
        if let Some(count) =
            count.filter(|&count| self.job.clamps_indices || count == 1 || is_checked)
        {
            index = self.b.op_imm(Op::UMin, index, (count - 1).into());
        }
        if let Route::Heap { indices, element } = target.route {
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
                self.b.op_imm(Op::Add, index, element.into()),
                self.b.i32(0),
            ];
            index = self.with_flags(Flags::INVARIANT, |this| {
                this.b.emit_as(Op::RawLoad, Type::I32, &address)
            })[0];
        }
        Ok((
            self.b.op(Op::Handle(resource), &[index]),
            self.module.interface.resources[resource].ty.class,
        ))
    }

    pub(super) fn view(&mut self, id: VariableId, view: View) -> Result<(ResourceId, Target)> {
        let variable = &self.resources.variables[id];
        if let Some(known) = variable.views[view as usize] {
            return Ok(known);
        }
        let at = variable.at;
        let ty = variable.ty;
        let count = variable.count;
        let marks = variable.marks;
        let name = [at, self.types[ty].at]
            .into_iter()
            .map(|at| self.annotations.of(at).name(self.binary))
            .find(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("_{}", self.binary[at].result));
        let (mut target, is_chosen) = self.target(variable, view, &name)?;

        let (kind, contents) = match (view, self.types[ty].kind, target.register.class) {
            (View::Sampler | View::ComparisonSampler, ..) => {
                (ResourceKind::Sampler, Contents::Untyped)
            }
            (_, Kind::Image(image) | Kind::SampledImage(image), _) => {
                super::image::describe(image)?
            }
            (_, Kind::Scene, _) => (ResourceKind::AccelerationStructure, Contents::Untyped),
            (_, _, ResourceClass::CBuffer) => {
                (ResourceKind::CBuffer, self.describe_constants(ty, &name)?)
            }
            _ => (ResourceKind::RawBuffer, Contents::Untyped),
        };
        let mut resource = Resource::new(
            name,
            ResourceType::new(target.register.class, kind, contents),
            self.job.spans.of(at),
        );
        let is_writable = target.register.class == ResourceClass::Uav;
        resource.ty.flags.set(
            ResourceFlags::COMPARISON_SAMPLER,
            view == View::ComparisonSampler,
        );
        resource.ty.flags.set(
            ResourceFlags::RASTERIZER_ORDERED,
            is_writable && self.entry.has_interlock(),
        );
        resource.count = if count == 0 {
            target.count.unwrap_or(Resource::UNBOUNDED)
        } else {
            count
        };
        if let Route::Heap { .. } = target.route {
            let compares = view == View::ComparisonSampler;
            target.register.number += u32::from(compares) * SAMPLER_HEAP_SIZE;
            (resource.name, resource.count) = (
                if compares {
                    "comparison_samplers"
                } else {
                    "samplers"
                }
                .into(),
                SAMPLER_HEAP_SIZE,
            );
        }
        let resource = self.declare(resource, target.register);
        self.resources
            .movable
            .extend((!is_chosen).then_some(resource));
        self.resources.variables[id].views[view as usize] = Some((resource, target));
        if marks.contains(Marks::COHERENT) && view == View::Contents {
            self.make_coherent(id)?;
        }
        Ok((resource, target))
    }

    /// Where a view is bound, and whether the user chose that.
    fn target(&self, variable: &Variable, view: View, name: &str) -> Result<(Target, bool)> {
        use ResourceClass::{Sampler, Srv, Uav};
        let layout = &self.job.options.layout;
        let direct = |register| Target {
            register,
            count: None,
            route: Route::Direct,
        };
        let Some((set, binding)) = variable.binding else {
            let register = layout
                .push_constants
                .ok_or_else(|| fault!("'{name}' needs 'immediates' in the wgpu layout"))?;
            return Ok((
                Target {
                    route: Route::RootConstants,
                    ..direct(register)
                },
                true,
            ));
        };
        let is_storage_buffer = |variable: &Variable| {
            matches!(
                (self.types[variable.ty].kind, variable.class),
                (Kind::Struct { .. }, Srv | Uav)
            )
        };
        let is_writable_alias = |other: &Variable| {
            other.binding == variable.binding && other.class == Uav && is_storage_buffer(other)
        };
        let class = match view {
            View::Contents
                if is_storage_buffer(variable)
                    && self.resources.variables.values().any(is_writable_alias) =>
            {
                Uav
            }
            View::Contents => variable.class,
            _ => Sampler,
        };
        let Some(&target) = layout.targets.get(&(set, binding, class == Sampler)) else {
            ensure!(
                !layout.is_wgpu,
                "the wgpu layout has no entry {set}.{binding} of the kind that '{name}' needs"
            );
            return Ok((
                direct(Register {
                    class,
                    number: binding,
                    space: set,
                }),
                false,
            ));
        };
        let suits = target.register.class == class
            || is_storage_buffer(variable) && target.register.class == Uav;
        ensure!(
            suits,
            "'{name}', at {set}.{binding}, needs a {} register, not {}",
            class.letter(),
            target.register
        );
        Ok((target, true))
    }

    fn declare(
        &mut self,
        resource: Resource,
        Register { number, space, .. }: Register,
    ) -> ResourceId {
        let key = (resource.ty, number, space, resource.count);
        let resource = Resource {
            register: Some(number),
            space: Some(space),
            order: number,
            ..resource
        };
        *self
            .resources
            .declared
            .entry(key)
            .or_insert_with(|| self.module.interface.resources.push(resource))
    }

    /// The handle for a resource that the layout adds to the module's own.
    fn own_resource(
        &mut self,
        name: &str,
        register: Register,
        kind: ResourceKind,
        contents: Contents,
    ) -> Value {
        let resource = self.declare(
            Resource::new(
                name,
                ResourceType::new(register.class, kind, contents),
                self.b.span,
            ),
            register,
        );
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
        Ok(self.view(variable, View::Contents)?.1.route)
    }

    /// Where a storage buffer starts in its view.
    pub(super) fn displacement(&mut self, variable: VariableId) -> Offset {
        let Ok(Route::Displaced { offsets, word }) = self.route(variable) else {
            return Offset::default();
        };
        let shares = |target: &&Target| matches!(target.route, Route::Displaced { offsets: other, .. } if other == offsets);
        let count = self
            .job
            .options
            .layout
            .targets
            .values()
            .filter(shares)
            .count() as u32;
        let start = self.own_constant("dynamic_offsets", offsets, word, count);
        Offset::of(&self.b, start)
    }

    /// The type of a variable's resources, if they are writable.
    pub(super) fn writable_type(&mut self, variable: VariableId) -> Option<&mut ResourceType> {
        let (resource, _) = self.view(variable, View::Contents).ok()?;
        Some(&mut self.module.interface.resources[resource].ty)
            .filter(|ty| ty.class == ResourceClass::Uav)
    }

    /// In Vulkan an array takes one binding and variables may share one, but in Direct3D no two ranges
    /// may overlap. Single resources keep their registers before arrays do; the rest change space.
    pub(super) fn separate_registers(&mut self) {
        let resources = &mut self.module.interface.resources;
        let mut is_movable = Table::filled(resources.len(), false);
        self.resources
            .movable
            .iter()
            .for_each(|&id| is_movable[id] = true);
        let mut order: Vec<ResourceId> = resources.ids().collect();
        order.sort_by_key(|&id| {
            (
                is_movable[id],
                resources[id].count > 1,
                std::cmp::Reverse(resources[id].register),
            )
        });

        let mut taken = std::collections::BTreeMap::new();
        for id in order {
            let Resource {
                ty: ResourceType { class, .. },
                count,
                register: Some(first),
                space: Some(home),
                ..
            } = resources[id]
            else {
                continue;
            };
            let last = if count == Resource::UNBOUNDED {
                u32::MAX
            } else {
                first.saturating_add(count - 1)
            };
            let rival_in = |space| {
                let mut below = taken.range((class, space, 0)..=(class, space, last));
                below
                    .next_back()
                    .and_then(|(_, &(end, rival))| (end >= first).then_some(rival))
            };
            let mut space = home;
            if let Some(rival) = rival_in(home).filter(|_| is_movable[id]) {
                while rival_in(space).is_some() {
                    space = space.wrapping_add(SPACE_STEP);
                }
                let register = Register {
                    class,
                    number: first,
                    space,
                };
                let name = &resources[id].name;
                let rival = &resources[rival].name;
                let message = format!(
                    "'{name}' would overlap '{rival}', so it is bound at {register}; --bind chooses a register"
                );
                self.diagnostics.push(Diagnostic::warning(
                    Warning::MovedBinding,
                    resources[id].span,
                    message,
                ));
                resources[id].space = Some(space);
            }
            taken.insert((class, space, first), (last, id));
        }
    }
}
