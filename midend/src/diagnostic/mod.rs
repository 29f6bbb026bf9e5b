//! Messages about the user's program.

mod warning;

pub use self::warning::{Warning, WarningInfo};
use crate::source::Span;

/// The error of work that has failed and has put its diagnostics in the sink that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// What a [`Diagnostic`] means for the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// There is no output.
    Error,
    /// A likely mistake.
    Warning(Warning),
    /// An explanation of what the optimiser did or refused to do.
    Remark,
}

/// One located message.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// Error, warning or remark.
    pub severity: Severity,
    /// What is wrong, in lower case and without a full stop.
    pub message: String,
    /// Where.
    pub span: Span,
    /// Further messages, each with its own place or [`Span::NONE`].
    pub notes: Vec<(Span, String)>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            span,
            notes: Vec::new(),
        }
    }

    /// A warning at `span`.
    pub fn warning(warning: Warning, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning(warning),
            ..Self::error(span, message)
        }
    }

    /// A remark at `span`.
    pub fn remark(span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Remark,
            ..Self::error(span, message)
        }
    }

    /// Whether it means that there is no output.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push((span, message.into()));
        self
    }
}
