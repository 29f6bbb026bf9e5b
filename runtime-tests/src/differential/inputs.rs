//! Makes up a resource for every binding of a shader.

use crate::device::Unsupported;
use crate::listing::{Listing, Resource};
use anyhow::{Result, bail};
use fastrand::Rng;
use testcase::{
    Address, BindPoint, Binding, Buffer, Comparison, Extent, Filter, Format, Kind, Pipeline,
    Sampler,
};

const ELEMENTS: usize = 1024;
const TEXTURE_SIDE: u32 = 16;
const ARRAY_SIZE: u32 = 16;

pub fn bind(listing: &Listing, random: &mut Rng) -> Result<Pipeline> {
    let mut pipeline = Pipeline {
        groups: [2, 2, 1],
        ..Pipeline::default()
    };
    for resource in listing.resources() {
        let kind = kind(&resource)?;
        let count = resource
            .count
            .map_or(ARRAY_SIZE, |count| count.min(ARRAY_SIZE));
        let point = |index| BindPoint::Register {
            space: resource.space,
            register: resource.register + index,
        };
        if kind == Kind::Sampler {
            let index = pipeline.samplers.len();
            pipeline.bindings.extend((0..count).map(|element| Binding {
                kind,
                resource: index,
                point: point(element),
            }));
            pipeline.samplers.push(Sampler {
                name: resource.name.to_owned(),
                address: [if random.bool() {
                    Address::Repeat
                } else {
                    Address::Mirror
                }; 3],
                min_filter: Filter::Linear,
                mag_filter: Filter::Linear,
                comparison: listing.contains("Cmp").then_some(Comparison::Less),
                lod_range: [0.0, f32::MAX],
                lod_bias: 0.0,
            });
        } else {
            pipeline.bindings.push(Binding {
                kind,
                resource: pipeline.buffers.len(),
                point: point(0),
            });
            pipeline
                .buffers
                .push(buffer(listing, &resource, kind, count as usize, random));
        }
    }
    Ok(pipeline)
}

fn kind(resource: &Resource) -> Result<Kind> {
    use Kind::*;
    let [read_only, writable] = match (resource.class, resource.format, resource.dimension) {
        ("cbuffer", ..) => [ConstantBuffer; 2],
        ("sampler", ..) => [Sampler; 2],
        (_, "struct", _) => [StructuredBuffer, RWStructuredBuffer],
        (_, "byte", _) => [ByteAddressBuffer, RWByteAddressBuffer],
        (.., "buf" | "tbuffer") => [Buffer, RWBuffer],
        (.., "1d") => [Texture1D, RWTexture1D],
        (.., "2d") => [Texture2D, RWTexture2D],
        (.., "3d") => [Texture3D, RWTexture3D],
        (.., "2darray") => [Texture2DArray, RWTexture2DArray],
        (.., "cube") => [TextureCube; 2],
        (.., "cubearray") => [TextureCubeArray; 2],
        (.., dimension) => bail!(Unsupported::new(format!(
            "no `{dimension}` resource can be made up"
        ))),
    };
    Ok(if resource.class == "UAV" {
        writable
    } else {
        read_only
    })
}

fn buffer(
    listing: &Listing,
    resource: &Resource,
    kind: Kind,
    count: usize,
    random: &mut Rng,
) -> Buffer {
    let format = match resource.format {
        "i16" | "i32" => Format::Int32,
        name if name.contains('f') => Format::Float32,
        _ => Format::UInt32,
    };
    let is_writable = resource.class == "UAV";
    let channels = if is_writable && format != Format::Float32 && listing.contains("dx.op.atomic") {
        1
    } else {
        4
    };
    let extent = kind.is_texture().then(|| {
        let size = match resource.dimension {
            "1d" => [TEXTURE_SIDE, 1, 1],
            "2d" => [TEXTURE_SIDE, TEXTURE_SIDE, 1],
            _ => [TEXTURE_SIDE, TEXTURE_SIDE, 6],
        };
        Extent {
            size,
            mip_levels: if is_writable { 1 } else { 3 },
        }
    });
    let floats = float_words(&listing.definition(resource.name))
        .unwrap_or_else(|| vec![format == Format::Float32; channels]);
    let elements = match extent {
        Some(extent) => (0..extent.mip_levels)
            .map(|level| kind.level_size(extent.size, level).iter().product::<u32>() as usize)
            .sum(),
        None if kind == Kind::ConstantBuffer => 1,
        None => ELEMENTS.min(1 + (1 << 16) / floats.len()),
    };
    // Integers are small, since they count loops and index arrays.
    let largest = if random.bool() { 4 } else { 15 };
    let mut word = |&is_float: &bool| {
        if is_float {
            (random.f32() * 1.25 - 0.125).to_bits()
        } else {
            random.u32(1..=largest)
        }
    };
    let mut contents = || {
        floats
            .iter()
            .cycle()
            .take(elements * floats.len())
            .flat_map(|word_kind| word(word_kind).to_le_bytes())
            .collect()
    };
    Buffer {
        name: resource.name.to_owned(),
        format,
        channels: channels as u32,
        stride: 0,
        contents: (0..count).map(|_| contents()).collect(),
        counters: if resource.dimension.ends_with("+cnt") {
            vec![ELEMENTS as u32 / 2; count]
        } else {
            Vec::new()
        },
        extent,
    }
}

/// Whether each 32-bit word of a buffer's element is a float. A field's type lasts until the next
/// field.
fn float_words(definition: &[&str]) -> Option<Vec<bool>> {
    let number_after = |line: &str, label| {
        line.split_once(label)?
            .1
            .split_whitespace()
            .next()?
            .parse::<usize>()
            .ok()
    };
    let size = number_after(definition.last()?, "Size:").filter(|&size| size > 0)?;
    let mut floats = vec![false; size.div_ceil(4)];
    for line in definition.iter().filter(|line| !line.starts_with('}')) {
        if let Some(rest) =
            number_after(line, "Offset:").and_then(|offset| floats.get_mut(offset / 4..))
        {
            rest.fill(
                ["float", "half", "double"]
                    .iter()
                    .any(|name| line.contains(name)),
            );
        }
    }
    Some(floats)
}
