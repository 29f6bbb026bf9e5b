//! Local, private and workgroup variables, and the zeros that they start as.

use midend::interface::Stage;
use std::ops::Range;

use midend::ir::{BarrierMode, Builder, Def, Hint, IntPredicate, Op, Storage, Value, Values};

use super::{Place, Root, Shader, TypeId};
use crate::error::Result;
use crate::memory::{self, Array, Offset, Owner, TypeLayout};

/// A longer array is set to zero by a loop.
const MAX_UNROLLED_FILL: u32 = 64;

/// The arrays of variables that outlive a function.
#[derive(Default)]
pub struct Globals {
    /// As ranges of `Memory::arrays`.
    private: Vec<Range<usize>>,
    /// The arrays of workgroup memory that must start as zeros, with their lengths.
    zeroed: Vec<(Array, u32)>,
}

/// Runs `body` for the index `first` and then every `step` further, while that is below `end`.
/// `first` must be.
fn count_up(
    b: &mut Builder,
    first: Value,
    step: u32,
    end: Value,
    body: impl FnOnce(&mut Builder, Value),
) {
    let (scope, params) = b.begin_loop(&[first], Hint::Loop);
    let index = params.get(0);
    body(b, index);
    let next = b.op_imm(Op::Add, index, step.into());
    let is_done = b.icmp(IntPredicate::Uge, next, end);
    b.begin_if(is_done, Hint::None);
    b.exit(scope, &[]);
    b.end();
    b.repeat(&[next]);
    b.end();
}

/// Waits for the group, and for its writes to workgroup memory.
pub fn sync_group(b: &mut Builder) {
    b.barrier(BarrierMode::SYNC_GROUP | BarrierMode::GROUP_SHARED);
}

impl Shader<'_> {
    /// The leaves of a value that is `def` throughout.
    pub fn filled(&mut self, ty: TypeId, def: Def) -> Result<Values> {
        self.spend(self.types[ty].leaves as usize)?;
        let mut leaves = Values::new();
        self.types.each_run(ty, &mut |scalar, len| {
            leaves.extend(std::iter::repeat_n(
                self.b.intern(scalar, def),
                len as usize,
            ));
        });
        Ok(leaves)
    }

    /// A variable of each lane's own, which starts as the constants `init`.
    ///
    /// Without those it starts as zeros, which costs nothing where the program writes first.
    pub fn private_variable(
        &mut self,
        ty: TypeId,
        name: &str,
        init: Option<&[Value]>,
    ) -> Result<Place> {
        let zeros;
        let init = match init {
            Some(init) => init,
            None => {
                memory::spend_on_leaves(self, ty)?;
                zeros = self.filled(ty, Def::Const(0))?;
                &zeros
            }
        };
        let first = memory::declare_globals(self, ty, name, Storage::Private, Some(init))?;
        let start = self.memory.arrays.len();
        let place = memory::in_globals(self, ty, first, Owner::Static);
        self.globals.private.push(start..self.memory.arrays.len());
        Ok(place)
    }

    pub fn workgroup_variable(&mut self, ty: TypeId, name: &str, is_zeroed: bool) -> Result<Place> {
        let first = memory::declare_globals(self, ty, name, Storage::GroupShared, None)?;
        let place = memory::in_globals(self, ty, first, Owner::Group);
        if is_zeroed {
            self.start_as_zeros(place);
        }
        Ok(place)
    }

    /// For a whole variable that the workgroup shares.
    pub fn start_as_zeros(&mut self, variable: Place) {
        let Root::Arrays { first, .. } = variable.root else {
            unreachable!("a variable has arrays")
        };
        let mut arrays = self.memory.arrays[first as usize..].iter();
        self.types.each_slot(variable.ty, 1, &mut |_, len| {
            self.globals
                .zeroed
                .extend(arrays.next().map(|&array| (array, len)));
        });
    }

    /// Gives the private variables that have been stored to their first values again.
    pub(super) fn reset_private_variables(&mut self) -> Result {
        for index in self.globals.private.iter().flat_map(Range::clone) {
            let array = self.memory.arrays[index];
            let is_output = self
                .signature
                .output_scalars
                .iter()
                .any(|output| output.array == index);
            if let Some(global) = array.global(&self.b)
                && array.is_stored
                && !is_output
            {
                let init = &self.module.globals[global].init;
                self.budget.spend(init.len(), self.b.span)?;
                for (&bits, index) in init.iter().zip(0..) {
                    let value = self.b.int(array.ty, bits);
                    array.store(&mut self.b, Offset::constant(index), value);
                }
            }
        }
        Ok(())
    }

    /// The threads of the group share the work.
    pub(super) fn zero_workgroup_memory(&mut self) {
        let threads = self.thread_count();
        let b = &mut self.b;
        let mut is_needed = false;
        for &(array, len) in &self.globals.zeroed {
            let thread = b.op(Op::ThreadIndexInGroup, &[]);
            let zero = b.int(array.ty, 0);
            let end = b.i32(len);
            let has_share = if len < threads {
                b.icmp(IntPredicate::Ult, thread, end)
            } else {
                b.bool(true)
            };
            b.begin_if(has_share, Hint::None);
            if len <= threads {
                array.store(b, Offset::of(b, thread), zero);
            } else {
                count_up(b, thread, threads, end, |b, index| {
                    array.store(b, Offset::of(b, index), zero)
                });
            }
            b.end();
            is_needed = true;
        }
        if is_needed {
            sync_group(b);
        }
    }

    /// A table that is only read need not be copied for each lane.
    pub(super) fn freeze_unwritten_globals(&mut self) {
        // Replaying a hull shader stores to its outputs behind the back of `is_stored`.
        if self.stage == Stage::Hull {
            return;
        }
        for index in self.globals.private.iter().flat_map(Range::clone) {
            let array = self.memory.arrays[index];
            if let Some(global) = array.global(&self.b)
                && let global = &mut self.module.globals[global]
                && !array.is_stored
                && global.len > 1
            {
                global.storage = Storage::Constant;
            }
        }
    }

    /// Sets all of `place` to zero.
    pub fn store_zeros(&mut self, place: Place) -> Result {
        match place.root {
            Root::Arrays { first, index, .. }
                if self.types[place.ty].leaves > MAX_UNROLLED_FILL =>
            {
                let mut lengths = Vec::new();
                self.types
                    .each_slot(place.ty, 1, &mut |_, len| lengths.push(len));
                for (array, len) in (first as usize..).zip(lengths) {
                    self.spend(len.min(MAX_UNROLLED_FILL) as usize)?;
                    self.memory.arrays[array].is_stored = true;
                    fill_with_zeros(
                        &mut self.b,
                        self.memory.arrays[array],
                        index.times(len),
                        len,
                    );
                }
                Ok(())
            }
            _ => {
                let zeros = self.filled(place.ty, Def::Const(0))?;
                self.store(place, &zeros)
            }
        }
    }
}

fn fill_with_zeros(b: &mut Builder, array: Array, start: Offset, len: u32) {
    let zero = b.int(array.ty, 0);
    if len <= MAX_UNROLLED_FILL {
        for step in 0..len {
            array.store(b, start.plus(step), zero);
        }
        return;
    }
    let first = b.i32(0);
    let end = b.i32(len);
    count_up(b, first, 1, end, |b, step| {
        let index = start.add(b, Offset::of(b, step));
        array.store(b, index, zero);
    });
}
