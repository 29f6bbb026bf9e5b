//! The tables of `RDAT` that describe a library's compute, raster and mesh shaders.
//!
//! Validator 1.9.2602 demands them. Their layout is that release's, in `RDAT_LibraryTypes.inl`.

use indexmap::IndexSet;
use midend::interface::{Properties, Stage, SystemValue};
use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::runtime_data::Pools;
use crate::container::records::runtime_data::{self as records, NONE, Section, ShaderFlags};
use crate::dxil::Entry;
use crate::dxil::geometry::primitive_code;
use crate::dxil::signature::{Packed, Side, is_depth};

/// In the order in which they are written.
const SECTIONS: [Section; 9] = [
    Section::Elements,
    Section::Vertex,
    Section::Pixel,
    Section::Hull,
    Section::Domain,
    Section::Geometry,
    Section::Compute,
    Section::Mesh,
    Section::Amplification,
];

/// The distinct records of each of `SECTIONS`.
#[derive(Default)]
pub struct StageTables([IndexSet<Vec<u8>>; SECTIONS.len()]);

impl StageTables {
    /// Each section that has records, with those.
    pub fn sections(&self) -> impl Iterator<Item = (Section, &IndexSet<Vec<u8>>)> {
        let all = SECTIONS.into_iter().zip(&self.0);
        all.filter(|(_, records)| !records.is_empty())
    }

    fn insert(&mut self, section: Section, record: &[u8]) -> u32 {
        let table = &mut self.0[section as usize - Section::Elements as usize];
        table.insert_full(record.into()).0 as u32
    }

    /// Adds the record of `entry`, and gives its index in the table for its stage.
    pub fn add<'a>(&mut self, entry: &Entry<'a>, pools: &mut Pools<'a>) -> u32 {
        let signatures = &entry.signatures;
        let mut list = |side| {
            let elements = signatures[side].iter();
            let indices = elements
                .map(|packed| self.insert(Section::Elements, element(packed, pools).as_bytes()));
            let indices = indices.collect();
            pools.list(indices)
        };
        let (section, record): (_, Vec<u8>) = match entry.point.properties {
            Properties::Vertex => {
                let record = records::VertexInfo {
                    inputs: list(Side::Input),
                    outputs: list(Side::Output),
                    ..Default::default()
                };
                (Section::Vertex, record.as_bytes().into())
            }
            Properties::Pixel { .. } => {
                let record = records::PixelInfo {
                    inputs: list(Side::Input),
                    outputs: list(Side::Output),
                };
                (Section::Pixel, record.as_bytes().into())
            }
            Properties::Hull(hull) => {
                let record = records::HullInfo {
                    inputs: list(Side::Input),
                    outputs: list(Side::Output),
                    patch: list(Side::Patch),
                    input_control_points: hull.input_control_points as u8,
                    output_control_points: hull.output_control_points as u8,
                    domain: hull.domain as u8,
                    output_primitive: hull.output as u8,
                    ..Default::default()
                };
                (Section::Hull, record.as_bytes().into())
            }
            Properties::Domain {
                domain,
                input_control_points,
            } => {
                let record = records::DomainInfo {
                    inputs: list(Side::Input),
                    outputs: list(Side::Output),
                    patch: list(Side::Patch),
                    input_control_points: input_control_points as u8,
                    domain: domain as u8,
                    ..Default::default()
                };
                (Section::Domain, record.as_bytes().into())
            }
            Properties::Geometry(geometry) => {
                let streams = signatures.outputs.iter().map(|it| it.element.stream);
                let record = records::GeometryInfo {
                    inputs: list(Side::Input),
                    outputs: list(Side::Output),
                    input_primitive: primitive_code(geometry.input) as u8,
                    output_topology: geometry.streams[0].map_or(0, |topology| topology as u8),
                    max_vertices: geometry.max_vertices as u8,
                    stream_mask: streams.fold(0, |mask, stream| mask | 1 << stream),
                    ..Default::default()
                };
                (Section::Geometry, record.as_bytes().into())
            }
            Properties::Compute { threads, .. } => {
                let record = records::ComputeInfo {
                    threads: pools.list(threads.into()),
                    shared_bytes: entry.shared_bytes.into(),
                };
                (Section::Compute, record.as_bytes().into())
            }
            Properties::Mesh(mesh) => {
                let record = records::MeshInfo {
                    vertex_outputs: list(Side::Output),
                    primitive_outputs: list(Side::Patch),
                    threads: pools.list(mesh.threads.into()),
                    shared_bytes: entry.shared_bytes.into(),
                    payload_bytes: entry.payload_bytes.into(),
                    max_vertices: (mesh.max_vertices as u16).into(),
                    max_primitives: (mesh.max_primitives as u16).into(),
                    topology: mesh.topology as u8,
                    ..Default::default()
                };
                (Section::Mesh, record.as_bytes().into())
            }
            Properties::Amplification { threads, .. } => {
                let record = records::AmplificationInfo {
                    threads: pools.list(threads.into()),
                    shared_bytes: entry.shared_bytes.into(),
                    payload_bytes: entry.payload_bytes.into(),
                };
                (Section::Amplification, record.as_bytes().into())
            }
            Properties::Ray { .. } => return NONE,
        };
        self.insert(section, &record)
    }
}

/// What the record of the function of `entry` says of its signatures.
pub fn signature_flags(entry: &Entry) -> ShaderFlags {
    let signatures = &entry.signatures;
    let mut outputs = signatures.outputs.iter();
    let mut flags = ShaderFlags::empty();
    match entry.point.stage() {
        Stage::Pixel => {
            let has_depth = outputs.any(|packed| is_depth(packed.element.system_value));
            flags.set(ShaderFlags::OUTPUTS_DEPTH, has_depth);
            flags.set(ShaderFlags::RUNS_PER_SAMPLE, signatures.per_sample());
        }
        Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Mesh => {
            let has_position = signatures.has(Side::Output, SystemValue::Position);
            flags.set(ShaderFlags::OUTPUTS_POSITION, has_position);
        }
        _ => {}
    }
    flags
}

fn element<'a>(packed: &Packed<'a>, pools: &mut Pools<'a>) -> records::Element {
    let element = packed.element;
    let name: U32 = pools.string(packed.name());
    // An element without a register starts at -1.
    let column = packed.start.map_or(0b11, |start| start.column);
    records::Element {
        name,
        indices: pools.list(element.indices.to_vec()),
        system_value: element.system_value as u8,
        component: packed.component as u8,
        interpolation: packed.interpolation as u8,
        start_row: packed.start.map_or(u8::MAX, |start| start.row as u8),
        columns_and_stream: (element.columns - 1) | column << 2 | element.stream << 4,
        used_and_indexed: packed.usage.columns | packed.usage.indexed << 4,
        padding: [0; 2],
    }
}
