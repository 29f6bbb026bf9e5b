//! Operators and conversions, with the results that WGSL gives where the IR leaves them undefined.

use midend::ir::{Builder, FloatPredicate, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};
use naga::{
    BinaryOperator, DerivativeAxis, DerivativeControl, RelationalFunction, TypeInner, UnaryOperator,
};

use super::{Expr, Lowering};
use crate::error::Result;
use crate::memory::Scalar;
use crate::vulkan::functions::{bits, float};

/// Applies `compute` to the first components of `operands`, then to the second, and so on. A scalar
/// stands for every component.
pub fn componentwise<const N: usize>(
    b: &mut Builder,
    operands: &[Values],
    mut compute: impl FnMut(&mut Builder, [Value; N]) -> Value,
) -> Values {
    let len = operands[..N]
        .iter()
        .map(|operand| operand.len())
        .max()
        .unwrap_or(0);
    let mut results = Values::new();
    for index in 0..len {
        let components = std::array::from_fn(|which| match operands[which][..] {
            [scalar] => scalar,
            ref vector => vector[index],
        });
        results.push(compute(b, components));
    }
    results
}

/// `y`, or 1 where `x / y` would be undefined. So the quotient is then `x`, and the remainder 0.
fn safe_divisor(b: &mut Builder, number: Number, x: Value, y: Value) -> Value {
    let ty = b.ty(y);
    let mut is_undefined = b.op_imm(Op::ICmp(IntPredicate::Eq), y, 0);
    if number == Number::Signed {
        let is_least = b.op_imm(Op::ICmp(IntPredicate::Eq), x, !(ty.mask() >> 1));
        let negates = b.op_imm(Op::ICmp(IntPredicate::Eq), y, u64::MAX);
        let overflows = b.op(Op::And, &[is_least, negates]);
        is_undefined = b.op(Op::Or, &[is_undefined, overflows]);
    }
    let one = b.int(ty, 1);
    b.select(is_undefined, one, y)
}

fn binary(b: &mut Builder, op: BinaryOperator, number: Number, x: Value, y: Value) -> Value {
    use BinaryOperator::*;
    use {FloatPredicate as F, IntPredicate as I};
    let either = |float, integer| number.pick(float, integer, integer);
    let compare = |float, signed, unsigned| {
        number.pick(Op::FCmp(float), Op::ICmp(signed), Op::ICmp(unsigned))
    };
    let op = match op {
        Modulo if number == Number::Float => return float::remainder(b, Op::RoundToZero, x, y),
        Divide if number == Number::Float => Op::FDiv,
        Divide | Modulo => {
            let divisor = safe_divisor(b, number, x, y);
            let op = if op == Divide {
                number.pick(Op::FDiv, Op::SDiv, Op::UDiv)
            } else {
                number.pick(Op::FRem, Op::SRem, Op::URem)
            };
            return b.op(op, &[x, divisor]);
        }
        ShiftLeft => return bits::shift(b, Op::Shl, x, y),
        ShiftRight if number == Number::Signed => return bits::shift(b, Op::AShr, x, y),
        ShiftRight => return bits::shift(b, Op::LShr, x, y),
        Add => either(Op::FAdd, Op::Add),
        Subtract => either(Op::FSub, Op::Sub),
        Multiply => either(Op::FMul, Op::Mul),
        // naga makes branches of `&&` and `||` where their right side may have effects.
        And | LogicalAnd => Op::And,
        InclusiveOr | LogicalOr => Op::Or,
        ExclusiveOr => Op::Xor,
        Equal => compare(F::Oeq, I::Eq, I::Eq),
        NotEqual => compare(F::Une, I::Ne, I::Ne),
        Less => compare(F::Olt, I::Slt, I::Ult),
        LessEqual => compare(F::Ole, I::Sle, I::Ule),
        Greater => compare(F::Ogt, I::Sgt, I::Ugt),
        GreaterEqual => compare(F::Oge, I::Sge, I::Uge),
    };
    b.op(op, &[x, y])
}

