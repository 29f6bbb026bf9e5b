//! Takes an if out of another that does nothing else but work out its condition.
//!
//! ```text
//! r = if a { lead                               c = if a { lead; exit b } else { exit false }
//!            s = if b { work; exit x }    =>    r = if c { work; exit x } else { exit e }
//!                else { exit e }
//!            exit s } else { exit e }
//! ```
//!
//! The outer if is then a *gate*. Results are merged once instead of at each level, and if `lead` is
//! cheap the gate is flattened too. The lanes that pass both tests are the same as before, and all
//! that entered the outer if meet again at the gate's end, so `work` keeps its lanes.

use smallvec::SmallVec;

use super::Flattener;
use crate::ir::*;
use crate::passes::replay::Rewrite;

/// An if with one idle arm, and one that ends in another such if.
pub struct Nest<'a> {
    outer_idle: Idle,
    /// The code ahead of the inner if.
    pub lead: &'a [Inst],
    pub inner: Scope,
    inner_inst: Inst,
    inner_idle: Idle,
    /// What the outer if's results are after the inner one.
    given: &'a [Value],
    /// How many of them are results of the inner one, and the same by both idle arms.
    pub shared_results: usize,
}

pub struct Gate<'a> {
    pub nest: Nest<'a>,
    /// Whether all lanes run `lead`.
    pub is_speculated: bool,
}

/// An arm that only falls out of its if.
#[derive(Clone, Copy)]
struct Idle {
    arm: usize,
    exit: Inst,
}

impl Idle {
    /// That of an if which is left only at the ends of its arms.
    fn of(tree: &Tree, scope: Scope) -> Option<Self> {
        let data = &tree.scopes[scope];
        let ends = tree.regions(scope).map(|region| tree.terminator(region));
        if data.kind != ScopeKind::If || !ends.eq(data.exits.iter().copied()) {
            return None;
        }
        let is_idle = |region| {
            let code = &tree.insts(region)[..tree.insts(region).len() - 1];
            !code.iter().any(|&inst| tree.liveness().needs(inst))
        };
        let arm = tree.regions(scope).position(is_idle)?;
        Some(Self {
            arm,
            exit: data.exits[arm],
        })
    }

    /// `idle` and `busy` in the order of the arms.
    fn in_order<T>(self, idle: T, busy: T) -> [T; 2] {
        if self.arm == 0 {
            [idle, busy]
        } else {
            [busy, idle]
        }
    }
}

impl<'a> Nest<'a> {
    pub fn of(tree: &'a Tree, outer: Scope) -> Option<Self> {
        let dfg = &tree.dfg;
        let live = tree.liveness();
        let outer_idle = Idle::of(tree, outer)?;
        let busy = tree.scopes[outer].arms[1 - outer_idle.arm].region;
        let (&exit, code) = tree.insts(busy).split_last()?;
        let last = code.iter().rposition(|&inst| live.needs(inst))?;
        let inner = tree.scope_of(code[last])?;
        let inner_idle = Idle::of(tree, inner)?;
        if tree.summaries()[outer].is_escaped() {
            return None;
        }

        let mut shared_results = 0;
        let mut is_passed_on = vec![false; tree.results(inner).len()];
        for (index, result) in tree.results(outer).iter().enumerate() {
            let Some(position) = tree
                .results(inner)
                .position(dfg.args(exit)[index])
                .filter(|_| live.is_used(result))
            else {
                continue;
            };
            // Two results of the outer if might differ by its idle arm.
            if std::mem::replace(&mut is_passed_on[position], true) {
                return None;
            }
            shared_results += usize::from(
                dfg.args(inner_idle.exit)[position] == dfg.args(outer_idle.exit)[index],
            );
        }
        Some(Self {
            outer_idle,
            lead: &code[..last],
            inner,
            inner_inst: code[last],
            inner_idle,
            given: dfg.args(exit),
            shared_results,
        })
    }
}

/// An if that is about to be emitted.
struct Branch {
    inst: Inst,
    scope: Scope,
    idle: Idle,
    condition: Value,
    /// Its results for the lanes that take its idle arm, or were stopped at a gate.
    idle_results: Values,
}

