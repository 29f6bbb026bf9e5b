//! Gives each loop that may never end a counter of 64 bits, which ends it.
//!
//! ```text
//! loop { work          loop left = 2^64 - 1 { work; if left == 0 { exit }
//!        repeat }  =>                         repeat left - 1 }
//! ```
//!
//! A driver may assume that a loop ends, and so drop the bounds checks on the way to one that does
//! not. WGSL allows no such thing. No lane lives to take the new exit, so every op keeps its lanes.

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::{Counter, counters};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree
        .placed_scopes()
        .any(|(scope, _)| may_be_endless(tree, scope))
    {
        return None;
    }
    let mut bounder = Bounder {
        replay: Replay::thorough(tree, cx.target),
        left: FxHashMap::default(),
        results: cx.results,
    };
    bounder.body();
    Some(bounder.replay.new.finish())
}

fn may_be_endless(tree: &Tree, scope: Scope) -> bool {
    tree.scopes[scope].kind == ScopeKind::Loop
        && !counters(tree, scope).any(|counter| must_fail(&tree.dfg, &counter))
}

/// Whether the counter's test fails in the end, whatever it starts at and however its limit varies.
///
/// As it wraps, a counter meets one of any 2^n neighbouring values, where its step ends in n zeros.
fn must_fail(dfg: &Dfg, counter: &Counter) -> bool {
    use IntPredicate::*;
    let mask = dfg.ty(counter.param).mask();
    let sign = if counter.predicate.is_signed() {
        mask / 2 + 1
    } else {
        0
    };
    let limit = dfg.as_bits(counter.limit).map(|limit| limit ^ sign);
    let above = limit.map_or(0, |limit| mask - limit);
    let below = limit.unwrap_or(0);
    let failing_values = match counter.predicate {
        Ult | Slt => above.saturating_add(1),
        Ule | Sle => above,
        Ugt | Sgt => below.saturating_add(1),
        Uge | Sge => below,
        Eq | Ne => limit.is_some().into(),
    };
    counter.step != 0 && failing_values >= 1 << counter.step.trailing_zeros()
}

struct Bounder<'a> {
    replay: Replay<'a>,
    /// The low and the high word of each counter.
    left: FxHashMap<Scope, [Value; 2]>,
    results: &'a [Type],
}

impl Bounder<'_> {
    /// Leaves `scope`, or the function if no code follows the loop.
    fn give_up(&mut self, scope: Scope) {
        let Replay { old, new, .. } = &mut self.replay;
        if old.tree.scopes[scope].exits.is_empty() {
            let zeros: Values = self.results.iter().map(|&ty| new.int(ty, 0)).collect();
            return new.ret(&zeros);
        }
        let results = old.tree.results(scope).iter();
        let zeros: Values = results
            .map(|result| match old.tree.dfg.ty(result) {
                ty if old.live.is_used(result) && ty.bits() > 0 => new.int(ty, 0),
                ty => new.undef(ty),
            })
            .collect();
        new.exit(old.labels[scope], &zeros);
    }
}

impl<'a> Rewrite<'a> for Bounder<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        if !may_be_endless(self.replay.old.tree, scope) {
            return self.copy_scope(inst, scope);
        }
        let mut args = self.replay.scope_args(inst, scope);
        let own = args.len();
        args.extend([self.replay.new.i32(u32::MAX); 2]);
        let params = self.replay.begin(scope, &args);
        self.left
            .insert(scope, [params.get(own), params.get(own + 1)]);
        self.arms(scope);
        self.replay.end(scope);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let mut args = self.terminator_args(inst, parent);
        if let (Op::Repeat, Some(scope)) = (self.replay.old.tree.dfg[inst].op, parent)
            && let Some(&[low, high]) = self.left.get(&scope)
        {
            let new = &mut self.replay.new;
            let either = new.op(Op::Or, &[low, high]);
            let is_spent = new.op_imm(Op::ICmp(IntPredicate::Eq), either, 0);
            new.begin_if(is_spent, Hint::None);
            self.give_up(scope);
            let new = &mut self.replay.new;
            new.end();
            let borrows = new.op_imm(Op::ICmp(IntPredicate::Eq), low, 0);
            let borrow = new.op_as(Op::ZExt, Type::I32, &[borrows]);
            args.extend([
                new.op_imm(Op::Sub, low, 1),
                new.op(Op::Sub, &[high, borrow]),
            ]);
        }
        self.replay.emit(inst, &args);
    }
}
