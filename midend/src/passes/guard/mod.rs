//! Lowers exits to what a nest of ifs, switches and loops can say, without copying any code.
//!
//! ```text
//! block { if c { if d { exit block }; x }; y }; z
//!     =>    if c { if d { skipping = true } else { x } }; if !skipping { y }; z
//! ```
//!
//! A lane that leaves several scopes at once sets `skipping`, notes in `resume` the number of the
//! scope it is leaving, and falls out one scope at a time. The code that it passes is guarded.
//! Scopes are numbered in the order of their ends, so a stale `resume` never holds a lane back.
//! Results travel in carriers, which all scopes share: a lane takes one exit at a time. All those
//! are the builder's locals.
//!
//! Consumers of the flat form see only edges, so the shape must also carry convergence:
//!
//! * A `break` or `return` stays a jump only if it bypasses no join that a convergent op depends
//!   on.
//! * Code before an exit from a convergent loop stays on the loop's cycle. If the target wants
//!   opaque guards, it sets `skipping` to a value that no later compiler can thread a jump through.
//! * A convergent switch arm with several labels runs under an `if` after the switch, since Vulkan
//!   may split such an arm's lanes by selector value.
//! * No jump leaves a switch and a loop at once. No source language can, and dxil-spirv
//!   mistranslates it.

mod carriers;
mod shape;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::carriers::{CarrierKey, carrier_keys, declare_carriers};
use self::shape::{is_loop_test, is_split, lowered_scopes};
use super::Context;
use super::replay::{Replay, Rewrite, finish_folded};
use crate::analysis::Summaries;
use crate::entity::Table;
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let summaries = tree.summaries();
    let is_lowered = lowered_scopes(tree, summaries);
    let returns = tree.dfg[tree.terminator(tree.body)].op == Op::Return;
    let changed = tree.scope_insts(|scope| !is_lowered[scope]);
    if returns && changed.is_empty() {
        return None;
    }
    // A dead value that shared a carrier with a live one would come back to life.
    let mut replay = Replay::of_live_code(tree, cx.target, changed);
    let new = &mut replay.new;
    let zero = new.i32(0);
    let no = new.bool(false);
    let skipping = new.declare_one(Type::I1);
    let resume = new.declare_one(Type::I32);
    new.set(skipping, no);
    new.set(resume, zero);
    let opaque_zero = if cx.target.opaque_guards {
        new.op(Op::OpaqueZero, &[])
    } else {
        zero
    };
    let opaque_true = new.icmp(IntPredicate::Eq, opaque_zero, zero);
    let carriers = declare_carriers(tree, cx.results, new);

    let mut guard = Guard {
        replay,
        convergent_ops_left: summaries.body.convergent_ops,
        summaries,
        variables: Variables {
            skipping,
            resume,
            carriers,
            opaque_zero,
            opaque_true,
        },
        results: cx.results,
        is_lowered,
        loops: Vec::new(),
        outermost_pending: NONE_PENDING,
        is_resumed: Table::filled(tree.scopes.len(), false),
    };
    guard.body();
    let results = guard.unload(cx.results.iter().copied());
    guard.replay.new.ret(&results);
    let (lowered, _) = finish_folded(guard.replay.new);
    Some(lowered)
}

const NONE_PENDING: u32 = u32::MAX;

struct Variables {
    skipping: Local,
    resume: Local,
    carriers: FxHashMap<CarrierKey, Local>,
    opaque_zero: Value,
    opaque_true: Value,
}

struct OpenLoop {
    scope: Scope,
    /// Like `Guard::outermost_pending`, for the lanes that have jumped to the loop's end.
    outermost_pending: u32,
}

struct Guard<'a> {
    replay: Replay<'a>,
    summaries: &'a Summaries,
    variables: Variables,
    results: &'a [Type],
    is_lowered: Table<Scope, bool>,
    loops: Vec<OpenLoop>,
    /// The least depth that a lane falling out of the current scope may be skipping to.
    outermost_pending: u32,
    /// Whether any lane skips to each scope's end.
    is_resumed: Table<Scope, bool>,
    /// How many convergent ops come later in program order.
    convergent_ops_left: u32,
}

