//! A diagnostic as people read it, with the line of source under each place.

use std::io::Write;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::termcolor::{Buffer, Color, ColorSpec, WriteColor};
use codespan_reporting::term::{self, Chars, Config};
use shaderc_core::diagnostic::{self, Label};

use crate::{Diagnostic, Location};

pub type Written = Result<(), Box<dyn std::error::Error>>;

/// Without colours. It ends in a line break.
pub fn plain_text(diagnostic: &Diagnostic) -> String {
    let mut out = Buffer::no_color();
    write_text(diagnostic, Location::to_string, &mut out).expect("a buffer takes any text");
    String::from_utf8_lossy(out.as_slice()).into_owned()
}

/// `spell` writes a place in the form that some editor reads.
pub fn write_text(
    diagnostic: &Diagnostic,
    spell: fn(&Location) -> String,
    out: &mut Buffer,
) -> Written {
    for line in diagnostic::lines(diagnostic) {
        let (severity, color) = match line.label {
            Label::Error => (codespan::Severity::Error, Color::Red),
            Label::Warning => (codespan::Severity::Warning, Color::Yellow),
            Label::Remark | Label::Note => (codespan::Severity::Note, Color::Green),
        };
        out.set_color(ColorSpec::new().set_bold(true))?;
        if let Some(location) = line.location {
            write!(out, "{}: ", printable(&spell(location)))?;
        }
        out.set_color(ColorSpec::new().set_bold(true).set_fg(Some(color)))?;
        write!(out, "{}: ", line.label)?;
        out.reset()?;
        writeln!(out, "{}", printable(&line.text))?;
        if let Some(location) = line.location {
            underline(location, severity, out)?;
        }
    }
    Ok(())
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
        .with_label(codespan::Label::primary((), location.highlight.clone()));
    let excerpt = Excerpt {
        line: location.line,
        text: printable(&location.excerpt),
    };
    let mut rendered = if out.supports_color() {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    let config = Config {
        chars: Chars::ascii(),
        ..Config::default()
    };
    term::emit_to_write_style(&mut rendered, &config, &excerpt, &diagnostic)?;
    // codespan's first three lines are a heading that editors cannot follow, so ours stands in its
    // place. The next two are the source and its underline.
    let lines = rendered.as_slice().split_inclusive(|&byte| byte == b'\n');
    for line in lines.skip(3).take(2) {
        out.write_all(line)?;
    }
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
