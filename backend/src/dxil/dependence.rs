//! Which inputs, and whether the view id, can influence each output. Drivers use this to share work between views.
//!
//! Sets flow forward through operands, memory and control dependence until nothing changes. Too large a set is
//! harmless, so a variable has one set for all its elements, and a call depends on all that it is given.

use std::ops::BitOr;

use midend::analysis::graph::{Dominators, reversed};
use midend::entity::{Entity, Table};
use midend::interface::{EntryPoint, Stage};
use midend::ir::{Block, BlockData, Cfg, Inst, Module, Op, Type, Value};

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

    /// The form that `dx.viewIdState` holds.
    pub fn serialize(&self, stage: Stage, signatures: &Signatures, uses_view: bool) -> Vec<u32> {
        let inputs = signatures.scalars(Side::Input, 0);
        let mut words = vec![inputs];
        for outputs in self
            .streams
            .iter()
            .chain(matches!(stage, Stage::Hull | Stage::Mesh).then_some(&self.patch))
        {
            words.push(outputs.len());
            words.extend(outputs.on_view().filter(|_| uses_view));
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
                data.insts.iter().for_each(|&inst| self.instruction(inst));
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
        match (data.op, Side::accessed_by(data.op)) {
            (Op::ViewId, _) => sources.view = true,
            (Op::Store | Op::Atomic(_) | Op::CompareExchange, _) => self.store(args[0], sources),
            (Op::Call(_), _) => args
                .iter()
                .filter(|&&arg| dfg.ty(arg) == Type::Ptr)
                .for_each(|&arg| self.store(arg, sources)),
            (
                Op::RayQueryTrace
                | Op::RayQueryCommitProcedural
                | Op::RayQueryCommitTriangle
                | Op::RayQueryAbort,
                _,
            ) => {
                self.changed |= self.values[args[0]].absorb(sources);
            }
            (_, Some(side)) => {
                let slot = &self.signatures[side][dfg.as_bits(args[0]).unwrap_or(0) as usize];
                let Some((first_row, first_column)) = slot.place else {
                    return self.define(inst, sources);
                };
                let rows = dfg
                    .as_bits(args[1])
                    .map_or(0..slot.element.rows(), |row| row as u32..row as u32 + 1);
                let column = u32::from(first_column) + dfg.as_bits(args[2]).unwrap_or(0) as u32;
                for component in rows.map(|row| ((first_row + row) * 4 + column) as usize) {
                    let outputs = if side == Side::Patch {
                        &mut self.result.patch
                    } else {
                        &mut self.result.streams[slot.element.stream as usize]
                    };
                    match side {
                        _ if data.results.is_empty() => _ = outputs.0[component].absorb(sources),
                        Side::Input => sources.inputs |= 1 << component,
                        Side::Patch if self.stage == Stage::Domain => {
                            sources.patch |= 1 << component
                        }
                        // A hull shader reads back what it has output.
                        _ => sources = sources | outputs.0[component],
                    }
                }
            }
            _ => {}
        }
        self.define(inst, sources);
    }

    fn define(&mut self, inst: Inst, sources: Sources) {
        self.cfg.dfg[inst]
            .results
            .iter()
            .for_each(|result| _ = self.values[result].absorb(sources));
    }

    fn store(&mut self, mut pointer: Value, sources: Sources) {
        while let Some((Op::Member(_), [record, ..])) = self.cfg.dfg.view(pointer) {
            pointer = *record;
        }
        self.changed |= self.values[pointer].absorb(sources);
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
