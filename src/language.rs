//! The source languages, and the way from a file in each to the IR.

use std::path::Path;

use frontend::hlsl::{self, SourceCache};
use frontend::spirv;
use midend::diagnostic::Diagnostic;
use midend::ir::Module;
use midend::source::Span;

use crate::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Hlsl,
    Spirv,
    Wgsl,
    Glsl,
}

impl Language {
    /// By its extension. Engines name HLSL in too many ways to list.
    pub fn of(file: &Path) -> Self {
        match file.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"spv" | b"spirv" => Self::Spirv,
            b"wgsl" => Self::Wgsl,
            b"glsl" | b"comp" | b"vert" | b"frag" => Self::Glsl,
            _ => Self::Hlsl,
        }
    }

    pub fn name(self) -> &'static str {
        ["HLSL", "SPIR-V", "WGSL", "GLSL"][self as usize]
    }
}

/// Runs the front end for `job`. Unless it `locates`, only HLSL's spans mean anything.
pub(crate) fn front_end(
    job: &Job,
    files: &SourceCache,
    report: &mut hlsl::Report,
    locates: bool,
) -> Option<Module> {
    let (path, language) = (&job.file, job.language);
    if language == Language::Hlsl {
        return hlsl::compile(path, &job.source, files, report);
    }
    let hlsl::Options { profile, ieee_strict, ref entry, ref defines, .. } = job.source;
    let options = spirv::Options {
        profile,
        ieee_strict,
        entry: entry.clone(),
        defines: defines.clone(),
        ..job.spirv.clone()
    };
    let messages = spirv::Report {
        sources: locates.then_some(&mut report.sources),
        diagnostics: &mut report.diagnostics,
    };
    let unreadable = |error: &std::io::Error| format!("cannot read '{}': {error}", path.display());
    let outcome = match language {
        Language::Spirv => {
            let bytes = files.file_system().read(path).map_err(|error| unreadable(&error));
            bytes.map(|bytes| spirv::compile(&path.to_string_lossy(), &bytes, &options, messages))
        }
        #[cfg(feature = "wgsl")]
        Language::Wgsl => files
            .source(path)
            .map(|file| spirv::compile_wgsl(&file, &options, messages))
            .map_err(|error| unreadable(&error)),
        #[cfg(feature = "glsl")]
        Language::Glsl => files
            .source(path)
            .map(|file| spirv::compile_glsl(&file, &options, messages))
            .map_err(|error| unreadable(&error)),
        _ => Err(format!(
            "this build reads no {}; it needs the feature '{}'",
            language.name(),
            language.name().to_lowercase()
        )),
    };
    if outcome.is_ok() { &mut report.files_read } else { &mut report.paths_missed }.push(path.clone());
    outcome.map_err(|message| report.diagnostics.push(Diagnostic::error(Span::NONE, message))).ok()?
}
