//! What Direct3D demands of an entry point as a whole.

use midend::interface::{
    Domain, EntryPoint, Geometry, Hull, Interface, Interpolation, Mesh, Properties, Stage,
    SystemValue, TessellatorOutput, Topology, WaveSize,
};
use midend::source::Span;

use crate::Result;
use crate::dxil::Entry;
use crate::dxil::geometry::{stream_mask, vertex_count};
use crate::dxil::signature::{Side, Signatures, has_room_for_view_id};

pub fn check(entry: &Entry, interface: &Interface, validator: u8) -> Result {
    let model = interface.profile.model;
    let Entry {
        point, signatures, ..
    } = entry;
    let stage = point.stage();
    let span = point.span;
    ensure!(
        model >= stage.first_model(),
        span,
        "{stage} shaders need shader model 6.{}",
        stage.first_model()
    );
    if let Some(threads) = point.threads() {
        thread_group(entry, threads)?;
        ensure!(
            validator >= 8 || !entry.takes_derivatives,
            span,
            "derivatives in {stage} shaders need validator version 1.8"
        );
    }
    if let Properties::Geometry(geometry) = point.properties {
        // SM.STREAMINDEXRANGE.
        ensure!(
            stream_mask(&geometry) <= 1 || !interface.is_library(),
            span,
            "in a library, a geometry shader can have only one stream"
        );
    }
    let shared_limit = match stage {
        Stage::Mesh => 28 * 1024,
        _ if stage.has_groups() => 32 * 1024,
        _ => 0,
    };
    let shared = entry.shared_bytes;
    ensure!(
        shared_limit > 0 || shared == 0,
        span,
        "{stage} shaders cannot use groupshared memory"
    );
    ensure!(
        shared <= shared_limit,
        span,
        "the shader uses {shared} bytes of groupshared memory, over the limit of {shared_limit}"
    );
    if matches!(stage, Stage::Mesh | Stage::Amplification) {
        let size = entry.payload_bytes;
        ensure!(
            size <= 16384,
            span,
            "the payload takes {size} bytes, over the limit of 16384"
        );
    }
    match point.properties {
        Properties::Compute {
            wave_size: Some(size),
            ..
        } => wave_size(size, model, span)?,
        Properties::Pixel { .. } => {
            conservative_depth(signatures)?;
            let fits = !entry.reads_view_id
                || has_room_for_view_id(&signatures[Side::Input], interface.native_16bit);
            ensure!(
                fits,
                span,
                "the inputs leave no room for 'SV_ViewID' in the signature's 32 registers"
            );
        }
        Properties::Geometry(properties) => geometry(properties, point)?,
        Properties::Hull(properties) => hull(properties, point)?,
        Properties::Domain {
            domain,
            input_control_points,
        } => {
            within("input control points", input_control_points, 0, 32, span)?;
            tessellation_factors(domain, point)?;
        }
        Properties::Mesh(properties) => mesh(properties, entry)?,
        _ => {}
    }
    let outputs = if stage == Stage::Hull {
        Side::Patch
    } else {
        Side::Output
    };
    for packed in &signatures[outputs] {
        let optional = matches!(
            packed.element.system_value,
            SystemValue::Arbitrary | SystemValue::Target
        );
        let written = packed.usage.columns.count_ones() == packed.element.columns.into();
        ensure!(
            optional || written,
            packed.element.span,
            "not every component of '{}' is written",
            packed.name()
        );
    }
    Ok(())
}

fn within(what: &str, value: u32, least: u32, most: u32, span: Span) -> Result {
    ensure!(
        (least..=most).contains(&value),
        span,
        "the number of {what} must be from {least} to {most}, not {value}"
    );
    Ok(())
}

fn thread_group(entry: &Entry, [x, y, z]: [u32; 3]) -> Result {
    let span = entry.point.span;
    let (most, deepest) = if entry.point.stage() == Stage::Compute {
        (1024, 64)
    } else {
        (128, 128)
    };
    within("threads along x", x, 1, most, span)?;
    within("threads along y", y, 1, most, span)?;
    within("threads along z", z, 1, deepest, span)?;
    within("threads in a group", x * y * z, 1, most, span)?;
    let forms_quads = if (y, z) == (1, 1) {
        x % 4 == 0
    } else {
        x % 2 == 0 && y % 2 == 0
    };
    ensure!(
        forms_quads || !entry.takes_derivatives,
        span,
        "derivatives need a group of 4n x 1 x 1 threads, or one whose x and y are even, not \
         {x} x {y} x {z}"
    );
    Ok(())
}

fn wave_size(
    WaveSize {
        min,
        max,
        preferred,
    }: WaveSize,
    model: u8,
    span: Span,
) -> Result {
    let valid = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
    let all_valid = valid(min)
        && [max, preferred]
            .into_iter()
            .all(|size| size == 0 || valid(size));
    ensure!(
        all_valid,
        span,
        "a wave size must be a power of two from 4 to 128"
    );
    ensure!(
        max == 0 || min <= max,
        span,
        "the least wave size, {min}, is above the greatest, {max}"
    );
    let in_range = preferred == 0 || (min..=max.max(min)).contains(&preferred);
    ensure!(
        in_range,
        span,
        "the preferred wave size, {preferred}, is outside the allowed range"
    );
    ensure!(model >= 6, span, "'WaveSize' needs shader model 6.6");
    ensure!(
        model >= 8 || max <= min,
        span,
        "a range of wave sizes needs shader model 6.8"
    );
    Ok(())
}

