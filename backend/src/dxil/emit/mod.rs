//! Turns flat functions into LLVM's, block for block, and notes what they need of the runtime.
//!
//! The module has been checked and legalized, so each instruction has an encoding, and nothing
//! fails.

mod arithmetic;
mod call;
mod function;
mod handle;
mod memory;
mod record;
mod resource;
mod vector;
mod words;

use midend::debug::DebugScope;
use std::cell::OnceCell;

use midend::analysis::graph::Dominators;
use midend::entity::{Entity, Table};
use midend::interface::ResourceId;
use midend::ir::{
    self, Block, BranchKind, Cfg, Def, FuncId, GlobalId, Hint, Inst, InstData, Named, Op, Operand,
    Terminator, Type,
};
use midend::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::memory::{AddressOperands, KnownAddress};
use self::vector::Vectors;
use super::Options;
use super::bindings::Bindings;
use super::calls::CallGraph;
use super::flags::Flags;
use super::legalize::Legal;
use super::needs::Needs;
use super::operations::{Encoding, encoding};
use super::types::Llvm;
use super::vectors::Packs;
use crate::bitcode::{Body, FunctionId, Instruction, Label, TypeId, Value};

/// A value that the code reads from a constant buffer.
pub struct ConstantRead {
    pub buffer: ResourceId,
    /// In bytes. `None` if the row is computed.
    pub offset: Option<u32>,
}

/// The declaration of one overload of an operation.
pub struct Declared {
    pub function: FunctionId,
    /// The op that first called it, for the listing's comments.
    pub op: Option<Op>,
}

/// A function that was given a body.
pub struct Emitted {
    pub source: FuncId,
    pub function: FunctionId,
    /// Apart from the functions that it calls.
    pub needs: Needs,
    /// The position among the bindings of each resource that it uses, in order.
    pub bindings: Vec<u32>,
    /// For each block.
    pub marks: Vec<Option<BranchKind>>,
    /// For each instruction, if a debugger is to get them.
    pub spans: Vec<(Span, DebugScope)>,
    /// In order.
    pub notes: Vec<EmittedNote>,
}

/// A note for debuggers, in a function that has been written.
pub struct EmittedNote {
    /// The index of the instruction that it precedes.
    pub ahead_of: usize,
    pub note: ir::Note,
    /// What it refers to, if the code has that. A constant is left to the note, so that the module
    /// gains nothing by it.
    pub value: Option<Value>,
}

/// The state that all functions of a module share.
pub struct Emitter<'a> {
    pub llvm: Llvm<'a>,
    pub module: &'a ir::Module<Cfg>,
    pub options: &'a Options,
    pub bindings: &'a Bindings,
    pub functions: Table<FuncId, Option<FunctionId>>,
    /// In a library, the global that stands for each binding.
    pub resource_globals: Vec<Value>,
    pub constant_reads: Vec<ConstantRead>,
    /// By code and overload.
    pub operations: FxHashMap<(u32, TypeId), Declared>,
    globals: Table<GlobalId, Option<Value>>,
    /// Whether each function has its own copy of the private globals, as DXC arranges unless it
    /// calls or is called.
    has_local_statics: bool,
    /// The arrays of one zero that stand for `Op::OpaqueZero` and `Op::Step`.
    zeros: FxHashMap<Op, Value>,
    helper_flag: Option<GlobalId>,
    symbols: FxHashSet<String>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        legal: &'a Legal,
        options: &'a Options,
        bindings: &'a Bindings,
        calls: &CallGraph,
    ) -> Self {
        let module = &*legal.module;
        Self {
            llvm: Llvm::new(&module.interface),
            module,
            options,
            bindings,
            functions: Table::filled(module.functions.len(), None),
            resource_globals: Vec::new(),
            constant_reads: Vec::new(),
            operations: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            globals: Table::filled(module.globals.len(), None),
            has_local_statics: !module.interface.is_library() && !calls.has_calls(),
            zeros: FxHashMap::default(),
            helper_flag: legal.helper_flag,
            symbols: FxHashSet::default(),
        }
    }

    /// Emits every function that has a body, in the order of their LLVM functions.
    pub fn run(&mut self) -> Vec<Emitted> {
        let module = self.module;
        // Buffers name their structs first, as in the reflection module: a reader of both renames
        // what differs.
        for binding in &self.bindings.list {
            self.llvm
                .resource(&module.interface.resources[binding.resource]);
        }
        for (id, function) in module.functions.iter() {
            if function.body.is_some() {
                self.declare(id);
            }
        }
        if module.interface.is_library() {
            self.declare_resources();
        }
        let mut emitted = Vec::new();
        for (id, function) in module.functions.iter() {
            if let Some(cfg) = &function.body {
                let (packs, used) = self.plan(cfg);
                emitted.push(FunctionEmitter::new(self, id, cfg, &packs, used).run());
            }
        }
        emitted
    }

    /// The native vectors of a function, and which of its values must exist as scalars.
    fn plan(&self, cfg: &Cfg) -> (Packs, Table<ir::Value, bool>) {
        let mut used = cfg.used_values();
        let mut packs = Packs::default();
        if self.options.unoptimized {
            keep_noted_results(cfg, &mut used);
        } else if self.module.interface.profile.model >= 9 && !self.options.scalar_vectors {
            packs = Packs::of(cfg, &mut used);
        }
        (packs, used)
    }

    /// `name`, with a number if something else has it.
    fn unique_symbol(&mut self, name: &str) -> String {
        let mut symbol = name.to_owned();
        while symbol.is_empty() || !self.symbols.insert(symbol.clone()) {
            symbol = format!("{name}.{}", self.symbols.len() + symbol.len());
        }
        symbol
    }
}

