//! Finds function bodies, and the names that they may call, from tokens alone.
//!
//! It errs towards "called": a body in any form that it does not know counts as code outside
//! bodies, all of whose calls are reached.

use std::mem;
use std::ops::Range;

use crate::hlsl::symbol::Symbol;
use crate::hlsl::token::{Token, TokenKind::*};

/// The braces of a `name(...) {...}`.
pub struct ScannedBody {
    pub name: Symbol,
    /// From its `{` to just after its `}`.
    pub tokens: Range<usize>,
    /// Where the declaration, struct or namespace that holds it ends. It sees no name after that.
    pub visible_end: usize,
}

pub struct Scan {
    /// In order.
    pub bodies: Vec<ScannedBody>,
    /// The names that the tokens outside those may call.
    called_outside: Vec<Symbol>,
}

impl Scan {
    pub fn new(tokens: &[Token]) -> Self {
        let mut bodies = Vec::<ScannedBody>::new();
        let mut called_outside = Vec::new();
        let mut braces = 0usize;
        let mut parentheses = 0usize;
        // The first of the bodies inside the outermost open brace.
        let mut first_enclosed = 0;
        // The name ahead of the outermost open parenthesis.
        let mut head = None;
        let mut position = 0;
        while let [token, next, after, ..] = tokens[position..] {
            position += 1;
            match token.kind {
                Identifier
                    if next.kind == LeftParen
                        && parentheses == 0
                        && !token.symbol.is_reserved() =>
                {
                    head = Some(token.symbol);
                }
                Identifier if may_be_callee(&[token, next, after]) => {
                    called_outside.push(token.symbol)
                }
                LeftParen => parentheses += 1,
                RightParen if parentheses > 1 => parentheses -= 1,
                RightParen => {
                    parentheses = 0;
                    match head.take() {
                        Some(name) if next.kind == LeftBrace => {
                            let end = end_of_braces(tokens, position);
                            let visible_end = if braces == 0 { end } else { tokens.len() };
                            bodies.push(ScannedBody {
                                name,
                                tokens: position..end,
                                visible_end,
                            });
                            position = end;
                        }
                        Some(name) => called_outside.push(name),
                        None => {}
                    }
                }
                LeftBrace => {
                    if braces == 0 {
                        first_enclosed = bodies.len();
                    }
                    braces += 1;
                }
                RightBrace if braces == 1 => {
                    for body in &mut bodies[first_enclosed..] {
                        body.visible_end = position;
                    }
                    braces = 0;
                }
                RightBrace => braces = braces.saturating_sub(1),
                _ => {}
            }
        }
        Self {
            bodies,
            called_outside,
        }
    }

    /// Whether `name` stands ahead of a parenthesis anywhere outside the bodies.
    pub fn mentions(&self, name: Symbol) -> bool {
        self.called_outside.contains(&name) || self.bodies.iter().any(|body| body.name == name)
    }

    /// For each symbol, whether `entry` or the code outside bodies may come to call it.
    pub fn reached_names(&self, tokens: &[Token], entry: Symbol, symbols: usize) -> Vec<bool> {
        let mut by_name: Vec<_> = self.bodies.iter().collect();
        by_name.sort_unstable_by_key(|body| body.name);
        let mut is_reached = vec![false; symbols];
        let mut pending = self.called_outside.clone();
        pending.push(entry);
        while let Some(name) = pending.pop() {
            if mem::replace(&mut is_reached[name.index()], true) {
                continue;
            }
            let first = by_name.partition_point(|body| body.name < name);
            for body in by_name[first..].iter().take_while(|body| body.name == name) {
                for window @ [callee, _, _] in tokens[body.tokens.clone()].array_windows() {
                    if may_be_callee(window) && !is_reached[callee.symbol.index()] {
                        pending.push(callee.symbol);
                    }
                }
            }
        }
        is_reached
    }
}

/// Whether the first token may be the name in a call, as in `f(x)`, `f<T>(x)` or `(f)(x)`.
#[inline]
fn may_be_callee(&[token, next, after]: &[Token; 3]) -> bool {
    token.kind == Identifier
        && matches!(
            (next.kind, after.kind),
            (LeftParen | Less, _) | (RightParen, LeftParen | RightParen)
        )
}

fn end_of_braces(tokens: &[Token], start: usize) -> usize {
    let mut depth = 0;
    for (offset, token) in tokens[start..].iter().enumerate() {
        depth += i32::from(token.kind == LeftBrace) - i32::from(token.kind == RightBrace);
        if depth == 0 {
            return start + offset + 1;
        }
    }
    tokens.len() - 1
}
