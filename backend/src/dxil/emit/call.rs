//! Calls of DXIL's operations.

use std::borrow::Cow;

use midend::interface::Stage;
use midend::ir::{self, BarrierSemantics, Def, Op, OpClass, Operand, ROW_BYTES, ResultShape, Type};
use smallvec::SmallVec;

use super::{Declared, FunctionEmitter};
use crate::bitcode::{
    self, Attribute, Attributes, CallStyle, FunctionId, Instruction, TypeId, Value,
};
use crate::dxil::barrier::{Barrier, older_mode};
use crate::dxil::flags::Flags;
use crate::dxil::needs::Needs;
use crate::dxil::operations::{Operation, Overloads};
use crate::dxil::stages::Stages;

pub type Arguments = SmallVec<[Value; 20]>;

impl FunctionEmitter<'_, '_> {
    /// Emits the instruction in hand, whose encoding is a call.
    pub(super) fn operation(&mut self) {
        let op = self.data.op;
        let arguments = match op {
            Op::Handle(resource) => return self.bound_handle(resource),
            Op::HeapHandle(ty) => return self.heap_handle(ty),
            // `set_status` has made the call.
            Op::CheckAccessFullyMapped => {
                let status = self.operand(Operand::Status);
                let is_mapped = self.is_nonzero(status);
                return self.set_result(0, is_mapped);
            }
            Op::RayValue(_)
            | Op::RayQueryCandidate(_)
            | Op::RayQueryCommitted(_)
            | Op::HitValue(_) => self.present_arguments(),
            _ => match op.info().class {
                OpClass::Resource | OpClass::Sample | OpClass::Feedback => {
                    return self.resource_op();
                }
                OpClass::Barrier => {
                    self.note_barrier();
                    self.arguments()
                }
                _ => self.arguments(),
            },
        };
        let result = self.call(op, self.data.ty, &arguments);
        self.set_results(result);
    }

    fn note_barrier(&mut self) {
        let barrier = Barrier::of(self.data.op, |role| self.constant(role));
        let barrier = barrier.expect("the check wants constant operands");
        if barrier.needs_group() {
            self.needs.flags |= Flags::THREAD_GROUP;
            self.needs.stages &= Stages::GROUP_BARRIERS;
        }
        if barrier.reorders() {
            self.needs.stages &= Stages::REORDERERS;
            self.needs.model = self.needs.model.max(9);
        }
        // A linker has no older barrier for this one.
        if let Barrier::ByType(memory, semantics) = barrier
            && !semantics.contains(BarrierSemantics::SYNC_GROUP)
            && older_mode(memory, semantics, Stage::Compute).is_none()
        {
            self.needs.model = self.needs.model.max(8);
        }
    }

    /// The operands of the instruction in hand.
    pub(super) fn arguments(&mut self) -> Arguments {
        let mut arguments = Arguments::new();
        for &arg in self.args {
            arguments.push(self.argument(arg));
        }
        arguments
    }

    #[inline]
    pub(super) fn argument(&mut self, arg: ir::Value) -> Value {
        if self.cfg.dfg.ty(arg) == Type::Ptr {
            self.pointer(arg)
        } else {
            self.value(arg)
        }
    }

    /// Likewise, without those that are absent.
    fn present_arguments(&mut self) -> Arguments {
        let all = self.arguments().into_iter().zip(self.args);
        let present = all.filter(|&(_, &arg)| self.cfg.dfg.def(arg) != Def::Absent);
        present.map(|(argument, _)| argument).collect()
    }

    /// Makes `result`, or the members of it that are used, the results of the instruction in hand.
    pub(super) fn set_results(&mut self, result: Option<Value>) {
        let Some(result) = result else { return };
        let shape = self.data.op.info().shape;
        let values = match shape {
            ResultShape::One => return self.set_result(0, result),
            ResultShape::Loaded => ResultShape::STATUS,
            _ => self.data.results.len(),
        };
        for index in 0..values {
            if self.is_used(index) {
                let member = self.extract(result, index);
                self.set_result(index, member);
            }
        }
        if shape == ResultShape::Loaded {
            self.set_status(result);
        }
    }

    /// The validator lets a load's status go only straight to its test, so the IR's status is the
    /// test's outcome.
    pub(super) fn set_status(&mut self, loaded: Value) {
        if self.is_used(ResultShape::STATUS) {
            let status = self.extract(loaded, ResultShape::STATUS);
            let is_mapped = self.evaluate(Op::CheckAccessFullyMapped, Type::I32, &[status]);
            let word = self.cast(Op::ZExt, is_mapped, Type::I32);
            self.set_result(ResultShape::STATUS, word);
        }
    }

    pub(super) fn extract(&mut self, aggregate: Value, index: usize) -> Value {
        let ty = self.emitter.llvm.member(self.type_of(aggregate), index);
        self.body.define(
            ty,
            Instruction::ExtractValue {
                aggregate,
                index: index as u32,
                deeper: 0..0,
            },
        )
    }

