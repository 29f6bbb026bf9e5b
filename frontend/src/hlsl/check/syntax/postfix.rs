//! What follows an operand: calls, members, subscripts, `++` and `--`.

use midend::source::Span;

use super::Name;
use crate::hlsl::check::call::Call;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::template::TemplateArgs;
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers};
use crate::hlsl::types::{Access, Object, ObjectKind, Type, TypeId};

/// A call whose arguments, from token `start` up to `end`, have been read ahead of the cursor.
#[derive(Clone)]
pub struct EarlyCall {
    call: ExprId,
    start: usize,
    end: usize,
}

impl Checker<'_> {
    pub(super) fn postfix_operators(&mut self, mut expr: ExprId, start: Span) -> Checked<ExprId> {
        for count in 0.. {
            let operator = self.cursor.token.kind;
            expr = match operator {
                Dot => self.member(expr, start)?,
                LeftBracket => {
                    let index = self.bracketed_index()?;
                    self.subscript(expr, index, self.cursor.span_from(start))?
                }
                PlusPlus | MinusMinus => {
                    self.cursor.advance();
                    self.step(operator, expr, true, self.cursor.span_from(start))?
                }
                LeftParen
                    if let Some(early) = self
                        .early_call
                        .take_if(|early| early.start == self.cursor.position()) =>
                {
                    if early.call != expr {
                        return fail!(
                            self,
                            self.span_of(early.call),
                            "a function is not a value; call it"
                        );
                    }
                    self.cursor.seek(early.end);
                    expr
                }
                LeftParen => {
                    let args = self.arguments()?;
                    self.call_operator("()", expr, &args, self.cursor.span_from(start))?
                }
                _ => break,
            };
            if count > 1 {
                self.lengthen_chain(1)?;
            }
        }
        Ok(expr)
    }

    /// `[index]`, or `.operator[](index)`.
    pub(super) fn bracketed_index(&mut self) -> Checked<ExprId> {
        if self.cursor.at(Dot) && self.cursor.ahead(1).symbol == sym::OPERATOR {
            self.cursor.advance();
            self.subscript_name()?;
            return self.sole_argument();
        }
        self.expect(LeftBracket)?;
        let index = self.in_angles(false, Self::expression)?;
        self.expect(RightBracket)?;
        Ok(index)
    }

    /// `operator[]`, the only operator that a built-in object has by name.
    fn subscript_name(&mut self) -> Checked<()> {
        let start = self.cursor;
        let name = self.unqualified_name()?;
        if start.ahead(1).kind != LeftBracket {
            return fail!(
                self,
                self.cursor.span_from(start.span()),
                "a built-in object has no '{}'",
                self.text(name)
            );
        }
        Ok(())
    }

    fn sole_argument(&mut self) -> Checked<ExprId> {
        self.expect(LeftParen)?;
        let argument = self.in_angles(false, Self::assignment_expression)?;
        self.expect(RightParen)?;
        Ok(argument)
    }

    /// How many `)` stand between a function's name and its arguments, as in `(f)(x)`. Nothing if
    /// none follow.
    fn parentheses_before_arguments(&self) -> Option<usize> {
        let count = (0..)
            .take_while(|&distance| self.cursor.ahead(distance).kind == RightParen)
            .count();
        (self.cursor.ahead(count).kind == LeftParen).then_some(count)
    }

    /// Runs `call` at the arguments, which are `parentheses` tokens ahead. A function is no value
    /// that the parentheses could yield, so they yield the call, and its arguments are skipped when
    /// their turn comes.
    #[inline]
    fn call_past(
        &mut self,
        parentheses: usize,
        call: impl FnOnce(&mut Self) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        if parentheses == 0 {
            return call(self);
        }
        let resume = self.cursor;
        let start = resume.position() + parentheses;
        self.cursor.seek(start);
        let call = call(self)?;
        self.early_call = Some(EarlyCall {
            call,
            start,
            end: self.cursor.position(),
        });
        self.rewind(resume);
        Ok(call)
    }

    pub(super) fn arguments(&mut self) -> Checked<Args> {
        self.expect(LeftParen)?;
        let mut args = Args::new();
        if !self.cursor.at(RightParen) {
            loop {
                args.push(self.in_angles(false, Self::assignment_expression)?);
                if !self.cursor.eat(Comma) {
                    break;
                }
            }
        }
        self.expect(RightParen)?;
        Ok(args)
    }

    #[inline]
    fn optional_template_arguments(&mut self) -> Checked<(Option<TemplateArgs>, Modifiers)> {
        if !self.cursor.at(Less) {
            return Ok((None, Modifiers::empty()));
        }
        let (args, modifiers) = self.template_arguments()?;
        Ok((Some(args), modifiers))
    }

    pub(super) fn named_call(&mut self, name: Name, object: Option<ExprId>) -> Checked<ExprId> {
        let written = self.cursor.previous().span();
        let (template_args, template_modifiers) = self.optional_template_arguments()?;
        let Some(parentheses) = self.parentheses_before_arguments() else {
            return fail!(
                self,
                name.span,
                "the function '{}' is not a value; call it",
                self.text(name.symbol)
            );
        };
        let call = self.call_past(parentheses, |this| {
            let args = this.arguments()?;
            let span = this.cursor.span_from(name.span);
            let call = Call {
                name: name.symbol,
                span,
                object,
                template_args: template_args.as_deref(),
                template_modifiers,
                args: &args,
            };
            // Parentheses, like a qualifier, keep to the functions that the name itself finds.
            let is_plain = name.qualifier.is_none() && object.is_none() && parentheses == 0;
            let binding = if is_plain {
                this.add_associated(name.binding, call)
            } else {
                name.binding
            };
            match binding {
                Some(Binding::Functions(overloads)) => {
                    if let Some(intrinsic) = this.overloads[overloads].intrinsic
                        && is_plain
                        && call.template_args.is_none()
                        && this.suits_intrinsic(intrinsic, &args)
                    {
                        this.call_intrinsic(intrinsic, call)
                    } else {
                        this.call(overloads, call)
                    }
                }
                Some(Binding::Intrinsic(intrinsic)) => this.call_intrinsic(intrinsic, call),
                _ => this.unknown(name, "function"),
            }
        })?;
        self.note_callee(written, call);
        Ok(call)
    }

    /// A dot and what follows it.
    fn member(&mut self, whole: ExprId, start: Span) -> Checked<ExprId> {
        self.cursor.advance();
        let whole = self.contents(whole);
        let ty = self.type_of(whole);
        if let Type::Struct(id) = self.get(ty) {
            let scope = self.struct_infos[id].scope;
            let mut name = self.name_from(Some(scope))?;
            name.qualifier = name.qualifier.or(Some(scope));
            let member = self.named_expression(name, Some(whole))?;
            self.program.exprs[member].span = self.cursor.span_from(start);
            return Ok(member);
        }
        if self.cursor.token.symbol == sym::OPERATOR && self.types().object(ty).is_some() {
            self.subscript_name()?;
            return self.call_past(self.parentheses_before_arguments().unwrap_or(0), |this| {
                let index = this.sole_argument()?;
                this.subscript(whole, index, this.cursor.span_from(start))
            });
        }
        self.cursor.eat_word(sym::TEMPLATE);
        let token = self.identifier()?;
        self.note_member(token, ty);
        let name = token.symbol;
        let span = self.cursor.span_from(start);
        match self.get(ty) {
            Type::Numeric(numeric) => {
                let swizzle = self.swizzle(whole, numeric, name, span)?;
                self.note_swizzle(token.span(), swizzle);
                Ok(swizzle)
            }
            Type::Array(_, len) if name == sym::LENGTH && len != 0 => {
                match self.dialect.language_version {
                    2016 => Ok(self.add(ExprKind::Literal(len.into()), TypeId::UINT, span)),
                    _ => fail!(self, span, "an array has 'Length' only in HLSL 2016"),
                }
            }
            Type::Object(object) => {
                let member = self.object_member(whole, object, name, start)?;
                self.note_callee(token.span(), member);
                Ok(member)
            }
            _ => {
                self.concretize(whole)?;
                fail!(self, span, "'{}' has no members", self.type_name(ty))
            }
        }
    }

    /// What follows `whole.name`, which starts at `start`, for a built-in object.
    fn object_member(
        &mut self,
        whole: ExprId,
        object: Object,
        name: Symbol,
        start: Span,
    ) -> Checked<ExprId> {
        let span = self.cursor.span_from(start);
        match (object.kind, name) {
            (ObjectKind::InputPatch | ObjectKind::OutputPatch, sym::LENGTH) => {
                Ok(self.add(ExprKind::Literal(object.count.into()), TypeId::UINT, span))
            }
            (ObjectKind::Texture(dimension, access), sym::MIPS | sym::SAMPLE)
                if dimension.is_multisampled() == (name == sym::SAMPLE)
                    && (access == Access::Read || name == sym::SAMPLE) =>
            {
                let level = self.bracketed_index()?;
                let index = self.bracketed_index()?;
                self.resource_element(whole, index, Some(level), self.cursor.span_from(start))
            }
            _ if self.cursor.at(Less) || self.parentheses_before_arguments().is_some() => {
                let (template_args, template_modifiers) = self.optional_template_arguments()?;
                self.call_past(self.parentheses_before_arguments().unwrap_or(0), |this| {
                    let args = this.arguments()?;
                    let span = this.cursor.span_from(start);
                    let call = Call {
                        name,
                        span,
                        object: None,
                        template_args: template_args.as_deref(),
                        template_modifiers,
                        args: &args,
                    };
                    this.call_method(whole, object, call)
                })
            }
            _ => self.no_such_method(whole, object, name, span),
        }
    }
}
