//! The entry point: which one it is, and what comes before and after its body.

use midend::interface::{EntryPoint, Geometry, InputPrimitive, Properties, Stage, Topology};
use midend::ir::{Builder, Flags, Function, Linkage, Module, Op, State, Tree, Type};
use midend::source::Span;
use midend::target::Capability;
use rspirv::spirv::BuiltIn;

use super::phases::{PatchFunction, Phases};
use super::records::{self, RecordKind};
use super::signature::{Side, Signature};
use super::tessellation::Clues;
use super::variables::Globals;
use super::{Options, Shader, Tessellation};
use crate::error::{OrAt, Result, error};

/// A promise about the depth that a fragment shader writes, against that of its fragment.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthBound {
    Greater,
    Less,
}

/// What the entry point, or its language, asks of the whole shader.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    /// Whether indices must be kept within bounds where Direct3D may not: in arrays of resources,
    /// and in buffers.
    pub is_robust: bool,
    pub early_fragment_tests: bool,
    pub depth_bound: Option<DepthBound>,
    /// Whether it orders its writes among the fragments of one pixel.
    pub has_interlock: bool,
    /// Whether helper lanes take part in subgroup operations.
    pub has_full_quads: bool,
    /// The size of a workgroup. It may be set at any time before the body.
    pub threads: [u32; 3],
    pub tessellation: Tessellation,
    /// What a geometry shader is run on, and how often.
    pub primitive: Option<InputPrimitive>,
    pub instances: u32,
    /// What a geometry or mesh shader makes.
    pub topology: Option<Topology>,
    /// Of a geometry or mesh shader. Also the control points that a hull shader makes.
    pub max_vertices: u32,
    pub max_primitives: u32,
}

/// An entry point that a module declares.
pub struct Candidate {
    pub name: String,
    /// `None` if Direct3D has no such stage.
    pub stage: Option<Stage>,
}

/// The indices of the entry points to compile: one, or for a library all unless one is named.
pub fn choose_entries(entries: &[Candidate], options: &Options) -> Result<Vec<usize>> {
    let stage = options.profile.stage;
    let candidates: Vec<usize> = (0..entries.len())
        .filter(|&index| {
            entries[index]
                .stage
                .is_some_and(|own| own == stage || stage == Stage::Library)
        })
        .collect();
    let name = |index: usize| entries[index].name.as_str();
    let wanted = match (&options.entry, &candidates[..]) {
        (_, []) => refuse!("there is no entry point for a {stage} shader"),
        (None, [_]) => return Ok(candidates),
        (None, _) if stage == Stage::Library => return Ok(candidates),
        (None, _) => "main",
        (Some(wanted), _) => wanted,
    };
    if let Some(&found) = candidates.iter().find(|&&index| name(index) == wanted) {
        return Ok(vec![found]);
    }
    let names: Vec<_> = candidates
        .iter()
        .map(|&index| format!("'{}'", name(index)))
        .collect();
    let names = names.join(", ");
    if options.entry.is_some() {
        refuse!("'{wanted}' is not among the {stage} entry points: {names}");
    }
    refuse!("choose among the {stage} entry points with -E: {names}")
}

/// Where a body first has a 16-bit type.
fn first_narrow_use(body: &Tree) -> Option<Span> {
    let dfg = &body.dfg;
    let narrow = body.all_insts().iter().find(|&&inst| {
        dfg[inst].ty.bits() == 16 || dfg.args(inst).iter().any(|&arg| dfg.ty(arg).bits() == 16)
    });
    narrow.map(|&inst| dfg[inst].span)
}

fn first_resource_write(body: &Tree) -> Option<Span> {
    let mut insts = body.all_insts().iter().map(|&inst| &body.dfg[inst]);
    let write = insts.find(|data| data.op != Op::Fence && data.writes().contains(State::RESOURCES));
    write.map(|data| data.span)
}

