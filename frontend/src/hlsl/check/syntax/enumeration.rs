//! Enums.

use super::Specifier;
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeKind};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::types::{Enum, Numeric, Scalar, Shape, Type, TypeId};
use midend::source::Span;

impl Checker<'_> {
    pub(super) fn enum_specifier(&mut self) -> Checked<TypeId> {
        let keyword = self.cursor.advance().span();
        if self.options.language_version < 2017 {
            return fail!(self, keyword, "an enum needs HLSL 2017 or later");
        }
        let is_scoped = self.cursor.eat_word(sym::CLASS) || self.cursor.eat_word(sym::STRUCT);
        let next = self.cursor.ahead(1).kind;
        let has_definition =
            next == LeftBrace || next == Colon && self.cursor.ahead(2).kind != Number;
        if self.cursor.at_name() && !has_definition && !(is_scoped && next == Semicolon) {
            let name = self.name()?;
            return match name.binding {
                Some(Binding::Type(ty, _)) if matches!(self.get(ty), Type::Enum(_)) => Ok(ty),
                _ => self.unknown(name, "enum"),
            };
        }
        let (name, span) = if self.cursor.at_name() {
            self.identifier()
                .map(|token| (token.symbol, token.span()))?
        } else {
            (sym::EMPTY, keyword)
        };
        let mut underlying = Scalar::Int;
        let has_fixed_type = self.cursor.eat(Colon);
        if has_fixed_type {
            let Specifier { ty, span, .. } = self.specifier()?;
            underlying = match ty.as_numeric() {
                Some(Numeric {
                    scalar,
                    shape: Shape::Scalar,
                }) if !scalar.is_float() => scalar,
                _ => {
                    return fail!(
                        self,
                        span,
                        "an enum's underlying type must be an integer, not '{}'",
                        self.type_name(ty)
                    );
                }
            };
        }
        let earlier = match self.declared_here(name) {
            Some(Binding::Type(ty, _)) => Some(self.get(ty)),
            _ => None,
        };
        let id = match earlier {
            Some(Type::Enum(id))
                if self.program.types.enums[id].values.is_empty() || !self.cursor.at(LeftBrace) =>
            {
                id
            }
            _ => {
                let qualified = self.qualifier(self.context.scope)
                    + if name == sym::EMPTY {
                        "unnamed enum"
                    } else {
                        self.text(name)
                    };
                self.enum_scopes.push(self.scopes.open(
                    Some(self.context.scope),
                    ScopeKind::Other,
                    name,
                ));
                self.program.types.enums.push(Enum {
                    name: qualified,
                    underlying,
                    is_scoped,
                    has_fixed_type,
                    values: Vec::new(),
                })
            }
        };
        let ty = self.program.types.intern(Type::Enum(id));
        if name != sym::EMPTY {
            self.declare(name, span, Binding::of_type(ty))?;
        }
        if self.cursor.eat(LeftBrace) {
            // Inside the braces an enumerator is a plain integer.
            let marks = self.scopes.open_block();
            let mut declared = Vec::new();
            let parsed = self.enumerators(underlying, &mut declared);
            self.scopes.close_block(marks);
            for (name, span, value) in declared {
                self.program.types.enums[id].values.push(value);
                self.scopes
                    .bind(self.enum_scopes[id], name, Binding::Constant(ty, value));
                if !is_scoped {
                    self.declare(name, span, Binding::Constant(ty, value))?;
                }
            }
            parsed?;
        }
        Ok(ty)
    }

    fn enumerators(
        &mut self,
        underlying: Scalar,
        declared: &mut Vec<(Symbol, Span, u64)>,
    ) -> Checked<()> {
        let mut next = 0u64;
        while !self.cursor.at(RightBrace) {
            let name = self.identifier()?;
            if self.cursor.eat(Equal) {
                let value = self.assignment_expression()?;
                next = self.integer_constant(value, "an enumerator's value")?;
            }
            if self.scopes.in_block(name.symbol).is_some() {
                return self.redefinition(name.symbol, name.span(), Span::NONE);
            }
            let value = convert_scalar(next, Scalar::Int64, underlying);
            self.scopes.bind_local(
                name.symbol,
                Binding::Constant(TypeId::scalar(underlying), value),
            );
            declared.push((name.symbol, name.span(), value));
            next = value.wrapping_add(1);
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.expect(RightBrace)
    }
}
