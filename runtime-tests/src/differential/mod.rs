//! Runs a shader that comes with no test, compiled by two compilers, on the same seeded inputs.
//!
//! The bindings and signatures in DXC's listing say what to provide. A vertex or pixel shader gets
//! a partner that DXC compiles, so every such run also links stages from both compilers.
//! The expected results are always those of DXC's DXIL, also where SPIR-V is under test.

mod inputs;
mod partners;

pub use partners::{add_draw, format_of};

use crate::compiler::{Compiler, Job};
use crate::device::Unsupported;
use crate::pool::Task;
use crate::spirv::registers;
use crate::suite::{Outcome, Wrong};
use crate::target::Target;
use crate::tools::Tools;
use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use testcase::{Buffer, Difference, Mismatch, Pipeline};

/// Logged before the compiler under test is involved: a process that dies earlier is not its fault.
const TURN_MARK: &str = "DXC's code has run";

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub job: Job,
    pub seed: u64,
}

impl Task for Trial {
    const NAME: &str = "compare";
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
                reason: "DXC's code crashes or hangs on these inputs".to_owned(),
            }
        }
    }
}

impl Trial {
    fn run(&self, tools: &Tools) -> Result<crate::device::Route> {
        let dxc = tools.dxc()?;
        let gpu = tools.gpu()?;
        let optimised = dxc.compile(&self.job.without_level())??;
        let listing = dxc.listing(&optimised)?;
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut start = inputs::bind(&listing, &mut random)?;
        let partner = partners::arrange(self.job.stage(), &listing, &mut start, &mut random)?;
        let run = |shader: &[u8], target: &Target| {
            let mut stages = vec![shader];
            let other;
            if let Some(partner) = &partner {
                other = dxc
                    .compile(&aim(&partner.job(), target))?
                    .map_err(|_| Unsupported::new("no partner can be written for its signature"))?;
                stages.insert(usize::from(!partner.comes_first), &other);
            }
            let mut pipeline = start.clone();
            let route = gpu.run(&mut pipeline, &stages, tools.settings.wave_size)?;
            anyhow::Ok((pipeline, route))
        };
        let (expected, _) = run(&optimised, &Target::Dxil)
            .map_err(|_| Unsupported::new("DXC's code cannot be run"))?;
        if expected.buffers == start.buffers {
            bail!(Unsupported::new("it writes nothing on these inputs"));
        }
        // Races, undefined values and ill-conditioned arithmetic show as a difference between DXC's
        // own levels.
        let plain = dxc
            .compile(&self.job.without_level().with(&["-Od"]))?
            .ok()
            .and_then(|shader| run(&shader, &Target::Dxil).ok());
        eprintln!("{TURN_MARK}");
        let target = &tools.settings.target;
        let mut job = aim(&self.job, target);
        // Every image here has channels of 32 bits, and mostly four.
        if job.writes_spirv() && tools.settings.compiler != Compiler::Dxc {
            job = job.with(&["-fspv-use-unknown-image-format"]);
        }
        let shader = tools.compile(&job)??;
        tools
            .validate(&job, &shader)
            .context("the validator refused the shader")?;
        let (actual, route) = run(&shader, target)?;
        let differences = differences(&actual, &expected);
        if differences.is_empty() {
            return Ok(route);
        }
        if plain.is_some_and(|(plain, _)| !self::differences(&plain, &expected).is_empty()) {
            bail!(Unsupported::new("DXC's results differ between -Od and -O3"));
        }
        Err(anyhow!(Wrong(Mismatch {
            summary: format!("{} values differ from DXC's", differences.len()),
            differences
        })))
    }
}

/// `job` for `target`, taking the same inputs and giving the same results as its DXIL.
fn aim(job: &Job, target: &Target) -> Job {
    if *target == Target::Dxil {
        return job.clone();
    }
    let job = target.aim(job).with(&registers::flags());
    if job.stage() == "ps" {
        job.with(&["-fvk-use-dx-position-w"])
    } else {
        job
    }
}

pub fn differences(actual: &Pipeline, expected: &Pipeline) -> Vec<Difference> {
    let words = |buffer: &Buffer| -> Vec<u32> {
        let contents = buffer
            .contents
            .iter()
            .flat_map(|bytes| bytes.as_chunks().0)
            .copied()
            .map(u32::from_le_bytes);
        contents.chain(buffer.counters.iter().copied()).collect()
    };
    let show = |word: u32| format!("{word:#x} ({:e})", f32::from_bits(word));
    let mut differences = Vec::new();
    for (actual, expected) in actual.buffers.iter().zip(&expected.buffers) {
        let pairs = words(actual).into_iter().zip(words(expected)).enumerate();
        for (index, (got, wanted)) in pairs {
            if !are_close(got, wanted) {
                differences.push(Difference {
                    place: format!("{}[{index}]", actual.name),
                    expected: show(wanted),
                    actual: show(got),
                });
            }
        }
    }
    differences
}

/// Both compilers may reorder floating-point arithmetic. Small integers of either sign, which as
/// floats are denormals or NaNs with a payload, must be equal.
fn are_close(a: u32, b: u32) -> bool {
    const TOLERANCE: f32 = 1e-3;
    let is_plain_nan = |word: u32| word << 1 == f32::NAN.to_bits() << 1;
    let x = f32::from_bits(a);
    let y = f32::from_bits(b);
    let is_near = !x.is_subnormal()
        && !y.is_subnormal()
        && (x - y).abs() <= TOLERANCE * x.abs().min(y.abs()).max(0.1);
    a == b || is_near || is_plain_nan(a) && is_plain_nan(b)
}
