//! The one walk over the instructions, and the rules that most of them share.

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, ResourceId, Stage};
use midend::ir::*;
use midend::source::Span;
use rustc_hash::FxHashMap;

use super::{Checked, declarations, mesh};
use crate::Result;
use crate::dxil::bindings::Bindings;
use crate::dxil::calls::{entry_of, stage_of};
use crate::dxil::flags::Flags;
use crate::dxil::legalize::{Cause, Planner, Rewrite};
use crate::dxil::operations::{Encoding, Operation, encoded_access, encoding};
use crate::dxil::signature::{BySide, Usage};
use crate::dxil::stages::Stages;

/// What one function uses, apart from the functions that it calls.
#[derive(Clone)]
pub struct Uses {
    /// The stages that have all its operations.
    pub stages: Stages,
    /// Those of its operations.
    pub flags: Flags,
    pub shared: Vec<GlobalId>,
    /// For each element of its entry point's signatures.
    pub elements: BySide<Vec<Usage>>,
    /// Where it reads `SV_Coverage`.
    pub(super) coverage: Option<Span>,
    pub(super) reads_inner_coverage: bool,
}

/// Checks every body, and fills in the calls, the plan and the warnings of `checked`.
pub fn check(module: &Module<Cfg>, checked: &mut Checked) -> Result<Table<FuncId, Uses>> {
    let unused = Uses {
        stages: Stages::all(),
        flags: Flags::empty(),
        shared: Vec::new(),
        elements: BySide::default(),
        coverage: None,
        reads_inner_coverage: false,
    };
    let mut uses = Table::filled(module.functions.len(), unused);
    let mut counter_steps = FxHashMap::default();
    for (id, function) in module.functions.iter() {
        let Some(cfg) = &function.body else { continue };
        let entry = entry_of(&module.interface, id);
        if let Some(entry) = entry {
            uses[id].elements =
                BySide::from_fn(|side| vec![Usage::default(); side.elements(entry).len()]);
        }
        let mut checker = Checker {
            module,
            interface: &module.interface,
            dfg: &cfg.dfg,
            entry,
            stage: stage_of(&module.interface, id),
            model: module.interface.profile.model,
            bindings: &checked.bindings,
            planner: Planner::new(module, id, cfg, &mut checked.plan),
            uses: &mut uses[id],
            callees: &mut checked.calls.callees[id],
            warnings: &mut checked.warnings,
            counter_steps: &mut counter_steps,
            span: function.span,
        };
        checker.body(cfg)?;
        if let Some(entry) = entry {
            mesh::check_order(cfg, entry)?;
        }
    }
    for (id, uses) in uses.iter().filter(|(_, uses)| uses.reads_inner_coverage) {
        if let Some(span) = uses.coverage {
            refuse!(
                span,
                "a shader cannot read both 'SV_Coverage' and 'SV_InnerCoverage'"
            );
        }
        // The flag starts from the coverage.
        ensure!(
            !checked.plan.reads_helper_flag(),
            module.functions[id].span,
            "with 'SV_InnerCoverage', 'IsHelperLane' needs shader model 6.6"
        );
    }
    Ok(uses)
}

/// The state of one function's check.
pub(super) struct Checker<'a> {
    module: &'a Module<Cfg>,
    pub interface: &'a Interface,
    pub dfg: &'a Dfg,
    pub entry: Option<&'a EntryPoint>,
    pub stage: Stage,
    pub model: u8,
    pub bindings: &'a Bindings,
    pub planner: Planner<'a>,
    pub uses: &'a mut Uses,
    callees: &'a mut Vec<FuncId>,
    warnings: &'a mut Vec<Diagnostic>,
    /// What the module adds to each buffer's counter.
    pub counter_steps: &'a mut FxHashMap<ResourceId, u64>,
    /// The source of the instruction in hand, or of the last one.
    pub span: Span,
}

