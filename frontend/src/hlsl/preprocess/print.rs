//! Tokens back to text, for `-P`. Compiling the text gives the same program at the same lines.

use std::fmt::Write;

use midend::source::SourceMap;

use super::expand::quote;
use super::lexer::scan;
use super::{Preprocessed, spelling};
use crate::hlsl::symbol::Interner;
use crate::hlsl::token::{Token, TokenFlags, TokenKind};

/// A longer gap is written as a `#line`.
const MAX_BLANK_LINES: u32 = 8;

/// A line of a file, after `#line`.
#[derive(Clone, Copy)]
struct Line<'a> {
    file: &'a str,
    number: u32,
}

impl Preprocessed {
    pub fn to_text(&self, names: &Interner, sources: &SourceMap) -> String {
        let mut text = String::new();
        let mut pragmas = self.pragmas.iter().peekable();
        let mut reached: Option<Line> = None;
        let mut previous = "";
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some(pragma) = pragmas.next_if(|pragma| pragma.position as usize == index) {
                end_line(&mut text);
                _ = writeln!(text, "#pragma {}", pragma.text);
                reached = None;
            }
            if token.kind == TokenKind::End {
                break;
            }
            let word = spelling(token, names);
            let location = sources.locate(token.span());
            let line = Line {
                file: location.as_ref().map_or("", |at| at.name),
                number: location.as_ref().map_or(1, |at| at.line),
            };
            if reached.is_some_and(|reached| continues(reached, line, token)) {
                if token.flags.contains(TokenFlags::AFTER_SPACE) || would_merge(previous, word) {
                    text.push(' ');
                }
            } else {
                start_line(&mut text, reached, line);
                text += &" ".repeat(location.map_or(0, |at| at.column as usize - 1));
                reached = Some(line);
            }
            text += word;
            previous = word;
        }
        end_line(&mut text);
        text
    }
}

/// Whether `token`, which was written on `line`, goes on the line that the text has `reached`.
fn continues(reached: Line, line: Line, token: Token) -> bool {
    // A macro's arguments may lie below its later tokens, so only the file's own lines go back.
    let is_late = line.number < reached.number && !token.flags.contains(TokenFlags::STARTS_LINE);
    reached.file == line.file && (reached.number == line.number || is_late)
}

fn start_line(text: &mut String, reached: Option<Line>, line: Line) {
    if let Some(reached) = reached
        && reached.file == line.file
        && let Some(gap @ ..=MAX_BLANK_LINES) = line.number.checked_sub(reached.number)
    {
        *text += &"\n".repeat(gap as usize);
    } else {
        end_line(text);
        _ = writeln!(text, "#line {} {}", line.number, quote(line.file));
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

fn would_merge(left: &str, right: &str) -> bool {
    let (_, len) = scan(&[left, right].concat());
    (left == "/" && right.starts_with(['/', '*'])) || len != left.len()
}
