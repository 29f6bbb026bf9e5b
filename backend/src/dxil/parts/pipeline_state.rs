//! The `PSV0` part: what the runtime checks a pipeline against, without reading bitcode.

use midend::interface::{Properties, ResourceClass, ResourceKind, Stage, SystemValue};
use zerocopy::IntoBytes;
use zerocopy::little_endian::U16;

use super::signature::component;
use crate::container::records::pipeline_state::{self as records, BindingType, RuntimeInfo};
use crate::container::records::union_of;
use crate::container::{Bytes, size};
use crate::dxil::geometry::{primitive_code, stream_mask, topology_code};
use crate::dxil::signature::{Packed, Side, is_depth};
use crate::dxil::{Binding, Entry, Program};

pub fn serialize(entry: &Entry, program: &Program) -> Vec<u8> {
    let validator = program.options.validator;
    let mut strings = vec![0];
    let mut indices = Vec::new();
    let mut elements = Vec::new();
    for packed in entry.signatures.all() {
        elements.push(element(packed, &mut strings, &mut indices));
    }
    let mut info = runtime_info(entry);
    let info_size = RuntimeInfo::size_for(validator);
    if info_size == size_of::<RuntimeInfo>() {
        info.entry_name = strings.string(&entry.point.symbol).into();
    }
    strings.align();

    let mut part = Vec::with_capacity(512);
    part.record(&size(info_size));
    part.extend(&info.as_bytes()[..info_size]);
    part.record(&size(program.bindings.len()));
    if !program.bindings.is_empty() {
        let binding_size = records::Binding::size_for(validator);
        part.record(&size(binding_size));
        for binding in program.bindings {
            part.extend(&binding_record(binding, program).as_bytes()[..binding_size]);
        }
    }
    part.record(&size(strings.len()));
    part.extend(strings);
    part.record(&size(indices.len()));
    part.words(indices);
    if !elements.is_empty() {
        part.record(&size(size_of::<records::Element>()));
        part.record(&elements[..]);
    }
    add_dependence(entry, program, &mut part);
    part
}

fn runtime_info(entry: &Entry) -> RuntimeInfo {
    let Entry {
        point, signatures, ..
    } = entry;
    let patch = |mesh_topology| {
        union_of(records::PatchInfo {
            rows: signatures.rows(Side::Patch, 0) as u8,
            mesh_topology,
        })
    };
    let stage_extra = match point.properties {
        Properties::Hull(_) | Properties::Domain { .. } => patch(0),
        Properties::Mesh(mesh) => patch(mesh.topology as u8),
        Properties::Geometry(geometry) => union_of(U16::new(geometry.max_vertices as u16)),
        _ => [0; 2],
    };
    let wave_sizes = match point.properties {
        Properties::Compute {
            wave_size: Some(size),
            ..
        } => size.min..=size.max.max(size.min),
        _ => 0..=u32::MAX,
    };
    RuntimeInfo {
        stage_info: stage_info(entry),
        min_wave_size: (*wave_sizes.start()).into(),
        max_wave_size: (*wave_sizes.end()).into(),
        stage: point.stage() as u8,
        uses_view_id: entry.reads_view_id.into(),
        stage_extra,
        input_count: signatures.inputs.len() as u8,
        output_count: signatures.outputs.len() as u8,
        patch_count: signatures.patch.len() as u8,
        input_rows: signatures.rows(Side::Input, 0) as u8,
        output_rows: [0, 1, 2, 3].map(|stream| signatures.rows(Side::Output, stream) as u8),
        threads: point.threads().unwrap_or_default().map(Into::into),
        entry_name: 0.into(),
    }
}

