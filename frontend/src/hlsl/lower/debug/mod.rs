//! Scopes, variables and steps, for debuggers. Only a step is code, and nothing makes a value.

mod types;

use midend::debug::{DebugScope, DebugTypeId, SlotId, SourceScope, Variable, VariableKind};
use midend::ir::{Held, Note, Op, Run, Value};
use midend::source::Span;
use rustc_hash::FxHashMap;

use super::Lowering;
use super::place::{Place, Root};
use crate::hlsl::tree::{
    ExprId, ExprKind, Function, Modifiers, Stmt, StmtId, StmtKind, Storage, VarId,
};
use crate::hlsl::types::TypeId;
use crate::memory::{Home, TypeLayout};

/// A larger variable is described only where it is in memory, since each scalar takes a note.
const MAX_NOTED_LEAVES: u32 = 1024;

/// What debuggers have been told so far.
#[derive(Default)]
pub struct Noted {
    /// By the scope that holds it and its place in the source.
    scopes: FxHashMap<(DebugScope, Span), DebugScope>,
    /// The first slot of each variable, by the type that it has: an array parameter may have
    /// several.
    variables: FxHashMap<(DebugScope, VarId, TypeId), SlotId>,
    types: FxHashMap<TypeId, DebugTypeId>,
    /// The first slot of each variable that is, for now, another name for a part of a buffer or of
    /// a signature.
    read_late: FxHashMap<VarId, SlotId>,
}

/// The time for which a variable is another name for some storage.
#[derive(Clone, Copy)]
enum Stay {
    Begins,
    Ends,
}

