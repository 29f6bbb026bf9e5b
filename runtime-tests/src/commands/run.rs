//! The default command: runs `.test` files and reports on them.

use super::{Subject, Target};
use crate::report::{self, Entry, Report};
use crate::suite::{self, Outcome, Test};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

static CONVERGENCE_SUITE: include_dir::Dir =
    include_dir::include_dir!("$CARGO_MANIFEST_DIR/../shaders/convergence");

#[derive(clap::Args)]
pub struct Run {
    /// Tests in the offload-test-suite's format, or folders of them [default: the built-in convergence suite]
    paths: Vec<PathBuf>,
    /// Also run the tests named in this file, one a line, relative to its folder
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    target: Target,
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

impl Run {
    pub fn execute(self) -> Result<bool> {
        let tests = self.tests()?;
        let (device, pools) = self.target.pools(&self.subject)?;
        let mut results = Vec::new();
        for pool in pools {
            pool.run(&tests, |index, outcome, time| {
                let (name, wave_size) = (tests[index].name.clone(), pool.settings.wave_size);
                let entry = Entry { name, wave_size, seconds: time.as_secs_f64(), outcome };
                if self.verbose || matches!(entry.outcome, Outcome::Failed { .. }) {
                    println!("{entry}");
                }
                results.push(entry);
            })?;
        }
        results.sort_by(|a, b| (&a.name, a.wave_size).cmp(&(&b.name, b.wave_size)));
        let report = Report { compiler: self.subject.title(), device, results };
        println!("{}", report.summary());
        self.junit.iter().try_for_each(|path| report::save(path, &report.junit()))?;
        self.json.iter().try_for_each(|path| report::save(path, &report.json()))?;
        self.html.iter().try_for_each(|path| report::save(path, &report.html()))?;
        let totals = report.totals();
        Ok(self.at_least.map_or(totals.failed == 0 && totals.passed > 0, |floor| totals.passed >= floor))
    }

    fn tests(&self) -> Result<Vec<Test>> {
        let mut paths = self.paths.clone();
        if let Some(list) = &self.list {
            let text =
                std::fs::read_to_string(list).with_context(|| format!("cannot read {}", list.display()))?;
            let names =
                text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|name| !name.is_empty());
            paths.extend(names.map(|name| list.parent().unwrap_or(Path::new("")).join(name)));
        } else if paths.is_empty() {
            let test = |file: &include_dir::File| Test {
                name: file.path().display().to_string(),
                text: String::from_utf8_lossy(file.contents()).into_owned(),
            };
            return Ok(CONVERGENCE_SUITE.files().map(test).collect());
        }
        suite::find(&paths)
    }
}
