//! The table from the IR's ops to DXIL. Its facts are those of DXC's `utils/hct/hctdb.py`.

use midend::ir::{QuadDirection, RayProperty as Ray, Reduction};

use super::*;
use crate::dxil::stages::stages;

const NONE: Overloads = Overloads::empty();
const I1: Overloads = Overloads::I1;
const I32: Overloads = Overloads::I32;
const F32: Overloads = Overloads::F32;
const F64: Overloads = Overloads::F64;
const RECORD: Overloads = Overloads::RECORD;
const NARROW_FLOATS: Overloads = Overloads::F16.union(F32);
const NARROW_INTEGERS: Overloads = Overloads::I16.union(I32);
const WIDE_INTEGERS: Overloads = Overloads::I64.union(I32);
const NARROW: Overloads = NARROW_FLOATS.union(NARROW_INTEGERS);
const FLOATS: Overloads = NARROW_FLOATS.union(F64);
const INTEGERS: Overloads = NARROW_INTEGERS.union(WIDE_INTEGERS);
const NUMBERS: Overloads = FLOATS.union(INTEGERS);
const SCALARS: Overloads = NUMBERS.union(I1);

pub const CREATE_HANDLE: Operation = reads(57, "createHandle", NONE);
pub const CREATE_HANDLE_FOR_LIBRARY: Operation = reads(160, "createHandleForLib", RECORD);
pub const ANNOTATE_HANDLE: Operation = pure(216, "annotateHandle", NONE);
pub const VECTOR_LOAD: Operation = reads(303, "rawBufferVectorLoad", NUMBERS).since(9);
pub const VECTOR_STORE: Operation = writes(304, "rawBufferVectorStore", NUMBERS).since(9);

const fn query_scalar(code: u32, overloads: Overloads) -> Operation {
    reads(code, "rayQuery_StateScalar", overloads).since(5)
}

const fn query_vector(code: u32, overloads: Overloads) -> Operation {
    reads(code, "rayQuery_StateVector", overloads).since(5)
}

const fn query_matrix(code: u32, overloads: Overloads) -> Operation {
    reads(code, "rayQuery_StateMatrix", overloads).since(5)
}

/// An operation on a hit object.
const fn hit(operation: Operation) -> Operation {
    operation.since(9).only(Stages::TRACERS)
}

const fn hit_scalar(code: u32, overloads: Overloads) -> Operation {
    hit(pure(code, "hitObject_StateScalar", overloads))
}

const fn hit_vector(code: u32) -> Operation {
    hit(pure(code, "hitObject_StateVector", F32))
}

const fn hit_matrix(code: u32) -> Operation {
    hit(pure(code, "hitObject_StateMatrix", F32))
}

macro_rules! encodings {
    (
        instructions { $($instruction:pat => $encoding:expr;)* }
        operations { $($op:pat => $source_name:literal $operation:expr;)* }
    ) => {
        /// How `op` is written. An op without a row does not compile.
        #[inline]
        pub fn encoding(op: Op) -> Encoding {
            use Op::*;
            match op {
                $($op => Encoding::Call(&const { $operation.named($source_name) }),)*
                $($instruction => $encoding,)*
            }
        }
    };
}

