//! The typing of operators.

use midend::source::Span;

use super::constant::{fold_binary, fold_unary};
use super::convert::{common_scalar, common_shape};
use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::hlsl::types::{Numeric, Scalar, Shape, Transient, Type, TypeId};

/// What tests a condition, as its error speaks of it.
#[derive(Clone, Copy)]
pub enum Tester {
    /// A statement or a function.
    Named(&'static str),
    Conditional,
    And,
    Or,
}

impl Tester {
    fn name(self) -> &'static str {
        match self {
            Self::Named(name) => name,
            Self::Conditional => "?:",
            Self::And => "&&",
            Self::Or => "||",
        }
    }

    fn advice_for_vectors(self) -> &'static str {
        match self {
            Self::Named(_) => "; use 'any' or 'all'",
            Self::Conditional => "; use 'select' to choose by component",
            Self::And => "; use 'and' to combine by component",
            Self::Or => "; use 'or' to combine by component",
        }
    }
}

impl Checker<'_> {
    #[inline]
    fn operand(&mut self, expr: ExprId, operator: TokenKind) -> Checked<Numeric> {
        let is_test = || matches!(operator, TokenKind::EqualEqual | TokenKind::BangEqual);
        match self.types().numeric(self.type_of(expr)) {
            Some(numeric) if !self.types().is_scoped_enum(self.type_of(expr)) || is_test() => {
                Ok(numeric)
            }
            _ => {
                fail!(
                    self,
                    self.span_of(expr),
                    "'{}' does not apply to '{}'",
                    operator.text(),
                    self.type_name_of(expr)
                )
            }
        }
    }

    /// A `bool` scalar that decides the control flow of `construct`.
    pub(super) fn condition(&mut self, expr: ExprId, construct: Tester) -> Checked<ExprId> {
        let ty = self.type_of(expr);
        let hint = match self.types().numeric(ty) {
            Some(_) if self.types().is_scoped_enum(ty) => "",
            Some(numeric) if numeric.shape.components() == 1 => {
                return Ok(self.coerce(expr, TypeId::BOOL));
            }
            Some(_) => construct.advice_for_vectors(),
            None => "",
        };
        let name = construct.name();
        let found = self.type_name(ty);
        fail!(
            self,
            self.span_of(expr),
            "'{name}' tests a scalar, not '{found}'{hint}"
        )
    }

    /// `+`, `-`, `~` or `!`.
    pub(super) fn unary(
        &mut self,
        operator: TokenKind,
        operand: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let Numeric { scalar, .. } = self.operand(operand, operator)?;
        if operator == TokenKind::Tilde && scalar.is_float() {
            return fail!(
                self,
                span,
                "'~' needs an integer, not '{}'",
                self.type_name_of(operand)
            );
        }
        let operand = match operator {
            TokenKind::Bang => self.coerce_components(operand, Scalar::Bool),
            _ if scalar == Scalar::Bool => self.coerce_components(operand, Scalar::Int),
            _ => operand,
        };
        let op = match operator {
            TokenKind::Plus => return Ok(operand),
            TokenKind::Minus => UnaryOp::Negate,
            _ => UnaryOp::Not,
        };
        let ty = self.type_of(operand);
        let kind = match (self.program[operand].kind, ty.as_numeric()) {
            (ExprKind::Literal(bits), Some(numeric)) => {
                ExprKind::Literal(fold_unary(op, bits, numeric.scalar))
            }
            _ => ExprKind::Unary(op, operand),
        };
        Ok(self.add(kind, ty, span))
    }

    /// The component type in which `op` works on these operands.
    fn operation_scalar(
        &mut self,
        op: BinaryOp,
        operator: TokenKind,
        [a, b]: [Scalar; 2],
        span: Span,
    ) -> Checked<Scalar> {
        if (op.is_shift() || op.is_bitwise()) && (a.is_float() || b.is_float()) {
            return fail!(
                self,
                span,
                "'{}' needs integers, not floats",
                operator.text()
            );
        }
        let scalar = match a {
            Scalar::LiteralInt if op.is_shift() && b == Scalar::Uint => Scalar::Uint,
            Scalar::LiteralInt if op.is_shift() && !b.is_literal() => Scalar::Int,
            _ if op.is_shift() => a,
            _ => common_scalar(a, b),
        };
        match (scalar, op) {
            (Scalar::Bool, _) if !op.is_comparison() && !op.is_bitwise() => Ok(Scalar::Int),
            (Scalar::Double, BinaryOp::Rem) => fail!(self, span, "'%' does not apply to 'double'"),
            (
                Scalar::Min16Int | Scalar::Min12Int | Scalar::Min16IntAs16 | Scalar::Min12IntAs16,
                BinaryOp::Div | BinaryOp::Rem,
            ) => {
                fail!(
                    self,
                    span,
                    "signed min-precision integers cannot be divided; cast to 'int'"
                )
            }
            _ => Ok(scalar),
        }
    }

    fn operation_shape(
        &mut self,
        [a, b]: [ExprId; 2],
        shapes: [Shape; 2],
        span: Span,
    ) -> Checked<Shape> {
        match common_shape(shapes[0], shapes[1]) {
            Some(shape) => Ok(shape),
            None => fail!(
                self,
                span,
                "the shapes of '{}' and '{}' do not agree",
                self.type_name_of(a),
                self.type_name_of(b)
            ),
        }
    }

    /// Converts an operand, with a warning if it loses components. One enum converts to another.
    #[inline]
    fn convert_operand(&mut self, operand: ExprId, to: TypeId) -> Checked<ExprId> {
        let from = self.type_of(operand);
        if from.as_numeric().is_some() || self.types().is_scoped_enum(from) {
            self.convert(operand, to)
        } else {
            Ok(self.coerce(operand, to))
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        operator: TokenKind,
        a: ExprId,
        b: ExprId,
    ) -> Checked<ExprId> {
        let span = self.span_of(a).to(self.span_of(b));
        if self.types().struct_id(self.type_of(a)).is_some() {
            return self.call_operator(operator.text(), a, &[b], span);
        }
        let left = self.operand(a, operator)?;
        let right = self.operand(b, operator)?;
        let mut scalar = self.operation_scalar(op, operator, [left.scalar, right.scalar], span)?;
        if op == BinaryOp::Mul && common_shape(left.shape, right.shape).is_none() {
            let (left, right) = (self.type_name_of(a), self.type_name_of(b));
            return fail!(
                self,
                span,
                "'*' works by component, so it cannot take '{left}' and '{right}'; use 'mul' for the product of linear algebra"
            );
        }
        let shape = self.operation_shape([a, b], [left.shape, right.shape], span)?;
        if scalar.is_literal()
            && let Some(choice) = self.fold_into_choice(op, [a, b], scalar, span)
        {
            return Ok(choice);
        }
        let is_literal = |expr: ExprId| matches!(self.program[expr].kind, ExprKind::Literal(_));
        if op.is_comparison() && scalar.is_literal() && !(is_literal(a) && is_literal(b)) {
            scalar = self.concrete_scalar(scalar, &[a, b]);
        }
        let is_one_enum = left.shape == Shape::Scalar
            && self.type_of(a) == self.type_of(b)
            && scalar == left.scalar;
        let ty = if is_one_enum {
            self.type_of(a)
        } else {
            TypeId::of(scalar, shape)
        };
        let a = self.convert_operand(a, ty)?;
        let b = self.convert_operand(b, ty)?;
        self.lint_divisor(op, b, scalar);
        let folded = match (self.program[a].kind, self.program[b].kind) {
            (ExprKind::Literal(a), ExprKind::Literal(b)) => fold_binary(op, a, b, scalar),
            _ => None,
        };
        let ty = if op.is_comparison() {
            TypeId::of(Scalar::Bool, shape)
        } else {
            ty
        };
        let kind = folded.map_or(ExprKind::Binary(op, a, b), ExprKind::Literal);
        Ok(self.add(kind, ty, span))
    }

    /// `&&` or `||`.
    pub(super) fn logical(&mut self, operator: TokenKind, a: ExprId, b: ExprId) -> Checked<ExprId> {
        let span = self.span_of(a).to(self.span_of(b));
        if self.types().struct_id(self.type_of(a)).is_some() {
            return self.call_operator(operator.text(), a, &[b], span);
        }
        let is_and = operator == TokenKind::AmpAmp;
        if self.is_hlsl_2021() {
            let tester = if is_and { Tester::And } else { Tester::Or };
            let a = self.condition(a, tester)?;
            let b = self.condition(b, tester)?;
            let decided = self.add(ExprKind::Literal(u64::from(!is_and)), TypeId::BOOL, span);
            let (then, otherwise) = if is_and { (b, decided) } else { (decided, b) };
            return Ok(self.add(
                ExprKind::Conditional(a, then, otherwise),
                TypeId::BOOL,
                span,
            ));
        }
        let shapes = [
            self.operand(a, operator)?.shape,
            self.operand(b, operator)?.shape,
        ];
        let ty = TypeId::of(Scalar::Bool, self.operation_shape([a, b], shapes, span)?);
        let a = self.convert_operand(a, ty)?;
        let b = self.convert_operand(b, ty)?;
        let op = if is_and { BinaryOp::And } else { BinaryOp::Or };
        Ok(self.add(ExprKind::Binary(op, a, b), ty, span))
    }

    /// `test ? a : b`.
    pub(super) fn conditional(&mut self, test: ExprId, a: ExprId, b: ExprId) -> Checked<ExprId> {
        let span = self.span_of(test).to(self.span_of(b));
        let tested = self.operand(test, TokenKind::Question)?.shape;
        let test = if self.is_hlsl_2021() || tested.components() == 1 {
            self.condition(test, Tester::Conditional)?
        } else {
            self.coerce_components(test, Scalar::Bool)
        };
        let ty = self.choice_type(test, tested, [a, b], span)?;
        self.require_length(ty, span)?;
        let is_numeric = ty.as_numeric().is_some();
        let convert = if is_numeric {
            Self::convert_operand
        } else {
            Self::convert
        };
        let a = convert(self, a, ty)?;
        let b = convert(self, b, ty)?;
        let kind = match [test, a, b].map(|expr| self.program[expr].kind) {
            [
                ExprKind::Literal(test),
                ExprKind::Literal(a),
                ExprKind::Literal(b),
            ] => ExprKind::Literal(if test != 0 { a } else { b }),
            _ if self.is_hlsl_2021() || !is_numeric => ExprKind::Conditional(test, a, b),
            _ => ExprKind::Select {
                test,
                arms: [a, b],
                is_call: false,
            },
        };
        Ok(self.add(kind, ty, span))
    }

    /// The type of `test ? a : b`, where the test was written in the shape `tested`.
    fn choice_type(
        &mut self,
        test: ExprId,
        tested: Shape,
        [a, b]: [ExprId; 2],
        span: Span,
    ) -> Checked<TypeId> {
        let is_by_component = tested.components() > 1;
        let left = self.type_of(a);
        let right = self.type_of(b);
        let is_untyped = |ty| matches!(self.get(ty), Type::Transient(_));
        match (self.types().numeric(left), self.types().numeric(right)) {
            (Some(_), Some(_)) if left == right && !is_by_component => Ok(left),
            (Some(x), Some(y)) => {
                let mut shape = self.operation_shape([a, b], [x.shape, y.shape], span)?;
                if is_by_component && shape.components() == 1 {
                    shape = tested;
                } else if is_by_component && tested.extent() != shape.extent() {
                    let found = self.type_name_of(test);
                    return fail!(
                        self,
                        span,
                        "the condition '{found}' has another shape than the choices"
                    );
                }
                let scalar = match [x.scalar, y.scalar] {
                    [Scalar::Half, narrow] | [narrow, Scalar::Half]
                        if narrow.is_min_precision() && self.dialect.language_version > 2021 =>
                    {
                        Scalar::Half
                    }
                    [a, b] => common_scalar(a, b),
                };
                Ok(TypeId::of(scalar, shape))
            }
            _ if is_by_component => fail!(self, span, "only numbers can be chosen by component"),
            _ if is_untyped(left) => Ok(right),
            _ if is_untyped(right) || self.types().is_same_type(left, right) => Ok(left),
            _ => {
                let left = self.type_name(left);
                let right = self.type_name(right);
                fail!(
                    self,
                    span,
                    "'?:' cannot choose between '{left}' and '{right}'"
                )
            }
        }
    }

    pub(super) fn assign(&mut self, place: ExprId, value: ExprId) -> Checked<ExprId> {
        let ty = self.type_of(place);
        let span = self.span_of(place).to(self.span_of(value));
        self.require_length(ty, span)?;
        let value = self.convert(value, ty)?;
        if let ExprKind::Convert(whole) = self.program[place].kind {
            return self.assign_through_cast(whole, value, span);
        }
        self.write_to(place)?;
        self.inherit_coherence(place, value);
        Ok(self.add(ExprKind::Assign(place, value), ty, span))
    }

    /// `place op= value`.
    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        operator: TokenKind,
        place: ExprId,
        value: ExprId,
    ) -> Checked<ExprId> {
        let ty = self.type_of(place);
        let span = self.span_of(place).to(self.span_of(value));
        if self.types().struct_id(ty).is_some() {
            return self.call_operator(operator.text(), place, &[value], span);
        }
        let left = self.operand(place, operator)?;
        let right = self.operand(value, operator)?;
        self.write_to(place)?;
        if left.scalar == Scalar::Bool && !op.is_bitwise() {
            return fail!(self, span, "'{}' cannot change a 'bool'", operator.text());
        }
        let scalar = self.operation_scalar(op, operator, [left.scalar, right.scalar], span)?;
        let value = self.convert_operand(value, TypeId::of(scalar, left.shape))?;
        let kind = ExprKind::Update {
            op,
            place,
            value,
            yields_old: false,
        };
        Ok(self.add(kind, ty, span))
    }

    /// `++` or `--`.
    pub(super) fn step(
        &mut self,
        operator: TokenKind,
        place: ExprId,
        is_postfix: bool,
        span: Span,
    ) -> Checked<ExprId> {
        let ty = self.type_of(place);
        if self.operand(place, operator)?.scalar == Scalar::Bool || ty.as_numeric().is_none() {
            return fail!(
                self,
                span,
                "'{}' cannot change a '{}'",
                operator.text(),
                self.type_name(ty)
            );
        }
        self.write_to(place)?;
        let one = self.add(ExprKind::Literal(1), TypeId::INT, span);
        let value = self.coerce(one, ty);
        let op = if operator == TokenKind::PlusPlus {
            BinaryOp::Add
        } else {
            BinaryOp::Sub
        };
        let kind = ExprKind::Update {
            op,
            place,
            value,
            yields_old: is_postfix,
        };
        Ok(self.add(kind, ty, span))
    }

    pub(super) fn comma(&mut self, first: ExprId, mut last: ExprId) -> Checked<ExprId> {
        let first = self.concretize(first)?;
        if let Type::Transient(Transient::HeapElement { .. }) = self.get(self.type_of(last)) {
            last = self.concretize(last)?;
        }
        let span = self.span_of(first).to(self.span_of(last));
        Ok(self.add(ExprKind::Comma(first, last), self.type_of(last), span))
    }
}
