//! Algebra, and the folding that needs ranges or path conditions.
//!
//! ```text
//! d = if b == 0 { 32 } else { b & 31 }; d - 1 < 32    =>    true
//! ```
//!
//! A value is only ever replaced by a constant or by something computed from its own operands,
//! never by another value that it was compared with: that could swap a wave-uniform value for a
//! varying one. No convergent op moves, and no operand of one is sunk.
//!
//! The pass also shares handles, by making those that are harmless at the top of the body, and
//! marks loads from read-only resources so that the builder numbers them. The replay is its search,
//! so it always rebuilds the body.

mod conversion;
mod float;
mod integer;
mod regroup;
mod select;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Ranges;
use crate::entity::{Entity, IdSet};
use crate::interface::{Interface, ResourceClass};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let mut simplifier = Simplifier {
        replay: Replay::thorough(tree, cx.target),
        ranges: Ranges::new(tree, cx.group_size),
        interface: cx.interface,
        region_start: 0,
        shared: IdSet::with_capacity(tree.dfg.value_count()),
    };
    for &inst in tree.all_insts() {
        if matches!(tree.dfg[inst].op, Op::Handle(_))
            && cx.interface.can_speculate(&tree.dfg, inst)
            && simplifier.replay.old.live.needs(inst)
        {
            simplifier.replay.adopt(inst);
            simplifier.copy(inst);
        }
    }
    simplifier.body();
    Some(simplifier.replay.new.finish())
}

struct Simplifier<'a> {
    replay: Replay<'a>,
    ranges: Ranges<'a>,
    interface: &'a Interface,
    /// The new values that are used more than once.
    shared: IdSet<Value>,
    /// The index of the first new value of the region in hand.
    region_start: usize,
}

/// The builder, as the rules see it.
struct Rules<'a> {
    new: &'a mut Builder,
    shared: &'a IdSet<Value>,
    region_start: usize,
}

impl Rules<'_> {
    /// Emits `op`, or something better.
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = self.new.dfg().overload(op, args);
        self.op_as(op, ty, args)
    }

    #[inline]
    fn op_as(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.rewrite(op, ty, args)
            .unwrap_or_else(|| self.new.op_as(op, ty, args))
    }

    fn rewrite(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let flags = self.new.flags;
        self.new.flags &= Flags::PRECISE | Flags::RELAXED;
        let rewritten = match (op, args) {
            (Op::FExt | Op::FTrunc | Op::UToF | Op::F16BitsToF32, &[a])
                if !flags.contains(Flags::PRECISE) =>
            {
                self.conversion(op, ty, a)
            }
            (Op::Select, &[condition, a, b]) => self.select(ty, condition, a, b),
            _ if ty.is_int() => self.integer(op, ty, args),
            _ if ty.is_float() && !flags.contains(Flags::PRECISE) => self.float(op, ty, args),
            _ => None,
        };
        self.new.flags = flags;
        rewritten
    }

    /// The op that defines `value`, with up to three operands, unless it is precise.
    #[inline(always)]
    fn view(&self, value: Value) -> Option<(Op, [Value; 3])> {
        let dfg = self.new.dfg();
        let inst = dfg.inst_of(value)?;
        match *dfg.args(inst) {
            _ if dfg[inst].flags.contains(Flags::PRECISE) => None,
            [a, b] => Some((dfg[inst].op, [a, b, b])),
            [a] => Some((dfg[inst].op, [a, a, a])),
            [a, b, c] => Some((dfg[inst].op, [a, b, c])),
            _ => None,
        }
    }

    /// Like `view`, where nothing else uses `value`, so that a rewrite makes its op dead.
    #[inline(always)]
    fn sole(&self, value: Value) -> Option<(Op, [Value; 3])> {
        self.view(value).filter(|_| !self.shared.contains(value))
    }

    /// Like `sole`, for an op of the region in hand. Rewriting that moves no work into a loop.
    #[inline(always)]
    fn sole_here(&self, value: Value) -> Option<(Op, [Value; 3])> {
        self.sole(value)
            .filter(|_| value.index() >= self.region_start)
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.new.dfg().as_bits(value)
    }

    /// `a op b op c` for an associative and commutative `op`, regrouped so that constants meet.
    fn reassociate(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let with_constant = |view: Option<(Op, [Value; 3])>| match view? {
            (inner, [x, c, _]) if inner == op && self.bits(c).is_some() => Some((x, c)),
            _ => None,
        };
        let (rest, constant) = match (with_constant(self.sole(a)), with_constant(self.sole(b))) {
            _ if self.bits(b).is_some() => {
                let (x, c) = with_constant(self.view(a))?;
                (x, self.new.op(op, &[c, b]))
            }
            (Some((x, c)), Some((y, d))) => (self.op(op, &[x, y]), self.new.op(op, &[c, d])),
            (Some((x, c)), None) => (self.op(op, &[x, b]), c),
            (None, Some((y, d))) => (self.op(op, &[a, y]), d),
            (None, None) => return None,
        };
        Some(self.op(op, &[rest, constant]))
    }

    /// `a * b sum a * c` as `a * (b sum c)`.
    fn factor(&mut self, sum: Op, product: Op, left: Value, right: Value) -> Option<Value> {
        let (first, [a, b, _]) = self.sole(left)?;
        let (second, [c, d, _]) = self.sole(right)?;
        if first != product || second != product {
            return None;
        }
        let (common, x, y) = if a == c {
            (a, b, d)
        } else if a == d {
            (a, b, c)
        } else if b == c {
            (b, a, d)
        } else if b == d {
            (b, a, c)
        } else {
            return None;
        };
        let inner = self.op(sum, &[x, y]);
        Some(self.op(product, &[inner, common]))
    }

    /// The operands of a commutative op, with a constant second.
    fn ordered(&self, op: Op, a: Value, b: Value) -> (Value, Value) {
        if op.info().commutative && self.bits(a).is_some() {
            (b, a)
        } else {
            (a, b)
        }
    }
}

