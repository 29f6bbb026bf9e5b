//! The fields of structs.

use super::Specifier;
use super::declaration::Declarator;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Field, Scalar, Shape, StructId, Type, TypeId};

impl Checker<'_> {
    /// `struct { ... };` inside a struct lends its members to the outer one.
    pub(super) fn anonymous_member(
        &mut self,
        owner: StructId,
        specifier: Specifier,
    ) -> Checked<()> {
        if let Some(id) = self
            .types()
            .struct_id(specifier.ty)
            .filter(|&id| self.program.types[id].name.is_empty())
        {
            self.scopes.table[self.struct_infos[owner].scope]
                .imports
                .push(self.struct_infos[id].scope);
            self.push_field(owner, Field::new(None, specifier.ty, specifier.span));
        }
        Ok(())
    }

    pub(super) fn field_declaration(
        &mut self,
        owner: StructId,
        specifier: Specifier,
        name: Declarator,
    ) -> Checked<()> {
        let Ok(field) = self.field_head(specifier, name) else {
            return self.declare_broken(name.symbol, name.span);
        };
        if self.struct_infos[owner].is_interface {
            return fail!(self, name.span, "an interface cannot have fields");
        }
        if name.symbol != sym::EMPTY {
            let index = self.program.types[owner].fields.len() as u32;
            // A field may take its struct's name.
            if self.scopes.table[self.context.scope].name == name.symbol {
                self.rebind(name.symbol, Binding::Broken);
            }
            self.declare(name.symbol, name.span, Binding::Field(owner, index))?;
        }
        self.push_field(owner, field);
        if self.cursor.at(Equal) {
            fail!(
                self,
                self.cursor.span(),
                "a field cannot have a default value"
            )
        } else {
            Ok(())
        }
    }

    fn field_head(&mut self, specifier: Specifier, name: Declarator) -> Checked<Field> {
        self.allow_modifiers(specifier, Modifiers::INTERPOLATION, "a field")?;
        let ty = self.dimensions(specifier.ty)?;
        self.complete(ty, name.span)?;
        if let Type::Array(_, 0) | Type::String = self.get(ty) {
            return fail!(
                self,
                name.span,
                "a field must have a fixed size, which '{}' lacks",
                self.type_name(ty)
            );
        }
        let bit_width = if self.at_bit_width() {
            Some(self.bit_width(ty, name)?)
        } else {
            None
        };
        let annotations = self.annotations()?;
        self.refuse_offset(annotations.placement.as_deref())?;
        if bit_width.is_some() && annotations.semantic.is_some() {
            return fail!(self, name.span, "a bit-field cannot have a semantic");
        }
        self.check_payload_access(annotations.payload_access, name.span)?;
        Ok(Field {
            modifiers: self.oriented(specifier.modifiers),
            semantic: annotations.semantic,
            bit_width,
            payload_access: annotations.payload_access,
            ..Field::new(
                Some(name.symbol).filter(|&symbol| symbol != sym::EMPTY),
                ty,
                name.span,
            )
        })
    }

    /// Whether the `:` at the cursor leads to a width and not to a semantic.
    fn at_bit_width(&mut self) -> bool {
        let next = self.cursor.ahead(1);
        self.cursor.at(Colon)
            && match (next.kind, self.lookup(next.symbol)) {
                (Identifier, Some(Binding::Constant(..))) => self.is_hlsl_2021(),
                (Identifier, Some(Binding::Var(var))) => {
                    let var = &self.program[var];
                    let is_integer = var.ty.as_scalar().is_some_and(Scalar::is_integer);
                    self.is_hlsl_2021()
                        && is_integer
                        && var.modifiers.contains(Modifiers::STATIC | Modifiers::CONST)
                }
                (Identifier, _) => {
                    next.symbol == sym::SIZEOF || self.cursor.ahead(2).kind == ColonColon
                }
                _ => true,
            }
    }

    fn bit_width(&mut self, ty: TypeId, name: Declarator) -> Checked<u8> {
        let span = self.cursor.advance().span();
        if !self.is_hlsl_2021() {
            return fail!(self, span, "a bit-field needs HLSL 2021");
        }
        let width = self.assignment_expression()?;
        let width = self.integer_constant(width, "a bit-field's width")?;
        let scalar = match self.types().numeric(ty) {
            Some(numeric) if numeric.shape == Shape::Scalar && !numeric.scalar.is_float() => {
                numeric.scalar
            }
            _ => {
                let found = self.type_name(ty);
                return fail!(
                    self,
                    name.span,
                    "a bit-field must be an integer, not '{found}'"
                );
            }
        };
        let least = if name.symbol == sym::EMPTY { 0 } else { 1 };
        let most = u64::from(scalar.bits());
        if !(least..=most).contains(&width) {
            let width = width as i64;
            return fail!(
                self,
                name.span,
                "the width must be from {least} to {most}, not {width}"
            );
        }
        Ok(width as u8)
    }
}
