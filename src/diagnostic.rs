//! Messages about a shader, complete in themselves.

use std::fmt;
use std::ops::Range;

use midend::source::{SourceMap, Span};
use serde::{Deserialize, Serialize};

/// What a [`Diagnostic`] means for the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// A likely mistake.
    Warning,
    /// What `--remarks` asks for.
    Remark,
}

/// An error, a warning or a remark. It prints as `file:line:column: error: message`, then its notes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The name that `-W` flags know a warning by.
    pub name: Option<String>,
    /// Where, unless it concerns the job as a whole.
    pub location: Option<Location>,
    /// Related places, the macros and includes that led here among them.
    pub notes: Vec<Note>,
}

/// More about a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What there is to say.
    pub message: String,
    /// Where.
    pub location: Option<Location>,
}

/// A place in a source file. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The path as it was opened, or as `#line` gave it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// The text of the line; of a very long one, the part around the column.
    pub excerpt: String,
    /// The bytes of `excerpt` that are meant.
    pub highlight: Range<usize>,
}

/// How many bytes of a line are kept on each side of a column.
const EXCERPT_RADIUS: usize = 160;
/// How many macro expansions, and how many includes, a diagnostic traces.
const MAX_TRACE: usize = 6;

impl Location {
    fn new(span: Span, sources: &SourceMap) -> Option<Self> {
        let at = sources.locate(span)?;
        let text = &at.file.text;
        let offset = at.range.start;
        let start = text.floor_char_boundary(offset - EXCERPT_RADIUS.min(at.column as usize - 1));
        let excerpt = text[start..text.floor_char_boundary(offset + EXCERPT_RADIUS)]
            .lines()
            .next()
            .unwrap_or("");
        let highlight =
            (offset - start).min(excerpt.len())..(at.range.end - start).min(excerpt.len());
        Some(Self {
            file: at.name.to_owned(),
            line: at.line,
            column: at.column,
            excerpt: excerpt.to_owned(),
            highlight,
        })
    }
}

impl Diagnostic {
    /// An error without a place.
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            name: None,
            location: None,
            notes: Vec::new(),
        }
    }

    pub(crate) fn new(raw: midend::diagnostic::Diagnostic, sources: &SourceMap) -> Self {
        use midend::diagnostic::Severity as Raw;
        let (severity, name) = match raw.severity {
            Raw::Error => (Severity::Error, None),
            Raw::Warning(warning) => (Severity::Warning, Some(warning.name().to_owned())),
            Raw::Remark => (Severity::Remark, None),
        };
        let macros = sources
            .macro_chain(raw.span)
            .take(MAX_TRACE)
            .map(|span| (span, "expanded from this macro".into()));
        let includes = sources
            .include_chain(raw.span)
            .take(MAX_TRACE)
            .map(|span| (span, "included from here".into()));
        let note = |(span, message)| Note {
            message,
            location: Location::new(span, sources),
        };
        let notes = macros.chain(raw.notes).chain(includes).map(note).collect();
        Self {
            severity,
            message: raw.message,
            name,
            location: Location::new(raw.span, sources),
            notes,
        }
    }

    /// Its own line and those of its notes, each as a place, a label and a text.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (Option<&Location>, &'static str, String)> {
        let label = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
        };
        let text = self.name.as_ref().map_or(self.message.clone(), |name| {
            format!("{} [-W{name}]", self.message)
        });
        let notes = self
            .notes
            .iter()
            .map(|note| (note.location.as_ref(), "note", note.message.clone()));
        std::iter::once((self.location.as_ref(), label, text)).chain(notes)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (location, label, text)) in self.lines().enumerate() {
            f.write_str(if index > 0 { "\n" } else { "" })?;
            location.map_or(Ok(()), |location| write!(f, "{location}: "))?;
            write!(f, "{label}: {text}")?;
        }
        Ok(())
    }
}
