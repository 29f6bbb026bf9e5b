//! Builds acceleration structures through wgpu.

use super::Gpu;
use testcase::{Instance, InstanceFlag, Pipeline, Scene, Shape};
use wgpu::util::DeviceExt;
use wgpu::{
    AccelerationStructureFlags, AccelerationStructureInstanceFlags as Flags,
    AccelerationStructureUpdateMode,
};

const FLAGS: AccelerationStructureFlags = AccelerationStructureFlags::PREFER_FAST_TRACE;
const MODE: AccelerationStructureUpdateMode = AccelerationStructureUpdateMode::Build;

/// Each element of each scene, finished, for use outside wgpu.
pub fn build_all(gpu: &Gpu, pipeline: &Pipeline) -> anyhow::Result<Vec<Vec<wgpu::Tlas>>> {
    let elements = |scene: &Scene| {
        scene
            .elements
            .iter()
            .map(|instances| build(gpu, pipeline, instances))
            .collect()
    };
    let scenes = pipeline.scenes.iter().map(elements).collect();
    gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(scenes)
}

pub fn build(gpu: &Gpu, pipeline: &Pipeline, instances: &[Instance]) -> wgpu::Tlas {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let max_instances = instances.len() as u32;
    let mut scene = gpu.device.create_tlas(&wgpu::CreateTlasDescriptor {
        label: None,
        max_instances,
        flags: FLAGS,
        update_mode: MODE,
    });
    for (
        index,
        Instance {
            shape,
            transform,
            id,
            mask,
            contribution,
            flags,
        },
    ) in instances.iter().enumerate()
    {
        let flag = |flag: &InstanceFlag| match flag {
            InstanceFlag::TriangleFrontCounterclockwise => Flags::FRONT_FACE_CCW,
            InstanceFlag::ForceOpaque => Flags::FORCE_OPAQUE,
            InstanceFlag::ForceNonOpaque => Flags::FORCE_NO_OPAQUE,
        };
        let shape = build_shape(&gpu.device, &mut encoder, pipeline, shape);
        scene[index] = Some(wgpu::TlasInstance::new(
            &shape,
            *transform,
            *id,
            *mask,
            *contribution,
            flags.iter().map(flag).collect(),
        ));
    }
    encoder.build_acceleration_structures([], [&scene]);
    gpu.queue.submit([encoder.finish()]);
    scene
}

fn build_shape(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    pipeline: &Pipeline,
    shape: &Shape,
) -> wgpu::Blas {
    let upload = |contents: &[u8]| {
        let usage = wgpu::BufferUsages::BLAS_INPUT;
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let input = |index: usize| upload(&pipeline.buffers[index].contents[0]);
    let buffer = input(shape.buffer);
    let indices = shape.indices.map(|indices| input(indices.buffer));
    let transform = upload(bytemuck::bytes_of(&shape.transform));
    let flags = wgpu::AccelerationStructureGeometryFlags::OPAQUE;
    let boxes = wgpu::BlasAABBGeometrySizeDescriptor {
        primitive_count: shape.count,
        flags,
    };
    let triangles = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: shape.count,
        index_format: shape.indices.map(|_| wgpu::IndexFormat::Uint32),
        index_count: shape.indices.map(|indices| indices.count),
        flags,
    };
    let (sizes, geometry) = if shape.is_boxes {
        let geometry = wgpu::BlasAabbGeometry {
            size: &boxes,
            stride: shape.stride.into(),
            aabb_buffer: &buffer,
            primitive_offset: 0,
        };
        (
            wgpu::BlasGeometrySizeDescriptors::AABBs {
                descriptors: vec![boxes.clone()],
            },
            wgpu::BlasGeometries::AabbGeometries(vec![geometry]),
        )
    } else {
        let geometry = wgpu::BlasTriangleGeometry {
            size: &triangles,
            vertex_buffer: &buffer,
            first_vertex: 0,
            vertex_stride: shape.stride.into(),
            index_buffer: indices.as_ref(),
            first_index: shape.indices.map(|_| 0),
            transform_buffer: Some(&transform),
            transform_buffer_offset: Some(0),
        };
        (
            wgpu::BlasGeometrySizeDescriptors::Triangles {
                descriptors: vec![triangles.clone()],
            },
            wgpu::BlasGeometries::TriangleGeometries(vec![geometry]),
        )
    };
    let flags = if shape.is_boxes {
        FLAGS
    } else {
        FLAGS | AccelerationStructureFlags::USE_TRANSFORM
    };
    let blas = device.create_blas(
        &wgpu::CreateBlasDescriptor {
            label: None,
            flags,
            update_mode: MODE,
        },
        sizes,
    );
    encoder.build_acceleration_structures(
        [&wgpu::BlasBuildEntry {
            blas: &blas,
            geometry,
        }],
        [],
    );
    blas
}
