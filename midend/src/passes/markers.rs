//! Turns the `Precise` and `NonUniform` markers into flags.
//!
//! `precise` spreads backwards, to everything that a marked value is computed from, and
//! `NonUniformResourceIndex` forwards, to each handle whose index is computed from a marked value.

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::entity::Table;
use crate::ir::{Flags, Inst, Op, Tree, Value};

pub(super) fn run(tree: &Tree, _: &mut Context) -> Option<Tree> {
    if !tree.has_op(|op| matches!(op, Op::Precise | Op::NonUniform)) {
        return None;
    }
    let edges = data_flow(tree);
    let precise = spread(tree, Op::Precise, edges.iter().map(|&(from, to)| (to, from)));
    let non_uniform = spread(tree, Op::NonUniform, edges.iter().copied());
    let mut flagger = Flagger { replay: Replay::new(tree), precise, non_uniform };
    flagger.body();
    Some(flagger.replay.new.finish())
}

/// Each pair of values where the second is computed from the first. An array stands for its contents.
fn data_flow(tree: &Tree) -> Vec<(Value, Value)> {
    let dfg = &tree.dfg;
    let mut edges = Vec::new();
    for &inst in tree.all_insts() {
        let (results, args) = (dfg[inst].results, dfg.args(inst));
        match dfg[inst].op {
            Op::Store => edges.push((args[2], args[0])),
            Op::Scope(scope) => {
                for merged in results.iter().chain(tree.scopes[scope].params.iter()) {
                    edges.extend(tree.merged_values(merged).into_iter().flatten().map(|from| (from, merged)));
                }
            }
            _ => edges.extend(results.iter().flat_map(|result| args.iter().map(move |&arg| (arg, result)))),
        }
    }
    edges
}

/// The values that `edges` lead to from the results of `marker` ops.
fn spread(tree: &Tree, marker: Op, edges: impl Iterator<Item = (Value, Value)>) -> Table<Value, bool> {
    let dfg = &tree.dfg;
    let mut reached = Table::filled(dfg.value_count(), false);
    let markers = tree.all_insts().iter().filter(|&&inst| dfg[inst].op == marker);
    let mut work: Vec<Value> = markers.map(|&inst| dfg.result(inst)).collect();
    if work.is_empty() {
        return reached;
    }
    let mut next: FxHashMap<Value, smallvec::SmallVec<[Value; 4]>> = FxHashMap::default();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut reached[value], true) {
            work.extend(next.get(&value).into_iter().flatten());
        }
    }
    reached
}

struct Flagger<'a> {
    replay: Replay<'a>,
    precise: Table<Value, bool>,
    non_uniform: Table<Value, bool>,
}

impl<'a> Rewrite<'a> for Flagger<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        match dfg[inst].op {
            Op::Precise | Op::NonUniform => {
                let value = self.replay.value(dfg.args(inst)[0]);
                return self.replay.bind(dfg.result(inst), value);
            }
            Op::Handle(_) | Op::HeapHandle(_) if self.non_uniform[dfg.result(inst)] => {
                self.replay.new.flags |= Flags::NON_UNIFORM;
            }
            _ if dfg[inst].results.iter().any(|result| self.precise[result]) => {
                self.replay.new.flags |= Flags::PRECISE;
            }
            _ => {}
        }
        self.copy(inst);
    }
}
