//! Storage for values and variables.
//!
//! A variable has one array for each slot of its type, so an array of structs needs no bytes and no
//! casts. The optimiser promotes the arrays that are only ever indexed by constants. One that the
//! language cannot index otherwise is never in memory, but is some of the builder's locals.

use std::hash::Hash;

use midend::entity::Entity;
use midend::ir::{Builder, Def, Global, GlobalId, Local, LocalRange, Storage, Type, Value};
use rustc_hash::FxHashMap;

use super::layout::{Form, Numeric, Qualifiers, TypeLayout};
use super::{
    Context, Host, Multiplying, Offset, Owner, Place, PlaceOf, Root, TypeOf, fail, load, spend,
    store,
};
use crate::error::Result;

/// How many leaves a variable or a value may have.
const MAX_LEAVES: u32 = 1 << 19;

/// The storage for one slot.
#[derive(Clone, Copy)]
pub struct Array {
    pub home: Home,
    /// Of its elements.
    pub ty: Type,
    /// Whether a store to it has been lowered.
    pub is_stored: bool,
}

/// Where the elements of an [`Array`] are.
#[derive(Clone, Copy)]
pub enum Home {
    /// At this pointer.
    Memory(Value),
    Locals(LocalRange),
}

impl Array {
    pub fn new(pointer: Value, ty: Type) -> Self {
        Self {
            home: Home::Memory(pointer),
            ty,
            is_stored: false,
        }
    }

    /// The global that it is, if it is one.
    pub fn global(&self, b: &Builder) -> Option<GlobalId> {
        match self.home {
            Home::Memory(pointer) if let Def::Global(global) = b.dfg().def(pointer) => Some(global),
            _ => None,
        }
    }

    #[inline]
    pub fn load(&self, b: &mut Builder, index: Offset) -> Value {
        match self.home {
            Home::Memory(pointer) => {
                let index = index.value(b);
                b.load(self.ty, pointer, index)
            }
            Home::Locals(locals) => {
                let value = b.get(local_at(locals, index));
                b.withhold_undef(value)
            }
        }
    }

    #[inline]
    pub fn store(&self, b: &mut Builder, index: Offset, value: Value) {
        match self.home {
            Home::Memory(pointer) => {
                let index = index.value(b);
                b.store(pointer, index, value);
            }
            Home::Locals(locals) => b.set(local_at(locals, index), value),
        }
    }
}

#[inline]
fn local_at(locals: LocalRange, index: Offset) -> Local {
    let local = locals
        .get(index.constant.into())
        .filter(|_| index.is_constant());
    local.expect("a component is reached by a selection")
}

/// What the places of the function that is being built point into.
pub struct Memory<Id> {
    pub multiplying: Multiplying,
    /// Leaves of unchanging values, and the paths of record members.
    pub values: Vec<Value>,
    pub arrays: Vec<Array>,
    /// The status of the latest load from a resource.
    pub status: Option<Value>,
    /// How many local variables have been given storage.
    pub locals: u32,
    /// The first of the arrays for the constant that starts at a leaf and has a type.
    spilled: FxHashMap<(u32, Id), u32>,
    /// The module's constant arrays, by their contents.
    tables: FxHashMap<(Type, Vec<u64>), GlobalId>,
}

impl<Id: Eq + Hash> Memory<Id> {
    pub fn new(multiplying: Multiplying) -> Self {
        Self {
            multiplying,
            values: Vec::new(),
            arrays: Vec::new(),
            status: None,
            locals: 0,
            spilled: FxHashMap::default(),
            tables: FxHashMap::default(),
        }
    }

    /// Forgets every place, to start on another function of the same module.
    pub fn clear(&mut self) {
        self.values.clear();
        self.arrays.clear();
        self.spilled.clear();
        self.status = None;
        self.locals = 0;
    }

    pub fn new_owner(&mut self) -> Owner {
        self.locals += 1;
        Owner::Local(self.locals - 1)
    }
}

/// Refuses a type that is too large to hold, and counts its leaves as work.
#[inline]
pub fn spend_on_leaves<H: Host>(host: &mut H, ty: TypeOf<H>) -> Result {
    let leaves = host.types().leaves(ty);
    if leaves > MAX_LEAVES {
        return fail(
            host.context().b,
            format!("this type has more scalars than the limit of {MAX_LEAVES}"),
        );
    }
    spend(host, leaves as usize)
}

/// A place for leaves that never change.
#[inline]
pub fn hold<H: Host>(host: &mut H, ty: TypeOf<H>, leaves: &[Value]) -> PlaceOf<H> {
    let Context {
        b, types, memory, ..
    } = host.context();
    debug_assert_eq!(leaves.len(), types.leaves(ty) as usize);
    let first = memory.values.len() as u32;
    memory.values.extend_from_slice(leaves);
    let is_constant = types.has_arrays(ty) && leaves.iter().all(|&leaf| b.as_const(leaf).is_some());
    Place::new(ty, Root::Values { first, is_constant })
}

/// A new, undefined local.
pub fn allocate<H: Host>(host: &mut H, ty: TypeOf<H>) -> Result<PlaceOf<H>> {
    spend_on_leaves(host, ty)?;
    let Context {
        b, types, memory, ..
    } = host.context();
    let first = memory.arrays.len() as u32;
    if H::SELECTS_COMPONENTS {
        add_locals(b, types, &mut memory.arrays, ty);
    } else {
        add_variables(b, types, &mut memory.arrays, ty);
    }
    Ok(Place::new(
        ty,
        Root::Arrays {
            first,
            index: Offset::zero(),
            owner: memory.new_owner(),
        },
    ))
}

