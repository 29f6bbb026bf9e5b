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
    /// A buffer of 32-bit indices, and how many are used.
    pub indices: Option<(usize, u32)>,
    /// Applied to the vertices: three rows of four.
    pub transform: [f32; 12],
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
    let shape = shapes
        .iter()
        .find(|shape| shape.field("Name").and_then(Node::text) == Ok(name));

    let bits = |key, default| {
        let hexadecimal = node
            .get(key)
            .and_then(|value| u32::from_str_radix(value.text().ok()?.strip_prefix("0x")?, 16).ok());
        hexadecimal.map_or_else(|| node.number_or(key, default), Ok)
    };
    Ok(Instance {
        shape: read_shape(
            shape.ok_or_else(|| node.error(format!("no BLAS is named `{name}`")))?,
            pipeline,
        )?,
        transform: read_transform(node)?,
        id: bits("InstanceID", 0)?,
        mask: bits("InstanceMask", 0xff)? as u8,
        contribution: bits("InstanceContributionToHitGroupIndex", 0)?,
        flags: node
            .items("InstanceFlags")?
            .iter()
            .map(|flag| flag.choice(InstanceFlag::NAMES))
            .collect::<Result<_>>()?,
    })
}

fn read_shape(node: &Node, pipeline: &Pipeline) -> Result<Shape> {
    let (geometry, prefix) = match (node.items("Triangles")?, node.items("AABBs")?) {
        ([triangles], []) => (triangles, "Vertex"),
        ([], [boxes]) => (boxes, "AABB"),
        _ => return Err(node.error("a BLAS takes one entry, under `Triangles` or `AABBs`")),
    };
    let keys = ["Buffer", "Count", "Stride", "Format"].map(|key| format!("{prefix}{key}"));
    let [buffer, count, stride, format] = keys.each_ref().map(String::as_str);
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
    let indices = |name| {
        Ok((
            pipeline.buffer_named(name)?,
            geometry.field("IndexCount")?.number()?,
        ))
    };
    Ok(Shape {
        is_boxes: prefix == "AABB",
        buffer: pipeline.buffer_named(geometry.field(buffer)?)?,
        count: geometry.field(count)?.number()?,
        stride: geometry.field(stride)?.number()?,
        indices: geometry.get("IndexBuffer").map(indices).transpose()?,
        transform: read_transform(geometry)?,
    })
}

fn read_transform(node: &Node) -> Result<[f32; 12]> {
    match node
        .items("Transform")?
        .iter()
        .map(Node::number)
        .collect::<Result<Vec<f32>>>()?[..]
    {
        [] => Ok(IDENTITY),
        ref numbers => numbers
            .try_into()
            .map_err(|_| node.error("`Transform` takes 12 numbers")),
    }
}
