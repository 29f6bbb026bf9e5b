//! What goes into a compilation, and what comes out.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backend::{dxil, spirv};
use midend::diagnostic::Reported;
use midend::interface::Interface;

use crate::diagnostic::{self, Diagnostic};
use crate::{Cache, Glslang, Includes, Observer, Options, Session, Unobserved};

/// The file to compile.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What diagnostics and debuggers call it. Includes are looked for beside it.
    pub name: &'a Path,
    /// Its contents. Without them, it is read like an include.
    pub bytes: Option<&'a [u8]>,
}

/// One source, with everything that compiling it may use.
pub struct Request<'a> {
    /// What to compile.
    pub source: Source<'a>,
    /// How.
    pub options: &'a Options,
    /// Supplies files.
    pub includes: &'a mut dyn Includes,
    /// Without this, GLSL is an error.
    pub glslang: Option<&'a dyn Glslang>,
    /// Hears of each step.
    pub observer: &'a dyn Observer,
}

impl<'a> Request<'a> {
    /// A request with no glslang and no observer.
    pub fn new(source: Source<'a>, options: &'a Options, includes: &'a mut dyn Includes) -> Self {
        Self {
            source,
            options,
            includes,
            glslang: None,
            observer: &Unobserved,
        }
    }
}

/// What each [`Goal`](crate::Goal) makes.
#[derive(Clone, Debug)]
pub enum Product {
    /// A shader or a library.
    Shader {
        /// The container, and all else that the back end writes.
        dxil: Box<dxil::Shader>,
        /// Its entry points and resources, which reflection describes.
        interface: Arc<Interface>,
    },
    /// A module for Vulkan, for `-spirv`.
    Spirv {
        /// Its words and its bindings.
        module: spirv::Shader,
        /// Its entry points and resources, which reflection describes.
        interface: Arc<Interface>,
    },
    /// A signed container that holds only a root signature.
    RootSignature(Vec<u8>),
    /// Preprocessed HLSL.
    Preprocessed(String),
    /// Nothing: the source is well formed.
    Checked,
}

/// All that comes of a [`Request`].
#[derive(Debug)]
pub struct Outputs {
    /// `Err` just if one of the diagnostics is an error.
    pub product: Result<Product, Reported>,
    /// As the `-W` flags want them.
    pub diagnostics: Vec<Diagnostic>,
    /// The source and every include.
    pub files_read: Vec<PathBuf>,
    /// Paths that were tried and do not exist. Creating one may change the result.
    pub paths_missed: Vec<PathBuf>,
    /// What `-print-after-all` asks for.
    pub log: String,
}

/// Compiles `request` on this thread. A fault of the compiler is an error, not a panic.
///
/// Walks recurse, so the deepest programs that the compiler admits need 256 MiB of stack.
pub fn compile<'a>(request: Request<'a>, cache: &'a Cache) -> Outputs {
    let name = request.source.name;
    let mut session = Session::new(request, cache);
    let outcome = catch_unwind(AssertUnwindSafe(|| session.run()));
    let mut diagnostics = session.take_diagnostics();
    let product = match outcome {
        Err(panic) => {
            diagnostics.push(internal_error(name, &*panic));
            Err(Reported)
        }
        Ok(_) if diagnostics.iter().any(diagnostic::is_error) => Err(Reported),
        Ok(product) => product,
    };
    Outputs {
        product,
        diagnostics,
        files_read: session.report.files_read,
        paths_missed: session.report.paths_missed,
        log: session.log,
    }
}

fn internal_error(source: &Path, panic: &dyn Any) -> Diagnostic {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let literal = panic.downcast_ref::<&str>().copied();
    let cause = formatted.or(literal).unwrap_or("a panic");
    diagnostic::error(format!(
        "internal error while compiling {}: {cause}",
        source.display()
    ))
}
