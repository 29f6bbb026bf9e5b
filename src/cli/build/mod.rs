//! `build`: every shader of a manifest.

mod manifest;
mod run;
mod watch;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use self::manifest::Manifest;
use self::run::{Run, Tally};
use super::report::Reporter;
use super::{Outcome, print};
use crate::batch::{Batch, threads};
use crate::{Diagnostic, Severity, language};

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
        let cache = std::path::absolute(cache).map_err(|error| format!("--cache-dir: {error}"))?;
        // A relative path to glslang is relative to where the command was typed.
        language::glslang();
        // From here on no path depends on where the command was typed, so neither does any output.
        std::env::set_current_dir(Path::new(".").join(folder))
            .map_err(|error| self.unreadable(&error))?;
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
        format!(
            "cannot read the manifest '{}': {error}",
            self.manifest.display()
        )
    }

    fn run_once(&self, batch: &Batch, folder: &Path) -> Outcome {
        let started = Instant::now();
        let name = Path::new(self.manifest.file_name().unwrap_or_default());
        let mut run = Run::new(batch, folder);

        let source = batch
            .compiler
            .sources
            .source(name)
            .map_err(|error| self.unreadable(&error))?;
        let manifest = match Manifest::parse(source, &batch.compiler.sources) {
            Ok(manifest) => manifest,
            Err(error) => {
                run.report(Reporter::default(), vec![*error]);
                return Ok(false);
            }
        };

        run.bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
                .expect("the template is valid");
            ProgressBar::new(manifest.job_count as u64).with_style(style)
        });
        let thread_count = self.jobs.map_or_else(threads::default_count, usize::from);
        let Tally {
            compiled,
            cached,
            failed,
        } = run.all_jobs(&manifest, thread_count);
        let warnings = manifest.axis_warnings();
        let axes_pass = warnings
            .iter()
            .all(|warning| warning.severity != Severity::Error);
        run.report(Reporter::default(), warnings);

        let seconds = started.elapsed().as_secs_f64();
        print(
            format!("{compiled} compiled, {cached} cached, {failed} failed in {seconds:.2} s\n")
                .as_bytes(),
        )?;
        Ok(failed == 0 && axes_pass)
    }
}