/// Counts what only a debugger reads as used. A status would need a feature, and a variable is
/// allocated in any case.
fn keep_noted_results(cfg: &Cfg, used: &mut Table<ir::Value, bool>) {
    for (_, note) in cfg.blocks.values().flat_map(|block| &block.notes) {
        if let ir::Held::Computed(value) = note.held
            && !cfg.dfg.is_status(value)
            && !matches!(cfg.dfg.view(value), Some((Op::Variable(_), _)))
        {
            used[value] = true;
        }
    }
}

/// The state of one function.
struct FunctionEmitter<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    id: FuncId,
    function: FunctionId,
    cfg: &'a Cfg,
    model: u8,
    body: Body,
    values: Table<ir::Value, Option<Value>>,
    used: Table<ir::Value, bool>,
    packs: &'e Packs,
    vectors: Vectors,
    /// The handles whose counters are updated.
    counted: OnceCell<FxHashSet<ir::Value>>,
    needs: Needs,
    bindings: Vec<u32>,
    spans: Vec<(Span, DebugScope)>,
    notes: Vec<EmittedNote>,
    /// The latest `getelementptr` with each list of operands.
    addresses: FxHashMap<AddressOperands, KnownAddress>,
    dominators: Option<Dominators>,
    /// The block of the instruction in hand.
    block: Block,
    data: InHand,
    args: &'a [ir::Value],
}

impl<'e, 'a> FunctionEmitter<'e, 'a> {
    fn new(
        emitter: &'e mut Emitter<'a>,
        id: FuncId,
        cfg: &'a Cfg,
        packs: &'e Packs,
        used: Table<ir::Value, bool>,
    ) -> Self {
        let interface = &emitter.module.interface;
        let function = emitter.declare(id);
        let (_, parameters) = emitter.llvm.signature(function);
        let size: usize = cfg
            .blocks
            .values()
            .map(|block| block.insts.len() + block.params.len() + 1)
            .sum();
        Self {
            body: Body::new(parameters, size + size / 2),
            id,
            function,
            cfg,
            model: interface.profile.model,
            values: Table::filled(cfg.dfg.value_count(), None),
            used,
            packs,
            vectors: Vectors::new(packs),
            counted: OnceCell::new(),
            needs: Needs::of_declaration(interface, emitter.options, id),
            bindings: Vec::new(),
            spans: Vec::new(),
            notes: Vec::new(),
            addresses: FxHashMap::default(),
            dominators: None,
            block: Block::ENTRY,
            data: InHand {
                op: Op::Return,
                ty: Type::Void,
                flags: ir::Flags::empty(),
                span: emitter.module.functions[id].span,
                scope: DebugScope::FUNCTION,
                results: cfg.params,
            },
            args: &[],
            emitter,
        }
    }

