//! Expressions, down to their operands. What follows an operand is in [`super::postfix`].

use midend::interface::ResourceFlags;
use midend::source::Span;

use super::{Name, Specifier};
use crate::hlsl::check::report::{Limit, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::{self, *};
use crate::hlsl::tree::{BinaryOp, ExprId, ExprKind, Storage};
use crate::hlsl::types::{ObjectKind, Transient, Type, TypeId};

/// An operator between two operands.
struct Infix {
    /// The higher, the more tightly it binds.
    precedence: u8,
    /// None for `&&` and `||`.
    op: Option<BinaryOp>,
}

/// An expression of binary operators.
#[derive(Clone, Copy)]
struct Chain {
    expr: ExprId,
    /// The operator that applies last, unless parentheses hide it.
    outermost: Option<BinaryOp>,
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
            let Chain {
                expr: left,
                outermost,
            } = this.binary_expression(1)?;
            let operator = this.cursor.token.kind;
            if this.cursor.eat(Question) {
                this.lint_choice(left, outermost);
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
    fn perhaps_unevaluated<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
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

    fn binary_expression(&mut self, loosest: u8) -> Checked<Chain> {
        let mut left = Chain {
            expr: self.unary_expression()?,
            outermost: None,
        };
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
            let span = self.cursor.advance().span();
            let expr = match op {
                Some(op) => {
                    let right = self.binary_expression(precedence + 1)?;
                    if left.outermost.or(right.outermost).is_some() {
                        self.lint_precedence(op, [left.outermost, right.outermost], span);
                    }
                    self.binary(op, operator, left.expr, right.expr)?
                }
                None => {
                    let right =
                        self.perhaps_unevaluated(|this| this.binary_expression(precedence + 1))?;
                    self.logical(operator, left.expr, right.expr)?
                }
            };
            left = Chain {
                expr,
                outermost: op,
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
                    self.lint_initial_value(operand);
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
    pub(super) fn named_expression(
        &mut self,
        name: Name,
        object: Option<ExprId>,
    ) -> Checked<ExprId> {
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
                    coherence: ResourceFlags::empty(),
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

    /// `type(arguments)`.
    fn constructor(&mut self, ty: TypeId, start: Span) -> Checked<ExprId> {
        let mut args = self.arguments()?;
        let span = self.cursor.span_from(start);
        let types = &self.program.types;
        match *args {
            [] if types.object(ty).is_some_and(|object| {
                matches!(object.kind, ObjectKind::RayQuery | ObjectKind::HitObject)
            }) =>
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
