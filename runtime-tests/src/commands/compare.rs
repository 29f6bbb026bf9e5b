//! `compare`: runs the shaders of a corpus beside DXC's.

use super::{Device, Reporting, Selection, Subject};
use crate::corpus::Expect;
use crate::differential::Trial;
use crate::spirv::{DirectTrial, Language};
use anyhow::Result;

/// Run a corpus's compute, vertex and pixel shaders on seeded inputs, and compare the results with
/// those of DXC's DXIL, or for SPIR-V and WGSL with those of the input itself
#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    selection: Selection,
    /// Chooses the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    reporting: Reporting,
}

impl Compare {
    pub fn execute(self) -> Result<bool> {
        let mut jobs = self.selection.jobs()?;
        let sources = jobs.iter().flat_map(|listed| listed.job().files());
        self.reporting
            .check(|| sources.chain([self.selection.list.clone()]).collect())?;
        jobs.retain(|listed| {
            listed.expect == Expect::Ok && matches!(&*listed.stage, "cs" | "vs" | "ps")
        });
        if jobs
            .iter()
            .all(|listed| Language::of(&listed.job()).is_some())
        {
            self.subject.require_dxil()?;
            let trials: Vec<_> = jobs
                .iter()
                .map(|listed| DirectTrial {
                    job: listed.job(),
                    seed: self.seed,
                })
                .collect();
            return self
                .reporting
                .run(&self.subject, &self.device, &trials, |trial| {
                    trial.job.to_string()
                });
        }
        let trials: Vec<_> = jobs
            .iter()
            .map(|listed| Trial {
                job: listed.job(),
                seed: self.seed,
            })
            .collect();
        self.reporting
            .run(&self.subject, &self.device, &trials, |trial| {
                trial.job.to_string()
            })
    }
}
