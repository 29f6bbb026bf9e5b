//! Many jobs at once: what `shaderc-rs build` and build scripts share.

mod cache;
pub mod idle_axes;
pub mod permutations;
pub mod stamps;
pub mod threads;

use std::path::PathBuf;

use frontend::hlsl::SourceCache;

use self::cache::Cache;
use self::stamps::Stamps;
use crate::language::Language;
use crate::store::File;
use crate::{Compiler, Diagnostic, Inputs, Job, products};

/// One run over some jobs.
pub struct Batch {
    pub compiler: Compiler,
    /// Empty unless there is a cache, or they were asked for.
    pub stamps: Stamps,
    cache: Option<Cache>,
}

/// What became of a job.
pub struct Made {
    /// The outputs that its flags ask for, not yet written. `None` if it failed.
    pub files: Option<Vec<File>>,
    pub diagnostics: Vec<Diagnostic>,
    pub inputs: Inputs,
    pub log: String,
    pub was_cached: bool,
}

impl Batch {
    /// `cache` is the folder that keeps results from one run to the next.
    pub fn new(cache: Option<PathBuf>, wants_stamps: bool) -> Self {
        let mut compiler = Compiler::new();
        let stamps = Stamps::default();
        if wants_stamps || cache.is_some() {
            compiler.sources = SourceCache::new(stamps.clone()).into();
        }
        Self {
            compiler,
            stamps,
            cache: cache.map(Cache::new),
        }
    }

    pub fn make(&self, job: &Job) -> Made {
        let Some(cache) = &self.cache else {
            return self.compile(job);
        };
        let entry = cache.entry(job, Language::of(job, &self.compiler.sources));
        entry.load(&self.stamps).unwrap_or_else(|| {
            let made = self.compile(job);
            entry.save(&made, &self.stamps);
            made
        })
    }

    fn compile(&self, job: &Job) -> Made {
        let (files, diagnostics, inputs, log) = match self.compiler.compile(job) {
            Ok(mut shader) => {
                let files = products::files(job, &shader);
                let files =
                    files.map_err(|problem| shader.diagnostics.push(Diagnostic::error(problem)));
                (files.ok(), shader.diagnostics, shader.inputs, shader.log)
            }
            Err(error) => (None, error.diagnostics, error.inputs, error.log),
        };
        Made {
            files,
            diagnostics,
            inputs,
            log,
            was_cached: false,
        }
    }
}
