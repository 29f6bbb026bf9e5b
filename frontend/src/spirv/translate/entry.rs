//! The entry point: which one it is, and what its execution modes ask for.

use midend::interface::{Domain, InputPrimitive, Partitioning, Stage, TessellatorOutput, Topology};
use midend::source::Span;
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op as Spv, StorageClass};

use super::Translator;
use super::value::{Class, Item};
use crate::error::{OrAt, Result, error};
use crate::exports;
use crate::spirv::binary::{At, Binary, Id};
use crate::vulkan::{Candidate, DepthBound, Modes, Options, choose_entries};

#[derive(Clone)]
pub struct Entry {
    /// Its `OpEntryPoint`.
    pub at: At,
    pub name: String,
    pub stage: Stage,
    pub function: At,
    /// The variables that it lists, sorted.
    pub interface: Vec<Id>,
    pub modes: Vec<(ExecutionMode, At)>,
}

fn stage_of(model: u32) -> Option<Stage> {
    use ExecutionModel::*;
    Some(match ExecutionModel::from_u32(model)? {
        Vertex => Stage::Vertex,
        TessellationControl => Stage::Hull,
        TessellationEvaluation => Stage::Domain,
        Geometry => Stage::Geometry,
        Fragment => Stage::Pixel,
        GLCompute => Stage::Compute,
        TaskEXT => Stage::Amplification,
        MeshEXT => Stage::Mesh,
        RayGenerationKHR => Stage::RayGeneration,
        IntersectionKHR => Stage::Intersection,
        AnyHitKHR => Stage::AnyHit,
        ClosestHitKHR => Stage::ClosestHit,
        MissKHR => Stage::Miss,
        CallableKHR => Stage::Callable,
        _ => return None,
    })
}

impl Entry {
    pub fn choose(binary: &Binary, options: &Options) -> Result<Vec<Self>> {
        let mut declared = Vec::new();
        let mut entries = Vec::new();
        for (at, inst) in binary
            .preamble()
            .filter(|(_, inst)| inst.op == Spv::EntryPoint)
        {
            let (name, _) = inst.text(2);
            declared.push(at);
            entries.push(Candidate {
                name,
                stage: stage_of(inst.operands[0]),
            });
        }
        let chosen = choose_entries(&entries, options)?.into_iter();
        let chosen = chosen.map(|index| Self::read(binary, declared[index]));
        Self::exported(chosen.collect::<Result<_>>()?, options)
    }

    /// Those that `-exports` asks for, under the names that it gives, or all if it asks for none.
    fn exported(entries: Vec<Self>, options: &Options) -> Result<Vec<Self>> {
        let mut requests = exports::requests(&options.exports);
        if requests.is_empty() {
            return Ok(entries);
        }
        let mut exported = Vec::new();
        for request in &mut requests {
            if let Some(entry) = entries.iter().find(|entry| entry.name == request.source) {
                request.is_granted = true;
                if exported
                    .iter()
                    .any(|other: &Self| other.name == request.name)
                {
                    return error(
                        Span::NONE,
                        format!("-exports gives the name '{}' twice", request.name),
                    );
                }
                exported.push(Self {
                    name: request.name.to_owned(),
                    ..entry.clone()
                });
            }
        }
        exports::require_all(&requests)?;
        Ok(exported)
    }

    fn read(binary: &Binary, at: At) -> Result<Self> {
        let stage = stage_of(binary[at].operands[0]).expect("it was chosen for its stage");
        let id = binary[at].operands[1];
        let function = binary.definition(id).or_at(binary.span(at))?;
        let (name, interface) = binary[at].text(2);
        let mut interface = interface.to_vec();
        interface.sort_unstable();

        let mut modes = Vec::new();
        for (at, inst) in binary.preamble() {
            if matches!(inst.op, Spv::ExecutionMode | Spv::ExecutionModeId)
                && inst.operands[0] == id
            {
                let word = inst.operands[1];
                let Some(mode) = ExecutionMode::from_u32(word) else {
                    return error(
                        binary.span(at),
                        format!("there is no execution mode {word}"),
                    );
                };
                modes.push((mode, at));
            }
        }
        Ok(Self {
            at,
            name,
            stage,
            function,
            interface,
            modes,
        })
    }

    pub fn has(&self, mode: ExecutionMode) -> bool {
        self.modes.iter().any(|&(other, _)| other == mode)
    }

