//! Promotion of variables to SSA values, element by element.
//!
//! ```text
//! v = variable; store v[0] = a          r = if c { exit b } else { exit a }
//! if c { store v[0] = b }         =>    use r
//! use load v[0]
//! ```
//!
//! An array is promoted when it is only loaded and stored, at constant indices. Each element
//! becomes one of the builder's locals. No op changes region, so each keeps its lanes.
//!
//! This is also where a front end's body loses its dead code and gets its last folds, ahead of the
//! passes that weigh loops and arrays.

mod choice;
pub mod pick;

use self::choice::Choice;
use super::replay::{Replay, Rewrite, finish_folded};
use super::{Context, lint, markers};
use crate::entity::Table;
use crate::ir::*;

/// For a body that a front end has made.
pub(super) fn run_first(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let is_weighed = tree.dfg.has(Opcode::Repeat) || tree.dfg.has(Opcode::Variable);
    run_if(is_weighed, tree, cx)
}

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    run_if(false, tree, cx)
}

/// Replays `tree` if that `is_wanted`, or if there is anything to promote or to fold.
fn run_if(is_wanted: bool, tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let is_wanted = is_wanted || !tree.unfolded.is_empty();
    let has_memory = tree.dfg.has(Opcode::Load) || tree.dfg.has(Opcode::Store);
    if !is_wanted && !has_memory {
        return None;
    }
    let uses = if has_memory {
        tree.pointer_uses()
    } else {
        Vec::new()
    };
    let folds_table = uses.iter().any(|&(inst, ..)| match *tree.dfg.args(inst) {
        [array, index] if let Def::Global(global) = tree.dfg.def(array) => {
            cx.globals[global].storage == Storage::Constant && tree.dfg.is_constant(index)
        }
        _ => false,
    });
    let choice = Choice::of(tree, &uses, cx.globals, owns_globals(tree, cx), |_| false);
    if !is_wanted && !folds_table && choice.arrays().next().is_none() {
        return None;
    }
    let (promoted, has_zeroed_undef) = promote(tree, cx, &choice);
    if has_zeroed_undef && cx.warns_of_undef {
        warn_of_undefined_operands(tree, cx, &choice);
    }
    Some(promoted)
}

/// A private global is as good as a variable where no other function can see it.
fn owns_globals(tree: &Tree, cx: &Context) -> bool {
    cx.linkage == Linkage::Entry && !tree.dfg.has(Opcode::Call)
}

/// The zeros that stand for them have been folded away, so only a second try can tell which matter.
fn warn_of_undefined_operands(tree: &Tree, cx: &mut Context, choice: &Choice) {
    let strict = cx.target;
    cx.target.refuses_undef = false;
    let (promoted, _) = promote(tree, cx, choice);
    // A marker would count as a use.
    let unmarked = markers::run(&promoted, cx);
    lint::undefined_operands(unmarked.as_ref().unwrap_or(&promoted), cx.diagnostics);
    cx.target = strict;
}

/// Also says whether an op was to compute with `undef`.
fn promote(tree: &Tree, cx: &Context, choice: &Choice) -> (Tree, bool) {
    let mut promoter = Promoter {
        replay: Replay::of_live_code(tree, cx.target, choice.changed.iter().copied()),
        globals: cx.globals,
        choice,
        locals: vec![None; choice.bound()],
    };
    for pointer in choice.arrays() {
        if let Def::Global(global) = tree.dfg.def(pointer) {
            promoter.declare_global(pointer, &cx.globals[global]);
        }
    }
    promoter.body();
    finish_folded(promoter.replay.new)
}

struct Promoter<'a> {
    replay: Replay<'a>,
    globals: &'a Table<GlobalId, Global>,
    choice: &'a Choice,
    /// The elements of each array that has been declared, by its number.
    locals: Vec<Option<LocalRange>>,
}

impl Promoter<'_> {
    /// The elements of the array at `pointer`, if it is promoted.
    #[inline]
    fn elements(&self, pointer: Value) -> Option<LocalRange> {
        self.locals[self.choice.number(pointer)?]
    }

    /// Gives the array at `pointer` its elements, if it is promoted.
    fn declare(&mut self, pointer: Value, ty: Type, len: u32) -> Option<LocalRange> {
        let number = self.choice.number(pointer)?;
        Some(*self.locals[number].insert(self.replay.new.declare(ty, len)))
    }

    fn declare_global(&mut self, pointer: Value, global: &Global) {
        let elements = self.declare(pointer, global.ty, global.len);
        let elements = elements.expect("it is promoted").iter();
        for (local, &bits) in elements.zip(&global.init) {
            let initial = self.replay.new.intern(global.ty, Def::Const(bits));
            self.replay.new.set(local, initial);
        }
    }

    fn load_from_table(&mut self, inst: Inst, table: &Global, index: Value) {
        let dfg = &self.replay.old.tree.dfg;
        let index = self.replay.value(index);
        let Some(index) = self.replay.new.dfg().as_bits(index) else {
            self.replay.new.flags |= Flags::INVARIANT;
            return self.copy(inst);
        };
        let bits = table.init.get(index as usize).copied().unwrap_or(0);
        let value = self.replay.new.int(dfg[inst].ty, bits);
        self.replay.bind(dfg.result(inst), value);
    }
}

impl<'a> Rewrite<'a> for Promoter<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    /// A variable in a promoted array is from now on noted by its values.
    fn note(&mut self, note: Note) {
        let Some(run) = note.run else {
            return self.replay.copy_note(note);
        };
        let scalars = (0..run.len).map(|index| (index, note.scalar + index * run.step));
        let Some(pointer) = note.held.value_in(&self.replay.old.tree.dfg) else {
            for (_, scalar) in scalars {
                self.replay.new.unwatch(note.slot, scalar);
            }
            return self.replay.copy_note(note);
        };
        let Some(elements) = self.elements(pointer) else {
            return self.replay.copy_note(note);
        };
        for (index, scalar) in scalars {
            if let Some(local) = elements.get((run.start + index).into()) {
                self.replay.new.watch(note.slot, scalar, local);
            }
        }
    }

    #[inline]
    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        if !matches!(dfg[inst].op, Op::Variable(_) | Op::Load | Op::Store) {
            return self.copy(inst);
        }
        let ty = dfg[inst].ty;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Variable(len), _) if self.declare(dfg.result(inst), ty, len).is_some() => {}
            (Op::Load, &[pointer, index]) if let Some(elements) = self.elements(pointer) => {
                let value = match dfg.as_bits(index).map(|index| elements.get(index)) {
                    Some(Some(local)) => self.replay.new.get(local),
                    Some(None) => self.replay.new.undef(ty),
                    None => self.pick(elements, index),
                };
                self.replay.bind(dfg.result(inst), value);
            }
            (Op::Store, &[pointer, index, value])
                if let Some(elements) = self.elements(pointer) =>
            {
                if let Some(local) = elements.get(dfg.as_bits(index).unwrap_or(0)) {
                    let value = self.replay.value(value);
                    self.replay.new.set(local, value);
                }
            }
            (Op::Load, &[pointer, index])
                if let Def::Global(global) = dfg.def(pointer)
                    && let table @ Global {
                        storage: Storage::Constant,
                        record: None,
                        ..
                    } = &self.globals[global] =>
            {
                self.load_from_table(inst, table, index);
            }
            _ => self.copy(inst),
        }
    }
}
