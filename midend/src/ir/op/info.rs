//! What a row of the op table says about its op.

use bitflags::bitflags;

use super::{Operand, OperandInfo, ResultShape, TypeRule};
use crate::ir::Type;

bitflags! {
    /// The kinds of state that ops read and write.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct State: u8 {
        /// Whatever a pointer reaches: variables, records and globals, groupshared ones included.
        const MEMORY = 1;
        /// Writable buffers and textures.
        const RESOURCES = 1 << 1;
        /// The stage's outputs.
        const OUTPUTS = 1 << 2;
        /// Which lanes are helpers. `discard` writes it and wave ops read it.
        const LANES = 1 << 3;
        /// Ray queries and the ray in flight.
        const RAYS = 1 << 4;
    }
}

/// How an op depends on the other lanes that run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Convergence {
    /// Not at all.
    None,
    /// It reads the other lanes of its quad.
    Derivative,
    /// It reads the active lanes of its wave.
    Wave,
    /// Its whole group must reach it.
    Barrier,
}

/// Which lanes agree on a value, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// All lanes of a thread group.
    Group,
    /// The lanes of a wave that compute it together.
    Wave,
    /// Each lane may have its own.
    Varying,
}

/// The family of an op. Code that must handle every op matches on this, with no catch-all arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpClass {
    /// A scope or a terminator.
    Control,
    /// A call of a function.
    Call,
    /// A binary operator, a comparison or a select.
    Operator,
    /// A change of type.
    Conversion,
    /// Any other function of numbers alone.
    Math,
    /// Something said to the optimiser, or hidden from it.
    Marker,
    /// Makes a pointer.
    Address,
    /// Reads or writes through a pointer.
    Memory,
    /// Makes a handle.
    Handle,
    /// Reads, writes or measures a resource, without a sampler.
    Resource,
    /// Looks into a texture through a sampler.
    Sample,
    /// Records what a sample would look at.
    Feedback,
    /// Orders memory, and may wait for the group.
    Barrier,
    /// The difference between a value in two lanes of a quad.
    Derivative,
    /// Reads the active lanes of the wave.
    Wave,
    /// Reads the other lanes of the quad.
    Quad,
    /// Says which thread this is.
    Thread,
    /// Reads or writes an element of a signature.
    Signature,
    /// Anything else that belongs to a graphics stage.
    Stage,
    /// Ray tracing and ray queries.
    Ray,
}

impl OpClass {
    /// Whether [`evaluate`](crate::ir::evaluate()) computes every op of the class.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Operator | Self::Conversion | Self::Math)
    }
}

/// One row of the op table.
#[derive(Debug)]
pub struct OpInfo {
    /// The name of the [`Op`](super::Op) variant.
    pub name: &'static str,
    /// Its family.
    pub class: OpClass,
    /// Each operand. Empty if the shape is [`ResultShape::Varies`].
    pub operands: &'static [OperandInfo],
    /// Whether there may be more operands like the last.
    pub repeats_last: bool,
    /// The position of the first operand whose type is the overload.
    pub overload_operand: Option<u8>,
    /// What it gives.
    pub shape: ResultShape,
    /// The type of each result.
    pub results: &'static [TypeRule],
    /// What it reads.
    pub reads: State,
    /// What it writes.
    pub writes: State,
    /// Whether it is unsafe on a path that did not run it.
    pub traps: bool,
    /// Whether it may never finish, or end the invocation.
    pub may_stop: bool,
    /// Whether it always ends the invocation. `Unreachable` follows it.
    pub never_returns: bool,
    /// Whether a lane may be in another wave afterwards, with other neighbours. No op that depends
    /// on other lanes or on the lane's index crosses it, and what a wave agreed on before it may
    /// vary after it.
    pub regroups: bool,
    /// Whether its first two operands can be swapped.
    pub commutative: bool,
    /// Whether it ends a region.
    pub terminator: bool,
    /// Whether each execution makes something new, so that twins never merge.
    pub unique: bool,
    /// Whether its variant holds something.
    pub has_payload: bool,
    /// Whether an operand may be a pointer, where the overload is none.
    pub may_take_pointers: bool,
    /// Whether it is [pure](crate::ir::InstData::is_pure) without the help of a flag.
    pub is_pure: bool,
    /// A rough cost, in units of one addition.
    pub cost: u8,
    /// How it depends on other lanes.
    pub convergence: Convergence,
    /// The most agreement its results can have.
    pub at_best: Uniformity,
    /// The least agreement its results can have, whatever its operands are.
    pub at_worst: Uniformity,
}

impl OpInfo {
    /// Whether its operands and results depend on a scope, a callee or the function.
    #[inline]
    pub fn is_variadic(&self) -> bool {
        self.shape == ResultShape::Varies
    }

    /// Operand `index`, if there is one.
    #[inline]
    pub fn operand(&self, index: usize) -> Option<OperandInfo> {
        match self.operands.get(index) {
            None if self.repeats_last => self.operands.last().copied(),
            operand => operand.copied(),
        }
    }