fn add_variables<T: TypeLayout>(b: &mut Builder, types: &T, arrays: &mut Vec<Array>, ty: T::Id) {
    types.each_slot(ty, 1, &mut |ty, len| {
        arrays.push(Array::new(b.variable(ty, len), ty));
    });
}

/// Likewise, but only arrays and long vectors go in memory.
fn add_locals<T: TypeLayout>(b: &mut Builder, types: &T, arrays: &mut Vec<Array>, ty: T::Id) {
    let (leaf, len) = match types.form(ty) {
        Form::Numeric(numeric) if let numeric @ Numeric { columns: ..=4, .. } = numeric.into() => {
            (numeric.scalar.ty, numeric.leaves())
        }
        Form::Opaque(leaf) => (leaf, types.object_leaves(ty)),
        Form::Struct(layout) if layout.slots > 0 => {
            for member in &layout.members {
                add_locals(b, types, arrays, member.ty);
            }
            return;
        }
        _ => return add_variables(b, types, arrays, ty),
    };
    arrays.push(Array {
        home: Home::Locals(b.declare(leaf, len)),
        ty: leaf,
        is_stored: false,
    });
}

/// Adds a global for each slot of a variable, and gives the first. They start as `init`, whose
/// leaves are constants, or else undefined.
pub fn declare_globals<H: Host>(
    host: &mut H,
    ty: TypeOf<H>,
    name: &str,
    storage: Storage,
    init: Option<&[Value]>,
) -> Result<GlobalId> {
    spend_on_leaves(host, ty)?;
    let Context {
        b, types, globals, ..
    } = host.context();
    let first = globals.next_id();
    let contents = init.map(|leaves| constant_slots(b, types, ty, leaves));
    let mut contents = contents.into_iter().flatten();
    types.each_slot(ty, 1, &mut |ty, len| {
        let mut global = Global::array(name, storage, b.target().stored_type(ty), len, b.span);
        if let Some((_, bits)) = contents.next() {
            global.init = bits;
        }
        globals.push(global);
    });
    Ok(first)
}

/// The variable whose globals start at `first`.
pub fn in_globals<H: Host>(
    host: &mut H,
    ty: TypeOf<H>,
    first: GlobalId,
    owner: Owner,
) -> PlaceOf<H> {
    let Context {
        b,
        types,
        memory,
        globals,
        ..
    } = host.context();
    let first_array = memory.arrays.len() as u32;
    for slot in 0..types.slots(ty) {
        let global = GlobalId::new(first.index() + slot as usize);
        memory
            .arrays
            .push(Array::new(b.global(global), globals[global].ty));
    }
    Place::new(
        ty,
        Root::Arrays {
            first: first_array,
            index: Offset::zero(),
            owner,
        },
    )
}

/// The same contents in arrays, which can be indexed at run time. Equal constants share theirs.
pub fn spill<H: Host>(host: &mut H, place: PlaceOf<H>) -> Result<PlaceOf<H>> {
    let Root::Values {
        first: leaf,
        is_constant: true,
    } = place.root
    else {
        let mut copy = allocate(host, place.ty)?;
        copy.qualifiers = place.qualifiers & Qualifiers::COHERENT;
        let leaves = load(host, place)?;
        store(host, copy, &leaves)?;
        return Ok(copy.frozen());
    };
    let memory = host.context().memory;
    let next = memory.arrays.len() as u32;
    let first = *memory.spilled.entry((leaf, place.ty)).or_insert(next);
    if first == next {
        let leaves = load(host, place)?;
        let Context {
            b,
            types,
            memory,
            globals,
            ..
        } = host.context();
        for (ty, bits) in constant_slots(b, types, place.ty, &leaves) {
            let table = *memory
                .tables
                .entry((ty, bits))
                .or_insert_with_key(|(_, bits)| {
                    let mut table =
                        Global::array("table", Storage::Constant, ty, bits.len() as u32, b.span);
                    table.init = bits.clone();
                    globals.push(table)
                });
            memory.arrays.push(Array::new(b.global(table), ty));
        }
    }
    Ok(Place::new(
        place.ty,
        Root::Arrays {
            first,
            index: Offset::zero(),
            owner: Owner::Frozen,
        },
    ))
}

/// The stored type and the bits of each slot of a constant.
fn constant_slots<T: TypeLayout>(
    b: &Builder,
    types: &T,
    ty: T::Id,
    leaves: &[Value],
) -> Vec<(Type, Vec<u64>)> {
    let mut slots = Vec::new();
    types.each_slot(ty, 1, &mut |ty, len| {
        slots.push((b.target().stored_type(ty), Vec::with_capacity(len as usize)));
    });
    let mut bits = leaves
        .iter()
        .map(|&leaf| b.dfg().as_bits(leaf).unwrap_or(0));
    types.each_part(ty, 0, &mut |part, slot| {
        let (_, contents) = &mut slots[slot as usize];
        contents.extend(bits.by_ref().take(types.leaves(part) as usize));
    });
    slots
}
