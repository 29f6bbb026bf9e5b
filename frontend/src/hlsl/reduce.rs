//! Cuts in HLSL source, for the reducer.
//!
//! They see only tokens and brackets, so they work on text that the checker refuses or crashes on.
//! A cut may well leave nonsense; the test decides.

use std::cmp::Reverse;
use std::ops::Range;

use midend::reduce::{Chooser, DeltaPass};

use super::preprocess::scan;
use super::token::TokenKind::{
    self, Colon, ColonColon, Comma, Dot, End, Equal, Hash, Identifier, LeftBrace, LeftBracket,
    LeftParen, Number, RightBrace, RightBracket, RightParen, Semicolon,
};

/// Every pass over HLSL, in the order in which they are best run.
pub const PASSES: &[DeltaPass<String>] = &[
    DeltaPass {
        name: "functions",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.declarations()),
    },
    DeltaPass {
        name: "statements",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.statements()),
    },
    DeltaPass {
        name: "basic-blocks",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.wrappers()),
    },
    DeltaPass {
        name: "operands",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.operators()),
    },
    DeltaPass {
        name: "operands-zero",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.operands("0")),
    },
    DeltaPass {
        name: "operands-one",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.operands("1")),
    },
    DeltaPass {
        name: "arguments",
        run: |text, chooser| cut(text, chooser, |scanned| scanned.arguments()),
    },
    DeltaPass {
        name: "comments",
        run: remove_comments,
    },
];

/// A run of tokens or of bytes, and what it is replaced with.
struct Replacement {
    range: Range<usize>,
    text: &'static str,
}

/// Replacements of tokens that are made together or not at all.
type Edit = Vec<Replacement>;

fn removal(range: Range<usize>) -> Replacement {
    Replacement { range, text: "" }
}

fn cut(text: &mut String, chooser: &mut Chooser, edits_of: fn(&Scanned) -> Vec<Edit>) {
    let scanned = Scanned::of(text);
    let mut chosen = Vec::new();
    for edit in edits_of(&scanned) {
        if chooser.cuts() {
            for Replacement { range, text } in edit {
                chosen.push(Replacement {
                    range: scanned.bytes(range),
                    text,
                });
            }
        }
    }
    *text = splice(text, chosen);
}

fn remove_comments(text: &mut String, chooser: &mut Chooser) {
    let mut comments = Scanned::of(text).comments;
    comments.retain(|_| chooser.cuts());
    *text = splice(text, comments.into_iter().map(removal).collect());
}

/// Replaces bytes. Of replacements that overlap, the outermost wins. Lines that are left blank go
/// too.
fn splice(text: &str, mut replacements: Vec<Replacement>) -> String {
    replacements.sort_by_key(|Replacement { range, .. }| (range.start, Reverse(range.end)));
    let mut result = String::new();
    let mut done = 0;
    for replacement in replacements {
        if replacement.range.start >= done {
            result += &text[done..replacement.range.start];
            result += replacement.text;
            done = replacement.range.end;
        }
    }
    result += &text[done..];
    let kept = result.lines().filter(|line| !line.trim().is_empty());
    kept.flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// The length of the first line of `text`, with those that backslashes join to it.
fn line_len(text: &str) -> usize {
    let mut breaks = text.match_indices('\n').map(|(at, _)| at);
    let is_joined = |at: usize| text[..at].trim_end_matches('\r').ends_with('\\');
    breaks.find(|&at| !is_joined(at)).unwrap_or(text.len())
}

fn is_binary_operator(kind: TokenKind) -> bool {
    use TokenKind::*;
    let is_arithmetic = matches!(kind, Plus | Minus | Star | Slash | Percent);
    let is_bitwise = matches!(kind, Amp | Pipe | Caret | LessLess | GreaterGreater);
    let is_ordering = matches!(kind, Less | Greater | LessEqual | GreaterEqual);
    let is_logical = matches!(kind, AmpAmp | PipePipe | EqualEqual | BangEqual);
    is_arithmetic || is_bitwise || is_ordering || is_logical
}

fn is_unary_operator(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, PlusPlus | MinusMinus | Tilde | Bang)
}

