//! Gives each endless loop a way out that is never taken, if the target needs one.
//!
//! ```text
//! loop { work; repeat }    =>    loop { work; if opaque_zero != 0 { return }; repeat }
//! ```
//!
//! No lane takes it, so every op keeps its lanes.

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::diagnostic::{Diagnostic, Warning};
use crate::ir::*;
use crate::math;

/// The loops that nothing leaves, by the instructions that run them.
pub(crate) fn endless_loops(tree: &Tree) -> impl Iterator<Item = Inst> {
    let loops = tree
        .placed_scopes()
        .filter(|(_, data)| data.kind == ScopeKind::Loop && data.exits.is_empty());
    loops
        .filter(|&(scope, _)| !tree.is_escaped(scope))
        .filter_map(|(_, data)| data.inst)
}

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let loops: Vec<Inst> = endless_loops(tree).collect();
    if let Some(&first) = loops.first() {
        cx.diagnostics.push(Diagnostic::warning(
            Warning::EndlessLoop,
            tree.dfg[first].span,
            "this loop never ends",
        ));
    }
    if loops.is_empty() || !cx.target.needs_loop_exits {
        return None;
    }
    let loops = loops
        .into_iter()
        .filter_map(|inst| tree.scope_of(inst))
        .collect();
    let mut opener = Opener {
        replay: Replay::thorough(tree, cx.target),
        loops,
        results: cx.results,
    };
    opener.body();
    Some(opener.replay.new.finish())
}

struct Opener<'a> {
    replay: Replay<'a>,
    loops: rustc_hash::FxHashSet<Scope>,
    results: &'a [Type],
}

impl<'a> Rewrite<'a> for Opener<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        if parent.is_some_and(|parent| self.loops.contains(&parent)) {
            let new = &mut self.replay.new;
            let zero = new.op(Op::OpaqueZero, &[]);
            let never = math::is_nonzero(new, zero);
            let results: Values = self.results.iter().map(|&ty| new.undef(ty)).collect();
            new.begin_if(never, Hint::Branch);
            new.ret(&results);
            new.end();
        }
        let args = self.terminator_args(inst, parent);
        self.replay.emit(inst, &args);
    }
}
