//! Compiles, validates, runs and judges one `.test` file.

use crate::compiler::Job;
use crate::device::{Route, Unsupported};
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use testcase::{Case, Container, Inspection};

/// A test file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    /// What reports call it.
    pub name: String,
    /// Its contents.
    pub text: String,
}

/// A value that is not as expected, usually one lane's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// The buffer and index.
    pub place: String,
    /// The test's value.
    pub expected: String,
    /// The shader's value.
    pub actual: String,
}

/// How a test ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    /// Every value was as expected.
    Passed {
        /// How it ran; absent for a test that only inspects a container.
        route: Option<Route>,
    },
    /// It did not compile, validate, run or give the expected values.
    Failed {
        /// What went wrong.
        message: String,
        /// The wrong values, if it got that far.
        differences: Vec<Difference>,
    },
    /// It compiled and validated, but this device cannot run it.
    Skipped {
        /// Why not.
        reason: String,
    },
}

impl Outcome {
    pub fn of(result: Result<Option<Route>>) -> Self {
        let error = match result {
            Ok(route) => return Self::Passed { route },
            Err(error) if error.is::<Unsupported>() => return Self::Skipped { reason: format!("{error:#}") },
            Err(error) => error,
        };
        let differences =
            error.downcast_ref::<Wrong>().into_iter().flat_map(|wrong| wrong.0.differences.clone());
        let differences = differences
            .map(|d| Difference { place: d.place, expected: d.expected, actual: d.actual })
            .collect();
        Self::Failed { message: format!("{error:#}"), differences }
    }
}

/// The error of a run that ended with wrong values.
#[derive(Debug)]
pub struct Wrong(pub testcase::Mismatch);

impl std::fmt::Display for Wrong {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.summary)
    }
}

impl Task for Test {
    const NAME: &str = "test";
    type Reply = Outcome;

    fn perform(&self, tools: &Tools) -> Outcome {
        Outcome::of(run(&self.text, tools))
    }

    fn lost(&self, cause: String) -> Outcome {
        Outcome::Failed { message: cause, differences: Vec::new() }
    }
}

/// The tests at `paths`: files as given, and in folders every file with an `%offloader` line.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for path in paths {
        let before = tests.len();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            let extension = entry.path().extension().unwrap_or_default();
            if entry.path().is_file() && (entry.depth() == 0 || extension == "test" || extension == "yaml") {
                let text = String::from_utf8_lossy(&std::fs::read(entry.path())?).into_owned();
                if entry.depth() == 0 || text.contains("%offloader") {
                    tests.push(Test { name: entry.path().display().to_string(), text });
                }
            }
        }
        ensure!(tests.len() > before, "there are no tests in {}", path.display());
    }
    Ok(tests)
}

/// Writes a case's sections into `folder` and gives the job for each of its compiles.
pub fn unpack(case: &Case, folder: &Path) -> Result<Vec<Job>> {
    for section in &case.sections {
        // Padded so that errors name the line of the test file.
        std::fs::write(folder.join(&section.name), "\n".repeat(section.first_line - 1) + &section.text)?;
    }
    let file = |compile: &testcase::Compile| folder.join(&case.sections[compile.source].name);
    Ok(case
        .compiles
        .iter()
        .map(|compile| Job { file: file(compile), flags: compile.flags.clone() })
        .collect())
}

pub fn run(text: &str, tools: &Tools) -> Result<Option<Route>> {
    let settings = &tools.settings;
    let case = Case::parse(text)?;
    let folder = tempfile::tempdir()?;
    let mut shaders = Vec::new();
    for job in unpack(&case, folder.path())? {
        let shader = tools.compile(&job)??;
        tools.dxc()?.validate(&shader).context("the validator refused the container")?;
        shaders.push(shader);
    }
    for inspection in &case.inspections {
        inspect(inspection, &shaders[inspection.shader], folder.path())?;
    }
    if let Some(lanes) = settings.wave_size {
        let allows = |shader: &Vec<u8>| Container(shader).wave_sizes().contains(&lanes);
        if !case.wave_sizes.contains(&lanes) || !shaders.iter().all(allows) {
            bail!(Unsupported::new("it needs another wave size"));
        }
    }
    let mut route = None;
    for run in &case.runs {
        if let Some(feature) = run.pipeline.unsupported {
            bail!(Unsupported::new(format!("validated only: the runner lacks {feature}")));
        }
        let stages: Vec<&[u8]> = run.shaders.iter().map(|&index| &*shaders[index]).collect();
        let mut pipeline = run.pipeline.clone();
        pipeline.apply_root_signature(Container(stages[0])).map_err(|message| anyhow!(message))?;
        let gpu = tools.gpu()?;
        if let Some(feature) = case.requires.iter().find(|feature| gpu.lacks(feature)) {
            bail!(Unsupported::new(format!("the device lacks {feature}")));
        }
        route = Some(gpu.run(&mut pipeline, &stages, settings.wave_size)?);
        run.judge(&pipeline).map_err(|mismatch| anyhow!(Wrong(mismatch)))?;
    }
    Ok(route)
}

fn inspect(inspection: &Inspection, shader: &[u8], folder: &Path) -> Result<()> {
    let file = folder.join("shader.dxil");
    std::fs::write(&file, shader)?;
    let program = std::env::var_os("SHADERC_OBJ2YAML").unwrap_or("obj2yaml-22".into());
    let output = Command::new(&program).arg(file).output();
    let output = output.with_context(|| format!("cannot run {}: set SHADERC_OBJ2YAML", program.display()))?;
    ensure!(output.status.success(), "obj2yaml failed\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(inspection.checks.verify(&String::from_utf8_lossy(&output.stdout))?)
}
