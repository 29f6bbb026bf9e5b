//! Variables and their storage.
//!
//! A variable that is never written is another name for its initial value. Any other has arrays.

use midend::entity::Entity;
use midend::interface::Stage;
use midend::ir::{self, Global, GlobalId, Op, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Form;
use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{Lower, Message};
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, Storage, VarId};
use crate::hlsl::types::{ObjectKind, TypeId};
use crate::memory::{self, BufferKind, Owner, Path, Qualifiers, TypeLayout};

/// An unchanging struct with more leaves than this is read where it is used, not where it is
/// copied.
const MAX_EAGER_LEAVES: u32 = 16;

/// The place of each variable in the function being built. Nothing recurses, so one each is enough.
#[derive(Default)]
pub struct Variables {
    /// For each variable, one more than its index in `places`, or 0.
    indices: Vec<u32>,
    places: Vec<Place>,
    /// Locals that got storage ahead of their declarations.
    reserved: FxHashSet<VarId>,
    /// For each static that is initialised when first reached, the flag that says it has been.
    pub guards: FxHashMap<VarId, Place>,
}

impl Lowering<'_> {
    pub(super) fn bind(&mut self, var: VarId, place: Place) {
        let Variables {
            indices, places, ..
        } = &mut self.body.variables;
        indices.resize(self.program.vars.len(), 0);
        match indices[var.index()] {
            0 => {
                places.push(place);
                indices[var.index()] = places.len() as u32;
            }
            index => places[index as usize - 1] = place,
        }
    }

    fn unbind(&mut self, var: VarId) {
        if let Some(index) = self.body.variables.indices.get_mut(var.index()) {
            *index = 0;
        }
    }

    #[inline]
    pub(super) fn bound(&self, var: VarId) -> Option<Place> {
        let Variables {
            indices, places, ..
        } = &self.body.variables;
        match indices.get(var.index()) {
            None | Some(0) => None,
            Some(&index) => Some(places[index as usize - 1]),
        }
    }

    #[inline]
    pub(super) fn variable(&mut self, id: VarId) -> Result<Place> {
        if let Some(place) = self.bound(id) {
            return Ok(place);
        }
        let var = &self.program[id];
        match var.storage {
            Storage::Uniform(_) => self.uniform(id),
            Storage::GroupShared => {
                let place = self.group_shared(id)?;
                self.bind(id, place);
                self.note_variable(id);
                Ok(place)
            }
            Storage::Local => self.allocate(var.ty),
            _ => self.fail(format!(
                "'{}' is used before it is initialised",
                self.text(var.name)
            )),
        }
    }

    pub(super) fn needs_storage(&self, id: VarId) -> bool {
        let var = &self.program[id];
        var.is_written
            || var.modifiers.contains(Modifiers::PRECISE)
            || self
                .layouts
                .member_qualifiers(var.ty)
                .contains(Qualifiers::PRECISE)
    }

    /// Whether the variable has one value throughout the function, which is known by now.
    pub(super) fn is_fixed(&self, id: VarId) -> bool {
        match self.program[id].storage {
            _ if self.program[id].is_written => false,
            Storage::Static => {
                self.bound(id).is_some() && !self.body.variables.guards.contains_key(&id)
            }
            Storage::Uniform(_) => true,
            _ => false,
        }
    }

    pub(super) fn declare(&mut self, id: VarId) -> Result {
        let var = &self.program[id];
        if var.storage != Storage::Local {
            return self.initialize_once(id);
        }
        let reserved = self
            .bound(id)
            .filter(|_| self.body.variables.reserved.contains(&id));
        let place = match (reserved, var.init) {
            (Some(place), _) => place,
            (None, Some(init)) if !self.needs_storage(id) => return self.name_value(id, init),
            (None, _) => self.allocate(var.ty)?.declared(var.modifiers),
        };
        self.bind(id, place);
        self.note_variable(id);
        let leaves = match var.init {
            Some(init) => self.value_for(init, place.is_precise())?,
            None if self.program.types.has_objects(var.ty) => self.new_objects(var.ty),
            None => return Ok(()),
        };
        self.b.span = var.span;
        self.store(place, &leaves)
    }

    /// Makes a local that is never written stand for its initialiser.
    fn name_value(&mut self, id: VarId, init: ExprId) -> Result {
        let modifiers = self.program[id].modifiers;
        // The initialiser may name the variable itself, which must not find an earlier call's
        // value.
        self.unbind(id);
        let source = self.place(init)?;
        let value = self.snapshot(source.qualified(modifiers))?;
        self.bind(id, value.qualified(modifiers));
        self.note_variable(id);
        Ok(())
    }

    /// Gives a local its storage ahead of its declaration.
    pub(super) fn reserve(&mut self, id: VarId) -> Result {
        let var = &self.program[id];
        if var.storage == Storage::Local {
            let place = self.allocate(var.ty)?.declared(var.modifiers);
            self.bind(id, place);
            self.body.variables.reserved.insert(id);
        }
        Ok(())
    }

    /// An uninitialised value, except that each ray query in it is a new one, and each hit object
    /// holds nothing.
    pub(super) fn new_objects(&mut self, ty: TypeId) -> Values {
        let layouts = self.layouts;
        let mut leaves = Values::new();
        layouts.each_part(
            ty,
            0,
            &mut |part, _| match self.program.types.object(part) {
                Some(object) if object.kind == ObjectKind::RayQuery => {
                    let flags = self.b.i32(object.count);
                    leaves.push(if object.query_flags == 0 {
                        self.b.op(Op::AllocateRayQuery, &[flags])
                    } else {
                        let own = self.b.i32(object.query_flags.into());
                        self.b.op(Op::AllocateRayQueryWith, &[flags, own])
                    });
                }
                Some(object) if object.kind == ObjectKind::HitObject => {
                    leaves.push(self.b.op(Op::HitNothing, &[]))
                }
                _ => leaves.extend(self.undefined(part)),
            },
        );
        leaves
    }

    /// A place that holds for good what `place` holds now.
    pub(super) fn snapshot(&mut self, place: Place) -> Result<Place> {
        let has_arrays = self.layouts.has_arrays(place.ty);
        let stays = match place.root {
            Root::Values { is_constant, .. } => {
                place.selection.is_none() && (is_constant || !has_arrays)
            }
            Root::Buffer {
                kind: BufferKind::Constants,
                ..
            } => has_arrays || self.layouts.leaves(place.ty) > MAX_EAGER_LEAVES,
            _ => has_arrays && place.owner() == Owner::Frozen,
        };
        if stays {
            return Ok(place);
        }
        let leaves = self.load(place)?;
        let held = self.hold(place.ty, &leaves);
        if has_arrays
            && matches!(
                held.root,
                Root::Values {
                    is_constant: false,
                    ..
                }
            )
        {
            memory::spill(self, held)
        } else {
            Ok(held)
        }
    }

    /// The module's arrays for a variable, made with the contents `init` if they are new.
    pub(super) fn global_arrays(
        &mut self,
        id: VarId,
        storage: ir::Storage,
        init: Option<&[Value]>,
    ) -> Result<Place> {
        let var = &self.program[id];
        self.b.span = var.span;
        let first = match self.globals.get(&id) {
            Some(&known) => known,
            None => self.declare_globals(id, storage, init)?,
        };
        let owner = if storage == ir::Storage::GroupShared {
            Owner::Group
        } else {
            Owner::Static
        };
        Ok(memory::in_globals(self, var.ty, first, owner).declared(var.modifiers))
    }

    fn declare_globals(
        &mut self,
        id: VarId,
        storage: ir::Storage,
        init: Option<&[Value]>,
    ) -> Result<GlobalId> {
        let var = &self.program[id];
        self.require_length(var.ty)?;
        let first = memory::declare_globals(self, var.ty, self.text(var.name), storage, init)?;
        self.globals.insert(id, first);
        Ok(first)
    }

    fn group_shared(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        if self.program.types.has_objects(var.ty) {
            return self.fail("groupshared memory cannot hold a resource or other object");
        }
        if !self.is_mesh_payload(id) {
            return self.global_arrays(id, ir::Storage::GroupShared, None);
        }
        let ty = self.record_type(var.ty, var.modifiers)?;
        let name = self.text(var.name);
        let global = *self.globals.entry(id).or_insert_with(|| {
            let mut record = Global::array(name, ir::Storage::GroupShared, Type::I32, 0, var.span);
            record.record = Some(ty);
            self.module.globals.push(record)
        });
        let root = Root::Record {
            pointer: self.b.global(global),
            ty,
            path: Path::default(),
            owner: Owner::Group,
        };
        Ok(Place::new(var.ty, root).declared(var.modifiers))
    }

    /// Whether `DispatchMesh` is given the variable or a part of it, which must then have the
    /// payload's layout.
    fn is_mesh_payload(&self, id: VarId) -> bool {
        let program = self.program;
        let may_dispatch = matches!(
            self.options.profile.stage,
            Stage::Amplification | Stage::Library
        );
        let innermost = self.layouts.form(program.types.innermost(program[id].ty));
        if !may_dispatch || !matches!(innermost, Form::Struct(_)) {
            return false;
        }
        program.exprs.values().any(|expr| match expr.kind {
            ExprKind::Intrinsic(row, args)
                if matches!(row.lowering, Lower::Send(Message::DispatchMesh)) =>
            {
                program[args]
                    .last()
                    .is_some_and(|&payload| self.is_part_of(payload, id))
            }
            _ => false,
        })
    }

    fn is_part_of(&self, mut expr: ExprId, variable: VarId) -> bool {
        loop {
            match self.program[expr].kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) => expr = base,
                ExprKind::Var(var) => return var == variable,
                _ => return false,
            }
        }
    }
}
