//! The one descriptor set that holds everything a program reaches.

use super::Session;
use super::resources::{self, Resources};
use crate::gpu::program::{Program, Slot, View};
use anyhow::Result;
use ash::{Device, vk};
use testcase::{Binding, Class, Pipeline};

#[derive(Clone, Copy)]
pub struct Descriptors {
    pub layout: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
}

fn descriptor_type(slot: &Slot) -> vk::DescriptorType {
    match (slot.view, slot.class) {
        (View::Uniform, _) => vk::DescriptorType::UNIFORM_BUFFER,
        (View::Storage | View::Counter, _) => vk::DescriptorType::STORAGE_BUFFER,
        (View::Texels, Class::Uav) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        (View::Texels, _) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        (View::Image, Class::Uav) => vk::DescriptorType::STORAGE_IMAGE,
        (View::Image, _) => vk::DescriptorType::SAMPLED_IMAGE,
        (View::Combined(_), _) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        (View::Scene, _) => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
        (View::Sampler, _) => vk::DescriptorType::SAMPLER,
    }
}

pub fn create(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    program: &Program,
) -> Result<Descriptors> {
    let size = |slot| vk::DescriptorPoolSize {
        ty: descriptor_type(slot),
        descriptor_count: slot.elements.len() as u32,
    };
    let sizes: Vec<_> = program.slots.iter().map(size).collect();
    let binding = |(binding, size): (u32, &vk::DescriptorPoolSize)| {
        let binding = vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .stage_flags(vk::ShaderStageFlags::ALL);
        binding
            .descriptor_type(size.ty)
            .descriptor_count(size.descriptor_count)
    };
    let bindings: Vec<_> = (0..).zip(&sizes).map(binding).collect();
    let flags = vec![vk::DescriptorBindingFlags::PARTIALLY_BOUND; bindings.len()];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let info = vk::DescriptorSetLayoutCreateInfo::default()
        .bindings(&bindings)
        .push_next(&mut flags);
    let layouts = [session.create(
        &info,
        Device::create_descriptor_set_layout,
        Device::destroy_descriptor_set_layout,
    )?];
    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(1)
        .pool_sizes(&sizes);
    let pool = session.create(
        &info,
        Device::create_descriptor_pool,
        Device::destroy_descriptor_pool,
    )?;
    let info = vk::DescriptorSetAllocateInfo::default()
        .descriptor_pool(pool)
        .set_layouts(&layouts);
    let set = unsafe { session.device.raw.allocate_descriptor_sets(&info) }?[0];
    for (number, slot) in (0..).zip(&program.slots) {
        for (index, element) in (0..).zip(&slot.elements) {
            let target = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(number)
                .dst_array_element(index);
            if let Some(element) = *element {
                write(
                    session,
                    resources,
                    pipeline,
                    slot,
                    element,
                    target.descriptor_type(descriptor_type(slot)),
                )?;
            }
        }
    }
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
    Ok(Descriptors {
        layout: session.create(
            &info,
            Device::create_pipeline_layout,
            Device::destroy_pipeline_layout,
        )?,
        set,
    })
}

fn write(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    slot: &Slot,
    (binding, element): (Binding, usize),
    target: vk::WriteDescriptorSet,
) -> Result<()> {
    let device = &session.device.raw;
    let update =
        |write: vk::WriteDescriptorSet| unsafe { device.update_descriptor_sets(&[write], &[]) };
    let key = (binding.resource, element);
    let size = |unit| {
        pipeline.buffers[binding.resource].contents[element]
            .len()
            .next_multiple_of(unit) as u64
    };
    let range = |buffer, range| {
        [vk::DescriptorBufferInfo {
            buffer,
            offset: 0,
            range,
        }]
    };
    match slot.view {
        View::Uniform => update(target.buffer_info(&range(
            resources.buffer(session, pipeline, key)?,
            size(resources::PADDING),
        ))),
        View::Storage => {
            update(target.buffer_info(&range(resources.buffer(session, pipeline, key)?, size(4))))
        }
        View::Counter => {
            update(target.buffer_info(&range(resources.counter(session, pipeline, key)?, 4)))
        }
        View::Texels => {
            let source = &pipeline.buffers[binding.resource];
            let info = vk::BufferViewCreateInfo::default()
                .buffer(resources.buffer(session, pipeline, key)?)
                .format(resources.format(source)?)
                .range(size(source.texel_size()));
            update(target.texel_buffer_view(&[session.create(
                &info,
                Device::create_buffer_view,
                Device::destroy_buffer_view,
            )?]));
        }
        View::Image | View::Combined(_) => {
            let is_written = |other: &Binding| {
                other.kind.class() == Class::Uav && other.resource == binding.resource
            };
            let mut usage = vk::ImageUsageFlags::SAMPLED;
            if pipeline.bindings.iter().any(is_written) {
                usage |= vk::ImageUsageFlags::STORAGE;
            }
            let view = resources.image(session, pipeline, key, binding.kind, usage)?;
            let mut info = vk::DescriptorImageInfo::default()
                .image_view(view)
                .image_layout(vk::ImageLayout::GENERAL);
            if let View::Combined(sampler) = slot.view {
                info.sampler = resources::sampler(session, &pipeline.samplers[sampler])?;
            }
            update(target.image_info(&[info]));
        }
        View::Scene => {
            let scenes = [resources.scene(key)];
            let mut info = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                .acceleration_structures(&scenes);
            update(target.descriptor_count(1).push_next(&mut info));
        }
        View::Sampler => {
            let sampler = resources::sampler(session, &pipeline.samplers[binding.resource])?;
            update(target.image_info(&[vk::DescriptorImageInfo::default().sampler(sampler)]));
        }
    }
    Ok(())
}
