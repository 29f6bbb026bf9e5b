//! Computes once what several arms, or all iterations, would each compute.
//!
//! ```text
//! switch x { case 1 { a }                   switch x { case 1 { a }
//!            case 2 { d = 2 / y; b }    =>             case 2, 3 { d = 2 / y
//!            case 3 { d = 2 / y; c } }                             switch x { case 2 { b }
//!                                                                             default { c } } } }
//! ```
//!
//! Work moves ahead of its scope if every arm does it. A cheap op that cannot trap may also rise
//! out of half of a switch's arms, and out of a loop. What only some arms share gets one arm for
//! them all, with an inner switch, so no lane runs anything new. A convergent op stays in its
//! region, unless its twins are in every arm of a branch on which each wave agrees.

mod plan;
mod twins;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;
use plan::{Move, Plan, Subset};

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if tree.placed_scopes().count() == 0 {
        return None;
    }
    let plan = Plan::of(tree, cx);
    if plan.scopes.is_empty() {
        return None;
    }
    let mut hoister = Hoister {
        replay: Replay::light(tree, cx.target, plan.changed(tree)),
        plan: &plan,
    };
    hoister.body();
    Some(hoister.replay.new.finish())
}

struct Hoister<'a> {
    replay: Replay<'a>,
    plan: &'a Plan,
}

impl Hoister<'_> {
    fn emit_moves(&mut self, moves: &[Move], level: u32) {
        let dfg = &self.replay.old.tree.dfg;
        // The impure ops so far, by their first twin and by the operands that they really have.
        let mut emitted: FxHashMap<(Inst, Values), Inst> = FxHashMap::default();
        for &Move { inst, twin } in moves {
            if self.plan.levels[inst] != level || !self.replay.old.live.needs(inst) {
                continue;
            }
            let args = self.replay.args(inst);
            self.replay.adopt(inst);
            // The builder merges pure twins by itself, and their flags with them.
            if dfg[inst].is_pure() {
                self.replay.emit(inst, &args);
                continue;
            }
            match emitted.entry((twin.unwrap_or(inst), args)) {
                Entry::Occupied(earlier) => {
                    let results: Values = dfg[*earlier.get()]
                        .results
                        .iter()
                        .map(|old| self.replay.value(old))
                        .collect();
                    self.replay.bind_all(dfg[inst].results, results);
                }
                Entry::Vacant(entry) => {
                    let (_, args) = entry.key();
                    self.replay.emit(inst, args);
                    entry.insert(inst);
                }
            }
        }
    }

    /// Emits the one arm that stands for the arms of `subset`.
    fn merged_arm(&mut self, inst: Inst, scope: Scope, subset: &Subset) {
        let data = &self.replay.old.tree.scopes[scope];
        let has_default = subset.arms.contains(&(data.arms.len() - 1));
        let cases = subset
            .arms
            .iter()
            .flat_map(|&index| &data.arms[index].cases)
            .filter(|_| !has_default);
        self.replay
            .new
            .begin_arm(&cases.copied().collect::<Vec<_>>());
        self.emit_moves(&subset.moves, subset.level);

        let selector = self.replay.args(inst)[0];
        self.replay.adopt(inst);
        self.replay.new.begin_switch(selector, data.hint);
        for &index in &subset.arms {
            let is_last = Some(&index) == subset.arms.last();
            self.replay.new.begin_arm(if is_last {
                &[]
            } else {
                &data.arms[index].cases
            });
            self.arm(scope, index);
        }
        self.replay.new.end();
    }
}

impl<'a> Rewrite<'a> for Hoister<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        if self.plan.levels[inst] == plan::UNMOVED {
            self.copy(inst);
        }
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let Some(hoists) = self.plan.scopes.get(&scope) else {
            return self.copy_scope(inst, scope);
        };
        self.emit_moves(&hoists.ahead, hoists.level);
        self.replay.adopt(inst);
        let args = self.replay.scope_args(inst, scope);
        self.replay.begin(scope, &args);
        for index in 0..self.replay.old.tree.scopes[scope].arms.len() {
            match hoists
                .subset_of_arm
                .get(&index)
                .map(|&subset| &hoists.subsets[subset])
            {
                Some(subset) if subset.arms.last() == Some(&index) => {
                    self.merged_arm(inst, scope, subset)
                }
                Some(_) => {}
                None => {
                    self.replay.begin_arm(scope, index);
                    self.arm(scope, index);
                }
            }
        }
        self.replay.end(scope);
    }
}
