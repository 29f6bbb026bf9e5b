//! `run`: runs a compute shader, or `.test` files, on the CPU.

mod shader;
mod test;

use std::path::{Path, PathBuf};

use super::Outcome;
use crate::failure::{self, error};
use crate::simulate::{Trace, WAVE_SIZES};
use crate::store::OutputFile;

#[derive(clap::Args)]
pub struct Run {
    /// A compute shader, or any number of `.test` files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Lanes in a wave: 4, 8, 16, 32, 64 or 128. `all` runs at each, and compares the results
    /// [default: the allowed size nearest 32]
    #[arg(long, value_name = "N|all", value_parser = wave_size)]
    wave_size: Option<WaveSize>,
    /// Show the lanes that run each wave op, derivative and barrier, and draw them in a file
    #[arg(long, value_name = "FILE.svg", require_equals = true)]
    trace: Option<Option<PathBuf>>,
    /// The entry point
    #[arg(short = 'E', value_name = "NAME")]
    entry: Option<String>,
    /// The profile [default: cs_6_9]
    #[arg(short = 'T', value_name = "PROFILE")]
    profile: Option<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for includes in this folder too
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<String>,
    /// Any other dxc flags, such as -enable-16bit-types
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
    #[command(flatten)]
    resources: shader::Resources,
}

#[derive(Clone, Copy)]
enum WaveSize {
    Exactly(u32),
    All,
}

fn wave_size(text: &str) -> Result<WaveSize, &'static str> {
    match text.parse() {
        _ if text == "all" => Ok(WaveSize::All),
        Ok(lanes) if WAVE_SIZES.contains(&lanes) => Ok(WaveSize::Exactly(lanes)),
        _ => Err("a wave has 4, 8, 16, 32, 64 or 128 lanes"),
    }
}

impl Run {
    pub fn run(self) -> Outcome {
        if self.trace == Some(None)
            && let Some(picture) = self.files.iter().find(|path| has_extension(path, "svg"))
        {
            let name = picture.display();
            return Err(error(format!("to draw the trace, write --trace={name}")).into());
        }
        let shader = self.files.iter().find(|path| !is_test(path));
        match (shader, &self.files[..]) {
            (Some(shader), [_]) => self.run_shader(shader),
            (Some(shader), _) => {
                let name = shader.display();
                Err(error(format!(
                    "'{name}' is no test, and shaders are run one at a time"
                ))
                .into())
            }
            (None, _) if self.resources != shader::Resources::default() => {
                Err(error("a test has its own resources and groups, in its pipeline.yaml").into())
            }
            (None, _) => self.run_tests(),
        }
    }

    fn dxc_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for (flag, values) in [
            ("-E", self.entry.as_slice()),
            ("-T", self.profile.as_slice()),
            ("-D", &self.defines),
            ("-I", &self.include_folders),
        ] {
            flags.extend(values.iter().flat_map(|value| [flag.into(), value.clone()]));
        }
        flags.extend(self.flags.iter().cloned());
        flags
    }

    /// The file that `--trace` asks for, if it does.
    fn picture(&self, trace: &Trace) -> Option<OutputFile> {
        let path = self.trace.clone().flatten()?;
        Some(OutputFile::new(path, trace.picture()))
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn is_test(path: &Path) -> bool {
    has_extension(path, "test")
        || read(path).is_ok_and(|bytes| testcase::decode(&bytes).contains("RUN: %offloader"))
}

fn read(path: &Path) -> failure::Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| failure::unreadable(path, &cause))
}
