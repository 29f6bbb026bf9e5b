//! SPIR-V for Vulkan's compute, vertex and fragment stages, and through it WGSL and GLSL.
//!
//! A module is untrusted: whatever its words are, the result is IR that verifies, or an error.

#[macro_use]
mod fault;

mod annotations;
mod binary;
mod constants;
mod glsl;
mod layout;
mod listing;
mod outline;
mod plan;
mod translate;
mod wgpu;
#[cfg(feature = "wgsl")]
mod wgsl;

use midend::diagnostic::{Diagnostic, Reported};
use midend::entity::{Entity, Table};
use midend::interface::Profile;
use midend::ir::Module;
use midend::source::Span;

use self::binary::At;
pub use self::constants::{Origin, Setting};
pub use self::glsl::{Glslang, GlslangRun, StagedFile, compile_glsl};
pub use self::layout::{Layout, Register};
#[cfg(feature = "wgsl")]
pub use self::wgsl::compile_wgsl;
use crate::Report;

/// What to compile a module as.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The stage and the shader model.
    pub profile: Profile,
    /// The entry point. Without one, the module's only entry point for the stage, or else `main`.
    pub entry: Option<String>,
    /// Values for specialization constants or overrides. Of two for one, the later holds.
    pub constants: Vec<Setting>,
    /// Where resources are bound.
    pub layout: Layout,
    /// Whether every draw starts at vertex 0 and instance 0.
    pub zero_draw_offsets: bool,
    /// Whether WGSL may leave the bounds of its buffers to Direct3D.
    pub trusts_buffer_views: bool,
    /// Whether WGSL's loops are known to end, and so need no pass to bound them.
    pub trusts_loops: bool,
    /// Whether to negate the y of a vertex's position.
    pub flip_y: bool,
    /// Whether all arithmetic is precise.
    pub ieee_strict: bool,
    /// Whether every resource is bound, used or not.
    pub all_resources_bound: bool,
    /// Whether any two resources may overlap.
    pub resources_may_alias: bool,
}

/// Compiles `bytes`, the contents of the file `name`.
pub fn compile(
    name: &str,
    bytes: &[u8],
    options: &Options,
    report: &mut Report,
) -> Result<Module, Reported> {
    let (words, refusal) = match binary::words(bytes) {
        Ok(words) => (words, None),
        Err(fault) => (Vec::new(), Some(fault)),
    };
    let spans = Spans(listing::add(name, &words, &mut report.sources));
    let job = translate::Job {
        words: &words,
        spans: &spans,
        options,
        clamps_indices: false,
    };
    let fault = match refusal.map_or_else(|| job.run(&mut report.diagnostics), Err) {
        Ok(module) => return Ok(module),
        Err(fault) => *fault,
    };
    let frame = fault
        .at
        .and_then(|at| binary::frames(&words).nth(at.index().checked_sub(1)?));
    let subject = frame.map_or_else(String::new, |frame| binary::name(frame[0]) + ": ");
    Err(report.fail(Diagnostic::error(
        spans.of(fault.at.unwrap_or(At::new(0))),
        subject + &fault.message,
    )))
}

/// The source of each instruction, or nothing.
#[derive(Default)]
struct Spans(Table<At, Span>);

impl Spans {
    #[inline]
    fn of(&self, at: At) -> Span {
        self.0.get(at).copied().unwrap_or(Span::NONE)
    }

    /// The first instruction that came from `span`.
    fn instruction(&self, span: Span) -> Option<At> {
        self.0
            .iter()
            .find(|(_, other)| **other == span)
            .map(|(at, _)| at)
    }
}
