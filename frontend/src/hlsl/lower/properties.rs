//! The properties of a stage, from its entry point's attributes and parameters.

use midend::interface::{
    Domain, Geometry, Hull, InputPrimitive, Mesh, MeshTopology, Partitioning, Properties, Stage,
    TessellatorOutput, WaveSize,
};
use midend::ir::FuncId;

use super::entry::MeshOutputs;
use super::layout::Form;
use super::{Lowering, Result, error};
use crate::hlsl::tree::{Argument, Attribute, AttributeKind, Function, Modifiers, VarId};
use crate::hlsl::types::ObjectKind;
use crate::memory::TypeLayout;

/// The primitive that a geometry shader's input is marked as, and that primitive's vertices.
fn primitive(modifiers: Modifiers) -> Option<(InputPrimitive, u32)> {
    match (modifiers & Modifiers::PRIMITIVE).iter().next()? {
        Modifiers::POINT => Some((InputPrimitive::Point, 1)),
        Modifiers::LINE => Some((InputPrimitive::Line, 2)),
        Modifiers::TRIANGLE => Some((InputPrimitive::Triangle, 3)),
        Modifiers::LINE_ADJ => Some((InputPrimitive::LineWithAdjacency, 4)),
        Modifiers::TRIANGLE_ADJ => Some((InputPrimitive::TriangleWithAdjacency, 6)),
        other => unreachable!("{other:?} is no primitive"),
    }
}

pub fn has_primitive(modifiers: Modifiers) -> bool {
    modifiers.intersects(Modifiers::PRIMITIVE)
}

