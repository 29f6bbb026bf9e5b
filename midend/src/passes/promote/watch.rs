//! Tells debuggers of each value that a promoted slot takes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::debug::SlotId;
use crate::ir::{Builder, Held, Note, Value};

/// A scalar of a source variable: its slot there, and its number in that.
type Scalar = (SlotId, u32);

/// The source's variables that promoted slots stand for. One slot stands for several while a
/// parameter is another name for its argument.
#[derive(Default)]
pub struct Watchers {
    of_slot: FxHashMap<u32, SmallVec<[Scalar; 2]>>,
    slot_of: FxHashMap<Scalar, u32>,
}

impl Watchers {
    pub fn watch(&mut self, scalar: Scalar, slot: u32) {
        self.forget(scalar);
        self.slot_of.insert(scalar, slot);
        self.of_slot.entry(slot).or_default().push(scalar);
    }

    pub fn forget(&mut self, scalar: Scalar) {
        if let Some(slot) = self.slot_of.remove(&scalar) {
            let watchers = self.of_slot.entry(slot).or_default();
            watchers.retain(|other| *other != scalar);
        }
    }

    /// Notes that `slot` holds `value` from here on.
    #[inline]
    pub fn tell(&self, b: &mut Builder, slot: u32, value: Value) {
        if self.slot_of.is_empty() {
            return;
        }
        for &(slot, scalar) in self.of_slot.get(&slot).into_iter().flatten() {
            b.note(Note::of_value(slot, scalar, Held::of(b.dfg(), value)));
        }
    }
}
