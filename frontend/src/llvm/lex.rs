//! The tokens of LLVM text, and a cursor over them.

use midend::diagnostic::Diagnostic;
use midend::ir::Type;
use midend::source::Span;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(super) fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A keyword, a number or a punctuation mark.
    Word,
    /// `%name`.
    Local,
    /// `@name`.
    Global,
    /// `!name`, or a bare `!`.
    Metadata,
    /// `#0`.
    Group,
    /// `name:`.
    Label,
    String,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without its sigil, colon or quotes.
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text == word
    }
}

/// The tokens of `text`, whose first byte is at position `base`. The last one is `End`.
pub(super) fn tokenize(text: &str, base: u32) -> Parsed<Vec<Token<'_>>> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-$._+".contains(c);
    let position = |rest: &str| base + (text.len() - rest.len()) as u32;
    let mut tokens = Vec::new();
    let mut rest = text;
    let mut starts_line = true;
    while let Some(first) = rest.chars().next() {
        if first == ';' {
            rest = rest.trim_start_matches(|c| c != '\n');
            continue;
        }
        if first.is_whitespace() {
            starts_line |= first == '\n';
            rest = &rest[first.len_utf8()..];
            continue;
        }
        let start = position(rest);
        let sigil = match first {
            '%' => Some(Kind::Local),
            '@' => Some(Kind::Global),
            '!' => Some(Kind::Metadata),
            '#' => Some(Kind::Group),
            _ => None,
        };
        if sigil.is_some() {
            rest = &rest[1..];
        }
        let unmarked = if rest.starts_with('"') {
            Kind::String
        } else {
            Kind::Word
        };
        let mut kind = sigil.unwrap_or(unmarked);
        let (text, after) = if let Some(quoted) = rest.strip_prefix('"') {
            let Some(parts) = quoted.split_once('"') else {
                return fail(
                    Span {
                        start,
                        end: start + 1,
                    },
                    "this string never ends",
                );
            };
            parts
        } else {
            match rest.find(|c| !is_name(c)).unwrap_or(rest.len()) {
                // A punctuation mark.
                0 if sigil.is_none() => rest.split_at(first.len_utf8()),
                len => rest.split_at(len),
            }
        };
        rest = after;
        if sigil.is_none()
            && let Some(after) = rest.strip_prefix(':')
        {
            kind = Kind::Label;
            rest = after;
        }
        let starts_line = std::mem::take(&mut starts_line);
        tokens.push(Token {
            kind,
            text,
            span: Span {
                start,
                end: position(rest),
            },
            starts_line,
        });
    }
    let end = position(rest);
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        span: Span { start: end, end },
        starts_line: true,
    });
    Ok(tokens)
}

/// The keyword of each type.
pub(super) fn scalar_type(word: &str) -> Option<Type> {
    Type::ALL
        .into_iter()
        .find(|&ty| ty.name() == word && ty != Type::Handle)
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// What is left, ending in `End`.
    pub tokens: &'a [Token<'a>],
}

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Token<'a> {
        self.tokens[0]
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        if token.kind != Kind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek().is(word);
        if is_next {
            self.next();
        }
        is_next
    }

    /// Takes the next token if it is of `kind`.
    pub fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.next())
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        match self.peek() {
            Token {
                kind: Kind::End,
                span,
                ..
            } => fail(span, format!("expected {wanted}, but the file ends")),
            Token { text, span, .. } => fail(span, format!("expected {wanted}, found `{text}`")),
        }
    }

    pub fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) {
            Ok(())
        } else {
            self.unexpected(&format!("`{word}`"))
        }
    }

    pub fn take(&mut self, kind: Kind, wanted: &str) -> Parsed<Token<'a>> {
        if self.peek().kind == kind {
            Ok(self.next())
        } else {
            self.unexpected(wanted)
        }
    }

    pub fn number(&mut self) -> Parsed<u32> {
        let Ok(number) = self.peek().text.parse() else {
            return self.unexpected("a number");
        };
        self.next();
        Ok(number)
    }

    /// Skips one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        let mut depth = 0;
        loop {
            let token = self.next();
            depth += i32::from(["(", "[", "{"].iter().any(|open| token.is(open)));
            depth -= i32::from([")", "]", "}"].iter().any(|close| token.is(close)));
            if depth <= 0 || token.kind == Kind::End {
                return;
            }
        }
    }

    /// Skips tokens until `stop` accepts one, and gives those that it skipped.
    pub fn skip_until(&mut self, stop: impl Fn(&Token) -> bool) -> &'a [Token<'a>] {
        let before = self.tokens;
        while self.peek().kind != Kind::End && !stop(&self.peek()) {
            self.skip();
        }
        &before[..before.len() - self.tokens.len()]
    }

    /// Skips linkage, attributes and the like, up to a type on the same line.
    pub fn skip_to_type(&mut self) -> &'a [Token<'a>] {
        let looks_like_type = |word: &str| {
            scalar_type(word).is_some()
                || word
                    .strip_prefix('i')
                    .is_some_and(|bits| bits.parse::<u32>().is_ok())
        };
        self.skip_until(|token| {
            token.kind != Kind::Word
                || token.starts_line
                || looks_like_type(token.text)
                || "[<{".contains(token.text)
        })
    }

    /// A scalar type. Any pointer is `ptr`.
    pub fn ty(&mut self) -> Parsed<Type> {
        let span = self.peek().span;
        match self.array_type()? {
            (ty, None) => Ok(ty),
            _ => fail(span, "array values are not supported"),
        }
    }

    /// A scalar type, or the element type and length of an array of scalars.
    pub fn array_type(&mut self) -> Parsed<(Type, Option<u32>)> {
        let len = if self.eat("[") {
            Some(self.number()?)
        } else {
            None
        };
        if len.is_some() {
            self.expect("x")?;
        }
        let token = self.next();
        let Some(mut ty) = scalar_type(token.text).filter(|_| token.kind == Kind::Word) else {
            let supported = "i1, i8, i16, i32, i64, half, float, double and pointers";
            return fail(
                token.span,
                format!(
                    "expected a type, found `{}`; the types supported are {supported}",
                    token.text
                ),
            );
        };
        if self.peek().is("addrspace") {
            return fail(self.peek().span, "address spaces are not supported");
        }
        while self.eat("*") {
            ty = Type::Ptr;
        }
        if len.is_some() {
            self.expect("]")?;
        }
        if len.is_some() && self.eat("*") {
            return Ok((Type::Ptr, None));
        }
        Ok((ty, len))
    }
}
