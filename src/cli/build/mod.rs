//! `build`: every shader of a manifest.

mod manifest;
mod run;
mod watch;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use midend::diagnostic::Reported;
use shaderc_core::diagnostic::is_error;

pub(super) use self::manifest::Manifest;
use self::run::Run;
use super::report::Reporter;
use super::{Outcome, print};
use crate::batch::{Batch, threads};
use crate::failure::error;
use crate::{Diagnostic, glslang};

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
        let cache = self
            .cache_dir
            .clone()
            .unwrap_or_else(|| folder.join(".shaderc-cache"));
        let cache =
            std::path::absolute(cache).map_err(|cause| error(format!("--cache-dir: {cause}")))?;
        // A relative path to glslang is relative to where the command was typed.
        glslang::path();
        // From here on no path depends on where the command was typed, so neither does any output.
        std::env::set_current_dir(Path::new(".").join(folder))
            .map_err(|error| self.unreadable(&error))?;
        loop {
            let batch = Batch::new((!self.no_cache).then(|| cache.clone()), self.watch);
            let outcome = self.run_once(&batch, folder);
            if !self.watch {
                return outcome;
            }
            _ = Reporter::default().conclude(outcome);
            watch::wait_for_change(&batch.stamps.known());
        }
    }

    fn unreadable(&self, cause: &std::io::Error) -> Box<Diagnostic> {
        let name = self.manifest.display();
        error(format!("cannot read the manifest '{name}': {cause}"))
    }

    fn run_once(&self, batch: &Batch, folder: &Path) -> Outcome {
        let started = Instant::now();
        let name = Path::new(self.manifest.file_name().unwrap_or_default());
        let file = batch
            .files()
            .file(name)
            .map_err(|cause| self.unreadable(&cause))?;
        let mut run = Run::new(batch, folder);
        let manifest = match Manifest::parse(file.source.clone(), batch.files()) {
            Ok(manifest) => manifest,
            Err(error) => {
                run.report(Reporter::default(), vec![*error]);
                return Err(Reported.into());
            }
        };

        if std::io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta} {msg}")
                .expect("the template is valid");
            run.bar = Some(ProgressBar::new(manifest.job_count as u64).with_style(style));
        }
        let thread_count = self.jobs.map_or_else(threads::default_count, usize::from);
        let tally = run.all_jobs(&manifest, thread_count);
        let axis_warnings = manifest.axis_warnings();
        let has_failed = tally.failed > 0 || axis_warnings.iter().any(is_error);
        run.report(Reporter::default(), axis_warnings);

        let seconds = started.elapsed().as_secs_f64();
        let summary = format!(
            "{} compiled, {} cached, {} failed in {seconds:.2} s\n",
            tally.compiled, tally.cached, tally.failed
        );
        print(summary.as_bytes())?;
        if has_failed {
            Err(Reported.into())
        } else {
            Ok(())
        }
    }
}
