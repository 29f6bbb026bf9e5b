//! The names and types of operands and results.

use std::ops::{Index, Range};

use super::{Op, OpInfo};
use crate::ir::Type;

/// What an operand is for. Neighbouring operands may share one, as a coordinate's components do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// What the op works on, stores or passes to other lanes.
    Value,
    /// The first of two values, or the components of the first of two vectors.
    Lhs,
    /// The second.
    Rhs,
    /// What is added to a product.
    Addend,
    /// A boolean that decides.
    Condition,
    /// The result if the condition holds.
    Then,
    /// The result if it does not.
    Else,
    /// The number of bits in a field.
    Width,
    /// The lowest bit of a field.
    BitOffset,
    /// The integer that a field is inserted in.
    Base,
    /// The low word of 64 bits.
    Low,
    /// The high word.
    High,
    /// A [`PackMode`](super::PackMode) or an [`UnpackMode`](super::UnpackMode).
    ByteMode,

    /// The address of an array or a record.
    Pointer,
    /// An element of an array, a buffer, a range of registers or a heap. In a raw buffer, a byte.
    Index,
    /// The indices of the fields and elements that lead into a record, or into a buffer with a
    /// declared type. There a structured buffer is an array, and a matrix an array of its rows.
    Path,
    /// A place in the device's memory.
    Address,
    /// A power of two that divides the address.
    Alignment,
    /// The lanes that share a clock, as SPIR-V numbers its scopes.
    ClockScope,
    /// What an exchange must find in memory to take place.
    Expected,

    /// The buffer or texture that is read, written or measured.
    Resource,
    /// A sampler.
    Sampler,
    /// The texture whose sampling a feedback map records.
    SampledTexture,
    /// A row of a constant buffer, of an element of a signature, or of a matrix.
    Row,
    /// The byte within an element of a structured buffer. Absent for a raw buffer.
    ElementOffset,
    /// A position in a resource, with an array's layer last. Axes that it lacks are absent.
    Coordinate,
    /// Whole texels that are added to the position of a load or a sample.
    TexelOffset,
    /// Likewise, for a gather.
    GatherOffset,
    /// A mip level. For a load from a multisampled texture, the sample.
    Level,
    /// One of the samples of a texel or a pixel.
    Sample,
    /// What is added to the level of detail.
    Bias,
    /// The lowest level of detail. May be absent.
    Clamp,
    /// Whether the level of detail is clamped as a sample's would be.
    IsClamped,
    /// How the coordinate changes from one pixel to the next along x.
    Ddx,
    /// Likewise, along y.
    Ddy,
    /// What each texel is compared with.
    Reference,
    /// The channel that a gather takes.
    Channel,
    /// What is added to a buffer's counter: 1 or -1.
    Step,
    /// The last result of a load.
    Status,

    /// The bits of a [`BarrierMode`](super::BarrierMode).
    BarrierMode,
    /// The bits of a [`BarrierMemory`](super::BarrierMemory).
    BarrierMemory,
    /// The bits of a [`BarrierSemantics`](super::BarrierSemantics).
    BarrierSemantics,
    /// A lane of the wave, or of the quad.
    Lane,
    /// A bit for each lane of the wave, in four words.
    Lanes,

    /// 0, 1 or 2, for x, y or z.
    Axis,
    /// The index of an element of a signature.
    Element,
    /// A column of such an element or of a matrix, or a component of a vector.
    Column,
    /// A vertex or a control point. Absent in a stage that sees only its own.
    Vertex,
    /// A vertex of the triangle that a pixel lies in.
    TriangleVertex,
    /// A primitive of a mesh.
    Primitive,
    /// Sixteenths of a pixel from its centre.
    PixelOffset,
    /// A sample, a vertex or a pixel offset, as the [`Interpolant`](super::Interpolant) says.
    Position,
    /// An output stream of a geometry shader.
    Stream,
    /// The number of vertices in a mesh.
    VertexCount,
    /// The number of primitives in a mesh.
    PrimitiveCount,
    /// The number of thread groups along each axis.
    GroupCount,
    /// The address of the record that goes to another shader.
    Payload,

    /// An acceleration structure.
    Scene,
    /// HLSL's `RAY_FLAG` bits.
    RayFlags,
    /// The instances that a ray can hit.
    InstanceMask,
    /// What the ray adds to the index of a hit group.
    HitGroupOffset,
    /// What each geometry adds to it.
    HitGroupStride,
    /// The index of a miss shader or of a callable one.
    Shader,
    /// Where a ray starts.
    Origin,
    /// Its direction.
    Direction,
    /// The least distance of a hit.
    TMin,
    /// The greatest.
    TMax,
    /// The distance of a hit.
    Distance,
    /// The number that an intersection shader gives a hit.
    HitKind,
    /// The address of the record that describes a hit.
    Attributes,
    /// A result of `AllocateRayQuery`.
    Query,
    /// HLSL's `RAYQUERY_FLAG` bits.
    QueryFlags,
    /// The outcome of a ray.
    Hit,
    /// A number that lanes share if they are about to do the same.
    CoherenceHint,
    /// How many low bits of that count.
    CoherenceBits,
}

