//! Records a dispatch or a draw.

use super::Session;
use super::descriptors::Descriptors;
use super::pass::Pass;
use super::resources::{Resources, texel_format};
use crate::gpu::program::{Code, Program, Stage};
use anyhow::{Result, bail};
use ash::{Device, ext, vk};
use testcase::{Draw, Pipeline, Topology};

/// What every kind of pipeline is made from.
pub struct Shaders<'a> {
    pub stages: Vec<vk::PipelineShaderStageCreateInfo<'a>>,
    pub descriptors: Descriptors,
}

/// The values of specialization constants, one after another.
#[derive(Default)]
pub struct Specializations {
    entries: Vec<vk::SpecializationMapEntry>,
    bytes: Vec<u8>,
}

impl Specializations {
    pub fn new(pipeline: &Pipeline) -> Self {
        let mut all = Self::default();
        for constant in &pipeline.specializations {
            all.entries.push(vk::SpecializationMapEntry {
                constant_id: constant.id,
                offset: all.bytes.len() as u32,
                size: constant.bytes.len(),
            });
            all.bytes.extend(&constant.bytes);
        }
        all
    }

    pub fn info(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default()
            .map_entries(&self.entries)
            .data(&self.bytes)
    }
}

pub fn stages<'a>(
    session: &mut Session,
    program: &'a Program,
    constants: &'a vk::SpecializationInfo,
) -> Result<Vec<vk::PipelineShaderStageCreateInfo<'a>>> {
    let mut stages = Vec::new();
    for (stage, code) in &program.stages {
        let Code::Spirv { words, entry } = code else {
            bail!("Vulkan needs SPIR-V")
        };
        let stage = match stage {
            Stage::Compute => vk::ShaderStageFlags::COMPUTE,
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Hull => vk::ShaderStageFlags::TESSELLATION_CONTROL,
            Stage::Domain => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
            Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
            Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
            Stage::Amplification => vk::ShaderStageFlags::TASK_EXT,
            Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
            Stage::RayGeneration => vk::ShaderStageFlags::RAYGEN_KHR,
            Stage::Intersection => vk::ShaderStageFlags::INTERSECTION_KHR,
            Stage::AnyHit => vk::ShaderStageFlags::ANY_HIT_KHR,
            Stage::ClosestHit => vk::ShaderStageFlags::CLOSEST_HIT_KHR,
            Stage::Miss => vk::ShaderStageFlags::MISS_KHR,
            Stage::Callable => vk::ShaderStageFlags::CALLABLE_KHR,
        };
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let module = session.create(
            &info,
            Device::create_shader_module,
            Device::destroy_shader_module,
        )?;
        stages.push(
            vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(entry)
                .specialization_info(constants),
        );
    }
    Ok(stages)
}

pub fn bind(
    session: &mut Session,
    created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    point: vk::PipelineBindPoint,
    descriptors: &Descriptors,
) -> Result<vk::Pipeline> {
    let pipeline = created.map_err(|(_, error)| error)?[0];
    session.destructors.push(Box::new(move |device| unsafe {
        device.destroy_pipeline(pipeline, None)
    }));
    unsafe {
        session
            .device
            .raw
            .cmd_bind_pipeline(session.commands, point, pipeline);
        session.device.raw.cmd_bind_descriptor_sets(
            session.commands,
            point,
            descriptors.layout,
            0,
            &descriptors.sets,
            &[],
        );
    }
    Ok(pipeline)
}

pub fn dispatch(
    session: &mut Session,
    [x, y, z]: [u32; 3],
    Shaders {
        stages,
        descriptors,
    }: &Shaders,
    wave_size: Option<u32>,
) -> Result<()> {
    let device = &session.device.raw;
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    let mut stage = stages[0];
    if let Some(lanes) = wave_size {
        required.required_subgroup_size = lanes;
        stage = stage.push_next(&mut required);
    }
    let info = vk::ComputePipelineCreateInfo::default()
        .stage(stage)
        .layout(descriptors.layout);
    let created =
        unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    bind(
        session,
        created,
        vk::PipelineBindPoint::COMPUTE,
        descriptors,
    )?;
    unsafe { device.cmd_dispatch(session.commands, x, y, z) };
    Ok(())
}

pub fn draw(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    draw: &Draw,
    pass: &Pass,
    shaders: &Shaders,
) -> Result<()> {
    let mut vertex_count = None;
    if let Some(source) = draw.vertices {
        let vertices = resources.buffer(session, pipeline, (source, 0))?;
        unsafe {
            session
                .device
                .raw
                .cmd_bind_vertex_buffers(session.commands, 0, &[vertices], &[0])
        };
        vertex_count =
            Some(pipeline.buffers[source].contents[0].len() / draw.vertex_size(pipeline));
    }
    bind_graphics(session, pipeline, draw, pass, shaders)?;
    let zeros = [vk::ClearValue::default()];
    let start = vk::RenderPassBeginInfo::default()
        .render_pass(pass.raw)
        .framebuffer(pass.framebuffer)
        .render_area(pass.area)
        .clear_values(&zeros);
    let device = &session.device.raw;
    let commands = session.commands;
    unsafe {
        device.cmd_begin_render_pass(commands, &start, vk::SubpassContents::INLINE);
        match vertex_count {
            Some(count) => device.cmd_draw(commands, count as u32, 1, 0, 0),
            None => {
                let [x, y, z] = pipeline.groups;
                ext::mesh_shader::Device::new(&session.device.instance, device)
                    .cmd_draw_mesh_tasks(commands, x, y, z);
            }
        }
        device.cmd_end_render_pass(commands);
    }
    Ok(())
}

fn bind_graphics(
    session: &mut Session,
    pipeline: &Pipeline,
    draw: &Draw,
    pass: &Pass,
    Shaders {
        stages,
        descriptors,
    }: &Shaders,
) -> Result<()> {
    let mut attributes = Vec::new();
    for (location, attribute) in (0..).zip(&draw.attributes) {
        let format = texel_format(attribute.format, attribute.channels)?;
        attributes.push(vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format,
            offset: attribute.offset,
        });
    }
    let buffers =
        [vk::VertexInputBindingDescription::default().stride(draw.vertex_size(pipeline) as u32)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(match draw.topology {
            Topology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
            Topology::LineList => vk::PrimitiveTopology::LINE_LIST,
            Topology::PointList => vk::PrimitiveTopology::POINT_LIST,
            Topology::PatchList => vk::PrimitiveTopology::PATCH_LIST,
        });
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(draw.patch_size);
    // Upside down, since Direct3D's y axis points up.
    let width = pass.area.extent.width as f32;
    let height = pass.area.extent.height as f32;
    let viewports = [vk::Viewport::default()
        .width(width)
        .y(height)
        .height(-height)
        .max_depth(1.0)];
    let scissors = [pass.area];
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewports(&viewports)
        .scissors(&scissors);
    let rasterizer = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let writes = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&rasterizer)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(descriptors.layout)
        .render_pass(pass.raw);
    let created = unsafe {
        session
            .device
            .raw
            .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    bind(
        session,
        created,
        vk::PipelineBindPoint::GRAPHICS,
        descriptors,
    )
    .map(drop)
}