/// What an op comes to, given the ranges of its operands.
enum Narrowed {
    Op(Op),
    Lhs,
    Rhs,
}

impl Simplifier<'_> {
    fn rules(&mut self) -> Rules<'_> {
        Rules {
            new: &mut self.replay.new,
            shared: &self.shared,
            region_start: self.region_start,
        }
    }

    /// What `old` has become, or the one value that it can have here.
    #[inline]
    fn operand(&mut self, old: Value) -> Value {
        let dfg = &self.replay.old.tree.dfg;
        match self.ranges[old].single() {
            Some(bits) if dfg.is_computed(old) && dfg.ty(old).is_int() => {
                self.replay.new.int(dfg.ty(old), bits)
            }
            _ => self.replay.value(old),
        }
    }

    #[inline]
    fn operands(&mut self, inst: Inst) -> Values {
        let mut operands = Values::from_slice(self.replay.old.tree.dfg.args(inst));
        for operand in operands.as_mut_slice() {
            *operand = self.operand(*operand);
        }
        operands
    }

    fn arithmetic(&mut self, inst: Inst) -> Value {
        let dfg = &self.replay.old.tree.dfg;
        let InstData { op, ty, .. } = dfg[inst];
        self.ranges.step(inst);
        let args = &self.operands(inst)[..];
        match self.narrowed(op, ty, dfg.args(inst)) {
            Narrowed::Lhs => args[0],
            Narrowed::Rhs => args[1],
            Narrowed::Op(op) => self.rules().op_as(op, ty, args),
        }
    }

    fn other(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        let data = &dfg[inst];
        self.ranges.step(inst);
        // A convergent op may read its operand in lanes that did not take this path.
        let args = if data.is_convergent() {
            self.replay.args(inst)
        } else {
            self.operands(inst)
        };
        if data.reads() == State::RESOURCES
            && !self.interface.resources_may_alias
            && self
                .interface
                .type_of_handle(dfg, dfg.named(inst)[Operand::Resource])
                .is_some_and(|ty| ty.class != ResourceClass::Uav)
        {
            self.replay.new.flags |= Flags::INVARIANT;
        }
        self.replay.emit(inst, &args);
    }

    /// The cheapest thing that gives the same for operands in these ranges.
    fn narrowed(&self, op: Op, ty: Type, old: &[Value]) -> Narrowed {
        let dfg = &self.replay.old.tree.dfg;
        let (a, b) = match *old {
            _ if !ty.is_int() => return Narrowed::Op(op),
            [a] if op == Op::SExt && self.ranges[a].is_non_negative(dfg.ty(a)) => {
                return Narrowed::Op(Op::ZExt);
            }
            [a, b] => (self.ranges[a], self.ranges[b]),
            _ => return Narrowed::Op(op),
        };
        let unsigned = a.is_non_negative(ty) && b.is_non_negative(ty);
        let is_in_order = unsigned || matches!(op, Op::UMin | Op::UMax);
        match op {
            Op::And
                if b.single()
                    .is_some_and(|mask| a.possible_bits() & !mask == 0) =>
            {
                Narrowed::Lhs
            }
            Op::URem if a.high < b.low => Narrowed::Lhs,
            Op::UMin | Op::SMin if is_in_order && a.high <= b.low => Narrowed::Lhs,
            Op::UMin | Op::SMin if is_in_order && b.high <= a.low => Narrowed::Rhs,
            Op::UMax | Op::SMax if is_in_order && a.high <= b.low => Narrowed::Rhs,
            Op::UMax | Op::SMax if is_in_order && b.high <= a.low => Narrowed::Lhs,
            Op::SDiv if unsigned && b.low > 0 => Narrowed::Op(Op::UDiv),
            Op::SRem if unsigned && b.low > 0 => Narrowed::Op(Op::URem),
            Op::AShr if unsigned => Narrowed::Op(Op::LShr),
            _ => Narrowed::Op(op),
        }
    }
}

