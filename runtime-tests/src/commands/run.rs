//! The default command: runs `.test` files and reports on them.

use super::{Device, Reporting, Subject};
use crate::suite::{self, Test};
use anyhow::Result;
use shaderc_rs::CONVERGENCE_SUITE;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Run {
    /// Tests in the offload-test-suite's format, or folders of them [default: the built-in
    /// convergence suite]
    paths: Vec<PathBuf>,
    /// Also run the tests named in this file, one a line, relative to its folder
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    reporting: Reporting,
}

impl Run {
    pub fn execute(self) -> Result<bool> {
        let tests = self.tests()?;
        self.reporting.check(|| {
            tests
                .iter()
                .map(|test| test.name.clone().into())
                .chain(self.list.clone())
                .collect()
        })?;
        self.reporting
            .run(&self.subject, &self.device, &tests, |test| {
                test.name.clone()
            })
    }

    fn tests(&self) -> Result<Vec<Test>> {
        let mut paths = self.paths.clone();
        if let Some(list) = &self.list {
            let text = crate::read_text(list)?;
            let names = text.lines().map(str::trim).filter(|name| !name.is_empty());
            paths.extend(names.map(|name| list.parent().unwrap_or(Path::new("")).join(name)));
        } else if paths.is_empty() {
            let test = |file: &include_dir::File| Test {
                name: file.path().display().to_string(),
                text: testcase::decode(file.contents()),
            };
            return Ok(CONVERGENCE_SUITE.files().map(test).collect());
        }
        suite::find(&paths)
    }
}
