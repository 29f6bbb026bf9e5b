//! The source languages, and the way from a file in each to the IR.

use std::path::Path;

use frontend::hlsl::{self, SourceCache};
use frontend::spirv::{self, Origin};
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
    /// `None` if the extension names a stage, as those of both GLSL and HLSL do. HLSL has too many others to list.
    pub fn by_extension(file: &Path) -> Option<Self> {
        match file
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .as_encoded_bytes()
        {
            b"spv" | b"spirv" => Some(Self::Spirv),
            b"wgsl" => Some(Self::Wgsl),
            b"glsl" => Some(Self::Glsl),
            b"comp" | b"vert" | b"frag" => None,
            _ => Some(Self::Hlsl),
        }
    }

    /// Tells GLSL from HLSL, which has no `#version`.
    pub fn by_text(text: &str) -> Self {
        let mut directives = text
            .split(['\n', '\r'])
            .filter_map(|line| line.trim_start().strip_prefix('#'));
        if directives.any(|rest| rest.trim_start().starts_with("version")) {
            Self::Glsl
        } else {
            Self::Hlsl
        }
    }

    /// A file that cannot be read is left for the HLSL front end to report.
    pub fn of(job: &Job, files: &SourceCache) -> Self {
        job.language.unwrap_or_else(|| {
            files
                .source(&job.file)
                .map_or(Self::Hlsl, |file| Self::by_text(&file.text))
        })
    }

    pub fn name(self) -> &'static str {
        ["HLSL", "SPIR-V", "WGSL", "GLSL"][self as usize]
    }
}

/// Runs the front end for `job`.
pub(crate) fn front_end(
    job: &Job,
    language: Language,
    files: &SourceCache,
    report: &mut frontend::Report,
) -> Option<Module> {
    let path = &job.file;
    if language == Language::Hlsl {
        return hlsl::compile(path, &job.source, files, report);
    }
    let mut options = spirv::Options {
        profile: job.source.profile,
        entry: job.source.entry.clone(),
        ieee_strict: job.source.ieee_strict,
        all_resources_bound: job.source.all_resources_bound,
        resources_may_alias: job.source.resources_may_alias,
        ..job.spirv.clone()
    };
    // GLSL has macros, which take all the other settings.
    options
        .constants
        .retain(|setting| language != Language::Glsl || setting.origin == Origin::Constant);
    let unreadable = |error: &std::io::Error| format!("cannot read '{}': {error}", path.display());
    let outcome = match language {
        Language::Spirv => {
            let bytes = files
                .file_system()
                .read(path)
                .map_err(|error| unreadable(&error));
            bytes
                .map(|bytes| spirv::compile(&path.to_string_lossy(), &bytes, &options, report).ok())
        }
        #[cfg(feature = "wgsl")]
        Language::Wgsl => files
            .source(path)
            .map(|file| spirv::compile_wgsl(&file, &options, report).ok())
            .map_err(|error| unreadable(&error)),
        #[cfg(feature = "glsl")]
        Language::Glsl => match files.source(path) {
            Ok(_) => return spirv::compile_glsl(path, &job.source, &options, files, report),
            Err(error) => Err(unreadable(&error)),
        },
        _ => Err(format!(
            "this build reads no {}; it needs the feature '{}'",
            language.name(),
            language.name().to_lowercase()
        )),
    };
    if outcome.is_ok() {
        &mut report.files_read
    } else {
        &mut report.paths_missed
    }
    .push(path.clone());
    outcome
        .map_err(|message| {
            report
                .diagnostics
                .push(Diagnostic::error(Span::NONE, message))
        })
        .ok()?
}

/// The program that GLSL is given to, if there is one.
pub(crate) fn glslang() -> Option<&'static Path> {
    #[cfg(feature = "glsl")]
    return spirv::find_glslang().ok();
    #[cfg(not(feature = "glsl"))]
    None
}
