//! SPIR-V to the IR, for the functions that one entry point reaches.
//!
//! A value is the list of its *leaves*: its scalars in order, matrices column by column. A pointer exists
//! only here, as a [`Pointer`] that says where its target is. Calls are expanded where they stand.

mod arithmetic;
mod atomic;
mod bits;
mod body;
mod bounds;
mod buffer;
mod built_in;
mod coherence;
mod composite;
mod declare;
mod describe;
mod entry;
mod extended;
mod float;
mod image;
mod memory;
mod modes;
mod pointer;
mod ray_query;
mod resource;
mod rounding;
mod sample;
mod signature;
mod subgroup;
mod types;
mod value;
mod waves;

use midend::diagnostic::Diagnostic;
use midend::entity::{Entity, Table};
use midend::interface::Interface;
use midend::ir::{Builder, Flags, Module, Op, Value};
use midend::target::{Capability, Target};
use rspirv::spirv::Op as Spv;

#[cfg(feature = "wgsl")]
pub use self::entry::choose_entry;
pub use self::entry::execution_model;
use self::pointer::{Pointer, PointerId};
use self::value::Item;
use super::annotations::{Annotations, Marks};
use super::binary::{At, Binary, Instruction};
use super::fault::{Fault, Result};
use super::{Options, Spans};

/// How many instructions and leaves may be translated, with every call expanded.
const MAX_WORK: usize = 1 << 22;

/// One module to translate.
pub struct Job<'a> {
    pub words: &'a [u32],
    pub spans: &'a Spans,
    pub options: &'a Options,
    /// Whether to keep indices within bounds where Direct3D may not: in arrays of resources, and in buffers.
    pub clamps_indices: bool,
}

impl Job<'_> {
    /// Gives the module or the first fault. Warnings go to `diagnostics`.
    pub fn run(&self, diagnostics: &mut Vec<Diagnostic>) -> Result<Module> {
        let binary = &Binary::new(self.words)?;
        let annotations = &Annotations::new(binary)?;
        let entry = &entry::Entry::choose(binary, self.options)?;
        let functions = &body::Functions::reached_from(binary, entry.function)
            .map_err(|fault| fault.or_at(entry.at))?;
        let count = binary.instructions.len();
        let target = Target::dxil(self.options.profile);
        let mut translator = Translator {
            job: self,
            binary,
            annotations,
            entry,
            functions,
            diagnostics,
            module: Module::new(
                target,
                Interface {
                    all_resources_bound: self.options.all_resources_bound,
                    resources_may_alias: self.options.resources_may_alias,
                    ..Interface::new(self.options.profile, false)
                },
            ),
            b: Builder::with_capacity(target, &[], count.min(4096)),
            at: At::new(0),
            work: 0,
            items: Table::filled(count, Item::Unset),
            leaves: Vec::with_capacity(count),
            types: Default::default(),
            pointers: Default::default(),
            columns: Vec::new(),
            deferred: Vec::new(),
            resources: Default::default(),
            signature: Default::default(),
            calls: Default::default(),
        };
        translator
            .b
            .flags
            .set(Flags::PRECISE, self.options.ieee_strict);
        let properties = translator
            .entry_point()
            .map_err(|fault| fault.or_at(translator.at))?;
        translator.finish(properties)
    }
}

struct Translator<'a> {
    job: &'a Job<'a>,
    binary: &'a Binary<'a>,
    annotations: &'a Annotations,
    entry: &'a entry::Entry,
    functions: &'a body::Functions,
    diagnostics: &'a mut Vec<Diagnostic>,

    module: Module,
    b: Builder,
    /// The instruction in hand.
    at: At,
    work: usize,

    /// What each instruction's result stands for. Nothing recurses, so one table serves every call.
    items: Table<At, Item>,
    leaves: Vec<Value>,
    types: types::Types<'a>,
    pointers: Table<PointerId, Pointer>,
    columns: Vec<memory::Column>,
    /// What is wrong with declarations that the entry point may never use.
    deferred: Vec<Fault>,
    resources: resource::Resources,
    signature: signature::Signature,
    calls: body::Calls,
}

