//! The values that pass from one stage to the next, before they are packed into registers.

use super::Component;
use crate::source::Span;

/// One scalar, vector, matrix or array of them in a signature: `rows` registers of `columns` components.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// The semantic as written, without its index.
    pub semantic: String,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    /// What the pipeline takes it for: [`SystemValue::Arbitrary`] where it gives the semantic no meaning.
    pub system_value: SystemValue,
    /// The type of each column.
    pub component: Component,
    /// From 1 to 4.
    pub columns: u8,
    /// As declared. The back end fills in defaults, and clears it where nothing is interpolated.
    pub interpolation: Interpolation,
    /// The stream of a geometry shader's output.
    pub stream: u8,
    /// Its first row and column, where the source language fixes them. Then it does so for the whole signature.
    pub place: Option<(u32, u8)>,
    /// Its declaration.
    pub span: Span,
}

impl Element {
    /// An element of one row, for a semantic such as `TEXCOORD3` at `point`.
    pub fn new(
        semantic: &str,
        point: SignaturePoint,
        component: Component,
        columns: u8,
        span: Span,
    ) -> Self {
        let (name, index) = split_semantic(semantic);
        let system_value = SystemValue::from_name(name)
            .filter(|value| value.role(point) != Role::Arbitrary)
            .unwrap_or(SystemValue::Arbitrary);
        let semantic = name.to_owned();
        let indices = vec![index];
        let interpolation = Interpolation::Undefined;
        Self {
            semantic,
            indices,
            system_value,
            component,
            columns,
            interpolation,
            stream: 0,
            place: None,
            span,
        }
    }

    /// The number of registers.
    pub fn rows(&self) -> u32 {
        self.indices.len() as u32
    }
}

/// Splits `TEXCOORD3` into `TEXCOORD` and 3. Without digits the index is 0; one that is too large saturates.
pub fn split_semantic(semantic: &str) -> (&str, u32) {
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &semantic[name.len()..];
    (
        name,
        if digits.is_empty() {
            0
        } else {
            digits.parse().unwrap_or(u32::MAX)
        },
    )
}

/// How a pixel shader's input varies across a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Interpolation {
    Undefined = 0,
    Constant,
    Linear,
    Centroid,
    NoPerspective,
    NoPerspectiveCentroid,
    Sample,
    NoPerspectiveSample,
}

/// A place where values enter or leave a stage.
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
    ($($variant:ident, $name:literal, $model:literal, $roles:literal;)*) => {
        /// The meaning of a semantic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum SystemValue { $($variant),* }

        const SYSTEM_VALUES: &[(SystemValue, &str, u8, &str)] =
            &[$((SystemValue::$variant, $name, $model, $roles)),*];
    };
}

