//! Messages about the user's program.

use crate::source::Span;

/// What a [`Diagnostic`] means for the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// There is no output.
    Error,
    /// A likely mistake, with the name that `-W` flags and pragmas use.
    Warning(&'static str),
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

    /// The warning called `name`, at `span`.
    pub fn warning(name: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning(name),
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

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push((span, message.into()));
        self
    }
}
