//! Loop parameters that count towards a limit.

use crate::ir::{Inst, IntPredicate, Op, Scope, ScopeKind, Tree, Value};

/// A parameter that changes by a constant in each iteration, and a test that every iteration must
/// pass.
pub struct Counter {
    /// The parameter.
    pub param: Value,
    /// Its first value.
    pub initial: Value,
    /// What each iteration adds.
    pub step: u64,
    /// The parameter, or its next value.
    pub tested: Value,
    /// The loop goes on while `tested predicate limit`.
    pub predicate: IntPredicate,
    /// What it is compared with.
    pub limit: Value,
}

/// The counters of a loop.
pub fn counters(tree: &Tree, scope: Scope) -> impl Iterator<Item = Counter> {
    let body = tree.insts(tree.scopes[scope].arms[0].region);
    let tests = body.iter().filter_map(|&inst| Test::that_ends(tree, inst));
    let either_way = tests.flat_map(|test| [test, test.swapped()]);
    either_way.filter_map(move |test| counter(tree, scope, test))
}

/// Lanes go on if `tested predicate limit`.
#[derive(Clone, Copy)]
struct Test {
    tested: Value,
    predicate: IntPredicate,
    limit: Value,
}

impl Test {
    /// The test that lanes have passed after `inst`, if that is an if with one way on.
    fn that_ends(tree: &Tree, inst: Inst) -> Option<Self> {
        let (condition, holds) = surviving_condition(tree, tree.scope_of(inst)?)?;
        let (Op::ICmp(predicate), &[tested, limit]) = tree.dfg.view(condition)? else {
            return None;
        };
        let predicate = if holds {
            predicate
        } else {
            predicate.negated()
        };
        Some(Self {
            tested,
            predicate,
            limit,
        })
    }

    fn swapped(self) -> Self {
        Self {
            tested: self.limit,
            predicate: self.predicate.swapped(),
            limit: self.tested,
        }
    }
}

/// The counter of the loop `scope` that `test` looks at, if it looks at one.
fn counter(tree: &Tree, scope: Scope, test: Test) -> Option<Counter> {
    let dfg = &tree.dfg;
    let Test {
        tested,
        predicate,
        limit,
    } = test;
    let param = match dfg.view(tested) {
        Some((Op::Add, &[param, _])) => param,
        _ => tested,
    };
    if dfg.loop_of(param) != Some(scope) {
        return None;
    }
    let mut values = tree.merged_values(param)?;
    let (initial, next) = (values.next()?, values.next()?);
    let (Op::Add, &[stepped, step]) = dfg.view(next)? else {
        return None;
    };
    if stepped != param || ![param, next].contains(&tested) {
        return None;
    }
    Some(Counter {
        param,
        initial,
        step: dfg.as_bits(step)?,
        tested,
        predicate,
        limit,
    })
}

/// The condition of an if and its value after the if's end, where only one arm gets there.
pub fn surviving_condition(tree: &Tree, scope: Scope) -> Option<(Value, bool)> {
    let data = &tree.scopes[scope];
    let (ScopeKind::If, &[only]) = (data.kind, &data.exits[..]) else {
        return None;
    };
    let arm = tree
        .regions(scope)
        .position(|region| tree.terminator(region) == only)?;
    Some((tree.operands(scope)[0], arm == 0))
}
