//! Runs a SPIR-V or WGSL shader as Vulkan takes it, and as the DXIL made from it, on the same
//! seeded inputs.

use super::{Language, Wgsl, load, partners, resources};
use crate::compiler::Job;
use crate::device::{Route, Unsupported};
use crate::differential::differences;
use crate::pool::Task;
use crate::suite::{Outcome, Wrong};
use crate::tools::Tools;
use anyhow::{Context, Result, bail, ensure};
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use rspirv::binary::Assemble;
use rspirv::dr::{Module, Operand};
use rspirv::spirv::ExecutionModel;
use serde::{Deserialize, Serialize};
use testcase::Mismatch;

/// Logged once the input itself has run: a process that dies earlier is not the compiler's fault.
const TURN_MARK: &str = "the input has run";

#[derive(Serialize, Deserialize)]
pub struct DirectTrial {
    pub job: Job,
    pub seed: u64,
}

impl Task for DirectTrial {
    const NAME: &str = "direct";
    type Reply = Outcome;

    fn perform(&self, tools: &Tools) -> Outcome {
        Outcome::of(self.run(tools).map(Some))
    }

    fn lost(&self, cause: String) -> Outcome {
        if cause.contains(TURN_MARK) {
            Outcome::Failed {
                message: cause,
                differences: Vec::new(),
            }
        } else {
            Outcome::Skipped {
                reason: "the input itself crashes or hangs the driver".to_owned(),
            }
        }
    }
}

impl DirectTrial {
    fn run(&self, tools: &Tools) -> Result<Route> {
        let dxc = tools.dxc()?;
        let gpu = tools.gpu()?;
        let wave_size = tools.settings.wave_size;
        let mut module = for_vulkan(&self.job)?;
        let mut random = fastrand::Rng::with_seed(self.seed);
        let resources::Bound {
            mut pipeline,
            descriptors,
            flags,
        } = resources::bind(&mut module, &mut random)?;
        let compile = |job: &Job| {
            let shader = tools
                .compile(job)?
                .map_err(|_| Unsupported::new("it is refused"))?;
            dxc.validate(&shader)
                .context("the validator refused the container")?;
            anyhow::Ok(shader)
        };
        let mut inputs = vec![module.assemble()];
        let mut shaders = vec![compile(&self.job.with(&flags))?];

        let folder = tempfile::tempdir()?;
        let listing = dxc.listing(&shaders[0])?;
        if let Some(partner) = partners::arrange(
            self.job.stage(),
            &listing,
            &mut pipeline,
            &mut random,
            folder.path(),
        )? {
            let position = usize::from(partner.stage() == "ps");
            inputs.insert(position, for_vulkan(&partner)?.assemble());
            shaders.insert(position, compile(&partner)?);
        }

        let mut expected = pipeline.clone();
        let mut actual = pipeline.clone();
        let outcome = gpu.run_spirv(&mut expected, inputs, &descriptors, wave_size);
        outcome.map_err(|_| Unsupported::new("the input itself cannot be run"))?;
        ensure!(
            expected.buffers != pipeline.buffers,
            Unsupported::new("it writes nothing on these inputs")
        );
        eprintln!("{TURN_MARK}");
        let route = gpu.run(
            &mut actual,
            &shaders.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            wave_size,
        )?;
        let differences = differences(&actual, &expected);
        if !differences.is_empty() {
            bail!(Wrong(Mismatch {
                summary: format!("{} values differ from the input's own", differences.len()),
                differences
            }));
        }
        Ok(route)
    }
}

/// The SPIR-V that wgpu would give a robust Vulkan driver, with the job's entry point alone and
/// called `main`.
fn for_vulkan(job: &Job) -> Result<Module> {
    let mut module = if Language::of(job) == Some(Language::Wgsl) {
        let Wgsl {
            module,
            info,
            stage,
            entry,
        } = Wgsl::read(job)?;
        let options = spv::Options {
            lang_version: (1, 3),
            flags: spv::WriterFlags::empty(),
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                ..Default::default()
            },
            ..Default::default()
        };
        let words = spv::write_vec(
            &module,
            &info,
            &options,
            Some(&spv::PipelineOptions {
                shader_stage: stage,
                entry_point: entry,
            }),
        )?;
        load(bytemuck::cast_slice(&words))?
    } else {
        load(&std::fs::read(&job.file)?)?
    };
    let model = match job.stage() {
        "vs" => ExecutionModel::Vertex,
        "ps" => ExecutionModel::Fragment,
        _ => ExecutionModel::GLCompute,
    };
    let name = job.value("-E").unwrap_or("main");
    module.entry_points.retain(|entry| {
        entry.operands[0] == Operand::ExecutionModel(model)
            && entry.operands[2].unwrap_literal_string() == name
    });
    let entry = module
        .entry_points
        .first_mut()
        .context("the module has no such entry point")?;
    entry.operands[2] = Operand::LiteralString("main".into());
    module
        .execution_modes
        .retain(|mode| mode.operands[0] == entry.operands[1]);
    Ok(module)
}