    fn run(mut self) -> Emitted {
        let cfg = self.cfg;
        self.allocate_variables();
        self.receive_parameters();
        self.note_spans();

        // Each block's phis have consecutive lists of inputs, filled in once all values exist.
        let mut incoming = Table::filled(cfg.blocks.len(), Incoming::default());
        for to in cfg.blocks.values().flat_map(|data| data.successors()) {
            incoming[to].count += 1;
        }
        for (block, data) in cfg.blocks.iter() {
            self.block = block;
            incoming[block].start = self.body.edges.len() as u32;
            for &parameter in &data.params {
                if !self.packs.makes(parameter) {
                    self.phi(parameter, incoming[block].count);
                }
            }
            self.vector_phis(block);
            let mut notes = &data.notes[..];
            let mut index = 0;
            while let Some(&inst) = data.insts.get(index) {
                self.place_notes(&mut notes, index);
                index += self.access_vector(&data.insts[index..]).unwrap_or_else(|| {
                    self.instruction(inst);
                    1
                });
                self.note_spans();
            }
            self.place_notes(&mut notes, data.insts.len());
            if data.span != Span::NONE {
                self.data.span = data.span;
                self.data.scope = data.scope;
            }
            self.pass_vectors(block, data);
            self.terminator(data);
            self.note_spans();
        }
        for (block, data) in cfg.blocks.iter() {
            for edge in &data.edges {
                self.pass_arguments(block, edge, &mut incoming[edge.block]);
            }
        }

        self.fill_vector_phis();
        self.find_noted_globals();
        self.note_types();
        self.bindings.sort_unstable();
        self.bindings.dedup();
        self.emitter.llvm.functions[self.function].body = Some(self.body);
        Emitted {
            source: self.id,
            function: self.function,
            needs: self.needs,
            bindings: self.bindings,
            marks: cfg.blocks.values().map(|data| data.mark).collect(),
            spans: self.spans,
            notes: self.notes,
        }
    }

    /// Defines `parameter` as a phi, with room for `count` inputs.
    fn phi(&mut self, parameter: ir::Value, count: u32) {
        let start = self.body.edges.len() as u32;
        let inputs = start..start + count;
        self.body
            .edges
            .resize(inputs.end as usize, (Value::Local(0), 0));
        let phi = self.define(self.cfg.dfg.ty(parameter), Instruction::Phi(inputs));
        self.values[parameter] = Some(phi);
    }

    fn pass_arguments(&mut self, from: Block, edge: &ir::Edge, incoming: &mut Incoming) {
        let packs = self.packs;
        let passed = edge.args.iter().zip(&self.cfg.blocks[edge.block].params);
        let scalars = passed.filter(|&(_, &parameter)| !packs.makes(parameter));
        for ((&argument, _), phi) in scalars.zip(0..) {
            let value = match self.cfg.dfg.def(argument) {
                Def::Undef => self.undef(self.cfg.dfg.ty(argument)),
                _ => self.value(argument),
            };
            self.body.edges[(incoming.start + phi * incoming.count + incoming.filled) as usize] =
                (value, label(from));
        }
        incoming.filled += 1;
    }

    #[inline]
    fn take_in_hand(&mut self, inst: Inst) {
        let InstData {
            op,
            ty,
            flags,
            span,
            scope,
            results,
            ..
        } = self.cfg.dfg[inst];
        self.data = InHand {
            op,
            ty,
            flags,
            span,
            scope,
            results,
        };
        self.args = self.cfg.dfg.args(inst);
    }

