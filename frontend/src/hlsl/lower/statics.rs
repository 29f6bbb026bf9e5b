//! The initialisation of static variables.

use midend::interface::Stage;
use midend::ir::{self, Global, GlobalId, Hint, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::convert::Unit;
use super::place::Place;
use super::reach::Reach;
use super::{Lowering, Result};
use crate::hlsl::tree::{Storage, VarId};
use crate::hlsl::types::{Scalar, TypeId};
use crate::memory::{self, Owner, TypeLayout};

/// A static with more leaves than this is a global with initial contents, not a run of stores.
const MAX_STORED_LEAVES: u32 = 16;

/// What the functions of a library share.
#[derive(Default)]
pub struct SharedStatics {
    /// The global that says whether a static is initialised.
    guards: FxHashMap<VarId, GlobalId>,
    /// Those that hold objects and are assigned in an exported function.
    assigned_objects: FxHashSet<VarId>,
}

impl Lowering<'_> {
    /// Sets up the statics at the top of a function. Shared ones outlive it, for other functions of
    /// a library.
    pub(super) fn initialize_statics(&mut self, reach: &Reach, are_shared: bool) -> Result {
        // As in C++, those that run no code here come first, so any other initialiser can use them.
        let mut dynamic = Vec::new();
        for &id in &reach.statics {
            if self.has_timeless_value(id) || self.is_static_local(id) {
                self.initialize_static(id, are_shared)?;
            } else {
                dynamic.push(id);
            }
        }
        for id in dynamic {
            self.initialize_static(id, are_shared)?;
        }
        Ok(())
    }

    fn has_timeless_value(&self, id: VarId) -> bool {
        let var = &self.program[id];
        var.storage == Storage::Static && var.init.is_none_or(|init| self.is_timeless(init))
    }

    fn initialize_static(&mut self, id: VarId, is_shared: bool) -> Result {
        let var = &self.program[id];
        self.b.span = var.span;
        let has_objects = self.program.types.has_objects(var.ty);
        let is_exported = self.body.stage.stage == Stage::Library;
        if is_exported && var.is_written && has_objects && !self.statics.assigned_objects.insert(id)
        {
            return self.fail(
                "exported functions cannot share a static resource that is assigned; make it const",
            );
        }
        // A handle cannot be kept in a global, so each function finds it anew.
        let may_be_global = !has_objects;
        if !self.has_timeless_value(id) && (self.is_static_local(id) || is_shared) {
            let is_global = may_be_global && is_shared;
            self.bind_static(id, is_global, None)?;
            return self.initialize_lazily(id, is_global);
        }

        let source = self.initial_value(id)?;
        if !self.needs_storage(id) {
            let value = self.snapshot(source)?;
            self.bind(id, value);
            self.note_variable(id);
            return Ok(());
        }
        let leaves = self.load(source)?;
        let is_constant = leaves.iter().all(|&leaf| self.b.as_const(leaf).is_some());
        let is_large =
            self.layouts.has_arrays(var.ty) && self.layouts.leaves(var.ty) > MAX_STORED_LEAVES;
        let is_global = may_be_global && (is_shared || is_large && is_constant);
        let place = self.bind_static(id, is_global, is_constant.then_some(&leaves))?;
        match (is_global, is_constant) {
            (false, _) => self.store(place, &leaves),
            (true, true) => Ok(()),
            (true, false) => self.initialize_lazily(id, is_global),
        }
    }

    /// Gives a static its storage. If that is global, it starts as `constant`.
    fn bind_static(
        &mut self,
        id: VarId,
        is_global: bool,
        constant: Option<&[Value]>,
    ) -> Result<Place> {
        let var = &self.program[id];
        let place = if is_global {
            self.global_arrays(id, ir::Storage::Private, constant)?
        } else {
            self.allocate(var.ty)?
                .declared(var.modifiers)
                .owned_by(Owner::Static)
        };
        self.bind(id, place);
        self.note_variable(id);
        Ok(place)
    }

    /// Has a static initialised when control first reaches it: for one outside any function, here.
    fn initialize_lazily(&mut self, id: VarId, is_global: bool) -> Result {
        let guard = if is_global {
            self.global_guard(id)
        } else {
            self.local_guard()?
        };
        self.body.variables.guards.insert(id, guard);
        if self.is_static_local(id) {
            Ok(())
        } else {
            self.initialize_once(id)
        }
    }

    /// A static's initialiser or else zero, or a uniform's contents.
    fn initial_value(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        if var.storage != Storage::Static {
            return self.uniform(id);
        }
        if let Some(init) = var.init {
            return self.place(init);
        }
        let zero = self.b.i32(0);
        let mut leaves = self.assemble(&[(zero, Some(Scalar::Int))], var.ty, Unit::Word)?;
        if self.program.types.has_objects(var.ty) {
            for (leaf, object) in leaves.iter_mut().zip(self.new_objects(var.ty)) {
                if self.b.dfg().inst_of(object).is_some() {
                    *leaf = object;
                }
            }
        }
        Ok(self.hold(var.ty, &leaves))
    }

    /// A flag that starts false.
    fn local_guard(&mut self) -> Result<Place> {
        let flag = self.allocate(TypeId::BOOL)?;
        let no = self.b.bool(false);
        self.store(flag, &[no])?;
        Ok(flag)
    }

    /// The same, once for the whole library.
    fn global_guard(&mut self, id: VarId) -> Place {
        let ty = self.module.target.stored_bool;
        let global = *self.statics.guards.entry(id).or_insert_with(|| {
            let mut flag = Global::array("initialized", ir::Storage::Private, ty, 1, self.b.span);
            flag.init = vec![0];
            self.module.globals.push(flag)
        });
        memory::in_globals(self, TypeId::BOOL, global, Owner::Static)
    }

    /// Runs a static's initialiser here, unless it has run before.
    pub(super) fn initialize_once(&mut self, id: VarId) -> Result {
        let (Some(&guard), Some(place)) = (self.body.variables.guards.get(&id), self.bound(id))
        else {
            return Ok(());
        };
        let is_done = self.load(guard)?[0];
        let yes = self.b.bool(true);
        self.b.begin_if(is_done, Hint::None);
        self.b.begin_else();
        let value = self.initial_value(id)?;
        self.copy(value, place)?;
        self.store(guard, &[yes])?;
        self.b.end();
        Ok(())
    }
}
