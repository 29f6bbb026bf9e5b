//! Resources and blocks of constants, as Vulkan binds them.

use midend::entity::Entity;
use midend::interface::{
    Contents, Descriptor, Field, Resource, ResourceClass, ResourceId, ResourceKind, ResourceType,
    Supply,
};
use midend::ir::{Op, Value};
use midend::target::PathLayouts;

use super::layout::{LaidOut, LayoutRule, Part, Wish};
use super::number;
use crate::hlsl::lower::bindings::{chosen_offset, place_resource};
use crate::hlsl::lower::buffer::on_path;
use crate::hlsl::lower::layout::{Form, order};
use crate::hlsl::lower::place::Place;
use crate::hlsl::lower::{Lowering, Result, error};
use crate::hlsl::tree::{Argument, Attribute, AttributeKind, BufferId, Modifiers, Storage, VarId};
use crate::hlsl::types::{Object, ObjectKind, Type, TypeId, object_name};
use crate::memory::{Path, PathAccess, TypeLayout};

/// The supply that an attribute asks for.
fn special_supply(attributes: &[Attribute]) -> Option<Supply> {
    attributes
        .iter()
        .find_map(|attribute| match attribute.kind {
            AttributeKind::PushConstant => Some(Supply::PushConstants),
            AttributeKind::ShaderRecord => Some(Supply::ShaderRecord),
            _ => None,
        })
}

/// All that `attributes` say about a descriptor.
pub(super) fn descriptor(attributes: &[Attribute]) -> Descriptor {
    let mut descriptor = Descriptor {
        supply: special_supply(attributes).unwrap_or_default(),
        counter_binding: number(attributes, AttributeKind::CounterBinding),
        ..Descriptor::default()
    };
    for attribute in attributes {
        match (attribute.kind, &attribute.args[..]) {
            (AttributeKind::Binding, &[Argument::Int(binding), ref rest @ ..]) => {
                descriptor.binding = Some(binding);
                if let &[Argument::Int(set)] = rest {
                    descriptor.set = Some(set);
                }
            }
            (AttributeKind::ImageFormat, &[Argument::Format(format)]) => {
                descriptor.format = Some(format);
            }
            (AttributeKind::CombinedImageSampler, _) => descriptor.is_combined = true,
            _ => {}
        }
    }
    descriptor
}

/// What the name of a block's type starts with.
fn block_prefix(kind: ObjectKind, supply: Supply) -> &'static str {
    match (kind, supply) {
        (ObjectKind::ConstantBuffer, Supply::PushConstants) => "PushConstant",
        (ObjectKind::ConstantBuffer, Supply::ShaderRecord) => "ShaderRecordBufferKHR",
        _ => object_name(kind),
    }
}

