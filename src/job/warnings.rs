//! The flags that decide which diagnostics are shown, and how severe they are.

use midend::diagnostic::{self as raw, Warning};
use midend::source::SourceMap;

use crate::{Diagnostic, Severity};

#[derive(Clone, Debug, Default)]
pub struct Warnings {
    pub silent: bool,
    pub as_errors: bool,
    /// What follows `-W` in each flag that names a warning.
    pub named: Vec<String>,
    pub hides_names: bool,
    /// 0 for none.
    pub error_limit: usize,
}

impl Warnings {
    /// `diagnostic` as the flags want it; `None` if it is dropped.
    pub fn apply(&self, raw: raw::Diagnostic, sources: &SourceMap) -> Option<Diagnostic> {
        let raw::Severity::Warning(warning) = raw.severity else {
            return Some(Diagnostic::new(raw, sources));
        };
        let severity = self.severity(warning)?;
        let mut diagnostic = Diagnostic::new(raw, sources);
        diagnostic.severity = severity;
        if self.hides_names {
            diagnostic.name = None;
        }
        Some(diagnostic)
    }

    /// Drops all that follows the last error that is to be shown.
    pub fn limit_errors(&self, diagnostics: &mut Vec<Diagnostic>) {
        let errors = diagnostics
            .iter()
            .enumerate()
            .filter(|(_, found)| found.severity == Severity::Error);
        if let Some((last, _)) = self
            .error_limit
            .checked_sub(1)
            .and_then(|count| errors.into_iter().nth(count))
        {
            diagnostics.truncate(last + 1);
        }
    }

    /// What becomes of `warning`; `None` if it is dropped.
    fn severity(&self, warning: Warning) -> Option<Severity> {
        let name = warning.name();
        let is_error = warning.info().is_error_by_default;
        let mut shown = true;
        let mut fatal = is_error || self.as_errors && warning.info().is_promoted_by_wx;
        for flag in &self.named {
            match flag.strip_suffix(name).or(flag.strip_suffix("everything")) {
                Some("") => (shown, fatal) = (true, self.as_errors || is_error),
                Some("no-") => shown = false,
                Some("error=") => (shown, fatal) = (true, true),
                Some("no-error=") => fatal = false,
                _ => {}
            }
        }
        (shown && (!self.silent || is_error && fatal)).then_some(if fatal {
            Severity::Error
        } else {
            Severity::Warning
        })
    }
}
