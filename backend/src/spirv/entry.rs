//! Entry points: their execution models and modes, and the function that Vulkan calls.

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::{
    Domain, EntryPoint, Geometry, Hull, InputPrimitive, Mesh, MeshTopology, Partitioning,
    Properties, Stage, SystemValue, TessellatorOutput, Topology,
};
use midend::ir::Type;
use rspirv::spirv::{
    BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, FunctionControl, Op as Spv, Scope,
    SelectionControl,
};

use super::code::{self, StageState};
use super::varyings::{Varyings, is_per_sample};
use super::writer::{Id, Writer, extension};
use super::{Emitter, Linkage, Options};
use crate::Result;
use crate::dxil::Denormals;

/// The model from which quad ops in a group of even width and height work on squares of threads.
const SQUARE_QUADS_MODEL: u8 = 6;

/// The execution modes of one entry point.
struct Modes<'a, 'w> {
    w: &'a mut Writer<'w>,
    function: Id,
}

fn model(stage: Stage, options: &Options) -> (ExecutionModel, Capability) {
    use ExecutionModel::*;
    let rays = if options.traces_like_nvidia() {
        Capability::RayTracingNV
    } else {
        Capability::RayTracingKHR
    };
    match stage {
        Stage::Vertex => (Vertex, Capability::Shader),
        Stage::Pixel => (Fragment, Capability::Shader),
        Stage::Compute => (GLCompute, Capability::Shader),
        Stage::Geometry => (Geometry, Capability::Geometry),
        Stage::Hull => (TessellationControl, Capability::Tessellation),
        Stage::Domain => (TessellationEvaluation, Capability::Tessellation),
        Stage::Mesh => (MeshEXT, Capability::MeshShadingEXT),
        Stage::Amplification => (TaskEXT, Capability::MeshShadingEXT),
        Stage::RayGeneration => (RayGenerationKHR, rays),
        Stage::Intersection => (IntersectionKHR, rays),
        Stage::AnyHit => (AnyHitKHR, rays),
        Stage::ClosestHit => (ClosestHitKHR, rays),
        Stage::Miss => (MissKHR, rays),
        Stage::Callable => (CallableKHR, rays),
        Stage::Library => unreachable!("a library is no stage of a pipeline"),
    }
}

impl Options {
    /// Whether ray tracing is `SPV_NV_ray_tracing`'s, which only naming it asks for.
    pub(super) fn traces_like_nvidia(&self) -> bool {
        self.extensions.names(extension::NV_RAY_TRACING)
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn entry_point(
        &mut self,
        entry: &'a EntryPoint,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Linkage> {
        let (model, capability) = model(entry.stage(), self.options);
        self.w.span = entry.span;
        self.w.require(capability);
        let body = self.module.functions[entry.function].body.as_ref();
        let body = body.expect("an entry point has a body");
        let mut stage = StageState::new(entry, Varyings::new(entry, body, self.options)?);
        stage
            .varyings
            .declare_fixed(&mut self.w, &self.data, self.options);

        let mut function = code::function(self, &mut stage, entry.function);
        if let Properties::Hull(hull) = entry.properties {
            let patch_function = code::function(self, &mut stage, hull.patch_function);
            let point = stage
                .varyings
                .input(&mut self.w, BuiltIn::InvocationId, None);
            function = hull_function(&mut self.w, function, patch_function, point);
        }
        if self.options.keeps_unused_resources {
            for (id, resource) in self.module.interface.resources.iter() {
                self.w.span = resource.span;
                self.resources.keep(&mut self.w, &mut self.data, id);
            }
        }

        self.w.span = entry.span;
        let mut modes = Modes {
            w: &mut self.w,
            function,
        };
        modes.of_stage(entry, warnings);
        let profile = self.module.interface.profile;
        modes.of_code(entry, &stage, profile.model, self.options);
        modes.of_options(self.options);

        let is_only = !self.module.interface.is_library();
        let renamed = self.options.entry_name.as_ref().filter(|_| is_only);
        let name = renamed.unwrap_or(&entry.name);
        let interface = self.w.take_interface();
        self.w.name(function, name);
        self.w
            .entry_points
            .push_text(Spv::EntryPoint, &[model as u32, function], name, &interface);
        self.w.check()?;
        Ok(Linkage {
            name: name.clone(),
            locations: stage.varyings.locations(),
        })
    }
}

/// Runs the function of each control point, and then that of the patch in the first invocation.
fn hull_function(w: &mut Writer, point_function: Id, patch_function: Id, point: Id) -> Id {
    let void = w.value_type(Type::Void);
    let signature = w.ty(Spv::TypeFunction, &[void]);
    let function = w.op(
        Spv::Function,
        void,
        &[FunctionControl::NONE.bits(), signature],
    );
    let [start, first, end] = [w.new_id(), w.new_id(), w.new_id()];
    w.act(Spv::Label, &[start]);
    w.op(Spv::FunctionCall, void, &[point_function]);
    // In this stage a control barrier also orders the outputs.
    let operands = [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|word| w.uint(word));
    w.act(Spv::ControlBarrier, &operands);
    let point = w.compute(Spv::Load, Type::I32, &[point]);
    let is_first = w.compare(Spv::IEqual, Type::I32, point, 0);
    w.act(Spv::SelectionMerge, &[end, SelectionControl::NONE.bits()]);
    w.act(Spv::BranchConditional, &[is_first, first, end]);
    w.act(Spv::Label, &[first]);
    w.op(Spv::FunctionCall, void, &[patch_function]);
    w.act(Spv::Branch, &[end]);
    w.act(Spv::Label, &[end]);
    w.act(Spv::Return, &[]);
    w.act(Spv::FunctionEnd, &[]);
    w.functions.append(&mut w.code);
    function
}

impl Modes<'_, '_> {
    fn add(&mut self, mode: Mode, operands: &[u32]) {
        self.w
            .modes
            .push_parts(Spv::ExecutionMode, &[self.function, mode as u32], operands);
    }

