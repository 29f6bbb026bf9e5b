//! Entry points: an IR function that reads the stage's inputs, runs the source function and writes
//! its outputs.

use midend::interface::{
    DataTypeId, Element, EntryPoint, Partitioning, SignaturePoint, Stage, Topology,
};
use midend::ir::{FuncId, Function, Linkage, Op, Type, Value};
use midend::math::{self, Number};

use super::call::{Argument, Arguments};
use super::layout::Form;
use super::place::{Place, Root};
use super::properties;
use super::signature::{Boundary, Declaration, List, Signatures};
use super::varying::Varying;
use super::vulkan::{StageWishes, execution_modes};
use super::{Lowering, Result, error};
use crate::hlsl::tree::{self, AttributeKind, FunctionId, Modifiers, Var, VarId};
use crate::hlsl::types::{ObjectKind, Scalar, TypeId};
use crate::memory::{Offset, TypeLayout, Vertex};

/// What lowering learns about the entry point being built.
#[derive(Default)]
pub struct StageState {
    pub stage: Stage,
    pub signatures: Signatures,
    pub partitioning: Option<Partitioning>,
    pub payload: Option<DataTypeId>,
    pub attributes: Option<DataTypeId>,
    pub streams: Vec<(Topology, Place)>,
    /// The parameter that holds the vertices or control points that come in.
    pub patch: Option<VarId>,
    pub mesh_outputs: MeshOutputs,
    /// What has been stored to the `SV_Position` output.
    pub position: [Option<Value>; 4],
}

/// The parameters with these modifiers.
#[derive(Clone, Copy, Default)]
pub struct MeshOutputs {
    pub vertices: Option<VarId>,
    pub primitives: Option<VarId>,
    pub indices: Option<VarId>,
}

