//! Decides which ifs become selects, and which gates, from the innermost outwards.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gate, Nest};
use crate::entity::Table;
use crate::ir::*;
use crate::passes::Context;

const UNIFORM_BUDGET: u32 = 2;
const DIVERGENT_BUDGET: u32 = 8;
/// A gate that stays a branch has a result of its own, so it must spare the inner if some more.
const FEWEST_SHARED_RESULTS: usize = 2;

pub struct Plan<'a> {
    /// What each flattened scope costs.
    costs: Table<Scope, Option<u32>>,
    gates: FxHashMap<Scope, Gate<'a>>,
}

impl<'a> Plan<'a> {
    pub fn of(tree: &'a Tree, cx: &Context) -> Self {
        let mut planner = Planner {
            tree,
            cx,
            plan: Plan {
                costs: Table::filled(tree.scopes.len(), None),
                gates: FxHashMap::default(),
            },
            loads_of_bound_buffers: OnceCell::new(),
            last_users: OnceCell::new(),
        };
        // A scope opens before those inside it.
        for (scope, data) in tree.scopes.iter().rev() {
            let is_live = data.inst.is_some_and(|inst| tree.liveness().needs(inst));
            if is_live && data.kind == ScopeKind::If && data.hint != Hint::Branch {
                planner.decide(scope);
            }
        }
        planner.plan
    }

    pub fn is_flattened(&self, scope: Scope) -> bool {
        self.costs[scope].is_some()
    }

    pub fn gate(&self, scope: Scope) -> Option<&Gate<'a>> {
        self.gates.get(&scope)
    }
}

struct Planner<'a, 'c> {
    tree: &'a Tree,
    cx: &'c Context<'c>,
    plan: Plan<'a>,
    loads_of_bound_buffers: OnceCell<FxHashSet<Inst>>,
    /// For each value, the last scope to open that directly holds a use of it.
    last_users: OnceCell<Table<Value, Option<Scope>>>,
}

impl Planner<'_, '_> {
    fn decide(&mut self, scope: Scope) {
        let tree = self.tree;
        let code = tree.regions(scope).flat_map(|region| tree.insts(region));
        if let Some(cost) = self.cost_if_it_pays(scope, code) {
            self.plan.costs[scope] = Some(cost + tree.results(scope).len() as u32);
        } else if let Some(nest) = Nest::of(tree, scope)
            && !self.plan.is_flattened(nest.inner)
        {
            let is_speculated = self.cost_if_it_pays(scope, nest.lead.iter()).is_some();
            let pays = if is_speculated {
                tree.scopes[nest.inner].hint != Hint::Branch
            } else {
                nest.shared_results >= FEWEST_SHARED_RESULTS && !self.feeds_inner_if(&nest)
            };
            if pays {
                self.plan.gates.insert(
                    scope,
                    Gate {
                        nest,
                        is_speculated,
                    },
                );
            }
        }
    }

    /// What it costs to run `code` of `scope` in every lane, if that is safe and worthwhile.
    fn cost_if_it_pays<'i>(
        &self,
        scope: Scope,
        code: impl Iterator<Item = &'i Inst>,
    ) -> Option<u32> {
        let tree = self.tree;
        let is_asked = tree.scopes[scope].hint == Hint::Flatten;
        let mut cost = 0;
        for &inst in code.filter(|&&inst| tree.liveness().needs(inst)) {
            cost += self.cost(scope, inst)?;
            if cost > DIVERGENT_BUDGET && !is_asked {
                return None;
            }
        }
        let condition = tree.operands(scope)[0];
        let diverges =
            || tree.uniformities(self.cx.globals).value(condition) == Uniformity::Varying;
        (is_asked || cost <= UNIFORM_BUDGET || diverges()).then_some(cost)
    }

    fn cost(&self, scope: Scope, inst: Inst) -> Option<u32> {
        let dfg = &self.tree.dfg;
        match dfg[inst].op {
            Op::Scope(inner) => self.plan.costs[inner],
            Op::Exit(target) => (target == scope).then_some(0),
            op => {
                let is_safe = self.cx.interface.can_speculate(dfg, inst)
                    || matches!(op, Op::CBufferLoad | Op::ConstantPathLoad)
                        && self.is_from_bound_buffer(inst);
                is_safe.then_some(op.info().cost.into())
            }
        }
    }

    fn is_from_bound_buffer(&self, load: Inst) -> bool {
        let loads = self.loads_of_bound_buffers.get_or_init(|| {
            let mut loads = FxHashSet::default();
            find_repeated_reads(self.tree, self.tree.body, &mut Vec::new(), &mut loads);
            loads
        });
        loads.contains(&load)
    }

    /// Whether the arms of the inner if use what the code ahead of it makes. That would have to be
    /// a result of the gate, and then a driver could no longer tell that lanes agree on it.
    fn feeds_inner_if(&self, nest: &Nest) -> bool {
        let tree = self.tree;
        let last_users = self.last_users.get_or_init(|| {
            let mut users = Table::filled(tree.dfg.value_count(), None);
            for (scope, _) in tree.placed_scopes() {
                for &inst in tree.regions(scope).flat_map(|region| tree.insts(region)) {
                    for &arg in tree.dfg.args(inst) {
                        users[arg] = Some(scope);
                    }
                }
            }
            users
        });
        let mut made = nest
            .lead
            .iter()
            .flat_map(|&inst| tree.dfg[inst].results.iter());
        made.any(|value| last_users[value] >= Some(nest.inner))
    }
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
