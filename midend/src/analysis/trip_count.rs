//! How often a loop runs, found by stepping through it with the ranges of its values.
//!
//! A branch that the ranges do not decide takes all its arms, so the count is an upper bound.

use smallvec::SmallVec;

use super::Interval;
use crate::entity::Table;
use crate::ir::{Inst, Op, Region, Scope, ScopeKind, Tree, Value};

type Intervals = SmallVec<[Interval; 8]>;

/// Counts the iterations of the loops of one body.
pub struct TripCounter<'a> {
    tree: &'a Tree,
    /// What is known about each value during one pass through a loop's body.
    known: Table<Value, Interval>,
    /// Whether an exit has reached each scope since it was last entered.
    exited: Table<Scope, bool>,
    uses_ranges: bool,
}

impl<'a> TripCounter<'a> {
    /// A counter for the loops of `tree`.
    pub fn new(tree: &'a Tree) -> Self {
        let known = Table::filled(tree.dfg.value_count(), Interval::exactly(0));
        Self { tree, known, exited: Table::filled(tree.scopes.len(), false), uses_ranges: false }
    }

    /// The most times that the body of `scope` is entered, if that is at most `limit`. `outer` gives
    /// the ranges of the values that the loop uses and does not define.
    pub fn bound(&mut self, scope: Scope, limit: u32, outer: impl FnMut(Value) -> Interval) -> Option<u32> {
        self.uses_ranges = true;
        self.step_through(scope, limit, outer)
    }

    /// Like [`bound`](Self::bound), where constants alone must end the loop. Then its test folds in each iteration.
    pub fn count(&mut self, scope: Scope, limit: u32, outer: impl FnMut(Value) -> Interval) -> Option<u32> {
        self.uses_ranges = false;
        self.step_through(scope, limit, outer)
    }

    fn step_through(
        &mut self,
        scope: Scope,
        limit: u32,
        mut outer: impl FnMut(Value) -> Interval,
    ) -> Option<u32> {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let mut params: Intervals = tree.operands(scope).iter().map(|&arg| outer(arg)).collect();
        for &arg in
            tree.insts_within(scope).iter().filter(|_| limit > 0).flat_map(|&inst| tree.dfg.args(inst))
        {
            self.known[arg] = outer(arg);
        }
        for trips in 1..=limit {
            data.params.iter().zip(&params).for_each(|(param, &value)| self.known[param] = value);
            match self.region(data.arms[0].region) {
                None => return Some(trips),
                Some(next) if next == params => return None,
                Some(next) => params = next,
            }
        }
        None
    }

    fn forget(&mut self, values: impl Iterator<Item = Value>) {
        values.for_each(|value| self.known[value] = Interval::full(self.tree.dfg.ty(value)));
    }

    /// Steps through `region`, and gives the next parameters if it gets to a `Repeat`.
    fn region(&mut self, region: Region) -> Option<Intervals> {
        let (tree, dfg) = (self.tree, &self.tree.dfg);
        for &inst in tree.insts(region) {
            let (data, args) = (&dfg[inst], dfg.args(inst));
            match data.op {
                Op::Repeat => return Some(args.iter().map(|&arg| self.known[arg]).collect()),
                Op::Exit(scope) => {
                    let is_first = !std::mem::replace(&mut self.exited[scope], true);
                    for (result, &arg) in tree.results(scope).iter().zip(args) {
                        self.known[result] = if is_first {
                            self.known[arg]
                        } else {
                            self.known[arg].union(self.known[result])
                        };
                    }
                }
                Op::Scope(scope) => {
                    self.scope(inst, scope);
                    if !self.exited[scope] {
                        return None;
                    }
                }
                _ if data.results.len() == 1
                    && (self.uses_ranges || args.iter().all(|&arg| self.known[arg].single().is_some())) =>
                {
                    self.known[dfg.result(inst)] = Interval::of_inst(dfg, inst, |arg| self.known[arg])
                }
                _ => self.forget(data.results.iter()),
            }
        }
        None
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let data = &self.tree.scopes[scope];
        self.exited[scope] = false;
        self.forget(data.params.iter());
        let selector = self.tree.dfg.args(inst).first().and_then(|&selector| self.known[selector].single());
        let chosen = match (data.kind, selector) {
            (ScopeKind::If, Some(condition)) => Some(&data.arms[usize::from(condition == 0)]),
            (ScopeKind::Switch, Some(case)) => {
                data.arms.iter().find(|arm| arm.cases.is_empty() || arm.cases.contains(&case))
            }
            _ => None,
        };
        for arm in chosen.map_or(&data.arms[..], std::slice::from_ref) {
            self.region(arm.region);
        }
    }
}
