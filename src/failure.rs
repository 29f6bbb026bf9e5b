//! How the driver's own work fails: with a diagnostic, as a compilation does.

use std::io;
use std::path::Path;

use crate::Diagnostic;

pub type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

/// An error that has no place.
pub fn error(message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(shaderc_core::diagnostic::error(message))
}

pub fn unreadable(path: &Path, cause: &io::Error) -> Box<Diagnostic> {
    error(format!("cannot read '{}': {cause}", path.display()))
}

pub fn unwritable(path: &Path, cause: &io::Error) -> Box<Diagnostic> {
    error(format!("cannot write '{}': {cause}", path.display()))
}
