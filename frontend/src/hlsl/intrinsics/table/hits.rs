//! Hit objects, and the reordering of lanes by them.

use midend::interface::Stage::{self, Library, RayGeneration};
use midend::ir::RayProperty::{self, *};
use midend::ir::{Builder, Op, Values};

use super::rays::TRACERS;
use super::{objects, rows};
use crate::hlsl::intrinsics::Lower::{self, Whole};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{InArguments, IntrinsicOwner, Message, Rule};
use crate::hlsl::types::ObjectKind;

const HIT: IntrinsicOwner = objects!(ObjectKind::HitObject);
const REORDERERS: &[Stage] = &[RayGeneration, Library];

const fn read(property: RayProperty) -> Lower {
    Lower::RayProperty(Op::HitValue(property))
}

fn reorder_by_hit(b: &mut Builder, inputs: &InArguments) -> Values {
    let zero = b.i32(0);
    b.emit(Op::Reorder, &[inputs[0][0], zero, zero])
}

fn reorder_by_hint(b: &mut Builder, inputs: &InArguments) -> Values {
    let nothing = b.op(Op::HitNothing, &[]);
    b.emit(Op::Reorder, &[nothing, inputs[0][0], inputs[1][0]])
}

rows! {
    "dx::MaybeReorderThread" Pipeline: (HIT_OBJECT) -> VOID
        => Whole(reorder_by_hit), since(9), only(REORDERERS);
    "dx::MaybeReorderThread" Pipeline: (UINT, UINT) -> VOID
        => Whole(reorder_by_hint), since(9), only(REORDERERS);
    "dx::MaybeReorderThread" Pipeline: (HIT_OBJECT, UINT, UINT) -> VOID
        => Lower::Op(Op::Reorder), since(9), only(REORDERERS);

    "dx::HitObject::MakeNop" Pipeline: () -> HIT_OBJECT
        => Lower::Op(Op::HitNothing), since(9), only(TRACERS);
    "dx::HitObject::MakeMiss" Pipeline: (UINT, UINT, RAY) -> HIT_OBJECT
        => Lower::Op(Op::HitMiss), since(9), only(TRACERS);
    "dx::HitObject::FromRayQuery" Pipeline: (RAY_QUERY) -> HIT_OBJECT
        => Lower::Op(Op::HitFromQuery), since(9), only(TRACERS);
    "dx::HitObject::FromRayQuery" Pipeline: (RAY_QUERY, UINT, STRUCT) -> HIT_OBJECT
        => Lower::Send(Message::AttributesToHit), since(9), only(TRACERS);
    "dx::HitObject::TraceRay" Pipeline:
        (SCENE, UINT, UINT, UINT, UINT, UINT, RAY, inout(STRUCT)) -> HIT_OBJECT
        => Lower::Send(Message::TraceToHit), since(9), only(TRACERS), rule(Rule::RayPayload);
    "dx::HitObject::Invoke" Pipeline: (HIT_OBJECT, inout(STRUCT)) -> VOID
        => Lower::Send(Message::InvokeHit), since(9), only(TRACERS), rule(Rule::RayPayload);

    HIT."GetAttributes" Pipeline: (out(STRUCT)) -> VOID
        => Lower::Send(Message::AttributesOfHit), since(9), only(TRACERS);
    HIT."SetShaderTableIndex" Pipeline: (UINT) -> VOID
        => Lower::ChangeObject(Op::HitWithShader), since(9), only(TRACERS),
        rule(Rule::ChangesObject);
    HIT."LoadLocalRootTableConstant" Pipeline: (UINT) -> UINT
        => Lower::Op(Op::HitRootConstant), since(9), only(TRACERS);
    HIT."IsHit" Pipeline: () -> BOOL => read(IsHit), since(9), only(TRACERS);
    HIT."IsMiss" Pipeline: () -> BOOL => read(IsMiss), since(9), only(TRACERS);
    HIT."IsNop" Pipeline: () -> BOOL => read(IsNothing), since(9), only(TRACERS);
    HIT."GetRayFlags" Pipeline: () -> UINT => read(Flags), since(9), only(TRACERS);
    HIT."GetRayTMin" Pipeline: () -> FLOAT => read(TMin), since(9), only(TRACERS);
    HIT."GetRayTCurrent" Pipeline: () -> FLOAT => read(RayProperty::T), since(9), only(TRACERS);
    HIT."GetWorldRayOrigin" Pipeline: () -> FLOAT3 => read(WorldOrigin), since(9), only(TRACERS);
    HIT."GetWorldRayDirection" Pipeline: () -> FLOAT3
        => read(WorldDirection), since(9), only(TRACERS);
    HIT."GetObjectRayOrigin" Pipeline: () -> FLOAT3 => read(ObjectOrigin), since(9), only(TRACERS);
    HIT."GetObjectRayDirection" Pipeline: () -> FLOAT3
        => read(ObjectDirection), since(9), only(TRACERS);
    HIT."GetObjectToWorld3x4" Pipeline: () -> FLOAT3X4
        => read(ObjectToWorld), since(9), only(TRACERS);
    HIT."GetObjectToWorld4x3" Pipeline: () -> FLOAT4X3
        => read(ObjectToWorld), since(9), only(TRACERS);
    HIT."GetWorldToObject3x4" Pipeline: () -> FLOAT3X4
        => read(WorldToObject), since(9), only(TRACERS);
    HIT."GetWorldToObject4x3" Pipeline: () -> FLOAT4X3
        => read(WorldToObject), since(9), only(TRACERS);
    HIT."GetGeometryIndex" Pipeline: () -> UINT => read(GeometryIndex), since(9), only(TRACERS);
    HIT."GetInstanceIndex" Pipeline: () -> UINT => read(InstanceIndex), since(9), only(TRACERS);
    HIT."GetInstanceID" Pipeline: () -> UINT => read(InstanceId), since(9), only(TRACERS);
    HIT."GetPrimitiveIndex" Pipeline: () -> UINT => read(PrimitiveIndex), since(9), only(TRACERS);
    HIT."GetHitKind" Pipeline: () -> UINT => read(HitKind), since(9), only(TRACERS);
    HIT."GetShaderTableIndex" Pipeline: () -> UINT => read(Shader), since(9), only(TRACERS);
}
