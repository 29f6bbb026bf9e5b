//! Turns flat functions into LLVM's, block for block, and notes what they need of the runtime.
//!
//! Whatever the validator would refuse in an instruction is refused here, at that instruction's source.

mod arithmetic;
mod call;
mod function;
mod handle;
mod memory;
mod resource;
mod stage;

use std::cell::OnceCell;

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::{Entity, Table};
use midend::interface::{EntryPoint, ResourceId, Stage};
use midend::ir::{
    self, Block, BranchKind, Cfg, Def, FuncId, GlobalId, Hint, Inst, InstData, Op, Terminator, Type,
};
use midend::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::bindings::Bindings;
use super::flags::Flags;
use super::operations::Stages;
use super::signature::Usage;
use super::types::Llvm;
use crate::Result;
use crate::bitcode::{Body, FunctionId, Instruction, Label, TypeId, Value};

/// What one function needs, apart from the functions that it calls.
#[derive(Clone, Default)]
pub struct Facts {
    pub flags: Flags,
    /// The stages that can run it, and the first model 6.x that a linker can make it work on.
    pub stages: Stages,
    pub model: u8,
    pub resources: Vec<ResourceId>,
    pub callees: Vec<FuncId>,
    pub shared: Vec<GlobalId>,
    /// By signature, then by element.
    pub usage: [Vec<Usage>; 3],
}

/// A function that was given a body.
pub struct Emitted {
    pub source: FuncId,
    pub function: FunctionId,
    /// Once they are totalled, only the flags, stages and model that are its own remain.
    pub facts: Facts,
    /// For each block.
    pub marks: Vec<Option<BranchKind>>,
    /// For each instruction, if a debugger is to get them.
    pub spans: Vec<Span>,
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
    /// The constants that the code reads: a buffer, and the bytes read or `None` for an indexed row.
    pub constant_reads: Vec<(ResourceId, Option<u32>)>,
    /// The declaration and the IR's name of each operation, by its code and overload.
    pub operations: FxHashMap<(u32, TypeId), (FunctionId, &'static str)>,
    pub warnings: Vec<Diagnostic>,
    globals: Table<GlobalId, Option<Value>>,
    /// Whether each function has its own copy of the private globals, as DXC arranges unless it calls or is called.
    has_local_statics: bool,
    opaque_zero: Option<Value>,
    helper_state: Option<Value>,
    symbols: FxHashSet<String>,
    counter_steps: FxHashMap<ResourceId, u64>,
}

impl<'a> Emitter<'a> {
    pub fn new(module: &'a ir::Module<Cfg>, options: &'a Options, bindings: &'a Bindings) -> Self {
        let has_calls = module.functions.len() > 1
            && module.bodies().any(|cfg| {
                cfg.all_insts()
                    .any(|inst| matches!(cfg.dfg[inst].op, Op::Call(_)))
            });
        Self {
            has_local_statics: module.interface.profile.stage != Stage::Library && !has_calls,
            llvm: Llvm::new(&module.interface),
            module,
            options,
            bindings,
            functions: Table::filled(module.functions.len(), None),
            resource_globals: Vec::new(),
            constant_reads: Vec::new(),
            operations: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            warnings: Vec::new(),
            globals: Table::filled(module.globals.len(), None),
            opaque_zero: None,
            helper_state: None,
            symbols: FxHashSet::default(),
            counter_steps: FxHashMap::default(),
        }
    }

