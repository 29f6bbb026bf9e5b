//! The table of methods on built-in objects.

use super::vocabulary::*;
use super::{Component, Extent, Param, Pattern, Scalar, Shape, Signature, builtins};
use crate::hlsl::types::{Access, Dimension, ObjectKind};

const ELEMENT: Param = param(Pattern::Element);
const TEXELS: Param = param(Pattern::Numeric(
    Component::Element,
    Extent::Fixed(Shape::Vector(4)),
));
const CHOSEN: Param = param(Pattern::Chosen);
const TEXTURE: Param = param(Pattern::SampledTexture);
const SAMPLER: Param = param(Pattern::Sampler);
const COMPARER: Param = param(Pattern::ComparisonSampler);
const AT: Param = sized(Float, Extent::Coordinate);
const AXES: Param = sized(Float, Extent::Axes);
const LOCATION: Param = sized(Int, Extent::Location);
const CORNER: Param = sized(Int, Extent::Offset);
const OFFSET: Param = opt(CORNER);
const CLAMP: Param = opt(FLOAT);
const STATUS: Param = opt(out(UINT));
const SIZE: Param = out(T1);
const UINT64: Param = scalar(Scalar::Uint64);

builtins! {
/// A method of a built-in object. Rows for one kind of object stay together: `overloads` takes ranges.
Method {
    Sample "Sample": (SAMPLER, AT, OFFSET, CLAMP, STATUS) -> ELEMENT;
    SampleBias "SampleBias": (SAMPLER, AT, FLOAT, OFFSET, CLAMP, STATUS) -> ELEMENT;
    SampleGrad "SampleGrad": (SAMPLER, AT, AXES, AXES, OFFSET, CLAMP, STATUS) -> ELEMENT;
    SampleLevel "SampleLevel": (SAMPLER, AT, FLOAT, OFFSET, STATUS) -> ELEMENT;
    SampleCmp "SampleCmp": (COMPARER, AT, FLOAT, OFFSET, CLAMP, STATUS) -> FLOAT;
    SampleCmpBias "SampleCmpBias": (COMPARER, AT, FLOAT, FLOAT, OFFSET, CLAMP, STATUS) -> FLOAT;
    SampleCmpGrad "SampleCmpGrad": (COMPARER, AT, FLOAT, AXES, AXES, OFFSET, CLAMP, STATUS) -> FLOAT;
    SampleCmpLevel "SampleCmpLevel": (COMPARER, AT, FLOAT, FLOAT, OFFSET, STATUS) -> FLOAT;
    SampleCmpLevelZero "SampleCmpLevelZero": (COMPARER, AT, FLOAT, OFFSET, STATUS) -> FLOAT;
    CalculateLevelOfDetail "CalculateLevelOfDetail"
    CalculateLevelOfDetailUnclamped "CalculateLevelOfDetailUnclamped":
        (param(Pattern::AnySampler), AXES) -> FLOAT;
    Gather "Gather" GatherRaw "GatherRaw": (SAMPLER, AT, OFFSET, STATUS) -> TEXELS;
    GatherRed "GatherRed" GatherGreen "GatherGreen" GatherBlue "GatherBlue" GatherAlpha "GatherAlpha":
        (SAMPLER, AT, OFFSET, STATUS) -> TEXELS,
        (SAMPLER, AT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS;
    GatherCmp "GatherCmp": (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS;
    GatherCmpRed "GatherCmpRed" GatherCmpGreen "GatherCmpGreen" GatherCmpBlue "GatherCmpBlue"
    GatherCmpAlpha "GatherCmpAlpha":
        (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS,
        (COMPARER, AT, FLOAT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS;
    GetSamplePosition "GetSamplePosition": (INT) -> FLOAT2;
    WriteSamplerFeedback "WriteSamplerFeedback": (TEXTURE, SAMPLER, AT, CLAMP) -> VOID;
    WriteSamplerFeedbackBias "WriteSamplerFeedbackBias": (TEXTURE, SAMPLER, AT, FLOAT, CLAMP) -> VOID;
    WriteSamplerFeedbackGrad "WriteSamplerFeedbackGrad": (TEXTURE, SAMPLER, AT, AXES, AXES, CLAMP) -> VOID;
    WriteSamplerFeedbackLevel "WriteSamplerFeedbackLevel": (TEXTURE, SAMPLER, AT, FLOAT) -> VOID;

    // `overloads` picks among these by the object.
    Load "Load":
        (LOCATION, OFFSET, STATUS) -> ELEMENT,
        (LOCATION, INT, OFFSET, STATUS) -> ELEMENT,
        (LOCATION, STATUS) -> ELEMENT,
        (LOCATION, INT, STATUS) -> ELEMENT,
        (UINT, STATUS) -> CHOSEN;
    GetDimensions "GetDimensions":
        Size(SIZE) -> VOID,
        Size(SIZE, SIZE) -> VOID,
        Size(SIZE, SIZE, SIZE) -> VOID,
        Size(SIZE, SIZE, SIZE, SIZE) -> VOID,
        Size(UINT, SIZE, SIZE) -> VOID,
        Size(UINT, SIZE, SIZE, SIZE) -> VOID,
        Size(UINT, SIZE, SIZE, SIZE, SIZE) -> VOID;

    // Byte-address buffers.
    Load2 "Load2": (UINT, STATUS) -> vector(Uint, 2);
    Load3 "Load3": (UINT, STATUS) -> UINT3;
    Load4 "Load4": (UINT, STATUS) -> UINT4;
    Store "Store": (UINT, CHOSEN) -> VOID;
    Store2 "Store2": (UINT, vector(Uint, 2)) -> VOID;
    Store3 "Store3": (UINT, UINT3) -> VOID;
    Store4 "Store4": (UINT, UINT4) -> VOID;
    InterlockedAdd "InterlockedAdd" InterlockedAnd "InterlockedAnd" InterlockedOr "InterlockedOr"
    InterlockedXor "InterlockedXor": (UINT, UINT, opt(out(UINT))) -> VOID;
    InterlockedMax "InterlockedMax" InterlockedMin "InterlockedMin":
        Integer32(UINT, T1, opt(out(UINT))) -> VOID;
    InterlockedExchange "InterlockedExchange": (UINT, UINT, out(UINT)) -> VOID;
    InterlockedCompareStore "InterlockedCompareStore": (UINT, UINT, UINT) -> VOID;
    InterlockedCompareExchange "InterlockedCompareExchange": (UINT, UINT, UINT, out(UINT)) -> VOID;
    InterlockedAdd64 "InterlockedAdd64" InterlockedAnd64 "InterlockedAnd64" InterlockedOr64 "InterlockedOr64"
    InterlockedXor64 "InterlockedXor64": (UINT, UINT64, opt(out(UINT64))) -> VOID;
    InterlockedMax64 "InterlockedMax64" InterlockedMin64 "InterlockedMin64":
        Integer64(UINT, T1, opt(out(UINT64))) -> VOID;
    InterlockedExchange64 "InterlockedExchange64": (UINT, UINT64, out(UINT64)) -> VOID;
    InterlockedCompareStore64 "InterlockedCompareStore64": (UINT, UINT64, UINT64) -> VOID;
    InterlockedCompareExchange64 "InterlockedCompareExchange64": (UINT, UINT64, UINT64, out(UINT64)) -> VOID;
    InterlockedExchangeFloat "InterlockedExchangeFloat": (UINT, FLOAT, out(FLOAT)) -> VOID;
    InterlockedCompareStoreFloatBitwise "InterlockedCompareStoreFloatBitwise": (UINT, FLOAT, FLOAT) -> VOID;
    InterlockedCompareExchangeFloatBitwise "InterlockedCompareExchangeFloatBitwise":
        (UINT, FLOAT, FLOAT, out(FLOAT)) -> VOID;

    // Counters and streams.
    IncrementCounter "IncrementCounter" DecrementCounter "DecrementCounter": () -> UINT;
    Consume "Consume": () -> ELEMENT;
    Append "Append": (ELEMENT) -> VOID;
    RestartStrip "RestartStrip": () -> VOID;

    // Ray queries.
    TraceRayInline "TraceRayInline": (SCENE, UINT, UINT, RAY) -> VOID;
    Abort "Abort" CommitNonOpaqueTriangleHit "CommitNonOpaqueTriangleHit": () -> VOID;
    CommitProceduralPrimitiveHit "CommitProceduralPrimitiveHit": (FLOAT) -> VOID;
    Proceed "Proceed" CandidateProceduralPrimitiveNonOpaque "CandidateProceduralPrimitiveNonOpaque"
    CandidateTriangleFrontFace "CandidateTriangleFrontFace"
    CommittedTriangleFrontFace "CommittedTriangleFrontFace": () -> BOOL;
    RayFlags "RayFlags" CandidateType "CandidateType" CommittedStatus "CommittedStatus"
    CandidateInstanceIndex "CandidateInstanceIndex" CommittedInstanceIndex "CommittedInstanceIndex"
    CandidateInstanceID "CandidateInstanceID" CommittedInstanceID "CommittedInstanceID"
    CandidateGeometryIndex "CandidateGeometryIndex" CommittedGeometryIndex "CommittedGeometryIndex"
    CandidatePrimitiveIndex "CandidatePrimitiveIndex" CommittedPrimitiveIndex "CommittedPrimitiveIndex"
    CandidateInstanceContributionToHitGroupIndex "CandidateInstanceContributionToHitGroupIndex"
    CommittedInstanceContributionToHitGroupIndex "CommittedInstanceContributionToHitGroupIndex": () -> UINT;
    RayTMin "RayTMin" CandidateTriangleRayT "CandidateTriangleRayT" CommittedRayT "CommittedRayT":
        () -> FLOAT;
    CandidateTriangleBarycentrics "CandidateTriangleBarycentrics"
    CommittedTriangleBarycentrics "CommittedTriangleBarycentrics": () -> FLOAT2;
    WorldRayOrigin "WorldRayOrigin" WorldRayDirection "WorldRayDirection"
    CandidateObjectRayOrigin "CandidateObjectRayOrigin" CommittedObjectRayOrigin "CommittedObjectRayOrigin"
    CandidateObjectRayDirection "CandidateObjectRayDirection"
    CommittedObjectRayDirection "CommittedObjectRayDirection": () -> FLOAT3;
    CandidateObjectToWorld3x4 "CandidateObjectToWorld3x4"
    CommittedObjectToWorld3x4 "CommittedObjectToWorld3x4"
    CandidateWorldToObject3x4 "CandidateWorldToObject3x4"
    CommittedWorldToObject3x4 "CommittedWorldToObject3x4": () -> FLOAT3X4;
    CandidateObjectToWorld4x3 "CandidateObjectToWorld4x3"
    CommittedObjectToWorld4x3 "CommittedObjectToWorld4x3"
    CandidateWorldToObject4x3 "CandidateWorldToObject4x3"
    CommittedWorldToObject4x3 "CommittedWorldToObject4x3": () -> FLOAT4X3;
}}

impl Method {
    fn is_among(self, first: Self, last: Self) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }

    /// The overloads that an object has; none if it lacks the method.
    pub fn overloads(self, object: ObjectKind) -> impl Iterator<Item = &'static Signature> + Clone {
        let mask = match self {
            Self::Load => load_overloads(object),
            Self::GetDimensions => size_overloads(object),
            _ if !self.belongs_to(object) => 0,
            _ if matches!(object, ObjectKind::Texture(dimension, _) if dimension.is_cube()) => 1,
            _ => u8::MAX,
        };
        self.signatures()
            .iter()
            .enumerate()
            .filter(move |(i, _)| mask >> i & 1 != 0)
            .map(|(_, row)| row)
    }

    fn belongs_to(self, object: ObjectKind) -> bool {
        use Method::*;
        match object {
            ObjectKind::Texture(dimension, _) if dimension.is_multisampled() => {
                self == GetSamplePosition
            }
            ObjectKind::Texture(dimension, Access::Read) => match dimension {
                Dimension::D3 if self.is_among(SampleCmp, SampleCmpLevelZero) => false,
                Dimension::D1 | Dimension::D1Array | Dimension::D3 => {
                    self.is_among(Sample, CalculateLevelOfDetailUnclamped)
                }
                _ => {
                    self.is_among(Sample, GatherCmpAlpha)
                        && !(self == GatherRaw && dimension.is_cube())
                }
            },
            ObjectKind::FeedbackTexture(_) => {
                self.is_among(WriteSamplerFeedback, WriteSamplerFeedbackLevel)
            }
            ObjectKind::ByteAddressBuffer(Access::Read) => self.is_among(Load2, Load4),
            ObjectKind::ByteAddressBuffer(_) => {
                self.is_among(Load2, InterlockedCompareExchangeFloatBitwise)
            }
            ObjectKind::StructuredBuffer(access) => {
                access != Access::Read && matches!(self, IncrementCounter | DecrementCounter)
            }
            ObjectKind::AppendBuffer => self == Append,
            ObjectKind::ConsumeBuffer => self == Consume,
            ObjectKind::PointStream | ObjectKind::LineStream | ObjectKind::TriangleStream => {
                matches!(self, Append | RestartStrip)
            }
            ObjectKind::RayQuery => self.is_among(TraceRayInline, CommittedWorldToObject4x3),
            _ => false,
        }
    }
}

/// A bit for each overload of `Load` that the object has.
fn load_overloads(object: ObjectKind) -> u8 {
    match object {
        ObjectKind::Texture(dimension, _) if dimension.is_cube() => 0,
        ObjectKind::Texture(dimension, Access::Read) => 1 << u8::from(dimension.is_multisampled()),
        ObjectKind::Texture(dimension, _) => 4 << u8::from(dimension.is_multisampled()),
        ObjectKind::Buffer(_) | ObjectKind::StructuredBuffer(_) => 4,
        ObjectKind::ByteAddressBuffer(_) => 16,
        _ => 0,
    }
}

/// A bit for each overload of `GetDimensions` that the object has.
fn size_overloads(object: ObjectKind) -> u8 {
    match object {
        ObjectKind::Texture(dimension, access) => {
            let sizes = dimension.coordinates() - u8::from(dimension.is_cube());
            match access {
                _ if dimension.is_multisampled() => 1 << sizes,
                Access::Read => 1 << (sizes - 1) | 8 << sizes,
                _ => 1 << (sizes - 1),
            }
        }
        ObjectKind::Buffer(_) | ObjectKind::ByteAddressBuffer(_) => 1,
        ObjectKind::StructuredBuffer(_) | ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer => 2,
        _ => 0,
    }
}
