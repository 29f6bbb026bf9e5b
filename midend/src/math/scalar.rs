//! Functions of single numbers.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_2, PI};

use super::{Number, float_like, scale};
use crate::ir::{Builder, Const, FloatPredicate, IntPredicate, Op, Type, Value, evaluate};

/// Compares a float with zero.
pub fn compare_with_zero(b: &mut Builder, predicate: FloatPredicate, x: Value) -> Value {
    let zero = float_like(b, x, 0.0);
    b.fcmp(predicate, x, zero)
}

/// Whether a number is not zero. NaN is not.
pub fn is_nonzero(b: &mut Builder, x: Value) -> Value {
    match b.ty(x) {
        Type::I1 => x,
        ty if ty.is_float() => compare_with_zero(b, FloatPredicate::Une, x),
        _ => b.op_imm(Op::ICmp(IntPredicate::Ne), x, 0),
    }
}

/// Converts `x`, a number of kind `from`, to the type `ty` of kind `to`. An `I1` is an unsigned 0
/// or 1.
#[inline]
pub fn convert(b: &mut Builder, x: Value, from: Number, ty: Type, to: Number) -> Value {
    match ty {
        _ if ty == b.ty(x) => x,
        Type::I1 => is_nonzero(b, x),
        _ => b.op_as(conversion(b.ty(x), from, ty, to), ty, &[x]),
    }
}

/// What [`convert`] gives for a constant.
pub fn convert_constant(x: Const, from: Number, ty: Type, to: Number) -> Const {
    match ty {
        _ if ty == x.ty => x,
        Type::I1 if x.ty.is_float() => Const::bool(x.to_f64() != 0.0),
        Type::I1 => Const::bool(x.bits != 0),
        _ => evaluate(conversion(x.ty, from, ty, to), ty, &[x])
            .expect("a conversion is arithmetic")[0],
    }
}

fn conversion(source: Type, from: Number, target: Type, to: Number) -> Op {
    let widens = target.bits() > source.bits();
    match (from, to) {
        (Number::Float, _) => to.pick(
            if widens { Op::FExt } else { Op::FTrunc },
            Op::FToS,
            Op::FToU,
        ),
        (Number::Signed, Number::Float) => Op::SToF,
        (Number::Unsigned, Number::Float) => Op::UToF,
        (Number::Signed, _) if widens => Op::SExt,
        (Number::Unsigned, _) if widens => Op::ZExt,
        _ => Op::Trunc,
    }
}

/// The magnitude. That of the least signed integer is itself.
pub fn abs(b: &mut Builder, number: Number, x: Value) -> Value {
    match number {
        Number::Float => b.op(Op::FAbs, &[x]),
        Number::Signed => {
            let negated = b.neg(x);
            b.op(Op::SMax, &[x, negated])
        }
        Number::Unsigned => x,
    }
}

/// -1, 0 or 1, as an `I32`.
pub fn sign(b: &mut Builder, number: Number, x: Value) -> Value {
    if number == Number::Signed {
        // Not a clamp to -1 and 1, which Mesa 26.2 then finds unequal to -1.
        let is_negative = b.op_imm(Op::ICmp(IntPredicate::Slt), x, 0);
        let zero_or_one = b.op_imm(Op::UMin, x, 1);
        let minus_one = b.int(b.ty(x), u64::MAX);
        let sign = b.select(is_negative, minus_one, zero_or_one);
        return convert(b, sign, number, Type::I32, number);
    }
    let positive = if number == Number::Float {
        compare_with_zero(b, FloatPredicate::Ogt, x)
    } else {
        is_nonzero(b, x)
    };
    let positive = b.op_as(Op::ZExt, Type::I32, &[positive]);
    if number == Number::Unsigned {
        return positive;
    }
    let negative = compare_with_zero(b, FloatPredicate::Olt, x);
    let minus_one = b.i32(u32::MAX);
    b.select(negative, minus_one, positive)
}

/// `min(max(x, low), high)`.
pub fn clamp(b: &mut Builder, number: Number, x: Value, low: Value, high: Value) -> Value {
    let raised = b.op(number.pick(Op::FMax, Op::SMax, Op::UMax), &[x, low]);
    b.op(number.pick(Op::FMin, Op::SMin, Op::UMin), &[raised, high])
}

/// The position of the highest bit that is set, or that differs from the sign; -1 if there is none.
pub fn highest_bit(b: &mut Builder, number: Number, x: Value) -> Value {
    let op = if number == Number::Signed {
        Op::FirstBitSignedHigh
    } else {
        Op::FirstBitHigh
    };
    let leading = b.op(op, &[x]);
    let top = b.i32(b.ty(x).bits() - 1);
    let position = b.op(Op::Sub, &[top, leading]);
    let none = b.op_imm(Op::ICmp(IntPredicate::Eq), leading, u64::MAX);
    b.select(none, leading, position)
}

/// `1 / x`.
pub fn reciprocal(b: &mut Builder, x: Value) -> Value {
    let one = float_like(b, x, 1.0);
    b.op(Op::FDiv, &[one, x])
}

/// e to the power `x`.
pub fn exp(b: &mut Builder, x: Value) -> Value {
    let exponent = scale(b, x, LOG2_E);
    b.op(Op::Exp2, &[exponent])
}

/// The natural logarithm.
pub fn log(b: &mut Builder, x: Value) -> Value {
    let binary = b.op(Op::Log2, &[x]);
    scale(b, binary, LN_2)
}

