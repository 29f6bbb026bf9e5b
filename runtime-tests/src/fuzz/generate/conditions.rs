//! Expressions of type `bool`.

use super::Generator;
use crate::fuzz::expression::{Binary, Comparison, Expression, Op, Unary, WaveOp};
use crate::fuzz::types::{BOOL, Scalar, Type};

impl Generator {
    pub(super) fn condition(&mut self, depth: u32) -> Expression {
        let inner = depth.saturating_sub(1);
        let condition = match self.random.u32(..if depth == 0 { 12 } else { 20 }) {
            _ if self.scope.focus.is_some() => self.comparison(&BOOL, inner),
            0..3 if let Some(earlier) = self.try_repeat(&BOOL) => return earlier,
            0..6 => {
                let varying = self.varying();
                self.coin(varying)
            }
            6 => self.uniform_condition(),
            7 => Op::Wave(WaveOp::IsFirst).of(BOOL, []),
            8 if self.mix.scalars.contains(&Scalar::Bool) => self.terminal(&BOOL),
            8..12 => self.comparison(&BOOL, inner),
            12 => self.range_test(inner),
            13 => self.condition(inner).unary(Unary::Not),
            14..17 => self
                .pick(&[Op::LogicalAnd, Op::LogicalOr])
                .of(BOOL, [self.condition(inner), self.condition(inner)]),
            17 => {
                Op::Wave(self.pick(&[WaveOp::Any, WaveOp::All])).of(BOOL, [self.condition(inner)])
            }
            18 if self.mix.has_vectors => {
                let vector = Type::Vector(Scalar::Bool, self.random.usize(2..=4));
                self.pick(&[Op::Any, Op::All])
                    .of(BOOL, [self.value(&vector, depth)])
            }
            _ => {
                let ty = Type::Scalar(self.scalar_where(Scalar::is_integer));
                Op::Wave(WaveOp::AllEqual).of(BOOL, [self.value(&ty, inner)])
            }
        };
        self.remember(&condition);
        condition
    }

    /// A condition on which the whole group agrees.
    pub(super) fn uniform_condition(&mut self) -> Expression {
        let uniform = self.uniform();
        self.coin(uniform)
    }

    /// A test of an integer that often goes either way.
    fn coin(&mut self, value: Expression) -> Expression {
        let comparison = self.pick(&[Comparison::Equal, Comparison::NotEqual]);
        value
            .with(Binary::Remainder, self.random.i64(2..4))
            .compare(comparison, Expression::uint(0))
    }

    /// Compares two values of the shape of `ty`.
    pub(super) fn comparison(&mut self, ty: &Type, depth: u32) -> Expression {
        let scalar = self.scalar_where(|scalar| scalar != Scalar::Bool);
        let left = self.value(&ty.with_scalar(scalar), depth);
        let right = if self.random.bool() {
            self.constant(scalar)
        } else {
            self.value(&left.ty, depth)
        };
        left.compare(self.pick(&Comparison::ALL), right)
    }

    /// Two tests of one value against constants, so that the first may settle the second.
    fn range_test(&mut self, depth: u32) -> Expression {
        let scalar = self.scalar_where(Scalar::is_integer);
        let value = self.value(&Type::Scalar(scalar), depth);
        let tests = [value.clone(), value]
            .map(|value| value.compare(self.pick(&Comparison::ALL), self.constant(scalar)));
        let logic = self.pick(&[
            Op::LogicalAnd,
            Op::LogicalOr,
            Op::Binary(Binary::And),
            Op::Binary(Binary::Or),
        ]);
        logic.of(BOOL, tests)
    }
}
