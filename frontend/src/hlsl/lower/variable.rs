//! Variables and their storage.
//!
//! A variable that is never written is another name for its initial value. Any other has one array
//! for each of its columns, which the optimiser promotes to values where it can.

use midend::entity::Entity;
use midend::ir::{self, Global, GlobalId, Hint, Op, Type, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::convert::Unit;
use super::layout::{Form, stored_type};
use super::place::{Array, Offset, Owner, Place, Root};
use super::reach::Reach;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{Lower, Message};
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, Storage, VarId};
use crate::hlsl::types::{ObjectKind, Scalar, TypeId};

/// A static with more leaves than this is a global with initial contents, rather than a run of stores.
const MAX_STORED_STATIC: u32 = 16;
/// An unchanging struct with more leaves than this is read where it is used, not where it is copied.
const MAX_EAGER_LEAVES: u32 = 16;

/// The module's globals.
#[derive(Default)]
pub struct Globals {
    /// The first of the consecutive globals that hold a variable.
    of_variables: FxHashMap<VarId, GlobalId>,
    /// For statics that functions of a library share, the global that says whether one is initialised.
    guards: FxHashMap<VarId, GlobalId>,
    tables: FxHashMap<(Type, Vec<u64>), GlobalId>,
    /// The statics that hold objects and are assigned in an exported function.
    exported_objects: FxHashSet<VarId>,
}

/// The place of each variable in the function being built. Nothing recurses, so one each is enough.
#[derive(Default)]
pub struct Variables {
    /// For each variable, one more than its index in `places`, or 0.
    slots: Vec<u32>,
    places: Vec<Place>,
    /// Locals that got storage ahead of their declarations.
    reserved: FxHashSet<VarId>,
    /// For each static that is initialised when first reached, the flag that says it has been.
    guards: FxHashMap<VarId, Place>,
}

