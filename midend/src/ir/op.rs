//! The op table: every operation, with all that a pass may assume about it.
//!
//! Arithmetic means what it means in LLVM, and the shader ops what they mean in DXIL, with operands
//! in DXIL's order. [`evaluate`](super::evaluate) is the folder for the pure rows.

use std::hash::{Hash, Hasher};

use super::op_info::{OpInfo, State};
use super::op_kinds::*;
use super::text::Keyword;
use super::{FuncId, Scope};
use crate::entity::Entity;
use crate::interface::{DataTypeId, ResourceId, ResourceTypeId};

/// The size of what `Op::CBufferLoad` reads.
pub const ROW_BYTES: u32 = 16;

const MEMORY: State = State::MEMORY;
const RESOURCES: State = State::RESOURCES;
const OUTPUTS: State = State::OUTPUTS;
const LANES: State = State::LANES;
const RAYS: State = State::RAYS;

macro_rules! op_table {
    ($($(#[$doc:meta])* $name:ident $(($payload:ty))? $signature:literal $(.$column:ident($($value:expr)?))*;)*) => {
        /// An operation. See [`OpInfo::operands`] for how to read a signature.
        #[derive(Clone, Copy, Debug, Eq)]
        pub enum Op {
            $($(#[$doc])* #[doc = concat!("\n\nSignature `\"", $signature, "\"`.")] $name $(($payload))?,)*
        }

        enum Row {
            $($name,)*
        }

        static TABLE: &[OpInfo] = &[$(OpInfo::new(stringify!($name), $signature)$(.$column($($value)?))*,)*];

        impl Op {
            /// The op's row of the table.
            #[inline]
            pub fn info(self) -> &'static OpInfo {
                &TABLE[self.row()]
            }

            /// The op that `Debug` writes as `name`, or as `name(payload)`.
            pub(super) fn from_words(name: &str, payload: Option<&str>) -> Option<Self> {
                let mut payload = payload;
                let op = match name {
                    $(stringify!($name) => Op::$name $((<$payload>::from_word(payload.take()?)?))?,)*
                    _ => return None,
                };
                payload.is_none().then_some(op)
            }

            #[inline]
            fn row(self) -> usize {
                (match self { $(Op::$name { .. } => Row::$name,)* }) as usize
            }

            /// What the variant holds, as a number.
            #[inline]
            fn payload(self) -> usize {
                match self {
                    $($(Op::$name(payload) => <$payload as Payload>::number(payload),)?)*
                    _ => 0,
                }
            }
        }
    };
}

// Ops are compared and hashed in every inner loop. Derived, both would be calls to a match over all variants.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.row() == other.row() && self.payload() == other.payload()
    }
}

impl Hash for Op {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.row() | self.payload() << 8);
    }
}

trait Payload {
    fn number(self) -> usize;
}

impl<Id: Entity> Payload for Id {
    fn number(self) -> usize {
        self.index()
    }
}

macro_rules! numbered {
    ($($kind:ty)*) => {
        $(impl Payload for $kind {
            fn number(self) -> usize {
                self as usize
            }
        })*
    };
}

numbered!(u32 AtomicOp FloatPredicate IntPredicate Interpolant QuadDirection RayProperty Reduction);

