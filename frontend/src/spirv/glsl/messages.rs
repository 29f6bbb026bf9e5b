//! glslang's log as diagnostics. Its lines have the form `ERROR: FILE:LINE: 'TOKEN' : REASON`.

use midend::diagnostic::{Diagnostic, Severity, Warning};
use midend::source::Span;

use super::locator::{Line, Locator};
use super::staging::{FAILED_INCLUDE, RECURSION};
use crate::hlsl::survey::DirectiveKind;

/// What glslang adds because it stopped at an error, wherever it then was.
const CONSEQUENCES: &[&str] = &[
    "compilation terminated",
    "No code generated",
    "missing #endif",
    "syntax error",
    "Missing entry point",
];

pub fn read(log: &str, locator: &mut Locator) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut has_failed = false;
    for line in log.lines() {
        let (severity, text) = match line.split_once(": ") {
            Some((
                "ERROR" | "INTERNAL ERROR" | "UNIMPLEMENTED" | "error" | "Missing functionality",
                text,
            )) => (Severity::Error, text),
            Some(("WARNING" | "warning", text)) => (Severity::Warning(Warning::Glsl), text),
            _ => continue,
        };
        if has_failed
            && CONSEQUENCES
                .iter()
                .any(|consequence| text.contains(consequence))
        {
            continue;
        }
        diagnostics.push(Diagnostic {
            severity,
            ..locate(text.trim(), locator)
        });
        has_failed |= severity == Severity::Error;
    }
    diagnostics
}

fn locate(text: &str, locator: &mut Locator) -> Diagnostic {
    let (line, text) = match split_prefix(text) {
        Some(prefix) => (locator.line(prefix.file, prefix.line), prefix.rest),
        None => (None, text),
    };
    if let Some(own) = own_error(text, line, locator) {
        return own;
    }
    let quoted = text
        .strip_prefix('\'')
        .and_then(|rest| rest.split_once("' :"));
    let (token, reason) = quoted.unwrap_or(("", text));
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = if token.is_empty() {
        reason
    } else {
        format!("'{token}': {reason}")
    };
    Diagnostic::error(
        line.map_or(locator.start(), |line| narrow(line, token)),
        message,
    )
}

/// The `FILE:LINE: ` that starts a message.
struct Prefix<'a> {
    file: &'a str,
    line: u32,
    rest: &'a str,
}

/// A file's name may have colons too.
fn split_prefix(text: &str) -> Option<Prefix<'_>> {
    text.match_indices(": ").find_map(|(end, gap)| {
        let (file, number) = text[..end].rsplit_once(':')?;
        Some(Prefix {
            file,
            line: number.parse().ok()?,
            rest: &text[end + gap.len()..],
        })
    })
}

/// What an `#error` of the staged files stands for.
fn own_error(text: &str, line: Option<Line>, locator: &Locator) -> Option<Diagnostic> {
    let number_after = |mark| {
        text.split_once(mark)
            .and_then(|(_, number)| number.trim().parse::<usize>().ok())
    };
    let inclusions = &locator.survey.inclusions;
    if let Some(number) = number_after(RECURSION).filter(|&number| number < inclusions.len()) {
        let message = "this file includes itself without end; give it a guard or '#pragma once'";
        return Some(Diagnostic::error(locator.span(number, 0..0), message));
    }
    let index = number_after(FAILED_INCLUDE)?;
    let line = line?;
    match &inclusions[line.inclusion].directives.get(index)?.kind {
        DirectiveKind::FailedInclude(problem) => Some(Diagnostic::error(line.span, problem)),
        _ => None,
    }
}

/// The span of `token` if the line has it just once, and else of the line.
fn narrow(line: Line, token: &str) -> Span {
    match line.text.match_indices(token).collect::<Vec<_>>()[..] {
        [(offset, _)] => {
            let start = line.span.start + offset as u32;
            Span {
                start,
                end: start + token.len() as u32,
            }
        }
        _ => line.span,
    }
}
