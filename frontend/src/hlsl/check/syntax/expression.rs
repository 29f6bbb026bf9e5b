//! Expressions.

use midend::source::Span;

use super::{Name, Specifier};
use crate::hlsl::check::call::Call;
use crate::hlsl::check::report::{Limit, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::template::TemplateArgs;
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::{self, *};
use crate::hlsl::tree::{BinaryOp, ExprId, ExprKind, Modifiers, Storage};
use crate::hlsl::types::{Access, ObjectKind, Scalar, Transient, Type, TypeId};

/// How tightly a binary operator binds, and what it is unless it is `&&` or `||`.
#[inline]
fn binary_operator(kind: TokenKind) -> Option<(u8, Option<BinaryOp>)> {
    let (level, op) = match kind {
        PipePipe => return Some((1, None)),
        AmpAmp => return Some((2, None)),
        Pipe => (3, BinaryOp::Or),
        Caret => (4, BinaryOp::Xor),
        Amp => (5, BinaryOp::And),
        EqualEqual => (6, BinaryOp::Eq),
        BangEqual => (6, BinaryOp::Ne),
        Less => (7, BinaryOp::Lt),
        LessEqual => (7, BinaryOp::Le),
        Greater => (7, BinaryOp::Gt),
        GreaterEqual => (7, BinaryOp::Ge),
        LessLess => (8, BinaryOp::Shl),
        GreaterGreater => (8, BinaryOp::Shr),
        Plus => (9, BinaryOp::Add),
        Minus => (9, BinaryOp::Sub),
        Star => (10, BinaryOp::Mul),
        Slash => (10, BinaryOp::Div),
        Percent => (10, BinaryOp::Rem),
        _ => return None,
    };
    Some((level, Some(op)))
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

impl Checker<'_> {
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let mut expr = self.assignment_expression()?;
        while self.cursor.eat(Comma) {
            self.lengthen_chain(1)?;
            let next = self.assignment_expression()?;
            expr = self.comma(expr, next)?;
        }
        Ok(expr)
    }

    /// A chain such as `a + b + c` is read by a loop but makes a deep tree, which later walks recurse on.
    #[inline]
    pub(in crate::hlsl::check) fn lengthen_chain(&mut self, links: u32) -> Checked<()> {
        self.chained += links;
        if self.chained > Limit::CHAIN.most { self.exceed(Limit::CHAIN, self.cursor.span()) } else { Ok(()) }
    }

    pub(in crate::hlsl::check) fn assignment_expression(&mut self) -> Checked<ExprId> {
        self.nested(|this| {
            let left = this.binary_expression(1)?;
            let operator = this.cursor.token.kind;
            if this.cursor.eat(Question) {
                let then = this.guarded(|this| this.in_angles(false, Self::expression))?;
                this.expect(Colon)?;
                let otherwise = this.guarded(Self::assignment_expression)?;
                return this.conditional(left, then, otherwise);
            }
            if this.cursor.eat(Equal) {
                let value = this.assignment_expression()?;
                return this.assign(left, value);
            }
            let Some(op) = update_operator(operator) else { return Ok(left) };
            this.cursor.advance();
            let value = this.assignment_expression()?;
            this.update(op, operator, left, value)
        })
    }

    /// Parses an operand that a constant may rule out, where a bad index is no error yet.
    fn guarded(&mut self, parse: impl FnOnce(&mut Self) -> Checked<ExprId>) -> Checked<ExprId> {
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
        let operand = self.guarded(parse)?;
        self.calls.truncate(calls);
        Ok(operand)
    }

    fn binary_expression(&mut self, loosest: u8) -> Checked<ExprId> {
        let mut left = self.unary_expression()?;
        let mut is_chain = false;
        loop {
            let operator = self.cursor.token.kind;
            let Some((level, op)) = binary_operator(operator).filter(|&(level, _)| level >= loosest) else {
                return Ok(left);
            };
            if self.context.is_in_angles && matches!(operator, Greater | GreaterGreater) {
                return Ok(left);
            }
            if std::mem::replace(&mut is_chain, true) {
                self.lengthen_chain(1)?;
            }
            self.cursor.advance();
            left = match op {
                Some(op) => {
                    let right = self.binary_expression(level + 1)?;
                    self.binary(op, operator, left, right)?
                }
                None => {
                    let right = self.guarded(|this| this.binary_expression(level + 1))?;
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
                if let Some(ty) = self.parenthesised_type()? {
                    let operand = self.nested(Self::unary_expression)?;
                    return self.cast(operand, ty, self.cursor.span_from(token.span()));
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
                    _ if self.program.types.struct_id(self.type_of(operand)).is_some() => {
                        self.call_operator(token.kind.text(), operand, &[], span)
                    }
                    _ => self.unary(token.kind, operand, span),
                };
            }
            Amp | Star => return fail!(self, token.span(), "HLSL has no pointers"),
            LeftBrace => return fail!(self, token.span(), "a list in braces can only initialise a variable"),
            _ => return self.expected("an expression"),
        };
        self.postfix_operators(primary, token.span())
    }

    /// Reads `(type)` if that is what the cursor is at.
    #[inline]
    fn parenthesised_type(&mut self) -> Checked<Option<TypeId>> {
        let start = self.cursor;
        self.cursor.advance();
        match self.try_specifier()? {
            Some(Specifier { ty, .. }) if !self.cursor.at(LeftParen) => {
                let ty = self.dimensions(ty)?;
                self.expect(RightParen).map(|()| Some(ty))
            }
            _ => self.backtrack(start).map(|()| None),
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

    fn bracketed_index(&mut self) -> Checked<ExprId> {
        self.expect(LeftBracket)?;
        let index = self.in_angles(false, Self::expression)?;
        self.expect(RightBracket).map(|()| index)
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
        self.expect(RightParen).map(|()| args)
    }

    fn word_expression(&mut self) -> Checked<ExprId> {
        let (word, span) = (self.cursor.token.symbol, self.cursor.span());
        match word {
            sym::TRUE | sym::FALSE => {
                self.cursor.advance();
                Ok(self.add(ExprKind::Literal((word == sym::TRUE).into()), TypeId::BOOL, span))
            }
            sym::THIS => {
                self.cursor.advance();
                self.this(span).map_or_else(
                    || fail!(self, span, "'this' exists only in a method that is not static"),
                    Ok,
                )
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
        let (span, text) = (name.span, name.symbol);
        match name.binding {
            Some(Binding::Var(var)) => {
                if self.program[var].storage == Storage::Static && self.program[var].init.is_none() {
                    self.define_static_member(var)?;
                }
                Ok(self.add(ExprKind::Var(var), self.program[var].ty, span))
            }
            Some(Binding::Constant(ty, bits)) => Ok(self.add(ExprKind::Literal(bits), ty, span)),
            Some(Binding::Field(owner, index)) => match object.or_else(|| self.this(span)) {
                Some(object) => self.field(object, owner, index, span),
                None => fail!(self, span, "'{}' is a field and needs an object", self.text(text)),
            },
            Some(Binding::Type(ty, _)) if object.is_none() && self.cursor.at(LeftParen) => {
                self.constructor(ty, span)
            }
            Some(Binding::Heap { sampler }) => {
                let index = self.bracketed_index()?;
                let index = self.convert(index, TypeId::UINT)?;
                let ty = self.program.types.intern(Type::Transient(Transient::HeapElement { sampler }));
                Ok(self.add(
                    ExprKind::Heap { index, globally_coherent: false },
                    ty,
                    self.cursor.span_from(span),
                ))
            }
            Some(Binding::Functions(_) | Binding::Intrinsic(_)) => self.named_call(name, object),
            None if name.qualifier.is_none() && self.cursor.at(LeftParen) => self.named_call(name, object),
            Some(_) => self.unknown(name, "value"),
            None => self.unknown(name, "name"),
        }
    }

    #[inline]
    fn optional_template_arguments(&mut self) -> Checked<(Option<TemplateArgs>, Modifiers)> {
        if !self.cursor.at(Less) {
            return Ok((None, Modifiers::empty()));
        }
        self.template_arguments().map(|(args, modifiers)| (Some(args), modifiers))
    }

    fn named_call(&mut self, name: Name, object: Option<ExprId>) -> Checked<ExprId> {
        let (template_args, template_modifiers) = self.optional_template_arguments()?;
        if !self.cursor.at(LeftParen) {
            return fail!(
                self,
                name.span,
                "the function '{}' is not a value; call it",
                self.text(name.symbol)
            );
        }
        let args = self.arguments()?;
        let span = self.cursor.span_from(name.span);
        let call = Call {
            name: name.symbol,
            span,
            object,
            template_args: template_args.as_deref(),
            template_modifiers,
            args: &args,
        };
        let is_plain = name.qualifier.is_none() && object.is_none();
        match if is_plain { self.add_associated(name.binding, call) } else { name.binding } {
            Some(Binding::Functions(overloads)) => {
                let intrinsic = self.overloads[overloads]
                    .intrinsic
                    .filter(|_| name.qualifier.is_none() && call.template_args.is_none());
                match intrinsic.filter(|&intrinsic| self.suits_intrinsic(intrinsic, &args)) {
                    Some(intrinsic) => self.call_intrinsic(intrinsic, call),
                    None => self.call(overloads, call),
                }
            }
            Some(Binding::Intrinsic(intrinsic)) => self.call_intrinsic(intrinsic, call),
            _ => self.unknown(name, "function"),
        }
    }

    /// `type(arguments)`.
    fn constructor(&mut self, ty: TypeId, start: Span) -> Checked<ExprId> {
        let mut args = self.arguments()?;
        let span = self.cursor.span_from(start);
        let types = &self.program.types;
        match *args {
            [] if types.object(ty).is_some_and(|object| object.kind == ObjectKind::RayQuery) => {
                self.temporary(ty, span)
            }
            [] => fail!(self, span, "'{}' needs a value; to make zeros, cast 0 to it", self.type_name(ty)),
            [only] if ty.as_numeric().is_none() => self.cast(only, ty, span),
            [only]
                if types.leaves(self.type_of(only)) == 1
                    && (types.leaves(ty) == 1 || self.context.is_instance) =>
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
            let scope = self.records[id].scope;
            let mut name = self.name_from(Some(scope))?;
            name.qualifier = name.qualifier.or(Some(scope));
            let member = self.named_expression(name, Some(whole))?;
            self.program.exprs[member].span = self.cursor.span_from(start);
            return Ok(member);
        }
        self.cursor.eat_word(sym::TEMPLATE);
        let name = self.identifier()?.symbol;
        let span = self.cursor.span_from(start);
        match self.get(ty) {
            Type::Numeric(numeric) => self.swizzle(whole, numeric, name, span),
            Type::Array(_, len) if name == sym::LENGTH && len != 0 => match self.options.language_version {
                2016 => Ok(self.add(ExprKind::Literal(len.into()), TypeId::UINT, span)),
                _ => fail!(self, span, "an array has 'Length' only in HLSL 2016"),
            },
            Type::Object(object) => match (object.kind, name) {
                (ObjectKind::InputPatch | ObjectKind::OutputPatch, sym::LENGTH) => {
                    Ok(self.add(ExprKind::Literal(object.count.into()), TypeId::UINT, span))
                }
                (ObjectKind::Texture(dimension, access), sym::MIPS | sym::SAMPLE)
                    if dimension.is_multisampled() == (name == sym::SAMPLE)
                        && (access == Access::Read || name == sym::SAMPLE) =>
                {
                    let (level, index) = (self.bracketed_index()?, self.bracketed_index()?);
                    self.resource_element(whole, index, Some(level), self.cursor.span_from(start))
                }
                _ if matches!(self.cursor.token.kind, Less | LeftParen) => {
                    let (template_args, template_modifiers) = self.optional_template_arguments()?;
                    let args = self.arguments()?;
                    let span = self.cursor.span_from(start);
                    let call = Call {
                        name,
                        span,
                        object: None,
                        template_args: template_args.as_deref(),
                        template_modifiers,
                        args: &args,
                    };
                    self.call_method(whole, object, call)
                }
                _ => self.no_such_method(whole, object, name, span),
            },
            _ => {
                self.settle(whole).and_then(|_| fail!(self, span, "'{}' has no members", self.type_name(ty)))
            }
        }
    }

    fn size_expression(&mut self) -> Checked<ExprId> {
        let start = self.cursor.advance().span();
        let written = if self.cursor.at(LeftParen) { self.parenthesised_type()? } else { None };
        let ty = match written {
            Some(ty) => ty,
            None => {
                let operand = self.unevaluated(|this| this.nested(Self::unary_expression))?;
                if let ExprKind::Field(whole, index) = self.program[operand].kind
                    && let Some(id) = self.program.types.struct_id(self.type_of(whole))
                    && self.program.types[id].fields[index as usize].bit_width.is_some()
                {
                    return fail!(self, self.span_of(operand), "a bit-field has no size in bytes");
                }
                self.type_of(operand)
            }
        };
        let span = self.cursor.span_from(start);
        self.complete(ty, span)?;
        match self.natural_layout(ty) {
            Some((size, _)) => Ok(self.add(ExprKind::Literal(size), TypeId::scalar(Scalar::Uint), span)),
            None => fail!(self, span, "'{}' has no size", self.type_name(ty)),
        }
    }
}