/// A float, clamped to the whole numbers that both its own type and the integer `to` hold.
fn clamp_to_integer(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let from = b.ty(x);
    let (digits, largest) = match from {
        Type::F16 => (half::f16::MANTISSA_DIGITS, half::f16::MAX.to_f64()),
        Type::F32 => (f32::MANTISSA_DIGITS, f32::MAX.into()),
        _ => (f64::MANTISSA_DIGITS, f64::MAX),
    };
    let is_signed = to.number == Number::Signed;
    let magnitude_bits = to.ty.bits() - u32::from(is_signed);
    let end = 1u128 << magnitude_bits;
    let greatest = end - (1 << magnitude_bits.saturating_sub(digits));
    let least = if is_signed {
        -(end as f64).min(largest)
    } else {
        0.0
    };
    let least = b.float(from, least);
    let greatest = b.float(from, (greatest as f64).min(largest));
    math::clamp(b, Number::Float, x, least, greatest)
}

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: UnaryOperator, operand: Expr) -> Result<Values> {
        let operands = [self.value(operand)?];
        Ok(componentwise(
            &mut self.shader.b,
            &operands,
            |b, [x]| match op {
                UnaryOperator::Negate => b.neg(x),
                UnaryOperator::LogicalNot | UnaryOperator::BitwiseNot => b.not(x),
            },
        ))
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Result<Values> {
        use TypeInner::{Matrix, Vector};
        let number = self.scalar_of(left).number;
        let x = self.value(left)?;
        let y = self.value(right)?;
        let shapes = (self.inner(left), self.inner(right));
        let b = &mut self.shader.b;
        Ok(match shapes {
            // `math` takes matrices by rows, so it sees each transposed, and the factors change
            // places.
            (&Matrix { columns, .. }, Matrix { .. } | Vector { .. })
                if op == BinaryOperator::Multiply =>
            {
                math::matrix_product(b, number, &y, &x, columns as usize)
            }
            (Vector { .. }, Matrix { .. }) => y
                .chunks(x.len())
                .map(|column| math::dot(b, number, &x, column))
                .collect(),
            _ => componentwise(b, &[x, y], |b, [x, y]| binary(b, op, number, x, y)),
        })
    }

    pub(super) fn select(&mut self, condition: Expr, accept: Expr, reject: Expr) -> Result<Values> {
        let operands = [
            self.value(condition)?,
            self.value(accept)?,
            self.value(reject)?,
        ];
        Ok(componentwise(
            &mut self.shader.b,
            &operands,
            |b, [condition, yes, no]| b.select(condition, yes, no),
        ))
    }

    pub(super) fn derivative(
        &mut self,
        axis: DerivativeAxis,
        control: DerivativeControl,
        operand: Expr,
    ) -> Result<Values> {
        let [along_x, along_y] = match control {
            DerivativeControl::Fine => [Op::DdxFine, Op::DdyFine],
            DerivativeControl::Coarse | DerivativeControl::None => [Op::DdxCoarse, Op::DdyCoarse],
        };
        let operands = [self.value(operand)?];
        Ok(componentwise(
            &mut self.shader.b,
            &operands,
            |b, [x]| match axis {
                DerivativeAxis::X => b.op(along_x, &[x]),
                DerivativeAxis::Y => b.op(along_y, &[x]),
                DerivativeAxis::Width => math::fwidth(b, [along_x, along_y], x),
            },
        ))
    }

    pub(super) fn relational(
        &mut self,
        function: RelationalFunction,
        operand: Expr,
    ) -> Result<Values> {
        let leaves = self.value(operand)?;
        let b = &mut self.shader.b;
        let join = |b: &mut Builder, op| {
            leaves
                .iter()
                .copied()
                .reduce(|so_far, flag| b.op(op, &[so_far, flag]))
                .into_iter()
                .collect()
        };
        let test = |b: &mut Builder, op| leaves.iter().map(|&x| float::apply(b, op, x)).collect();
        Ok(match function {
            RelationalFunction::All => join(b, Op::And),
            RelationalFunction::Any => join(b, Op::Or),
            RelationalFunction::IsNan => test(b, Op::IsNaN),
            RelationalFunction::IsInf => test(b, Op::IsInf),
        })
    }

    pub(super) fn convert(&mut self, operand: Expr, to: Scalar) -> Result<Values> {
        let from = self.scalar_of(operand).number;
        let is_clamped = from == Number::Float && to.number != Number::Float && to.ty != Type::I1;
        let operands = [self.value(operand)?];
        Ok(componentwise(&mut self.shader.b, &operands, |b, [x]| {
            let x = if is_clamped {
                clamp_to_integer(b, x, to)
            } else {
                x
            };
            math::convert(b, x, from, to.ty, to.number)
        }))
    }

    pub(super) fn bitcast(&mut self, operand: Expr, to: Type) -> Result<Values> {
        let leaves = self.value(operand)?;
        Ok(bits::reinterpret(&mut self.shader.b, &leaves, to))
    }
}
