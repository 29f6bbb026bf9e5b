//! The semantics that the pipeline gives a meaning, and where it does.

use super::Stage;
use crate::target::Capability;

/// A point where values enter or leave a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SignaturePoint {
    VertexIn,
    VertexOut,
    /// Parameters of a patch constant function, other than patches.
    PatchFunctionIn,
    /// Parameters of a hull shader, other than its patch.
    HullIn,
    HullControlPointIn,
    HullControlPointOut,
    PatchConstantOut,
    /// Parameters of a domain shader, other than its patch.
    DomainIn,
    DomainControlPointIn,
    DomainOut,
    GeometryVertexIn,
    /// Parameters of a geometry shader, other than its vertices.
    GeometryIn,
    GeometryOut,
    PixelIn,
    PixelOut,
    ComputeIn,
    MeshIn,
    MeshVertexOut,
    MeshPrimitiveOut,
    AmplificationIn,
}

impl SignaturePoint {
    /// Those of a stage's inputs, its outputs, and its patch constants or primitives. `ComputeIn`
    /// stands for one that it lacks.
    pub fn of_stage(stage: Stage) -> [Self; 3] {
        use SignaturePoint::*;
        match stage {
            Stage::Vertex => [VertexIn, VertexOut, ComputeIn],
            Stage::Hull => [HullControlPointIn, HullControlPointOut, PatchConstantOut],
            Stage::Domain => [DomainControlPointIn, DomainOut, DomainIn],
            Stage::Geometry => [GeometryVertexIn, GeometryOut, ComputeIn],
            Stage::Pixel => [PixelIn, PixelOut, ComputeIn],
            Stage::Mesh => [MeshIn, MeshVertexOut, MeshPrimitiveOut],
            _ => [ComputeIn; 3],
        }
    }
}

/// How a semantic is treated at a [`SignaturePoint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is an error there.
    Unavailable,
    /// An element that the pipeline only passes along.
    Arbitrary,
    /// An element that the pipeline reads or writes.
    System,
    /// An element that the pipeline may make up, packed after all others in its row.
    Generated,
    /// No element: an op of its own reads it.
    Intrinsic,
    /// An element without a register.
    Unpacked,
    /// A render target, whose register is its index.
    Target,
    /// A tessellation factor, packed down the last column.
    TessFactor,
    /// An element without a register that only declares a use: an op of its own reads it.
    Shadow,
    /// A clip or cull distance.
    ClipCull,
}

macro_rules! system_values {
    ($($variant:ident $name:literal $(needs $capability:ident)? {
        $($role:ident: $($point:ident)+;)+
    })*) => {
        /// The meaning of a semantic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum SystemValue { $($variant),* }

        impl SystemValue {
            /// Every meaning.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its semantic, in the usual letter case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What a target must have for it.
            pub fn capability(self) -> Option<Capability> {
                match self {
                    $($(Self::$variant => Some(Capability::$capability),)?)*
                    _ => None,
                }
            }

            /// How it is treated at `point`.
            pub fn role(self, point: SignaturePoint) -> Role {
                match (self, point) {
                    $($((Self::$variant, $(SignaturePoint::$point)|+) => Role::$role,)+)*
                    _ => Role::Unavailable,
                }
            }
        }
    };
}

