//! SPIR-V's instructions, read into a [`Shader`] for the functions that its entry points reach.

mod arithmetic;
mod atomic;
mod body;
mod composite;
mod declare;
mod entry;
mod extended;
mod image;
mod integer;
mod memory;
mod modes;
mod ray_query;
mod sample;
mod stage;
mod subgroup;
mod types;
mod value;
mod variables;

use midend::diagnostic::Diagnostic;
use midend::entity::{Entity, Table};
use midend::interface::Stage;
use midend::ir::{Flags, Module, Op, Value, Values};
use midend::verify::verify_tree;
use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::Op as Spv;
use rustc_hash::FxHashMap;

use self::body::Functions;
use self::entry::Entry;
use self::sample::Variant;
use self::subgroup::SubgroupOp;
use self::value::{Item, PointerId};
use super::Spans;
use super::annotations::Annotations;
use super::binary::{At, Binary, Instruction};
use crate::error::{OrAt, Result, error};
use crate::vulkan::{Marks, Options, Place, Shader};

/// Gives the module or the first error. Warnings go to `diagnostics`.
pub fn translate(
    words: &[u32],
    spans: &Spans,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Module> {
    let binary = &Binary::new(words, spans)?;
    let annotations = &Annotations::new(binary)?;
    let mut entries = Vec::new();
    for entry in Entry::choose(binary, options)? {
        let functions =
            Functions::reached_from(binary, entry.function).or_at(binary.span(entry.at))?;
        entries.push((entry, functions));
    }
    let mut shader = Shader::new(options, diagnostics);
    for (entry, functions) in &entries {
        // A hull shader's first function is that for the patch.
        for _ in 0..if entry.stage == Stage::Hull { 2 } else { 1 } {
            shader = translate_function(shader, binary, annotations, entry, functions)?;
        }
    }
    let module = shader.finish();
    // Operands are checked as they are read, but not that each is defined on every path.
    for body in module.bodies() {
        if let Err(broken) = verify_tree(body, &[]) {
            return error(
                broken.span,
                format!("the module is not valid: {}", broken.message),
            );
        }
    }
    Ok(module)
}

fn translate_function<'a>(
    mut shader: Shader<'a>,
    binary: &'a Binary,
    annotations: &'a Annotations,
    entry: &'a Entry,
    functions: &'a Functions,
) -> Result<Shader<'a>> {
    let count = binary.instructions.len();
    shader.open(entry.stage, entry.shader_modes(binary), count.min(4096));
    let mut translator = Translator {
        binary,
        annotations,
        entry,
        functions,
        shader,
        at: At::new(0),
        items: Table::filled(count, Item::Unset),
        leaves: Vec::with_capacity(count),
        pointers: Table::default(),
        deferred: Vec::new(),
        saved: FxHashMap::default(),
        has_workgroup_block: false,
        is_workgroup_volatile: false,
    };
    translator.entry_point().or_at(binary.span(translator.at))?;
    translator
        .shader
        .close(&entry.name, binary.span(entry.at))?;
    Ok(translator.shader)
}

struct Translator<'a> {
    binary: &'a Binary<'a>,
    annotations: &'a Annotations,
    entry: &'a Entry,
    functions: &'a Functions,

    shader: Shader<'a>,
    /// The instruction in hand.
    at: At,

    /// What each instruction's result stands for. Nothing recurses, so one table serves every call.
    items: Table<At, Item>,
    leaves: Vec<Value>,
    pointers: Table<PointerId, Place>,
    /// What is wrong with declarations that the entry point may never use.
    deferred: Vec<Diagnostic>,
    /// The globals that keep each result that escapes its region.
    saved: FxHashMap<At, Values>,
    has_workgroup_block: bool,
    /// Whether any workgroup memory is decorated as volatile, and so all of it is taken to be.
    is_workgroup_volatile: bool,
}

