//! `report`: all that a pack can find out about its machine.

use super::{Device, Reporting, Subject, kernels, pack};
use crate::report::{Entry, Timing};
use crate::suite::{self, Outcome};
use crate::tools::Tools;
use anyhow::Result;
use std::path::PathBuf;
use std::time::Instant;

/// Run a pack's tests, time its kernels beside DXC's code, and write report.html and report.json
#[derive(clap::Args)]
pub struct Survey {
    /// The folder of tests, with the kernels in its `kernels`
    #[arg(long, value_name = "FOLDER", default_value = pack::SHADERS)]
    shaders: PathBuf,
    /// Runs of each kernel, of which the fastest counts
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    reporting: Reporting,
}

impl Survey {
    pub fn execute(self) -> Result<bool> {
        let tests = suite::find(std::slice::from_ref(&self.shaders))?;
        let kernels = pack::kernels_in(&self.shaders)?;
        let reporting = self.reporting.or_into("report.html", "report.json");
        reporting.check(|| {
            tests
                .iter()
                .map(|test| test.name.clone().into())
                .chain(kernels.clone())
                .collect()
        })?;
        let mut report = reporting.collect(&self.subject, &self.device, &tests, |test| {
            test.name.clone()
        })?;
        // The kernels run in this process, so a driver's crash in one must not cost the results so
        // far.
        reporting.save(&report)?;

        let tools = Tools::new(
            self.subject
                .pool(self.device.adapter.as_deref(), None)?
                .settings,
        );
        println!("{}", Timing::heading(&report.compiler));
        for file in kernels {
            let start = Instant::now();
            match kernels::time(&file, self.repeat, &tools) {
                Ok(timing) => {
                    println!("{timing}");
                    report.kernels.push(timing);
                }
                Err(error) => {
                    let entry = Entry {
                        name: file.display().to_string(),
                        wave_size: None,
                        seconds: start.elapsed().as_secs_f64(),
                        outcome: Outcome::of(Err(error)),
                    };
                    println!("{entry}");
                    report.results.push(entry);
                }
            }
        }
        reporting.finish(&report)
    }
}
