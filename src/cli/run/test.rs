//! Runs `.test` files.

use std::path::Path;

use midend::diagnostic::Reported;

use super::{Run, WaveSize, read};
use crate::cli::report::Reporter;
use crate::cli::{Outcome, print};
use crate::failure::{self, error};
use crate::protect::Protected;
use crate::simulate::{Case, Failure, Simulator, Trace, WAVE_SIZES, usual_wave_size};
use crate::store;

impl Run {
    pub(super) fn run_tests(&self) -> Outcome {
        Protected::new(&self.files).check(self.trace.iter().flatten(), "this command")?;
        let mut trace = Trace::default();
        let mut all_pass = true;
        for path in &self.files {
            all_pass &= self.passes(path, &mut trace)?;
        }
        store::write_all(self.picture(&trace).as_slice())?;
        if all_pass {
            Ok(())
        } else {
            Err(Reported.into())
        }
    }

    /// A test passes if it ran at some wave size and failed at none.
    fn passes(&self, path: &Path, trace: &mut Trace) -> failure::Result<bool> {
        let name = path.display().to_string();
        let case = Case::parse(&testcase::decode(&read(path)?))
            .map_err(|cause| error(format!("{name}:{}: {}", cause.line, cause.message)))?;
        let simulator = match Simulator::new(&name, case, &self.dxc_flags()) {
            Ok(simulator) => simulator,
            Err(diagnostics) => {
                Reporter::default().print(&diagnostics);
                return Ok(false);
            }
        };
        let allowed = WAVE_SIZES
            .into_iter()
            .filter(|&size| simulator.allows(size));
        let wave_sizes = match self.wave_size {
            None => vec![usual_wave_size(allowed)],
            Some(WaveSize::Exactly(lanes)) => vec![lanes],
            Some(WaveSize::All) => WAVE_SIZES.into(),
        };
        let mut has_passed = false;
        let mut has_failed = false;
        for wave_size in wave_sizes {
            let simulation = simulator.run(wave_size, self.trace.is_some());
            print(simulation.trace.to_string().as_bytes())?;
            trace.append(simulation.trace);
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
