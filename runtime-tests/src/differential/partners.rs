//! Completes a pipeline round a lone shader: a vertex shader to feed a pixel shader, or a geometry
//! shader that stores all that a vertex shader puts out.

use crate::compiler::Job;
use crate::device::Unsupported;
use crate::listing::{Element, Listing};
use anyhow::{Result, bail};
use fastrand::Rng;
use testcase::{
    Attribute, BindPoint, Binding, Buffer, Draw, Extent, Format, Kind, Pipeline, Topology,
};

const INPUTS: &str = "Input signature:";
const OUTPUTS: &str = "Output signature:";
const TARGET_SIDE: u32 = 16;
const POINTS: usize = 16;
/// No real shader uses this register.
const CAPTURE_REGISTER: u32 = 999;

/// The HLSL of the stage before or after the shader.
pub struct Partner {
    source: tempfile::NamedTempFile,
    flags: Vec<String>,
    pub comes_first: bool,
}

impl Partner {
    pub fn job(&self) -> Job {
        Job {
            file: self.source.path().into(),
            flags: self.flags.clone(),
        }
    }
}

/// Adds to `pipeline` what a shader of `stage` needs besides its resources.
pub fn arrange(
    stage: &str,
    listing: &Listing,
    pipeline: &mut Pipeline,
    random: &mut Rng,
) -> Result<Option<Partner>> {
    let (profile, text) = match stage {
        "cs" => return Ok(None),
        "ps" => ("vs_6_2", feed_pixels(listing, pipeline, random)),
        "vs" => ("gs_6_2", capture_vertices(listing, pipeline, random)),
        _ => bail!(Unsupported::new(format!(
            "{stage} shaders are not compared"
        ))),
    };
    let source = tempfile::NamedTempFile::new()?;
    std::fs::write(&source, text)?;
    let mut flags = vec!["-T".to_owned(), profile.to_owned()];
    if listing.contains("Use native low precision") {
        flags.push("-enable-16bit-types".to_owned());
    }
    Ok(Some(Partner {
        source,
        flags,
        comes_first: stage == "ps",
    }))
}

/// One row of a signature, as an HLSL expression on `link`.
struct Row<'a> {
    expression: String,
    element: Element<'a>,
}

/// Declares `struct Link`, which packs as the signature does, and lists its rows.
fn link<'a>(listing: &'a Listing, title: &str) -> (String, Vec<Row<'a>>) {
    let elements = listing.signature(title);
    let declarations = listing.declarations(title);
    let mut fields = String::new();
    let mut rows = Vec::new();
    for (number, declaration) in declarations.iter().enumerate() {
        let name = declaration.name;
        let first = declaration.first_index;
        let interpolation = &declaration.interpolation;
        let is_declared = |index| {
            declarations
                .iter()
                .any(|other| other.name == name && other.first_index == index)
        };
        let indices = (first..).take_while(|&index| index == first || !is_declared(index));
        let own: Vec<_> = indices
            .map_while(|index| elements.iter().find(|e| e.name == name && e.index == index))
            .collect();
        let Some(element) = own
            .first()
            .filter(|e| matches!(e.system_value, "NONE" | "POS" | "CLIPDST" | "CULLDST"))
        else {
            continue;
        };
        let scalar = match element.format {
            "fp16" => "min16float",
            "int16" => "min16int",
            "uint16" => "min16uint",
            format => format,
        };
        let length = if own.len() > 1 {
            format!("[{}]", own.len())
        } else {
            String::new()
        };
        fields += &format!(
            "  {interpolation} {scalar}{} field{number}{length} : {name}{first};\n",
            element.columns
        );
        for (row, &element) in own.iter().enumerate() {
            let mut expression = format!("link.field{number}");
            if own.len() > 1 {
                expression += &format!("[{row}]");
            }
            rows.push(Row {
                expression,
                element: element.clone(),
            });
        }
    }
    (format!("struct Link {{\n{fields}}};\n"), rows)
}

pub fn format_of(element: &Element) -> Format {
    match element.format {
        "int" | "int16" => Format::Int32,
        "uint" | "uint16" => Format::UInt32,
        _ => Format::Float32,
    }
}

fn add_buffer(
    pipeline: &mut Pipeline,
    name: &str,
    format: Format,
    words: &[u32],
    extent: Option<Extent>,
) -> usize {
    let contents = vec![bytemuck::cast_slice(words).to_vec()];
    let name = name.to_owned();
    pipeline.buffers.push(Buffer {
        name,
        format,
        channels: 4,
        stride: 0,
        contents,
        counters: Vec::new(),
        extent,
    });
    pipeline.buffers.len() - 1
}

