//! The acceleration structures that ray queries search.

use crate::yaml::{Node, keywords};
use crate::{Pipeline, Result};

const IDENTITY: [f32; 12] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.];

keywords! {
    /// How an instance departs from its shape.
    InstanceFlag: TriangleFrontCounterclockwise ForceOpaque ForceNonOpaque
}

/// Opaque triangles or boxes. Buffers are indices into [`Pipeline::buffers`].
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// Whether `buffer` holds boxes, as six floats each, and not vertices, as three.
    pub is_boxes: bool,
    /// The boxes or vertices.
    pub buffer: usize,
    /// How many there are.
    pub count: u32,
    /// Bytes from one to the next.
    pub stride: u32,
    /// Which vertices form triangles, unless they are taken in order.
    pub indices: Option<Indices>,
    /// Applied to the vertices: three rows of four.
    pub transform: [f32; 12],
}

/// The indices of a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indices {
    /// It holds 32-bit numbers.
    pub buffer: usize,
    /// How many of them are used.
    pub count: u32,
}

/// A shape, placed in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// What is placed.
    pub shape: Shape,
    /// Three rows of four.
    pub transform: [f32; 12],
    /// What `InstanceID` gives.
    pub id: u32,
    /// Rays see it if their mask shares a bit with this.
    pub mask: u8,
    /// What `InstanceContributionToHitGroupIndex` gives.
    pub contribution: u32,
    /// Its flags.
    pub flags: Vec<InstanceFlag>,
}

/// A top-level acceleration structure, or an array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// What bindings call it.
    pub name: String,
    /// The instances in each element.
    pub elements: Vec<Vec<Instance>>,
}

impl Scene {
    pub(crate) fn read(node: &Node, shapes: &[Node], pipeline: &Pipeline) -> Result<Self> {
        let instances = |nodes: &[Node]| {
            nodes
                .iter()
                .map(|node| read_instance(node, shapes, pipeline))
                .collect::<Result<_>>()
        };
        let elements = match node.items("Instances")? {
            lists @ [first, ..] if first.is_list() => lists
                .iter()
                .map(|list| instances(list.list()?))
                .collect::<Result<_>>()?,
            nodes => vec![instances(nodes)?],
        };
        Ok(Self {
            name: node.field("Name")?.text()?.to_owned(),
            elements,
        })
    }
}

fn read_instance(node: &Node, shapes: &[Node], pipeline: &Pipeline) -> Result<Instance> {
    let name = node.field("BLAS")?.text()?;
    let Some(shape) = Node::find_named(shapes, name) else {
        return Err(node.error(format!("no BLAS is named `{name}`")));
    };
    Ok(Instance {
        shape: read_shape(shape, pipeline)?,
        transform: read_transform(node)?,
        id: read_bits(node, "InstanceID", 0)?,
        mask: read_bits(node, "InstanceMask", 0xff)? as u8,
        contribution: read_bits(node, "InstanceContributionToHitGroupIndex", 0)?,
        flags: node.read_items("InstanceFlags", |flag| flag.choice(InstanceFlag::NAMES))?,
    })
}

/// A number that may be written in base 16.
fn read_bits(node: &Node, key: &str, default: u32) -> Result<u32> {
    if let Some(value) = node.get(key)
        && let Some(digits) = value.text()?.strip_prefix("0x")
        && let Ok(bits) = u32::from_str_radix(digits, 16)
    {
        return Ok(bits);
    }
    node.number_or(key, default)
}

fn read_shape(node: &Node, pipeline: &Pipeline) -> Result<Shape> {
    let (geometry, is_boxes) = match (node.items("Triangles")?, node.items("AABBs")?) {
        ([triangles], []) => (triangles, false),
        ([], [boxes]) => (boxes, true),
        _ => return Err(node.error("a BLAS takes one entry, under `Triangles` or `AABBs`")),
    };
    let [buffer, count, stride, format] = if is_boxes {
        ["AABBBuffer", "AABBCount", "AABBStride", "AABBFormat"]
    } else {
        [
            "VertexBuffer",
            "VertexCount",
            "VertexStride",
            "VertexFormat",
        ]
    };
    geometry.allow_only(&[
        buffer,
        count,
        stride,
        format,
        "IndexBuffer",
        "IndexCount",
        "IndexFormat",
        "Transform",
    ])?;
    geometry.choice_or(format, &[("RGB32Float", ())], ())?;
    geometry.choice_or("IndexFormat", &[("Uint32", ())], ())?;
    let read_indices = |name: &Node| {
        Ok(Indices {
            buffer: pipeline.buffer_named(name)?,
            count: geometry.field("IndexCount")?.number()?,
        })
    };
    Ok(Shape {
        is_boxes,
        buffer: pipeline.buffer_named(geometry.field(buffer)?)?,
        count: geometry.field(count)?.number()?,
        stride: geometry.field(stride)?.number()?,
        indices: geometry.read_optional("IndexBuffer", read_indices)?,
        transform: read_transform(geometry)?,
    })
}

fn read_transform(node: &Node) -> Result<[f32; 12]> {
    let numbers = node.read_items("Transform", Node::number::<f32>)?;
    if numbers.is_empty() {
        return Ok(IDENTITY);
    }
    numbers
        .try_into()
        .map_err(|_| node.error("`Transform` takes 12 numbers"))
}
