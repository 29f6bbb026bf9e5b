//! SPIR-V for Vulkan, and through it GLSL.
//!
//! A module is untrusted: whatever its words are, the result is IR that verifies, or an error.

mod annotations;
mod binary;
mod glsl;
mod graph;
mod listing;
mod plan;
mod translate;

use std::sync::Arc;

use midend::diagnostic::{Diagnostic, Reported};
use midend::entity::{Entity, Table};
use midend::ir::Module;
use midend::source::{SourceFile, Span};

use self::binary::At;
pub use self::glsl::{Glslang, GlslangRun, StagedFile, compile_glsl};
use crate::Report;
use crate::error::OrAt;
use crate::vulkan::Options;

/// Compiles `bytes`, the contents of the file `name`.
pub fn compile(
    name: &str,
    bytes: &[u8],
    options: &Options,
    report: &mut Report,
) -> Result<Module, Reported> {
    let read = binary::words(bytes).map(Arc::new);
    let words = read.clone().unwrap_or_default();
    let name = name.to_owned();
    let listed = words.clone();
    let make_listing = move || SourceFile::new(name, listing::text(&listed));
    // Each instruction has at least one word, and the header is a line too.
    let Some(first) = report.sources.add_listing(words.len() + 1, make_listing) else {
        return Err(report.fail(Diagnostic::error(
            Span::NONE,
            "the sources exceed the limit of 1 GiB",
        )));
    };
    let spans = Spans::Listing { first };
    let module = read
        .and_then(|words| translate::translate(&words, &spans, options, &mut report.diagnostics));
    module.or_at(spans.of(At::new(0))).map_err(|mut error| {
        let line = (error.span.start - first) as usize;
        if let Some(frame) = line
            .checked_sub(1)
            .and_then(|index| binary::frames(&words).nth(index))
        {
            error.message = format!("{}: {}", binary::name(frame[0]), error.message);
        }
        report.fail(*error)
    })
}

/// Where each instruction comes from.
enum Spans {
    /// Its own line of a listing, whose header has the position `first`.
    Listing { first: u32 },
    /// A line of the source that the module was compiled from.
    Source(Table<At, Span>),
}

impl Spans {
    #[inline]
    fn of(&self, at: At) -> Span {
        match self {
            Self::Listing { first } => {
                let start = first + at.index() as u32;
                Span {
                    start,
                    end: start + 1,
                }
            }
            Self::Source(spans) => spans.get(at).copied().unwrap_or(Span::NONE),
        }
    }
}
