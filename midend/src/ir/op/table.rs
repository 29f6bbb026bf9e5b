//! The op table.
//!
//! Rows stand under their [class](OpClass). A row has the op's name and payload; its operands, each
//! with a [role](Operand), a type and perhaps a count; the [shape](ResultShape) of its results; and
//! the methods of [`OpInfo`] that set its effects, cost and convergence. An op without any is pure
//! and costs one addition.
//!
//! Arithmetic means what it means in LLVM, and [`evaluate`](crate::ir::evaluate()) computes it. The
//! shader ops mean what Direct3D's do, whatever the target.

use super::*;
use crate::interface::{DataTypeId, ResourceId, ResourceTypeId, SpecConstantId};
use crate::ir::text::Keyword;
use crate::ir::{FuncId, Scope, Type};

/// The size of what `Op::CBufferLoad` reads.
pub const ROW_BYTES: u32 = 16;

const T: TypeRule = TypeRule::Overload;
const INT: TypeRule = TypeRule::IntOverload;
const FLOAT: TypeRule = TypeRule::FloatOverload;
const ANY: TypeRule = TypeRule::Any;
const I1: TypeRule = TypeRule::Exactly(Type::I1);
const I8: TypeRule = TypeRule::Exactly(Type::I8);
const I32: TypeRule = TypeRule::Exactly(Type::I32);
const I64: TypeRule = TypeRule::Exactly(Type::I64);
const F16: TypeRule = TypeRule::Exactly(Type::F16);
const F32: TypeRule = TypeRule::Exactly(Type::F32);
const F64: TypeRule = TypeRule::Exactly(Type::F64);
const PTR: TypeRule = TypeRule::Exactly(Type::Ptr);
const HANDLE: TypeRule = TypeRule::Exactly(Type::Handle);
const HIT: TypeRule = TypeRule::Exactly(Type::Hit);

const MEMORY: State = State::MEMORY;
const RESOURCES: State = State::RESOURCES;
const OUTPUTS: State = State::OUTPUTS;
const LANES: State = State::LANES;
const RAYS: State = State::RAYS;

