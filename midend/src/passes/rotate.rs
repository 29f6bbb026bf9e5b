//! Moves a loop's test from its top to its bottom.
//!
//! ```text
//! loop i = a { if !p(i) { exit }          if p(a) { loop i = a { b
//!              b; repeat n }         =>                          if !p(n) { exit }; repeat n } }
//! ```
//!
//! The last trip no longer goes back to the top only to leave, and the body is sure to run, so
//! `hoist` can take more out of it. Only a short, pure test is copied. The lanes at the end of one
//! iteration are those at the start of the next, so the body keeps its lanes.

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

/// The dearest test that is copied, in the op table's units.
const TEST_BUDGET: u32 = 6;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let loops = tree.scope_insts(|scope| Shape::of(tree, scope).is_some());
    if loops.is_empty() {
        return None;
    }
    let mut rotator = Rotator {
        replay: Replay::light(tree, cx.target, loops),
    };
    rotator.body();
    Some(rotator.replay.new.finish())
}

/// An if that does nothing but leave a loop, or not.
#[derive(Clone, Copy)]
struct Test {
    branch: Inst,
    condition: Value,
    /// The value of the condition that leaves.
    leaves_if: bool,
    exit: Inst,
}

impl Test {
    fn of(tree: &Tree, inst: Inst, target: Scope) -> Option<Self> {
        let scope = tree
            .scope_of(inst)
            .filter(|&scope| tree.scopes[scope].kind == ScopeKind::If)?;
        let [&[then], &[otherwise]] =
            [0, 1].map(|arm| tree.insts(tree.scopes[scope].arms[arm].region))
        else {
            return None;
        };
        let leaves_if = tree.dfg[then].op == Op::Exit(target);
        let (exit, other) = if leaves_if {
            (then, otherwise)
        } else {
            (otherwise, then)
        };
        let is_test =
            (tree.dfg[exit].op, tree.dfg[other].op) == (Op::Exit(target), Op::Exit(scope));
        (is_test && tree.results(scope).is_empty()).then(|| Self {
            branch: inst,
            condition: tree.operands(scope)[0],
            leaves_if,
            exit,
        })
    }
}

/// The body of a loop that can be rotated.
struct Shape<'a> {
    header: &'a [Inst],
    test: Test,
    rest: &'a [Inst],
    repeat: Inst,
}

impl<'a> Shape<'a> {
    fn of(tree: &'a Tree, scope: Scope) -> Option<Self> {
        let data = &tree.scopes[scope];
        if data.kind != ScopeKind::Loop {
            return None;
        }
        let insts = tree.insts(data.arms[0].region);
        let pure = insts
            .iter()
            .take_while(|&&inst| tree.dfg[inst].is_pure())
            .count();
        let (header, after) = insts.split_at(pure);
        let [test, rest @ .., repeat] = after else {
            return None;
        };
        if Test::of(tree, *rest.last()?, scope).is_some() {
            return None;
        }
        let test = Test::of(tree, *test, scope)?;
        is_cheap(&tree.dfg, header, data.params).then_some(Self {
            header,
            test,
            rest,
            repeat: *repeat,
        })
    }
}

/// Whether the part of `header` that depends on `params` is within the budget. The copies of the
/// rest merge.
fn is_cheap(dfg: &Dfg, header: &[Inst], params: ValueRange) -> bool {
    let mut changing = Values::new();
    let mut cost = 0;
    for &inst in header {
        let changes = |arg: &Value| params.position(*arg).is_some() || changing.contains(arg);
        if dfg.args(inst).iter().any(changes) {
            changing.extend(dfg[inst].results.iter());
            cost += u32::from(dfg[inst].op.info().cost).max(1);
            if cost > TEST_BUDGET {
                return false;
            }
        }
    }
    true
}

struct Rotator<'a> {
    replay: Replay<'a>,
}

impl<'a> Rotator<'a> {
    /// Emits one of the copies of the header, which share what does not change.
    fn header(&mut self, scope: Scope, shape: &Shape<'a>) {
        let refolded = std::mem::replace(&mut self.replay.refolds, true);
        self.sequence(shape.header, Some(scope));
        self.replay.refolds = refolded;
    }

    /// Emits an if that runs the test on `params`. One arm exits `target`, or else the if, and
    /// `stay` fills the other.
    fn test(
        &mut self,
        scope: Scope,
        shape: &Shape<'a>,
        params: &[Value],
        target: Option<Scope>,
        stay: impl FnOnce(&mut Self, Scope),
    ) -> Values {
        let Test {
            branch,
            condition,
            leaves_if,
            exit,
        } = shape.test;
        self.replay.bind_all(
            self.replay.old.tree.scopes[scope].params,
            params.iter().copied(),
        );
        self.header(scope, shape);
        self.notes_ahead_of(branch);
        let condition = self.replay.value(condition);
        let results = self.replay.exit_args(exit, scope);
        self.replay.adopt(exit);
        let branch = self.replay.new.begin_if(condition, Hint::None);
        if leaves_if {
            self.replay.new.exit(target.unwrap_or(branch), &results);
            self.replay.new.begin_else();
            stay(self, branch);
        } else {
            stay(self, branch);
            self.replay.new.begin_else();
            self.replay.new.exit(target.unwrap_or(branch), &results);
        }
        self.replay.new.end()
    }

    /// Emits the loop with its test at the bottom, and gives its results.
    fn rotated(&mut self, scope: Scope, shape: &Shape<'a>, initial: &[Value]) -> Values {
        self.replay.begin(scope, initial);
        self.header(scope, shape);
        self.notes_ahead_of(shape.test.branch);
        self.sequence(shape.rest, Some(scope));
        self.notes_ahead_of(shape.repeat);
        if self.replay.new.is_reachable() {
            let next = self
                .replay
                .args_for(shape.repeat, self.replay.old.tree.scopes[scope].params);
            self.test(
                scope,
                shape,
                &next,
                Some(self.replay.old.labels[scope]),
                |_, _| {},
            );
            self.replay.new.repeat(&next);
        }
        self.replay.new.end()
    }
}

impl<'a> Rewrite<'a> for Rotator<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let Some(shape) = Shape::of(tree, scope) else {
            return self.copy_scope(inst, scope);
        };
        let initial = self.replay.scope_args(inst, scope);
        let results = self.test(scope, &shape, &initial, None, |this, entry| {
            this.replay.adopt(inst);
            let results = this.rotated(scope, &shape, &initial);
            this.replay.new.exit(entry, &results);
        });
        self.replay.bind_all(tree.results(scope), results);
    }
}
