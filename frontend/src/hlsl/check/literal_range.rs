//! The values that an expression of literal integers can have.
//!
//! Literals compute in 64 bits, which not every device has. Their range tells when 32 give the same
//! result.

use super::Checker;
use crate::hlsl::intrinsics::Growth;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, UnaryOp};
use crate::hlsl::types::Scalar;

/// From `low` to `high`, both included.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    const FULL: Self = Self {
        low: i64::MIN,
        high: i64::MAX,
    };

    fn exactly(value: i64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn narrowest_type(self) -> Scalar {
        let ends = [self.low, self.high];
        if ends.iter().all(|&end| i32::try_from(end).is_ok()) {
            Scalar::Int
        } else if ends.iter().all(|&end| u32::try_from(end).is_ok()) {
            Scalar::Uint
        } else {
            Scalar::Int64
        }
    }

    fn negated(self) -> Self {
        Self::exactly(0).combine(BinaryOp::Sub, self)
    }

    /// The results of a function that is monotonic in each operand, and gives nothing if it
    /// overflows.
    fn between_corners(self, other: Self, function: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let corner = |x, y| function(x, y).map_or(Self::FULL, Self::exactly);
        let edge = |x| corner(x, other.low).hull(corner(x, other.high));
        edge(self.low).hull(edge(self.high))
    }

    fn combine(self, op: BinaryOp, other: Self) -> Self {
        let is_shift_count = other.low >= 0 && other.high < 63;
        match op {
            BinaryOp::Add => self.between_corners(other, i64::checked_add),
            BinaryOp::Sub => self.between_corners(other, i64::checked_sub),
            BinaryOp::Mul => self.between_corners(other, i64::checked_mul),
            BinaryOp::Shl if is_shift_count => {
                self.between_corners(other, |x, count| x.checked_mul(1 << count))
            }
            BinaryOp::Shr if is_shift_count => {
                self.between_corners(other, |x, count| Some(x >> count))
            }
            BinaryOp::Div if other.low < 0 => self.hull(self.negated()),
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr => self.hull(Self::exactly(0)),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let Self { low, high } = self.hull(other);
                let magnitude = high.max(!low);
                let mask = i64::MAX >> (magnitude.leading_zeros() - 1);
                Self {
                    low: if low < 0 { !mask } else { 0 },
                    high: mask,
                }
            }
            _ => Self::FULL,
        }
    }
}

impl Checker<'_> {
    pub(super) fn range_of_all(&self, exprs: &[ExprId]) -> Interval {
        exprs
            .iter()
            .map(|&expr| self.range_of(expr))
            .reduce(Interval::hull)
            .unwrap_or(Interval::exactly(0))
    }

    /// For an expression whose type is the literal integer. Any other adds nothing to a range.
    pub(super) fn range_of(&self, expr: ExprId) -> Interval {
        let Expr { kind, ty, .. } = self.program[expr];
        if ty
            .as_numeric()
            .is_none_or(|numeric| numeric.scalar != Scalar::LiteralInt)
        {
            return Interval::exactly(0);
        }
        match kind {
            ExprKind::Literal(bits) => Interval::exactly(bits as i64),
            _ if !self.spend(1) => Interval::FULL,
            ExprKind::Conditional(_, a, b) | ExprKind::Select { arms: [a, b], .. } => {
                self.range_of_all(&[a, b])
            }
            ExprKind::Comma(_, inner)
            | ExprKind::Convert(inner)
            | ExprKind::Swizzle(inner, _)
            | ExprKind::Index(inner, _) => self.range_of(inner),
            ExprKind::Unary(UnaryOp::Negate, inner) => self.range_of(inner).negated(),
            ExprKind::Unary(UnaryOp::Not, inner) => {
                Interval::exactly(-1).combine(BinaryOp::Sub, self.range_of(inner))
            }
            ExprKind::Binary(op, a, b) => self.range_of(a).combine(op, self.range_of(b)),
            ExprKind::Construct(items) => self.range_of_all(&self.program[items]),
            ExprKind::Intrinsic(intrinsic, args) => {
                self.range_of_call(intrinsic.growth, &self.program[args])
            }
            _ => Interval::FULL,
        }
    }

    fn range_of_call(&self, growth: Growth, args: &[ExprId]) -> Interval {
        let product = || {
            self.range_of(args[0])
                .combine(BinaryOp::Mul, self.range_of(args[1]))
        };
        match growth {
            Growth::None => self.range_of_all(args),
            Growth::Magnitude => {
                let range = self.range_of(args[0]);
                if range.low < 0 {
                    range.hull(range.negated())
                } else {
                    range
                }
            }
            Growth::MultiplyAdd => product().combine(BinaryOp::Add, self.range_of(args[2])),
            Growth::SumOfProducts => {
                let most_terms = self.types().leaves(self.type_of(args[0])).min(4);
                let terms = Interval {
                    low: 1,
                    high: most_terms as i64,
                };
                product().combine(BinaryOp::Mul, terms)
            }
        }
    }
}
