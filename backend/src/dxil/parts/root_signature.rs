//! The `RTS0` part.

use midend::interface::{
    DescriptorRange, ResourceClass, RootParameterKind, RootSignature, RootSignatureVersion,
    StaticSampler,
};

use crate::container::records::root_signature::{self as records, ParameterType};
use crate::container::{Bytes, size};

/// Writes `signature`, with `extra_flags` beside its own, as `D3D12SerializeVersionedRootSignature`
/// would.
pub fn serialize(signature: &RootSignature, extra_flags: u32) -> Vec<u8> {
    let payloads_start =
        size_of::<records::Header>() + size_of::<records::Parameter>() * signature.parameters.len();
    let mut parameters = Vec::new();
    let mut payloads = Vec::new();
    for parameter in &signature.parameters {
        let offset = payloads_start + payloads.len();
        let ty = add_payload(&parameter.kind, signature.version, offset, &mut payloads);
        parameters.record(&records::Parameter {
            ty: (ty as u32).into(),
            visibility: (parameter.visibility as u32).into(),
            payload_offset: size(offset),
        });
    }
    let mut part = Vec::new();
    part.record(&records::Header {
        version: (signature.version as u32).into(),
        parameter_count: size(signature.parameters.len()),
        parameters_offset: size(size_of::<records::Header>()),
        sampler_count: size(signature.samplers.len()),
        samplers_offset: size(payloads_start + payloads.len()),
        flags: (signature.flags | extra_flags).into(),
    });
    part.extend(parameters);
    part.extend(payloads);
    for sampler in &signature.samplers {
        part.record(&static_sampler(sampler));
    }
    part
}

/// Appends what a parameter holds, which will be at `offset` in the part.
fn add_payload(
    kind: &RootParameterKind,
    version: RootSignatureVersion,
    offset: usize,
    out: &mut Vec<u8>,
) -> ParameterType {
    match *kind {
        RootParameterKind::Table(ref ranges) => {
            out.record(&records::Table {
                range_count: size(ranges.len()),
                ranges_offset: size(offset + size_of::<records::Table>()),
            });
            for range in ranges {
                add_range(range, version, out);
            }
            ParameterType::Table
        }
        RootParameterKind::Constants {
            register,
            space,
            words,
        } => {
            out.record(&records::Constants {
                register: register.into(),
                space: space.into(),
                words: words.into(),
            });
            ParameterType::Constants
        }
        RootParameterKind::Descriptor {
            class,
            register,
            space,
            flags,
        } => {
            let register = register.into();
            let space = space.into();
            match version {
                RootSignatureVersion::V1_0 => out.record(&records::Descriptor { register, space }),
                RootSignatureVersion::V1_1 => out.record(&records::Descriptor1 {
                    register,
                    space,
                    flags: flags.into(),
                }),
            }
            match class {
                ResourceClass::CBuffer => ParameterType::Cbv,
                ResourceClass::Srv => ParameterType::Srv,
                ResourceClass::Uav => ParameterType::Uav,
                ResourceClass::Sampler => unreachable!("a sampler is no root descriptor"),
            }
        }
    }
}

fn add_range(range: &DescriptorRange, version: RootSignatureVersion, out: &mut Vec<u8>) {
    let class = (range.class as u32).into();
    let count = range.count.into();
    let register = range.register.into();
    let space = range.space.into();
    let offset = range.offset.into();
    match version {
        RootSignatureVersion::V1_0 => out.record(&records::Range {
            class,
            count,
            register,
            space,
            offset,
        }),
        RootSignatureVersion::V1_1 => out.record(&records::Range1 {
            class,
            count,
            register,
            space,
            flags: range.flags.into(),
            offset,
        }),
    }
}

fn static_sampler(sampler: &StaticSampler) -> records::StaticSampler {
    records::StaticSampler {
        filter: sampler.filter.into(),
        address: sampler.address.map(Into::into),
        mip_lod_bias: sampler.mip_lod_bias.into(),
        max_anisotropy: sampler.max_anisotropy.into(),
        comparison: sampler.comparison.into(),
        border_color: sampler.border_color.into(),
        min_lod: sampler.min_lod.into(),
        max_lod: sampler.max_lod.into(),
        register: sampler.register.into(),
        space: sampler.space.into(),
        visibility: (sampler.visibility as u32).into(),
    }
}