    fn instruction(&mut self, inst: Inst) {
        if let Some(fate) = self.packs.fate(inst) {
            return self.packed_instruction(fate);
        }
        self.take_in_hand(inst);
        let op = self.data.op;
        match encoding(op) {
            Encoding::Binary(operator) => self.binary_op(operator),
            Encoding::Compare(predicate) => self.compare_op(predicate),
            Encoding::Cast(operator) => self.cast_op(operator),
            Encoding::Select => self.select_op(),
            Encoding::Address => {}
            Encoding::Memory => self.memory_op(),
            Encoding::Function => self.call_function(),
            Encoding::Call(_) => self.operation(),
            Encoding::Unsupported => unreachable!("the check refuses {op:?}"),
        }
    }

    fn terminator(&mut self, data: &ir::BlockData) {
        let target = |edge: usize| label(data.edges[edge].block);
        let instruction = match &data.terminator {
            Terminator::Jump => Instruction::Jump(target(0)),
            Terminator::Branch(condition) => Instruction::Branch {
                condition: self.value(*condition),
                then: target(0),
                otherwise: target(1),
            },
            Terminator::Switch(selector, cases) => {
                let start = self.body.edges.len() as u32;
                for (&case, edge) in cases.iter().zip(1..) {
                    let case = self.bits(self.cfg.dfg.ty(*selector), case);
                    self.body.edges.push((case, target(edge)));
                }
                let cases = start..self.body.edges.len() as u32;
                Instruction::Switch {
                    selector: self.value(*selector),
                    default: target(0),
                    cases,
                }
            }
            Terminator::Return(_)
                if data
                    .insts
                    .last()
                    .is_some_and(|&last| self.cfg.dfg[last].op.info().never_returns) =>
            {
                Instruction::Unreachable
            }
            Terminator::Return(values) => Instruction::Return(self.returned_value(values)),
            // The validator takes `unreachable` only in a library.
            Terminator::Unreachable => Instruction::Return(self.returned_value(&[])),
        };
        self.body.push(instruction);
        self.attach_hint(data);
    }

    fn attach_hint(&mut self, data: &ir::BlockData) {
        // `ControlFlowHint` in DXC's `DxilConstants.h`.
        const BRANCH: u32 = 1;
        const FLATTEN: u32 = 2;
        let llvm = &mut self.emitter.llvm;
        let hint = if data.hint == Hint::None {
            self.emitter.options.branch_hint
        } else {
            data.hint
        };
        match hint {
            Hint::Branch | Hint::Flatten if data.edges.len() > 1 => {
                let kind = "dx.controlflow.hints";
                let operands = [
                    llvm.meta_string(kind),
                    llvm.meta_u32(if hint == Hint::Branch {
                        BRANCH
                    } else {
                        FLATTEN
                    }),
                ];
                self.body.attach(
                    kind,
                    llvm.meta_self_referential(operands.into_iter().map(Some).collect()),
                );
            }
            Hint::Loop => {
                let name = llvm.meta_string("llvm.loop.unroll.disable");
                let property = llvm.meta_node([Some(name)].into_iter().collect());
                self.body.attach(
                    "llvm.loop",
                    llvm.meta_self_referential([Some(property)].into_iter().collect()),
                );
            }
            _ => {}
        }
    }

    /// Gives the instructions made since the last call the current span.
    fn note_spans(&mut self) {
        if self.emitter.options.debug.is_some() {
            self.spans.resize(
                self.body.instructions.len(),
                (self.data.span, self.data.scope),
            );
        }
    }

    /// Takes from the start of `notes` those that precede the block's instruction at `index`.
    #[inline]
    fn place_notes(&mut self, notes: &mut &[(usize, ir::Note)], index: usize) {
        while let [(at, note), rest @ ..] = *notes
            && *at <= index
        {
            let value = match note.held {
                ir::Held::Computed(value) => self.values[value],
                _ => None,
            };
            self.notes.push(EmittedNote {
                ahead_of: self.body.instructions.len(),
                note: *note,
                value,
            });
            *notes = rest;
        }
    }

    /// A global has an LLVM value only from its first use on, which may follow its note.
    fn find_noted_globals(&mut self) {
        for emitted in &mut self.notes {
            if let held @ ir::Held::Fixed(_, Def::Global(_)) = emitted.note.held {
                emitted.value = held
                    .value_in(&self.cfg.dfg)
                    .and_then(|value| self.values[value]);
            }
        }
    }

