//! Moving through the tokens, and finding a place to go on after an error.

use std::cell::Cell;

use midend::diagnostic::Diagnostic;
use midend::source::Span;

use crate::hlsl::check::report::{Limit, fail};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::{Token, TokenFlags, TokenKind};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// They end with `End`, which the cursor never passes.
    tokens: &'a [Token],
    position: usize,
    /// The token at `position`, less the first `>` of a `>>` if that has closed a list.
    pub token: Token,
    /// The last token that this cursor or a copy of it has looked at.
    furthest: &'a Cell<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], position: usize, furthest: &'a Cell<usize>) -> Self {
        Self {
            tokens,
            position,
            token: tokens[position],
            furthest,
        }
    }

    pub fn furthest(&self) -> usize {
        self.furthest.get()
    }

    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub fn seek(&mut self, position: usize) {
        self.position = position.min(self.tokens.len() - 1);
        self.token = self.token_at(self.position);
    }

    pub fn seek_end(&mut self) {
        self.seek(usize::MAX);
    }

    #[inline]
    pub fn advance(&mut self) -> Token {
        let token = self.token;
        if let Some(&next) = self.tokens.get(self.position + 1) {
            self.position += 1;
            self.token = next;
            self.look_at(self.position);
        }
        token
    }

    #[inline]
    pub fn ahead(&self, distance: usize) -> Token {
        self.token_at(self.position + distance)
    }

    #[inline]
    pub fn token_at(&self, position: usize) -> Token {
        let position = position.min(self.tokens.len() - 1);
        self.look_at(position);
        self.tokens[position]
    }

    #[inline]
    fn look_at(&self, position: usize) {
        self.furthest.set(self.furthest.get().max(position));
    }

    #[inline]
    pub fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn eat_word(&mut self, word: Symbol) -> bool {
        let found = self.token.symbol == word;
        if found {
            self.advance();
        }
        found
    }

    /// Whether the token is an identifier that a program may declare.
    #[inline]
    pub fn at_name(&self) -> bool {
        self.at(TokenKind::Identifier) && !self.token.symbol.is_reserved()
    }

    pub fn span(&self) -> Span {
        self.token.span()
    }

    pub fn previous(&self) -> Token {
        self.tokens[self.position.saturating_sub(1)]
    }

    /// From `start` to the last token read.
    #[inline]
    pub fn span_from(&self, start: Span) -> Span {
        start.to(self.previous().span())
    }

    /// Skips one token, or a bracketed group as a whole. Outside braces, a `;` ends a group that
    /// was left open.
    pub fn skip_group(&mut self) {
        let mut depth = 0;
        let mut has_braces = false;
        for (index, token) in self.tokens.iter().enumerate().skip(self.position) {
            match token.kind {
                TokenKind::LeftBrace => {
                    depth += 1;
                    has_braces = true;
                }
                TokenKind::LeftParen | TokenKind::LeftBracket => depth += 1,
                TokenKind::RightParen | TokenKind::RightBracket | TokenKind::RightBrace => {
                    depth -= 1
                }
                TokenKind::Semicolon if depth > 0 && !has_braces => return self.seek(index),
                _ => {}
            }
            if depth <= 0 {
                return self.seek(index + 1);
            }
        }
        self.seek_end();
    }

    /// Skips to one of `stops`, or to the bracket that closes the current group.
    pub fn skip_to(&mut self, stops: &[TokenKind]) {
        use TokenKind::*;
        while !stops.contains(&self.token.kind)
            && !matches!(
                self.token.kind,
                RightParen | RightBracket | RightBrace | End
            )
        {
            self.skip_group();
        }
    }

    /// Skips a statement or declaration. Only braces count, as an error often unbalances the rest.
    pub fn skip_item(&mut self) {
        use TokenKind::*;
        let mut depth = 0;
        let mut is_definition = false;
        loop {
            match self.token.kind {
                End => return,
                RightBrace if depth == 0 => return,
                Semicolon if depth == 0 => return self.seek(self.position + 1),
                LeftBrace => depth += 1,
                RightBrace => depth -= 1,
                Equal if depth == 0 => is_definition |= self.ahead(1).kind == LeftBrace,
                LeftParen if depth == 0 => is_definition &= self.previous().kind != Identifier,
                _ => {
                    is_definition |= depth == 0
                        && matches!(self.token.symbol, sym::STRUCT | sym::CLASS | sym::ENUM)
                }
            }
            if self.advance().kind == RightBrace
                && depth == 0
                && !is_definition
                && self.token.symbol != sym::ELSE
            {
                return;
            }
        }
    }
}

impl<'a> Checker<'a> {
    /// Returns to an earlier cursor, unless checking has stopped.
    #[inline]
    pub(in crate::hlsl::check) fn rewind(&mut self, cursor: Cursor<'a>) {
        self.cursor = cursor;
        if self.has_stopped {
            self.cursor.seek_end();
        }
    }

