//! What every front end leaves behind.

use std::path::PathBuf;

use midend::diagnostic::{Diagnostic, Reported};
use midend::source::SourceMap;

use crate::hlsl::WarningPragmas;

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
    pub(crate) warning_pragmas: WarningPragmas,
}

impl Report {
    /// Adds `error`, which ends the work at hand.
    #[cold]
    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        self.diagnostics.push(error);
        Reported
    }

    /// Its diagnostics, with each warning dropped or made an error as the source's pragmas ask.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        self.warning_pragmas.apply(&self.sources, &mut diagnostics);
        diagnostics
    }

    /// Whether any of its diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
