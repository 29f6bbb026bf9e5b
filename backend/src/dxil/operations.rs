//! The table from the IR's ops to DXIL's operations.

use midend::interface::Stage;
use midend::ir::{Op, RayProperty, Reduction, Type};

use super::flags::Flags;
use crate::bitcode::Attribute;

/// A set of stages, with the bit of each at its number. Bit 15 is for work graphs.
pub type Stages = u16;

pub const fn stages(mut list: &[Stage]) -> Stages {
    let mut set = 0;
    while let [first, rest @ ..] = list {
        set |= 1 << *first as u16;
        list = rest;
    }
    set
}

pub const NODE: Stages = 1 << 15;
const LIBRARY: Stages = stages(&[Stage::Library]);
const VERTEX: Stages = stages(&[Stage::Vertex]);
const HULL: Stages = stages(&[Stage::Hull]);
const DOMAIN: Stages = stages(&[Stage::Domain]);
const GEOMETRY: Stages = stages(&[Stage::Geometry]);
const PIXEL: Stages = stages(&[Stage::Pixel]);
const MESH: Stages = stages(&[Stage::Mesh]);
const MISS: Stages = stages(&[Stage::Miss]);
pub const GROUPS: Stages = stages(&[Stage::Compute, Stage::Mesh, Stage::Amplification]) | NODE;
const QUADS: Stages = GROUPS | PIXEL | LIBRARY;
const HITS: Stages = stages(&[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit]) | LIBRARY;
const TRACERS: Stages = stages(&[Stage::RayGeneration, Stage::ClosestHit]) | MISS | LIBRARY;
const CALLERS: Stages = TRACERS | stages(&[Stage::Callable]);

/// The stages that may wait for a thread group.
pub const GROUP_BARRIERS: Stages = GROUPS | LIBRARY;

/// One DXIL operation: a call of `dx.op.<class>.<overload>` with `code` as its first argument.
#[derive(Clone, Copy)]
pub struct Operation {
    pub code: u32,
    pub class: &'static str,
    /// The types it comes in: `1wil` for integers and `hfd` for floats, by width, or `u` for any struct.
    /// Empty if the name has no suffix.
    pub overloads: &'static str,
    pub attribute: Option<Attribute>,
    /// The `x` of the first shader model 6.x that has it.
    pub model: u8,
    pub stages: Stages,
    pub flags: Flags,
}

const fn writes(code: u32, class: &'static str, overloads: &'static str) -> Operation {
    Operation {
        code,
        class,
        overloads,
        attribute: None,
        model: 0,
        stages: Stages::MAX,
        flags: Flags::empty(),
    }
}

const fn pure(code: u32, class: &'static str, overloads: &'static str) -> Operation {
    writes(code, class, overloads).with(Attribute::READ_NONE)
}

const fn reads(code: u32, class: &'static str, overloads: &'static str) -> Operation {
    writes(code, class, overloads).with(Attribute::READ_ONLY)
}

const fn wave(code: u32, class: &'static str, overloads: &'static str) -> Operation {
    writes(code, class, overloads).needs(Flags::WAVE_OPS)
}

impl Operation {
    const fn with(self, attribute: Attribute) -> Self {
        Self {
            attribute: Some(attribute),
            ..self
        }
    }

    const fn since(self, model: u8) -> Self {
        Self { model, ..self }
    }