fn stage_info(entry: &Entry) -> [u8; 16] {
    let Entry {
        point, signatures, ..
    } = entry;
    let outputs_position = signatures.has(Side::Output, SystemValue::Position).into();
    match point.properties {
        Properties::Vertex => union_of(records::VertexInfo { outputs_position }),
        Properties::Hull(hull) => union_of(records::HullInfo {
            input_control_points: hull.input_control_points.into(),
            output_control_points: hull.output_control_points.into(),
            domain: (hull.domain as u32).into(),
            output_primitive: (hull.output as u32).into(),
        }),
        Properties::Domain {
            domain,
            input_control_points,
        } => union_of(records::DomainInfo {
            input_control_points: input_control_points.into(),
            outputs_position,
            padding: [0; 3],
            domain: (domain as u32).into(),
        }),
        Properties::Geometry(geometry) => union_of(records::GeometryInfo {
            input_primitive: primitive_code(geometry.input).into(),
            output_topology: topology_code(&geometry).into(),
            stream_mask: stream_mask(&geometry).into(),
            outputs_position,
        }),
        Properties::Pixel { .. } => {
            let outputs_depth = point
                .outputs
                .iter()
                .any(|element| is_depth(element.system_value));
            union_of(records::PixelInfo {
                outputs_depth: outputs_depth.into(),
                runs_per_sample: signatures.per_sample().into(),
            })
        }
        Properties::Mesh(mesh) => union_of(records::MeshInfo {
            shared_bytes: entry.shared_bytes.into(),
            view_dependent_shared_bytes: 0.into(),
            payload_bytes: entry.payload_bytes.into(),
            max_vertices: (mesh.max_vertices as u16).into(),
            max_primitives: (mesh.max_primitives as u16).into(),
        }),
        Properties::Amplification { .. } => union_of(records::AmplificationInfo {
            payload_bytes: entry.payload_bytes.into(),
        }),
        Properties::Compute { .. } | Properties::Ray { .. } => [0; 16],
    }
}

fn binding_record(binding: &Binding, program: &Program) -> records::Binding {
    use ResourceClass::{CBuffer, Sampler, Srv, Uav};
    use ResourceKind::{AccelerationStructure, RawBuffer, StructuredBuffer};
    let resource = program.interface.resources[binding.resource].ty;
    let ty = match (resource.class, resource.kind) {
        (Sampler, _) => BindingType::Sampler,
        (CBuffer, _) => BindingType::Cbv,
        (Srv, StructuredBuffer) => BindingType::StructuredSrv,
        (Srv, RawBuffer | AccelerationStructure) => BindingType::RawSrv,
        (Srv, _) => BindingType::TypedSrv,
        (Uav, StructuredBuffer) if binding.has_counter => BindingType::StructuredUavWithCounter,
        (Uav, StructuredBuffer) => BindingType::StructuredUav,
        (Uav, RawBuffer) => BindingType::RawUav,
        (Uav, _) => BindingType::TypedUav,
    };
    records::Binding {
        ty: (ty as u32).into(),
        space: binding.space.into(),
        first: binding.first.into(),
        last: binding.last.into(),
        kind: (resource.kind as u32).into(),
        flags: u32::from(binding.has_atomic64).into(),
    }
}

/// The record of an element, whose name and indices are added to their tables.
fn element(packed: &Packed, strings: &mut Vec<u8>, indices: &mut Vec<u32>) -> records::Element {
    let element = packed.element;
    let name = if element.system_value == SystemValue::Arbitrary {
        strings.string(packed.name())
    } else {
        0
    };
    let known = indices
        .windows(element.indices.len())
        .position(|run| *run == element.indices);
    let first_index = known.unwrap_or(indices.len());
    if known.is_none() {
        indices.extend(&element.indices);
    }
    let mut columns = element.columns;
    if let Some(start) = packed.start {
        columns |= records::Element::HAS_REGISTER | start.column << 4;
    }
    records::Element {
        name: name.into(),
        indices: size(first_index),
        rows: element.rows() as u8,
        start_row: packed.start.map_or(0, |start| start.row as u8),
        columns,
        system_value: element.system_value as u8,
        component: component(packed.component),
        interpolation: packed.interpolation as u8,
        indexed_and_stream: packed.usage.indexed | element.stream << 4,
        reserved: 0,
    }
}

fn add_dependence(entry: &Entry, program: &Program, part: &mut Vec<u8>) {
    let stage = entry.point.stage();
    let dependence = &program.dependence;
    if entry.reads_view_id {
        for outputs in dependence.outputs(stage) {
            part.words(outputs.on_view());
        }
    }
    let components = |side| 4 * entry.signatures.rows(side, 0);
    for outputs in dependence.outputs(stage) {
        part.words(outputs.on_each(Side::Input, components(Side::Input)));
    }
    if stage == Stage::Domain {
        part.words(dependence.streams[0].on_each(Side::Patch, components(Side::Patch)));
    }
}
