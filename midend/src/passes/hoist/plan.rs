//! Decides what moves where, from the innermost scopes outwards.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::twins::{Class, Twins};
use crate::analysis::Summaries;
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::interface::Interface;
use crate::ir::*;
use crate::passes::Context;

/// What an inner switch costs, in the op table's units.
const SWITCH_COST: usize = 6;
/// The dearest op that may run in a switch's lanes that did not ask for it.
const SPECULATION_BUDGET: u8 = 2;

pub(super) const UNMOVED: u32 = 0;

/// An instruction that moves, and the first of its twins if it is not that itself.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub inst: Inst,
    pub twin: Option<Inst>,
}

/// Arms of a switch, in order, that become one.
pub(super) struct Subset {
    pub arms: SmallVec<[usize; 4]>,
    pub moves: Vec<Move>,
    pub level: u32,
}

/// What moves out of one scope.
#[derive(Default)]
pub(super) struct Hoists {
    pub ahead: Vec<Move>,
    pub level: u32,
    pub subsets: Vec<Subset>,
    pub subset_of_arm: FxHashMap<usize, usize>,
}

pub(super) struct Plan {
    pub scopes: FxHashMap<Scope, Hoists>,
    /// An instruction may move several times. This is the `level` of the list where it ends up.
    pub levels: Table<Inst, u32>,
}

impl Plan {
    pub fn of(tree: &Tree, cx: &mut Context) -> Plan {
        let mut planner = Planner {
            tree,
            summaries: tree.summaries(),

            plan: Plan {
                scopes: FxHashMap::default(),
                levels: Table::filled(tree.dfg.inst_count(), UNMOVED),
            },
            last_level: UNMOVED,
            depths: Table::filled(tree.dfg.value_count(), 0),
            follows: FxHashMap::default(),
            cx,
        };
        for scope in tree
            .insts(tree.body)
            .iter()
            .filter_map(|&inst| tree.scope_of(inst))
        {
            planner.scope(scope);
        }
        planner.plan
    }

    /// The instructions that move, and the scopes that they leave.
    pub fn changed(&self, tree: &Tree) -> Vec<Inst> {
        let mut changed = Vec::new();
        for (&scope, hoists) in &self.scopes {
            let shared = hoists.subsets.iter().flat_map(|subset| &subset.moves);
            changed.extend(hoists.ahead.iter().chain(shared).map(|moved| moved.inst));
            changed.extend(tree.scopes[scope].inst);
        }
        changed
    }
}

struct Planner<'a, 'c, 'm> {
    tree: &'a Tree,
    cx: &'c mut Context<'m>,
    summaries: &'a Summaries,

    plan: Plan,
    last_level: u32,
    /// How many scopes hold each value's definition, after the moves so far.
    depths: Table<Value, u32>,
    /// The result of the convergent op before each one in its arm, which counts as one more
    /// operand.
    follows: FxHashMap<Inst, Value>,
}

