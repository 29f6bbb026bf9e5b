//! Values and instructions, apart from their order: what the tree and the flat form share.

use bitflags::bitflags;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::args::Args;
use super::{
    ByType, Const, Flags, GlobalId, InstData, Named, Op, Opcode, Operand, ResultShape, Scope, Type,
};
use crate::debug::DebugScope;
use crate::entity::{Entity, Table};
use crate::source::Span;

crate::entity!(
    /// An SSA value of one function.
    pub struct Value = "%"
);
crate::entity!(
    /// An instruction of one function.
    pub struct Inst = "inst"
);

/// A short list of values.
pub type Values = SmallVec<[Value; 8]>;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// A result of this instruction.
    Result(Inst),
    /// A parameter of the function, of a loop or of a block.
    Param,
    /// A constant with these bits.
    Const(u64),
    /// The address of a global.
    Global(GlobalId),
    /// Never initialised: any value will do.
    Undef,
    /// Stands in for an operand that this use of an op does not have.
    Absent,
}

/// Consecutive values: the results of an instruction, or a list of parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueRange {
    start: u32,
    len: u32,
}

impl ValueRange {
    /// How many values there are.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The value at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Value {
        debug_assert!(index < self.len());
        Value(self.start + index as u32)
    }

    /// The index of `value`, if it is one of these.
    #[inline]
    pub fn position(self, value: Value) -> Option<usize> {
        let index = value.0.wrapping_sub(self.start);
        (index < self.len).then_some(index as usize)
    }

    /// The values, in order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        (self.start..self.start + self.len).map(Value)
    }
}

impl From<ValueRange> for Values {
    #[inline]
    fn from(range: ValueRange) -> Self {
        let inline = std::array::from_fn(|index| Value(range.start + index as u32));
        if range.len() <= inline.len() {
            Values::from_buf_and_len(inline, range.len())
        } else {
            range.iter().collect()
        }
    }
}

bitflags! {
    /// Variants of [`Def`]: that of one value, or those among several.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Kinds: u8 {
        const RESULT = 1;
        const PARAM = 1 << 1;
        const CONST = 1 << 2;
        const GLOBAL = 1 << 3;
        const UNDEF = 1 << 4;
        const ABSENT = 1 << 5;
        /// Another name for a value. Only a builder has these, and takes them for parameters.
        const ALIAS = 1 << 6;
    }
}

/// A type and a [`Def`], in a third of their size.
#[derive(Clone, Copy, Debug)]
struct ValueData {
    ty: Type,
    kind: Kinds,
    /// The instruction, the loop, the place in `constants`, the global or what an alias stands for.
    /// Otherwise `NO_SOURCE`.
    source: u32,
}

const NO_SOURCE: u32 = u32::MAX;

#[inline]
fn resolve(values: &Table<Value, ValueData>, mut value: Value) -> Value {
    while values[value].kind == Kinds::ALIAS {
        value = Value(values[value].source);
    }
    value
}

/// A type and a [`Def`] as two plain numbers, which are quick to hash.
type InternKey = (u16, u64);

#[inline]
fn intern_key(ty: Type, def: Def) -> InternKey {
    let (kind, payload) = match def {
        Def::Const(bits) => (Kinds::CONST, bits),
        Def::Global(global) => (Kinds::GLOBAL, global.index() as u64),
        Def::Undef => (Kinds::UNDEF, 0),
        Def::Absent => (Kinds::ABSENT, 0),
        Def::Result(_) | Def::Param => unreachable!("computed values are not interned"),
    };
    (u16::from_le_bytes([ty as u8, kind.bits()]), payload)
}

/// Whether any instruction has been made with each opcode.
#[derive(Clone, Debug)]
struct Opcodes([bool; Opcode::COUNT]);

impl Default for Opcodes {
    fn default() -> Self {
        Self([false; Opcode::COUNT])
    }
}

/// The values and instructions of one function.
#[derive(Clone, Debug, Default)]
pub struct Dfg {
    values: Table<Value, ValueData>,
    insts: Table<Inst, InstData>,
    /// The lists that are too long to be within their instructions.
    operands: Vec<Value>,
    constants: Vec<u64>,
    opcodes: Opcodes,
    has_aliases: bool,
    interned: FxHashMap<InternKey, Value>,
    /// Those of `interned` that are asked for all the time: each `undef`, and the least `I32`s.
    undefs: ByType<Option<Value>>,
    indices: [Option<Value>; 16],
    /// The names that values had in LLVM text. Empty for shaders.
    pub names: FxHashMap<Value, Box<str>>,
}

