//! The descriptor sets and the push constants, which hold everything that a program reaches.

use super::Session;
use super::resources::{self, Resources};
use crate::device::Unsupported;
use crate::gpu::program::{Element, Program, Slot, View};
use anyhow::{Context, Result, ensure};
use ash::{Device, ext, vk};
use std::collections::BTreeMap;
use testcase::{Binding, Class, Pipeline, Pushed};

/// The bytes of push constants that every device has.
const PUSHED_BYTES: u32 = 128;

pub struct Descriptors {
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSet>,
}

/// What the slots at one binding need. Only those of a heap differ in type.
#[derive(Default)]
struct Needs {
    types: Vec<vk::DescriptorType>,
    count: u32,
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
        (View::Attachment(_), _) => vk::DescriptorType::INPUT_ATTACHMENT,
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
    let device = session.device;
    let limits = unsafe {
        device
            .instance
            .get_physical_device_properties(device.physical)
    }
    .limits;
    let last_set = program.slots.iter().map(|slot| slot.set).max().unwrap_or(0);
    ensure!(
        last_set < limits.max_bound_descriptor_sets,
        Unsupported::new(format!("the device has no descriptor set {last_set}"))
    );
    let mut layouts = Vec::new();
    let mut sets = Vec::new();
    for number in 0..=last_set {
        let slots = program.slots.iter().filter(|slot| slot.set == number);
        let (layout, set) = allocate(session, slots)?;
        layouts.push(layout);
        sets.push(set);
    }
    for slot in &program.slots {
        for (index, &element) in (0..).zip(&slot.elements) {
            let target = vk::WriteDescriptorSet::default()
                .dst_set(sets[slot.set as usize])
                .dst_binding(slot.binding)
                .dst_array_element(index)
                .descriptor_type(descriptor_type(slot));
            if let Some(element) = element {
                write(session, resources, pipeline, slot, element, target)?;
            }
        }
    }
    let pushed = [vk::PushConstantRange::default()
        .stage_flags(vk::ShaderStageFlags::ALL)
        .size(PUSHED_BYTES)];
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&layouts)
        .push_constant_ranges(&pushed);
    let layout = session.create(
        &info,
        Device::create_pipeline_layout,
        Device::destroy_pipeline_layout,
    )?;
    push_constants(session, resources, pipeline, layout)?;
    Ok(Descriptors { layout, sets })
}

/// An empty set with room for `slots`, and its layout.
fn allocate<'a>(
    session: &mut Session,
    slots: impl Iterator<Item = &'a Slot>,
) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
    let mut all_needs = BTreeMap::<u32, Needs>::new();
    for slot in slots {
        let needs = all_needs.entry(slot.binding).or_default();
        needs.count = needs.count.max(slot.elements.len() as u32);
        if !needs.types.contains(&descriptor_type(slot)) {
            needs.types.push(descriptor_type(slot));
        }
    }
    let mut bindings = Vec::new();
    let mut sizes = Vec::new();
    let mut type_lists = Vec::new();
    for (&binding, Needs { types, count }) in &all_needs {
        let (ty, list) = match types[..] {
            [only] => (only, &[][..]),
            _ => (vk::DescriptorType::MUTABLE_EXT, &types[..]),
        };
        bindings.push(
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .stage_flags(match ty {
                    vk::DescriptorType::INPUT_ATTACHMENT => vk::ShaderStageFlags::FRAGMENT,
                    _ => vk::ShaderStageFlags::ALL,
                })
                .descriptor_type(ty)
                .descriptor_count(*count),
        );
        sizes.push(vk::DescriptorPoolSize {
            ty,
            descriptor_count: *count,
        });
        type_lists.push(vk::MutableDescriptorTypeListEXT::default().descriptor_types(list));
    }

    let flags = vec![vk::DescriptorBindingFlags::PARTIALLY_BOUND; bindings.len()];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::default()
        .mutable_descriptor_type_lists(&type_lists);
    let mut info = vk::DescriptorSetLayoutCreateInfo::default()
        .bindings(&bindings)
        .push_next(&mut flags);
    if all_needs.values().any(|needs| needs.types.len() > 1) {
        session.device.require(ext::mutable_descriptor_type::NAME)?;
        info = info.push_next(&mut mutable);
    }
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
    let sets = unsafe { session.device.raw.allocate_descriptor_sets(&info) }?;
    Ok((layouts[0], sets[0]))
}

fn push_constants(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    layout: vk::PipelineLayout,
) -> Result<()> {
    let mut block = [0; PUSHED_BYTES as usize];
    for constant in &pipeline.push_constants {
        let bytes = match constant.value {
            Pushed::Bytes(ref bytes) => bytes.clone(),
            Pushed::Address(buffer) => {
                let buffer = resources.buffer(session, pipeline, (buffer, 0))?;
                resources::address(session, buffer).to_le_bytes().into()
            }
        };
        let start = constant.offset as usize;
        let room = block.get_mut(start..start + bytes.len());
        room.with_context(|| format!("push constants end at byte {PUSHED_BYTES}"))?
            .copy_from_slice(&bytes);
    }
    let device = &session.device.raw;
    let stages = vk::ShaderStageFlags::ALL;
    unsafe { device.cmd_push_constants(session.commands, layout, stages, 0, &block) };
    Ok(())
}

fn write(
    session: &mut Session,
    resources: &mut Resources,
    pipeline: &Pipeline,
    slot: &Slot,
    (binding, element): Element,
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
        View::Image | View::Combined(_) | View::Attachment(_) => {
            let is_written = |other: &Binding| {
                other.kind.class() == Class::Uav && other.resource == binding.resource
            };
            let mut usage = vk::ImageUsageFlags::SAMPLED;
            if pipeline.bindings.iter().any(is_written) {
                usage |= vk::ImageUsageFlags::STORAGE;
            }
            if let View::Attachment(_) = slot.view {
                usage |= vk::ImageUsageFlags::INPUT_ATTACHMENT;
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
