//! Expressions.

use midend::source::Span;

use super::{Name, Specifier};
use crate::hlsl::check::call::Call;
use crate::hlsl::check::report::{Limit, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::template::TemplateArgs;
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::{self, *};
use crate::hlsl::tree::{BinaryOp, ExprId, ExprKind, Modifiers, Storage};
use crate::hlsl::types::{Access, Object, ObjectKind, Transient, Type, TypeId};

/// An operator between two operands.
struct Infix {
    /// The higher, the more tightly it binds.
    precedence: u8,
    /// None for `&&` and `||`.
    op: Option<BinaryOp>,
}

#[inline]
fn binary_operator(kind: TokenKind) -> Option<Infix> {
    let (precedence, op) = match kind {
        PipePipe => (1, None),
        AmpAmp => (2, None),
        Pipe => (3, Some(BinaryOp::Or)),
        Caret => (4, Some(BinaryOp::Xor)),
        Amp => (5, Some(BinaryOp::And)),
        EqualEqual => (6, Some(BinaryOp::Eq)),
        BangEqual => (6, Some(BinaryOp::Ne)),
        Less => (7, Some(BinaryOp::Lt)),
        LessEqual => (7, Some(BinaryOp::Le)),
        Greater => (7, Some(BinaryOp::Gt)),
        GreaterEqual => (7, Some(BinaryOp::Ge)),
        LessLess => (8, Some(BinaryOp::Shl)),
        GreaterGreater => (8, Some(BinaryOp::Shr)),
        Plus => (9, Some(BinaryOp::Add)),
        Minus => (9, Some(BinaryOp::Sub)),
        Star => (10, Some(BinaryOp::Mul)),
        Slash => (10, Some(BinaryOp::Div)),
        Percent => (10, Some(BinaryOp::Rem)),
        _ => return None,
    };
    Some(Infix { precedence, op })
}

#[inline]
fn update_operator(kind: TokenKind) -> Option<BinaryOp> {
    Some(match kind {
        PlusEqual => BinaryOp::Add,
        MinusEqual => BinaryOp::Sub,
        StarEqual => BinaryOp::Mul,
        SlashEqual => BinaryOp::Div,
        PercentEqual => BinaryOp::Rem,
        AmpEqual => BinaryOp::And,
        PipeEqual => BinaryOp::Or,
        CaretEqual => BinaryOp::Xor,
        LessLessEqual => BinaryOp::Shl,
        GreaterGreaterEqual => BinaryOp::Shr,
        _ => return None,
    })
}

/// A call whose arguments, from token `start` up to `end`, have been read ahead of the cursor.
pub struct EarlyCall {
    call: ExprId,
    start: usize,
    end: usize,
}

impl Checker<'_> {
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let mut expr = self.assignment_expression()?;
        while self.cursor.eat(Comma) {
            self.lengthen_chain(1)?;
            let next = self.assignment_expression()?;
            let span = self.span_of(expr).to(self.span_of(next));
            expr = match self.own_operator(",", expr) {
                Some(_) => self.call_operator(",", expr, &[next], span)?,
                None => self.comma(expr, next)?,
            };
        }
        Ok(expr)
    }

    /// A chain such as `a + b + c` is read by a loop but makes a deep tree, which later walks
    /// recurse on.
    #[inline]
    pub(in crate::hlsl::check) fn lengthen_chain(&mut self, links: u32) -> Checked<()> {
        self.chained += links;
        if self.chained > Limit::CHAIN.most {
            self.exceed(Limit::CHAIN, self.cursor.span())
        } else {
            Ok(())
        }
    }

    pub(in crate::hlsl::check) fn assignment_expression(&mut self) -> Checked<ExprId> {
        self.nested(|this| {
            let left = this.binary_expression(1)?;
            let operator = this.cursor.token.kind;
            if this.cursor.eat(Question) {
                let then =
                    this.perhaps_unevaluated(|this| this.in_angles(false, Self::expression))?;
                this.expect(Colon)?;
                let otherwise = this.perhaps_unevaluated(Self::assignment_expression)?;
                return this.conditional(left, then, otherwise);
            }
            if this.cursor.eat(Equal) {
                let value = this.assignment_expression()?;
                return this.assign(left, value);
            }
            let Some(op) = update_operator(operator) else {
                return Ok(left);
            };
            this.cursor.advance();
            let value = this.assignment_expression()?;
            this.update(op, operator, left, value)
        })
    }

    /// Parses an operand that a constant may rule out, where a bad index is no error yet.
    fn perhaps_unevaluated(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        let was_reachable = std::mem::take(&mut self.context.flow.is_reachable);
        let operand = parse(self);
        self.context.flow.is_reachable = was_reachable;
        operand
    }

    /// An operand that never runs.
    pub(super) fn unevaluated(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        let calls = self.calls.len();
        let operand = self.perhaps_unevaluated(parse)?;
        self.calls.truncate(calls);
        Ok(operand)
    }

    fn binary_expression(&mut self, loosest: u8) -> Checked<ExprId> {
        let mut left = self.unary_expression()?;
        let mut is_chain = false;
        loop {
            let operator = self.cursor.token.kind;
            let Some(Infix { precedence, op }) = binary_operator(operator) else {
                return Ok(left);
            };
            let closes_list =
                self.context.is_in_angles && matches!(operator, Greater | GreaterGreater);
            if precedence < loosest || closes_list {
                return Ok(left);
            }
            if is_chain {
                self.lengthen_chain(1)?;
            }
            is_chain = true;
            self.cursor.advance();
            left = match op {
                Some(op) => {
                    let right = self.binary_expression(precedence + 1)?;
                    self.binary(op, operator, left, right)?
                }
                None => {
                    let right =
                        self.perhaps_unevaluated(|this| this.binary_expression(precedence + 1))?;
                    self.logical(operator, left, right)?
                }
            };
        }
    }

    fn unary_expression(&mut self) -> Checked<ExprId> {
        let token = self.cursor.token;
        let primary = match token.kind {
            Identifier | ColonColon => self.word_expression()?,
            Number => self.number()?,
            Character => self.character()?,
            String => self.string(),
            LeftParen => {
                if let Some(to) = self.parenthesised_type()? {
                    let operand = self.nested(Self::unary_expression)?;
                    let cast = self.cast(operand, to.ty, self.cursor.span_from(token.span()))?;
                    self.note_cast_orientation(cast, to);
                    return Ok(cast);
                }
                self.cursor.advance();
                let inner = self.in_angles(false, Self::expression)?;
                self.expect(RightParen)?;
                inner
            }
            Plus | Minus | Tilde | Bang | PlusPlus | MinusMinus => {
                self.cursor.advance();
                let operand = self.nested(Self::unary_expression)?;
                let span = self.cursor.span_from(token.span());
                return match token.kind {
                    PlusPlus | MinusMinus => self.step(token.kind, operand, false, span),
                    _ if self.types().struct_id(self.type_of(operand)).is_some() => {
                        self.call_operator(token.kind.text(), operand, &[], span)
                    }
                    _ => self.unary(token.kind, operand, span),
                };
            }
            Amp | Star => return fail!(self, token.span(), "HLSL has no pointers"),
            LeftBrace => {
                return fail!(
                    self,
                    token.span(),
                    "a list in braces can only initialise a variable"
                );
            }
            _ => return self.expected("an expression"),
        };
        self.postfix_operators(primary, token.span())
    }

    /// Reads `(type)` if that is what the cursor is at.
    #[inline]
    fn parenthesised_type(&mut self) -> Checked<Option<Specifier>> {
        let start = self.cursor;
        self.cursor.advance();
        match self.try_specifier()? {
            Some(specifier) if !self.cursor.at(LeftParen) => {
                let ty = self.dimensions(specifier.ty)?;
                self.expect(RightParen)?;
                Ok(Some(Specifier { ty, ..specifier }))
            }
            _ => {
                self.backtrack(start)?;
                Ok(None)
            }
        }
    }

    fn postfix_operators(&mut self, mut expr: ExprId, start: Span) -> Checked<ExprId> {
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
    fn bracketed_index(&mut self) -> Checked<ExprId> {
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

    fn word_expression(&mut self) -> Checked<ExprId> {
        let word = self.cursor.token.symbol;
        let span = self.cursor.span();
        match word {
            sym::TRUE | sym::FALSE => {
                self.cursor.advance();
                Ok(self.add(
                    ExprKind::Literal((word == sym::TRUE).into()),
                    TypeId::BOOL,
                    span,
                ))
            }
            sym::THIS => {
                self.cursor.advance();
                match self.this(span) {
                    Some(this) => Ok(this),
                    None => fail!(
                        self,
                        span,
                        "'this' exists only in a method that is not static"
                    ),
                }
            }
            sym::SIZEOF => self.size_expression(),
            sym::UNSIGNED | sym::TYPENAME | sym::DECLTYPE => {
                let ty = self.specifier()?.ty;
                self.constructor(ty, span)
            }
            _ if word.is_reserved() && word != sym::OPERATOR => self.expected("an expression"),
            _ => {
                let name = self.name()?;
                self.named_expression(name, None)
            }
        }
    }

    /// What a name yields, on its own or as a member of `object`.
    #[inline]
    fn named_expression(&mut self, name: Name, object: Option<ExprId>) -> Checked<ExprId> {
        let span = name.span;
        let text = name.symbol;
        match name.binding {
            Some(Binding::Var(var)) => {
                if self.program[var].storage == Storage::Static && self.program[var].init.is_none()
                {
                    self.define_static_member(var)?;
                }
                Ok(self.add(ExprKind::Var(var), self.program[var].ty, span))
            }
            Some(Binding::Constant(ty, bits)) => Ok(self.add(ExprKind::Literal(bits), ty, span)),
            Some(Binding::Field(owner, index)) => match object.or_else(|| self.this(span)) {
                Some(object) => self.field(object, owner, index, span),
                None => fail!(
                    self,
                    span,
                    "'{}' is a field and needs an object",
                    self.text(text)
                ),
            },
            Some(Binding::Type(ty, modifiers)) if object.is_none() && self.cursor.at(LeftParen) => {
                let made = self.constructor(ty, span)?;
                self.note_orientation(made, modifiers);
                Ok(made)
            }
            Some(Binding::Heap { sampler }) => {
                let index = self.bracketed_index()?;
                let index = self.convert(index, TypeId::UINT)?;
                let ty = self
                    .program
                    .types
                    .intern(Type::Transient(Transient::HeapElement { sampler }));
                let kind = ExprKind::Heap {
                    index,
                    globally_coherent: false,
                };
                Ok(self.add(kind, ty, self.cursor.span_from(span)))
            }
            Some(Binding::Functions(_) | Binding::Intrinsic(_)) => self.named_call(name, object),
            None if name.qualifier.is_none() && self.cursor.at(LeftParen) => {
                self.named_call(name, object)
            }
            Some(_) => self.unknown(name, "value"),
            None => self.unknown(name, "name"),
        }
    }

    #[inline]
    fn optional_template_arguments(&mut self) -> Checked<(Option<TemplateArgs>, Modifiers)> {
        if !self.cursor.at(Less) {
            return Ok((None, Modifiers::empty()));
        }
        let (args, modifiers) = self.template_arguments()?;
        Ok((Some(args), modifiers))
    }

    fn named_call(&mut self, name: Name, object: Option<ExprId>) -> Checked<ExprId> {
        let (template_args, template_modifiers) = self.optional_template_arguments()?;
        let Some(parentheses) = self.parentheses_before_arguments() else {
            return fail!(
                self,
                name.span,
                "the function '{}' is not a value; call it",
                self.text(name.symbol)
            );
        };
        self.call_past(parentheses, |this| {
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
        })
    }

    /// `type(arguments)`.
    fn constructor(&mut self, ty: TypeId, start: Span) -> Checked<ExprId> {
        let mut args = self.arguments()?;
        let span = self.cursor.span_from(start);
        let types = &self.program.types;
        match *args {
            [] if types
                .object(ty)
                .is_some_and(|object| object.kind == ObjectKind::RayQuery) =>
            {
                self.temporary(ty, span)
            }
            [] => fail!(
                self,
                span,
                "'{}' needs a value; to make zeros, cast 0 to it",
                self.type_name(ty)
            ),
            [only] if ty.as_numeric().is_none() => self.cast(only, ty, span),
            [only]
                if types.leaves(self.type_of(only)) == 1
                    && (types.leaves(ty) == 1 || self.context.is_instance()) =>
            {
                self.cast(only, ty, span)
            }
            _ if ty.as_numeric().is_none() => {
                fail!(
                    self,
                    span,
                    "'{}' has no constructor; initialise a variable with braces",
                    self.type_name(ty)
                )
            }
            _ => self.construct(ty, &mut args, span),
        }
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
        let name = self.identifier()?.symbol;
        let span = self.cursor.span_from(start);
        match self.get(ty) {
            Type::Numeric(numeric) => self.swizzle(whole, numeric, name, span),
            Type::Array(_, len) if name == sym::LENGTH && len != 0 => {
                match self.options.language_version {
                    2016 => Ok(self.add(ExprKind::Literal(len.into()), TypeId::UINT, span)),
                    _ => fail!(self, span, "an array has 'Length' only in HLSL 2016"),
                }
            }
            Type::Object(object) => self.object_member(whole, object, name, start),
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

    fn size_expression(&mut self) -> Checked<ExprId> {
        let start = self.cursor.advance().span();
        let written = if self.cursor.at(LeftParen) {
            self.parenthesised_type()?
        } else {
            None
        };
        let ty = match written {
            Some(specifier) => specifier.ty,
            None => {
                let operand = self.unevaluated(|this| this.nested(Self::unary_expression))?;
                if let ExprKind::Field(whole, index) = self.program[operand].kind
                    && let Some(field) = self.types().field(self.type_of(whole), index)
                    && field.bit_width.is_some()
                {
                    return fail!(
                        self,
                        self.span_of(operand),
                        "a bit-field has no size in bytes"
                    );
                }
                self.type_of(operand)
            }
        };
        let span = self.cursor.span_from(start);
        self.complete(ty, span)?;
        match self.types().size_of(ty) {
            Some(size) => Ok(self.add(ExprKind::Literal(size), TypeId::UINT, span)),
            None => fail!(self, span, "'{}' has no size", self.type_name(ty)),
        }
    }
}