impl Planner<'_, '_, '_> {
    /// The instructions directly in an arm, or hoisted to there, that could run ahead of it: those
    /// that are harmless, and those that every lane of the arm runs on the state that it entered
    /// with. Convergent ops keep their order, among themselves and with writes.
    fn candidates(&mut self, region: Region, depth: u32) -> Vec<Inst> {
        let dfg = &self.tree.dfg;
        let mut found = Vec::with_capacity(self.tree.insts(region).len() - 1);
        let mut past = Past::default();
        for &inst in self.tree.insts(region) {
            let data = &dfg[inst];
            let info = data.op.info();
            self.set_depth(inst, depth);
            if let Op::Scope(inner) = data.op {
                self.scope(inner);
                let risen = self
                    .plan
                    .scopes
                    .get(&inner)
                    .into_iter()
                    .flat_map(|hoists| &hoists.ahead);
                let is_held = |inst: Inst| {
                    dfg[inst].is_convergent()
                        && (past.last_convergent.is_some() || past.has_written)
                };
                found.extend(
                    risen
                        .map(|moved| moved.inst)
                        .filter(|&inst| !is_held(inst) && past.frees(self.cx.interface, dfg, inst)),
                );

                let summary = self.summaries[inner];
                past.write(summary.writes);
                past.may_have_left |= summary.is_escaped()
                    || summary.writes == State::all()
                    || summary.convergent_ops > 0;
                // A loop may be waiting for what another thread writes.
                if summary.has_loop {
                    past.let_other_lanes_write();
                }
            } else if !data.results.is_empty()
                && data.writes().is_empty()
                && !info.unique
                && !info.is_variadic()
            {
                if data.is_convergent()
                    && let Some(earlier) = past.last_convergent.replace(dfg.result(inst))
                {
                    self.follows.insert(inst, earlier);
                }
                let is_wave_op = data.convergence() == Convergence::Wave;
                if !(is_wave_op && past.has_written) && past.frees(self.cx.interface, dfg, inst) {
                    found.push(inst);
                }
                if is_wave_op {
                    past.let_other_lanes_write();
                }
            } else {
                past.write(data.writes());
                past.may_have_left |= info.may_stop || data.is_convergent();
            }
        }
        found
    }

    fn operands_are_above(&self, inst: Inst, depth: u32) -> bool {
        let dfg = &self.tree.dfg;
        let is_above = |&value: &Value| self.depths[value] < depth;
        dfg.args(inst).iter().all(is_above) && self.follows.get(&inst).is_none_or(is_above)
    }

    fn refuse(&mut self, inst: Inst, reason: &str) {
        if self.cx.remarks {
            let message = format!(
                "this op is not hoisted, since that would change the lanes that run it: {reason}"
            );
            self.cx
                .diagnostics
                .push(Diagnostic::remark(self.tree.dfg[inst].span, message));
        }
    }

    fn scope(&mut self, scope: Scope) {
        let tree = self.tree;
        let depth = self.summaries[scope].depth;
        for param in tree.scopes[scope].params.iter() {
            self.depths[param] = depth;
        }
        let arms: SmallVec<[Vec<Inst>; 2]> = tree
            .regions(scope)
            .map(|region| self.candidates(region, depth))
            .collect();
        let mut hoists = Hoists::default();
        match tree.scopes[scope].kind {
            ScopeKind::Block => return,
            ScopeKind::Loop => self.out_of_loop(scope, &arms[0], &mut hoists),
            ScopeKind::If | ScopeKind::Switch => self.out_of_arms(scope, &arms, &mut hoists),
        }
        if !hoists.ahead.is_empty() || !hoists.subsets.is_empty() {
            hoists.level = self.assign_level(&hoists.ahead);
            self.plan.scopes.insert(scope, hoists);
        }
    }

    fn assign_level(&mut self, moves: &[Move]) -> u32 {
        self.last_level += 1;
        for moved in moves.iter() {
            self.plan.levels[moved.inst] = self.last_level;
        }
        self.last_level
    }

    fn set_depth(&mut self, inst: Inst, depth: u32) {
        for result in self.tree.dfg[inst].results.iter() {
            self.depths[result] = depth;
        }
    }

    fn out_of_loop(&mut self, scope: Scope, candidates: &[Inst], hoists: &mut Hoists) {
        let dfg = &self.tree.dfg;
        let depth = self.summaries[scope].depth;
        for &inst in candidates {
            if dfg[inst].is_pure() && self.operands_are_above(inst, depth) {
                self.set_depth(inst, depth - 1);
                hoists.ahead.push(Move { inst, twin: None });
            }
        }
        if !self.cx.remarks {
            return;
        }
        for &inst in self.tree.insts(self.tree.scopes[scope].arms[0].region) {
            let is_invariant = dfg.args(inst).iter().all(|&arg| self.depths[arg] < depth);
            if is_invariant && dfg[inst].is_convergent() && dfg[inst].writes().is_empty() {
                self.refuse(inst, "lanes may leave the loop in different iterations");
            }
        }
    }

    fn out_of_arms(&mut self, scope: Scope, arms: &[Vec<Inst>], hoists: &mut Hoists) {
        let tree = self.tree;
        let depth = self.summaries[scope].depth;
        let with_candidates = arms.iter().filter(|candidates| !candidates.is_empty());
        if with_candidates.count() < 2 {
            return;
        }
        // Twins have twins for operands, so there are none unless some take only what is outside.
        let is_ready = |&inst: &Inst| self.operands_are_above(inst, depth);
        let ready = arms.iter().map(|arm| arm.iter().copied().filter(is_ready));
        let first_twins = Twins::among(&tree.dfg, ready, &self.follows);
        if first_twins.classes().all(|class| class.arms.len() == 1) {
            return;
        }
        let all = arms.iter().map(|arm| arm.iter().copied());
        let twins = Twins::among(&tree.dfg, all, &self.follows);
        for class in twins.classes().filter(|class| class.arms.len() > 1) {
            // One of them speaks for all.
            let first = class.insts[0];
            if self.operands_are_above(first, depth) && self.rises(scope, class) {
                for &inst in &class.insts {
                    self.set_depth(inst, depth - 1);
                    hoists.ahead.push(Move {
                        inst,
                        twin: (inst != first).then_some(first),
                    });
                }
            }
        }
        if arms.len() > 2 {
            self.form_subsets(scope, arms, &twins, hoists);
        }
    }

    /// Whether twins whose operands are ready should run ahead of `scope`.
    fn rises(&mut self, scope: Scope, class: &Class) -> bool {
        let tree = self.tree;
        let data = &tree.dfg[class.insts[0]];
        let arm_count = tree.scopes[scope].arms.len();
        let is_everywhere = class.arms.len() == arm_count;
        if !data.is_convergent() {
            let is_cheap = data.op.info().cost <= SPECULATION_BUDGET
                && self.cx.interface.can_speculate(&tree.dfg, class.insts[0]);
            return is_everywhere || is_cheap && 2 * class.arms.len() >= arm_count;
        }
        if is_everywhere && self.is_wave_uniform(tree.operands(scope)[0]) {
            return true;
        }
        let reason = if is_everywhere {
            "the branch may diverge"
        } else {
            "only some arms run it"
        };
        for &inst in &class.insts {
            self.refuse(inst, reason);
        }
        false
    }

    fn is_wave_uniform(&self, value: Value) -> bool {
        self.tree.uniformities(self.cx.globals).value(value) <= Uniformity::Wave
    }

    /// Chooses disjoint sets of arms greedily, by the cost that each saves.
    fn form_subsets(
        &mut self,
        scope: Scope,
        arms: &[Vec<Inst>],
        twins: &Twins,
        hoists: &mut Hoists,
    ) {
        let dfg = &self.tree.dfg;
        let depth = self.summaries[scope].depth;
        let mut savings: FxHashMap<&[usize], usize> = FxHashMap::default();
        for shared in twins
            .classes()
            .filter(|shared| (2..arms.len()).contains(&shared.arms.len()))
        {
            if dfg[shared.insts[0]].is_pure() && self.depths[dfg.result(shared.insts[0])] == depth {
                *savings.entry(&shared.arms).or_default() +=
                    (shared.arms.len() - 1) * usize::from(dfg[shared.insts[0]].op.info().cost);
            }
        }
        let mut choices: Vec<_> = savings.into_iter().collect();
        choices.sort_unstable_by_key(|&(members, saved)| (std::cmp::Reverse(saved), members));

        for (members, _) in choices {
            if members
                .iter()
                .any(|arm| hoists.subset_of_arm.contains_key(arm))
            {
                continue;
            }
            let mut moves = Vec::new();
            for &inst in members.iter().flat_map(|&arm| &arms[arm]) {
                let shared = twins.class_of(inst);
                if dfg[inst].is_pure()
                    && self.depths[dfg.result(inst)] == depth
                    && members
                        .iter()
                        .all(|arm| shared.arms.binary_search(arm).is_ok())
                    && self.operands_are_above(inst, depth)
                {
                    self.set_depth(inst, depth - 1);
                    moves.push(Move { inst, twin: None });
                }
            }
            for moved in moves.iter() {
                self.set_depth(moved.inst, depth);
            }
            let kept = |total: usize| total - total / members.len();
            let saved = kept(
                moves
                    .iter()
                    .map(|moved| usize::from(dfg[moved.inst].op.info().cost))
                    .sum(),
            );
            if saved > SWITCH_COST && kept(moves.len()) > self.tree.results(scope).len() {
                hoists
                    .subset_of_arm
                    .extend(members.iter().map(|&arm| (arm, hoists.subsets.len())));
                let level = self.assign_level(&moves);
                hoists.subsets.push(Subset {
                    arms: members.into(),
                    moves,
                    level,
                });
            }
        }
    }
}

/// What may have happened between the start of an arm and some point in it.
#[derive(Default)]
struct Past {
    /// What this lane or another may have changed.
    changed: State,
    has_written: bool,
    /// Whether some lane that entered the arm may not get here.
    may_have_left: bool,
    /// The result of the latest convergent op.
    last_convergent: Option<Value>,
}

impl Past {
    fn write(&mut self, state: State) {
        self.changed |= state;
        self.has_written |= !state.is_empty();
    }

    fn let_other_lanes_write(&mut self) {
        self.changed |= State::MEMORY | State::RESOURCES;
    }

    /// Whether `inst`, which stands at this point, would do the same at the start of the arm.
    fn frees(&self, interface: &Interface, dfg: &Dfg, inst: Inst) -> bool {
        let is_certain = !self.may_have_left && !self.changed.intersects(dfg[inst].reads());
        is_certain || interface.can_speculate(dfg, inst)
    }
}
