//! The compiler, and what it gives back.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use frontend::hlsl::SourceCache;

use crate::files::{Adapter, FileSystem};
use crate::reflection::Reflection;
use crate::stack::{Workers, has_large_stack};
use crate::{Diagnostic, Job, session};

/// Compiles jobs, on any number of threads at once.
///
/// It reads each source file once and keeps it, so call [`invalidate`](Self::invalidate) when one changes.
#[derive(Default)]
pub struct Compiler {
    pub(crate) sources: Arc<SourceCache>,
    workers: Workers,
}

impl Compiler {
    /// A compiler that reads sources from disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// A compiler that reads sources from `files`.
    pub fn with_files(files: impl FileSystem) -> Self {
        Self {
            sources: Arc::new(SourceCache::new(Adapter(files))),
            workers: Workers::default(),
        }
    }

    /// Compiles `job`. No file is written, whatever output flags it has.
    ///
    /// A fault in the compiler itself comes back as an error, not as a panic.
    pub fn compile(&self, job: &Job) -> Result<Shader, Error> {
        if has_large_stack() {
            return session::compile(job, &self.sources);
        }
        let job = job.clone();
        let sources = self.sources.clone();
        let outcome = self.workers.run(move || session::compile(&job, &sources));
        outcome.unwrap_or_else(|error| {
            Err(Error::new(format!(
                "cannot start a thread to compile on: {error}"
            )))
        })
    }

    /// Forgets the file at `path`, which has been changed, made or removed.
    pub fn invalidate(&self, path: impl AsRef<Path>) {
        self.sources.invalidate(path.as_ref());
    }

    /// Forgets every file.
    pub fn invalidate_all(&self) {
        self.sources.clear();
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").finish_non_exhaustive()
    }
}

/// The files that the result of a compilation depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// The source and every include.
    pub read: Vec<PathBuf>,
    /// Where an include was looked for in vain. Making one of these may change the result.
    pub missed: Vec<PathBuf>,
}

pub(crate) type LazyReflection = LazyLock<Reflection, Box<dyn FnOnce() -> Reflection + Send>>;

/// A job that compiled.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shader {
    /// The signed container, ready for Direct3D 12. Empty under `-P`.
    pub container: Vec<u8>,
    /// The hash by which graphics debuggers know it. Equal code has an equal hash.
    pub hash: [u8; 16],
    /// The listing under `-Fc` or [`Job::with_listing`], or the preprocessed source under `-P`.
    pub text: Option<String>,
    /// A container that holds only the root signature, if there is one.
    pub root_signature: Option<Vec<u8>>,
    /// Under `-Zi` or `-Zs`, the name by which a debugger looks for the PDB file, and its contents.
    pub debug_file: Option<(String, Vec<u8>)>,
    /// Warnings and remarks.
    pub diagnostics: Vec<Diagnostic>,
    /// What it depends on.
    pub inputs: Inputs,
    /// What `--print-after-all` and `--time-passes` ask for.
    pub log: String,
    /// What `-Fre` writes.
    pub(crate) reflection_parts: Option<Vec<u8>>,
    pub(crate) reflection: LazyReflection,
}

impl Shader {
    /// Its entry points, bindings and buffer layouts.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }
}

/// A job that did not compile. It prints as its diagnostics.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// At least one is an error.
    pub diagnostics: Vec<Diagnostic>,
    /// What the failure depends on.
    pub inputs: Inputs,
    /// As [`Shader::log`].
    pub log: String,
}

impl Error {
    pub(crate) fn new(message: String) -> Self {
        Self {
            diagnostics: vec![Diagnostic::error(message)],
            inputs: Inputs::default(),
            log: String::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .diagnostics
                .iter()
                .map(Diagnostic::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

/// As `Display`, because this is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
