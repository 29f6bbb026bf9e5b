//! GLSL, which Khronos's glslang checks and turns into SPIR-V. The caller runs that program.

mod locator;
mod messages;
mod staging;

use midend::interface::Stage;
use std::io;
use std::path::PathBuf;

use midend::diagnostic::{Diagnostic, Reported};
use midend::ir::Module;
use midend::source::Span;

use self::locator::Locator;
pub use self::staging::StagedFile;
use super::{binary, translate};
use crate::error::OrAt;
use crate::files::Input;
use crate::hlsl::survey::Survey;
use crate::vulkan::Options;
use crate::{Report, hlsl};

/// Runs glslang.
pub trait Glslang {
    /// Runs it with `arguments`, in a folder that holds only `files`. They make it write the file
    /// `output`. The error says why it could not be run.
    fn run(&self, files: &[StagedFile], arguments: &[&str], output: &str)
    -> io::Result<GlslangRun>;
}

/// What came of running glslang.
pub struct GlslangRun {
    /// All that it printed.
    pub log: String,
    /// The file that it wrote, or how it ended.
    pub output: io::Result<Vec<u8>>,
}

/// Compiles GLSL for Vulkan, with the macros and include folders of `source`.
pub fn compile_glsl(
    input: Input,
    source: &hlsl::Options,
    options: &Options,
    glslang: &dyn Glslang,
    report: &mut Report,
) -> Result<Module, Reported> {
    let mut survey = Survey::new(input, &source.include_dirs);
    if source.ignore_line_directives {
        survey.ignore_line_directives();
    }
    let includes = survey.paths().into_iter().skip(1);
    report.files_read.extend(includes);
    report.paths_missed.extend(survey.missed.iter().cloned());
    let Some(mut locator) = Locator::new(&survey, &mut report.sources) else {
        let message = "the included text exceeds the limit of 1 GiB";
        return Err(report.fail(Diagnostic::error(Span::NONE, message)));
    };
    let start = locator.start();
    let run = match run_glslang(&survey, source, glslang, start) {
        Ok(run) => run,
        Err(error) => return Err(report.fail(error)),
    };

    report
        .diagnostics
        .extend(messages::read(&run.log, &mut locator));
    let no_spirv = |reason| Diagnostic::error(start, format!("glslang made no SPIR-V: {reason}"));
    let words = match run.output.map(|bytes| binary::words(&bytes)) {
        Ok(Ok(words)) => words,
        _ if report.diagnostics.iter().any(Diagnostic::is_error) => return Err(Reported),
        Ok(Err(fault)) => return Err(report.fail(no_spirv(fault.message))),
        Err(error) => {
            // glslang starts its log with the name of its input.
            let said = run.log.trim_start_matches(staging::ROOT).trim();
            let reason = format!("{error}\n{said}");
            return Err(report.fail(no_spirv(reason.trim().to_owned())));
        }
    };
    let spans = locator.of_instructions(&words);
    let options = &Options {
        entry: None,
        ..options.clone()
    };
    match translate::translate(&words, &spans, options, &mut report.diagnostics).or_at(start) {
        Ok(module) if options.exports.is_empty() => Ok(renamed(module, source.entry.as_deref())),
        Ok(module) => Ok(module),
        Err(error) => Err(report.fail(*error)),
    }
}

const RAY_STAGES: [&str; 6] = ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"];

/// What glslang calls a stage. The profile of a library names none, so there the file's name does,
/// as in `a.rgen` or `a.rgen.glsl`.
fn stage_name(stage: Stage, file: Option<&PathBuf>) -> Option<&'static str> {
    Some(match stage {
        Stage::Vertex => "vert",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Geometry => "geom",
        Stage::Pixel => "frag",
        Stage::Compute => "comp",
        Stage::Amplification => "task",
        Stage::Mesh => "mesh",
        _ => {
            let name = file?.file_name()?.to_str()?;
            let has = |stage: &&str| name.split('.').skip(1).any(|part| part == *stage);
            RAY_STAGES.into_iter().find(has)?
        }
    })
}

/// No path or macro of the user's is an argument. Errors are placed at `start`.
fn run_glslang(
    survey: &Survey,
    source: &hlsl::Options,
    glslang: &dyn Glslang,
    start: Span,
) -> Result<GlslangRun, Diagnostic> {
    const OUTPUT: &str = "module.spv";
    let Some(stage) = stage_name(source.profile.stage, survey.paths().first()) else {
        let message = format!(
            "the extension must say which ray-tracing stage this is: {}",
            RAY_STAGES.join(", ")
        );
        return Err(Diagnostic::error(start, message));
    };
    let entry = source.entry.as_deref().unwrap_or("main");
    if !entry
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        let message = format!("{entry:?} cannot be the name of a function");
        return Err(Diagnostic::error(start, message));
    }
    // Vulkan 1.2 has ray queries, and `-g` gives instructions their lines. Locations are not mapped
    // as bindings are, since two stages could come out differently.
    let mut arguments = vec![
        "-V",
        "--target-env",
        "vulkan1.2",
        "-g",
        "--auto-map-bindings",
    ];
    arguments.extend(["-S", stage, "-o", OUTPUT, staging::ROOT]);
    let files = staging::files(survey, source, entry);
    glslang
        .run(&files, &arguments, OUTPUT)
        .map_err(|error| Diagnostic::error(start, error.to_string()))
}

/// `module` with its entry point, which glslang calls `main`, named after the function that it
/// starts.
fn renamed(mut module: Module, name: Option<&str>) -> Module {
    if let (Some(name), [entry]) = (name, &mut module.interface.entries[..]) {
        entry.name = name.into();
        if entry.stage().is_ray_tracing() {
            entry.symbol = name.into();
        }
        module.functions[entry.function].name = name.into();
    }
    module
}
