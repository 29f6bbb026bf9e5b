//! What every front end leaves behind.

use std::path::PathBuf;

use midend::diagnostic::{Diagnostic, Reported};
use midend::source::SourceMap;

/// What a compilation leaves behind, whether or not it succeeds.
#[derive(Debug, Default)]
pub struct Report {
    /// Gives meaning to the spans in diagnostics and in the module.
    pub sources: SourceMap,
    /// Errors and warnings, in the order they were found.
    pub diagnostics: Vec<Diagnostic>,
    /// The main file and every include.
    pub files_read: Vec<PathBuf>,
    /// Paths that were tried and do not exist. Creating one may change the result.
    pub paths_missed: Vec<PathBuf>,
}

impl Report {
    /// Adds `error`, which ends the work at hand.
    #[cold]
    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        self.diagnostics.push(error);
        Reported
    }

    /// Whether any of its diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
