//! The expressions of `#if`: 64-bit integers, signed unless an operand is unsigned.

use midend::diagnostic::Diagnostic;

use super::{Preprocessor, Result};
use crate::Report;
use crate::hlsl::symbol::{Interner, sym};
use crate::hlsl::token::{Token, TokenKind};

const MAX_DEPTH: usize = 256;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], directive: Token) -> Result<bool> {
        let spans_kept = |report: &Report| report.diagnostics.len() + report.warning_pragmas.len();
        let before = spans_kept(self.report);
        let expansions = self.report.sources.expansion_count();
        let value = self.evaluate(line, directive)?;
        // Later tokens then have the same positions whichever way the condition was decided.
        if spans_kept(self.report) == before && !self.is_for_editor() {
            self.report.sources.truncate_expansions(expansions);
        }
        Ok(value)
    }

    fn evaluate(&mut self, line: &[Token], directive: Token) -> Result<bool> {
        let mut tokens = self.buffer();
        self.push_bounded(line, *line.last().unwrap_or(&directive));
        while tokens
            .last()
            .is_none_or(|token| token.kind != TokenKind::End)
        {
            let token = self.next_expanded()?;
            tokens.push(if token.symbol == sym::DEFINED {
                self.defined(token)?
            } else {
                token
            });
        }
        let mut evaluator = Evaluator {
            tokens: &tokens,
            names: self.names,
            depth: 0,
            live: true,
        };
        let value = evaluator.expression_before(TokenKind::End);
        self.recycle(tokens);
        match value {
            Ok(value) => Ok(value.bits != 0),
            Err(error) => {
                self.error(error.span, error.message)?;
                Ok(false)
            }
        }
    }

    /// Reads the operand of `defined`, and answers with `true` or `false`.
    fn defined(&mut self, operator: Token) -> Result<Token> {
        let mut name = self.next_unexpanded()?;
        let parenthesized = name.kind == TokenKind::LeftParen;
        if parenthesized {
            name = self.next_unexpanded()?;
        }
        if name.kind != TokenKind::Identifier
            || (parenthesized && self.next_unexpanded()?.kind != TokenKind::RightParen)
        {
            return self.fatal(operator.span(), "'defined' takes one macro name");
        }
        Ok(Token {
            symbol: if self.mentioned_macro(name).is_some() {
                sym::TRUE
            } else {
                sym::FALSE
            },
            ..operator
        })
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Integer {
    fn from(value: bool) -> Self {
        Self {
            bits: value.into(),
            unsigned: false,
        }
    }
}

type Evaluated<T = Integer> = std::result::Result<T, Diagnostic>;

struct Evaluator<'a> {
    /// What is left, up to and including `End`.
    tokens: &'a [Token],
    names: &'a Interner,
    depth: usize,
    /// False in an operand that short-circuiting skips, where division by zero is no error.
    live: bool,
}

fn precedence(operator: TokenKind) -> Option<u8> {
    use TokenKind as T;
    Some(match operator {
        T::Comma => 0,
        T::Question => 1,
        T::PipePipe => 2,
        T::AmpAmp => 3,
        T::Pipe => 4,
        T::Caret => 5,
        T::Amp => 6,
        T::EqualEqual | T::BangEqual => 7,
        T::Less | T::Greater | T::LessEqual | T::GreaterEqual => 8,
        T::LessLess | T::GreaterGreater => 9,
        T::Plus | T::Minus => 10,
        T::Star | T::Slash | T::Percent => 11,
        _ => return None,
    })
}

const UNARY_PRECEDENCE: u8 = 12;