op_table! {
    Control {
        /// Runs a scope. The operands are its condition, its selector or its loop's initial values.
        Scope(Scope) [] -> Varies .unique();
        /// Leaves an enclosing scope, giving it its results.
        Exit(Scope) [] -> Varies .terminator();
        /// Ends a loop's body, giving the next iteration its parameters.
        Repeat [] -> Varies .terminator();
        Return [] -> Varies .terminator();
        Unreachable [] .terminator();
    }

    Call {
        Call(FuncId) [] -> Varies .regroups();
    }

    Operator {
        Add [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        Sub [Lhs: INT, Rhs: INT] -> One(INT);
        Mul [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        UDiv [Lhs: INT, Rhs: INT] -> One(INT) .traps() .cost(10);
        SDiv [Lhs: INT, Rhs: INT] -> One(INT) .traps() .cost(10);
        URem [Lhs: INT, Rhs: INT] -> One(INT) .traps() .cost(10);
        SRem [Lhs: INT, Rhs: INT] -> One(INT) .traps() .cost(10);
        /// Like the other shifts, undefined unless the count is below the width.
        Shl [Lhs: INT, Rhs: INT] -> One(INT);
        LShr [Lhs: INT, Rhs: INT] -> One(INT);
        AShr [Lhs: INT, Rhs: INT] -> One(INT);
        And [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        Or [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        Xor [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        ICmp(IntPredicate) [Lhs: T, Rhs: T] -> One(I1);
        FAdd [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .commutative();
        FSub [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT);
        FMul [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .commutative();
        FDiv [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .cost(4);
        FRem [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .cost(8);
        FCmp(FloatPredicate) [Lhs: FLOAT, Rhs: FLOAT] -> One(I1);
        Select [Condition: I1, Then: T, Else: T] -> One(T);
    }

    Conversion {
        Trunc [Value: ANY] -> One(INT);
        ZExt [Value: ANY] -> One(INT);
        SExt [Value: ANY] -> One(INT);
        FTrunc [Value: ANY] -> One(FLOAT);
        FExt [Value: ANY] -> One(FLOAT);
        FToU [Value: ANY] -> One(INT);
        FToS [Value: ANY] -> One(INT);
        UToF [Value: ANY] -> One(FLOAT);
        SToF [Value: ANY] -> One(FLOAT);
        Bitcast [Value: ANY] -> One(T) .cost(0);
    }

    Math {
        FAbs [Value: FLOAT] -> One(FLOAT);
        Saturate [Value: FLOAT] -> One(FLOAT);
        IsNaN [Value: FLOAT] -> One(I1);
        IsInf [Value: FLOAT] -> One(I1);
        IsFinite [Value: FLOAT] -> One(I1);
        IsNormal [Value: FLOAT] -> One(I1);
        Cos [Value: FLOAT] -> One(FLOAT) .cost(4);
        Sin [Value: FLOAT] -> One(FLOAT) .cost(4);
        Tan [Value: FLOAT] -> One(FLOAT) .cost(8);
        Acos [Value: FLOAT] -> One(FLOAT) .cost(12);
        Asin [Value: FLOAT] -> One(FLOAT) .cost(12);
        Atan [Value: FLOAT] -> One(FLOAT) .cost(12);
        Cosh [Value: FLOAT] -> One(FLOAT) .cost(12);
        Sinh [Value: FLOAT] -> One(FLOAT) .cost(12);
        Tanh [Value: FLOAT] -> One(FLOAT) .cost(12);
        Exp2 [Value: FLOAT] -> One(FLOAT) .cost(4);
        Log2 [Value: FLOAT] -> One(FLOAT) .cost(4);
        Frac [Value: FLOAT] -> One(FLOAT);
        Sqrt [Value: FLOAT] -> One(FLOAT) .cost(4);
        Rsqrt [Value: FLOAT] -> One(FLOAT) .cost(4);
        RoundEven [Value: FLOAT] -> One(FLOAT);
        Floor [Value: FLOAT] -> One(FLOAT);
        Ceil [Value: FLOAT] -> One(FLOAT);
        RoundToZero [Value: FLOAT] -> One(FLOAT);
        FMin [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .commutative();
        FMax [Lhs: FLOAT, Rhs: FLOAT] -> One(FLOAT) .commutative();
        /// Fused or not.
        FMad [Lhs: FLOAT, Rhs: FLOAT, Addend: FLOAT] -> One(FLOAT) .commutative();
        /// Fused; doubles only.
        Fma [Lhs: FLOAT, Rhs: FLOAT, Addend: FLOAT] -> One(FLOAT) .commutative();
        Dot2 [Lhs: FLOAT * 2, Rhs: FLOAT * 2] -> One(FLOAT) .cost(2);
        Dot3 [Lhs: FLOAT * 3, Rhs: FLOAT * 3] -> One(FLOAT) .cost(3);
        Dot4 [Lhs: FLOAT * 4, Rhs: FLOAT * 4] -> One(FLOAT) .cost(4);
        ReverseBits [Value: INT] -> One(INT);
        CountBits [Value: INT] -> One(I32);
        /// The position of the lowest set bit, or -1.
        FirstBitLow [Value: INT] -> One(I32);
        /// The number of leading zeros, or -1 for zero.
        FirstBitHigh [Value: INT] -> One(I32);
        /// The number of leading bits that equal the sign, or -1 if all do.
        FirstBitSignedHigh [Value: INT] -> One(I32);
        SMin [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        SMax [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        UMin [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        UMax [Lhs: INT, Rhs: INT] -> One(INT) .commutative();
        SMad [Lhs: INT, Rhs: INT, Addend: INT] -> One(INT) .commutative();
        UMad [Lhs: INT, Rhs: INT, Addend: INT] -> One(INT) .commutative();
        /// Adds up the differences between bytes, where that of `Lhs` is not zero.
        Msad [Lhs: INT, Rhs: INT, Addend: INT] -> One(INT) .cost(4);
        SExtractBits [Width: INT, BitOffset: INT, Value: INT] -> One(INT);
        UExtractBits [Width: INT, BitOffset: INT, Value: INT] -> One(INT);
        InsertBits [Width: INT, BitOffset: INT, Value: INT, Base: INT] -> One(INT);
        AddCarry [Lhs: INT, Rhs: INT] -> SumAndCarry .commutative();
        MakeDouble [Low: I32, High: I32] -> One(F64);
        SplitDouble [Value: F64] -> Words;
        F32ToF16Bits [Value: F32] -> One(I32);
        F16BitsToF32 [Value: I32] -> One(F32);
        Dot2AddHalf [Addend: F32, Lhs: F16 * 2, Rhs: F16 * 2] -> One(F32) .cost(2);
        Dot4AddI8 [Addend: I32, Lhs: I32, Rhs: I32] -> One(I32) .cost(2);
        Dot4AddU8 [Addend: I32, Lhs: I32, Rhs: I32] -> One(I32) .cost(2);
        Unpack4x8 [ByteMode: I8, Value: I32] -> Unpacked .cost(4);
        Pack4x8 [ByteMode: I8, Value: INT * 4] -> One(I32) .cost(4);
    }

    Marker {
        /// Forbids inexact rewrites of the operand, and of the conditions that lead here. Becomes
        /// `Flags::PRECISE`.
        Precise [Value: T] .unique() .cost(0);
        /// The operand; lanes may disagree on a handle that it indexes. Becomes
        /// `Flags::NON_UNIFORM`.
        NonUniform [Value: INT] -> One(INT) .cost(0);
        /// Zero, though no later compiler can tell.
        OpaqueZero [] -> One(I32);
        /// A statement starts here. It does nothing, but gives a debugger a place to stop. A body
        /// that has any also keeps its noted values, where that is harmless.
        Step [] .unique() .cost(0);
        /// A constant that is known only when the pipeline is made.
        SpecConstant(SpecConstantId) [] -> One(T) .cost(0);
    }

    Address {
        /// An undefined array of this many elements of the overload type, until its region ends.
        Variable(u32) [] -> One(PTR) .unique() .cost(0);
        /// An undefined aggregate in the layout that other shaders see, until its region ends.
        Record(DataTypeId) [] -> One(PTR) .unique() .cost(0);
        /// The address of a scalar or vector in a record of this type.
        Member(DataTypeId) [Pointer: PTR, Path: I32] -> One(PTR) .repeats_last() .cost(0);
    }

    Memory {
        Load [Pointer: PTR, Index: I32] -> One(T) .reads(MEMORY) .cost(4);
        Store [Pointer: PTR, Index: I32, Value: T] .writes(MEMORY) .cost(4);
        /// Gives the old value, as do the other atomic ops.
        Atomic(AtomicOp) [Pointer: PTR, Index: I32, Value: INT]
            -> One(INT) .updates(MEMORY) .cost(20);
        CompareExchange [Pointer: PTR, Index: I32, Expected: INT, Value: INT]
            -> One(INT) .updates(MEMORY) .cost(20);
    }

    Handle {
        /// The element of a resource's range, counted from its first register.
        Handle(ResourceId) [Index: I32] -> One(HANDLE) .traps();
        /// An entry of a descriptor heap.
        HeapHandle(ResourceTypeId) [Index: I32] -> One(HANDLE) .traps();
        /// A structured buffer of one element, at any address.
        AddressHandle(ResourceTypeId) [Address: I64, Alignment: I32] -> One(HANDLE) .traps();
    }

    Resource {
        CBufferLoad [Resource: HANDLE, Row: I32] -> Row .traps() .cost(2);
        /// Reads a raw or a structured buffer.
        RawLoad [Resource: HANDLE, Index: I32, ElementOffset: I32]
            -> Loaded .reads(RESOURCES) .fetch();
        /// Writes from 1 to 4 values there.
        RawStore [Resource: HANDLE, Index: I32, ElementOffset: I32, Value: T]
            .repeats_last() .writes(RESOURCES) .fetch();
        /// Reads the scalar or the vector that the path leads to in a constant buffer.
        ConstantPathLoad [Resource: HANDLE, Path: I32] -> Loaded .repeats_last() .traps() .cost(2);
        /// Likewise, in a structured buffer.
        PathLoad [Resource: HANDLE, Path: I32] -> Loaded .repeats_last() .reads(RESOURCES) .fetch();
        /// Writes the components there that are not absent.
        PathStore [Resource: HANDLE, Value: T * 4, Path: I32]
            .repeats_last() .writes(RESOURCES) .fetch();
        PathAtomic(AtomicOp) [Resource: HANDLE, Value: INT, Path: I32]
            -> One(INT) .repeats_last() .updates(RESOURCES) .fetch();
        PathCompareExchange [Resource: HANDLE, Expected: INT, Value: INT, Path: I32]
            -> One(INT) .repeats_last() .updates(RESOURCES) .fetch();
        /// Reads a typed buffer.
        BufferLoad [Resource: HANDLE, Index: I32] -> Loaded .reads(RESOURCES) .fetch();
        BufferStore [Resource: HANDLE, Index: I32, Value: T * 4] .writes(RESOURCES) .fetch();
        TextureLoad [Resource: HANDLE, Level: I32, Coordinate: I32 * 3, TexelOffset: I32 * 3]
            -> Loaded .reads(RESOURCES) .fetch();
        TextureStore [Resource: HANDLE, Coordinate: I32 * 3, Value: T * 4]
            .writes(RESOURCES) .fetch();
        TextureStoreSample [Resource: HANDLE, Coordinate: I32 * 3, Value: T * 4, Sample: I32]
            .writes(RESOURCES) .fetch();
        /// A buffer's coordinate is its index and its element offset.
        ResourceAtomic(AtomicOp) [Resource: HANDLE, Coordinate: I32 * 3, Value: INT]
            -> One(INT) .updates(RESOURCES) .fetch();
        ResourceCompareExchange [Resource: HANDLE, Coordinate: I32 * 3, Expected: INT, Value: INT]
            -> One(INT) .updates(RESOURCES) .fetch();
        UpdateCounter [Resource: HANDLE, Step: I8] -> One(I32) .updates(RESOURCES) .fetch();
        CheckAccessFullyMapped [Status: I32] -> One(I1) .traps();
        GetDimensions [Resource: HANDLE, Level: I32] -> Dimensions .traps() .cost(4);
        SamplePosition [Resource: HANDLE, Sample: I32] -> SamplePosition .traps() .cost(4);
    }

    Sample {
        Sample [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3, Clamp: F32
        ] -> Loaded .reads(RESOURCES) .derivative() .fetch();
        SampleBias [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3, Bias: F32,
            Clamp: F32
        ] -> Loaded .reads(RESOURCES) .derivative() .fetch();
        SampleLevel [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3, Level: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        SampleGrad [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Ddx: F32 * 3, Ddy: F32 * 3, Clamp: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        SampleCmp [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Reference: F32, Clamp: F32
        ] -> Loaded .reads(RESOURCES) .derivative() .fetch();
        SampleCmpBias [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Reference: F32, Bias: F32, Clamp: F32
        ] -> Loaded .reads(RESOURCES) .derivative() .fetch();
        SampleCmpLevel [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Reference: F32, Level: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        SampleCmpLevelZero [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Reference: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        SampleCmpGrad [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, TexelOffset: I32 * 3,
            Reference: F32, Ddx: F32 * 3, Ddy: F32 * 3, Clamp: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        Gather [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, GatherOffset: I32 * 2,
            Channel: I32
        ] -> Loaded .reads(RESOURCES) .fetch();
        GatherCmp [
            Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, GatherOffset: I32 * 2,
            Channel: I32, Reference: F32
        ] -> Loaded .reads(RESOURCES) .fetch();
        GatherRaw [Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4, GatherOffset: I32 * 2]
            -> Loaded .reads(RESOURCES) .fetch();
        CalculateLod [Resource: HANDLE, Sampler: HANDLE, Coordinate: F32 * 3, IsClamped: I1]
            -> One(F32) .derivative() .fetch();
    }

    Feedback {
        WriteFeedback [
            Resource: HANDLE, SampledTexture: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4,
            Clamp: F32
        ] .writes(RESOURCES) .derivative() .fetch();
        WriteFeedbackBias [
            Resource: HANDLE, SampledTexture: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4,
            Bias: F32, Clamp: F32
        ] .writes(RESOURCES) .derivative() .fetch();
        WriteFeedbackLevel [
            Resource: HANDLE, SampledTexture: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4,
            Level: F32
        ] .writes(RESOURCES) .fetch();
        WriteFeedbackGrad [
            Resource: HANDLE, SampledTexture: HANDLE, Sampler: HANDLE, Coordinate: F32 * 4,
            Ddx: F32 * 3, Ddy: F32 * 3, Clamp: F32
        ] .writes(RESOURCES) .fetch();
    }

    Barrier {
        /// Waits for the group.
        Barrier [BarrierMode: I32] .barrier();
        /// Only orders memory.
        Fence [BarrierMode: I32] .updates(MEMORY) .updates(RESOURCES) .cost(20);
        BarrierByType [BarrierMemory: I32, BarrierSemantics: I32] .barrier();
        BarrierByHandle [Resource: HANDLE, BarrierSemantics: I32] .barrier();
    }

    Derivative {
        DdxCoarse [Value: FLOAT] -> One(FLOAT) .derivative() .cost(2);
        DdyCoarse [Value: FLOAT] -> One(FLOAT) .derivative() .cost(2);
        DdxFine [Value: FLOAT] -> One(FLOAT) .derivative() .cost(2);
        DdyFine [Value: FLOAT] -> One(FLOAT) .derivative() .cost(2);
    }

    Wave {
        WaveIsFirstLane [] -> One(I1) .wave();
        WaveAny [Value: I1] -> One(I1) .wave_uniform();
        WaveAll [Value: I1] -> One(I1) .wave_uniform();
        WaveAllEqual [Value: T] -> One(I1) .wave_uniform();
        WaveBallot [Value: I1] -> Lanes .wave_uniform();
        WaveCountBits [Value: I1] -> One(I32) .wave_uniform();
        WaveReadFirst [Value: T] -> One(T) .wave_uniform();
        WaveReadAt [Value: T, Lane: I32] -> One(T) .wave();
        WaveReduce(Reduction) [Value: T] -> One(T) .wave_uniform();
        /// Exclusive; sums and products only.
        WavePrefix(Reduction) [Value: T] -> One(T) .wave();
        WavePrefixCountBits [Value: I1] -> One(I32) .wave();
        WaveMatch [Value: T] -> Lanes .wave();
        /// No minimum or maximum.
        WaveMultiPrefix(Reduction) [Value: T, Lanes: I32 * 4] -> One(T) .wave();
        WaveMultiPrefixCountBits [Value: I1, Lanes: I32 * 4] -> One(I32) .wave();
    }

    Quad {
        QuadReadAt [Value: T, Lane: I32] -> One(T) .wave();
        QuadSwap(QuadDirection) [Value: T] -> One(T) .wave();
        QuadAny [Value: I1] -> One(I1) .wave();
        QuadAll [Value: I1] -> One(I1) .wave();
    }

    Thread {
        WaveLaneIndex [] -> One(I32) .reads(RAYS) .varying();
        WaveLaneCount [] -> One(I32);
        ThreadId [Axis: I32] -> One(I32) .varying();
        GroupId [Axis: I32] -> One(I32);
        ThreadIdInGroup [Axis: I32] -> One(I32) .varying();
        ThreadIndexInGroup [] -> One(I32) .varying();
        IsHelperLane [] -> One(I1) .reads(LANES) .varying();
        /// Keeps its place among the accesses that it is meant to time.
        ReadClock [ClockScope: I32] -> One(I64) .updates(MEMORY) .updates(RESOURCES) .cost(4);
    }

    Signature {
        LoadInput [Element: I32, Row: I32, Column: I8, Vertex: I32] -> One(T) .varying();
        StoreOutput [Element: I32, Row: I32, Column: I8, Value: T] .writes(OUTPUTS);
        EvalSnapped [Element: I32, Row: I32, Column: I8, PixelOffset: I32 * 2]
            -> One(FLOAT) .varying() .cost(4);
        EvalSampleIndex [Element: I32, Row: I32, Column: I8, Sample: I32]
            -> One(FLOAT) .varying() .cost(4);
        EvalCentroid [Element: I32, Row: I32, Column: I8] -> One(FLOAT) .varying() .cost(4);
        AttributeAtVertex [Element: I32, Row: I32, Column: I8, TriangleVertex: I8]
            -> One(T) .varying();
        LoadOutputControlPoint [Element: I32, Row: I32, Column: I8, Vertex: I32]
            -> One(T) .varying();
        LoadPatchConstant [Element: I32, Row: I32, Column: I8] -> One(T) .varying();
        StorePatchConstant [Element: I32, Row: I32, Column: I8, Value: T] .writes(OUTPUTS);
        StoreVertexOutput [Element: I32, Row: I32, Column: I8, Value: T, Vertex: I32]
            .writes(OUTPUTS);
        StorePrimitiveOutput [Element: I32, Row: I32, Column: I8, Value: T, Primitive: I32]
            .writes(OUTPUTS);
    }

    Stage {
        /// Becomes an `Eval` op or `AttributeAtVertex` once the value is a `LoadInput`.
        Reinterpolate(Interpolant) [Value: T, Position: I32 * 2] -> One(T) .varying();
        /// Makes the lane a helper.
        Discard [Condition: I1] .writes(LANES) .writes(OUTPUTS) .writes(RESOURCES);
        SampleIndex [] -> One(I32) .varying();
        Coverage [] -> One(I32) .varying();
        InnerCoverage [] -> One(I32) .varying();
        RenderTargetSampleCount [] -> One(I32);
        RenderTargetSamplePosition [Sample: I32] -> SamplePosition;
        ViewId [] -> One(I32) .varying();
        StartVertexLocation [] -> One(I32);
        StartInstanceLocation [] -> One(I32);
        PrimitiveId [] -> One(I32) .varying();
        GsInstanceId [] -> One(I32) .varying();
        EmitStream [Stream: I8] .updates(OUTPUTS);
        CutStream [Stream: I8] .updates(OUTPUTS);
        OutputControlPointId [] -> One(I32) .varying();
        DomainLocation [Axis: I8] -> One(F32) .varying();
        SetMeshOutputCounts [VertexCount: I32, PrimitiveCount: I32] .barrier() .unique();
        EmitIndices [Primitive: I32, Vertex: I32 * 3] .writes(OUTPUTS);
        MeshPayload(DataTypeId) [] -> One(PTR);
        DispatchMesh(DataTypeId) [GroupCount: I32 * 3, Payload: PTR] .barrier() .unique();
    }

    Ray {
        /// A ray-tracing system value. A vector's row is absent, and a scalar's column too.
        RayValue(RayProperty) [Row: I32, Column: I8] -> One(T) .reads(RAYS) .varying();
        TraceRay(DataTypeId) [
            Scene: HANDLE, RayFlags: I32, InstanceMask: I32, HitGroupOffset: I32,
            HitGroupStride: I32, Shader: I32, Origin: F32 * 3, TMin: F32, Direction: F32 * 3,
            TMax: F32, Payload: PTR
        ] .regroups();
        ReportHit(DataTypeId) [Distance: F32, HitKind: I32, Attributes: PTR] -> One(I1) .regroups();
        CallShader(DataTypeId) [Shader: I32, Payload: PTR] .regroups();
        IgnoreHit [] .never_returns();
        AcceptHitAndEndSearch [] .never_returns();
        /// The flags are a constant.
        AllocateRayQuery [RayFlags: I32] -> One(I32) .unique() .varying();
        AllocateRayQueryWith [RayFlags: I32, QueryFlags: I32] -> One(I32) .unique() .varying();
        RayQueryTrace [
            Query: I32, Scene: HANDLE, RayFlags: I32, InstanceMask: I32, Origin: F32 * 3, TMin: F32,
            Direction: F32 * 3, TMax: F32
        ] .updates(RAYS) .cost(50);
        RayQueryProceed [Query: I32] -> One(I1) .updates(RAYS) .cost(50);
        RayQueryAbort [Query: I32] .updates(RAYS);
        RayQueryCommitTriangle [Query: I32] .updates(RAYS);
        RayQueryCommitProcedural [Query: I32, Distance: F32] .updates(RAYS);
        /// Like `RayValue`. Also reads what belongs to the ray as a whole.
        RayQueryCandidate(RayProperty) [Query: I32, Row: I32, Column: I8]
            -> One(T) .reads(RAYS) .varying();
        RayQueryCommitted(RayProperty) [Query: I32, Row: I32, Column: I8]
            -> One(T) .reads(RAYS) .varying();

        /// Like `TraceRay`, but runs no closest-hit or miss shader.
        HitTrace(DataTypeId) [
            Scene: HANDLE, RayFlags: I32, InstanceMask: I32, HitGroupOffset: I32,
            HitGroupStride: I32, Shader: I32, Origin: F32 * 3, TMin: F32, Direction: F32 * 3,
            TMax: F32, Payload: PTR
        ] -> One(HIT) .regroups();
        /// Runs the shader that `HitTrace` has left out.
        HitInvoke(DataTypeId) [Hit: HIT, Payload: PTR] .regroups();
        /// Asks for neighbours with the same shader to run and the same hint.
        Reorder [Hit: HIT, CoherenceHint: I32, CoherenceBits: I32] .regroups();
        HitNothing [] -> One(HIT);
        HitMiss [
            RayFlags: I32, Shader: I32, Origin: F32 * 3, TMin: F32, Direction: F32 * 3, TMax: F32
        ] -> One(HIT);
        /// The query's committed hit, or nothing.
        HitFromQuery [Query: I32] -> One(HIT) .reads(RAYS) .varying();
        HitFromQueryWith(DataTypeId) [Query: I32, HitKind: I32, Attributes: PTR] -> One(HIT)
            .reads(RAYS) .updates(MEMORY);
        /// The same outcome, with another record of the shader table.
        HitWithShader [Hit: HIT, Shader: I32] -> One(HIT);
        /// Like `RayValue`.
        HitValue(RayProperty) [Hit: HIT, Row: I32, Column: I32] -> One(T);
        /// The word at a byte of the hit's local root table.
        HitRootConstant [Hit: HIT, Index: I32] -> One(I32) .fetch();
        HitAttributes(DataTypeId) [Hit: HIT, Attributes: PTR] .updates(MEMORY);
    }
}
