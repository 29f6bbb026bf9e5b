//! The compiler, and what it gives back.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use shaderc_core::{Product, Request};
use xxhash_rust::xxh3::xxh3_128;

use crate::files::{FileSystem, UserFiles};
use crate::path_cache::PathCache;
use crate::reflection::{Reflection, view};
use crate::stack::{self, Workers};
use crate::stopwatch::Stopwatch;
use crate::{Diagnostic, Job, Target, excerpt, failure, validate};

/// Compiles jobs, on any number of threads at once.
///
/// It reads each source file once and keeps it, so call [`invalidate`](Self::invalidate) when one
/// changes.
#[derive(Default)]
pub struct Compiler {
    pub(crate) files: Arc<PathCache>,
    workers: Workers,
}

impl Compiler {
    /// A compiler that reads sources from disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// A compiler that reads sources from `files`.
    pub fn with_files(files: impl FileSystem) -> Self {
        Self::with_cache(PathCache::new(UserFiles(files)))
    }

    pub(crate) fn with_cache(files: PathCache) -> Self {
        Self {
            files: Arc::new(files),
            workers: Workers::default(),
        }
    }

    /// Compiles `job`. No file is written, whatever output flags it has.
    ///
    /// A fault in the compiler itself comes back as an error, not as a panic.
    pub fn compile(&self, job: &Job) -> Result<Shader, Error> {
        if stack::has_large_stack() {
            return compile_in_place(job, &self.files);
        }
        let job = job.clone();
        let files = self.files.clone();
        match self.workers.run(move || compile_in_place(&job, &files)) {
            Ok(outcome) => outcome,
            Err(cause) => Err(Error::new(*stack::no_thread(&cause))),
        }
    }

    /// Forgets the file at `path`, which has been changed, made or removed.
    pub fn invalidate(&self, path: impl AsRef<Path>) {
        self.files.invalidate(path.as_ref());
    }

    /// Forgets every file.
    pub fn invalidate_all(&self) {
        self.files.clear();
    }
}

/// Runs `job` on this thread, which must have a large stack.
fn compile_in_place(job: &Job, files: &PathCache) -> Result<Shader, Error> {
    let stopwatch = Stopwatch::default();
    let mut includes = files;
    let request = Request {
        observer: stopwatch.observer(job.arguments.times_passes),
        ..job.request(&mut includes)
    };
    let outputs = shaderc_core::compile(request, &files.contents);
    let mut diagnostics = outputs.diagnostics;
    let mut inputs = Inputs {
        read: outputs.files_read,
        missed: outputs.paths_missed,
    };
    let log = outputs.log + &stopwatch.into_log();

    if let Ok(mut product) = outputs.product {
        match finish_container(job, files, &mut product, &mut inputs) {
            Ok(()) => {
                return Ok(Shader {
                    diagnostics,
                    inputs,
                    log,
                    ..Shader::new(product, job)
                });
            }
            Err(error) => diagnostics.push(*error),
        }
    }
    Err(Error {
        diagnostics,
        inputs,
        log,
        is_of_build: false,
    })
}

