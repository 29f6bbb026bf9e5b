//! Runs tasks that pass, fail or are skipped, at each wave size, and reports on them.

use super::{Subject, Target};
use crate::pool::Task;
use crate::report::{self, Entry, Report};
use crate::suite::Outcome;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Reporting {
    /// Print passes and skips too
    #[arg(long, short)]
    verbose: bool,
    /// Succeed if at least this many pass, whatever fails
    #[arg(long, value_name = "COUNT")]
    at_least: Option<usize>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the results as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Reporting {
    /// Refuses reports that would replace one of the `inputs`.
    pub fn check(&self, inputs: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
        let reports: Vec<_> = [&self.junit, &self.json, &self.html].into_iter().flatten().collect();
        report::check_destinations(&reports, inputs)
    }

    pub fn run<T: Task<Reply = Outcome>>(
        &self,
        subject: &Subject,
        target: &Target,
        tasks: &[T],
        name: impl Fn(&T) -> String,
    ) -> Result<bool> {
        let (device, pools) = target.pools(subject)?;
        let mut results = Vec::new();
        for pool in pools {
            pool.run(tasks, |index, outcome, time| {
                let (name, wave_size) = (name(&tasks[index]), pool.settings.wave_size);
                let entry = Entry { name, wave_size, seconds: time.as_secs_f64(), outcome };
                if self.verbose || matches!(entry.outcome, Outcome::Failed { .. }) {
                    println!("{entry}");
                }
                results.push(entry);
            })?;
        }
        results.sort_by(|a, b| (&a.name, a.wave_size).cmp(&(&b.name, b.wave_size)));
        let report = Report { compiler: subject.title(), device, results };
        println!("{}", report.summary());
        self.junit.iter().try_for_each(|path| report::save(path, &report.junit()))?;
        self.json.iter().try_for_each(|path| report::save(path, &report.json()))?;
        self.html.iter().try_for_each(|path| report::save(path, &report.html()))?;
        let totals = report.totals();
        Ok(self.at_least.map_or(totals.failed == 0 && totals.passed > 0, |floor| totals.passed >= floor))
    }
}