fn is_assignment(kind: TokenKind) -> bool {
    use TokenKind::*;
    let is_arithmetic = matches!(
        kind,
        PlusEqual | MinusEqual | StarEqual | SlashEqual | PercentEqual
    );
    let is_bitwise = matches!(
        kind,
        AmpEqual | PipeEqual | CaretEqual | LessLessEqual | GreaterGreaterEqual
    );
    kind == Equal || is_arithmetic || is_bitwise
}

struct Token {
    /// A whole directive is one `Hash`.
    kind: TokenKind,
    bytes: Range<usize>,
    /// The index of the next token, or for an opening bracket of the one after its partner.
    next: usize,
}

/// Text, with its tokens and comments.
struct Scanned<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
}

impl<'a> Scanned<'a> {
    fn of(text: &'a str) -> Self {
        let mut tokens = Vec::<Token>::new();
        let mut comments = Vec::new();
        let mut open = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let (kind, len) = match rest.as_bytes() {
                [b'/', b'/', ..] => (None, line_len(rest)),
                [b'/', b'*', ..] => (None, rest[2..].find("*/").map_or(rest.len(), |at| at + 4)),
                [b'#', ..] => (Some(Hash), line_len(rest)),
                _ => {
                    let (kind, len) = scan(rest);
                    (Some(kind), rest.ceil_char_boundary(len))
                }
            };
            rest = rest[len..].trim_start();
            let Some(kind) = kind else {
                comments.push(start..start + len);
                continue;
            };
            let next = tokens.len() + 1;
            match kind {
                LeftParen | LeftBracket | LeftBrace => open.push(tokens.len()),
                RightParen | RightBracket | RightBrace if let Some(partner) = open.pop() => {
                    tokens[partner].next = next
                }
                _ => {}
            }
            tokens.push(Token {
                kind,
                bytes: start..start + len,
                next,
            });
        }
        Self {
            text,
            tokens,
            comments,
        }
    }

    fn kind(&self, at: usize) -> TokenKind {
        self.tokens.get(at).map_or(End, |token| token.kind)
    }

    fn word(&self, at: usize) -> &str {
        self.tokens
            .get(at)
            .map_or("", |token| &self.text[token.bytes.clone()])
    }

    fn next(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| token.next)
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].bytes.start..self.tokens[tokens.end - 1].bytes.end
    }

    fn positions(&self, kind: TokenKind) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&at| self.kind(at) == kind)
    }

    /// The end of the declaration, statement, label or directive that starts at `at`.
    fn item_end(&self, mut at: usize) -> usize {
        let is_label = matches!(self.word(at), "case" | "default");
        loop {
            let kind = self.kind(at);
            if matches!(kind, End | RightBrace) {
                return at;
            }
            at = self.next(at);
            let goes_on = self.word(at) == "else"
                || kind == LeftBrace && matches!(self.kind(at), Semicolon | Comma);
            if kind == Hash
                || kind == Colon && is_label
                || matches!(kind, Semicolon | LeftBrace) && !goes_on
            {
                return at;
            }
        }
    }

    fn items_from(&self, mut start: usize) -> Vec<Edit> {
        let mut edits = Vec::new();
        loop {
            let end = self.item_end(start);
            if end == start {
                return edits;
            }
            edits.push(vec![removal(start..end)]);
            start = end;
        }
    }

    fn declarations(&self) -> Vec<Edit> {
        self.items_from(0)
    }

    /// Statements and members at any depth, `else` parts and attributes.
    fn statements(&self) -> Vec<Edit> {
        let mut edits: Vec<_> = self
            .positions(LeftBrace)
            .flat_map(|brace| self.items_from(brace + 1))
            .collect();
        for at in 0..self.tokens.len() {
            if self.word(at) == "else" {
                edits.push(vec![removal(at..self.item_end(at))]);
            } else if self.kind(at) == LeftBracket && (at == 0 || !self.ends_operand(at - 1)) {
                edits.push(vec![removal(at..self.next(at))]);
            }
        }
        edits.sort_by_key(|edit| edit[0].range.start);
        edits
    }

    /// What a body stands in: the head of a branch or loop, the first arm of an `if`, a pair of
    /// braces.
    fn wrappers(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for at in 0..self.tokens.len() {
            if matches!(self.word(at), "if" | "for" | "while" | "switch")
                && self.kind(at + 1) == LeftParen
            {
                edits.push(vec![removal(at..self.next(at + 1))]);
                let mut statement = at..self.item_end(at);
                if let Some(otherwise) = statement.find(|&other| self.word(other) == "else") {
                    edits.push(vec![removal(at..otherwise + 1)]);
                }
            } else if self.kind(at) == LeftBrace && self.next(at) > at + 1 {
                edits.push(vec![
                    removal(at..at + 1),
                    removal(self.next(at) - 1..self.next(at)),
                ]);
            }
        }
        edits
    }

    /// Each parameter or argument, with the comma after it, or else the one before.
    fn arguments(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for open in self.positions(LeftParen) {
            let mut start = open + 1;
            let close = self.next(open) - 1;
            let mut at = start;
            while at < close {
                if self.kind(at) == Comma {
                    edits.push(vec![removal(start..at + 1)]);
                    start = at + 1;
                }
                at = self.next(at);
            }
            if start < close {
                edits.push(vec![removal((start - 1).max(open + 1)..close)]);
            }
        }
        edits
    }

    fn ends_operand(&self, at: usize) -> bool {
        matches!(
            self.kind(at),
            Identifier | Number | RightParen | RightBracket
        )
    }

    /// The end of the name, number or parenthesis at `at`, with its calls, indices and members.
    fn operand_end(&self, at: usize) -> Option<usize> {
        if !matches!(self.kind(at), Identifier | Number | LeftParen) {
            return None;
        }
        let mut end = self.next(at);
        loop {
            end = match (self.kind(end), self.kind(end + 1)) {
                (LeftParen | LeftBracket, _) => self.next(end),
                (Dot | ColonColon, Identifier) => end + 2,
                _ => return Some(end),
            };
        }
    }

    /// Each operand that stands where an expression can start.
    fn all_operands(&self) -> impl Iterator<Item = Range<usize>> {
        let can_precede = |at: usize| {
            self.word(at) == "return"
                || !self.ends_operand(at)
                    && !matches!(
                        self.kind(at),
                        Dot | ColonColon | Semicolon | RightBrace | Hash
                    )
        };
        (1..self.tokens.len())
            .filter(move |at| can_precede(at - 1))
            .filter_map(|at| Some(at..self.operand_end(at)?))
    }

    fn operands(&self, constant: &'static str) -> Vec<Edit> {
        let is_simplest = |operand: &Range<usize>| {
            operand.len() == 1 && ["0", constant].contains(&self.word(operand.start))
        };
        self.all_operands()
            .filter(|operand| !is_simplest(operand))
            .map(|operand| {
                vec![Replacement {
                    range: operand,
                    text: constant,
                }]
            })
            .collect()
    }

    /// An operand together with the operator or comma on either side, the assignment of one, or the
    /// parentheses round one.
    fn operators(&self) -> Vec<Edit> {
        let joins = |at| {
            let kind = self.kind(at);
            kind == Comma || is_binary_operator(kind) || is_unary_operator(kind)
        };
        let mut edits = Vec::new();
        for Range { start, end } in self.all_operands() {
            if joins(start - 1) || self.kind(start - 1) == Equal {
                edits.push(vec![removal(start - 1..end)]);
            }
            if is_assignment(self.kind(start - 1)) && start > 1 {
                edits.push(vec![removal(start - 2..start)]);
            }
            if joins(end) {
                edits.push(vec![removal(start..end + 1)]);
            }
            let open = if self.kind(start) == LeftParen {
                start
            } else {
                start + 1
            };
            if self.kind(open) == LeftParen && self.next(open) == end && end > open + 2 {
                edits.push(vec![removal(start..open + 1), removal(end - 1..end)]);
            }
        }
        edits
    }
}
