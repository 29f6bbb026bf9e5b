//! WGSL. naga parses and validates it, and its IR is lowered to ours.

mod binding_arrays;
mod directives;
mod locate;
mod lower;
mod messages;
mod returns;
mod tokens;
mod wgpu;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use midend::diagnostic::{Diagnostic, Reported};
use midend::ir::Module;
use midend::source::{SourceFile, Span};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::Report;
use crate::error::{OrAt, Result};
use crate::vulkan::Options;

/// Compiles one entry point of `file`.
pub fn compile(
    file: &Arc<SourceFile>,
    options: &Options,
    report: &mut Report,
) -> std::result::Result<Module, Reported> {
    let Some(base) = report.sources.add_file(file.clone(), Span::NONE) else {
        return Err(report.fail(Diagnostic::error(
            Span::NONE,
            "the source exceeds the limit of 1 GiB",
        )));
    };
    let source = Source {
        text: &file.text,
        base,
    };
    translate(source, options, &mut report.diagnostics)
        .or_at(source.range(0..0))
        .map_err(|error| report.fail(*error))
}

fn translate(source: Source, options: &Options, warnings: &mut Vec<Diagnostic>) -> Result<Module> {
    let mut module =
        directives::parse(source.text).map_err(|error| messages::of_parser(source, &error))?;
    returns::drop_unreachable(&mut module);
    binding_arrays::check(source, &module)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator
        .validate(&module)
        .map_err(|error| messages::of_validator(source, &module, &error))?;
    let mut options = Cow::Borrowed(options);
    if options.derives_wgpu_layout {
        options.to_mut().layout = wgpu::entries(&module).registers();
    }
    lower::lower(source, &module, &info, &options, warnings)
}

/// The user's text.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    /// The position of its first byte.
    base: u32,
}

impl Source<'_> {
    fn range(self, bytes: Range<usize>) -> Span {
        let position = |offset: usize| self.base + offset.min(self.text.len()) as u32;
        Span {
            start: position(bytes.start),
            end: position(bytes.end),
        }
    }

    /// `None` for what naga has made up.
    #[inline]
    fn span(self, span: naga::Span) -> Option<Span> {
        span.to_range()
            .map(|bytes| self.range(directives::in_source(bytes)))
    }
}