    /// Emits every function that has a body, in the order of their LLVM functions.
    pub fn run(&mut self) -> Result<Vec<Emitted>> {
        // Buffers name their structs first, as in the reflection module: a reader of both renames what differs.
        for binding in &self.bindings.list {
            self.llvm
                .resource(&self.module.interface.resources[binding.resource]);
        }
        let defined = self
            .module
            .functions
            .iter()
            .filter_map(|(id, function)| Some((id, function.body.as_ref()?)));
        let declared: Vec<_> = defined
            .map(|(id, cfg)| Ok((id, cfg, self.declare(id)?)))
            .collect::<Result<_>>()?;
        if self.llvm.is_library() {
            self.declare_resources();
        }
        declared
            .into_iter()
            .map(|(id, cfg, function)| Coder::new(self, id, cfg, function).run(function))
            .collect()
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

/// The state of one function.
struct Coder<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    id: FuncId,
    cfg: &'a Cfg,
    /// The entry point that this function is, or is the patch constant function of.
    entry: Option<&'a EntryPoint>,
    stage: Stage,
    model: u8,
    body: Body,
    values: Table<ir::Value, Option<Value>>,
    used: Table<ir::Value, bool>,
    /// The handles whose counters are updated.
    counted: OnceCell<FxHashSet<ir::Value>>,
    facts: Facts,
    spans: Vec<Span>,
    /// The latest `getelementptr` with each list of operands, and its block.
    addresses: FxHashMap<smallvec::SmallVec<[Value; 6]>, (Value, Label)>,
    dominators: Option<midend::analysis::graph::Dominators>,
    /// The instruction in hand.
    block: Block,
    data: Current,
    args: &'a [ir::Value],
}

impl<'e, 'a> Coder<'e, 'a> {
    fn new(emitter: &'e mut Emitter<'a>, id: FuncId, cfg: &'a Cfg, function: FunctionId) -> Self {
        let interface = &emitter.module.interface;
        let entry = interface
            .entries
            .iter()
            .find(|entry| entry.functions().any(|own| own == id));
        let size = cfg
            .blocks
            .values()
            .map(|block| block.insts.len() + block.params.len() + 1)
            .sum::<usize>();
        let mut facts = Facts {
            stages: Stages::MAX,
            ..Facts::default()
        };
        if let Some(entry) = entry {
            facts.usage = [&entry.inputs, &entry.outputs, &entry.patch]
                .map(|list| vec![Usage::default(); list.len()]);
        }
        Self {
            body: Body::new(emitter.llvm.signature(function).1, size + size / 2),
            id,
            cfg,
            entry,
            stage: entry.map_or(interface.profile.stage, EntryPoint::stage),
            model: interface.profile.model,
            values: Table::filled(cfg.dfg.value_count(), None),
            used: cfg.used_values(),
            counted: OnceCell::new(),
            facts,
            spans: Vec::new(),
            addresses: FxHashMap::default(),
            dominators: None,
            block: Block::ENTRY,
            data: Current {
                op: Op::Return,
                ty: Type::Void,
                flags: ir::Flags::empty(),
                span: emitter.module.functions[id].span,
                results: cfg.params,
            },
            args: &[],
            emitter,
        }
    }

    fn run(mut self, function: FunctionId) -> Result<Emitted> {
        let cfg = self.cfg;
        self.allocate_variables();
        self.receive_parameters();
        self.start_tracking_helpers()?;
        self.note_spans();

        // Each block's phis have consecutive lists of inputs, filled in once all values exist.
        let mut incoming = Table::filled(cfg.blocks.len(), Incoming::default());
        cfg.blocks
            .values()
            .flat_map(|data| data.successors())
            .for_each(|to| incoming[to].count += 1);
        for (block, data) in cfg.blocks.iter() {
            self.block = block;
            incoming[block].start = self.body.edges.len() as u32;
            for &parameter in &data.params {
                let ty = cfg.dfg.ty(parameter);
                ensure!(
                    ty.bits() > 0,
                    self.data.span,
                    "which resource or memory is meant must not depend on control flow"
                );
                let start = self.body.edges.len() as u32;
                let inputs = start..start + incoming[block].count;
                self.body
                    .edges
                    .resize(inputs.end as usize, (Value::Local(0), 0));
                self.values[parameter] = Some(self.define(ty, Instruction::Phi(inputs)));
            }
            for &inst in &data.insts {
                self.instruction(inst)?;
                self.note_spans();
            }
            self.data.span = if data.span == Span::NONE {
                self.data.span
            } else {
                data.span
            };
            self.terminator(data);
            self.note_spans();
        }
        for (block, data) in cfg.blocks.iter() {
            data.edges
                .iter()
                .for_each(|edge| self.pass_arguments(block, edge, &mut incoming[edge.block]));
        }

        self.check_mesh_ops()?;
        self.note_types();
        self.facts
            .resources
            .sort_unstable_by_key(|&resource| self.emitter.bindings.position(resource));
        self.facts.resources.dedup();
        self.facts.shared.sort_unstable();
        self.facts.shared.dedup();
        self.emitter.llvm.functions[function].body = Some(self.body);
        let marks = cfg.blocks.values().map(|data| data.mark).collect();
        Ok(Emitted {
            source: self.id,
            function,
            facts: self.facts,
            marks,
            spans: self.spans,
        })
    }

