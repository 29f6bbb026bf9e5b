//! `build`: every shader of a manifest.

mod manifest;
mod watch;

use std::collections::HashSet;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use xxhash_rust::xxh3::xxh3_128;

use self::manifest::Manifest;
use super::report::Reporter;
use super::{Outcome, print};
use crate::batch::{Batch, Made, threads};
use crate::{Diagnostic, Job, store};

#[derive(clap::Args)]
pub struct Build {
    /// The list of shaders. Paths in it are relative to it
    #[arg(default_value = "shaders.toml")]
    manifest: PathBuf,
    /// Shaders to compile at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Compile everything, and keep nothing for the next run
    #[arg(long)]
    no_cache: bool,
    /// Where results are kept [default: .shaderc-cache beside the manifest]
    #[arg(long, value_name = "FOLDER")]
    cache_dir: Option<PathBuf>,
    /// Build again whenever a source changes
    #[arg(long)]
    watch: bool,
}

impl Build {
    pub fn run(self) -> Outcome {
        let folder = self.manifest.parent().unwrap_or(Path::new(""));
        let cache = self.cache_dir.clone().unwrap_or_else(|| folder.join(".shaderc-cache"));
        let cache = std::path::absolute(cache).map_err(|error| format!("--cache-dir: {error}"))?;
        // From here on no path depends on where the command was typed, so neither does any output.
        std::env::set_current_dir(Path::new(".").join(folder)).map_err(|error| self.unreadable(&error))?;
        loop {
            let batch = Batch::new((!self.no_cache).then(|| cache.clone()), self.watch);
            let outcome = self.run_once(&batch, folder);
            if !self.watch {
                return outcome;
            }
            outcome
                .err()
                .into_iter()
                .for_each(|problem| Reporter::default().print(&[Diagnostic::error(problem)]));
            watch::wait_for_change(&batch.stamps.known());
        }
    }

    fn unreadable(&self, error: &std::io::Error) -> String {
        format!("cannot read the manifest '{}': {error}", self.manifest.display())
    }

    fn run_once(&self, batch: &Batch, folder: &Path) -> Outcome {
        let started = Instant::now();
        let name = Path::new(self.manifest.file_name().unwrap_or_default());
        let mut run = Run { batch, folder, bar: None, shown: Mutex::default() };

        let source = batch.compiler.sources.source(name).map_err(|error| self.unreadable(&error))?;
        let manifest = match Manifest::parse(source, &batch.compiler.sources) {
            Ok(manifest) => manifest,
            Err(error) => {
                run.report(Reporter::default(), vec![*error]);
                return Ok(false);
            }
        };

        run.bar = std::io::stderr().is_terminal().then(|| {
            let style =
                ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}").expect("the template is valid");
            ProgressBar::new(manifest.job_count as u64).with_style(style)
        });
        let counts = [const { AtomicUsize::new(0) }; 3];
        threads::for_each(
            manifest.job_count,
            self.jobs.map_or_else(threads::default_count, usize::from),
            None,
            |index| {
                counts[run.job(&manifest, index) as usize].fetch_add(1, Ordering::Relaxed);
                run.bar.iter().for_each(|bar| bar.inc(1));
            },
        );
        run.bar.iter().for_each(ProgressBar::finish_and_clear);

        let [compiled, cached, failed] = counts.map(AtomicUsize::into_inner);
        let seconds = started.elapsed().as_secs_f64();
        print(
            format!("{compiled} compiled, {cached} cached, {failed} failed in {seconds:.2} s\n").as_bytes(),
        )?;
        Ok(failed == 0)
    }
}

enum Fate {
    Compiled,
    Cached,
    Failed,
}

struct Run<'a> {
    batch: &'a Batch,
    /// The manifest's, as the user named it.
    folder: &'a Path,

    bar: Option<ProgressBar>,
    /// Digests of the diagnostics printed so far, since permutations tend to repeat them.
    shown: Mutex<HashSet<u128>>,
}

impl Run<'_> {
    fn job(&self, manifest: &Manifest, index: usize) -> Fate {
        let job = match manifest.job(index) {
            Ok(job) => job,
            Err(error) => {
                self.report(Reporter::default(), vec![*error]);
                return Fate::Failed;
            }
        };
        let Made { files, mut diagnostics, log, was_cached, .. } = self.batch.make(&job);

        eprint!("{log}");

        let fate = match Self::write(&job, files, &diagnostics) {
            Ok(true) if was_cached => Fate::Cached,
            Ok(true) => Fate::Compiled,
            failure => {
                diagnostics.extend(
                    failure.err().map(Diagnostic::error).into_iter().chain([manifest.failure(index)]),
                );
                Fate::Failed
            }
        };
        self.report(Reporter(job.outputs.format), diagnostics);
        fate
    }

    fn write(job: &Job, files: Option<Vec<store::File>>, diagnostics: &[Diagnostic]) -> Outcome {
        let succeeded = files.is_some();
        let log = job
            .outputs
            .diagnostics
            .clone()
            .map(|path| (path, Reporter(job.outputs.format).plain_text(diagnostics)));
        store::update(files.into_iter().flatten().chain(log).collect()).map(|()| succeeded)
    }

    fn report(&self, reporter: Reporter, mut diagnostics: Vec<Diagnostic>) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        diagnostics.retain(|diagnostic| shown.insert(xxh3_128(diagnostic.to_string().as_bytes())));
        for Diagnostic { location, notes, .. } in &mut diagnostics {
            let places =
                location.iter_mut().chain(notes.iter_mut().filter_map(|note| note.location.as_mut()));
            for place in places.filter(|place| !place.file.starts_with('<')) {
                place.file = self.folder.join(&place.file).display().to_string();
            }
        }
        match &self.bar {
            Some(bar) if !diagnostics.is_empty() => bar.suspend(|| reporter.print(&diagnostics)),
            _ => reporter.print(&diagnostics),
        }
    }
}
