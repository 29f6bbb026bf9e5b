//! Loop parameters that count towards a limit.

use crate::ir::{IntPredicate, Op, Scope, ScopeKind, Tree, Value};

/// A parameter that changes by a constant in each iteration, and a test that every iteration must pass.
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
    let dfg = &tree.dfg;
    let body = tree.insts(tree.scopes[scope].arms[0].region);
    let tests = body.iter().filter_map(|&inst| {
        let (condition, holds) = surviving_condition(tree, tree.scope_of(inst)?)?;
        let (Op::ICmp(predicate), &[a, b]) = dfg.view(condition)? else {
            return None;
        };
        let predicate = if holds {
            predicate
        } else {
            predicate.negated()
        };
        Some([(a, predicate, b), (b, predicate.swapped(), a)])
    });
    tests
        .flatten()
        .filter_map(move |(tested, predicate, limit)| {
            let param = if let Some((Op::Add, &[param, _])) = dfg.view(tested) {
                param
            } else {
                tested
            };
            tree.loop_of(param).filter(|&owner| owner == scope)?;
            let [initial, next] = tree.merged_values(param)?[..] else {
                return None;
            };
            let (Op::Add, &[stepped, step]) = dfg.view(next)? else {
                return None;
            };
            let step = dfg
                .as_bits(step)
                .filter(|_| stepped == param && [param, next].contains(&tested))?;
            Some(Counter {
                param,
                initial,
                step,
                tested,
                predicate,
                limit,
            })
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