    fn of_stage(&mut self, entry: &EntryPoint, warnings: &mut Vec<Diagnostic>) {
        if let Some(threads) = entry.threads() {
            if threads.contains(&0) {
                self.w
                    .refuse("a thread group has at least one thread along each axis");
            }
            self.add(Mode::LocalSize, &threads);
        }
        if entry.stage() != Stage::Pixel && !entry.modes.is_empty() {
            self.w
                .refuse("the attributes on depth and stencil tests apply only to pixel shaders");
        }
        match entry.properties {
            Properties::Pixel {
                early_depth_stencil,
                ..
            } => self.pixel(entry, early_depth_stencil),
            Properties::Geometry(geometry) => self.geometry(geometry),
            Properties::Hull(hull) => self.hull(hull),
            Properties::Domain { domain, .. } => self.domain(domain),
            Properties::Mesh(mesh) => self.mesh(mesh),
            Properties::Compute {
                wave_size: Some(_), ..
            } => {
                let message = "'WaveSize' is ignored: Vulkan takes it when the pipeline is made";
                warnings.push(Diagnostic::warning(
                    Warning::IgnoredForVulkan,
                    entry.span,
                    message,
                ));
            }
            Properties::Vertex
            | Properties::Compute { .. }
            | Properties::Amplification { .. }
            | Properties::Ray { .. } => {}
        }
    }

    fn pixel(&mut self, entry: &EntryPoint, tests_early: bool) {
        let mut modes = vec![Mode::OriginUpperLeft];
        let has_depth_coverage = entry.modes.contains(&Mode::PostDepthCoverage);
        if tests_early || has_depth_coverage {
            modes.push(Mode::EarlyFragmentTests);
        }
        for output in &entry.outputs {
            modes.extend_from_slice(match output.system_value {
                SystemValue::Depth => &[Mode::DepthReplacing],
                SystemValue::DepthGreaterEqual => &[Mode::DepthReplacing, Mode::DepthGreater],
                SystemValue::DepthLessEqual => &[Mode::DepthReplacing, Mode::DepthLess],
                SystemValue::StencilRef => &[Mode::StencilRefReplacingEXT],
                _ => &[],
            });
        }
        for &mode in &entry.modes {
            match mode {
                Mode::PostDepthCoverage => self.w.require(Capability::SampleMaskPostDepthCoverage),
                Mode::DepthUnchanged => {}
                Mode::EarlyAndLateFragmentTestsAMD => {
                    self.w.require_extension(extension::EARLY_AND_LATE_TESTS);
                }
                _ => {
                    self.w.require_extension(extension::EARLY_AND_LATE_TESTS);
                    self.w.require(Capability::StencilExportEXT);
                }
            }
            if !modes.contains(&mode) {
                modes.push(mode);
            }
        }
        let exclusive = [
            [Mode::DepthGreater, Mode::DepthLess, Mode::DepthUnchanged],
            [
                Mode::StencilRefGreaterFrontAMD,
                Mode::StencilRefLessFrontAMD,
                Mode::StencilRefUnchangedFrontAMD,
            ],
            [
                Mode::StencilRefGreaterBackAMD,
                Mode::StencilRefLessBackAMD,
                Mode::StencilRefUnchangedBackAMD,
            ],
        ];
        for group in exclusive {
            if modes.iter().filter(|mode| group.contains(mode)).count() > 1 {
                self.w
                    .refuse("this shader makes two promises about one depth or stencil value");
            }
        }
        for mode in modes {
            self.add(mode, &[]);
        }
    }

