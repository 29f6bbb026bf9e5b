//! The render pass of a draw: its target, and the input attachments that its shaders read.

use super::Session;
use super::resources::{Resources, texel_format};
use crate::gpu::program::{Program, View};
use anyhow::Result;
use ash::{Device, vk};
use testcase::{Draw, Kind, Pipeline};

const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Pass {
    pub raw: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub area: vk::Rect2D,
}

pub fn create(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    draw: &Draw,
    program: &Program,
) -> Result<Pass> {
    use vk::{AttachmentLoadOp as Start, ImageUsageFlags as Usage};
    let mut descriptions = Vec::new();
    let mut views = Vec::new();
    let mut attach = |buffer: usize, usage, start| {
        let source = &pipeline.buffers[buffer];
        let description = vk::AttachmentDescription::default()
            .format(texel_format(source.format, source.channels)?)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(start)
            .initial_layout(LAYOUT)
            .final_layout(LAYOUT);
        descriptions.push(description);
        views.push(resources.image(session, pipeline, (buffer, 0), Kind::Texture2D, usage)?);
        anyhow::Ok(reference(views.len() as u32 - 1))
    };
    let targets = [attach(draw.target, Usage::COLOR_ATTACHMENT, Start::CLEAR)?];
    let mut inputs = Vec::new();
    for slot in &program.slots {
        if let (View::Attachment(index), &[Some((binding, _))]) = (slot.view, &slot.elements[..]) {
            let index = index as usize;
            inputs.resize(
                inputs.len().max(index + 1),
                reference(vk::ATTACHMENT_UNUSED),
            );
            inputs[index] = attach(binding.resource, Usage::INPUT_ATTACHMENT, Start::LOAD)?;
        }
    }

    let subpasses = [vk::SubpassDescription::default()
        .color_attachments(&targets)
        .input_attachments(&inputs)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&descriptions)
        .subpasses(&subpasses);
    let raw = session.create(
        &info,
        Device::create_render_pass,
        Device::destroy_render_pass,
    )?;
    let [width, height, _] = pipeline.buffers[draw.target]
        .extent
        .map_or([1; 3], |extent| extent.size);
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(raw)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    Ok(Pass {
        raw,
        framebuffer: session.create(
            &info,
            Device::create_framebuffer,
            Device::destroy_framebuffer,
        )?,
        area: vk::Rect2D::default().extent(vk::Extent2D { width, height }),
    })
}

fn reference(attachment: u32) -> vk::AttachmentReference {
    vk::AttachmentReference {
        attachment,
        layout: LAYOUT,
    }
}
