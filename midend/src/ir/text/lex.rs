//! Cuts the text into words, punctuation and line ends.

use super::Keyword;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

pub const LINE_END: &str = "\n";

/// Whether `character` can be part of a word.
pub fn is_wordy(character: char) -> bool {
    !character.is_whitespace() && !character.is_control() && !",:=(){}[];".contains(character)
}

/// A position in the text.
#[derive(Clone)]
pub struct Cursor<'a> {
    /// Starts at a token, or is empty.
    rest: &'a str,
    /// The position of the text's end.
    end: u32,
}

impl<'a> Cursor<'a> {
    /// Starts on `text`, whose first position is `base`.
    pub fn new(text: &'a str, base: u32) -> Self {
        let mut cursor = Self {
            rest: text,
            end: base + text.len() as u32,
        };
        cursor.skip_blanks();
        cursor
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with(';') {
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
    }

    /// The next token, which is empty at the end of the text.
    pub fn peek(&self) -> &'a str {
        let word = self
            .rest
            .find(|character| !is_wordy(character))
            .unwrap_or(self.rest.len());
        &self.rest[..self.rest.ceil_char_boundary(word.max(1))]
    }

    /// The place of the next token.
    pub fn span(&self) -> Span {
        let start = self.end - self.rest.len() as u32;
        Span {
            start,
            end: start + self.peek().len() as u32,
        }
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        self.skip_blanks();
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.fail(format!("expected {token:?}"))
        }
    }

    pub fn skip_lines(&mut self) {
        while self.eat(LINE_END) {}
    }

    /// Takes the next token if `read` can make something of it.
    pub fn read<T>(&mut self, wanted: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let Some(value) = read(self.peek()) else {
            return self.fail(format!("expected {wanted}"));
        };
        self.take();
        Ok(value)
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        self.read("a name", |token| {
            token.starts_with(is_wordy).then_some(token)
        })
    }

    pub fn keyword<T: Keyword>(&mut self, wanted: &str) -> Parsed<T> {
        self.read(wanted, T::from_word)
    }

    /// One or more of `item`, with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of words such as `!precise`.
    pub fn flags<F: bitflags::Flags>(&mut self) -> Parsed<F> {
        let mut flags = F::empty();
        while let Some(name) = self.peek().strip_prefix('!') {
            flags.insert(self.read("a flag", |_| F::from_name(&name.to_ascii_uppercase()))?);
        }
        Ok(flags)
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        fail(self.span(), message)
    }
}

pub fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Diagnostic::error(span, message).into())
}
