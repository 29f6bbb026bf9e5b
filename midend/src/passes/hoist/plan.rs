//! Decides what moves where, from the innermost scopes outwards.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Summaries, Uniformities};
use crate::diagnostic::Diagnostic;
use crate::entity::{Entity, Table};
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
    pub fn of(tree: &Tree, cx: &mut Context) -> Option<Plan> {
        let mut planner = Planner {
            tree,
            summaries: Summaries::of(tree),
            uniformities: None,
            plan: Plan {
                scopes: FxHashMap::default(),
                levels: Table::filled(tree.dfg.inst_count(), UNMOVED),
            },
            last_level: UNMOVED,
            depths: Table::filled(tree.dfg.value_count(), 0),
            leaders: tree.dfg.values().collect(),
            classes: FxHashMap::default(),
            follows: FxHashMap::default(),
            cx,
        };
        for scope in tree.insts(tree.body).iter().filter_map(|&inst| tree.scope_of(inst)) {
            planner.scope(scope);
            planner.classes.clear();
        }
        Some(planner.plan).filter(|plan| !plan.scopes.is_empty())
    }
}

struct Planner<'a, 'c, 'm> {
    tree: &'a Tree,
    cx: &'c mut Context<'m>,
    summaries: Summaries,
    uniformities: Option<Uniformities>,
    plan: Plan,
    last_level: u32,
    /// How many scopes hold each value's definition, after the moves so far.
    depths: Table<Value, u32>,
    /// The first value that computes the same as each value, in whatever region.
    leaders: Table<Value, Value>,
    classes: FxHashMap<(Op, Type, SmallVec<[Value; 4]>), Inst>,
    /// The result of the convergent op before each one in its arm, which counts as one more operand.
    follows: FxHashMap<Inst, Value>,
}

