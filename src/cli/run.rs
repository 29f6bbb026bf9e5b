//! `run`: runs shader tests on the CPU.

use std::path::{Path, PathBuf};

use super::report::Reporter;
use super::{Outcome, print};
use crate::simulate::{Case, Failure, Simulator, WAVE_SIZES};

#[derive(clap::Args)]
pub struct Run {
    /// Compute shaders with their inputs and expected results, in the offload-test-suite's format
    #[arg(value_name = "FILE.test", required = true)]
    tests: Vec<PathBuf>,
    /// Lanes in a wave: 4, 8, 16, 32, 64, 128 or `all` [default: the size nearest 32 that the test allows]
    #[arg(long, value_name = "N|all", value_parser = wave_sizes)]
    wave_size: Option<&'static [u32]>,
    /// Show the lanes that run each wave op, derivative and barrier
    #[arg(long)]
    trace: bool,
    /// dxc flags to add to the test's own, such as -Od
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

fn wave_sizes(text: &str) -> Result<&'static [u32], &'static str> {
    let one = WAVE_SIZES
        .chunks(1)
        .find(|size| size[0].to_string() == text);
    one.or((text == "all").then_some(&WAVE_SIZES))
        .ok_or("a wave has 4, 8, 16, 32, 64 or 128 lanes")
}

impl Run {
    pub fn run(self) -> Outcome {
        let mut all_pass = true;
        for path in &self.tests {
            all_pass &= self.run_test(path)?;
        }
        Ok(all_pass)
    }

    /// A test passes if it ran at some wave size and failed at none.
    fn run_test(&self, path: &Path) -> Outcome {
        let name = path.display().to_string();
        let text = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
        let case = Case::parse(&testcase::decode(&text))
            .map_err(|error| format!("{name}:{}: {}", error.line, error.message))?;
        let Ok(simulator) = Simulator::new(&name, case, &self.flags)
            .map_err(|errors| Reporter::default().print(&errors))
        else {
            return Ok(false);
        };
        let usual = WAVE_SIZES
            .into_iter()
            .filter(|&size| simulator.allows(size))
            .min_by_key(|size| size.abs_diff(32));
        let mut has_run = false;
        let mut has_failed = false;
        for &wave_size in self.wave_size.unwrap_or(&[usual.unwrap_or(32)]) {
            let simulation = simulator.run(wave_size, self.trace);
            print(simulation.trace.as_bytes())?;
            Reporter::default().print(&simulation.warnings);
            let (status, detail) = match &simulation.verdict {
                Ok(()) => ("PASS", String::new()),
                Err(Failure::Skipped(reason)) => ("SKIP", format!(": {reason}")),
                Err(Failure::Wrong(mismatch)) => ("FAIL", format!(": {mismatch}")),
                Err(Failure::Fault(error)) => {
                    Reporter::default().print(std::slice::from_ref(error));
                    ("FAIL", String::new())
                }
            };
            has_run |= status == "PASS";
            has_failed |= status == "FAIL";
            print(format!("{status} {name} at wave {wave_size}{detail}\n").as_bytes())?;
        }
        Ok(has_run && !has_failed)
    }
}
