//! The input of the commands that show the midend at work: LLVM text, the text of a tree, or a shader with its flags.

use std::path::{Path, PathBuf};

use frontend::hlsl::SourceCache;
use midend::diagnostic::Reported;
use midend::ir::{Cfg, Module};
use midend::pipeline::{Options, Report, Runner};
use midend::source::{SourceMap, Span};

use super::report::Reporter;
use super::{Outcome, print, print_log};
use crate::protect::Protected;
use crate::session::Session;
use crate::{Diagnostic, Job};

enum Code {
    Flat(Module<Cfg>),
    Shader(Module),
    /// As it was written, so no pass is owed.
    Tree(Module),
}

/// What a front end has read.
pub struct Program {
    code: Option<Code>,
    pub sources: SourceMap,
    pub options: Options,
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
    /// Reads the file at `path`. Gives `None` once its errors are reported.
    pub fn read(path: &Path, flags: &[String]) -> Result<Option<Self>, String> {
        if is_llvm_text(path) || is_tree_text(path) || flags.is_empty() {
            return match flags {
                [] => Self::read_text(path),
                [flag, ..] => Err(format!(
                    "'{flag}' is for shaders, and {} is IR",
                    path.display()
                )),
            };
        }
        let job = Job::new(path, flags).map_err(|error| error.to_string())?;
        let files = SourceCache::default();
        let mut session = Session::new(&job, &files);
        let module = session.front_end();
        Reporter::default().print(&session.take_diagnostics());
        let options = session.pass_options();
        let inputs = job
            .named_inputs()
            .cloned()
            .chain(session.report.files_read)
            .collect();
        let sources = session.report.sources;
        Ok(module.map(|module| Self {
            code: Some(Code::Shader(module)),
            sources,
            options,
            inputs,
        }))
    }

    fn read_text(path: &Path) -> Result<Option<Self>, String> {
        let failure =
            |cause: &dyn std::fmt::Display| format!("cannot read '{}': {cause}", path.display());
        let file = SourceCache::default()
            .source(path)
            .map_err(|error| failure(&error))?;
        let mut sources = SourceMap::default();
        let base = sources
            .add_file(file.clone(), Span::NONE)
            .ok_or_else(|| failure(&"it exceeds the limit of 1 GiB"))?;
        let code = if is_tree_text(path) {
            midend::ir::parse(&file.text, base).map(Code::Tree)
        } else {
            frontend::llvm::read(&file.text, base).map(Code::Flat)
        };
        // Nothing has checked a tree that was read.
        let mut options = Options::default();
        options.verify_each |= is_tree_text(path);
        match code {
            Ok(code) => Ok(Some(Self {
                code: Some(code),
                sources,
                options,
                inputs: vec![path.to_owned()],
            })),
            Err(error) => {
                let hint =
                    "this was read as LLVM text; a shader needs its profile, such as -T cs_6_6";
                let is_named = is_llvm_text(path) || is_tree_text(path);
                let error = if is_named {
                    *error
                } else {
                    error.with_note(Span::NONE, hint)
                };
                Reporter::default().print(&[Diagnostic::new(error, &sources)]);
                Ok(None)
            }
        }
    }

    /// The module, if it came as LLVM text and has not been structurized.
    pub fn flat(&self) -> Option<&Module<Cfg>> {
        if let Some(Code::Flat(module)) = &self.code {
            Some(module)
        } else {
            None
        }
    }

    /// Whether it came from a shader's source, and so is not legal yet.
    pub fn is_shader(&self) -> bool {
        matches!(self.code, Some(Code::Shader(_)))
    }

    /// Writes `text` to the file that `-o` named, or else to standard output.
    pub fn write_or_print(&self, output: Option<PathBuf>, text: String) -> Outcome {
        let Some(path) = output.filter(|path| path.as_os_str() != "-") else {
            return print(text.as_bytes());
        };
        Protected::new(&self.inputs).check([&path], "this command")?;
        crate::store::write_all(&[(path, text.into())]).map(|()| true)
    }

    /// Hands the program to `work` as a tree, and reports what the passes say.
    pub fn run_passes<T>(&mut self, work: impl FnOnce(Runner) -> Result<T, Reported>) -> Option<T> {
        let mut report = Report::default();
        let runner = match self.code.take()? {
            Code::Flat(module) => Runner::structurize(module, &self.options, &mut report),
            Code::Shader(module) | Code::Tree(module) => {
                Runner::new(module, &self.options, &mut report)
            }
        };
        let result = runner.and_then(work).ok();
        print_log(&report.log);
        let diagnostics = report
            .diagnostics
            .into_iter()
            .map(|raw| Diagnostic::new(raw, &self.sources));
        Reporter::default().print(&diagnostics.collect::<Vec<_>>());
        result
    }
}
