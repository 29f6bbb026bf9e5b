//! What an editor wants to know of macros and includes.

use std::sync::Arc;

use midend::source::{SourceFile, Span};

use super::macros::{Definition, MacroId};
use super::{Preprocessor, Reading};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::token::Token;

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