fn conservative_depth(signatures: &Signatures) -> Result {
    let bounded = [SystemValue::DepthLessEqual, SystemValue::DepthGreaterEqual]
        .map(|value| signatures.has(Side::Output, value));
    let position = signatures[Side::Input]
        .iter()
        .find(|packed| packed.element.system_value == SystemValue::Position);
    if let Some(position) = position.filter(|_| bounded.contains(&true) && !signatures.per_sample())
    {
        let centroid = position.interpolation == Interpolation::NoPerspectiveCentroid;
        ensure!(
            centroid,
            position.element.span,
            "with a conservative depth output, 'SV_Position' must be 'centroid' or 'sample'"
        );
    }
    Ok(())
}

fn scalars(elements: &[midend::interface::Element]) -> u32 {
    elements
        .iter()
        .map(|element| element.rows() * u32::from(element.columns))
        .sum()
}

fn geometry(geometry: Geometry, point: &EntryPoint) -> Result {
    let span = point.span;
    within(
        "input control points",
        vertex_count(geometry.input),
        1,
        32,
        span,
    )?;
    within("output vertices", geometry.max_vertices, 0, 1024, span)?;
    within("instances", geometry.instances, 1, 32, span)?;
    within(
        "output components in all vertices",
        geometry.max_vertices * scalars(&point.outputs),
        0,
        1024,
        span,
    )?;
    let mask = stream_mask(&geometry);
    ensure!(mask != 0, span, "a geometry shader needs an output stream");
    let all_points = geometry
        .streams
        .iter()
        .flatten()
        .all(|&topology| topology == Topology::PointList);
    ensure!(
        mask == 1 || all_points,
        span,
        "a geometry shader with several streams must output points to all of them"
    );
    Ok(())
}

fn hull(hull: Hull, point: &EntryPoint) -> Result {
    let span = point.span;
    within(
        "input control points",
        hull.input_control_points,
        u32::from(!point.inputs.is_empty()),
        32,
        span,
    )?;
    within(
        "output control points",
        hull.output_control_points,
        1,
        32,
        span,
    )?;
    let factor = hull.max_tess_factor;
    ensure!(
        (1.0..=64.0).contains(&factor),
        span,
        "the greatest tessellation factor must be from 1 to 64, not {factor}"
    );
    let suits = hull.output == TessellatorOutput::Point
        || (hull.output == TessellatorOutput::Line) == (hull.domain == Domain::Isoline);
    ensure!(
        suits,
        span,
        "isolines are tessellated into lines or points, and other domains into triangles or points"
    );
    let has = |value| {
        point
            .patch
            .iter()
            .any(|element| element.system_value == value)
    };
    ensure!(
        has(SystemValue::TessFactor),
        span,
        "the patch constant function must output 'SV_TessFactor'"
    );
    let has_inside = has(SystemValue::InsideTessFactor) || hull.domain == Domain::Isoline;
    ensure!(
        has_inside,
        span,
        "the patch constant function must output 'SV_InsideTessFactor'"
    );
    tessellation_factors(hull.domain, point)
}

fn tessellation_factors(domain: Domain, point: &EntryPoint) -> Result {
    let (name, edges, inside) = match domain {
        Domain::Isoline => ("isoline", 2, 0),
        Domain::Triangle => ("tri", 3, 1),
        Domain::Quad => ("quad", 4, 2),
    };
    for element in &point.patch {
        let wanted = match element.system_value {
            SystemValue::TessFactor => edges,
            SystemValue::InsideTessFactor => inside,
            _ => continue,
        };
        let fits = (element.rows(), element.columns) == (wanted, 1);
        ensure!(
            fits,
            element.span,
            "in the '{name}' domain, '{}' is an array of {wanted} floats",
            element.semantic
        );
    }
    Ok(())
}

fn mesh(mesh: Mesh, entry: &Entry) -> Result {
    let Entry {
        point, signatures, ..
    } = entry;
    within("output vertices", mesh.max_vertices, 0, 256, point.span)?;
    within("output primitives", mesh.max_primitives, 0, 256, point.span)?;
    let rows = signatures.rows(Side::Output, 0) + signatures.rows(Side::Patch, 0);
    within(
        "registers for vertex and primitive outputs",
        rows,
        0,
        32,
        point.span,
    )?;
    let bytes = |elements, count: u32| 4 * scalars(elements) * count.next_multiple_of(32);
    let output =
        bytes(&point.outputs, mesh.max_vertices) + bytes(&point.patch, mesh.max_primitives);
    within("bytes of output", output, 0, 32 * 1024, point.span)?;
    within(
        "bytes of payload and output",
        output + entry.payload_bytes,
        0,
        47 * 1024,
        point.span,
    )
}