op_table! {
    /// Runs a scope. The operands are its condition, its selector or its loop's initial values.
    Scope(Scope) "" .unique();
    /// Leaves an enclosing scope, giving it its results.
    Exit(Scope) "" .terminator();
    /// Ends a loop's body, giving the next iteration its parameters.
    Repeat "" .terminator();
    Return "" .terminator();
    Unreachable ">" .terminator();
    Call(FuncId) "" .opaque();

    Add "II>I" .commutative();
    Sub "II>I";
    Mul "II>I" .commutative();
    UDiv "II>I" .traps() .cost(10);
    SDiv "II>I" .traps() .cost(10);
    URem "II>I" .traps() .cost(10);
    SRem "II>I" .traps() .cost(10);
    /// Like the other shifts, undefined unless the count is below the width.
    Shl "II>I";
    LShr "II>I";
    AShr "II>I";
    And "II>I" .commutative();
    Or "II>I" .commutative();
    Xor "II>I" .commutative();
    ICmp(IntPredicate) "TT>b";
    FAdd "FF>F" .commutative();
    FSub "FF>F";
    FMul "FF>F" .commutative();
    FDiv "FF>F" .cost(4);
    FRem "FF>F" .cost(8);
    FCmp(FloatPredicate) "FF>b";
    Select "bTT>T";
    Trunc "x>I";
    ZExt "x>I";
    SExt "x>I";
    FTrunc "x>F";
    FExt "x>F";
    FToU "x>I";
    FToS "x>I";
    UToF "x>F";
    SToF "x>F";
    Bitcast "x>T" .cost(0);

    /// Forbids inexact rewrites of the operand, and of the conditions that lead here. Becomes `Flags::PRECISE`.
    Precise "T>" .unique() .cost(0);
    /// The operand; lanes may disagree on a handle that it indexes. Becomes `Flags::NON_UNIFORM`.
    NonUniform "I>I" .cost(0);
    /// Zero, though no later compiler can tell: a load from the constant array `dx.break.cond`.
    OpaqueZero ">i";

    /// An undefined array of this many elements of the overload type, until its region ends.
    Variable(u32) ">p" .unique() .cost(0);
    /// An undefined aggregate in the layout that other shaders see, until its region ends.
    Record(DataTypeId) ">p" .unique() .cost(0);
    /// The address of a scalar or vector in a record of this type, by its path of field and element indices.
    Member(DataTypeId) "pi+>p" .cost(0);
    /// `array, index`.
    Load "pi>T" .reads(MEMORY) .cost(4);
    /// `array, index, value`.
    Store "piT>" .writes(MEMORY) .cost(4);
    /// `array, index, value`; gives the old value.
    Atomic(AtomicOp) "piI>I" .updates(MEMORY) .cost(20);
    /// `array, index, expected, value`; gives the old value.
    CompareExchange "piII>I" .updates(MEMORY) .cost(20);

    FAbs "F>F";
    Saturate "F>F";
    IsNaN "F>b";
    IsInf "F>b";
    IsFinite "F>b";
    IsNormal "F>b";
    Cos "F>F" .cost(4);
    Sin "F>F" .cost(4);
    Tan "F>F" .cost(8);
    Acos "F>F" .cost(12);
    Asin "F>F" .cost(12);
    Atan "F>F" .cost(12);
    Cosh "F>F" .cost(12);
    Sinh "F>F" .cost(12);
    Tanh "F>F" .cost(12);
    Exp2 "F>F" .cost(4);
    Log2 "F>F" .cost(4);
    Frac "F>F";
    Sqrt "F>F" .cost(4);
    Rsqrt "F>F" .cost(4);
    RoundEven "F>F";
    Floor "F>F";
    Ceil "F>F";
    RoundToZero "F>F";
    FMin "FF>F" .commutative();
    FMax "FF>F" .commutative();
    /// `a * b + c`, fused or not.
    FMad "FFF>F" .commutative();
    /// `a * b + c`, fused; doubles only.
    Fma "FFF>F" .commutative();
    /// The components of one vector, then those of the other.
    Dot2 "FFFF>F" .cost(2);
    Dot3 "FFFFFF>F" .cost(3);
    Dot4 "FFFFFFFF>F" .cost(4);
    ReverseBits "I>I";
    CountBits "I>i";
    /// The position of the lowest set bit, or -1.
    FirstBitLow "I>i";
    /// The number of leading zeros, or -1 for zero.
    FirstBitHigh "I>i";
    /// The number of leading bits that equal the sign, or -1 if all do.
    FirstBitSignedHigh "I>i";
    SMin "II>I" .commutative();
    SMax "II>I" .commutative();
    UMin "II>I" .commutative();
    UMax "II>I" .commutative();
    SMad "III>I" .commutative();
    UMad "III>I" .commutative();
    /// `reference, source, accumulator`.
    Msad "III>I" .cost(4);
    /// `width, offset, value`.
    SExtractBits "III>I";
    UExtractBits "III>I";
    /// `width, offset, inserted, base`.
    InsertBits "IIII>I";
    /// Gives the sum and the carry.
    AddCarry "II>Ib" .commutative();
    /// `low, high`.
    MakeDouble "ii>d";
    SplitDouble "d>ii";
    F32ToF16Bits "f>i";
    F16BitsToF32 "i>f";
    /// `accumulator, ax, ay, bx, by`.
    Dot2AddHalf "fhhhh>f" .cost(2);
    /// `accumulator, a, b`.
    Dot4AddI8 "iii>i" .cost(2);
    Dot4AddU8 "iii>i" .cost(2);
    /// `mode, packed`, with DXIL's modes.
    Unpack4x8 "ci>IIII" .cost(4);
    Pack4x8 "cIIII>i" .cost(4);

    /// The element of a resource's range, counted from its first register.
    Handle(ResourceId) "i>r" .traps();
    /// The entry of a descriptor heap at an index.
    HeapHandle(ResourceTypeId) "i>r" .traps();
    /// A row of 16 bytes as 4 values, or 2 of 64 bits, or 8 of native 16 bits. The other results are unused.
    CBufferLoad "ri>TTTTTTTT" .traps() .cost(2);
    /// `buffer, element, byte offset` if structured, else `buffer, byte offset, absent`. Gives 4 values and a status.
    RawLoad "rii>TTTTi" .reads(RESOURCES) .fetch();
    /// An address as for `RawLoad`, then 1 to 4 values.
    RawStore "riiT+>" .writes(RESOURCES) .fetch();
    /// `typed buffer, index`.
    BufferLoad "ri>TTTTi" .reads(RESOURCES) .fetch();
    BufferStore "riTTTT>" .writes(RESOURCES) .fetch();
    /// `texture, mip level or sample, coordinate × 3, offset × 3`.
    TextureLoad "riiiiiii>TTTTi" .reads(RESOURCES) .fetch() .immediates(5..8);
    /// `texture, coordinate × 3, value × 4`.
    TextureStore "riiiTTTT>" .writes(RESOURCES) .fetch();
    /// As `TextureStore`, then the sample.
    TextureStoreSample "riiiTTTTi>" .writes(RESOURCES) .fetch();
    /// `resource, coordinate × 3, value`.
    ResourceAtomic(AtomicOp) "riiiI>I" .updates(RESOURCES) .fetch();
    /// `resource, coordinate × 3, expected, value`.
    ResourceCompareExchange "riiiII>I" .updates(RESOURCES) .fetch();
    /// `buffer, 1 or -1`.
    UpdateCounter "rc>i" .updates(RESOURCES) .fetch();
    CheckAccessFullyMapped "i>b" .traps();
    /// `resource, mip level`.
    GetDimensions "ri>iiii" .traps() .cost(4);
    SamplePosition "ri>ff" .traps() .cost(4);
    /// `texture, sampler, coordinate × 4, offset × 3, clamp`.
    Sample "rrffffiiif>TTTTi" .reads(RESOURCES) .derivative() .fetch() .immediates(6..9);
    /// As `Sample`, ending in `bias, clamp`.
    SampleBias "rrffffiiiff>TTTTi" .reads(RESOURCES) .derivative() .fetch() .immediates(6..9);
    /// As `Sample`, ending in `level`.
    SampleLevel "rrffffiiif>TTTTi" .reads(RESOURCES) .fetch() .immediates(6..9);
    /// As `Sample`, ending in `ddx × 3, ddy × 3, clamp`.
    SampleGrad "rrffffiiifffffff>TTTTi" .reads(RESOURCES) .fetch() .immediates(6..9);
    /// As `Sample`, ending in `reference, clamp`.
    SampleCmp "rrffffiiiff>TTTTi" .reads(RESOURCES) .derivative() .fetch() .immediates(6..9);
    /// As `Sample`, ending in `reference, bias, clamp`.
    SampleCmpBias "rrffffiiifff>TTTTi" .reads(RESOURCES) .derivative() .fetch() .immediates(6..9);
    /// As `Sample`, ending in `reference, level`.
    SampleCmpLevel "rrffffiiiff>TTTTi" .reads(RESOURCES) .fetch() .immediates(6..9);
    /// As `Sample`, ending in `reference`.
    SampleCmpLevelZero "rrffffiiif>TTTTi" .reads(RESOURCES) .fetch() .immediates(6..9);
    /// As `Sample`, ending in `reference, ddx × 3, ddy × 3, clamp`.
    SampleCmpGrad "rrffffiiiffffffff>TTTTi" .reads(RESOURCES) .fetch() .immediates(6..9);
    /// `texture, sampler, coordinate × 4, offset × 2, channel`.
    Gather "rrffffiii>TTTTi" .reads(RESOURCES) .fetch();
    /// As `Gather`, then the reference.
    GatherCmp "rrffffiiif>TTTTi" .reads(RESOURCES) .fetch();
    /// As `Gather`, without a channel.
    GatherRaw "rrffffii>TTTTi" .reads(RESOURCES) .fetch();
    /// `texture, sampler, coordinate × 3, clamped`.
    CalculateLod "rrfffb>f" .derivative() .fetch();
    /// `feedback texture, texture, sampler, coordinate × 4, clamp`.
    WriteFeedback "rrrfffff>" .writes(RESOURCES) .derivative() .fetch();
    /// As `WriteFeedback`, ending in `bias, clamp`.
    WriteFeedbackBias "rrrffffff>" .writes(RESOURCES) .derivative() .fetch();
    /// As `WriteFeedback`, ending in `level`.
    WriteFeedbackLevel "rrrfffff>" .writes(RESOURCES) .fetch();
    /// As `WriteFeedback`, ending in `ddx × 3, ddy × 3, clamp`.
    WriteFeedbackGrad "rrrfffffffffff>" .writes(RESOURCES) .fetch();

    /// A barrier that waits for the group; the operand is DXIL's mode.
    Barrier "i>" .barrier();
    /// A barrier that only orders memory; the operand is DXIL's mode.
    Fence "i>" .updates(MEMORY) .updates(RESOURCES) .cost(20);
    /// Model 6.8's `Barrier(memory types, semantics)`.
    BarrierByType "ii>" .barrier() .immediates(0..2);
    /// Model 6.8's `Barrier(resource, semantics)`.
    BarrierByHandle "ri>" .barrier() .immediates(1..2);
    DdxCoarse "F>F" .derivative() .cost(2);
    DdyCoarse "F>F" .derivative() .cost(2);
    DdxFine "F>F" .derivative() .cost(2);
    DdyFine "F>F" .derivative() .cost(2);
    WaveLaneIndex ">i" .reads(RAYS) .varying();
    WaveLaneCount ">i";
    WaveIsFirstLane ">b" .wave();
    WaveAny "b>b" .wave_uniform();
    WaveAll "b>b" .wave_uniform();
    WaveAllEqual "T>b" .wave_uniform();
    WaveBallot "b>iiii" .wave_uniform();
    WaveCountBits "b>i" .wave_uniform();
    WaveReadFirst "T>T" .wave_uniform();
    /// `value, lane`.
    WaveReadAt "Ti>T" .wave();
    WaveReduce(Reduction) "T>T" .wave_uniform();
    /// Exclusive; sums and products only.
    WavePrefix(Reduction) "T>T" .wave();
    WavePrefixCountBits "b>i" .wave();
    WaveMatch "T>iiii" .wave();
    /// `value, mask × 4`; no minimum or maximum.
    WaveMultiPrefix(Reduction) "Tiiii>T" .wave();
    WaveMultiPrefixCountBits "biiii>i" .wave();
    /// `value, lane of the quad`.
    QuadReadAt "Ti>T" .wave();
    QuadSwap(QuadDirection) "T>T" .wave();
    QuadAny "b>b" .wave();
    QuadAll "b>b" .wave();

    /// Takes the axis, as do the next two.
    ThreadId "i>i" .varying();
    GroupId "i>i";
    ThreadIdInGroup "i>i" .varying();
    ThreadIndexInGroup ">i" .varying();
    /// `element, row, column, vertex or absent`.
    LoadInput "iici>T" .varying();
    /// `element, row, column, value`.
    StoreOutput "iicT>" .writes(OUTPUTS);
    /// `element, row, column, x, y`.
    EvalSnapped "iicii>F" .varying() .cost(4);
    /// `element, row, column, sample`.
    EvalSampleIndex "iici>F" .varying() .cost(4);
    EvalCentroid "iic>F" .varying() .cost(4);
    /// `element, row, column, vertex`.
    AttributeAtVertex "iicc>T" .varying() .immediates(3..4);
    /// `input, x or sample or vertex, y`. Becomes one of the four above once the input is a `LoadInput`.
    Reinterpolate(Interpolant) "Tii>T" .varying();
    /// Makes the lane a helper if the operand is true.
    Discard "b>" .writes(LANES) .writes(OUTPUTS) .writes(RESOURCES);
    IsHelperLane ">b" .reads(LANES) .varying();
    SampleIndex ">i" .varying();
    Coverage ">i" .varying();
    InnerCoverage ">i" .varying();
    RenderTargetSampleCount ">i";
    RenderTargetSamplePosition "i>ff";
    ViewId ">i" .varying();
    StartVertexLocation ">i";
    StartInstanceLocation ">i";
    PrimitiveId ">i" .varying();
    GsInstanceId ">i" .varying();
    /// Takes the stream, as does `CutStream`.
    EmitStream "c>" .updates(OUTPUTS);
    CutStream "c>" .updates(OUTPUTS);
    OutputControlPointId ">i" .varying();
    DomainLocation "c>f" .varying();
    /// `element, row, column, control point`.
    LoadOutputControlPoint "iici>T" .varying();
    LoadPatchConstant "iic>T" .varying();
    StorePatchConstant "iicT>" .writes(OUTPUTS);
    /// `vertices, primitives`.
    SetMeshOutputCounts "ii>" .barrier() .unique();
    /// `primitive, vertex × 3`.
    EmitIndices "iiii>" .writes(OUTPUTS);
    /// `element, row, column, value, vertex`.
    StoreVertexOutput "iicTi>" .writes(OUTPUTS);
    /// `element, row, column, value, primitive`.
    StorePrimitiveOutput "iicTi>" .writes(OUTPUTS);
    MeshPayload(DataTypeId) ">p";
    /// `group count × 3, payload`.
    DispatchMesh(DataTypeId) "iiip>" .barrier() .unique();

    /// A ray-tracing system value, by `row, column` for a matrix, `absent, column` for a vector.
    RayValue(RayProperty) "ic>T" .reads(RAYS) .varying();
    /// `scene, flags, mask, hit group offset, multiplier, miss shader, origin × 3, min, direction × 3, max, payload`.
    TraceRay(DataTypeId) "riiiiiffffffffp>" .opaque();
    /// `distance, kind, attributes`.
    ReportHit(DataTypeId) "fip>b" .opaque();
    CallShader(DataTypeId) "ip>" .opaque();
    IgnoreHit ">" .never_returns();
    AcceptHitAndEndSearch ">" .never_returns();
    /// Takes the constant flags and gives the query.
    AllocateRayQuery "i>i" .unique() .varying();
    /// `query, scene, flags, mask, origin × 3, min, direction × 3, max`.
    RayQueryTrace "iriiffffffff>" .updates(RAYS) .cost(50);
    RayQueryProceed "i>b" .updates(RAYS) .cost(50);
    RayQueryAbort "i>" .updates(RAYS);
    RayQueryCommitTriangle "i>" .updates(RAYS);
    /// `query, distance`.
    RayQueryCommitProcedural "if>" .updates(RAYS);
    /// The query, then operands as for `RayValue`. Also reads what belongs to the ray as a whole.
    RayQueryCandidate(RayProperty) "iic>T" .reads(RAYS) .varying();
    RayQueryCommitted(RayProperty) "iic>T" .reads(RAYS) .varying();
}