    const fn only(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    const fn needs(self, flags: Flags) -> Self {
        Self {
            flags: self.flags.union(flags),
            ..self
        }
    }

    const fn derivative(self) -> Self {
        self.only(QUADS).needs(Flags::DERIVATIVES)
    }

    pub fn accepts(&self, ty: Type) -> bool {
        OVERLOADS
            .iter()
            .any(|&(letter, other)| other == ty && self.overloads.as_bytes().contains(&letter))
    }

    /// Its overload, if it has just one.
    pub fn only_overload(&self) -> Option<Type> {
        OVERLOADS
            .iter()
            .find(|overload| self.overloads.as_bytes() == [overload.0])
            .map(|overload| overload.1)
    }
}

const OVERLOADS: [(u8, Type); 7] = [
    (b'f', Type::F32),
    (b'i', Type::I32),
    (b'h', Type::F16),
    (b'w', Type::I16),
    (b'd', Type::F64),
    (b'l', Type::I64),
    (b'1', Type::I1),
];

pub const CREATE_HANDLE: Operation = reads(57, "createHandle", "");
// A linker can rewrite these two for older models, so a library reports no minimum for them.
pub const CREATE_HANDLE_FOR_LIBRARY: Operation = reads(160, "createHandleForLib", "u");
pub const ANNOTATE_HANDLE: Operation = pure(216, "annotateHandle", "");

/// The operation that `op` becomes, or `None` if it becomes an instruction or has no counterpart.
#[rustfmt::skip]
pub fn operation(op: Op) -> Option<Operation> {
    use Op::*;
    let unary = |code, overloads| pure(code, "unary", overloads);
    let binary = |code, overloads| pure(code, "binary", overloads);
    let tertiary = |code, overloads| pure(code, "tertiary", overloads);
    let classify = |code| pure(code, "isSpecialFloat", "f");
    let bits = |code| pure(code, "unaryBits", "wil");
    let barrier = |code, class| writes(code, class, "").with(Attribute::NO_DUPLICATE);
    let feedback = |code, class| writes(code, class, "").since(5);
    let end_ray = |code, class| writes(code, class, "").with(Attribute::NO_RETURN).since(3).only(stages(&[Stage::AnyHit]));
    Some(match op {
        LoadInput => pure(4, "loadInput", "hfwi"),
        StoreOutput => writes(5, "storeOutput", "hfwi"),
        FAbs => unary(6, "hfd"),
        Saturate => unary(7, "hfd"),
        IsNaN => classify(8),
        IsInf => classify(9),
        IsFinite => classify(10),
        IsNormal => classify(11),
        Cos => unary(12, "hf"),
        Sin => unary(13, "hf"),
        Tan => unary(14, "hf"),
        Acos => unary(15, "hf"),
        Asin => unary(16, "hf"),
        Atan => unary(17, "hf"),
        Cosh => unary(18, "hf"),
        Sinh => unary(19, "hf"),
        Tanh => unary(20, "hf"),
        Exp2 => unary(21, "hf"),
        Frac => unary(22, "hf"),
        Log2 => unary(23, "hf"),
        Sqrt => unary(24, "hf"),
        Rsqrt => unary(25, "hf"),
        RoundEven => unary(26, "hf"),
        Floor => unary(27, "hf"),
        Ceil => unary(28, "hf"),
        RoundToZero => unary(29, "hf"),
        ReverseBits => unary(30, "wil"),
        CountBits => bits(31),
        FirstBitLow => bits(32),
        FirstBitHigh => bits(33),
        FirstBitSignedHigh => bits(34),
        FMax => binary(35, "hfd"),
        FMin => binary(36, "hfd"),
        SMax => binary(37, "wil"),
        SMin => binary(38, "wil"),
        UMax => binary(39, "wil"),
        UMin => binary(40, "wil"),
        AddCarry => pure(44, "binaryWithCarryOrBorrow", "i"),
        FMad => tertiary(46, "hfd"),
        Fma => tertiary(47, "d").needs(Flags::DOUBLE_EXTENSIONS),
        SMad => tertiary(48, "wil"),
        UMad => tertiary(49, "wil"),
        Msad => tertiary(50, "i").needs(Flags::MSAD),
        SExtractBits => tertiary(51, "i"),
        UExtractBits => tertiary(52, "i"),
        InsertBits => pure(53, "quaternary", "i"),
        Dot2 => pure(54, "dot2", "hf"),
        Dot3 => pure(55, "dot3", "hf"),
        Dot4 => pure(56, "dot4", "hf"),
        CBufferLoad => reads(59, "cbufferLoadLegacy", "hfdwil"),
        Sample => reads(60, "sample", "hfwi").derivative(),
        SampleBias => reads(61, "sampleBias", "hfwi").derivative(),
        SampleLevel => reads(62, "sampleLevel", "hfwi"),
        SampleGrad => reads(63, "sampleGrad", "hfwi"),
        SampleCmp => reads(64, "sampleCmp", "hf").derivative(),
        SampleCmpLevelZero => reads(65, "sampleCmpLevelZero", "hf"),
        TextureLoad => reads(66, "textureLoad", "hfwi"),
        TextureStore => writes(67, "textureStore", "hfwi"),
        BufferLoad => reads(68, "bufferLoad", "hfwi"),
        BufferStore => writes(69, "bufferStore", "hfwi"),
        UpdateCounter => writes(70, "bufferUpdateCounter", ""),
        CheckAccessFullyMapped => reads(71, "checkAccessFullyMapped", "i").needs(Flags::TILED_RESOURCES),
        GetDimensions => reads(72, "getDimensions", ""),
        Gather => reads(73, "textureGather", "hfwi"),
        GatherCmp => reads(74, "textureGatherCmp", "hfwi"),
        SamplePosition => reads(75, "texture2DMSGetSamplePosition", ""),
        RenderTargetSamplePosition => reads(76, "renderTargetGetSamplePosition", "").only(PIXEL),
        RenderTargetSampleCount => reads(77, "renderTargetGetSampleCount", "").only(PIXEL),
        ResourceAtomic(_) => writes(78, "atomicBinOp", "il"),
        ResourceCompareExchange => writes(79, "atomicCompareExchange", "il"),
        Barrier | Fence => barrier(80, "barrier"),
        CalculateLod => reads(81, "calculateLOD", "f").derivative(),
        Discard => writes(82, "discard", "").only(PIXEL),
        DdxCoarse => unary(83, "hf").derivative(),
        DdyCoarse => unary(84, "hf").derivative(),
        DdxFine => unary(85, "hf").derivative(),
        DdyFine => unary(86, "hf").derivative(),
        EvalSnapped => pure(87, "evalSnapped", "hf").only(PIXEL),
        EvalSampleIndex => pure(88, "evalSampleIndex", "hf").only(PIXEL),
        EvalCentroid => pure(89, "evalCentroid", "hf").only(PIXEL),
        SampleIndex => pure(90, "sampleIndex", "i").only(PIXEL),
        Coverage => pure(91, "coverage", "i").only(PIXEL),
        InnerCoverage => pure(92, "innerCoverage", "i").only(PIXEL).needs(Flags::INNER_COVERAGE),
        ThreadId => pure(93, "threadId", "i").only(GROUPS),
        GroupId => pure(94, "groupId", "i").only(GROUPS),
        ThreadIdInGroup => pure(95, "threadIdInGroup", "i").only(GROUPS),
        ThreadIndexInGroup => pure(96, "flattenedThreadIdInGroup", "i").only(GROUPS),
        EmitStream => writes(97, "emitStream", "").only(GEOMETRY),
        CutStream => writes(98, "cutStream", "").only(GEOMETRY),
        GsInstanceId => pure(100, "gsInstanceID", "i").only(GEOMETRY),
        MakeDouble => pure(101, "makeDouble", "d"),
        SplitDouble => pure(102, "splitDouble", "d"),
        LoadOutputControlPoint => pure(103, "loadOutputControlPoint", "hfwi").only(HULL | DOMAIN),
        LoadPatchConstant => pure(104, "loadPatchConstant", "hfwi").only(HULL | DOMAIN),
        DomainLocation => pure(105, "domainLocation", "f").only(DOMAIN),
        StorePatchConstant => writes(106, "storePatchConstant", "hfwi").only(HULL),
        OutputControlPointId => pure(107, "outputControlPointID", "i").only(HULL),
        PrimitiveId => pure(108, "primitiveID", "i").only(HULL | DOMAIN | GEOMETRY),
        WaveIsFirstLane => wave(110, "waveIsFirstLane", ""),
        WaveLaneIndex => wave(111, "waveGetLaneIndex", "").with(Attribute::READ_ONLY),
        WaveLaneCount => wave(112, "waveGetLaneCount", "").with(Attribute::READ_NONE),
        WaveAny => wave(113, "waveAnyTrue", ""),
        WaveAll => wave(114, "waveAllTrue", ""),
        WaveAllEqual => wave(115, "waveActiveAllEqual", "hfd1wil"),
        WaveBallot => wave(116, "waveActiveBallot", ""),
        WaveReadAt => wave(117, "waveReadLaneAt", "hfd1wil"),
        WaveReadFirst => wave(118, "waveReadLaneFirst", "hfd1wil"),
        WaveReduce(Reduction::And | Reduction::Or | Reduction::Xor) => wave(120, "waveActiveBit", "wil"),
        WaveReduce(_) => wave(119, "waveActiveOp", "hfdwil"),
        WavePrefix(_) => wave(121, "wavePrefixOp", "hfdwil"),
        QuadReadAt => wave(122, "quadReadLaneAt", "hfd1wil").only(QUADS),
        QuadSwap(_) => wave(123, "quadOp", "hfdwil").only(QUADS),
        F32ToF16Bits => pure(130, "legacyF32ToF16", ""),
        F16BitsToF32 => pure(131, "legacyF16ToF32", ""),
        WaveCountBits => wave(135, "waveAllOp", ""),
        WavePrefixCountBits => wave(136, "wavePrefixOp", ""),
        AttributeAtVertex => pure(137, "attributeAtVertex", "hfwi").since(1).only(PIXEL).needs(Flags::BARYCENTRICS),
        ViewId => pure(138, "viewID", "i").since(1).only(VERTEX | HULL | DOMAIN | GEOMETRY | PIXEL | MESH).needs(Flags::VIEW_ID),
        RawLoad => reads(139, "rawBufferLoad", "hfdwil").since(2),
        RawStore => writes(140, "rawBufferStore", "hfdwil").since(2),
        RayValue(property) => ray_value(property)?,
        IgnoreHit => end_ray(155, "ignoreHit"),
        AcceptHitAndEndSearch => end_ray(156, "acceptHitAndEndSearch"),
        TraceRay(_) => writes(157, "traceRay", "u").since(3).only(TRACERS),
        ReportHit(_) => writes(158, "reportHit", "u").since(3).only(stages(&[Stage::Intersection]) | LIBRARY),
        CallShader(_) => writes(159, "callShader", "u").since(3).only(CALLERS),
        Dot2AddHalf => pure(162, "dot2AddHalf", "f").since(4),
        Dot4AddI8 => pure(163, "dot4AddPacked", "i").since(4),
        Dot4AddU8 => pure(164, "dot4AddPacked", "i").since(4),
        WaveMatch => wave(165, "waveMatch", "hfdwil").since(5),
        WaveMultiPrefix(_) => wave(166, "waveMultiPrefixOp", "hfdwil").since(5),
        WaveMultiPrefixCountBits => wave(167, "waveMultiPrefixBitCount", "").since(5),
        SetMeshOutputCounts => writes(168, "setMeshOutputCounts", "").since(5).only(MESH),
        EmitIndices => writes(169, "emitIndices", "").since(5).only(MESH),
        MeshPayload(_) => reads(170, "getMeshPayload", "u").since(5).only(MESH),
        StoreVertexOutput => writes(171, "storeVertexOutput", "hfwi").since(5).only(MESH),
        StorePrimitiveOutput => writes(172, "storePrimitiveOutput", "hfwi").since(5).only(MESH),
        DispatchMesh(_) => writes(173, "dispatchMesh", "u").since(5).only(stages(&[Stage::Amplification])),
        WriteFeedback => feedback(174, "writeSamplerFeedback").only(PIXEL | LIBRARY),
        WriteFeedbackBias => feedback(175, "writeSamplerFeedbackBias").only(PIXEL | LIBRARY),
        WriteFeedbackLevel => feedback(176, "writeSamplerFeedbackLevel"),
        WriteFeedbackGrad => feedback(177, "writeSamplerFeedbackGrad"),
        AllocateRayQuery => writes(178, "allocateRayQuery", "").since(5).needs(Flags::RAY_TRACING_1_1),
        RayQueryTrace => writes(179, "rayQuery_TraceRayInline", "").since(5),
        RayQueryProceed => writes(180, "rayQuery_Proceed", "1").since(5),
        RayQueryAbort => writes(181, "rayQuery_Abort", "").since(5),
        RayQueryCommitTriangle => writes(182, "rayQuery_CommitNonOpaqueTriangleHit", "").since(5),
        RayQueryCommitProcedural => writes(183, "rayQuery_CommitProceduralPrimitiveHit", "").since(5),
        RayQueryCandidate(property) => ray_query(property)?[0],
        RayQueryCommitted(property) => ray_query(property)?[1],
        Handle(_) => pure(217, "createHandleFromBinding", "").since(6),
        HeapHandle(_) => pure(218, "createHandleFromHeap", "").since(6),
        Unpack4x8 => pure(219, "unpack4x8", "wi").since(6),
        Pack4x8 => pure(220, "pack4x8", "wi").since(6),
        IsHelperLane => reads(221, "isHelperLane", "1").since(6),
        QuadAny | QuadAll => wave(222, "quadVote", "1").since(7).only(QUADS),
        GatherRaw => reads(223, "textureGatherRaw", "wil").since(7).needs(Flags::ADVANCED_TEXTURE_OPS),
        SampleCmpLevel => reads(224, "sampleCmpLevel", "hf").since(7).needs(Flags::ADVANCED_TEXTURE_OPS),
        TextureStoreSample => writes(225, "textureStoreSample", "hfwi").since(7).needs(Flags::ADVANCED_TEXTURE_OPS).needs(Flags::WRITABLE_MSAA),
        BarrierByType => barrier(244, "barrierByMemoryType").since(8),
        BarrierByHandle => barrier(245, "barrierByMemoryHandle").since(8),
        SampleCmpGrad => reads(254, "sampleCmpGrad", "hf").since(8),
        SampleCmpBias => reads(255, "sampleCmpBias", "hf").since(8).derivative(),
        StartVertexLocation => pure(256, "startVertexLocation", "i").since(8).only(VERTEX).needs(Flags::COMMAND_INFO),
        StartInstanceLocation => pure(257, "startInstanceLocation", "i").since(8).only(VERTEX).needs(Flags::COMMAND_INFO),
        _ => return None,
    })
}

fn ray_value(property: RayProperty) -> Option<Operation> {
    use RayProperty::*;
    let value = |code, class, overload, stages| pure(code, class, overload).since(3).only(stages);
    Some(match property {
        InstanceId => value(141, "instanceID", "i", HITS),
        InstanceIndex => value(142, "instanceIndex", "i", HITS),
        HitKind => value(143, "hitKind", "i", HITS),
        Flags => value(144, "rayFlags", "i", HITS | MISS),
        DispatchIndex => value(145, "dispatchRaysIndex", "i", HITS | CALLERS),
        DispatchDimensions => value(146, "dispatchRaysDimensions", "i", HITS | CALLERS),
        WorldOrigin => value(147, "worldRayOrigin", "f", HITS | MISS),
        WorldDirection => value(148, "worldRayDirection", "f", HITS | MISS),
        ObjectOrigin => value(149, "objectRayOrigin", "f", HITS),
        ObjectDirection => value(150, "objectRayDirection", "f", HITS),
        ObjectToWorld => value(151, "objectToWorld", "f", HITS),
        WorldToObject => value(152, "worldToObject", "f", HITS),
        TMin => value(153, "rayTMin", "f", HITS | MISS),
        T => value(154, "rayTCurrent", "f", HITS | MISS).with(Attribute::READ_ONLY),
        PrimitiveIndex => value(161, "primitiveIndex", "i", HITS),
        GeometryIndex => value(213, "geometryIndex", "i", HITS)
            .since(5)
            .needs(self::Flags::RAY_TRACING_1_1),
        InstanceContribution | Status | ProceduralNonOpaque | FrontFace | Barycentrics => {
            return None;
        }
    })
}

/// The operations for the candidate hit and for the committed one.
fn ray_query(property: RayProperty) -> Option<[Operation; 2]> {
    use RayProperty::*;
    let scalar = "rayQuery_StateScalar";
    let vector = "rayQuery_StateVector";
    let matrix = "rayQuery_StateMatrix";
    let (codes, class, overload) = match property {
        Status => ([185, 184], scalar, "i"),
        ObjectToWorld => ([186, 188], matrix, "f"),
        WorldToObject => ([187, 189], matrix, "f"),
        ProceduralNonOpaque => ([190, 190], scalar, "1"),
        FrontFace => ([191, 192], scalar, "1"),
        Barycentrics => ([193, 194], vector, "f"),
        Flags => ([195, 195], scalar, "i"),
        WorldOrigin => ([196, 196], vector, "f"),
        WorldDirection => ([197, 197], vector, "f"),
        TMin => ([198, 198], scalar, "f"),
        T => ([199, 200], scalar, "f"),
        InstanceIndex => ([201, 207], scalar, "i"),
        InstanceId => ([202, 208], scalar, "i"),
        GeometryIndex => ([203, 209], scalar, "i"),
        PrimitiveIndex => ([204, 210], scalar, "i"),
        ObjectOrigin => ([205, 211], vector, "f"),
        ObjectDirection => ([206, 212], vector, "f"),
        InstanceContribution => ([214, 215], scalar, "i"),
        DispatchIndex | DispatchDimensions | HitKind => return None,
    };
    Some(codes.map(|code| reads(code, class, overload).since(5)))
}

/// The `i8` arguments that follow the operands of `op`: which variant it is, then whether it is unsigned.
pub fn variant_arguments(op: Op) -> &'static [u8] {
    use Reduction::*;
    match op {
        Op::WaveReduce(And) | Op::QuadAny => &[0],
        Op::WaveReduce(Or) | Op::QuadAll => &[1],
        Op::WaveReduce(Xor) => &[2],
        Op::WaveMultiPrefix(Product) => &[4, 0],
        Op::WaveReduce(reduction) | Op::WavePrefix(reduction) | Op::WaveMultiPrefix(reduction) => {
            match reduction {
                Sum => &[0, 0],
                Product | And => &[1, 0],
                Min | Or => &[2, 0],
                Max | Xor => &[3, 0],
                UMin => &[2, 1],
                UMax => &[3, 1],
            }
        }
        Op::QuadSwap(direction) => std::slice::from_ref(&[0, 1, 2][direction as usize]),
        _ => &[],
    }
}
