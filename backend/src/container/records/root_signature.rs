//! The `RTS0` part, from DXC's `include/dxc/DxilRootSignature/DxilRootSignature.h`.
//!
//! Offsets count from the start of the part. The plain numbers are Direct3D 12's.

use zerocopy::little_endian::{F32, U32};

records! {
    /// `DxilContainerRootSignatureDesc`.
    struct Header[24] {
        version: U32,
        parameter_count: U32,
        parameters_offset: U32,
        sampler_count: U32,
        samplers_offset: U32,
        flags: U32,
    }

    /// `DxilContainerRootParameter`.
    struct Parameter[12] {
        /// A [`ParameterType`], which says what the payload is.
        ty: U32,
        visibility: U32,
        payload_offset: U32,
    }

    /// `DxilContainerRootDescriptorTable`.
    struct Table[8] {
        range_count: U32,
        ranges_offset: U32,
    }

    /// `DxilContainerDescriptorRange`, of version 1.0.
    struct Range[20] {
        class: U32,
        count: U32,
        register: U32,
        space: U32,
        offset: U32,
    }

    /// `DxilContainerDescriptorRange1`, of version 1.1.
    struct Range1[24] {
        class: U32,
        count: U32,
        register: U32,
        space: U32,
        flags: U32,
        offset: U32,
    }

    /// `DxilRootConstants`.
    struct Constants[12] {
        register: U32,
        space: U32,
        words: U32,
    }

    /// `DxilRootDescriptor`, of version 1.0.
    struct Descriptor[8] {
        register: U32,
        space: U32,
    }

    /// `DxilContainerRootDescriptor1`, of version 1.1.
    struct Descriptor1[12] {
        register: U32,
        space: U32,
        flags: U32,
    }

    /// `DxilStaticSamplerDesc`.
    struct StaticSampler[52] {
        filter: U32,
        address: [U32; 3],
        mip_lod_bias: F32,
        max_anisotropy: U32,
        comparison: U32,
        border_color: U32,
        min_lod: F32,
        max_lod: F32,
        register: U32,
        space: U32,
        visibility: U32,
    }
}

/// `DxilRootParameterType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterType {
    Table = 0,
    Constants,
    Cbv,
    Srv,
    Uav,
}
