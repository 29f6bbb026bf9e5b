//! HLSL: preprocess, parse, check, then lower what the entry points reach.

mod arithmetic;
mod check;
mod intrinsics;
mod lower;
mod options;
mod preprocess;
pub mod reduce;
mod symbol;
mod token;
mod tree;
mod types;

use std::path::Path;

use midend::diagnostic::{Diagnostic, Severity};
use midend::interface::RootSignature;
use midend::ir::Module;
use midend::source::Span;

pub use self::intrinsics::CallForm;
pub use self::options::Options;
pub use self::preprocess::{Disk, FileSystem, SourceCache, normalize, survey};
use crate::Report;

/// The preprocessed text of the file at `path`, as `-P` writes it.
pub fn preprocess_to_text(
    path: &Path,
    options: &Options,
    cache: &SourceCache,
    report: &mut Report,
) -> Option<String> {
    Some(preprocess::preprocess(path, options, cache, report)?.to_text(&report.sources))
}

/// Compiles the file at `path` to the IR. Gives nothing if it reported an error.
pub fn compile(
    path: &Path,
    options: &Options,
    cache: &SourceCache,
    report: &mut Report,
) -> Option<Module> {
    let mut unit = preprocess::preprocess(path, options, cache, report)?;
    let diagnostics = &mut report.diagnostics;
    let module = check_unit(&mut unit, options, cache, diagnostics).and_then(|program| {
        lower::lower(
            &program,
            &unit.names,
            options,
            unit.root_signature.as_ref(),
            diagnostics,
        )
    });
    unit.warning_pragmas.apply(&report.sources, diagnostics);
    module.filter(|_| {
        diagnostics
            .iter()
            .all(|diagnostic| diagnostic.severity != Severity::Error)
    })
}

/// Preprocesses and checks the file at `path` without making code, and tells whether it is free of errors.
pub fn check_only(
    path: &Path,
    options: &Options,
    cache: &SourceCache,
    report: &mut Report,
) -> bool {
    preprocess::preprocess(path, options, cache, report).is_some_and(|mut unit| {
        check_unit(&mut unit, options, cache, &mut report.diagnostics).is_some()
    })
}

fn check_unit(
    unit: &mut preprocess::Preprocessed,
    options: &Options,
    cache: &SourceCache,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<tree::Program> {
    check::check(
        &unit.tokens,
        &unit.matrix_pragmas,
        &mut unit.names,
        options,
        &cache.checked_bodies,
        diagnostics,
    )
}

/// The root signature in [`Options::root_signature_macro`], for the `rootsig_1_x` targets.
pub fn compile_root_signature(
    path: &Path,
    options: &Options,
    cache: &SourceCache,
    report: &mut Report,
) -> Option<RootSignature> {
    let parsed = match preprocess::preprocess(path, options, cache, report)?.root_signature {
        Some((text, span)) => {
            crate::root_signature::parse(&text, span, options.root_signature_version)
        }
        None => {
            let name = options.root_signature_macro.as_deref().unwrap_or("");
            Err(Diagnostic::error(
                Span::NONE,
                format!("the root signature macro '{name}' is not defined"),
            ))
        }
    };
    parsed.map_err(|error| report.diagnostics.push(error)).ok()
}
