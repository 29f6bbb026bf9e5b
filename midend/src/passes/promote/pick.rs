//! Takes short arrays out of memory even though they are read at computed indices.
//!
//! ```text
//! store v[0] = a; store v[1] = b; x = load v[i]    =>    x = select i == 1, b, a
//! ```
//!
//! That is done where it takes no more instructions. No op moves, so each keeps its lanes.

use rustc_hash::FxHashMap;

use super::choice::Choice;
use super::{Promoter, promote};

use crate::ir::*;
use crate::passes::Context;

const MAX_ELEMENTS: u32 = 8;
/// An access computes an address, and then uses it.
const ACCESS_COST: i64 = 2;

pub(in crate::passes) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    if !dfg.has(Opcode::Load) {
        return None;
    }
    let uses = tree.pointer_uses();
    let owns_globals = super::owns_globals(tree, cx);
    let mut savings: FxHashMap<Value, Saving> = FxHashMap::default();
    for &(inst, _, pointer) in &uses {
        let (len, initial_stores) = match dfg.def(pointer) {
            Def::Result(maker) if let Op::Variable(len) = dfg[maker].op => (len, 0),
            Def::Global(id)
                if let global @ Global {
                    storage: Storage::Private,
                    ..
                } = &cx.globals[id]
                    && owns_globals =>
            {
                (global.len, global.init.len() as i64)
            }
            _ => continue,
        };
        if (2..=MAX_ELEMENTS).contains(&len) {
            let new = || Saving {
                insts: ACCESS_COST * initial_stores,
                ..Saving::default()
            };
            savings
                .entry(pointer)
                .or_insert_with(new)
                .add(dfg, inst, len);
        }
    }
    savings.retain(|_, saving| saving.is_picked && !saving.is_pinned && saving.insts >= 0);
    if savings.is_empty() {
        return None;
    }
    let choice = Choice::of(tree, &uses, cx.globals, owns_globals, |array| {
        savings.contains_key(&array)
    });
    let (promoted, _) = promote(tree, cx, &choice);
    Some(promoted)
}

/// What promoting one array would come to.
#[derive(Default)]
struct Saving {
    insts: i64,
    is_picked: bool,
    is_pinned: bool,
}

impl Saving {
    fn add(&mut self, dfg: &Dfg, inst: Inst, len: u32) {
        self.insts += ACCESS_COST;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Load | Op::Store, &[_, index, ..]) if dfg.is_constant(index) => {}
            (Op::Load, _) if dfg[inst].ty.can_be_chosen() => {
                self.is_picked = true;
                // A test and a select for each element but the first.
                self.insts -= 2 * i64::from(len - 1);
            }
            _ => self.is_pinned = true,
        }
    }
}

impl Promoter<'_> {
    /// The element of `array` at the old `index`, or the first if there is none.
    pub(super) fn pick(&mut self, array: LocalRange, index: Value) -> Value {
        let index = self.replay.value(index);
        let new = &mut self.replay.new;
        let elements: Values = array.iter().map(|local| new.get(local)).collect();
        let mut chosen = elements[0];
        for (&element, position) in elements[1..].iter().zip(1..) {
            let is_meant = new.op_imm(Op::ICmp(IntPredicate::Eq), index, position);
            chosen = new.select(is_meant, element, chosen);
        }
        chosen
    }
}