impl Translator<'_> {
    /// Makes `at` the instruction in hand.
    #[inline]
    fn go_to(&mut self, at: At) {
        self.at = at;
        self.shader.b.span = self.binary.span(at);
    }

    /// Runs `emit` with more flags on what it emits.
    fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.shader.b.flags;
        self.shader.b.flags |= flags;
        let result = emit(self);
        self.shader.b.flags = outer;
        result
    }

    /// Translates the instruction in hand, which is neither a declaration nor control flow.
    fn instruction(&mut self, inst: &Instruction) -> Result {
        let notes = self.annotations.of(self.at);
        ensure!(
            notes.rounding.is_none() || inst.op == Spv::FConvert,
            "the decoration FPRoundingMode is supported only on OpFConvert"
        );
        let flags = if notes.marks.contains(Marks::PRECISE) {
            Flags::PRECISE
        } else {
            Flags::empty()
        };
        let item = self.with_flags(flags, |this| this.result_of(inst))?;
        self.define(item)
    }

    fn result_of(&mut self, inst: &Instruction) -> Result<Item> {
        use Spv::*;
        match inst.op {
            Variable => return self.local_variable(inst),
            Undef => return Ok(Item::Undefined(self.ty(inst.ty)?)),
            AccessChain | InBoundsAccessChain => return self.access_chain(inst),
            ImageTexelPointer => return self.texel_pointer(inst),
            CompositeExtract => return self.extract(inst),
            CopyObject | ExpectKHR => return self.item(inst.operands[0]),
            FunctionCall => return self.call(inst),

            Line | NoLine | Nop | SelectionMerge | LoopMerge | AssumeTrueKHR => {}
            ExtInst | ExtInstWithForwardRefsKHR if self.is_non_semantic(inst)? => {}
            // Every writable resource is ordered already.
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => {}
            Store | CopyMemory => self.store(inst)?,
            ImageWrite => self.write_texel(inst)?,
            DemoteToHelperInvocation => self.shader.discard(),
            ControlBarrier => self.control_barrier(inst)?,
            MemoryBarrier => self.memory_barrier(inst)?,

            _ => return self.computed(inst),
        }
        Ok(Item::Unset)
    }

    fn computed(&mut self, inst: &Instruction) -> Result<Item> {
        let leaves = self.leaves_of(inst)?;
        // The marker takes `precise` on to the operands, and to the conditions that choose them.
        if self.annotations.of(self.at).marks.contains(Marks::PRECISE) {
            for &leaf in &leaves {
                self.shader.b.emit(Op::Precise, &[leaf]);
            }
        }
        if inst.ty == 0 {
            return Ok(Item::Unset);
        }
        self.hold(self.ty(inst.ty)?, &leaves)
    }

    fn leaves_of(&mut self, inst: &Instruction) -> Result<Values> {
        use Spv::*;
        match inst.op {
            ExtInst => self.extended(inst),
            Load => self.load(inst),
            ArrayLength => self.array_length(inst),
            IsHelperInvocationEXT => Ok(self.shader.b.emit(Op::IsHelperLane, &[])),
            VectorExtractDynamic
            | VectorInsertDynamic
            | VectorShuffle
            | CompositeConstruct
            | CompositeConstructReplicateEXT
            | CompositeInsert
            | Transpose
            | CopyLogical
            | Select
            | SampledImage
            | Image => self.composite(inst),
            ImageFetch | ImageRead | ImageSparseFetch | ImageSparseRead => self.read_texel(inst),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => {
                self.query_size(inst)
            }
            ImageQueryLod => self.query_level(inst),
            ImageSparseTexelsResident => self.is_resident(inst),
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicCompareExchangeWeak
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(inst),
            RayQueryInitializeKHR
            | RayQueryTerminateKHR
            | RayQueryGenerateIntersectionKHR
            | RayQueryConfirmIntersectionKHR
            | RayQueryProceedKHR => self.ray_query(inst),
            EmitVertex
            | EndPrimitive
            | EmitStreamVertex
            | EndStreamPrimitive
            | SetMeshOutputsEXT
            | TraceRayKHR
            | ExecuteCallableKHR
            | ReportIntersectionKHR => self.stage_instruction(inst),
            op if ray_query::property(op).is_some() => self.ray_query(inst),
            op if let Some(variant) = Variant::of(op) => self.sample(inst, variant),
            op if let Some(op) = SubgroupOp::of(op) => self.subgroup_op(inst, op),
            _ => self.arithmetic(inst),
        }
    }
}

/// The refusal of an instruction that nothing here handles.
#[cold]
fn unsupported<T>(op: Spv) -> Result<T> {
    match INSTRUCTION_TABLE.get(op).capabilities.first() {
        Some(capability) => refuse!("Op{op:?}, of the capability {capability:?}, is not supported"),
        None => refuse!("Op{op:?} is not supported here"),
    }
}
