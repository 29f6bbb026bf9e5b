//! What the application supplies: resources and constants. Each enters the interface when first
//! used.

use crate::memory::Qualifiers;
use midend::entity::Entity;
use midend::interface::{
    Field, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, ResourceType,
    ResourceTypeId,
};
use midend::ir::{self, IntPredicate, Op, Value};
use midend::source::Span;
use rustc_hash::FxHashMap;

use super::buffer::in_constants;
use super::layout::{Form, order};
use super::place::{Place, Root};
use super::{Lowering, Result, error};
use crate::hlsl::tree::{BufferId, Modifiers, Register, Storage, Var, VarId};
use crate::hlsl::types::{Numeric, Scalar, Shape};
use crate::hlsl::types::{Object, Type, TypeId};
use crate::memory::{BufferKind, Offset, ROW, TypeLayout, round_up};

#[derive(Default)]
pub struct Bindings {
    pub ranges: FxHashMap<VarId, ResourceId>,
    /// `None` stands for `$Globals`.
    pub blocks: FxHashMap<Option<BufferId>, ResourceId>,
    /// Of each variable in a block that has been laid out. For Vulkan it counts fields.
    pub offsets: FxHashMap<VarId, u32>,
    /// Resources inside structs, by their variable and leaf.
    members: FxHashMap<(VarId, u32), ResourceId>,
    heap_types: FxHashMap<(TypeId, ResourceFlags), ResourceTypeId>,
}

/// An object inside a global struct.
struct Nested {
    ty: TypeId,
    leaf: u32,
    /// As in `lights.2.shadow`.
    name: String,
    modifiers: Modifiers,
}

fn registers(var: &Var) -> &[Register] {
    var.placement
        .as_ref()
        .map_or(&[], |placement| &placement.registers)
}

/// Gives a resource the register with its letter, `skipped` further on, and the space.
pub fn place_resource(resource: &mut Resource, registers: &[Register], skipped: u32) {
    let letter = resource.ty.class.letter() as u8;
    for register in registers
        .iter()
        .filter(|register| register.slot.is_none_or(|slot| slot.0 == letter))
    {
        resource.register = register
            .slot
            .map(|slot| slot.1.saturating_add(skipped))
            .or(resource.register);
        resource.space = register.space.or(resource.space);
    }
}

/// What `packoffset` asks for, or in `$Globals` a `register(cN)`.
pub fn chosen_offset(var: &Var, is_globals: bool) -> Option<(u32, Span)> {
    if !is_globals {
        return var
            .placement
            .as_ref()
            .and_then(|placement| placement.pack_offset);
    }
    registers(var).iter().rev().find_map(|register| {
        let (_, row) = register.slot?;
        Some((row.saturating_mul(ROW), register.span))
    })
}

