//! Finds what a light replay can keep as it stands: runs of instructions, and whole scopes.

use super::{Fate, Replay};
use crate::analysis::Liveness;
use crate::entity::Table;
use crate::ir::{Inst, Op, Scope, Tree, Value};

/// What an instruction needs, unless it can be kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visit {
    None,
    /// It is a scope or a terminator, so it is kept only with a whole scope.
    Control,
    /// The pass must see it.
    Pass,
    /// So must the builder, since it may fold.
    Fold,
}

/// The visit for each instruction of `tree`, where a pass is to change some and drop dead code.
pub(super) fn visits(
    tree: &Tree,
    live: &Liveness,
    changed: impl IntoIterator<Item = Inst>,
) -> Table<Inst, Visit> {
    let mut visits = Table::filled(tree.dfg.inst_count(), Visit::None);
    for (scope, data) in tree.placed_scopes() {
        for region in tree.regions(scope) {
            let last = tree.terminator(region);
            visits[last] = match tree.dfg[last].op {
                Op::Return => Visit::Pass,
                _ => Visit::Control,
            };
        }
        let mut merged = tree.results(scope).iter().chain(data.params.iter());
        let is_tidy = live.is_everything() || merged.all(|value| live.is_used(value));
        let inst = data.inst.expect("it is placed");
        visits[inst] = if is_tidy { Visit::Control } else { Visit::Pass };
    }
    visits[tree.terminator(tree.body)] = Visit::Pass;
    for (visit, is_needed) in visits.values_mut().zip(live.needs_of_each()) {
        *visit = if is_needed { *visit } else { Visit::Pass };
    }
    for inst in changed {
        visits[inst] = Visit::Pass;
    }
    for &inst in &tree.unfolded {
        visits[inst] = Visit::Fold;
    }
    visits
}

impl Replay<'_> {
    /// Keeps as many of `insts` as it can from the first on, and says how many. None is a scope.
    #[inline(never)]
    pub(super) fn keep_run(&mut self, insts: &[Inst]) -> usize {
        let mut count = 0;
        while let Some(&inst) = insts.get(count)
            && self.visits[inst] == Visit::None
            && self.rename_args(inst)
        {
            count += 1;
        }
        if count > 0 {
            self.new.keep_all(&insts[..count]);
        }
        count
    }

    /// Keeps the scope that `inst` runs, and says so, unless something in it must be replayed.
    #[inline(never)]
    pub(super) fn keep_scope(&mut self, inst: Inst, scope: Scope) -> bool {
        let tree = self.old.tree;
        let within = tree.positions_within(scope);
        // Each scope round an obstacle would otherwise be searched for it again.
        if self.obstacle.is_some_and(|at| within.contains(&at))
            || tree.scopes[scope].exits.is_empty()
            || !self.rename_args(inst)
        {
            return false;
        }
        for (&inner, position) in tree.insts_within(scope).iter().zip(within) {
            let is_obstacle = match self.visits[inner] {
                Visit::None => false,
                Visit::Control => matches!(tree.dfg[inner].op, Op::Exit(target) if target < scope),
                Visit::Pass | Visit::Fold => true,
            };
            if is_obstacle || !self.rename_args(inner) {
                self.obstacle = Some(position);
                return false;
            }
        }
        self.new.keep_scope(tree, scope);
        true
    }

    /// Gives the copy of `inst` its new operands, and says so, unless one may let it fold.
    #[inline(always)]
    pub(super) fn rename_args(&mut self, inst: Inst) -> bool {
        let is_kept = |arg: &Value| matches!(self.old.values[*arg], Fate::Kept);
        let args = self.old.tree.dfg.args(inst);
        let are_all_kept = match args {
            [a, b] => is_kept(a) && is_kept(b),
            _ => args.iter().all(is_kept),
        };
        are_all_kept || self.rename_some_args(inst)
    }

    #[inline(never)]
    fn rename_some_args(&mut self, inst: Inst) -> bool {
        for (index, &arg) in self.old.tree.dfg.args(inst).iter().enumerate() {
            match self.old.values[arg] {
                Fate::Kept => {}
                Fate::Renamed(new) => self.new.rename_arg(inst, index, new),
                Fate::Replaced(_) | Fate::Unknown => return false,
            }
        }
        true
    }
}
