//! Warnings about code that is legal but seldom meant.

use crate::hlsl::token::TokenKind;
use midend::diagnostic::Warning;
use midend::source::Span;

use super::Checker;
use super::constant::convert_scalar;
use crate::hlsl::tree::{
    AttributeKind, BinaryOp, Expr, ExprId, ExprKind, FunctionId, List, Modifiers, Storage, Var,
    VarId,
};
use crate::hlsl::types::{Numeric, Scalar, TypeId};

/// Whether `value` has at most so many bits, with or without a sign.
fn fits_in(value: i64, bits: u32) -> bool {
    let magnitude = value.unsigned_abs();
    magnitude.checked_shr(bits).is_none_or(|lost| lost == 0)
}

impl Checker<'_> {
    /// For an expression that is a whole statement, or the step of a `for`.
    #[inline]
    pub(super) fn lint_statement(&mut self, expr: ExprId) {
        use ExprKind::*;
        let Expr { kind, ty, span } = self.program[expr];
        let (warning, message) = match kind {
            Call(function, _) if self.is_no_discard(function) => {
                let message = format!(
                    "the result of '{}' is [[nodiscard]]",
                    self.function_name(function)
                );
                return self.warn(Warning::UnusedResult, span, message);
            }
            // A macro may serve as a value in one place and as a statement in another.
            _ if ty == TypeId::VOID || span.is_from_macro() => return,
            Binary(BinaryOp::Eq, ..) => (
                Warning::UnusedComparison,
                "the result of this comparison is unused; '=' assigns",
            ),
            Binary(op, ..) if op.is_comparison() => (
                Warning::UnusedComparison,
                "the result of this comparison is unused",
            ),
            Intrinsic(row, args) if row.is_pure() && !self.has_output(args) => (
                Warning::UnusedValue,
                "the result of this call is unused, and it changes none of its arguments",
            ),
            Literal(_) | Var(_) | Swizzle(..) | Unary(..) | Binary(..) => {
                (Warning::UnusedValue, "this value is unused")
            }
            Field(whole, _) if self.program.root_variable(whole).is_some() => {
                (Warning::UnusedValue, "this value is unused")
            }
            _ => return,
        };
        self.warn(warning, span, message);
    }

    fn is_no_discard(&self, function: FunctionId) -> bool {
        let function = &self.program[function];
        let result = self.types().struct_id(function.result);
        function.result != TypeId::VOID && function.attribute(AttributeKind::NoDiscard).is_some()
            || result.is_some_and(|id| self.types()[id].is_no_discard)
    }

    fn has_output(&self, args: List<ExprId>) -> bool {
        self.program[args]
            .iter()
            .any(|&arg| matches!(self.program[arg].kind, ExprKind::Out { .. }))
    }

    /// For a value that initialises something, is returned or is cast.
    #[inline]
    pub(super) fn lint_initial_value(&mut self, value: ExprId) {
        if let ExprKind::Comma(first, _) = self.program[value].kind
            && !self.program.any_expr(first, &|kind| {
                matches!(
                    kind,
                    ExprKind::Assign(..) | ExprKind::Update { .. } | ExprKind::Call(..)
                )
            })
        {
            self.warn(Warning::CommaInInitialiser, self.span_of(value), "only the last of these values counts; a constructor starts with a type, as in 'float3(1, 0, 0)'");
        }
    }

    /// For `op` between two operands, whose own outermost operators, outside any parentheses, are
    /// `inner`.
    #[inline]
    pub(super) fn lint_precedence(
        &mut self,
        op: BinaryOp,
        inner: [Option<BinaryOp>; 2],
        span: Span,
    ) {
        let count =
            |test: fn(BinaryOp) -> bool| inner.into_iter().flatten().filter(|&op| test(op)).count();
        // Between comparisons, a bitwise operator serves as a logical one.
        if op.is_bitwise()
            && count(BinaryOp::is_comparison) == 1
            && count(BinaryOp::is_bitwise) == 0
        {
            self.warn(
                Warning::Parentheses,
                span,
                "the comparison comes first here, and then the bitwise operator; add parentheses",
            );
        } else if op.is_shift() && count(|op| matches!(op, BinaryOp::Add | BinaryOp::Sub)) > 0 {
            self.warn(
                Warning::ShiftParentheses,
                span,
                "the sum or difference comes first here, and then the shift; add parentheses",
            );
        }
    }

    /// For the condition of `?:`, whose outermost operator outside any parentheses is `op`.
    #[inline]
    pub(super) fn lint_choice(&mut self, test: ExprId, op: Option<BinaryOp>) {
        if let Some(op) = op
            && !op.is_comparison()
            && !op.is_bitwise()
            && let ExprKind::Binary(_, _, right) = self.program[test].kind
            && let ExprKind::Convert(written) = self.program[right].kind
            && self.type_of(written) == TypeId::BOOL
            && self.span_of(written) == self.span_of(right)
        {
            self.warn(
                Warning::Parentheses,
                self.span_of(test),
                "all of this is the condition of the '?:'; add parentheses",
            );
        }
    }

    /// Whether the cursor is at a `;` that directly follows the `)` of a statement's clauses.
    #[inline]
    pub(super) fn at_stray_semicolon(&self) -> bool {
        let span = self.cursor.span();
        self.cursor.at(TokenKind::Semicolon)
            && !span.is_from_macro()
            && span.start == self.cursor.previous().span().end
    }

    /// For a body that is just the `;` at `span`.
    pub(super) fn lint_empty_body(&mut self, span: Span) {
        self.warn(
            Warning::EmptyBody,
            span,
            "this ';' is the whole body; a line of its own says that it is meant",
        );
    }

    /// For a variable that has been declared, with its attributes.
    #[inline]
    pub(super) fn lint_initialiser(&mut self, var: VarId) {
        let Var {
            name,
            ty,
            span,
            storage,
            init,
            modifiers,
            ..
        } = self.program[var];
        let why = match storage {
            _ if init.is_none() || ty == TypeId::STRING || self.types().has_objects(ty) => return,
            Storage::Uniform(None) if self.program.attributes_at(span).is_empty() => {
                "the application supplies a global that is not 'static'"
            }
            Storage::GroupShared if !modifiers.contains(Modifiers::STATIC) => {
                "groupshared memory starts undefined"
            }
            _ => return,
        };
        let message = format!(
            "the initial value of '{}' is ignored: {why}",
            self.text(name)
        );
        self.warn(Warning::IgnoredInitialiser, span, message);
    }

    /// For a condition that starts with the token at `start`.
    #[inline]
    pub(super) fn lint_condition(&mut self, expr: ExprId, start: Span) {
        // Behind a parenthesis, the condition would start ahead of the assignment.
        if let ExprKind::Assign(..)
        | ExprKind::Update {
            op: BinaryOp::Or, ..
        } = self.program[expr].kind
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
        } else if from.scalar == Scalar::LiteralInt
            && to.scalar.is_integer()
            && !to.scalar.is_min_precision()
            && let ExprKind::Literal(bits) = self.program[expr].kind
            && !fits_in(bits as i64, to.scalar.bits())
        {
            let new = convert_scalar(bits, from.scalar, to.scalar) as i64;
            let message = format!("as '{to}', {} becomes {new}", bits as i64);
            self.warn(Warning::ConstantConversion, self.span_of(expr), message);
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
