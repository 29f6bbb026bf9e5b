//! Which inputs, and whether the view id, can influence each output. Drivers use this to share work
//! between views.
//!
//! Sets flow forward through operands, memory and control dependence until nothing changes. Too
//! large a set is harmless, so a variable has one set for all its elements, and a call depends on
//! all that it is given.

use std::ops::BitOr;

use midend::analysis::graph::{Dominators, reversed};
use midend::entity::{Entity, Table};
use midend::interface::{EntryPoint, Stage};
use midend::ir::{Block, BlockData, Cfg, Inst, Module, Op, Operand, Type, Value};

use super::signature::{Side, Signatures};

/// A bit for each component of the input and patch signatures.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sources {
    inputs: u128,
    patch: u128,
    view: bool,
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            inputs: self.inputs | other.inputs,
            patch: self.patch | other.patch,
            view: self.view | other.view,
        }
    }
}

impl Sources {
    /// Says whether that added anything.
    fn absorb(&mut self, other: Self) -> bool {
        let grown = *self | other;
        std::mem::replace(self, grown) != grown
    }
}

/// What each component of one signature, or of one stream of it, depends on.
#[derive(Default)]
pub struct Outputs(Vec<Sources>);

impl Outputs {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    /// A bit for each output that depends on the view id.
    pub fn on_view(&self) -> impl Iterator<Item = u32> {
        self.mask(|sources| sources.view)
    }

    /// For each of `count` components of `side`, a bit for each output that depends on it.
    pub fn on_each(&self, side: Side, count: u32) -> impl Iterator<Item = u32> {
        let bits = move |sources: &Sources| {
            if side == Side::Input {
                sources.inputs
            } else {
                sources.patch
            }
        };
        (0..count).flat_map(move |input| self.mask(move |sources| bits(sources) >> input & 1 != 0))
    }

    fn mask(&self, test: impl Fn(&Sources) -> bool) -> impl Iterator<Item = u32> {
        self.0.chunks(32).map(move |word| {
            word.iter()
                .rev()
                .fold(0, |mask, sources| mask << 1 | u32::from(test(sources)))
        })
    }
}

#[derive(Default)]
pub struct Dependence {
    /// Four for a geometry shader, else one.
    pub streams: Vec<Outputs>,
    /// The outputs in the patch signature.
    pub patch: Outputs,
}

impl Dependence {
    pub fn new(module: &Module<Cfg>, entry: &EntryPoint, signatures: &Signatures) -> Self {
        let outputs = |side, stream| {
            Outputs(vec![
                Sources::default();
                signatures.scalars(side, stream) as usize
            ])
        };
        let streams = if entry.stage() == Stage::Geometry {
            4
        } else {
            1
        };
        let mut result = Self {
            streams: (0..streams)
                .map(|stream| outputs(Side::Output, stream))
                .collect(),
            patch: outputs(Side::Patch, 0),
        };
        if result.patch.len() > 0 || result.streams.iter().any(|stream| stream.len() > 0) {
            for cfg in entry
                .functions()
                .filter_map(|function| module.functions[function].body.as_ref())
            {
                let values = Table::filled(cfg.dfg.value_count(), Sources::default());
                let control = Sources::default();
                Flow {
                    cfg,
                    signatures,
                    stage: entry.stage(),
                    values,
                    control,
                    result: &mut result,
                    changed: true,
                }
                .run();
            }
        }
        result
    }

    /// Every set of outputs that `stage` has.
    pub fn outputs(&self, stage: Stage) -> impl Iterator<Item = &Outputs> {
        let writes_patch = matches!(stage, Stage::Hull | Stage::Mesh);
        self.streams
            .iter()
            .chain(writes_patch.then_some(&self.patch))
    }

    /// The form that `dx.viewIdState` holds.
    pub fn serialize(&self, stage: Stage, signatures: &Signatures, uses_view: bool) -> Vec<u32> {
        let inputs = signatures.scalars(Side::Input, 0);
        let mut words = vec![inputs];
        for outputs in self.outputs(stage) {
            words.push(outputs.len());
            if uses_view {
                words.extend(outputs.on_view());
            }
            words.extend(outputs.on_each(Side::Input, inputs));
        }
        if stage == Stage::Domain {
            words.push(self.patch.len());
            words.extend(self.streams[0].on_each(Side::Patch, self.patch.len()));
        }
        words
    }
}

