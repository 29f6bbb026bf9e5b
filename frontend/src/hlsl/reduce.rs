//! Cuts in HLSL source, for the reducer.
//!
//! They see only tokens and brackets, so they work on text that the checker refuses or crashes on.
//! A cut may well leave nonsense; the test decides.

use std::ops::Range;

use midend::reduce::{Chooser, DeltaPass};

use super::preprocess::scan;
use super::token::TokenKind::{
    self, BangEqual, Colon, ColonColon, Comma, Dot, End, Equal, GreaterGreaterEqual, Hash,
    Identifier, LeftBrace, LeftBracket, LeftParen, Number, Plus, RightBrace, RightBracket,
    RightParen, Semicolon,
};

/// Every pass over HLSL, in the order in which they are best run.
pub const PASSES: &[DeltaPass<String>] = &[
    DeltaPass {
        name: "functions",
        run: |text, chooser| cut(text, chooser, |outline| outline.declarations()),
    },
    DeltaPass {
        name: "statements",
        run: |text, chooser| cut(text, chooser, |outline| outline.statements()),
    },
    DeltaPass {
        name: "basic-blocks",
        run: |text, chooser| cut(text, chooser, |outline| outline.wrappers()),
    },
    DeltaPass {
        name: "operands",
        run: |text, chooser| cut(text, chooser, |outline| outline.operators()),
    },
    DeltaPass {
        name: "operands-zero",
        run: |text, chooser| cut(text, chooser, |outline| outline.operands("0")),
    },
    DeltaPass {
        name: "operands-one",
        run: |text, chooser| cut(text, chooser, |outline| outline.operands("1")),
    },
    DeltaPass {
        name: "arguments",
        run: |text, chooser| cut(text, chooser, |outline| outline.arguments()),
    },
    DeltaPass {
        name: "comments",
        run: remove_comments,
    },
];

/// Runs of tokens, and what each is replaced with.
type Edit = Vec<(Range<usize>, &'static str)>;

fn cut(text: &mut String, chooser: &mut Chooser, places: fn(&Outline) -> Vec<Edit>) {
    let outline = Outline::of(text);
    let chosen = places(&outline)
        .into_iter()
        .filter(|_| chooser.cuts())
        .flatten();
    *text = splice(
        text,
        chosen
            .map(|(tokens, new)| (outline.bytes(tokens), new))
            .collect(),
    );
}

fn remove_comments(text: &mut String, chooser: &mut Chooser) {
    let comments = Outline::of(text)
        .comments
        .into_iter()
        .filter(|_| chooser.cuts());
    *text = splice(text, comments.map(|bytes| (bytes, "")).collect());
}

/// Of edits that overlap, the outermost wins. Lines that are left blank go too.
fn splice(text: &str, mut edits: Vec<(Range<usize>, &str)>) -> String {
    edits.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
    let mut result = String::new();
    let mut done = 0;
    for (bytes, new) in edits {
        if bytes.start >= done {
            result.extend([&text[done..bytes.start], new]);
            done = bytes.end;
        }
    }
    result += &text[done..];
    result
        .lines()
        .filter(|line| !line.trim().is_empty())
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

struct Token {
    /// A whole directive is one `Hash`.
    kind: TokenKind,
    bytes: Range<usize>,
    /// The index of the next token, or for an opening bracket of the one after its partner.
    next: usize,
}

struct Outline<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let mut tokens = Vec::<Token>::new();
        let mut comments = Vec::new();
        let mut open = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let is_last_line =
                |&(at, _): &(usize, _)| !rest[..at].trim_end_matches('\r').ends_with('\\');
            let line_len = || {
                rest.match_indices('\n')
                    .find(is_last_line)
                    .map_or(rest.len(), |(at, _)| at)
            };
            let (kind, len) = match rest.as_bytes() {
                [b'/', b'/', ..] => (None, line_len()),
                [b'/', b'*', ..] => (None, rest[2..].find("*/").map_or(rest.len(), |at| at + 4)),
                [b'#', ..] => (Some(Hash), line_len()),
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

    fn items_from(&self, start: usize) -> impl Iterator<Item = Edit> {
        let item = |at| Some(at..self.item_end(at)).filter(|item| !item.is_empty());
        std::iter::successors(item(start), move |last| item(last.end))
            .map(|tokens| vec![(tokens, "")])
    }

    fn declarations(&self) -> Vec<Edit> {
        self.items_from(0).collect()
    }

    /// Statements and members at any depth, `else` parts and attributes.
    fn statements(&self) -> Vec<Edit> {
        let mut edits: Vec<_> = self
            .positions(LeftBrace)
            .flat_map(|brace| self.items_from(brace + 1))
            .collect();
        for at in 0..self.tokens.len() {
            if self.word(at) == "else" {
                edits.push(vec![(at..self.item_end(at), "")]);
            } else if self.kind(at) == LeftBracket && (at == 0 || !self.ends_operand(at - 1)) {
                edits.push(vec![(at..self.next(at), "")]);
            }
        }
        edits.sort_by_key(|edit| edit[0].0.start);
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
                edits.push(vec![(at..self.next(at + 1), "")]);
                let otherwise = (at..self.item_end(at)).filter(|&other| self.word(other) == "else");
                edits.extend(otherwise.take(1).map(|other| vec![(at..other + 1, "")]));
            } else if self.kind(at) == LeftBrace && self.next(at) > at + 1 {
                edits.push(vec![
                    (at..at + 1, ""),
                    (self.next(at) - 1..self.next(at), ""),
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
                    edits.push(vec![(start..at + 1, "")]);
                    start = at + 1;
                }
                at = self.next(at);
            }
            edits.extend((start < close).then(|| vec![((start - 1).max(open + 1)..close, "")]));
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
        let mut end =
            matches!(self.kind(at), Identifier | Number | LeftParen).then(|| self.next(at))?;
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
            .map(|operand| vec![(operand, constant)])
            .collect()
    }

    /// An operand together with the operator or comma on either side, the assignment of one, or the
    /// parentheses round one.
    fn operators(&self) -> Vec<Edit> {
        let joins = |at| {
            let kind = self.kind(at);
            kind == Comma || (Plus as u8..=BangEqual as u8).contains(&(kind as u8))
        };
        let mut edits = Vec::new();
        for Range { start, end } in self.all_operands() {
            if joins(start - 1) || self.kind(start - 1) == Equal {
                edits.push(vec![(start - 1..end, "")]);
            }
            let assigns =
                (Equal as u8..=GreaterGreaterEqual as u8).contains(&(self.kind(start - 1) as u8));
            if assigns && start > 1 {
                edits.push(vec![(start - 2..start, "")]);
            }
            if joins(end) {
                edits.push(vec![(start..end + 1, "")]);
            }
            let open = if self.kind(start) == LeftParen {
                start
            } else {
                start + 1
            };
            if self.kind(open) == LeftParen && self.next(open) == end && end > open + 2 {
                edits.push(vec![(start..open + 1, ""), (end - 1..end, "")]);
            }
        }
        edits
    }
}