impl Translator<'_> {
    /// Makes `at` the instruction in hand.
    #[inline]
    fn go_to(&mut self, at: At) {
        self.at = at;
        self.b.span = self.job.spans.of(at);
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Result {
        self.work = self.work.saturating_add(work);
        ensure!(
            self.work <= MAX_WORK,
            "with calls expanded, the shader exceeds the limit of {MAX_WORK} operations"
        );
        Ok(())
    }

    fn target_has(&self, capability: Capability) -> bool {
        self.module.target.has(capability)
    }

    /// Runs `emit` with more flags on what it emits.
    fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.flags;
        self.b.flags |= flags;
        let result = emit(self);
        self.b.flags = outer;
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
        let item = self.with_flags(flags, |this| this.dispatch(inst))?;
        self.define(item)
    }

    fn dispatch(&mut self, inst: &Instruction) -> Result<Item> {
        use Spv::*;
        let is_among =
            |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(inst.op as u32));
        let leaves = match inst.op {
            Line | NoLine | Nop | SelectionMerge | LoopMerge | AssumeTrueKHR => {
                return Ok(Item::Unset);
            }
            // Every writable resource is ordered already.
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => return Ok(Item::Unset),
            Variable => return self.local_variable(inst),
            Undef => return Ok(Item::Undefined(self.ty(inst.ty)?)),
            AccessChain | InBoundsAccessChain => return self.access_chain(inst),
            ImageTexelPointer => return self.texel_pointer(inst),
            CompositeExtract => return self.extract(inst),
            CopyObject | ExpectKHR => return self.item(inst.operands[0]),
            FunctionCall => return self.call(inst),
            ExtInst | ExtInstWithForwardRefsKHR if self.is_non_semantic(inst)? => {
                return Ok(Item::Unset);
            }
            ExtInst => self.extended(inst)?,
            Load | Store | CopyMemory | ArrayLength => self.memory_access(inst)?,
            DemoteToHelperInvocation => self.discard(),
            IsHelperInvocationEXT => self.b.emit(Op::IsHelperLane, &[]),
            ControlBarrier | MemoryBarrier => self.barrier(inst)?,
            CompositeConstructReplicateEXT | CopyLogical | Select | SampledImage | Image => {
                self.composite(inst)?
            }
            _ if is_among(VectorExtractDynamic, Transpose) => self.composite(inst)?,
            _ if is_among(ImageSampleImplicitLod, ImageQuerySamples) => self.image_op(inst)?,
            _ if is_among(ImageSparseSampleImplicitLod, ImageSparseTexelsResident) => {
                self.image_op(inst)?
            }
            ImageSparseRead => self.image_op(inst)?,
            _ if is_among(AtomicLoad, AtomicXor) => self.atomic(inst)?,
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => self.atomic(inst)?,
            _ if is_among(GroupNonUniformElect, GroupNonUniformQuadSwap) => {
                self.subgroup_op(inst)?
            }
            SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR
            | SubgroupReadInvocationKHR
            | GroupNonUniformRotateKHR
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformQuadAnyKHR
            | GroupNonUniformPartitionEXT => self.subgroup_op(inst)?,
            _ if is_among(RayQueryInitializeKHR, RayQueryGetIntersectionTypeKHR) => {
                self.ray_query(inst)?
            }
            _ if is_among(
                RayQueryGetRayTMinKHR,
                RayQueryGetIntersectionWorldToObjectKHR,
            ) =>
            {
                self.ray_query(inst)?
            }
            _ => self.arithmetic(inst)?,
        };
        // The marker takes `precise` on to the operands, and to the conditions that choose among them.
        if self.annotations.of(self.at).marks.contains(Marks::PRECISE) {
            for &leaf in &leaves {
                self.b.emit(Op::Precise, &[leaf]);
            }
        }
        if inst.ty == 0 {
            Ok(Item::Unset)
        } else {
            self.hold(self.ty(inst.ty)?, &leaves)
        }
    }
}

/// The refusal of an instruction that nothing here handles.
#[cold]
fn unsupported<T>(op: Spv) -> Result<T> {
    let capability = rspirv::grammar::INSTRUCTION_TABLE
        .get(op)
        .capabilities
        .first();
    match capability {
        Some(capability) => refuse!("Op{op:?}, of the capability {capability:?}, is not supported"),
        None => refuse!("Op{op:?} is not supported here"),
    }
}