pub fn add_draw(
    pipeline: &mut Pipeline,
    topology: Topology,
    attributes: Vec<Attribute>,
    vertices: &[u32],
    target: Format,
) {
    let vertices = add_buffer(pipeline, "Vertices", Format::Float32, vertices, None);
    let extent = Extent {
        size: [TARGET_SIDE, TARGET_SIDE, 1],
        mip_levels: 1,
    };
    let target = add_buffer(
        pipeline,
        "Target",
        target,
        &[0; (4 * TARGET_SIDE * TARGET_SIDE) as usize],
        Some(extent),
    );
    pipeline.draw = Some(Draw {
        vertices: Some(vertices),
        attributes,
        topology,
        patch_size: 1,
        target,
    });
}

/// Covers the target with one triangle, over which each input is a different gradient.
fn feed_pixels(listing: &Listing, pipeline: &mut Pipeline, random: &mut Rng) -> String {
    let corners = [
        [-1.0, -1.0, 0.25, 1.0],
        [3.0, -1.0, 0.5, 1.0],
        [-1.0, 3.0, 0.75, 1.0f32],
    ];
    let attribute = Attribute {
        semantic: "CORNER".to_owned(),
        format: Format::Float32,
        channels: 4,
        offset: 0,
    };
    let target = listing
        .signature(OUTPUTS)
        .iter()
        .find(|e| e.system_value == "TARGET" && e.index == 0)
        .map(format_of);
    add_draw(
        pipeline,
        Topology::TriangleList,
        vec![attribute],
        bytemuck::cast_slice(&corners),
        target.unwrap_or(Format::Float32),
    );

    let (declaration, rows) = link(listing, INPUTS);
    let mut body = String::new();
    for Row {
        expression,
        element,
    } in &rows
    {
        for column in 0..element.columns {
            let value = match format_of(element) {
                _ if element.system_value == "POS" => format!("corner[{column}]"),
                Format::Float32 => format!(
                    "0.55 + corner.x * {:.3} - corner.y * {:.3}",
                    random.f32() / 4.0,
                    random.f32() / 4.0
                ),
                _ => random.u32(0..4).to_string(),
            };
            body += &format!("  {expression}[{column}] = {value};\n");
        }
    }
    let has_position = rows.iter().any(|row| row.element.system_value == "POS");
    let (extra, set) = if has_position {
        ("", "")
    } else {
        (
            ", out float4 position : SV_Position",
            "  position = corner;\n",
        )
    };
    format!(
        "{declaration}void main(float4 corner : CORNER, out Link link{extra}) {{\n{body}{set}}}\n"
    )
}

/// Draws points with seeded attributes.
fn capture_vertices(listing: &Listing, pipeline: &mut Pipeline, random: &mut Rng) -> String {
    let inputs = listing
        .signature(INPUTS)
        .into_iter()
        .filter(|element| element.system_value == "NONE");
    let attribute = |(index, element): (u32, Element)| {
        let semantic = format!("{}{}", element.name, element.index);
        Attribute {
            semantic,
            format: format_of(&element),
            channels: 4,
            offset: 16 * index,
        }
    };
    let attributes: Vec<_> = (0..).zip(inputs).map(attribute).collect();
    let word = |index: usize| match attributes.get(index / 4 % attributes.len().max(1)) {
        Some(attribute) if attribute.format == Format::Float32 => {
            (random.f32() * 2.0 - 0.5).to_bits()
        }
        _ => random.u32(0..4),
    };
    let vertices: Vec<u32> = (0..POINTS * 4 * attributes.len().max(1))
        .map(word)
        .collect();
    add_draw(
        pipeline,
        Topology::PointList,
        attributes,
        &vertices,
        Format::Float32,
    );

    let (declaration, rows) = link(listing, OUTPUTS);
    let resource = add_buffer(
        pipeline,
        "Outputs",
        Format::Hex32,
        &vec![0; POINTS * 4 * rows.len().max(1)],
        None,
    );
    let point = BindPoint::Register {
        space: 0,
        register: CAPTURE_REGISTER,
    };
    pipeline.bindings.push(Binding {
        kind: Kind::RWByteAddressBuffer,
        resource,
        point,
    });
    let store = |(
        index,
        Row {
            expression,
            element,
        },
    ): (usize, &Row)| {
        let wide = if format_of(element) == Format::Float32 {
            "float"
        } else {
            "int"
        };
        format!(
            "  Outputs.Store(16 * (id * {} + {index}), ({wide}{}){expression});\n",
            rows.len(),
            element.columns
        )
    };
    let body: String = rows.iter().enumerate().map(store).collect();
    format!(
        "{declaration}struct Nothing {{ float unused : UNUSED; }};
RWByteAddressBuffer Outputs : register(u{CAPTURE_REGISTER});
[maxvertexcount(1)]
void main(point Link links[1], uint id : SV_PrimitiveID, inout PointStream<Nothing> stream) {{
  Link link = links[0];
{body}}}
"
    )
}
