//! How often a loop runs, found by stepping through it with the ranges of its values.
//!
//! A branch that the ranges do not decide takes all its arms, so the count is an upper bound.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::counters::{Counter, counters};
use super::{Interval, Ranges};
use crate::entity::Table;
use crate::ir::{
    Const, FloatPredicate, Inst, IntPredicate, Op, Region, Scope, ScopeKind, Tree, Value,
};

type Intervals = SmallVec<[Interval; 8]>;

/// Counts the iterations of the loops of one body.
pub struct TripCounter<'a> {
    tree: &'a Tree,
    /// What is known about each value during one pass through a loop's body.
    known: Table<Value, Interval>,
    /// Whether an exit has reached each scope since it was last entered.
    exited: Table<Scope, bool>,
    uses_ranges: bool,
    ranges: Option<Ranges<'a>>,
}

impl<'a> TripCounter<'a> {
    /// A counter for the loops of `tree`.
    pub fn new(tree: &'a Tree) -> Self {
        let known = Table::filled(tree.dfg.value_count(), Interval::exactly(0));
        Self {
            tree,
            known,
            exited: Table::filled(tree.scopes.len(), false),
            uses_ranges: false,
            ranges: None,
        }
    }

    /// The most times that the body of `scope` is entered, if that is at most `limit`. `outer`
    /// gives the ranges of the values that the loop uses and does not define.
    pub fn bound(
        &mut self,
        scope: Scope,
        limit: u32,
        mut outer: impl FnMut(Value) -> Interval,
    ) -> Option<u32> {
        self.uses_ranges = true;
        let counted =
            |counter| distance(self.tree, &counter).or_else(|| signed_ascent(self.tree, &counter));
        let by_counter = counters(self.tree, scope)
            .filter_map(counted)
            .min()
            .filter(|&trips| trips <= limit);
        let found = self.step_through(scope, by_counter.unwrap_or(limit), &mut outer);
        found
            .or(by_counter)
            .or_else(|| self.bound_through_branches(scope, limit, outer))
    }

    /// Tries again with the ranges of the whole body, which see through the branches that choose a
    /// bound.
    fn bound_through_branches(
        &mut self,
        scope: Scope,
        limit: u32,
        mut outer: impl FnMut(Value) -> Interval,
    ) -> Option<u32> {
        let tree = self.tree;
        let ranges = self.ranges.take().unwrap_or_else(|| Ranges::of(tree, None));
        let found = self.step_through(scope, limit, |value| {
            let near = outer(value);
            let far = match tree.dfg.view(value) {
                Some((Op::Select, &[_, a, b])) if tree.dfg.ty(value).is_float() => {
                    ranges[a].union(ranges[b])
                }
                _ => ranges[value],
            };
            if far.high - far.low < near.high - near.low {
                far
            } else {
                near
            }
        });
        self.ranges = Some(ranges);
        found
    }

    /// Like [`bound`](Self::bound), where constants alone must end the loop. Then its test folds in
    /// each iteration.
    pub fn count(
        &mut self,
        scope: Scope,
        limit: u32,
        outer: impl FnMut(Value) -> Interval,
    ) -> Option<u32> {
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
        if limit == 0 {
            return None;
        }
        for &inst in tree.insts_within(scope) {
            for &arg in tree.dfg.args(inst) {
                self.known[arg] = outer(arg);
            }
        }
        for trips in 1..=limit {
            for (param, &value) in data.params.iter().zip(&params) {
                self.known[param] = value;
            }
            match self.region(data.arms[0].region) {
                None => return Some(trips),
                Some(next) if next == params => return None,
                Some(next) => params = next,
            }
        }
        None
    }

    fn forget(&mut self, values: impl Iterator<Item = Value>) {
        for value in values {
            self.known[value] = Interval::full(self.tree.dfg.ty(value));
        }
    }