/// The type of an operand or a result. The overload is the one type that an instruction chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeRule {
    /// The overload, whatever it is.
    Overload,
    /// The overload, which is an integer.
    IntOverload,
    /// The overload, which is a float.
    FloatOverload,
    /// Any type: the operand of a conversion.
    Any,
    /// This type.
    Exactly(Type),
}

impl TypeRule {
    /// Whether it stands for the overload.
    pub const fn is_overload(self) -> bool {
        matches!(
            self,
            Self::Overload | Self::IntOverload | Self::FloatOverload
        )
    }

    /// Whether an instruction with this operand or result may have `overload`.
    pub fn admits_overload(self, overload: Type) -> bool {
        match self {
            Self::Overload => overload != Type::Void,
            Self::IntOverload => overload.is_int(),
            Self::FloatOverload => overload.is_float(),
            Self::Any | Self::Exactly(_) => true,
        }
    }

    /// The type at `overload`. No result has the rule `Any`.
    #[inline]
    pub fn at(self, overload: Type) -> Type {
        match self {
            Self::Exactly(ty) => ty,
            Self::Overload | Self::IntOverload | Self::FloatOverload | Self::Any => overload,
        }
    }
}

/// One operand in a row of the op table.
#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    /// What it is for.
    pub role: Operand,
    /// Its type.
    pub ty: TypeRule,
}

/// What an op gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultShape {
    /// Nothing.
    None,
    /// One value.
    One,
    /// Whatever its scope, its callee or the function says, which also says what it takes.
    Varies,
    /// Four values of the overload, and then a [status](Self::STATUS).
    Loaded,
    /// A row of a constant buffer: 4 values, or 2 of 64 bits, or 8 of native 16 bits. The other
    /// results of the 8 are unused.
    Row,
    /// A bit for each lane of the wave, in four words.
    Lanes,
    /// Width, height, depth or layers, and levels or samples.
    Dimensions,
    /// The four bytes of a word, each widened to the overload.
    Unpacked,
    /// The low and the high word of a double.
    Words,
    /// The x and y of a sample within its pixel.
    SamplePosition,
    /// A sum, and whether it wrapped.
    SumAndCarry,
}

impl ResultShape {
    /// The index of the result that `CheckAccessFullyMapped` takes, and so the number of values
    /// in [`Loaded`](Self::Loaded).
    pub const STATUS: usize = 4;

    /// The type of each result. `single` holds that of [`One`](Self::One).
    pub(super) const fn types(self, single: &'static [TypeRule]) -> &'static [TypeRule] {
        use TypeRule::{Exactly, IntOverload, Overload};
        const WORD: TypeRule = Exactly(Type::I32);
        assert!(single.len() == matches!(self, Self::One) as usize);
        match self {
            Self::None | Self::Varies => &[],
            Self::One => single,
            Self::Loaded => &[Overload, Overload, Overload, Overload, WORD],
            Self::Row => &[Overload; 8],
            Self::Lanes | Self::Dimensions => &[WORD; 4],
            Self::Unpacked => &[IntOverload; 4],
            Self::Words => &[WORD; 2],
            Self::SamplePosition => &[Exactly(Type::F32); 2],
            Self::SumAndCarry => &[IntOverload, Exactly(Type::I1)],
        }
    }
}

/// The operands of one instruction, by name. `T` is whatever stands for a value.
///
/// Indexing gives the first operand with a role, and panics if the op has none.
#[derive(Clone, Copy)]
pub struct Named<'a, T> {
    info: &'static OpInfo,
    args: &'a [T],
}

impl Op {
    /// Names `args`, which are operands of this op.
    #[inline]
    pub fn named<T>(self, args: &[T]) -> Named<'_, T> {
        Named {
            info: self.info(),
            args,
        }
    }
}

impl<'a, T: Copy> Named<'a, T> {
    /// The first operand with `role`, if the op has one.
    #[inline]
    pub fn get(&self, role: Operand) -> Option<T> {
        self.info.position(role).map(|position| self.args[position])
    }

    /// The operands with `role`, of which there may be none.
    #[inline]
    pub fn all(&self, role: Operand) -> &'a [T] {
        &self.args[self.positions(role)]
    }

    /// Where those are among the operands.
    #[inline]
    pub fn positions(&self, role: Operand) -> Range<usize> {
        let Some(start) = self.info.position(role) else {
            return 0..0;
        };
        let rest = &self.info.operands[start..];
        match rest.iter().position(|operand| operand.role != role) {
            Some(count) => start..start + count,
            None => start..self.args.len(),
        }
    }
}

impl<T> Index<Operand> for Named<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, role: Operand) -> &T {
        match self.info.position(role) {
            Some(position) => &self.args[position],
            None => panic!("{} has no operand {role:?}", self.info.name),
        }
    }
}
