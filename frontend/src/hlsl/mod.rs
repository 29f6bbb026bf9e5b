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

use midend::diagnostic::{Diagnostic, Reported};
use midend::interface::RootSignature;
use midend::ir::Module;
use midend::source::Span;

pub use self::intrinsics::CallForm;
pub use self::options::{Define, Options, Vulkan};
pub(crate) use self::preprocess::LexedFile;
pub use self::preprocess::survey;
use self::preprocess::{Preprocessed, preprocess};
use crate::files::Input;
use crate::{Cache, Report};

/// What compilations of HLSL remember for later ones.
#[derive(Default)]
pub(crate) struct Memo {
    checked_bodies: check::CheckedBodies,
    last_sizes: preprocess::LastSizes,
}

/// The preprocessed text, as `-P` writes it.
pub fn preprocess_to_text(
    input: Input,
    options: &Options,
    report: &mut Report,
) -> Result<String, Reported> {
    let unit = preprocess(input, options, report)?;
    apply_warning_pragmas(&unit, report)?;
    Ok(unit.to_text(&report.sources))
}

/// Compiles to the IR.
pub fn compile(input: Input, options: &Options, report: &mut Report) -> Result<Module, Reported> {
    let cache = input.cache;
    let mut unit = preprocess(input, options, report)?;
    let diagnostics = &mut report.diagnostics;
    let module = check_unit(&mut unit, options, cache, diagnostics).and_then(|program| {
        let root_signature = unit.root_signature.as_ref();
        lower::lower(&program, &unit.names, options, root_signature, diagnostics)
    });
    apply_warning_pragmas(&unit, report)?;
    module
}

/// Fails if there is an error, which a pragma may have made of a warning.
fn apply_warning_pragmas(unit: &Preprocessed, report: &mut Report) -> Result<(), Reported> {
    unit.warning_pragmas
        .apply(&report.sources, &mut report.diagnostics);
    if report.has_errors() {
        return Err(Reported);
    }
    Ok(())
}

/// Preprocesses and checks, without making code.
pub fn check_only(input: Input, options: &Options, report: &mut Report) -> Result<(), Reported> {
    let cache = input.cache;
    let mut unit = preprocess(input, options, report)?;
    check_unit(&mut unit, options, cache, &mut report.diagnostics)?;
    Ok(())
}

fn check_unit(
    unit: &mut Preprocessed,
    options: &Options,
    cache: &Cache,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<tree::Program, Reported> {
    check::check(
        &unit.tokens,
        &unit.matrix_pragmas,
        &mut unit.names,
        options,
        &cache.hlsl.checked_bodies,
        diagnostics,
    )
}

/// The root signature in [`Options::root_signature_macro`], for the `rootsig_1_x` targets.
pub fn compile_root_signature(
    input: Input,
    options: &Options,
    report: &mut Report,
) -> Result<RootSignature, Reported> {
    let unit = preprocess(input, options, report)?;
    apply_warning_pragmas(&unit, report)?;
    let Some((text, span)) = unit.root_signature else {
        let name = options.root_signature_macro.as_deref().unwrap_or("");
        let message = format!("the root signature macro '{name}' is not defined");
        return Err(report.fail(Diagnostic::error(Span::NONE, message)));
    };
    crate::root_signature::parse(&text, span, options.root_signature_version)
        .map_err(|error| report.fail(error))
}