impl Lowering<'_> {
    fn path_layouts(&self) -> PathLayouts {
        self.module.target.paths.expect("the target is Vulkan")
    }

    fn storage_rule(&self) -> LayoutRule {
        LayoutRule::of_storage(self.path_layouts())
    }

    fn constants_rule(&self, class: ResourceClass, supply: Supply) -> LayoutRule {
        match supply {
            Supply::PushConstants | Supply::ShaderRecord => self.storage_rule(),
            _ if class == ResourceClass::Srv => LayoutRule::of_texture_buffers(self.path_layouts()),
            _ => LayoutRule::of_constant_buffers(self.path_layouts()),
        }
    }

    /// Enters every resource, since an unused one takes a binding too.
    pub(in crate::hlsl::lower) fn declare_descriptors(&mut self) -> Result {
        let program = self.program;
        let types = &program.types;
        for &id in &program.globals {
            let var = &program[id];
            let Storage::Uniform(block) = var.storage else {
                continue;
            };
            self.b.span = var.span;
            match types.object(types.innermost(var.ty)) {
                Some(object) if object.kind.is_resource() => _ = self.range(id, object)?,
                Some(_) => {}
                None if types.has_objects(var.ty) => self.declare_member_resources(id)?,
                None => {}
            }
            if self.is_in_block(id) {
                self.path_block(block)?;
            }
        }
        Ok(())
    }

    /// Whether a uniform's numbers are in its `cbuffer`, or in `$Globals`.
    pub(super) fn is_in_block(&self, id: VarId) -> bool {
        let var = &self.program[id];
        let attributes = self.program.attributes_at(var.span);
        self.has_data(var.ty)
            && special_supply(attributes).is_none()
            && Attribute::find(attributes, AttributeKind::ConstantId).is_none()
    }

    /// Completes the resource for a variable, or for the part `ty` of one.
    pub(in crate::hlsl::lower) fn describe_for_vulkan(
        &mut self,
        resource: &mut Resource,
        id: VarId,
        mut ty: TypeId,
    ) -> Result {
        let var = &self.program[id];
        let attributes = self.program.attributes_at(var.span);
        let mut descriptor = descriptor(attributes);
        while let Type::Array(element, len) = self.program.types.get(ty) {
            descriptor.dimensions.push(len);
            ty = element;
        }
        let object = self.program.types.object(ty);
        let object = object.expect("a resource is an object");
        match object.kind {
            ObjectKind::SubpassInput { .. } => {
                let index = number(attributes, AttributeKind::InputAttachmentIndex);
                descriptor.supply = Supply::Attachment(index);
            }
            ObjectKind::ConstantBuffer if descriptor.supply != Supply::Set => {
                resource.ty.contents = self.block_of_struct(object, descriptor.supply)?;
            }
            _ => {}
        }
        if self.options.vulkan.is_some_and(|vulkan| vulkan.names_types) {
            descriptor.source_type = self.source_type(object);
        }
        resource.order = 2 * id.index() as u32;
        resource.descriptor = Some(Box::new(descriptor));
        Ok(())
    }

    /// As in `texture2dms:<float4,8>`.
    fn source_type(&self, object: Object) -> String {
        let name = object_name(object.kind).to_ascii_lowercase();
        if object.kind.is_sampler() {
            return String::new();
        }
        if object.element == TypeId::VOID {
            return name;
        }
        let normalised = match object.modifiers & Modifiers::NORMALISED {
            Modifiers::UNORM => "unorm ",
            Modifiers::SNORM => "snorm ",
            _ => "",
        };
        let element = self.program.types.name(object.element);
        match object.count {
            0 => format!("{name}:<{normalised}{element}>"),
            count => format!("{name}:<{normalised}{element},{count}>"),
        }
    }

    pub(in crate::hlsl::lower) fn lay_out_element(&mut self, element: TypeId) -> Result<LaidOut> {
        self.lay_out(element, self.layouts.default_order, self.storage_rule())
    }

    /// The contents of a structured buffer of `element`.
    pub(in crate::hlsl::lower) fn path_elements(&mut self, element: TypeId) -> Result<Contents> {
        let laid_out = self.lay_out_element(element)?;
        Ok(Contents::Elements {
            ty: laid_out.id,
            stride: laid_out.stride(),
        })
    }

    /// The contents of a `ConstantBuffer` or a `TextureBuffer`.
    pub(in crate::hlsl::lower) fn block_of_struct(
        &mut self,
        object: Object,
        supply: Supply,
    ) -> Result<Contents> {
        let Form::Struct(layout) = self.layouts.form(object.element) else {
            return self.fail("for Vulkan, a buffer of constants must hold a struct");
        };
        let class = match object.kind {
            ObjectKind::TextureBuffer => ResourceClass::Srv,
            _ => ResourceClass::CBuffer,
        };
        let rule = self.constants_rule(class, supply);
        let parts = self.parts_of_struct(object.element, layout, rule)?;
        let prefix = block_prefix(object.kind, supply);
        let name = format!("{prefix}.{}", self.struct_name(object.element));
        let laid_out = self.lay_out_parts(name, parts, rule)?;
        Ok(Contents::Constants {
            ty: laid_out.id,
            size: laid_out.size,
        })
    }

    /// The resource for a `cbuffer` or a `tbuffer`, or without one for `$Globals`.
    fn path_block(&mut self, id: Option<BufferId>) -> Result<ResourceId> {
        if let Some(&known) = self.bindings.blocks.get(&id) {
            return Ok(known);
        }
        let program = self.program;
        let buffer = id.map(|id| &program[id]);
        let declared = buffer.map_or(&program.globals, |buffer| &buffer.members);
        let mut members = declared.clone();
        members
            .retain(|&var| program[var].storage == Storage::Uniform(id) && self.is_in_block(var));

        let (class, kind, source_type) = match buffer {
            Some(buffer) if buffer.is_texture_buffer => {
                (ResourceClass::Srv, ResourceKind::TBuffer, "tbuffer")
            }
            _ => (ResourceClass::CBuffer, ResourceKind::CBuffer, "cbuffer"),
        };
        let descriptor = match buffer {
            Some(buffer) => Descriptor {
                source_type: source_type.to_owned(),
                ..descriptor(program.attributes_at(buffer.span))
            },
            None => Descriptor {
                supply: Supply::Globals,
                ..Descriptor::default()
            },
        };
        let rule = self.constants_rule(class, descriptor.supply);
        let mut parts = Vec::with_capacity(members.len());
        for (&member, index) in members.iter().zip(0..) {
            parts.push(self.part_of_block(member, id.is_none(), rule)?);
            self.bindings.offsets.insert(member, index);
        }
        let name = buffer.map_or("$Globals", |buffer| self.text(buffer.name));
        let laid_out = self.lay_out_parts(name.to_owned(), parts, rule)?;
        let contents = Contents::Constants {
            ty: laid_out.id,
            size: laid_out.size,
        };
        let span = buffer.map_or(program[members[0]].span, |buffer| buffer.span);
        let mut resource = Resource::new(name, ResourceType::new(class, kind, contents), span);
        resource.descriptor = Some(Box::new(descriptor));
        // A buffer is bound after the resources in it, and `$Globals` where it starts.
        let after = match buffer {
            Some(buffer) => {
                place_resource(&mut resource, buffer.register.as_slice(), 0);
                declared[declared.len() - 1]
            }
            None => members[0],
        };
        resource.order = 2 * after.index() as u32 + 1;
        let resource = self.module.interface.resources.push(resource);
        self.bindings.blocks.insert(id, resource);
        Ok(resource)
    }

    fn part_of_block(&mut self, id: VarId, is_globals: bool, rule: LayoutRule) -> Result<Part> {
        let var = &self.program[id];
        let laid_out = self.lay_out(var.ty, order(var.modifiers), rule)?;
        let attributes = self.program.attributes_at(var.span);
        let offset = match number(attributes, AttributeKind::Offset) {
            Some(offset) => Wish::At(offset),
            None => chosen_offset(var, is_globals)
                .map_or(Wish::Next, |(offset, _)| Wish::Reserved(offset)),
        };
        Ok(Part {
            field: Field::new(self.text(var.name), laid_out.id, 0),
            laid_out,
            offset,
            span: var.span,
        })
    }

    /// The resource for a struct that is supplied by itself, as push constants are.
    fn lone_block(&mut self, id: VarId) -> Result<ResourceId> {
        if let Some(&known) = self.bindings.ranges.get(&id) {
            return Ok(known);
        }
        let var = &self.program[id];
        let descriptor = descriptor(self.program.attributes_at(var.span));
        if self.program.types.has_objects(var.ty) {
            return error(var.span, "push constants cannot hold a resource");
        }
        let object = Object {
            kind: ObjectKind::ConstantBuffer,
            element: var.ty,
            count: 0,
            query_flags: 0,
            modifiers: Modifiers::empty(),
        };
        let contents = self.block_of_struct(object, descriptor.supply)?;
        let ty = ResourceType::new(ResourceClass::CBuffer, ResourceKind::CBuffer, contents);
        let mut resource = Resource::new(self.text(var.name), ty, var.span);
        resource.descriptor = Some(Box::new(descriptor));
        let resource = self.module.interface.resources.push(resource);
        self.bindings.ranges.insert(id, resource);
        Ok(resource)
    }

    pub(super) fn uniform_in_block(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        let Storage::Uniform(block) = var.storage else {
            unreachable!("not a uniform")
        };
        let zero = self.b.i32(0);
        let mut path = Path::default();
        let handle = if self.is_in_block(id) {
            let block = self.path_block(block)?;
            let field = self.b.i32(self.bindings.offsets[&id]);
            path = path.then(&mut self.memory.values, field);
            self.b.op(Op::Handle(block), &[zero])
        } else if self.has_data(var.ty) {
            let block = self.lone_block(id)?;
            self.b.op(Op::Handle(block), &[zero])
        } else {
            // Only its resources can be read, and those have handles of their own.
            self.b.undef(midend::ir::Type::Handle)
        };
        let with_objects = self.program.types.has_objects(var.ty).then_some(id);
        let access = self.constants_access(handle);
        let place = on_path(var.ty, handle, path, access, with_objects);
        Ok(place.declared(var.modifiers - Modifiers::PRECISE))
    }

    /// How the constants behind `handle` are read.
    pub(in crate::hlsl::lower) fn constants_access(&self, handle: Value) -> PathAccess {
        let rule = match self.b.dfg().view(handle) {
            Some((Op::Handle(id), _)) => {
                let resource = &self.module.interface.resources[id];
                let descriptor = resource.descriptor.as_ref();
                let supply = descriptor.map_or(Supply::Set, |descriptor| descriptor.supply);
                self.constants_rule(resource.ty.class, supply)
            }
            _ => self.constants_rule(ResourceClass::CBuffer, Supply::Set),
        };
        match rule {
            LayoutRule::Rows => PathAccess::ConstantRows,
            _ => PathAccess::Constants,
        }
    }
}