impl<'a> Guard<'a> {
    fn get(&mut self, local: Local) -> Value {
        self.replay.new.get(local)
    }

    fn set(&mut self, local: Local, value: Value) {
        self.replay.new.set(local, value);
    }

    fn stop_skipping(&mut self) {
        let no = self.replay.new.bool(false);
        self.set(self.variables.skipping, no);
    }

    fn load_carriers(&mut self, values: &[Value]) {
        let types: SmallVec<[Type; 8]> = values
            .iter()
            .map(|&value| self.replay.new.ty(value))
            .collect();
        for (key, &value) in carrier_keys(types.into_iter()).zip(values) {
            self.set(self.variables.carriers[&key], value);
        }
    }

    /// Takes results out of their carriers. Leaving those undefined keeps stale values out of later
    /// phis.
    fn unload(&mut self, types: impl Iterator<Item = Type>) -> Values {
        let take = |key: CarrierKey| {
            let carrier = self.variables.carriers[&key];
            let undef = self.replay.new.undef(key.ty);
            let value = self.get(carrier);
            self.set(carrier, undef);
            value
        };
        carrier_keys(types).map(take).collect()
    }

    /// Grows in the order in which scopes end. The end of the body comes last.
    fn number(&self, target: Option<Scope>) -> u64 {
        let tree = self.replay.old.tree;
        target
            .map_or(u32::MAX >> 1, |scope| tree.end_order(scope))
            .into()
    }

    fn is_convergent(&self, open: &OpenLoop) -> bool {
        self.summaries[open.scope].convergent_ops > 0
    }

    /// Whether the end of `region`, an arm of `parent`, may jump straight out of `open`.
    fn may_break(&self, open: &OpenLoop, parent: Option<Scope>, region: Region) -> bool {
        let tree = self.replay.old.tree;
        let Some(parent) = parent else {
            return !self.is_convergent(open);
        };
        !self.is_convergent(open) && !self.summaries[parent].is_in_switch
            || is_loop_test(tree, self.summaries, parent, region, open.scope)
    }

    /// Leaves `target`, or the body, from the end of an arm of `parent`.
    fn exit(
        &mut self,
        target: Option<Scope>,
        args: &[Value],
        parent: Option<Scope>,
        region: Region,
    ) {
        let depth = target.map_or(0, |scope| self.summaries[scope].depth);
        let first_left = self
            .loops
            .partition_point(|open| self.summaries[open.scope].depth < depth);
        let leaves_convergent_loop = self
            .loops
            .get(first_left)
            .is_some_and(|open| self.is_convergent(open));
        if target != parent
            && self.convergent_ops_left == 0
            && !leaves_convergent_loop
            && let Some(results) = self.returned_values(target, args)
        {
            return self.replay.new.ret(&results);
        }
        self.load_carriers(args);
        if target == parent {
            return;
        }

        let innermost = self.loops[first_left..].last();
        let jumps = innermost
            .filter(|open| self.may_break(open, parent, region))
            .map(|open| open.scope);
        if jumps.is_none() || jumps != target {
            let mut yes = self.replay.new.bool(true);
            let mut number = self.replay.new.i32(0);
            if leaves_convergent_loop && !(jumps.is_some() && first_left + 1 == self.loops.len()) {
                yes = self.variables.opaque_true;
                number = self.variables.opaque_zero;
            }
            let number = self.replay.new.op_imm(Op::Add, number, self.number(target));
            self.set(self.variables.skipping, yes);
            self.set(self.variables.resume, number);
            if let Some(target) = target {
                self.is_resumed[target] = true;
            }
            let pending = match self.loops.last_mut() {
                Some(open) if jumps.is_some() => &mut open.outermost_pending,
                _ => &mut self.outermost_pending,
            };
            *pending = depth.min(*pending);
        }
        if let Some(scope) = jumps {
            self.replay.new.exit(self.replay.old.labels[scope], &[]);
        }
    }

