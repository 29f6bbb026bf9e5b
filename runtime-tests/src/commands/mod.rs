//! The command line.

mod bench;
mod compare;
mod corpus;
mod dumpbin;
mod forms;
mod fuzz;
mod kernels;
mod pack;
mod reflection;
mod reload;
mod reporting;
mod run;
mod survey;

use crate::compiler::Compiler;
use crate::corpus::{Check, Listed};
use crate::device::{Description, INTERPRETER};
use crate::differential::Trial;
use crate::disassembly::Disassembly;
use crate::forms::Inventory;
use crate::fuzz::Attempt;
use crate::pool::{self, Pool, Task};
use crate::reflection::Reflecting;
use crate::spirv::{DirectTrial, Screening};
use crate::suite::Test;
use crate::target::{SPIRV_FLAGS, Target};
use crate::tools::Settings;
use crate::twin::Twin;
use crate::{dxc::Dxc, gpu};
use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};
use reporting::Reporting;
use shaderc_rs::simulate::WAVE_SIZES;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

/// Checks that a shader compiler and a device keep wave semantics.
///
/// Microsoft's validator judges every container: name DXC's library in SHADERC_DXC_LIBRARY.
/// Khronos's judges every SPIR-V module: name spirv-val in SHADERC_SPIRV_VAL.
/// The exit status is 0 if all is well, 1 if a check failed, and 2 if the run could not be made.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Fuzz),
    Corpus(corpus::Corpus),
    Forms(forms::Forms),
    Dumpbin(dumpbin::Dumpbin),
    Reflection(reflection::Reflection),
    Compare(compare::Compare),
    Bench(bench::Bench),
    Reload(reload::Reload),
    Kernels(kernels::Kernels),
    Pack(pack::Pack),
    Report(survey::Survey),
    #[command(hide = true)]
    Worker {
        kind: String,
    },
}

impl Cli {
    /// Carries out the command, and says whether every check held.
    pub fn execute(self) -> Result<bool> {
        match self.command {
            None => self.run.execute(),
            Some(Command::Fuzz(command)) => command.execute(),
            Some(Command::Corpus(command)) => command.execute(),
            Some(Command::Forms(command)) => command.execute(),
            Some(Command::Dumpbin(command)) => command.execute(),
            Some(Command::Reflection(command)) => command.execute(),
            Some(Command::Compare(command)) => command.execute(),
            Some(Command::Bench(command)) => command.execute(),
            Some(Command::Reload(command)) => command.execute(),
            Some(Command::Kernels(command)) => command.execute(),
            Some(Command::Pack(command)) => command.execute(),
            Some(Command::Report(command)) => command.execute(),
            Some(Command::Worker { kind }) => serve(&kind).map(|()| true),
        }
    }
}

