//! Compiles, validates, runs and judges one `.test` file.

use crate::compiler::{Job, Refusal};
use crate::device::{INTERPRETER, Route, Unsupported};
use crate::pool::Task;
use crate::spirv;
use crate::target::Target;
use crate::tools::{Settings, Tools};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use shaderc_rs::simulate::{Failure, Simulator, WAVE_SIZES};
use std::path::{Path, PathBuf};
use std::process::Command;
use testcase::{Api, BindPoint, Case, Compile, Container, Inspection};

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
            Err(error) if error.is::<Unsupported>() => {
                return Self::Skipped {
                    reason: format!("{error:#}"),
                };
            }
            Err(error) => error,
        };
        let mut differences = Vec::new();
        if let Some(Wrong(mismatch)) = error.downcast_ref() {
            for wrong in mismatch.differences.iter().cloned() {
                differences.push(Difference {
                    place: wrong.place,
                    expected: wrong.expected,
                    actual: wrong.actual,
                });
            }
        }
        Self::Failed {
            message: format!("{error:#}"),
            differences,
        }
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
        Outcome::Failed {
            message: cause,
            differences: Vec::new(),
        }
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
            if entry.path().is_file()
                && (entry.depth() == 0 || extension == "test" || extension == "yaml")
            {
                let text = crate::read_text(entry.path())?;
                if entry.depth() == 0 || text.contains("%offloader") {
                    tests.push(Test {
                        name: entry.path().display().to_string(),
                        text,
                    });
                }
            }
        }
        ensure!(
            tests.len() > before,
            "there are no tests in {}",
            path.display()
        );
    }
    Ok(tests)
}

/// Writes a case's sections into `folder` and gives the job for each of its compiles.
pub fn unpack(case: &Case, folder: &Path, target: &Target) -> Result<Vec<Job>> {
    for section in &case.sections {
        // Padded so that errors name the line of the test file.
        std::fs::write(
            folder.join(&section.name),
            "\n".repeat(section.first_line - 1) + &section.text,
        )?;
    }
    let mut bindings = case.runs.iter().flat_map(|run| &run.pipeline.bindings);
    let shifts_registers = case.api == Api::Vulkan
        && !bindings.any(|binding| matches!(binding.point, BindPoint::Descriptor { .. }));
    let mut jobs = Vec::new();
    for compile in &case.compiles {
        let job = target.aim(&Job {
            file: spirv::assemble(folder.join(&case.sections[compile.source].name))?,
            flags: compile.flags.clone(),
        });
        jobs.push(if shifts_registers {
            job.with(&spirv::registers::flags())
        } else {
            job
        });
    }
    Ok(jobs)
}

/// Runs the test in `text` on the chosen device.
pub fn run(text: &str, tools: &Tools) -> Result<Option<Route>> {
    let settings = &tools.settings;
    let case = Case::parse_for(text, settings.target.api())?;
    if let Some(reason) = obstacle(&case, settings) {
        bail!(Unsupported::new(reason));
    }
    let folder = tempfile::tempdir()?;
    let mut shaders = Vec::new();
    for job in unpack(&case, folder.path(), &settings.target)? {
        let shader = tools.compile(&job)??;
        tools
            .validate(&job, &shader)
            .context("the validator refused the shader")?;
        shaders.push(shader);
    }
    for inspection in &case.inspections {
        inspect(inspection, &shaders[inspection.shader], folder.path())?;
    }
    let containers: Vec<_> = match case.api {
        Api::Direct3d => shaders.iter().map(|shader| Container(shader)).collect(),
        Api::Vulkan => Vec::new(),
    };
    if settings
        .wave_size
        .is_some_and(|lanes| !case.allows(lanes, &containers))
    {
        bail!(Unsupported::new("it needs another wave size"));
    }
    match settings.adapter.as_deref() {
        _ if case.runs.is_empty() => Ok(None),
        Some(INTERPRETER) => interpret(case, tools).map(Some),
        _ => run_on_gpu(&case, &shaders, tools),
    }
}

