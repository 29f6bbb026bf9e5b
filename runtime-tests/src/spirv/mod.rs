//! Referees for SPIR-V, as an input and as an output: the driver itself, other compilers, and
//! Khronos's tools.

mod direct;
mod interface;
mod partners;
pub mod registers;
mod resources;
mod rivals;
mod through_dxc;
mod validator;

pub use direct::DirectTrial;
pub use interface::{Interface, check_reflector};
pub use rivals::{Rival, Screening};
pub use through_dxc::compile_through_spirv;
pub use validator::{check_validator, validate};

use crate::compiler::Job;
use crate::device::Unsupported;
use anyhow::{Context, Result, anyhow, ensure};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Spirv,
    Wgsl,
}

impl Language {
    /// `None` for HLSL.
    pub fn of(job: &Job) -> Option<Self> {
        match job.file.extension()?.to_str()? {
            "spv" => Some(Self::Spirv),
            "wgsl" => Some(Self::Wgsl),
            _ => None,
        }
    }
}

/// Assembles and validates a `.spvasm` file with Khronos's tools, and gives the binary's path.
/// Other files stay.
pub fn assemble(file: PathBuf) -> Result<PathBuf> {
    if file
        .extension()
        .is_none_or(|extension| extension != "spvasm")
    {
        return Ok(file);
    }
    let binary = file.with_extension("spv");
    for (tool, arguments) in [
        ("spirv-as", &[&*file, Path::new("-o"), &binary][..]),
        ("spirv-val", &[&binary]),
    ] {
        let output = Command::new(tool)
            .args(["--target-env", "vulkan1.3"])
            .args(arguments)
            .output();
        let output = output.with_context(|| format!("cannot run {tool}: install SPIRV-Tools"))?;
        ensure!(
            output.status.success(),
            "{tool} failed\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(binary)
}

/// What a tool prints about `module`. The error holds its complaints.
fn run_on(mut command: Command, module: &[u8]) -> Result<Vec<u8>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(module)?;
    let output = command.arg(file.path()).output();
    let output =
        output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(
        output.status.success(),
        "{}\n{}",
        String::from_utf8_lossy(&output.stderr).trim(),
        output.status
    );
    Ok(output.stdout)
}

pub fn load(bytes: &[u8]) -> Result<Module> {
    Ok(rspirv::dr::load_bytes(bytes)
        .map_err(|_| Unsupported::new("rspirv cannot load the module"))?)
}

pub fn declaration(module: &Module, id: Word) -> Result<&Instruction> {
    let mut declarations = module.types_global_values.iter();
    let found = declarations.find(|inst| inst.result_id == Some(id));
    found.context("an id is not declared")
}

pub fn name(module: &Module, id: Word) -> Option<&str> {
    let mut names = module.debug_names.iter();
    names.find_map(|inst| match &inst.operands[..] {
        [Operand::IdRef(named), Operand::LiteralString(name)] if *named == id => Some(&**name),
        _ => None,
    })
}

/// Whether the code mentions `id`.
pub fn is_used(module: &Module, id: Word) -> bool {
    let mut code = module.functions.iter().flat_map(Function::all_inst_iter);
    code.any(|inst| inst.operands.contains(&Operand::IdRef(id)))
}

/// The operands of `id`'s decoration, or of that of one of its members.
pub fn decoration(
    module: &Module,
    id: Word,
    member: Option<u32>,
    wanted: Decoration,
) -> Option<&[Operand]> {
    module
        .annotations
        .iter()
        .find_map(|inst| match (&inst.operands[..], member) {
            (
                [
                    Operand::IdRef(target),
                    Operand::Decoration(found),
                    rest @ ..,
                ],
                None,
            ) if (*target, *found) == (id, wanted) => Some(rest),
            (
                [
                    Operand::IdRef(target),
                    Operand::LiteralBit32(index),
                    Operand::Decoration(found),
                    rest @ ..,
                ],
                Some(member),
            ) if (*target, *index, *found) == (id, member, wanted) => Some(rest),
            _ => None,
        })
}

pub fn number(module: &Module, id: Word, member: Option<u32>, wanted: Decoration) -> Option<u32> {
    Some(
        decoration(module, id, member, wanted)?
            .first()?
            .unwrap_literal_bit32(),
    )
}

/// The set and the binding of a variable.
pub fn binding(module: &Module, id: Word) -> Option<(u32, u32)> {
    number(module, id, None, Decoration::DescriptorSet).zip(number(
        module,
        id,
        None,
        Decoration::Binding,
    ))
}

pub fn variables(module: &Module) -> impl Iterator<Item = (Word, &Instruction)> {
    let variables = module
        .types_global_values
        .iter()
        .filter(|inst| inst.class.opcode == Op::Variable);
    variables.filter_map(|inst| Some((inst.result_id?, inst)))
}

/// A WGSL job as wgpu has it when it makes a pipeline: valid, and with its overrides at their
/// defaults.
struct Wgsl {
    module: naga::Module,
    info: ModuleInfo,
    stage: naga::ShaderStage,
    entry: String,
}

impl Wgsl {
    fn read(job: &Job) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(&crate::read_text(&job.file)?)
            .map_err(|_| Unsupported::new("naga refuses it"))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let stage = match job.stage() {
            "vs" => naga::ShaderStage::Vertex,
            "ps" => naga::ShaderStage::Fragment,
            _ => naga::ShaderStage::Compute,
        };
        let entry = job.value("-E").unwrap_or("main");
        let (module, info) = naga::back::pipeline_constants::process_overrides(
            &module,
            &info,
            Some((stage, entry)),
            &Default::default(),
        )
        .map_err(|error| anyhow!("{error}"))?;
        Ok(Self {
            module: module.into_owned(),
            info: info.into_owned(),
            stage,
            entry: entry.to_owned(),
        })
    }
}