/// Argument `index`, or 0.
pub fn integer(args: &[Argument], index: usize) -> u32 {
    if let Some(&Argument::Int(value)) = args.get(index) {
        value
    } else {
        0
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn string(&self, argument: Argument) -> &'a str {
        if let Argument::String(symbol) = argument {
            self.text(symbol)
        } else {
            ""
        }
    }

    pub(super) fn required<'f>(
        &self,
        function: &'f Function,
        kind: AttributeKind,
    ) -> Result<&'f Attribute> {
        if let Some(attribute) = function.attribute(kind) {
            return Ok(attribute);
        }
        let stage = self.body.stage.stage;
        let message = format!("a {stage} shader needs the attribute '{}'", kind.name());
        error(function.span, message)
    }

    pub(super) fn partitioning(&self, attribute: &Attribute) -> Partitioning {
        match self.string(attribute.args[0]) {
            "integer" => Partitioning::Integer,
            "pow2" => Partitioning::Pow2,
            "fractional_odd" => Partitioning::FractionalOdd,
            "fractional_even" => Partitioning::FractionalEven,
            other => unreachable!("the checker let the partitioning '{other}' pass"),
        }
    }

    pub(super) fn properties(
        &self,
        function: &Function,
        patch_function: Option<FuncId>,
    ) -> Result<Properties> {
        let state = &self.body.stage;
        Ok(match (state.stage, patch_function) {
            (_, Some(patch_function)) => Properties::Hull(self.hull(function, patch_function)?),
            (Stage::Vertex, _) => Properties::Vertex,
            (Stage::Pixel, _) => Properties::Pixel {
                early_depth_stencil: function
                    .attribute(AttributeKind::EarlyDepthStencil)
                    .is_some(),
                wave_ops_include_helper_lanes: function
                    .attribute(AttributeKind::WaveOpsIncludeHelperLanes)
                    .is_some(),
            },
            (Stage::Compute, _) => Properties::Compute {
                threads: self.threads(function)?,
                wave_size: function.attribute(AttributeKind::WaveSize).map(
                    |Attribute { args, .. }| WaveSize {
                        min: integer(args, 0),
                        max: integer(args, 1),
                        preferred: integer(args, 2),
                    },
                ),
            },
            (Stage::Geometry, _) => Properties::Geometry(self.geometry(function)?),
            (Stage::Domain, _) => Properties::Domain {
                domain: self.domain(function)?,
                input_control_points: self.length(state.patch),
            },
            (Stage::Mesh, _) => Properties::Mesh(self.mesh(function)?),
            (Stage::Amplification, _) => Properties::Amplification {
                threads: self.threads(function)?,
                payload: state.payload,
            },
            (stage, _) => Properties::Ray {
                stage,
                payload: state.payload,
                attributes: state.attributes,
            },
        })
    }

    /// The length of an array or a patch, or 0 if there is none.
    pub(super) fn length(&self, param: Option<VarId>) -> u32 {
        if let Some(Form::Array(_, len)) =
            param.map(|param| self.layouts.form(self.program[param].ty))
        {
            len
        } else {
            0
        }
    }

    fn required_integer(&self, function: &Function, kind: AttributeKind) -> Result<u32> {
        Ok(integer(&self.required(function, kind)?.args, 0))
    }

    fn threads(&self, function: &Function) -> Result<[u32; 3]> {
        let attribute = self.required(function, AttributeKind::NumThreads)?;
        Ok([0, 1, 2].map(|axis| integer(&attribute.args, axis)))
    }

    fn domain(&self, function: &Function) -> Result<Domain> {
        let attribute = self.required(function, AttributeKind::Domain)?;
        match self.string(attribute.args[0]) {
            "isoline" => Ok(Domain::Isoline),
            "tri" => Ok(Domain::Triangle),
            "quad" => Ok(Domain::Quad),
            other => unreachable!("the checker let the domain '{other}' pass"),
        }
    }

    fn hull(&self, function: &Function, patch_function: FuncId) -> Result<Hull> {
        let topology = self.required(function, AttributeKind::OutputTopology)?;
        let output = match self.string(topology.args[0]) {
            "point" => TessellatorOutput::Point,
            "line" => TessellatorOutput::Line,
            "triangle_cw" => TessellatorOutput::TriangleClockwise,
            "triangle_ccw" => TessellatorOutput::TriangleCounterClockwise,
            _ => {
                return error(
                    topology.span,
                    "a hull shader outputs 'point', 'line', 'triangle_cw' or 'triangle_ccw'",
                );
            }
        };
        let output_control_points =
            self.required_integer(function, AttributeKind::OutputControlPoints)?;
        let is_output_patch = |&&param: &&VarId| {
            self.program
                .types
                .object(self.program[param].ty)
                .is_some_and(|object| object.kind == ObjectKind::OutputPatch)
        };
        if let Argument::Function(patch) = self
            .required(function, AttributeKind::PatchConstantFunc)?
            .args[0]
            && let Some(&param) = self.program[self.program[patch].params]
                .iter()
                .find(is_output_patch)
            && self.length(Some(param)) != output_control_points
        {
            return error(
                self.program[param].span,
                format!("the hull shader outputs {output_control_points} control points"),
            );
        }
        Ok(Hull {
            patch_function,
            domain: self.domain(function)?,
            partitioning: self.partitioning(self.required(function, AttributeKind::Partitioning)?),
            output,
            input_control_points: self.length(self.body.stage.patch).max(1),
            output_control_points,
            max_tess_factor: match function
                .attribute(AttributeKind::MaxTessFactor)
                .map(|attribute| attribute.args[0])
            {
                Some(Argument::Float(factor)) => factor,
                Some(Argument::Int(factor)) => factor as f32,
                _ => 64.0,
            },
        })
    }

    fn input_primitive(&self, param: VarId) -> Result<InputPrimitive> {
        let len = self.length(Some(param));
        let var = &self.program[param];
        match primitive(var.modifiers) {
            None => Ok(InputPrimitive::Patch(len)),
            Some((primitive, vertices)) if vertices == len => Ok(primitive),
            Some((_, vertices)) => error(
                var.span,
                format!("this primitive is an array of {vertices} vertices"),
            ),
        }
    }

    fn geometry(&self, function: &Function) -> Result<Geometry> {
        let state = &self.body.stage;
        let input = match state.patch {
            Some(param) => self.input_primitive(param)?,
            None => InputPrimitive::Point,
        };
        Ok(Geometry {
            input,
            streams: std::array::from_fn(|index| {
                state.streams.get(index).map(|&(topology, _)| topology)
            }),
            max_vertices: self.required_integer(function, AttributeKind::MaxVertexCount)?,
            instances: function
                .attribute(AttributeKind::Instance)
                .map_or(1, |attribute| integer(&attribute.args, 0)),
        })
    }

    fn mesh(&self, function: &Function) -> Result<Mesh> {
        let attribute = self.required(function, AttributeKind::OutputTopology)?;
        let (topology, corners) = match self.string(attribute.args[0]) {
            "line" => (MeshTopology::Line, 2),
            "triangle" => (MeshTopology::Triangle, 3),
            _ => return error(attribute.span, "a mesh shader outputs 'line' or 'triangle'"),
        };
        let MeshOutputs {
            vertices,
            primitives,
            indices,
        } = self.body.stage.mesh_outputs;
        if let Some(var) = indices.map(|indices| &self.program[indices]) {
            if self.layouts.leaves(self.program.types.innermost(var.ty)) != corners {
                return error(
                    var.span,
                    format!("the indices of this topology are 'uint{corners}'"),
                );
            }
            if primitives.is_some() && self.length(primitives) != self.length(indices) {
                return error(
                    var.span,
                    "the arrays of indices and of primitives must have the same length",
                );
            }
        }
        let max_vertices = self.length(vertices);
        let max_primitives = self.length(indices.or(primitives));
        Ok(Mesh {
            threads: self.threads(function)?,
            topology,
            max_vertices,
            max_primitives,
            payload: self.body.stage.payload,
        })
    }
}