fn serve(kind: &str) -> Result<()> {
    match kind {
        Test::NAME => pool::serve::<Test>(),
        Attempt::NAME => pool::serve::<Attempt>(),
        Check::NAME => pool::serve::<Check>(),
        Inventory::NAME => pool::serve::<Inventory>(),
        Disassembly::NAME => pool::serve::<Disassembly>(),
        Reflecting::NAME => pool::serve::<Reflecting>(),
        Trial::NAME => pool::serve::<Trial>(),
        DirectTrial::NAME => pool::serve::<DirectTrial>(),
        Twin::NAME => pool::serve::<Twin>(),
        Screening::NAME => pool::serve::<Screening>(),
        _ => bail!("no task is called `{kind}`"),
    }
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// Some of the jobs of a corpus.
#[derive(Args)]
struct Selection {
    /// A file with one job a line: {"file": …, "args": […], "stage": "cs", "expect": "ok"}
    #[arg(value_name = "JOBS.jsonl")]
    list: PathBuf,
    /// Only these stages, separated by commas
    #[arg(long = "stage", value_name = "STAGE", value_delimiter = ',')]
    stages: Vec<String>,
    /// Only real programs
    #[arg(long)]
    samples: bool,
    /// Only files whose path contains this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    filter: String,
}

impl Selection {
    fn jobs(&self) -> Result<Vec<Listed>> {
        let mut jobs = crate::corpus::read(&self.list)?;
        jobs.retain(|job| {
            (self.stages.is_empty() || self.stages.contains(&job.stage))
                && (job.sample || !self.samples)
                && job.file.to_string_lossy().contains(&self.filter)
        });
        ensure!(
            !jobs.is_empty(),
            "no job of {} is selected",
            self.list.display()
        );
        Ok(jobs)
    }
}

/// The compiler under test, and how its work is shared out.
#[derive(Args)]
struct Subject {
    /// The compiler: `built-in` for shaderc-rs, `DXC` for Microsoft's library, the path of another
    /// dxcompiler library, or a command that takes dxc's flags
    #[arg(long, value_name = "COMMAND", default_value = "built-in")]
    compiler: Compiler,
    /// What it writes. A job or a test that has -spirv itself is always compiled as it says
    #[arg(long, value_enum, default_value_t = Output::Dxil)]
    target: Output,
    /// What `--target spirv` gives every compile besides -spirv, DXC's too
    #[arg(long, value_name = "FLAGS", default_value = SPIRV_FLAGS, allow_hyphen_values = true)]
    spirv_flags: String,
    /// Add a flag to every compile, such as --flag=-Od
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Have DXC compile these stages instead, such as `vs`, to check that the two link
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    dxc_for: Vec<String>,
    /// Have DXC turn the HLSL into SPIR-V, and give the compiler that
    #[arg(long)]
    through_spirv: bool,
    /// Fail a case that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    time_limit: u32,
    /// Cases to run at once [default: one a core]
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Output {
    Dxil,
    Spirv,
}

impl Subject {
    fn target(&self) -> Target {
        let flags = self.spirv_flags.split_whitespace().map(str::to_owned);
        match self.target {
            Output::Dxil => Target::Dxil,
            Output::Spirv => Target::Spirv(flags.collect()),
        }
    }

    /// For the commands that read containers.
    fn require_dxil(&self) -> Result<()> {
        ensure!(
            self.target == Output::Dxil,
            "`--target spirv` does not apply here"
        );
        Ok(())
    }

    /// Fails at once if the validator is missing, and not once for every case.
    fn pool(&self, adapter: Option<&str>, wave_size: Option<u32>) -> Result<Pool> {
        static NOTICE: Once = Once::new();
        if !Dxc::load()?.has_windows_validator() {
            NOTICE.call_once(|| {
                eprintln!("SKIPPED: the Windows validator, as SHADERC_WINDOWS_VALIDATOR is not set")
            });
        }
        let settings = Settings {
            compiler: self.compiler.clone(),
            target: self.target(),
            flags: self.flags.clone(),
            dxc_stages: self.dxc_for.clone(),
            through_spirv: self.through_spirv,
            adapter: adapter.map(str::to_owned),
            wave_size,
            time_limit: Duration::from_secs(self.time_limit.into()),
        };
        if self.target == Output::Spirv {
            ensure!(
                settings.runs_modules(),
                "SPIR-V goes straight to a Vulkan device: not to the interpreter or vkd3d, \
                 nor --through-spirv"
            );
            crate::spirv::check_validator()?;
        }
        let workers = match self.jobs {
            Some(jobs) => jobs.get(),
            None => std::thread::available_parallelism()?.get(),
        };
        Ok(Pool { settings, workers })
    }

    fn title(&self) -> String {
        let mut words = vec![self.compiler.to_string()];
        if self.target == Output::Spirv {
            words.push("-spirv".to_owned());
        }
        words.extend_from_slice(&self.flags);
        words.join(" ")
    }
}

/// Where shaders run.
#[derive(Args)]
struct Device {
    /// `interpreter`, `vkd3d`, `WARP`, or part of an adapter's name [default: a GPU if there is
    /// one, else lavapipe]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Wave sizes, separated by commas [default: all that the device offers]
    #[arg(long = "wave-size", value_name = "LANES", value_delimiter = ',')]
    wave_sizes: Vec<u32>,
}

impl Device {
    /// Prints what will run where, and gives the device's name and a pool for each wave size.
    fn pools(&self, subject: &Subject) -> Result<(String, Vec<Pool>)> {
        let adapter = self.adapter.as_deref();
        let Description {
            name,
            wave_sizes: offered,
        } = match adapter {
            Some(INTERPRETER) => {
                ensure!(
                    subject.compiler == Compiler::BuiltIn && !subject.through_spirv,
                    "the interpreter runs only the built-in compiler's code"
                );
                Description {
                    name: "shaderc-rs's interpreter".to_owned(),
                    wave_sizes: WAVE_SIZES.into(),
                }
            }
            _ => gpu::describe(adapter)?,
        };
        if let Some(size) = self.wave_sizes.iter().find(|size| !offered.contains(size)) {
            bail!("{name} cannot be asked for waves of {size} lanes, only for {offered:?}");
        }
        let sizes = if self.wave_sizes.is_empty() {
            &offered
        } else {
            &self.wave_sizes
        };
        let pools = match &sizes[..] {
            [] => vec![subject.pool(adapter, None)?],
            _ => sizes
                .iter()
                .map(|&size| subject.pool(adapter, Some(size)))
                .collect::<Result<_>>()?,
        };
        println!(
            "compiler: {}\ndevice: {name}\nwave sizes: {sizes:?}",
            subject.title()
        );
        Ok((name, pools))
    }
}