impl<'a> Rewrite<'a> for Simplifier<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        let data = &dfg[inst];
        let first_new = self.replay.new.dfg().value_count();
        let value = match (data.op, dfg.args(inst)) {
            // Ranges say nothing of these, which are most of a typical shader.
            (op @ (Op::FAdd | Op::FSub | Op::FMul), &[a, b]) => {
                let args = [self.replay.value(a), self.replay.value(b)];
                let regrouped = self.regroup_like_neighbours(inst, &args);
                regrouped.unwrap_or_else(|| self.rules().op_as(op, data.ty, &args))
            }
            (_, [_, ..]) if data.op.info().class.is_arithmetic() && data.results.len() == 1 => {
                self.arithmetic(inst)
            }
            _ => return self.other(inst),
        };
        let result = dfg.result(inst);
        self.replay.bind(result, value);
        if !self.replay.old.live.is_used_once(result) || value.index() < first_new {
            self.shared.insert(value);
        }
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let mut args = self.replay.scope_args(inst, scope);
        if matches!(tree.scopes[scope].kind, ScopeKind::If | ScopeKind::Switch) {
            args[0] = self.operand(tree.operands(scope)[0]);
        }
        self.replay.begin(scope, &args);
        for (index, region) in tree.regions(scope).enumerate() {
            self.replay.begin_arm(scope, index);
            let mark = self.ranges.enter_arm(scope, index);
            let outer_start =
                std::mem::replace(&mut self.region_start, self.replay.new.dfg().value_count());
            self.region(region, Some(scope));
            self.region_start = outer_start;
            self.ranges.forget_since(mark);
        }
        self.replay.end(scope);
        self.ranges.leave(scope);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        self.ranges.step(inst);
        let dfg = &self.replay.old.tree.dfg;
        let mut args = self.terminator_args(inst, parent);
        // What only this path knows would make a result differ between exits that now agree.
        if dfg[inst].op == Op::Return {
            for (arg, &old) in args.iter_mut().zip(dfg.args(inst)) {
                *arg = self.operand(old);
            }
        }
        self.replay.emit(inst, &args);
    }
}