    fn geometry(&mut self, geometry: Geometry) {
        let input = match geometry.input {
            InputPrimitive::Point => Mode::InputPoints,
            InputPrimitive::Line => Mode::InputLines,
            InputPrimitive::Triangle => Mode::Triangles,
            InputPrimitive::LineWithAdjacency => Mode::InputLinesAdjacency,
            InputPrimitive::TriangleWithAdjacency => Mode::InputTrianglesAdjacency,
            InputPrimitive::Patch(_) => {
                return self
                    .w
                    .refuse("in Vulkan a geometry shader cannot take a patch");
            }
        };
        let output = match geometry.streams[0] {
            None | Some(Topology::PointList) => Mode::OutputPoints,
            Some(Topology::LineStrip) => Mode::OutputLineStrip,
            Some(Topology::TriangleStrip) => Mode::OutputTriangleStrip,
        };
        let mut streams = geometry.streams.iter().flatten();
        if geometry.streams[1].is_some() && streams.any(|&topology| topology != Topology::PointList)
        {
            self.w.refuse("several streams must all be of points");
        }
        self.add(Mode::OutputVertices, &[geometry.max_vertices]);
        self.add(Mode::Invocations, &[geometry.instances]);
        self.add(input, &[]);
        self.add(output, &[]);
    }

    fn domain(&mut self, domain: Domain) {
        let mode = match domain {
            Domain::Isoline => Mode::Isolines,
            Domain::Triangle => Mode::Triangles,
            Domain::Quad => Mode::Quads,
        };
        self.add(mode, &[]);
    }

    fn hull(&mut self, hull: Hull) {
        self.domain(hull.domain);
        match hull.partitioning {
            Partitioning::Integer => self.add(Mode::SpacingEqual, &[]),
            Partitioning::FractionalOdd => self.add(Mode::SpacingFractionalOdd, &[]),
            Partitioning::FractionalEven => self.add(Mode::SpacingFractionalEven, &[]),
            Partitioning::Pow2 => self.w.refuse("Vulkan has no 'pow2' partitioning"),
        }
        match hull.output {
            TessellatorOutput::Point => self.add(Mode::PointMode, &[]),
            TessellatorOutput::Line => {}
            TessellatorOutput::TriangleClockwise => self.add(Mode::VertexOrderCw, &[]),
            TessellatorOutput::TriangleCounterClockwise => self.add(Mode::VertexOrderCcw, &[]),
        }
        if hull.output_control_points == 0 {
            self.w
                .refuse("in Vulkan a hull shader outputs at least one control point");
        }
        self.add(Mode::OutputVertices, &[hull.output_control_points]);
    }

    fn mesh(&mut self, mesh: Mesh) {
        let topology = match mesh.topology {
            MeshTopology::Line => Mode::OutputLinesEXT,
            MeshTopology::Triangle => Mode::OutputTrianglesEXT,
        };
        self.add(topology, &[]);
        // VUID-StandaloneSpirv-MeshEXT-07330 and 07331: neither may be 0.
        self.add(Mode::OutputVertices, &[mesh.max_vertices.max(1)]);
        self.add(Mode::OutputPrimitivesEXT, &[mesh.max_primitives.max(1)]);
    }