impl Lowering<'_> {
    pub(super) fn bind(&mut self, var: VarId, place: Place) {
        let Variables { slots, places, .. } = &mut self.body.variables;
        slots.resize(self.program.vars.len(), 0);
        match slots[var.index()] {
            0 => {
                places.push(place);
                slots[var.index()] = places.len() as u32;
            }
            slot => places[slot as usize - 1] = place,
        }
    }

    fn unbind(&mut self, var: VarId) {
        if let Some(slot) = self.body.variables.slots.get_mut(var.index()) {
            *slot = 0;
        }
    }

    #[inline]
    fn bound(&self, var: VarId) -> Option<Place> {
        let Variables { slots, places, .. } = &self.body.variables;
        Some(places[slots.get(var.index())?.checked_sub(1)? as usize])
    }

    #[inline]
    pub(super) fn variable(&mut self, id: VarId) -> Result<Place> {
        if let Some(place) = self.bound(id) {
            return Ok(place);
        }
        match self.program[id].storage {
            Storage::Uniform(_) => self.uniform(id),
            Storage::GroupShared => {
                let place = self.group_shared(id)?;
                self.bind(id, place);
                Ok(place)
            }
            Storage::Local => self.allocate(self.program[id].ty),
            _ => self.fail(format!(
                "'{}' is used before it is initialised",
                self.text(self.program[id].name)
            )),
        }
    }

    pub(super) fn needs_storage(&self, id: VarId) -> bool {
        let var = &self.program[id];
        var.is_written
            || var.modifiers.contains(Modifiers::PRECISE)
            || self.layouts.has_precise_fields(var.ty)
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
            (None, Some(init)) if !self.needs_storage(id) => {
                // The initialiser may name the variable itself, which must not find an earlier call's value.
                self.unbind(id);
                let source = self.place(init)?;
                let value = self.snapshot(source.qualified(var.modifiers))?;
                self.bind(id, value.qualified(var.modifiers));
                return Ok(());
            }
            _ => self.allocate(var.ty)?.declared(var.modifiers),
        };
        self.bind(id, place);
        let leaves = match var.init {
            Some(init) => self.value_for(init, place.precise)?,
            None if self.program.types.has_objects(var.ty) => self.new_objects(var.ty),
            None => return Ok(()),
        };
        self.b.span = var.span;
        self.store(place, &leaves)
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

    /// An uninitialised value, except that each ray query in it is a new one.
    fn new_objects(&mut self, ty: TypeId) -> Values {
        let layouts = self.layouts;
        let mut leaves = Values::new();
        layouts.each_part(
            ty,
            0,
            &mut |part, _| match self.program.types.object(part) {
                Some(object) if object.kind == ObjectKind::RayQuery => {
                    let flags = self.b.i32(object.count);
                    leaves.push(self.b.op(Op::AllocateRayQuery, &[flags]));
                }
                _ => leaves.extend(self.undefined(part)),
            },
        );
        leaves
    }

    pub(super) fn new_owner(&mut self) -> Owner {
        self.body.locals += 1;
        Owner::Local(self.body.locals - 1)
    }

    /// A new, undefined local.
    pub(super) fn allocate(&mut self, ty: TypeId) -> Result<Place> {
        self.spend_on_leaves(ty)?;
        let first = self.body.arrays.len() as u32;
        let layouts = self.layouts;
        layouts.each_column(ty, 1, &mut |ty, len| {
            self.body.arrays.push(Array {
                pointer: self.b.variable(ty, len),
                ty,
            })
        });
        Ok(Place::new(
            ty,
            Root::Arrays {
                first,
                index: Offset::ZERO,
                owner: self.new_owner(),
            },
        ))
    }

    /// A place that holds for good what `place` holds now.
    pub(super) fn snapshot(&mut self, place: Place) -> Result<Place> {
        let has_arrays = self.layouts.has_arrays(place.ty);
        let stays = match place.root {
            Root::Values { constant, .. } => place.part.is_none() && (constant || !has_arrays),
            Root::Constants { .. } if self.layouts.leaves(place.ty) > MAX_EAGER_LEAVES => true,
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
                    constant: false,
                    ..
                }
            )
        {
            self.spill(held)
        } else {
            Ok(held)
        }
    }

    /// The same contents in arrays, which can be indexed at run time.
    pub(super) fn spill(&mut self, place: Place) -> Result<Place> {
        let Root::Values {
            first: leaf,
            constant: true,
        } = place.root
        else {
            let copy = self.allocate(place.ty)?;
            return self.copy(place, copy).map(|()| copy.frozen());
        };
        let first = self.body.arrays.len() as u32;
        let known = *self.body.tables.entry((leaf, place.ty)).or_insert(first);
        if known == first {
            let leaves = self.load(place)?;
            for (ty, init) in self.columns_of_constant(place.ty, &leaves) {
                let table =
                    *self
                        .globals
                        .tables
                        .entry((ty, init))
                        .or_insert_with_key(|(_, init)| {
                            let array = Global::array(
                                "table",
                                ir::Storage::Constant,
                                ty,
                                init.len() as u32,
                                self.b.span,
                            );
                            self.module.globals.push(Global {
                                init: init.clone(),
                                ..array
                            })
                        });
                self.body.arrays.push(Array {
                    pointer: self.b.global(table),
                    ty,
                });
            }
        }
        Ok(Place::new(
            place.ty,
            Root::Arrays {
                first: known,
                index: Offset::ZERO,
                owner: Owner::Frozen,
            },
        ))
    }

    /// The stored type and the bits of each column of a constant.
    fn columns_of_constant(&self, ty: TypeId, leaves: &[ir::Value]) -> Vec<(Type, Vec<u64>)> {
        let mut columns = Vec::new();
        self.layouts.each_column(ty, 1, &mut |ty, len| {
            columns.push((stored_type(ty), Vec::with_capacity(len as usize)))
        });
        let mut bits = leaves
            .iter()
            .map(|&leaf| self.b.dfg().as_bits(leaf).unwrap_or(0));
        self.layouts.each_part(ty, 0, &mut |part, column| {
            columns[column as usize]
                .1
                .extend(bits.by_ref().take(self.layouts.leaves(part) as usize));
        });
        columns
    }

    /// The module's arrays for a variable, made with the contents `init` if they are new.
    fn global_arrays(
        &mut self,
        id: VarId,
        storage: ir::Storage,
        init: Option<&[ir::Value]>,
    ) -> Result<Place> {
        let var = &self.program[id];
        let layouts = self.layouts;
        self.b.span = var.span;
        self.spend_on_leaves(var.ty)?;
        if !self.globals.of_variables.contains_key(&id) {
            self.globals
                .of_variables
                .insert(id, self.module.globals.next_id());
            let mut contents = init
                .map(|init| self.columns_of_constant(var.ty, init))
                .into_iter()
                .flatten();
            layouts.each_column(var.ty, 1, &mut |ty, len| {
                let array =
                    Global::array(self.text(var.name), storage, stored_type(ty), len, var.span);
                self.module.globals.push(Global {
                    init: contents.next().map_or(Vec::new(), |(_, bits)| bits),
                    ..array
                });
            });
        }
        let first = self.body.arrays.len() as u32;
        let start = self.globals.of_variables[&id].index();
        for global in (start..start + layouts.columns(var.ty) as usize).map(GlobalId::new) {
            self.body.arrays.push(Array {
                pointer: self.b.global(global),
                ty: self.module.globals[global].ty,
            });
        }
        let owner = if storage == ir::Storage::GroupShared {
            Owner::Group
        } else {
            Owner::Static
        };
        Ok(Place::new(
            var.ty,
            Root::Arrays {
                first,
                index: Offset::ZERO,
                owner,
            },
        )
        .declared(var.modifiers))
    }

    fn group_shared(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        if self.program.types.has_objects(var.ty) {
            return self.fail("groupshared memory cannot hold a resource or other object");
        }
        if !self.is_mesh_payload(id) {
            return self.global_arrays(id, ir::Storage::GroupShared, None);
        }
        let ty = self.record_type(var.ty, var.modifiers);
        let array = Global::array(
            self.text(var.name),
            ir::Storage::GroupShared,
            Type::I32,
            0,
            var.span,
        );
        let record = || {
            self.module.globals.push(Global {
                record: Some(ty),
                ..array
            })
        };
        let pointer = self
            .b
            .global(*self.globals.of_variables.entry(id).or_insert_with(record));
        Ok(Place::new(
            var.ty,
            Root::Record {
                pointer,
                ty,
                first: 0,
                len: 0,
                owner: Owner::Group,
            },
        )
        .declared(var.modifiers))
    }

    /// Whether `DispatchMesh` is given the variable or a part of it, which must then have the payload's layout.
    fn is_mesh_payload(&self, id: VarId) -> bool {
        let program = self.program;
        let stage = self.options.profile.stage;
        let is_sent = |mut expr: ExprId| loop {
            match program[expr].kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) => expr = base,
                kind => return matches!(kind, ExprKind::Var(var) if var == id),
            }
        };
        matches!(
            stage,
            midend::interface::Stage::Amplification | midend::interface::Stage::Library
        ) && matches!(
            self.layouts.form(program.types.innermost(program[id].ty)),
            Form::Struct(_)
        ) && program.exprs.values().any(|expr| {
            matches!(expr.kind, ExprKind::Intrinsic(row, args)
                    if matches!(row.lowering, Lower::Send(Message::DispatchMesh))
                        && is_sent(program[args][3]))
        })
    }

    /// Sets up the statics at the top of a function. `shared` ones outlive it, for other functions of a library.
    pub(super) fn initialize_statics(&mut self, reach: &Reach, shared: bool) -> Result {
        // As in C++, those that run no code here come first, so any other initialiser can use them.
        let mut dynamic = Vec::new();
        for &id in &reach.statics {
            if self.has_timeless_value(id) || self.is_static_local(id) {
                self.initialize_static(id, shared)?;
            } else {
                dynamic.push(id);
            }
        }
        dynamic
            .into_iter()
            .try_for_each(|id| self.initialize_static(id, shared))
    }

    fn has_timeless_value(&self, id: VarId) -> bool {
        self.program[id].storage == Storage::Static
            && self.program[id]
                .init
                .is_none_or(|init| self.is_timeless(init))
    }

    fn initialize_static(&mut self, id: VarId, shared: bool) -> Result {
        let var = &self.program[id];
        self.b.span = var.span;
        let is_exported = self.body.stage.stage == midend::interface::Stage::Library;
        if is_exported
            && var.is_written
            && self.program.types.has_objects(var.ty)
            && !self.globals.exported_objects.insert(id)
        {
            return self.fail(
                "exported functions cannot share a static resource that is assigned; make it const",
            );
        }
        let waits = !self.has_timeless_value(id) && (self.is_static_local(id) || shared);
        let source = if waits {
            None
        } else {
            Some(self.initial_value(id)?)
        };
        if let Some(source) = source.filter(|_| !self.needs_storage(id)) {
            let value = self.snapshot(source)?;
            self.bind(id, value);
            return Ok(());
        }
        let leaves: Option<Values> = source.map(|source| self.load(source)).transpose()?;
        let constant = leaves
            .as_deref()
            .filter(|leaves| leaves.iter().all(|&leaf| self.b.as_const(leaf).is_some()));
        let is_large =
            self.layouts.has_arrays(var.ty) && self.layouts.leaves(var.ty) > MAX_STORED_STATIC;
        // A handle cannot be kept in a global, so each function finds it anew.
        let is_global =
            (shared || (is_large && constant.is_some())) && !self.program.types.has_objects(var.ty);
        let place = if is_global {
            self.global_arrays(id, ir::Storage::Private, constant)?
        } else {
            let mut place = self.allocate(var.ty)?.declared(var.modifiers);
            if let Root::Arrays { owner, .. } = &mut place.root {
                *owner = Owner::Static;
            }
            place
        };
        self.bind(id, place);
        match leaves.as_deref() {
            Some(_) if is_global && constant.is_some() => Ok(()),
            Some(leaves) if !is_global => self.store(place, leaves),
            _ => {
                let guard = self.guard(id, is_global)?;
                self.body.variables.guards.insert(id, guard);
                if self.is_static_local(id) {
                    Ok(())
                } else {
                    self.initialize_once(id)
                }
            }
        }
    }

    /// A static's initialiser or else zero, or a uniform's contents.
    fn initial_value(&mut self, id: VarId) -> Result<Place> {
        let var = &self.program[id];
        match var.init {
            _ if var.storage != Storage::Static => self.uniform(id),
            Some(init) => self.place(init),
            None => {
                let zero = self.b.i32(0);
                let mut leaves = self.assemble(&[(zero, Some(Scalar::Int))], var.ty, Unit::Word)?;
                if self.program.types.has_objects(var.ty) {
                    for (leaf, object) in leaves.iter_mut().zip(self.new_objects(var.ty)) {
                        *leaf = if self.b.dfg().inst_of(object).is_some() {
                            object
                        } else {
                            *leaf
                        };
                    }
                }
                Ok(self.hold(var.ty, &leaves))
            }
        }
    }

    /// A flag that starts false.
    fn guard(&mut self, id: VarId, is_global: bool) -> Result<Place> {
        if !is_global {
            let flag = self.allocate(TypeId::BOOL)?;
            let no = self.b.bool(false);
            return self.store(flag, &[no]).map(|()| flag);
        }
        let array = Global::array(
            "initialized",
            ir::Storage::Private,
            Type::I32,
            1,
            self.b.span,
        );
        let flag = *self.globals.guards.entry(id).or_insert_with(|| {
            self.module.globals.push(Global {
                init: vec![0],
                ..array
            })
        });
        let first = self.body.arrays.len() as u32;
        self.body.arrays.push(Array {
            pointer: self.b.global(flag),
            ty: Type::I32,
        });
        Ok(Place::new(
            TypeId::BOOL,
            Root::Arrays {
                first,
                index: Offset::ZERO,
                owner: Owner::Static,
            },
        ))
    }

    /// Runs a static's initialiser here, unless it has run before.
    fn initialize_once(&mut self, id: VarId) -> Result {
        let (Some(&guard), Some(place)) = (self.body.variables.guards.get(&id), self.bound(id))
        else {
            return Ok(());
        };
        let done = self.load(guard)?[0];
        let yes = self.b.bool(true);
        self.b.begin_if(done, Hint::None);
        self.b.begin_else();
        let value = self.initial_value(id)?;
        self.copy(value, place)?;
        self.store(guard, &[yes])?;
        self.b.end();
        Ok(())
    }
}