/// Obeys the flags that edit a container, and `--validate`.
fn finish_container(
    job: &Job,
    files: &PathCache,
    product: &mut Product,
    inputs: &mut Inputs,
) -> failure::Result {
    if let Product::Shader { dxil, .. } = product {
        let read = |path: &Path| {
            let data = files.bytes(path).map_err(|cause| {
                inputs.missed.push(path.to_owned());
                failure::unreadable(path, &cause)
            })?;
            inputs.read.push(path.to_owned());
            Ok(data)
        };
        shaderc_core::edit::finish_shader(dxil, &job.arguments, read)?;
    }
    if !job.arguments.validates {
        return Ok(());
    }
    match product {
        Product::Shader { dxil, .. } => validate::check(&dxil.container),
        Product::RootSignature(container) => validate::check(container),
        Product::Spirv { .. } | Product::Preprocessed(_) | Product::Checked => Ok(()),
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

type LazyReflection = LazyLock<Reflection, Box<dyn FnOnce() -> Reflection + Send>>;

/// A job that compiled.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shader {
    /// What kind of code it is.
    pub target: Target,
    /// What `-Fo` writes: the signed container for Direct3D 12, or the bytes of a SPIR-V module.
    /// Empty under `-P` and `-fsyntax-only`.
    pub container: Vec<u8>,
    /// A SPIR-V module again, as the words that Vulkan takes.
    pub spirv: Option<Vec<u32>>,
    /// Equal code has an equal hash. Graphics debuggers know DXIL by it. For SPIR-V it covers the
    /// whole module, with any debug information.
    pub hash: [u8; 16],
    /// The listing under `-Fc` or [`Job::with_listing`], or the preprocessed source under `-P`.
    pub text: Option<String>,
    /// A container that holds only the root signature, if there is one.
    pub root_signature: Option<Vec<u8>>,
    /// For DXIL under `-Zi` or `-Zs`, the name by which a debugger looks for the PDB file, and its
    /// contents.
    pub debug_file: Option<(String, Vec<u8>)>,
    /// Warnings and remarks.
    pub diagnostics: Vec<Diagnostic>,
    /// What it depends on.
    pub inputs: Inputs,
    /// What `--print-after-all` and `--time-passes` ask for.
    pub log: String,
    /// What `-Fre` writes.
    pub(crate) reflection_parts: Option<Vec<u8>>,
    reflection: LazyReflection,
}

impl Shader {
    fn new(product: Product, job: &Job) -> Self {
        let empty = Self {
            target: job.target(),
            container: Vec::new(),
            spirv: None,
            hash: [0; 16],
            text: None,
            root_signature: None,
            debug_file: None,
            diagnostics: Vec::new(),
            inputs: Inputs::default(),
            log: String::new(),
            reflection_parts: None,
            reflection: LazyLock::new(Box::new(Reflection::default)),
        };
        match product {
            Product::Checked => empty,
            Product::Preprocessed(text) => Self {
                text: Some(text),
                ..empty
            },
            Product::RootSignature(container) => Self {
                root_signature: Some(container.clone()),
                container,
                ..empty
            },
            Product::Spirv {
                mut module,
                interface,
            } => {
                let container = module.bytes();
                let text = job.arguments.options.dxil.listing.then(|| module.listing());

                let words = std::mem::take(&mut module.words);
                let reflect = move || {
                    view::reflection(backend::reflection::declared_in_spirv(&interface, &module))
                };
                Self {
                    hash: xxh3_128(&container).to_le_bytes(),
                    container,
                    spirv: Some(words),
                    text,
                    reflection: LazyLock::new(Box::new(reflect)),
                    ..empty
                }
            }
            Product::Shader { dxil, interface } => {
                let dxil = *dxil;
                let reflect = move || {
                    view::reflection(backend::reflection::declared(
                        &interface,
                        &dxil.bindings,
                        &dxil.starts,
                    ))
                };
                Self {
                    container: dxil.container,
                    hash: dxil.hash,
                    text: dxil.listing,
                    root_signature: dxil.root_signature,
                    debug_file: dxil.debug_file,
                    reflection_parts: dxil.reflection,
                    reflection: LazyLock::new(Box::new(reflect)),
                    ..empty
                }
            }
        }
    }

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
    /// A build script ends with this error, so there it prints with its lines of source.
    is_of_build: bool,
}

impl Error {
    pub(crate) fn new(error: Diagnostic) -> Self {
        Self::of_all(vec![error], Inputs::default())
    }

    pub(crate) fn of_all(diagnostics: Vec<Diagnostic>, inputs: Inputs) -> Self {
        Self {
            diagnostics,
            inputs,
            log: String::new(),
            is_of_build: false,
        }
    }

    pub(crate) fn of_build(diagnostics: Vec<Diagnostic>, inputs: Inputs) -> Self {
        Self {
            is_of_build: true,
            ..Self::of_all(diagnostics, inputs)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_of_build {
            // `main` puts a word ahead of the first line, which would hide a place from editors.
            let text: String = self.diagnostics.iter().map(excerpt::plain_text).collect();
            return write!(f, "the shaders cannot be built\n{}", text.trim_end());
        }
        let texts: Vec<_> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&texts.join("\n"))
    }
}

/// As `Display`, because this is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