impl Lowering<'_> {
    /// Gives a debugger a place to stop at a statement, whatever becomes of its code.
    pub(super) fn mark_statement(&mut self, stmt: &Stmt) {
        let does_something = match stmt.kind {
            StmtKind::Block(_) => false,
            StmtKind::Declare(var) => self.program[var].init.is_some(),
            _ => true,
        };
        if does_something {
            self.b.emit(Op::Step, &[]);
        }
    }

    /// Likewise, at the brace that closes `block`. A list of declarations may have none.
    pub(super) fn mark_end(&mut self, block: &Stmt) {
        let declares = |&id: &StmtId| matches!(self.program[id].kind, StmtKind::Declare(_));
        if let StmtKind::Block(list) = block.kind
            && !self.program[list].iter().all(declares)
        {
            let Span { start, end } = block.span;
            let start = end.saturating_sub(1).max(start);
            self.b.span = Span { start, end };
            self.b.emit(Op::Step, &[]);
        }
    }

    /// Enters a block, if it has variables of its own. The caller restores the builder's scope.
    pub(super) fn note_block(&mut self, statements: &[StmtId], span: Span) {
        let declares = |&id: &StmtId| matches!(self.program[id].kind, StmtKind::Declare(_));
        // A list of nothing but declarations may be no scope at all.
        if statements.iter().any(declares) && !statements.iter().all(declares) {
            self.enter_scope(span, None);
        }
    }

    /// Enters a function whose parameters are bound. The caller restores the builder's scope.
    pub(super) fn note_call(&mut self, function: &Function) {
        if self.inliner.depth() > 1 {
            let name = format!("{}{}", function.qualifier, self.text(function.name));
            self.enter_scope(self.b.span, Some((name, function.span)));
        }
        for (&param, number) in self.program[function.params].iter().zip(1..) {
            self.note_place(param, VariableKind::Parameter(number));
        }
    }

    /// Says that the parameters of a call that has ended no longer follow their arguments.
    pub(super) fn note_return(&mut self, function: &Function, scope: DebugScope) {
        for &param in &self.program[function.params] {
            let Some(place) = self.bound(param) else {
                continue;
            };
            if let Some(&first) = self.noted.variables.get(&(scope, param, place.ty)) {
                self.note_arrays(first, place, Stay::Ends);
            }
        }
    }

    fn enter_scope(&mut self, span: Span, callee: Option<(String, Span)>) {
        let parent = self.b.scope;
        let debug = &mut self.module.interface.debug;
        let scope = SourceScope {
            parent,
            span,
            callee,
        };
        // A template's instances and a macro's calls can share a place in the source.
        self.b.scope = match self.noted.scopes.get(&(parent, span)) {
            Some(&known) if debug.scope(known) == Some(&scope) => known,
            _ => debug.add_scope(scope).unwrap_or(parent),
        };
        self.noted.scopes.insert((parent, span), self.b.scope);
    }

    /// Says where a variable that is no parameter is, now that it is bound.
    #[inline]
    pub(super) fn note_variable(&mut self, id: VarId) {
        if !self.options.describes_variables {
            return;
        }
        let var = &self.program[id];
        if var.storage == Storage::Local {
            self.note_place(id, VariableKind::Local);
        } else if !var.modifiers.contains(Modifiers::CONST) {
            self.note_place(id, VariableKind::Global);
        }
    }

    fn note_place(&mut self, id: VarId, kind: VariableKind) {
        let place = self.bound(id).expect("it has just been bound");
        self.noted.read_late.remove(&id);
        if self.layouts.slots(place.ty) > MAX_NOTED_LEAVES {
            return;
        }
        let first = self.first_slot(id, kind, place.ty);
        match place.root {
            Root::Arrays { .. } => self.note_arrays(first, place, Stay::Begins),
            Root::Values { first: leaf, .. } => {
                let leaves = self.leaves_of(place);
                let value = |&index: &u32| self.memory.values[(leaf + index) as usize];
                let values: Vec<Value> = leaves.iter().map(value).collect();
                self.note_values(first, place.ty, (0..).zip(values));
            }
            _ => _ = self.noted.read_late.insert(id, first),
        }
    }

    fn first_slot(&mut self, id: VarId, kind: VariableKind, ty: TypeId) -> SlotId {
        let scope = match kind {
            VariableKind::Global => DebugScope::FUNCTION,
            VariableKind::Local | VariableKind::Parameter(_) => self.b.scope,
        };
        if let Some(&known) = self.noted.variables.get(&(scope, id, ty)) {
            return known;
        }
        let var = &self.program[id];
        let variable = Variable {
            name: self.text(var.name).to_owned(),
            span: var.span,
            scope,
            kind,
            ty: self.debug_type(ty),
        };
        let debug = &mut self.module.interface.debug;
        let variable = debug.variables.push(variable);
        let first = debug.slots.next_id();
        self.add_slots(variable, ty, 0, &[]);
        self.noted.variables.insert((scope, id, ty), first);
        first
    }

    /// The leaves of its root that `place` has, or none if that is known only at run time.
    fn leaves_of(&self, place: Place) -> Vec<u32> {
        let count = self.layouts.leaves(place.ty);
        match place.selection {
            _ if place.bits.is_some() || count > MAX_NOTED_LEAVES => Vec::new(),
            Some(selection) if selection.row.or(selection.column).is_some() => Vec::new(),
            Some(selection) => {
                let components = &selection.components[..count as usize];
                components.iter().map(|&index| index.into()).collect()
            }
            None => (0..count).collect(),
        }
    }

    /// Notes a variable's `stay` at `place`, if that is a known part of some arrays.
    fn note_arrays(&mut self, first: SlotId, place: Place, stay: Stay) {
        let Root::Arrays {
            first: first_array,
            index,
            ..
        } = place.root
        else {
            return;
        };
        if !index.is_constant() || place.bits.is_some() {
            return;
        }
        let note = |this: &mut Self, slot: u32, scalar, start, len| {
            let home = this.memory.arrays[(first_array + slot) as usize].home;
            let run = Run {
                start,
                len,
                step: 1,
            };
            this.note_run(first.plus(slot), scalar, home, run, stay);
        };
        if let Some(selection) = place.selection {
            let whole = index.constant * selection.whole.leaves();
            for (scalar, leaf) in (0..).zip(self.leaves_of(place)) {
                note(self, 0, scalar, whole + leaf, 1);
            }
            return;
        }
        for slot in 0..self.layouts.slots(place.ty) {
            let described = &self.module.interface.debug.slots[first.plus(slot)];
            let len = described.scalars();
            if described.bits > 0 {
                note(self, slot, 0, index.constant * len, len);
            }
        }
    }

    /// The same for the scalars of a slot from `scalar` on, which are `run` of an array.
    fn note_run(&mut self, slot: SlotId, scalar: u32, home: Home, run: Run, stay: Stay) {
        let held = match (home, stay) {
            (Home::Memory(pointer), Stay::Begins) => Held::of(self.b.dfg(), pointer),
            (Home::Memory(_), Stay::Ends) => Held::Unknown,
            (Home::Locals(locals), _) => {
                let locals = locals.iter().skip(run.start as usize);
                for (scalar, local) in (scalar..scalar + run.len).zip(locals) {
                    match stay {
                        Stay::Begins => self.b.watch(slot, scalar, local),
                        Stay::Ends => self.b.unwatch(slot, scalar),
                    }
                }
                return;
            }
        };
        let run = Some(run);
        self.b.note(Note {
            slot,
            scalar,
            held,
            run,
        });
    }

    /// Notes the values of some leaves of a variable of type `ty`.
    fn note_values(
        &mut self,
        first: SlotId,
        ty: TypeId,
        leaves: impl Iterator<Item = (u32, Value)>,
    ) {
        if self.layouts.leaves(ty) > MAX_NOTED_LEAVES {
            return;
        }
        let mut counts = vec![0; self.layouts.slots(ty) as usize];
        let mut scalars = Vec::new();
        self.layouts.each_part(ty, 0, &mut |part, slot| {
            let count = &mut counts[slot as usize];
            let start = *count;
            *count += self.layouts.leaves(part);
            scalars.extend((start..*count).map(|scalar| (first.plus(slot), scalar)));
        });
        for (leaf, value) in leaves {
            let (slot, scalar) = scalars[leaf as usize];
            if self.module.interface.debug.slots[slot].bits > 0 {
                let held = Held::of(self.b.dfg(), value);
                self.b.note(Note::of_value(slot, scalar, held));
            }
        }
    }

    /// A variable that stands for a part of a buffer has no value until that is read, as `expr` may
    /// just have been.
    pub(super) fn note_read(&mut self, expr: ExprId, values: &[Value]) {
        if let Some((id, leaves)) = self.leaves_named_by(expr)
            && let Some(place) = self.bound(id)
        {
            let first = self.noted.read_late[&id];
            let leaves = leaves.into_iter().zip(values.iter().copied());
            self.note_values(first, place.ty, leaves);
        }
    }

    /// The variable that `expr` is a part of, if that is read late, and which of its leaves.
    fn leaves_named_by(&self, expr: ExprId) -> Option<(VarId, Vec<u32>)> {
        let count = self.layouts.leaves(self.program[expr].ty);
        match self.program[expr].kind {
            ExprKind::Var(id) if count <= MAX_NOTED_LEAVES => {
                let is_late = self.noted.read_late.contains_key(&id);
                is_late.then(|| (id, (0..count).collect()))
            }
            ExprKind::Field(base, field) => {
                let (id, leaves) = self.leaves_named_by(base)?;
                let super::layout::Form::Struct(layout) = self.layouts.form(self.program[base].ty)
                else {
                    return None;
                };
                let (member, None) = layout.fields[field as usize] else {
                    return None;
                };
                let start = layout.members[member].first_leaf as usize;
                Some((id, leaves.get(start..start + count as usize)?.to_vec()))
            }
            ExprKind::Swizzle(base, components) => {
                let (id, leaves) = self.leaves_named_by(base)?;
                let chosen = components[..count as usize].iter();
                Some((
                    id,
                    chosen.map(|&index| leaves[usize::from(index)]).collect(),
                ))
            }
            _ => None,
        }
    }
}