impl Evaluator<'_> {
    fn advance(&mut self) -> Token {
        let token = self.tokens[0];
        if token.kind != TokenKind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    fn expect(&mut self, kind: TokenKind) -> Evaluated<()> {
        let token = self.advance();
        match kind {
            _ if token.kind == kind => Ok(()),
            TokenKind::End => Err(Diagnostic::error(
                token.span(),
                "expected an operator in the condition",
            )),
            _ => Err(Diagnostic::error(
                token.span(),
                format!("expected '{}' in the condition", kind.text()),
            )),
        }
    }

    fn expression_before(&mut self, end: TokenKind) -> Evaluated {
        let value = self.expression(0)?;
        self.expect(end)?;
        Ok(value)
    }

    fn expression(&mut self, lowest: u8) -> Evaluated {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Diagnostic::error(
                self.tokens[0].span(),
                format!("the condition nests deeper than the limit of {MAX_DEPTH}"),
            ));
        }
        let mut left = self.operand()?;
        while let Some(level) = precedence(self.tokens[0].kind).filter(|&level| level >= lowest) {
            let operator = self.advance();
            let truth = left.bits != 0;
            left = match operator.kind {
                TokenKind::AmpAmp => (self.only_if(truth, level + 1)?.bits != 0 && truth).into(),
                TokenKind::PipePipe => (self.only_if(!truth, level + 1)?.bits != 0 || truth).into(),
                TokenKind::Question => {
                    let yes = self.only_if(truth, 0)?;
                    self.expect(TokenKind::Colon)?;
                    let no = self.only_if(!truth, level)?;
                    Integer {
                        bits: if truth { yes.bits } else { no.bits },
                        unsigned: yes.unsigned || no.unsigned,
                    }
                }
                _ => {
                    let right = self.expression(level + 1)?;
                    self.binary(operator, left, right)?
                }
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn only_if(&mut self, live: bool, lowest: u8) -> Evaluated {
        let outer = self.live;
        self.live &= live;
        let value = self.expression(lowest);
        self.live = outer;
        value
    }

    fn binary(&self, operator: Token, left: Integer, right: Integer) -> Evaluated {
        use TokenKind as T;
        let is_shift = matches!(operator.kind, T::LessLess | T::GreaterGreater);
        let unsigned = left.unsigned || (right.unsigned && !is_shift);
        let widen = |value: Integer| {
            if unsigned {
                i128::from(value.bits as u64)
            } else {
                i128::from(value.bits)
            }
        };
        let a = widen(left);
        let b = widen(right);
        let result = match operator.kind {
            T::Slash | T::Percent if b == 0 && self.live => {
                return Err(Diagnostic::error(
                    operator.span(),
                    "division by zero in the condition",
                ));
            }
            T::Slash => a.checked_div(b).unwrap_or(0),
            T::Percent => a.checked_rem(b).unwrap_or(0),
            T::Star => a.wrapping_mul(b),
            T::Plus => a + b,
            T::Minus => a - b,
            T::LessLess => a << b.clamp(0, 64),
            T::GreaterGreater => a >> b.clamp(0, 64),
            T::Amp => a & b,
            T::Pipe => a | b,
            T::Caret => a ^ b,
            T::Less => return Ok((a < b).into()),
            T::Greater => return Ok((a > b).into()),
            T::LessEqual => return Ok((a <= b).into()),
            T::GreaterEqual => return Ok((a >= b).into()),
            T::EqualEqual => return Ok((a == b).into()),
            T::BangEqual => return Ok((a != b).into()),
            T::Comma => return Ok(right),
            _ => unreachable!("only these have a precedence"),
        };
        Ok(Integer {
            bits: result as i64,
            unsigned,
        })
    }

    fn operand(&mut self) -> Evaluated {
        let token = self.advance();
        let text = self.names.text(token.symbol);
        let invalid = || {
            Diagnostic::error(
                token.span(),
                format!("'{text}' is not an integer, as a condition needs"),
            )
        };
        match token.kind {
            TokenKind::Identifier => Ok((token.symbol == sym::TRUE).into()),
            TokenKind::Number => integer(text).ok_or_else(invalid),
            TokenKind::Character => character(text)
                .map(|bits| Integer {
                    bits,
                    unsigned: false,
                })
                .ok_or_else(invalid),
            TokenKind::LeftParen => self.expression_before(TokenKind::RightParen),
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let value = self.expression(UNARY_PRECEDENCE)?;
                Ok(match token.kind {
                    TokenKind::Minus => Integer {
                        bits: value.bits.wrapping_neg(),
                        ..value
                    },
                    TokenKind::Tilde => Integer {
                        bits: !value.bits,
                        ..value
                    },
                    TokenKind::Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
            _ => Err(Diagnostic::error(
                token.span(),
                "expected a value in the condition",
            )),
        }
    }
}

fn integer(text: &str) -> Option<Integer> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Integer {
        bits,
        unsigned: bits < 0 || text[number.len()..].contains(['u', 'U']),
    })
}

fn character(text: &str) -> Option<i64> {
    let inner = &text[1..text.len() - 1];
    match *inner.as_bytes() {
        [b'\\', b'n'] => Some(b'\n'.into()),
        [b'\\', b'r'] => Some(b'\r'.into()),
        [b'\\', b't'] => Some(b'\t'.into()),
        [b'\\', b'x', ..] => i64::from_str_radix(&inner[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => i64::from_str_radix(&inner[1..], 8).ok(),
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => Some(byte.into()),
        _ => None,
    }
}
