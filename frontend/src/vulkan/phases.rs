//! A tessellation control shader, as Direct3D's two functions.
//!
//! In Vulkan one invocation runs for each control point, and any may write the patch's outputs and,
//! after a barrier, read the others' points. Direct3D has a function for one point, which sees no
//! other, and one that runs once for the patch. So the patch function plays every invocation in
//! turn, one *phase* at a time: a phase is the code from one barrier to the next.
//!
//! A run cannot stop at a barrier and go on later. Instead it starts afresh for each phase, and
//! replays the earlier ones on what the outputs were then, which gives its variables the same
//! values again. All indices of invocations are constants, so the optimiser keeps only what the
//! patch's outputs need.
//!
//! The function for one point is usually the first phase of one invocation. If a point is written
//! after a barrier, it too plays everything.

use crate::memory::Offset;
use midend::ir::{FuncId, Op, Type, Value, Values};

use super::Shader;
use super::signature::Side;
use super::tessellation::MAX_POINTS;
use crate::error::Result;

/// What the patch function has found out for the other.
#[derive(Clone, Copy)]
pub struct PatchFunction {
    pub id: FuncId,
    pub writes_points_late: bool,
}

/// The runs of the entry point within one function.
#[derive(Default)]
pub struct Phases {
    /// The `InvocationId` of the run in hand, once there is one.
    pub invocation: Option<Value>,
    /// How many runs the phase in hand has had.
    runs: u32,
    /// What the outputs held at the start of each phase, up to the one in hand.
    starts: Vec<Values>,
    /// What they hold after the runs so far.
    latest: Values,
    /// How many barriers the run in hand has passed.
    passed: usize,
    /// A variable that says whether it has got to the phase in hand, and not returned earlier.
    has_arrived: Option<Value>,
    /// Whether a barrier ends the phase in hand.
    has_next: bool,
    pub writes_points_late: bool,
}

impl Shader<'_> {
    /// Starts the next run of a hull shader's entry point, if the function needs one more.
    pub fn next_run(&mut self) -> Result<bool> {
        let points = self.modes.max_vertices;
        ensure!(
            (1..=MAX_POINTS).contains(&points),
            "Direct3D needs the mode OutputVertices here, from 1 to {MAX_POINTS}"
        );
        let is_first = self.phases.invocation.is_none();
        if self
            .patch_function
            .is_some_and(|patch| !patch.writes_points_late)
        {
            self.phases.invocation = Some(self.b.op(Op::OutputControlPointId, &[]));
            return Ok(is_first);
        }

        if is_first {
            self.phases.latest = self.saved_outputs()?;
            self.phases.starts.push(self.phases.latest.clone());
        } else {
            self.end_run()?;
        }
        if self.phases.runs == points {
            if !std::mem::take(&mut self.phases.has_next) {
                self.restore_outputs(&self.phases.latest.clone())?;
                return Ok(false);
            }
            self.phases.starts.push(self.phases.latest.clone());
            self.phases.runs = 0;
        }
        self.phases.invocation = Some(self.b.i32(self.phases.runs));
        self.phases.runs += 1;
        self.phases.passed = 0;
        self.phases.has_arrived = Some(self.b.variable(Type::I1, 1));
        self.reset_private_variables()?;
        self.enter_phase()?;
        Ok(true)
    }

    /// The index of the phase whose writes count.
    fn phase(&self) -> usize {
        self.phases.starts.len().saturating_sub(1)
    }

    /// Gives the outputs what they held when the run got this far.
    fn enter_phase(&mut self) -> Result {
        let has_arrived = self.phases.passed == self.phase();
        let flag = self.phases.has_arrived.expect("a run has begun");
        let first = self.b.i32(0);
        let value = self.b.bool(has_arrived);
        self.b.store(flag, first, value);
        let outputs = if has_arrived {
            self.phases.latest.clone()
        } else {
            self.phases.starts[self.phases.passed].clone()
        };
        self.restore_outputs(&outputs)
    }

    fn end_run(&mut self) -> Result {
        let flag = self.phases.has_arrived.expect("a run has begun");
        let first = self.b.i32(0);
        let has_arrived = self.b.load(Type::I1, flag, first);
        let written = self.saved_outputs()?;
        for (latest, written) in self.phases.latest.iter_mut().zip(written) {
            *latest = self.b.select(has_arrived, written, *latest);
        }
        Ok(())
    }

    /// A barrier among the invocations of a patch.
    pub(super) fn end_phase(&mut self) -> Result {
        ensure!(
            !self.b.is_in_branch_or_loop(),
            "a barrier among a patch's invocations must stand outside any branch or loop"
        );
        if self.phases.passed == self.phase() {
            self.phases.has_next = true;
            self.inliner.unwind(&mut self.b);
            return Ok(());
        }
        self.phases.passed += 1;
        self.enter_phase()
    }

    /// For a store to one of `Memory::arrays`.
    pub(super) fn note_store_in_phase(&mut self, array: usize) {
        let mut outputs = self.signature.output_scalars.iter();
        self.phases.writes_points_late |= self.phases.passed > 0
            && outputs.any(|output| output.array == array && output.side == Side::Output);
    }

    /// Each array of an output once, with its length.
    fn output_arrays(&self) -> Vec<(usize, u32)> {
        let outputs = self.signature.output_scalars.iter();
        let mut arrays: Vec<usize> = outputs.map(|output| output.array).collect();
        arrays.sort_unstable();
        arrays.dedup();
        let with_len = |array: usize| {
            let global = self.memory.arrays[array].global(&self.b);
            (
                array,
                self.module.globals[global.expect("an output is a global")].len,
            )
        };
        arrays.into_iter().map(with_len).collect()
    }

    fn saved_outputs(&mut self) -> Result<Values> {
        let mut saved = Values::new();
        for (array, len) in self.output_arrays() {
            self.spend(len as usize)?;
            let array = self.memory.arrays[array];
            for index in 0..len {
                saved.push(array.load(&mut self.b, Offset::constant(index)));
            }
        }
        Ok(saved)
    }

    fn restore_outputs(&mut self, saved: &[Value]) -> Result {
        self.spend(saved.len())?;
        let mut saved = saved.iter();
        for (array, len) in self.output_arrays() {
            for (index, &value) in (0..len).zip(&mut saved) {
                self.memory.arrays[array].store(&mut self.b, Offset::constant(index), value);
            }
        }
        Ok(())
    }
}
