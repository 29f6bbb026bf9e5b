//! Declarations in general, and namespaces, aliases, constant buffers and subobjects.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::{Attributes, Specifier};
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Argument, Buffer, Modifiers, Subobject, SubobjectKind};
use crate::hlsl::types::StructId;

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

    pub(super) fn skip_effect(&mut self) {
        self.warn(
            Warning::EffectsSyntax,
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
            self.identifier()
                .map(|token| (token.symbol, token.span()))?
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
                self.context.scope =
                    self.scopes
                        .open(Some(self.context.scope), ScopeKind::Other, sym::EMPTY);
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
                (
                    Some(found @ Binding::Functions(_)),
                    earlier @ (None | Some(Binding::Functions(_))),
                ) => {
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
            return fail!(
                self,
                span,
                "'_Static_assert' takes a condition and a message"
            );
        };
        if self.integer_constant(test, "the condition of '_Static_assert'")? == 0 {
            let message = args
                .get(1)
                .map(|&message| self.string_constant(message))
                .transpose()?;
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
        let register = self.place_buffer(
            annotations,
            if is_texture_buffer { b't' } else { b'b' },
            name.span(),
        )?;
        let buffer = Buffer {
            name: name.symbol,
            span: name.span(),
            is_texture_buffer,
            register,
            members: Vec::new(),
        };
        let outer = self
            .context
            .buffer
            .replace(self.program.buffers.push(buffer));
        let parsed = self.declarations(Place::Global);
        self.warn_of_mixed_offsets();
        self.context.buffer = outer;
        parsed
    }

    fn subobject_kind(&mut self) -> Option<SubobjectKind> {
        let skipped = usize::from(matches!(self.cursor.token.symbol, sym::STATIC | sym::CONST));
        let word = self.cursor.ahead(skipped);
        let Binding::Subobject(kind) = self.lookup(word.symbol)? else {
            return None;
        };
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
            return fail!(
                self,
                name.span(),
                "a subobject cannot be declared in a namespace"
            );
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
            0 => self
                .integer_constant(item, "a subobject's value")
                .map(|value| Argument::Int(value as u32)),
            _ => self.string_constant(item).map(Argument::String),
        };
        let args: smallvec::SmallVec<_> = items.iter().map(argument).collect::<Checked<_>>()?;
        let required = match kind {
            TriangleHitGroup => None,
            ProceduralPrimitiveHitGroup => Some(2),
            _ => Some(0),
        };
        if let Some(index) = required.filter(|&index| args[index] == Argument::String(sym::EMPTY)) {
            return fail!(
                self,
                self.span_of(items[index]),
                "this string cannot be empty"
            );
        }
        self.declare(name.symbol, name.span(), Binding::Subobject(kind))?;
        self.program.subobjects.push(Subobject {
            name: name.symbol,
            kind,
            args,
            span: name.span(),
        });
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
                Place::Member(_) if self.cursor.at(Colon) => Declarator {
                    symbol: sym::EMPTY,
                    span: self.cursor.span(),
                    qualifier: None,
                },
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
                    if self.function_declaration(
                        specifier,
                        std::mem::take(&mut attributes),
                        name,
                        place,
                    )? {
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
        // Parentheses keep a macro of the same name from expanding.
        if self.cursor.at(LeftParen) && self.cursor.ahead(2).kind == RightParen {
            self.cursor.advance();
            let symbol = self.identifier()?.symbol;
            self.cursor.advance();
            return Ok(Declarator {
                symbol,
                span: self.cursor.span_from(start),
                qualifier: None,
            });
        }
        let is_qualified = match self.cursor.ahead(1).kind {
            ColonColon => true,
            Less => {
                matches!(
                    self.lookup(self.cursor.token.symbol),
                    Some(Binding::Template(_))
                ) && self.context.function.is_none()
            }
            _ => false,
        };
        let (symbol, qualifier) = match is_qualified {
            true => self.name().map(|name| (name.symbol, name.qualifier))?,
            false => (self.unqualified_name()?, None),
        };
        Ok(Declarator {
            symbol,
            span: self.cursor.span_from(start),
            qualifier,
        })
    }

    fn type_definition(
        &mut self,
        specifier: Specifier,
        name: Declarator,
        place: Place,
    ) -> Checked<()> {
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
            return fail!(
                self,
                self.cursor.span(),
                "a typedef cannot have a semantic or a register"
            );
        }
        if let Some(id) = self
            .program
            .types
            .struct_id(ty)
            .filter(|&id| self.program.types[id].name.is_empty())
        {
            self.program.types.structs[id].name =
                self.qualifier(self.context.scope) + self.text(name.symbol);
        }
        self.declare(
            name.symbol,
            name.span,
            Binding::Type(ty, specifier.modifiers & Modifiers::OF_TYPE),
        )
    }
}