// Each semantic, and the points where it has each role. It is unavailable at all others. The facts
// are those of "Semantic Interpretations at each SignaturePoint" in DXC's `docs/DXIL.rst`.
system_values! {
    Arbitrary "" {
        Arbitrary: VertexIn VertexOut HullControlPointIn HullControlPointOut PatchConstantOut
            DomainIn DomainControlPointIn DomainOut GeometryVertexIn GeometryOut PixelIn
            MeshVertexOut MeshPrimitiveOut;
    }
    VertexId "SV_VertexID" { System: VertexIn; }
    InstanceId "SV_InstanceID" {
        System: VertexIn;
        Arbitrary: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn;
    }
    Position "SV_Position" {
        System: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshVertexOut;
        Arbitrary: VertexIn PatchConstantOut DomainIn;
    }
    RenderTargetArrayIndex "SV_RenderTargetArrayIndex" {
        System: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshPrimitiveOut;
        Arbitrary: VertexIn PatchConstantOut DomainIn;
    }
    ViewportArrayIndex "SV_ViewportArrayIndex" {
        System: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshPrimitiveOut;
        Arbitrary: VertexIn PatchConstantOut DomainIn;
    }
    ClipDistance "SV_ClipDistance" {
        ClipCull: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshVertexOut;
        Arbitrary: VertexIn PatchConstantOut DomainIn;
    }
    CullDistance "SV_CullDistance" {
        ClipCull: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshVertexOut;
        Arbitrary: VertexIn PatchConstantOut DomainIn;
    }
    OutputControlPointId "SV_OutputControlPointID" { Intrinsic: HullIn; }
    DomainLocation "SV_DomainLocation" { Intrinsic: DomainIn; }
    PrimitiveId "SV_PrimitiveID" {
        System: MeshPrimitiveOut;
        Generated: GeometryOut PixelIn;
        Intrinsic: PatchFunctionIn HullIn DomainIn;
        Shadow: GeometryIn;
    }
    GsInstanceId "SV_GSInstanceID" { Intrinsic: GeometryIn; }
    SampleIndex "SV_SampleIndex" { Shadow: PixelIn; }
    IsFrontFace "SV_IsFrontFace" { Generated: GeometryOut PixelIn; }
    Coverage "SV_Coverage" {
        Intrinsic: PixelIn;
        Unpacked: PixelOut;
    }
    InnerCoverage "SV_InnerCoverage" { Intrinsic: PixelIn; }
    Target "SV_Target" { Target: PixelOut; }
    Depth "SV_Depth" { Unpacked: PixelOut; }
    DepthLessEqual "SV_DepthLessEqual" { Unpacked: PixelOut; }
    DepthGreaterEqual "SV_DepthGreaterEqual" { Unpacked: PixelOut; }
    StencilRef "SV_StencilRef" { Unpacked: PixelOut; }
    DispatchThreadId "SV_DispatchThreadID" { Intrinsic: ComputeIn MeshIn AmplificationIn; }
    GroupId "SV_GroupID" { Intrinsic: ComputeIn MeshIn AmplificationIn; }
    GroupIndex "SV_GroupIndex" { Intrinsic: ComputeIn MeshIn AmplificationIn; }
    GroupThreadId "SV_GroupThreadID" { Intrinsic: ComputeIn MeshIn AmplificationIn; }
    TessFactor "SV_TessFactor" { TessFactor: PatchConstantOut DomainIn; }
    InsideTessFactor "SV_InsideTessFactor" { TessFactor: PatchConstantOut DomainIn; }
    ViewId "SV_ViewID" needs ViewId {
        Intrinsic: VertexIn PatchFunctionIn HullIn DomainIn GeometryIn PixelIn MeshIn;
    }
    Barycentrics "SV_Barycentrics" needs Barycentrics { Unpacked: PixelIn; }
    ShadingRate "SV_ShadingRate" needs ShadingRate {
        System: VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut
            GeometryVertexIn GeometryOut PixelIn MeshPrimitiveOut;
    }
    CullPrimitive "SV_CullPrimitive" {
        Intrinsic: PixelIn;
        Unpacked: MeshPrimitiveOut;
    }
    StartVertexLocation "SV_StartVertexLocation" needs DrawOffsets { Intrinsic: VertexIn; }
    StartInstanceLocation "SV_StartInstanceLocation" needs DrawOffsets { Intrinsic: VertexIn; }
}

impl SystemValue {
    /// The meaning of a semantic without its index, in any letter case. `None` for an unknown
    /// `SV_` name.
    pub fn from_name(name: &str) -> Option<SystemValue> {
        let prefix = name.get(..3).unwrap_or_default();
        if !prefix.eq_ignore_ascii_case("SV_") {
            return Some(SystemValue::Arbitrary);
        }
        let mut all = Self::ALL.iter().copied();
        all.find(|value| value.name().eq_ignore_ascii_case(name))
    }

    /// The names of all system values.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let named = Self::ALL.iter().filter(|&&value| value != Self::Arbitrary);
        named.map(|value| value.name())
    }
}
