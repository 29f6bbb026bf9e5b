//! Entry points and the properties of their stages.

use spirv::ExecutionMode;

use super::{DataTypeId, Element, Stage};
use crate::ir::FuncId;
use crate::source::Span;

/// A function that a pipeline calls.
///
/// It has no parameters, except in ray-tracing stages, which take pointers to their records.
/// Signature ops name an element by its index in one of the three lists here.
#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    /// Its name in the source.
    pub name: String,
    /// Its name for a linker: `name`, unless the source language mangles it.
    pub symbol: String,
    /// Its code.
    pub function: FuncId,
    /// Its stage, with that stage's attributes.
    pub properties: Properties,
    /// Per vertex, control point or pixel, in order of declaration.
    pub inputs: Vec<Element>,
    /// Likewise.
    pub outputs: Vec<Element>,
    /// The patch constants of hull and domain shaders, or a mesh shader's per-primitive outputs.
    pub patch: Vec<Element>,
    /// What the source asks of Vulkan that Direct3D has no word for.
    pub modes: Vec<ExecutionMode>,
    /// Its declaration.
    pub span: Span,
}

impl EntryPoint {
    /// An entry point with empty signatures.
    pub fn new(
        name: impl Into<String>,
        function: FuncId,
        properties: Properties,
        span: Span,
    ) -> Self {
        let name = name.into();

        Self {
            symbol: name.clone(),
            name,
            function,
            properties,
            inputs: Vec::new(),
            outputs: Vec::new(),
            patch: Vec::new(),
            modes: Vec::new(),
            span,
        }
    }

    /// Its stage.
    pub fn stage(&self) -> Stage {
        match self.properties {
            Properties::Pixel { .. } => Stage::Pixel,
            Properties::Vertex => Stage::Vertex,
            Properties::Geometry(_) => Stage::Geometry,
            Properties::Hull(_) => Stage::Hull,
            Properties::Domain { .. } => Stage::Domain,
            Properties::Compute { .. } => Stage::Compute,
            Properties::Mesh(_) => Stage::Mesh,
            Properties::Amplification { .. } => Stage::Amplification,
            Properties::Ray { stage, .. } => stage,
        }
    }

    /// The size of its thread groups, if it has any.
    pub fn threads(&self) -> Option<[u32; 3]> {
        match self.properties {
            Properties::Compute { threads, .. }
            | Properties::Amplification { threads, .. }
            | Properties::Mesh(Mesh { threads, .. }) => Some(threads),
            _ => None,
        }
    }

    /// Its function, followed by the patch constant function of a hull shader.
    pub fn functions(&self) -> impl Iterator<Item = FuncId> + use<> {
        let patch_function = match self.properties {
            Properties::Hull(hull) => Some(hull.patch_function),
            _ => None,
        };
        std::iter::once(self.function).chain(patch_function)
    }
}

/// A stage and its attributes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Properties {
    Pixel {
        early_depth_stencil: bool,
        wave_ops_include_helper_lanes: bool,
    },
    Vertex,
    Geometry(Geometry),
    Hull(Hull),
    Domain {
        domain: Domain,
        input_control_points: u32,
    },
    Compute {
        threads: [u32; 3],
        wave_size: Option<WaveSize>,
    },
    Mesh(Mesh),
    /// `payload` is what `DispatchMesh` sends.
    Amplification {
        threads: [u32; 3],
        payload: Option<DataTypeId>,
    },
    /// `payload` is also a callable shader's parameter.
    Ray {
        stage: Stage,
        payload: Option<DataTypeId>,
        attributes: Option<DataTypeId>,
    },
}

/// The wave sizes that a shader can run at. `max` and `preferred` are 0 when not given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct WaveSize {
    pub min: u32,
    pub max: u32,
    pub preferred: u32,
}

/// The attributes of a geometry shader.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Geometry {
    pub input: InputPrimitive,
    /// What each stream carries, if it is declared.
    pub streams: [Option<Topology>; 4],
    pub max_vertices: u32,
    pub instances: u32,
}

/// What a geometry shader is run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum InputPrimitive {
    Point,
    Line,
    Triangle,
    LineWithAdjacency,
    TriangleWithAdjacency,
    /// This many control points.
    Patch(u32),
}

/// What a geometry shader emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Topology {
    PointList = 1,
    LineStrip = 3,
    TriangleStrip = 5,
}

/// The attributes of a hull shader.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Hull {
    pub patch_function: FuncId,
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub output: TessellatorOutput,
    pub input_control_points: u32,
    pub output_control_points: u32,
    /// 64 unless the source says otherwise.
    pub max_tess_factor: f32,
}

/// The shape that is tessellated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Domain {
    Isoline = 1,
    Triangle,
    Quad,
}

impl Domain {
    /// Every case.
    pub const ALL: &[Self] = &[Self::Isoline, Self::Triangle, Self::Quad];
}

/// How tessellation factors are rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Partitioning {
    Integer = 1,
    Pow2,
    FractionalOdd,
    FractionalEven,
}

/// What the tessellator emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TessellatorOutput {
    Point = 1,
    Line,
    TriangleClockwise,
    TriangleCounterClockwise,
}

/// The attributes of a mesh shader.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Mesh {
    pub threads: [u32; 3],
    pub topology: MeshTopology,
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub payload: Option<DataTypeId>,
}

/// What a mesh shader emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum MeshTopology {
    Line = 1,
    Triangle,
}
