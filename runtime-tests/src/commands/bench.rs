//! `bench`: compile times beside DXC's, on one thread and in one run.

use super::{Subject, geometric_mean};
use crate::compiler::Job;
use crate::corpus::{self, Expect};
use crate::spirv::{Rival, Screening};
use crate::tools::Tools;
use crate::{report, suite};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressIterator;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// Time compiles beside DXC's library with validation off, and SPIR-V beside Mesa (build with --release)
#[derive(clap::Args)]
pub struct Bench {
    /// Lists of jobs (.jsonl), tests, or folders of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// From lists of jobs, take only real programs
    #[arg(long)]
    samples: bool,
    /// Compiles of each job, of which the fastest counts
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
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

impl Bench {
    pub fn execute(self) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let mut jobs = self.jobs(folder.path())?;
        let pool = self.subject.pool(None, None)?;
        let sources = jobs
            .iter()
            .flat_map(|(name, job)| job.files().into_iter().chain([name.into()]));
        report::check_destinations(&Vec::from_iter(&self.chart), || {
            sources.chain(self.paths.clone()).collect()
        })?;
        let count = jobs.len();
        let rival = Rival::of(&jobs.first().context("there are no jobs")?.1);
        ensure!(
            jobs.iter().all(|(_, job)| Rival::of(job) == rival),
            "time one language at a time"
        );
        if rival == Rival::Mesa {
            let mut survives = pool
                .map(
                    &jobs
                        .iter()
                        .map(|(_, job)| Screening(job.clone()))
                        .collect::<Vec<_>>(),
                )?
                .into_iter();
            jobs.retain(|_| survives.next() == Some(true));
        }
        let tools = Tools::new(pool.settings);
        let rival = rival.name();
        let mut timings = Vec::new();
        let mut timed_jobs = Vec::new();
        for (name, job) in jobs.iter().progress() {
            if let Some(times) = self.time(job, &tools)? {
                timings.push((times, name));
                timed_jobs.push(job);
            }
        }
        ensure!(!timings.is_empty(), "no job is compiled by both compilers");
        let left_out = count - timings.len();
        println!(
            "{} jobs, and {left_out} left out that one compiler refuses",
            timings.len()
        );
        println!(
            "{:<14}{:>10}{:>10}{:>10}{:>10}",
            "milliseconds", "total", "median", "90th", "slowest"
        );
        let mut totals = [0.0; 2];
        for (column, name) in [self.subject.title(), rival.to_owned()]
            .into_iter()
            .enumerate()
        {
            let mut times: Vec<f64> = timings.iter().map(|(times, _)| times[column]).collect();
            times.sort_by(f64::total_cmp);
            totals[column] = times.iter().sum();
            let [median, high, slowest] =
                [50, 90, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
            println!(
                "{name:<14}{:>10.1}{median:>10.3}{high:>10.3}{slowest:>10.3}",
                totals[column]
            );
        }
        let ratio = |[ours, theirs]: [f64; 2]| theirs / ours;
        let mean = geometric_mean(timings.iter().map(|(times, _)| ratio(*times)));
        println!(
            "{rival} takes {:.1} times as long in total; the geometric mean over jobs is {mean:.1}",
            ratio(totals)
        );
        timings.sort_by(|a, b| ratio(a.0).total_cmp(&ratio(b.0)));
        for (times, name) in timings.iter().take(self.show) {
            println!("{:>6.1} ({:.3} ms) {name}", ratio(*times), times[0]);
        }
        if let Some(program) = &self.batch {
            let time = self.time_batch(program, &timed_jobs, folder.path())?;
            println!(
                "as one batch: {time:.1} ms, and {rival} takes {:.1} times as long",
                totals[1] / time
            );
        }
        if let Some(path) = &self.chart {
            report::save(
                path,
                &report::chart(
                    timings.iter().map(|(times, _)| *times),
                    &self.subject.title(),
                ),
            )?;
        }
        Ok(true)
    }

    /// The best time in milliseconds of a whole process that compiles `jobs` and writes their containers.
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

    fn jobs(&self, folder: &Path) -> Result<Vec<(String, Job)>> {
        let (lists, tests): (Vec<_>, Vec<_>) = self.paths.iter().cloned().partition(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        });
        let mut jobs = Vec::new();
        for list in lists {
            let wanted = corpus::read(&list)?
                .into_iter()
                .filter(|job| job.expect == Expect::Ok && (job.sample || !self.samples));
            jobs.extend(wanted.map(|listed| (listed.job().to_string(), listed.job())));
        }
        for (index, test) in suite::find(&tests)?.into_iter().enumerate() {
            let folder = folder.join(index.to_string());
            std::fs::create_dir(&folder)?;
            let case = testcase::Case::parse(&test.text).with_context(|| test.name.clone())?;
            jobs.extend(
                suite::unpack(&case, &folder)?
                    .into_iter()
                    .map(|job| (test.name.clone(), job)),
            );
        }
        Ok(jobs)
    }

    /// Each compiler's best time in milliseconds, reading the files included, unless either refuses the job.
    fn time(&self, job: &Job, tools: &Tools) -> Result<Option<[f64; 2]>> {
        let compilers: [&dyn Fn() -> Result<bool>; 2] =
            [&|| Ok(tools.compile(job)?.is_ok()), &|| {
                Rival::of(job).compile(job, tools)
            }];
        let mut best = [f64::INFINITY; 2];
        for (compile, best) in compilers.into_iter().zip(&mut best) {
            for _ in 0..self.repeat {
                let start = Instant::now();
                if !compile()? {
                    return Ok(None);
                }
                *best = best.min(start.elapsed().as_secs_f64() * 1000.0);
            }
        }
        Ok(Some(best))
    }
}
