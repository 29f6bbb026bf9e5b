//! Buffers, textures and samplers.

use super::{Component, DataTypeId, Descriptor};
use crate::source::Span;

crate::entity!(
    /// An entry of [`Interface::resources`](super::Interface::resources).
    pub struct ResourceId = "res"
);
crate::entity!(
    /// An entry of [`Interface::resource_types`](super::Interface::resource_types).
    pub struct ResourceTypeId = "restype"
);

/// Which kind of register a resource takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceClass {
    /// Read-only: `t`.
    Srv = 0,
    /// Writable: `u`.
    Uav,
    /// Constants: `b`.
    CBuffer,
    /// `s`.
    Sampler,
}

impl ResourceClass {
    /// The letter of its registers.
    pub fn letter(self) -> char {
        match self {
            Self::Srv => 't',
            Self::Uav => 'u',
            Self::CBuffer => 'b',
            Self::Sampler => 's',
        }
    }
}

/// The shape of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum ResourceKind {
    Texture1D = 1,
    Texture2D,
    Texture2DMS,
    Texture3D,
    TextureCube,
    Texture1DArray,
    Texture2DArray,
    Texture2DMSArray,
    TextureCubeArray,
    TypedBuffer,
    RawBuffer,
    StructuredBuffer,
    CBuffer,
    Sampler,
    /// Laid out and read like a `CBuffer`, but bound as an [`Srv`](ResourceClass::Srv).
    TBuffer,
    AccelerationStructure,
    FeedbackTexture2D,
    FeedbackTexture2DArray,
}

impl ResourceKind {
    /// Every case.
    pub const ALL: &[Self] = &[
        Self::Texture1D,
        Self::Texture2D,
        Self::Texture2DMS,
        Self::Texture3D,
        Self::TextureCube,
        Self::Texture1DArray,
        Self::Texture2DArray,
        Self::Texture2DMSArray,
        Self::TextureCubeArray,
        Self::TypedBuffer,
        Self::RawBuffer,
        Self::StructuredBuffer,
        Self::CBuffer,
        Self::Sampler,
        Self::TBuffer,
        Self::AccelerationStructure,
        Self::FeedbackTexture2D,
        Self::FeedbackTexture2DArray,
    ];

    /// Whether it holds texels: a texture or a typed buffer.
    pub fn is_typed(self) -> bool {
        use ResourceKind::*;
        match self {
            Texture1D | Texture2D | Texture2DMS | Texture3D | TextureCube | Texture1DArray
            | Texture2DArray | Texture2DMSArray | TextureCubeArray | TypedBuffer => true,
            RawBuffer
            | StructuredBuffer
            | CBuffer
            | Sampler
            | TBuffer
            | AccelerationStructure
            | FeedbackTexture2D
            | FeedbackTexture2DArray => false,
        }
    }

    /// Whether each texel has several samples.
    pub fn is_multisampled(self) -> bool {
        matches!(
            self,
            ResourceKind::Texture2DMS | ResourceKind::Texture2DMSArray
        )
    }
}

/// What a resource holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Contents {
    /// Raw buffers, samplers and acceleration structures.
    Untyped,
    /// Textures and typed buffers. `samples` is 0 unless the source gave a count.
    Texels {
        component: Component,
        count: u8,
        samples: u32,
    },
    /// Structured buffers.
    Elements { ty: DataTypeId, stride: u32 },
    /// Constant and texture buffers: a struct of the buffer's variables. `ConstantBuffer<T> x` has
    /// one, named `x`, unless it is reached by paths: then the struct has the fields of `T`.
    Constants { ty: DataTypeId, size: u32 },
    /// Feedback textures: 0 records the least mip level, 1 the regions used.
    Feedback(u8),
}

bitflags::bitflags! {
    /// Variations on a [`ResourceKind`]. Whether a buffer has a counter follows from the code that
    /// uses it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ResourceFlags: u8 {
        /// Writes are visible across thread groups.
        const GLOBALLY_COHERENT = 1;
        /// Accesses follow the order of primitives.
        const RASTERIZER_ORDERED = 2;
        /// A sampler that compares.
        const COMPARISON_SAMPLER = 4;
        /// A structured buffer that is only appended to.
        const APPEND = 8;
        /// A structured buffer that is only consumed.
        const CONSUME = 16;
        /// Writes are visible to the invocation that made them after it has changed waves. A
        /// globally coherent resource is so without this flag.
        const REORDER_COHERENT = 32;
    }
}

/// All that a handle's user knows about a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct ResourceType {
    pub class: ResourceClass,
    pub kind: ResourceKind,
    pub contents: Contents,
    pub flags: ResourceFlags,
}

impl ResourceType {
    /// The same type, at least as coherent as the flags in `coherence` say if it is writable.
    pub fn with_coherence(mut self, coherence: ResourceFlags) -> Self {
        if self.class == ResourceClass::Uav {
            self.flags |= coherence;
        }
        if self.flags.contains(ResourceFlags::GLOBALLY_COHERENT) {
            self.flags -= ResourceFlags::REORDER_COHERENT;
        }
        self
    }
}

impl ResourceType {
    /// A type without flags.
    pub fn new(class: ResourceClass, kind: ResourceKind, contents: Contents) -> Self {
        Self {
            class,
            kind,
            contents,
            flags: ResourceFlags::empty(),
        }
    }
}

/// A resource, or an array of them, bound to a range of registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    /// The name that reflection reports.
    pub name: String,
    /// The type of each element.
    pub ty: ResourceType,
    /// The number of registers: 1 outside arrays, or [`Resource::UNBOUNDED`].
    pub count: u32,
    /// The first register, if the source gave one.
    pub register: Option<u32>,
    /// The register space, if the source gave one.
    pub space: Option<u32>,
    /// Automatic registers go out in ascending order of this, then of id: the order of declaration.
    pub order: u32,
    /// Set if the target is Vulkan, or if HLSL is compiled for wgpu.
    pub descriptor: Option<Box<Descriptor>>,
    /// The type of a buffer that `ty` describes only as bytes or words. It spells out every
    /// stride, and a runtime array has the length 0.
    pub source_layout: Option<DataTypeId>,
    /// Its declaration.
    pub span: Span,
}

impl Resource {
    /// The `count` of an array without a length.
    pub const UNBOUNDED: u32 = u32::MAX;

    /// A single resource with an automatic register.
    pub fn new(name: impl Into<String>, ty: ResourceType, span: Span) -> Self {
        Self {
            name: name.into(),
            ty,
            count: 1,
            register: None,
            space: None,
            order: 0,
            descriptor: None,
            source_layout: None,
            span,
        }
    }
}