    /// Like [`call`](Self::call), for an op that has a result.
    pub(super) fn evaluate(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Value {
        self.call(op, ty, arguments).expect("the op has a result")
    }

    /// Calls the operation for `op` at the overload `ty`.
    pub(super) fn call(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Option<Value> {
        let operation = Operation::of(op);
        self.needs.add(Needs {
            flags: operation.flags,
            stages: operation.stages,
            model: if operation.is_linked_down {
                0
            } else {
                operation.model
            },
        });
        let llvm = &mut self.emitter.llvm;
        let overload = match op.record() {
            Some(record) if operation.overloads == Overloads::RECORD => llvm.record(record),
            _ => llvm.scalar(operation.overload(ty)),
        };
        let mut all = Arguments::from_slice(arguments);
        for &bits in operation.variant {
            all.push(self.bits(Type::I8, bits.into()));
        }
        let result = self.call_operation(operation, Some(op), overload, &all, |this| {
            this.result_type(op, ty, overload)
        });

        // DXC marks only the calls that give a float. vkd3d crashes on the mark where there is no
        // result.
        if ty.is_float()
            && result.is_some_and(|result| self.type_of(result) == self.emitter.llvm.scalar(ty))
        {
            self.mark_if_precise(ty);
        }
        result
    }

    /// For the last call, which gives `ty`.
    pub(super) fn mark_if_precise(&mut self, ty: Type) {
        let is_minimum_precision = ty.bits() == 16 && !self.emitter.module.interface.native_16bit;
        if self.data.flags.contains(ir::Flags::PRECISE) && !is_minimum_precision {
            self.mark("dx.precise");
        }
    }

    /// Sets a flag of DXIL's on the last instruction.
    pub(super) fn mark(&mut self, kind: &'static str) {
        let one = self.emitter.llvm.meta_u32(1);
        let node = self
            .emitter
            .llvm
            .meta_node([Some(one)].into_iter().collect());
        self.body.attach(kind, node);
    }

    /// `result` is asked for only if the operation is not declared yet.
    pub(super) fn call_operation(
        &mut self,
        operation: &Operation,
        op: Option<Op>,
        overload: TypeId,
        arguments: &[Value],
        result: impl FnOnce(&mut Self) -> TypeId,
    ) -> Option<Value> {
        let code = self.u32(operation.code);
        let start = self.body.operands.len() as u32;
        self.body.operands.push(code);
        let arguments = start..self.body.new_operands(arguments).end;
        let key = (operation.code, overload);
        let function = match self.emitter.operations.get(&key) {
            Some(declared) => declared.function,
            None => {
                let result = result(self);
                let function = self.declare_operation(operation, overload, result, &arguments);
                self.emitter
                    .operations
                    .insert(key, Declared { function, op });
                function
            }
        };
        self.emit_call(function, arguments)
    }

    pub(super) fn emit_call(
        &mut self,
        function: FunctionId,
        arguments: bitcode::List,
    ) -> Option<Value> {
        let call = Instruction::Call {
            function,
            arguments,
            style: CallStyle::PLAIN,
        };
        let (result, _) = self.emitter.llvm.signature(function);
        if result == self.emitter.llvm.void {
            self.body.push(call);
            return None;
        }
        Some(self.body.define(result, call))
    }

    fn declare_operation(
        &mut self,
        operation: &Operation,
        overload: TypeId,
        result: TypeId,
        arguments: &bitcode::List,
    ) -> FunctionId {
        let llvm = &self.emitter.llvm;
        let name = match suffix(llvm, overload) {
            Some(suffix) => ["dx.op.", operation.class, ".", &suffix].concat(),
            None => ["dx.op.", operation.class].concat(),
        };
        // The operations of a class share a declaration.
        if let Some((shared, _)) = llvm
            .functions
            .iter()
            .find(|(_, function)| function.name == name)
        {
            return shared;
        }
        let parameters = self
            .body
            .operands(arguments)
            .iter()
            .map(|&argument| self.type_of(argument))
            .collect();
        let mut attributes = Attributes::default();
        attributes.builtin.push(Attribute::NO_UNWIND);
        attributes.builtin.extend(operation.attribute);
        self.emitter
            .llvm
            .function(name, result, parameters, attributes)
    }

    /// The names of the structs are those of DXC's `lib/DXIL/DxilOperations.cpp`.
    fn result_type(&mut self, op: Op, ty: Type, overload: TypeId) -> TypeId {
        let llvm = &mut self.emitter.llvm;
        let mut results = op.info().results;
        let suffix = suffix(llvm, overload).unwrap_or_default();
        let name = match op.info().shape {
            ResultShape::None => return llvm.void,
            ResultShape::One => {
                return match results[0].at(ty) {
                    Type::Ptr => llvm.pointer(overload, 0),
                    scalar => llvm.scalar(scalar),
                };
            }
            ResultShape::Varies => unreachable!("{op:?} is not an operation"),
            ResultShape::Loaded => format!("ResRet.{suffix}"),
            ResultShape::Row => {
                results = &results[..(ROW_BYTES / llvm.alignment(overload)) as usize];
                let count = if results.len() == 8 { ".8" } else { "" };
                format!("CBufRet.{suffix}{count}")
            }
            ResultShape::Lanes => "fouri32".into(),
            ResultShape::Dimensions => "Dimensions".into(),
            ResultShape::Unpacked => format!("four{suffix}"),
            ResultShape::Words => "splitdouble".into(),
            ResultShape::SamplePosition => "SamplePos".into(),
            ResultShape::SumAndCarry => "i32c".into(),
        };
        let fields: bitcode::Types = results
            .iter()
            .map(|result| llvm.scalar(result.at(ty)))
            .collect();
        llvm.structure(["dx.types.", &name].concat(), &fields)
    }
}

/// How a name spells an overload.
pub(super) fn suffix(llvm: &bitcode::Module, overload: TypeId) -> Option<Cow<'_, str>> {
    let name = match &llvm.types[overload] {
        bitcode::Type::Half => "f16",
        bitcode::Type::Float => "f32",
        bitcode::Type::Double => "f64",
        bitcode::Type::Int(1) => "i1",
        bitcode::Type::Int(16) => "i16",
        bitcode::Type::Int(32) => "i32",
        bitcode::Type::Int(64) => "i64",
        bitcode::Type::Struct { name, .. } => name,
        bitcode::Type::Vector { element, len } => {
            return Some(format!("v{len}{}", suffix(llvm, *element)?).into());
        }
        _ => return None,
    };
    Some(name.into())
}
