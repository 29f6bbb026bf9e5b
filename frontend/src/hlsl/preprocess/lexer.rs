//! Text to preprocessing tokens.

use crate::hlsl::symbol::{Interner, Symbol, sym};
use crate::hlsl::token::{Token, TokenFlags, TokenKind};

/// A file's tokens.
pub struct LexedFile {
    /// The position that they give its first byte.
    pub base: u32,
    /// Ends with [`TokenKind::End`], which starts a line.
    pub tokens: Vec<Token>,
    /// That of each token, or [`SPECIAL`]. A search for macros reads only these.
    pub symbols: Vec<Symbol>,

    /// The index of each `#` that starts a line, so that skipping a group reads only its
    /// directives.
    pub directives: Vec<u32>,
    /// The macro that, when defined, makes the whole file empty.
    pub guard: Option<Symbol>,
    /// Where a comment that never ends starts.
    pub open_comment: Option<u32>,
}

/// Stands for each token whose kind is special. No name has it.
const SPECIAL: Symbol = Symbol::new(u32::MAX as usize);

/// A token that has been scanned.
struct Lexeme {
    kind: TokenKind,
    /// In the source, with any splices.
    len: usize,
    symbol: Symbol,
}

impl LexedFile {
    pub fn new(text: &str, base: u32, names: &mut Interner) -> Self {
        let len = text.len();
        names.reserve((len / 64).min(1 << 12));
        let mut file = Self {
            base,
            tokens: Vec::with_capacity(len / 4 + 1),
            symbols: Vec::new(),

            directives: Vec::new(),
            guard: None,
            open_comment: None,
        };
        file.lex(text, names);
        file.tokens.shrink_to_fit();
        let symbol = |token: &Token| {
            if token.kind.is_special() {
                SPECIAL
            } else {
                token.symbol
            }
        };
        file.symbols = file.tokens.iter().map(symbol).collect();
        file.guard = file.find_guard();
        file
    }

    /// The index of the first token on the line after that of token `index`.
    pub fn next_line(&self, index: usize) -> usize {
        let rest = self.tokens[index + 1..].iter();
        index
            + 1
            + rest
                .take_while(|token| !token.flags.contains(TokenFlags::STARTS_LINE))
                .count()
    }

    /// The name of the directive whose `#` is token `index`.
    pub fn directive_name(&self, index: usize) -> Symbol {
        let name = self.tokens[index + 1];
        if name.flags.contains(TokenFlags::STARTS_LINE) {
            sym::EMPTY
        } else {
            name.symbol
        }
    }

    /// The `#elif`, `#else` or `#endif` that ends the group which holds token `index`.
    pub fn group_end(&self, index: usize) -> Option<usize> {
        let first = self
            .directives
            .partition_point(|&hash| (hash as usize) < index);
        let mut depth = 0u32;
        self.directives[first..]
            .iter()
            .map(|&hash| hash as usize)
            .find(|&hash| {
                match self.directive_name(hash) {
                    sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
                    sym::ELIF | sym::ELSE | sym::ENDIF if depth == 0 => return true,
                    sym::ENDIF => depth -= 1,
                    _ => {}
                }
                false
            })
    }

    fn find_guard(&self) -> Option<Symbol> {
        if self.directives.first() != Some(&0) {
            return None;
        }
        let body = self.next_line(0);
        let guard = match self.tokens[1..body] {
            [test, name] if test.symbol == sym::IFNDEF => name,
            [test, not, defined, name] | [test, not, defined, _, name, _]
                if (test.symbol, not.kind, defined.symbol)
                    == (sym::IF, TokenKind::Bang, sym::DEFINED)
                    && (body == 5 || self.tokens[4].kind == TokenKind::LeftParen) =>
            {
                name
            }
            _ => return None,
        };
        let end = self.group_end(body)?;
        let is_last =
            self.directive_name(end) == sym::ENDIF && self.next_line(end) == self.tokens.len() - 1;
        is_last.then_some(guard.symbol)
    }

