//! Many jobs at once: what `shaderc-rs build` and build scripts share.

mod cache;
pub mod idle_axes;
pub mod permutations;
pub mod stamps;
pub mod targets;
pub mod threads;

use std::path::PathBuf;

use midend::diagnostic::Reported;

use self::cache::DiskCache;
use self::stamps::Stamps;
use crate::path_cache::PathCache;
use crate::store::OutputFile;
use crate::{Compiler, Diagnostic, Inputs, Job, products};

/// One run over some jobs.
pub struct Batch {
    compiler: Compiler,
    /// Empty unless there is a cache, or they were asked for.
    pub stamps: Stamps,
    cache: Option<DiskCache>,
}

/// What became of a job.
pub struct Made {
    /// The outputs that its flags ask for, not yet written.
    pub files: Result<Vec<OutputFile>, Reported>,
    pub diagnostics: Vec<Diagnostic>,
    pub inputs: Inputs,
    pub log: String,
    pub was_cached: bool,
}

impl Batch {
    /// `cache` is the folder that keeps results from one run to the next.
    pub fn new(cache: Option<PathBuf>, wants_stamps: bool) -> Self {
        let stamps = Stamps::default();
        let files = if wants_stamps || cache.is_some() {
            PathCache::new(stamps.clone())
        } else {
            PathCache::default()
        };
        Self {
            compiler: Compiler::with_cache(files),
            stamps,
            cache: cache.map(DiskCache::new),
        }
    }

    /// The sources, each of which is read once in a run.
    pub fn files(&self) -> &PathCache {
        &self.compiler.files
    }

    pub fn make(&self, job: &Job) -> Made {
        let Some(cache) = &self.cache else {
            return self.compile(job);
        };
        let entry = cache.entry(job, job.language(self.files()));
        if let Some(made) = entry.load(&self.stamps) {
            return made;
        }
        let made = self.compile(job);
        entry.save(&made, &self.stamps);
        made
    }

    fn compile(&self, job: &Job) -> Made {
        match self.compiler.compile(job) {
            Ok(mut shader) => {
                let files = products::files(job, &shader).map_err(|error| {
                    shader.diagnostics.push(*error);
                    Reported
                });
                Made {
                    files,
                    diagnostics: shader.diagnostics,
                    inputs: shader.inputs,
                    log: shader.log,
                    was_cached: false,
                }
            }
            Err(error) => Made {
                files: Err(Reported),
                diagnostics: error.diagnostics,
                inputs: error.inputs,
                log: error.log,
                was_cached: false,
            },
        }
    }
}
