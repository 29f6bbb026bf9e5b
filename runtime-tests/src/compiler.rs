//! The compilers that can be put to the test.

use crate::tools::Tools;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use wait_timeout::ChildExt;

/// A source file and its dxc flags.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The file to compile.
    pub file: PathBuf,
    /// Everything else on the command line, outputs aside.
    pub flags: Vec<String>,
}

impl Job {
    /// The value of the last `flag`, whether joined to it or not.
    pub fn value(&self, flag: &str) -> Option<&str> {
        let at = self.flags.iter().rposition(|word| word.starts_with(flag))?;
        match &self.flags[at][flag.len()..] {
            "" => self.flags.get(at + 1).map(String::as_str),
            joined => Some(joined),
        }
    }

    /// The start of its profile, such as `cs`.
    pub fn stage(&self) -> &str {
        self.value("-T")
            .and_then(|profile| profile.split('_').next())
            .unwrap_or_default()
    }

    /// Whether it has `flag`, which takes no value.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|word| word == flag)
    }

    /// Whether it gives a SPIR-V module, and not a container.
    pub fn writes_spirv(&self) -> bool {
        self.has("-spirv")
    }

    /// This job at the default optimisation level, the highest.
    pub fn without_level(&self) -> Self {
        let flags = self
            .flags
            .iter()
            .filter(|flag| !matches!(&***flag, "-Od" | "-O0" | "-O1" | "-O2"));
        Self {
            file: self.file.clone(),
            flags: flags.cloned().collect(),
        }
    }

    /// Its source, and the includes that the built-in compiler finds.
    pub fn files(&self) -> Vec<PathBuf> {
        let outcome = shaderc_rs::Job::new(&self.file, &self.flags)
            .map(|job| shaderc_rs::Compiler::new().compile(&job));
        let mut files = match outcome {
            Ok(Ok(shader)) => shader.inputs.read,
            Ok(Err(error)) => error.inputs.read,
            Err(_) => Vec::new(),
        };
        files.push(self.file.clone());
        files
    }

    /// This job with more flags at the end.
    pub fn with(&self, flags: &[impl ToString]) -> Self {
        let flags = self
            .flags
            .iter()
            .cloned()
            .chain(flags.iter().map(ToString::to_string))
            .collect();
        Self {
            file: self.file.clone(),
            flags,
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.file.display(), self.flags.join(" "))
    }
}

/// Why a compiler gave no container.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// It reported these errors.
    Errors(String),
    /// It panicked, died or hung.
    Crash(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Errors(text) => write!(f, "the compiler refused the shader\n{text}"),
            Self::Crash(text) => write!(f, "the compiler crashed\n{text}"),
        }
    }
}

impl std::error::Error for Refusal {}

/// A compiler from HLSL to DXIL or SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compiler {
    /// The shaderc-rs that this program was built with, in this process.
    BuiltIn,
    /// DXC's library, in this process.
    Dxc,
    /// Another `dxcompiler` library, in this process.
    Library(PathBuf),
    /// A program that takes dxc's command line, and its first arguments.
    Command(Vec<String>),
}

impl std::str::FromStr for Compiler {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "built-in" => Ok(Self::BuiltIn),
            "DXC" => Ok(Self::Dxc),
            _ if text.ends_with(std::env::consts::DLL_SUFFIX) => Ok(Self::Library(text.into())),
            _ => shlex::split(text)
                .filter(|words| !words.is_empty())
                .map(Self::Command)
                .ok_or("not a command"),
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("shaderc-rs"),
            Self::Dxc => f.write_str("DXC"),
            Self::Library(path) => path.display().fmt(f),
            Self::Command(words) => f.write_str(&words.join(" ")),
        }
    }
}

impl Compiler {
    /// The container for `job`, or the compiler's refusal. The outer error means that it could not
    /// be asked.
    pub fn compile(&self, job: &Job, tools: &Tools) -> Result<Result<Vec<u8>, Refusal>> {
        match self {
            Self::BuiltIn => Ok(compile_in_process(job)),
            Self::Dxc => tools.dxc()?.compile(job),
            Self::Library(path) => tools.library(path)?.compile(job),
            Self::Command(words) => run_command(words, job, tools),
        }
    }
}

/// Makes a new compiler each time, so that, like DXC, it reads every file anew.
fn compile_in_process(job: &Job) -> Result<Vec<u8>, Refusal> {
    let job = shaderc_rs::Job::new(&job.file, &job.flags)
        .map_err(|error| Refusal::Errors(format!("error: {error}")))?;
    let compiled = shaderc_rs::Compiler::new().compile(&job);
    compiled
        .map(|shader| shader.container)
        .map_err(|error| Refusal::Errors(error.to_string()))
}

fn run_command(words: &[String], job: &Job, tools: &Tools) -> Result<Result<Vec<u8>, Refusal>> {
    const RUST_PANIC: i32 = 101;
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("shader.dxil");
    let log = folder.path().join("log");
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .arg(&job.file)
        .args(&job.flags)
        .arg("-Fo")
        .arg(&output);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(&log)?);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run `{}`", words[0]))?;
    // Shorter than the worker's own limit, so that a hung compiler is not left behind.
    let Some(status) = child.wait_timeout(tools.settings.time_limit.mul_f32(0.8))? else {
        child.kill()?;
        child.wait()?;
        return Ok(Err(Refusal::Crash("it ran past the time limit".to_owned())));
    };
    let messages = String::from_utf8_lossy(&std::fs::read(log)?)
        .trim()
        .to_owned();
    Ok(match status.code() {
        Some(0) => {
            Ok(std::fs::read(output).context("the compiler succeeded but wrote no container")?)
        }
        None | Some(RUST_PANIC) => Err(Refusal::Crash(
            format!("{messages}\n{status}").trim().to_owned(),
        )),
        Some(_) => Err(Refusal::Errors(messages)),
    })
}
