//! Tells debuggers of each value that a [`Local`] takes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::*;
use crate::debug::SlotId;

/// A scalar of a source variable: its slot there, and its number in that.
type Scalar = (SlotId, u32);

/// The source's variables that locals stand for. One local stands for several while a parameter is
/// another name for its argument.
#[derive(Default)]
pub(super) struct Watchers {
    of_local: FxHashMap<Local, SmallVec<[Scalar; 2]>>,
    local_of: FxHashMap<Scalar, Local>,
}

impl Watchers {
    fn notes(&self, local: Local, held: Held) -> impl Iterator<Item = Note> {
        let scalars = self.of_local.get(&local).into_iter().flatten();
        scalars.map(move |&(slot, scalar)| Note::of_value(slot, scalar, held))
    }
}

impl Builder {
    /// Notes that a scalar of a source variable has the value of `local`, now and whenever that
    /// changes.
    pub fn watch(&mut self, slot: SlotId, scalar: u32, local: Local) {
        self.unwatch(slot, scalar);
        self.watchers.local_of.insert((slot, scalar), local);
        let scalars = self.watchers.of_local.entry(local).or_default();
        scalars.push((slot, scalar));

        // Notes make no values, except in a body that always has them.
        let value = if self.dfg().has(Opcode::Step) {
            Some(self.get(local))
        } else {
            self.peek(local)
        };
        let held = value.map_or(Held::Unknown, |value| Held::of(self.dfg(), value));
        self.note(Note::of_value(slot, scalar, held));
    }

    /// Ends what [`watch`](Self::watch) began.
    pub fn unwatch(&mut self, slot: SlotId, scalar: u32) {
        if let Some(local) = self.watchers.local_of.remove(&(slot, scalar)) {
            let scalars = self.watchers.of_local.entry(local).or_default();
            scalars.retain(|other| *other != (slot, scalar));
        }
    }

    /// Notes that `local` holds `value` from here on.
    #[inline]
    pub(super) fn tell_watchers(&mut self, local: Local, value: Value) {
        if !self.watchers.local_of.is_empty() {
            self.note_local(local, value);
        }
    }

    #[cold]
    fn note_local(&mut self, local: Local, value: Value) {
        let held = Held::of(self.dfg(), value);
        for note in self.watchers.notes(local, held) {
            self.tree.notes.push(note);
        }
    }

    /// Notes the `values` that locals have at the start of each iteration of the innermost scope.
    pub(super) fn tell_watchers_at_loop_start(&mut self, values: &[(Local, Value)]) {
        if self.watchers.local_of.is_empty() || values.is_empty() {
            return;
        }
        let start = self.innermost().start;
        let notes = values
            .iter()
            .flat_map(|&(local, value)| self.watchers.notes(local, Held::Computed(value)));
        self.tree.notes.put_first(notes, self.pending[start]);
    }
}
