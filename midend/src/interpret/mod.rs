//! Runs a module on the CPU with exactly the lanes that its control flow gives each op.
//!
//! A thread group runs in lockstep: every instruction is carried out for a list of active lanes,
//! which wave ops cut into waves. So a barrier needs no waiting, only a check that the whole group
//! is there, and a race between waves always has the same winner. [`Options::watch`] reports those.
//!
//! A [`Tree`] has one meaning. A [`Cfg`] is run as a driver would run it, from its edges alone and
//! blind to its marks, under either [`Scheduler`]. Emitted code is right if both agree with the
//! tree.

mod buffers;
mod flat;
mod graph;
mod machine;
mod memory;
mod resources;
#[cfg(test)]
mod tests;
mod textures;
mod tree;
mod watch;
mod wave;

pub use resources::{Address, BindPoint, Buffer, Encoding, Resources, Sampler};
pub use watch::{Watch, WaveOp};

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::interface::Properties;
use crate::ir::{Cfg, FuncId, Module, Op, Tree};
use crate::source::Span;
use machine::Machine;

/// The wave sizes that Direct3D allows.
pub const WAVE_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// Where the lanes of a [`Cfg`] meet again after a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    /// At the first block that they can all reach, within one iteration of each cycle.
    Earliest,
    /// Only at the branch's nearest post-dominator that no lane can reach in another iteration.
    PostDominator,
}

/// How to run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// One of [`WAVE_SIZES`].
    pub wave_size: u32,
    /// Ignored for a tree.
    pub scheduler: Scheduler,
    /// The most instructions that the lanes of one group may run between them.
    pub step_limit: u64,
    /// Whether to fill [`Execution::events`].
    pub trace: bool,
    /// Whether to look for races and for reads of what nothing wrote, and fill
    /// [`Execution::watch`].
    pub watch: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            wave_size: 32,
            scheduler: Scheduler::Earliest,
            step_limit: 100_000_000,
            trace: true,
            watch: false,
        }
    }
}

/// One wave running one convergent op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// The op.
    pub op: Op,
    /// Its source.
    pub span: Span,
    /// The thread group.
    pub group: [u32; 3],
    /// The wave's number in the group.
    pub wave: u32,
    /// The lanes that took part, lane 0 in the lowest bit.
    pub mask: u128,
}

/// A call to a function without a body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The function's name.
    pub callee: String,
    /// The bits of each argument. A pointer to a variable stands for a hash of its contents.
    pub args: Vec<u64>,
    /// The lanes that made it together, if it is convergent.
    pub mask: Option<u128>,
}

/// All that the outside can see of one lane of a [`call`]. A pass must leave it unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Behaviour {
    /// The bits of the function's results.
    pub results: Vec<u64>,
    /// Its calls in order, but for those that have no effect and depend on no other lane.
    pub calls: Vec<Call>,
    /// What it left behind pointers that came from outside, by pointer and index.
    pub stores: BTreeMap<(u64, u64), u64>,
}

/// The record of a run.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    /// Each lane's behaviour. Empty after a [`dispatch`], whose results are in its resources.
    pub lanes: Vec<Behaviour>,
    /// The convergent ops in the order they ran.
    pub events: Vec<Event>,
    /// A warning for each place that read something undefined, such as an inactive lane.
    pub hazards: Vec<Diagnostic>,
    /// Empty unless [`Options::watch`] asks for it.
    pub watch: Watch,
}

impl Execution {
    /// The events of each thread, by group and lane in the group. Unlike the order of
    /// [`events`](Self::events), this does not depend on which side of a branch runs first.
    pub fn histories(&self, wave_size: u32) -> BTreeMap<([u32; 3], u32), Vec<Event>> {
        let mut histories = BTreeMap::<_, Vec<_>>::new();
        for &event in &self.events {
            for lane in (0..wave_size).filter(|lane| event.mask >> lane & 1 != 0) {
                histories
                    .entry((event.group, event.wave * wave_size + lane))
                    .or_default()
                    .push(event);
            }
        }
        histories
    }
}

/// A function body of either form.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum AnyBody<'a> {
    Tree(&'a Tree),
    Flat(&'a Cfg),
}

/// What a module's functions may be made of.
pub trait Body {
    /// Which form this is.
    fn form(&self) -> AnyBody<'_>;
}

impl Body for Tree {
    fn form(&self) -> AnyBody<'_> {
        AnyBody::Tree(self)
    }
}

impl Body for Cfg {
    fn form(&self) -> AnyBody<'_> {
        AnyBody::Flat(self)
    }
}

/// Calls `function` with one list of argument bits for each lane.
///
/// A function without a body gives a hash of its name and arguments, and of its lanes if the call
/// is convergent. Behind an unknown pointer each lane finds memory of its own, filled with hashes
/// too.
pub fn call<B: Body>(
    module: &Module<B>,
    function: FuncId,
    args: &[Vec<u64>],
    resources: &mut Resources,
    options: Options,
) -> Result<Execution, Diagnostic> {
    let mut machine = Machine::new(module, [args.len() as u32, 1, 1], resources, options);
    let results = machine.run_group(function, [0; 3], args)?;
    for (lane, results) in machine.execution.lanes.iter_mut().zip(results) {
        lane.results = results;
    }
    Ok(machine.execution)
}

/// Runs `groups` thread groups of the module's compute shader, one after another.
///
/// Every resource of the module that is used must have its register set.
pub fn dispatch<B: Body>(
    module: &Module<B>,
    groups: [u32; 3],
    resources: &mut Resources,
    options: Options,
) -> Result<Execution, Diagnostic> {
    let entry = module.interface.entries.first();
    let Some((entry, Properties::Compute { threads, .. })) =
        entry.map(|entry| (entry, entry.properties))
    else {
        let span = entry.map_or(Span::NONE, |entry| entry.span);
        return Err(Diagnostic::error(
            span,
            "the interpreter runs only compute shaders",
        ));
    };
    let mut machine = Machine::new(module, threads, resources, options);
    let no_args = vec![Vec::new(); machine.lane_count()];
    for z in 0..groups[2] {
        for y in 0..groups[1] {
            for x in 0..groups[0] {
                machine.run_group(entry.function, [x, y, z], &no_args)?;
            }
        }
    }
    Ok(Execution {
        lanes: Vec::new(),
        ..machine.execution
    })
}
