//! The `ISG1`, `OSG1` and `PSG1` parts: a record for each row of each element.

use midend::interface::{Component, Domain, Properties, Stage, SystemValue};

use super::msvc_sort;
use crate::container::records::signature::{Header, Row};
use crate::container::{Bytes, Container, Part, size};
use crate::dxil::signature::{Packed, Side};
use crate::dxil::{Entry, Program};

pub fn add(container: &mut Container, entry: &Entry, program: &Program) {
    let stage = entry.point.stage();
    let domain = match entry.point.properties {
        Properties::Hull(hull) => Some(hull.domain),
        Properties::Domain { domain, .. } => Some(domain),
        _ => None,
    };
    let part = |side, is_input| serialize(&entry.signatures[side], is_input, domain, program);
    container.set(Part::INPUT_SIGNATURE, part(Side::Input, true));
    container.set(Part::OUTPUT_SIGNATURE, part(Side::Output, false));
    if !entry.signatures[Side::Patch].is_empty() {
        container.set(
            Part::PATCH_SIGNATURE,
            part(Side::Patch, stage == Stage::Domain),
        );
    }
}

fn serialize(
    elements: &[Packed],
    is_input: bool,
    domain: Option<Domain>,
    program: &Program,
) -> Vec<u8> {
    // Before version 1.7, only system values share their names, and the part is not padded.
    let modern = program.options.validator >= 7;
    let count: usize = elements
        .iter()
        .map(|packed| packed.element.indices.len())
        .sum();
    let names_start = (size_of::<Header>() + size_of::<Row>() * count) as u32;
    let mut names = Vec::new();
    let mut offsets = Vec::new();
    let mut rows = Vec::with_capacity(count);
    for packed in elements {
        let element = packed.element;
        let may_share = modern || element.system_value != SystemValue::Arbitrary;
        let namesake = elements[..offsets.len()]
            .iter()
            .position(|earlier| earlier.name() == packed.name());
        let name_offset = match namesake {
            Some(earlier) if may_share => offsets[earlier],
            _ => names_start + names.string(packed.name()),
        };
        offsets.push(name_offset);
        let used = packed.usage.columns << packed.first_column();
        let precision = if program.interface.native_16bit {
            0
        } else {
            d3d_min_precision(packed.component)
        };
        for (&index, row) in element.indices.iter().zip(0..) {
            rows.push(Row {
                stream: u32::from(element.stream).into(),
                name_offset: name_offset.into(),
                semantic_index: index.into(),
                system_value: d3d_name(element.system_value, domain, row).into(),
                component: u32::from(component(packed.component)).into(),
                register: packed
                    .start
                    .map_or(u32::MAX, |start| start.row + row)
                    .into(),
                mask: packed.mask(),
                usage_mask: if is_input { used } else { !used & 0xf },
                padding: 0.into(),
                min_precision: precision.into(),
            });
        }
    }
    // Rows with one name in one register tie, and their order means nothing. But the validator
    // sorts them too, and compares bytes. The one that users run is built for Windows.
    msvc_sort::sort_by_key(&mut rows, |row| {
        (row.stream.get(), row.register.get(), row.name_offset.get())
    });

    let mut part = Vec::new();
    part.record(&Header {
        row_count: size(count),
        rows_offset: size(size_of::<Header>()),
    });
    part.record(&rows[..]);
    part.extend(names);
    if modern {
        part.align();
    }
    part
}

/// `D3D_MIN_PRECISION`.
pub fn d3d_min_precision(component: Component) -> u32 {
    match component {
        Component::F16 => 1,
        Component::I16 => 4,
        Component::U16 => 5,
        _ => 0,
    }
}

/// `DxilProgramSigCompType`.
pub fn component(component: Component) -> u8 {
    match component {
        Component::U32 | Component::Bool => 1,
        Component::I32 => 2,
        Component::F32 => 3,
        Component::U16 => 4,
        Component::I16 => 5,
        Component::F16 => 6,
        _ => 0,
    }
}

/// The `D3D_NAME` of one row of an element.
pub fn d3d_name(value: SystemValue, domain: Option<Domain>, row: u32) -> u32 {
    use SystemValue::*;
    match (value, domain) {
        (Position, _) => 1,
        (ClipDistance, _) => 2,
        (CullDistance, _) => 3,
        (RenderTargetArrayIndex, _) => 4,
        (ViewportArrayIndex, _) => 5,
        (VertexId, _) => 6,
        (PrimitiveId, _) => 7,
        (InstanceId, _) => 8,
        (IsFrontFace, _) => 9,
        (SampleIndex, _) => 10,
        (TessFactor, Some(Domain::Quad)) => 11,
        (InsideTessFactor, Some(Domain::Quad)) => 12,
        (TessFactor, Some(Domain::Triangle)) => 13,
        (InsideTessFactor, Some(Domain::Triangle)) => 14,
        // An isoline's density comes before its detail.
        (TessFactor, Some(Domain::Isoline)) => 16 - row,
        (Barycentrics, _) => 23,
        (ShadingRate, _) => 24,
        (CullPrimitive, _) => 25,
        (Target, _) => 64,
        (Depth, _) => 65,
        (Coverage, _) => 66,
        (DepthGreaterEqual, _) => 67,
        (DepthLessEqual, _) => 68,
        (StencilRef, _) => 69,
        _ => 0,
    }
}
