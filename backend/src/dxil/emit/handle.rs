//! The ways to get a handle: by range id before model 6.6, by binding since, by symbol in a
//! library, or from a heap.

use midend::interface::{
    Contents, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceType, ResourceTypeId,
};
use midend::ir::{self, Op, Operand, Storage, Type};

use super::{Emitter, FunctionEmitter};
use crate::bitcode::{Constant, Instruction, TypeId, Types, Value};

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

impl FunctionEmitter<'_, '_> {
    pub(super) fn bound_handle(&mut self, id: ResourceId) {
        let position = self.emitter.bindings.position(id);
        let binding = &self.emitter.bindings.list[position];
        let resource = &self.emitter.module.interface.resources[id];
        let Resource { ty, count, .. } = *resource;
        self.bindings.push(position as u32);
        let index = if count == 1 {
            self.u32(0)
        } else {
            self.operand(Operand::Index)
        };
        let non_uniform =
            self.data.flags.contains(ir::Flags::NON_UNIFORM) && matches!(index, Value::Local(_));

        let handle = if self.emitter.module.interface.is_library() {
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
                self.evaluate(self.data.op, Type::Void, &[range, register, non_uniform])
            } else {
                let arguments = [class, self.u32(binding.id), register, non_uniform];
                self.handle_operation(CREATE_HANDLE, self.emitter.llvm.void, &arguments)
            }
        };
        self.finish_handle(handle, ty, binding.has_counter);
    }

    fn library_handle(&mut self, global: Value, index: Option<Value>, non_uniform: bool) -> Value {
        let pointer = index.map_or(global, |index| self.element(global, index));
        if non_uniform {
            self.mark("dx.nonuniform");
        }
        let (ty, _) = self.emitter.llvm.pointee(self.type_of(pointer));
        let resource = self.body.define(
            ty,
            Instruction::Load {
                pointer,
                align: 4,
                volatile: false,
            },
        );
        self.handle_operation(CREATE_HANDLE_FOR_LIBRARY, ty, &[resource])
    }

    pub(super) fn heap_handle(&mut self, id: ResourceTypeId) {
        let interface = &self.emitter.module.interface;
        let dfg = &self.cfg.dfg;
        let result = self.data.results.get(0);
        let ty = interface.resource_types[id];
        let counted = || {
            let updates = self
                .cfg
                .all_insts()
                .filter(|&inst| dfg[inst].op == Op::UpdateCounter);
            updates
                .map(|inst| dfg.named(inst)[Operand::Resource])
                .collect()
        };
        let has_counter = self.counted.get_or_init(counted).contains(&result);

        let is_sampler = ty.class == ResourceClass::Sampler;
        self.needs.flags |= if is_sampler {
            Flags::SAMPLER_HEAP
        } else {
            Flags::RESOURCE_HEAP
        };
        let non_uniform = self.data.flags.contains(ir::Flags::NON_UNIFORM);
        let arguments = [
            self.operand(Operand::Index),
            self.bits(Type::I1, is_sampler.into()),
            self.bits(Type::I1, non_uniform.into()),
        ];
        let handle = self.evaluate(self.data.op, Type::Void, &arguments);
        self.finish_handle(handle, ty, has_counter);
    }

    fn finish_handle(&mut self, mut handle: Value, ty: ResourceType, has_counter: bool) {
        if ty.class == ResourceClass::Uav {
            if self.model >= 7
                && !self.emitter.module.interface.resources_may_alias
                && self.emitter.options.validator >= 8
            {
                self.needs.flags |= Flags::RESOURCES_DO_NOT_ALIAS;
            }
            if ty.kind.is_multisampled() {
                self.needs.flags |= Flags::WRITABLE_MSAA;
            }
        }
        if self.model >= 6 {
            // Only validator 1.6 forgets that a linker can do without annotations.
            if self.emitter.options.validator == 6 {
                self.needs.model = self.needs.model.max(6);
            }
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

    /// The two words that describe a resource to `annotateHandle`, as DXC's
    /// `DxilResourceProperties.h` lays them out.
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
                (self.emitter.llvm.alignment(element), stride)
            }
            Contents::Constants { size, .. } => (1, size),
            Contents::Feedback(kind) => (1, kind.into()),
        };
        const ALIGNMENT_SHIFT: u32 = 8;
        const UAV: u32 = 1 << 12;
        const RASTERIZER_ORDERED: u32 = 1 << 13;
        const GLOBALLY_COHERENT: u32 = 1 << 14;
        const COMPARISON_OR_COUNTER: u32 = 1 << 15;
        const REORDER_COHERENT: u32 = 1 << 16;
        let mut basics = ty.kind as u32 | align.ilog2() << ALIGNMENT_SHIFT;
        if ty.class == ResourceClass::Uav {
            basics |= UAV;
        }
        if ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED) {
            basics |= RASTERIZER_ORDERED;
        }
        if ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT) {
            basics |= GLOBALLY_COHERENT;
        }
        if ty.flags.contains(ResourceFlags::COMPARISON_SAMPLER) || has_counter {
            basics |= COMPARISON_OR_COUNTER;
        }
        if ty.flags.contains(ResourceFlags::REORDER_COHERENT) {
            basics |= REORDER_COHERENT;
        }
        [basics, contents]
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
        let result = |this: &mut Self| this.emitter.llvm.scalar(Type::Handle);
        self.call_operation(&operation, None, overload, arguments, result)
            .expect("a handle is returned")
    }
}