encodings! {
    instructions {
        Add => Encoding::Binary(Operator::new(0, "add"));
        FAdd => Encoding::Binary(Operator::new(0, "fadd"));
        Sub => Encoding::Binary(Operator::new(1, "sub"));
        FSub => Encoding::Binary(Operator::new(1, "fsub"));
        Mul => Encoding::Binary(Operator::new(2, "mul"));
        FMul => Encoding::Binary(Operator::new(2, "fmul"));
        UDiv => Encoding::Binary(Operator::new(3, "udiv"));
        SDiv => Encoding::Binary(Operator::new(4, "sdiv"));
        FDiv => Encoding::Binary(Operator::new(4, "fdiv"));
        URem => Encoding::Binary(Operator::new(5, "urem"));
        SRem => Encoding::Binary(Operator::new(6, "srem"));
        FRem => Encoding::Binary(Operator::new(6, "frem"));
        Shl => Encoding::Binary(Operator::new(7, "shl"));
        LShr => Encoding::Binary(Operator::new(8, "lshr"));
        AShr => Encoding::Binary(Operator::new(9, "ashr"));
        And => Encoding::Binary(Operator::new(10, "and"));
        Or => Encoding::Binary(Operator::new(11, "or"));
        Xor => Encoding::Binary(Operator::new(12, "xor"));
        Trunc => Encoding::Cast(Operator::new(0, "trunc"));
        ZExt => Encoding::Cast(Operator::new(1, "zext"));
        SExt => Encoding::Cast(Operator::new(2, "sext"));
        FToU => Encoding::Cast(Operator::new(3, "fptoui"));
        FToS => Encoding::Cast(Operator::new(4, "fptosi"));
        UToF => Encoding::Cast(Operator::new(5, "uitofp"));
        SToF => Encoding::Cast(Operator::new(6, "sitofp"));
        FTrunc => Encoding::Cast(Operator::new(7, "fptrunc"));
        FExt => Encoding::Cast(Operator::new(8, "fpext"));
        Bitcast => Encoding::Cast(Operator::BITCAST);
        ICmp(predicate) => Encoding::Compare(Operator::new(predicate.code(), predicate.name()));
        FCmp(predicate) => Encoding::Compare(Operator::new(predicate.code(), predicate.name()));
        Select => Encoding::Select;
        Variable(_) | Record(_) | Member(_) => Encoding::Address;
        Load | Store | Atomic(_) | CompareExchange | OpaqueZero | Step => Encoding::Memory;
        Call(_) => Encoding::Function;
        Scope(_) | Exit(_) | Repeat | Return | Unreachable => Encoding::Unsupported;
        Precise | NonUniform | Reinterpolate(_) => Encoding::Unsupported;
        // Only a module for Vulkan has these.
        SpecConstant(_) | AddressHandle(_) | ReadClock => Encoding::Unsupported;
        ConstantPathLoad | PathLoad | PathStore => Encoding::Unsupported;
        PathAtomic(_) | PathCompareExchange => Encoding::Unsupported;
        // The variants that have no row below.
        WavePrefix(_) | WaveMultiPrefix(_) => Encoding::Unsupported;
        RayValue(_) | RayQueryCandidate(_) | RayQueryCommitted(_) => Encoding::Unsupported;
        HitValue(_) => Encoding::Unsupported;
    }

    // The op, its name in HLSL, and its operation.
    operations {
        LoadInput => "in" pure(4, "loadInput", NARROW);
        StoreOutput => "out" writes(5, "storeOutput", NARROW);
        FAbs => "abs" pure(6, "unary", FLOATS);
        Saturate => "saturate" pure(7, "unary", FLOATS);
        IsNaN => "isnan" pure(8, "isSpecialFloat", NARROW_FLOATS);
        IsInf => "isinf" pure(9, "isSpecialFloat", NARROW_FLOATS);
        IsFinite => "isfinite" pure(10, "isSpecialFloat", NARROW_FLOATS);
        IsNormal => "isnormal" pure(11, "isSpecialFloat", NARROW_FLOATS);
        Cos => "cos" pure(12, "unary", NARROW_FLOATS);
        Sin => "sin" pure(13, "unary", NARROW_FLOATS);
        Tan => "tan" pure(14, "unary", NARROW_FLOATS);
        Acos => "acos" pure(15, "unary", NARROW_FLOATS);
        Asin => "asin" pure(16, "unary", NARROW_FLOATS);
        Atan => "atan" pure(17, "unary", NARROW_FLOATS);
        Cosh => "cosh" pure(18, "unary", NARROW_FLOATS);
        Sinh => "sinh" pure(19, "unary", NARROW_FLOATS);
        Tanh => "tanh" pure(20, "unary", NARROW_FLOATS);
        Exp2 => "exp2" pure(21, "unary", NARROW_FLOATS);
        Frac => "frac" pure(22, "unary", NARROW_FLOATS);
        Log2 => "log2" pure(23, "unary", NARROW_FLOATS);
        Sqrt => "sqrt" pure(24, "unary", NARROW_FLOATS);
        Rsqrt => "rsqrt" pure(25, "unary", NARROW_FLOATS);
        RoundEven => "round" pure(26, "unary", NARROW_FLOATS);
        Floor => "floor" pure(27, "unary", NARROW_FLOATS);
        Ceil => "ceil" pure(28, "unary", NARROW_FLOATS);
        RoundToZero => "trunc" pure(29, "unary", NARROW_FLOATS);
        ReverseBits => "reversebits" pure(30, "unary", INTEGERS);
        CountBits => "countbits" pure(31, "unaryBits", INTEGERS);
        FirstBitLow => "firstbitlow" pure(32, "unaryBits", INTEGERS);
        FirstBitHigh => "firstbithigh" pure(33, "unaryBits", INTEGERS);
        FirstBitSignedHigh => "firstbithigh" pure(34, "unaryBits", INTEGERS);
        FMax => "max" pure(35, "binary", FLOATS);
        FMin => "min" pure(36, "binary", FLOATS);
        SMax => "max" pure(37, "binary", INTEGERS);
        SMin => "min" pure(38, "binary", INTEGERS);
        UMax => "max" pure(39, "binary", INTEGERS);
        UMin => "min" pure(40, "binary", INTEGERS);
        AddCarry => "AddUint64" pure(44, "binaryWithCarryOrBorrow", I32);
        FMad => "mad" pure(46, "tertiary", FLOATS);
        Fma => "fma" pure(47, "tertiary", F64) .needs(Flags::DOUBLE_EXTENSIONS);
        SMad => "mad" pure(48, "tertiary", INTEGERS);
        UMad => "mad" pure(49, "tertiary", INTEGERS);
        Msad => "msad4" pure(50, "tertiary", I32) .needs(Flags::MSAD);
        SExtractBits => "bitfieldExtract" pure(51, "tertiary", I32);
        UExtractBits => "bitfieldExtract" pure(52, "tertiary", I32);
        InsertBits => "bitfieldInsert" pure(53, "quaternary", I32);
        Dot2 => "dot" pure(54, "dot2", NARROW_FLOATS);
        Dot3 => "dot" pure(55, "dot3", NARROW_FLOATS);
        Dot4 => "dot" pure(56, "dot4", NARROW_FLOATS);
        CBufferLoad => "cbuffer" reads(59, "cbufferLoadLegacy", NUMBERS);
        Sample => "Sample" reads(60, "sample", NARROW) .derivative();
        SampleBias => "SampleBias" reads(61, "sampleBias", NARROW) .derivative();
        SampleLevel => "SampleLevel" reads(62, "sampleLevel", NARROW);
        SampleGrad => "SampleGrad" reads(63, "sampleGrad", NARROW);
        SampleCmp => "SampleCmp" reads(64, "sampleCmp", NARROW_FLOATS) .derivative();
        SampleCmpLevelZero => "SampleCmpLevelZero" reads(65, "sampleCmpLevelZero", NARROW_FLOATS);
        TextureLoad => "Load" reads(66, "textureLoad", NARROW);
        TextureStore => "operator[]" writes(67, "textureStore", NARROW);
        BufferLoad => "Load" reads(68, "bufferLoad", NARROW);
        BufferStore => "operator[]" writes(69, "bufferStore", NARROW);
        UpdateCounter => "IncrementCounter" writes(70, "bufferUpdateCounter", NONE);
        CheckAccessFullyMapped => "CheckAccessFullyMapped" reads(71, "checkAccessFullyMapped", I32)
            .needs(Flags::TILED_RESOURCES);
        GetDimensions => "GetDimensions" reads(72, "getDimensions", NONE);
        Gather => "Gather" reads(73, "textureGather", NARROW);
        GatherCmp => "GatherCmp" reads(74, "textureGatherCmp", NARROW);
        SamplePosition => "GetSamplePosition" reads(75, "texture2DMSGetSamplePosition", NONE);
        RenderTargetSamplePosition => "GetRenderTargetSamplePosition"
            reads(76, "renderTargetGetSamplePosition", NONE) .only(Stages::PIXEL);
        RenderTargetSampleCount => "GetRenderTargetSampleCount"
            reads(77, "renderTargetGetSampleCount", NONE) .only(Stages::PIXEL);
        ResourceAtomic(_) => "Interlocked" writes(78, "atomicBinOp", WIDE_INTEGERS);
        ResourceCompareExchange => "InterlockedCompareExchange"
            writes(79, "atomicCompareExchange", WIDE_INTEGERS);
        Barrier | Fence => "Barrier" writes(80, "barrier", NONE) .with(Attribute::NO_DUPLICATE);
        CalculateLod => "CalculateLevelOfDetail" reads(81, "calculateLOD", F32) .derivative();
        Discard => "discard" writes(82, "discard", NONE) .only(Stages::PIXEL);
        DdxCoarse => "ddx" pure(83, "unary", NARROW_FLOATS) .derivative();
        DdyCoarse => "ddy" pure(84, "unary", NARROW_FLOATS) .derivative();
        DdxFine => "ddx_fine" pure(85, "unary", NARROW_FLOATS) .derivative();
        DdyFine => "ddy_fine" pure(86, "unary", NARROW_FLOATS) .derivative();
        EvalSnapped => "EvaluateAttributeSnapped" pure(87, "evalSnapped", NARROW_FLOATS)
            .only(Stages::PIXEL);
        EvalSampleIndex => "EvaluateAttributeAtSample" pure(88, "evalSampleIndex", NARROW_FLOATS)
            .only(Stages::PIXEL);
        EvalCentroid => "EvaluateAttributeCentroid" pure(89, "evalCentroid", NARROW_FLOATS)
            .only(Stages::PIXEL);
        SampleIndex => "SV_SampleIndex" pure(90, "sampleIndex", I32) .only(Stages::PIXEL);
        Coverage => "SV_Coverage" pure(91, "coverage", I32) .only(Stages::PIXEL);
        InnerCoverage => "SV_InnerCoverage" pure(92, "innerCoverage", I32) .only(Stages::PIXEL)
            .needs(Flags::INNER_COVERAGE);
        ThreadId => "SV_DispatchThreadID" pure(93, "threadId", I32) .only(Stages::GROUPS);
        GroupId => "SV_GroupID" pure(94, "groupId", I32) .only(Stages::GROUPS);
        ThreadIdInGroup => "SV_GroupThreadID" pure(95, "threadIdInGroup", I32)
            .only(Stages::GROUPS);
        ThreadIndexInGroup => "SV_GroupIndex" pure(96, "flattenedThreadIdInGroup", I32)
            .only(Stages::GROUPS);
        EmitStream => "Append" writes(97, "emitStream", NONE) .only(Stages::GEOMETRY);
        CutStream => "RestartStrip" writes(98, "cutStream", NONE) .only(Stages::GEOMETRY);
        GsInstanceId => "SV_GSInstanceID" pure(100, "gsInstanceID", I32) .only(Stages::GEOMETRY);
        MakeDouble => "asdouble" pure(101, "makeDouble", F64);
        SplitDouble => "asuint" pure(102, "splitDouble", F64);
        LoadOutputControlPoint => "OutputPatch" pure(103, "loadOutputControlPoint", NARROW)
            .only(stages!(HULL | DOMAIN));
        LoadPatchConstant => "in" pure(104, "loadPatchConstant", NARROW)
            .only(stages!(HULL | DOMAIN));
        DomainLocation => "SV_DomainLocation" pure(105, "domainLocation", F32)
            .only(Stages::DOMAIN);
        StorePatchConstant => "out" writes(106, "storePatchConstant", NARROW) .only(Stages::HULL);
        OutputControlPointId => "SV_OutputControlPointID" pure(107, "outputControlPointID", I32)
            .only(Stages::HULL);
        PrimitiveId => "SV_PrimitiveID" pure(108, "primitiveID", I32)
            .only(stages!(HULL | DOMAIN | GEOMETRY));
        WaveIsFirstLane => "WaveIsFirstLane" wave(110, "waveIsFirstLane", NONE);
        WaveLaneIndex => "WaveGetLaneIndex" wave(111, "waveGetLaneIndex", NONE)
            .with(Attribute::READ_ONLY);
        WaveLaneCount => "WaveGetLaneCount" wave(112, "waveGetLaneCount", NONE)
            .with(Attribute::READ_NONE);
        WaveAny => "WaveActiveAnyTrue" wave(113, "waveAnyTrue", NONE);
        WaveAll => "WaveActiveAllTrue" wave(114, "waveAllTrue", NONE);
        WaveAllEqual => "WaveActiveAllEqual" wave(115, "waveActiveAllEqual", SCALARS);
        WaveBallot => "WaveActiveBallot" wave(116, "waveActiveBallot", NONE);
        WaveReadAt => "WaveReadLaneAt" wave(117, "waveReadLaneAt", SCALARS);
        WaveReadFirst => "WaveReadLaneFirst" wave(118, "waveReadLaneFirst", SCALARS);
        WaveReduce(Reduction::And) => "WaveActiveBitAnd" wave(120, "waveActiveBit", INTEGERS)
            .variant(&[0]);
        WaveReduce(Reduction::Or) => "WaveActiveBitOr" wave(120, "waveActiveBit", INTEGERS)
            .variant(&[1]);
        WaveReduce(Reduction::Xor) => "WaveActiveBitXor" wave(120, "waveActiveBit", INTEGERS)
            .variant(&[2]);
        WaveReduce(Reduction::Sum) => "WaveActiveSum" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[0, 0]);
        WaveReduce(Reduction::Product) => "WaveActiveProduct" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[1, 0]);
        WaveReduce(Reduction::Min) => "WaveActiveMin" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[2, 0]);
        WaveReduce(Reduction::Max) => "WaveActiveMax" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[3, 0]);
        WaveReduce(Reduction::UMin) => "WaveActiveMin" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[2, 1]);
        WaveReduce(Reduction::UMax) => "WaveActiveMax" wave(119, "waveActiveOp", NUMBERS)
            .variant(&[3, 1]);
        WavePrefix(Reduction::Sum) => "WavePrefixSum" wave(121, "wavePrefixOp", NUMBERS)
            .variant(&[0, 0]);
        WavePrefix(Reduction::Product) => "WavePrefixProduct" wave(121, "wavePrefixOp", NUMBERS)
            .variant(&[1, 0]);
        QuadReadAt => "QuadReadLaneAt" wave(122, "quadReadLaneAt", SCALARS) .only(Stages::QUADS);
        QuadSwap(QuadDirection::X) => "QuadReadAcrossX" wave(123, "quadOp", NUMBERS)
            .only(Stages::QUADS) .variant(&[0]);
        QuadSwap(QuadDirection::Y) => "QuadReadAcrossY" wave(123, "quadOp", NUMBERS)
            .only(Stages::QUADS) .variant(&[1]);
        QuadSwap(QuadDirection::Diagonal) => "QuadReadAcrossDiagonal" wave(123, "quadOp", NUMBERS)
            .only(Stages::QUADS) .variant(&[2]);
        F32ToF16Bits => "f32tof16" pure(130, "legacyF32ToF16", NONE);
        F16BitsToF32 => "f16tof32" pure(131, "legacyF16ToF32", NONE);
        WaveCountBits => "WaveActiveCountBits" wave(135, "waveAllOp", NONE);
        WavePrefixCountBits => "WavePrefixCountBits" wave(136, "wavePrefixOp", NONE);
        AttributeAtVertex => "GetAttributeAtVertex" pure(137, "attributeAtVertex", NARROW)
            .since(1) .only(Stages::PIXEL) .needs(Flags::BARYCENTRICS);
        ViewId => "SV_ViewID" pure(138, "viewID", I32) .since(1) .only(Stages::GRAPHICS)
            .needs(Flags::VIEW_ID);
        RawLoad => "Load" reads(139, "rawBufferLoad", NUMBERS) .since(2) .linked_down();
        RawStore => "Store" writes(140, "rawBufferStore", NUMBERS) .since(2) .linked_down();
        RayValue(Ray::InstanceId) => "InstanceID" pure(141, "instanceID", I32) .since(3)
            .only(Stages::HITS);
        RayValue(Ray::InstanceIndex) => "InstanceIndex" pure(142, "instanceIndex", I32) .since(3)
            .only(Stages::HITS);
        RayValue(Ray::HitKind) => "HitKind" pure(143, "hitKind", I32) .since(3) .only(Stages::HITS);
        RayValue(Ray::Flags) => "RayFlags" pure(144, "rayFlags", I32) .since(3) .only(Stages::RAYS);
        RayValue(Ray::DispatchIndex) => "DispatchRaysIndex" pure(145, "dispatchRaysIndex", I32)
            .since(3) .only(stages!(HITS | CALLERS));
        RayValue(Ray::DispatchDimensions) => "DispatchRaysDimensions"
            pure(146, "dispatchRaysDimensions", I32) .since(3) .only(stages!(HITS | CALLERS));
        RayValue(Ray::WorldOrigin) => "WorldRayOrigin" pure(147, "worldRayOrigin", F32) .since(3)
            .only(Stages::RAYS);
        RayValue(Ray::WorldDirection) => "WorldRayDirection" pure(148, "worldRayDirection", F32)
            .since(3) .only(Stages::RAYS);
        RayValue(Ray::ObjectOrigin) => "ObjectRayOrigin" pure(149, "objectRayOrigin", F32)
            .since(3) .only(Stages::HITS);
        RayValue(Ray::ObjectDirection) => "ObjectRayDirection" pure(150, "objectRayDirection", F32)
            .since(3) .only(Stages::HITS);
        RayValue(Ray::ObjectToWorld) => "ObjectToWorld" pure(151, "objectToWorld", F32) .since(3)
            .only(Stages::HITS);
        RayValue(Ray::WorldToObject) => "WorldToObject" pure(152, "worldToObject", F32) .since(3)
            .only(Stages::HITS);
        RayValue(Ray::TMin) => "RayTMin" pure(153, "rayTMin", F32) .since(3) .only(Stages::RAYS);
        RayValue(Ray::T) => "RayTCurrent" reads(154, "rayTCurrent", F32) .since(3)
            .only(Stages::RAYS);
        RayValue(Ray::PrimitiveIndex) => "PrimitiveIndex" pure(161, "primitiveIndex", I32)
            .since(3) .only(Stages::HITS);
        RayValue(Ray::GeometryIndex) => "GeometryIndex" pure(213, "geometryIndex", I32) .since(5)
            .only(Stages::HITS) .needs(Flags::RAY_TRACING_1_1);
        IgnoreHit => "IgnoreHit" writes(155, "ignoreHit", NONE) .with(Attribute::NO_RETURN)
            .since(3) .only(Stages::ANY_HIT);
        AcceptHitAndEndSearch => "AcceptHitAndEndSearch" writes(156, "acceptHitAndEndSearch", NONE)
            .with(Attribute::NO_RETURN) .since(3) .only(Stages::ANY_HIT);
        TraceRay(_) => "TraceRay" writes(157, "traceRay", RECORD) .since(3) .only(Stages::TRACERS);
        ReportHit(_) => "ReportHit" writes(158, "reportHit", RECORD) .since(3)
            .only(stages!(INTERSECTION | LIBRARY));
        CallShader(_) => "CallShader" writes(159, "callShader", RECORD) .since(3)
            .only(Stages::CALLERS);
        Dot2AddHalf => "dot2add" pure(162, "dot2AddHalf", F32) .since(4);
        Dot4AddI8 => "dot4add_i8packed" pure(163, "dot4AddPacked", I32) .since(4);
        Dot4AddU8 => "dot4add_u8packed" pure(164, "dot4AddPacked", I32) .since(4);
        WaveMatch => "WaveMatch" wave(165, "waveMatch", NUMBERS) .since(5);
        WaveMultiPrefix(Reduction::Sum) => "WaveMultiPrefixSum"
            wave(166, "waveMultiPrefixOp", NUMBERS) .since(5) .variant(&[0, 0]);
        WaveMultiPrefix(Reduction::And) => "WaveMultiPrefixBitAnd"
            wave(166, "waveMultiPrefixOp", NUMBERS) .since(5) .variant(&[1, 0]);
        WaveMultiPrefix(Reduction::Or) => "WaveMultiPrefixBitOr"
            wave(166, "waveMultiPrefixOp", NUMBERS) .since(5) .variant(&[2, 0]);
        WaveMultiPrefix(Reduction::Xor) => "WaveMultiPrefixBitXor"
            wave(166, "waveMultiPrefixOp", NUMBERS) .since(5) .variant(&[3, 0]);
        WaveMultiPrefix(Reduction::Product) => "WaveMultiPrefixProduct"
            wave(166, "waveMultiPrefixOp", NUMBERS) .since(5) .variant(&[4, 0]);
        WaveMultiPrefixCountBits => "WaveMultiPrefixCountBits"
            wave(167, "waveMultiPrefixBitCount", NONE) .since(5);
        SetMeshOutputCounts => "SetMeshOutputCounts" writes(168, "setMeshOutputCounts", NONE)
            .since(5) .only(Stages::MESH);
        EmitIndices => "indices" writes(169, "emitIndices", NONE) .since(5) .only(Stages::MESH);
        MeshPayload(_) => "payload" reads(170, "getMeshPayload", RECORD) .since(5)
            .only(Stages::MESH);
        StoreVertexOutput => "vertices" writes(171, "storeVertexOutput", NARROW) .since(5)
            .only(Stages::MESH);
        StorePrimitiveOutput => "primitives" writes(172, "storePrimitiveOutput", NARROW) .since(5)
            .only(Stages::MESH);
        DispatchMesh(_) => "DispatchMesh" writes(173, "dispatchMesh", RECORD) .since(5)
            .only(Stages::AMPLIFICATION);
        WriteFeedback => "WriteSamplerFeedback" writes(174, "writeSamplerFeedback", NONE) .since(5)
            .only(stages!(PIXEL | LIBRARY));
        WriteFeedbackBias => "WriteSamplerFeedbackBias"
            writes(175, "writeSamplerFeedbackBias", NONE) .since(5) .only(stages!(PIXEL | LIBRARY));
        WriteFeedbackLevel => "WriteSamplerFeedbackLevel"
            writes(176, "writeSamplerFeedbackLevel", NONE) .since(5);
        WriteFeedbackGrad => "WriteSamplerFeedbackGrad"
            writes(177, "writeSamplerFeedbackGrad", NONE) .since(5);
        AllocateRayQuery => "RayQuery" writes(178, "allocateRayQuery", NONE) .since(5)
            .needs(Flags::RAY_TRACING_1_1);
        RayQueryTrace => "TraceRayInline" writes(179, "rayQuery_TraceRayInline", NONE) .since(5);
        RayQueryProceed => "Proceed" writes(180, "rayQuery_Proceed", I1) .since(5);
        RayQueryAbort => "Abort" writes(181, "rayQuery_Abort", NONE) .since(5);
        RayQueryCommitTriangle => "CommitNonOpaqueTriangleHit"
            writes(182, "rayQuery_CommitNonOpaqueTriangleHit", NONE) .since(5);
        RayQueryCommitProcedural => "CommitProceduralPrimitiveHit"
            writes(183, "rayQuery_CommitProceduralPrimitiveHit", NONE) .since(5);
        RayQueryCandidate(Ray::Status) => "RayQuery" query_scalar(185, I32);
        RayQueryCandidate(Ray::ObjectToWorld) => "RayQuery" query_matrix(186, F32);
        RayQueryCandidate(Ray::WorldToObject) => "RayQuery" query_matrix(187, F32);
        RayQueryCandidate(Ray::ProceduralNonOpaque) => "RayQuery" query_scalar(190, I1);
        RayQueryCandidate(Ray::FrontFace) => "RayQuery" query_scalar(191, I1);
        RayQueryCandidate(Ray::Barycentrics) => "RayQuery" query_vector(193, F32);
        RayQueryCandidate(Ray::Flags) => "RayQuery" query_scalar(195, I32);
        RayQueryCandidate(Ray::WorldOrigin) => "RayQuery" query_vector(196, F32);
        RayQueryCandidate(Ray::WorldDirection) => "RayQuery" query_vector(197, F32);
        RayQueryCandidate(Ray::TMin) => "RayQuery" query_scalar(198, F32);
        RayQueryCandidate(Ray::T) => "RayQuery" query_scalar(199, F32);
        RayQueryCandidate(Ray::InstanceIndex) => "RayQuery" query_scalar(201, I32);
        RayQueryCandidate(Ray::InstanceId) => "RayQuery" query_scalar(202, I32);
        RayQueryCandidate(Ray::GeometryIndex) => "RayQuery" query_scalar(203, I32);
        RayQueryCandidate(Ray::PrimitiveIndex) => "RayQuery" query_scalar(204, I32);
        RayQueryCandidate(Ray::ObjectOrigin) => "RayQuery" query_vector(205, F32);
        RayQueryCandidate(Ray::ObjectDirection) => "RayQuery" query_vector(206, F32);
        RayQueryCandidate(Ray::InstanceContribution) => "RayQuery" query_scalar(214, I32);
        RayQueryCommitted(Ray::Status) => "RayQuery" query_scalar(184, I32);
        RayQueryCommitted(Ray::ObjectToWorld) => "RayQuery" query_matrix(188, F32);
        RayQueryCommitted(Ray::WorldToObject) => "RayQuery" query_matrix(189, F32);
        RayQueryCommitted(Ray::ProceduralNonOpaque) => "RayQuery" query_scalar(190, I1);
        RayQueryCommitted(Ray::FrontFace) => "RayQuery" query_scalar(192, I1);
        RayQueryCommitted(Ray::Barycentrics) => "RayQuery" query_vector(194, F32);
        RayQueryCommitted(Ray::Flags) => "RayQuery" query_scalar(195, I32);
        RayQueryCommitted(Ray::WorldOrigin) => "RayQuery" query_vector(196, F32);
        RayQueryCommitted(Ray::WorldDirection) => "RayQuery" query_vector(197, F32);
        RayQueryCommitted(Ray::TMin) => "RayQuery" query_scalar(198, F32);
        RayQueryCommitted(Ray::T) => "RayQuery" query_scalar(200, F32);
        RayQueryCommitted(Ray::InstanceIndex) => "RayQuery" query_scalar(207, I32);
        RayQueryCommitted(Ray::InstanceId) => "RayQuery" query_scalar(208, I32);
        RayQueryCommitted(Ray::GeometryIndex) => "RayQuery" query_scalar(209, I32);
        RayQueryCommitted(Ray::PrimitiveIndex) => "RayQuery" query_scalar(210, I32);
        RayQueryCommitted(Ray::ObjectOrigin) => "RayQuery" query_vector(211, F32);
        RayQueryCommitted(Ray::ObjectDirection) => "RayQuery" query_vector(212, F32);
        RayQueryCommitted(Ray::InstanceContribution) => "RayQuery" query_scalar(215, I32);
        Handle(_) => "register" pure(217, "createHandleFromBinding", NONE) .since(6);
        HeapHandle(_) => "ResourceDescriptorHeap" pure(218, "createHandleFromHeap", NONE) .since(6);
        Unpack4x8 => "unpack_u8u32" pure(219, "unpack4x8", NARROW_INTEGERS) .since(6);
        Pack4x8 => "pack_u8" pure(220, "pack4x8", NARROW_INTEGERS) .since(6);
        IsHelperLane => "IsHelperLane" reads(221, "isHelperLane", I1) .since(6);
        QuadAny => "QuadAny" wave(222, "quadVote", I1) .since(7) .only(Stages::QUADS)
            .linked_down() .variant(&[0]);
        QuadAll => "QuadAll" wave(222, "quadVote", I1) .since(7) .only(Stages::QUADS)
            .linked_down() .variant(&[1]);
        GatherRaw => "GatherRaw" reads(223, "textureGatherRaw", INTEGERS) .since(7)
            .needs(Flags::ADVANCED_TEXTURE_OPS);
        SampleCmpLevel => "SampleCmpLevel" reads(224, "sampleCmpLevel", NARROW_FLOATS) .since(7)
            .needs(Flags::ADVANCED_TEXTURE_OPS);
        TextureStoreSample => "sample" writes(225, "textureStoreSample", NARROW) .since(7)
            .needs(Flags::ADVANCED_TEXTURE_OPS) .needs(Flags::WRITABLE_MSAA);
        BarrierByType => "Barrier" writes(244, "barrierByMemoryType", NONE)
            .with(Attribute::NO_DUPLICATE) .since(8) .linked_down();
        BarrierByHandle => "Barrier" writes(245, "barrierByMemoryHandle", NONE)
            .with(Attribute::NO_DUPLICATE) .since(8);
        SampleCmpGrad => "SampleCmpGrad" reads(254, "sampleCmpGrad", NARROW_FLOATS) .since(8);
        SampleCmpBias => "SampleCmpBias" reads(255, "sampleCmpBias", NARROW_FLOATS) .since(8)
            .derivative();
        StartVertexLocation => "SV_StartVertexLocation" pure(256, "startVertexLocation", I32)
            .since(8) .only(Stages::VERTEX) .needs(Flags::COMMAND_INFO);
        StartInstanceLocation => "SV_StartInstanceLocation" pure(257, "startInstanceLocation", I32)
            .since(8) .only(Stages::VERTEX) .needs(Flags::COMMAND_INFO);

        AllocateRayQueryWith => "RayQuery" writes(258, "allocateRayQuery2", NONE) .since(9)
            .needs(Flags::RAY_TRACING_1_1);
        HitTrace(_) => "TraceRay" hit(writes(262, "hitObject_TraceRay", RECORD));
        HitFromQuery => "FromRayQuery" hit(reads(263, "hitObject_FromRayQuery", NONE));
        HitFromQueryWith(_) => "FromRayQuery"
            hit(reads(264, "hitObject_FromRayQueryWithAttrs", RECORD));
        HitMiss => "MakeMiss" hit(pure(265, "hitObject_MakeMiss", NONE));
        HitNothing => "dx::HitObject" hit(pure(266, "hitObject_MakeNop", NONE));
        HitInvoke(_) => "Invoke" hit(writes(267, "hitObject_Invoke", RECORD));
        Reorder => "MaybeReorderThread" writes(268, "maybeReorderThread", NONE) .since(9)
            .only(Stages::REORDERERS);
        HitValue(Ray::IsMiss) => "IsMiss" hit_scalar(269, I1);
        HitValue(Ray::IsHit) => "IsHit" hit_scalar(270, I1);
        HitValue(Ray::IsNothing) => "IsNop" hit_scalar(271, I1);
        HitValue(Ray::Flags) => "GetRayFlags" hit_scalar(272, I32);
        HitValue(Ray::TMin) => "GetRayTMin" hit_scalar(273, F32);
        HitValue(Ray::T) => "GetRayTCurrent" hit_scalar(274, F32);
        HitValue(Ray::WorldOrigin) => "GetWorldRayOrigin" hit_vector(275);
        HitValue(Ray::WorldDirection) => "GetWorldRayDirection" hit_vector(276);
        HitValue(Ray::ObjectOrigin) => "GetObjectRayOrigin" hit_vector(277);
        HitValue(Ray::ObjectDirection) => "GetObjectRayDirection" hit_vector(278);
        HitValue(Ray::ObjectToWorld) => "GetObjectToWorld3x4" hit_matrix(279);
        HitValue(Ray::WorldToObject) => "GetWorldToObject3x4" hit_matrix(280);
        HitValue(Ray::GeometryIndex) => "GetGeometryIndex" hit_scalar(281, I32);
        HitValue(Ray::InstanceIndex) => "GetInstanceIndex" hit_scalar(282, I32);
        HitValue(Ray::InstanceId) => "GetInstanceID" hit_scalar(283, I32);
        HitValue(Ray::PrimitiveIndex) => "GetPrimitiveIndex" hit_scalar(284, I32);
        HitValue(Ray::HitKind) => "GetHitKind" hit_scalar(285, I32);
        HitValue(Ray::Shader) => "GetShaderTableIndex" hit_scalar(286, I32);
        HitWithShader => "SetShaderTableIndex"
            hit(pure(287, "hitObject_SetShaderTableIndex", NONE));
        HitRootConstant => "LoadLocalRootTableConstant"
            hit(reads(288, "hitObject_LoadLocalRootTableConstant", NONE));
        HitAttributes(_) => "GetAttributes" hit(writes(289, "hitObject_Attributes", RECORD))
            .with(Attribute::ARG_MEM_ONLY);
    }
}