/// The logarithm to base 10.
pub fn log10(b: &mut Builder, x: Value) -> Value {
    let binary = b.op(Op::Log2, &[x]);
    scale(b, binary, LOG10_2)
}

/// NaN for a negative `x`, except with a constant exponent of 0 or 2, which shaders rely on.
pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    match b.as_const(y).map(Const::to_f64) {
        Some(0.0) => float_like(b, x, 1.0),
        Some(2.0) => b.op(Op::FMul, &[x, x]),
        _ => {
            let logarithm = b.op(Op::Log2, &[x]);
            let exponent = b.op(Op::FMul, &[logarithm, y]);
            b.op(Op::Exp2, &[exponent])
        }
    }
}

/// `x` times 2 to the power `exponent`, a float.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let factor = b.op(Op::Exp2, &[exponent]);
    b.op(Op::FMul, &[x, factor])
}

/// The mantissa of an `F32` from 0.5 up to 1, without its sign, and the exponent as an `I32`. Both
/// are 0 for 0.
pub fn frexp(b: &mut Builder, x: Value) -> (Value, Value) {
    let nonzero = is_nonzero(b, x);
    let bits = b.op_as(Op::Bitcast, Type::I32, &[x]);
    let fraction = b.op_imm(Op::And, bits, 0x007F_FFFF);
    let mantissa = b.op_imm(Op::Or, fraction, 0.5f32.to_bits().into());
    let mantissa = b.op_as(Op::Bitcast, Type::F32, &[mantissa]);
    let high = b.op_imm(Op::LShr, bits, 23);
    let biased = b.op_imm(Op::And, high, 0xFF);
    let exponent = b.op_imm(Op::Sub, biased, 126);
    let no_mantissa = b.float(Type::F32, 0.0);
    let no_exponent = b.i32(0);
    (
        b.select(nonzero, mantissa, no_mantissa),
        b.select(nonzero, exponent, no_exponent),
    )
}

/// The fractional and whole parts, both with the sign of `x`.
pub fn modf(b: &mut Builder, x: Value) -> (Value, Value) {
    let whole = b.op(Op::RoundToZero, &[x]);
    (b.op(Op::FSub, &[x, whole]), whole)
}

/// The remainder with the sign of `x`.
pub fn fmod(b: &mut Builder, x: Value, y: Value) -> Value {
    let quotient = b.op(Op::FDiv, &[x, y]);
    let positive = compare_with_zero(b, FloatPredicate::Oge, quotient);
    let magnitude = b.op(Op::FAbs, &[quotient]);
    let fraction = b.op(Op::Frac, &[magnitude]);
    let negated = b.neg(fraction);
    let signed = b.select(positive, fraction, negated);
    b.op(Op::FMul, &[signed, y])
}

/// The angle of the point (`x`, `y`), from -π to π.
pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    let slope = b.op(Op::FDiv, &[y, x]);
    let angle = b.op(Op::Atan, &[slope]);
    let below = compare_with_zero(b, FloatPredicate::Olt, y);
    let above = compare_with_zero(b, FloatPredicate::Oge, y);
    let [down, up, back, forth] =
        [-FRAC_PI_2, FRAC_PI_2, -PI, PI].map(|turn| float_like(b, x, turn));
    let half_turn = b.select(below, back, forth);
    let turned = b.op(Op::FAdd, &[angle, half_turn]);
    let unless_above = b.select(below, down, angle);
    let vertical = b.select(above, up, unless_above);
    let left = compare_with_zero(b, FloatPredicate::Olt, x);
    let on_axis = compare_with_zero(b, FloatPredicate::Oeq, x);
    let off_axis = b.select(left, turned, angle);
    b.select(on_axis, vertical, off_axis)
}

/// `from + t * (to - from)`.
pub fn lerp(b: &mut Builder, from: Value, to: Value, t: Value) -> Value {
    let distance = b.op(Op::FSub, &[to, from]);
    let step = b.op(Op::FMul, &[t, distance]);
    b.op(Op::FAdd, &[from, step])
}

/// 0 below `edge`, else 1.
pub fn step(b: &mut Builder, edge: Value, x: Value) -> Value {
    let below = b.fcmp(FloatPredicate::Olt, x, edge);
    let [zero, one] = [0.0, 1.0].map(|value| float_like(b, x, value));
    b.select(below, zero, one)
}

/// The Hermite curve from 0 at `low` to 1 at `high`.
pub fn smoothstep(b: &mut Builder, low: Value, high: Value, x: Value) -> Value {
    let width = b.op(Op::FSub, &[high, low]);
    let offset = b.op(Op::FSub, &[x, low]);
    let ratio = b.op(Op::FDiv, &[offset, width]);
    let t = b.op(Op::Saturate, &[ratio]);
    let three = float_like(b, x, 3.0);
    let doubled = scale(b, t, 2.0);
    let slope = b.op(Op::FSub, &[three, doubled]);
    let square = b.op(Op::FMul, &[t, t]);
    b.op(Op::FMul, &[square, slope])
}

/// The sum of the magnitudes of the two `derivatives` of `x`.
pub fn fwidth(b: &mut Builder, derivatives: [Op; 2], x: Value) -> Value {
    let changes = derivatives.map(|op| {
        let change = b.op(op, &[x]);
        b.op(Op::FAbs, &[change])
    });
    b.op(Op::FAdd, &changes)
}

/// The bits of `x` as the type `ty`.
pub fn bitcast(b: &mut Builder, x: Value, ty: Type) -> Value {
    if b.ty(x) == ty {
        x
    } else {
        b.op_as(Op::Bitcast, ty, &[x])
    }
}
