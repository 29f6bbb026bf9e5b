//! Dispatches and draws through wgpu, which hands the code to the driver unread.

use super::program::{Code, Program, Slot, Stage, View};
use super::{Gpu, scenes};
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::time::{Duration, Instant};
use testcase::{Class, Draw, Format, Pipeline, Topology};
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;
const TEXEL_SIZE: u32 = 16;

/// wgpu numbers the bindings of a layout from 0, whatever it is told.
fn is_plain((position, slot): (u32, &Slot)) -> bool {
    (slot.set, slot.binding) == (0, position)
        && !slot.is_array
        && matches!(
            slot.view,
            View::Uniform | View::Storage | View::Counter | View::Scene
        )
}

pub fn can_express(pipeline: &Pipeline, program: &Program) -> bool {
    let can_draw = |draw: &Draw| {
        let target = &pipeline.buffers[draw.target];
        matches!(program.stages[..], [(Stage::Vertex, _), (Stage::Pixel, _)])
            && draw.vertices.is_some()
            && draw.topology == Topology::TriangleList
            && (target.format, target.channels) == (Format::Float32, 4)
            && draw
                .attributes
                .iter()
                .all(|attribute| attribute.format == Format::Float32)
    };
    let is_main = |(_, code): &(Stage, Code)| match code {
        Code::Dxil(_) => true,
        Code::Spirv { entry, .. } => entry == c"main",
    };
    pipeline.rays.is_none()
        && pipeline.specializations.is_empty()
        && pipeline.push_constants.is_empty()
        && program.stages.iter().all(is_main)
        && (0..).zip(&program.slots).all(is_plain)
        && pipeline.draw.as_ref().is_none_or(can_draw)
}

/// Which bytes of a [`Pipeline`] a device buffer mirrors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mirror {
    Contents { buffer: usize, element: usize },
    Counter { buffer: usize, element: usize },
    Filler(Class),
}

enum Work {
    Dispatch(wgpu::ComputePipeline, [u32; 3]),
    Draw {
        pipeline: wgpu::RenderPipeline,
        vertices: wgpu::Buffer,
        count: u32,
        target: wgpu::Texture,
    },
}

pub struct Prepared<'a> {
    gpu: &'a Gpu,
    buffers: HashMap<Mirror, wgpu::Buffer>,
    group: wgpu::BindGroup,
    work: Work,
}

impl<'a> Prepared<'a> {
    pub fn new(gpu: &'a Gpu, pipeline: &Pipeline, program: &Program) -> Result<Self> {
        let device = &gpu.device;
        let errors = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let visibility = match pipeline.draw {
            Some(_) => wgpu::ShaderStages::VERTEX_FRAGMENT,
            None => wgpu::ShaderStages::COMPUTE,
        };
        let mut buffers = HashMap::new();
        let mut layout = Vec::new();
        let mut scenes = HashMap::new();
        for (binding, slot) in (0..).zip(&program.slots) {
            if let (View::Scene, [Some((scene, element))]) = (slot.view, &slot.elements[..]) {
                scenes.insert(
                    binding,
                    scenes::build(
                        gpu,
                        pipeline,
                        &pipeline.scenes[scene.resource].elements[*element],
                    ),
                );
                let ty = wgpu::BindingType::AccelerationStructure {
                    vertex_return: false,
                };
                layout.push(wgpu::BindGroupLayoutEntry {
                    binding,
                    visibility,
                    ty,
                    count: None,
                });
                continue;
            }
            buffers
                .entry(mirror(slot))
                .or_insert_with_key(|&mirror| upload(device, pipeline, mirror, slot.view));
            let ty = match slot.view {
                View::Uniform => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: slot.class == Class::Srv,
                },
            };
            let ty = wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            };
            layout.push(wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            });
        }
        let entry = |(binding, slot): (u32, &Slot)| {
            let resource = scenes.get(&binding).map_or_else(
                || buffers[&mirror(slot)].as_entire_binding(),
                wgpu::Tlas::as_binding,
            );
            wgpu::BindGroupEntry { binding, resource }
        };
        let entries: Vec<_> = (0..).zip(&program.slots).map(entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &layout,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let modules: Vec<_> = program
            .stages
            .iter()
            .map(|(_, code)| module(device, code))
            .collect();
        let work = match (&pipeline.draw, &modules[..]) {
            (None, [module]) => {
                let compute = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: None,
                    layout: Some(&layout),
                    module,
                    entry_point: Some("main"),
                    compilation_options: Default::default(),
                    cache: None,
                });
                Work::Dispatch(compute, pipeline.groups)
            }
            (Some(draw), [vertex, pixel]) => {
                prepare_draw(device, pipeline, draw, &layout, [vertex, pixel])
            }
            _ => bail!("the shaders' stages do not make a pipeline"),
        };
        match pollster::block_on(errors.pop()) {
            Some(error) => bail!("wgpu refused the pipeline\n{error}"),
            None => Ok(Self {
                gpu,
                buffers,
                group,
                work,
            }),
        }
    }

    /// Runs the pipeline once and waits for it.
    pub fn submit(&self) -> Result<Duration> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        match &self.work {
            &Work::Dispatch(ref pipeline, [x, y, z]) => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &self.group, &[]);
                pass.dispatch_workgroups(x, y, z);
            }
            Work::Draw {
                pipeline,
                vertices,
                count,
                target,
            } => {
                let view = &target.create_view(&Default::default());
                let ops = wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                    store: wgpu::StoreOp::Store,
                };
                let color = wgpu::RenderPassColorAttachment {
                    view,
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                };
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments: &[Some(color)],
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &self.group, &[]);
                pass.set_vertex_buffer(0, vertices.slice(..));
                pass.draw(0..*count, 0..1);
            }
        }
        let commands = encoder.finish();
        let start = Instant::now();
        self.gpu.queue.submit([commands]);
        self.gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(start.elapsed())
    }

    pub fn read_back(&self, pipeline: &mut Pipeline) -> Result<()> {
        for (&mirror, source) in &self.buffers {
            let size = source.size();
            let bytes = self.download(size, |encoder, to| {
                encoder.copy_buffer_to_buffer(source, 0, to, 0, size)
            })?;
            match mirror {
                Mirror::Contents { buffer, element } => {
                    let contents = &mut pipeline.buffers[buffer].contents[element];
                    *contents = bytes[..contents.len()].to_vec();
                }
                Mirror::Counter { buffer, element } => {
                    pipeline.buffers[buffer].counters[element] =
                        bytemuck::pod_read_unaligned(&bytes);
                }
                Mirror::Filler(_) => {}
            }
        }
        if let (Work::Draw { target, .. }, Some(draw)) = (&self.work, &pipeline.draw) {
            let row = target.width() * TEXEL_SIZE;
            let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(pitch),
                ..Default::default()
            };
            let bytes = self.download((pitch * target.height()).into(), |encoder, buffer| {
                encoder.copy_texture_to_buffer(
                    target.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    target.size(),
                );
            })?;
            let rows = bytes
                .chunks(pitch as usize)
                .flat_map(|padded| &padded[..row as usize]);
            pipeline.buffers[draw.target].contents[0] = rows.copied().collect();
        }
        Ok(())
    }

    fn download(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let Gpu { device, queue, .. } = self.gpu;
        let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
        let staging = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        copy(&mut encoder, &staging);
        queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(staging
            .get_mapped_range(..)
            .ok()
            .context("the device was lost, or its driver refused the shader")?
            .to_vec())
    }
}

