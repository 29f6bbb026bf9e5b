//! Watches a dispatch for what lockstep hides: races, and reads of memory that nothing wrote.
//!
//! It also keeps what says why two runs differ: who wrote each value, and what the wave ops gave.

mod history;
mod report;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::history::{Action, Shared};
use self::history::{Class, History, Touch};
use super::machine::{Args, Frame, Lane, Machine, hash};
use crate::ir::{
    BarrierMemory, BarrierMode, BarrierSemantics, Const, Inst, InstData, Op, OpClass, Operand,
};
use crate::source::Span;

/// What [`Options::watch`](super::Options::watch) has seen.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    history: History,
    /// The bytes in a cell of each buffer that has been touched.
    cell_sizes: FxHashMap<usize, usize>,
    /// The latest barrier at which the group has met, and its time.
    meeting: Option<(Span, u32)>,
    /// The pairs of places that have been reported.
    reported: FxHashSet<[Span; 2]>,
    /// The ops whose results may depend on the size of a wave, in the order of their first runs.
    pub wave_ops: Vec<WaveOp>,
    wave_op_indices: FxHashMap<(Op, Span), usize>,
}

/// What one op has given, in all its runs.
#[derive(Clone, Debug)]
pub struct WaveOp {
    /// Which it is.
    pub op: Op,
    /// Its source.
    pub span: Span,
    /// Equal in two runs if each thread got the same results.
    pub digest: u64,
    /// The first result that each thread of the first group got, by `SV_GroupIndex`.
    pub first_results: Vec<Option<Const>>,
}

impl Watch {
    /// The code that last wrote the byte at `offset` of one of the dispatch's buffers.
    pub fn last_writer(&self, buffer: usize, offset: usize) -> Option<Span> {
        let cell = offset / self.cell_sizes.get(&buffer)?;
        let write = self.history.last_write(Shared::Buffer(buffer), cell)?;
        Some(write.span)
    }

    pub(super) fn start_group(&mut self, id: [u32; 3], lanes: usize, wave_size: u32) {
        self.history.start_group(id, lanes, wave_size);
        self.meeting = None;
    }
}

/// One thread's use of some bytes of a writable resource.
pub(super) struct BufferUse {
    pub buffer: usize,
    pub bytes: Range<usize>,
    pub cell_size: usize,
    pub action: Action,
    pub keeps_value: bool,
    pub is_coherent: bool,
}

impl Action {
    /// What an op on memory or on a resource does there.
    pub(super) fn of(data: &InstData) -> Self {
        match (data.writes().is_empty(), data.results.is_empty()) {
            (true, _) => Self::Read,
            (false, true) => Self::Write,
            (false, false) => Self::Atomic,
        }
    }
}

impl Machine<'_> {
    pub(super) fn watch_shared(
        &mut self,
        lane: Lane,
        data: &InstData,
        (global, index): (usize, usize),
        keeps_value: bool,
    ) {
        let touch = Touch {
            memory: Shared::Array(global),
            cell: index,
            action: Action::of(data),
            lane,
            span: data.span,
            keeps_value,
            is_coherent: false,
        };
        self.touch(touch, data);
    }

    pub(super) fn watch_buffer(&mut self, lane: Lane, data: &InstData, used: BufferUse) {
        let watch = &mut self.execution.watch;
        watch.cell_sizes.insert(used.buffer, used.cell_size);
        for cell in used.bytes.start / used.cell_size..used.bytes.end.div_ceil(used.cell_size) {
            let touch = Touch {
                memory: Shared::Buffer(used.buffer),
                cell,
                action: used.action,
                lane,
                span: data.span,
                keeps_value: used.keeps_value,
                is_coherent: used.is_coherent,
            };
            self.touch(touch, data);
        }
    }

    fn touch(&mut self, touch: Touch, data: &InstData) {
        if let Some(fault) = self.execution.watch.history.touch(touch) {
            self.report(fault, touch, data);
        }
    }

    /// Follows an instruction that all of `lanes` have run.
    pub(super) fn watch_instruction(&mut self, frame: &Frame, inst: Inst, lanes: &[Lane]) {
        let data = &frame.dfg[inst];
        match (data.op, data.op.info().class) {
            (Op::ResourceAtomic(_) | Op::ResourceCompareExchange | Op::UpdateCounter, _) => {
                self.execution.watch.history.signal();
            }
            (_, OpClass::Barrier) => {
                let operands = frame.operands(inst, lanes[0]);
                self.watch_barrier(data, data.op.named(&operands), lanes);
            }
            (Op::WaveLaneIndex | Op::WaveLaneCount, _) | (_, OpClass::Wave) => {
                self.watch_wave_op(frame, data, lanes);
            }
            _ => {}
        }
    }

    fn watch_barrier(&mut self, data: &InstData, args: Args, lanes: &[Lane]) {
        let watch = &mut self.execution.watch;
        let mode = as_mode(args);
        if mode.contains(BarrierMode::GROUP_SHARED) {
            watch.history.fence(Class::GroupShared, lanes);
        }
        if mode.intersects(BarrierMode::DEVICE_RESOURCES | BarrierMode::GROUP_RESOURCES) {
            watch.history.fence(Class::Resources, lanes);
        }
        if mode.contains(BarrierMode::SYNC_GROUP) {
            watch.meeting = Some((data.span, watch.history.meet()));
        }
    }

    fn watch_wave_op(&mut self, frame: &Frame, data: &InstData, lanes: &[Lane]) {
        let threads: Vec<_> = lanes.iter().map(|&lane| self.thread_index(lane)).collect();
        let thread_count = self.lane_count();
        let watch = &mut self.execution.watch;
        let known = watch.wave_op_indices.entry((data.op, data.span));
        let index = *known.or_insert_with(|| {
            watch.wave_ops.push(WaveOp {
                op: data.op,
                span: data.span,
                digest: 0,
                first_results: vec![None; thread_count],
            });
            watch.wave_ops.len() - 1
        });
        let op = &mut watch.wave_ops[index];
        for (&lane, thread) in lanes.iter().zip(threads) {
            for result in data.results.iter() {
                let bits = frame.get(result, lane);
                op.digest = op.digest.wrapping_add(hash((self.group, thread, bits)));
                if self.group == [0; 3] {
                    let value = Const::new(frame.dfg.ty(result), bits);
                    op.first_results[thread as usize].get_or_insert(value);
                }
            }
        }
    }
}

/// What a barrier of any form waits for and orders. One for a single resource counts for all.
pub(super) fn as_mode(barrier: Args) -> BarrierMode {
    let bits = |role| barrier.get(role).map(|operand| operand.bits as u32);
    let Some(semantics) = bits(Operand::BarrierSemantics) else {
        return BarrierMode::from_bits_retain(barrier[Operand::BarrierMode].bits as u32);
    };
    let semantics = BarrierSemantics::from_bits_retain(semantics);
    let memory = bits(Operand::BarrierMemory)
        .map_or(BarrierMemory::RESOURCES, BarrierMemory::from_bits_retain);
    let mut mode = BarrierMode::empty();
    if semantics.intersects(BarrierSemantics::GROUP_SCOPE | BarrierSemantics::DEVICE_SCOPE) {
        mode.set(
            BarrierMode::GROUP_SHARED,
            memory.contains(BarrierMemory::GROUP_SHARED),
        );
        mode.set(
            BarrierMode::GROUP_RESOURCES,
            memory.contains(BarrierMemory::RESOURCES),
        );
    }
    mode.set(
        BarrierMode::SYNC_GROUP,
        semantics.contains(BarrierSemantics::SYNC_GROUP),
    );
    mode
}
