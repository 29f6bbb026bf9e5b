//! Templates. A template is a token position; an instance is those tokens parsed again in a scope
//! where the parameters are bound to arguments.
//!
//! To deduce arguments and to pick among specialisations, a signature is also parsed once with its
//! parameters left open. That yields [`Pattern`]s, which [`deduce`] matches against real types.

mod declare;
mod deduce;
mod explicit;
mod function;
mod instantiate;
mod unused;

use midend::diagnostic::Diagnostic;
use midend::entity;
use midend::entity::Table;
use midend::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::generic::Generic;
use super::report::Limit;
use super::scope::{Binding, ScopeId};
use super::syntax::{Cursor, Name};
use super::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{ExprId, Function, FunctionId, Modifiers, VarId};
use crate::hlsl::types::{Transient, Type, TypeId};

entity!(pub struct TemplateId = "template");

/// In a pattern, a value that depends on parameters is also a `Type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateArg {
    Type(TypeId),
    Value(u64),
    Template(TemplateId),
}

pub type TemplateArgs = SmallVec<[TemplateArg; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateName {
    Template(TemplateId),
    Generic(Generic),
}

/// A type or value that mentions a template's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Pattern {
    Parameter(usize),
    Array(TypeId, TemplateArg),
    Applied(TemplateName, TemplateArgs),
    /// A parameter that stands for a template, with arguments.
    AppliedParameter(TypeId, TemplateArgs),
    /// Such as `N + 1` or `typename T::U`, from which nothing can be deduced.
    Opaque,
}

#[derive(Clone)]
struct Parameter {
    name: Symbol,
    position: usize,
    /// The type of a value parameter.
    value_type: Option<TypeId>,
    /// Whether it stands for a template.
    is_template: bool,
    /// Where its default is.
    default: Option<usize>,
}

/// A parameter list, and the declaration that follows it.
#[derive(Clone)]
struct Definition {
    params: SmallVec<[Parameter; 2]>,
    /// The scope that it stands in.
    scope: ScopeId,
    position: usize,
    /// For a struct's specialisation or member, the arguments of the instances that it is for.
    pattern: TemplateArgs,
    pattern_position: usize,
}

#[derive(Clone)]
enum TemplateKind {
    /// The positions of a struct's definitions are past its name.
    Struct {
        is_defined: bool,
        partials: Vec<Definition>,
        members: Vec<Definition>,
    },
    /// The signature is in patterns. It comes from the first declaration, which may lack the body.
    Function {
        signature: Box<Function>,
        definition: Option<Definition>,
    },
    /// An alias or a variable.
    Plain { partials: Vec<Definition> },
}

#[derive(Clone)]
pub struct Template {
    name: Symbol,
    pub span: Span,
    primary: Definition,
    kind: TemplateKind,
}

/// A struct that comes from a template.
#[derive(Clone)]
pub struct Instance {
    template: TemplateId,
    args: TemplateArgs,
    /// The pattern of the definition that it was made from.
    pattern: TemplateArgs,
    /// How many of the template's out-of-line members it has seen.
    members_seen: usize,
}

/// Tokens that wait to be parsed.
#[derive(Clone, Copy)]
pub struct Deferred {
    pub position: usize,
    /// The scope round them.
    pub scope: ScopeId,
}

/// A function in use, whose body may still be tokens.
#[derive(Clone, Copy)]
struct Wanted {
    function: FunctionId,
    first_use: Span,
    /// How many instances led to it.
    depth: u32,
}

/// An instance that is being made.
#[derive(Clone)]
struct Instantiation {
    name: std::string::String,
    /// Where it was asked for.
    span: Span,
}

/// A function's body, still as tokens.
#[derive(Clone)]
pub(super) enum DeferredBody {
    At {
        position: usize,
        scope: ScopeId,
        is_instance: bool,
    },
    Of(TemplateId, TemplateArgs),
}

/// An instance's default argument is checked only if a call needs it.
#[derive(Clone, Copy)]
enum DefaultArgument {
    At(Deferred),
    Checked(ExprId),
}

#[derive(Clone, Default)]
pub struct Templates {
    pub table: Table<TemplateId, Template>,
    patterns: Vec<Pattern>,
    pattern_ids: FxHashMap<Pattern, TypeId>,
    instances: FxHashMap<(TemplateId, TemplateArgs), Binding>,
    /// Nothing, where the arguments make the signature wrong.
    functions: FxHashMap<(TemplateId, TemplateArgs), Option<FunctionId>>,
    /// The scopes of the static members of instances.
    pub static_members: FxHashMap<VarId, ScopeId>,
    /// The default arguments of instances, by the placeholders that their parameters hold.
    defaults: FxHashMap<ExprId, DefaultArgument>,

