//! `bench`: compile times beside DXC's, on one thread and in one run.

use super::{Subject, geometric_mean};
use crate::compiler::{Compiler, Job};
use crate::corpus::{self, Expect};
use crate::spirv::{Rival, Screening};
use crate::tools::Tools;
use crate::{report, suite};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressIterator;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// Time compiles beside DXC's library with validation off, and SPIR-V beside Mesa (build with
/// --release)
#[derive(clap::Args)]
pub struct Bench {
    /// Lists of jobs (.jsonl), tests, or folders of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// From lists of jobs, take only real programs
    #[arg(long)]
    samples: bool,
    /// Compiles of each job, of which the fastest counts. A library gets one
    #[arg(long, value_name = "COUNT", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Jobs with the lowest ratios to name
    #[arg(long, value_name = "COUNT", default_value_t = 3)]
    show: usize,
    /// Also time all the jobs as one process, `PROGRAM build -j 1 --no-cache`
    #[arg(long, value_name = "PROGRAM")]
    batch: Option<PathBuf>,
    /// Draw each job's two times
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

struct NamedJob {
    name: String,
    job: Job,
}

/// Each compiler's best time for a job, in milliseconds.
struct Timing<'a> {
    named: &'a NamedJob,
    ours: f64,
    theirs: f64,
}

impl Timing<'_> {
    fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }
}

impl Bench {
    pub fn execute(self) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let mut jobs = self.jobs(folder.path())?;
        let pool = self.subject.pool(None, None)?;
        report::check_destinations(&Vec::from_iter(&self.chart), || self.inputs(&jobs))?;
        let count = jobs.len();
        let rival = Rival::of(&jobs.first().context("there are no jobs")?.job);
        ensure!(
            jobs.iter().all(|named| Rival::of(&named.job) == rival),
            "time one language at a time"
        );
        if rival == Rival::Mesa {
            let screenings: Vec<_> = jobs
                .iter()
                .map(|named| Screening(named.job.clone()))
                .collect();
            let mut survives = pool.map(&screenings)?.into_iter();
            jobs.retain(|_| survives.next() == Some(true));
        }

