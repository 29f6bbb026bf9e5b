//! Turns the `Precise` and `NonUniform` markers into flags.
//!
//! ```text
//! d = a - b                                      d = a - b !precise
//! r = if d > 0 { exit 1 } else { exit 2 }   =>   r = if d > 0 !precise { exit 1 } else { exit 2 }
//! precise r
//! ```
//!
//! `precise` spreads backwards: to everything that a marked value is computed from, and to the
//! conditions that choose it. `NonUniformResourceIndex` spreads forwards, to each handle whose
//! index is computed from a marked value. Only flags change, so every op keeps its lanes.

mod non_uniform;
mod precise;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::entity::Table;
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    if !dfg.has(Opcode::Precise) && !dfg.has(Opcode::NonUniform) {
        return None;
    }
    let mut changed = tree.insts_with(|op| matches!(op, Op::Precise | Op::NonUniform));
    let mut flags = Table::filled(dfg.inst_count(), Flags::empty());
    let mut add = |insts: Vec<Inst>, flag| {
        for &inst in &insts {
            flags[inst] |= flag;
        }
        changed.extend(insts);
    };
    if dfg.has(Opcode::Precise) {
        add(precise::insts(tree), Flags::PRECISE);
    }
    if dfg.has(Opcode::NonUniform) {
        add(non_uniform::handles(tree), Flags::NON_UNIFORM);
    }
    let mut flagger = Flagger {
        replay: Replay::light(tree, cx.target, changed),
        flags,
    };
    flagger.body();
    Some(flagger.replay.new.finish())
}

struct Flagger<'a> {
    replay: Replay<'a>,
    /// Those that each instruction gains.
    flags: Table<Inst, Flags>,
}

impl<'a> Rewrite<'a> for Flagger<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        match dfg[inst].op {
            Op::Precise => {}
            Op::NonUniform => {
                let value = self.replay.value(dfg.args(inst)[0]);
                self.replay.bind(dfg.result(inst), value);
            }
            _ => {
                self.replay.new.flags |= self.flags[inst];
                self.copy(inst);
            }
        }
    }
}
