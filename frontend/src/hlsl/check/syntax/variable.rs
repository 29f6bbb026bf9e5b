//! Variables and their initialisers.

use midend::source::Span;

use super::Specifier;
use super::declaration::{Declarator, DeclaredIn};
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId};
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{ExprId, Modifiers, Storage, Var, VarId};
use crate::hlsl::types::{ObjectKind, Transient, Type, TypeId};

impl Checker<'_> {
    /// `type S::name = value`, for a static member.
    pub(super) fn member_definition(
        &mut self,
        specifier: Specifier,
        name: Declarator,
        scope: ScopeId,
    ) -> Checked<()> {
        let Some(Binding::Var(var)) = self.scopes.own(scope, name.symbol) else {
            return fail!(
                self,
                name.span,
                "'{}' is not a static member declared earlier",
                self.text(name.symbol)
            );
        };
        let inner = self.reopen(scope);
        let defined = self.in_scope(inner, |this| this.define_member(var, specifier, name));
        // A constant that lacked this value may have one now.
        self.constants.retain(|_, value| value.is_some());
        defined
    }

    fn define_member(&mut self, var: VarId, specifier: Specifier, name: Declarator) -> Checked<()> {
        let ty = self.dimensions(specifier.ty)?;
        let declared = self.program[var].ty;
        if self.types().is_unsized(declared) {
            self.program.vars[var].ty = ty;
        } else if ty != declared && !self.types().is_unsized(ty) {
            let text = self.text(name.symbol);
            let declared = self.type_name(declared);
            return fail!(self, name.span, "'{text}' was declared as '{declared}'");
        }
        self.initialise(var)
    }

    fn storage(&mut self, specifier: Specifier, declared_in: DeclaredIn) -> Checked<Storage> {
        let global = Modifiers::STATIC
            | Modifiers::EXTERN
            | Modifiers::UNIFORM
            | Modifiers::GROUPSHARED
            | Modifiers::SHARED;
        match declared_in {
            DeclaredIn::Function => {
                self.allow_modifiers(specifier, Modifiers::STATIC, "a local variable")?
            }
            _ => self.allow_modifiers(
                specifier,
                global | Modifiers::INTERPOLATION | Modifiers::INLINE,
                "a global variable",
            )?,
        }
        let has = |modifiers| specifier.modifiers.intersects(modifiers);
        Ok(match declared_in {
            _ if has(Modifiers::EXTERN) && specifier.ty == TypeId::STRING => {
                return fail!(self, specifier.span, "a string cannot be 'extern'");
            }
            _ if has(Modifiers::GROUPSHARED) => Storage::GroupShared,
            _ if has(Modifiers::STATIC) => Storage::Static,
            DeclaredIn::Function => Storage::Local,
            _ => Storage::Uniform(self.context.buffer),
        })
    }

    /// A variable's declarator after its name. The effects framework's objects make no variable.
    pub(in crate::hlsl::check) fn variable(
        &mut self,
        mut specifier: Specifier,
        name: Symbol,
        span: Span,
        declared_in: DeclaredIn,
    ) -> Checked<Option<VarId>> {
        let mut deduced = None;
        if self.get(specifier.ty) == Type::Transient(Transient::Auto) {
            let Ok(value) = self.deducing_initialiser() else {
                return self.declare_broken(name, span);
            };
            specifier.ty = self.type_of(value);
            deduced = Some(value);
        }
        let Ok(var) = self.variable_head(specifier, name, span, declared_in) else {
            return self.declare_broken(name, span);
        };
        let ty = var.ty;
        let storage = var.storage;
        let id = self.program.vars.push(var);
        self.declare(name, span, Binding::Var(id))?;
        let types = &self.program.types;
        let kind = types.object(types.innermost(ty)).map(|object| object.kind);
        if kind.is_some()
            && self.cursor.at(Equal)
            && self.cursor.ahead(1).symbol == sym::SAMPLER_STATE
        {
            self.cursor.seek(self.cursor.position() + 2);
        }
        if kind.is_some() && self.cursor.at(LeftBrace) {
            self.skip_effect();
        }
        if kind == Some(ObjectKind::Effect) {
            self.cursor.skip_to(&[Comma, Semicolon]);
            return Ok(None);
        }
        if matches!(declared_in, DeclaredIn::Struct(_))
            && self.cursor.at(Equal)
            && !specifier.modifiers.contains(Modifiers::CONST)
        {
            return fail!(
                self,
                self.cursor.span(),
                "a static member that is not const gets its value outside the struct"
            );
        }
        self.set_initialiser(id, deduced);
        self.initialise(id)?;
        let var = &self.program[id];
        let is_resource = kind.is_some_and(ObjectKind::is_resource);
        if self.types().is_unsized(var.ty)
            && !is_resource
            && !matches!(declared_in, DeclaredIn::Struct(_))
        {
            return fail!(
                self,
                span,
                "the array '{}' needs a length or an initialiser",
                self.text(name)
            );
        }
        if let Storage::Uniform(Some(buffer)) = storage {
            self.program.buffers[buffer].members.push(id);
        }
        if storage != Storage::Local && ty != TypeId::STRING {
            self.program.globals.push(id);
        }
        if matches!(declared_in, DeclaredIn::Struct(_)) && self.context.is_instance {
            self.templates.static_members.insert(id, self.context.scope);
        }
        if declared_in == DeclaredIn::Function {
            self.emit_declaration(id);
        }
        Ok(Some(id))
    }

    fn variable_head(
        &mut self,
        specifier: Specifier,
        name: Symbol,
        span: Span,
        declared_in: DeclaredIn,
    ) -> Checked<Var> {
        let storage = self.storage(specifier, declared_in)?;
        let ty = self.dimensions(specifier.ty)?;
        self.complete(ty, span)?;
        if matches!(storage, Storage::Uniform(_)) {
            self.refuse_long_vectors(ty, "a constant buffer", span)?;
        }
        let annotations = self.annotations()?;
        self.refuse_payload_access(annotations.payload_access, span)?;
        let mut placement = annotations.placement;
        let object = self.types().object(self.types().innermost(ty));
        if let Some(object) = object.filter(|object| object.element != TypeId::VOID) {
            self.complete(object.element, span)?;
        }
        let types = &self.program.types;
        if let Some(object) = object
            && object.kind.is_resource()
            && types.has_objects(object.element)
            && types.innermost(ty) != ty
        {
            return fail!(
                self,
                span,
                "an array of buffers cannot hold the resources in '{}'",
                self.type_name(object.element)
            );
        }
        if declared_in == DeclaredIn::Function
            && (placement.is_some() || annotations.semantic.is_some() || ty == TypeId::STRING)
        {
            return fail!(
                self,
                span,
                "a local variable cannot be a string or have a semantic, register or offset"
            );
        }
        if let Some(placement) = &mut placement {
            self.place_variable(placement, ty, storage)?;
        }
        if declared_in != DeclaredIn::Function
            && self.context.scope != ScopeId::GLOBAL
            && self.context.buffer.is_none()
        {
            placement.get_or_insert_default().qualifier = self.qualifier(self.context.scope);
        }
        let mut var = Var::new(name, ty, span, storage, self.oriented(specifier.modifiers));
        var.semantic = annotations.semantic;
        var.placement = placement;
        Ok(var)
    }

    /// The `= value` of a variable that is declared `auto`, in the type that the variable gets.
    fn deducing_initialiser(&mut self) -> Checked<ExprId> {
        self.expect(Equal)?;
        let value = self.assignment_expression()?;
        let ty = self.deduced_type(value);
        if let Type::Transient(_) | Type::Void | Type::String = self.get(ty) {
            return fail!(
                self,
                self.span_of(value),
                "'auto' cannot stand for '{}'; name a type",
                self.type_name(ty)
            );
        }
        self.lint_initial_value(value);
        self.convert(value, ty)
    }

    /// Reads `= value`, if it is there.
    fn initialise(&mut self, var: VarId) -> Checked<()> {
        if !self.cursor.eat(Equal) {
            return Ok(());
        }
        let start = self.cursor;
        let Ok(value) = self.initialiser(self.program[var].ty) else {
            self.rewind(start);
            self.cursor.skip_to(&[Semicolon]);
            self.rebind_if_needs_value(var);
            return if self.cursor.at(Semicolon) && !self.context.is_tentative {
                Ok(())
            } else {
                Err(Reported)
            };
        };
        self.set_coherence(value, self.program[var].modifiers);
        if !start.at(LeftBrace) {
            self.lint_constant_matrix(var, value);
        }
        if self.types().is_unsized(self.program[var].ty) {
            self.program.vars[var].ty = self.type_of(value);
        }
        self.set_initialiser(var, Some(value));
        Ok(())
    }

    fn set_initialiser(&mut self, var: VarId, init: Option<ExprId>) {
        let has_effects = self.program[var].storage == Storage::Static
            && init.is_some_and(|init| self.program.may_have_effects(init));
        self.program.vars[var].init = init;
        self.program.vars[var].init_has_effects = has_effects;
    }

    /// A variable whose length or constant value was to come from a faulty initialiser is of no
    /// use.
    fn rebind_if_needs_value(&mut self, var: VarId) {
        let Var {
            name,
            ty,
            modifiers,
            ..
        } = self.program[var];
        if let Type::Array(element, 0) = self.get(ty) {
            self.program.vars[var].ty = element;
        } else if !modifiers.contains(Modifiers::CONST | Modifiers::STATIC) {
            return;
        }
        self.rebind(name, Binding::Broken);
    }

    pub(in crate::hlsl::check) fn initialiser(&mut self, ty: TypeId) -> Checked<ExprId> {
        if !self.cursor.at(LeftBrace) {
            let value = self.assignment_expression()?;
            self.lint_initial_value(value);
            return self.convert(value, ty);
        }
        let start = self.cursor.span();
        let mut items = Args::new();
        self.initialiser_items(&mut items)?;
        self.construct(ty, &mut items, self.cursor.span_from(start))
    }

    /// The values of a list in braces. Inner braces mean nothing.
    pub(super) fn initialiser_items(&mut self, items: &mut Args) -> Checked<()> {
        if !self.cursor.eat(LeftBrace) {
            self.chained = 0;
            items.push(self.assignment_expression()?);
            return Ok(());
        }
        while !self.cursor.at(RightBrace) {
            self.nested(|this| this.initialiser_items(items))?;
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.expect(RightBrace)
    }
}