    /// Steps through `region`, and gives the next parameters if it gets to a `Repeat`.
    fn region(&mut self, region: Region) -> Option<Intervals> {
        let tree = self.tree;
        let dfg = &self.tree.dfg;
        for &inst in tree.insts(region) {
            let data = &dfg[inst];
            let args = dfg.args(inst);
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
                Op::FCmp(predicate)
                    if self.uses_ranges
                        && let Some(holds) = self.compare_floats(predicate, args) =>
                {
                    self.known[dfg.result(inst)] = Interval::exactly(holds.into())
                }
                _ if data.results.len() == 1
                    && (self.uses_ranges
                        || args.iter().all(|&arg| self.known[arg].single().is_some())) =>
                {
                    self.known[dfg.result(inst)] =
                        Interval::of_inst(dfg, inst, |arg| self.known[arg])
                }
                _ => self.forget(data.results.iter()),
            }
        }
        None
    }

    /// The outcome of a comparison of floats that are not negative, and so are in the order of
    /// their bits.
    fn compare_floats(&self, predicate: FloatPredicate, args: &[Value]) -> Option<bool> {
        let infinity = Const::float(self.tree.dfg.ty(args[0]), f64::INFINITY).bits;
        let [a, b] = [args[0], args[1]].map(|arg| self.known[arg]);
        if a.high.max(b.high) > infinity {
            return None;
        }
        let possible = a.low.cmp(&b.high)..=a.high.cmp(&b.low);
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .into_iter()
            .filter(|order| possible.contains(order));
        let mut outcomes = orders.map(|order| predicate.holds(Some(order)));
        let first = outcomes.next()?;
        outcomes.all(|outcome| outcome == first).then_some(first)
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let data = &self.tree.scopes[scope];
        self.exited[scope] = false;
        self.forget(data.params.iter());
        let selector = self
            .tree
            .dfg
            .args(inst)
            .first()
            .and_then(|&selector| self.known[selector].single());
        let chosen = match (data.kind, selector) {
            (ScopeKind::If, Some(0)) => data.arms.last(),
            (ScopeKind::If, Some(_)) => data.arms.first(),
            (ScopeKind::Switch, Some(case)) => data
                .arms
                .iter()
                .find(|arm| arm.cases.is_empty() || arm.cases.contains(&case)),
            _ => None,
        };
        for arm in chosen.map_or(&data.arms[..], std::slice::from_ref) {
            self.region(arm.region);
        }
    }
}

/// The passes through a loop whose counter fails its test after `steps` steps.
fn passes(counter: &Counter, steps: i128) -> Option<u32> {
    u32::try_from(steps + i128::from(counter.tested == counter.param))
        .ok()
        .filter(|&passes| passes > 0)
}

/// The bound of a loop such as `for (i = x; i < x + 4; i++)`, whose counter stops when it meets its
/// limit.
fn distance(tree: &Tree, counter: &Counter) -> Option<u32> {
    let dfg = &tree.dfg;
    let split = |value| match dfg.view(value) {
        Some((Op::Add, &[base, offset])) if let Some(offset) = dfg.as_bits(offset) => {
            (base, offset)
        }
        _ => (value, 0),
    };
    let (start, start_offset) = split(counter.initial);
    let (end, end_offset) = split(counter.limit);
    let signed = |bits| i128::from(Const::new(dfg.ty(start), bits).signed());
    let distance = signed(end_offset.wrapping_sub(start_offset));
    let step = signed(counter.step);
    let meets = start == end && distance.checked_rem(step) == Some(0);
    if meets && !counter.predicate.holds(Ordering::Equal) {
        passes(counter, distance / step)
    } else {
        None
    }
}

/// The bound of a loop that counts up to a signed limit, which may be negative and so has no useful
/// [`Interval`].
fn signed_ascent(tree: &Tree, counter: &Counter) -> Option<u32> {
    let initial = tree.dfg.as_const(counter.initial)?;
    let step = i128::from(Const::new(initial.ty, counter.step).signed());
    let stop = match counter.predicate {
        IntPredicate::Slt => signed_maximum(tree, counter.limit, 4)?,
        IntPredicate::Sle => signed_maximum(tree, counter.limit, 4)? + 1,
        _ => return None,
    };
    let start = i128::from(initial.signed());
    let may_wrap = stop.max(start) + step > i128::from(initial.ty.mask() >> 1);
    if step <= 0 || may_wrap {
        return None;
    }
    passes(counter, ((stop - start).max(1) + step - 1) / step)
}

/// The greatest that `value` can be as a signed number, if it is a choice that constants bound.
fn signed_maximum(tree: &Tree, value: Value, depth: u32) -> Option<i128> {
    let dfg = &tree.dfg;
    if let Some(constant) = dfg.as_const(value) {
        return Some(constant.signed().into());
    }
    let depth = depth.checked_sub(1)?;
    let (condition, choices) = match dfg.view(value) {
        Some((Op::Select, &[condition, yes, no])) => (condition, [yes, no]),
        Some((Op::SMin, &[a, b])) => {
            return [a, b]
                .into_iter()
                .filter_map(|operand| signed_maximum(tree, operand, depth))
                .min();
        }
        _ => {
            let scope = tree.scope_of(dfg.inst_of(value)?)?;
            let ends = tree.regions(scope).map(|region| tree.terminator(region));
            if tree.scopes[scope].kind != ScopeKind::If
                || !ends.eq(tree.scopes[scope].exits.iter().copied())
            {
                return None;
            }
            let mut values = tree.merged_values(value)?;
            (tree.operands(scope)[0], [values.next()?, values.next()?])
        }
    };
    let maximum = |choice, holds: bool| {
        if let Some((Op::ICmp(predicate), &[tested, limit])) = dfg.view(condition)
            && tested == choice
        {
            let known = if holds {
                predicate
            } else {
                predicate.negated()
            };
            if let IntPredicate::Slt | IntPredicate::Sle = known {
                return signed_maximum(tree, limit, depth);
            }
        }
        signed_maximum(tree, choice, depth)
    };
    Some(maximum(choices[0], true)?.max(maximum(choices[1], false)?))
}
