//! Declarations of everything but functions, structs and templates.

use midend::source::Span;

use super::{Attributes, Specifier};
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Argument, Buffer, ExprId, Modifiers, Storage, Subobject, SubobjectKind, Var, VarId};
use crate::hlsl::types::{ObjectKind, StructId, Type, TypeId};

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Global,
    Member(StructId),
    Local,
}

/// The name being declared.
#[derive(Clone, Copy)]
pub struct Declarator {
    pub symbol: Symbol,
    pub span: Span,
    /// For `a::b`, the scope that has already declared it.
    pub qualifier: Option<ScopeId>,
}

impl Checker<'_> {
    pub(in crate::hlsl::check) fn translation_unit(&mut self) {
        while !self.cursor.at(End) {
            self.recovering(|this| this.declaration(Place::Global));
        }
    }

    /// Declarations in braces.
    pub(super) fn declarations(&mut self, place: Place) -> Checked<()> {
        self.expect(LeftBrace)?;
        while !matches!(self.cursor.token.kind, RightBrace | End) {
            self.recovering(|this| this.declaration(place));
        }
        self.expect(RightBrace)
    }

    pub(in crate::hlsl::check) fn declaration(&mut self, place: Place) -> Checked<()> {
        self.chained = 0;
        let attributes = self.attributes()?;
        match (self.cursor.token.symbol, place) {
            _ if self.cursor.eat(Semicolon) => Ok(()),
            (sym::TEMPLATE, _) => self.template_declaration(place),
            (sym::USING, _) => self.using_declaration(),
            (sym::STATIC_ASSERT, _) => self.static_assertion(),
            (sym::NAMESPACE, Place::Global) => self.namespace(),
            (sym::CBUFFER | sym::TBUFFER, Place::Global) => self.buffer(),
            (sym::TECHNIQUE | sym::TECHNIQUE10 | sym::TECHNIQUE11, Place::Global) => {
                self.cursor.skip_to(&[LeftBrace]);
                self.skip_effect();
                Ok(())
            }
            _ => match self.subobject_kind().filter(|_| place == Place::Global) {
                Some(kind) => self.subobject(kind),
                None => {
                    let specifier = self.specifier()?;
                    self.declarators(specifier, attributes, place)
                }
            },
        }
    }

    fn skip_effect(&mut self) {
        self.warn(
            "effects-syntax",
            self.cursor.span(),
            "this block is for the effects framework and is ignored",
        );
        self.cursor.skip_group();
    }

    fn namespace(&mut self) -> Checked<()> {
        self.cursor.advance();
        let outer = self.context.scope;
        let (name, span) = if self.cursor.at(LeftBrace) {
            (sym::EMPTY, Span::NONE)
        } else {
            self.identifier().map(|token| (token.symbol, token.span()))?
        };
        if self.cursor.eat(Equal) {
            let target = self.namespace_name()?;
            self.declare(name, span, Binding::Namespace(target))?;
            return self.semicolon();
        }
        self.context.scope = match self.scopes.own(outer, name) {
            Some(Binding::Namespace(scope)) => scope,
            _ => {
                let scope = self.scopes.open(Some(outer), ScopeKind::Namespace, name);
                self.declare(name, span, Binding::Namespace(scope))?;
                if name == sym::EMPTY {
                    self.scopes.table[outer].imports.push(scope);
                }
                scope
            }
        };
        let parsed = self.declarations(Place::Global);
        self.context.scope = outer;
        parsed
    }

    fn namespace_name(&mut self) -> Checked<ScopeId> {
        let name = self.name()?;
        if let Some(Binding::Namespace(scope)) = name.binding {
            Ok(scope)
        } else {
            self.unknown(name, "namespace")
        }
    }

    pub(super) fn using_declaration(&mut self) -> Checked<()> {
        self.cursor.advance();
        if self.cursor.eat_word(sym::NAMESPACE) {
            let imported = self.namespace_name()?;
            if self.context.function.is_some() {
                self.context.scope = self.scopes.open(Some(self.context.scope), ScopeKind::Other, sym::EMPTY);
            }
            self.scopes.table[self.context.scope].imports.push(imported);
        } else if self.cursor.ahead(1).kind == Equal {
            let name = self.identifier()?;
            self.cursor.advance();
            let specifier = self.specifier()?;
            let ty = self.dimensions(specifier.ty)?;
            self.declare(
                name.symbol,
                name.span(),
                Binding::Type(ty, specifier.modifiers & Modifiers::OF_TYPE),
            )?;
        } else {
            self.cursor.eat_word(sym::TYPENAME);
            let name = self.name()?;
            match (name.binding, self.declared_here(name.symbol)) {
                (None, _) => return self.unknown(name, "name"),
                (Some(found @ Binding::Functions(_)), earlier @ (None | Some(Binding::Functions(_)))) => {
                    let union = self.merge(earlier.unwrap_or(found), found);
                    self.rebind(name.symbol, union);
                }
                (Some(found), _) => self.declare(name.symbol, name.span, found)?,
            }
        }
        self.semicolon()
    }

    pub(super) fn static_assertion(&mut self) -> Checked<()> {
        let span = self.cursor.advance().span();
        let args = self.arguments()?;
        let (&[test] | &[test, _]) = &*args else {
            return fail!(self, span, "'_Static_assert' takes a condition and a message");
        };
        if self.integer_constant(test, "the condition of '_Static_assert'")? == 0 {
            let message = args.get(1).map(|&message| self.string_constant(message)).transpose()?;
            return fail!(
                self,
                self.span_of(test),
                "the assertion fails: {}",
                self.text(message.unwrap_or(sym::EMPTY))
            );
        }
        self.semicolon()
    }

    fn buffer(&mut self) -> Checked<()> {
        let is_texture_buffer = self.cursor.advance().symbol == sym::TBUFFER;
        let name = self.identifier()?;
        let annotations = self.annotations()?;
        let register =
            self.place_buffer(annotations, if is_texture_buffer { b't' } else { b'b' }, name.span())?;
        let buffer =
            Buffer { name: name.symbol, span: name.span(), is_texture_buffer, register, members: Vec::new() };
        let outer = self.context.buffer.replace(self.program.buffers.push(buffer));
        let parsed = self.declarations(Place::Global);
        self.warn_of_mixed_offsets();
        self.context.buffer = outer;
        parsed
    }

    fn subobject_kind(&mut self) -> Option<SubobjectKind> {
        let skipped = usize::from(matches!(self.cursor.token.symbol, sym::STATIC | sym::CONST));
        let word = self.cursor.ahead(skipped);
        let Binding::Subobject(kind) = self.lookup(word.symbol)? else { return None };
        self.cursor.seek(self.cursor.position() + skipped + 1);
        Some(kind)
    }

    fn subobject(&mut self, kind: SubobjectKind) -> Checked<()> {
        use SubobjectKind::*;
        let (strings, integers) = match kind {
            GlobalRootSignature | LocalRootSignature => (1, 0),
            SubobjectToExportsAssociation | TriangleHitGroup => (2, 0),
            ProceduralPrimitiveHitGroup => (3, 0),
            StateObjectConfig | RaytracingPipelineConfig => (0, 1),
            RaytracingShaderConfig | RaytracingPipelineConfig1 => (0, 2),
        };
        let name = self.identifier()?;
        if self.context.scope != ScopeId::GLOBAL {
            return fail!(self, name.span(), "a subobject cannot be declared in a namespace");
        }
        self.expect(Equal)?;
        let mut items = Args::new();
        self.initialiser_items(&mut items)?;
        if items.len() != strings + integers {
            return fail!(
                self,
                name.span(),
                "a {kind:?} takes {} values, not {}",
                strings + integers,
                items.len()
            );
        }
        let argument = |&item| match strings {
            0 => self.integer_constant(item, "a subobject's value").map(|value| Argument::Int(value as u32)),
            _ => self.string_constant(item).map(Argument::String),
        };
        let args: smallvec::SmallVec<_> = items.iter().map(argument).collect::<Checked<_>>()?;
        let required = match kind {
            TriangleHitGroup => None,
            ProceduralPrimitiveHitGroup => Some(2),
            _ => Some(0),
        };
        if let Some(index) = required.filter(|&index| args[index] == Argument::String(sym::EMPTY)) {
            return fail!(self, self.span_of(items[index]), "this string cannot be empty");
        }
        self.declare(name.symbol, name.span(), Binding::Subobject(kind))?;
        self.program.subobjects.push(Subobject { name: name.symbol, kind, args, span: name.span() });
        self.semicolon()
    }

    /// What follows a specifier, up to the `;` or the end of a function's body.
    pub(in crate::hlsl::check) fn declarators(
        &mut self,
        specifier: Specifier,
        mut attributes: Attributes,
        place: Place,
    ) -> Checked<()> {
        if self.cursor.eat(Semicolon) {
            return if let Place::Member(owner) = place {
                self.anonymous_member(owner, specifier)
            } else {
                Ok(())
            };
        }
        loop {
            let name = match place {
                Place::Member(_) if self.cursor.at(Colon) => {
                    Declarator { symbol: sym::EMPTY, span: self.cursor.span(), qualifier: None }
                }
                _ => self.declarator()?,
            };
            if let Some(attribute) = attributes.first().filter(|_| !self.cursor.at(LeftParen)) {
                return self.misplaced_attribute(attribute);
            }
            match (place, name.qualifier) {
                _ if specifier.modifiers.contains(Modifiers::TYPEDEF) => {
                    self.type_definition(specifier, name, place)?
                }
                _ if self.cursor.at(LeftParen) => {
                    if self.function_declaration(specifier, std::mem::take(&mut attributes), name, place)? {
                        return Ok(());
                    }
                }
                (_, Some(scope)) => self.member_definition(specifier, name, scope)?,
                (Place::Member(owner), _) if !specifier.modifiers.contains(Modifiers::STATIC) => {
                    self.field_declaration(owner, specifier, name)?;
                }
                _ => drop(self.variable(specifier, name.symbol, name.span, place)?),
            }
            if !self.cursor.eat(Comma) {
                return self.semicolon();
            }
        }
    }

    pub(in crate::hlsl::check) fn declarator(&mut self) -> Checked<Declarator> {
        let start = self.cursor.span();
        if matches!(self.cursor.token.kind, Amp | AmpAmp | Star) {
            return fail!(self, start, "HLSL has no pointers or references");
        }
        let is_qualified = match self.cursor.ahead(1).kind {
            ColonColon => true,
            Less => {
                matches!(self.lookup(self.cursor.token.symbol), Some(Binding::Template(_)))
                    && self.context.function.is_none()
            }
            _ => false,
        };
        let (symbol, qualifier) = match is_qualified {
            true => self.name().map(|name| (name.symbol, name.qualifier))?,
            false => (self.unqualified_name()?, None),
        };
        Ok(Declarator { symbol, span: self.cursor.span_from(start), qualifier })
    }

    fn type_definition(&mut self, specifier: Specifier, name: Declarator, place: Place) -> Checked<()> {
        if matches!(place, Place::Member(_)) {
            return fail!(
                self,
                name.span,
                "a typedef cannot stand inside a struct; write 'using name = type'"
            );
        }
        self.allow_modifiers(specifier, Modifiers::TYPEDEF, "a typedef")?;
        let ty = self.dimensions(specifier.ty)?;
        if self.cursor.at(Colon) {
            return fail!(self, self.cursor.span(), "a typedef cannot have a semantic or a register");
        }
        if let Some(id) =
            self.program.types.struct_id(ty).filter(|&id| self.program.types[id].name.is_empty())
        {
            self.program.types.structs[id].name = self.qualifier(self.context.scope) + self.text(name.symbol);
        }
        self.declare(name.symbol, name.span, Binding::Type(ty, specifier.modifiers & Modifiers::OF_TYPE))
    }

    /// `type S::name = value`, for a static member.
    fn member_definition(&mut self, specifier: Specifier, name: Declarator, scope: ScopeId) -> Checked<()> {
        let Some(Binding::Var(var)) = self.scopes.own(scope, name.symbol) else {
            return fail!(
                self,
                name.span,
                "'{}' is not a static member declared earlier",
                self.text(name.symbol)
            );
        };
        let inner = self.reopen(scope);
        let outer = std::mem::replace(&mut self.context.scope, inner);
        let defined = self.dimensions(specifier.ty).and_then(|ty| {
            let declared = self.program[var].ty;
            if ty != declared
                && !matches!(self.get(declared), Type::Array(_, 0))
                && !matches!(self.get(ty), Type::Array(_, 0))
            {
                return fail!(
                    self,
                    name.span,
                    "'{}' was declared as '{}'",
                    self.text(name.symbol),
                    self.type_name(declared)
                );
            }
            if matches!(self.get(declared), Type::Array(_, 0)) {
                self.program.vars[var].ty = ty;
            }
            self.initialise(var)
        });
        self.context.scope = outer;
        defined
    }

    fn storage(&mut self, specifier: Specifier, place: Place) -> Checked<Storage> {
        let global = Modifiers::STATIC
            | Modifiers::EXTERN
            | Modifiers::UNIFORM
            | Modifiers::GROUPSHARED
            | Modifiers::SHARED;
        match place {
            Place::Local => self.allow_modifiers(specifier, Modifiers::STATIC, "a local variable")?,
            _ => self.allow_modifiers(
                specifier,
                global | Modifiers::INTERPOLATION | Modifiers::INLINE,
                "a global variable",
            )?,
        }
        let has = |modifiers| specifier.modifiers.intersects(modifiers);
        Ok(match place {
            _ if has(Modifiers::EXTERN) && specifier.ty == TypeId::STRING => {
                return fail!(self, specifier.span, "a string cannot be 'extern'");
            }
            _ if has(Modifiers::GROUPSHARED) => Storage::GroupShared,
            _ if has(Modifiers::STATIC) => Storage::Static,
            Place::Local => Storage::Local,
            _ => Storage::Uniform(self.context.buffer),
        })
    }

    /// A variable's declarator after its name. The effects framework's objects make no variable.
    pub(in crate::hlsl::check) fn variable(
        &mut self,
        specifier: Specifier,
        name: Symbol,
        span: Span,
        place: Place,
    ) -> Checked<Option<VarId>> {
        let var = match self.variable_head(specifier, name, span, place) {
            Ok(var) => var,
            Err(Reported) => return self.declare(name, span, Binding::Broken).and(Err(Reported)),
        };
        let (ty, storage) = (var.ty, var.storage);
        let id = self.program.vars.push(var);
        self.declare(name, span, Binding::Var(id))?;
        let types = &self.program.types;
        let kind = types.object(types.innermost(ty)).map(|object| object.kind);
        if kind.is_some() && self.cursor.at(Equal) && self.cursor.ahead(1).symbol == sym::SAMPLER_STATE {
            self.cursor.seek(self.cursor.position() + 2);
        }
        if kind.is_some() && self.cursor.at(LeftBrace) {
            self.skip_effect();
        }
        if kind == Some(ObjectKind::Effect) {
            self.cursor.skip_to(&[Comma, Semicolon]);
            return Ok(None);
        }
        if matches!(place, Place::Member(_))
            && self.cursor.at(Equal)
            && !specifier.modifiers.contains(Modifiers::CONST)
        {
            return fail!(
                self,
                self.cursor.span(),
                "a static member that is not const gets its value outside the struct"
            );
        }
        self.initialise(id)?;
        let var = &self.program[id];
        let is_resource = kind.is_some_and(|kind| kind.register_class().is_some());
        if matches!(self.get(var.ty), Type::Array(_, 0)) && !is_resource && !matches!(place, Place::Member(_))
        {
            return fail!(self, span, "the array '{}' needs a length or an initialiser", self.text(name));
        }
        if let Storage::Uniform(Some(buffer)) = storage {
            self.program.buffers[buffer].members.push(id);
        }
        if storage != Storage::Local && ty != TypeId::STRING {
            self.program.globals.push(id);
        }
        if matches!(place, Place::Member(_)) && self.context.is_instance {
            self.templates.static_members.insert(id, self.context.scope);
        }
        if place == Place::Local {
            self.emit_declaration(id);
        }
        Ok(Some(id))
    }

    fn variable_head(
        &mut self,
        specifier: Specifier,
        name: Symbol,
        span: Span,
        place: Place,
    ) -> Checked<Var> {
        let storage = self.storage(specifier, place)?;
        let ty = self.dimensions(specifier.ty)?;
        self.complete(ty, span)?;
        let annotations = self.annotations()?;
        self.refuse_payload_access(annotations.payload_access, span)?;
        let mut placement = annotations.placement;
        let object = self.program.types.object(self.program.types.innermost(ty));
        if let Some(object) = object.filter(|object| object.element != TypeId::VOID) {
            self.complete(object.element, span)?;
        }
        let types = &self.program.types;
        if let Some(object) = object
            .filter(|object| object.kind.register_class().is_some() && types.has_objects(object.element))
            && types.innermost(ty) != ty
        {
            return fail!(
                self,
                span,
                "an array of buffers cannot hold the resources in '{}'",
                self.type_name(object.element)
            );
        }
        if place == Place::Local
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
        if place != Place::Local && self.context.scope != ScopeId::GLOBAL {
            placement.get_or_insert_default().qualifier = self.qualifier(self.context.scope);
        }
        let (modifiers, semantic) = (self.oriented(specifier.modifiers), annotations.semantic);
        Ok(Var { name, ty, span, storage, modifiers, init: None, is_written: false, semantic, placement })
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
        let ty = self.type_of(value);
        let is_unsized = matches!(self.get(self.program[var].ty), Type::Array(_, 0));
        let var = &mut self.program.vars[var];
        var.init = Some(value);
        var.ty = if is_unsized { ty } else { var.ty };
        Ok(())
    }

    /// A variable whose length or constant value was to come from a faulty initialiser is of no use.
    fn rebind_if_needs_value(&mut self, var: VarId) {
        let Var { name, ty, modifiers, .. } = self.program[var];
        if let Type::Array(element, 0) = self.get(ty) {
            self.program.vars[var].ty = element;
        } else if !modifiers.contains(Modifiers::CONST | Modifiers::STATIC) {
            return;
        }
        self.rebind(name, Binding::Broken);
    }

    pub(super) fn initialiser(&mut self, ty: TypeId) -> Checked<ExprId> {
        if !self.cursor.at(LeftBrace) {
            let value = self.assignment_expression()?;
            return self.convert(value, ty);
        }
        let (start, mut items) = (self.cursor.span(), Args::new());
        self.initialiser_items(&mut items)?;
        self.construct(ty, &mut items, self.cursor.span_from(start))
    }

    /// The values of a list in braces. Inner braces mean nothing.
    fn initialiser_items(&mut self, items: &mut Args) -> Checked<()> {
        if !self.cursor.eat(LeftBrace) {
            self.chained = 0;
            return self.assignment_expression().map(|item| items.push(item));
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
