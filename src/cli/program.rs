//! The input of the commands that show the midend at work: LLVM text, the text of a tree, or a
//! shader with its flags.

use std::path::{Path, PathBuf};

use midend::diagnostic::{self as spanned, Reported};
use midend::ir::{Cfg, Module};
use midend::pipeline::{Options, Report, Runner};
use midend::source::{SourceMap, Span};
use shaderc_core::{Session, diagnostic};

use super::report::Reporter;
use super::{Outcome, print, print_log};
use crate::Job;
use crate::failure::{self, error};
use crate::path_cache::PathCache;
use crate::protect::Protected;
use crate::stopwatch::Stopwatch;
use crate::store::{self, OutputFile};

/// What a front end has read.
pub enum Code {
    /// LLVM text.
    Flat(Module<Cfg>),
    /// A shader, which has yet to go through the required passes.
    Shader(Module),
    /// A tree as it was written, so no pass is owed.
    Tree(Module),
}

/// Code, and what is known about it.
pub struct Program {
    pub code: Code,
    pub context: Context,
}

/// All of a [`Program`] but its code.
pub struct Context {
    pub sources: SourceMap,
    pub options: Options,
    pub times_passes: bool,
    inputs: Vec<PathBuf>,
}

pub fn is_llvm_text(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ll")
}

fn is_tree_text(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "tree")
}

impl Program {
    /// Reads the file at `path`, which is a shader if there are `flags`.
    pub fn read(path: &Path, flags: &[String]) -> Outcome<Self> {
        match flags {
            [] => Ok(Self::read_text(path)?),
            [flag, ..] if is_llvm_text(path) || is_tree_text(path) => {
                let message = format!("'{flag}' is for shaders, and {} is IR", path.display());
                Err(error(message).into())
            }
            _ => Self::read_shader(path, flags),
        }
    }

    fn read_shader(path: &Path, flags: &[String]) -> Outcome<Self> {
        let job = Job::new(path, flags).map_err(|refusal| error(refusal.to_string()))?;
        let files = PathCache::default();
        let mut includes = &files;
        let mut session = Session::new(job.request(&mut includes), &files.contents);
        let lowered = session.front_end();
        Reporter::default().print(&session.take_diagnostics());
        let lowered = lowered?;
        let mut inputs = session.report.files_read;
        inputs.extend(job.arguments.named_inputs().cloned());
        let context = Context {
            sources: session.report.sources,
            options: lowered.passes,
            times_passes: job.arguments.times_passes,
            inputs,
        };
        Ok(Self {
            code: Code::Shader(lowered.module),
            context,
        })
    }

    fn read_text(path: &Path) -> failure::Result<Self> {
        let file = PathCache::default()
            .file(path)
            .map_err(|cause| failure::unreadable(path, &cause))?;
        let text = &file.source.text;
        let mut sources = SourceMap::default();
        let base = sources
            .add_file(file.source.clone(), Span::NONE)
            .expect("a map has room for any one file");
        let mut options = Options::default();
        let code = if is_tree_text(path) {
            // Nothing has checked a tree that was read.
            options.verify_each = true;
            midend::ir::parse(text, base).map(Code::Tree)
        } else {
            frontend::llvm::read(text, base).map(Code::Flat)
        };
        let code = code.map_err(|mut error| {
            if !is_llvm_text(path) && !is_tree_text(path) {
                let hint =
                    "this was read as LLVM text; a shader needs its profile, such as -T cs_6_6";
                error.notes.push((Span::NONE, hint.into()));
            }
            diagnostic::locate(*error, &sources)
        })?;
        let context = Context {
            sources,
            options,
            times_passes: false,
            inputs: vec![path.to_owned()],
        };
        Ok(Self { code, context })
    }
}

impl Context {
    /// Writes `text` to the file that `-o` named, or else to standard output.
    pub fn write_or_print(&self, output: Option<PathBuf>, text: String) -> failure::Result {
        match output {
            Some(path) if path.as_os_str() != "-" => {
                Protected::new(&self.inputs).check([&path], "this command")?;
                store::write_all(&[OutputFile::new(path, text)])
            }
            _ => print(text.as_bytes()),
        }
    }

    /// Hands `code` to `work` as a tree, and prints what the passes say.
    pub fn run_passes<T>(
        &self,
        code: Code,
        work: impl FnOnce(Runner) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let mut report = Report::default();
        let stopwatch = Stopwatch::default();
        let runner = match code {
            Code::Flat(module) => Runner::structurize(module, &self.options, &mut report),
            Code::Shader(module) | Code::Tree(module) => {
                Runner::new(module, &self.options, &mut report)
            }
        };
        let observer = stopwatch.observer(self.times_passes);
        let result = runner.and_then(|runner| work(runner.observed_by(observer)));
        print_log(&report.log);
        print_log(&stopwatch.into_log());
        let locate = |found: spanned::Diagnostic| diagnostic::locate(found, &self.sources);
        let diagnostics: Vec<_> = report.diagnostics.into_iter().map(locate).collect();
        Reporter::default().print(&diagnostics);
        result
    }
}
