//! How an expression of literals, which has no width of its own, gets a type.

use midend::source::Span;

use super::constant::{convert_scalar, fold_binary};
use super::report::fail;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Family;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind};
use crate::hlsl::types::{Numeric, Scalar, Transient, Type, TypeId};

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

    /// The type that a value takes when left to itself: for literals, the narrowest from 32 bits up.
    pub(super) fn settled_type(&self, expr: ExprId) -> TypeId {
        let ty = self.type_of(expr);
        match ty.as_numeric() {
            Some(Numeric { scalar, shape }) if scalar.is_literal() => {
                TypeId::of(self.settled_scalar(scalar, &[expr]), shape)
            }
            _ => ty,
        }
    }

    /// The type for `exprs` together, which are all of the type `literal`.
    pub(super) fn settled_scalar(&self, literal: Scalar, exprs: &[ExprId]) -> Scalar {
        if literal == Scalar::LiteralFloat {
            Scalar::Float
        } else {
            self.range_of_all(exprs).narrowest_type()
        }
    }

    /// The type that a template deduces. As in DXC, any literal integer gives `int`.
    pub(super) fn deduced_type(&self, expr: ExprId) -> TypeId {
        match self.type_of(expr).as_numeric() {
            Some(Numeric {
                scalar: Scalar::LiteralInt,
                shape,
            }) => TypeId::of(Scalar::Int, shape),
            _ => self.settled_type(expr),
        }
    }

    /// Types literals that go on to fill leaves of the aggregate `whole`, each of a type of its own.
    pub(super) fn type_literals_for(&mut self, expr: ExprId, whole: TypeId) -> ExprId {
        let is_float = self
            .type_of(expr)
            .as_numeric()
            .is_some_and(|numeric| numeric.scalar == Scalar::LiteralFloat);
        if is_float && (self.is_constant(expr) || self.has_doubles(whole)) {
            self.coerce_components(expr, Scalar::Double)
        } else {
            self.type_literals_alone(expr)
        }
    }

    fn has_doubles(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        match self.get(types.innermost(ty)) {
            Type::Numeric(numeric) => numeric.scalar == Scalar::Double,
            Type::Struct(id) => {
                self.spend(1)
                    && types[id]
                        .fields
                        .iter()
                        .any(|field| self.has_doubles(field.ty))
            }
            _ => false,
        }
    }

    /// `(c ? 1.0 : 2.0) * 3.0` as `c ? 3.0 : 6.0`, which keeps the 64 bits of literals with no 64-bit code.
    pub(super) fn fold_into_choice(
        &mut self,
        op: BinaryOp,
        [a, b]: [ExprId; 2],
        scalar: Scalar,
        span: Span,
    ) -> Option<ExprId> {
        let operand = |this: &Self, expr: ExprId| match this.program[expr] {
            Expr {
                kind: ExprKind::Literal(bits),
                ty,
                ..
            } => Some(convert_scalar(bits, ty.as_numeric()?.scalar, scalar)),
            _ => None,
        };
        let choice = match (operand(self, a), operand(self, b)) {
            (None, Some(_)) => a,
            (Some(_), None) => b,
            _ => return None,
        };
        let mut kind = self.program[choice].kind;
        let (ExprKind::Conditional(_, yes, no)
        | ExprKind::Select {
            arms: [yes, no], ..
        }) = &mut kind
        else {
            return None;
        };
        let ty = TypeId::scalar(if op.is_comparison() {
            Scalar::Bool
        } else {
            scalar
        });
        for arm in [yes, no] {
            let [x, y] = [a, b].map(|side| operand(self, if side == choice { *arm } else { side }));
            *arm = self.add(
                ExprKind::Literal(fold_binary(op, x?, y?, scalar)?),
                ty,
                span,
            );
        }
        Some(self.add(kind, ty, span))
    }

    pub(super) fn type_literals_alone(&mut self, expr: ExprId) -> ExprId {
        let ty = self.settled_type(expr);
        self.coerce(expr, ty)
    }

    /// Retypes an expression of literal type, such as `c ? 1 : 2`, that is on its way to `target`.
    /// Choices and rearrangements take that type; arithmetic takes the nearest that gives the result of 64 bits.
    pub(super) fn type_literals(&mut self, expr: ExprId, target: Scalar) -> ExprId {
        let Expr { kind, ty, span } = self.program[expr];
        let Some(Numeric {
            scalar: literal,
            shape,
        }) = ty.as_numeric()
        else {
            return expr;
        };
        let is_narrow_integer = target.is_integer() && target.bits() <= 32;
        // The type of an operation on `operands`. If it `wraps`, their high bits do not reach its low ones.
        let arithmetic = |this: &Self, operands: &[ExprId], wraps: bool| match literal {
            Scalar::LiteralFloat if target.is_float() => target,
            Scalar::LiteralFloat => Scalar::Float,
            _ if target.is_integer() && !is_narrow_integer => Scalar::Int64,
            _ if wraps && is_narrow_integer => Scalar::Int,
            _ => this
                .range_of(expr)
                .hull(this.range_of_all(operands))
                .narrowest_type(),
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
            ExprKind::Select {
                test,
                arms,
                is_call,
            } => {
                let arms = arms.map(|arm| self.coerce_components(arm, target));
                (
                    ExprKind::Select {
                        test,
                        arms,
                        is_call,
                    },
                    target,
                )
            }
            ExprKind::Construct(items) => {
                let items = Args::from_slice(&self.program[items]);
                let items: Args = items
                    .iter()
                    .map(|&item| self.coerce_components(item, target))
                    .collect();
                (
                    ExprKind::Construct(self.program.expr_lists.add(&items)),
                    target,
                )
            }
            ExprKind::Comma(first, last) => (
                ExprKind::Comma(first, self.coerce_components(last, target)),
                target,
            ),
            ExprKind::Convert(inner) => (
                ExprKind::Convert(self.coerce_components(inner, target)),
                target,
            ),
            ExprKind::Swizzle(inner, picks) => (
                ExprKind::Swizzle(self.coerce_components(inner, target), picks),
                target,
            ),
            ExprKind::Index(inner, index) => (
                ExprKind::Index(self.coerce_components(inner, target), index),
                target,
            ),
            ExprKind::Unary(op, inner) => {
                let scalar = arithmetic(self, &[inner], true);
                (
                    ExprKind::Unary(op, self.coerce_components(inner, scalar)),
                    scalar,
                )
            }
            ExprKind::Binary(op, a, b) => {
                let wraps = !matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr);
                let scalar = match (arithmetic(self, &[a, b], wraps), op) {
                    (Scalar::Double, BinaryOp::Rem) => Scalar::Float,
                    (_, BinaryOp::Shl | BinaryOp::Shr) if self.range_of(b).high >= 32 => {
                        Scalar::Int64
                    }
                    (scalar, _) => scalar,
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
                let mut args: Args = self.program[args].into();
                let is_literal = |this: &Self, arg| {
                    this.type_of(arg)
                        .as_numeric()
                        .is_some_and(|numeric| numeric.scalar.is_literal())
                };
                let literals: Args = args
                    .iter()
                    .copied()
                    .filter(|&arg| is_literal(self, arg))
                    .collect();
                let arithmetic = arithmetic(self, &literals, false);
                let scalar = match intrinsic.signature.family {
                    Family::ExactUnsigned if arithmetic == Scalar::Int64 => Scalar::Uint64,
                    Family::ExactUnsigned => Scalar::Uint,
                    Family::ExactDouble => Scalar::Double,
                    Family::Real if arithmetic == Scalar::Double => Scalar::Float,
                    _ => arithmetic,
                };
                for arg in &mut args {
                    if is_literal(self, *arg) {
                        *arg = self.coerce_components(*arg, scalar);
                    }
                }
                (
                    ExprKind::Intrinsic(intrinsic, self.program.expr_lists.add(&args)),
                    scalar,
                )
            }
            _ => return expr,
        };
        self.program.exprs[expr] = Expr {
            kind,
            ty: TypeId::of(scalar, shape),
            span,
        };
        expr
    }
}