fn mirror(slot: &Slot) -> Mirror {
    match (slot.elements[0], slot.view) {
        (Some((binding, element)), View::Counter) => Mirror::Counter {
            buffer: binding.resource,
            element,
        },
        (Some((binding, element)), _) => Mirror::Contents {
            buffer: binding.resource,
            element,
        },
        (None, _) => Mirror::Filler(slot.class),
    }
}

fn upload(device: &wgpu::Device, pipeline: &Pipeline, mirror: Mirror, view: View) -> wgpu::Buffer {
    let mut bytes = match mirror {
        Mirror::Contents { buffer, element } => pipeline.buffers[buffer].contents[element].clone(),
        Mirror::Counter { buffer, element } => {
            bytemuck::bytes_of(&pipeline.buffers[buffer].counters[element]).into()
        }
        Mirror::Filler(_) => vec![0],
    };
    bytes.resize(
        bytes
            .len()
            .next_multiple_of(if view == View::Uniform { 256 } else { 4 }),
        0,
    );
    let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: &bytes,
        usage,
    })
}

fn module(device: &wgpu::Device, code: &Code) -> wgpu::ShaderModule {
    // Only Metal reads the size.
    let entry = wgpu::PassthroughShaderEntryPoint {
        name: "main".into(),
        workgroup_size: (0, 0, 0),
    };
    let mut descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        ..Default::default()
    };
    match code {
        Code::Dxil(container) => descriptor.dxil = Some(container.into()),
        Code::Spirv { words, .. } => descriptor.spirv = Some(words.into()),
    }
    // SAFETY: the validator has accepted the shader, and a driver that still fails takes down only
    // a worker.
    unsafe { device.create_shader_module_passthrough(descriptor) }
}

fn prepare_draw(
    device: &wgpu::Device,
    pipeline: &Pipeline,
    draw: &Draw,
    layout: &wgpu::PipelineLayout,
    [vertex, pixel]: [&wgpu::ShaderModule; 2],
) -> Work {
    use wgpu::VertexFormat::{Float32, Float32x2, Float32x3, Float32x4};
    let vertices = &pipeline.buffers[draw.vertices.expect("`can_express` asks for one")];
    let attributes: Vec<_> = (0..)
        .zip(&draw.attributes)
        .map(|(shader_location, attribute)| wgpu::VertexAttribute {
            format: [Float32, Float32x2, Float32x3, Float32x4][attribute.channels as usize - 1],
            offset: attribute.offset.into(),
            shader_location,
        })
        .collect();
    let stride = draw.vertex_size(pipeline);
    let buffer = wgpu::VertexBufferLayout {
        array_stride: stride as u64,
        step_mode: Default::default(),
        attributes: &attributes,
    };
    let render = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: vertex,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            buffers: &[Some(buffer)],
        },
        fragment: Some(wgpu::FragmentState {
            module: pixel,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            targets: &[Some(TARGET_FORMAT.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let [width, height, _] = pipeline.buffers[draw.target]
        .extent
        .map_or([1; 3], |extent| extent.size);
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TARGET_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let contents = &vertices.contents[0];
    let vertices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage: BufferUsages::VERTEX,
    });
    Work::Draw {
        pipeline: render,
        vertices,
        count: (contents.len() / stride) as u32,
        target,
    }
}
