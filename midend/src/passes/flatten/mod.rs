//! Turns branches into selects.
//!
//! ```text
//! r = if c { exit a + 1 } else { exit b }    =>    r = select c, a + 1, b
//! ```
//!
//! Both arms then run in every lane, so they must be safe to speculate, which rules out convergent
//! ops, and cheap. A wave often runs both arms of a divergent branch anyway, whereas a uniform
//! branch really skips one, so that is kept round all but trivial work.
//!
//! An if that only leads to another becomes a [gate](gates) ahead of it.

mod gates;
mod plan;

use self::plan::Plan;
use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Scope) {
        return None;
    }
    let plan = Plan::of(tree, cx);
    let changed = tree.scope_insts(|scope| plan.is_flattened(scope) || plan.gate(scope).is_some());
    if changed.is_empty() {
        return None;
    }
    let mut flattener = Flattener {
        replay: Replay::of_live_code(tree, cx.target, changed),
        plan: &plan,
        is_speculating: false,
    };
    flattener.body();
    Some(flattener.replay.new.finish())
}

struct Flattener<'a> {
    replay: Replay<'a>,
    plan: &'a Plan<'a>,
    /// Whether the code in hand is now run by lanes that did not run it.
    is_speculating: bool,
}

impl<'a> Flattener<'a> {
    /// Emits `code`, from an arm of `scope`, for every lane.
    fn speculate(&mut self, code: &'a [Inst], scope: Scope) {
        let was_speculating = std::mem::replace(&mut self.is_speculating, true);
        // The arms may have twins in each other.
        let refolded = std::mem::replace(&mut self.replay.refolds, true);
        self.sequence(code, Some(scope));
        self.is_speculating = was_speculating;
        self.replay.refolds = refolded;
    }

    /// Selects between the values that the arms of an if give.
    fn select(&mut self, condition: Value, [then, otherwise]: [Values; 2]) -> Values {
        let pairs = then.into_iter().zip(otherwise);
        pairs
            .map(|(a, b)| self.replay.new.select(condition, a, b))
            .collect()
    }

    fn flatten(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let given = [0, 1].map(|index| {
            let arm = tree.insts(tree.scopes[scope].arms[index].region);
            let (&exit, code) = arm.split_last().expect("a terminator");
            self.speculate(code, scope);
            self.replay.exit_args(exit, scope)
        });
        let condition = self.replay.args(inst)[0];
        self.replay.adopt(inst);
        let selected = self.select(condition, given);
        self.replay.bind_all(tree.results(scope), selected);
    }
}

impl<'a> Rewrite<'a> for Flattener<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn note(&mut self, note: Note) {
        if !self.is_speculating {
            self.replay.copy_note(note);
        }
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        if self.plan.is_flattened(scope) {
            self.flatten(inst, scope);
        } else if self.plan.gate(scope).is_some() {
            self.gates(inst, scope);
        } else {
            self.copy_scope(inst, scope);
        }
    }
}