    /// What the function returns, if leaving `target` with `args` leads straight to its end.
    fn returned_values(&mut self, target: Option<Scope>, args: &[Value]) -> Option<Values> {
        let Some(scope) = target else {
            return Some(Values::from_slice(args));
        };
        let tree = self.replay.old.tree;
        let &[.., last_scope, last] = tree.insts(tree.body) else {
            return None;
        };
        let data = &tree.scopes[scope];
        if data.kind == ScopeKind::Loop
            || data.inst != Some(last_scope)
            || tree.dfg[last].op != Op::Return
        {
            return None;
        }
        let results = tree.results(scope);
        let returned = |&value: &Value| {
            results
                .position(value)
                .map_or_else(|| self.replay.value(value), |at| args[at])
        };
        Some(tree.dfg.args(last).iter().map(returned).collect())
    }

    /// Emits `scope`, and says whether a lane at its end may still be skipping.
    fn lower_scope(&mut self, inst: Inst, scope: Scope) -> bool {
        let tree = self.replay.old.tree;
        let outer_pending = std::mem::replace(&mut self.outermost_pending, NONE_PENDING);
        let args = self.replay.scope_args(inst, scope);
        match tree.scopes[scope].kind {
            ScopeKind::Block => self.arm(scope, 0),
            ScopeKind::Switch => self.lower_switch(scope, args[0]),
            ScopeKind::If => {
                self.replay.begin(scope, &args);
                self.arms(scope);
                self.replay.new.end();
            }
            ScopeKind::Loop => {
                self.replay.begin(scope, &args);
                self.loops.push(OpenLoop {
                    scope,
                    outermost_pending: NONE_PENDING,
                });
                let zero = self.replay.new.i32(0);
                self.set(self.variables.resume, zero);
                self.stop_skipping();
                self.arm(scope, 0);
                self.replay.new.end();
                let jumped = self
                    .loops
                    .pop()
                    .map_or(NONE_PENDING, |open| open.outermost_pending);
                self.outermost_pending = self.outermost_pending.min(jumped);
            }
        }

        let still_skipping = self.outermost_pending < self.summaries[scope].depth;
        if self.is_resumed[scope] && still_skipping {
            let resume = self.get(self.variables.resume);
            let beyond = self.replay.new.op_imm(
                Op::ICmp(IntPredicate::Ugt),
                resume,
                self.number(Some(scope)),
            );
            self.set(self.variables.skipping, beyond);
        } else if self.is_resumed[scope] {
            self.stop_skipping();
        }
        self.outermost_pending = if still_skipping {
            self.outermost_pending.min(outer_pending)
        } else {
            outer_pending
        };
        still_skipping
    }

    fn lower_switch(&mut self, scope: Scope, selector: Value) {
        let tree = self.replay.old.tree;
        let arms = &tree.scopes[scope].arms;
        let deferred: Vec<usize> = (0..arms.len())
            .filter(|&index| is_split(tree, self.summaries, scope, &arms[index]))
            .collect();
        let ty = if deferred.len() > 1 {
            Type::I32
        } else {
            Type::I1
        };
        let chosen = self.replay.new.declare_one(ty);
        let none = self.replay.new.int(ty, 0);
        self.set(chosen, none);

        self.replay.begin(scope, &[selector]);
        for index in 0..arms.len() {
            self.replay.begin_arm(scope, index);
            match deferred.binary_search(&index) {
                Ok(ordinal) => {
                    let ticket = self.replay.new.int(ty, ordinal as u64 + 1);
                    self.set(chosen, ticket);
                }
                Err(_) => self.arm(scope, index),
            }
        }
        self.replay.new.end();
        for (ordinal, &index) in deferred.iter().enumerate() {
            let ticket = self.get(chosen);
            let is_chosen =
                self.replay
                    .new
                    .op_imm(Op::ICmp(IntPredicate::Eq), ticket, ordinal as u64 + 1);
            self.replay.new.begin_if(is_chosen, Hint::None);
            self.arm(scope, index);
            self.replay.new.end();
        }
    }

