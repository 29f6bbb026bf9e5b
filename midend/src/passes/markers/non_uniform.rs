//! Finds the handles whose indices are computed from a value that is marked `NonUniform`.
//!
//! Indices depend on little of a body. So the search goes backwards from them first, and the marks
//! then spread forwards along only the edges that it has met.

use rustc_hash::FxHashMap;

use crate::analysis::Edges;
use crate::entity::{Entity, IdSet};
use crate::ir::*;

pub(super) fn handles(tree: &Tree) -> Vec<Inst> {
    let dfg = &tree.dfg;
    let mut handles = Vec::new();
    // An array or a record stands for its contents.
    let mut writes: FxHashMap<Value, Vec<Inst>> = FxHashMap::default();
    for &inst in tree.all_insts() {
        match dfg[inst].op {
            Op::Handle(_) | Op::HeapHandle(_) => handles.push(inst),
            Op::Store | Op::Atomic(_) | Op::CompareExchange => {
                let memory = dfg.pointer_root(dfg.named(inst)[Operand::Pointer]);
                writes.entry(memory).or_default().push(inst);
            }
            _ => {}
        }
    }

    let mut users = Edges::new(dfg.value_count());
    let mut marked = Vec::new();
    let mut seen = IdSet::with_capacity(dfg.value_count());
    let mut work: Vec<Value> = handles.iter().map(|&inst| dfg.result(inst)).collect();
    while let Some(value) = work.pop() {
        if seen.contains(value) {
            continue;
        }
        seen.insert(value);
        let first = work.len();
        match (tree.merged_values(value), dfg.view(value)) {
            (Some(sources), _) => work.extend(sources),
            (None, Some((Op::NonUniform, _))) => marked.push(value.index()),
            (None, Some((_, args))) => work.extend(args),
            (None, None) => {}
        }
        if dfg.ty(value) == Type::Ptr {
            let writes = writes.get(&value).into_iter().flatten();
            work.extend(writes.flat_map(|&write| dfg.args(write)));
        }
        for source in &work[first..] {
            users.add(source.index(), value.index());
        }
    }

    let is_reached = users.reached_from(marked);
    handles.retain(|&inst| is_reached[dfg.result(inst).index()]);
    handles
}
