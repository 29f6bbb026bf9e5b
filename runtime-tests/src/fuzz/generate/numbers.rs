//! Constants, and the operators and conversions that need care to stay defined.

use super::Generator;
use crate::fuzz::expression::{Binary, Expression, Op, Unary};
use crate::fuzz::types::{Scalar, Type};

impl Generator {
    /// The bits of a number. Integers favour the edges of ranges, and floats have few bits.
    pub(super) fn number(&mut self, scalar: Scalar) -> u64 {
        if scalar.is_float() {
            let value = match self.random.u32(..3) {
                0 => self.pick(&[0.0, 1.0, 1.0, -1.0, 2.0, 0.5]),
                _ if scalar == Scalar::F16 => f64::from(self.random.i32(-6..=6)) / 2.0,
                _ => f64::from(self.random.i32(-20..=20)) / 4.0,
            };
            return scalar.float_bits(value);
        }
        let power = 1u64 << self.random.u32(..scalar.bits());
        let sign = 1u64 << (scalar.bits() - 1);
        let bits = match self.random.u32(..12) {
            0..4 => self.random.u64(..5),
            4 | 5 => self.random.u64(..40),
            6 => self.pick(&[7, 15, 31, 255, 256, 0xFFFF]),
            7 => self.pick(&[power, power - 1, !(power - 1)]),
            8 => self.pick(&[sign, sign - 1, u64::MAX]),
            9 => self.random.i64(-8..0) as u64,
            10 => self.random.u64(..256),
            _ => self.random.u64(..),
        };
        bits & scalar.mask()
    }

    pub(super) fn constant(&mut self, scalar: Scalar) -> Expression {
        let recent = self.earlier_constants.len().saturating_sub(3);
        let bits = match self
            .random
            .choice(&self.earlier_constants[recent..])
            .copied()
        {
            Some(earlier) if scalar.is_integer() && self.chance(35) => {
                earlier.wrapping_add_signed(self.pick(&[0, 0, 1, -1]))
            }
            _ => self.number(scalar),
        };
        if scalar.is_integer() {
            self.earlier_constants.push(bits);
        }
        Expression::constant(scalar, bits)
    }

    pub(super) fn operator(&mut self, scalar: Scalar) -> Binary {
        use Binary::*;
        match scalar {
            Scalar::Bool => self.pick(&[And, Or]),
            _ if scalar.is_float() => self.pick(&[
                Add, Add, Add, Subtract, Subtract, Multiply, Multiply, Divide, Min, Max,
            ]),
            _ if self.random.bool() => self.pick(&[Add, Add, Subtract, Multiply, And, Xor]),
            _ => self.pick(&[
                Add, Divide, Remainder, And, Or, ShiftLeft, ShiftRight, ShiftRight, Min, Max,
            ]),
        }
    }

    /// `left op right`, with a right operand that `op` is defined for.
    pub(super) fn operate(
        &mut self,
        op: Binary,
        left: Expression,
        right: Expression,
    ) -> Expression {
        let scalar = left.ty.scalar();
        let right = match (op, &right.op) {
            (Binary::Divide, _) if scalar.is_float() => {
                // A float's quotient is exact on every device only for a power of two.
                let divisor = Expression::constant(
                    scalar,
                    scalar.float_bits(self.pick(&[2.0, 4.0, 0.5, -2.0, -1.0])),
                );
                divisor.convert(&right.ty)
            }
            (Binary::Divide | Binary::Remainder, &Op::Constant(bits)) => {
                match scalar.to_integer(bits) {
                    0 | -1 => Expression::whole(scalar, 3),
                    _ => right,
                }
            }
            (Binary::Divide | Binary::Remainder, _)
                if scalar.is_unsigned() && self.random.bool() =>
            {
                right.with(Binary::Or, 1)
            }
            (Binary::Divide | Binary::Remainder, _) => {
                right.with(Binary::And, 15).with(Binary::Add, 1)
            }
            (Binary::ShiftLeft | Binary::ShiftRight, &Op::Constant(bits)) if self.chance(90) => {
                Expression::constant(scalar, bits % u64::from(scalar.bits()))
            }
            _ => right,
        };
        left.binary(op, right)
    }

    /// Makes a `ty` of a scalar, vector or matrix, by swizzles, conversions and repetition.
    pub(super) fn adapt(&mut self, mut value: Expression, ty: &Type) -> Expression {
        if ty.is_aggregate() {
            return self
                .adapt(value, &Type::Scalar(Scalar::U32))
                .with(Binary::And, 3)
                .convert(ty);
        }
        if !value.ty.is_scalar() && value.ty.with_scalar(ty.scalar()) != *ty {
            let len = if ty.is_scalar_or_vector() {
                ty.width()
            } else {
                1
            };
            let picked = (0..len)
                .map(|_| self.random.usize(..value.ty.width()))
                .collect();
            value = value.swizzle(picked);
        }
        self.convert(value, ty.scalar()).convert(ty)
    }

    fn convert(&mut self, value: Expression, to: Scalar) -> Expression {
        let from = value.ty.scalar();
        let ty = value.ty.with_scalar(to);
        if from.is_integer() && to.is_float() {
            let small = value.with(Binary::Remainder, if to == Scalar::F16 { 5 } else { 13 });
            let scale = Expression::constant(to, to.float_bits(self.pick(&[0.5, -0.5, 0.25])));
            if self.random.bool() {
                small.convert(&ty).binary(Binary::Multiply, scale)
            } else {
                small.convert(&ty)
            }
        } else if from.is_float() && to.is_unsigned() {
            value.unary(Unary::Abs).convert(&ty)
        } else if from.is_integer() && to == Scalar::Bool && self.chance(70) {
            value.with(Binary::And, 1).convert(&ty)
        } else {
            value.convert(&ty)
        }
    }
}
