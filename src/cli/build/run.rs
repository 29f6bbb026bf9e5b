//! One pass over the jobs of a manifest: compiling, writing and reporting.
//!
//! Which files the build includes is known only after its last job. So a job whose output would
//! replace a file that might be a header waits until then.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::ProgressBar;

use super::manifest::Manifest;
use crate::batch::{Batch, threads};
use crate::cli::print_log;
use crate::cli::report::Reporter;
use crate::ledger::Ledger;
use crate::protect::{self, OutputFolders, Protected};
use crate::store::{self, OutputFile};
use crate::{Diagnostic, Location, failure};

#[derive(Default)]
pub struct Tally {
    pub compiled: usize,
    pub cached: usize,
    pub failed: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Compiled,
    Cached,
    Failed,
}

/// A job that is over but for its writing.
struct Finished {
    index: usize,
    fate: Fate,
    /// Only those whose contents change.
    files: Vec<OutputFile>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
struct Shared {
    tally: Tally,
    read: HashSet<PathBuf>,
    waiting: Vec<Finished>,
    ledger: Ledger<usize>,
}

pub struct Run<'a> {
    batch: &'a Batch,
    /// The manifest's, as the user named it.
    folder: &'a Path,
    pub bar: Option<ProgressBar>,
    shared: Mutex<Shared>,
}

impl<'a> Run<'a> {
    pub fn new(batch: &'a Batch, folder: &'a Path) -> Self {
        Self {
            batch,
            folder,
            bar: None,
            shared: Mutex::default(),
        }
    }

    pub fn all_jobs(&mut self, manifest: &Manifest, thread_count: usize) -> Tally {
        threads::share(manifest.job_count, thread_count, None, |index| {
            self.job(manifest, index);
            if let Some(bar) = &self.bar {
                bar.inc(1);
                if let failed @ 1.. = self.shared().tally.failed {
                    bar.set_message(format!("{failed} failed"));
                }
            }
        });
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }

        let mut waiting = std::mem::take(&mut self.shared().waiting);
        if !waiting.is_empty() {
            waiting.sort_by_key(|finished| finished.index);
            let protected = Protected::new(&self.shared().read);
            for finished in waiting {
                let permission =
                    protected.check(finished.files.iter().map(|file| &file.path), "this build");
                self.write(finished, permission);
            }
        }
        self.report_jobs(manifest);
        std::mem::take(&mut self.shared().tally)
    }

    /// Prints each diagnostic once, in the format of the first job that has it.
    fn report_jobs(&self, manifest: &Manifest) {
        let ledger = std::mem::take(&mut self.shared().ledger);
        let lines = ledger.close(|job| manifest.describe(job), |job| manifest.location(job));
        for (index, diagnostic) in lines {
            let format = manifest
                .job(index)
                .map(|job| job.arguments.diagnostic_format);
            self.report(Reporter(format.unwrap_or_default()), vec![diagnostic]);
        }
    }

    fn job(&self, manifest: &Manifest, index: usize) {
        let sources = self.batch.files();
        let job = match manifest.job(index) {
            Ok(job) => job,
            Err(error) => {
                let includes = sources.possible_includes(&manifest.source_file(index), &[]);
                let mut shared = self.shared();
                shared.read.extend(includes);
                shared.ledger.add(index, vec![*error]);
                shared.tally.failed += 1;
                return;
            }
        };
        let made = self.batch.make(&job);
        manifest.idle_axes(index).note(&job, &made, sources);
        print_log(&made.log);

        let fate = match made.files {
            Err(_) => Fate::Failed,
            Ok(_) if made.was_cached => Fate::Cached,
            Ok(_) => Fate::Compiled,
        };
        let mut read = made.inputs.read;
        if fate == Fate::Failed {
            read.extend(protect::unreached_includes(&job, sources));
        }
        self.shared().read.extend(read);

        let diagnostics = made.diagnostics;
        let reporter = Reporter(job.arguments.diagnostic_format);
        let mut files = made.files.unwrap_or_default();
        if let Some(path) = job.arguments.outputs.diagnostics {
            files.push(OutputFile::new(path, reporter.plain_text(&diagnostics)));
        }
        let finished = Finished {
            index,
            fate,
            files: store::changed(files),
            diagnostics,
        };
        if finished
            .files
            .iter()
            .any(|file| may_be_included(&file.path, &manifest.output_folders))
        {
            self.shared().waiting.push(finished);
        } else {
            self.write(finished, Ok(()));
        }
    }

    fn write(&self, finished: Finished, permission: failure::Result) {
        let Finished {
            index,
            mut fate,
            files,
            mut diagnostics,
        } = finished;
        if let Err(error) = permission.and_then(|()| store::write_all(&files)) {
            diagnostics.push(*error);
            fate = Fate::Failed;
        }
        let mut shared = self.shared();
        shared.ledger.add(index, diagnostics);
        let tally = &mut shared.tally;
        match fate {
            Fate::Compiled => tally.compiled += 1,
            Fate::Cached => tally.cached += 1,
            Fate::Failed => tally.failed += 1,
        }
    }

    pub fn report(&self, reporter: Reporter, mut diagnostics: Vec<Diagnostic>) {
        for diagnostic in &mut diagnostics {
            self.restore_folder(&mut diagnostic.location);
            for note in &mut diagnostic.notes {
                self.restore_folder(&mut note.location);
            }
        }
        reporter.print(&diagnostics);
    }

    /// Makes a path relative to where the command was typed. A name such as `<command line>` is
    /// none.
    fn restore_folder(&self, location: &mut Option<Location>) {
        if let Some(location) = location
            && !location.file.starts_with('<')
        {
            location.file = self.folder.join(&location.file).display().to_string();
        }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether there is a file at `path` that is no container, SPIR-V module or PDB file.
fn may_be_included(path: &Path, folders: &OutputFolders) -> bool {
    const BINARY_STARTS: [&[u8]; 3] = [b"DXBC", b"\x03\x02\x23\x07", b"Microsoft C/C++ MSF"];
    if folders.vacancy(path).is_some() {
        return false;
    }
    let path = protect::destination(path);
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    _ = std::fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    !BINARY_STARTS.iter().any(|magic| start.starts_with(magic))
}