impl Lowering<'_> {
    pub(super) fn uniform(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        let types = &self.program.types;
        if let Some(object) = types.object(types.innermost(var.ty)) {
            let range = self.range(id, object)?.index() as u32;
            return Ok(Place::new(
                var.ty,
                Root::Range {
                    range,
                    index: Offset::zero(),
                },
            ));
        }
        if self.is_object(var.ty) {
            let leaves = self.undefined(var.ty);
            return Ok(self.hold(var.ty, &leaves));
        }
        if self.is_for_vulkan() {
            return self.vulkan_uniform(id);
        }
        let Storage::Uniform(block) = var.storage else {
            unreachable!("not a uniform")
        };
        let block = self.block(block)?;
        let zero = self.b.i32(0);
        let handle = self.b.op(Op::Handle(block), &[zero]);
        let with_objects = types.has_objects(var.ty).then_some(id);
        let place = in_constants(var.ty, handle, self.bindings.offsets[&id], with_objects);
        Ok(place.declared(var.modifiers - Modifiers::PRECISE))
    }

    /// Enters all that has a register of its own, so that the register stays free even if it is
    /// unused.
    pub(super) fn declare_placed_resources(&mut self) -> Result {
        let program = self.program;
        let types = &self.program.types;
        let members = program.buffers.values().flat_map(|buffer| &buffer.members);
        for &id in program.globals.iter().chain(members) {
            let var = &program[id];
            let Storage::Uniform(block) = var.storage else {
                continue;
            };
            self.b.span = var.span;
            match types.object(types.innermost(var.ty)) {
                Some(_) if matches!(types.get(var.ty), Type::Array(_, 0)) => {
                    return self.fail(
                        "-flegacy-resource-reservation allows no unbounded array of resources",
                    );
                }
                Some(object) if !registers(var).is_empty() => _ = self.range(id, object)?,
                None if !self.is_object(var.ty)
                    && block.is_some_and(|block| program[block].register.is_some()) =>
                {
                    _ = self.block(block)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn qualified_name(&self, var: &Var) -> String {
        [
            var.placement
                .as_ref()
                .map_or("", |placement| &placement.qualifier),
            self.text(var.name),
        ]
        .concat()
    }

    pub(super) fn range(&mut self, id: VarId, object: Object) -> Result<ResourceId> {
        if let Some(&known) = self.bindings.ranges.get(&id) {
            return Ok(known);
        }
        let var = &self.program[id];
        let name = self.text(var.name);
        let ty = self.resource_type(object, name, var.modifiers.coherence())?;
        let count = match self.program.types.get(var.ty) {
            Type::Array(_, 0) => Resource::UNBOUNDED,
            _ => self.layouts.leaves(var.ty),
        };
        let mut resource = Resource {
            count,
            order: id.index() as u32 + 1,
            ..Resource::new(name, ty, var.span)
        };
        place_resource(&mut resource, registers(var), 0);
        if self.is_for_vulkan() {
            self.describe_for_vulkan(&mut resource, id, var.ty)?;
        }
        let resource = self.module.interface.resources.push(resource);
        self.bindings.ranges.insert(id, resource);
        Ok(resource)
    }

    pub(super) fn block(&mut self, id: Option<BufferId>) -> Result<ResourceId> {
        if let Some(&known) = self.bindings.blocks.get(&id) {
            return Ok(known);
        }
        let program = self.program;
        let buffer = id.map(|id| &self.program[id]);
        let is_member = |&var: &VarId| {
            program[var].storage == Storage::Uniform(id) && !self.is_object(program[var].ty)
        };
        let members: Vec<_> = buffer
            .map_or(&program.globals, |buffer| &buffer.members)
            .iter()
            .copied()
            .filter(is_member)
            .collect();
        let size = self.lay_out_block(&members, id.is_none())?;
        let fields = members.iter().map(|member| {
            let var = &program[*member];
            let offset = self.bindings.offsets[member];
            Field::new(
                self.qualified_name(var),
                self.describe(var.ty, var.modifiers, BufferKind::Constants),
                offset,
            )
        });
        let fields = fields.collect();
        let name = buffer.map_or("$Globals", |buffer| self.text(buffer.name));
        let has_resources = buffer.is_some_and(|buffer| {
            buffer
                .members
                .iter()
                .any(|&var| self.is_object(program[var].ty))
        });
        let contents = self.constants(name, fields, size, has_resources);
        let ty = match buffer {
            Some(buffer) if buffer.is_texture_buffer => {
                ResourceType::new(ResourceClass::Srv, ResourceKind::TBuffer, contents)
            }
            _ => ResourceType::new(ResourceClass::CBuffer, ResourceKind::CBuffer, contents),
        };
        let mut resource = Resource::new(
            name,
            ty,
            buffer.map_or(program[members[0]].span, |buffer| buffer.span),
        );
        if let Some(buffer) = buffer {
            resource.order = members[0].index() as u32 + 1;
            place_resource(&mut resource, buffer.register.as_slice(), 0);
        } else {
            // As in DXC, whatever `-auto-binding-space` says.
            resource.space = Some(0);
        }
        let resource = self.module.interface.resources.push(resource);
        self.bindings.blocks.insert(id, resource);
        Ok(resource)
    }

    /// Gives each member its offset, and returns the size. Members without a place of their own
    /// follow all that have one, and a row never mixes minimum and full precision.
    fn lay_out_block(&mut self, members: &[VarId], is_globals: bool) -> Result<u32> {
        let program = self.program;
        let packer = self.layouts.packer(BufferKind::Constants);
        let mut end = self.place_chosen_members(members, is_globals)?;
        let mut row_is_min_precision = false;
        for &id in members {
            let var = &program[id];
            if chosen_offset(var, is_globals).is_some() {
                continue;
            }
            let size = packer.size(var.ty, order(var.modifiers));
            if size > 0 {
                let is_array = matches!(self.layouts.form(var.ty), Form::Array(..));
                let is_min_precision = self.is_packed_as_min_precision(var.ty);
                if !is_array && is_min_precision != row_is_min_precision {
                    row_is_min_precision = is_min_precision;
                    end = round_up(end, ROW);
                }
                end = packer.variable_offset(end, var.ty, order(var.modifiers));
            }
            self.bindings.offsets.insert(id, end);
            end = end.saturating_add(size);
        }
        Ok(end)
    }

    /// Places the members whose declarations choose an offset, and returns where the last ends.
    fn place_chosen_members(&mut self, members: &[VarId], is_globals: bool) -> Result<u32> {
        struct Placed {
            bytes: std::ops::Range<u32>,
            span: Span,
            id: VarId,
        }
        let packer = self.layouts.packer(BufferKind::Constants);
        let mut placed = Vec::new();
        let mut end = 0;
        for &id in members {
            let var = &self.program[id];
            let Some((offset, span)) = chosen_offset(var, is_globals) else {
                continue;
            };
            let bytes = offset..offset.saturating_add(packer.size(var.ty, order(var.modifiers)));
            self.bindings.offsets.insert(id, offset);
            end = end.max(bytes.end);
            if bytes.is_empty() {
                continue;
            }
            if packer.variable_offset(offset, var.ty, order(var.modifiers)) != offset {
                return error(
                    span,
                    "at this offset the variable would be misaligned or straddle a register",
                );
            }
            placed.push(Placed { bytes, span, id });
        }
        placed.sort_by_key(|member| member.bytes.start);
        for [earlier, later] in placed.array_windows() {
            if later.bytes.start < earlier.bytes.end {
                let name = self.text(self.program[earlier.id].name);
                return error(
                    later.span,
                    format!("at this offset the variable would overlap '{name}'"),
                );
            }
        }
        Ok(end)
    }

    /// DXC goes by whether a component has fewer than 32 bits in a register, as that of a `bool`
    /// matrix has.
    fn is_packed_as_min_precision(&self, ty: TypeId) -> bool {
        match self.layouts.form(ty) {
            Form::Numeric(Numeric {
                scalar: Scalar::Bool,
                shape: Shape::Matrix(..),
            }) => !self.options.native_16bit,
            Form::Numeric(numeric) => numeric.scalar.is_min_precision(),
            _ => false,
        }
    }

    /// The resource of type `ty` at a leaf of a global struct. Each is a range of its own, so a
    /// run-time leaf selects among them, which is valid only if unrolling later makes it a
    /// constant.
    pub(super) fn member_resource(&mut self, id: VarId, leaf: Offset, ty: TypeId) -> Result<Value> {
        let zero = self.b.i32(0);
        if let (None, Some(&known)) = (
            leaf.dynamic(),
            self.bindings.members.get(&(id, leaf.constant)),
        ) {
            return Ok(self.b.op(Op::Handle(known), &[zero]));
        }
        let nested = self.nested_objects(id)?;
        let wanted = leaf.value(&mut self.b);
        let mut chosen = None;
        let is_candidate = |object: &Nested| {
            object.ty == ty && (!leaf.is_constant() || object.leaf == leaf.constant)
        };
        for index in (0..nested.len()).filter(|&index| is_candidate(&nested[index])) {
            let resource = self.nested_resource(id, &nested[index], &nested[..index])?;
            let handle = self.b.op(Op::Handle(resource), &[zero]);
            let hit = self.b.op_imm(
                Op::ICmp(IntPredicate::Eq),
                wanted,
                nested[index].leaf.into(),
            );
            chosen = Some(chosen.map_or(handle, |chosen| self.b.select(hit, handle, chosen)));
        }
        Ok(chosen.unwrap_or_else(|| self.b.undef(ir::Type::Handle)))
    }

    /// Enters all the resources in a global struct.
    pub(super) fn declare_member_resources(&mut self, id: VarId) -> Result {
        let nested = self.nested_objects(id)?;
        for (index, object) in nested.iter().enumerate() {
            self.nested_resource(id, object, &nested[..index])?;
        }
        Ok(())
    }

    fn nested_objects(&mut self, id: VarId) -> Result<Vec<Nested>> {
        let var = &self.program[id];
        let buffer = self.program.types.object(var.ty);
        let whole = Nested {
            ty: buffer.map_or(var.ty, |buffer| buffer.element),
            leaf: 0,
            name: self.qualified_name(var),
            modifiers: var.modifiers,
        };
        self.spend_on_leaves(whole.ty)?;
        let mut nested = Vec::new();
        self.list_nested(whole, &mut nested);
        Ok(nested)
    }

    fn nested_resource(
        &mut self,
        id: VarId,
        nested: &Nested,
        earlier: &[Nested],
    ) -> Result<ResourceId> {
        if let Some(&known) = self.bindings.members.get(&(id, nested.leaf)) {
            return Ok(known);
        }
        let var = &self.program[id];
        let types = &self.program.types;
        let object = types.object(nested.ty).expect("only objects are listed");
        let ty = self.resource_type(object, &nested.name, nested.modifiers.coherence())?;
        let letter = |nested: &Nested| types.object(nested.ty)?.kind.register_class();
        // DXC gives these automatic registers after all other resources.
        let order = self.program.vars.len() as u32 + 1;
        let mut resource = Resource {
            order,
            ..Resource::new(&nested.name, ty, var.span)
        };
        let skipped = earlier
            .iter()
            .filter(|other| letter(other) == letter(nested))
            .count();
        if self.is_for_vulkan() {
            self.describe_for_vulkan(&mut resource, id, nested.ty)?;
            // The struct's bindings run on from its first register, whatever the letter.
            if let Some(register) = registers(var).first() {
                resource.register = register.slot.map(|(_, number)| number);
                resource.space = register.space;
            }
            if let Some(descriptor) = &mut resource.descriptor {
                descriptor.place_in_struct = Some(earlier.len() as u32);
            }
        } else {
            place_resource(&mut resource, registers(var), skipped as u32);
        }
        let resource = self.module.interface.resources.push(resource);
        self.bindings.members.insert((id, nested.leaf), resource);
        Ok(resource)
    }

    fn list_nested(&self, outer: Nested, found: &mut Vec<Nested>) {
        let inner = |ty, first_leaf, step: &str, modifiers| Nested {
            ty,
            leaf: outer.leaf + first_leaf,
            name: format!("{}{step}", outer.name),
            modifiers: outer.modifiers | modifiers,
        };
        match self.layouts.form(outer.ty) {
            _ if !self.program.types.has_objects(outer.ty) => {}
            Form::Array(element, len) => {
                for index in 0..len {
                    let first_leaf = index * self.layouts.leaves(element);
                    let step = if self.is_for_vulkan() {
                        format!("[{index}]")
                    } else {
                        format!(".{index}")
                    };
                    self.list_nested(inner(element, first_leaf, &step, Modifiers::empty()), found);
                }
            }
            Form::Struct(layout) => {
                for member in &layout.members {
                    let base = || {
                        self.program
                            .types
                            .struct_id(member.ty)
                            .map_or("", |id| &self.program.types[id].name)
                    };
                    let name = self.fields(outer.ty)[member.notes.field]
                        .name
                        .map_or_else(base, |name| self.text(name));
                    self.list_nested(
                        inner(
                            member.ty,
                            member.first_leaf,
                            &format!(".{name}"),
                            member.notes.modifiers,
                        ),
                        found,
                    );
                }
            }
            _ => found.push(outer),
        }
    }

    /// If `handle` comes straight from a heap, the same entry as a coherent resource. Any other has
    /// its own declaration.
    pub(super) fn make_coherent(&mut self, handle: Value, qualifiers: Qualifiers) -> Value {
        let Some((Op::HeapHandle(id), &[index])) = self.b.dfg().view(handle) else {
            return handle;
        };
        let coherence = if qualifiers.contains(Qualifiers::GLOBALLY_COHERENT) {
            ResourceFlags::GLOBALLY_COHERENT
        } else {
            ResourceFlags::REORDER_COHERENT
        };
        let ty = self.module.interface.resource_types[id].with_coherence(coherence);
        let id = self.heap_type(ty);
        self.b.op(Op::HeapHandle(id), &[index])
    }

    /// Equal types get one id, so that their handles can meet.
    pub(super) fn heap_type(&mut self, ty: ResourceType) -> ResourceTypeId {
        let types = &mut self.module.interface.resource_types;
        let known = types
            .iter()
            .find(|&(_, &other)| other == ty)
            .map(|(id, _)| id);
        known.unwrap_or_else(|| types.push(ty))
    }

    pub(super) fn heap_handle(
        &mut self,
        ty: TypeId,
        index: Value,
        coherence: ResourceFlags,
    ) -> Result<Value> {
        let Some(object) = self.program.types.object(ty) else {
            return self.fail(
                "an element of a descriptor heap must be converted to a resource or a sampler",
            );
        };
        if !self.bindings.heap_types.contains_key(&(ty, coherence)) {
            let described = self.resource_type(object, "heap", coherence)?;
            let id = self.heap_type(described);
            self.bindings.heap_types.insert((ty, coherence), id);
        }
        Ok(self.b.op(
            Op::HeapHandle(self.bindings.heap_types[&(ty, coherence)]),
            &[index],
        ))
    }
}
