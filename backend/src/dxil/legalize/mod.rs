//! Rewrites the instructions that the shader model lacks or the validator refuses, from IR to IR.
//!
//! [`Planner`] finds them. The check's walk shows it each instruction, which saves a walk, and a
//! module with an empty plan is not copied.

mod bounds;
mod plan;

use midend::debug::DebugScope;
use std::borrow::Cow;

use midend::interface::Stage;
use midend::ir::*;
use midend::source::Span;
use rustc_hash::FxHashMap;

pub use self::plan::{Cause, Plan, Planner, Rewrite};
use super::calls::{entry_of, stage_of};

/// A module in which each instruction has an encoding in its shader model.
pub struct Legal<'a> {
    pub module: Cow<'a, Module<Cfg>>,
    /// Before model 6.6, the global that says whether the lane is a helper, if anything asks.
    pub helper_flag: Option<GlobalId>,
}

pub fn run<'a>(module: &'a Module<Cfg>, plan: &Plan) -> Legal<'a> {
    if plan.rewrites.is_empty() {
        return Legal {
            module: Cow::Borrowed(module),
            helper_flag: None,
        };
    }
    let mut legal = module.clone();
    // DXC's name for it. Its linker finds the flag by that.
    let helper_flag = plan.reads_helper_flag().then(|| {
        legal.globals.push(Global {
            init: vec![0],
            ..Global::array("dx.ishelper", Storage::Private, Type::I32, 1, Span::NONE)
        })
    });
    for id in legal.functions.ids() {
        let function = &mut legal.functions[id];
        let Some(cfg) = &mut function.body else {
            continue;
        };
        let mut rewriter = Rewriter {
            dfg: &mut cfg.dfg,
            helper_flag,
            insts: Vec::new(),
            span: function.span,
            scope: DebugScope::FUNCTION,
            replacements: FxHashMap::default(),
        };
        let interface = &module.interface;
        if entry_of(interface, id).is_some() && stage_of(interface, id) == Stage::Pixel {
            rewriter.initialize_helper_flag();
        }
        for block in cfg.blocks.values_mut() {
            let mut new_indices = Vec::new();
            for &inst in &block.insts {
                if !block.notes.is_empty() {
                    new_indices.push(rewriter.insts.len());
                }
                rewriter.instruction(inst, plan.rewrites.get(&(id, inst)).copied());
            }
            for (index, _) in &mut block.notes {
                *index = *new_indices.get(*index).unwrap_or(&rewriter.insts.len());
            }
            block.insts = std::mem::take(&mut rewriter.insts);
        }
        let replacements = rewriter.replacements;
        cfg.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
    }
    Legal {
        module: Cow::Owned(legal),
        helper_flag,
    }
}

