//! What can be checked in a template that may never get arguments: that its names exist.

use rustc_hash::FxHashSet;

use crate::hlsl::check::Checker;
use crate::hlsl::check::syntax::{Name, modifier};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;

impl Checker<'_> {
    /// Reports the first name, from token `start` up to the cursor, that is not in sight and that
    /// nothing there can be declaring. Callees are let pass, as the arguments' types may bring
    /// them.
    pub(super) fn check_template_names(&mut self, start: usize) {
        let mut declared = FxHashSet::default();
        let mut unknown = Vec::new();
        let mut is_in_enum = false;
        let mut is_in_struct_head = false;
        let mut cursor = self.cursor;
        cursor.seek(start + 1);
        while cursor.position() < self.cursor.position() {
            let previous = cursor.previous();
            let next = cursor.ahead(1);
            match cursor.token.kind {
                // A base or a `using namespace` brings more names into sight.
                Colon if is_in_struct_head => return,
                Identifier if matches!(cursor.token.symbol, sym::STRUCT | sym::CLASS) => {
                    is_in_struct_head = true
                }
                LeftBrace | LeftParen => is_in_struct_head = false,
                Identifier
                    if cursor.token.symbol == sym::USING && next.symbol == sym::NAMESPACE =>
                {
                    return;
                }
                LeftBracket if !matches!(previous.kind, Identifier) || next.kind == LeftBracket => {
                    cursor.skip_group();
                    continue;
                }
                Colon if next.kind == Identifier && cursor.ahead(2).kind == LeftParen => {
                    cursor.seek(cursor.position() + 2);
                    cursor.skip_group();
                    continue;
                }
                RightBrace => is_in_enum = false,
                Identifier if cursor.token.symbol == sym::ENUM => is_in_enum = true,
                Identifier if cursor.at_name() && !declared.contains(&cursor.token.symbol) => {
                    let symbol = cursor.token.symbol;
                    let follows_type = previous.kind == Identifier
                        && !matches!(previous.symbol, sym::RETURN | sym::ELSE | sym::CASE);
                    let may_end_type = matches!(
                        previous.kind,
                        Greater | GreaterGreater | Comma | RightBrace | RightBracket | RightParen
                    );
                    if follows_type || may_end_type || is_in_enum {
                        declared.insert(symbol);
                    } else if !matches!(previous.kind, Dot | ColonColon | Colon)
                        && !matches!(next.kind, LeftParen | Less)
                        && modifier(symbol).is_none()
                        && self.lookup(symbol).is_none()
                    {
                        unknown.push(cursor.token);
                    }
                }
                _ => {}
            }
            cursor.advance();
        }
        if let Some(token) = unknown
            .iter()
            .find(|token| !declared.contains(&token.symbol))
        {
            let name = Name {
                symbol: token.symbol,
                span: token.span(),
                binding: None,
                qualifier: None,
            };
            // The template stays declared, so checking goes on.
            let _ = self.unknown::<()>(name, "name");
        }
    }
}
