//! The ways to get a handle: by range id before model 6.6, by binding since, by symbol in a library, or from a heap.

use midend::interface::{
    Contents, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceType, ResourceTypeId,
};
use midend::ir::{self, Op, Storage, Type};

use super::{Coder, Emitter};
use crate::Result;
use crate::bitcode::{Constant, Instruction, TypeId, Types, Value};
use crate::dxil::bindings::check_type;
use crate::dxil::flags::Flags;
use crate::dxil::operations::{
    ANNOTATE_HANDLE, CREATE_HANDLE, CREATE_HANDLE_FOR_LIBRARY, Operation,
};
use crate::dxil::types::{Use, texel_component};

impl Emitter<'_> {
    pub(super) fn declare_resources(&mut self) {
        for binding in &self.bindings.list {
            let resource = &self.module.interface.resources[binding.resource];
            let element = match self.module.interface.profile.model {
                6.. => self.llvm.scalar(Type::Handle),
                _ => self.llvm.resource(resource),
            };
            let contents = self.llvm.per_register(element, resource);
            let global = self.variable(&resource.name, contents, Storage::Constant, None);
            self.resource_globals.push(global);
        }
    }
}

impl Coder<'_, '_> {
    pub(super) fn bound_handle(&mut self, id: ResourceId) -> Result {
        let position = self.emitter.bindings.position(id);
        let binding = &self.emitter.bindings.list[position];
        let resource = &self.emitter.module.interface.resources[id];
        let Resource {
            ref name,
            ty,
            count,
            ..
        } = *resource;
        if let Some(index) = self.constant_arg(0) {
            let room = if count == Resource::UNBOUNDED && binding.first != u32::MAX {
                count - binding.first
            } else {
                count
            };
            ensure!(
                index < room.into(),
                self.data.span,
                "the index {} is outside the array '{name}'",
                index as i32
            );
        }
        self.facts.resources.push(id);
        let index = if count == 1 { self.u32(0) } else { self.arg(0) };
        let non_uniform =
            self.data.flags.contains(ir::Flags::NON_UNIFORM) && matches!(index, Value::Local(_));

        let handle = if self.emitter.llvm.is_library() {
            self.library_handle(
                self.emitter.resource_globals[position],
                (count != 1).then_some(index),
                non_uniform,
            )
        } else {
            let register = self.offset(index, binding.first);
            let non_uniform = self.bits(Type::I1, non_uniform.into());
            let class = self.bits(Type::I8, ty.class as u64);
            if self.model >= 6 {
                let fields = [
                    self.u32(binding.first),
                    self.u32(binding.last),
                    self.u32(binding.space),
                    class,
                ];
                let range = self.constant_struct("dx.types.ResBind", &fields);
                self.evaluate(self.data.op, Type::Void, &[range, register, non_uniform])?
            } else {
                let arguments = [class, self.u32(binding.id), register, non_uniform];
                self.handle_operation(CREATE_HANDLE, self.emitter.llvm.void, &arguments)
            }
        };
        self.finish_handle(handle, ty, binding.has_counter);
        Ok(())
    }

    fn library_handle(&mut self, global: Value, index: Option<Value>, non_uniform: bool) -> Value {
        let pointer = index.map_or(global, |index| self.element(global, index));
        if non_uniform {
            let one = self.emitter.llvm.meta_u32(1);
            self.body.attach(
                "dx.nonuniform",
                self.emitter
                    .llvm
                    .meta_node([Some(one)].into_iter().collect()),
            );
        }
        let (ty, _) = self.emitter.llvm.pointee(self.type_of(pointer));
        let resource = self
            .body
            .define(ty, Instruction::Load { pointer, align: 4 });
        self.handle_operation(CREATE_HANDLE_FOR_LIBRARY, ty, &[resource])
    }

