//! Ray tracing: pipelines and queries.

use midend::interface::Stage::{
    self, AnyHit, Callable, ClosestHit, Intersection, Library, Miss, RayGeneration,
};
use midend::ir::Op;
use midend::ir::RayProperty::{self, *};

use super::{objects, rows};
use crate::hlsl::intrinsics::Lower::{self, Whole};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{IntrinsicOwner, Message, Rule, code};
use crate::hlsl::types::ObjectKind;

const QUERY: IntrinsicOwner = objects!(ObjectKind::RayQuery);

const HITS: &[Stage] = &[Intersection, AnyHit, ClosestHit, Library];
/// The stages that run on behalf of a ray.
const TRACED: &[Stage] = &[Intersection, AnyHit, ClosestHit, Miss, Library];
pub(super) const TRACERS: &[Stage] = &[RayGeneration, ClosestHit, Miss, Library];
const CALLERS: &[Stage] = &[RayGeneration, ClosestHit, Miss, Callable, Library];
const ALL: &[Stage] = &[
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Library,
];

const fn ray(property: RayProperty) -> Lower {
    Lower::RayProperty(Op::RayValue(property))
}

const fn candidate(property: RayProperty) -> Lower {
    Lower::RayProperty(Op::RayQueryCandidate(property))
}

const fn committed(property: RayProperty) -> Lower {
    Lower::RayProperty(Op::RayQueryCommitted(property))
}

