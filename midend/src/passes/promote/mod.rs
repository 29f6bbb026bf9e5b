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

mod watch;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::watch::Watchers;
use super::replay::{Replay, Rewrite};
use super::{Context, lint, markers};
use crate::entity::Table;
use crate::ir::*;
use crate::target::Target;

/// A longer array stays in memory, however it is indexed.
const MAX_ELEMENTS: u32 = 1 << 16;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    // A private global is as good as a variable where no other function can see it.
    let owns_globals = cx.linkage == Linkage::Entry && !tree.has_op(|op| matches!(op, Op::Call(_)));
    let is_table = |global: GlobalId| cx.globals[global].storage == Storage::Constant;
    let folds_table = tree
        .all_insts()
        .iter()
        .any(|&inst| match *tree.dfg.args(inst) {
            [array, index] if let Def::Global(global) = tree.dfg.def(array) => {
                is_table(global) && tree.dfg.as_bits(index).is_some()
            }
            _ => false,
        });
    let slots = Slots::of(tree, cx.globals, owns_globals);
    if !folds_table && slots.count == 0 {
        return None;
    }
    let promoted = promote(tree, cx.globals, cx.target, &slots);
    if promoted.has_zeroed_undef() && cx.warns_of_undef {
        warn_of_undefined_operands(tree, cx, &slots);
    }
    Some(promoted.finish())
}

/// The zeros that stand for them have been folded away, so only a second try can tell which matter.
fn warn_of_undefined_operands(tree: &Tree, cx: &mut Context, slots: &Slots) {
    let strict = cx.target;
    cx.target.refuses_undef = false;
    let promoted = promote(tree, cx.globals, cx.target, slots).finish();
    // A marker would count as a use.
    let unmarked = markers::run(&promoted, cx);
    lint::undefined_operands(unmarked.as_ref().unwrap_or(&promoted), cx.diagnostics);
    cx.target = strict;
}

/// Promotes the variables that a pass has just introduced.
pub(super) fn variables(tree: &Tree, globals: &Table<GlobalId, Global>, target: Target) -> Tree {
    promote(tree, globals, target, &Slots::of(tree, globals, false)).finish()
}

fn promote(
    tree: &Tree,
    globals: &Table<GlobalId, Global>,
    target: Target,
    slots: &Slots,
) -> Builder {
    let mut replay = Replay::new(tree, target);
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

#[derive(Clone, Copy)]
struct Array {
    ty: Type,
    len: u32,
    first_slot: u32,
}

impl Array {
    fn slots(self) -> Range<usize> {
        self.first_slot as usize..(self.first_slot + self.len) as usize
    }

    /// The slot at a constant index, or `None` if that is out of bounds.
    fn slot(self, index: Option<u64>) -> Option<u32> {
        let index = index.unwrap_or(0);
        (index < self.len.into()).then(|| self.first_slot + index as u32)
    }
}

/// The arrays to promote, with their slots numbered in order of declaration.
struct Slots {
    arrays: FxHashMap<Value, Array>,
    globals: Vec<(GlobalId, Array)>,
    count: u32,
    /// For each scope, a range of `stored`: the slots that it stores and that outlive it.
    scopes: Table<Scope, Range<u32>>,
    stored: Vec<u32>,
}

impl Slots {
    fn of(tree: &Tree, globals: &Table<GlobalId, Global>, owns_globals: bool) -> Self {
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
        let mut arrays = FxHashMap::default();
        let mut pinned = Vec::new();
        for &inst in tree.all_insts() {
            let data = &dfg[inst];
            let args = dfg.args(inst);
            for (position, pointer) in dfg.pointer_args(inst) {
                let Some((ty, len)) = shape(pointer) else {
                    continue;
                };
                let is_simple = matches!(data.op, Op::Load | Op::Store)
                    && position == 0
                    && data.ty == ty
                    && !data.flags.contains(Flags::VOLATILE)
                    && (len == 1 || len <= MAX_ELEMENTS && dfg.as_bits(args[1]).is_some());
                if is_simple {
                    arrays.insert(
                        pointer,
                        Array {
                            ty,
                            len,
                            first_slot: 0,
                        },
                    );
                } else {
                    pinned.push(pointer);
                }
            }
        }
        for pointer in pinned {
            arrays.remove(&pointer);
        }

        let scopes = Table::filled(tree.scopes.len(), 0..0);
        let mut slots = Slots {
            arrays,
            globals: Vec::new(),
            count: 0,
            scopes,
            stored: Vec::new(),
        };
        let mut pointers: Vec<Value> = slots.arrays.keys().copied().collect();
        pointers.retain(|&pointer| dfg.inst_of(pointer).is_none());
        pointers.sort_unstable();
        for pointer in pointers {
            if let (Def::Global(global), Some(array)) = (dfg.def(pointer), slots.declare(pointer)) {
                slots.globals.push((global, array));
            }
        }
        if !slots.arrays.is_empty() {
            slots.scan(tree, tree.body, &mut Vec::new());
        }
        slots
    }

    fn declare(&mut self, pointer: Value) -> Option<Array> {
        let array = self.arrays.get_mut(&pointer)?;
        array.first_slot = self.count;
        self.count += array.len;
        Some(*array)
    }

    /// Numbers the variables of `region`, and adds the slots that it stores to `stored`.
    fn scan(&mut self, tree: &Tree, region: Region, stored: &mut Vec<u32>) {
        for &inst in tree.insts(region) {
            match (tree.dfg[inst].op, tree.dfg.args(inst)) {
                (Op::Variable(_), _) => _ = self.declare(tree.dfg.result(inst)),
                (Op::Store, &[pointer, index, _]) => {
                    if let Some(array) = self.arrays.get(&pointer)
                        && let Some(slot) = array.slot(tree.dfg.as_bits(index))
                    {
                        stored.push(slot);
                    }
                }
                (Op::Scope(scope), _) => {
                    let start = stored.len();
                    let outer_slots = self.count;
                    for region in tree.regions(scope) {
                        self.scan(tree, region, stored);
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
                _ => {}
            }
        }
    }

    fn stored_in(&self, scope: Scope) -> &[u32] {
        let Range { start, end } = self.scopes[scope];
        &self.stored[start as usize..end as usize]
    }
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
        let Some(array) = self.slots.arrays.get(&pointer) else {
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

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        let arrays = &self.slots.arrays;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Variable(_), _) if let Some(array) = arrays.get(&dfg.result(inst)) => {
                self.current[array.slots()].fill(self.replay.new.undef(array.ty));
            }
            (Op::Load, &[pointer, index]) if let Some(array) = arrays.get(&pointer) => {
                let value = match array.slot(dfg.as_bits(index)) {
                    Some(slot) => self.current[slot as usize],
                    None => self.replay.new.undef(array.ty),
                };
                self.replay.bind(dfg.result(inst), value);
            }
            (Op::Store, &[pointer, index, value]) if let Some(array) = arrays.get(&pointer) => {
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
