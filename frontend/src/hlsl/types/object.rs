//! The built-in object types: resources, samplers, patches and streams.

use self::Access::{RasterizerOrdered, Read, ReadWrite};
use self::Dimension::*;
use self::ObjectKind::*;
use super::TypeId;
use crate::hlsl::tree::Modifiers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D1Array,
    D2,
    D2Array,
    D2Ms,
    D2MsArray,
    D3,
    Cube,
    CubeArray,
}

impl Dimension {
    /// The axes of one image: the length of a gradient or an offset.
    pub fn axes(self) -> u16 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::D2Ms | Self::D2MsArray => 2,
            Self::D3 | Self::Cube | Self::CubeArray => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(
            self,
            Self::D1Array | Self::D2Array | Self::D2MsArray | Self::CubeArray
        )
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Ms | Self::D2MsArray)
    }

    /// The length of a coordinate: the axes and the layer.
    pub fn coordinates(self) -> u16 {
        self.axes() + u16::from(self.is_array())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    ReadWrite,
    RasterizerOrdered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Texture(Dimension, Access),
    Buffer(Access),
    StructuredBuffer(Access),
    ByteAddressBuffer(Access),
    AppendBuffer,
    ConsumeBuffer,
    ConstantBuffer,
    TextureBuffer,
    FeedbackTexture(Dimension),
    SubpassInput {
        is_multisampled: bool,
    },
    Sampler,
    ComparisonSampler,
    AccelerationStructure,
    RayQuery,
    HitObject,
    InputPatch,
    OutputPatch,
    PointStream,
    LineStream,
    TriangleStream,
    /// A type of the effects framework, such as `BlendState` or `texture`. Its variables are
    /// ignored.
    Effect,
}

impl ObjectKind {
    /// The letter of the registers that it binds to, if it is a resource.
    pub fn register_class(self) -> Option<u8> {
        match self {
            Texture(_, access)
            | Buffer(access)
            | StructuredBuffer(access)
            | ByteAddressBuffer(access) => Some(if access == Access::Read { b't' } else { b'u' }),
            AppendBuffer | ConsumeBuffer | FeedbackTexture(_) => Some(b'u'),
            TextureBuffer | AccelerationStructure | SubpassInput { .. } => Some(b't'),
            ConstantBuffer => Some(b'b'),
            Sampler | ComparisonSampler => Some(b's'),
            RayQuery | HitObject | InputPatch | OutputPatch | PointStream | LineStream
            | TriangleStream | Effect => None,
        }
    }

    /// Whether it binds to a register.
    pub fn is_resource(self) -> bool {
        self.register_class().is_some()
    }

    /// Whether it is an unordered access view.
    pub fn is_writable(self) -> bool {
        self.register_class() == Some(b'u')
    }

    pub fn has_counter(self) -> bool {
        matches!(
            self,
            StructuredBuffer(ReadWrite | RasterizerOrdered) | AppendBuffer | ConsumeBuffer
        )
    }

    pub fn is_sampler(self) -> bool {
        matches!(self, Sampler | ComparisonSampler)
    }

    pub fn is_patch(self) -> bool {
        matches!(self, InputPatch | OutputPatch)
    }

    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Texture(dimension, _) | FeedbackTexture(dimension) => Some(dimension),
            _ => None,
        }
    }
}

/// A built-in object type with its template arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    /// The element type, or `void`.
    pub element: TypeId,
    /// The sample count, patch size, ray flags or feedback type (0 for min-mip, 1 for region-used).
    pub count: u32,
    /// The second template argument of a ray query.
    pub query_flags: u8,
    /// `UNORM` or `SNORM`, as written on the element. For a call of a method, also the orientation
    /// of a bare matrix.
    pub modifiers: Modifiers,
}

/// Each name of an object type. Messages use the first of a kind.
pub const OBJECTS: &[(&str, ObjectKind)] = &[
    ("Texture1D", Texture(D1, Read)),
    ("Texture1DArray", Texture(D1Array, Read)),
    ("Texture2D", Texture(D2, Read)),
    ("Texture2DArray", Texture(D2Array, Read)),
    ("Texture2DMS", Texture(D2Ms, Read)),
    ("Texture2DMSArray", Texture(D2MsArray, Read)),
    ("Texture3D", Texture(D3, Read)),
    ("TextureCube", Texture(Cube, Read)),
    ("TextureCubeArray", Texture(CubeArray, Read)),
    ("RWTexture1D", Texture(D1, ReadWrite)),
    ("RWTexture1DArray", Texture(D1Array, ReadWrite)),
    ("RWTexture2D", Texture(D2, ReadWrite)),
    ("RWTexture2DArray", Texture(D2Array, ReadWrite)),
    ("RWTexture2DMS", Texture(D2Ms, ReadWrite)),
    ("RWTexture2DMSArray", Texture(D2MsArray, ReadWrite)),
    ("RWTexture3D", Texture(D3, ReadWrite)),
    ("RasterizerOrderedTexture1D", Texture(D1, RasterizerOrdered)),
    (
        "RasterizerOrderedTexture1DArray",
        Texture(D1Array, RasterizerOrdered),
    ),
    ("RasterizerOrderedTexture2D", Texture(D2, RasterizerOrdered)),
    (
        "RasterizerOrderedTexture2DArray",
        Texture(D2Array, RasterizerOrdered),
    ),
    ("RasterizerOrderedTexture3D", Texture(D3, RasterizerOrdered)),
    ("Buffer", Buffer(Read)),
    ("RWBuffer", Buffer(ReadWrite)),
    ("RasterizerOrderedBuffer", Buffer(RasterizerOrdered)),
    ("StructuredBuffer", StructuredBuffer(Read)),
    ("RWStructuredBuffer", StructuredBuffer(ReadWrite)),
    (
        "RasterizerOrderedStructuredBuffer",
        StructuredBuffer(RasterizerOrdered),
    ),
    ("ByteAddressBuffer", ByteAddressBuffer(Read)),
    ("RWByteAddressBuffer", ByteAddressBuffer(ReadWrite)),
    (
        "RasterizerOrderedByteAddressBuffer",
        ByteAddressBuffer(RasterizerOrdered),
    ),
    ("AppendStructuredBuffer", AppendBuffer),
    ("ConsumeStructuredBuffer", ConsumeBuffer),
    ("ConstantBuffer", ConstantBuffer),
    ("TextureBuffer", TextureBuffer),
    ("FeedbackTexture2D", FeedbackTexture(D2)),
    ("FeedbackTexture2DArray", FeedbackTexture(D2Array)),
    (
        "SubpassInput",
        SubpassInput {
            is_multisampled: false,
        },
    ),
    (
        "SubpassInputMS",
        SubpassInput {
            is_multisampled: true,
        },
    ),
    ("SamplerState", Sampler),
    ("sampler", Sampler),
    ("SamplerComparisonState", ComparisonSampler),
    ("RaytracingAccelerationStructure", AccelerationStructure),
    ("RayQuery", RayQuery),
    ("dx::HitObject", HitObject),
    ("InputPatch", InputPatch),
    ("OutputPatch", OutputPatch),
    ("PointStream", PointStream),
    ("LineStream", LineStream),
    ("TriangleStream", TriangleStream),
];

pub fn object_name(kind: ObjectKind) -> &'static str {
    let row = OBJECTS.iter().find(|&&(_, named)| named == kind);
    row.map_or("effect object", |&(name, _)| name)
}
