//! Building over an earlier tree, whose instructions can be kept instead of being made again.
//!
//! The new body starts with a copy of the old one's values and instructions, so whatever is kept
//! also keeps its ids. Only scopes are numbered anew, since their order says how they nest.

use super::*;

/// Positions of old instructions that are in no open region.
const ELSEWHERE: u32 = u32::MAX;
const IN_KEPT_SCOPE: u32 = u32::MAX - 1;

impl Builder {
    /// Starts a body that has the values of `old`.
    pub(crate) fn over(old: &Tree, target: Target) -> Self {
        let scopes = old.scopes.len() + old.scopes.len() / 8;
        let insts = old.placed.len() + old.placed.len() / 8;
        // A scope that is not kept is made anew, with its exits.
        let more = 2 * scopes + insts / 8 + 16;
        let mut builder = Self::on(old.dfg.with_room(more), old.params, target, insts, scopes);
        builder.positions = Table::with_capacity(old.dfg.inst_count() + more);
        let unplaced = std::iter::repeat_n(ELSEWHERE, old.dfg.inst_count());
        builder.positions.extend(unplaced);
        builder.assume_progress(old.assumes_progress);
        builder
    }

    /// Changes an operand of an old instruction that is about to be kept.
    pub(crate) fn rename_arg(&mut self, inst: Inst, index: usize, value: Value) {
        self.tree.dfg.args_mut(inst)[index] = value;
    }

    /// Places old instructions, among which is no scope and no terminator. Each is kept only once.
    #[inline]
    pub(crate) fn keep_all(&mut self, insts: &[Inst]) {
        debug_assert!(self.reachable);
        for (&inst, position) in insts.iter().zip(self.pending.len() as u32..) {
            debug_assert_eq!(self.positions[inst], ELSEWHERE, "it is kept twice");
            self.positions[inst] = position;
        }
        self.pending.extend_from_slice(insts);
        self.attach_notes(insts[0]);
        // One of them may be a `discard`.
        self.lanes_changed();
    }

    /// Likewise for one, which takes the builder's flags.
    pub(crate) fn keep(&mut self, inst: Inst) {
        self.tree.dfg[inst].flags = self.flags_for(self.dfg()[inst].ty);
        self.keep_all(&[inst]);
    }

    /// Places a scope of `old` with all that it holds. It has exits, and none inside leaves it.
    pub(crate) fn keep_scope(&mut self, old: &Tree, kept: Scope) {
        let outermost = &old.scopes[kept];
        let distance = (self.tree.placed.len() as u32).wrapping_sub(outermost.first_placed);
        self.tree.placed.extend_from_slice(old.insts_within(kept));

        for (inst, data) in old.scopes_within(kept) {
            let mut data = data.clone();
            data.depth = data.depth - outermost.depth + self.open.len() as u32 + 1;
            data.first_placed = data.first_placed.wrapping_add(distance);
            for Arm { region, .. } in &mut data.arms {
                region.start = region.start.wrapping_add(distance);
                region.end = region.end.wrapping_add(distance);
            }

            let scope = self.depths.push(u32::MAX);
            let dfg = &mut self.tree.dfg;
            dfg[inst].op = Op::Scope(scope);
            for &exit in &data.exits {
                dfg[exit].op = Op::Exit(scope);
            }
            dfg.move_loop_params(data.params, scope);
            self.tree.depth = self.tree.depth.max(data.depth as usize);
            self.tree.scopes.push(data);
        }
        self.keep_all(outermost.inst.as_slice());
    }

    /// Puts the latest notes ahead of `inst`, in the scope that has just been kept. Later notes
    /// there may refer to its results.
    pub(crate) fn note_in_kept_scope(&mut self, inst: Inst) {
        self.positions[inst] = IN_KEPT_SCOPE;
        self.attach_notes(inst);
    }

    /// Whether a note may refer to `value`, if a note of the old tree did.
    pub(crate) fn can_note(&self, value: Value) -> bool {
        let maker = self.dfg().inst_of(value);
        self.is_visible(value) || maker.is_some_and(|inst| self.positions[inst] == IN_KEPT_SCOPE)
    }
}
