//! How an expression of literals, which has no width of its own, gets a type.

use super::report::fail;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Family;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind};
use crate::hlsl::types::{Numeric, Scalar, Shape, Transient, Type, TypeId};

impl Checker<'_> {
    /// Gives a type to a value whose context asks for none.
    pub(super) fn settle(&mut self, expr: ExprId) -> Checked<ExprId> {
        if let Type::Transient(Transient::HeapElement { .. }) = self.get(self.type_of(expr)) {
            return fail!(
                self,
                self.span_of(expr),
                "assign a descriptor heap's element to a resource or sampler before using it"
            );
        }
        Ok(self.type_literals_alone(expr))
    }

    /// The type that a value takes when left to itself: for a literal, the narrowest from 32 bits up.
    pub(super) fn settled_type(&self, expr: ExprId) -> TypeId {
        let Expr { kind, ty, .. } = self.program[expr];
        let Some(Numeric { scalar, shape }) = ty.as_numeric() else { return ty };
        let scalar = match (scalar, kind) {
            (Scalar::LiteralFloat, _) => Scalar::Float,
            (Scalar::LiteralInt, ExprKind::Literal(bits)) if i32::try_from(bits as i64).is_err() => {
                if u32::try_from(bits).is_ok() {
                    Scalar::Uint
                } else {
                    Scalar::Int64
                }
            }
            (Scalar::LiteralInt, _) => Scalar::Int,
            _ => scalar,
        };
        TypeId::of(scalar, shape)
    }

    pub(super) fn type_literals_alone(&mut self, expr: ExprId) -> ExprId {
        let ty = self.settled_type(expr);
        self.coerce(expr, ty)
    }

    /// Retypes an expression of literal type, such as `c ? 1 : 2`, that is on its way to `target`.
    /// Choices and rearrangements take that type; arithmetic takes the nearest that keeps its meaning.
    pub(super) fn type_literals(&mut self, expr: ExprId, target: Scalar) -> ExprId {
        let Expr { kind, ty, span } = self.program[expr];
        let Some(Numeric { scalar: literal, shape }) = ty.as_numeric() else { return expr };
        let arithmetic = match literal {
            Scalar::LiteralFloat if target.is_float() => target,
            Scalar::LiteralFloat => Scalar::Float,
            _ if target.bits() == 64 => Scalar::Int64,
            _ => Scalar::Int,
        };
        let (kind, scalar) = match kind {
            ExprKind::Conditional(test, a, b) => (
                ExprKind::Conditional(
                    test,
                    self.coerce_components(a, target),
                    self.coerce_components(b, target),
                ),
                target,
            ),
            ExprKind::Select(test, a, b) => (
                ExprKind::Select(test, self.coerce_components(a, target), self.coerce_components(b, target)),
                target,
            ),
            ExprKind::Comma(first, last) => {
                (ExprKind::Comma(first, self.coerce_components(last, target)), target)
            }
            ExprKind::Convert(inner) => (ExprKind::Convert(self.coerce_components(inner, target)), target),
            ExprKind::Swizzle(inner, picks) => {
                (ExprKind::Swizzle(self.coerce_components(inner, target), picks), target)
            }
            ExprKind::Index(inner, index) => {
                (ExprKind::Index(self.coerce_components(inner, target), index), target)
            }
            ExprKind::Unary(op, inner) => {
                (ExprKind::Unary(op, self.coerce_components(inner, arithmetic)), arithmetic)
            }
            ExprKind::Binary(op, a, b) => {
                let is_wide = [a, b].iter().any(|&operand| self.settled_type(operand) != TypeId::INT);
                let scalar = match (arithmetic, op) {
                    (Scalar::Double, BinaryOp::Rem) => Scalar::Float,
                    (Scalar::Int, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr)
                        if is_wide && shape == Shape::Scalar =>
                    {
                        Scalar::Int64
                    }
                    _ => arithmetic,
                };
                (
                    ExprKind::Binary(
                        op,
                        self.coerce_components(a, scalar),
                        self.coerce_components(b, scalar),
                    ),
                    scalar,
                )
            }
            ExprKind::Intrinsic(intrinsic, args) => {
                let scalar = match intrinsic.signatures()[0].family {
                    Family::ExactUnsigned if arithmetic == Scalar::Int64 => Scalar::Uint64,
                    Family::ExactUnsigned => Scalar::Uint,
                    Family::ExactDouble => Scalar::Double,
                    Family::Real if arithmetic == Scalar::Double => Scalar::Float,
                    _ => arithmetic,
                };
                let mut args: Args = self.program[args].into();
                for arg in &mut args {
                    if self.type_of(*arg).as_numeric().is_some_and(|numeric| numeric.scalar.is_literal()) {
                        *arg = self.coerce_components(*arg, scalar);
                    }
                }
                (ExprKind::Intrinsic(intrinsic, self.program.expr_lists.add(&args)), scalar)
            }
            _ => return expr,
        };
        self.program.exprs[expr] = Expr { kind, ty: TypeId::of(scalar, shape), span };
        expr
    }
}
