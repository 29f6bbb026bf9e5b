//! Diagnostics in Clang's layout, which clients such as Slang parse.

use shaderc_core::arguments::DiagnosticFormat;
use shaderc_core::diagnostic::{self, Diagnostic, Location};

pub fn text(diagnostics: &[Diagnostic], format: DiagnosticFormat) -> String {
    let write = |diagnostic| match format {
        DiagnosticFormat::Clang => lines(diagnostic, Location::to_string),
        DiagnosticFormat::Msvc => lines(diagnostic, diagnostic::msvc_location),
        DiagnosticFormat::Vi => lines(diagnostic, diagnostic::vi_location),
        DiagnosticFormat::Json => diagnostic::json(diagnostic) + "\n",
    };
    // Callers print it as a C string, which a zero from the source would cut short.
    let text: String = diagnostics.iter().map(write).collect();
    text.replace('\0', "?")
}

fn lines(diagnostic: &Diagnostic, spell: fn(&Location) -> String) -> String {
    let mut text = String::new();
    for line in diagnostic::lines(diagnostic) {
        let message = format!("{}: {}", line.label, line.text);
        text += &match line.location {
            Some(at) => format!("{}: {message}\n{}\n{}\n", spell(at), at.excerpt, caret(at)),
            None => format!("{message}\n"),
        };
    }
    text
}

fn caret(at: &Location) -> String {
    let before = at.excerpt.get(..at.highlight.start).unwrap_or_default();
    let meant = at.excerpt.get(at.highlight.clone()).unwrap_or_default();
    let indent = before.replace(|character| character != '\t', " ");
    let rest = "~".repeat(meant.chars().count().saturating_sub(1));
    format!("{indent}^{rest}")
}
