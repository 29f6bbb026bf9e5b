//! Completes a draw round a lone vertex or pixel shader, with the other stage written in WGSL. That
//! is compiled apart, so a run also shows that stages link by location.

use crate::compiler::Job;
use crate::differential::{add_draw, format_of};
use crate::listing::{Element, Listing};
use anyhow::Result;
use fastrand::Rng;
use std::path::Path;
use testcase::{Attribute, Format, Pipeline, Topology};

const VERTICES: usize = 24;

/// Adds a draw to `pipeline` and gives the job for the other stage, unless `stage` is compute.
pub fn arrange(
    stage: &str,
    listing: &Listing,
    pipeline: &mut Pipeline,
    random: &mut Rng,
    folder: &Path,
) -> Result<Option<Job>> {
    let located = |title| {
        Vec::from_iter(
            listing
                .signature(title)
                .into_iter()
                .filter(|element| element.name == "TEXCOORD"),
        )
    };
    let inputs = located("Input signature:");
    let outputs = located("Output signature:");
    let (profile, source) = match stage {
        "vs" => {
            draw_triangles(&inputs, pipeline, random);
            ("ps_6_0", show_varyings(&outputs))
        }
        "ps" => {
            let targets = listing.signature("Output signature:");
            let target = targets
                .iter()
                .find(|element| element.system_value == "TARGET" && element.index == 0);
            let corners = [
                [-1.0, -1.0, 0.25, 1.0],
                [6.0, -2.0, 1.0, 2.0],
                [-1.0, 3.0, 0.75, 1.0f32],
            ];
            let attributes = vec![attribute(0, Format::Float32)];
            add_draw(
                pipeline,
                Topology::TriangleList,
                attributes,
                bytemuck::cast_slice(&corners),
                target.map_or(Format::Float32, format_of),
            );
            ("vs_6_0", make_gradients(&inputs, random))
        }
        _ => return Ok(None),
    };
    let file = folder.join("partner.wgsl");
    std::fs::write(&file, source)?;
    Ok(Some(Job {
        file,
        flags: vec!["-T".into(), profile.into()],
    }))
}

fn attribute(location: u32, format: Format) -> Attribute {
    Attribute {
        semantic: format!("TEXCOORD{location}"),
        format,
        channels: 4,
        offset: 16 * location,
    }
}

/// An attribute's position in the list is its location, so gaps are filled.
fn draw_triangles(inputs: &[Element], pipeline: &mut Pipeline, random: &mut Rng) {
    let format = |location| {
        inputs
            .iter()
            .find(|input| input.index == location)
            .map_or(Format::Float32, format_of)
    };
    let last = inputs.iter().map(|input| input.index).max().unwrap_or(0);
    let attributes: Vec<_> = (0..=last)
        .map(|location| attribute(location, format(location)))
        .collect();
    let word = |index: usize| match attributes[index / 4 % attributes.len()].format {
        Format::Float32 => (random.f32() * 1.5 - 0.25).to_bits(),
        _ => random.u32(0..4),
    };
    let vertices: Vec<u32> = (0..VERTICES * 4 * attributes.len()).map(word).collect();
    add_draw(
        pipeline,
        Topology::TriangleList,
        attributes,
        &vertices,
        Format::Float32,
    );
}

/// A scalar that passes between the stages.
struct Component {
    /// In terms of `link`.
    expression: String,
    is_float: bool,
}

/// Declares `struct Link`, and lists its components.
fn link(elements: &[Element]) -> (String, Vec<Component>) {
    let mut fields = String::new();
    let mut components = Vec::new();
    for element @ Element { index, columns, .. } in elements {
        let (scalar, flat) = match format_of(element) {
            Format::Float32 => ("f32", ""),
            Format::Int32 => ("i32", "@interpolate(flat)"),
            _ => ("u32", "@interpolate(flat)"),
        };
        let ty = if *columns == 1 {
            scalar.to_owned()
        } else {
            format!("vec{columns}<{scalar}>")
        };
        fields += &format!("@location({index}) {flat} at{index}: {ty},\n");
        for column in 0..*columns {
            let mut expression = format!("link.at{index}");
            if *columns > 1 {
                expression += &format!("[{column}]");
            }
            components.push(Component {
                expression,
                is_float: format_of(element) == Format::Float32,
            });
        }
    }
    (
        format!("struct Link {{\n@builtin(position) position: vec4f,\n{fields}}}\n"),
        components,
    )
}

/// A vertex shader that makes each input a different gradient.
fn make_gradients(inputs: &[Element], random: &mut Rng) -> String {
    let (declaration, components) = link(inputs);
    let mut body = String::new();
    for component in &components {
        let value = if component.is_float {
            let across = random.f32() / 4.0;
            let down = random.f32() / 4.0;
            format!("0.55 + corner.x * {across:.3} - corner.y * {down:.3}")
        } else {
            random.u32(0..3).to_string()
        };
        body += &format!("{} = {value};\n", component.expression);
    }
    format!(
        "{declaration}@vertex fn main(@location(0) corner: vec4f) -> Link {{\nvar link: Link;\n\
         link.position = corner;\n{body}return link;\n}}"
    )
}

/// A pixel shader whose colour depends on every output, each with a weight of its own.
fn show_varyings(outputs: &[Element]) -> String {
    let (declaration, components) = link(outputs);
    let mut body = String::new();
    for (index, Component { expression, .. }) in components.iter().enumerate() {
        let channel = index % 4;
        let weight = 1 + index / 4;
        body += &format!("colour[{channel}] += f32({expression}) * {weight};\n");
    }
    format!(
        "{declaration}@fragment fn main(link: Link) -> @location(0) vec4f {{\n\
         var colour = vec4f(link.position.zw, 1, 1);\n{body}return colour;\n}}"
    )
}
