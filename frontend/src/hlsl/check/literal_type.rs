//! How an expression of literals, which has no width of its own, gets a type.

use midend::source::Span;

use super::constant::{convert_scalar, fold_binary};
use super::report::fail;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Family;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind};
use crate::hlsl::types::{Numeric, Scalar, Transient, Type, TypeId};

/// Whether the high bits of an operation's operands reach the low bits of its result.
#[derive(Clone, Copy, PartialEq)]
enum HighBits {
    Matter,
    Ignored,
}

impl Checker<'_> {
    /// Gives a type to a value whose context asks for none.
    pub(super) fn concretize(&mut self, expr: ExprId) -> Checked<ExprId> {
        if let Type::Transient(Transient::HeapElement { .. }) = self.get(self.type_of(expr)) {
            return fail!(
                self,
                self.span_of(expr),
                "assign a descriptor heap's element to a resource or sampler before using it"
            );
        }
        Ok(self.type_literals_alone(expr))
    }

    /// The type that a value takes when left to itself: for literals, the narrowest from 32 bits
    /// up.
    pub(super) fn concrete_type(&self, expr: ExprId) -> TypeId {
        let ty = self.type_of(expr);
        match ty.as_numeric() {
            Some(Numeric { scalar, shape }) if scalar.is_literal() => {
                TypeId::of(self.concrete_scalar(scalar, &[expr]), shape)
            }
            _ => ty,
        }
    }

    /// The type for `exprs` together, which are all of the type `literal`.
    pub(super) fn concrete_scalar(&self, literal: Scalar, exprs: &[ExprId]) -> Scalar {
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
            _ => self.concrete_type(expr),
        }
    }

    /// Types literals that go on to fill leaves of the aggregate `whole`, each of a type of its
    /// own.
    pub(super) fn type_literals_for(&mut self, expr: ExprId, whole: TypeId) -> ExprId {
        let is_float = self.type_of(expr).as_scalar() == Some(Scalar::LiteralFloat);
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

    /// `(c ? 1.0 : 2.0) * 3.0` as `c ? 3.0 : 6.0`, which keeps the 64 bits of literals with no
    /// 64-bit code.
    pub(super) fn fold_into_choice(
        &mut self,
        op: BinaryOp,
        [a, b]: [ExprId; 2],
        scalar: Scalar,
        span: Span,
    ) -> Option<ExprId> {
        let literal = |expr: ExprId| {
            let Expr { kind, ty, .. } = self.program[expr];
            match kind {
                ExprKind::Literal(bits) => Some(convert_scalar(bits, ty.as_scalar()?, scalar)),
                _ => None,
            }
        };
        let choice = match (literal(a), literal(b)) {
            (None, Some(_)) => a,
            (Some(_), None) => b,
            _ => return None,
        };
        let fold_with = |arm: ExprId| {
            let left = literal(if choice == a { arm } else { a })?;
            let right = literal(if choice == b { arm } else { b })?;
            fold_binary(op, left, right, scalar)
        };
        let mut kind = self.program[choice].kind;
        let [yes, no] = match &mut kind {
            ExprKind::Conditional(_, yes, no) => [yes, no],
            ExprKind::Select { arms, .. } => arms.each_mut(),
            _ => return None,
        };
        let folded_yes = fold_with(*yes)?;
        let folded_no = fold_with(*no)?;
        let ty = TypeId::scalar(if op.is_comparison() {
            Scalar::Bool
        } else {
            scalar
        });
        *yes = self.add(ExprKind::Literal(folded_yes), ty, span);
        *no = self.add(ExprKind::Literal(folded_no), ty, span);
        Some(self.add(kind, ty, span))
    }

    pub(super) fn type_literals_alone(&mut self, expr: ExprId) -> ExprId {
        let ty = self.concrete_type(expr);
        self.coerce(expr, ty)
    }

    /// Retypes an expression of literal type, such as `c ? 1 : 2`, that is on its way to `target`.
    /// Choices and rearrangements take that type; arithmetic takes the nearest that gives the
    /// result of 64 bits.
    pub(super) fn type_literals(&mut self, expr: ExprId, target: Scalar) -> ExprId {
        let Expr { mut kind, ty, span } = self.program[expr];
        let Some(Numeric { shape, .. }) = ty.as_numeric() else {
            return expr;
        };
        let mut scalar = target;
        match &mut kind {
            ExprKind::Conditional(_, a, b) | ExprKind::Select { arms: [a, b], .. } => {
                *a = self.coerce_components(*a, target);
                *b = self.coerce_components(*b, target);
            }
            ExprKind::Comma(_, inner)
            | ExprKind::Convert(inner)
            | ExprKind::Swizzle(inner, _)
            | ExprKind::Index(inner, _) => {
                *inner = self.coerce_components(*inner, target);
            }
            ExprKind::Construct(list) => {
                let mut items = Args::from_slice(&self.program[*list]);
                for item in &mut items {
                    *item = self.coerce_components(*item, target);
                }
                *list = self.program.expr_lists.add(&items);
            }
            ExprKind::Unary(_, inner) => {
                scalar = self.arithmetic_scalar(expr, &[*inner], target, HighBits::Ignored);
                *inner = self.coerce_components(*inner, scalar);
            }
            ExprKind::Binary(op, a, b) => {
                scalar = self.binary_scalar(expr, *op, [*a, *b], target);
                *a = self.coerce_components(*a, scalar);
                *b = self.coerce_components(*b, scalar);
            }
            ExprKind::Intrinsic(row, list) => {
                let mut args = Args::from_slice(&self.program[*list]);
                scalar = self.intrinsic_scalar(expr, row.signature.family, &args, target);
                for arg in &mut args {
                    if self.has_literal_type(*arg) {
                        *arg = self.coerce_components(*arg, scalar);
                    }
                }
                *list = self.program.expr_lists.add(&args);
            }
            _ => return expr,
        }
        let ty = TypeId::of(scalar, shape);
        self.program.exprs[expr] = Expr { kind, ty, span };
        expr
    }

    fn has_literal_type(&self, expr: ExprId) -> bool {
        self.type_of(expr)
            .as_scalar()
            .is_some_and(Scalar::is_literal)
    }

    /// The type in which `expr` works on its literal `operands`, on its way to `target`.
    fn arithmetic_scalar(
        &self,
        expr: ExprId,
        operands: &[ExprId],
        target: Scalar,
        high_bits: HighBits,
    ) -> Scalar {
        if self.type_of(expr).as_scalar() == Some(Scalar::LiteralFloat) {
            if target.is_float() {
                target
            } else {
                Scalar::Float
            }
        } else if target.is_integer() && target.bits() > 32 {
            Scalar::Int64
        } else if target.is_integer() && high_bits == HighBits::Ignored {
            Scalar::Int
        } else {
            let values = self.range_of(expr).hull(self.range_of_all(operands));
            values.narrowest_type()
        }
    }

    fn binary_scalar(
        &self,
        expr: ExprId,
        op: BinaryOp,
        [a, b]: [ExprId; 2],
        target: Scalar,
    ) -> Scalar {
        let high_bits = match op {
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr => HighBits::Matter,
            _ => HighBits::Ignored,
        };
        match self.arithmetic_scalar(expr, &[a, b], target, high_bits) {
            Scalar::Double if op == BinaryOp::Rem => Scalar::Float,
            _ if op.is_shift() && self.range_of(b).high >= 32 => Scalar::Int64,
            scalar => scalar,
        }
    }

    fn intrinsic_scalar(
        &self,
        expr: ExprId,
        family: Family,
        args: &[ExprId],
        target: Scalar,
    ) -> Scalar {
        let mut literals = Args::from_slice(args);
        literals.retain(|arg| self.has_literal_type(*arg));
        let scalar = self.arithmetic_scalar(expr, &literals, target, HighBits::Matter);
        match family {
            Family::ExactUnsigned if scalar == Scalar::Int64 => Scalar::Uint64,
            Family::ExactUnsigned => Scalar::Uint,
            Family::ExactDouble => Scalar::Double,
            Family::Real if scalar == Scalar::Double => Scalar::Float,
            _ => scalar,
        }
    }
}
