//! The body of a function, in one walk over its tree.
//!
//! Each file writes one family of ops. What cannot change while the shader runs, such as an input,
//! is loaded once, in a prologue that dominates every use.

mod arithmetic;
mod atomics;
mod barriers;
mod bits;
mod control;
mod handles;
mod memory;
mod paths;
mod pixel;
mod queries;
mod raw;
mod rays;
mod sampling;
mod signature;
mod system;
mod textures;
mod waves;

use midend::analysis::Liveness;
use midend::entity::Table;
use midend::interface::{EntryPoint, SpecConstantId};
use midend::ir::{
    Const, Convergence, Def, Dfg, FuncId, GlobalId, Inst, Module, Op, OpClass, Region, Scope, Tree,
    Type, Value,
};
use midend::source::Span;
use rspirv::spirv::{FunctionControl, Op as Spv, StorageClass};
use rustc_hash::FxHashMap;

use self::control::Construct;
use self::memory::{Pointer, SharedRecord};
use self::pixel::PixelState;
use self::queries::Queries;
use self::signature::HeldStore;
use super::data::DataTypes;
use super::debug::Lines;
use super::resources::Resources;
use super::survey::Survey;
use super::varyings::Varyings;
use super::writer::{Id, Scalar, Section, Words, Writer};
use super::{Emitter, Options};

/// What all functions share, other than resources. Each is declared when it is first used.
#[derive(Default)]
pub struct ModuleVariables {
    globals: FxHashMap<(GlobalId, StorageClass), Pointer>,
    spec_constants: FxHashMap<SpecConstantId, Id>,
    sample_positions: Option<Id>,
}

impl ModuleVariables {
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstantId> {
        self.spec_constants.keys().copied()
    }
}

/// What the functions of one entry point share, and what they tell its execution modes.
pub struct StageState<'a> {
    entry: &'a EntryPoint,
    pub varyings: Varyings<'a>,
    pub first_derivative: Option<Span>,
    pub first_quad_op: Option<Span>,
    pub has_interlock: bool,
    /// Whether it calls another shader, after which the driver may regroup the lanes.
    pub repacks: bool,
    records: Vec<SharedRecord>,
    /// The variable in use of each storage class that a shader may have only one of.
    singletons: Vec<(StorageClass, Id)>,
}

impl<'a> StageState<'a> {
    pub fn new(entry: &'a EntryPoint, varyings: Varyings<'a>) -> Self {
        Self {
            entry,
            varyings,
            first_derivative: None,
            first_quad_op: None,
            has_interlock: false,
            repacks: false,
            records: Vec::new(),
            singletons: Vec::new(),
        }
    }
}

/// A function that is being written.
struct Code<'a, 'e> {
    module: &'a Module,
    options: &'a Options,
    survey: &'a Survey,
    w: &'e mut Writer<'a>,
    data: &'e mut DataTypes<'a>,
    resources: &'e mut Resources<'a>,
    variables: &'e mut ModuleVariables,
    lines: &'e mut Lines<'a>,
    stage: &'e mut StageState<'a>,

    tree: &'a Tree,
    dfg: &'a Dfg,
    live: &'a Liveness,
    /// That of each number that has been written, or else 0.
    ids: Table<Value, Id>,
    pointers: FxHashMap<Value, Pointer>,
    /// The storage class of each record that goes to another shader.
    sent_records: FxHashMap<Value, StorageClass>,
    locals: Section,
    prologue: Section,
    /// What the prologue has loaded, by its variable and the indices into that.
    preloaded: FxHashMap<(Id, Words), Id>,
    /// The block that is open. Without one, no lane gets here.
    block: Option<Id>,
    constructs: Table<Scope, Construct>,
    depth: usize,
    held_store: Option<HeldStore>,
    pixel: PixelState,
    queries: Queries,
}

/// Writes one of the functions of an entry point.
pub(super) fn function<'a>(
    emitter: &mut Emitter<'a>,
    stage: &mut StageState<'a>,
    id: FuncId,
) -> Id {
    let Emitter {
        module,
        options,
        survey,
        ..
    } = *emitter;
    let Some(tree) = &module.functions[id].body else {
        unreachable!("an entry point has a body")
    };
    let code = Code {
        module,
        options,
        survey,
        w: &mut emitter.w,
        data: &mut emitter.data,
        resources: &mut emitter.resources,
        variables: &mut emitter.variables,
        lines: &mut emitter.lines,
        stage,
        tree,
        dfg: &tree.dfg,
        live: tree.liveness(),
        ids: Table::filled(tree.dfg.value_count(), 0),
        pointers: FxHashMap::default(),
        sent_records: FxHashMap::default(),
        locals: Section::default(),
        prologue: Section::default(),
        preloaded: FxHashMap::default(),
        block: None,
        constructs: Table::filled(tree.scopes.len(), Construct::default()),
        depth: 0,
        held_store: None,
        pixel: PixelState::default(),
        queries: Queries::default(),
    };
    code.write()
}

