//! Runs tasks that pass, fail or are skipped, at each wave size, and reports on them.

use super::{Device, Subject};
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
        let reports: Vec<_> = [&self.junit, &self.json, &self.html]
            .into_iter()
            .flatten()
            .collect();
        report::check_destinations(&reports, inputs)
    }

    /// Writes the page and the data to these files, unless others were chosen.
    pub fn or_into(self, html: &str, json: &str) -> Self {
        Self {
            html: self.html.or(Some(html.into())),
            json: self.json.or(Some(json.into())),
            ..self
        }
    }

    pub fn run<T: Task<Reply = Outcome>>(
        &self,
        subject: &Subject,
        device: &Device,
        tasks: &[T],
        name: impl Fn(&T) -> String,
    ) -> Result<bool> {
        self.finish(&self.collect(subject, device, tasks, name)?)
    }

    pub fn collect<T: Task<Reply = Outcome>>(
        &self,
        subject: &Subject,
        device: &Device,
        tasks: &[T],
        name: impl Fn(&T) -> String,
    ) -> Result<Report> {
        let (device, pools) = device.pools(subject)?;
        let mut results = Vec::new();
        for pool in pools {
            pool.run(tasks, |index, outcome, time| {
                let name = name(&tasks[index]);
                let wave_size = pool.settings.wave_size;
                let entry = Entry {
                    name,
                    wave_size,
                    seconds: time.as_secs_f64(),
                    outcome,
                };
                if self.verbose || matches!(entry.outcome, Outcome::Failed { .. }) {
                    println!("{entry}");
                }
                results.push(entry);
            })?;
        }
        results.sort_by(|a, b| (&a.name, a.wave_size).cmp(&(&b.name, b.wave_size)));
        Ok(Report {
            compiler: subject.title(),
            device,
            results,
            kernels: Vec::new(),
        })
    }

    pub fn save(&self, report: &Report) -> Result<()> {
        if let Some(path) = &self.junit {
            report::save(path, &report.junit())?;
        }
        if let Some(path) = &self.json {
            report::save(path, &report.json())?;
        }
        if let Some(path) = &self.html {
            report::save(path, &report.html())?;
        }
        Ok(())
    }

    /// Prints the summary, writes the files, and says whether the run succeeded.
    pub fn finish(&self, report: &Report) -> Result<bool> {
        println!("{}", report.summary());
        self.save(report)?;
        let totals = report.totals();
        Ok(self
            .at_least
            .map_or(totals.failed == 0 && totals.passed > 0, |floor| {
                totals.passed >= floor
            }))
    }
}
