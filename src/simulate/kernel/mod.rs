//! A plain compute shader, with resources that are found by their names.

mod compare;
mod dispatch;
mod layout;
mod number;
mod outputs;
mod png;
mod resource;
mod text;

use std::fmt;
use std::path::PathBuf;

use midend::diagnostic::{self as spanned, Reported};
use midend::interface::{Properties, ResourceType, Stage};
use midend::interpret::WAVE_SIZES;
use midend::ir::{Cfg, Module};
use midend::source::SourceMap;
use shaderc_core::{Goal, Session, Warnings, diagnostic};

#[cfg(feature = "cli")]
pub use self::compare::wave_sizes;
pub use self::dispatch::Dispatch;
pub use self::number::{Number, Primitive};
pub use self::outputs::Outputs;
pub use self::resource::Words;
use crate::path_cache::PathCache;
use crate::reflection::{Binding, Reflection, view};
use crate::{Compiler, Diagnostic, Error, Inputs, Job, Target, stack};

/// It has every feature.
const PROFILE: [&str; 2] = ["-T", "cs_6_9"];

/// A compute shader that is ready to run on the CPU.
pub struct Kernel {
    /// With no optimisation, so that it reads and writes what the source does.
    module: Module<Cfg>,
    container: Vec<u8>,
    reflection: Reflection,
    /// For each of the reflection's bindings.
    types: Vec<ResourceType>,
    sources: SourceMap,
    policy: Warnings,
    /// The compiler's warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What it depends on.
    pub inputs: Inputs,
}

impl Kernel {
    /// Compiles the compute shader in `file`.
    pub fn new(file: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::with_flags(file, PROFILE)
    }

    /// Likewise with dxc's flags, such as `["-E", "Blur", "-DRADIUS=3"]`. It needs no `-T`.
    pub fn with_flags(
        file: impl Into<PathBuf>,
        flags: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let mut words = Vec::from(PROFILE.map(str::to_owned));
        words.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
        let job = Job::new(file, words).map_err(|refusal| failure(refusal.to_string()))?;
        Self::compile(&Compiler::new(), &job)
    }

    /// Compiles `job` from the files that `compiler` sees, which may be in memory.
    pub fn compile(compiler: &Compiler, job: &Job) -> Result<Self, Error> {
        let mut job = job.clone();
        if job.target() == Target::Spirv {
            return Err(failure(super::bind::ONLY_DXIL));
        }
        let options = &mut job.arguments.options;
        if options.goal != Goal::Shader || options.hlsl.profile.stage != Stage::Compute {
            return Err(failure("only a compute shader can be run"));
        }
        options.passes.optimize = false;
        options.hlsl.marks_steps = false;
        let files = &compiler.files;
        on_large_stack(|| Self::compile_in_place(&job, files))
    }

    fn compile_in_place(job: &Job, files: &PathCache) -> Result<Self, Error> {
        let mut includes = files;
        let mut session = Session::new(job.request(&mut includes), &files.contents);
        let compiled = session.front_end().and_then(|lowered| {
            let module = session.passes(lowered)?;
            Ok((session.back_end(&module)?, module))
        });
        let diagnostics = session.take_diagnostics();
        let inputs = Inputs {
            read: session.report.files_read,
            missed: session.report.paths_missed,
        };
        let (dxil, mut module) = match compiled {
            Ok(compiled) if !diagnostics.iter().any(diagnostic::is_error) => compiled,
            Ok(_) | Err(Reported) => return Err(Error::of_all(diagnostics, inputs)),
        };
        let interface = &mut module.interface;
        let declared = backend::reflection::declared(interface, &dxil.bindings, &dxil.starts);
        super::bind::assign_registers(interface, &dxil.bindings);
        let resources = dxil.bindings.iter().map(|binding| binding.resource);
        Ok(Self {
            types: resources.map(|id| interface.resources[id].ty).collect(),
            module,
            container: dxil.container,
            reflection: view::reflection(declared),
            sources: session.report.sources,
            policy: job.arguments.options.warnings.clone(),
            diagnostics,
            inputs,
        })
    }

    /// Starts to describe a run, in which every resource holds zeros.
    pub fn dispatch(&self) -> Dispatch<'_> {
        Dispatch::new(self)
    }

    /// Its resources and their layouts.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// Those from 4 to 128 that its `WaveSize` attribute allows.
    pub fn wave_sizes(&self) -> Vec<u32> {
        let allowed = match self.module.interface.entries[0].properties {
            Properties::Compute {
                wave_size: Some(size),
                ..
            } => size.min..=size.max.max(size.min),
            _ => 0..=u32::MAX,
        };
        let sizes = WAVE_SIZES.into_iter();
        sizes.filter(|size| allowed.contains(size)).collect()
    }

    fn threads(&self) -> [u32; 3] {
        let threads = self.module.interface.entries[0].threads();
        threads.expect("it is a compute shader")
    }

    fn bindings(&self) -> impl Iterator<Item = (&Binding, ResourceType)> {
        let types = self.types.iter().copied();
        self.reflection.bindings.iter().zip(types)
    }

    /// What a run has found, as the `-W` flags want it.
    fn locate(&self, found: Vec<spanned::Diagnostic>) -> Vec<Diagnostic> {
        self.policy.apply(found, &self.sources)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").finish_non_exhaustive()
    }
}

/// An error that has no place.
fn failure(message: impl Into<String>) -> Error {
    Error::new(diagnostic::error(message))
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    stack::try_on_compiler_stack(work).map_err(|cause| Error::new(*stack::no_thread(&cause)))?
}
