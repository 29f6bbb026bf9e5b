//! The columns of the op table.

use bitflags::bitflags;

use super::Type;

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

/// One row of the op table.
#[derive(Debug)]
pub struct OpInfo {
    /// The name of the [`Op`](super::Op) variant.
    pub name: &'static str,
    /// One letter for each operand. `T`, `I` and `F` are the overload type (any, an integer, a
    /// float), `b c i h f d r p` are `i1 i8 i32 half float double handle ptr`, `x` is any type,
    /// and `+` lets the letter before it repeat. Empty for ops that define their own operands.
    pub operands: &'static [u8],
    /// One letter for each result, as for `operands`.
    pub results: &'static [u8],
    /// Whether the operands and results depend on a scope, a callee or the function.
    pub variadic: bool,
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
    /// Whether its first two operands can be swapped.
    pub commutative: bool,
    /// Whether it ends a region.
    pub terminator: bool,
    /// Whether each execution makes something new, so that twins never merge.
    pub unique: bool,
    /// The operands that some shader model wants as constants, as a bit for each.
    pub immediates: u16,
    /// A rough cost, in units of one addition.
    pub cost: u8,
    /// How it depends on other lanes.
    pub convergence: Convergence,
    /// The most agreement its results can have.
    pub at_best: Uniformity,
    /// The least agreement its results can have, whatever its operands are.
    pub at_worst: Uniformity,
}

/// The type that a letter of a signature stands for; `None` for `x`.
pub const fn letter_type(letter: u8, overload: Type) -> Option<Type> {
    Some(match letter {
        b'T' | b'I' | b'F' => overload,
        b'b' => Type::I1,
        b'c' => Type::I8,
        b'i' => Type::I32,
        b'h' => Type::F16,
        b'f' => Type::F32,
        b'd' => Type::F64,
        b'r' => Type::Handle,
        b'p' => Type::Ptr,
        _ => return None,
    })
}

/// The type of a result with this letter.
#[inline]
pub(super) fn result_type(letter: u8, overload: Type) -> Type {
    if letter.is_ascii_uppercase() {
        overload
    } else {
        letter_type(letter, overload).unwrap_or(overload)
    }
}

impl OpInfo {
    /// A cheap pure op with the signature `operands>results`.
    pub(super) const fn new(name: &'static str, signature: &'static str) -> Self {
        let signature = signature.as_bytes();
        let mut arrow = 0;
        while arrow < signature.len() && signature[arrow] != b'>' {
            arrow += 1;
        }
        let (operands, rest) = signature.split_at(arrow);
        Self {
            name,
            operands,
            results: if let [_, results @ ..] = rest {
                results
            } else {
                &[]
            },
            variadic: signature.is_empty(),
            reads: State::empty(),
            writes: State::empty(),
            traps: false,
            may_stop: false,
            never_returns: false,
            commutative: false,
            terminator: false,
            unique: false,
            immediates: 0,
            cost: 1,
            convergence: Convergence::None,
            at_best: Uniformity::Group,
            at_worst: Uniformity::Varying,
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

    pub(super) const fn immediates(self, operands: std::ops::Range<u32>) -> Self {
        Self {
            immediates: (1 << operands.end) - (1 << operands.start),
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

    /// The signature letter of operand `index`, or `None` if there is no such operand.
    #[inline]
    pub fn operand_letter(&self, index: usize) -> Option<u8> {
        match self.operands {
            [fixed @ .., b'+'] => fixed.get(index).or(fixed.last()).copied(),
            fixed => fixed.get(index).copied(),
        }
    }
}
