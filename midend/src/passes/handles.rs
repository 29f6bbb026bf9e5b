//! Makes every handle come straight from a `Handle` op, so that the back end knows each op's
//! resource.
//!
//! ```text
//! h = select c, textures[i], textures[j]    =>    sample textures[select c, i, j]
//! sample h
//! ```
//!
//! Handles that meet in a select, a scope or a variable form a web. If they all index one range,
//! the web carries indices instead, and each use makes its handle afresh. Otherwise it is an error.
//! Each use stays where it is, so every op keeps its lanes.

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Liveness;
use crate::diagnostic::Diagnostic;
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    let is_indirect = |&value: &Value| {
        dfg.ty(value) == Type::Handle
            && !matches!(
                dfg.view(value),
                Some((
                    Op::Handle(_) | Op::HeapHandle(_) | Op::AddressHandle(_) | Op::Call(_),
                    _
                ))
            )
            && tree.params.position(value).is_none()
    };
    // Most bodies have no such value at all, which is quicker to see.
    let is_used = |inst: &Inst| dfg.args(*inst).iter().any(is_indirect);
    if !dfg.values().any(|value| is_indirect(&value)) || !tree.all_insts().iter().any(is_used) {
        return None;
    }
    let replay = Replay::thorough(tree, cx.target);
    let webs = Webs::of(tree, replay.old.live);
    let mut indexer = Indexer {
        replay,
        webs,
        errors: Vec::new(),
    };
    indexer.body();
    cx.diagnostics.append(&mut indexer.errors);
    Some(indexer.replay.new.finish())
}

/// What the handles of a web index.
#[derive(Clone, Copy, PartialEq)]
enum Range {
    Unknown,
    One(Op),
    Several,
}

/// A union-find over handles and the variables that hold them.
#[derive(Default)]
struct Webs {
    parents: FxHashMap<Value, Value>,
    ranges: FxHashMap<Value, Range>,
}

impl Webs {
    fn of(tree: &Tree, live: &Liveness) -> Self {
        let dfg = &tree.dfg;
        let mut links = Vec::new();
        for &inst in tree.all_insts().iter().filter(|&&inst| live.needs(inst)) {
            let data = &dfg[inst];
            match (data.op, dfg.args(inst)) {
                (Op::Scope(scope), _) => {
                    let merged = data.results.iter().chain(tree.scopes[scope].params.iter());
                    for value in merged {
                        if dfg.ty(value) == Type::Handle && live.is_used(value) {
                            for from in tree.merged_values(value).into_iter().flatten() {
                                links.push((value, from));
                            }
                        }
                    }
                }
                _ if data.ty != Type::Handle => {}
                (Op::Select, &[_, a, b]) => {
                    links.extend([(dfg.result(inst), a), (dfg.result(inst), b)])
                }
                (Op::Load, &[array, _]) => links.push((dfg.result(inst), array)),
                (Op::Store, &[array, _, value]) => links.push((array, value)),
                _ => {}
            }
        }
        links.retain(|&(_, from)| dfg.def(from) != Def::Undef);

        let mut webs = Webs::default();
        for &(value, from) in &links {
            let a = webs.root(value);
            let b = webs.root(from);
            if a != b {
                webs.parents.insert(b, a);
            }
        }
        for &(_, from) in &links {
            let source = match dfg.view(from) {
                Some((op @ (Op::Handle(_) | Op::HeapHandle(_)), _)) => Range::One(op),
                _ if is_foreign(tree, from) => Range::Several,
                _ => continue,
            };
            let root = webs.root(from);
            let range = webs.ranges.entry(root).or_insert(source);
            if *range != source {
                *range = Range::Several;
            }
        }
        webs
    }

    fn root(&mut self, mut value: Value) -> Value {
        while let Some(&parent) = self.parents.get(&value) {
            if let Some(&grandparent) = self.parents.get(&parent) {
                self.parents.insert(value, grandparent);
            }
            value = parent;
        }
        value
    }

    fn range(&mut self, value: Value) -> Range {
        let root = self.root(value);
        self.ranges.get(&root).copied().unwrap_or(Range::Unknown)
    }
}

/// Whether another function made this handle.
fn is_foreign(tree: &Tree, handle: Value) -> bool {
    tree.params.position(handle).is_some()
        || matches!(tree.dfg.view(handle), Some((Op::Call(_), _)))
}

struct Indexer<'a> {
    replay: Replay<'a>,
    webs: Webs,
    errors: Vec<Diagnostic>,
}

impl Indexer<'_> {
    /// Replaces each handle among new values with its index.
    fn replace_with_indices(&mut self, values: &mut [Value]) {
        let new = &mut self.replay.new;
        for value in values {
            if new.ty(*value) == Type::Handle {
                *value = match new.dfg().view(*value) {
                    Some((Op::Handle(_) | Op::HeapHandle(_), &[index])) => index,
                    _ => new.undef(Type::I32),
                };
            }
        }
    }

    /// The new operands of an op that needs real handles.
    fn args_with_handles(&mut self, inst: Inst) -> Values {
        let dfg = &self.replay.old.tree.dfg;
        let mut args = self.replay.args(inst);
        for (arg, &old) in args.iter_mut().zip(dfg.args(inst)) {
            if dfg.ty(old) != Type::Handle
                || self.replay.new.ty(*arg) == Type::Handle && dfg.def(old) != Def::Undef
            {
                continue;
            }
            let problem = match self.webs.range(old) {
                Range::One(op) => {
                    // Lanes may have come here by different paths.
                    self.replay.new.flags = Flags::NON_UNIFORM;
                    *arg = self.replay.new.op(op, &[*arg]);
                    self.replay.adopt(inst);
                    continue;
                }
                Range::Several => {
                    "this resource is not guaranteed to be one global resource or array of \
                     resources"
                }
                Range::Unknown => "this resource is used before anything is assigned to it",
            };
            self.errors.push(Diagnostic::error(dfg[inst].span, problem));
            *arg = self.replay.new.undef(Type::Handle);
        }
        args
    }
}

impl<'a> Rewrite<'a> for Indexer<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.replay.old.tree.dfg[inst];
        if data.ty == Type::Handle {
            let mut args = self.replay.args(inst);
            self.replace_with_indices(&mut args);
            let results = self.replay.new.emit_as(data.op, Type::I32, &args);
            self.replay.bind_all(data.results, results);
        } else {
            let args = self.args_with_handles(inst);
            self.replay.emit(inst, &args);
        }
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let mut args = self.replay.scope_args(inst, scope);
        self.replace_with_indices(&mut args);
        self.replay.begin(scope, &args);
        self.arms(scope);
        self.replay.end(scope);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let args = if self.replay.old.tree.dfg[inst].op == Op::Return {
            self.args_with_handles(inst)
        } else {
            let mut args = self.terminator_args(inst, parent);
            self.replace_with_indices(&mut args);
            args
        };
        self.replay.emit(inst, &args);
    }
}
