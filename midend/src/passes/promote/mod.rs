//! Promotion of variables to SSA values, element by element.
//!
//! ```text
//! v = variable; store v[0] = a          r = if c { exit b } else { exit a }
//! if c { store v[0] = b }         =>    use r
//! use load v[0]
//! ```
//!
//! An array is promoted when it is only loaded and stored, at constant indices. Each element is a
//! slot. A scope gains a result, and a loop also a parameter, for each outer slot stored inside it;
//! the builder drops those that turn out to have one value. No op changes region, so each keeps its
//! lanes.

pub mod pick;
mod slots;
mod watch;

use self::slots::Slots;
use self::watch::Watchers;
use super::replay::{Replay, Rewrite};
use super::{Context, lint, markers};
use crate::analysis::Liveness;
use crate::entity::Table;
use crate::ir::*;
use crate::target::Target;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Load) && !tree.dfg.has(Opcode::Store) {
        return None;
    }
    let uses = tree.pointer_uses();
    let folds_table = uses.iter().any(|&(inst, ..)| match *tree.dfg.args(inst) {
        [array, index] if let Def::Global(global) = tree.dfg.def(array) => {
            cx.globals[global].storage == Storage::Constant && tree.dfg.is_constant(index)
        }
        _ => false,
    });
    let mut slots = Slots::of(tree, &uses, cx.globals, owns_globals(tree, cx), |_| false);
    if !folds_table && slots.is_empty {
        return None;
    }
    slots.number(tree, tree.liveness());
    let promoted = promote(Replay::thorough(tree, cx.target), cx.globals, &slots);
    if promoted.has_zeroed_undef() && cx.warns_of_undef {
        warn_of_undefined_operands(tree, cx, &slots);
    }
    Some(promoted.finish())
}

/// A private global is as good as a variable where no other function can see it.
fn owns_globals(tree: &Tree, cx: &Context) -> bool {
    cx.linkage == Linkage::Entry && !tree.dfg.has(Opcode::Call)
}

/// The zeros that stand for them have been folded away, so only a second try can tell which matter.
fn warn_of_undefined_operands(tree: &Tree, cx: &mut Context, slots: &Slots) {
    let strict = cx.target;
    cx.target.refuses_undef = false;
    let promoted = promote(Replay::thorough(tree, cx.target), cx.globals, slots).finish();
    // A marker would count as a use.
    let unmarked = markers::run(&promoted, cx);
    lint::undefined_operands(unmarked.as_ref().unwrap_or(&promoted), cx.diagnostics);
    cx.target = strict;
}

/// Promotes the variables that a pass has just introduced.
pub(super) fn variables(tree: &Tree, globals: &Table<GlobalId, Global>, target: Target) -> Tree {
    let mut slots = Slots::of(tree, &tree.pointer_uses(), globals, false, |_| false);
    slots.number(tree, Liveness::EVERYTHING);
    promote(Replay::light(tree, target), globals, &slots).finish()
}

fn promote<'a>(
    mut replay: Replay<'a>,
    globals: &'a Table<GlobalId, Global>,
    slots: &'a Slots,
) -> Builder {
    let mut current = vec![replay.new.undef(Type::I32); slots.count as usize];
    for (global, array) in &slots.globals {
        let Global { ty, init, .. } = &globals[*global];
        for (index, slot) in array.slots().enumerate() {
            let initial = init.get(index).map_or(Def::Undef, |&bits| Def::Const(bits));
            current[slot] = replay.new.intern(*ty, initial);
        }
    }
    let mut promoter = Promoter {
        replay,
        globals,
        slots,
        current,
        entry_values: Vec::new(),
        watchers: Watchers::default(),
    };
    promoter.body();
    promoter.replay.new
}

struct Promoter<'a> {
    replay: Replay<'a>,
    globals: &'a Table<GlobalId, Global>,
    slots: &'a Slots,
    current: Vec<Value>,
    /// What the stored slots of each open scope held on entry.
    entry_values: Vec<Value>,
    watchers: Watchers,
}

