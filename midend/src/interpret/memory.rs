//! Variables and globals: arrays of scalars, one copy a lane or one for the group.

use rustc_hash::FxHashMap;

use super::machine::{Args, Lane, Machine, arbitrary, hash};
use crate::diagnostic::{Diagnostic, Warning};
use crate::entity::{Entity, Table};
use crate::ir::{
    AtomicOp, Const, Global, GlobalId, Inst, InstData, Op, Operand, Storage, evaluate,
};
use crate::source::Span;

/// The address of array 0. Any address that names no array came from outside.
const FIRST_ADDRESS: u64 = 0xA110C << 40;

struct Array {
    len: usize,
    /// Elements from one lane's copy to the next; 0 if the lanes share one.
    stride: usize,
    elements: Vec<u64>,
    /// For a variable, its declaration and which of its elements have been written.
    written: Option<(Span, Vec<bool>)>,
}

pub struct Memory<'a> {
    pub globals: &'a Table<GlobalId, Global>,
    lane_count: usize,
    /// The globals, then the variables of each call in progress.
    arrays: Vec<Array>,
    /// For each call in progress, the address that each `Variable` op gave.
    calls: Vec<FxHashMap<Inst, u64>>,
}

impl<'a> Memory<'a> {
    pub fn new(globals: &'a Table<GlobalId, Global>, lane_count: usize) -> Self {
        Self {
            globals,
            lane_count,
            arrays: Vec::new(),
            calls: Vec::new(),
        }
    }

    pub fn address_of(array: usize) -> u64 {
        FIRST_ADDRESS + array as u64
    }

    /// Starts a new group. What is undefined starts as zero.
    pub fn reset(&mut self) {
        let array = |global: &Global| {
            let mut elements = global.init.clone();
            let len = global.len as usize;
            elements.resize(len, 0);
            match global.storage {
                Storage::Private => Array {
                    len,
                    stride: len,
                    elements: elements.repeat(self.lane_count),
                    written: None,
                },
                Storage::Constant | Storage::GroupShared => Array {
                    len,
                    stride: 0,
                    elements,
                    written: None,
                },
            }
        };
        self.arrays = self.globals.values().map(array).collect();
    }

    pub fn enter_call(&mut self) {
        self.calls.push(FxHashMap::default());
    }

    pub fn leave_call(&mut self) {
        let variables = self.calls.pop().map_or(0, |variables| variables.len());
        self.arrays.truncate(self.arrays.len() - variables);
    }

    /// The address of the array that `inst` declares, which a loop reuses.
    pub fn variable(&mut self, inst: Inst, len: u32, span: Span, lane: Lane) -> u64 {
        let len = len as usize;
        let variables = self
            .calls
            .last_mut()
            .expect("instructions run inside a call");
        let address = *variables.entry(inst).or_insert_with(|| {
            self.arrays.push(Array {
                len,
                stride: len,
                elements: vec![0; len * self.lane_count],
                written: Some((span, vec![false; len * self.lane_count])),
            });
            Self::address_of(self.arrays.len() - 1)
        });
        if let Some((_, written)) = &mut self.arrays[Self::array_at(address)].written {
            written[len * usize::from(lane)..][..len].fill(false);
        }
        address
    }

    fn array_at(address: u64) -> usize {
        (address - FIRST_ADDRESS) as usize
    }

    fn elements(&mut self, address: u64, lane: Lane) -> Option<&mut [u64]> {
        let array = self
            .arrays
            .get_mut(usize::try_from(address.wrapping_sub(FIRST_ADDRESS)).ok()?)?;
        Some(&mut array.elements[array.stride * usize::from(lane)..][..array.len])
    }

    /// What an unknown function can learn from a pointer. Our own addresses change from pass to
    /// pass.
    pub fn digest(&mut self, address: u64, lane: Lane) -> u64 {
        self.elements(address, lane).map_or(address, hash)
    }

    /// Overwrites an array as an unknown function might, with values that fit any type.
    pub fn scramble(&mut self, address: u64, lane: Lane, seed: u64) {
        for (index, element) in self
            .elements(address, lane)
            .into_iter()
            .flatten()
            .enumerate()
        {
            *element = hash((seed, index)) & 7;
        }
    }
}

impl Machine<'_> {
    /// Runs a load, store or atomic, and gives the old value.
    pub(super) fn access_memory(&mut self, lane: Lane, data: &InstData, args: Args) -> u64 {
        let address = args[Operand::Pointer].bits;
        let index = args[Operand::Index].bits;
        let Some(elements) = self.memory.elements(address, lane) else {
            let stores = &mut self.execution.lanes[usize::from(lane)].stores;
            let initial = arbitrary(data.ty, hash((address, index)));
            let old = stores.remove(&(address, index)).unwrap_or(initial);
            let new = updated(data, old, args);
            if new != initial {
                stores.insert((address, index), new);
            }
            return old;
        };
        let len = elements.len();
        match elements.get_mut(index as usize) {
            Some(element) => {
                let new = updated(data, *element, args);
                let old = std::mem::replace(element, new);
                if self.options.watch {
                    self.watch_element(
                        lane,
                        data,
                        Memory::array_at(address),
                        index as usize,
                        old == new,
                    );
                }
                old
            }
            None => {
                self.hazard(data.span, || {
                    format!("thread {lane} uses index {index} of an array of {len} scalars")
                });
                0
            }
        }
    }

    fn watch_element(
        &mut self,
        lane: Lane,
        data: &InstData,
        array: usize,
        index: usize,
        keeps_value: bool,
    ) {
        let Array {
            stride, written, ..
        } = &mut self.memory.arrays[array];
        let Some((declaration, written)) = written else {
            if self.memory.globals[GlobalId::new(array)].storage == Storage::GroupShared {
                self.watch_shared(lane, data, (array, index), keeps_value);
            }
            return;
        };
        let is_written = &mut written[*stride * usize::from(lane) + index];
        *is_written |= data.op == Op::Store;
        if !*is_written {
            let note = (
                *declaration,
                "it is declared here, with no value".to_owned(),
            );
            let thread = self.thread_index(lane);
            let message =
                format!("thread {thread} reads a part of a variable that nothing has written");
            let mut warning = Diagnostic::warning(Warning::UndefinedValue, data.span, message);
            warning.notes.push(note);
            self.warn(data.span, || warning);
        }
    }
}

/// What a load, store or atomic leaves in place of `old`.
pub fn updated(data: &InstData, old: u64, args: Args) -> u64 {
    let Some(value) = args.get(Operand::Value) else {
        return old;
    };
    if args
        .get(Operand::Expected)
        .is_some_and(|expected| expected.bits != old)
    {
        return old;
    }
    let (Op::Atomic(atomic) | Op::ResourceAtomic(atomic)) = data.op else {
        return value.bits;
    };
    let arithmetic = match atomic {
        AtomicOp::Add => Op::Add,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::SMin => Op::SMin,
        AtomicOp::SMax => Op::SMax,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::Exchange => return value.bits,
    };
    combine(arithmetic, Const::new(data.ty, old), value).bits
}

pub fn combine(op: Op, a: Const, b: Const) -> Const {
    evaluate(op, a.ty, &[a, b]).expect("the op is arithmetic on this type")[0]
}
