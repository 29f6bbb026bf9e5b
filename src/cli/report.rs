//! Diagnostics for people, editors and tools.

use std::io::{IsTerminal, Write};

use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::termcolor::{
    Buffer, BufferWriter, Color, ColorChoice, ColorSpec, WriteColor,
};
use codespan_reporting::term::{self, Chars, Config};

use crate::job::outputs::DiagnosticFormat;
use crate::{Diagnostic, Location};

/// The version of the JSON form, which is one object on each line.
const JSON_VERSION: u32 = 1;

#[derive(Clone, Copy, Default)]
pub struct Reporter(pub DiagnosticFormat);

impl Reporter {
    /// Writes to standard error.
    pub fn print(self, diagnostics: &[Diagnostic]) {
        if !diagnostics.is_empty() {
            let stderr = BufferWriter::stderr(if std::io::stderr().is_terminal() {
                ColorChoice::Auto
            } else {
                ColorChoice::Never
            });
            _ = stderr.print(&self.render(diagnostics, stderr.buffer()));
        }
    }

    pub fn plain_text(self, diagnostics: &[Diagnostic]) -> Vec<u8> {
        self.render(diagnostics, Buffer::no_color()).into_inner()
    }

    fn render(self, diagnostics: &[Diagnostic], mut out: Buffer) -> Buffer {
        diagnostics
            .iter()
            .try_for_each(|diagnostic| self.write(diagnostic, &mut out))
            .expect("a buffer takes any text");
        out
    }

    fn write(
        self,
        diagnostic: &Diagnostic,
        out: &mut Buffer,
    ) -> Result<(), Box<dyn std::error::Error>> {
        if self.0 == DiagnosticFormat::Json {
            let mut object = serde_json::to_value(diagnostic)?;
            object["version"] = JSON_VERSION.into();
            return Ok(writeln!(out, "{object}")?);
        }
        for (location, label, text) in diagnostic.lines() {
            let (severity, color) = match label {
                "error" => (codespan::Severity::Error, Color::Red),
                "warning" => (codespan::Severity::Warning, Color::Yellow),
                _ => (codespan::Severity::Note, Color::Green),
            };
            out.set_color(ColorSpec::new().set_bold(true))?;
            match location {
                Some(at) if self.0 == DiagnosticFormat::Msvc => {
                    write!(out, "{}({},{}): ", printable(&at.file), at.line, at.column)?
                }
                Some(at) if self.0 == DiagnosticFormat::Vi => {
                    write!(out, "{} +{}:{}: ", printable(&at.file), at.line, at.column)?
                }
                Some(at) => write!(out, "{}: ", printable(&at.to_string()))?,
                None => {}
            }
            out.set_color(ColorSpec::new().set_bold(true).set_fg(Some(color)))?;
            write!(out, "{label}: ")?;
            out.reset()?;
            writeln!(out, "{}", printable(&text))?;
            location.map_or(Ok(()), |location| underline(location, severity, out))?;
        }
        Ok(())
    }
}

/// `text` without the control characters that a terminal would obey. Offsets stay as they are.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_ascii_control() && !matches!(c, '\t' | '\n'),
        "?",
    )
}

fn underline(
    location: &Location,
    severity: codespan::Severity,
    out: &mut Buffer,
) -> Result<(), files::Error> {
    let diagnostic = codespan::Diagnostic::new(severity)
        .with_label(Label::primary((), location.highlight.clone()));
    let excerpt = Excerpt {
        line: location.line,
        text: printable(&location.excerpt),
    };
    let mut rendered = if out.supports_color() {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    term::emit_to_write_style(
        &mut rendered,
        &Config {
            chars: Chars::ascii(),
            ..Config::default()
        },
        &excerpt,
        &diagnostic,
    )?;
    // The first three lines are a heading that editors cannot follow, so ours stands in its place.
    rendered
        .as_slice()
        .split_inclusive(|&byte| byte == b'\n')
        .skip(3)
        .take(2)
        .try_for_each(|line| out.write_all(line))?;
    Ok(out.reset()?)
}

/// A file of one line.
struct Excerpt {
    line: u32,
    text: String,
}

impl<'a> Files<'a> for Excerpt {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok("")
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(self.line as usize)
    }

    fn line_range(&'a self, (): (), _: usize) -> Result<std::ops::Range<usize>, files::Error> {
        Ok(0..self.text.len())
    }
}
