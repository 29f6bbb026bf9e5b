//! Enums.

use midend::source::Span;

use super::Specifier;
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeKind};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::types::{Enum, EnumId, Numeric, Scalar, Shape, Type, TypeId};

struct Enumerator {
    name: Symbol,
    span: Span,
    value: u64,
}

impl Checker<'_> {
    pub(super) fn enum_specifier(&mut self) -> Checked<TypeId> {
        let keyword = self.cursor.advance().span();
        if self.dialect.language_version < 2017 {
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
        let (name, span) = self.optional_name(keyword);
        let has_fixed_type = self.cursor.eat(Colon);
        let underlying = if has_fixed_type {
            self.underlying_type()?
        } else {
            Scalar::Int
        };
        let id = match self.earlier_enum(name) {
            Some(id) => id,
            None => {
                let outer = self.context.scope;
                let own_name = if name == sym::EMPTY {
                    "unnamed enum"
                } else {
                    self.text(name)
                };
                let qualified = self.qualifier(outer) + own_name;
                let scope = self.scopes.open(Some(outer), ScopeKind::Other, name);
                self.enum_scopes.push(scope);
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
            for Enumerator { name, span, value } in declared {
                let binding = Binding::Constant(ty, value);
                self.program.types.enums[id].values.push(value);
                self.scopes.bind(self.enum_scopes[id], name, binding);
                if is_scoped {
                    self.note_declaration(name, span, binding);
                } else {
                    self.declare(name, span, binding)?;
                }
            }
            parsed?;
        }
        Ok(ty)
    }

    fn underlying_type(&mut self) -> Checked<Scalar> {
        let Specifier { ty, span, .. } = self.specifier()?;
        if let Some(Numeric { scalar, shape }) = ty.as_numeric()
            && shape == Shape::Scalar
            && !scalar.is_float()
        {
            return Ok(scalar);
        }
        let found = self.type_name(ty);
        fail!(
            self,
            span,
            "an enum's underlying type must be an integer, not '{found}'"
        )
    }

    /// The enum that this declares again, unless both have enumerators.
    fn earlier_enum(&self, name: Symbol) -> Option<EnumId> {
        let Binding::Type(ty, _) = self.declared_here(name)? else {
            return None;
        };
        let Type::Enum(id) = self.get(ty) else {
            return None;
        };
        let is_redefined = self.cursor.at(LeftBrace) && !self.types().enums[id].values.is_empty();
        if is_redefined { None } else { Some(id) }
    }

    fn enumerators(&mut self, underlying: Scalar, declared: &mut Vec<Enumerator>) -> Checked<()> {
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
            declared.push(Enumerator {
                name: name.symbol,
                span: name.span(),
                value,
            });
            next = value.wrapping_add(1);
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.expect(RightBrace)
    }
}
