//! `run`: runs shader tests on the CPU.

use std::path::{Path, PathBuf};

use midend::diagnostic::Reported;

use super::report::Reporter;
use super::{Outcome, print};
use crate::failure::{self, error};
use crate::simulate::{Case, Failure, Simulator, WAVE_SIZES};

#[derive(clap::Args)]
pub struct Run {
    /// Compute shaders with their inputs and expected results, in the offload-test-suite's format
    #[arg(value_name = "FILE.test", required = true)]
    tests: Vec<PathBuf>,
    /// Lanes in a wave: 4, 8, 16, 32, 64, 128 or `all` [default: the size nearest 32 that the test
    /// allows]
    #[arg(long, value_name = "N|all", value_parser = wave_sizes)]
    wave_size: Option<&'static [u32]>,
    /// Show the lanes that run each wave op, derivative and barrier
    #[arg(long)]
    trace: bool,
    /// dxc flags to add to the test's own, such as -Od
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

const USUAL_WAVE_SIZE: u32 = 32;

fn wave_sizes(text: &str) -> Result<&'static [u32], &'static str> {
    if text == "all" {
        return Ok(&WAVE_SIZES);
    }
    match WAVE_SIZES.iter().find(|&&size| text.parse() == Ok(size)) {
        Some(size) => Ok(std::slice::from_ref(size)),
        None => Err("a wave has 4, 8, 16, 32, 64 or 128 lanes"),
    }
}

impl Run {
    pub fn run(self) -> Outcome {
        let mut all_pass = true;
        for path in &self.tests {
            all_pass &= self.passes(path)?;
        }
        if all_pass {
            Ok(())
        } else {
            Err(Reported.into())
        }
    }

    /// A test passes if it ran at some wave size and failed at none.
    fn passes(&self, path: &Path) -> failure::Result<bool> {
        let name = path.display().to_string();
        let text =
            std::fs::read(path).map_err(|cause| error(format!("cannot read {name}: {cause}")))?;
        let case = Case::parse(&testcase::decode(&text))
            .map_err(|cause| error(format!("{name}:{}: {}", cause.line, cause.message)))?;
        let simulator = match Simulator::new(&name, case, &self.flags) {
            Ok(simulator) => simulator,
            Err(diagnostics) => {
                Reporter::default().print(&diagnostics);
                return Ok(false);
            }
        };
        let allowed = WAVE_SIZES
            .into_iter()
            .filter(|&size| simulator.allows(size));
        let nearest = allowed.min_by_key(|size| size.abs_diff(USUAL_WAVE_SIZE));
        let mut has_passed = false;
        let mut has_failed = false;
        for &wave_size in self
            .wave_size
            .unwrap_or(&[nearest.unwrap_or(USUAL_WAVE_SIZE)])
        {
            let simulation = simulator.run(wave_size, self.trace);
            print(simulation.trace.as_bytes())?;
            Reporter::default().print(&simulation.warnings);
            let subject = format!("{name} at wave {wave_size}");
            let line = match simulation.verdict {
                Ok(()) => {
                    has_passed = true;
                    format!("PASS {subject}\n")
                }
                Err(Failure::Skipped(reason)) => format!("SKIP {subject}: {reason}\n"),
                Err(Failure::Wrong(mismatch)) => {
                    has_failed = true;
                    format!("FAIL {subject}: {mismatch}\n")
                }
                Err(Failure::Fault(error)) => {
                    has_failed = true;
                    Reporter::default().print(&[*error]);
                    format!("FAIL {subject}\n")
                }
            };
            print(line.as_bytes())?;
        }
        Ok(has_passed && !has_failed)
    }
}
