//! The entry point: which one it is, and what its execution modes ask for.

use midend::interface::{EntryPoint, Properties, Stage};
use midend::ir::{Function, Inst, Linkage, Module};
use midend::target::Capability;
use midend::verify::verify_tree;
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op as Spv};

use super::Translator;
use super::value::Class;
use crate::spirv::Options;
use crate::spirv::binary::{At, Binary, Id};
use crate::spirv::fault::{Fault, Result};

pub fn execution_model(stage: Stage) -> Result<ExecutionModel> {
    Ok(match stage {
        Stage::Compute => ExecutionModel::GLCompute,
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Pixel => ExecutionModel::Fragment,
        _ => refuse!(
            "only HLSL compiles to {stage} shaders; this file can be a compute, vertex or pixel shader"
        ),
    })
}

/// Picks among entry points, each given as its name and whether it is for the profile's stage.
pub fn choose_entry(entries: &[(String, bool)], options: &Options) -> Result<usize> {
    let stage = options.profile.stage;
    let candidates = || entries.iter().enumerate().filter(|(_, entry)| entry.1);
    let names = || {
        candidates()
            .map(|(_, entry)| format!("'{}'", entry.0))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let named = |name: &str| {
        candidates()
            .find(|(_, entry)| entry.0 == name)
            .map(|(index, _)| index)
    };
    let Some((first, _)) = candidates().next() else {
        refuse!("there is no entry point for a {stage} shader")
    };
    match &options.entry {
        Some(name) => named(name).ok_or_else(|| {
            fault!(
                "'{name}' is not among the {stage} entry points: {}",
                names()
            )
        }),
        None if candidates().count() == 1 => Ok(first),
        None => named("main")
            .ok_or_else(|| fault!("choose among the {stage} entry points with -E: {}", names())),
    }
}

pub struct Entry {
    /// Its `OpEntryPoint`.
    pub at: At,
    name: String,
    pub function: At,
    /// The variables that it lists, sorted.
    pub interface: Vec<Id>,
    pub modes: Vec<(ExecutionMode, At)>,
}

impl Entry {
    pub fn choose(binary: &Binary, options: &Options) -> Result<Self> {
        let model = execution_model(options.profile.stage)? as u32;
        let preamble = || {
            binary
                .instructions
                .iter()
                .take_while(|(_, inst)| inst.op != Spv::Function)
        };
        let declared = || preamble().filter(|(_, inst)| inst.op == Spv::EntryPoint);
        let mut entries: Vec<_> = declared()
            .map(|(_, inst)| (inst.text(2).0, inst.operands[0] == model))
            .collect();
        let index = choose_entry(&entries, options)?;
        let (at, inst) = declared().nth(index).expect("it was chosen from these");

        let function = binary
            .definition(inst.operands[1])
            .map_err(|fault| fault.or_at(at))?;
        let mut interface = inst.text(2).1.to_vec();
        interface.sort_unstable();
        let mut modes = Vec::new();
        for (at, mode) in preamble()
            .filter(|(_, mode)| matches!(mode.op, Spv::ExecutionMode | Spv::ExecutionModeId))
        {
            let unknown = || fault!("there is no execution mode {}", mode.operands[1]).or_at(at);
            if mode.operands[0] == inst.operands[1] {
                modes.push((
                    ExecutionMode::from_u32(mode.operands[1]).ok_or_else(unknown)?,
                    at,
                ));
            }
        }
        Ok(Self {
            at,
            name: entries.swap_remove(index).0,
            function,
            interface,
            modes,
        })
    }

    pub fn has(&self, mode: ExecutionMode) -> bool {
        self.modes.iter().any(|other| other.0 == mode)
    }

    /// Whether it orders its writes among the fragments of one pixel.
    pub fn has_interlock(&self) -> bool {
        use ExecutionMode::*;
        let modes = [
            PixelInterlockOrderedEXT,
            PixelInterlockUnorderedEXT,
            SampleInterlockOrderedEXT,
            SampleInterlockUnorderedEXT,
        ];
        modes.into_iter().any(|mode| self.has(mode))
    }
}

impl Translator<'_> {
    /// Translates the whole shader.
    pub(super) fn entry_point(&mut self) -> Result<Properties> {
        self.module.interface.resources_may_alias |= self.annotations.has_aliases();
        self.declarations()?;
        self.execution_modes()?;
        self.go_to(self.entry.at);
        let properties = self.properties()?;
        self.connect_inputs()?;
        if self.job.options.profile.stage == Stage::Compute
            && (self.uses(BuiltIn::SubgroupId) || self.uses(BuiltIn::NumSubgroups))
        {
            self.signature.waves = Some(self.number_waves());
        }
        self.zero_workgroup_memory();
        self.entry_function()?;
        self.go_to(self.entry.at);
        self.write_outputs()?;
        Ok(properties)
    }

    fn properties(&mut self) -> Result<Properties> {
        Ok(match self.job.options.profile.stage {
            Stage::Vertex => Properties::Vertex,
            Stage::Pixel => Properties::Pixel {
                early_depth_stencil: self.entry.has(ExecutionMode::EarlyFragmentTests),
                wave_ops_include_helper_lanes: self.entry.has(ExecutionMode::RequireFullQuadsKHR)
                    && self.target_has(Capability::HelperLanesInWaves),
            },
            _ => {
                let threads @ [_, y, z] = self.workgroup_size()?;
                // Direct3D tells from the group's shape how its lanes form quads.
                let agrees =
                    !self.entry.has(ExecutionMode::DerivativeGroupLinearKHR) || (y, z) == (1, 1);
                ensure!(
                    agrees,
                    "DerivativeGroupLinear needs a workgroup of one dimension"
                );
                self.signature.threads = threads;
                Properties::Compute {
                    threads,
                    wave_size: None,
                }
            }
        })
    }

    /// A constant that is the built-in `WorkgroupSize` overrules the execution mode.
    fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        let is_size = |&(at, _): &(At, _)| {
            self.annotations.of(at).built_in == Some(BuiltIn::WorkgroupSize as u32)
        };
        let declarations = self
            .binary
            .instructions
            .iter()
            .take_while(|(_, inst)| inst.op != Spv::Function);
        if let Some((_, constant)) = declarations
            .filter(is_size)
            .find(|(_, inst)| inst.op != Spv::Variable)
        {
            let sizes = self.words(constant.result, Class::Int, 3)?;
            return Ok([0, 1, 2].map(|axis| self.b.dfg().as_bits(sizes[axis]).unwrap_or(0) as u32));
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
        refuse!("a compute shader needs a LocalSize")
    }

    pub(super) fn finish(mut self, properties: Properties) -> Result<Module> {
        self.freeze_unwritten_globals();
        self.separate_registers();
        let Self {
            mut module,
            b,
            entry,
            signature,
            job,
            ..
        } = self;
        let body = b.finish();
        let span = job.spans.of(entry.at);
        let blame = |span, message| {
            Box::new(Fault {
                at: job.spans.instruction(span),
                message,
            })
        };
        verify_tree(&body, &[]).map_err(|broken| {
            blame(
                broken.span,
                format!("the module is not valid: {}", broken.message),
            )
        })?;

        let dfg = &body.dfg;
        let is_narrow = |&&inst: &&Inst| {
            dfg[inst].ty.bits() == 16 || dfg.args(inst).iter().any(|&arg| dfg.ty(arg).bits() == 16)
        };
        if let Some(&narrow) = body.all_insts().iter().find(is_narrow) {
            module.interface.native_16bit = true;
            if let Some(needs) = module.target.lacks(Capability::Native16Bit) {
                return Err(blame(
                    dfg[narrow].span,
                    format!("16-bit types need {needs}"),
                ));
            }
        }
        let function = module.functions.push(Function {
            body: Some(body),
            ..Function::new(&entry.name, Linkage::Entry, span)
        });
        let inputs = signature.inputs;
        let outputs = signature.outputs;
        module.interface.entries.push(EntryPoint {
            inputs,
            outputs,
            ..EntryPoint::new(&entry.name, function, properties, span)
        });
        Ok(module)
    }
}
