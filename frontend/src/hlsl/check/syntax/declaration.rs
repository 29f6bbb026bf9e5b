//! Declarations in general, and namespaces, aliases and constant buffers.

use midend::diagnostic::{Diagnostic, Warning};
use midend::source::Span;

use super::vulkan::Site;
use super::{Attributes, Specifier};
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Attribute, Buffer, Modifiers};
use crate::hlsl::types::StructId;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq)]
pub enum DeclaredIn {
    Namespace,
    Struct(StructId),
    Function,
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
    /// Reads top-level declarations until one ends at token `position` or after it.
    pub(in crate::hlsl::check) fn declarations_up_to(&mut self, position: usize) {
        while self.cursor.position() < position && !self.cursor.at(End) {
            self.recovering(|this| this.declaration(DeclaredIn::Namespace));
        }
    }

    /// Declarations in braces.
    pub(super) fn declarations(&mut self, declared_in: DeclaredIn) -> Checked<()> {
        self.items_in_braces(|this| this.declaration(declared_in))
    }

    pub(in crate::hlsl::check) fn declaration(&mut self, declared_in: DeclaredIn) -> Checked<()> {
        self.chained = 0;
        let attributes = self.attributes()?;
        match (self.cursor.token.symbol, declared_in) {
            _ if self.cursor.eat(Semicolon) => Ok(()),
            (sym::TEMPLATE, _) => self.template_declaration(declared_in),
            (sym::USING, _) => self.using_declaration(),
            (sym::STATIC_ASSERT, _) => self.static_assertion(),
            (sym::NAMESPACE, DeclaredIn::Namespace) => self.namespace(),
            (sym::CBUFFER | sym::TBUFFER, DeclaredIn::Namespace) => self.buffer(&attributes),
            (sym::TECHNIQUE | sym::TECHNIQUE10 | sym::TECHNIQUE11, DeclaredIn::Namespace) => {
                self.cursor.skip_to(&[LeftBrace]);
                self.skip_effect();
                Ok(())
            }
            _ => match self
                .subobject_kind()
                .filter(|_| declared_in == DeclaredIn::Namespace)
            {
                Some(kind) => self.subobject(kind),
                None => {
                    let specifier = self.specifier()?;
                    self.declarators(specifier, attributes, declared_in)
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
            let token = self.identifier()?;
            (token.symbol, token.span())
        };
        if self.cursor.eat(Equal) {
            let target = self.namespace_name()?;
            self.declare(name, span, Binding::Namespace(target))?;
            return self.semicolon();
        }
        if outer == ScopeId::GLOBAL && matches!(self.text(name), "vk" | "dx") {
            // The source adds to the built-in namespace, which exists once it is looked up.
            self.lookup(name);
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
        let parsed = self.declarations(DeclaredIn::Namespace);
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
            let message = match args.get(1) {
                Some(&message) => self.string_constant(message)?,
                None => sym::EMPTY,
            };
            let message = self.text(message);
            return fail!(self, self.span_of(test), "the assertion fails: {message}");
        }
        self.semicolon()
    }

    fn buffer(&mut self, attributes: &[Attribute]) -> Checked<()> {
        let is_texture_buffer = self.cursor.advance().symbol == sym::TBUFFER;
        let name = self.identifier()?;
        let annotations = self.annotations()?;
        let letter = if is_texture_buffer { b't' } else { b'b' };
        let register = self.place_buffer(annotations, letter, name.span())?;
        self.attach(attributes, name.span(), Site::Buffer)?;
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
        let parsed = self.declarations(DeclaredIn::Namespace);
        self.warn_of_mixed_offsets();
        self.context.buffer = outer;
        parsed
    }

    /// What follows a specifier, up to the `;` or the end of a function's body.
    pub(in crate::hlsl::check) fn declarators(
        &mut self,
        specifier: Specifier,
        mut attributes: Attributes,
        declared_in: DeclaredIn,
    ) -> Checked<()> {
        if self.cursor.eat(Semicolon) {
            return if let DeclaredIn::Struct(owner) = declared_in {
                self.anonymous_member(owner, specifier)
            } else {
                Ok(())
            };
        }
        if specifier.is_definition && self.at_next_declaration() {
            let message = format!(
                "expected ';' after the definition of '{}'",
                self.type_name(specifier.ty)
            );
            self.report(Diagnostic::error(self.cursor.previous().span(), message));
            return Ok(());
        }
        loop {
            let name = match declared_in {
                DeclaredIn::Struct(_) if self.cursor.at(Colon) => Declarator {
                    symbol: sym::EMPTY,
                    span: self.cursor.span(),
                    qualifier: None,
                },
                _ => self.declarator()?,
            };
            if !self.cursor.at(LeftParen)
                && let Some(attribute) = attributes
                    .iter()
                    .find(|attribute| !attribute.kind.is_for_vulkan())
            {
                return self.misplaced_attribute(attribute);
            }
            match (declared_in, name.qualifier) {
                _ if specifier.modifiers.contains(Modifiers::TYPEDEF) => {
                    self.type_definition(specifier, name, declared_in)?
                }
                _ if self.cursor.at(LeftParen) => {
                    let attributes = std::mem::take(&mut attributes);
                    self.attach(&attributes, name.span, Site::Function)?;
                    let has_body =
                        self.function_declaration(specifier, attributes, name, declared_in)?;
                    if has_body {
                        return Ok(());
                    }
                }
                (_, Some(scope)) => self.member_definition(specifier, name, scope)?,
                (DeclaredIn::Struct(owner), _)
                    if !specifier.modifiers.contains(Modifiers::STATIC) =>
                {
                    self.field_declaration(owner, specifier, name)?;
                    self.attach(&attributes, name.span, Site::Field)?;
                }
                _ => {
                    let var = self.variable(specifier, name.symbol, name.span, declared_in)?;
                    if let Some(var) = var {
                        self.attach(&attributes, name.span, Site::Variable(var))?;
                        self.lint_initialiser(var);
                    }
                }
            }
            if !self.cursor.eat(Comma) {
                return self.semicolon();
            }
        }
    }

    /// Whether what follows a specifier cannot be a declarator, but may well start a declaration.
    fn at_next_declaration(&mut self) -> bool {
        if !self.cursor.at_name() {
            return matches!(
                self.cursor.token.kind,
                Identifier | LeftBracket | RightBrace | End
            );
        }
        match self.cursor.ahead(1).kind {
            Identifier => true,
            Less => matches!(
                self.lookup(self.cursor.token.symbol),
                Some(Binding::Generic(_) | Binding::Template(_))
            ),
            _ => false,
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
        let (symbol, qualifier) = if is_qualified {
            let name = self.name()?;
            (name.symbol, name.qualifier)
        } else {
            (self.unqualified_name()?, None)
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
        declared_in: DeclaredIn,
    ) -> Checked<()> {
        if matches!(declared_in, DeclaredIn::Struct(_)) {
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
            .types()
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
