//! One instruction, and what its op and its flags say about it.

use bitflags::bitflags;

use super::args::Args;
use super::{Convergence, Op, State, Type, ValueRange};
use crate::debug::DebugScope;
use crate::source::Span;

bitflags! {
    /// Facts about one instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Floating-point arithmetic that allows no inexact rewrite.
        const PRECISE = 1;
        /// A handle on which the lanes of a wave may disagree.
        const NON_UNIFORM = 1 << 1;
        /// LLVM's `nsw`.
        const NO_SIGNED_WRAP = 1 << 2;
        /// LLVM's `nuw`. On a raw access: it is a later piece of a wider one, so its address
        /// has not wrapped since the piece before.
        const NO_UNSIGNED_WRAP = 1 << 3;
        /// A load of something that nothing writes, or a call that reads and writes nothing.
        const INVARIANT = 1 << 4;
        /// A call that may run wave ops.
        const CONVERGENT = 1 << 5;
        /// A load or store that is never removed, merged or reordered.
        const VOLATILE = 1 << 6;
        /// Floating-point arithmetic for which 16 bits are enough.
        const RELAXED = 1 << 7;
    }
}

impl Flags {
    /// The flags of one instruction that stands for two: every demand, and the promises both make.
    #[must_use]
    pub fn merged(self, other: Flags) -> Flags {
        let promises =
            Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP | Flags::INVARIANT | Flags::RELAXED;
        ((self | other) - promises) | (self & other)
    }
}

/// An instruction. Its operands are [`Dfg::args`](super::Dfg::args).
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// Its overload: the type that the op's row leaves open.
    pub ty: Type,
    /// What else is known.
    pub flags: Flags,
    /// The source it came from.
    pub span: Span,
    /// The block or the expanded call that holds that source.
    pub scope: DebugScope,
    /// The values it defines.
    pub results: ValueRange,
    pub(super) args: Args,
}

const _: () = assert!(size_of::<InstData>() == 44);

impl InstData {
    /// How it depends on other lanes. For a scope, ask about the instructions inside.
    #[inline]
    pub fn convergence(&self) -> Convergence {
        if self.flags.contains(Flags::CONVERGENT) {
            Convergence::Wave
        } else {
            self.op.info().convergence
        }
    }

    /// Whether it depends on other lanes at all.
    #[inline]
    pub fn is_convergent(&self) -> bool {
        self.convergence() != Convergence::None
    }

    /// Whether any operand may be a pointer.
    #[inline]
    pub fn may_take_pointers(&self) -> bool {
        self.op.info().may_take_pointers || self.ty == Type::Ptr
    }

    /// What it reads that something may write.
    #[inline]
    pub fn reads(&self) -> State {
        if self.flags.contains(Flags::INVARIANT) {
            State::empty()
        } else {
            self.op.info().reads
        }
    }

    /// What it writes.
    #[inline]
    pub fn writes(&self) -> State {
        let info = self.op.info();
        if self.flags.contains(Flags::INVARIANT) {
            State::empty()
        } else if self.flags.contains(Flags::VOLATILE) {
            info.writes | info.reads
        } else {
            info.writes
        }
    }

    /// Whether its results depend on its operands alone and it changes nothing. It may still trap.
    #[inline]
    pub fn is_pure(&self) -> bool {
        let info = self.op.info();
        info.is_pure
            || self.flags.contains(Flags::INVARIANT)
                && !(info.unique || info.terminator || self.is_convergent())
    }
}
