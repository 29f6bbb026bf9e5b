//! Shaders in the form that the API takes, with their resources as one list of descriptors.

use crate::device::Descriptor;
use std::ffi::CString;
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
    /// The input attachment with this index.
    Attachment(u32),
    Sampler,
    Scene,
}

impl View {
    /// Whether it can show what `binding` holds.
    pub fn suits(self, binding: Binding, pipeline: &Pipeline) -> bool {
        let kind = binding.kind;
        match self {
            Self::Scene => kind == Kind::AccelerationStructure,
            Self::Sampler => kind.class() == Class::Sampler,
            Self::Image | Self::Combined(_) | Self::Attachment(_) => kind.is_texture(),
            _ if kind == Kind::AccelerationStructure
                || kind.class() == Class::Sampler
                || kind.is_texture() =>
            {
                false
            }
            Self::Counter => !pipeline.buffers[binding.resource].counters.is_empty(),
            Self::Uniform | Self::Storage | Self::Texels => true,
        }
    }
}

/// The descriptors that an unbounded array or a heap may reach.
pub const UNBOUNDED: u32 = 1024;

/// What a descriptor holds: a binding and a position in its array.
pub type Element = (Binding, usize);

/// One binding of a descriptor set, or of wgpu's bind group 0. The slots of a heap share a binding.
#[derive(PartialEq)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub class: Class,
    pub view: View,
    pub is_array: bool,
    pub elements: Vec<Option<Element>>,
}

/// What `find` gives for each of `size` descriptors, or nothing if none of it suits `view`.
pub fn fill(
    pipeline: &Pipeline,
    view: View,
    size: u32,
    find: impl Fn(u32) -> Option<Element>,
) -> Option<Vec<Option<Element>>> {
    let suitable = |index| find(index).filter(|&(binding, _)| view.suits(binding, pipeline));
    let mut elements: Vec<_> = (0..size).map(suitable).collect();
    let last = elements.iter().rposition(Option::is_some)?;
    if size == UNBOUNDED {
        elements.truncate(last + 1);
    }
    Some(elements)
}

pub enum Code {
    Dxil(Vec<u8>),
    Spirv { words: Vec<u32>, entry: CString },
}

impl Code {
    /// A module whose entry point is called `main`.
    pub fn main_of(words: Vec<u32>) -> Self {
        let entry = c"main".to_owned();
        Self::Spirv { words, entry }
    }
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
        for register in 0..count {
            slots.push(Slot {
                set: 0,
                binding: slots.len() as u32,
                class,
                view,
                is_array: false,
                elements: vec![pipeline.find(class, BindPoint::Register { space: 0, register })],
            });
        }
    }
    Some(Program {
        stages: vec![(Stage::Compute, Code::Dxil(shader.to_vec()))],
        slots,
    })
}

/// SPIR-V that is ready for the driver: one compute module, or a vertex and a fragment module.
pub fn untranslated(modules: Vec<Vec<u32>>, descriptors: &[Descriptor]) -> Program {
    let slot = |(number, descriptor): (u32, &Descriptor)| {
        let Descriptor {
            binding,
            count,
            combined,
        } = *descriptor;
        let view = match binding.kind {
            Kind::ConstantBuffer => View::Uniform,
            Kind::Sampler => View::Sampler,
            Kind::Buffer | Kind::RWBuffer => View::Texels,
            kind if kind.is_texture() => combined.map_or(View::Image, View::Combined),
            _ => View::Storage,
        };
        let elements = (0..count).map(|element| Some((binding, element))).collect();
        Slot {
            set: 0,
            binding: number,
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
            .zip(modules.into_iter().map(Code::main_of))
            .collect(),
        slots: (0..).zip(descriptors).map(slot).collect(),
    }
}
