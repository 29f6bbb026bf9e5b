//! What the code is compiled for, as plain data.
//!
//! The IR means the same for every target. A [`Target`] says which IR its back end can take, and
//! what is worth doing for it. Front ends, the builder and the passes ask it. Each target has a
//! file with its constructor, and the reasons for its answers.

mod dxil;
mod vulkan;

use crate::ir::{Operand, Type};

/// The rules and preferences of one back end, at one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// What only later versions can do. Ask [`has`](Self::has) or [`lacks`](Self::lacks).
    pub missing: &'static [Missing],
    /// Whether `undef` may only be moved. The builder then computes with zero instead.
    pub refuses_undef: bool,
    /// Whether a divisor may not be a constant zero. The builder then gives all ones.
    pub refuses_zero_divisors: bool,
    /// Whether a constant index or level bias must be in range, even where it never runs. Front
    /// ends then clamp it.
    pub refuses_constants_out_of_range: bool,
    /// The operands that some version wants as constants. `unroll` unrolls a loop to make them so.
    pub immediates: &'static [Operand],
    /// Whether every loop needs a way out. `endless` then adds one that is never taken.
    pub needs_loop_exits: bool,
    /// Whether the output's edges are all that keeps lanes together. `guard` then hides its flags
    /// from later compilers, which could thread a jump through them.
    pub opaque_guards: bool,
    /// The type that a boolean has in an array.
    pub stored_bool: Type,
    /// The most bytes of a constant buffer that the application may supply as root constants,
    /// which must not be indexed at run time. Zero if there is no such thing.
    pub root_constant_bytes: u32,
    /// How raw and structured buffers are laid out, where the source does not say.
    pub raw_packing: Packing,
    /// The same for constant buffers.
    pub constant_packing: Packing,
    /// Set if constant and structured buffers have declared types, whose parts are reached by
    /// paths of indices. Otherwise they are reached by bytes and rows.
    pub paths: Option<PathLayouts>,
    /// Whether a minimum precision has 32 bits, and ops on it `Flags::RELAXED`. Otherwise it has
    /// 16.
    pub relaxes_precision: bool,
    /// Which loops to unroll unasked.
    pub unrolling: Unrolling,
}

/// A rule that gives each part of a type its offset in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Everything is aligned to its widest scalar.
    Scalars,
    /// No vector straddles a row of 16 bytes, and arrays, structs and matrices start one.
    Rows,
}

/// The rules that lay out buffers with declared types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum PathLayouts {
    /// As `OpenGl`, but a vector starts at any scalar from which it does not straddle 16 bytes.
    #[default]
    Relaxed,
    /// `std140` in constant buffers, and `std430` in others.
    OpenGl,
    /// Rows in constant buffers, and scalars in others.
    Direct3D,
    /// Everything is aligned to its widest scalar.
    Scalar,
}

/// The size limit for unrolling a loop that has no hint, and what each instruction counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unrolling {
    /// The most that the copies of the body may weigh together.
    pub budget: u16,
    /// An operator, a conversion, a comparison, a select or a scope.
    pub operator: u8,
    /// An access to an array.
    pub memory: u8,
    /// Any other op, without its operands.
    pub call: u8,
    /// Each operand of such an op.
    pub operand: u8,
    /// What such an op weighs more if it takes a resource.
    pub resource: u8,
    /// Whether the end of a local variable's scope counts as code, for a front end that weighs
    /// loops in its source.
    pub counts_lifetimes: bool,
}

/// Something that a front end uses if the target has it, and otherwise works round or refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// The index of the view, in multi-view rendering.
    ViewId,
    /// A pixel's barycentric coordinates.
    Barycentrics,
    /// Types of exactly 16 bits.
    Native16Bit,
    /// `Op::Dot4AddI8` and `Op::Dot4AddU8`.
    PackedDot,
    /// The variable shading rate.
    ShadingRate,
    /// `Op::WaveMultiPrefix`.
    MultiPrefix,
    /// Pixel shaders whose helper lanes take part in wave ops.
    HelperLanesInWaves,
    /// The first vertex and the first instance of a draw.
    DrawOffsets,
    /// `Op::CalculateLod` with a comparison sampler.
    ComparisonLod,
}

/// A capability that a target does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Missing {
    /// Which.
    pub capability: Capability,
    /// What the user must ask for to get it, to follow "needs" in a message.
    pub needs: &'static str,
}

impl Target {
    /// Whether the target has `capability`.
    pub fn has(&self, capability: Capability) -> bool {
        self.lacks(capability).is_none()
    }

    /// If the target does not have `capability`, what it [needs](Missing::needs) for that.
    pub fn lacks(&self, capability: Capability) -> Option<&'static str> {
        let mut missing = self.missing.iter();
        let found = missing.find(|missing| missing.capability == capability);
        found.map(|missing| missing.needs)
    }

    /// The type of the elements of an array that holds values of `ty`.
    pub fn stored_type(&self, ty: Type) -> Type {
        if ty == Type::I1 { self.stored_bool } else { ty }
    }
}
