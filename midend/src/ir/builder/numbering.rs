//! The table in which the builder looks for an instruction's twin.
//!
//! Each pass enters nearly every instruction, and finds few. Nothing is ever removed. For that,
//! plain linear probing takes a third of the work of a general hash table.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::entity::Entity;
use crate::ir::{Dfg, Inst, Op, Type, Value};

/// The latest instruction for each computation.
pub(super) struct Numbering {
    /// A hash, which is odd, and an instruction's index. A free slot is all zeros. The length is a
    /// power of two.
    slots: Vec<(u32, u32)>,
    /// How many more slots may be taken.
    room: usize,
}

impl Numbering {
    pub fn with_capacity(insts: usize) -> Self {
        let len = if insts == 0 {
            0
        } else {
            (insts + insts / 2 + 1).next_power_of_two()
        };
        Self {
            slots: vec![(0, 0); len],
            room: len * 2 / 3,
        }
    }

    /// The entry for a computation, among the instructions of `dfg`.
    #[inline(always)]
    pub fn entry(&mut self, dfg: &Dfg, op: Op, ty: Type, args: &[Value]) -> Entry<'_> {
        if self.room == 0 {
            self.grow();
        }
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        for arg in args {
            arg.hash(&mut hasher);
        }
        let hash = hasher.finish() as u32 | 1;
        let mut slot = self.probe(hash, hash as usize >> 1);
        while let (1.., inst) = self.slots[slot]
            && let inst = Inst::new(inst as usize)
            && (dfg[inst].op != op || dfg[inst].ty != ty || dfg.args(inst) != args)
        {
            slot = self.probe(hash, slot + 1);
        }
        Entry {
            slot: &mut self.slots[slot],
            room: &mut self.room,
            hash,
        }
    }

    /// The first slot from `start` on that is free or has `hash`.
    #[inline(always)]
    fn probe(&self, hash: u32, start: usize) -> usize {
        let mut slot = start;
        loop {
            slot &= self.slots.len() - 1;
            if self.slots[slot].0 == 0 || self.slots[slot].0 == hash {
                return slot;
            }
            slot += 1;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = Self::with_capacity(self.slots.len().max(8) * 2);
        for (hash, inst) in std::mem::replace(self, larger).slots {
            if hash != 0 {
                let slot = self.probe(0, hash as usize >> 1);
                self.slots[slot] = (hash, inst);
                self.room -= 1;
            }
        }
    }
}

/// The place of one computation in a [`Numbering`].
pub(super) struct Entry<'a> {
    slot: &'a mut (u32, u32),
    room: &'a mut usize,
    hash: u32,
}

impl Entry<'_> {
    #[inline]
    pub fn get(&self) -> Option<Inst> {
        let (hash, inst) = *self.slot;
        (hash != 0).then(|| Inst::new(inst as usize))
    }

    #[inline]
    pub fn set(self, inst: Inst) {
        *self.room -= usize::from(self.slot.0 == 0);
        *self.slot = (self.hash, inst.index() as u32);
    }
}