/// Why `case` is not even compiled.
fn obstacle(case: &Case, settings: &Settings) -> Option<&'static str> {
    let is_hlsl = |compile: &Compile| case.sections[compile.source].name.ends_with(".hlsl");
    let mut bindings = case.runs.iter().flat_map(|run| &run.pipeline.bindings);
    if case.api == Api::Direct3d {
        None
    } else if !settings.runs_modules() {
        Some("it needs a Vulkan device, and a compiler that writes SPIR-V")
    } else if !case.compiles.iter().all(is_hlsl) {
        Some("only HLSL is compiled to SPIR-V")
    } else if case.requires.iter().any(|feature| feature == "DirectX")
        || !case.inspections.is_empty()
        || bindings.any(|binding| matches!(binding.point, BindPoint::Root(_)))
    {
        Some("it tests what only Direct3D has")
    } else {
        None
    }
}

/// Validates and runs `case` as shaderc-rs compiles it, whichever compiler is under test.
pub fn interpret(case: Case, tools: &Tools) -> Result<Route> {
    let simulator = Simulator::new("test", case, &tools.settings.flags).map_err(|errors| {
        Refusal::Errors(errors.iter().map(|error| format!("{error}\n")).collect())
    })?;
    for container in simulator.containers() {
        tools
            .dxc()?
            .validate(container)
            .context("the validator refused the container")?;
    }
    match simulator
        .run(tools.settings.wave_size.unwrap_or(WAVE_SIZES[0]), false)
        .verdict
    {
        Ok(()) => Ok(Route::Interpreter),
        Err(Failure::Skipped(reason)) => bail!(Unsupported::new(reason)),
        Err(Failure::Wrong(mismatch)) => bail!(Wrong(mismatch)),
        Err(Failure::Fault(error)) => bail!("{error}"),
    }
}

fn run_on_gpu(case: &Case, shaders: &[Vec<u8>], tools: &Tools) -> Result<Option<Route>> {
    let gpu = tools.gpu()?;
    if let Some(feature) = case.requires.iter().find(|feature| gpu.lacks(feature)) {
        bail!(Unsupported::new(format!("the device lacks {feature}")));
    }
    let mut route = None;
    for run in &case.runs {
        if let Some(feature) = run.pipeline.unsupported {
            bail!(Unsupported::new(format!(
                "validated only: the runner lacks {feature}"
            )));
        }
        let stages: Vec<&[u8]> = run.shaders.iter().map(|&index| &*shaders[index]).collect();
        let mut pipeline = run.pipeline.clone();
        if case.api == Api::Direct3d {
            pipeline
                .apply_root_signature(Container(stages[0]))
                .map_err(|message| anyhow!(message))?;
        }
        if tools.settings.through_spirv
            && let Some(draw) = &mut pipeline.draw
        {
            // SPIR-V has no semantics, and DXC gives out locations in order.
            for (location, attribute) in draw.attributes.iter_mut().enumerate() {
                attribute.semantic = format!("TEXCOORD{location}");
            }
        }
        route = Some(gpu.run(&mut pipeline, &stages, tools.settings.wave_size)?);
        run.judge(&pipeline)
            .map_err(|mismatch| anyhow!(Wrong(mismatch)))?;
    }
    Ok(route)
}

fn inspect(inspection: &Inspection, shader: &[u8], folder: &Path) -> Result<()> {
    let file = folder.join("shader.dxil");
    std::fs::write(&file, shader)?;
    let program = std::env::var_os("SHADERC_OBJ2YAML").unwrap_or("obj2yaml-22".into());
    let output = Command::new(&program).arg(file).output();
    let output = output
        .with_context(|| format!("cannot run {}: set SHADERC_OBJ2YAML", program.display()))?;
    ensure!(
        output.status.success(),
        "obj2yaml failed\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(inspection
        .checks
        .verify(&String::from_utf8_lossy(&output.stdout))?)
}
