//! Groupshared arrays and buffers, and the discipline that keeps threads from racing for them.
//!
//! Writable memory is cut into one slot for each thread. The variable `slot` says which a thread
//! owns, and it changes only at barriers. So an access can be repeated anywhere, and may then find
//! another thread's work.

use super::Generator;
use crate::fuzz::expression::{Binary, Expression, Op};
use crate::fuzz::program::{Barrier, Block, Statement, Storage, THREAD, VariableId};
use crate::fuzz::types::{Buffer, RAW_UNIT, Scalar, Type, UINT};
use std::rc::Rc;

/// A raw buffer of words below 256, with at least one for each thread.
pub const INPUT: VariableId = 1;
pub const INPUT_WORDS: usize = 4;
pub const SLOT: VariableId = 2;

/// A slot of a raw buffer has room for a `uint4`.
const RAW_SLOT_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub struct Memory {
    pub variable: VariableId,
    pub is_writable: bool,
    /// Its length: in bytes if it is raw, else in elements.
    len: usize,
    /// The length of a slot.
    slot_len: usize,
    /// How far below zero the first slot starts.
    skew: usize,
    /// What a raw buffer starts out full of. Other bits seldom make a float that can be added
    /// exactly.
    raw_scalar: Option<Scalar>,
}

/// What threads may do with writable memory until the next barrier.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Anything, each in its own slot.
    Owned,
    /// Read, anywhere.
    Read,
    /// This atomic op, anywhere, without looking at the result.
    Accumulated(Binary),
}

impl Generator {
    pub(super) fn declare_memories(&mut self) {
        for _ in 0..self.pick(if self.mix.has_barriers {
            &[0, 1, 1, 2]
        } else {
            &[0, 0, 0, 1]
        }) {
            self.declare_groupshared();
        }
        for _ in 0..self.pick(&[0, 1, 1, 2, 3]) {
            self.declare_buffer();
        }
    }

    fn element_type(&mut self) -> Type {
        let ty = self.any_type();
        match ty {
            _ if self.chance(40) => Type::Scalar(self.scalar_where(Scalar::is_integer)),
            // Every thread has a copy, and the whole is compared.
            _ if ty.width() * self.program.threads > 256 => self.scalar_or_vector(),
            Type::Array(..) => self.returnable_type(),
            _ => ty,
        }
    }

    fn slot_len(&mut self, element: &Type) -> usize {
        if element.width() > 2 {
            1
        } else {
            self.pick(&[1, 2, 2, 3, 4])
        }
    }

    fn declare_groupshared(&mut self) {
        let element = self.element_type();
        let slot_len = self.slot_len(&element);
        let len = slot_len * self.program.threads;
        let ty = Type::Array(Rc::new(element), len);
        let variable =
            self.add_variable("g", ty.clone(), Storage::GroupShared, vec![0; ty.width()]);
        self.memories.push(Memory {
            variable,
            is_writable: true,
            len,
            slot_len,
            skew: 0,
            raw_scalar: None,
        });
    }

    fn declare_buffer(&mut self) {
        let is_writable = self.chance(65);
        let raw_scalar = self
            .random
            .bool()
            .then(|| self.scalar_where(|scalar| scalar != Scalar::Bool));
        let element = if raw_scalar.is_some() {
            Type::Scalar(RAW_UNIT)
        } else {
            self.element_type()
        };
        let slot_len = if raw_scalar.is_some() {
            RAW_SLOT_BYTES
        } else {
            self.slot_len(&element)
        };
        // What the ends move by: enough to keep every scalar aligned, and the size a multiple of 4.
        let step = if raw_scalar.is_some() { 8 } else { 2 };
        let is_cut = self.mix.has_out_of_range && is_writable;
        let skew = if is_cut {
            step * self.random.usize(..=1)
        } else {
            0
        };
        let missing = if is_cut {
            skew + step * self.random.usize(..=1)
        } else {
            0
        };
        let slots = if is_writable {
            self.program.threads
        } else {
            2 * self.random.usize(1..=3)
        };
        let len = (slot_len * slots - missing).max(step);

        let elements = if raw_scalar.is_some() {
            len / RAW_UNIT.bytes()
        } else {
            len
        };
        let buffer = Buffer {
            element,
            len: elements,
            is_raw: raw_scalar.is_some(),
            is_writable,
        };
        let mut ty = Type::Buffer(Rc::new(buffer));
        if self.chance(15) {
            ty = Type::Array(Rc::new(ty), 2);
        }
        let initial = match raw_scalar {
            Some(scalar) => self.raw_contents(scalar, ty.width()),
            None => self.initial_value(&ty),
        };
        let variable = self.add_variable("B", ty.clone(), Storage::Resource, initial);
        let memory = Memory {
            variable,
            is_writable,
            len,
            slot_len,
            skew,
            raw_scalar,
        };
        self.memories.push(memory);
        if is_writable && self.chance(20) {
            let variable = self.add_variable("Alias", ty, Storage::Alias(variable), Vec::new());
            self.memories.push(Memory { variable, ..memory });
        }
    }

