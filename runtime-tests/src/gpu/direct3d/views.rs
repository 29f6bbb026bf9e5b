//! Writes descriptors.

use super::Device;
use super::api::{
    self, CpuDescriptor, DxgiFormat, ReadViewDesc, ViewDimension, WriteViewDesc, Zeroed,
};
use super::resources::{PADDING, Resources, texel_format};
use anyhow::{Context, Result};
use std::ptr::null_mut;
use testcase::{Address, Binding, Buffer, Class, Comparison, Filter, Kind, Pipeline, Sampler};

const CUBE_FACES: u32 = 6;

pub fn write(
    resources: &mut Resources,
    pipeline: &Pipeline,
    binding: Binding,
    element: usize,
    at: CpuDescriptor,
) -> Result<()> {
    let device = &resources.device.raw;
    let class = binding.kind.class();
    if class == Class::Sampler {
        unsafe { device.create_sampler(&sampler(&pipeline.samplers[binding.resource]), at) };
        return Ok(());
    }
    let source = &pipeline.buffers[binding.resource];
    let size = source.contents[element].len();
    if binding.kind.is_texture() {
        let texture = resources.texture(pipeline, binding.resource, element, binding.kind)?;
        let view = Texels::new(source, binding.kind)?;
        match class {
            Class::Uav => unsafe {
                device.create_write_view(texture.raw(), null_mut(), &view.to_write(), at)
            },
            _ => unsafe { device.create_read_view(texture.raw(), &view.to_read(), at) },
        }
        return Ok(());
    }
    let buffer = resources.buffer(pipeline, binding.resource, element)?;
    match class {
        Class::Cbv => unsafe {
            let size = size.next_multiple_of(PADDING) as u32;
            device.create_constant_view(
                &api::ConstantViewDesc {
                    address: buffer.address(),
                    size,
                },
                at,
            );
        },
        Class::Uav => {
            let has_counter =
                binding.kind == Kind::RWStructuredBuffer && !source.counters.is_empty();
            let mut counter = None;
            if has_counter {
                counter = Some(resources.counter(pipeline, binding.resource, element)?);
            }
            let counter = counter.as_ref().map_or(null_mut(), api::Resource::raw);
            let view = Elements::new(source, binding.kind, size)?.to_write();
            unsafe { device.create_write_view(buffer.raw(), counter, &view, at) };
        }
        _ => {
            let view = Elements::new(source, binding.kind, size)?.to_read();
            unsafe { device.create_read_view(buffer.raw(), &view, at) };
        }
    }
    Ok(())
}

/// Fills a gap in a table, since some hardware reads descriptors that no shader uses.
pub fn write_null(device: &Device, class: Class, at: CpuDescriptor) {
    let nothing = Elements::raw(0);
    let plain = api::SamplerDesc {
        address: [address_mode(Address::Clamp); 3],
        ..Zeroed::zeroed()
    };
    unsafe {
        match class {
            Class::Cbv => device.raw.create_constant_view(&Zeroed::zeroed(), at),
            Class::Srv => device
                .raw
                .create_read_view(null_mut(), &nothing.to_read(), at),
            Class::Uav => {
                device
                    .raw
                    .create_write_view(null_mut(), null_mut(), &nothing.to_write(), at)
            }
            Class::Sampler => device.raw.create_sampler(&plain, at),
        }
    }
}

/// A view of a whole buffer.
struct Elements {
    format: DxgiFormat,
    count: u32,
    stride: u32,
}

impl Elements {
    fn new(source: &Buffer, kind: Kind, size: usize) -> Result<Self> {
        Ok(match kind {
            Kind::Buffer | Kind::RWBuffer => Self {
                format: texel_format(source.format, source.channels)?,
                count: size.div_ceil(source.texel_size()) as u32,
                stride: 0,
            },
            Kind::StructuredBuffer | Kind::RWStructuredBuffer => Self {
                format: DxgiFormat::UNKNOWN,
                count: size.div_ceil(source.element_size()) as u32,
                stride: source.element_size() as u32,
            },
            _ => Self::raw(size),
        })
    }

    fn raw(size: usize) -> Self {
        Self {
            format: DxgiFormat::R32_TYPELESS,
            count: size.div_ceil(4) as u32,
            stride: 0,
        }
    }

