//! How often a loop runs, found by stepping through it with the values that are constant.
//!
//! A branch on an unknown value takes all its arms, so the count is that of the longest-running lane.

use smallvec::SmallVec;

use crate::entity::Table;
use crate::ir::{Const, Inst, Op, Region, Scope, ScopeKind, Tree, Value, evaluate};

/// What is known about each value during one pass through a loop's body.
type Known = SmallVec<[Option<Const>; 8]>;

/// Counts the iterations of the loops of one body.
pub struct TripCounter<'a> {
    tree: &'a Tree,
    known: Table<Value, Option<Const>>,
    /// Whether an exit has reached each scope since it was last entered.
    exited: Table<Scope, bool>,
}

impl<'a> TripCounter<'a> {
    /// A counter for the loops of `tree`.
    pub fn new(tree: &'a Tree) -> Self {
        let known = Table::filled(tree.dfg.value_count(), None);
        Self { tree, known, exited: Table::filled(tree.scopes.len(), false) }
    }

    /// How many times the body of `scope` is entered, if that is at most `limit`. `outer` says what
    /// is known about the values that the loop uses and does not define.
    pub fn count(
        &mut self,
        scope: Scope,
        limit: u32,
        mut outer: impl FnMut(Value) -> Option<Const>,
    ) -> Option<u32> {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let mut params: Known = tree.dfg.args(data.inst?).iter().map(|&arg| outer(arg)).collect();
        if params.iter().all(Option::is_none) {
            return None;
        }
        for &arg in tree.insts_within(scope).iter().flat_map(|&inst| tree.dfg.args(inst)) {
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

    fn args(&self, inst: Inst) -> Known {
        self.tree.dfg.args(inst).iter().map(|&arg| self.known[arg]).collect()
    }

    /// Steps through `region`, and gives the next parameters if it gets to a `Repeat`.
    fn region(&mut self, region: Region) -> Option<Known> {
        let tree = self.tree;
        for &inst in tree.insts(region) {
            let data = &tree.dfg[inst];
            let args = self.args(inst);
            match data.op {
                Op::Repeat => return Some(args),
                Op::Exit(scope) => {
                    let is_first = !std::mem::replace(&mut self.exited[scope], true);
                    for (result, arg) in tree.results(scope).iter().zip(args) {
                        self.known[result] = arg.filter(|_| is_first || arg == self.known[result]);
                    }
                }
                Op::Scope(scope) => {
                    self.scope(scope, args.first().copied().flatten());
                    if !self.exited[scope] {
                        return None;
                    }
                }
                op => {
                    data.results.iter().for_each(|result| self.known[result] = None);
                    if data.results.len() == 1 {
                        self.known[data.results.get(0)] = partly_known(op, data.ty, &args);
                    }
                }
            }
        }
        None
    }

    fn scope(&mut self, scope: Scope, selector: Option<Const>) {
        let data = &self.tree.scopes[scope];
        self.exited[scope] = false;
        data.params.iter().for_each(|param| self.known[param] = None);
        let chosen = match (data.kind, selector) {
            (ScopeKind::If, Some(condition)) => Some(&data.arms[usize::from(condition.bits == 0)]),
            (ScopeKind::Switch, Some(selector)) => {
                data.arms.iter().find(|arm| arm.cases.is_empty() || arm.cases.contains(&selector.bits))
            }
            _ => None,
        };
        for arm in chosen.map_or(&data.arms[..], std::slice::from_ref) {
            self.region(arm.region);
        }
    }
}

/// The result of an op, where its known operands decide it.
fn partly_known(op: Op, ty: crate::ir::Type, args: &[Option<Const>]) -> Option<Const> {
    let find = |bits: u64| args.iter().flatten().find(|arg| arg.bits == bits).copied();
    match (op, args) {
        (Op::Select, &[Some(condition), a, b]) => {
            if condition.bits != 0 {
                a
            } else {
                b
            }
        }
        (Op::And, _) if let Some(zero) = find(0) => Some(zero),
        (Op::Or, _) if let Some(ones) = find(ty.mask()) => Some(ones),
        _ => Some(evaluate(op, ty, &args.iter().copied().collect::<Option<SmallVec<[Const; 8]>>>()?)?[0]),
    }
}