    fn lex(&mut self, text: &str, names: &mut Interner) {
        let bytes = text.as_bytes();
        let mut flags = TokenFlags::STARTS_LINE;
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b' ' | b'\t' | 0 | 0x0B | 0x0C | 0x1A => {
                    flags |= TokenFlags::AFTER_SPACE;
                    at += 1 + count(&bytes[at + 1..], |byte| byte == b' ' || byte == b'\t');
                }
                b'\n' | b'\r' => {
                    flags = TokenFlags::STARTS_LINE | TokenFlags::AFTER_SPACE;
                    at += 1;
                }
                b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_comment_end(bytes, at),
                b'/' if bytes.get(at + 1) == Some(&b'*') => {
                    flags |= TokenFlags::AFTER_SPACE;
                    at = block_comment_end(bytes, at).unwrap_or_else(|| {
                        self.open_comment = Some(at as u32);
                        bytes.len()
                    });
                }
                b'\\' if splice_len(&bytes[at..]) > 0 => at += splice_len(&bytes[at..]),
                0xC2 | 0xEF if text[at..].starts_with(['\u{A0}', '\u{FEFF}']) => {
                    flags |= TokenFlags::AFTER_SPACE;
                    at = text.ceil_char_boundary(at + 1);
                }
                _ => {
                    at += self.token(text, at, flags, names);
                    // Whether a space follows is unpredictable, so take one without a branch.
                    let spaced = bytes.get(at) == Some(&b' ');
                    flags = if spaced {
                        TokenFlags::AFTER_SPACE
                    } else {
                        TokenFlags::empty()
                    };
                    at += usize::from(spaced);
                }
            }
        }
        self.tokens.push(Token::end(self.base + at as u32));
    }

    /// Adds the token at `start` and returns its length in the source.
    #[inline]
    fn token(
        &mut self,
        text: &str,
        start: usize,
        flags: TokenFlags,
        names: &mut Interner,
    ) -> usize {
        let rest = &text[start..];
        let (kind, len) = scan(rest);
        let may_go_on = kind == TokenKind::Invalid || rest.as_bytes().get(len) == Some(&b'\\');
        let Lexeme { kind, len, symbol } = if may_go_on {
            spliced_token(rest, names)
        } else {
            let symbol = symbol(kind, rest, len, names);
            Lexeme { kind, len, symbol }
        };
        if kind == TokenKind::Hash && flags.contains(TokenFlags::STARTS_LINE) {
            self.directives.push(self.tokens.len() as u32);
        }
        self.tokens.push(Token {
            kind,
            flags,
            len: len.min(u16::MAX.into()) as u16,
            symbol,
            start: self.base + start as u32,
        });
        len
    }
}

/// The symbol of the token that takes the first `len` bytes of `text`.
#[inline(always)]
fn symbol(kind: TokenKind, text: &str, len: usize, names: &mut Interner) -> Symbol {
    if kind.has_symbol() {
        names.intern(&text[..len])
    } else {
        sym::EMPTY
    }
}

/// Scans a token that may continue on the next line, from a copy without the splices.
#[cold]
fn spliced_token(text: &str, names: &mut Interner) -> Lexeme {
    let mut window = 16;
    loop {
        let mut joined = String::new();
        let mut ends = vec![0];
        let mut at = 0;
        while joined.len() < window
            && let Some(next) = text[at..]
                .chars()
                .next()
                .filter(|&next| next != '\n' && next != '\r')
        {
            let splice = splice_len(&text.as_bytes()[at..]);
            at += splice.max(next.len_utf8());
            if splice == 0 {
                joined.push(next);
                ends.resize(joined.len() + 1, at);
            }
        }
        let (kind, len) = scan(&joined);
        let open_quote = kind == TokenKind::Invalid && joined.starts_with(['"', '\'']);
        if joined.len() < window || (len + 4 < window && !open_quote) {
            let symbol = symbol(kind, &joined, len, names);
            return Lexeme {
                kind,
                len: ends[len],
                symbol,
            };
        }
        window *= 4;
    }
}

/// Whether `text` has the identifier `name` outside its comments, in a skipped group or not.
pub fn has_name(text: &str, name: &str) -> bool {
    if !text.contains(name) {
        return false;
    }
    let mut names = Interner::default();
    LexedFile::new(text, 0, &mut names);
    names.get(name).is_some()
}

#[inline]
fn count(bytes: &[u8], accept: impl Fn(u8) -> bool) -> usize {
    bytes
        .iter()
        .position(|&byte| !accept(byte))
        .unwrap_or(bytes.len())
}

/// The length of the backslash, blanks and line break at the start of `bytes`, or 0.
fn splice_len(bytes: &[u8]) -> usize {
    let [b'\\', rest @ ..] = bytes else { return 0 };
    let blanks = count(rest, |byte| byte == b' ' || byte == b'\t');
    match rest[blanks..] {
        [b'\r', b'\n', ..] => blanks + 3,
        [b'\r' | b'\n', ..] => blanks + 2,
        _ => 0,
    }
}

fn line_comment_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'\\', &bytes[at..]) {
        at += found;
        if bytes[at] != b'\\' {
            return at;
        }
        at += splice_len(&bytes[at..]).max(1);
    }
    bytes.len()
}

