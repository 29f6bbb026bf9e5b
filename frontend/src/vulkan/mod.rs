//! A shader in the terms that Vulkan and WebGPU share, which SPIR-V and WGSL are both lowered to.
//!
//! Both languages have sets and bindings, locations and built-ins, layouts that are spelt out, and
//! much the same functions. A front end reads its own syntax, and has a `Shader` do the rest:
//!
//! 1. `Shader::new`.
//! 2. `Shader::open`, and then declare types and variables.
//! 3. `Shader::begin`, and then build the entry point's body.
//! 4. `Shader::close`. A library goes back to step 2 for each entry point, and a hull shader once.
//! 5. `Shader::finish`.
//!
//! Errors are raised without a place, which the front end adds.

mod atomic;
mod attributes;
mod buffer;
mod built_in;
mod constants;
mod describe;
mod entry;
pub(crate) mod functions;
mod held_mesh;
mod image;
mod mesh;
mod overlap;
mod phases;
mod place;
pub(crate) mod ray_query;
mod records;
mod registers;
mod resource;
mod sample;
mod signature;
mod source_layout;
mod stage_inputs;
mod tessellation;
mod types;
mod variables;
mod varying;
mod waves;

use midend::diagnostic::Diagnostic;
use midend::interface::{Interface, Profile, Stage};
use midend::ir::{Builder, Flags, Inliner, Module, Value};
use midend::target::{Capability, Target};

pub(crate) use self::atomic::Atomic;
pub(crate) use self::attributes::{Attributes, Marks};
pub use self::constants::{Origin, Setting};
pub(crate) use self::entry::{Candidate, DepthBound, Modes, choose_entries};
#[cfg(feature = "wgsl")]
pub(crate) use self::held_mesh::{begin_shared_loop, end_shared_loop};
pub(crate) use self::image::{Channels, Image, ImageType, STATUS};
pub(crate) use self::place::{Place, Root};
pub(crate) use self::records::RecordKind;
pub(crate) use self::registers::{Binding, Bound, Route};
pub use self::registers::{LayoutError, PipelineLayout, Register};
pub(crate) use self::resource::{Declaration, ExternalPart, Space, View};
pub(crate) use self::sample::{Detail, Sampling};
pub use self::tessellation::Tessellation;
pub(crate) use self::types::{Field, Kind, TypeId, Types};
pub(crate) use self::varying::Interpolate;
use crate::budget::Budget;
use crate::error::Result;
use crate::memory::{Memory, Multiplying};

/// What to compile a SPIR-V or WGSL module as.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The stage and the shader model.
    pub profile: Profile,
    /// The entry point. Without one, the module's only entry point for the stage, or else `main`.
    pub entry: Option<String>,
    /// `-exports`, one entry for each use of the flag.
    pub exports: Vec<String>,
    /// Values for specialization constants or overrides. Of two for one, the later holds.
    pub constants: Vec<Setting>,
    /// Where resources are bound.
    pub layout: PipelineLayout,
    /// Whether WGSL's own variables are to give wgpu's layout, in place of that.
    pub derives_wgpu_layout: bool,
    /// What a tessellation stage leaves to the other, or to the pipeline.
    pub tessellation: Tessellation,
    /// Whether every draw starts at vertex 0 and instance 0.
    pub zero_draw_offsets: bool,
    /// Whether WGSL may leave the bounds of its buffers to Direct3D.
    pub trusts_buffer_views: bool,
    /// Whether WGSL's loops are known to end, and so need no pass to bound them.
    pub trusts_loops: bool,
    /// Whether to negate the y of a vertex's position.
    pub flip_y: bool,
    /// Whether all arithmetic is precise.
    pub ieee_strict: bool,
    /// Whether every resource is bound, used or not.
    pub all_resources_bound: bool,
    /// Whether any two resources may overlap.
    pub resources_may_alias: bool,
}

/// A module, with the function that is being built for it.
pub(crate) struct Shader<'a> {
    pub options: &'a Options,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub stage: Stage,
    pub modes: Modes,
    pub module: Module,
    pub b: Builder,
    pub types: Types,
    pub memory: Memory<TypeId>,
    pub budget: Budget,
    pub inliner: Inliner,
    texels: Vec<image::Texel>,
    globals: variables::Globals,
    resources: resource::Resources,
    signature: signature::Signature,
    records: Vec<records::Record>,
    /// In a task shader, the variable for how many meshes it starts.
    mesh_counts: Option<Value>,
    held_mesh: Option<held_mesh::HeldMesh>,
    phases: phases::Phases,
    /// Set while the second function of a hull shader is built.
    patch_function: Option<phases::PatchFunction>,
    clues: tessellation::Clues,
}

impl<'a> Shader<'a> {
    pub fn new(options: &'a Options, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let target = Target::dxil(options.profile);
        let mut interface = Interface::new(options.profile, false);
        interface.all_resources_bound = options.all_resources_bound;
        interface.resources_may_alias = options.resources_may_alias;
        Self {
            options,
            diagnostics,
            stage: options.profile.stage,
            modes: Modes::default(),
            module: Module::new(target, interface),
            b: Builder::with_capacity(target, &[], 0),
            types: Types::default(),
            memory: Memory::new(Multiplying::AtAccesses),
            budget: Budget::default(),
            inliner: Inliner::default(),
            texels: Vec::new(),
            globals: variables::Globals::default(),
            resources: resource::Resources::default(),
            signature: signature::Signature::default(),
            records: Vec::new(),
            mesh_counts: None,
            held_mesh: None,
            phases: phases::Phases::default(),
            patch_function: None,
            clues: tessellation::Clues::default(),
        }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result {
        self.budget.spend(work, self.b.span)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.module.target.has(capability)
    }

    /// Runs `emit` with more flags on what it emits.
    pub fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.flags;
        self.b.flags |= flags;
        let result = emit(self);
        self.b.flags = outer;
        result
    }
}
