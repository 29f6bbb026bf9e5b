//! Many jobs at once: what `shaderc-rs build` and build scripts share.

mod cache;
pub mod permutations;
mod stamps;
pub mod threads;

use std::path::PathBuf;

use self::cache::Cache;
pub use self::stamps::Stamps;
use crate::store::File;
use crate::{Compiler, Diagnostic, Inputs, Job, products};

/// One run over some jobs. It sees each source as it was when first read.
pub struct Batch {
    compiler: Compiler,
    stamps: Stamps,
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
    pub fn new(cache: Option<PathBuf>) -> Self {
        let compiler = Compiler::new();
        Self { stamps: Stamps::new(compiler.sources.clone()), compiler, cache: cache.map(Cache::new) }
    }

    #[cfg(feature = "cli")]
    pub fn stamps(&self) -> &Stamps {
        &self.stamps
    }

    pub fn make(&self, job: &Job) -> Made {
        let Some(cache) = &self.cache else { return self.compile(job) };
        let entry = cache.entry(job);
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
                let files = files.map_err(|problem| shader.diagnostics.push(Diagnostic::error(problem)));
                (files.ok(), shader.diagnostics, shader.inputs, shader.log)
            }
            Err(error) => (None, error.diagnostics, error.inputs, error.log),
        };
        Made { files, diagnostics, inputs, log, was_cached: false }
    }
}
