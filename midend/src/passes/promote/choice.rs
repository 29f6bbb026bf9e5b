//! Which arrays can be promoted.

use crate::entity::Table;
use crate::ir::*;

/// A longer array stays in memory, however it is indexed.
const MAX_ELEMENTS: u32 = 1 << 16;

/// What is known of a pointer.
#[derive(Clone, Copy)]
enum Verdict {
    Unseen,
    Pinned,
    /// Its number among the arrays that were ever thought fit.
    Promoted(u32),
}

/// The arrays to promote.
pub struct Choice {
    verdicts: Table<Value, Verdict>,
    /// Those that were ever thought fit.
    candidates: Vec<Value>,
    /// Each instruction that makes or takes a pointer.
    pub changed: Vec<Inst>,
}

impl Choice {
    /// `uses` are the [`pointer_uses`](Tree::pointer_uses) of `tree`. An array that `is_picked` is
    /// promoted even if it is loaded at computed indices.
    pub fn of(
        tree: &Tree,
        uses: &[(Inst, usize, Value)],
        globals: &Table<GlobalId, Global>,
        owns_globals: bool,
        is_picked: impl Fn(Value) -> bool,
    ) -> Self {
        let dfg = &tree.dfg;
        let shape = |pointer: Value| match dfg.def(pointer) {
            Def::Result(inst) if let Op::Variable(len) = dfg[inst].op => Some((dfg[inst].ty, len)),
            Def::Global(global) if owns_globals => {
                let global = &globals[global];
                let is_plain = global.storage == Storage::Private && global.record.is_none();
                is_plain.then_some((global.ty, global.len))
            }
            _ => None,
        };
        let mut verdicts = Table::filled(dfg.value_count(), Verdict::Unseen);
        let mut candidates = Vec::new();
        for &(inst, position, pointer) in uses {
            let is_simple = |(ty, len)| {
                let data = &dfg[inst];
                matches!(data.op, Op::Load | Op::Store)
                    && position == 0
                    && data.ty == ty
                    && !data.flags.contains(Flags::VOLATILE)
                    && (len == 1
                        || len <= MAX_ELEMENTS && dfg.is_constant(dfg.args(inst)[1])
                        || is_picked(pointer))
            };
            if !shape(pointer).is_some_and(is_simple) {
                verdicts[pointer] = Verdict::Pinned;
            } else if let Verdict::Unseen = verdicts[pointer] {
                verdicts[pointer] = Verdict::Promoted(candidates.len() as u32);
                candidates.push(pointer);
            }
        }
        Self {
            verdicts,
            candidates,
            changed: tree.makers_and_users(uses).collect(),
        }
    }

    /// A number below [`bound`](Self::bound) for the array at `pointer`, if it is promoted.
    #[inline]
    pub fn number(&self, pointer: Value) -> Option<usize> {
        match self.verdicts[pointer] {
            Verdict::Promoted(number) => Some(number as usize),
            Verdict::Unseen | Verdict::Pinned => None,
        }
    }

    pub fn bound(&self) -> usize {
        self.candidates.len()
    }

    /// The pointer of each array that is promoted.
    pub fn arrays(&self) -> impl Iterator<Item = Value> {
        let candidates = self.candidates.iter().copied();
        candidates.filter(|&pointer| self.number(pointer).is_some())
    }
}
