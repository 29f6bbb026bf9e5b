//! Full unrolling.
//!
//! ```text
//! loop i = 0 { if i == 2 { exit }; f(i); repeat i + 1 }    =>    block { f(0); f(1) }
//! ```
//!
//! Iterations follow each other in one block, and a `break` exits that block. Each copy of a
//! convergent op therefore runs with exactly the lanes of its iteration.
//!
//! A loop without a hint is unrolled if its copies stay within the target's budget, or within twice
//! that if an array then leaves memory.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::replay::{Replay, Rewrite};
use super::{Context, MAX_INSTS};
use crate::analysis::{Counter, Interval, TripCounter, counters};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::target::{Target, Unrolling};

/// The most iterations that `[unroll]` is obeyed for.
const MAX_TRIPS: u32 = 1 << 14;
/// The most iterations that are unrolled unasked, to make an operand constant.
const MAX_TRIPS_FOR_CONSTANTS: u32 = 256;

/// What decides about a loop that has no hint.
struct Policy {
    target: Target,
    optimize: bool,
    /// For each array, the one loop that counts through it, if it has no other computed index.
    counted_arrays: OnceCell<FxHashMap<Value, Option<Scope>>>,
}

impl Policy {
    /// Whether `inst` accesses a variable that will leave memory if `scope` is unrolled.
    fn frees_array(&self, tree: &Tree, scope: Scope, inst: Inst) -> bool {
        let dfg = &tree.dfg;
        if !matches!(dfg[inst].op, Op::Load | Op::Store) || !dfg.is_computed(dfg.args(inst)[0]) {
            return false;
        }
        let counted_arrays = self.counted_arrays.get_or_init(|| {
            let mut loops = FxHashMap::default();
            for (inst, _, array) in tree.pointer_uses() {
                let counting = match (dfg[inst].op, dfg.args(inst)) {
                    (Op::Load | Op::Store, &[_, index, ..]) if dfg.is_constant(index) => continue,
                    (Op::Load | Op::Store, &[_, index, ..]) => counting_loop(dfg, index),
                    _ => None,
                };
                let only = loops.entry(array).or_insert(counting);
                *only = only.filter(|_| *only == counting);
            }
            loops
        });
        let array = dfg.args(inst)[0];
        matches!(dfg.view(array), Some((Op::Variable(_), _)))
            && counted_arrays.get(&array) == Some(&Some(scope))
    }
}

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Repeat) {
        return None;
    }
    let mut counter = TripCounter::new(tree);
    let policy = Policy {
        target: cx.target,
        optimize: cx.optimize,
        counted_arrays: OnceCell::new(),
    };
    let is_unrolled = |scope: Scope| {
        let outer = |value| Interval::of_value(&tree.dfg, value);
        tree.scopes[scope].kind == ScopeKind::Loop
            && trips(tree, scope, &mut counter, &policy, outer).is_some()
    };
    // An inner loop may count only once an outer one is unrolled, but then the outer one counts
    // now.
    let loops = tree.scope_insts(is_unrolled);
    if loops.is_empty() {
        return None;
    }
    let mut unroller = Unroller {
        replay: Replay::light(tree, cx.target, loops),
        counter,
        policy,
        work: 0,
        error: None,
    };
    unroller.body();
    cx.diagnostics.extend(unroller.error);
    Some(unroller.replay.new.finish())
}

/// Reports each `[unroll]` that could not be obeyed.
pub(super) fn check_hints(tree: &Tree, cx: &mut Context) {
    for (_, data) in tree.placed_scopes() {
        if let (Hint::Unroll(None), Some(inst)) = (data.hint, data.inst)
            && tree.liveness().needs(inst)
        {
            let message = format!(
                "could not unroll this loop: its bound is not a constant within the limit of \
                 {MAX_TRIPS} iterations"
            );
            let diagnostic = Diagnostic::error(tree.dfg[inst].span, message);
            cx.diagnostics.push(diagnostic.with_note(
                crate::source::Span::NONE,
                "remove `[unroll]` to keep the loop",
            ));
        }
    }
}

