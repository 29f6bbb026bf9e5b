//! Entry points: an IR function that reads the stage's inputs, runs the source function and writes its outputs.

use midend::interface::{
    DataTypeId, Element, EntryPoint, Partitioning, SignaturePoint, Stage, Topology,
};
use midend::ir::{FuncId, Function, Linkage, Op, Type, Value};
use midend::math::{self, Number};

use super::call::{Argument, Arguments};
use super::layout::Form;
use super::place::{Offset, Place, Root, Vertex};
use super::properties;
use super::signature::{Declaration, Gate, List, Port};
use super::{Lowering, Result, error};
use crate::hlsl::tree::{self, AttributeKind, FunctionId, Modifiers, Var, VarId};
use crate::hlsl::types::{ObjectKind, Scalar, TypeId};

/// What lowering learns about the entry point being built.
#[derive(Default)]
pub struct StageState {
    pub stage: Stage,
    /// By [`List`].
    pub elements: [Vec<Element>; 3],
    pub partitioning: Option<Partitioning>,
    pub payload: Option<DataTypeId>,
    pub attributes: Option<DataTypeId>,
    pub streams: Vec<(Topology, Place)>,
    /// The parameter that holds the vertices or control points that come in.
    pub patch: Option<VarId>,
    /// The parameters marked `vertices`, `primitives` and `indices`.
    pub mesh_outputs: [Option<VarId>; 3],
    /// What has been stored to the `SV_Position` output.
    pub position: [Option<Value>; 4],
}

fn declaration(var: &Var) -> Declaration {
    Declaration {
        ty: var.ty,
        semantic: var.semantic,
        modifiers: var.modifiers,
        span: var.span,
    }
}

/// Where a stage's plain parameters come from, and where its results go.
fn plain_gates(stage: Stage, is_patch_function: bool) -> (Gate, Option<Gate>) {
    use SignaturePoint::*;
    let input = |point| Gate::new(point, List::Inputs, Op::LoadInput);
    let output = |point| Some(Gate::new(point, List::Outputs, Op::StoreOutput));
    match stage {
        Stage::Vertex => (input(VertexIn), output(VertexOut)),
        Stage::Pixel => (input(PixelIn), output(PixelOut)),
        Stage::Hull if is_patch_function => (
            input(PatchFunctionIn),
            Some(Gate::new(
                PatchConstantOut,
                List::Patch,
                Op::StorePatchConstant,
            )),
        ),
        Stage::Hull => (input(HullIn), output(HullControlPointOut)),
        Stage::Domain => (
            Gate::new(DomainIn, List::Patch, Op::LoadPatchConstant),
            output(DomainOut),
        ),
        Stage::Geometry => (input(GeometryIn), None),
        Stage::Mesh => (input(MeshIn), None),
        Stage::Amplification => (input(AmplificationIn), None),
        _ => (input(ComputeIn), None),
    }
}

