//! Vulkan's built-in variables: which semantics they stand for, their types and their capabilities.

use midend::interface::{Element, Interpolation, Stage, SystemValue};
use midend::ir::Type;
use rspirv::spirv::{BuiltIn, Capability, StorageClass};

use super::writer::{Scalar, UINT, Writer};

/// The type of a built-in, for one vertex.
#[derive(Clone, Copy)]
pub struct Shape {
    pub scalar: Scalar,
    /// The length of its vectors.
    pub len: u8,
    pub outer: Outer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outer {
    None,
    Array(u32),
    Matrix(u32),
}

/// The built-in that an element is, if it needs no location.
pub fn of_element(element: &Element, stage: Stage, class: StorageClass) -> Option<BuiltIn> {
    use SystemValue::*;
    let is_pixel = stage == Stage::Pixel;
    // What the rasterizer consumes is ordinary data between the stages ahead of it.
    let meets_rasterizer = is_pixel || class == StorageClass::Output && stage != Stage::Hull;
    Some(match element.system_value {
        VertexId => BuiltIn::VertexIndex,
        InstanceId => BuiltIn::InstanceIndex,
        Position if is_pixel => BuiltIn::FragCoord,
        Position => BuiltIn::Position,
        RenderTargetArrayIndex if meets_rasterizer => BuiltIn::Layer,
        ViewportArrayIndex if meets_rasterizer => BuiltIn::ViewportIndex,
        ShadingRate if is_pixel => BuiltIn::ShadingRateKHR,
        ShadingRate if meets_rasterizer && stage != Stage::Domain => {
            BuiltIn::PrimitiveShadingRateKHR
        }
        ClipDistance => BuiltIn::ClipDistance,
        CullDistance => BuiltIn::CullDistance,
        PrimitiveId => BuiltIn::PrimitiveId,
        SampleIndex => BuiltIn::SampleId,
        IsFrontFace if is_pixel => BuiltIn::FrontFacing,
        Coverage => BuiltIn::SampleMask,
        Depth | DepthLessEqual | DepthGreaterEqual => BuiltIn::FragDepth,
        StencilRef => BuiltIn::FragStencilRefEXT,
        TessFactor => BuiltIn::TessLevelOuter,
        InsideTessFactor => BuiltIn::TessLevelInner,
        CullPrimitive => BuiltIn::CullPrimitiveEXT,
        Barycentrics => match element.interpolation {
            Interpolation::NoPerspective
            | Interpolation::NoPerspectiveCentroid
            | Interpolation::NoPerspectiveSample => BuiltIn::BaryCoordNoPerspKHR,
            _ => BuiltIn::BaryCoordKHR,
        },
        Arbitrary
        | Target
        | RenderTargetArrayIndex
        | ViewportArrayIndex
        | ShadingRate
        | IsFrontFace => return None,
        OutputControlPointId
        | DomainLocation
        | GsInstanceId
        | InnerCoverage
        | DispatchThreadId
        | GroupId
        | GroupIndex
        | GroupThreadId
        | ViewId
        | StartVertexLocation
        | StartInstanceLocation => unreachable!("an op reads this, and no element"),
    })
}

/// Whether `[[vk::builtin]]` may name it here.
pub fn is_available(built_in: BuiltIn, stage: Stage, class: StorageClass) -> bool {
    use Stage::*;
    let is_input = class == StorageClass::Input;
    match built_in {
        BuiltIn::PointSize if is_input => matches!(stage, Hull | Domain | Geometry),
        BuiltIn::PointSize => matches!(stage, Vertex | Hull | Domain | Geometry | Mesh),
        BuiltIn::HelperInvocation => is_input && stage == Pixel,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance => is_input && stage == Vertex,
        BuiltIn::DrawIndex => is_input && matches!(stage, Vertex | Mesh | Amplification),
        _ => is_input,
    }
}

/// The facts are those of "Built-In Variables" in the Vulkan specification. Distances are as many
/// as the signature says, so they are not here.
pub fn shape(built_in: BuiltIn) -> Shape {
    use BuiltIn::*;
    const FLOAT: Scalar = Scalar::plain(Type::F32);
    const BOOL: Scalar = Scalar::plain(Type::I1);
    let (scalar, len, outer) = match built_in {
        Position | FragCoord => (FLOAT, 4, Outer::None),
        TessCoord
        | BaryCoordKHR
        | BaryCoordNoPerspKHR
        | WorldRayOriginKHR
        | WorldRayDirectionKHR
        | ObjectRayOriginKHR
        | ObjectRayDirectionKHR => (FLOAT, 3, Outer::None),
        PointSize | FragDepth | RayTminKHR | RayTmaxKHR => (FLOAT, 1, Outer::None),
        TessLevelOuter => (FLOAT, 1, Outer::Array(4)),
        TessLevelInner => (FLOAT, 1, Outer::Array(2)),
        ObjectToWorldKHR | WorldToObjectKHR => (FLOAT, 3, Outer::Matrix(4)),
        FrontFacing | HelperInvocation | FullyCoveredEXT | CullPrimitiveEXT => {
            (BOOL, 1, Outer::None)
        }
        GlobalInvocationId
        | WorkgroupId
        | LocalInvocationId
        | LaunchIdKHR
        | LaunchSizeKHR
        | PrimitiveTriangleIndicesEXT => (UINT, 3, Outer::None),
        PrimitiveLineIndicesEXT => (UINT, 2, Outer::None),
        SampleMask => (UINT, 1, Outer::Array(1)),
        _ => (UINT, 1, Outer::None),
    };
    Shape { scalar, len, outer }
}

pub fn require_capabilities(w: &mut Writer, built_in: BuiltIn, stage: Stage) {
    use BuiltIn::*;
    let precedes_geometry = matches!(stage, Stage::Vertex | Stage::Domain);
    let capability = match built_in {
        ClipDistance => Capability::ClipDistance,
        CullDistance => Capability::CullDistance,
        Layer if precedes_geometry && w.version >= 5 => Capability::ShaderLayer,
        ViewportIndex if precedes_geometry && w.version >= 5 => Capability::ShaderViewportIndex,
        Layer | ViewportIndex if precedes_geometry => Capability::ShaderViewportIndexLayerEXT,
        Layer | PrimitiveId if stage == Stage::Pixel => Capability::Geometry,
        ViewportIndex if stage != Stage::Mesh => Capability::MultiViewport,
        PointSize if stage == Stage::Geometry => Capability::GeometryPointSize,
        PointSize if matches!(stage, Stage::Hull | Stage::Domain) => {
            Capability::TessellationPointSize
        }
        SampleId => Capability::SampleRateShading,
        FragStencilRefEXT => Capability::StencilExportEXT,
        FullyCoveredEXT => Capability::FragmentFullyCoveredEXT,
        BaryCoordKHR | BaryCoordNoPerspKHR => Capability::FragmentBarycentricKHR,
        ShadingRateKHR | PrimitiveShadingRateKHR => Capability::FragmentShadingRateKHR,
        BaseVertex | BaseInstance | DrawIndex => Capability::DrawParameters,
        DeviceIndex => Capability::DeviceGroup,
        ViewIndex => Capability::MultiView,
        SubgroupSize | SubgroupLocalInvocationId => Capability::GroupNonUniform,
        RayGeometryIndexKHR => Capability::RayTracingKHR,
        _ => return,
    };
    w.require(capability);
}

/// Whether it may change while the shader runs, and so must be loaded at each use.
pub fn is_volatile(built_in: BuiltIn, stage: Stage, version: u8) -> bool {
    match built_in {
        // VUID-StandaloneSpirv-VulkanMemoryModel-04678.
        BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => stage.is_ray_tracing(),
        BuiltIn::RayTmaxKHR => stage == Stage::Intersection,
        BuiltIn::HelperInvocation => version >= 6,
        _ => false,
    }
}