    wanted: Vec<Wanted>,
    /// From the outermost in.
    stack: Vec<Instantiation>,
    /// The instances that led to the function body being checked.
    depth: u32,
    /// The tokens that have been read again.
    reparsed: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn charge_reparse(&mut self, tokens: usize) -> Checked<()> {
        self.templates.reparsed += tokens;
        if self.templates.reparsed > Limit::REPARSE.most as usize {
            self.exceed(Limit::REPARSE, self.cursor.span())
        } else {
            Ok(())
        }
    }

    /// Goes back to read the tokens as something else. Nested template arguments could make that
    /// exponential.
    #[inline]
    pub(super) fn backtrack(&mut self, start: Cursor<'a>) -> Checked<()> {
        let read = self.cursor.position().saturating_sub(start.position());
        self.rewind(start);
        // Going back over a name and a few tokens more is the usual case, and cannot add up.
        if read > 4 {
            self.charge_reparse(read)
        } else {
            Ok(())
        }
    }

    pub(super) fn with_instance_notes(&self, mut error: Diagnostic) -> Diagnostic {
        const MOST_NOTES: usize = 4;
        for Instantiation { name, span } in self.templates.stack.iter().rev().take(MOST_NOTES) {
            error = error.with_note(*span, format!("in '{name}', which is needed here"));
        }
        error
    }

    fn pattern(&self, ty: TypeId) -> Option<&Pattern> {
        let Type::Transient(Transient::Pattern(index)) = self.get(ty) else {
            return None;
        };
        Some(&self.templates.patterns[index as usize])
    }

    pub(super) fn is_pattern(&self, ty: TypeId) -> bool {
        self.pattern(ty).is_some()
    }

    pub(super) fn is_dependent(&self, arg: TemplateArg) -> bool {
        matches!(arg, TemplateArg::Type(ty) if self.is_pattern(ty))
    }

    /// A pattern from which nothing can be deduced.
    pub(super) fn opaque_pattern(&mut self) -> TypeId {
        self.intern_pattern(Pattern::Opaque)
    }

    fn intern_pattern(&mut self, pattern: Pattern) -> TypeId {
        if let Some(&known) = self.templates.pattern_ids.get(&pattern) {
            return known;
        }
        let transient = Transient::Pattern(self.templates.patterns.len() as u32);
        let ty = self.program.types.intern(Type::Transient(transient));
        self.templates.patterns.push(pattern.clone());
        self.templates.pattern_ids.insert(pattern, ty);
        ty
    }

    pub(super) fn array_pattern(&mut self, element: TypeId, len: TemplateArg) -> TypeId {
        self.intern_pattern(Pattern::Array(element, len))
    }

    /// `head<args>`, where some argument is open. An alias stands for what it names.
    pub(super) fn applied_pattern(
        &mut self,
        head: TemplateName,
        args: TemplateArgs,
        span: Span,
    ) -> Checked<Binding> {
        match head {
            TemplateName::Template(template)
                if matches!(
                    self.templates.table[template].kind,
                    TemplateKind::Plain { .. }
                ) =>
            {
                self.instantiate(template, args, span)
            }
            _ => Ok(Binding::of_type(
                self.intern_pattern(Pattern::Applied(head, args)),
            )),
        }
    }

    /// `parameter<args>`.
    pub(super) fn applied_parameter(&mut self, parameter: TypeId, args: TemplateArgs) -> TypeId {
        self.intern_pattern(Pattern::AppliedParameter(parameter, args))
    }

    /// The rest of a name such as `T::a::b`.
    pub(super) fn dependent_name(&mut self, mut name: Name) -> Checked<Name> {
        while self.cursor.eat(ColonColon) {
            let is_template = self.cursor.eat_word(sym::TEMPLATE);
            name.symbol = self.identifier()?.symbol;
            if is_template {
                self.template_arguments()?;
            }
        }
        Ok(Name {
            binding: Some(Binding::of_type(self.opaque_pattern())),
            ..name
        })
    }

    pub(super) fn template_of(&self, ty: TypeId) -> Option<TemplateId> {
        let id = self.types().struct_id(ty)?;
        Some(self.struct_infos[id].instance.as_ref()?.template)
    }

