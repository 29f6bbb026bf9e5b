//! Carries a test's buffers and samplers into the interpreter, and the buffers back.

use backend::dxil;
use midend::interface::{Interface, ResourceClass};
use midend::interpret::{Address, BindPoint, Buffer, Encoding, Resources, Sampler};
use testcase::{Class, Comparison, Filter, Pipeline};

pub const ONLY_DXIL: &str = "the interpreter runs only what is compiled for DXIL; leave out -spirv";

/// The interpreter finds resources at the registers that the back end has chosen.
pub fn assign_registers(interface: &mut Interface, bindings: &[dxil::Binding]) {
    for binding in bindings {
        let resource = &mut interface.resources[binding.resource];
        resource.space = Some(binding.space);
        resource.register = Some(binding.first);
    }
}

/// Each array of the pipeline's buffers becomes a run of the interpreter's.
pub fn resources(pipeline: &Pipeline) -> Resources {
    let mut resources = Resources {
        samplers: pipeline.samplers.iter().map(sampler).collect(),
        ..Resources::default()
    };
    let mut firsts = Vec::new();
    for array in &pipeline.buffers {
        firsts.push(resources.buffers.len());
        resources
            .buffers
            .extend((0..array.contents.len()).map(|element| buffer(array, element)));
    }
    for &binding in &pipeline.bindings {
        let (class, first) = match binding.kind.class() {
            Class::Cbv => (ResourceClass::CBuffer, firsts[binding.resource]),
            Class::Srv => (ResourceClass::Srv, firsts[binding.resource]),
            Class::Uav => (ResourceClass::Uav, firsts[binding.resource]),
            Class::Sampler => (ResourceClass::Sampler, binding.resource),
        };
        for element in 0..pipeline.array_size(binding) {
            let point = match binding.point {
                testcase::BindPoint::Register { space, register } => BindPoint::Register {
                    space,
                    register: register.wrapping_add(element as u32),
                },
                testcase::BindPoint::Heap(index) => {
                    BindPoint::Heap(index.wrapping_add(element as u32))
                }
                testcase::BindPoint::Root(_) | testcase::BindPoint::Descriptor { .. } => continue,
            };
            resources.bindings.insert((class, point), first + element);
        }
    }
    resources
}

pub fn read_back(resources: Resources, pipeline: &mut Pipeline) {
    let mut finished = resources.buffers.into_iter();
    for array in &mut pipeline.buffers {
        for (element, (contents, buffer)) in
            array.contents.iter_mut().zip(&mut finished).enumerate()
        {
            *contents = buffer.bytes;
            if let Some(counter) = array.counters.get_mut(element) {
                *counter = buffer.counter;
            }
        }
    }
}

fn buffer(array: &testcase::Buffer, element: usize) -> Buffer {
    let encoding = match array.format {
        format if format.is_float() => Encoding::Float,
        format if format.is_signed() => Encoding::Signed,
        _ => Encoding::Unsigned,
    };
    Buffer {
        bytes: array.contents[element].clone(),
        counter: array.counters.get(element).copied().unwrap_or(0),
        encoding,
        channel_size: array.format.size(),
        channels: array.channels as usize,
        size: array.extent.map_or([0; 3], |extent| extent.size),
        mip_levels: array.extent.map_or(0, |extent| extent.mip_levels),
        ..Buffer::default()
    }
}

pub fn sampler(sampler: &testcase::Sampler) -> Sampler {
    Sampler {
        address: sampler.address.map(|address| match address {
            testcase::Address::Clamp => Address::Clamp,
            testcase::Address::Repeat => Address::Repeat,
            testcase::Address::Mirror => Address::Mirror,
            testcase::Address::Border => Address::Border,
            testcase::Address::MirrorOnce => Address::MirrorOnce,
        }),
        is_min_linear: sampler.min_filter == Filter::Linear,
        is_mag_linear: sampler.mag_filter == Filter::Linear,
        passes: passes(sampler.comparison.unwrap_or(Comparison::Never)),
        lod_range: sampler.lod_range,
        lod_bias: sampler.lod_bias,
    }
}

/// Whether `comparison` holds for less, equal and greater.
fn passes(comparison: Comparison) -> [bool; 3] {
    use Comparison::*;
    [
        matches!(comparison, Less | LessEqual | NotEqual | Always),
        matches!(comparison, Equal | LessEqual | GreaterEqual | Always),
        matches!(comparison, Greater | GreaterEqual | NotEqual | Always),
    ]
}
