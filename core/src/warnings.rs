//! The flags that decide which diagnostics are shown, and how severe they are.

use midend::diagnostic::{self as spanned, Warning};
use midend::source::SourceMap;

use crate::diagnostic::{self, Diagnostic, Severity};

/// What `-WX`, `-W…` and their like have asked for.
#[derive(Clone, Debug, Default)]
pub struct Warnings {
    /// `-no-warnings`.
    pub(crate) are_hidden: bool,
    /// `-WX`.
    pub(crate) are_errors: bool,
    /// `-fno-diagnostics-show-option`.
    pub(crate) hides_names: bool,
    /// `-ferror-limit`, where 0 is no limit.
    pub(crate) error_limit: usize,
    /// In order, as later ones override earlier ones.
    requests: Vec<NamedRequest>,
}

/// A flag that names a warning. Any name is accepted, since DXC has many more.
#[derive(Clone, Debug)]
struct NamedRequest {
    name: String,
    change: Change,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Enable,
    Disable,
    MakeError,
    MakeWarning,
}

impl Warnings {
    /// Takes in what follows `-W`.
    pub(crate) fn request(&mut self, flag: &str) {
        let (change, name) = if let Some(name) = flag.strip_prefix("no-error=") {
            (Change::MakeWarning, name)
        } else if let Some(name) = flag.strip_prefix("error=") {
            (Change::MakeError, name)
        } else if let Some(name) = flag.strip_prefix("no-") {
            (Change::Disable, name)
        } else {
            (Change::Enable, flag)
        };
        self.requests.push(NamedRequest {
            name: name.to_owned(),
            change,
        });
    }

    /// Those of `found` that are to be shown, with their severities and their places in `sources`.
    pub fn apply(&self, found: Vec<spanned::Diagnostic>, sources: &SourceMap) -> Vec<Diagnostic> {
        let mut shown = Vec::new();
        let mut errors = 0;
        for original in found {
            let severity = match original.severity {
                spanned::Severity::Error => Some(Severity::Error),
                spanned::Severity::Warning(warning) => self.severity(warning),
                spanned::Severity::Remark => Some(Severity::Remark),
            };
            let Some(severity) = severity else { continue };
            let mut diagnostic = diagnostic::locate(original, sources);
            diagnostic.severity = severity;
            if self.hides_names {
                diagnostic.name = None;
            }
            shown.push(diagnostic);
            if severity == Severity::Error {
                errors += 1;
                if errors == self.error_limit {
                    break;
                }
            }
        }
        shown
    }

    /// What becomes of `warning`; `None` if it is dropped.
    fn severity(&self, warning: Warning) -> Option<Severity> {
        let info = warning.info();
        let mut is_enabled = true;
        let mut is_error = info.is_error_by_default || (self.are_errors && info.is_promoted_by_wx);
        for request in &self.requests {
            if request.name != info.name && request.name != "everything" {
                continue;
            }
            match request.change {
                Change::Enable => {
                    is_enabled = true;
                    is_error = info.is_error_by_default || self.are_errors;
                }
                Change::Disable => is_enabled = false,
                Change::MakeError => {
                    is_enabled = true;
                    is_error = true;
                }
                Change::MakeWarning => is_error = false,
            }
        }
        // `-no-warnings` hides even promoted warnings, but not what is an error by default.
        let is_hidden = self.are_hidden && !(is_error && info.is_error_by_default);
        if !is_enabled || is_hidden {
            None
        } else if is_error {
            Some(Severity::Error)
        } else {
            Some(Severity::Warning)
        }
    }
}