    fn raw_contents(&mut self, scalar: Scalar, units: usize) -> Vec<u64> {
        let mut contents = Vec::new();
        while contents.len() < units {
            let bits = self.number(scalar);
            let shifts = (0..scalar.bits()).step_by(RAW_UNIT.bits() as usize);
            contents.extend(shifts.map(|shift| bits >> shift & RAW_UNIT.mask()));
        }
        contents
    }

    pub(super) fn try_memory(&mut self, test: impl Fn(&Memory) -> bool) -> Option<Memory> {
        let fitting: Vec<_> = self.memories.iter().copied().filter(test).collect();
        self.random.choice(fitting)
    }

    pub(super) fn try_readable_memory(&mut self) -> Option<Memory> {
        let is_in_flux = matches!(self.sharing, Sharing::Accumulated(_));
        self.try_memory(|memory| !(memory.is_writable && is_in_flux))
    }

    pub(super) fn try_load(&mut self, depth: u32) -> Option<Expression> {
        let memory = self.try_readable_memory()?;
        let place = self.element(memory, depth + 1);
        Some(if place.op == Op::Raw {
            place
        } else {
            self.part(place, depth)
        })
    }

    /// An element of `memory`, or any scalar or vector in a raw buffer.
    pub(super) fn element(&mut self, memory: Memory, depth: u32) -> Expression {
        let scalar = self.raw_scalar(memory);
        let ty = self.scalar_or_vector_of(scalar);
        self.element_or_raw(memory, ty, depth)
    }

    pub(super) fn raw_scalar(&mut self, memory: Memory) -> Scalar {
        // Accesses of different widths should overlap, whatever other types the program has.
        match self.random.u32(..5) {
            0 if self.program.has_16_bit_types => Scalar::U16,
            1 if self.program.minor_model > 0 && self.target.has_64_bit_types() => Scalar::U64,
            _ => {
                self.scalar_where(|scalar| scalar.is_integer() || Some(scalar) == memory.raw_scalar)
            }
        }
    }

    /// An element of `memory`, or in a raw buffer as much of a `raw_type` as fits a slot.
    pub(super) fn element_or_raw(
        &mut self,
        memory: Memory,
        raw_type: Type,
        depth: u32,
    ) -> Expression {
        let mut whole = self.variable(memory.variable);
        if let Type::Array(element, len) = &whole.ty
            && element.buffer().is_some()
        {
            let which = self.index(*len, depth.min(1));
            whole = whole.index(Op::NonUniform.of(UINT, [which]));
        }
        if memory.raw_scalar.is_none() {
            let mut index = self.address(memory, 1, 1, depth);
            // dxil-spirv takes an index `c - x` for `x - c`, and `x ^ c` for `x + c`. A sum hides
            // both.
            if self.target.is_translated && whole.ty.buffer().is_some() {
                index = index.binary(Binary::Add, self.hidden_zero());
            }
            return whole.index(index);
        }
        let size = raw_type.scalar().bytes();
        let len = raw_type.width().min(RAW_SLOT_BYTES / size);
        let address = self.address(memory, size, len, depth);
        Op::Raw.of(
            Type::scalar_or_vector(raw_type.scalar(), len),
            [whole, address],
        )
    }