impl Checker<'_> {
    fn body(&mut self, cfg: &Cfg) -> Result {
        for block in cfg.blocks.values() {
            let can_be_chosen = block
                .params
                .iter()
                .all(|&param| self.dfg.ty(param).can_be_chosen());
            ensure!(
                can_be_chosen,
                self.span,
                "which resource or memory is meant must not depend on control flow"
            );
            for &inst in &block.insts {
                self.instruction(inst)?;
            }
            if block.span != Span::NONE {
                self.span = block.span;
            }
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result {
        let InstData { op, ty, span, .. } = self.dfg[inst];
        self.span = span;
        let rewrite = self.planner.visit(inst);
        if let Some(Rewrite::Constant(_, cause)) = rewrite {
            self.warn(cause);
            return Ok(());
        }
        match op.info().class {
            OpClass::Operator => {
                ensure!(
                    ty.can_be_chosen() || op != Op::Select,
                    span,
                    "which resource or memory is meant must not depend on a condition"
                );
                return Ok(());
            }
            OpClass::Conversion => return self.conversion(inst),
            OpClass::Math
            | OpClass::Derivative
            | OpClass::Wave
            | OpClass::Quad
            | OpClass::Thread
            | OpClass::Marker
            | OpClass::Address
            | OpClass::Control => {}
            OpClass::Call => self.call(inst)?,
            OpClass::Memory => self.memory(inst)?,
            OpClass::Handle => return self.handle(inst),
            OpClass::Resource | OpClass::Sample | OpClass::Feedback => self.resource_op(inst)?,
            OpClass::Barrier => self.barrier(inst)?,
            OpClass::Signature => self.signature_access(inst)?,
            OpClass::Stage | OpClass::Ray => self.stage_op(inst)?,
        }

        let (emitted, ty) = match rewrite {
            None => encoded_access(op, ty, self.model),
            Some(Rewrite::Widen(wide)) => (op, wide),
            Some(Rewrite::QuadVote) => (Op::QuadSwap(QuadDirection::X), Type::I32),
            Some(Rewrite::CompareAtLevelZero) => (Op::SampleCmpLevelZero, ty),
            Some(Rewrite::OlderBarrier(_)) => (Op::Barrier, Type::Void),
            Some(Rewrite::ReadHelperFlag | Rewrite::CompareBooleans(_) | Rewrite::Constant(..)) => {
                return Ok(());
            }
        };
        match encoding(emitted) {
            Encoding::Call(operation) => {
                self.operands(inst)?;
                self.operation(op, operation, ty)
            }
            Encoding::Unsupported => refuse!(span, "DXIL has no operation for this"),
            _ => Ok(()),
        }
    }

    fn warn(&mut self, cause: Cause) {
        let (warning, message) = match cause {
            Cause::ZeroDivisor => (Warning::FoldedDivisionByZero, "this divides by zero"),
            Cause::PastArray => (
                Warning::FoldedArrayBounds,
                "this index is past the end of the array",
            ),
            Cause::PastConstantBuffer => (
                Warning::FoldedArrayBounds,
                "this reads past the end of the constant buffer",
            ),
            Cause::InfiniteOperand | Cause::UndefinedOutput | Cause::NoHelpers => return,
        };
        // Unrolling repeats an instruction.
        if self
            .warnings
            .last()
            .is_none_or(|last| last.span != self.span)
        {
            self.warnings
                .push(Diagnostic::warning(warning, self.span, message));
        }
    }

    /// The operand of `inst` with `role`, if that is a constant.
    pub fn constant(&self, inst: Inst, role: Operand) -> Option<u64> {
        self.planner.constant(self.dfg.named(inst)[role])
    }

    /// An operand that DXIL wants as a constant.
    pub fn immediate(&self, inst: Inst, role: Operand, what: &str) -> Result<u64> {
        match self.constant(inst, role) {
            Some(bits) => Ok(bits),
            None => refuse!(self.span, "{what} must be a constant"),
        }
    }

    fn conversion(&self, inst: Inst) -> Result {
        let InstData { op, ty, .. } = self.dfg[inst];
        let is_minimum_precision = ty.bits() == 16 && !self.interface.native_16bit;
        ensure!(
            op != Op::Bitcast || !is_minimum_precision,
            self.span,
            "the bits of a minimum-precision value cannot be reinterpreted"
        );
        // Only a component is ever an `I8`.
        let from = self.dfg.ty(self.dfg.args(inst)[0]);
        ensure!(
            from != Type::I8 && ty != Type::I8,
            self.span,
            "the component must be a constant"
        );
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Result {
        let Op::Call(callee) = self.dfg[inst].op else {
            unreachable!("the class has one op")
        };
        declarations::check_function(self.module, callee)?;
        self.callees.push(callee);
        for &arg in self.dfg.args(inst) {
            self.note_if_shared(arg);
        }
        Ok(())
    }

    fn memory(&mut self, inst: Inst) -> Result {
        let InstData { op, ty, span, .. } = self.dfg[inst];
        let is_shared = self.note_if_shared(self.dfg.named(inst)[Operand::Pointer]);
        if matches!(op, Op::Atomic(_) | Op::CompareExchange) {
            ensure!(
                is_shared,
                span,
                "atomic operations work only on groupshared memory and writable resources"
            );
            ensure!(
                ty.bits() >= 32,
                span,
                "atomic operations work only on 32-bit and 64-bit values"
            );
            ensure!(
                ty != Type::I64 || self.model >= 6,
                span,
                "64-bit atomic operations need shader model 6.6"
            );
        }
        Ok(())
    }

    /// Says whether `value` points into groupshared memory.
    fn note_if_shared(&mut self, value: Value) -> bool {
        let Def::Global(global) = self.dfg.def(self.dfg.pointer_root(value)) else {
            return false;
        };
        let is_shared = self.module.globals[global].storage == Storage::GroupShared;
        if is_shared && self.uses.shared.last() != Some(&global) {
            self.uses.shared.push(global);
        }
        is_shared
    }

    /// The rules for the operands of any operation.
    fn operands(&mut self, inst: Inst) -> Result {
        let info = self.dfg[inst].op.info();
        for (operand, &arg) in info.operands.iter().zip(self.dfg.args(inst)) {
            match operand.ty {
                TypeRule::Exactly(Type::Handle) => self.ensure_initialized(arg)?,
                TypeRule::Exactly(Type::I8) => {
                    let is_constant = !self.dfg.is_computed(arg);
                    ensure!(is_constant, self.span, "the component must be a constant");
                }
                TypeRule::Exactly(Type::Ptr) => _ = self.note_if_shared(arg),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn ensure_initialized(&self, handle: Value) -> Result {
        let is_initialized = !matches!(self.dfg.def(handle), Def::Undef | Def::Const(_));
        ensure!(
            is_initialized,
            self.span,
            "the resource is used before it is given a value"
        );
        Ok(())
    }

    /// Checks that the stage and the model have `operation` at `ty`. It stands for `op`.
    pub fn operation(&mut self, op: Op, operation: &Operation, ty: Type) -> Result {
        let span = self.span;
        let stage = self.stage;
        let name = || Operation::of(op).source_name;
        let takes_derivatives = operation.flags.contains(Flags::DERIVATIVES);
        let aside = if takes_derivatives {
            " (which takes derivatives)"
        } else {
            ""
        };
        if !operation.stages.has(stage) {
            match stage {
                Stage::Library => refuse!(span, "'{}' is available only in an entry point", name()),
                _ => refuse!(
                    span,
                    "'{}'{aside} is not available in {stage} shaders",
                    name()
                ),
            }
        }
        ensure!(
            self.model >= operation.model,
            span,
            "'{}' needs shader model 6.{}",
            name(),
            operation.model
        );
        ensure!(
            self.model >= 6 || !(takes_derivatives && stage.has_groups()),
            span,
            "in {stage} shaders, '{}'{aside} needs shader model 6.6",
            name()
        );
        ensure!(
            operation.accepts(ty),
            span,
            "'{}' does not take values of type '{}'",
            name(),
            self.source_type(ty)
        );
        self.uses.flags |= operation.flags;
        self.uses.stages &= operation.stages;
        Ok(())
    }

    /// HLSL's name for `ty`. The IR does not know an integer's sign.
    fn source_type(&self, ty: Type) -> &'static str {
        match ty {
            Type::I1 => "bool",
            Type::I8 => "int8_t",
            Type::I16 if self.interface.native_16bit => "int16_t",
            Type::I16 => "min16int",
            Type::I32 => "int",
            Type::I64 => "int64_t",
            Type::F16 if self.interface.native_16bit => "float16_t",
            Type::F16 => "min16float",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::Void | Type::Ptr | Type::Handle | Type::Hit => "object",
        }
    }
}
