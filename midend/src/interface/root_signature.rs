//! Root signatures, as Direct3D 12 describes them. Plain numbers hold the values of its enums and
//! flags.

use super::ResourceClass;
use crate::source::Span;

/// How a pipeline's registers are fed.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct RootSignature {
    pub version: RootSignatureVersion,
    /// `D3D12_ROOT_SIGNATURE_FLAGS`.
    pub flags: u32,
    pub parameters: Vec<RootParameter>,
    pub samplers: Vec<StaticSampler>,
    pub span: Span,
}

impl RootSignature {
    /// The flag of a ray-tracing shader's local root signature.
    pub const LOCAL: u32 = 0x80;
}

/// Version 1.1 adds flags to descriptors and their ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum RootSignatureVersion {
    V1_0 = 1,
    #[default]
    V1_1,
}

/// The stages that see a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Visibility {
    All = 0,
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Amplification,
    Mesh,
}

/// One slot of a root signature.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct RootParameter {
    pub kind: RootParameterKind,
    pub visibility: Visibility,
}

/// What a slot holds. `flags` are `D3D12_ROOT_DESCRIPTOR_FLAGS`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum RootParameterKind {
    Table(Vec<DescriptorRange>),
    Constants {
        register: u32,
        space: u32,
        words: u32,
    },
    Descriptor {
        class: ResourceClass,
        register: u32,
        space: u32,
        flags: u32,
    },
}

/// Consecutive descriptors of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct DescriptorRange {
    pub class: ResourceClass,
    /// `u32::MAX` if unbounded.
    pub count: u32,
    pub register: u32,
    pub space: u32,
    /// `D3D12_DESCRIPTOR_RANGE_FLAGS`.
    pub flags: u32,
    /// From the start of the table; `u32::MAX` to follow the previous range.
    pub offset: u32,
}

/// `D3D12_STATIC_SAMPLER_DESC`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct StaticSampler {
    pub filter: u32,
    pub address: [u32; 3],
    pub mip_lod_bias: f32,
    pub max_anisotropy: u32,
    pub comparison: u32,
    pub border_color: u32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub register: u32,
    pub space: u32,
    pub visibility: Visibility,
}
