//! Carries a test's buffers and samplers into the interpreter, and the buffers back.

use midend::interface::ResourceClass;
use midend::interpret::{Address, BindPoint, Buffer, Encoding, Resources, Sampler};
use testcase::{Class, Filter, Pipeline};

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
            let place = match binding.place {
                testcase::Place::Register { space, register } => BindPoint::Register {
                    space,
                    register: register.wrapping_add(element as u32),
                },
                testcase::Place::Heap(index) => BindPoint::Heap(index.wrapping_add(element as u32)),
                testcase::Place::Root(_) => continue,
            };
            resources.bindings.insert((class, place), first + element);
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
    }
}

fn sampler(sampler: &testcase::Sampler) -> Sampler {
    // Direct3D numbers the comparisons so that each has one bit for less, equal and greater.
    let outcomes = sampler.comparison.map_or(0, |comparison| comparison as u8);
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
        passes: [1, 2, 4].map(|bit| outcomes & bit != 0),
        lod_range: sampler.lod_range,
        lod_bias: sampler.lod_bias,
    }
}
