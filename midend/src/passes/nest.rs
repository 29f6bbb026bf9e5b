//! Turns the exits that need no guard into plain nesting.
//!
//! ```text
//! r = block { if c { exit r(a) }          r = if c { exit r(a) }
//!             rest; exit r(b) }      =>       else { rest; exit r(b) }
//! ```
//!
//! Where lanes skip past a scope's end, what follows the scope moves to its exits: any code to its
//! only exit, a lone terminator to all of them. Nothing is copied but that terminator. The lanes at
//! a scope's only exit are the lanes after its end, so each op keeps its lanes. Returns count as
//! exits from a block round the whole body.

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Summaries;
use crate::entity::Table;
use crate::ir::*;

/// Code stops moving inwards at this depth, which bounds the recursion.
const MAX_NESTING: usize = 4096;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let summaries = tree.summaries();
    let skipped =
        tree.scope_insts(|scope| summaries[scope].outermost_skip < summaries[scope].depth);
    if skipped.is_empty() {
        return None;
    }

    let mut replay = Replay::of_live_code(tree, cx.target, skipped);
    let root = replay.new.begin_block();
    let continuations = Table::filled(tree.scopes.len(), None);
    let mut nester = Nester {
        replay,
        summaries,
        continuations,
        root,
        tail: Some((None, root)),
        depth: 0,
    };
    nester.body();
    let results = nester.replay.new.end();
    nester.replay.new.ret(&results);
    Some(nester.replay.new.finish())
}

/// The old scope that an exit names, or `None` for a return.
type Destination = Option<Scope>;

/// What followed a scope, and now replaces each exit from it.
#[derive(Clone, Copy)]
struct Continuation<'a> {
    insts: &'a [Inst],
    /// Where it leads, if it is nothing but a jump.
    jump: Option<Destination>,
}

struct Nester<'a> {
    replay: Replay<'a>,
    summaries: &'a Summaries,
    continuations: Table<Scope, Option<Continuation<'a>>>,
    root: Scope,
    /// Where lanes get, with no code on the way, if they exit the innermost new scope.
    tail: Option<(Destination, Scope)>,
    depth: usize,
}

impl<'a> Nester<'a> {
    fn label(&mut self, target: Destination) -> &mut Scope {
        target.map_or(&mut self.root, |scope| &mut self.replay.old.labels[scope])
    }

    fn exit(&mut self, target: Destination, args: &[Value]) {
        let label = match self.tail {
            Some((tail, innermost)) if tail == target => innermost,
            _ => *self.label(target),
        };
        self.replay.new.exit(label, args);
    }

    /// `rest` as a continuation of `scope`, if it can move there and that helps.
    fn continuation(&self, scope: Scope, rest: &'a [Inst]) -> Option<Continuation<'a>> {
        let tree = self.replay.old.tree;
        let summary = &self.summaries[scope];
        let data = &tree.scopes[scope];
        let (tail, _) = self.tail?;
        if summary.outermost_skip >= summary.depth || self.depth >= MAX_NESTING {
            return None;
        }
        let next = rest
            .iter()
            .find(|&&inst| self.replay.old.live.needs(inst))?;
        let jump = match tree.dfg[*next].op {
            Op::Return => Some(None),
            Op::Exit(target) => self.continuations[target]
                .map_or(Some(Some(target)), |continuation| continuation.jump),
            _ => None,
        };
        let fits = match data.exits[..] {
            [] => true,
            _ if data.kind == ScopeKind::Loop => jump == Some(tail),
            [only]
                if tree
                    .regions(scope)
                    .any(|region| tree.terminator(region) == only) =>
            {
                true
            }
            _ => jump.is_some(),
        };
        fits.then_some(Continuation { insts: rest, jump })
    }

    fn nest(&mut self, inst: Inst, scope: Scope) {
        let args = self.replay.scope_args(inst, scope);
        self.replay.begin(scope, &args);
        let label = self.replay.old.labels[scope];
        let outer = self.tail;
        let inherited = self.continuations[scope]
            .and(outer)
            .map(|(target, _)| target);
        self.depth += 1;
        if self.replay.old.tree.scopes[scope].kind != ScopeKind::Loop {
            self.tail = Some((inherited.unwrap_or(Some(scope)), label));
            self.arms(scope);
        } else if let Some(target) = inherited {
            // Nothing lies between the loop's end and the target, so every exit to it is a `break`.
            self.tail = None;
            let own = std::mem::replace(self.label(target), label);
            self.arms(scope);
            *self.label(target) = own;
        } else {
            self.tail = None;
            self.arms(scope);
        }
        self.depth -= 1;
        self.tail = outer;
        match inherited {
            Some(target) => {
                let results = self.replay.new.end();
                self.exit(target, &results);
            }
            None => _ = self.replay.end(scope),
        }
    }
}

impl<'a> Rewrite<'a> for Nester<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn sequence(&mut self, mut insts: &'a [Inst], parent: Option<Scope>) {
        let tree = self.replay.old.tree;
        while let Some(&inst) = insts.first()
            && self.replay.new.is_reachable()
        {
            self.notes_ahead_of(inst);
            let kept = self.keep(insts);
            insts = &insts[kept.max(1)..];
            if kept > 0 || !self.replay.old.live.needs(inst) {
                continue;
            }
            self.replay.adopt(inst);
            match tree.dfg[inst].op {
                Op::Scope(scope) => {
                    self.continuations[scope] = self.continuation(scope, insts);
                    self.nest(inst, scope);
                    if self.continuations[scope].is_some() {
                        return;
                    }
                }
                Op::Exit(scope) => {
                    let args = self.replay.exit_args(inst, scope);
                    let Some(continuation) = self.continuations[scope] else {
                        return self.exit(Some(scope), &args);
                    };
                    self.replay.bind_all(tree.results(scope), args);
                    self.sequence(continuation.insts, None);
                }
                Op::Return => {
                    let args = self.replay.args(inst);
                    self.exit(None, &args);
                }
                Op::Repeat | Op::Unreachable => self.terminator(inst, parent),
                _ => self.copy(inst),
            }
        }
    }
}
