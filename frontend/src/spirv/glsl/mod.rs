//! GLSL, which Khronos's glslang checks and turns into SPIR-V. It is run as a program.

mod messages;
mod places;
mod program;
mod staging;

use std::path::Path;

use midend::diagnostic::{Diagnostic, Severity};
use midend::ir::Module;
use midend::source::Span;
use rspirv::spirv::ExecutionModel;

use self::places::Places;
pub use self::program::{GLSLANG_VARIABLE, find_glslang};
use super::{Options, binary, translate};
use crate::hlsl::survey::Survey;
use crate::hlsl::{self, SourceCache};

/// Compiles GLSL for Vulkan, with the macros and include folders of `source`.
/// Gives nothing if it reported an error.
pub fn compile_glsl(
    path: &Path,
    source: &hlsl::Options,
    options: &Options,
    files: &SourceCache,
    report: &mut crate::Report,
) -> Option<Module> {
    let mut survey = Survey::new(path, &source.include_dirs, files);
    if source.ignore_line_directives {
        survey.ignore_line_directives();
    }
    report.files_read.extend(survey.paths());
    report.paths_missed.extend(survey.missed.iter().cloned());
    let diagnostics = &mut report.diagnostics;
    let Some(mut places) = Places::new(&survey, &mut report.sources) else {
        diagnostics.push(Diagnostic::error(
            Span::NONE,
            "the included text exceeds the limit of 1 GiB",
        ));
        return None;
    };
    let outcome = match run_glslang(&survey, source) {
        Ok(outcome) => outcome,
        Err(problem) => {
            diagnostics.push(Diagnostic::error(places.start(), problem));
            return None;
        }
    };

    diagnostics.extend(messages::read(&outcome.log, &mut places));
    let words = match outcome
        .module
        .and_then(|bytes| binary::words(&bytes).map_err(|fault| fault.message))
    {
        Ok(words) => words,
        Err(_)
            if diagnostics
                .iter()
                .any(|said| said.severity == Severity::Error) =>
        {
            return None;
        }
        Err(problem) => {
            diagnostics.push(Diagnostic::error(
                places.start(),
                format!("glslang made no SPIR-V: {problem}"),
            ));
            return None;
        }
    };
    let spans = places.of_instructions(&words);
    let options = &Options {
        entry: None,
        ..options.clone()
    };
    let job = translate::Job {
        words: &words,
        spans: &spans,
        options,
        clamps_indices: false,
    };
    match job.run(diagnostics) {
        Ok(module) => Some(renamed(module, source.entry.as_deref())),
        Err(fault) => {
            diagnostics.push(Diagnostic::error(
                fault.at.map_or(places.start(), |at| spans.of(at)),
                fault.message,
            ));
            None
        }
    }
}

fn run_glslang(survey: &Survey, source: &hlsl::Options) -> Result<program::Outcome, String> {
    let stage =
        match translate::execution_model(source.profile.stage).map_err(|fault| fault.message)? {
            ExecutionModel::Vertex => "vert",
            ExecutionModel::Fragment => "frag",
            _ => "comp",
        };
    let entry = source.entry.as_deref().unwrap_or("main");
    if !entry
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Err(format!("{entry:?} cannot be the name of a function"));
    }
    program::run(&staging::files(survey, source, entry), stage)
}

/// `module` with its entry point, which glslang calls `main`, named after the function that it starts.
fn renamed(mut module: Module, name: Option<&str>) -> Module {
    if let (Some(name), [entry]) = (name, &mut module.interface.entries[..]) {
        entry.name = name.into();
        module.functions[entry.function].name = name.into();
    }
    module
}