/// LLVM's name for each of its binary operators and conversions.
#[rustfmt::skip]
pub const LLVM_NAMES: &[(Op, &str)] = &[
    (Op::Add, "add"), (Op::Sub, "sub"), (Op::Mul, "mul"), (Op::UDiv, "udiv"), (Op::SDiv, "sdiv"),
    (Op::URem, "urem"), (Op::SRem, "srem"), (Op::Shl, "shl"), (Op::LShr, "lshr"), (Op::AShr, "ashr"),
    (Op::And, "and"), (Op::Or, "or"), (Op::Xor, "xor"),
    (Op::FAdd, "fadd"), (Op::FSub, "fsub"), (Op::FMul, "fmul"), (Op::FDiv, "fdiv"), (Op::FRem, "frem"),
    (Op::Trunc, "trunc"), (Op::ZExt, "zext"), (Op::SExt, "sext"), (Op::FTrunc, "fptrunc"), (Op::FExt, "fpext"),
    (Op::FToU, "fptoui"), (Op::FToS, "fptosi"), (Op::UToF, "uitofp"), (Op::SToF, "sitofp"), (Op::Bitcast, "bitcast"),
];

/// The ops that modern LLVM has as intrinsics, each named without its type.
pub const LLVM_INTRINSICS: &[(Op, &str)] = &[
    (Op::SMin, "llvm.smin"),
    (Op::SMax, "llvm.smax"),
    (Op::UMin, "llvm.umin"),
    (Op::UMax, "llvm.umax"),
];
