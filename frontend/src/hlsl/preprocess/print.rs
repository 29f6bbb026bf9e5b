//! Tokens back to text, for `-P`. Compiling the text gives the same program at the same lines.

use std::fmt::Write;

use midend::source::SourceMap;

use super::expand::quote;
use super::lexer::scan;
use super::{Preprocessed, spelling};
use crate::hlsl::token::{TokenFlags, TokenKind};

/// A longer gap is written as a `#line`.
const MAX_BLANK_LINES: u32 = 8;

impl Preprocessed {
    pub fn to_text(&self, sources: &SourceMap) -> String {
        let mut text = String::new();
        let mut pragmas = self.pragmas.iter().peekable();
        // The file and line that the text has reached.
        let mut place: Option<(&str, u32)> = None;
        let mut previous = "";
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some((_, pragma)) = pragmas.next_if(|pragma| pragma.0 as usize == index) {
                end_line(&mut text);
                _ = writeln!(text, "#pragma {pragma}");
                place = None;
            }
            if token.kind == TokenKind::End {
                break;
            }
            let word = spelling(token, &self.names);
            let location = sources.locate(token.span());
            let (name, line, column) =
                location.map_or(("", 1, 1), |at| (at.name, at.line, at.column as usize));
            // A macro's arguments may lie below its later tokens, so only the file's own lines start one.
            let moved = token.flags.contains(TokenFlags::STARTS_LINE) || place < Some((name, line));
            match place {
                Some(place) if place.0 == name && (place.1 == line || !moved) => {
                    if token.flags.contains(TokenFlags::AFTER_SPACE) || would_merge(previous, word)
                    {
                        text.push(' ');
                    }
                }
                _ => {
                    match place
                        .filter(|place| place.0 == name)
                        .and_then(|place| line.checked_sub(place.1))
                    {
                        Some(gap @ ..=MAX_BLANK_LINES) => text += &"\n".repeat(gap as usize),
                        _ => {
                            end_line(&mut text);
                            _ = writeln!(text, "#line {line} {}", quote(name));
                        }
                    }
                    text += &" ".repeat(column - 1);
                    place = Some((name, line));
                }
            }
            text += word;
            previous = word;
        }
        end_line(&mut text);
        text
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

fn would_merge(left: &str, right: &str) -> bool {
    (left == "/" && right.starts_with(['/', '*'])) || scan(&[left, right].concat()).1 != left.len()
}
