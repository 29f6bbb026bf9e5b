//! The results of a conformance run, for a terminal, for CI and for a browser.

mod chart;
mod html;
mod junit;

pub use chart::chart;

use crate::suite::Outcome;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

/// One test at one wave size.
#[derive(Serialize)]
pub struct Entry {
    /// The test's name.
    pub name: String,
    /// The wave size, unless the device chose it.
    pub wave_size: Option<u32>,
    /// How long it took.
    pub seconds: f64,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// A whole run.
#[derive(Serialize)]
pub struct Report {
    /// The compiler and the flags added for it.
    pub compiler: String,
    /// The device.
    pub device: String,
    /// Every result.
    pub results: Vec<Entry>,
    /// The kernels that were timed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Timing>,
}

/// The fastest run of one kernel, from the compiler under test and from DXC.
#[derive(Serialize)]
pub struct Timing {
    pub name: String,
    pub milliseconds: f64,
    pub dxc_milliseconds: f64,
}

impl Timing {
    pub fn ratio(&self) -> f64 {
        self.milliseconds / self.dxc_milliseconds
    }

    /// The line that goes above those which timings print as.
    pub fn heading(compiler: &str) -> String {
        format!(
            "{:<24}{compiler:>12}{:>12}{:>8}",
            "milliseconds", "DXC", "ratio"
        )
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            milliseconds,
            dxc_milliseconds,
        } = self;
        write!(
            f,
            "{name:<24}{milliseconds:>12.3}{dxc_milliseconds:>12.3}{:>8.3}",
            self.ratio()
        )
    }
}

/// How many results there are of each kind.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Tests that passed.
    pub passed: usize,
    /// Tests that failed.
    pub failed: usize,
    /// Tests that were not run.
    pub skipped: usize,
}

impl Entry {
    fn title(&self) -> String {
        self.wave_size.map_or(self.name.clone(), |lanes| {
            format!("{} at wave {lanes}", self.name)
        })
    }
}

/// Shows a failure with its first differences, and anything else as one line.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        match &self.outcome {
            Outcome::Passed { .. } => write!(f, "PASS {}", self.title()),
            Outcome::Skipped { reason } => write!(f, "SKIP {}: {reason}", self.title()),
            Outcome::Failed {
                message,
                differences,
            } => {
                write!(
                    f,
                    "FAIL {}: {}",
                    self.title(),
                    message.trim_end().replace('\n', "\n    ")
                )?;
                for wrong in differences.iter().take(SHOWN) {
                    write!(
                        f,
                        "\n    {}: expected {}, got {}",
                        wrong.place, wrong.expected, wrong.actual
                    )?;
                }
                if differences.len() > SHOWN {
                    f.write_str("\n    …")
                } else {
                    Ok(())
                }
            }
        }
    }
}

impl Report {
    /// The counts.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for entry in &self.results {
            *match entry.outcome {
                Outcome::Passed { .. } => &mut totals.passed,
                Outcome::Failed { .. } => &mut totals.failed,
                Outcome::Skipped { .. } => &mut totals.skipped,
            } += 1;
        }
        totals
    }

    /// The counts, with passes by route and skips by reason.
    pub fn summary(&self) -> String {
        let mut kinds = BTreeMap::<String, usize>::new();
        for entry in &self.results {
            let kind = match &entry.outcome {
                Outcome::Passed { route: Some(route) } => format!("passed {route}"),
                Outcome::Skipped { reason } => format!("skipped: {reason}"),
                _ => continue,
            };
            *kinds.entry(kind).or_default() += 1;
        }
        let Totals {
            passed,
            failed,
            skipped,
        } = self.totals();
        let kinds: String = kinds
            .iter()
            .map(|(kind, count)| format!("{count:>6} {kind}\n"))
            .collect();
        format!("{kinds}{passed} passed, {failed} failed, {skipped} skipped")
    }

    /// The report as JSON.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }
}

/// Refuses `reports` that would replace one of the `inputs`, or each other.
pub fn check_destinations(
    reports: &[&PathBuf],
    inputs: impl FnOnce() -> Vec<PathBuf>,
) -> Result<()> {
    // Opening a pipe to compare it could wait for ever.
    let is_same = |a: &Path, b: &Path| {
        a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
    };
    let planned = |path: &Path| {
        Some(
            Path::new(".")
                .join(path.parent()?)
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    let inputs = if reports.iter().any(|report| report.is_file()) {
        inputs()
    } else {
        Vec::new()
    };
    for (position, report) in reports.iter().enumerate() {
        let name = report.display();
        ensure!(
            !inputs.iter().any(|input| is_same(input, report)),
            "{name} is an input, so it cannot be a report"
        );
        let is_twin = |other: &&PathBuf| {
            is_same(other, report)
                || planned(other).is_some_and(|path| Some(path) == planned(report))
        };
        ensure!(
            !reports[..position].iter().any(is_twin),
            "{name} is named for two reports"
        );
    }
    Ok(())
}

/// Replaces the file at `path` whole, or not at all.
pub fn save(path: &Path, text: &str) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        file.write_all(text.as_bytes())?;
        Ok(file.commit()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// `text` as it must be written in HTML or XML, which forbids most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{fffd}",
    );
    html_escape::encode_quoted_attribute(&text).into_owned()
}
