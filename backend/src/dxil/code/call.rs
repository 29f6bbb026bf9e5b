//! Calls of DXIL's operations.

use midend::interface::Stage;
use midend::ir::{self, Def, Op, Type, letter_type};
use smallvec::SmallVec;

use super::Coder;
use crate::Result;
use crate::bitcode::{self, Attribute, Attributes, FunctionId, Instruction, TypeId, Value};
use crate::dxil::flags::Flags;
use crate::dxil::operations::{Operation, operation, stages, variant_arguments};

pub type Arguments = SmallVec<[Value; 20]>;

fn suffix(ty: Type) -> String {
    format!("{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits())
}

impl Coder<'_, '_> {
    /// Emits the instruction in hand as its operation, with its own operands.
    pub(super) fn plain_call(&mut self) -> Result {
        let arguments = self.arguments()?;
        let result = self.call(self.data.op, self.data.ty, &arguments)?;
        self.set_results(result)
    }

    /// The operands of the instruction in hand.
    pub(super) fn arguments(&mut self) -> Result<Arguments> {
        let info = self.data.op.info();
        let mut arguments = Arguments::new();
        for (index, &arg) in self.args.iter().enumerate() {
            arguments.push(match (info.operand_letter(index), self.cfg.dfg.def(arg)) {
                (Some(b'r'), Def::Undef | Def::Const(_)) => {
                    refuse!(
                        self.data.span,
                        "the resource is used before it is given a value"
                    )
                }
                (Some(b'c'), Def::Result(_) | Def::Param) => {
                    refuse!(self.data.span, "the component must be a constant")
                }
                (Some(b'p'), _) => self.pointer(arg),
                _ => self.value(arg),
            });
        }
        Ok(arguments)
    }

    /// Makes `result`, or the members of it that are used, the results of the instruction in hand.
    pub(super) fn set_results(&mut self, result: Option<Value>) -> Result {
        let Some(result) = result else { return Ok(()) };
        if self.data.results.len() == 1 {
            self.set_result(0, result);
            return Ok(());
        }
        for index in 0..self.data.results.len() - usize::from(self.has_status()) {
            if self.is_used(index) {
                let member = self.extract(result, index);
                self.set_result(index, member);
            }
        }
        self.set_status(result)
    }

    /// The validator lets a load's status go only straight to its test, so the IR's status is the test's outcome.
    pub(super) fn set_status(&mut self, loaded: Value) -> Result {
        const STATUS: usize = 4;
        if self.has_status() && self.is_used(STATUS) {
            let status = self.extract(loaded, STATUS);
            let mapped = self.evaluate(Op::CheckAccessFullyMapped, Type::I32, &[status])?;
            let word = self.cast(Op::ZExt, mapped, Type::I32);
            self.set_result(STATUS, word);
        }
        Ok(())
    }

    fn has_status(&self) -> bool {
        self.data.op.info().results == b"TTTTi"
    }

    pub(super) fn extract(&mut self, aggregate: Value, index: usize) -> Value {
        let ty = self.emitter.llvm.member(self.type_of(aggregate), index);
        self.body.define(
            ty,
            Instruction::ExtractValue {
                aggregate,
                index: index as u32,
            },
        )
    }

    /// Like [`call`](Self::call), for an op that has a result.
    pub(super) fn evaluate(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Result<Value> {
        Ok(self.call(op, ty, arguments)?.expect("the op has a result"))
    }

    /// Calls the operation for `op` at the overload `ty`, if this stage and model have it.
    pub(super) fn call(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Result<Option<Value>> {
        let name = op.info().name;
        let span = self.data.span;
        let Some(operation) = operation(op) else {
            refuse!(span, "DXIL has no operation for {op:?}")
        };
        let subject = if operation.flags.contains(Flags::DERIVATIVES) {
            " (which takes derivatives)"
        } else {
            ""
        };
        let in_stage = operation.stages & stages(&[self.stage]) != 0;
        match self.stage {
            Stage::Library => ensure!(in_stage, span, "{name} is available only in an entry point"),
            stage => ensure!(
                in_stage,
                span,
                "{name}{subject} is not available in {stage} shaders"
            ),
        }
        ensure!(
            self.model >= operation.model,
            span,
            "{name} needs shader model 6.{}",
            operation.model
        );
        if operation.flags.contains(Flags::DERIVATIVES) && self.stage.has_groups() {
            ensure!(
                self.model >= 6,
                span,
                "in {} shaders, {name}{subject} needs shader model 6.6",
                self.stage
            );
        }
        self.facts.flags |= operation.flags;
        self.facts.stages &= operation.stages;
        // A linker can rewrite these for older models.
        if !matches!(
            op,
            Op::RawLoad | Op::RawStore | Op::QuadAny | Op::QuadAll | Op::BarrierByType
        ) {
            self.facts.model = self.facts.model.max(operation.model);
        }

        let overload = match op {
            Op::MeshPayload(record)
            | Op::DispatchMesh(record)
            | Op::TraceRay(record)
            | Op::ReportHit(record)
            | Op::CallShader(record) => self.emitter.llvm.record(record),
            _ if operation.overloads.is_empty() => self.emitter.llvm.void,
            _ => {
                let ty = if ty == Type::Void {
                    operation.only_overload().unwrap_or(ty)
                } else {
                    ty
                };
                ensure!(
                    operation.accepts(ty),
                    span,
                    "{name} does not take values of type '{ty}'"
                );
                self.emitter.llvm.scalar(ty)
            }
        };
        let mut all = Arguments::from_slice(arguments);
        all.extend(
            variant_arguments(op)
                .iter()
                .map(|&bits| self.bits(Type::I8, bits.into())),
        );
        let result = self.call_operation(operation, name, overload, &all, |coder| {
            coder.result_type(op, ty, overload)
        });

        // DXC marks only the calls that give a float. vkd3d crashes on the mark where there is no result.
        let minimum_precision = ty.bits() == 16 && !self.emitter.module.interface.native_16bit;
        if self.data.flags.contains(ir::Flags::PRECISE)
            && ty.is_float()
            && !minimum_precision
            && result.is_some_and(|result| self.type_of(result) == self.emitter.llvm.scalar(ty))
        {
            let one = self.emitter.llvm.meta_u32(1);
            self.body.attach(
                "dx.precise",
                self.emitter
                    .llvm
                    .meta_node([Some(one)].into_iter().collect()),
            );
        }
        Ok(result)
    }

    /// `result` is asked for only if the operation is not declared yet.
    pub(super) fn call_operation(
        &mut self,
        operation: Operation,
        name: &'static str,
        overload: TypeId,
        arguments: &[Value],
        result: impl FnOnce(&mut Self) -> TypeId,
    ) -> Option<Value> {
        let code = self.u32(operation.code);
        let start = self.body.operands.len() as u32;
        self.body.operands.push(code);
        let arguments = start..self.body.new_operands(arguments).end;
        let function = match self.emitter.operations.get(&(operation.code, overload)) {
            Some(&(function, _)) => function,
            None => {
                let result = result(self);
                let function = self.declare_operation(operation, overload, result, &arguments);
                self.emitter
                    .operations
                    .insert((operation.code, overload), (function, name));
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
        operation: Operation,
        overload: TypeId,
        result: TypeId,
        arguments: &bitcode::List,
    ) -> FunctionId {
        let mut name = String::with_capacity(48);
        name.extend(["dx.op.", operation.class]);
        name.extend(match &self.emitter.llvm.types[overload] {
            bitcode::Type::Half => [".", "f16"],
            bitcode::Type::Float => [".", "f32"],
            bitcode::Type::Double => [".", "f64"],
            bitcode::Type::Int(1) => [".", "i1"],
            bitcode::Type::Int(16) => [".", "i16"],
            bitcode::Type::Int(32) => [".", "i32"],
            bitcode::Type::Int(64) => [".", "i64"],
            bitcode::Type::Struct { name, .. } => [".", name],
            _ => ["", ""],
        });
        if let Some((shared, _)) = self
            .emitter
            .llvm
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
        let mut attributes = Attributes::from_slice(&[Attribute::NO_UNWIND]);
        attributes.extend(operation.attribute);
        self.emitter
            .llvm
            .function(name, result, parameters, &attributes)
    }

    fn result_type(&mut self, op: Op, ty: Type, overload: TypeId) -> TypeId {
        let llvm = &mut self.emitter.llvm;
        let mut letters = op.info().results;
        let name = match letters {
            [] => return llvm.void,
            b"p" => return llvm.pointer(overload, 0),
            &[letter] => return llvm.scalar(letter_type(letter, ty).unwrap_or(ty)),
            b"TTTTi" => format!("ResRet.{}", suffix(ty)),
            b"iiii" if op == Op::GetDimensions => "Dimensions".into(),
            b"iiii" => "fouri32".into(),
            b"IIII" => format!("four{}", suffix(ty)),
            b"ii" => "splitdouble".into(),
            b"ff" => "SamplePos".into(),
            b"Ib" => "i32c".into(),
            _ => {
                letters = &letters[..16 / llvm.layout(overload).1 as usize];
                format!(
                    "CBufRet.{}{}",
                    suffix(ty),
                    if letters.len() == 8 { ".8" } else { "" }
                )
            }
        };
        let fields: bitcode::Types = letters
            .iter()
            .map(|&letter| llvm.scalar(letter_type(letter, ty).unwrap_or(ty)))
            .collect();
        llvm.structure(["dx.types.", &name].concat(), &fields)
    }
}
