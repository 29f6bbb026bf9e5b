//! Which arrays can be promoted, and which of their elements each scope stores.

use std::ops::Range;

use crate::analysis::Liveness;
use crate::entity::Table;
use crate::ir::*;

/// A longer array stays in memory, however it is indexed.
const MAX_ELEMENTS: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Array {
    pub ty: Type,
    pub len: u32,
    first_slot: u32,
}

impl Array {
    pub fn slots(self) -> Range<usize> {
        self.first_slot as usize..(self.first_slot + self.len) as usize
    }

    /// The slot at a constant index, or `None` if that is out of bounds.
    #[inline]
    pub fn slot(self, index: Option<u64>) -> Option<u32> {
        let index = index.unwrap_or(0);
        (index < self.len.into()).then(|| self.first_slot + index as u32)
    }
}

/// What is known of a pointer.
#[derive(Clone, Copy)]
enum Verdict {
    Unseen,
    Pinned,
    /// Its index in `arrays`.
    Promoted(u32),
}

/// The arrays to promote, with their slots numbered in order of declaration.
pub struct Slots {
    verdicts: Table<Value, Verdict>,
    arrays: Vec<Array>,
    pub globals: Vec<(GlobalId, Array)>,
    pub is_empty: bool,
    pub count: u32,
    /// For each scope, a range of `stored`: the slots that it stores and that outlive it.
    scopes: Table<Scope, Range<u32>>,
    stored: Vec<u32>,
}

impl Slots {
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
                let Global {
                    storage,
                    ty,
                    len,
                    record,
                    ..
                } = globals[global];
                (storage == Storage::Private && record.is_none()).then_some((ty, len))
            }
            _ => None,
        };
        let mut slots = Slots {
            verdicts: Table::filled(dfg.value_count(), Verdict::Unseen),
            arrays: Vec::new(),
            globals: Vec::new(),
            count: 0,
            scopes: Table::default(),
            is_empty: true,
            stored: Vec::new(),
        };
        let mut pointers = Vec::new();
        for &(inst, position, pointer) in uses {
            if let Verdict::Unseen = slots.verdicts[pointer]
                && let Some((ty, len)) = shape(pointer)
            {
                slots.verdicts[pointer] = Verdict::Promoted(slots.arrays.len() as u32);
                slots.arrays.push(Array {
                    ty,
                    len,
                    first_slot: 0,
                });
                pointers.push(pointer);
            }
            let is_simple = |Array { ty, len, .. }| {
                let data = &dfg[inst];
                matches!(data.op, Op::Load | Op::Store)
                    && position == 0
                    && data.ty == ty
                    && !data.flags.contains(Flags::VOLATILE)
                    && (len == 1
                        || len <= MAX_ELEMENTS && dfg.is_constant(dfg.args(inst)[1])
                        || is_picked(pointer))
            };
            if !slots.array(pointer).is_some_and(is_simple) {
                slots.verdicts[pointer] = Verdict::Pinned;
            }
        }
        pointers.retain(|&pointer| slots.array(pointer).is_some());
        slots.is_empty = pointers.is_empty();
        pointers.retain(|&pointer| !dfg.is_computed(pointer));
        pointers.sort_unstable();
        for pointer in pointers {
            if let (Def::Global(global), Some(array)) = (dfg.def(pointer), slots.declare(pointer)) {
                slots.globals.push((global, array));
            }
        }
        slots
    }

    /// Gives the variables their slots, and finds which each scope stores. Dead code does not count.
    pub fn number(&mut self, tree: &Tree, live: &Liveness) {
        self.scopes = Table::filled(tree.scopes.len(), 0..0);
        self.scan(tree, live, tree.body, &mut Vec::new());
    }

    /// The array at `pointer`, if it is promoted.
    #[inline]
    pub fn array(&self, pointer: Value) -> Option<Array> {
        match self.verdicts[pointer] {
            Verdict::Promoted(index) => Some(self.arrays[index as usize]),
            Verdict::Unseen | Verdict::Pinned => None,
        }
    }

    fn declare(&mut self, pointer: Value) -> Option<Array> {
        let Verdict::Promoted(index) = self.verdicts[pointer] else {
            return None;
        };
        let array = &mut self.arrays[index as usize];
        array.first_slot = self.count;
        self.count += array.len;
        Some(*array)
    }

    /// Numbers the variables of `region`, and adds the slots that it stores to `stored`.
    fn scan(&mut self, tree: &Tree, live: &Liveness, region: Region, stored: &mut Vec<u32>) {
        let dfg = &tree.dfg;
        for &inst in tree.insts(region) {
            match dfg[inst].op {
                Op::Variable(_) => _ = self.declare(dfg.result(inst)),
                Op::Store if live.needs(inst) => {
                    if let &[pointer, index, _] = dfg.args(inst)
                        && let Some(array) = self.array(pointer)
                        && let Some(slot) = array.slot(dfg.as_bits(index))
                    {
                        stored.push(slot);
                    }
                }
                Op::Scope(scope) => self.scan_scope(tree, live, scope, stored),
                _ => {}
            }
        }
    }

    fn scan_scope(&mut self, tree: &Tree, live: &Liveness, scope: Scope, stored: &mut Vec<u32>) {
        let start = stored.len();
        let outer_slots = self.count;
        for region in tree.regions(scope) {
            self.scan(tree, live, region, stored);
        }
        stored[start..].sort_unstable();
        let first = self.stored.len();
        let distinct = stored[start..].chunk_by(u32::eq).map(|run| run[0]);
        self.stored
            .extend(distinct.take_while(|&slot| slot < outer_slots));
        self.scopes[scope] = first as u32..self.stored.len() as u32;
        stored.truncate(start);
        stored.extend_from_slice(&self.stored[first..]);
    }

    #[inline]
    pub fn stored_in(&self, scope: Scope) -> &[u32] {
        let Range { start, end } = self.scopes[scope];
        &self.stored[start as usize..end as usize]
    }
}
