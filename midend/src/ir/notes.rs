//! Notes for debuggers, of where each variable is held from some point of a body on.
//!
//! They are no instructions, they keep nothing alive and they make no values. So no pass can decide
//! anything by them, and a body has the same code with them as without. The exception is a body
//! with [`Op::Step`](super::Op::Step), which always has its notes and keeps their values.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Def, Dfg, Inst, Type, Value};
use crate::debug::SlotId;

/// A value that a note refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held {
    /// A result or a parameter.
    Computed(Value),
    /// A constant or a global, which the body may have no value for.
    Fixed(Type, Def),
    /// One that is undefined, or that the code does not need.
    Unknown,
}

impl Held {
    /// `value`, for a note.
    pub fn of(dfg: &Dfg, value: Value) -> Self {
        match dfg.def(value) {
            Def::Result(_) | Def::Param => Self::Computed(value),
            def @ (Def::Const(_) | Def::Global(_)) => Self::Fixed(dfg.ty(value), def),
            Def::Undef | Def::Absent => Self::Unknown,
        }
    }

    /// The value that it is in `dfg`, if there is one.
    pub fn value_in(self, dfg: &Dfg) -> Option<Value> {
        match self {
            Self::Computed(value) => Some(value),
            Self::Fixed(ty, def) => dfg.interned(ty, def),
            Self::Unknown => None,
        }
    }
}

/// Where some scalars of a variable are from now on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Note {
    /// Whose they are.
    pub slot: SlotId,
    /// The first of them, among the slot's.
    pub scalar: u32,
    /// The value of that one, or with a `run` the array that holds them.
    pub held: Held,
    /// Where they are in that array. If the array is unknown, they have left the one they were in.
    pub run: Option<Run>,
}

/// Consecutive elements of an array, which hold evenly spaced scalars of a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// The first element.
    pub start: u32,
    /// How many there are.
    pub len: u32,
    /// The scalars from that in one element to that in the next.
    pub step: u32,
}

impl Note {
    /// That one scalar has this value.
    pub fn of_value(slot: SlotId, scalar: u32, held: Held) -> Self {
        Self {
            slot,
            scalar,
            held,
            run: None,
        }
    }

    /// Replaces its value, if that is computed.
    pub fn map_value(&mut self, replace: impl FnOnce(Value) -> Value) {
        if let Held::Computed(value) = &mut self.held {
            *value = replace(*value);
        }
    }
}

/// The notes of a tree.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Those of one instruction are consecutive.
    list: Vec<Note>,
    /// Those that take effect just ahead of each instruction.
    ahead: FxHashMap<Inst, Range<usize>>,
    /// The notes from here on wait for the next instruction.
    first_loose: usize,
}

impl Notes {
    /// Whether the tree has none, as is usual.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Those that take effect just ahead of `inst`.
    pub fn ahead_of(&self, inst: Inst) -> &[Note] {
        self.ahead
            .get(&inst)
            .map_or(&[], |range| &self.list[range.clone()])
    }

    pub(super) fn push(&mut self, note: Note) {
        self.list.push(note);
    }

    /// Takes the notes that wait for an instruction.
    #[inline]
    pub(super) fn take_loose(&mut self) -> Range<usize> {
        let end = self.list.len();
        std::mem::replace(&mut self.first_loose, end)..end
    }

    /// Puts `notes` ahead of `inst`, and of any that it has, which must be the next in the list.
    #[inline]
    pub(super) fn attach(&mut self, notes: Range<usize>, inst: Inst) {
        if !notes.is_empty() {
            self.extend_range(notes, inst);
        }
    }

    #[cold]
    fn extend_range(&mut self, notes: Range<usize>, inst: Inst) {
        self.ahead.entry(inst).or_insert(notes.clone()).start = notes.start;
    }

    /// Has the notes of the latest instruction, which is being taken back, wait for the next.
    pub(super) fn detach(&mut self, inst: Inst) {
        if !self.is_empty()
            && let Some(notes) = self.ahead.remove(&inst)
        {
            self.first_loose = notes.start;
        }
    }

    /// Has `notes` wait for the next instruction, and forgets all that came after them.
    pub(super) fn rewind(&mut self, notes: Range<usize>) {
        self.list.truncate(notes.end);
        self.first_loose = notes.start;
    }

    /// Puts `notes` ahead of those that an earlier instruction has. None may be waiting.
    pub(super) fn put_first(&mut self, notes: impl Iterator<Item = Note>, inst: Inst) {
        let start = self.list.len();
        self.list.extend(notes);
        if let Some(others) = self.ahead.remove(&inst) {
            self.list.extend_from_within(others);
        }
        self.first_loose = self.list.len();
        self.attach(start..self.list.len(), inst);
    }

    /// Every note, to change its value.
    pub(super) fn all_mut(&mut self) -> &mut [Note] {
        &mut self.list
    }
}
