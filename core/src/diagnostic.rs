//! Messages about a shader, complete in themselves.
//!
//! The types are part of shaderc-rs's public interface. What only the compiler does with them is
//! in functions, which are not.

use std::fmt;
use std::ops::Range;

use midend::diagnostic as spanned;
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

/// An error, a warning or a remark. It prints as `file:line:column: error: message`, and then
/// its notes.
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

/// An error that has no place.
pub fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        message: message.into(),
        name: None,
        location: None,
        notes: Vec::new(),
    }
}

/// Whether `diagnostic` means that there is no output.
pub fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
}

/// `original` with its spans looked up in `sources`, and notes on the macros and includes that
/// led to it.
pub fn locate(original: spanned::Diagnostic, sources: &SourceMap) -> Diagnostic {
    let note = |span, message| Note {
        message,
        location: Location::new(span, sources),
    };
    let mut notes = Vec::new();
    for span in sources.macro_chain(original.span).take(MAX_TRACE) {
        notes.push(note(span, "expanded from this macro".into()));
    }
    for (span, message) in original.notes {
        notes.push(note(span, message));
    }
    for span in sources.include_chain(original.span).take(MAX_TRACE) {
        notes.push(note(span, "included from here".into()));
    }
    let (severity, name) = match original.severity {
        spanned::Severity::Error => (Severity::Error, None),
        spanned::Severity::Warning(warning) => (Severity::Warning, Some(warning.name().to_owned())),
        spanned::Severity::Remark => (Severity::Remark, None),
    };
    Diagnostic {
        severity,
        message: original.message,
        name,
        location: Location::new(original.span, sources),
        notes,
    }
}

/// `diagnostic` as one line of JSON.
pub fn json(diagnostic: &Diagnostic) -> String {
    const VERSION: u32 = 1;
    let mut object = serde_json::to_value(diagnostic).expect("a diagnostic is plain data");
    object["version"] = VERSION.into();
    object.to_string()
}

/// `at` as Visual Studio reads it.
pub fn msvc_location(at: &Location) -> String {
    format!("{}({},{})", at.file, at.line, at.column)
}

/// `at` as vi reads it.
pub fn vi_location(at: &Location) -> String {
    format!("{} +{}:{}", at.file, at.line, at.column)
}

/// One line of a diagnostic, as it is printed.
pub struct Line<'a> {
    /// What it starts with.
    pub location: Option<&'a Location>,
    /// What follows that.
    pub label: Label,
    /// The rest.
    pub text: String,
}

/// The word that says what a [`Line`] is.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Label {
    Error,
    Warning,
    Remark,
    Note,
}

/// The line of `diagnostic` itself, and then those of its notes.
pub fn lines(diagnostic: &Diagnostic) -> Vec<Line<'_>> {
    let label = match diagnostic.severity {
        Severity::Error => Label::Error,
        Severity::Warning => Label::Warning,
        Severity::Remark => Label::Remark,
    };
    let text = match &diagnostic.name {
        Some(name) => format!("{} [-W{name}]", diagnostic.message),
        None => diagnostic.message.clone(),
    };
    let mut lines = vec![Line {
        location: diagnostic.location.as_ref(),
        label,
        text,
    }];
    for note in &diagnostic.notes {
        lines.push(Line {
            location: note.location.as_ref(),
            label: Label::Note,
            text: note.message.clone(),
        });
    }
    lines
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, line) in lines(self).into_iter().enumerate() {
            if index > 0 {
                f.write_str("\n")?;
            }
            if let Some(location) = line.location {
                write!(f, "{location}: ")?;
            }
            write!(f, "{}: {}", line.label, line.text)?;
        }
        Ok(())
    }
}
