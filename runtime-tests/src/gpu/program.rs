//! Shaders in the form that the API takes, with their resources as one dense list of descriptors.

use crate::device::Descriptor;
use testcase::{BindPoint, Binding, Class, Container, Kind, Pipeline};

#[derive(Clone, Copy)]
pub enum Stage {
    Compute,
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Amplification,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// What a descriptor shows of its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Uniform,
    Storage,
    Counter,
    Texels,
    Image,
    /// An image together with this sampler.
    Combined(usize),
    Sampler,
    Scene,
}

/// One binding of descriptor set 0, or of wgpu's bind group 0.
pub struct Slot {
    pub class: Class,
    pub view: View,
    pub is_array: bool,
    /// What each descriptor holds: a binding and a position in its array.
    pub elements: Vec<Option<(Binding, usize)>>,
}

pub enum Code {
    Dxil(Vec<u8>),
    Spirv(Vec<u32>),
}

pub struct Program {
    pub stages: Vec<(Stage, Code)>,
    pub slots: Vec<Slot>,
}

/// The program for wgpu on Direct3D 12, if it is one compute shader that needs only what wgpu can
/// bind there.
///
/// wgpu's Direct3D 12 back end gives the entries of each class the registers 0, 1, 2 and so on in
/// space 0, so gaps are filled with empty slots. All its buffer views are raw.
pub fn for_direct3d(pipeline: &Pipeline, shaders: &[&[u8]]) -> Option<Program> {
    let [shader] = shaders else { return None };
    if pipeline.draw.is_some()
        || pipeline.rays.is_some()
        || Container(shader).part("RTS0").is_some()
    {
        return None;
    }
    let mut slots = Vec::new();
    for class in [Class::Cbv, Class::Srv, Class::Uav, Class::Sampler] {
        let mut count = 0;
        for &binding in pipeline
            .bindings
            .iter()
            .filter(|binding| binding.kind.class() == class)
        {
            let is_raw = matches!(
                binding.kind,
                Kind::ConstantBuffer | Kind::ByteAddressBuffer | Kind::RWByteAddressBuffer
            );
            match binding.point {
                BindPoint::Register { space: 0, register }
                    if is_raw && pipeline.array_size(binding) == 1 =>
                {
                    count = count.max(register + 1);
                }
                _ => return None,
            }
        }
        let view = if class == Class::Cbv {
            View::Uniform
        } else {
            View::Storage
        };
        slots.extend((0..count).map(|register| {
            let elements = vec![pipeline.find(class, BindPoint::Register { space: 0, register })];
            Slot {
                class,
                view,
                is_array: false,
                elements,
            }
        }));
    }
    Some(Program {
        stages: vec![(Stage::Compute, Code::Dxil(shader.to_vec()))],
        slots,
    })
}

/// SPIR-V that is ready for the driver: one compute module, or a vertex and a fragment module.
pub fn untranslated(modules: Vec<Vec<u32>>, descriptors: &[Descriptor]) -> Program {
    let slot = |&Descriptor {
                    binding,
                    count,
                    combined,
                }: &Descriptor| {
        let view = match binding.kind {
            Kind::ConstantBuffer => View::Uniform,
            Kind::Sampler => View::Sampler,
            Kind::Buffer | Kind::RWBuffer => View::Texels,
            kind if kind.is_texture() => combined.map_or(View::Image, View::Combined),
            _ => View::Storage,
        };
        let elements = (0..count).map(|element| Some((binding, element))).collect();
        Slot {
            class: binding.kind.class(),
            view,
            is_array: count > 1,
            elements,
        }
    };
    let stages = if modules.len() == 1 {
        &[Stage::Compute][..]
    } else {
        &[Stage::Vertex, Stage::Pixel]
    };
    Program {
        stages: stages
            .iter()
            .copied()
            .zip(modules.into_iter().map(Code::Spirv))
            .collect(),
        slots: descriptors.iter().map(slot).collect(),
    }
}