/// Where a stage's plain parameters come from, and where its results go.
fn plain_boundaries(stage: Stage, is_patch_function: bool) -> (Boundary, Option<Boundary>) {
    use SignaturePoint::*;
    let input = |point| Boundary::new(point, List::Inputs, Op::LoadInput);
    let output = |point| Some(Boundary::new(point, List::Outputs, Op::StoreOutput));
    match stage {
        Stage::Vertex => (input(VertexIn), output(VertexOut)),
        Stage::Pixel => (input(PixelIn), output(PixelOut)),
        Stage::Hull if is_patch_function => (
            input(PatchFunctionIn),
            Some(Boundary::new(
                PatchConstantOut,
                List::Patch,
                Op::StorePatchConstant,
            )),
        ),
        Stage::Hull => (input(HullIn), output(HullControlPointOut)),
        Stage::Domain => (
            Boundary::new(DomainIn, List::Patch, Op::LoadPatchConstant),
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
        let Signatures {
            inputs,
            outputs,
            patch,
        } = std::mem::take(&mut self.body.stage.signatures);
        let entry = EntryPoint {
            symbol,
            inputs,
            outputs,
            patch,
            modes: execution_modes(source),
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

        let (input, output) = plain_boundaries(stage, is_patch);
        let result = Declaration {
            ty: source.result,
            semantic: source.semantic,
            modifiers: source.modifiers,
            wishes: StageWishes::of(&source.attributes),
            span: source.span,
        };
        let result = if source.result == TypeId::VOID {
            None
        } else {
            Some(self.connect_output(output, result)?)
        };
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
        if let Some(result) = result {
            self.copy(value, result)?;
        }
        self.clip_against(&planes)?;
        self.end_function(function);
        Ok(function)
    }

    fn declaration(&self, var: &Var) -> Declaration {
        Declaration {
            ty: var.ty,
            semantic: var.semantic,
            modifiers: var.modifiers,
            wishes: StageWishes::of(self.program.attributes_at(var.span)),
            span: var.span,
        }
    }

    fn connect_output(
        &mut self,
        boundary: Option<Boundary>,
        declaration: Declaration,
    ) -> Result<Place> {
        match boundary {
            Some(boundary) => self.connect(boundary, declaration),
            None => error(
                declaration.span,
                format!("a {} shader cannot have this output", self.body.stage.stage),
            ),
        }
    }

    fn stage_argument(
        &mut self,
        id: VarId,
        input: Boundary,
        output: Option<Boundary>,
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
        let mut from = None;
        if var.modifiers.contains(Modifiers::IN) {
            let place = self.connect(input, self.declaration(var))?;
            if !var.modifiers.contains(Modifiers::OUT) {
                let value = self.snapshot(place)?;
                return Ok(self.pass_value(id, value));
            }
            from = Some(place);
        }
        let to = Some(self.connect_output(output, self.declaration(var))?);
        Ok(Argument::Copied { from, to })
    }

    /// The place for a parameter that holds vertices, a stream or a payload.
    fn special_parameter(&mut self, id: VarId, is_patch: bool) -> Result<Option<Place>> {
        use SignaturePoint::*;
        let var = &self.program[id];
        let stage = self.body.stage.stage;
        let kind = self.program.types.object(var.ty).map(|object| object.kind);
        let point = match (stage, kind) {
            (Stage::Hull, Some(ObjectKind::InputPatch)) => HullControlPointIn,
            (Stage::Domain, Some(ObjectKind::OutputPatch)) => DomainControlPointIn,
            (Stage::Geometry, Some(ObjectKind::InputPatch)) => GeometryVertexIn,
            (Stage::Geometry, None) if properties::has_primitive(var.modifiers) => GeometryVertexIn,
            (Stage::Hull, Some(ObjectKind::OutputPatch)) if is_patch => {
                let boundary = Boundary::new(
                    HullControlPointOut,
                    List::Outputs,
                    Op::LoadOutputControlPoint,
                )
                .per_vertex();
                return self
                    .connect(
                        Boundary {
                            is_shared: true,
                            ..boundary
                        },
                        self.declaration(var),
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
            (Stage::Mesh, None) => return self.mesh_output(id),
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
        let boundary = Boundary::new(point, List::Inputs, Op::LoadInput).per_vertex();
        let boundary = Boundary {
            is_shared: earlier.is_some() && is_patch,
            ..boundary
        };
        self.connect(boundary, self.declaration(var)).map(Some)
    }

    /// The place for a parameter of a mesh shader, if it is one of its outputs.
    fn mesh_output(&mut self, id: VarId) -> Result<Option<Place>> {
        let var = &self.program[id];
        let outputs = &mut self.body.stage.mesh_outputs;
        let (parameter, boundary) = if var.modifiers.contains(Modifiers::VERTICES) {
            let boundary = Boundary::new(
                SignaturePoint::MeshVertexOut,
                List::Outputs,
                Op::StoreVertexOutput,
            );
            (&mut outputs.vertices, Some(boundary))
        } else if var.modifiers.contains(Modifiers::PRIMITIVES) {
            let boundary = Boundary::new(
                SignaturePoint::MeshPrimitiveOut,
                List::Patch,
                Op::StorePrimitiveOutput,
            );
            (&mut outputs.primitives, Some(boundary))
        } else if var.modifiers.contains(Modifiers::INDICES) {
            (&mut outputs.indices, None)
        } else {
            return Ok(None);
        };
        if parameter.replace(id).is_some() {
            return self.fail(
                "a mesh shader has at most one output each of vertices, primitives and indices",
            );
        }
        Ok(Some(match boundary {
            Some(boundary) => self.connect(boundary.per_vertex(), self.declaration(var))?,
            None => self.mesh_indices(var.ty)?,
        }))
    }

    fn mesh_indices(&mut self, ty: TypeId) -> Result<Place> {
        let primitives = [2, 3].map(|corners| TypeId::vector(Scalar::Uint, corners));
        let form = self.layouts.form(ty);
        if !matches!(form, Form::Array(element, _) if primitives.contains(&element)) {
            return self.fail("the indices of a mesh must be an array of 'uint2' or 'uint3'");
        }
        let first = self.body.varyings.len() as u32;
        self.body.varyings.push(Varying::Indices);
        Ok(Place::new(
            ty,
            Root::Signature {
                first,
                index: Offset::zero(),
                vertex: Vertex::Unchosen,
            },
        ))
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
        let boundary = Boundary {
            stream,
            ..Boundary::new(SignaturePoint::GeometryOut, List::Outputs, Op::StoreOutput)
        };
        let vertex = self.connect(
            boundary,
            Declaration {
                ty,
                ..self.declaration(var)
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
        if let Some(vertex) = vertex {
            self.store(outputs, vertex)?;
        }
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
        const INOUT: Modifiers = Modifiers::IN.union(Modifiers::OUT);
        let stage = self.body.stage.stage;
        let params = &self.program[source.params];
        let (directions, wanted): (&[Modifiers], _) = match stage {
            Stage::AnyHit | Stage::ClosestHit => (
                &[INOUT, Modifiers::IN],
                "an 'inout' payload struct and an 'in' attribute struct",
            ),
            Stage::Miss | Stage::Callable => (&[INOUT], "one 'inout' struct"),
            _ => (&[], "no parameters"),
        };
        let fits = |(&param, &direction): (&VarId, &Modifiers)| {
            let var = &self.program[param];
            self.program.types.struct_id(var.ty).is_some() && var.modifiers & INOUT == direction
        };
        if params.len() != directions.len() || !params.iter().zip(directions).all(fits) {
            return error(source.span, format!("a {stage} shader takes {wanted}"));
        }
        let mut arguments = Arguments::new();
        for (&param, pointer) in params.iter().zip(self.b.params().iter()) {
            let var = &self.program[param];
            self.b.span = var.span;
            let ty = self.shared_type(var.ty, var.modifiers)?;
            let place = self.record_at(pointer, var.ty, var.modifiers)?;
            if var.modifiers.contains(Modifiers::OUT) {
                self.body.stage.payload = Some(ty);
                arguments.push(Argument::Bound(place));
            } else {
                self.body.stage.attributes = Some(ty);
                arguments.push(self.pass_value(param, place.frozen()));
            }
        }
        Ok(arguments)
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
            let outputs = &mut self.body.stage.signatures.outputs;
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
