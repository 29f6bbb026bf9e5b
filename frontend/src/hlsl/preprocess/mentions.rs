//! What an editor wants to know of macros and includes.

use std::sync::Arc;

use midend::source::{SourceFile, Span};

use super::macros::{Definition, MacroId};
use super::{Preprocessor, Reading};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::token::{Token, TokenKind};

const MOST_ERRORS: usize = 1000;

/// Kept only for an editor.
#[derive(Default)]
pub struct MacroMentions {
    pub definitions: Vec<MacroDefinition>,
    /// Each name of a macro, with the name in its `#define`.
    pub uses: Vec<(Span, Span)>,
    /// The operand of each `#include`, and the file that it found.
    pub includes: Vec<(Span, Arc<SourceFile>)>,
}

pub struct MacroDefinition {
    pub name: Symbol,
    pub span: Span,
    /// From its name to the end of its body.
    pub whole: Span,
}

impl Preprocessor<'_> {
    /// An editor wants as many tokens as can be had, and has its diagnostics from another run.
    pub(super) fn is_for_editor(&self) -> bool {
        self.output.mentions.is_some()
    }

    /// Whether the `(` that is next in the file is never closed, as while a call is being typed.
    pub(super) fn is_call_half_typed(&self) -> bool {
        if !self.is_for_editor() || !self.pending.is_empty() {
            return false;
        }
        let rest = &self.files[self.reading.file].lexed.tokens[self.reading.next..];
        let mut depth = 0;
        !rest.iter().any(|token| {
            depth += i32::from(token.kind == TokenKind::LeftParen);
            depth -= i32::from(token.kind == TokenKind::RightParen);
            depth == 0
        })
    }

    /// Reads to the end, and after each error goes on with the next token of the file.
    pub(super) fn read_past_errors(&mut self) {
        while self.read_all().is_err() && self.errors < MOST_ERRORS {
            self.pending.clear();
            self.end_finished_macros();
            self.argument_depth = 0;
        }
    }

    /// Notes a `#define` whose last token is the one before `end`.
    pub(super) fn mention_definition(&mut self, name: Token, at: Reading, end: usize) {
        if let Some(mentions) = &mut self.output.mentions {
            let last = self.files[at.file].token(end - 1, at.base);
            mentions.definitions.push(MacroDefinition {
                name: name.symbol,
                span: name.span(),
                whole: name.span().to(last.span()),
            });
            mentions.uses.push((name.span(), name.span()));
        }
    }

    /// The macro that `name` is, which is then noted as used.
    #[inline]
    pub(super) fn mentioned_macro(&mut self, name: Token) -> Option<MacroId> {
        let id = self.macros.get(name.symbol)?;
        self.mention_macro(name, id);
        Some(id)
    }

    #[inline]
    pub(super) fn mention_macro(&mut self, name: Token, id: MacroId) {
        if let Some(mentions) = &mut self.output.mentions
            && !matches!(self.macros[id].definition, Definition::Builtin(_))
        {
            let definition = self.macros[id].name.span();
            mentions.uses.push((name.span(), definition));
        }
    }
}
