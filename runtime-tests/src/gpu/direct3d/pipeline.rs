//! Makes pipeline states, and records a draw.

use super::Device;
use super::api::{self, DescriptorHeapType, GraphicsStateDesc, PipelineState, Zeroed};
use super::arguments::Heap;
use super::resources::{Resources, texel_format};
use super::signature::Signature;
use crate::device::Unsupported;
use anyhow::{Context, Result, bail};
use std::ffi::CString;
use std::ptr::null;
use testcase::{Container, Draw, Kind, Pipeline, Stage, Topology};

const TAKE_SHADERS: &str = "take the shaders";

pub fn create_state(
    device: &Device,
    pipeline: &Pipeline,
    signature: &Signature,
    shaders: &[Container],
) -> Result<PipelineState> {
    match (&pipeline.draw, shaders) {
        (Some(draw), _) => create_graphics_state(device, pipeline, draw, signature, shaders),
        (None, [shader]) => {
            let signature = signature.raw.raw();
            let description = api::ComputeStateDesc {
                signature,
                shader: shader.0.into(),
                ..Zeroed::zeroed()
            };
            unsafe {
                api::create(TAKE_SHADERS, |id, state| {
                    device.raw.create_compute_state(&description, id, state)
                })
            }
        }
        _ => bail!("the shaders' stages do not make a pipeline"),
    }
}

fn create_graphics_state(
    device: &Device,
    pipeline: &Pipeline,
    draw: &Draw,
    signature: &Signature,
    shaders: &[Container],
) -> Result<PipelineState> {
    let mut description = GraphicsStateDesc {
        signature: signature.raw.raw(),
        ..fixed_functions()
    };
    for shader in shaders {
        let code = match shader.stage().context("a container holds no shader")? {
            Stage::Vertex => &mut description.vertex,
            Stage::Hull => &mut description.hull,
            Stage::Domain => &mut description.domain,
            Stage::Geometry => &mut description.geometry,
            Stage::Pixel => &mut description.pixel,
            other => bail!(Unsupported::new(format!(
                "validated only: on Direct3D 12, the runner lacks {other:?} shaders"
            ))),
        };
        *code = shader.0.into();
    }

    // Moving a `CString` leaves its text in place.
    let mut names = Vec::new();
    let mut elements = Vec::new();
    for attribute in &draw.attributes {
        let name = attribute
            .semantic
            .trim_end_matches(|c: char| c.is_ascii_digit());
        let index = attribute.semantic[name.len()..].parse().unwrap_or(0);
        names.push(CString::new(name)?);
        elements.push(api::InputElement {
            semantic: names[elements.len()].as_ptr(),
            index,
            format: texel_format(attribute.format, attribute.channels)?,
            offset: attribute.offset,
            ..Zeroed::zeroed()
        });
    }
    description.input = api::InputLayout {
        elements: elements.as_ptr(),
        count: elements.len() as u32,
    };
    description.topology_type = match draw.topology {
        Topology::PointList => 1,
        Topology::LineList => 2,
        Topology::TriangleList => 3,
        Topology::PatchList => 4,
    };
    let target = &pipeline.buffers[draw.target];
    description.target_formats[0] = texel_format(target.format, target.channels)?;
    unsafe {
        api::create(TAKE_SHADERS, |id, state| {
            device.raw.create_graphics_state(&description, id, state)
        })
    }
}

/// One target of one sample, with no culling, depth or blending.
fn fixed_functions() -> GraphicsStateDesc {
    const FILL_SOLID: u32 = 3;
    const CULL_NONE: u32 = 1;
    const ALL_CHANNELS: u8 = 0xf;
    let mut description = GraphicsStateDesc {
        sample_mask: u32::MAX,
        rasterizer: api::RasterizerDesc {
            fill: FILL_SOLID,
            cull: CULL_NONE,
            clips_depth: 1,
            ..Zeroed::zeroed()
        },
        target_count: 1,
        samples: 1,
        ..Zeroed::zeroed()
    };
    description.blend.targets[0].write_mask = ALL_CHANNELS;
    description
}

/// The heap with the target's view must live until the commands have run.
pub fn draw(resources: &mut Resources, pipeline: &Pipeline, draw: &Draw) -> Result<Heap> {
    const NO_PATCHES: u32 = 32;
    let topology = match draw.topology {
        Topology::PointList => 1,
        Topology::LineList => 2,
        Topology::TriangleList => 4,
        Topology::PatchList => NO_PATCHES + draw.patch_size,
    };
    let source = draw
        .vertices
        .context("a vertex shader needs a vertex buffer")?;
    let vertices = resources.buffer(pipeline, source, 0)?;
    let size = pipeline.buffers[source].contents[0].len() as u32;
    let stride = draw.vertex_size(pipeline) as u32;

    let target = resources.texture(pipeline, draw.target, 0, Kind::Texture2D)?;
    let [width, height, _] = pipeline.buffers[draw.target]
        .extent
        .map_or([1; 3], |extent| extent.size);
    let viewport = api::Viewport {
        corner: [0.0; 2],
        size: [width as f32, height as f32],
        depth_range: [0.0, 1.0],
    };
    let heap = Heap::new(resources.device, DescriptorHeapType::TARGETS, 1)?;
    let view = heap.for_writing(0);

    let list = resources.list;
    unsafe {
        resources
            .device
            .raw
            .create_target_view(target.raw(), null(), view);
        list.clear_target(view, &[0.0; 4], 0, null());
        list.set_targets(1, &view, 0, null());
        list.set_viewports(1, &viewport);
        list.set_scissors(
            1,
            &api::Rectangle {
                left: 0,
                top: 0,
                right: width,
                bottom: height,
            },
        );
        list.set_topology(topology);
        list.set_vertex_buffers(
            0,
            1,
            &api::VertexBufferView {
                address: vertices.address(),
                size,
                stride,
            },
        );
        list.draw(size / stride, 1, 0, 0);
    }
    Ok(heap)
}
