//! The other ways to DXIL, to be timed beside ours.

use super::{Language, Wgsl};
use crate::compiler::Job;
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::Result;
use naga::back::hlsl;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Dxc,
    /// Mesa's converter, for SPIR-V.
    Mesa,
    /// naga's HLSL through DXC, for WGSL.
    NagaAndDxc,
}

impl Rival {
    pub fn of(job: &Job) -> Self {
        match Language::of(job) {
            None => Self::Dxc,
            Some(Language::Spirv) => Self::Mesa,
            Some(Language::Wgsl) => Self::NagaAndDxc,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dxc => "DXC -Vd",
            Self::Mesa => "Mesa",
            Self::NagaAndDxc => "naga and DXC",
        }
    }

    /// Compiles `job` in this process, without validation, and says whether that succeeded.
    pub fn compile(self, job: &Job, tools: &Tools) -> Result<bool> {
        match self {
            Self::Dxc => Ok(tools.dxc()?.compile(&job.with(&["-Vd"]))?.is_ok()),
            Self::Mesa => mesa(job),
            Self::NagaAndDxc => {
                let Ok((source, entry)) = naga_hlsl(job) else {
                    return Ok(false);
                };
                let flags = [
                    "-T",
                    job.value("-T").unwrap_or_default(),
                    "-E",
                    &entry,
                    "-HV",
                    "2018",
                    "-no-warnings",
                    "-Ges",
                    "-Vd",
                ];
                let job = Job {
                    file: job.file.clone(),
                    flags: flags.map(str::to_owned).into(),
                };
                Ok(tools.dxc()?.compile_text(source.as_bytes(), &job)?.is_ok())
            }
        }
    }
}

/// The HLSL for the job's entry point, and its name there. Like shaderc-rs, this does not bound
/// loops.
fn naga_hlsl(job: &Job) -> Result<(String, String)> {
    let Wgsl {
        module,
        info,
        stage,
        entry,
    } = Wgsl::read(job)?;
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_6,
        force_loop_bounding: false,
        ..Default::default()
    };
    let mut source = String::new();
    let pipeline = hlsl::PipelineOptions {
        entry_point: Some((stage, entry)),
        ..Default::default()
    };
    let names = hlsl::Writer::new(&mut source, &options, &pipeline)
        .write(&module, &info, None)?
        .entry_point_names;
    Ok((
        source,
        names.into_iter().flatten().next().unwrap_or_default(),
    ))
}

#[cfg(feature = "mesa")]
fn mesa(job: &Job) -> Result<bool> {
    use spirv_to_dxil::{RuntimeConfig, ShaderModel, ShaderStage, ValidatorVersion};
    let stage = match job.stage() {
        "vs" => ShaderStage::Vertex,
        "ps" => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    };
    let words: Vec<u32> = std::fs::read(&job.file)?
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    let mut config = RuntimeConfig {
        shader_model_max: ShaderModel::ShaderModel6_6,
        ..Default::default()
    };
    config.runtime_data_cbv.register_space = 31;
    config.push_constant_cbv.register_space = 30;
    let entry = job.value("-E").unwrap_or("main");
    Ok(
        spirv_to_dxil::spirv_to_dxil(&words, None, entry, stage, ValidatorVersion::None, &config)
            .is_ok(),
    )
}

#[cfg(not(feature = "mesa"))]
fn mesa(_: &Job) -> Result<bool> {
    anyhow::bail!("timing SPIR-V needs a build with the `mesa` feature")
}

/// Finds out in a child process whether the rival survives a job. Mesa aborts on what it does not
/// know.
#[derive(Serialize, Deserialize)]
pub struct Screening(pub Job);

impl Task for Screening {
    const NAME: &str = "screening";
    type Reply = bool;

    fn perform(&self, tools: &Tools) -> bool {
        _ = Rival::of(&self.0).compile(&self.0, tools);
        true
    }

    fn lost(&self, _: String) -> bool {
        false
    }
}
