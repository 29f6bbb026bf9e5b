//! Drops the stores to arrays that no load can see.
//!
//! ```text
//! store v[0] = a; store v[0] = b    =>    store v[0] = b
//! ```
//!
//! One to a variable goes if the same straight run of code stores there again before it reads the
//! array. One to groupshared memory goes if the shader never reads that array, as with the unused
//! members of a struct. Nothing moves, so every op keeps its lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Store) {
        return None;
    }
    let mut unseen = if tree.dfg.has(Opcode::Variable) {
        overwritten(tree)
    } else {
        FxHashSet::default()
    };
    let is_whole_shader = cx.linkage == Linkage::Entry
        && !cx.interface.is_library()
        && cx
            .functions
            .values()
            .filter(|function| function.body.is_some())
            .count()
            == 1;
    if is_whole_shader {
        unseen.extend(never_read(tree));
    }
    if unseen.is_empty() {
        return None;
    }
    let mut sweeper = Sweeper {
        replay: Replay::light(tree, cx.target, unseen.iter().copied()),
        unseen,
    };
    sweeper.body();
    Some(sweeper.replay.new.finish())
}

/// The array and the index of a store that may be dropped.
fn plain_store(dfg: &Dfg, inst: Inst) -> Option<(Value, Value)> {
    match *dfg.args(inst) {
        [array, index, _]
            if dfg[inst].op == Op::Store && !dfg[inst].flags.contains(Flags::VOLATILE) =>
        {
            Some((array, index))
        }
        _ => None,
    }
}

fn overwritten(tree: &Tree) -> FxHashSet<Inst> {
    let dfg = &tree.dfg;
    let mut found = FxHashSet::default();
    // For each variable, the latest store at each index, until something may have seen it.
    let mut latest: FxHashMap<Value, FxHashMap<Value, Inst>> = FxHashMap::default();
    // Each region is consecutive in this list, and ends in a terminator.
    for &inst in tree.all_insts() {
        let op = dfg[inst].op;
        if op.info().is_pure && !dfg[inst].may_take_pointers() {
            continue;
        }
        if let Some((array, index)) = plain_store(dfg, inst)
            && matches!(dfg.view(array), Some((Op::Variable(_), _)))
        {
            found.extend(latest.entry(array).or_default().insert(index, inst));
        } else if latest.is_empty() {
            continue;
        } else if op.info().terminator || matches!(op, Op::Scope(_)) {
            latest = FxHashMap::default();
        } else if let (Op::Load, [array, _]) = (op, dfg.args(inst))
            && matches!(dfg.view(*array), Some((Op::Variable(_), _)))
        {
            latest.remove(array);
        } else if dfg
            .pointer_args(inst)
            .any(|(_, pointer)| dfg.is_computed(pointer))
        {
            // It may be any of them.
            latest = FxHashMap::default();
        }
    }
    found
}

fn never_read(tree: &Tree) -> Vec<Inst> {
    let dfg = &tree.dfg;
    let mut stores = Vec::new();
    let mut read = FxHashSet::default();
    for (inst, _, pointer) in tree.pointer_uses() {
        match plain_store(dfg, inst) {
            Some((array, _)) if array == pointer && matches!(dfg.def(array), Def::Global(_)) => {
                stores.push(inst)
            }
            _ => _ = read.insert(pointer),
        }
    }
    stores.retain(|&store| !read.contains(&dfg.args(store)[0]));
    stores
}

struct Sweeper<'a> {
    replay: Replay<'a>,
    unseen: FxHashSet<Inst>,
}

impl<'a> Rewrite<'a> for Sweeper<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        if !self.unseen.contains(&inst) {
            self.copy(inst);
        }
    }
}
