//! Parameters and their default arguments.

use midend::source::Span;
use smallvec::SmallVec;

use super::vulkan::Site;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, Storage, Var, VarId};
use crate::hlsl::types::TypeId;

impl Checker<'_> {
    pub(super) fn new_parameter(
        &mut self,
        name: Symbol,
        ty: TypeId,
        modifiers: Modifiers,
        span: Span,
    ) -> VarId {
        self.program.vars.push(Var::new(
            name,
            ty,
            span,
            Storage::Parameter,
            self.oriented(modifiers),
        ))
    }

    pub(super) fn parameters(&mut self, params: &mut SmallVec<[VarId; 8]>) -> Checked<()> {
        self.expect(LeftParen)?;
        if self.cursor.token.symbol == sym::VOID && self.cursor.ahead(1).kind == RightParen {
            self.cursor.advance();
        }
        if !self.cursor.at(RightParen) {
            params.push(self.parameter()?);
            while self.cursor.eat(Comma) {
                params.push(self.parameter()?);
            }
        }
        self.expect(RightParen)
    }

    fn parameter(&mut self) -> Checked<VarId> {
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        let allowed = Modifiers::DIRECTION
            | Modifiers::UNIFORM
            | Modifiers::INTERPOLATION
            | Modifiers::PRIMITIVE
            | Modifiers::MESH;
        self.allow_modifiers(specifier, allowed, "a parameter")?;
        let (name, span) = self.optional_name(specifier.span);
        if matches!(self.cursor.token.kind, Amp | Star) {
            return fail!(
                self,
                self.cursor.span(),
                "HLSL has no pointers or references; use 'inout'"
            );
        }
        let ty = self.dimensions(specifier.ty)?;
        if ty == TypeId::VOID || ty == TypeId::STRING {
            return fail!(
                self,
                span,
                "a parameter cannot have the type '{}'",
                self.type_name(ty)
            );
        }
        let mut modifiers = specifier.modifiers;
        if !modifiers.intersects(Modifiers::DIRECTION) {
            modifiers |= Modifiers::IN;
        }
        if specifier.is_definition {
            return fail!(
                self,
                specifier.span,
                "a type cannot be defined in a parameter"
            );
        }
        self.check_direction(ty, specifier.modifiers, span)?;
        let id = self.new_parameter(name, ty, modifiers, span);
        self.attach(&attributes, span, Site::Parameter)?;
        let annotations = self.annotations()?;
        self.refuse_offset(annotations.placement.as_deref())?;
        self.refuse_payload_access(annotations.payload_access, span)?;
        self.program.vars[id].semantic = annotations.semantic;
        if self.cursor.eat(Equal) {
            if modifiers.contains(Modifiers::OUT) {
                return fail!(self, span, "an output cannot have a default value");
            }
            let default = if self.context.is_pattern || self.context.is_instance {
                let placeholder = self.add(ExprKind::Literal(0), ty, span);
                if !self.context.is_pattern {
                    self.postpone_default(placeholder);
                }
                self.skip_argument();
                placeholder
            } else {
                self.default_argument(ty, span)?
            };
            self.program.vars[id].init = Some(default);
        }
        Ok(id)
    }

    pub(in crate::hlsl::check) fn default_argument(
        &mut self,
        ty: TypeId,
        span: Span,
    ) -> Checked<ExprId> {
        self.complete(ty, span)?;
        let before = self.chained;
        // Any caller may run it, so it is no part of a function that it is declared in.
        let default = self.in_function(None, |this| this.initialiser(ty))?;
        self.default_weights
            .insert(default, self.chained.saturating_sub(before) + 1);
        Ok(default)
    }
}