    pub(super) fn heap_handle(&mut self, id: ResourceTypeId) -> Result {
        let interface = &self.emitter.module.interface;
        let dfg = &self.cfg.dfg;
        let result = self.data.results.get(0);
        let ty = interface.resource_types[id];
        let counted = || {
            let updates = self
                .cfg
                .all_insts()
                .filter(|&inst| dfg[inst].op == Op::UpdateCounter);
            updates.map(|inst| dfg.args(inst)[0]).collect()
        };
        let has_counter = self.counted.get_or_init(counted).contains(&result);
        check_type(interface, ty, has_counter, self.data.span)?;

        let is_sampler = ty.class == ResourceClass::Sampler;
        self.facts.flags |= if is_sampler {
            Flags::SAMPLER_HEAP
        } else {
            Flags::RESOURCE_HEAP
        };
        let non_uniform = self.data.flags.contains(ir::Flags::NON_UNIFORM);
        let arguments = [
            self.arg(0),
            self.bits(Type::I1, is_sampler.into()),
            self.bits(Type::I1, non_uniform.into()),
        ];
        let handle = self.evaluate(self.data.op, Type::Void, &arguments)?;
        self.finish_handle(handle, ty, has_counter);
        Ok(())
    }

    fn finish_handle(&mut self, mut handle: Value, ty: ResourceType, has_counter: bool) {
        if ty.class == ResourceClass::Uav {
            if self.model >= 7
                && !self.emitter.module.interface.resources_may_alias
                && self.emitter.options.validator >= 8
            {
                self.facts.flags |= Flags::RESOURCES_DO_NOT_ALIAS;
            }
            if ty.kind.is_multisampled() {
                self.facts.flags |= Flags::WRITABLE_MSAA;
            }
        }
        if self.model >= 6 {
            // Only this version forgets that a linker can do without annotations.
            self.facts.model = self
                .facts
                .model
                .max(if self.emitter.options.validator == 6 {
                    6
                } else {
                    0
                });
            let fields = self.properties(ty, has_counter).map(|word| self.u32(word));
            let properties = self.constant_struct("dx.types.ResourceProperties", &fields);
            handle = self.handle_operation(
                ANNOTATE_HANDLE,
                self.emitter.llvm.void,
                &[handle, properties],
            );
        }
        self.set_result(0, handle);
    }

    /// The two words that describe a resource to `annotateHandle`.
    fn properties(&mut self, ty: ResourceType, has_counter: bool) -> [u32; 2] {
        let (align, contents) = match ty.contents {
            Contents::Untyped => (1, 0),
            Contents::Texels {
                component,
                count,
                samples,
            } => (
                1,
                u32::from_le_bytes([texel_component(component) as u8, count, samples as u8, 0]),
            ),
            Contents::Elements { ty, stride } => {
                let element = self.emitter.llvm.data(ty, Use::Buffer);
                (self.emitter.llvm.layout(element).1, stride)
            }
            Contents::Constants { size, .. } => (1, size),
            Contents::Feedback(kind) => (1, kind.into()),
        };
        let bits = [
            ty.class == ResourceClass::Uav,
            ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED),
            ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT),
            ty.flags.contains(ResourceFlags::COMPARISON_SAMPLER) || has_counter,
        ];
        let bits: u32 = bits
            .into_iter()
            .zip(12..)
            .map(|(set, bit)| u32::from(set) << bit)
            .sum();
        [ty.kind as u32 | align.ilog2() << 8 | bits, contents]
    }

    fn constant_struct(&mut self, name: &'static str, fields: &[Value]) -> Value {
        let types: Types = fields.iter().map(|&field| self.type_of(field)).collect();
        let ty = self.emitter.llvm.structure(name, &types);
        self.emitter
            .llvm
            .constant(ty, Constant::Aggregate(fields.into()))
    }

    fn handle_operation(
        &mut self,
        operation: Operation,
        overload: TypeId,
        arguments: &[Value],
    ) -> Value {
        let result = |coder: &mut Self| coder.emitter.llvm.scalar(Type::Handle);
        self.call_operation(operation, "", overload, arguments, result)
            .expect("a handle is returned")
    }
}
