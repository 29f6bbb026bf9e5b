//! Reads a read-only buffer, or the vertices of a patch, instead of a private array that is only
//! a copy of it.
//!
//! ```text
//! store v[0] = load b[8]
//! store v[1] = load b[24]    =>    x = load b[8 + 16 * i]
//! x = load v[i]
//! ```
//!
//! Copying a struct out of a buffer and then indexing an array in it is common, and private arrays
//! are slow. With its last load gone, the array and the copy are dead. Only pure loads are added,
//! so every op keeps its lanes.

mod elements;
mod words;

use rustc_hash::FxHashMap;

use self::elements::ElementCopy;
use self::words::BufferCopy;
use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Variable) {
        return None;
    }
    let mut copies = FxHashMap::default();
    for (array, filling) in fillings(tree) {
        let words = BufferCopy::of(&tree.dfg, &filling.values, cx).map(Original::Words);
        let elements =
            || ElementCopy::of(&tree.dfg, &filling.values, cx.interface).map(Original::Elements);
        copies.extend(words.or_else(elements).map(|original| (array, original)));
    }
    if copies.is_empty() {
        return None;
    }
    let mut reader = Reader {
        replay: Replay::light(tree, cx.target, tree.insts_with(|op| op == Op::Load)),
        copies,
    };
    reader.body();
    Some(reader.replay.new.finish())
}

/// What an array is a copy of.
enum Original {
    Words(BufferCopy),
    Elements(ElementCopy),
}

/// What is stored in an array, from its first element on, in the region that declares it.
struct Filling {
    region: Region,
    values: Vec<Value>,
}

/// The arrays to which nothing is done but that, and loads.
fn fillings(tree: &Tree) -> FxHashMap<Value, Filling> {
    let dfg = &tree.dfg;
    let placed = || {
        let arms = tree
            .placed_scopes()
            .flat_map(|(scope, _)| tree.regions(scope));
        arms.chain([tree.body])
            .flat_map(|region| tree.insts(region).iter().map(move |&inst| (region, inst)))
    };
    let mut arrays = FxHashMap::default();
    for (region, inst) in placed() {
        if let Op::Variable(_) = dfg[inst].op {
            arrays.insert(
                dfg.result(inst),
                Filling {
                    region,
                    values: Vec::new(),
                },
            );
        }
    }
    for (region, inst) in placed().filter(|&(_, inst)| dfg[inst].may_take_pointers()) {
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Load, _) => {}
            // What is undefined may as well be the copy.
            (Op::Store, &[_, _, value]) if dfg.def(value) == Def::Undef => {}
            (Op::Store, &[array, index, value])
                if let Some(filling) = arrays.get_mut(&array)
                    && filling.region == region
                    && dfg.as_bits(index) == Some(filling.values.len() as u64) =>
            {
                filling.values.push(value)
            }
            (_, args) => {
                for arg in args {
                    if dfg.ty(*arg) == Type::Ptr {
                        arrays.remove(arg);
                    }
                }
            }
        }
    }
    arrays
}

struct Reader<'a> {
    replay: Replay<'a>,
    copies: FxHashMap<Value, Original>,
}

impl Reader<'_> {
    /// Gives `None` for another array, and for a load ahead of the copy, which may not see the
    /// buffer's operands yet.
    fn read_through(&mut self, array: Value, index: Value) -> Option<Value> {
        match self.copies.get(&array)? {
            Original::Words(copy) => copy.read(&mut self.replay, index),
            Original::Elements(copy) => copy.read(&mut self.replay, index),
        }
    }
}

impl<'a> Rewrite<'a> for Reader<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Load, &[array, index]) if let Some(value) = self.read_through(array, index) => {
                self.replay.bind(dfg.result(inst), value);
            }
            _ => self.copy(inst),
        }
    }
}