    /// The position of the first operand with `role`, if there is one.
    #[inline]
    pub fn position(&self, role: Operand) -> Option<usize> {
        self.operands
            .iter()
            .position(|operand| operand.role == role)
    }

    /// Whether it has an operand with `role`.
    #[inline]
    pub fn takes(&self, role: Operand) -> bool {
        self.position(role).is_some()
    }
}

// What a row of the table can say.
impl OpInfo {
    /// A cheap pure op without results.
    pub(super) const fn new(
        name: &'static str,
        class: OpClass,
        operands: &'static [OperandInfo],
    ) -> Self {
        let mut position = 0;
        while position < operands.len() && !operands[position].ty.is_overload() {
            position += 1;
        }
        Self {
            name,
            class,
            operands,
            repeats_last: false,
            overload_operand: if position < operands.len() {
                Some(position as u8)
            } else {
                None
            },
            shape: ResultShape::None,
            results: &[],
            reads: State::empty(),
            writes: State::empty(),
            traps: false,
            may_stop: false,
            never_returns: false,
            regroups: false,
            commutative: false,
            terminator: false,
            unique: false,
            has_payload: false,
            may_take_pointers: false,
            is_pure: false,
            cost: 1,
            convergence: Convergence::None,
            at_best: Uniformity::Group,
            at_worst: Uniformity::Varying,
        }
    }

    pub(super) const fn gives(self, shape: ResultShape, single: &'static [TypeRule]) -> Self {
        Self {
            shape,
            results: shape.types(single),
            ..self
        }
    }

    pub(super) const fn holds<Payload>(self) -> Self {
        Self {
            has_payload: size_of::<Payload>() > 0,
            ..self
        }
    }

    /// Works out what follows from the rest.
    pub(super) const fn complete(self) -> Self {
        let is_stateless = self.reads.union(self.writes).is_empty();
        let stays =
            self.unique || self.terminator || !matches!(self.convergence, Convergence::None);
        let mut may_take_pointers = matches!(self.shape, ResultShape::Varies);
        let mut operands = self.operands;
        while let [operand, rest @ ..] = operands {
            may_take_pointers |= matches!(operand.ty, TypeRule::Exactly(Type::Ptr));
            operands = rest;
        }
        Self {
            may_take_pointers,
            is_pure: is_stateless && !stays,
            ..self
        }
    }

    pub(super) const fn repeats_last(self) -> Self {
        Self {
            repeats_last: true,
            ..self
        }
    }

    pub(super) const fn reads(self, state: State) -> Self {
        Self {
            reads: self.reads.union(state),
            traps: true,
            ..self
        }
    }

    pub(super) const fn writes(self, state: State) -> Self {
        Self {
            writes: self.writes.union(state),
            traps: true,
            ..self
        }
    }

    /// Reads and writes `state`, and so gives each lane its own answer.
    pub(super) const fn updates(self, state: State) -> Self {
        self.reads(state).writes(state).varying()
    }

    /// Runs code that we cannot see.
    pub(super) const fn opaque(self) -> Self {
        Self {
            may_stop: true,
            ..self.updates(State::all()).cost(50)
        }
    }

    /// Runs such code, or a scheduler, which may put the lanes into new waves.
    pub(super) const fn regroups(self) -> Self {
        Self {
            regroups: true,
            ..self.opaque()
        }
    }

    pub(super) const fn never_returns(self) -> Self {
        Self {
            never_returns: true,
            ..self.opaque()
        }
    }

    pub(super) const fn traps(self) -> Self {
        Self {
            traps: true,
            ..self
        }
    }

    pub(super) const fn commutative(self) -> Self {
        Self {
            commutative: true,
            ..self
        }
    }

    pub(super) const fn terminator(self) -> Self {
        Self {
            terminator: true,
            cost: 0,
            ..self
        }
    }

    pub(super) const fn unique(self) -> Self {
        Self {
            unique: true,
            traps: true,
            ..self
        }
    }

    pub(super) const fn cost(self, cost: u8) -> Self {
        Self { cost, ..self }
    }

    /// Goes to device memory, through a handle that may be valid on this path only.
    pub(super) const fn fetch(self) -> Self {
        self.traps().cost(20)
    }

    pub(super) const fn varying(self) -> Self {
        Self {
            at_best: Uniformity::Varying,
            ..self
        }
    }

    pub(super) const fn derivative(self) -> Self {
        Self {
            convergence: Convergence::Derivative,
            ..self
        }
    }

    /// A wave op whose lanes may each get their own result.
    pub(super) const fn wave(self) -> Self {
        Self {
            convergence: Convergence::Wave,
            ..self.reads(State::LANES).cost(8).varying()
        }
    }

    /// A wave op that gives all its lanes one result.
    pub(super) const fn wave_uniform(self) -> Self {
        Self {
            at_best: Uniformity::Wave,
            at_worst: Uniformity::Wave,
            ..self.wave()
        }
    }

    pub(super) const fn barrier(self) -> Self {
        let shared = State::MEMORY.union(State::RESOURCES).union(State::OUTPUTS);
        Self {
            convergence: Convergence::Barrier,
            ..self.updates(shared).cost(20)
        }
    }
}