fn block_comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let body = bytes.get(start + 3..)?;
    memchr::memchr_iter(b'/', body)
        .find(|&slash| bytes[start + 2 + slash] == b'*')
        .map(|slash| start + slash + 4)
}

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// The kind and length of the token at the start of `text`, which is not empty and starts with no
/// blank.
#[inline(always)]
pub fn scan(text: &str) -> (TokenKind, usize) {
    use TokenKind as T;
    let bytes = text.as_bytes();
    let peek = |at: usize| bytes.get(at).copied().unwrap_or(0);
    let assigning = |plain, with_equal| {
        if peek(1) == b'=' {
            (with_equal, 2)
        } else {
            (plain, 1)
        }
    };
    let doubled = peek(1) == bytes[0];
    match bytes[0] {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.. => identifier(text),
        b'0'..=b'9' => (T::Number, number_len(bytes)),
        b'.' if peek(1).is_ascii_digit() => (T::Number, number_len(bytes)),
        b'.' if doubled && peek(2) == b'.' => (T::Ellipsis, 3),
        b'.' => (T::Dot, 1),
        b'"' => quoted(bytes, T::String),
        b'\'' => quoted(bytes, T::Character),
        b'(' => (T::LeftParen, 1),
        b')' => (T::RightParen, 1),
        b'[' => (T::LeftBracket, 1),
        b']' => (T::RightBracket, 1),
        b'{' => (T::LeftBrace, 1),
        b'}' => (T::RightBrace, 1),
        b',' => (T::Comma, 1),
        b';' => (T::Semicolon, 1),
        b'?' => (T::Question, 1),
        b'~' => (T::Tilde, 1),
        b':' if doubled => (T::ColonColon, 2),
        b':' => (T::Colon, 1),
        b'#' if doubled => (T::HashHash, 2),
        b'#' => (T::Hash, 1),
        b'+' if doubled => (T::PlusPlus, 2),
        b'+' => assigning(T::Plus, T::PlusEqual),
        b'-' if doubled => (T::MinusMinus, 2),
        b'-' if peek(1) == b'>' => (T::Arrow, 2),
        b'-' => assigning(T::Minus, T::MinusEqual),
        b'&' if doubled => (T::AmpAmp, 2),
        b'&' => assigning(T::Amp, T::AmpEqual),
        b'|' if doubled => (T::PipePipe, 2),
        b'|' => assigning(T::Pipe, T::PipeEqual),
        b'<' if doubled && peek(2) == b'=' => (T::LessLessEqual, 3),
        b'<' if doubled => (T::LessLess, 2),
        b'<' => assigning(T::Less, T::LessEqual),
        b'>' if doubled && peek(2) == b'=' => (T::GreaterGreaterEqual, 3),
        b'>' if doubled => (T::GreaterGreater, 2),
        b'>' => assigning(T::Greater, T::GreaterEqual),
        b'*' => assigning(T::Star, T::StarEqual),
        b'/' => assigning(T::Slash, T::SlashEqual),
        b'%' => assigning(T::Percent, T::PercentEqual),
        b'^' => assigning(T::Caret, T::CaretEqual),
        b'!' => assigning(T::Bang, T::BangEqual),
        b'=' => assigning(T::Equal, T::EqualEqual),
        _ => (T::Invalid, 1),
    }
}

#[inline(always)]
fn identifier(text: &str) -> (TokenKind, usize) {
    let mut len = count(text.as_bytes(), |byte| IS_WORD[byte as usize]);
    if text
        .as_bytes()
        .get(len)
        .is_some_and(|byte| !byte.is_ascii())
    {
        len = text
            .find(|next: char| !next.is_alphanumeric() && next != '_')
            .unwrap_or(text.len())
            .max(len);
    }
    if len == 0 {
        (TokenKind::Invalid, text.ceil_char_boundary(1))
    } else {
        (TokenKind::Identifier, len)
    }
}

fn number_len(bytes: &[u8]) -> usize {
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let mut len = 1;
    while let Some(&byte) = bytes.get(len) {
        let continues = match (bytes[len - 1], byte) {
            (b'e' | b'E', b'+' | b'-') => !is_hex,
            (b'p' | b'P', b'+' | b'-') => is_hex,
            (b'.', b'#') => bytes[len..].starts_with(b"#INF"),
            _ => byte == b'.' || IS_WORD[byte as usize],
        };
        if !continues {
            break;
        }
        len += 1;
    }
    len
}

/// An unclosed literal takes the rest of its line. One with a splice reads as unclosed, which sends
/// it the slow way.
fn quoted(bytes: &[u8], kind: TokenKind) -> (TokenKind, usize) {
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' | b'\r' => break,
            b'\\' if splice_len(&bytes[at..]) > 0 => break,
            b'\\' => at += 2,
            _ if byte == bytes[0] => return (kind, at + 1),
            _ => at += 1,
        }
    }
    (TokenKind::Invalid, at.min(bytes.len()))
}