impl Shader<'_> {
    pub fn thread_count(&self) -> u32 {
        self.modes
            .threads
            .into_iter()
            .fold(1, u32::saturating_mul)
            .max(1)
    }

    /// Starts on a function for an entry point, with room for about `insts` instructions.
    pub fn open(&mut self, stage: Stage, mut modes: Modes, insts: usize) {
        let parameters = vec![Type::Ptr; records::parameters(stage).len()];
        self.b = Builder::with_capacity(self.module.target, &parameters, insts);
        self.b.flags.set(Flags::PRECISE, self.options.ieee_strict);
        modes.tessellation = self.options.tessellation.or(modes.tessellation);
        self.stage = stage;
        self.modes = modes;
        self.memory.clear();
        self.texels.clear();
        self.records.clear();
        self.globals = Globals::default();
        self.mesh_counts = None;
        self.phases = Phases::default();
        // The two functions of a hull shader share their signatures.
        let earlier = std::mem::take(&mut self.signature);
        if self.patch_function.is_some() {
            self.signature = Signature::with_elements_of(earlier);
        } else {
            self.clues = Clues::default();
        }
    }

    /// Emits what comes before the body, once every variable is declared.
    pub fn begin(&mut self) -> Result {
        self.connect()?;
        if self.stage.has_groups()
            && (self.uses(BuiltIn::SubgroupId) || self.uses(BuiltIn::NumSubgroups))
        {
            self.signature.waves = Some(self.number_waves());
        }
        match self.stage {
            Stage::Amplification => self.begin_task(),
            Stage::Intersection => _ = self.required_record(RecordKind::HitAttributes)?,
            _ => {}
        }
        self.zero_workgroup_memory();
        Ok(())
    }

    /// Makes the lane a helper.
    pub fn discard(&mut self) {
        let always = self.b.bool(true);
        self.b.emit(Op::Discard, &[always]);
    }

    /// Whether the function in hand is the first of a hull shader's two.
    pub fn is_patch_function(&self) -> bool {
        self.stage == Stage::Hull && self.patch_function.is_none()
    }

    /// Emits what comes after the body of the entry point `name`, which is declared at `span`.
    pub fn close(&mut self, name: &str, span: Span) -> Result {
        self.b.span = span;
        self.end_stage().or_at(self.b.span)?;
        self.freeze_unwritten_globals();
        if self.is_patch_function() {
            let function = self.take_function(format!("{name}.patch"), span)?;
            self.patch_function = Some(PatchFunction {
                id: self.module.functions.push(function),
                writes_points_late: self.phases.writes_points_late,
            });
            return Ok(());
        }
        let properties = self.properties().or_at(span)?;
        let function = self.take_function(name.to_owned(), span)?;
        let mut entry =
            EntryPoint::new(name, self.module.functions.push(function), properties, span);
        let elements = &mut self.signature.elements;
        entry.inputs = std::mem::take(&mut elements[Side::Input]);
        entry.outputs = std::mem::take(&mut elements[Side::Output]);
        entry.patch = std::mem::take(&mut elements[Side::Patch]);
        self.module.interface.entries.push(entry);
        Ok(())
    }

    fn end_stage(&mut self) -> Result {
        match self.stage {
            Stage::Vertex | Stage::Pixel | Stage::Hull | Stage::Domain => self.write_outputs()?,
            Stage::Geometry => self.check_emitted_outputs()?,
            Stage::Amplification => self.end_task()?,
            Stage::Mesh => self.release_mesh()?,
            _ => {}
        }
        self.place_generated_inputs();
        self.check_rows()
    }

    fn take_function(&mut self, name: String, span: Span) -> Result<Function> {
        let idle = Builder::with_capacity(self.module.target, &[], 0);
        let body = std::mem::replace(&mut self.b, idle).finish();
        if let Some(narrow) = first_narrow_use(&body) {
            if let Some(needs) = self.module.target.lacks(Capability::Native16Bit) {
                return error(narrow, format!("16-bit types need {needs}"));
            }
            self.module.interface.native_16bit = true;
        }
        if self.stage == Stage::Hull
            && let Some(write) = first_resource_write(&body)
        {
            return error(
                write,
                "a hull shader cannot write to a resource, since its invocations are replayed",
            );
        }
        let mut function = Function::new(name, Linkage::Entry, span);
        function.params = vec![Type::Ptr; body.params.len()];
        function.body = Some(body);
        Ok(function)
    }

    pub fn finish(mut self) -> Module {
        self.separate_registers();
        self.module
    }

    fn properties(&mut self) -> Result<Properties> {
        let threads = self.modes.threads;
        Ok(match self.stage {
            Stage::Vertex => Properties::Vertex,
            Stage::Pixel => Properties::Pixel {
                early_depth_stencil: self.modes.early_fragment_tests,
                wave_ops_include_helper_lanes: self.modes.has_full_quads
                    && self.has(Capability::HelperLanesInWaves),
            },
            Stage::Compute => Properties::Compute {
                threads,
                wave_size: None,
            },
            Stage::Hull => {
                let patch = self.patch_function.take().expect("it is built first");
                self.hull_properties(patch.id)?
            }
            Stage::Domain => self.domain_properties()?,
            Stage::Geometry => {
                let (Some(input), Some(_)) = (self.modes.primitive, self.modes.topology) else {
                    refuse!("a geometry shader must say what primitives come in and go out");
                };
                Properties::Geometry(Geometry {
                    input,
                    streams: [self.modes.topology, None, None, None],
                    max_vertices: self.modes.max_vertices,
                    instances: self.modes.instances.max(1),
                })
            }
            Stage::Mesh => self.mesh_properties()?,
            Stage::Amplification => Properties::Amplification {
                threads,
                payload: Some(self.required_record(RecordKind::TaskPayload)?.ty),
            },
            stage => {
                let mut types = [None; 2];
                for (ty, &kind) in types.iter_mut().zip(records::parameters(stage)) {
                    *ty = Some(self.required_record(kind)?.ty);
                }
                let [payload, attributes] = types;
                Properties::Ray {
                    stage,
                    payload,
                    attributes,
                }
            }
        })
    }
}
