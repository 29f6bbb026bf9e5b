//! `#pragma`. Unknown pragmas are ignored, as are FXC's numbered warnings.

use midend::diagnostic::{Diagnostic, Severity, Warning};
use midend::source::{SourceMap, Span};

use super::lexer::LexedFile;
use super::{Preprocessor, Result, join};
use crate::hlsl::token::{MatrixPragma, Token, TokenKind};

/// A pragma, as `-P` writes it.
pub struct PragmaLine {
    /// The index of the token that follows it.
    pub position: u32,
    pub text: String,
}

/// The `#pragma dxc diagnostic` lines of a translation unit, in order.
#[derive(Debug, Default)]
pub struct WarningPragmas(Vec<(Span, WarningPragma)>);

#[derive(Debug)]
enum WarningPragma {
    Push,
    Pop,
    Set(String, Level),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    Ignored,
    Warning,
    Error,
}

impl WarningPragmas {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Drops or promotes each warning as the pragmas ahead of it ask.
    pub fn apply(&self, sources: &SourceMap, diagnostics: &mut Vec<Diagnostic>) {
        if self.0.is_empty() {
            return;
        }
        diagnostics.retain_mut(|diagnostic| {
            let Severity::Warning(warning) = diagnostic.severity else {
                return true;
            };
            let level = self.level(warning.name(), diagnostic.span, sources);
            if level == Level::Error {
                diagnostic.severity = Severity::Error;
            }
            level != Level::Ignored
        });
    }

    fn level(&self, warning: &str, span: Span, sources: &SourceMap) -> Level {
        let place = sources.reading_order(span);
        let ahead = self
            .0
            .partition_point(|&(span, _)| sources.reading_order(span) < place);
        let mut level = Level::Warning;
        let mut saved = Vec::new();
        for (_, pragma) in &self.0[..ahead] {
            match pragma {
                WarningPragma::Push => saved.push(level),
                WarningPragma::Pop => level = saved.pop().unwrap_or(level),
                WarningPragma::Set(name, new) if name == warning || name == "everything" => {
                    level = *new
                }
                WarningPragma::Set(..) => {}
            }
        }
        level
    }
}

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, line: &[Token], directive: Token) -> Result {
        let span = directive.span();
        let position = self.output.tokens.len() as u32;
        let words: Vec<_> = line
            .iter()
            .map(|&token| self.spelling(token).to_owned())
            .collect();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["once", ..] => {
                self.mark_once();
                return Ok(());
            }
            ["pack_matrix", ..] => {
                let mut operand = Vec::new();
                self.expand_all(&line[1..], &mut operand)?;
                let operand: String = operand.iter().map(|&token| self.spelling(token)).collect();
                let pragma = |is_row_major| MatrixPragma {
                    position: position as usize,
                    is_row_major,
                };
                match operand.as_str() {
                    "(row_major)" => self.output.matrix_pragmas.push(pragma(true)),
                    "(column_major)" => self.output.matrix_pragmas.push(pragma(false)),
                    _ => self.warn(
                        Warning::IgnoredPragma,
                        span,
                        "'pack_matrix' takes 'row_major' or 'column_major'",
                    ),
                }
            }
            ["dxc" | "clang" | "GCC", "diagnostic", ref action @ ..] => {
                match warning_pragma(action) {
                    Some(pragma) => self.report.warning_pragmas.0.push((span, pragma)),
                    None => self.warn(
                        Warning::UnknownPragma,
                        span,
                        "expected 'push', 'pop', or a level and \"-Wname\"",
                    ),
                }
            }
            ["message", ref rest @ ..] => {
                let strings = rest.iter().filter(|word| word.starts_with('"'));
                self.warn(
                    Warning::PragmaMessage,
                    span,
                    strings.map(|word| unquote(word)).collect::<String>(),
                );
            }
            ["push_macro", "(", name, ")"] => {
                let name = self.names.intern(&unquote(name));
                self.macros.save(name);
            }
            ["pop_macro", "(", name, ")"] => {
                let name = self.names.intern(&unquote(name));
                self.macros.restore(name);
            }
            _ => {}
        }
        let text = join(line, self.names);
        self.output.pragmas.push(PragmaLine { position, text });
        Ok(())
    }

    /// `_Pragma("text")`.
    pub(super) fn pragma_operator(&mut self, operand: &[Token], operator: Token) -> Result {
        let mut expanded = Vec::new();
        self.expand_all(operand, &mut expanded)?;
        let string = match expanded[..] {
            [string] if string.kind == TokenKind::String => string,
            _ => return self.error(operator.span(), "'_Pragma' takes one string"),
        };
        let text = unquote(self.spelling(string));
        let mut line = LexedFile::new(&text, 0, self.names).tokens;
        line.pop();
        for token in &mut line {
            token.start = operator.start;
            token.len = operator.len;
        }
        self.pragma(&line, operator)
    }
}

fn warning_pragma(words: &[&str]) -> Option<WarningPragma> {
    let (level, name) = match *words {
        ["push"] => return Some(WarningPragma::Push),
        ["pop"] => return Some(WarningPragma::Pop),
        ["ignored", name] => (Level::Ignored, name),
        ["warning", name] => (Level::Warning, name),
        ["error" | "fatal", name] => (Level::Error, name),
        _ => return None,
    };
    Some(WarningPragma::Set(
        unquote(name).strip_prefix("-W")?.to_owned(),
        level,
    ))
}

/// The contents of a string literal. Escapes that name a blank become a space.
pub(super) fn unquote(literal: &str) -> String {
    let inner = literal
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(literal);
    if !inner.contains('\\') {
        return inner.to_owned();
    }
    let mut chars = inner.chars().peekable();
    let mut text = String::with_capacity(inner.len());
    while let Some(next) = chars.next() {
        if next != '\\' {
            text.push(next);
        } else if chars.next_if(|c| matches!(c, 'n' | 'r' | 't')).is_some() {
            text.push(' ');
        } else {
            text.push(chars.next_if(|c| matches!(c, '\\' | '"')).unwrap_or(next));
        }
    }
    text
}
