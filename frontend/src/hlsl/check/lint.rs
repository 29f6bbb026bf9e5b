//! Warnings about code that is legal but seldom meant.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::Checker;
use super::constant::convert_scalar;
use crate::hlsl::tree::{BinaryOp, ExprId, ExprKind, FunctionId, Modifiers};
use crate::hlsl::types::{Numeric, Scalar};

impl Checker<'_> {
    /// For an expression that is a whole statement.
    #[inline]
    pub(super) fn lint_statement(&mut self, expr: ExprId) {
        if let ExprKind::Binary(BinaryOp::Eq, ..) = self.program[expr].kind {
            self.warn(
                Warning::UnusedComparison,
                self.span_of(expr),
                "the result of this comparison is unused; '=' assigns",
            );
        }
    }

    /// For a condition that starts with the token at `start`.
    #[inline]
    pub(super) fn lint_condition(&mut self, expr: ExprId, start: Span) {
        // Behind a parenthesis, the condition would start ahead of the assignment.
        if let ExprKind::Assign(..) = self.program[expr].kind
            && self.span_of(expr).start == start.start
        {
            self.warn(
                Warning::Parentheses,
                self.span_of(expr),
                "this condition assigns; '==' compares, and more parentheses say that it is meant",
            );
        }
    }

    #[inline]
    pub(super) fn lint_divisor(&mut self, op: BinaryOp, divisor: ExprId, scalar: Scalar) {
        let is_zero = matches!(
            (op, self.program[divisor].kind),
            (BinaryOp::Div | BinaryOp::Rem, ExprKind::Literal(0))
        );
        if is_zero && scalar.is_integer() && self.context.flow.is_reachable {
            self.warn(
                Warning::DivisionByZero,
                self.span_of(divisor),
                "an integer is divided by zero",
            );
        }
    }

    /// For an implicit conversion between numeric types.
    #[inline]
    pub(super) fn lint_conversion(&mut self, expr: ExprId, from: Numeric, to: Numeric) {
        if from.shape.components() > to.shape.components() {
            let message = format!("'{}' is truncated to '{to}'", self.type_name_of(expr));
            self.warn(Warning::Conversion, self.span_of(expr), message);
        } else if from.scalar == Scalar::LiteralFloat
            && to.scalar.is_integer()
            && let ExprKind::Literal(bits) = self.program[expr].kind
            && f64::from_bits(bits).fract() != 0.0
            && self.text_is_one_token(expr)
        {
            let old = f64::from_bits(bits);
            let new = convert_scalar(bits, from.scalar, to.scalar) as i64;
            self.warn(
                Warning::LiteralConversion,
                self.span_of(expr),
                format!("as '{to}', {old} becomes {new}"),
            );
        }
    }

    /// Whether the expression is just the token before the cursor, and so not folded from several.
    fn text_is_one_token(&self, expr: ExprId) -> bool {
        self.span_of(expr) == self.cursor.previous().span()
    }

    /// For a function whose body has been checked.
    pub(super) fn lint_outputs(&mut self, id: FunctionId) {
        for index in 0..self.declared_params(id).len() {
            let param = &self.program[self.declared_params(id)[index]];
            if param.modifiers & Modifiers::DIRECTION == Modifiers::OUT
                && !param.is_written
                && param.ty.as_numeric().is_some()
            {
                let message = format!("the output '{}' is never written", self.text(param.name));
                self.warn(Warning::UnwrittenOutput, param.span, message);
            }
        }
    }
}