// The semantic, the first model 6.x with it, and its role at each signature point, grouped by stage:
//                                                           vs hs    ds  gs  ps cs ms as
system_values! {
    Arbitrary,              "",                          0, "aa ..aaa aaa a.a a. . .aa .";
    VertexId,               "SV_VertexID",               0, "S. ..... ... ... .. . ... .";
    InstanceId,             "SV_InstanceID",             0, "Sa ..aa. .aa a.a a. . ... .";
    Position,               "SV_Position",               0, "aS ..SSa aSS S.S S. . .S. .";
    RenderTargetArrayIndex, "SV_RenderTargetArrayIndex", 0, "aS ..SSa aSS S.S S. . ..S .";
    ViewportArrayIndex,     "SV_ViewportArrayIndex",     0, "aS ..SSa aSS S.S S. . ..S .";
    ClipDistance,           "SV_ClipDistance",           0, "aC ..CCa aCC C.C C. . .C. .";
    CullDistance,           "SV_CullDistance",           0, "aC ..CCa aCC C.C C. . .C. .";
    OutputControlPointId,   "SV_OutputControlPointID",   0, ".. .o... ... ... .. . ... .";
    DomainLocation,         "SV_DomainLocation",         0, ".. ..... o.. ... .. . ... .";
    PrimitiveId,            "SV_PrimitiveID",            0, ".. oo... o.. .WG G. . ..S .";
    GsInstanceId,           "SV_GSInstanceID",           0, ".. ..... ... .o. .. . ... .";
    SampleIndex,            "SV_SampleIndex",            0, ".. ..... ... ... W. . ... .";
    IsFrontFace,            "SV_IsFrontFace",            0, ".. ..... ... ..G G. . ... .";
    Coverage,               "SV_Coverage",               0, ".. ..... ... ... oU . ... .";
    InnerCoverage,          "SV_InnerCoverage",          0, ".. ..... ... ... o. . ... .";
    Target,                 "SV_Target",                 0, ".. ..... ... ... .T . ... .";
    Depth,                  "SV_Depth",                  0, ".. ..... ... ... .U . ... .";
    DepthLessEqual,         "SV_DepthLessEqual",         0, ".. ..... ... ... .U . ... .";
    DepthGreaterEqual,      "SV_DepthGreaterEqual",      0, ".. ..... ... ... .U . ... .";
    StencilRef,             "SV_StencilRef",             0, ".. ..... ... ... .U . ... .";
    DispatchThreadId,       "SV_DispatchThreadID",       0, ".. ..... ... ... .. o o.. o";
    GroupId,                "SV_GroupID",                0, ".. ..... ... ... .. o o.. o";
    GroupIndex,             "SV_GroupIndex",             0, ".. ..... ... ... .. o o.. o";
    GroupThreadId,          "SV_GroupThreadID",          0, ".. ..... ... ... .. o o.. o";
    TessFactor,             "SV_TessFactor",             0, ".. ....F F.. ... .. . ... .";
    InsideTessFactor,       "SV_InsideTessFactor",       0, ".. ....F F.. ... .. . ... .";
    ViewId,                 "SV_ViewID",                 1, "o. oo... o.. .o. o. . o.. .";
    Barycentrics,           "SV_Barycentrics",           1, ".. ..... ... ... U. . ... .";
    ShadingRate,            "SV_ShadingRate",            4, ".S ..SS. .SS S.S S. . ..S .";
    CullPrimitive,          "SV_CullPrimitive",          0, ".. ..... ... ... o. . ..U .";
    StartVertexLocation,    "SV_StartVertexLocation",    8, "o. ..... ... ... .. . ... .";
    StartInstanceLocation,  "SV_StartInstanceLocation",  8, "o. ..... ... ... .. . ... .";
}

impl SystemValue {
    /// The meaning of a semantic without its index, in any letter case. `None` for an unknown `SV_` name.
    pub fn from_name(name: &str) -> Option<SystemValue> {
        if !name
            .get(..3)
            .is_some_and(|prefix| prefix.eq_ignore_ascii_case("SV_"))
        {
            return Some(SystemValue::Arbitrary);
        }
        SYSTEM_VALUES
            .iter()
            .find(|row| row.1.eq_ignore_ascii_case(name))
            .map(|row| row.0)
    }

    /// The names of all system values.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SYSTEM_VALUES[1..].iter().map(|row| row.1)
    }

    /// Its semantic, in the usual letter case.
    pub fn name(self) -> &'static str {
        SYSTEM_VALUES[self as usize].1
    }

    /// The `x` of the first shader model 6.x that has it.
    pub fn first_model(self) -> u8 {
        SYSTEM_VALUES[self as usize].2
    }

    /// How it is treated at `point`.
    pub fn role(self, point: SignaturePoint) -> Role {
        match SYSTEM_VALUES[self as usize]
            .3
            .bytes()
            .filter(|&letter| letter != b' ')
            .nth(point as usize)
        {
            Some(b'a') => Role::Arbitrary,
            Some(b'S') => Role::System,
            Some(b'G') => Role::Generated,
            Some(b'o') => Role::Intrinsic,
            Some(b'U') => Role::Unpacked,
            Some(b'T') => Role::Target,
            Some(b'F') => Role::TessFactor,
            Some(b'W') => Role::Shadow,
            Some(b'C') => Role::ClipCull,
            _ => Role::Unavailable,
        }
    }
}
