//! Names as they are used: qualified, and with the arguments of type templates applied.

use midend::source::Span;

use crate::hlsl::check::builtin;
use crate::hlsl::check::generic::Generic;
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId};
use crate::hlsl::check::template::{TemplateArgs, TemplateName};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{ObjectKind, Type, TypeId};

#[derive(Clone, Copy)]
pub struct Name {
    /// The last component.
    pub symbol: Symbol,
    pub span: Span,
    pub binding: Option<Binding>,
    /// What the components before it name.
    pub qualifier: Option<ScopeId>,
}

impl Checker<'_> {
    #[inline]
    pub(in crate::hlsl::check) fn name(&mut self) -> Checked<Name> {
        let token = self.cursor.token;
        if self.cursor.at_name() && !matches!(self.cursor.ahead(1).kind, ColonColon | Less) {
            let binding = self.lookup(token.symbol);
            if !matches!(binding, Some(Binding::Generic(_) | Binding::Template(_))) {
                self.note_name(token, binding, None);
                self.cursor.advance();
                return Ok(Name {
                    symbol: token.symbol,
                    span: token.span(),
                    binding,
                    qualifier: None,
                });
            }
        }
        self.name_from(None)
    }

    /// A name whose first component is looked for in `object`, the scope before a dot, ahead of any
    /// other.
    pub(in crate::hlsl::check) fn name_from(
        &mut self,
        mut object: Option<ScopeId>,
    ) -> Checked<Name> {
        let start = self.cursor.span();
        let mut qualifier = self.cursor.eat(ColonColon).then_some(ScopeId::GLOBAL);
        loop {
            if qualifier.or(object).is_some() {
                self.cursor.eat_word(sym::TEMPLATE);
            }
            let symbol = self.unqualified_name()?;
            let within = qualifier.or(object);
            let found = self.lookup_component(symbol, qualifier, object.take());
            self.note_name(self.cursor.previous(), found, within);
            let binding = match found {
                Some(found) => Some(self.apply_template(found, start)?),
                None => None,
            };
            let name = Name {
                symbol,
                span: self.cursor.span_from(start),
                binding,
                qualifier,
            };
            if !self.cursor.at(ColonColon) {
                return Ok(name);
            }
            qualifier = Some(match binding {
                Some(Binding::Namespace(scope)) => scope,
                Some(Binding::Type(ty, _)) if self.is_pattern(ty) => {
                    return self.dependent_name(name);
                }
                Some(Binding::Type(ty, _)) => match self.scope_of(ty, name.span)? {
                    Some(scope) => scope,
                    None => return Ok(name),
                },
                None | Some(Binding::Broken) => return self.unknown(name, "name"),
                Some(_) => return Ok(name),
            });
            self.cursor.advance();
        }
    }

    /// What the component of a name just before the cursor means. Ahead of `::`, types come first.
    fn lookup_component(
        &mut self,
        symbol: Symbol,
        qualifier: Option<ScopeId>,
        object: Option<ScopeId>,
    ) -> Option<Binding> {
        if !self.cursor.at(ColonColon) {
            return match qualifier.or(object) {
                Some(scope) => self.lookup_in(scope, symbol),
                None => self.lookup(symbol),
            };
        }
        match (qualifier, object) {
            (Some(scope), _) => self
                .scopes
                .own_type(scope, symbol)
                .or_else(|| self.lookup_in(scope, symbol)),
            (None, Some(scope)) => self
                .lookup_in(scope, symbol)
                .or_else(|| self.lookup_type(symbol)),
            (None, None) => self.lookup_type(symbol).or_else(|| self.lookup(symbol)),
        }
    }

    /// An identifier, or `operator` and what it overloads.
    #[inline]
    pub(super) fn unqualified_name(&mut self) -> Checked<Symbol> {
        if self.cursor.token.symbol != sym::OPERATOR {
            return Ok(self.identifier()?.symbol);
        }
        let span = self.cursor.advance().span();
        if !self.is_hlsl_2021() {
            return fail!(self, span, "overloading an operator needs HLSL 2021");
        }
        let operator = match self.cursor.advance().kind {
            LeftParen => {
                self.expect(RightParen)?;
                "()"
            }
            LeftBracket => {
                self.expect(RightBracket)?;
                "[]"
            }
            kind @ (Plus | Minus | Star | Slash | Percent | Amp | Pipe | Caret | Tilde | Bang
            | AmpAmp | PipePipe | Less | Greater | LessEqual | GreaterEqual
            | EqualEqual | BangEqual | Comma) => kind.text(),
            Identifier => {
                return fail!(
                    self,
                    span,
                    "HLSL has no conversion operators; write a method"
                );
            }
            kind => return fail!(self, span, "'operator{}' cannot be overloaded", kind.text()),
        };
        Ok(self.names.intern(&format!("operator{operator}")))
    }

    /// Reads and applies the arguments, if `binding` is a template of anything but functions.
    fn apply_template(&mut self, binding: Binding, start: Span) -> Checked<Binding> {
        let head = match binding {
            Binding::Generic(generic) => TemplateName::Generic(generic),
            Binding::Template(template) => TemplateName::Template(template),
            Binding::Type(ty, _) if self.cursor.at(Less) && self.is_pattern(ty) => {
                let (args, _) = self.template_arguments()?;
                return Ok(Binding::of_type(self.applied_parameter(ty, args)));
            }
            // Inside an instance, the template's name alone is that instance.
            Binding::Type(ty, _) if self.cursor.at(Less) => match self.template_of(ty) {
                Some(template) => TemplateName::Template(template),
                None => return Ok(binding),
            },
            _ => return Ok(binding),
        };
        let (args, modifiers) = match head {
            _ if self.cursor.at(Less) => self.template_arguments()?,
            TemplateName::Generic(_) => (TemplateArgs::new(), Modifiers::empty()),
            TemplateName::Template(_) => return Ok(binding),
        };
        let span = self.cursor.span_from(start);
        match head {
            _ if args.iter().any(|&arg| self.is_dependent(arg)) => {
                self.applied_pattern(head, args, span)
            }
            TemplateName::Template(template) => self.instantiate(template, args, span),
            TemplateName::Generic(generic) => {
                let ty = self.instantiate_generic(generic, &args, modifiers, span)?;
                self.lint_orientation(ty, modifiers, span);
                let kept = if let Generic::Object(_) = generic {
                    Modifiers::ORIENTATION
                } else {
                    Modifiers::NORMALISED
                };
                Ok(Binding::Type(ty, modifiers.intersection(kept)))
            }
        }
    }

    pub(in crate::hlsl::check) fn scope_of(
        &mut self,
        ty: TypeId,
        span: Span,
    ) -> Checked<Option<ScopeId>> {
        match self.get(ty) {
            Type::Struct(id) => {
                if !self.struct_infos[id].is_open() {
                    self.complete(ty, span)?;
                }
                Ok(Some(self.struct_infos[id].scope))
            }
            Type::Enum(id) => Ok(Some(self.enum_scopes[id])),
            Type::Object(object) if object.kind == ObjectKind::HitObject => {
                Ok(self.hit_object_scope)
            }
            _ => Ok(None),
        }
    }

    /// The error for a name that is not the `what` it should be.
    #[cold]
    pub(in crate::hlsl::check) fn unknown<T>(&mut self, name: Name, what: &str) -> Checked<T> {
        let text = self.text(name.symbol);
        match (name.binding, name.qualifier, builtin::absence(text)) {
            (Some(Binding::Broken), ..) => Err(Reported),
            (Some(Binding::Ambiguous), ..) => {
                fail!(
                    self,
                    name.span,
                    "'{text}' is ambiguous, as several namespaces in use declare it"
                )
            }
            (Some(Binding::Template(_)), ..) => {
                fail!(self, name.span, "the template '{text}' needs arguments")
            }
            (Some(_), ..) => fail!(self, name.span, "'{text}' names no {what}"),
            (None, Some(scope), _) if scope != ScopeId::GLOBAL => {
                let owner = self.qualifier(scope);
                let hint = self.near_miss(name.symbol, Some(scope));
                fail!(
                    self,
                    name.span,
                    "'{}' has no member '{text}'{hint}",
                    owner.trim_end_matches(':')
                )
            }
            (None, _, Some(why)) => fail!(self, name.span, "'{text}' {why}"),
            (None, ..) => {
                fail!(
                    self,
                    name.span,
                    "unknown {what} '{text}'{}",
                    self.near_miss(name.symbol, None)
                )
            }
        }
    }
}