impl Planner<'_, '_, '_> {
    fn class(&self, inst: Inst) -> Value {
        self.leaders[self.tree.dfg.result(inst)]
    }

    fn classify(&mut self, inst: Inst) {
        let dfg = &self.tree.dfg;
        let mut args: SmallVec<[Value; 4]> = dfg.args(inst).iter().map(|&arg| self.leaders[arg]).collect();
        if dfg[inst].op.info().commutative && args[0].index() > args[1].index() {
            args.swap(0, 1);
        }
        args.extend(self.follows.get(&inst).map(|&earlier| self.leaders[earlier]));
        match self.classes.entry((dfg[inst].op, dfg[inst].ty, args)) {
            Entry::Vacant(entry) => _ = entry.insert(inst),
            Entry::Occupied(entry) => {
                let pairs = dfg[inst].results.iter().zip(dfg[*entry.get()].results.iter());
                pairs.for_each(|(result, leader)| self.leaders[result] = leader);
            }
        }
    }

    /// The instructions directly in an arm, or hoisted to there, that could run ahead of it: those that are
    /// harmless, and those that every lane of the arm runs on the state that it entered with.
    /// Convergent ops keep their order, among themselves and with writes.
    fn candidates(&mut self, region: Region, depth: u32) -> Vec<Inst> {
        let (tree, dfg) = (self.tree, &self.tree.dfg);
        let (mut found, mut written, mut may_have_left) = (Vec::new(), State::empty(), false);
        let (mut last_convergent, mut has_written) = (None, false);
        let mut consider = |inst: Inst, written: State, may_have_left: bool| {
            let is_certain = !may_have_left && !written.intersects(dfg[inst].reads());
            if is_certain || dfg.can_speculate(inst) {
                found.push(inst);
            }
        };
        for &inst in tree.insts(region) {
            let (data, info) = (&dfg[inst], dfg[inst].op.info());
            data.results.iter().for_each(|result| self.depths[result] = depth);
            if let Op::Scope(inner) = data.op {
                self.scope(inner);
                let risen = self.plan.scopes.get(&inner).into_iter().flat_map(|hoists| &hoists.ahead);
                let is_held = |inst| dfg[inst].is_convergent() && (last_convergent.is_some() || has_written);
                risen
                    .filter(|moved| !is_held(moved.inst))
                    .for_each(|moved| consider(moved.inst, written, may_have_left));
                let summary = self.summaries[inner];
                written |= summary.writes;
                has_written |= !summary.writes.is_empty();
                may_have_left |=
                    summary.is_escaped() || summary.writes == State::all() || summary.convergent_ops > 0;
            } else if !data.results.is_empty() && data.writes().is_empty() && !info.unique && !info.variadic {
                if data.is_convergent() {
                    self.follows
                        .extend(last_convergent.replace(dfg.result(inst)).map(|earlier| (inst, earlier)));
                }
                self.classify(inst);
                if !(has_written && data.convergence() == Convergence::Wave) {
                    consider(inst, written, may_have_left);
                }
                // Other lanes may write memory between two wave ops.
                if data.convergence() == Convergence::Wave {
                    written |= State::MEMORY | State::RESOURCES;
                }
            } else {
                written |= data.writes();
                has_written |= !data.writes().is_empty();
                may_have_left |= info.may_stop || data.is_convergent();
            }
        }
        found
    }

    fn operands_are_above(&self, inst: Inst, depth: u32) -> bool {
        let dfg = &self.tree.dfg;
        let earlier = dfg[inst].is_convergent().then(|| self.follows.get(&inst)).flatten();
        dfg.args(inst).iter().chain(earlier).all(|&arg| self.depths[arg] < depth)
    }

    fn refuse(&mut self, inst: Inst, reason: &str) {
        if self.cx.remarks {
            let message =
                format!("this op is not hoisted, since that would change the lanes that run it: {reason}");
            self.cx.diagnostics.push(Diagnostic::remark(self.tree.dfg[inst].span, message));
        }
    }

    fn scope(&mut self, scope: Scope) {
        let (tree, depth) = (self.tree, self.summaries[scope].depth);
        tree.scopes[scope].params.iter().for_each(|param| self.depths[param] = depth);
        let arms: SmallVec<[Vec<Inst>; 2]> =
            tree.regions(scope).map(|region| self.candidates(region, depth)).collect();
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
        moves.iter().for_each(|moved| self.plan.levels[moved.inst] = self.last_level);
        self.last_level
    }

    fn set_depth(&mut self, inst: Inst, depth: u32) {
        self.tree.dfg[inst].results.iter().for_each(|result| self.depths[result] = depth);
    }

    fn out_of_loop(&mut self, scope: Scope, candidates: &[Inst], hoists: &mut Hoists) {
        let (dfg, depth) = (&self.tree.dfg, self.summaries[scope].depth);
        for &inst in candidates {
            if dfg[inst].is_pure() && self.operands_are_above(inst, depth) {
                self.set_depth(inst, depth - 1);
                hoists.ahead.push(Move { inst, twin: None });
            }
        }
        let (body, remarks) = (self.tree.insts(self.tree.scopes[scope].arms[0].region), self.cx.remarks);
        for &inst in
            body.iter().filter(|&&inst| remarks && dfg[inst].is_convergent() && dfg[inst].writes().is_empty())
        {
            if dfg.args(inst).iter().all(|&arg| self.depths[arg] < depth) {
                self.refuse(inst, "lanes may leave the loop in different iterations");
            }
        }
    }

    fn out_of_arms(&mut self, scope: Scope, arms: &[Vec<Inst>], hoists: &mut Hoists) {
        let (tree, depth) = (self.tree, self.summaries[scope].depth);
        if arms.iter().filter(|candidates| !candidates.is_empty()).count() < 2 {
            return;
        }
        let mut sharers: FxHashMap<Value, Sharers> = FxHashMap::default();
        for (arm, candidates) in arms.iter().enumerate() {
            for &inst in candidates {
                let entry = sharers.entry(self.class(inst)).or_default();
                entry.insts.push(inst);
                if entry.arms.last() != Some(&arm) {
                    entry.arms.push(arm);
                }
            }
        }
        for &inst in arms.iter().flatten() {
            let (data, shared) = (&tree.dfg[inst], &sharers[&self.class(inst)]);
            if shared.arms.len() < 2 || inst != shared.insts[0] {
                continue;
            }
            // Twins may differ here: one arm may compute again an operand that another takes from above.
            let free: SmallVec<[Inst; 4]> =
                shared.insts.iter().copied().filter(|&twin| self.operands_are_above(twin, depth)).collect();
            let is_everywhere = shared.arms.len() == arms.len();
            let rises = if !data.is_convergent() {
                let is_cheap = data.op.info().cost <= SPECULATION_BUDGET && tree.dfg.can_speculate(inst);
                is_everywhere || is_cheap && 2 * shared.arms.len() >= arms.len()
            } else if free.len() < shared.insts.len() {
                false
            } else if is_everywhere && self.is_wave_uniform(tree.operands(scope)[0]) {
                true
            } else {
                let reason = if is_everywhere { "the branch may diverge" } else { "only some arms run it" };
                free.iter().for_each(|&twin| self.refuse(twin, reason));
                false
            };
            for &twin in free.iter().filter(|_| rises) {
                self.set_depth(twin, depth - 1);
                hoists.ahead.push(Move { inst: twin, twin: Some(free[0]).filter(|&first| first != twin) });
            }
        }
        if arms.len() > 2 {
            self.form_subsets(scope, arms, &sharers, hoists);
        }
    }

    fn is_wave_uniform(&mut self, value: Value) -> bool {
        let uniformities =
            self.uniformities.get_or_insert_with(|| Uniformities::of(self.tree, self.cx.globals));
        uniformities.value(value) <= Uniformity::Wave
    }

    /// Chooses disjoint sets of arms greedily, by the cost that each saves.
    fn form_subsets(
        &mut self,
        scope: Scope,
        arms: &[Vec<Inst>],
        sharers: &FxHashMap<Value, Sharers>,
        hoists: &mut Hoists,
    ) {
        let (dfg, depth) = (&self.tree.dfg, self.summaries[scope].depth);
        let mut savings: FxHashMap<&[usize], usize> = FxHashMap::default();
        for shared in sharers.values().filter(|shared| (2..arms.len()).contains(&shared.arms.len())) {
            if dfg[shared.insts[0]].is_pure() && self.depths[dfg.result(shared.insts[0])] == depth {
                *savings.entry(&shared.arms).or_default() +=
                    (shared.arms.len() - 1) * usize::from(dfg[shared.insts[0]].op.info().cost);
            }
        }
        let mut choices: Vec<_> = savings.into_iter().collect();
        choices.sort_unstable_by_key(|&(members, saved)| (std::cmp::Reverse(saved), members));

        for (members, _) in choices {
            if members.iter().any(|arm| hoists.subset_of_arm.contains_key(arm)) {
                continue;
            }
            let mut moves = Vec::new();
            for &inst in members.iter().flat_map(|&arm| &arms[arm]) {
                let shared = &sharers[&self.class(inst)];
                if dfg[inst].is_pure()
                    && self.depths[dfg.result(inst)] == depth
                    && members.iter().all(|arm| shared.arms.binary_search(arm).is_ok())
                    && self.operands_are_above(inst, depth)
                {
                    self.set_depth(inst, depth - 1);
                    moves.push(Move { inst, twin: None });
                }
            }
            moves.iter().for_each(|moved| self.set_depth(moved.inst, depth));
            let kept = |total: usize| total - total / members.len();
            let saved = kept(moves.iter().map(|moved| usize::from(dfg[moved.inst].op.info().cost)).sum());
            if saved > SWITCH_COST && kept(moves.len()) > self.tree.results(scope).len() {
                hoists.subset_of_arm.extend(members.iter().map(|&arm| (arm, hoists.subsets.len())));
                let level = self.assign_level(&moves);
                hoists.subsets.push(Subset { arms: members.into(), moves, level });
            }
        }
    }
}

/// The instructions that compute one thing, and their arms.
#[derive(Default)]
struct Sharers {
    insts: SmallVec<[Inst; 2]>,
    arms: SmallVec<[usize; 2]>,
}
