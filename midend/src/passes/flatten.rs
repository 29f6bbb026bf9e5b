//! Turns branches into selects.
//!
//! ```text
//! r = if c { exit a + 1 } else { exit b }    =>    r = select c, a + 1, b
//! ```
//!
//! Both arms then run in every lane, so they must be safe to speculate, which rules out convergent
//! ops, and cheap. A wave often runs both arms of a divergent branch anyway, whereas a uniform
//! branch really skips one, so that is kept round all but trivial work.

use std::cell::LazyCell;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Uniformities;
use crate::entity::Table;
use crate::ir::*;

const UNIFORM_BUDGET: u32 = 2;
const DIVERGENT_BUDGET: u32 = 8;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let uniformities = LazyCell::new(|| Uniformities::of(tree, cx.globals));
    // What each flattened scope costs. A scope opens before those inside it.
    let mut costs = Table::filled(tree.scopes.len(), None);
    for scope in tree.scopes.ids().rev() {
        let data = &tree.scopes[scope];
        if data.inst.is_none() || data.kind != ScopeKind::If || data.hint == Hint::Branch {
            continue;
        }
        let cost_of = |inst: Inst| match tree.dfg[inst].op {
            Op::Scope(inner) => costs[inner],
            Op::Exit(target) => (target == scope).then_some(0),
            op => tree.dfg.can_speculate(inst).then_some(u32::from(op.info().cost)),
        };
        let cost: Option<u32> =
            tree.regions(scope).flat_map(|region| tree.insts(region)).map(|&inst| cost_of(inst)).sum();
        let results = tree.results(scope);
        let pays = |&cost: &u32| {
            data.hint == Hint::Flatten
                || cost <= UNIFORM_BUDGET
                || cost <= DIVERGENT_BUDGET
                    && uniformities.value(tree.operands(scope)[0]) == Uniformity::Varying
        };
        costs[scope] = cost.filter(pays).map(|cost| cost + results.len() as u32);
    }
    costs.values().find(|cost| cost.is_some())?;
    let mut flattener = Flattener { replay: Replay::new(tree), costs };
    flattener.body();
    Some(flattener.replay.new.finish())
}

struct Flattener<'a> {
    replay: Replay<'a>,
    costs: Table<Scope, Option<u32>>,
}

impl<'a> Rewrite<'a> for Flattener<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        if self.costs[scope].is_none() {
            return self.copy_scope(inst, scope);
        }
        let tree = self.replay.old.tree;
        let [then, otherwise] = [0, 1].map(|index| {
            let (&exit, code) =
                tree.insts(tree.scopes[scope].arms[index].region).split_last().expect("a terminator");
            self.sequence(code, Some(scope));
            self.replay.exit_args(exit, scope)
        });
        let condition = self.replay.args(inst)[0];
        self.replay.adopt(inst);
        for (result, (a, b)) in tree.results(scope).iter().zip(then.into_iter().zip(otherwise)) {
            let selected = self.replay.new.select(condition, a, b);
            self.replay.bind(result, selected);
        }
    }
}