impl Lowering<'_> {
    pub(super) fn lower_entry(&mut self, id: FunctionId, stage: Stage, name: &str) -> Result {
        let source = &self.program[id];
        let partitioning = source
            .attribute(AttributeKind::Partitioning)
            .map(|attribute| self.partitioning(attribute));
        let symbol = if stage.is_ray_tracing() {
            self.mangle(id, name)
        } else {
            name.to_owned()
        };
        let state = StageState {
            stage,
            partitioning: partitioning.filter(|_| stage == Stage::Hull),
            ..StageState::default()
        };
        let function = self.lower_stage_function(id, &symbol, state, false)?;
        let mut patch_function = None;
        if stage == Stage::Hull {
            let attribute = self.required(source, AttributeKind::PatchConstantFunc)?;
            let tree::Argument::Function(patch) = attribute.args[0] else {
                return error(
                    attribute.span,
                    "this patch constant function is not defined",
                );
            };
            let symbol = self.mangle(patch, self.text(self.program[patch].name));
            let state = std::mem::take(&mut self.body.stage);
            patch_function = Some(self.lower_stage_function(patch, &symbol, state, true)?);
        }
        let properties = self.properties(source, patch_function)?;
        let [inputs, outputs, patch] = std::mem::take(&mut self.body.stage.elements);
        let entry = EntryPoint {
            symbol,
            inputs,
            outputs,
            patch,
            ..EntryPoint::new(name, function, properties, source.span)
        };
        self.module.interface.entries.push(entry);
        Ok(())
    }

    fn lower_stage_function(
        &mut self,
        id: FunctionId,
        symbol: &str,
        state: StageState,
        is_patch: bool,
    ) -> Result<FuncId> {
        let program = self.program;
        let stage = state.stage;
        let source = &program[id];
        let params = &program[program[id].params];
        let pointers = vec![
            Type::Ptr;
            if stage.is_ray_tracing() {
                params.len()
            } else {
                0
            }
        ];
        self.begin_function(&pointers, source.span);
        self.body.stage = state;
        let function = Function {
            params: pointers,
            ..Function::new(symbol, Linkage::Entry, source.span)
        };
        let function = self.module.functions.push(function);

        let planes = source
            .attribute(AttributeKind::ClipPlanes)
            .filter(|_| stage == Stage::Vertex);
        let planes = planes.iter().flat_map(|attribute| &attribute.args);
        let planes: Vec<_> = planes
            .filter_map(|&arg| {
                if let tree::Argument::Expr(plane) = arg {
                    Some(plane)
                } else {
                    None
                }
            })
            .collect();
        let reach = self.reach(id, &planes);
        self.initialize_statics(&reach, reach.calls_imports)?;

        let (input, output) = plain_gates(stage, is_patch);
        let result = Declaration {
            ty: source.result,
            semantic: source.semantic,
            modifiers: source.modifiers,
            span: source.span,
        };
        let result = (source.result != TypeId::VOID)
            .then(|| self.connect_output(output, result))
            .transpose()?;
        let arguments = if stage.is_ray_tracing() {
            self.ray_arguments(source)?
        } else {
            params
                .iter()
                .map(|&param| self.stage_argument(param, input, output, is_patch))
                .collect::<Result<_>>()?
        };
        self.b.span = source.span;
        let value = self.expand(id, &arguments)?;
        result.map(|result| self.copy(value, result)).transpose()?;
        self.clip_against(&planes)?;
        self.end_function(function);
        Ok(function)
    }

    fn connect_output(&mut self, gate: Option<Gate>, declaration: Declaration) -> Result<Place> {
        match gate {
            Some(gate) => self.connect(gate, declaration),
            None => error(
                declaration.span,
                format!("a {} shader cannot have this output", self.body.stage.stage),
            ),
        }
    }

    fn stage_argument(
        &mut self,
        id: VarId,
        input: Gate,
        output: Option<Gate>,
        is_patch: bool,
    ) -> Result<Argument> {
        let var = &self.program[id];
        self.b.span = var.span;
        if let Some(place) = self.special_parameter(id, is_patch)? {
            return Ok(if var.modifiers.contains(Modifiers::OUT) {
                Argument::Bound(place)
            } else {
                self.pass_value(id, place)
            });
        }
        let from = var
            .modifiers
            .contains(Modifiers::IN)
            .then(|| self.connect(input, declaration(var)))
            .transpose()?;
        match from {
            Some(from) if !var.modifiers.contains(Modifiers::OUT) => {
                self.snapshot(from).map(|place| self.pass_value(id, place))
            }
            _ => Ok(Argument::Copied {
                from,
                to: Some(self.connect_output(output, declaration(var))?),
            }),
        }
    }

    /// The place for a parameter that holds vertices, a stream or a payload.
    fn special_parameter(&mut self, id: VarId, is_patch: bool) -> Result<Option<Place>> {
        use SignaturePoint::*;
        let var = &self.program[id];
        let stage = self.body.stage.stage;
        let kind = self.program.types.object(var.ty).map(|object| object.kind);
        let mesh_output = [
            Modifiers::VERTICES,
            Modifiers::PRIMITIVES,
            Modifiers::INDICES,
        ];
        let mesh_output = mesh_output
            .iter()
            .position(|&modifier| var.modifiers.contains(modifier));
        let point = match (stage, kind) {
            (Stage::Hull, Some(ObjectKind::InputPatch)) => HullControlPointIn,
            (Stage::Domain, Some(ObjectKind::OutputPatch)) => DomainControlPointIn,
            (Stage::Geometry, Some(ObjectKind::InputPatch)) => GeometryVertexIn,
            (Stage::Geometry, None) if properties::has_primitive(var.modifiers) => GeometryVertexIn,
            (Stage::Hull, Some(ObjectKind::OutputPatch)) if is_patch => {
                let gate = Gate::new(
                    HullControlPointOut,
                    List::Outputs,
                    Op::LoadOutputControlPoint,
                )
                .per_vertex();
                return self
                    .connect(
                        Gate {
                            is_shared: true,
                            ..gate
                        },
                        declaration(var),
                    )
                    .map(Some);
            }
            (Stage::Geometry, Some(ObjectKind::PointStream)) => {
                return self.stream(var, Topology::PointList).map(Some);
            }
            (Stage::Geometry, Some(ObjectKind::LineStream)) => {
                return self.stream(var, Topology::LineStrip).map(Some);
            }
            (Stage::Geometry, Some(ObjectKind::TriangleStream)) => {
                return self.stream(var, Topology::TriangleStrip).map(Some);
            }
            (Stage::Mesh, None) if var.modifiers.contains(Modifiers::PAYLOAD) => {
                let ty = self.shared_type(var.ty, var.modifiers)?;
                if self.body.stage.payload.replace(ty).is_some() {
                    return self.fail("a mesh shader has at most one payload");
                }
                let pointer = self.b.op(Op::MeshPayload(ty), &[]);
                return Ok(Some(
                    self.record_at(pointer, var.ty, var.modifiers)?.frozen(),
                ));
            }
            (Stage::Mesh, None) => {
                return mesh_output
                    .map(|which| self.mesh_output(id, which))
                    .transpose();
            }
            (_, Some(_)) => {
                return self.fail(format!("a {stage} shader cannot take this parameter"));
            }
            _ => return Ok(None),
        };
        let earlier = self.body.stage.patch.replace(id);

        if earlier.is_some() && self.length(earlier) != self.length(Some(id)) {
            return self.fail(format!(
                "the input was declared with {} vertices before",
                self.length(earlier)
            ));
        }
        let gate = Gate::new(point, List::Inputs, Op::LoadInput).per_vertex();
        let gate = Gate {
            is_shared: earlier.is_some() && is_patch,
            ..gate
        };
        self.connect(gate, declaration(var)).map(Some)
    }

    /// `which` is an index of [`StageState::mesh_outputs`].
    fn mesh_output(&mut self, id: VarId, which: usize) -> Result<Place> {
        let var = &self.program[id];
        if self.body.stage.mesh_outputs[which].replace(id).is_some() {
            return self.fail(
                "a mesh shader has at most one output each of vertices, primitives and indices",
            );
        }
        let gate = match which {
            0 => Gate::new(
                SignaturePoint::MeshVertexOut,
                List::Outputs,
                Op::StoreVertexOutput,
            ),
            1 => Gate::new(
                SignaturePoint::MeshPrimitiveOut,
                List::Patch,
                Op::StorePrimitiveOutput,
            ),
            _ => {
                self.body.ports.push(Port::Indices);
                let first = self.body.ports.len() as u32 - 1;
                let is_indices = |ty| {
                    [2, 3]
                        .map(|corners| TypeId::vector(Scalar::Uint, corners))
                        .contains(&ty)
                };
                if !matches!(self.layouts.form(var.ty), Form::Array(element, _) if is_indices(element))
                {
                    return self
                        .fail("the indices of a mesh must be an array of 'uint2' or 'uint3'");
                }
                return Ok(Place::new(
                    var.ty,
                    Root::Signature {
                        first,
                        index: Offset::ZERO,
                        vertex: Vertex::Unchosen,
                    },
                ));
            }
        };
        self.connect(gate.per_vertex(), declaration(var))
    }

    /// Declares a geometry shader's next stream. As a value, a stream is its number.
    fn stream(&mut self, var: &Var, topology: Topology) -> Result<Place> {
        let stream = self.body.stage.streams.len() as u8;

        if stream == 4 {
            return self.fail("a geometry shader has at most 4 streams");
        }
        let ty = self
            .program
            .types
            .object(var.ty)
            .map_or(var.ty, |object| object.element);
        let gate = Gate {
            stream,
            ..Gate::new(SignaturePoint::GeometryOut, List::Outputs, Op::StoreOutput)
        };
        let vertex = self.connect(
            gate,
            Declaration {
                ty,
                ..declaration(var)
            },
        )?;
        self.body.stage.streams.push((topology, vertex));
        let number = self.b.i32(stream.into());
        Ok(self.hold(var.ty, &[number]))
    }

    /// `Append` with a vertex, or `RestartStrip` without.
    pub(super) fn stream_method(&mut self, stream: Value, vertex: Option<&[Value]>) -> Result {
        let streams = &self.body.stage.streams;
        let number = if streams.len() == 1 {
            Some(0)
        } else {
            self.b.as_const(stream).map(|number| number.bits as usize)
        };
        let Some((number, &(_, outputs))) =
            number.and_then(|number| Some((number, streams.get(number)?)))
        else {
            return self.fail("this must be one particular stream parameter of a geometry shader");
        };
        vertex
            .map(|vertex| self.store(outputs, vertex))
            .transpose()?;
        let number = self.b.i8(number as u8);
        self.b.emit(
            if vertex.is_some() {
                Op::EmitStream
            } else {
                Op::CutStream
            },
            &[number],
        );
        Ok(())
    }

    fn ray_arguments(&mut self, source: &tree::Function) -> Result<Arguments> {
        let stage = self.body.stage.stage;
        let params = &self.program[source.params];
        let (count, wanted) = match stage {
            Stage::AnyHit | Stage::ClosestHit => {
                (2, "an 'inout' payload struct and an 'in' attribute struct")
            }
            Stage::Miss | Stage::Callable => (1, "one 'inout' struct"),
            _ => (0, "no parameters"),
        };
        let fits = |(index, &param): (usize, &VarId)| {
            let var = &self.program[param];
            let direction = Modifiers::IN | Modifiers::OUT;
            self.program.types.struct_id(var.ty).is_some()
                && var.modifiers & direction == if index == 0 { direction } else { Modifiers::IN }
        };
        if params.len() != count || !params.iter().enumerate().all(fits) {
            return error(source.span, format!("a {stage} shader takes {wanted}"));
        }
        let argument = |(index, &param): (usize, &VarId)| {
            let var = &self.program[param];
            self.b.span = var.span;
            let ty = self.shared_type(var.ty, var.modifiers)?;
            let place = self.record_at(self.b.params().get(index), var.ty, var.modifiers)?;
            *[
                &mut self.body.stage.payload,
                &mut self.body.stage.attributes,
            ][index] = Some(ty);
            Ok(if index == 0 {
                Argument::Bound(place)
            } else {
                self.pass_value(param, place.frozen())
            })
        };
        params.iter().enumerate().map(argument).collect()
    }

    /// `[clipplanes]`: outputs the distance of the position from each plane.
    fn clip_against(&mut self, planes: &[tree::ExprId]) -> Result {
        for (index, &plane) in planes.iter().enumerate() {
            let Some(position) = self
                .body
                .stage
                .position
                .into_iter()
                .collect::<Option<Vec<_>>>()
            else {
                return self.fail("'clipplanes' needs an 'SV_Position' output");
            };
            let outputs = &mut self.body.stage.elements[List::Outputs as usize];
            let element = outputs.len() as u32;
            let name = format!("SV_ClipDistance{index}");
            let point = SignaturePoint::VertexOut;
            outputs.push(Element::new(
                &name,
                point,
                midend::interface::Component::F32,
                1,
                self.b.span,
            ));
            let plane = self.value(plane)?;
            let distance = math::dot(&mut self.b, Number::Float, &position, &plane);
            let args = [self.b.i32(element), self.b.i32(0), self.b.i8(0), distance];
            self.b.emit(Op::StoreOutput, &args);
        }
        Ok(())
    }
}