struct Flow<'a> {
    cfg: &'a Cfg,
    signatures: &'a Signatures<'a>,
    stage: Stage,
    /// For a variable or a global, also what is stored there.
    values: Table<Value, Sources>,
    /// What decides whether the current block runs.
    control: Sources,
    result: &'a mut Dependence,
    /// Whether something grew that the walk has already passed.
    changed: bool,
}

impl Flow<'_> {
    fn run(mut self) {
        let cfg = self.cfg;
        let joins = post_dominators(cfg);
        let mut control = Table::filled(cfg.blocks.len(), Sources::default());
        while std::mem::take(&mut self.changed) {
            for (block, data) in cfg.blocks.iter() {
                self.control = control[block];
                for &inst in &data.insts {
                    self.instruction(inst);
                }
                let decision = data
                    .terminator_args()
                    .iter()
                    .fold(self.control, |all, &arg| all | self.values[arg]);
                for edge in &data.edges {
                    for (&parameter, &argument) in
                        cfg.blocks[edge.block].params.iter().zip(&edge.args)
                    {
                        let passed = self.values[argument] | decision;
                        self.changed |=
                            self.values[parameter].absorb(passed) && edge.block <= block;
                    }
                    // The branch decides whether the blocks between it and its join run.
                    let mut next = edge.block.index();
                    while next != joins[block.index()] && next < cfg.blocks.len() {
                        self.changed |=
                            control[Block::new(next)].absorb(decision) && next <= block.index();
                        next = joins[next];
                    }
                }
            }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let dfg = &self.cfg.dfg;
        let data = &dfg[inst];
        let args = dfg.args(inst);
        let mut sources = args
            .iter()
            .fold(self.control, |all, &arg| all | self.values[arg]);
        match data.op {
            Op::ViewId => sources.view = true,
            Op::Store | Op::Atomic(_) | Op::CompareExchange | Op::Call(_) => {
                for &arg in args {
                    if dfg.ty(arg) == Type::Ptr {
                        self.changed |= self.values[dfg.pointer_root(arg)].absorb(sources);
                    }
                }
            }
            Op::RayQueryTrace
            | Op::RayQueryCommitProcedural
            | Op::RayQueryCommitTriangle
            | Op::RayQueryAbort => {
                self.changed |= self.values[dfg.named(inst)[Operand::Query]].absorb(sources);
            }
            op if let Some(side) = Side::accessed_by(op) => {
                self.signature_access(inst, side, &mut sources)
            }
            _ => {}
        }
        for result in data.results.iter() {
            self.values[result].absorb(sources);
        }
    }

    /// A store gives `sources` to the components that it may write. A load adds those that it may
    /// read.
    fn signature_access(&mut self, inst: Inst, side: Side, sources: &mut Sources) {
        let dfg = &self.cfg.dfg;
        let constant = |role| dfg.as_bits(dfg.named(inst)[role]).map(|bits| bits as u32);
        let packed = &self.signatures[side][constant(Operand::Element).unwrap_or(0) as usize];
        let Some(start) = packed.start else { return };
        let rows = match constant(Operand::Row) {
            Some(row) => row..row + 1,
            None => 0..packed.element.rows(),
        };
        let column = u32::from(start.column) + constant(Operand::Column).unwrap_or(0);
        let Outputs(outputs) = match side {
            Side::Patch => &mut self.result.patch,
            Side::Input | Side::Output => {
                &mut self.result.streams[usize::from(packed.element.stream)]
            }
        };
        for row in rows {
            let component = ((start.row + row) * 4 + column) as usize;
            match side {
                _ if dfg[inst].results.is_empty() => _ = outputs[component].absorb(*sources),
                Side::Input => sources.inputs |= 1 << component,
                Side::Patch if self.stage == Stage::Domain => sources.patch |= 1 << component,
                // A hull shader reads back what it has output.
                Side::Output | Side::Patch => _ = sources.absorb(outputs[component]),
            }
        }
    }
}

/// Each block's nearest post-dominator. The exit is one past the last block.
fn post_dominators(cfg: &Cfg) -> Vec<usize> {
    let exit = cfg.blocks.len() as u32;
    let successors = |data: &BlockData| {
        data.successors()
            .map(|next| next.index() as u32)
            .chain(data.edges.is_empty().then_some(exit))
            .collect()
    };
    let graph: Vec<_> = cfg
        .blocks
        .values()
        .map(successors)
        .chain([Default::default()])
        .collect();
    Dominators::of(&reversed(&graph), exit)
        .parent
        .into_iter()
        .map(|parent| parent.min(exit) as usize)
        .collect()
}
