//! HLSL: preprocess, parse, check, then lower what the entry points reach.

mod arena;
mod arithmetic;
mod check;
mod digests;
mod intrinsics;
mod lower;
mod options;
mod preprocess;
pub mod reduce;
mod symbol;
mod token;
mod tree;
mod types;
mod workspace;

use midend::diagnostic::{Diagnostic, Reported};
use midend::interface::RootSignature;
use midend::ir::Module;
use midend::source::{SourceMap, Span};

pub use self::check::editor;
pub use self::intrinsics::CallForm;
pub use self::options::{Define, Options, Vulkan};
pub use self::preprocess::survey;
use self::preprocess::{Preprocessed, preprocess};
pub(crate) use self::preprocess::{WarningPragmas, has_name};
use self::workspace::Loan;
pub(crate) use self::workspace::Workspaces;
use crate::files::Input;
use crate::{Cache, Report};

/// A source that has been preprocessed.
pub struct Unit<'a> {
    options: &'a Options,
    workspace: Loan<'a>,
    preprocessed: Preprocessed,
    /// As [`digests::of_prefixes`] gives them.
    prefixes: Vec<u128>,
}

impl<'a> Unit<'a> {
    /// Preprocesses `input`.
    pub fn new(
        input: Input<'_, 'a>,
        options: &'a Options,
        report: &mut Report,
    ) -> Result<Self, Reported> {
        let cache: &Cache = input.cache;
        let mut workspace = cache.hlsl.lend();
        let preprocessed = preprocess(input, options, &mut workspace, report)?;
        Ok(Self {
            options,
            workspace,
            prefixes: digests::of_prefixes(&preprocessed.tokens, &preprocessed.matrix_pragmas),
            preprocessed,
        })
    }

    /// Stands for all that [`lower`](Self::lower) depends on, among the units of one cache. Equal
    /// units give the same module and the same diagnostics, spans and all.
    pub fn digest(&self) -> u128 {
        crate::digest((
            self.workspace.number,
            self.prefixes.last(),
            &self.preprocessed.root_signature,
            self.options.after_preprocessing(),
        ))
    }

    /// The text that `-P` writes.
    pub fn text(&self, sources: &SourceMap) -> String {
        self.preprocessed.to_text(&self.workspace.names, sources)
    }

    /// How many of its tokens are written at these positions.
    pub fn tokens_in(&self, positions: std::ops::Range<u32>) -> usize {
        let tokens = self.preprocessed.tokens.iter();
        tokens
            .filter(|token| positions.contains(&token.start))
            .count()
    }

    /// Checks it, without making code.
    pub fn check(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<(), Reported> {
        self.program(diagnostics).map(drop)
    }

    /// Compiles it to the IR.
    pub fn lower(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<Module, Reported> {
        let program = self.program(diagnostics)?;
        let root_signature = self.preprocessed.root_signature.as_ref();
        lower::lower(
            &program,
            &mut self.workspace,
            self.options,
            root_signature,
            diagnostics,
        )
    }

    /// The root signature in [`Options::root_signature_macro`], for the `rootsig_1_x` targets.
    pub fn root_signature(&self) -> Result<RootSignature, Diagnostic> {
        let Some((text, span)) = &self.preprocessed.root_signature else {
            let name = self.options.root_signature_macro.as_deref().unwrap_or("");
            let message = format!("the root signature macro '{name}' is not defined");
            return Err(Diagnostic::error(Span::NONE, message));
        };
        crate::root_signature::parse(text, *span, self.options.root_signature_version)
    }

    fn program(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<tree::Program, Reported> {
        let source = check::Source {
            tokens: &self.preprocessed.tokens,
            matrix_pragmas: &self.preprocessed.matrix_pragmas,
            prefixes: &self.prefixes,
            options: self.options,
        };
        check::check(source, &mut self.workspace, diagnostics)
    }
}

impl Drop for Unit<'_> {
    fn drop(&mut self) {
        self.preprocessed.tokens.clear();
        self.workspace.token_buffer = std::mem::take(&mut self.preprocessed.tokens);
    }
}
