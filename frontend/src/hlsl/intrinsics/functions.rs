//! The table of intrinsic functions.

use super::vocabulary::*;
use super::{Extent, Param, Pattern, Scalar, builtins};

const ATOMIC: Param = param(Pattern::Atomic);
const STRUCT: Param = param(Pattern::AnyStruct);
const UINTN: Param = sized(Uint, Extent::GenericVector);

builtins! {
/// A built-in function.
Intrinsic {
    Acos "acos" Asin "asin" Atan "atan" Ceil "ceil" Cos "cos" Cosh "cosh" Degrees "degrees" Exp "exp"
    Exp2 "exp2" Floor "floor" Frac "frac" Log "log" Log10 "log10" Log2 "log2" Radians "radians" Round "round"
    Rsqrt "rsqrt" Sin "sin" Sinh "sinh" Sqrt "sqrt" Tan "tan" Tanh "tanh" Trunc "trunc": Real(T) -> T;
    Ddx "ddx" DdxCoarse "ddx_coarse" DdxFine "ddx_fine" Ddy "ddy" DdyCoarse "ddy_coarse" DdyFine "ddy_fine"
    Fwidth "fwidth": Real(T) -> T;
    Atan2 "atan2" Fmod "fmod" Ldexp "ldexp" Pow "pow" Step "step": Real(T, T) -> T;
    Lerp "lerp" SmoothStep "smoothstep": Real(T, T, T) -> T;
    IsFinite "isfinite" IsInf "isinf" IsNan "isnan" IsNormal "isnormal": Real(T) -> BOOLS;
    Modf "modf": Real(T, out(T)) -> T;
    SinCos "sincos": Real(T, out(T), out(T)) -> VOID;
    Frexp "frexp": (each(Float), out(each(Float))) -> each(Float);
    Rcp "rcp" Saturate "saturate": AnyFloat(T) -> T;
    Fma "fma": ExactDouble(T, T, T) -> T;
    Abs "abs": Number(T) -> T;
    Sign "sign": Number(T) -> each(Int);
    Max "max" Min "min": Number(T, T) -> T;
    Clamp "clamp" Mad "mad": Number(T, T, T) -> T;
    All "all" Any "any": (T) -> BOOL;
    And "and" Or "or": (BOOLS, BOOLS) -> BOOLS;
    // A checked call of `select` is a `Select` expression.
    Select "select": (BOOLS, T, T) -> T;

    // Geometry. The checker gives the last three their shapes: `mul` keeps each operand's own.
    Length "length": Real(TN) -> T1;
    Normalize "normalize": Real(TN) -> TN;
    Distance "distance": Real(TN, TN) -> T1;
    Dot "dot": Number(TN, TN) -> T1;
    Cross "cross": Real(T3, T3) -> T3;
    Reflect "reflect": Real(TN, TN) -> TN;
    Refract "refract": Real(TN, TN, T1) -> TN;
    FaceForward "faceforward": Real(TN, TN, TN) -> TN;
    Dst "dst": Number(T4, T4) -> T4;
    Lit "lit": Real(T1, T1, T1) -> T4;
    Mul "mul": Number(T, T) -> T;
    Determinant "determinant": Real(T) -> T1;
    Transpose "transpose": (T) -> T;

    // Bits and packed data.
    CountBits "countbits" FirstBitHigh "firstbithigh" FirstBitLow "firstbitlow": Integer(T) -> each(Uint);
    ReverseBits "reversebits": Integer(T) -> T;
    AsFloat "asfloat": Exact32(T) -> each(Float);
    AsInt "asint": Exact32(T) -> each(Int);
    AsUint "asuint":
        Exact32(T) -> each(Uint),
        (each(Scalar::Double), out(each(Uint)), out(each(Uint))) -> VOID;
    AsDouble "asdouble": (each(Uint), each(Uint)) -> each(Scalar::Double);
    AsFloat16 "asfloat16": Exact16(T) -> each(Float16);
    AsInt16 "asint16": Exact16(T) -> each(Int16);
    AsUint16 "asuint16": Exact16(T) -> each(Uint16);
    F16ToF32 "f16tof32": (each(Uint)) -> each(Float);
    F32ToF16 "f32tof16": (each(Float)) -> each(Uint);
    ColorToUbyte4 "D3DCOLORtoUBYTE4": (FLOAT4) -> vector(Int, 4);
    Msad4 "msad4": (UINT, vector(Uint, 2), UINT4) -> UINT4;
    AddUint64 "AddUint64": (UINTN, UINTN) -> UINTN;
    Dot4AddU8Packed "dot4add_u8packed": (UINT, UINT, UINT) -> UINT;
    Dot4AddI8Packed "dot4add_i8packed": (UINT, UINT, INT) -> INT;
    Dot2Add "dot2add": (vector(Float16, 2), vector(Float16, 2), FLOAT) -> FLOAT;
    UnpackS8s16 "unpack_s8s16": (scalar(Scalar::PackedInt8)) -> vector(Int16, 4);
    UnpackU8u16 "unpack_u8u16": (scalar(Scalar::PackedUint8)) -> vector(Uint16, 4);
    UnpackS8s32 "unpack_s8s32": (scalar(Scalar::PackedInt8)) -> vector(Int, 4);
    UnpackU8u32 "unpack_u8u32": (scalar(Scalar::PackedUint8)) -> UINT4;
    PackS8 "pack_s8": Integer16Or32(T4) -> scalar(Scalar::PackedInt8);
    PackU8 "pack_u8": Integer16Or32(T4) -> scalar(Scalar::PackedUint8);
    PackClampS8 "pack_clamp_s8": ExactSigned16Or32(T4) -> scalar(Scalar::PackedInt8);
    PackClampU8 "pack_clamp_u8": ExactSigned16Or32(T4) -> scalar(Scalar::PackedUint8);

    // Memory.
    AllMemoryBarrier "AllMemoryBarrier" AllMemoryBarrierWithGroupSync "AllMemoryBarrierWithGroupSync"
    DeviceMemoryBarrier "DeviceMemoryBarrier"
    DeviceMemoryBarrierWithGroupSync "DeviceMemoryBarrierWithGroupSync"
    GroupMemoryBarrier "GroupMemoryBarrier" GroupMemoryBarrierWithGroupSync "GroupMemoryBarrierWithGroupSync":
        () -> VOID;
    Barrier "Barrier":
        (UINT, UINT) -> VOID,
        (param(Pattern::WritableResource), UINT) -> VOID;
    InterlockedAdd "InterlockedAdd" InterlockedAnd "InterlockedAnd" InterlockedMax "InterlockedMax"
    InterlockedMin "InterlockedMin" InterlockedOr "InterlockedOr" InterlockedXor "InterlockedXor":
        Integer(ATOMIC, T1, opt(out(T1))) -> VOID;
    InterlockedExchange "InterlockedExchange": Number(ATOMIC, T1, out(T1)) -> VOID;
    InterlockedCompareStore "InterlockedCompareStore": Integer(ATOMIC, T1, T1) -> VOID;
    InterlockedCompareExchange "InterlockedCompareExchange": Integer(ATOMIC, T1, T1, out(T1)) -> VOID;
    InterlockedCompareStoreFloatBitwise "InterlockedCompareStoreFloatBitwise": Real(ATOMIC, T1, T1) -> VOID;
    InterlockedCompareExchangeFloatBitwise "InterlockedCompareExchangeFloatBitwise":
        Real(ATOMIC, T1, T1, out(T1)) -> VOID;
    CheckAccessFullyMapped "CheckAccessFullyMapped": ExactUnsigned(T1) -> BOOL;
    NonUniformResourceIndex "NonUniformResourceIndex": (T) -> T;

    // Waves and quads.
    WaveIsFirstLane "WaveIsFirstLane" IsHelperLane "IsHelperLane": () -> BOOL;
    WaveGetLaneCount "WaveGetLaneCount" WaveGetLaneIndex "WaveGetLaneIndex": () -> UINT;
    WaveActiveAllTrue "WaveActiveAllTrue" WaveActiveAnyTrue "WaveActiveAnyTrue" QuadAll "QuadAll"
    QuadAny "QuadAny": (BOOL) -> BOOL;
    WaveActiveAllEqual "WaveActiveAllEqual": (T) -> BOOLS;
    WaveActiveBallot "WaveActiveBallot": (BOOL) -> UINT4;
    WaveActiveCountBits "WaveActiveCountBits" WavePrefixCountBits "WavePrefixCountBits": (BOOL) -> UINT;
    WaveReadLaneAt "WaveReadLaneAt": (T, UINT) -> T;
    WaveReadLaneFirst "WaveReadLaneFirst": (T) -> T;
    WaveActiveMax "WaveActiveMax" WaveActiveMin "WaveActiveMin" WaveActiveProduct "WaveActiveProduct"
    WaveActiveSum "WaveActiveSum" WavePrefixProduct "WavePrefixProduct" WavePrefixSum "WavePrefixSum":
        Number(T) -> T;
    WaveActiveBitAnd "WaveActiveBitAnd" WaveActiveBitOr "WaveActiveBitOr" WaveActiveBitXor "WaveActiveBitXor":
        ExactUnsigned(T) -> T;
    WaveMatch "WaveMatch": Number(T) -> UINT4;
    WaveMultiPrefixBitAnd "WaveMultiPrefixBitAnd" WaveMultiPrefixBitOr "WaveMultiPrefixBitOr"
    WaveMultiPrefixBitXor "WaveMultiPrefixBitXor": Integer(T, UINT4) -> T;
    WaveMultiPrefixProduct "WaveMultiPrefixProduct" WaveMultiPrefixSum "WaveMultiPrefixSum":
        Number(T, UINT4) -> T;
    WaveMultiPrefixCountBits "WaveMultiPrefixCountBits": (BOOL, UINT4) -> UINT;
    QuadReadAcrossDiagonal "QuadReadAcrossDiagonal" QuadReadAcrossX "QuadReadAcrossX"
    QuadReadAcrossY "QuadReadAcrossY": Number(T) -> T;
    QuadReadLaneAt "QuadReadLaneAt": Number(T, UINT) -> T;

    // Pixels.
    Clip "clip": (each(Float)) -> VOID;
    EvaluateAttributeAtSample "EvaluateAttributeAtSample" GetAttributeAtVertex "GetAttributeAtVertex":
        Number(T, UINT) -> T;
    EvaluateAttributeCentroid "EvaluateAttributeCentroid": Number(T) -> T;
    EvaluateAttributeSnapped "EvaluateAttributeSnapped": Number(T, vector(Int, 2)) -> T;
    GetRenderTargetSampleCount "GetRenderTargetSampleCount": () -> UINT;
    GetRenderTargetSamplePosition "GetRenderTargetSamplePosition": (INT) -> FLOAT2;

    // Tessellation and meshes.
    Process2DQuadTessFactorsAvg "Process2DQuadTessFactorsAvg"
    Process2DQuadTessFactorsMax "Process2DQuadTessFactorsMax"
    Process2DQuadTessFactorsMin "Process2DQuadTessFactorsMin":
        (FLOAT4, FLOAT2, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID;
    ProcessQuadTessFactorsAvg "ProcessQuadTessFactorsAvg"
    ProcessQuadTessFactorsMax "ProcessQuadTessFactorsMax"
    ProcessQuadTessFactorsMin "ProcessQuadTessFactorsMin":
        (FLOAT4, FLOAT, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID;
    ProcessTriTessFactorsAvg "ProcessTriTessFactorsAvg" ProcessTriTessFactorsMax "ProcessTriTessFactorsMax"
    ProcessTriTessFactorsMin "ProcessTriTessFactorsMin":
        (FLOAT3, FLOAT, out(FLOAT3), out(FLOAT), out(FLOAT)) -> VOID;
    ProcessIsolineTessFactors "ProcessIsolineTessFactors": (FLOAT, FLOAT, out(FLOAT), out(FLOAT)) -> VOID;
    SetMeshOutputCounts "SetMeshOutputCounts": (UINT, UINT) -> VOID;
    DispatchMesh "DispatchMesh": (UINT, UINT, UINT, STRUCT) -> VOID;

    // Ray tracing. A `RayDesc` is the struct of `Origin`, `TMin`, `Direction` and `TMax`.
    TraceRay "TraceRay": (SCENE, UINT, UINT, UINT, UINT, UINT, RAY, inout(STRUCT)) -> VOID;
    ReportHit "ReportHit": (FLOAT, UINT, STRUCT) -> BOOL;
    CallShader "CallShader": (UINT, inout(STRUCT)) -> VOID;
    AcceptHitAndEndSearch "AcceptHitAndEndSearch" IgnoreHit "IgnoreHit": () -> VOID;
    DispatchRaysDimensions "DispatchRaysDimensions" DispatchRaysIndex "DispatchRaysIndex": () -> UINT3;
    ObjectRayDirection "ObjectRayDirection" ObjectRayOrigin "ObjectRayOrigin"
    WorldRayDirection "WorldRayDirection" WorldRayOrigin "WorldRayOrigin": () -> FLOAT3;
    RayTCurrent "RayTCurrent" RayTMin "RayTMin": () -> FLOAT;
    GeometryIndex "GeometryIndex" HitKind "HitKind" InstanceID "InstanceID" InstanceIndex "InstanceIndex"
    PrimitiveIndex "PrimitiveIndex" RayFlags "RayFlags": () -> UINT;
    ObjectToWorld "ObjectToWorld" ObjectToWorld3x4 "ObjectToWorld3x4" WorldToObject "WorldToObject"
    WorldToObject3x4 "WorldToObject3x4": () -> FLOAT3X4;
    ObjectToWorld4x3 "ObjectToWorld4x3" WorldToObject4x3 "WorldToObject4x3": () -> FLOAT4X3;

    // Debugging aids that DXIL lacks. Any arguments may follow the format of `printf`.
    Abort "abort" SourceMark "source_mark": () -> VOID;
    Printf "printf": (param(Pattern::String)) -> VOID;
}}