/// How many copies of its body `scope` becomes, if it is to be unrolled. A bound that is not
/// constant leaves a test in every copy, which is worth it only if the source asks.
fn trips(
    tree: &Tree,
    scope: Scope,
    counter: &mut TripCounter,
    policy: &Policy,
    mut outer: impl FnMut(Value) -> Interval,
) -> Option<u32> {
    let asked = match tree.scopes[scope].hint {
        Hint::Unroll(None) => return counter.bound(scope, MAX_TRIPS, outer),
        // The test that ends the loop may be in one more pass through it.
        Hint::Unroll(Some(repeats)) => {
            counter.bound(scope, repeats.min(MAX_TRIPS - 1) + 1, &mut outer)
        }
        _ => None,
    };
    asked.or_else(|| unasked_trips(tree, scope, counter, policy, outer))
}

fn unasked_trips(
    tree: &Tree,
    scope: Scope,
    counter: &mut TripCounter,
    policy: &Policy,
    outer: impl FnMut(Value) -> Interval,
) -> Option<u32> {
    let dfg = &tree.dfg;
    let insts = tree.insts_within(scope);
    let weights = &policy.target.unrolling;
    if tree.scopes[scope].hint == Hint::Loop {
        return None;
    }
    if insts
        .iter()
        .any(|&inst| needs_constants(dfg, inst, &policy.target))
    {
        return counter.count(scope, MAX_TRIPS_FOR_CONSTANTS, outer);
    }
    if !policy.optimize {
        return None;
    }
    let mut budget = usize::from(weights.budget);
    let mut size = 0;
    for &inst in insts {
        size += weight(dfg, inst, weights);
        if dfg[inst].convergence() == Convergence::Barrier {
            return None;
        }
        if size > 2 * budget {
            // It may yet end in its first pass.
            let is_fixed = |counter: Counter| dfg.are_constants(&[counter.initial, counter.limit]);
            let limit = counters(tree, scope).any(is_fixed).into();
            return counter.count(scope, limit, outer);
        }
    }
    if insts
        .iter()
        .any(|&inst| policy.frees_array(tree, scope, inst))
    {
        budget *= 2;
    }
    let trips = counter.count(scope, trip_limit(size, budget, weights), outer)?;
    // As in DXC, the loops inside come first, and count with all their copies.
    let size = unrolled_size(tree, tree.scopes[scope].arms[0].region, counter, weights);
    (trips <= trip_limit(size, budget, weights)).then_some(trips)
}

/// How often a loop's body of this size may be copied.
fn trip_limit(size: usize, budget: usize, weights: &Unrolling) -> u32 {
    // The counter's test and the branch on it fold away.
    let size = size.saturating_sub(2 * usize::from(weights.operator));
    (budget / size.max(1)) as u32 + 1
}

/// The weight of `region`, once the loops in it that need no help from outside are unrolled.
fn unrolled_size(
    tree: &Tree,
    region: Region,
    counter: &mut TripCounter,
    weights: &Unrolling,
) -> usize {
    let mut total = 0;
    for &inst in tree.insts(region) {
        total += weight(&tree.dfg, inst, weights);
        let Some(scope) = tree.scope_of(inst) else {
            continue;
        };
        let arms = tree.regions(scope);
        let size: usize = arms
            .map(|arm| unrolled_size(tree, arm, counter, weights))
            .sum();
        let data = &tree.scopes[scope];
        let limit = trip_limit(size, weights.budget.into(), weights);
        let outer = |value| Interval::of_value(&tree.dfg, value);
        total += if data.kind == ScopeKind::Loop
            && data.hint != Hint::Loop
            && let Some(trips) = counter.count(scope, limit, outer)
        {
            // The counter goes, and so does the last pass, which only tests it.
            let counting = 3 * usize::from(weights.operator);
            size.saturating_sub(counting) * (trips as usize - 1).max(1)
        } else {
            size
        };
    }
    total
}