impl<'a> Flattener<'a> {
    /// Emits the gates from `scope` on, and then the if that they lead to.
    pub(super) fn gates(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let idle = self.plan.gate(scope).expect("it is a gate").nest.outer_idle;
        let mut branch = Branch {
            inst,
            scope,
            idle,
            condition: self.replay.args(inst)[0],
            idle_results: self.replay.exit_args(idle.exit, scope),
        };
        let mut passed = SmallVec::<[_; 4]>::new();
        while let Some(gate) = self.plan.gate(branch.scope) {
            let outer = branch.scope;
            let Some((inner, merged)) = self.gate(branch, gate) else {
                return;
            };
            passed.push((outer, &gate.nest, merged));
            branch = inner;
        }

        self.replay.adopt(branch.inst);
        self.replay.begin(branch.scope, &[branch.condition]);
        for arm in 0..2 {
            self.replay.begin_arm(branch.scope, arm);
            if arm == branch.idle.arm {
                let label = self.replay.old.labels[branch.scope];
                self.replay.new.exit(label, &branch.idle_results);
                continue;
            }
            // Only the lanes that get here have surely run all the leads.
            for (_, nest, _) in &passed {
                for &inst in nest.lead.iter().chain([&nest.inner_inst]) {
                    self.notes_ahead_of(inst);
                }
            }
            self.arm(branch.scope, arm);
        }
        self.replay.end(branch.scope);
        if !self.replay.new.is_reachable() {
            return;
        }

        for (outer, nest, merged) in passed.into_iter().rev() {
            for ((result, &given), merged) in tree.results(outer).iter().zip(nest.given).zip(merged)
            {
                let is_inner = self.replay.old.live.is_used(result)
                    && tree.results(nest.inner).position(given).is_some();
                let value = if is_inner {
                    self.replay.value(given)
                } else {
                    merged
                };
                self.replay.bind(result, value);
            }
        }
    }

    /// Emits `outer` as a gate. Gives the if inside it, and the outer one's results for the lanes
    /// that do not take the inner one's busy arm. Gives nothing if no lane gets past it.
    fn gate(&mut self, outer: Branch, gate: &Gate<'a>) -> Option<(Branch, Values)> {
        let tree = self.replay.old.tree;
        let nest = &gate.nest;
        let mut stopped = outer.idle_results;
        stopped.push(self.replay.new.bool(nest.inner_idle.arm == 0));
        self.replay.adopt(outer.inst);
        let mut merged = if gate.is_speculated {
            self.speculate(nest.lead, outer.scope);
            let through = self.results_after_lead(outer.scope, nest);
            self.replay.adopt(outer.inst);
            self.select(outer.condition, outer.idle.in_order(stopped, through))
        } else {
            let label = self
                .replay
                .new
                .begin_if(outer.condition, tree.scopes[outer.scope].hint);
            for arm in 0..2 {
                self.replay.begin_arm(outer.scope, arm);
                if arm == outer.idle.arm {
                    self.replay.new.exit(label, &stopped);
                    continue;
                }
                self.sequence(nest.lead, Some(outer.scope));
                if self.replay.new.is_reachable() {
                    let through = self.results_after_lead(outer.scope, nest);
                    self.replay.new.exit(label, &through);
                }
            }
            self.replay.new.end()
        };
        let condition = merged.pop()?;

        let results = tree.results(nest.inner);
        let mut idle_results: Values = results
            .iter()
            .map(|result| self.replay.new.undef(tree.dfg.ty(result)))
            .collect();
        for ((result, &given), &merged) in tree
            .results(outer.scope)
            .iter()
            .zip(nest.given)
            .zip(&merged)
        {
            if let Some(position) = results.position(given)
                && self.replay.old.live.is_used(result)
            {
                idle_results[position] = merged;
            }
        }
        let inner = Branch {
            inst: nest.inner_inst,
            scope: nest.inner,
            idle: nest.inner_idle,
            condition,
            idle_results,
        };
        Some((inner, merged))
    }

    /// The results of `outer` if the inner if then takes its idle arm, and last its condition.
    fn results_after_lead(&mut self, outer: Scope, nest: &Nest) -> Values {
        let tree = self.replay.old.tree;
        let by_idle_arm = |&given: &Value| match tree.results(nest.inner).position(given) {
            Some(position) => tree.dfg.args(nest.inner_idle.exit)[position],
            None => given,
        };
        let old: Values = nest.given.iter().map(by_idle_arm).collect();
        let mut results = self.replay.values_for(&old, tree.results(outer));
        results.push(self.replay.args(nest.inner_inst)[0]);
        results
    }
}