    fn pass_arguments(&mut self, from: Block, edge: &ir::Edge, incoming: &mut Incoming) {
        for (&argument, phi) in edge.args.iter().zip(0..) {
            let value = match self.cfg.dfg.def(argument) {
                Def::Undef => self.undef(self.cfg.dfg.ty(argument)),
                _ => self.value(argument),
            };
            self.body.edges[(incoming.start + phi * incoming.count + incoming.filled) as usize] =
                (value, label(from));
        }
        incoming.filled += 1;
    }

    fn instruction(&mut self, inst: Inst) -> Result {
        let InstData {
            op,
            ty,
            flags,
            span,
            results,
            ..
        } = self.cfg.dfg[inst];
        (self.data, self.args) = (
            Current {
                op,
                ty,
                flags,
                span,
                results,
            },
            self.cfg.dfg.args(inst),
        );
        use Op::*;
        match op {
            Variable(_) | Record(_) | Member(_) => Ok(()),
            Load | Store | Atomic(_) | CompareExchange | OpaqueZero => self.memory(),
            Call(callee) => self.call_function(callee),
            Handle(resource) => self.bound_handle(resource),
            HeapHandle(ty) => self.heap_handle(ty),
            Barrier | Fence | BarrierByType | BarrierByHandle => self.barrier(),
            _ if self.arithmetic()? => Ok(()),
            op if op.info().operands.first() == Some(&b'r') => self.resource_op(),
            _ => self.stage_op(),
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
                    llvm.meta_u32(if hint == Hint::Branch { 1 } else { 2 }),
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
            self.spans
                .resize(self.body.instructions.len(), self.data.span);
        }
    }

    /// The validator derives these flags from the operands and results of instructions, calls of functions aside.
    fn note_types(&mut self) {
        let llvm = &self.emitter.llvm;
        let wanted = [
            (Type::F64, Flags::DOUBLES),
            (Type::I64, Flags::INT64),
            (Type::F16, Flags::LOW_PRECISION),
            (Type::I16, Flags::LOW_PRECISION),
        ];
        for (ty, flag) in wanted
            .into_iter()
            .filter_map(|(ty, flag)| Some((llvm.known_scalar(ty)?, flag)))
        {
            let has_type = |value| llvm.type_of(value, &self.body.locals) == ty;
            let touches = |(instruction, result): &(Instruction, Option<TypeId>)| match *instruction
            {
                Instruction::Call { function, .. }
                    if !llvm.functions[function].name.starts_with("dx.op.") =>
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
                self.facts.flags |= flag;
            }
        }
    }

    fn warn(&mut self, warning: Warning, message: String) {
        let warning = Diagnostic::warning(warning, self.data.span, message);
        // Unrolling repeats an instruction.
        if self
            .emitter
            .warnings
            .last()
            .is_none_or(|last| last.span != warning.span)
        {
            self.emitter.warnings.push(warning);
        }
    }

    #[inline]
    fn value(&mut self, value: ir::Value) -> Value {
        self.values[value].unwrap_or_else(|| self.leaf(value))
    }

    fn leaf(&mut self, value: ir::Value) -> Value {
        let ty = self.cfg.dfg.ty(value);
        let leaf = match self.cfg.dfg.def(value) {
            Def::Const(bits) => self.bits(ty, bits),
            // The validator refuses `undef` in nearly every instruction.
            Def::Undef if ty.bits() > 0 => self.bits(ty, 0),
            Def::Undef | Def::Absent => self.undef(ty),
            Def::Global(global) => self.emitter.global(global),
            Def::Result(_) | Def::Param => panic!("{value:?} is used before its definition"),
        };
        *self.values[value].insert(leaf)
    }

    /// Operand `index` of the instruction in hand.
    #[inline]
    fn arg(&mut self, index: usize) -> Value {
        self.value(self.args[index])
    }

    fn constant_arg(&self, index: usize) -> Option<u64> {
        match self.cfg.dfg.def(self.args[index]) {
            Def::Const(bits) => Some(bits),
            Def::Undef => Some(0),
            _ => None,
        }
    }

    fn is_absent(&self, index: usize) -> bool {
        self.cfg.dfg.def(self.args[index]) == Def::Absent
    }

    /// An operand that DXIL wants as an immediate.
    fn immediate(&self, index: usize, what: &str) -> Result<u64> {
        let Some(bits) = self.constant_arg(index) else {
            refuse!(self.data.span, "{what} must be a constant")
        };
        Ok(bits)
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

/// An instruction, apart from its operands.
#[derive(Clone, Copy)]
struct Current {
    op: Op,
    ty: Type,
    flags: ir::Flags,
    span: Span,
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
