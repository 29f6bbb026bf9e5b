//! The flags that decide which diagnostics are shown, and how severe they are.

use crate::{Diagnostic, Severity};

/// Warnings about source that DXC compiles in silence, so `-WX` must not make errors of them.
const NOT_IN_DXC: &[&str] = &[
    "glsl",
    "unused-define",
    "descriptor-heap",
    "index-bounds",
    "matrix-orientation",
    "unwritten-output",
];

/// Warnings that are errors unless a flag says otherwise, as in DXC.
const ERRORS_BY_DEFAULT: &[&str] = &[
    "return-type",
    "hlsl-availability",
    "hlsl-barrier",
    "wave-size-range",
];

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
    pub fn apply(&self, mut diagnostic: Diagnostic, from_front_end: bool) -> Option<Diagnostic> {
        if let Some(name) = &diagnostic.name {
            diagnostic.severity = self.severity(name, from_front_end)?;
        }
        diagnostic.name.take_if(|_| self.hides_names);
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

    /// What becomes of the warning `name`; `None` if it is dropped. Only front ends share warnings with DXC.
    fn severity(&self, name: &str, from_front_end: bool) -> Option<Severity> {
        let mut shown = true;
        let mut fatal = self.as_errors && from_front_end && !NOT_IN_DXC.contains(&name);
        let is_error = ERRORS_BY_DEFAULT.contains(&name);
        fatal |= is_error;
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