    /// All but the workgroup's size, which may depend on constants.
    pub fn shader_modes(&self, binary: &Binary) -> Modes {
        use ExecutionMode::*;
        let mut modes = Modes::default();
        for &(mode, at) in &self.modes {
            let number = binary[at].operand(2);
            let tessellation = &mut modes.tessellation;
            match mode {
                EarlyFragmentTests => modes.early_fragment_tests = true,
                DepthGreater => modes.depth_bound = Some(DepthBound::Greater),
                DepthLess => modes.depth_bound = Some(DepthBound::Less),
                RequireFullQuadsKHR => modes.has_full_quads = true,
                PixelInterlockOrderedEXT
                | PixelInterlockUnorderedEXT
                | SampleInterlockOrderedEXT
                | SampleInterlockUnorderedEXT => modes.has_interlock = true,
                Triangles if self.stage == Stage::Geometry => {
                    modes.primitive = Some(InputPrimitive::Triangle)
                }
                InputPoints => modes.primitive = Some(InputPrimitive::Point),
                InputLines => modes.primitive = Some(InputPrimitive::Line),
                InputLinesAdjacency => modes.primitive = Some(InputPrimitive::LineWithAdjacency),
                InputTrianglesAdjacency => {
                    modes.primitive = Some(InputPrimitive::TriangleWithAdjacency)
                }
                Invocations => modes.instances = number,
                OutputPoints => modes.topology = Some(Topology::PointList),
                OutputLineStrip | OutputLinesEXT => modes.topology = Some(Topology::LineStrip),
                OutputTriangleStrip | OutputTrianglesEXT => {
                    modes.topology = Some(Topology::TriangleStrip)
                }
                OutputVertices if self.stage == Stage::Domain => {
                    tessellation.input_points = Some(number)
                }
                OutputVertices => modes.max_vertices = number,
                OutputPrimitivesEXT => modes.max_primitives = number,
                Isolines => tessellation.domain = Some(Domain::Isoline),
                Triangles => tessellation.domain = Some(Domain::Triangle),
                Quads => tessellation.domain = Some(Domain::Quad),
                SpacingEqual => tessellation.partitioning = Some(Partitioning::Integer),
                SpacingFractionalEven => {
                    tessellation.partitioning = Some(Partitioning::FractionalEven)
                }
                SpacingFractionalOdd => {
                    tessellation.partitioning = Some(Partitioning::FractionalOdd)
                }
                VertexOrderCw => tessellation.winding = Some(TessellatorOutput::TriangleClockwise),
                VertexOrderCcw => {
                    tessellation.winding = Some(TessellatorOutput::TriangleCounterClockwise)
                }
                PointMode => tessellation.makes_points = true,
                _ => {}
            }
        }
        modes
    }
}

impl Translator<'_> {
    /// Translates one function of the entry point.
    pub(super) fn entry_point(&mut self) -> Result {
        self.shader.module.interface.resources_may_alias |= self.annotations.has_aliases();
        self.declarations()?;
        self.execution_modes()?;
        self.go_to(self.entry.at);
        if self.shader.stage.has_groups() {
            let threads @ [_, y, z] = self.workgroup_size()?;
            // Direct3D tells from the group's shape how its lanes form quads.
            let is_linear = self.entry.has(ExecutionMode::DerivativeGroupLinearKHR);
            ensure!(
                !is_linear || (y == 1 && z == 1),
                "DerivativeGroupLinear needs a workgroup of one dimension"
            );
            self.shader.modes.threads = threads;
        }
        self.check_outputs()?;
        self.shader.begin()?;
        if self.shader.stage == Stage::Mesh && self.sets_counts_in_several_places() {
            self.shader.hold_mesh();
        }
        if self.shader.stage == Stage::Hull {
            while self.shader.next_run()? {
                self.expand(self.entry.function, &[])?;
                self.go_to(self.entry.at);
            }
        } else {
            self.expand(self.entry.function, &[])?;
        }
        Ok(())
    }

    /// A fault in an output matters even if no code touches it.
    fn check_outputs(&mut self) -> Result {
        for &id in &self.entry.interface {
            let at = self.binary.definition(id)?;
            let is_output = self.binary[at].operand(0) == StorageClass::Output as u32;
            if is_output && let Item::Refused(index) = self.items[at] {
                return Err(self.deferred_error(index));
            }
        }
        Ok(())
    }

    /// A constant that is the built-in `WorkgroupSize` overrules the execution mode.
    fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        for (at, inst) in self.binary.preamble() {
            let is_size = self.annotations.of(at).built_in == Some(BuiltIn::WorkgroupSize as u32);
            if is_size && inst.op != Spv::Variable {
                let sizes = self.words(inst.result, Class::Int, 3)?;
                return Ok([0, 1, 2]
                    .map(|axis| self.shader.b.dfg().as_bits(sizes[axis]).unwrap_or(0) as u32));
            }
        }
        for &(mode, at) in &self.entry.modes {
            match (mode, &self.binary[at].operands[2..]) {
                (ExecutionMode::LocalSize, &[x, y, z]) => return Ok([x, y, z]),
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    return Ok([self.literal(x)?, self.literal(y)?, self.literal(z)?]);
                }
                _ => {}
            }
        }
        refuse!("a {} shader needs a LocalSize", self.shader.stage)
    }
}