        let tools = Tools::new(pool.settings);
        let ours = |job: &Job| Ok(tools.compile(job)?.is_ok());
        let theirs = |job: &Job| rival.compile(job, &tools);
        let timings = if let Compiler::Library(path) = &self.subject.compiler {
            tools.library(path)?;
            tools.dxc()?;
            time_in_sequence(&jobs, ours, theirs)?
        } else {
            self.time_in_turns(&jobs, ours, theirs)?
        };
        ensure!(!timings.is_empty(), "no job is compiled by both compilers");
        let left_out = count - timings.len();
        println!(
            "{} jobs, and {left_out} left out that one compiler refuses",
            timings.len()
        );
        self.print(&timings, rival.name());
        if let Some(program) = &self.batch {
            let timed: Vec<_> = timings.iter().map(|timing| &timing.named.job).collect();
            let time = self.time_batch(program, &timed, folder.path())?;
            let theirs: f64 = timings.iter().map(|timing| timing.theirs).sum();
            println!(
                "as one batch: {time:.1} ms, and {} takes {:.1} times as long",
                rival.name(),
                theirs / time
            );
        }
        if let Some(path) = &self.chart {
            let points = timings.iter().map(|timing| [timing.ours, timing.theirs]);
            report::save(path, &report::chart(points, &self.subject.title()))?;
        }
        Ok(true)
    }

    fn time_in_turns<'a>(
        &self,
        jobs: &'a [NamedJob],
        ours: impl Fn(&Job) -> Result<bool>,
        theirs: impl Fn(&Job) -> Result<bool>,
    ) -> Result<Vec<Timing<'a>>> {
        let mut timings = Vec::new();
        for named in jobs.iter().progress() {
            if let Some(ours) = best_time(self.repeat, || ours(&named.job))?
                && let Some(theirs) = best_time(self.repeat, || theirs(&named.job))?
            {
                timings.push(Timing {
                    named,
                    ours,
                    theirs,
                });
            }
        }
        Ok(timings)
    }

    fn inputs(&self, jobs: &[NamedJob]) -> Vec<PathBuf> {
        let mut inputs = self.paths.clone();
        for named in jobs {
            inputs.extend(named.job.files());
            inputs.push(named.name.clone().into());
        }
        inputs
    }

    fn print(&self, timings: &[Timing], rival: &str) {
        println!(
            "{:<14}{:>10}{:>10}{:>10}{:>10}",
            "milliseconds", "total", "median", "90th", "slowest"
        );
        let ours = print_row(
            &self.subject.title(),
            timings.iter().map(|timing| timing.ours),
        );
        let theirs = print_row(rival, timings.iter().map(|timing| timing.theirs));
        let mean = geometric_mean(timings.iter().map(Timing::ratio));
        println!(
            "{rival} takes {:.1} times as long in total; the geometric mean over jobs is {mean:.1}",
            theirs / ours
        );
        let mut by_ratio: Vec<_> = timings.iter().collect();
        by_ratio.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        for timing in by_ratio.iter().take(self.show) {
            println!(
                "{:>6.1} ({:.3} ms) {}",
                timing.ratio(),
                timing.ours,
                timing.named.name
            );
        }
    }

    /// The best time in milliseconds of a whole process that compiles `jobs` and writes their
    /// containers.
    fn time_batch(&self, program: &Path, jobs: &[&Job], folder: &Path) -> Result<f64> {
        let mut manifest = String::new();
        for (index, job) in jobs.iter().enumerate() {
            // The manifest's paths are relative to its own folder.
            let absolute =
                |path: &Path| std::path::absolute(path).map(|path| path.display().to_string());
            let mut flags = job.with(&self.subject.flags).flags;
            for at in 1..flags.len() {
                if flags[at - 1] == "-I" {
                    flags[at] = absolute(flags[at].as_ref())?;
                }
            }
            let file = serde_json::json!(absolute(&job.file)?);
            let flags = serde_json::json!(flags);
            manifest += &format!(
                "[[shader]]\nfile = {file}\nargs = {flags}\noutput = \"out/{index}.dxil\"\n"
            );
        }
        let path = folder.join("shaders.toml");
        std::fs::write(&path, manifest)?;
        let mut best = f64::INFINITY;
        for _ in 0..self.repeat {
            _ = std::fs::remove_dir_all(folder.join("out"));
            let start = Instant::now();
            let run = Command::new(program)
                .arg("build")
                .arg(&path)
                .args(["-j", "1", "--no-cache"])
                .output();
            best = best.min(start.elapsed().as_secs_f64() * 1000.0);
            let run = run.with_context(|| format!("cannot run {}", program.display()))?;
            ensure!(
                run.status.success(),
                "the batch failed\n{}",
                String::from_utf8_lossy(&run.stderr)
            );
        }
        Ok(best)
    }

    fn jobs(&self, folder: &Path) -> Result<Vec<NamedJob>> {
        let (lists, tests): (Vec<_>, Vec<_>) = self.paths.iter().cloned().partition(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        });
        let target = self.subject.target();
        let mut jobs = Vec::new();
        for list in lists {
            let wanted = corpus::read(&list)?
                .into_iter()
                .filter(|job| job.expect == Expect::Ok && (job.sample || !self.samples));
            for listed in wanted {
                let job = target.aim(&listed.job());
                jobs.push(NamedJob {
                    name: job.to_string(),
                    job,
                });
            }
        }
        for (index, test) in suite::find(&tests)?.into_iter().enumerate() {
            let folder = folder.join(index.to_string());
            std::fs::create_dir(&folder)?;
            let case = testcase::Case::parse_for(&test.text, target.api())
                .with_context(|| test.name.clone())?;
            for job in suite::unpack(&case, &folder, &target)? {
                jobs.push(NamedJob {
                    name: test.name.clone(),
                    job,
                });
            }
        }
        Ok(jobs)
    }
}

/// Times each job once, and each compiler's jobs in a row, as an engine compiles them. A library
/// keeps a cache, which a second compile of the same job would flatter.
fn time_in_sequence(
    jobs: &[NamedJob],
    ours: impl Fn(&Job) -> Result<bool>,
    theirs: impl Fn(&Job) -> Result<bool>,
) -> Result<Vec<Timing<'_>>> {
    let mut our_times = Vec::new();
    for named in jobs {
        our_times.push(best_time(1, || ours(&named.job))?);
    }
    let mut timings = Vec::new();
    for (named, ours) in jobs.iter().zip(our_times).progress() {
        if let Some(ours) = ours
            && let Some(theirs) = best_time(1, || theirs(&named.job))?
        {
            timings.push(Timing {
                named,
                ours,
                theirs,
            });
        }
    }
    Ok(timings)
}

/// In milliseconds, reading the files included. `None` if `compile` says that it failed.
fn best_time(repeat: u32, compile: impl Fn() -> Result<bool>) -> Result<Option<f64>> {
    let mut best = f64::INFINITY;
    for _ in 0..repeat {
        let start = Instant::now();
        if !compile()? {
            return Ok(None);
        }
        best = best.min(start.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(Some(best))
}

/// Prints a compiler's row of the table, and gives its total.
fn print_row(compiler: &str, times: impl Iterator<Item = f64>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    let total = times.iter().sum();
    let [median, high, slowest] =
        [50, 90, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("{compiler:<14}{total:>10.1}{median:>10.3}{high:>10.3}{slowest:>10.3}");
    total
}