    /// The validator derives these flags from the operands and results of instructions, calls of
    /// functions aside.
    fn note_types(&mut self) {
        let llvm = &self.emitter.llvm;
        let wanted = [
            (Type::F64, Flags::DOUBLES),
            (Type::I64, Flags::INT64),
            (Type::F16, Flags::LOW_PRECISION),
            (Type::I16, Flags::LOW_PRECISION),
        ];
        for (ty, flag) in wanted {
            let Some(ty) = llvm.known_scalar(ty) else {
                continue;
            };
            let has_type = |value| llvm.type_of(value, &self.body.locals) == ty;
            let touches = |(instruction, result): &(Instruction, Option<TypeId>)| match *instruction
            {
                Instruction::Call { function, .. }
                    if self
                        .emitter
                        .functions
                        .values()
                        .any(|&own| own == Some(function)) =>
                {
                    false
                }
                Instruction::ExtractElement { .. } | Instruction::InsertElement { .. } => false,
                _ => {
                    let mut is_touched = *result == Some(ty);
                    self.body
                        .visit_operands(instruction, |operand| is_touched |= has_type(operand));
                    is_touched
                }
            };
            if self.body.instructions.iter().any(touches) {
                self.needs.flags |= flag;
            }
        }
    }

    #[inline]
    fn value(&mut self, value: ir::Value) -> Value {
        self.values[value].unwrap_or_else(|| self.first_use(value))
    }

    /// The constant or global for a value that no instruction defines.
    fn first_use(&mut self, value: ir::Value) -> Value {
        let ty = self.cfg.dfg.ty(value);
        let new = match self.cfg.dfg.def(value) {
            Def::Const(bits) => self.bits(ty, bits),
            // Any value will do, and the validator refuses `undef` in nearly every instruction.
            Def::Undef if ty.bits() > 0 => self.bits(ty, 0),
            Def::Undef | Def::Absent => self.undef(ty),
            Def::Global(global) => self.emitter.global(global),
            Def::Result(_) | Def::Param => panic!("{value:?} is used before its definition"),
        };
        *self.values[value].insert(new)
    }

    /// The operands of the instruction in hand.
    #[inline]
    fn named(&self) -> Named<'a, ir::Value> {
        self.data.op.named(self.args)
    }

    #[inline]
    fn operand(&mut self, role: Operand) -> Value {
        self.value(self.named()[role])
    }

    /// The bits of an operand, if it is written as a constant.
    fn constant(&self, role: Operand) -> Option<u64> {
        match self.cfg.dfg.def(self.named()[role]) {
            Def::Const(bits) => Some(bits),
            Def::Undef => Some(0),
            _ => None,
        }
    }

    fn set_result(&mut self, index: usize, value: Value) {
        self.values[self.data.results.get(index)] = Some(value);
    }

    fn is_used(&self, result: usize) -> bool {
        self.used[self.data.results.get(result)]
    }

    #[inline]
    fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.emitter.llvm.bits(ty, bits)
    }

    fn u32(&mut self, value: u32) -> Value {
        self.emitter.llvm.u32(value)
    }

    fn undef(&mut self, ty: Type) -> Value {
        let ty = self.emitter.llvm.scalar(ty);
        self.emitter.llvm.undef(ty)
    }

    fn type_of(&self, value: Value) -> TypeId {
        self.emitter.llvm.type_of(value, &self.body.locals)
    }

    #[inline]
    fn define(&mut self, ty: Type, instruction: Instruction) -> Value {
        self.body.define(self.emitter.llvm.scalar(ty), instruction)
    }
}

/// The instruction in hand, apart from its operands.
#[derive(Clone, Copy)]
struct InHand {
    op: Op,
    ty: Type,
    flags: ir::Flags,
    span: Span,
    scope: DebugScope,
    results: ir::ValueRange,
}

/// The edges into one block.
#[derive(Clone, Copy, Default)]
struct Incoming {
    /// Where the inputs of its first phi are.
    start: u32,
    count: u32,
    filled: u32,
}

fn label(block: Block) -> Label {
    block.index() as Label
}