impl Code<'_, '_> {
    fn write(mut self) -> Id {
        let start = self.w.new_id();
        self.block = Some(start);
        self.lines.end_block();
        self.declare_records();
        self.declare_queries();
        self.plan_pixel();
        for (position, &inst) in self.tree.insts(self.tree.body).iter().enumerate() {
            if self.block.is_some() {
                self.reach_outermost(position);
                self.inst(inst);
            }
        }

        let w = self.w;
        let void = w.value_type(Type::Void);
        let signature = w.ty(Spv::TypeFunction, &[void]);
        let function = w.new_id();
        w.functions.push(
            Spv::Function,
            &[void, function, FunctionControl::NONE.bits(), signature],
        );
        w.functions.push(Spv::Label, &[start]);
        w.functions.append(&mut self.locals);
        w.functions.append(&mut self.prologue);
        w.functions.append(&mut w.code);
        w.functions.push(Spv::FunctionEnd, &[]);
        function
    }

    fn region(&mut self, region: Region) {
        for &inst in self.tree.insts(region) {
            if self.block.is_none() {
                return;
            }
            self.inst(inst);
        }
    }

    fn inst(&mut self, inst: Inst) {
        if !self.live.needs(inst) {
            return;
        }
        let data = &self.dfg[inst];
        if self.held_store.is_some() && !data.is_pure() && !self.joins_held_store(inst) {
            self.release_store();
        }
        if data.span != Span::NONE {
            self.w.span = data.span;
            self.lines.mark(self.w, data.span);
        }
        if data.convergence() == Convergence::Derivative {
            self.stage.first_derivative.get_or_insert(data.span);
        }
        if self.pixel.defers_discards() {
            self.after_possible_discard(inst);
        } else {
            self.operation(inst);
        }
    }

    fn operation(&mut self, inst: Inst) {
        match self.dfg[inst].op.info().class {
            OpClass::Control => self.control(inst),
            OpClass::Call => self.w.refuse("for Vulkan, every call must be inlined"),
            OpClass::Operator | OpClass::Conversion | OpClass::Math | OpClass::Derivative => {
                self.arithmetic(inst);
            }
            OpClass::Marker => self.marker(inst),
            OpClass::Address => self.address(inst),
            OpClass::Memory => self.memory(inst),
            // Each use goes from the resource's variable to its descriptor.
            OpClass::Handle => {}
            OpClass::Resource => self.resource_op(inst),
            OpClass::Sample => self.sample(inst),
            OpClass::Feedback => self.w.refuse("Vulkan has no sampler feedback"),
            OpClass::Barrier => self.barrier(inst),
            OpClass::Wave => self.wave(inst),
            OpClass::Quad => {
                self.stage.first_quad_op.get_or_insert(self.w.span);
                self.wave(inst);
            }
            OpClass::Thread | OpClass::Stage => self.system(inst),
            OpClass::Signature => self.signature(inst),
            OpClass::Ray => self.ray(inst),
        }
    }

    fn resource_op(&mut self, inst: Inst) {
        match self.dfg[inst].op {
            Op::ConstantPathLoad | Op::PathLoad => self.path_load(inst),
            Op::PathStore => self.path_store(inst),
            Op::PathAtomic(_) | Op::PathCompareExchange => self.path_atomic(inst),
            Op::RawLoad => self.raw_load(inst),
            Op::RawStore => self.raw_store(inst),
            Op::BufferLoad | Op::TextureLoad => self.texel_load(inst),
            Op::BufferStore | Op::TextureStore | Op::TextureStoreSample => self.texel_store(inst),
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => self.resource_atomic(inst),
            Op::UpdateCounter => self.update_counter(inst),
            Op::CheckAccessFullyMapped => self.check_residency(inst),
            Op::GetDimensions => self.dimensions(inst),
            Op::SamplePosition => self.sample_position(inst),
            op => _ = self.unsupported(op),
        }
    }

