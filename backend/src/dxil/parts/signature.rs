//! The `ISG1`, `OSG1` and `PSG1` parts: a record for each row of each element.

use midend::interface::{Component, Domain, Properties, Stage, SystemValue};

use super::msvc_sort;
use crate::container::{Bytes, Container, Part};
use crate::dxil::signature::{Side, Slot};
use crate::dxil::{Entry, Program};

pub fn add(container: &mut Container, entry: &Entry, program: &Program) {
    let (domain, stage) = match entry.point.properties {
        Properties::Hull(hull) => (Some(hull.domain), Stage::Hull),
        Properties::Domain { domain, .. } => (Some(domain), Stage::Domain),
        _ => (None, entry.point.stage()),
    };
    let part = |side, is_input| serialize(&entry.signatures[side], is_input, domain, program);
    container.add(Part::INPUT_SIGNATURE, part(Side::Input, true));
    container.add(Part::OUTPUT_SIGNATURE, part(Side::Output, false));
    if !entry.signatures[Side::Patch].is_empty() {
        container.add(
            Part::PATCH_SIGNATURE,
            part(Side::Patch, stage == Stage::Domain),
        );
    }
}

fn serialize(slots: &[Slot], is_input: bool, domain: Option<Domain>, program: &Program) -> Vec<u8> {
    // Before version 1.7, only system values share their names, and the part is not padded.
    let modern = program.options.validator >= 7;
    let count: u32 = slots.iter().map(|slot| slot.element.rows()).sum();
    let mut names = Vec::new();
    let mut offsets = Vec::new();
    let mut records = Vec::new();
    for slot in slots {
        let element = slot.element;
        let may_share = modern || element.system_value != SystemValue::Arbitrary;
        let known = slots
            .iter()
            .zip(&offsets)
            .find(|(earlier, _)| may_share && earlier.name() == slot.name());
        let name = known
            .map(|known| *known.1)
            .unwrap_or_else(|| 8 + 32 * count + names.string(slot.name()));
        offsets.push(name);

        let used = slot.usage.columns << slot.first_column();
        let masks =
            u32::from_le_bytes([slot.mask(), if is_input { used } else { !used & 0xf }, 0, 0]);
        let precision = match slot.component {
            _ if program.interface.native_16bit => 0,
            Component::F16 => 1,
            Component::I16 => 4,
            Component::U16 => 5,
            _ => 0,
        };
        for (&index, row) in element.indices.iter().zip(0..) {
            let value = system_value(element.system_value, domain, row);
            let register = slot.place.map_or(u32::MAX, |place| place.0 + row);
            records.push([
                element.stream.into(),
                name,
                index,
                value,
                component(slot.component).into(),
                register,
                masks,
                precision,
            ]);
        }
    }
    // Records with one name in one register tie, and their order means nothing. But the validator sorts them too,
    // and compares bytes. The one that users run is built for Windows.
    msvc_sort::sort_by_key(&mut records, |&[stream, name, _, _, _, register, ..]| {
        (stream, register, name)
    });

    let mut part = Vec::new();
    part.words([count, 8]);
    part.words(records.into_iter().flatten());
    part.extend(names);
    if modern {
        part.align();
    }
    part
}

/// `D3D_REGISTER_COMPONENT_TYPE`.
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

/// `D3D_NAME`.
fn system_value(value: SystemValue, domain: Option<Domain>, row: u32) -> u32 {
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