rows! {
    "TraceRay" Pipeline: (SCENE, UINT, UINT, UINT, UINT, UINT, RAY, inout(STRUCT)) -> VOID
        => Lower::Send(Message::TraceRay), since(3), only(TRACERS), rule(Rule::RayPayload);
    "CallShader" Pipeline: (UINT, inout(STRUCT)) -> VOID
        => Lower::Send(Message::CallShader), since(3), only(CALLERS);
    "ReportHit" Pipeline: (FLOAT, UINT, STRUCT) -> BOOL
        => Lower::Send(Message::ReportHit), since(3), only(&[Intersection, Library]);
    "AcceptHitAndEndSearch" Pipeline: () -> VOID
        => Whole(|b, _| code::end_shader(b, Op::AcceptHitAndEndSearch)), since(3), only(&[AnyHit]);
    "IgnoreHit" Pipeline: () -> VOID
        => Whole(|b, _| code::end_shader(b, Op::IgnoreHit)), since(3), only(&[AnyHit]);

    // The system values of a ray-tracing pipeline.
    "DispatchRaysIndex" Pipeline: () -> UINT3 => ray(DispatchIndex), since(3), only(ALL);
    "DispatchRaysDimensions" Pipeline: () -> UINT3 => ray(DispatchDimensions), since(3), only(ALL);
    "RayFlags" Pipeline: () -> UINT => ray(Flags), since(3), only(TRACED);
    "RayTMin" Pipeline: () -> FLOAT => ray(TMin), since(3), only(TRACED);
    "RayTCurrent" Pipeline: () -> FLOAT => ray(RayProperty::T), since(3), only(TRACED);
    "WorldRayOrigin" Pipeline: () -> FLOAT3 => ray(WorldOrigin), since(3), only(TRACED);
    "WorldRayDirection" Pipeline: () -> FLOAT3 => ray(WorldDirection), since(3), only(TRACED);
    "ObjectRayOrigin" Pipeline: () -> FLOAT3 => ray(ObjectOrigin), since(3), only(HITS);
    "ObjectRayDirection" Pipeline: () -> FLOAT3 => ray(ObjectDirection), since(3), only(HITS);
    "ObjectToWorld" Pipeline: () -> FLOAT3X4 => ray(ObjectToWorld), since(3), only(HITS);
    "ObjectToWorld3x4" Pipeline: () -> FLOAT3X4 => ray(ObjectToWorld), since(3), only(HITS);
    "ObjectToWorld4x3" Pipeline: () -> FLOAT4X3 => ray(ObjectToWorld), since(3), only(HITS);
    "WorldToObject" Pipeline: () -> FLOAT3X4 => ray(WorldToObject), since(3), only(HITS);
    "WorldToObject3x4" Pipeline: () -> FLOAT3X4 => ray(WorldToObject), since(3), only(HITS);
    "WorldToObject4x3" Pipeline: () -> FLOAT4X3 => ray(WorldToObject), since(3), only(HITS);
    "InstanceID" Pipeline: () -> UINT => ray(InstanceId), since(3), only(HITS);
    "InstanceIndex" Pipeline: () -> UINT => ray(InstanceIndex), since(3), only(HITS);
    "PrimitiveIndex" Pipeline: () -> UINT => ray(PrimitiveIndex), since(3), only(HITS);
    "HitKind" Pipeline: () -> UINT => ray(HitKind), since(3), only(HITS);
    "GeometryIndex" Pipeline: () -> UINT => ray(GeometryIndex), since(5), only(HITS);

    // Ray queries.
    QUERY."TraceRayInline" Pipeline: (SCENE, UINT, UINT, RAY) -> VOID
        => Lower::Op(Op::RayQueryTrace), since(5);
    QUERY."Proceed" Pipeline: () -> BOOL => Lower::Op(Op::RayQueryProceed), since(5);
    QUERY."Abort" Pipeline: () -> VOID => Lower::Op(Op::RayQueryAbort), since(5);
    QUERY."CommitNonOpaqueTriangleHit" Pipeline: () -> VOID
        => Lower::Op(Op::RayQueryCommitTriangle), since(5);
    QUERY."CommitProceduralPrimitiveHit" Pipeline: (FLOAT) -> VOID
        => Lower::Op(Op::RayQueryCommitProcedural), since(5);

    // What belongs to the whole ray is read by the candidate's op.
    QUERY."RayFlags" Pipeline: () -> UINT => candidate(Flags), since(5);
    QUERY."RayTMin" Pipeline: () -> FLOAT => candidate(TMin), since(5);
    QUERY."WorldRayOrigin" Pipeline: () -> FLOAT3 => candidate(WorldOrigin), since(5);
    QUERY."WorldRayDirection" Pipeline: () -> FLOAT3 => candidate(WorldDirection), since(5);

    QUERY."CandidateType" Pipeline: () -> UINT => candidate(Status), since(5);
    QUERY."CandidateTriangleRayT" Pipeline: () -> FLOAT => candidate(RayProperty::T), since(5);
    QUERY."CandidateProceduralPrimitiveNonOpaque" Pipeline: () -> BOOL
        => candidate(ProceduralNonOpaque), since(5);
    QUERY."CandidateTriangleFrontFace" Pipeline: () -> BOOL => candidate(FrontFace), since(5);
    QUERY."CandidateTriangleBarycentrics" Pipeline: () -> FLOAT2
        => candidate(Barycentrics), since(5);
    QUERY."CandidateInstanceID" Pipeline: () -> UINT => candidate(InstanceId), since(5);
    QUERY."CandidateInstanceIndex" Pipeline: () -> UINT => candidate(InstanceIndex), since(5);
    QUERY."CandidateInstanceContributionToHitGroupIndex" Pipeline: () -> UINT
        => candidate(InstanceContribution), since(5);
    QUERY."CandidateGeometryIndex" Pipeline: () -> UINT => candidate(GeometryIndex), since(5);
    QUERY."CandidatePrimitiveIndex" Pipeline: () -> UINT => candidate(PrimitiveIndex), since(5);
    QUERY."CandidateObjectRayOrigin" Pipeline: () -> FLOAT3 => candidate(ObjectOrigin), since(5);
    QUERY."CandidateObjectRayDirection" Pipeline: () -> FLOAT3
        => candidate(ObjectDirection), since(5);
    QUERY."CandidateObjectToWorld3x4" Pipeline: () -> FLOAT3X4
        => candidate(ObjectToWorld), since(5);
    QUERY."CandidateObjectToWorld4x3" Pipeline: () -> FLOAT4X3
        => candidate(ObjectToWorld), since(5);
    QUERY."CandidateWorldToObject3x4" Pipeline: () -> FLOAT3X4
        => candidate(WorldToObject), since(5);
    QUERY."CandidateWorldToObject4x3" Pipeline: () -> FLOAT4X3
        => candidate(WorldToObject), since(5);

    QUERY."CommittedStatus" Pipeline: () -> UINT => committed(Status), since(5);
    QUERY."CommittedRayT" Pipeline: () -> FLOAT => committed(RayProperty::T), since(5);
    QUERY."CommittedTriangleFrontFace" Pipeline: () -> BOOL => committed(FrontFace), since(5);
    QUERY."CommittedTriangleBarycentrics" Pipeline: () -> FLOAT2
        => committed(Barycentrics), since(5);
    QUERY."CommittedInstanceID" Pipeline: () -> UINT => committed(InstanceId), since(5);
    QUERY."CommittedInstanceIndex" Pipeline: () -> UINT => committed(InstanceIndex), since(5);
    QUERY."CommittedInstanceContributionToHitGroupIndex" Pipeline: () -> UINT
        => committed(InstanceContribution), since(5);
    QUERY."CommittedGeometryIndex" Pipeline: () -> UINT => committed(GeometryIndex), since(5);
    QUERY."CommittedPrimitiveIndex" Pipeline: () -> UINT => committed(PrimitiveIndex), since(5);
    QUERY."CommittedObjectRayOrigin" Pipeline: () -> FLOAT3 => committed(ObjectOrigin), since(5);
    QUERY."CommittedObjectRayDirection" Pipeline: () -> FLOAT3
        => committed(ObjectDirection), since(5);
    QUERY."CommittedObjectToWorld3x4" Pipeline: () -> FLOAT3X4
        => committed(ObjectToWorld), since(5);
    QUERY."CommittedObjectToWorld4x3" Pipeline: () -> FLOAT4X3
        => committed(ObjectToWorld), since(5);
    QUERY."CommittedWorldToObject3x4" Pipeline: () -> FLOAT3X4
        => committed(WorldToObject), since(5);
    QUERY."CommittedWorldToObject4x3" Pipeline: () -> FLOAT4X3
        => committed(WorldToObject), since(5);
}
