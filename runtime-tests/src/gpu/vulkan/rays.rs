//! Records a dispatch of rays.

use super::Session;
use super::pipeline::{self, Shaders};
use super::resources;
use crate::device::Unsupported;
use anyhow::{Result, ensure};
use ash::{khr, vk};
use testcase::Rays;

type Group = vk::RayTracingShaderGroupCreateInfoKHR<'static>;

/// The stages are in the order of [`Rays::shaders`].
pub fn trace(
    session: &mut Session,
    rays: &Rays,
    [width, height, depth]: [u32; 3],
    Shaders {
        stages,
        descriptors,
    }: &Shaders,
) -> Result<()> {
    let device = session.device;
    let mut limits = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
    unsafe {
        device
            .instance
            .get_physical_device_properties2(device.physical, &mut properties)
    };
    ensure!(
        rays.recursion_depth <= limits.max_ray_recursion_depth,
        Unsupported::new("the device does not let rays recurse so deeply")
    );

    let tables = groups_by_table(rays);
    let groups = tables.concat();
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(stages)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(rays.recursion_depth)
        .layout(descriptors.layout);
    let api = khr::ray_tracing_pipeline::Device::new(&device.instance, &device.raw);
    let created = unsafe {
        api.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None)
    };
    let created = pipeline::bind(
        session,
        created,
        vk::PipelineBindPoint::RAY_TRACING_KHR,
        descriptors,
    )?;

    // With every record aligned as a table must be, any of them can start one.
    let handle_size = limits.shader_group_handle_size as usize;
    let stride = handle_size.next_multiple_of(limits.shader_group_base_alignment as usize);
    let count = groups.len();
    let handles = unsafe {
        api.get_ray_tracing_shader_group_handles(created, 0, count as u32, count * handle_size)
    }?;
    let mut records = vec![0; count * stride];
    for (record, handle) in records.chunks_mut(stride).zip(handles.chunks(handle_size)) {
        record[..handle_size].copy_from_slice(handle);
    }
    let usage = vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR;
    let buffer = resources::upload(session, &records, usage)?.buffer;
    let mut address = resources::address(session, buffer);
    let [generation, misses, hits, callables] = tables.map(|table| {
        let size = (table.len() * stride) as u64;
        let region = vk::StridedDeviceAddressRegionKHR {
            device_address: address,
            stride: stride as u64,
            size,
        };
        address += size;
        if table.is_empty() {
            Default::default()
        } else {
            region
        }
    });
    unsafe {
        api.cmd_trace_rays(
            session.commands,
            &generation,
            &misses,
            &hits,
            &callables,
            width,
            height,
            depth,
        )
    };
    Ok(())
}

/// The groups for generation, misses, hits and calls.
fn groups_by_table(rays: &Rays) -> [Vec<Group>; 4] {
    use vk::RayTracingShaderGroupTypeKHR as Type;
    const UNUSED: u32 = vk::SHADER_UNUSED_KHR;
    let shaders = rays.shaders();
    let index = |name: &String| {
        shaders
            .iter()
            .position(|shader| shader == name)
            .expect("all are listed") as u32
    };
    let general = |name| Group {
        ty: Type::GENERAL,
        general_shader: index(name),
        closest_hit_shader: UNUSED,
        any_hit_shader: UNUSED,
        intersection_shader: UNUSED,
        ..Default::default()
    };
    let hits = rays.hit_groups.iter().map(|group| Group {
        ty: if group.intersection.is_some() {
            Type::PROCEDURAL_HIT_GROUP
        } else {
            Type::TRIANGLES_HIT_GROUP
        },
        general_shader: UNUSED,
        closest_hit_shader: group.closest_hit.as_ref().map_or(UNUSED, index),
        any_hit_shader: group.any_hit.as_ref().map_or(UNUSED, index),
        intersection_shader: group.intersection.as_ref().map_or(UNUSED, index),
        ..Default::default()
    });
    [
        vec![general(&rays.generation)],
        rays.misses.iter().map(general).collect(),
        hits.collect(),
        rays.callables.iter().map(general).collect(),
    ]
}
