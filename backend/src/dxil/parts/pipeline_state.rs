//! The `PSV0` part: what the runtime checks a pipeline against, without reading bitcode.

use midend::interface::{Properties, ResourceClass, ResourceKind, Stage, SystemValue};

use super::signature::component;
use crate::container::Bytes;
use crate::dxil::flags::Flags;
use crate::dxil::limits::{input_primitive, streams};
use crate::dxil::signature::{Side, Slot, is_depth};
use crate::dxil::{Binding, Entry, Program};

pub fn serialize(entry: &Entry, program: &Program) -> Vec<u8> {
    let validator = program.options.validator;
    let mut strings = vec![0];
    let mut indices = Vec::new();
    let mut elements = Vec::new();
    for slot in entry.signatures.0.iter().flatten() {
        element(slot, &mut strings, &mut indices, &mut elements);
    }

    let mut info = runtime_info(entry);
    if validator >= 6 {
        info.words(entry.point.threads().unwrap_or_default());
    }
    if validator >= 8 {
        info.words([strings.string(&entry.point.symbol)]);
    }
    let mut part = Vec::with_capacity(512);
    part.words([info.len() as u32]);
    part.extend(info);

    part.words([program.bindings.len() as u32]);
    let record_words = if validator >= 6 { 6 } else { 4 };
    if !program.bindings.is_empty() {
        part.words([4 * record_words as u32]);
        program.bindings.iter().for_each(|binding| {
            part.words(resource(binding, program).into_iter().take(record_words))
        });
    }

    strings.align();
    part.words([strings.len() as u32]);
    part.extend(strings);
    part.words([indices.len() as u32]);
    part.words(indices);
    if !elements.is_empty() {
        part.words([16]);
        part.extend(elements);
    }
    dependence(entry, program, &mut part);
    part
}

/// The first 36 bytes, which every version has.
fn runtime_info(entry: &Entry) -> Vec<u8> {
    let Entry {
        point, signatures, ..
    } = entry;
    let position = signatures.has(Side::Output, SystemValue::Position).into();
    let patch_rows = signatures.rows(Side::Patch, 0) as u16;
    let (words, half_word) = match point.properties {
        Properties::Vertex => ([position, 0, 0, 0], 0),
        Properties::Hull(hull) => (
            [
                hull.input_control_points,
                hull.output_control_points,
                hull.domain as u32,
                hull.output as u32,
            ],
            patch_rows,
        ),
        Properties::Domain {
            domain,
            input_control_points,
        } => (
            [input_control_points, position, domain as u32, 0],
            patch_rows,
        ),
        Properties::Geometry(geometry) => {
            let (mask, topology) = streams(&geometry);
            (
                [input_primitive(geometry.input).1, topology, mask, position],
                geometry.max_vertices as u16,
            )
        }
        Properties::Pixel { .. } => {
            let depth = point
                .outputs
                .iter()
                .any(|element| is_depth(element.system_value));
            (
                [
                    u32::from(depth) | u32::from(signatures.per_sample()) << 8,
                    0,
                    0,
                    0,
                ],
                0,
            )
        }
        Properties::Mesh(mesh) => {
            let counts = mesh.max_vertices | mesh.max_primitives << 16;
            (
                [entry.shared_bytes, 0, entry.payload_bytes, counts],
                patch_rows | (mesh.topology as u16) << 8,
            )
        }
        Properties::Amplification { .. } => ([entry.payload_bytes, 0, 0, 0], 0),
        Properties::Compute { .. } | Properties::Ray { .. } => ([0; 4], 0),
    };
    let mut info = Vec::with_capacity(52);
    info.words(words);
    info.words(match point.properties {
        Properties::Compute {
            wave_size: Some(size),
            ..
        } => [size.min, size.max.max(size.min)],
        _ => [0, u32::MAX],
    });
    info.extend([
        point.stage() as u8,
        entry.flags.contains(Flags::VIEW_ID).into(),
    ]);
    info.extend(half_word.to_le_bytes());
    info.extend(signatures.0.iter().map(|slots| slots.len() as u8));
    info.push(signatures.rows(Side::Input, 0) as u8);
    info.extend((0..4).map(|stream| signatures.rows(Side::Output, stream) as u8));
    info
}

fn resource(binding: &Binding, program: &Program) -> [u32; 6] {
    let ty = program.interface.resources[binding.resource].ty;
    let view = match ty.kind {
        ResourceKind::StructuredBuffer => 2 + u32::from(binding.has_counter),
        ResourceKind::RawBuffer | ResourceKind::AccelerationStructure => 1,
        _ => 0,
    };
    let class = match ty.class {
        ResourceClass::Sampler => 1,
        ResourceClass::CBuffer => 2,
        ResourceClass::Srv => 3 + view,
        ResourceClass::Uav => 6 + view,
    };
    [
        class,
        binding.space,
        binding.first,
        binding.last,
        ty.kind as u32,
        binding.has_atomic64.into(),
    ]
}

fn element(slot: &Slot, strings: &mut Vec<u8>, indices: &mut Vec<u32>, out: &mut Vec<u8>) {
    const PLACED: u8 = 0x40;
    let element = slot.element;
    let name = if element.system_value == SystemValue::Arbitrary {
        strings.string(slot.name())
    } else {
        0
    };
    let first_index = indices
        .windows(element.indices.len())
        .position(|run| *run == element.indices)
        .unwrap_or_else(|| {
            indices.extend(&element.indices);
            indices.len() - element.indices.len()
        });
    out.words([name, first_index as u32]);
    let (row, columns) = slot
        .place
        .map_or((0, 0), |(row, column)| (row as u8, PLACED | column << 4));
    out.extend([
        element.rows() as u8,
        row,
        element.columns | columns,
        element.system_value as u8,
    ]);
    out.extend([
        component(slot.component),
        slot.interpolation as u8,
        slot.usage.indexed | element.stream << 4,
        0,
    ]);
}

fn dependence(entry: &Entry, program: &Program, part: &mut Vec<u8>) {
    let stage = entry.point.stage();
    let dependence = &program.dependence;
    let outputs = || {
        dependence
            .streams
            .iter()
            .chain(matches!(stage, Stage::Hull | Stage::Mesh).then_some(&dependence.patch))
    };
    if entry.flags.contains(Flags::VIEW_ID) {
        outputs().for_each(|outputs| part.words(outputs.on_view()));
    }
    let components = |side| 4 * entry.signatures.rows(side, 0);
    outputs().for_each(|outputs| part.words(outputs.on_each(Side::Input, components(Side::Input))));
    if stage == Stage::Domain {
        part.words(dependence.streams[0].on_each(Side::Patch, components(Side::Patch)));
    }
}