    fn marker(&mut self, inst: Inst) {
        match self.dfg[inst].op {
            Op::SpecConstant(constant) => {
                let value = self.spec_constant(constant, self.dfg[inst].ty);
                self.define(inst, value);
            }
            op => _ = self.unsupported(op),
        }
    }

    /// Refuses an op that only another target has, or that a pass should have removed.
    #[cold]
    fn unsupported(&mut self, op: Op) -> Id {
        self.w
            .refuse(format!("SPIR-V has no operation for '{}'", op.info().name));
        0
    }

    #[inline]
    fn id(&mut self, value: Value) -> Id {
        if self.ids[value] == 0 {
            let ty = self.dfg.ty(value);
            self.ids[value] = match self.dfg.def(value) {
                Def::Const(bits) => self.w.constant(Const { ty, bits }),
                // No op has given it, or one that was refused.
                _ => self.w.undefined(ty),
            };
        }
        self.ids[value]
    }

    fn ids_of(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.id(value)).collect()
    }

    /// A vector of `values`, or the only one.
    fn vector(&mut self, values: &[Value]) -> Id {
        let components = self.ids_of(values);
        self.w.vector(self.dfg.ty(values[0]), &components)
    }

    fn is_absent(&self, value: Value) -> bool {
        self.dfg.def(value) == Def::Absent
    }

    /// An operand that SPIR-V wants as a constant.
    fn immediate(&mut self, value: Value, what: &str) -> u32 {
        match self.dfg.def(value) {
            Def::Const(bits) => bits as u32,
            Def::Undef | Def::Absent => 0,
            Def::Result(_) | Def::Param | Def::Global(_) => {
                self.w
                    .refuse(format!("for Vulkan, {what} must be a constant"));
                0
            }
        }
    }

    /// Gives `inst` its first result.
    #[inline]
    fn define(&mut self, inst: Inst, id: Id) {
        self.ids[self.dfg.result(inst)] = id;
    }

    fn is_used(&self, inst: Inst, result: usize) -> bool {
        self.live.is_used(self.dfg[inst].results.get(result))
    }

    /// Gives `inst` the `len` components of `vector` as its first results.
    fn define_components(&mut self, inst: Inst, vector: Id, scalar: Scalar, len: usize) {
        let ty = self.dfg.ty(self.dfg.result(inst));
        let vector = self.w.convert(vector, scalar, Scalar::plain(ty), len);
        for (index, result) in self.dfg[inst].results.iter().take(len).enumerate() {
            if self.live.is_used(result) {
                self.ids[result] = self.w.component(ty, vector, len, index);
            }
        }
    }

    /// Notes that the entry point uses `variable`, and refuses it if it must not.
    fn claim(&mut self, variable: Id, class: StorageClass) {
        let what = match class {
            StorageClass::PushConstant => "block of push constants",
            StorageClass::ShaderRecordBufferKHR => "shader record",
            StorageClass::HitAttributeKHR => "type of hit attributes",
            StorageClass::TaskPayloadWorkgroupEXT => "mesh payload",
            _ => return,
        };
        match self
            .stage
            .singletons
            .iter()
            .find(|&&(known, _)| known == class)
        {
            None => self.stage.singletons.push((class, variable)),
            Some(&(_, known)) if known == variable => {}
            Some(_) => self
                .w
                .refuse(format!("in Vulkan a shader can use only one {what}")),
        }
    }

    /// A variable of the function.
    fn local(&mut self, ty: Id, initializer: Option<Id>) -> Id {
        let class = StorageClass::Function;
        let head = [
            self.w.pointer_type(class, ty),
            self.w.new_id(),
            class as u32,
        ];
        self.locals
            .push_parts(Spv::Variable, &head, initializer.as_slice());
        head[1]
    }

    /// What `load` reads from `variable` at `indices`, which are constants. It is read only once.
    fn preload(
        &mut self,
        variable: Id,
        indices: &[Id],
        load: impl FnOnce(&mut Writer) -> Id,
    ) -> Id {
        *self
            .preloaded
            .entry((variable, indices.into()))
            .or_insert_with(|| {
                std::mem::swap(&mut self.w.code, &mut self.prologue);
                let loaded = load(self.w);
                std::mem::swap(&mut self.w.code, &mut self.prologue);
                loaded
            })
    }
}