    /// Where this thread may find `count` things of `size`, one after another.
    fn address(&mut self, memory: Memory, size: usize, count: usize, depth: u32) -> Expression {
        if memory.is_writable && self.sharing == Sharing::Owned {
            let start = self.scaled(self.variable(SLOT), memory.slot_len);
            let position = self.index(memory.slot_len / size - count + 1, depth);
            let address = start.binary(Binary::Add, self.scaled(position, size));
            return if memory.skew == 0 {
                address
            } else {
                address.with(Binary::Subtract, memory.skew as i64)
            };
        }
        let room = (memory.len / size).saturating_sub(count) + 1;
        let is_buffer = self.program.variables[memory.variable].storage != Storage::GroupShared;
        if !(is_buffer && self.mix.has_out_of_range && self.random.bool()) {
            let position = self.index(room, depth);
            return self.scaled(position, size);
        }
        let position = if self.chance(30) {
            self.variable(THREAD)
        } else {
            self.index(room + count + 1, depth)
        };
        self.scaled(position, size).with(
            Binary::Subtract,
            (size * self.random.usize(1..=count)) as i64,
        )
    }

    /// `value * factor`, in one of several spellings.
    fn scaled(&mut self, value: Expression, factor: usize) -> Expression {
        match self.random.u32(..8) {
            _ if factor == 1 => value,
            0 if factor.is_power_of_two() => value.with(Binary::ShiftLeft, factor.ilog2().into()),
            1 => value
                .with(Binary::Add, 1)
                .with(Binary::Multiply, factor as i64)
                .with(Binary::Subtract, factor as i64),
            _ => value.with(Binary::Multiply, factor as i64),
        }
    }

    /// Every element of groupshared memory that this thread owns.
    pub(super) fn owned_groupshared(&self) -> Vec<Expression> {
        let mut elements = Vec::new();
        for memory in &self.memories {
            if self.program.variables[memory.variable].storage == Storage::GroupShared {
                let start = self
                    .variable(SLOT)
                    .with(Binary::Multiply, memory.slot_len as i64);
                let element = |offset| {
                    self.variable(memory.variable)
                        .index(start.clone().with(Binary::Add, offset))
                };
                elements.extend((0..memory.slot_len as i64).map(element));
            }
        }
        elements
    }

    pub(super) fn take_own_slot(&self) -> Statement {
        Statement::assign(self.variable(SLOT), self.variable(THREAD))
    }

    /// A barrier that orders all writable memory, and often no more than that.
    pub(super) fn barrier(&mut self) -> Statement {
        let is_groupshared = |memory: &Memory| {
            self.program.variables[memory.variable].storage == Storage::GroupShared
        };
        let mut writable = self.memories.iter().filter(|memory| memory.is_writable);
        let least = if writable.clone().all(is_groupshared) {
            Barrier::Group
        } else if writable.any(is_groupshared) {
            Barrier::All
        } else {
            Barrier::Device
        };
        Statement::Barrier(if self.chance(80) { least } else { Barrier::All })
    }

    /// A barrier, after which the threads own each other's slots.
    pub(super) fn handover(&mut self) -> Block {
        let threads = self.program.threads;
        let thread = self.variable(THREAD);
        let slot = match self.random.u32(..4) {
            0 => thread,
            1 => thread.with(Binary::Xor, 1),
            2 => Expression::uint(threads - 1).binary(Binary::Subtract, thread),
            _ => thread
                .with(Binary::Add, self.random.i64(1..threads as i64))
                .with(Binary::Remainder, threads as i64),
        };
        vec![self.barrier(), Statement::assign(self.variable(SLOT), slot)]
    }

    /// Runs `block` while the threads own each other's slots, and then gives them back.
    pub(super) fn while_handed_over(&mut self, block: Block) -> Block {
        let saved = self.declare("saved", &UINT, Storage::Local);
        let save = Statement::assign(self.variable(saved), self.variable(SLOT));
        let restore = Statement::assign(self.variable(SLOT), self.variable(saved));
        [
            vec![save],
            self.handover(),
            block,
            vec![self.barrier(), restore],
        ]
        .concat()
    }
}