impl std::ops::Index<Inst> for Dfg {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl std::ops::IndexMut<Inst> for Dfg {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Dfg {
    /// An empty graph with room for about `insts` instructions.
    pub fn with_capacity(insts: usize) -> Self {
        let constants = (insts / 4).min(224);
        Self {
            values: Table::with_capacity(insts * 2),
            insts: Table::with_capacity(insts),
            operands: Vec::with_capacity(insts),
            constants: Vec::with_capacity(constants),
            interned: FxHashMap::with_capacity_and_hasher(constants, Default::default()),
            ..Self::default()
        }
    }

    /// A copy with room for about `insts` more instructions.
    pub(super) fn with_room(&self, insts: usize) -> Self {
        fn copy<T: Copy>(items: &[T], more: usize) -> Vec<T> {
            let mut copy = Vec::with_capacity(items.len() + more);
            copy.extend_from_slice(items);
            copy
        }
        Self {
            values: copy(self.values.values().as_slice(), insts * 2).into(),
            insts: copy(self.insts.values().as_slice(), insts).into(),
            operands: copy(&self.operands, insts * 2),
            constants: copy(&self.constants, 16),
            opcodes: self.opcodes.clone(),
            has_aliases: false,
            interned: self.interned.clone(),
            undefs: self.undefs,
            indices: self.indices,
            names: self.names.clone(),
        }
    }

    /// The size of a side table for values. Not every value is in use.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Every value, in use or not.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.values.ids()
    }

    /// The size of a side table for instructions. Not every instruction is placed.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Where `value` comes from.
    #[inline]
    pub fn def(&self, value: Value) -> Def {
        let ValueData { kind, source, .. } = self.values[value];
        match kind {
            Kinds::RESULT => Def::Result(Inst(source)),
            Kinds::PARAM | Kinds::ALIAS => Def::Param,
            Kinds::CONST => Def::Const(self.constants[source as usize]),
            Kinds::GLOBAL => Def::Global(GlobalId::new(source as usize)),
            Kinds::UNDEF => Def::Undef,
            _ => Def::Absent,
        }
    }

    /// The kinds of definition that `values` have.
    #[inline]
    pub(super) fn kinds(&self, values: &[Value]) -> Kinds {
        values.iter().fold(Kinds::empty(), |kinds, &value| {
            kinds | self.values[value].kind
        })
    }

    /// Whether `value` is `undef`.
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        self.values[value].kind == Kinds::UNDEF
    }

