//! What belongs to one stage of the graphics pipeline.

use midend::interface::Stage;
use midend::ir::{Interpolant, Op, Values};

use super::{objects, rows};
use crate::hlsl::intrinsics::Lower::{self, Interpolate, Whole};
use crate::hlsl::intrinsics::TessFactors::{Isoline, Patch};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{Combine, IntrinsicOwner, Message, ParamType, Rule, code};
use crate::hlsl::types::ObjectKind::{LineStream, PointStream, TriangleStream};

const STREAMS: IntrinsicOwner = objects!(PointStream | LineStream | TriangleStream);

const PIXEL: &[Stage] = &[Stage::Pixel];
const GEOMETRY: &[Stage] = &[Stage::Geometry];
const HULL: &[Stage] = &[Stage::Hull];

rows! {
    // Pixels. The back end emulates `IsHelperLane` before model 6.6.
    "IsHelperLane" Pipeline: () -> BOOL => Lower::Op(Op::IsHelperLane);
    "clip" Pipeline: (each(Float)) -> VOID => Whole(code::clip), only(PIXEL);
    "EvaluateAttributeAtSample" Pipeline: Number(T, UINT) -> T
        => Interpolate(Interpolant::Sample), only(PIXEL);
    "EvaluateAttributeCentroid" Pipeline: Number(T) -> T
        => Interpolate(Interpolant::Centroid), only(PIXEL);
    "EvaluateAttributeSnapped" Pipeline: Number(T, vector(Int, 2)) -> T
        => Interpolate(Interpolant::Offset), only(PIXEL);
    "GetAttributeAtVertex" Pipeline: Number(T, UINT) -> T
        => Interpolate(Interpolant::Vertex), since(1), only(PIXEL);
    "GetRenderTargetSampleCount" Pipeline: () -> UINT
        => Lower::Op(Op::RenderTargetSampleCount), only(PIXEL);
    "GetRenderTargetSamplePosition" Pipeline: (INT) -> FLOAT2
        => Lower::Op(Op::RenderTargetSamplePosition), only(PIXEL);

    // Geometry.
    STREAMS."Append" Pipeline: (ELEMENT) -> VOID => Lower::EmitVertex, only(GEOMETRY);
    STREAMS."RestartStrip" Pipeline: () -> VOID => Lower::RestartStrip, only(GEOMETRY);

    // Tessellation.
    "Process2DQuadTessFactorsAvg" Pipeline:
        (FLOAT4, FLOAT2, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Average)), only(HULL);
    "Process2DQuadTessFactorsMax" Pipeline:
        (FLOAT4, FLOAT2, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Max)), only(HULL);
    "Process2DQuadTessFactorsMin" Pipeline:
        (FLOAT4, FLOAT2, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Min)), only(HULL);
    "ProcessQuadTessFactorsAvg" Pipeline:
        (FLOAT4, FLOAT, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Average)), only(HULL);
    "ProcessQuadTessFactorsMax" Pipeline:
        (FLOAT4, FLOAT, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Max)), only(HULL);
    "ProcessQuadTessFactorsMin" Pipeline:
        (FLOAT4, FLOAT, out(FLOAT4), out(FLOAT2), out(FLOAT2)) -> VOID
        => Lower::TessFactors(Patch(Combine::Min)), only(HULL);
    "ProcessTriTessFactorsAvg" Pipeline:
        (FLOAT3, FLOAT, out(FLOAT3), out(FLOAT), out(FLOAT)) -> VOID
        => Lower::TessFactors(Patch(Combine::Average)), only(HULL);
    "ProcessTriTessFactorsMax" Pipeline:
        (FLOAT3, FLOAT, out(FLOAT3), out(FLOAT), out(FLOAT)) -> VOID
        => Lower::TessFactors(Patch(Combine::Max)), only(HULL);
    "ProcessTriTessFactorsMin" Pipeline:
        (FLOAT3, FLOAT, out(FLOAT3), out(FLOAT), out(FLOAT)) -> VOID
        => Lower::TessFactors(Patch(Combine::Min)), only(HULL);
    "ProcessIsolineTessFactors" Pipeline: (FLOAT, FLOAT, out(FLOAT), out(FLOAT)) -> VOID
        => Lower::TessFactors(Isoline), only(HULL);

    // Meshes.
    "SetMeshOutputCounts" Pipeline: (UINT, UINT) -> VOID
        => Lower::Op(Op::SetMeshOutputCounts), since(5), only(&[Stage::Mesh]);
    "DispatchMesh" Pipeline: (UINT, UINT, UINT, STRUCT) -> VOID
        => Lower::Send(Message::DispatchMesh), since(5), only(&[Stage::Amplification]);

    // Debugging aids that DXIL lacks.
    "abort" Pipeline: () -> VOID => Lower::Unsupported;
    "printf" Pipeline: (param(ParamType::String)) -> VOID
        => Lower::Unsupported, rule(Rule::Variadic);
    "source_mark" Pipeline: () -> VOID => Whole(|_, _| Values::new());
}
