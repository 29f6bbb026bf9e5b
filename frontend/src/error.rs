//! How lowering fails: at its first error, which is a [`Diagnostic`].

use midend::diagnostic::Diagnostic;
use midend::source::Span;

pub type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

/// An error at `span`.
#[cold]
pub fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

/// Gives a place to an error that was raised without one.
pub trait OrAt {
    fn or_at(self, span: Span) -> Self;
}

impl OrAt for Box<Diagnostic> {
    fn or_at(mut self, span: Span) -> Self {
        if self.span == Span::NONE {
            self.span = span;
        }
        self
    }
}

impl<T> OrAt for Result<T> {
    #[inline]
    fn or_at(self, span: Span) -> Self {
        self.map_err(|error| error.or_at(span))
    }
}

#[cold]
pub fn unlocated(message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Span::NONE, message))
}

/// An error without a place. The front end blames whatever it was reading, with [`OrAt`].
macro_rules! fault {
    ($($message:tt)*) => { $crate::error::unlocated(format!($($message)*)) };
}

/// Returns such an error.
macro_rules! refuse {
    ($($message:tt)*) => { return Err(fault!($($message)*)) };
}

/// Returns such an error unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => refuse!($($message)*),
        }
    };
}
