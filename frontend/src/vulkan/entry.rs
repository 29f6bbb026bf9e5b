//! The entry point: which one it is, and what comes before and after its body.

use midend::interface::{self, EntryPoint, Profile, Properties};
use midend::ir::{Function, Linkage, Module, Op, Tree};
use midend::source::Span;
use midend::target::Capability;
use rspirv::spirv::BuiltIn;

use super::{Options, Shader};
use crate::error::{OrAt, Result, error};

/// The stages that SPIR-V and WGSL are compiled for.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

impl Stage {
    pub fn of(profile: Profile) -> Result<Self> {
        Ok(match profile.stage {
            interface::Stage::Compute => Self::Compute,
            interface::Stage::Vertex => Self::Vertex,
            interface::Stage::Pixel => Self::Fragment,
            stage => refuse!(
                "only HLSL compiles to {stage} shaders; this file can be a compute, vertex or \
                 pixel shader"
            ),
        })
    }
}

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
    /// The size of a compute shader's workgroup. It may be set at any time before the body.
    pub threads: [u32; 3],
}

/// An entry point that a module declares.
pub struct Candidate {
    pub name: String,
    /// Whether it is for the profile's stage.
    pub suits_stage: bool,
}

/// The index of the entry point to compile.
pub fn choose_entry(entries: &[Candidate], options: &Options) -> Result<usize> {
    let stage = options.profile.stage;
    let candidates: Vec<usize> = (0..entries.len())
        .filter(|&index| entries[index].suits_stage)
        .collect();
    let name = |index: usize| entries[index].name.as_str();
    let wanted = match (&options.entry, &candidates[..]) {
        (_, []) => refuse!("there is no entry point for a {stage} shader"),
        (None, &[only]) => return Ok(only),
        (None, _) => "main",
        (Some(wanted), _) => wanted,
    };
    if let Some(&found) = candidates.iter().find(|&&index| name(index) == wanted) {
        return Ok(found);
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

impl Shader<'_> {
    pub(super) fn thread_count(&self) -> u32 {
        self.modes
            .threads
            .into_iter()
            .fold(1, u32::saturating_mul)
            .max(1)
    }

    /// Emits what comes before the body, once every variable is declared.
    pub fn begin(&mut self) -> Result {
        self.connect_inputs()?;
        if self.stage == Stage::Compute
            && (self.uses(BuiltIn::SubgroupId) || self.uses(BuiltIn::NumSubgroups))
        {
            self.signature.waves = Some(self.number_waves());
        }
        self.zero_workgroup_memory();
        Ok(())
    }

    /// Makes the lane a helper.
    pub fn discard(&mut self) {
        let always = self.b.bool(true);
        self.b.emit(Op::Discard, &[always]);
    }

    /// Emits what comes after the body of the entry point `name`, which is declared at `span`.
    pub fn finish(mut self, name: &str, span: Span) -> Result<Module> {
        self.b.span = span;
        self.write_outputs().or_at(self.b.span)?;
        self.freeze_unwritten_globals();
        self.separate_registers();
        let properties = self.properties();
        let Self {
            mut module,
            b,
            signature,
            ..
        } = self;
        let body = b.finish();
        if let Some(narrow) = first_narrow_use(&body) {
            if let Some(needs) = module.target.lacks(Capability::Native16Bit) {
                return error(narrow, format!("16-bit types need {needs}"));
            }
            module.interface.native_16bit = true;
        }
        let mut function = Function::new(name, Linkage::Entry, span);
        function.body = Some(body);
        let mut entry = EntryPoint::new(name, module.functions.push(function), properties, span);
        entry.inputs = signature.inputs;
        entry.outputs = signature.outputs;
        module.interface.entries.push(entry);
        Ok(module)
    }

    fn properties(&self) -> Properties {
        match self.stage {
            Stage::Vertex => Properties::Vertex,
            Stage::Fragment => Properties::Pixel {
                early_depth_stencil: self.modes.early_fragment_tests,
                wave_ops_include_helper_lanes: self.modes.has_full_quads
                    && self.has(Capability::HelperLanesInWaves),
            },
            Stage::Compute => Properties::Compute {
                threads: self.modes.threads,
                wave_size: None,
            },
        }
    }
}