impl Promoter<'_> {
    fn values_stored_in(&self, scope: Scope) -> impl Iterator<Item = Value> {
        self.slots
            .stored_in(scope)
            .iter()
            .map(|&slot| self.current[slot as usize])
    }

    fn assign(&mut self, scope: Scope, values: impl Iterator<Item = Value>) {
        for (&slot, value) in self.slots.stored_in(scope).iter().zip(values) {
            self.set(slot, value);
        }
    }

    #[inline]
    fn set(&mut self, slot: u32, value: Value) {
        self.current[slot as usize] = value;
        self.watchers.tell(&mut self.replay.new, slot, value);
    }

    fn load_from_table(&mut self, inst: Inst, table: &Global, index: Value) {
        let dfg = &self.replay.old.tree.dfg;
        let index = self.replay.value(index);
        let Some(index) = self.replay.new.dfg().as_bits(index) else {
            self.replay.new.flags |= Flags::INVARIANT;
            return self.copy(inst);
        };
        let value = self.replay.new.int(
            dfg[inst].ty,
            table.init.get(index as usize).copied().unwrap_or(0),
        );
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
        let scalars =
            (0..run.len).map(|index| (index, (note.slot, note.scalar + index * run.step)));
        let Some(pointer) = note.held.value_in(&self.replay.old.tree.dfg) else {
            for (_, scalar) in scalars {
                self.watchers.forget(scalar);
            }
            return self.replay.copy_note(note);
        };
        let Some(array) = self.slots.array(pointer) else {
            return self.replay.copy_note(note);
        };
        for (index, (slot, scalar)) in scalars {
            let Some(own) = array.slot(Some((run.start + index).into())) else {
                continue;
            };
            self.watchers.watch((slot, scalar), own);
            let held = Held::of(self.replay.new.dfg(), self.current[own as usize]);
            self.replay.new.note(Note::of_value(slot, scalar, held));
        }
    }

    #[inline]
    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        let slots = self.slots;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Variable(_), _) if let Some(array) = slots.array(dfg.result(inst)) => {
                self.current[array.slots()].fill(self.replay.new.undef(array.ty));
            }
            (Op::Load, &[pointer, index]) if let Some(array) = slots.array(pointer) => {
                let value = match array.slot(dfg.as_bits(index)) {
                    _ if array.len > 1 && !dfg.is_constant(index) => self.pick(array, index),
                    Some(slot) => self.current[slot as usize],
                    None => self.replay.new.undef(array.ty),
                };
                self.replay.bind(dfg.result(inst), value);
            }
            (Op::Store, &[pointer, index, value]) if let Some(array) = slots.array(pointer) => {
                if let Some(slot) = array.slot(dfg.as_bits(index)) {
                    let value = self.replay.value(value);
                    self.set(slot, value);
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

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let data = &tree.scopes[scope];
        let mut args = self.replay.scope_args(inst, scope);
        let start = self.entry_values.len();
        if data.kind == ScopeKind::Loop {
            args.extend(self.values_stored_in(scope));
            let params = self.replay.begin(scope, &args);
            self.entry_values
                .extend(params.iter().skip(data.params.len()));
            self.assign(scope, params.iter().skip(data.params.len()));
        } else {
            self.replay.begin(scope, &args);
            self.entry_values.extend(
                self.slots
                    .stored_in(scope)
                    .iter()
                    .map(|&slot| self.current[slot as usize]),
            );
        }
        for index in 0..data.arms.len() {
            for (&slot, &value) in self
                .slots
                .stored_in(scope)
                .iter()
                .zip(&self.entry_values[start..])
            {
                self.current[slot as usize] = value;
            }
            self.replay.begin_arm(scope, index);
            self.arm(scope, index);
        }
        self.entry_values.truncate(start);
        let results = self.replay.end(scope);
        self.assign(
            scope,
            results.into_iter().skip(tree.dfg[inst].results.len()),
        );
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let mut args = self.terminator_args(inst, parent);
        if let (Op::Exit(scope), _) | (Op::Repeat, Some(scope)) =
            (self.replay.old.tree.dfg[inst].op, parent)
        {
            args.extend(self.values_stored_in(scope));
        }
        self.replay.emit(inst, &args);
    }
}
