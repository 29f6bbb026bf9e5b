//! The range of each integer, along the paths that lead to each point.
//!
//! Inside an arm, the condition that chose it narrows what it compared. A scope's result is read as
//! a select over its exits: each exit contributes its operand's range under that exit's own
//! conditions, however many branches lie on the way. This changes no control flow.

use super::Interval;
use super::counters::{Counter, counters, surviving_condition};
use crate::entity::Table;
use crate::ir::*;

/// What is known at one point of a walk through a body in program order.
pub struct Ranges<'a> {
    tree: &'a Tree,
    group_size: Option<[u32; 3]>,
    current: Table<Value, Interval>,
    /// What each narrowed range was before.
    undo: Vec<(Value, Interval)>,
    exited: Table<Scope, bool>,
}

impl std::ops::Index<Value> for Ranges<'_> {
    type Output = Interval;

    #[inline]
    fn index(&self, value: Value) -> &Interval {
        &self.current[value]
    }
}

impl<'a> Ranges<'a> {
    /// Starts at the top of `tree`.
    pub fn new(tree: &'a Tree, group_size: Option<[u32; 3]>) -> Self {
        let dfg = &tree.dfg;
        let full = ByType::from_fn(Interval::full);
        let initial = |value| {
            dfg.as_bits(value)
                .map_or(full[dfg.ty(value)], Interval::exactly)
        };
        let current = dfg.values().map(initial).collect();
        Self {
            tree,
            group_size,
            current,
            undo: Vec::new(),
            exited: Table::filled(tree.scopes.len(), false),
        }
    }

    /// Walks all of `tree`, which leaves each value with its range where it is defined.
    pub fn of(tree: &'a Tree, group_size: Option<[u32; 3]>) -> Self {
        let mut ranges = Self::new(tree, group_size);
        ranges.walk(tree.body);
        ranges.forget_since(0);
        ranges
    }

    fn walk(&mut self, region: Region) {
        for &inst in self.tree.insts(region) {
            let Some(scope) = self.tree.scope_of(inst) else {
                self.step(inst);
                continue;
            };
            for (index, region) in self.tree.regions(scope).enumerate() {
                let mark = self.enter_arm(scope, index);
                self.walk(region);
                self.forget_since(mark);
            }
            self.leave(scope);
        }
    }

    /// Passes an instruction that is no scope.
    #[inline]
    pub fn step(&mut self, inst: Inst) {
        let dfg = &self.tree.dfg;
        let data = &dfg[inst];
        let args = dfg.args(inst);
        if let Op::Exit(scope) = data.op {
            let is_first = !std::mem::replace(&mut self.exited[scope], true);
            for (result, &arg) in self.tree.results(scope).iter().zip(args) {
                self.current[result] = if is_first {
                    self[arg]
                } else {
                    self[arg].union(self[result])
                };
            }
        } else if data.results.len() == 1 && dfg.ty(data.results.get(0)).is_int() {
            let result = data.results.get(0);
            self.current[result] = match (data.op, self.group_size) {
                (Op::ThreadIndexInGroup, Some(size)) => {
                    Interval::up_to(size.map(u64::from).iter().product::<u64>().max(1) - 1)
                }
                (Op::ThreadIdInGroup, Some(size))
                    if let Some(axis @ 0..3) = dfg.as_bits(args[0]) =>
                {
                    Interval::up_to(u64::from(size[axis as usize]).max(1) - 1)
                }
                _ => Interval::of_inst(dfg, inst, |arg| self[arg]),
            };
        }
    }

    /// Enters an arm. What that teaches holds until [`forget_since`](Self::forget_since) is given
    /// the result.
    pub fn enter_arm(&mut self, scope: Scope, index: usize) -> usize {
        let mark = self.undo.len();
        let data = &self.tree.scopes[scope];
        match (data.kind, self.tree.operands(scope)) {
            (ScopeKind::If, &[condition]) => self.assume(condition, index == 0, 0),
            (ScopeKind::Switch, &[selector]) => {
                let cases = data.arms[index]
                    .cases
                    .iter()
                    .map(|&case| Interval::exactly(case));
                if let Some(cases) = cases.reduce(Interval::union) {
                    self.narrow(selector, IntPredicate::Eq, cases);
                }
            }
            (ScopeKind::Loop, _) => self.bound_counter(scope),
            _ => {}
        }
        mark
    }

    /// Leaves an arm.
    pub fn forget_since(&mut self, mark: usize) {
        for (value, before) in self.undo.drain(mark..).rev() {
            self.current[value] = before;
        }
    }

    /// Passes the end of `scope`. If only one arm of an if gets there, its condition still holds.
    pub fn leave(&mut self, scope: Scope) {
        if let Some((condition, holds)) = surviving_condition(self.tree, scope) {
            self.assume(condition, holds, 0);
        }
    }

    fn narrow(&mut self, value: Value, predicate: IntPredicate, other: Interval) {
        let before = self[value];
        if let Some(after) = before.given(predicate, other, self.tree.dfg.ty(value))
            && after != before
        {
            self.undo.push((value, before));
            self.current[value] = after;
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        let dfg = &self.tree.dfg;
        self.narrow(condition, IntPredicate::Eq, Interval::exactly(holds.into()));
        if depth == 4 {
            return;
        }
        let implied = match (dfg.view(condition), holds) {
            (Some((Op::ICmp(predicate), &[a, b])), _) if dfg.ty(a).is_int() => {
                let predicate = if holds {
                    predicate
                } else {
                    predicate.negated()
                };
                self.narrow(a, predicate, self[b]);
                return self.narrow(b, predicate.swapped(), self[a]);
            }
            (Some((Op::Xor, &[a, b])), _) if dfg.as_bits(b) == Some(1) => {
                return self.assume(a, !holds, depth + 1);
            }
            (Some((Op::And, &[a, b])), true) | (Some((Op::Or, &[a, b])), false) => [a, b],
            (Some((Op::Select, &[a, b, otherwise])), true) if dfg.as_bits(otherwise) == Some(0) => {
                [a, b]
            }
            (Some((Op::Select, &[a, then, b])), false) if dfg.as_bits(then) == Some(1) => [a, b],
            _ => return,
        };
        for part in implied {
            self.assume(part, holds, depth + 1);
        }
    }

    /// Bounds a parameter that counts up in constant steps, for as long as it is below a limit.
    fn bound_counter(&mut self, scope: Scope) {
        for counter in counters(self.tree, scope) {
            let Counter {
                param,
                initial,
                step,
                tested,
                predicate,
                limit,
            } = counter;
            let ty = self.tree.dfg.ty(param);
            let max = ty.mask() >> u32::from(predicate.is_signed());
            if tested == param
                && self[initial].high <= max
                && let Some(going) = (Interval {
                    low: self[initial].low,
                    high: max,
                })
                .given(predicate, self[limit], ty)
                && let Some(last) = going.high.checked_add(step).filter(|&last| last <= max)
            {
                self.current[param] = self[initial].union(Interval::exactly(last));
            }
        }
    }
}