struct Rewriter<'a> {
    dfg: &'a mut Dfg,
    helper_flag: Option<GlobalId>,
    /// The block that is being made.
    insts: Vec<Inst>,
    span: Span,
    scope: DebugScope,
    /// What stands for each result of a rewritten instruction.
    replacements: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    fn instruction(&mut self, inst: Inst, rewrite: Option<Rewrite>) {
        let InstData {
            op,
            ty,
            span,
            scope,
            results,
            ..
        } = self.dfg[inst];
        self.span = span;
        self.scope = scope;
        let args = Values::from_slice(self.dfg.args(inst));
        let named = op.named(&args);
        let Some(rewrite) = rewrite else {
            if op == Op::Discard {
                self.note_discard(named[Operand::Condition]);
            }
            self.insts.push(inst);
            return;
        };
        let new: Values = match rewrite {
            Rewrite::Constant(bits, _) => results
                .iter()
                .map(|result| self.constant(self.dfg.ty(result), bits))
                .collect(),
            Rewrite::CompareBooleans(predicate) => {
                [self.compare_booleans(predicate, named[Operand::Lhs], named[Operand::Rhs])]
                    .into_iter()
                    .collect()
            }
            Rewrite::Widen(wide) => self.widened(op, ty, wide, &args),
            Rewrite::QuadVote => [self.quad_vote(op, named[Operand::Value])]
                .into_iter()
                .collect(),
            Rewrite::CompareAtLevelZero => {
                let level = named.positions(Operand::Level).start;
                self.emit(Op::SampleCmpLevelZero, ty, &args[..level])
            }
            Rewrite::ReadHelperFlag => {
                let flag = self.load_helper_flag().expect("the plan asks for the flag");
                [self.compare_with_zero(IntPredicate::Ne, flag)]
                    .into_iter()
                    .collect()
            }
            Rewrite::OlderBarrier(mode) => {
                let op = if mode.contains(BarrierMode::SYNC_GROUP) {
                    Op::Barrier
                } else {
                    Op::Fence
                };
                let mode = self.constant(Type::I32, mode.bits().into());
                self.emit(op, Type::Void, &[mode])
            }
        };
        self.replacements.extend(results.iter().zip(new));
    }

    /// Appends an instruction as it is. The builder would fold it back.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Values {
        let inst = self.dfg.add_inst(op, ty, args, Flags::empty(), self.span);
        self.dfg[inst].scope = self.scope;
        self.insts.push(inst);
        self.dfg[inst].results.iter().collect()
    }

    fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit(op, ty, args)[0]
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.dfg.constant(Const::new(ty, bits))
    }

    fn compare_with_zero(&mut self, predicate: IntPredicate, word: Value) -> Value {
        let zero = self.constant(Type::I32, 0);
        self.op(Op::ICmp(predicate), Type::I32, &[word, zero])
    }

    fn not(&mut self, boolean: Value) -> Value {
        let yes = self.constant(Type::I1, 1);
        self.op(Op::Xor, Type::I1, &[boolean, yes])
    }

    /// As a signed number, true is -1.
    fn compare_booleans(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        use IntPredicate::*;
        let (op, operands) = match predicate {
            Ne => (Op::Xor, [lhs, rhs]),
            Eq => (Op::Xor, [self.not(lhs), rhs]),
            Ult | Sgt => (Op::And, [self.not(lhs), rhs]),
            Ugt | Slt => (Op::And, [lhs, self.not(rhs)]),
            Ule | Sge => (Op::Or, [self.not(lhs), rhs]),
            Uge | Sle => (Op::Or, [lhs, self.not(rhs)]),
        };
        self.op(op, Type::I1, &operands)
    }

    /// Runs `op` on its value converted from `ty`, a half or a boolean, to `wide`.
    fn widened(&mut self, op: Op, ty: Type, wide: Type, args: &[Value]) -> Values {
        let position = op.named(args).positions(Operand::Value).start;
        let widen = if ty.is_float() { Op::FExt } else { Op::ZExt };
        let mut args = Values::from_slice(args);
        args[position] = self.op(widen, wide, &[args[position]]);
        let mut results = self.emit(op, wide, &args);
        if op.info().results == [TypeRule::Overload] {
            results[0] = self.compare_with_zero(IntPredicate::Ne, results[0]);
        }
        results
    }

    fn quad_vote(&mut self, op: Op, own: Value) -> Value {
        let combine = if op == Op::QuadAny { Op::Or } else { Op::And };
        let mut votes = self.op(Op::ZExt, Type::I32, &[own]);
        for direction in [QuadDirection::X, QuadDirection::Y] {
            let others = self.op(Op::QuadSwap(direction), Type::I32, &[votes]);
            votes = self.op(combine, Type::I32, &[votes, others]);
        }
        self.compare_with_zero(IntPredicate::Ne, votes)
    }

    /// The pointer and the index of the helper flag, if there is one.
    fn helper_address(&mut self) -> Option<[Value; 2]> {
        let pointer = self.dfg.intern(Type::Ptr, Def::Global(self.helper_flag?));
        Some([pointer, self.constant(Type::I32, 0)])
    }

    fn load_helper_flag(&mut self) -> Option<Value> {
        let address = self.helper_address()?;
        Some(self.op(Op::Load, Type::I32, &address))
    }

    /// A lane starts as a helper if it covers no sample.
    fn initialize_helper_flag(&mut self) {
        let Some([pointer, index]) = self.helper_address() else {
            return;
        };
        let coverage = self.op(Op::Coverage, Type::Void, &[]);
        let is_uncovered = self.compare_with_zero(IntPredicate::Eq, coverage);
        let flag = self.op(Op::ZExt, Type::I32, &[is_uncovered]);
        self.emit(Op::Store, Type::I32, &[pointer, index, flag]);
    }

    /// A lane becomes one when it is discarded.
    fn note_discard(&mut self, condition: Value) {
        let Some([pointer, index]) = self.helper_address() else {
            return;
        };
        let before = self.op(Op::Load, Type::I32, &[pointer, index]);
        let now = self.op(Op::ZExt, Type::I32, &[condition]);
        let flag = self.op(Op::Or, Type::I32, &[before, now]);
        self.emit(Op::Store, Type::I32, &[pointer, index, flag]);
    }
}