    /// Whether `value` is a constant.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.values[value].kind == Kinds::CONST
    }

    /// The loop that has `value` as a parameter.
    #[inline]
    pub fn loop_of(&self, value: Value) -> Option<Scope> {
        let ValueData { kind, source, .. } = self.values[value];
        (kind == Kinds::PARAM && source != NO_SOURCE).then(|| Scope::new(source as usize))
    }

    /// Whether any instruction has been made with `opcode`.
    #[inline]
    pub fn has(&self, opcode: Opcode) -> bool {
        self.opcodes.0[opcode as usize]
    }

    /// `value`, if it is a constant.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<Const> {
        let ty = self.ty(value);
        self.as_bits(value).map(|bits| Const { ty, bits })
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        let ValueData { kind, source, .. } = self.values[value];
        (kind == Kinds::CONST).then(|| self.constants[source as usize])
    }

    /// Whether each of `values` is a constant.
    pub fn are_constants(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.is_constant(value))
    }

    /// Whether `value` is known only at run time: a result or a parameter.
    #[inline]
    pub fn is_computed(&self, value: Value) -> bool {
        self.values[value]
            .kind
            .intersects(Kinds::RESULT | Kinds::PARAM | Kinds::ALIAS)
    }

    /// Whether `value` is the status of a load.
    pub fn is_status(&self, value: Value) -> bool {
        self.inst_of(value).is_some_and(|inst| {
            let InstData { op, results, .. } = self.insts[inst];
            op.info().shape == ResultShape::Loaded
                && results.position(value) == Some(ResultShape::STATUS)
        })
    }

    /// The array or record that `pointer` points into.
    pub fn pointer_root(&self, mut pointer: Value) -> Value {
        while let Some((Op::Member(_), &[record, ..])) = self.view(pointer) {
            pointer = record;
        }
        pointer
    }

    /// The instruction that defines `value`.
    #[inline]
    pub fn inst_of(&self, value: Value) -> Option<Inst> {
        let ValueData { kind, source, .. } = self.values[value];
        (kind == Kinds::RESULT).then_some(Inst(source))
    }

    /// The op and operands that define `value`, for pattern matching.
    #[inline]
    pub fn view(&self, value: Value) -> Option<(Op, &[Value])> {
        self.inst_of(value)
            .map(|inst| (self.insts[inst].op, self.args(inst)))
    }

    /// The operands of `inst`.
    #[inline]
    pub fn args(&self, inst: Inst) -> &[Value] {
        self.insts[inst].args.get(&self.operands)
    }

    /// Calls `visit` on each operand of `inst`. For the usual two, that takes no loop.
    #[inline(always)]
    pub fn each_arg(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        match *self.args(inst) {
            [a, b] => {
                visit(a);
                visit(b);
            }
            ref args => args.iter().copied().for_each(visit),
        }
    }

    /// The operands of `inst`, by name.
    #[inline]
    pub fn named(&self, inst: Inst) -> Named<'_, Value> {
        self.insts[inst].op.named(self.args(inst))
    }

    /// The operands of `inst` that are pointers, each with its position.
    #[inline]
    pub fn pointer_args(&self, inst: Inst) -> impl Iterator<Item = (usize, Value)> {
        let args = self.args(inst).iter().copied().enumerate();
        args.filter(|&(_, arg)| self.ty(arg) == Type::Ptr)
    }

    /// Which operand of a `RawLoad` or a `RawStore` counts bytes.
    pub fn byte_operand(&self, access: Named<Value>) -> Operand {
        if self.def(access[Operand::ElementOffset]) == Def::Absent {
            Operand::Index
        } else {
            Operand::ElementOffset
        }
    }

    /// The operands of `inst`, to replace them.
    #[inline]
    pub fn args_mut(&mut self, inst: Inst) -> &mut [Value] {
        self.insts[inst].args.get_mut(&mut self.operands)
    }

    /// Drops the operands of `inst` whose index `keep` refuses.
    pub fn retain_args(&mut self, inst: Inst, mut keep: impl FnMut(usize) -> bool) {
        let args = self.args_mut(inst);
        let mut kept = 0;
        for index in 0..args.len() {
            if keep(index) {
                args[kept] = args[index];
                kept += 1;
            }
        }
        self.insts[inst].args.truncate(kept);
    }

    /// Gives `inst` more operands.
    pub(super) fn extend_args(&mut self, inst: Inst, more: impl Iterator<Item = Value>) {
        self.insts[inst].args.extend(more, &mut self.operands);
    }

    pub(super) fn has_aliases(&self) -> bool {
        self.has_aliases
    }

    /// Makes a new alias of `value`.
    pub(super) fn add_alias(&mut self, value: Value) -> Value {
        let alias = self.add_params([self.ty(value)]).get(0);
        self.make_alias(alias, value);
        alias
    }

    /// Makes a parameter another name for `value`.
    pub(super) fn make_alias(&mut self, param: Value, value: Value) {
        self.has_aliases = true;
        self.values[param].kind = Kinds::ALIAS;
        self.values[param].source = self.resolve(value).0;
    }

    /// The value that `value` is an alias of, or else itself.
    #[inline]
    pub(super) fn resolve(&self, value: Value) -> Value {
        resolve(&self.values, value)
    }

    /// Resolves each operand of `inst`. Says whether an alias became anything but a parameter.
    #[inline]
    pub(super) fn resolve_args(&mut self, inst: Inst) -> bool {
        let mut has_learnt = false;
        for arg in self.insts[inst].args.get_mut(&mut self.operands) {
            if self.values[*arg].kind == Kinds::ALIAS {
                *arg = resolve(&self.values, *arg);
                has_learnt |= self.values[*arg].kind != Kinds::PARAM;
            }
        }
        has_learnt
    }

    /// The first result of `inst`.
    #[inline]
    pub fn result(&self, inst: Inst) -> Value {
        self.insts[inst].results.get(0)
    }

    /// The one value for a constant, a global or a placeholder, which no instruction makes.
    #[inline]
    pub fn intern(&mut self, ty: Type, def: Def) -> Value {
        match self.shortcut(ty, def) {
            Some(&mut Some(known)) => known,
            _ => self.look_up(ty, def),
        }
    }

    #[inline]
    fn shortcut(&mut self, ty: Type, def: Def) -> Option<&mut Option<Value>> {
        match (ty, def) {
            (_, Def::Undef) => Some(&mut self.undefs[ty]),
            (Type::I32, Def::Const(bits)) => self.indices.get_mut(bits as usize),
            _ => None,
        }
    }

    fn look_up(&mut self, ty: Type, def: Def) -> Value {
        let value = *self.interned.entry(intern_key(ty, def)).or_insert_with(|| {
            let (kind, source) = match def {
                Def::Const(bits) => {
                    self.constants.push(bits);
                    (Kinds::CONST, self.constants.len() as u32 - 1)
                }
                Def::Global(global) => (Kinds::GLOBAL, global.index() as u32),
                Def::Undef => (Kinds::UNDEF, NO_SOURCE),
                _ => (Kinds::ABSENT, NO_SOURCE),
            };
            self.values.push(ValueData { ty, kind, source })
        });
        if let Some(shortcut) = self.shortcut(ty, def) {
            *shortcut = Some(value);
        }
        value
    }

    /// Likewise, if it has been made.
    pub fn interned(&self, ty: Type, def: Def) -> Option<Value> {
        self.interned.get(&intern_key(ty, def)).copied()
    }

    /// The value for `constant`.
    #[inline]
    pub fn constant(&mut self, constant: Const) -> Value {
        self.intern(constant.ty, Def::Const(constant.bits))
    }

    /// Gives the name of `old`, if it has one, to the value that replaces it.
    pub fn pass_name(&mut self, old: Value, new: Value) {
        if let Some(name) = self.names.remove(&old) {
            self.names.insert(new, name);
        }
    }

    /// Makes the result of a scope into the parameter of a block.
    pub fn redefine_as_param(&mut self, value: Value) {
        self.values[value].kind = Kinds::PARAM;
        self.values[value].source = NO_SOURCE;
    }

    /// Makes parameters of these types.
    pub fn add_params(&mut self, types: impl IntoIterator<Item = Type>) -> ValueRange {
        self.add_values(types, Kinds::PARAM, NO_SOURCE)
    }

    /// Makes the parameters of a loop.
    pub(super) fn add_loop_params(
        &mut self,
        types: impl IntoIterator<Item = Type>,
        scope: Scope,
    ) -> ValueRange {
        self.add_values(types, Kinds::PARAM, scope.index() as u32)
    }

    /// Says that the loop of `params` now has the id `scope`.
    pub(super) fn move_loop_params(&mut self, params: ValueRange, scope: Scope) {
        for param in params.iter() {
            self.values[param].source = scope.index() as u32;
        }
    }

    #[inline(always)]
    fn add_values(
        &mut self,
        types: impl IntoIterator<Item = Type>,
        kind: Kinds,
        source: u32,
    ) -> ValueRange {
        let start = self.values.next_id();
        for ty in types {
            self.values.push(ValueData { ty, kind, source });
        }
        ValueRange {
            start: start.0,
            len: (self.values.len() - start.index()) as u32,
        }
    }

    /// Makes an instruction with the results that its row gives, and does not place it.
    #[inline]
    pub fn add_inst(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags, span: Span) -> Inst {
        let results = op.info().results.iter().map(|result| result.at(ty));
        self.add_variadic(op, ty, args, results, flags, span)
    }

    /// Makes an instruction with results of the given types, and does not place it.
    #[inline(always)]
    pub fn add_variadic(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        results: impl IntoIterator<Item = Type>,
        flags: Flags,
        span: Span,
    ) -> Inst {
        let results = self.add_values(results, Kinds::RESULT, self.insts.next_id().0);
        self.opcodes.0[op.opcode() as usize] = true;

        self.insts.push(InstData {
            op,
            ty,
            flags,
            span,
            scope: DebugScope::FUNCTION,
            results,
            args: Args::new(args, &mut self.operands),
        })
    }

    /// The overload type that `args` imply for `op`, or `Void` if they imply none.
    #[inline]
    pub fn overload(&self, op: Op, args: &[Value]) -> Type {
        match op.info().overload_operand {
            Some(position) => self.ty(args[usize::from(position)]),
            None => Type::Void,
        }
    }
}
