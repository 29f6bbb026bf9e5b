//! Finds what must be rewritten. Rules in capitals are the validator's, from DXC's `docs/DXIL.rst`.

use midend::interface::{Contents, Stage};
use midend::ir::*;
use rustc_hash::FxHashMap;

use crate::dxil::barrier::{Barrier, older_mode};
use crate::dxil::calls::stage_of;
use crate::dxil::operations::{Encoding, encoding};

/// What an instruction becomes.
#[derive(Clone, Copy, PartialEq)]
pub enum Rewrite {
    /// Nothing, with these bits for each of its results.
    Constant(u64, Cause),
    /// Logic. DXC never compares booleans, so drivers have not met that.
    CompareBooleans(IntPredicate),
    /// The same op at a wider type, which has an overload.
    Widen(Type),
    /// `QuadAny` or `QuadAll` by two swaps, before model 6.7.
    QuadVote,
    /// `SampleCmpLevel` at level 0 by the op for just that, before model 6.7.
    CompareAtLevelZero,
    /// `IsHelperLane` by a flag that the shader keeps itself, before model 6.6.
    ReadHelperFlag,
    /// `BarrierByType` by this mode, before model 6.8.
    OlderBarrier(BarrierMode),
}

/// Why an instruction becomes a constant. The validator refuses most of these even on a path that
/// is never taken, and the constant is what Direct3D would give at run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// INSTR.NOIDIVBYZERO and INSTR.NOUDIVBYZERO.
    ZeroDivisor,
    /// INSTR.INBOUNDSACCESS.
    PastArray,
    /// INSTR.CBUFFEROUTOFBOUND.
    PastConstantBuffer,
    /// INSTR.NOINDEFINITELOG and its like for `asin`, `acos` and derivatives.
    InfiniteOperand,
    /// As in DXC, an output that is given no value counts as not written.
    UndefinedOutput,
    /// Only a pixel shader has helper lanes.
    NoHelpers,
}

/// The rewrites of a module.
#[derive(Default)]
pub struct Plan {
    pub(super) rewrites: FxHashMap<(FuncId, Inst), Rewrite>,
}

impl Plan {
    pub fn reads_helper_flag(&self) -> bool {
        self.rewrites
            .values()
            .any(|&rewrite| rewrite == Rewrite::ReadHelperFlag)
    }
}

/// Adds the rewrites of one function to a plan.
pub struct Planner<'a> {
    pub(super) module: &'a Module<Cfg>,
    pub(super) function: FuncId,
    pub(super) cfg: &'a Cfg,
    stage: Stage,
    plan: &'a mut Plan,
    /// The results that the plan makes constant, which can call for further rewrites.
    constants: FxHashMap<Value, u64>,
}

impl<'a> Planner<'a> {
    pub fn new(
        module: &'a Module<Cfg>,
        function: FuncId,
        cfg: &'a Cfg,
        plan: &'a mut Plan,
    ) -> Self {
        Self {
            module,
            function,
            cfg,
            stage: stage_of(&module.interface, function),
            plan,
            constants: FxHashMap::default(),
        }
    }

    /// The bits of `value`, if it will be a constant in the output.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.cfg.dfg.def(value) {
            Def::Const(bits) => Some(bits),
            Def::Undef => Some(0),
            Def::Result(_) => self.constants.get(&value).copied(),
            Def::Param | Def::Global(_) | Def::Absent => None,
        }
    }

    /// Plans for `inst`. Instructions must come in program order.
    #[inline]
    pub fn visit(&mut self, inst: Inst) -> Option<Rewrite> {
        let rewrite = self.rewrite_of(inst);
        if let Some(rewrite) = rewrite {
            self.plan.rewrites.insert((self.function, inst), rewrite);
            if let Rewrite::Constant(bits, _) = rewrite {
                let results = self.cfg.dfg[inst].results.iter();
                self.constants.extend(results.map(|result| (result, bits)));
            }
        }
        rewrite
    }

    #[inline]
    fn rewrite_of(&self, inst: Inst) -> Option<Rewrite> {
        let dfg = &self.cfg.dfg;
        let InstData { op, ty, .. } = dfg[inst];
        let model = self.module.interface.profile.model;
        let operand = |role| dfg.named(inst)[role];
        let constant = |role| self.constant(operand(role));
        let nothing = |cause| Rewrite::Constant(0, cause);
        Some(match op {
            Op::UDiv | Op::SDiv if constant(Operand::Rhs) == Some(0) => {
                Rewrite::Constant(ty.mask(), Cause::ZeroDivisor)
            }
            Op::ICmp(predicate) if ty == Type::I1 => Rewrite::CompareBooleans(predicate),
            Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange
                if !self.is_in_bounds(operand(Operand::Pointer), operand(Operand::Index)) =>
            {
                nothing(Cause::PastArray)
            }
            Op::CBufferLoad if self.is_past_constants(inst) => nothing(Cause::PastConstantBuffer),
            Op::StoreOutput | Op::StoreVertexOutput | Op::StorePrimitiveOutput
                if dfg.def(operand(Operand::Value)) == Def::Undef =>
            {
                nothing(Cause::UndefinedOutput)
            }
            Op::IsHelperLane if !matches!(self.stage, Stage::Pixel | Stage::Library) => {
                nothing(Cause::NoHelpers)
            }
            Op::IsHelperLane if model < 6 => Rewrite::ReadHelperFlag,
            Op::QuadAny | Op::QuadAll if model < 7 => Rewrite::QuadVote,
            Op::SampleCmpLevel if model < 7 && constant(Operand::Level) == Some(0) => {
                Rewrite::CompareAtLevelZero
            }
            Op::IsNaN | Op::IsInf | Op::IsFinite | Op::IsNormal
                if ty == Type::F16 && (model < 9 || !self.module.interface.native_16bit) =>
            {
                Rewrite::Widen(Type::F32)
            }
            Op::Asin
            | Op::Acos
            | Op::Log2
            | Op::DdxCoarse
            | Op::DdyCoarse
            | Op::DdxFine
            | Op::DdyFine
                if let Some(value) = dfg.as_const(operand(Operand::Value)).map(Const::to_f64)
                    && value.is_infinite() =>
            {
                let result = if op == Op::Log2 && value > 0.0 {
                    value
                } else {
                    f64::NAN
                };
                Rewrite::Constant(Const::float(ty, result).bits, Cause::InfiniteOperand)
            }
            Op::BarrierByType
                if model < 8
                    && let Some(Barrier::ByType(memory, semantics)) = Barrier::of(op, constant)
                    && let Some(mode) = older_mode(memory, semantics, self.stage) =>
            {
                Rewrite::OlderBarrier(mode)
            }
            _ if ty == Type::I1 && lacks_boolean_overload(op) => Rewrite::Widen(Type::I32),
            _ => return None,
        })
    }

    fn is_past_constants(&self, load: Inst) -> bool {
        let dfg = &self.cfg.dfg;
        let args = dfg.named(load);
        let buffer = self
            .module
            .interface
            .type_of_handle(dfg, args[Operand::Resource]);
        match (
            buffer.map(|ty| ty.contents),
            self.constant(args[Operand::Row]),
        ) {
            (Some(Contents::Constants { size, .. }), Some(row)) => {
                row * u64::from(ROW_BYTES) >= size.into()
            }
            _ => false,
        }
    }
}

/// Whether `op` exchanges values between lanes, and cannot do so with booleans.
fn lacks_boolean_overload(op: Op) -> bool {
    matches!(op.info().class, OpClass::Wave | OpClass::Quad)
        && matches!(encoding(op), Encoding::Call(operation) if !operation.accepts(Type::I1))
}