    /// Runs `parse` on one statement or declaration, and skips that if it has an error.
    #[inline]
    pub(super) fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Checked<()>) {
        let start = self.cursor.position;
        let has_failed = self.nested(parse).is_err();
        if self.is_overworked() {
            self.stop(Limit::WORK, self.cursor.token_at(start).span());
        }
        if self.has_stopped {
            // `parse` may have gone back, and its caller loops until the end.
            self.cursor.seek_end();
        } else if has_failed {
            self.abandoned += 1;
            let reached = self.cursor.position;
            self.cursor.seek(start);
            self.cursor.skip_item();
            while self.cursor.position < reached.max(start + 1) && !self.cursor.at(TokenKind::End) {
                self.cursor.eat(TokenKind::RightBrace);
                self.cursor.skip_item();
            }
            self.complete_skipped(reached..self.cursor.position);
        }
    }

    #[inline]
    pub(in crate::hlsl::check) fn expect(&mut self, kind: TokenKind) -> Checked<()> {
        if self.cursor.eat(kind) {
            Ok(())
        } else {
            self.expected(&format!("'{}'", kind.text()))
        }
    }

    /// Braces, with any number of statements or declarations for `parse` in them.
    #[inline]
    pub(super) fn items_in_braces(
        &mut self,
        mut parse: impl FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let open = self.cursor.span();
        self.expect(TokenKind::LeftBrace)?;
        let outer = std::mem::replace(&mut self.open_brace, open);
        while !matches!(
            self.cursor.token.kind,
            TokenKind::RightBrace | TokenKind::End
        ) {
            self.recovering(&mut parse);
        }
        self.open_brace = outer;
        if self.cursor.eat(TokenKind::RightBrace) {
            return Ok(());
        }
        let error = Diagnostic::error(
            self.cursor.previous().span(),
            "expected '}' before the end of the file",
        );
        self.refuse(error.with_note(open, "this '{' is never closed"))
    }

    /// The end of a statement or declaration. A `;` missing at the end of a line is taken as read.
    #[inline]
    pub(in crate::hlsl::check) fn semicolon(&mut self) -> Checked<()> {
        if self.cursor.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if !self.cursor.token.flags.contains(TokenFlags::STARTS_LINE)
            && !self.cursor.at(TokenKind::RightBrace)
        {
            return self.expected("';'");
        }
        let span = self.cursor.previous().span();
        self.report(Diagnostic::error(span, "expected ';' after this"));
        Ok(())
    }

    /// The `>` that closes a template's list.
    pub(in crate::hlsl::check) fn close_angles(&mut self) -> Checked<()> {
        let rest = match self.cursor.token.kind {
            TokenKind::GreaterGreater if self.dialect.language_version <= 2021 => {
                return fail!(
                    self,
                    self.cursor.span(),
                    "before HLSL 202x, '>>' cannot close two lists; write '> >'"
                );
            }
            TokenKind::GreaterGreater => TokenKind::Greater,
            TokenKind::GreaterEqual => TokenKind::Equal,
            _ => return self.expect(TokenKind::Greater),
        };
        self.cursor.token.kind = rest;
        Ok(())
    }

    #[cold]
    pub(in crate::hlsl::check) fn expected<T>(&mut self, what: &str) -> Checked<T> {
        let token = self.cursor.token;
        if token.kind == TokenKind::End {
            let span = self.cursor.previous().span();
            return fail!(self, span, "expected {what} before the end of the file");
        }
        let span = token.span();
        let found = if token.kind.has_symbol() {
            self.text(token.symbol)
        } else {
            token.kind.text()
        };
        if token.symbol.is_unused_keyword() {
            fail!(
                self,
                span,
                "'{found}' is a reserved word that HLSL does not use"
            )
        } else {
            fail!(self, span, "expected {what}, found '{found}'")
        }
    }

    #[inline]
    pub(in crate::hlsl::check) fn identifier(&mut self) -> Checked<Token> {
        if self.cursor.at_name() {
            Ok(self.cursor.advance())
        } else {
            self.expected("a name")
        }
    }

    /// The name at the cursor if there is one, and else an empty name at `fallback`.
    pub(super) fn optional_name(&mut self, fallback: Span) -> (Symbol, Span) {
        if !self.cursor.at_name() {
            return (sym::EMPTY, fallback);
        }
        let token = self.cursor.advance();
        (token.symbol, token.span())
    }

    /// Runs `parse` with `>` closing a list of template arguments, or not.
    #[inline]
    pub(in crate::hlsl::check) fn in_angles<T>(
        &mut self,
        is_inside: bool,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.context.is_in_angles, is_inside);
        let result = parse(self);
        self.context.is_in_angles = outer;
        result
    }
}