/// The loop whose parameter `index` is a multiple of, but for constants.
fn counting_loop(dfg: &Dfg, mut index: Value) -> Option<Scope> {
    for _ in 0..3 {
        if let Some((Op::Add | Op::Mul | Op::Shl, &[inner, by])) = dfg.view(index)
            && dfg.is_constant(by)
        {
            index = inner;
        }
    }
    dfg.loop_of(index)
}

/// Whether `inst` computes an operand that must be a constant, or indexes an array of handles.
fn needs_constants(dfg: &Dfg, inst: Inst, target: &Target) -> bool {
    let info = dfg[inst].op.info();
    if info.class.is_arithmetic() {
        return false;
    }
    if info.class == OpClass::Memory {
        return dfg[inst].ty == Type::Handle;
    }
    let mut operands = info.operands.iter().zip(dfg.args(inst));
    operands
        .any(|(operand, &arg)| target.immediates.contains(&operand.role) && dfg.is_computed(arg))
}

/// About what `inst` adds to the output.
fn weight(dfg: &Dfg, inst: Inst, weights: &Unrolling) -> usize {
    let op = dfg[inst].op;
    let info = op.info();
    if info.terminator || matches!(op, Op::Variable(_) | Op::Handle(_)) {
        return 0;
    }
    let call = usize::from(weights.call) + usize::from(weights.operand) * dfg.args(inst).len();
    match info.class {
        OpClass::Control | OpClass::Operator | OpClass::Conversion => weights.operator.into(),
        OpClass::Memory => weights.memory.into(),
        _ if info.takes(Operand::Resource) || matches!(op, Op::TraceRay(_)) => {
            call + usize::from(weights.resource)
        }
        _ => call,
    }
}

struct Unroller<'a> {
    replay: Replay<'a>,
    counter: TripCounter<'a>,
    policy: Policy,
    work: usize,
    error: Option<Diagnostic>,
}

impl Unroller<'_> {
    fn trips(&mut self, inst: Inst, scope: Scope) -> Option<u32> {
        let tree = self.replay.old.tree;
        if tree.scopes[scope].kind != ScopeKind::Loop || self.error.is_some() {
            return None;
        }
        let replay = &mut self.replay;
        let known = |value| match replay.try_value(value) {
            Some(new) => Interval::of_value(replay.new.dfg(), new),
            None => Interval::full(tree.dfg.ty(value)),
        };
        let trips = trips(tree, scope, &mut self.counter, &self.policy, known)?;
        self.work += trips as usize * tree.insts_within(scope).len();
        if self.work > 2 * MAX_INSTS {
            let message = format!("unrolling exceeds the limit of {MAX_INSTS} instructions");
            self.error = Some(Diagnostic::error(tree.dfg[inst].span, message));
            return None;
        }
        Some(trips)
    }
}

impl<'a> Rewrite<'a> for Unroller<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let Some(trips) = self.trips(inst, scope) else {
            return self.copy_scope(inst, scope);
        };
        let tree = self.replay.old.tree;
        let data = &tree.scopes[scope];
        let [body @ .., repeat] = tree.insts(data.arms[0].region) else {
            unreachable!("a region has a terminator")
        };

        let mut params = self.replay.scope_args(inst, scope);
        self.replay.old.labels[scope] = self.replay.new.begin_block();
        // The copies have much in common.
        let refolded = std::mem::replace(&mut self.replay.refolds, true);
        for _ in 0..trips {
            self.replay.bind_all(data.params, params);
            self.sequence(body, Some(scope));
            if !self.replay.new.is_reachable() {
                break;
            }
            self.notes_ahead_of(*repeat);
            params = self.replay.args_for(*repeat, data.params);
        }
        self.replay.refolds = refolded;
        self.replay.new.unreachable();
        self.replay.end(scope);
    }
}
