//! Diagnostics for people, editors and tools.

use std::io::{IsTerminal, Write};

use codespan_reporting::term::termcolor::{Buffer, BufferWriter, ColorChoice};
use midend::diagnostic::Reported;
use shaderc_core::arguments::DiagnosticFormat;
use shaderc_core::diagnostic::{self, msvc_location, vi_location};

use super::{CommandError, Outcome};
use crate::excerpt::{Written, write_text};
use crate::{Diagnostic, Location};

#[derive(Clone, Copy, Default)]
pub struct Reporter(pub DiagnosticFormat);

impl Reporter {
    /// Writes to standard error.
    pub fn print(self, diagnostics: &[Diagnostic]) {
        if diagnostics.is_empty() {
            return;
        }
        let colors = if std::io::stderr().is_terminal() {
            ColorChoice::Auto
        } else {
            ColorChoice::Never
        };
        let stderr = BufferWriter::stderr(colors);
        _ = stderr.print(&self.render(diagnostics, stderr.buffer()));
    }

    /// Prints the error of `outcome`, unless that has been done.
    pub fn conclude(self, outcome: Outcome) -> Result<(), Reported> {
        match outcome {
            Ok(()) => Ok(()),
            Err(CommandError::Reported) => Err(Reported),
            Err(CommandError::Unreported(error)) => {
                self.print(&[*error]);
                Err(Reported)
            }
        }
    }

    pub fn plain_text(self, diagnostics: &[Diagnostic]) -> Vec<u8> {
        self.render(diagnostics, Buffer::no_color()).into_inner()
    }

    fn render(self, diagnostics: &[Diagnostic], mut out: Buffer) -> Buffer {
        for diagnostic in diagnostics {
            let written = match self.0 {
                DiagnosticFormat::Clang => write_text(diagnostic, Location::to_string, &mut out),
                DiagnosticFormat::Msvc => write_text(diagnostic, msvc_location, &mut out),
                DiagnosticFormat::Vi => write_text(diagnostic, vi_location, &mut out),
                DiagnosticFormat::Json => write_json(diagnostic, &mut out),
            };
            written.expect("a buffer takes any text");
        }
        out
    }
}

fn write_json(diagnostic: &Diagnostic, out: &mut Buffer) -> Written {
    Ok(writeln!(out, "{}", diagnostic::json(diagnostic))?)
}
