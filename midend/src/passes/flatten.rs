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

use rustc_hash::FxHashSet;

use super::Context;
use super::replay::{Replay, Rewrite};

use crate::entity::Table;
use crate::ir::*;

const UNIFORM_BUDGET: u32 = 2;
const DIVERGENT_BUDGET: u32 = 8;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let loads_of_bound_buffers = LazyCell::new(|| {
        let mut loads = FxHashSet::default();
        find_repeated_reads(tree, tree.body, &mut Vec::new(), &mut loads);
        loads
    });
    // What each flattened scope costs. A scope opens before those inside it.
    let mut costs = Table::filled(tree.scopes.len(), None);
    for scope in tree.scopes.ids().rev() {
        let data = &tree.scopes[scope];
        let is_live = |inst| tree.liveness().needs(inst);
        if !data.inst.is_some_and(is_live)
            || data.kind != ScopeKind::If
            || data.hint == Hint::Branch
        {
            continue;
        }
        let cost_of = |inst: Inst| match tree.dfg[inst].op {
            _ if !tree.liveness().needs(inst) => Some(0),
            Op::Scope(inner) => costs[inner],
            Op::Exit(target) => (target == scope).then_some(0),
            op => {
                let is_safe = cx.interface.can_speculate(&tree.dfg, inst)
                    || matches!(op, Op::CBufferLoad | Op::ConstantPathLoad)
                        && loads_of_bound_buffers.contains(&inst);
                is_safe.then_some(u32::from(op.info().cost))
            }
        };
        let cost: Option<u32> = tree
            .regions(scope)
            .flat_map(|region| tree.insts(region))
            .map(|&inst| cost_of(inst))
            .sum();
        let results = tree.results(scope);
        let pays = |&cost: &u32| {
            data.hint == Hint::Flatten
                || cost <= UNIFORM_BUDGET
                || cost <= DIVERGENT_BUDGET
                    && tree.uniformities(cx.globals).value(tree.operands(scope)[0])
                        == Uniformity::Varying
        };
        costs[scope] = cost.filter(pays).map(|cost| cost + results.len() as u32);
    }
    if costs.values().all(Option::is_none) {
        return None;
    }
    let mut flattener = Flattener {
        replay: Replay::of_live_code(tree, cx.target),
        costs,
        is_speculating: false,
    };
    flattener.body();
    Some(flattener.replay.new.finish())
}

/// Finds the loads from a fixed place in a buffer that is sure to be bound, since it was `read`
/// before their region.
fn find_repeated_reads(
    tree: &Tree,
    region: Region,
    read: &mut Vec<Value>,
    loads: &mut FxHashSet<Inst>,
) {
    let read_outside = read.len();
    for &inst in tree.insts(region) {
        match (tree.dfg[inst].op, tree.dfg.args(inst)) {
            (Op::CBufferLoad | Op::ConstantPathLoad, &[buffer, ref indices @ ..]) => {
                if !read.contains(&buffer) {
                    read.push(buffer);
                } else if read[..read_outside].contains(&buffer) && tree.dfg.are_constants(indices)
                {
                    loads.insert(inst);
                }
            }
            (Op::Scope(scope), _) => {
                for arm in tree.regions(scope) {
                    find_repeated_reads(tree, arm, read, loads);
                }
            }
            _ => {}
        }
    }
    read.truncate(read_outside);
}

struct Flattener<'a> {
    replay: Replay<'a>,
    costs: Table<Scope, Option<u32>>,
    /// Whether the code in hand is now run by lanes that did not run it.
    is_speculating: bool,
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
        if self.costs[scope].is_none() {
            return self.copy_scope(inst, scope);
        }
        let tree = self.replay.old.tree;
        let was_speculating = std::mem::replace(&mut self.is_speculating, true);
        // The arms may have twins in each other.
        let refolded = std::mem::replace(&mut self.replay.refolds, true);
        let [then, otherwise] = [0, 1].map(|index| {
            let (&exit, code) = tree
                .insts(tree.scopes[scope].arms[index].region)
                .split_last()
                .expect("a terminator");
            self.sequence(code, Some(scope));
            self.replay.exit_args(exit, scope)
        });
        self.is_speculating = was_speculating;
        self.replay.refolds = refolded;
        let condition = self.replay.args(inst)[0];
        self.replay.adopt(inst);
        for (result, (a, b)) in tree
            .results(scope)
            .iter()
            .zip(then.into_iter().zip(otherwise))
        {
            let selected = self.replay.new.select(condition, a, b);
            self.replay.bind(result, selected);
        }
    }
}