    /// The modes that follow from what the code does.
    fn of_code(&mut self, entry: &EntryPoint, stage: &StageState, model: u8, options: &Options) {
        let has_square_quads = |[x, y, _]: [u32; 3]| {
            model >= SQUARE_QUADS_MODEL && x.is_multiple_of(2) && y.is_multiple_of(2)
        };
        // Other quads are four lanes in a row, as they are without a mode.
        let quad_op = stage
            .first_quad_op
            .filter(|_| entry.threads().is_some_and(has_square_quads));
        if let (Some(span), Some(threads)) = (stage.first_derivative.or(quad_op), entry.threads()) {
            self.w.span = span;
            self.derivative_groups(threads, entry.stage(), options);
            self.w.span = entry.span;
        }
        if stage.has_interlock {
            self.interlock(entry);
        }
        let includes_helpers = matches!(
            entry.properties,
            Properties::Pixel {
                wave_ops_include_helper_lanes: true,
                ..
            }
        );
        if includes_helpers {
            self.w.require(Capability::QuadControlKHR);
            self.w.require_extension(extension::MAXIMAL_RECONVERGENCE);
            self.add(Mode::RequireFullQuadsKHR, &[]);
        }
        // VUID-StandaloneSpirv-MaximallyReconvergesKHR-09565.
        if includes_helpers || options.reconverges_maximally && !stage.repacks {
            self.w.add_extension(extension::MAXIMAL_RECONVERGENCE);
            self.add(Mode::MaximallyReconvergesKHR, &[]);
        }
    }

    /// Which threads of a group make a quad. The rule is Direct3D's.
    fn derivative_groups(&mut self, threads: [u32; 3], stage: Stage, options: &Options) {
        let allows_khr = options.extensions.allows(extension::KHR_DERIVATIVES);
        let has_only_nv = !allows_khr && options.extensions.names(extension::NV_DERIVATIVES);
        self.w
            .require_extension(if has_only_nv && stage == Stage::Compute {
                extension::NV_DERIVATIVES
            } else {
                extension::KHR_DERIVATIVES
            });
        match threads {
            [x, 1, 1] if x.is_multiple_of(4) => {
                self.w.require(Capability::ComputeDerivativeGroupLinearKHR);
                self.add(Mode::DerivativeGroupLinearKHR, &[]);
            }
            [x, y, _] if x.is_multiple_of(2) && y.is_multiple_of(2) => {
                self.w.require(Capability::ComputeDerivativeGroupQuadsKHR);
                self.add(Mode::DerivativeGroupQuadsKHR, &[]);
            }
            _ => self.w.refuse(
                "derivatives need a group that is a row of a multiple of 4 threads, \
                 or whose width and height are even",
            ),
        }
    }

    fn interlock(&mut self, entry: &EntryPoint) {
        let mut inputs = entry.inputs.iter();
        let runs_per_sample = inputs.clone().any(|input| {
            input.system_value == SystemValue::SampleIndex || is_per_sample(input.interpolation)
        });
        let (capability, mode) = if runs_per_sample {
            (
                Capability::FragmentShaderSampleInterlockEXT,
                Mode::SampleInterlockOrderedEXT,
            )
        } else if inputs.any(|input| input.system_value == SystemValue::ShadingRate) {
            (
                Capability::FragmentShaderShadingRateInterlockEXT,
                Mode::ShadingRateInterlockOrderedEXT,
            )
        } else {
            (
                Capability::FragmentShaderPixelInterlockEXT,
                Mode::PixelInterlockOrderedEXT,
            )
        };
        self.w.require(capability);
        self.add(mode, &[]);
    }

    fn of_options(&mut self, options: &Options) {
        const FLOAT_BITS: u32 = 32;
        if options.ieee_strict {
            self.w.require(Capability::SignedZeroInfNanPreserve);
            self.add(Mode::SignedZeroInfNanPreserve, &[FLOAT_BITS]);
        }
        let (capability, mode) = match options.denormals {
            None | Some(Denormals::Any) => return,
            Some(Denormals::Preserve) => (Capability::DenormPreserve, Mode::DenormPreserve),
            Some(Denormals::FlushToZero) => {
                (Capability::DenormFlushToZero, Mode::DenormFlushToZero)
            }
        };
        self.w.require(capability);
        self.add(mode, &[FLOAT_BITS]);
    }
}