    /// `<a, b>`, and the modifiers on the types in it.
    pub(super) fn template_arguments(&mut self) -> Checked<(TemplateArgs, Modifiers)> {
        self.expect(Less)?;
        let mut args = TemplateArgs::new();
        let mut modifiers = Modifiers::empty();
        while !matches!(self.cursor.token.kind, Greater | GreaterGreater) {
            args.push(self.nested(|this| this.template_argument(&mut modifiers))?);
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.close_angles()?;
        Ok((args, modifiers))
    }

    /// `<a, b>` if that follows, and else no arguments.
    fn explicit_template_arguments(&mut self) -> Checked<TemplateArgs> {
        if !self.cursor.at(Less) {
            return Ok(TemplateArgs::new());
        }
        let (args, _) = self.template_arguments()?;
        Ok(args)
    }

    fn template_argument(&mut self, modifiers: &mut Modifiers) -> Checked<TemplateArg> {
        let start = self.cursor;
        if let Some(specifier) = self.try_specifier()? {
            if matches!(
                self.cursor.token.kind,
                Comma | Greater | GreaterGreater | GreaterEqual | LeftBracket
            ) {
                *modifiers |= specifier.modifiers;
                return self.dimensions(specifier.ty).map(TemplateArg::Type);
            }
            self.backtrack(start)?;
        }
        if start.at_name()
            && matches!(start.ahead(1).kind, Comma | Greater)
            && let Some(Binding::Template(template)) = self.lookup(start.token.symbol)
        {
            self.cursor.advance();
            return Ok(TemplateArg::Template(template));
        }
        self.in_angles(true, |this| this.constant_argument("a template argument"))
    }

    /// An integer constant, or in a template's signature a pattern for one.
    pub(super) fn constant_argument(&mut self, what: &str) -> Checked<TemplateArg> {
        let start = self.cursor;
        if self.context.is_pattern && self.skip_argument() {
            return Ok(TemplateArg::Type(match self.lookup(start.token.symbol) {
                Some(Binding::Dependent(parameter))
                    if self.cursor.position() == start.position() + 1 =>
                {
                    parameter
                }
                _ => self.opaque_pattern(),
            }));
        }
        self.rewind(start);
        let value = self.assignment_expression()?;
        self.integer_constant(value, what).map(TemplateArg::Value)
    }

    /// Skips an expression whose type cannot be known yet.
    pub(super) fn opaque_argument(&mut self) -> TypeId {
        self.cursor.skip_to(&[]);
        self.opaque_pattern()
    }

    /// Skips one argument of any list, and tells whether it mentions an open parameter.
    pub(super) fn skip_argument(&mut self) -> bool {
        let mut brackets = 0;
        let mut angles = 0;
        let mut is_dependent = false;
        let mut is_after_template = false;
        loop {
            let token = self.cursor.token;
            match token.kind {
                LeftParen | LeftBracket | LeftBrace => brackets += 1,
                RightParen | RightBracket | RightBrace if brackets > 0 => brackets -= 1,
                Less if is_after_template && brackets == 0 => angles += 1,
                Greater | GreaterGreater if angles > 0 && brackets == 0 => {
                    angles -= 1;
                    is_after_template = false;
                    if self.close_angles().is_err() {
                        self.cursor.advance();
                    }
                    continue;
                }
                Greater | GreaterGreater if brackets == 0 && self.context.is_in_angles => {
                    return is_dependent;
                }
                Comma if brackets == 0 && angles == 0 => return is_dependent,
                RightParen | RightBracket | RightBrace | Semicolon | End => return is_dependent,
                _ => {}
            }
            let is_member = matches!(self.cursor.previous().kind, ColonColon | Dot);
            let binding = if token.kind == Identifier {
                self.lookup(token.symbol)
            } else {
                None
            };
            is_after_template = match binding {
                Some(Binding::Template(_) | Binding::Generic(_) | Binding::Functions(_)) => true,
                None => {
                    token.kind == Identifier && is_member && self.is_template_name(token.symbol)
                }
                _ => false,
            };
            is_dependent |= match binding {
                Some(Binding::Dependent(_)) => true,
                Some(Binding::Type(ty, _)) => self.is_pattern(ty),
                _ => false,
            };
            self.cursor.advance();
        }
    }

    fn is_template_name(&self, name: Symbol) -> bool {
        self.templates
            .table
            .values()
            .any(|template| template.name == name)
    }
}