    /// Counts the convergent ops among `insts`, which need no lowering, as past.
    fn pass_by(&mut self, insts: &[Inst]) {
        let tree = self.replay.old.tree;
        for &inst in insts {
            self.convergent_ops_left -= match tree.scope_of(inst) {
                Some(scope) => self.summaries[scope].convergent_ops,
                None => tree.dfg[inst].is_convergent().into(),
            };
        }
    }

    /// Whether `inst`, in an arm of `parent`, is a terminator that a skipping lane may run too.
    fn does_nothing(&self, inst: Inst, parent: Option<Scope>) -> bool {
        let dfg = &self.replay.old.tree.dfg;
        match dfg[inst].op {
            Op::Exit(target) => Some(target) == parent && dfg.args(inst).is_empty(),
            Op::Return => parent.is_none() && dfg.args(inst).is_empty(),
            op => op == Op::Unreachable,
        }
    }

    /// Keeps skipping lanes from the rest of a region of `parent`. Says whether that opened a
    /// guard.
    fn hold_back(&mut self, parent: Option<Scope>) -> bool {
        let skipping = self.get(self.variables.skipping);
        self.replay.new.begin_if(skipping, Hint::None);
        let in_loop_body = self
            .loops
            .last()
            .map(|open| open.scope)
            .filter(|&scope| Some(scope) == parent);
        match in_loop_body {
            Some(scope) => {
                self.replay.new.exit(self.replay.old.labels[scope], &[]);
                self.replay.new.end();
            }
            None => self.replay.new.begin_else(),
        }
        self.stop_skipping();
        in_loop_body.is_none()
    }
}

impl<'a> Rewrite<'a> for Guard<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn region(&mut self, region: Region, parent: Option<Scope>) {
        let tree = self.replay.old.tree;
        let mut guards = 0;
        let mut rest = tree.insts(region);
        while let Some(&inst) = rest.first() {
            self.notes_ahead_of(inst);
            let is_reachable = self.replay.new.is_reachable();
            let kept = if is_reachable { self.keep(rest) } else { 0 };
            if kept > 0 {
                self.pass_by(&rest[..kept]);
                rest = &rest[kept..];
                continue;
            }
            rest = &rest[1..];
            let data = &tree.dfg[inst];
            self.convergent_ops_left -= u32::from(data.is_convergent());
            if !is_reachable || !self.replay.old.live.needs(inst) {
                continue;
            }
            self.replay.adopt(inst);
            match data.op {
                Op::Scope(scope)
                    if self.is_lowered[scope] && !self.summaries[scope].is_escaped() =>
                {
                    self.pass_by(&[inst]);
                    self.replay.copy_scope(inst, scope);
                }
                Op::Scope(scope) => {
                    if self.lower_scope(inst, scope) && !self.does_nothing(rest[0], parent) {
                        self.replay.adopt(inst);
                        guards += u32::from(self.hold_back(parent));
                    }
                    let results =
                        self.unload(data.results.iter().map(|result| tree.dfg.ty(result)));
                    self.replay.bind_all(data.results, results);
                }
                Op::Exit(_) | Op::Return => {
                    let args = self.terminator_args(inst, parent);
                    let target = if let Op::Exit(scope) = data.op {
                        Some(scope)
                    } else {
                        None
                    };
                    self.exit(target, &args, parent, region);
                }
                Op::Repeat => self.terminator(inst, parent),
                // As in DXC, no edge leads on from the end of the invocation, unless a join needs
                // it.
                Op::Unreachable
                    if let [.., last, _] = *tree.insts(region)
                        && tree.dfg[last].op.info().never_returns
                        && self.convergent_ops_left == 0
                        && !self.loops.iter().any(|open| self.is_convergent(open)) =>
                {
                    let results: Values = self
                        .results
                        .iter()
                        .map(|&ty| self.replay.new.undef(ty))
                        .collect();
                    self.replay.new.ret(&results);
                }
                // Falling out is as good as anything, and it is something that every target allows.
                Op::Unreachable => {}
                _ => self.copy(inst),
            }
        }
        for _ in 0..guards {
            self.replay.new.end();
        }
    }
}