    fn to_read(&self) -> ReadViewDesc {
        let Self {
            format,
            count,
            stride,
        } = *self;
        let is_raw = (format == DxgiFormat::R32_TYPELESS).into();
        let range = api::ReadRange {
            elements: api::ReadElements {
                first: 0,
                count,
                stride,
                is_raw,
            },
        };
        ReadViewDesc {
            format,
            dimension: ViewDimension::BUFFER,
            swizzle: ReadViewDesc::PLAIN_SWIZZLE,
            range,
        }
    }

    fn to_write(&self) -> WriteViewDesc {
        let Self {
            format,
            count,
            stride,
        } = *self;
        let is_raw = (format == DxgiFormat::R32_TYPELESS).into();
        let elements = api::WriteElements {
            first: 0,
            count,
            stride,
            counter_offset: 0,
            is_raw,
        };
        WriteViewDesc {
            format,
            dimension: ViewDimension::BUFFER,
            range: api::WriteRange { elements },
        }
    }
}

/// A view of a whole texture, or for writing, of its largest level.
struct Texels {
    format: DxgiFormat,
    dimension: ViewDimension,
    levels: u32,
    depth: u32,
}

impl Texels {
    fn new(source: &Buffer, kind: Kind) -> Result<Self> {
        let extent = source.extent.context("a texture has no size")?;
        let dimension = match kind {
            Kind::Texture1D | Kind::RWTexture1D => ViewDimension::TEXTURE_1D,
            Kind::Texture2DArray | Kind::RWTexture2DArray => ViewDimension::TEXTURE_2D_ARRAY,
            Kind::Texture3D | Kind::RWTexture3D => ViewDimension::TEXTURE_3D,
            Kind::TextureCube => ViewDimension::CUBE,
            Kind::TextureCubeArray => ViewDimension::CUBE_ARRAY,
            _ => ViewDimension::TEXTURE_2D,
        };
        let format = texel_format(source.format, source.channels)?;
        Ok(Self {
            format,
            dimension,
            levels: extent.mip_levels,
            depth: extent.size[2],
        })
    }

    fn to_read(&self) -> ReadViewDesc {
        let Self {
            format,
            dimension,
            levels,
            depth,
        } = *self;
        let layers = match dimension {
            ViewDimension::TEXTURE_2D_ARRAY => depth,
            ViewDimension::CUBE_ARRAY => depth / CUBE_FACES,
            _ => 0,
        };
        let range = api::ReadRange {
            texels: api::ReadTexels {
                levels,
                layers,
                ..Zeroed::zeroed()
            },
        };
        ReadViewDesc {
            format,
            dimension,
            swizzle: ReadViewDesc::PLAIN_SWIZZLE,
            range,
        }
    }

    fn to_write(&self) -> WriteViewDesc {
        let range = api::WriteRange {
            texels: api::WriteTexels {
                layers: self.depth,
                ..Zeroed::zeroed()
            },
        };
        WriteViewDesc {
            format: self.format,
            dimension: self.dimension,
            range,
        }
    }
}

/// A `D3D12_COMPARISON_FUNC`.
fn comparison_function(comparison: Comparison) -> u32 {
    match comparison {
        Comparison::Never => 1,
        Comparison::Less => 2,
        Comparison::Equal => 3,
        Comparison::LessEqual => 4,
        Comparison::Greater => 5,
        Comparison::NotEqual => 6,
        Comparison::GreaterEqual => 7,
        Comparison::Always => 8,
    }
}

/// A `D3D12_TEXTURE_ADDRESS_MODE`.
fn address_mode(address: Address) -> u32 {
    match address {
        Address::Repeat => 1,
        Address::Mirror => 2,
        Address::Clamp => 3,
        Address::Border => 4,
        Address::MirrorOnce => 5,
    }
}

fn sampler(sampler: &Sampler) -> api::SamplerDesc {
    const LINEAR_MAGNIFICATION: u32 = 0x4;
    const LINEAR_MINIFICATION: u32 = 0x10;
    const COMPARES: u32 = 0x80;
    let bit = |is_set, bit| if is_set { bit } else { 0 };
    api::SamplerDesc {
        filter: bit(sampler.min_filter == Filter::Linear, LINEAR_MINIFICATION)
            | bit(sampler.mag_filter == Filter::Linear, LINEAR_MAGNIFICATION)
            | bit(sampler.comparison.is_some(), COMPARES),
        address: sampler.address.map(address_mode),
        lod_bias: sampler.lod_bias,
        anisotropy: 1,
        comparison: comparison_function(sampler.comparison.unwrap_or(Comparison::Never)),
        border: [0.0; 4],
        lod_range: sampler.lod_range,
    }
}
