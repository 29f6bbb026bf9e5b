//! HLSL's scalars, operators and componentwise intrinsics in the IR's terms.
//!
//! Lowering emits these ops, and the checker folds the same ones, so a constant is what the code would compute.

use std::f64::consts::PI;

use midend::ir::{Builder, Const, FloatPredicate, IntPredicate, Op, Type, Value};
use midend::math::{self, Number};

use super::intrinsics::Intrinsic::{self, *};
use super::tree::BinaryOp;
use super::types::{Class, Scalar};

pub fn value_type(scalar: Scalar) -> Type {
    match (scalar.class(), scalar.bits()) {
        (Class::Bool, _) => Type::I1,
        (Class::Float, 16) => Type::F16,
        (Class::Float, 32) => Type::F32,
        (Class::Float, _) => Type::F64,
        (_, 16) => Type::I16,
        (_, 32) => Type::I32,
        _ => Type::I64,
    }
}

pub fn number(scalar: Scalar) -> Number {
    match scalar.class() {
        Class::Float => Number::Float,
        Class::Signed => Number::Signed,
        Class::Unsigned | Class::Bool => Number::Unsigned,
    }
}

/// The constant for the bits of an [`ExprKind::Literal`](super::tree::ExprKind::Literal).
#[inline]
pub fn constant(bits: u64, scalar: Scalar) -> Const {
    let ty = value_type(scalar);
    if ty.is_float() {
        Const::float(ty, f64::from_bits(bits))
    } else {
        Const::new(ty, bits)
    }
}

/// The reverse of [`constant`].
#[inline]
pub fn literal(value: Const, scalar: Scalar) -> u64 {
    match number(scalar) {
        Number::Float => value.to_f64().to_bits(),
        Number::Signed => value.signed() as u64,
        Number::Unsigned => value.bits,
    }
}

pub fn binary_op(op: BinaryOp, number: Number) -> Op {
    use {FloatPredicate as F, IntPredicate as I};
    let compare = |float, signed, unsigned| {
        number.pick(Op::FCmp(float), Op::ICmp(signed), Op::ICmp(unsigned))
    };
    match op {
        BinaryOp::Add => number.pick(Op::FAdd, Op::Add, Op::Add),
        BinaryOp::Sub => number.pick(Op::FSub, Op::Sub, Op::Sub),
        BinaryOp::Mul => number.pick(Op::FMul, Op::Mul, Op::Mul),
        BinaryOp::Div => number.pick(Op::FDiv, Op::SDiv, Op::UDiv),
        BinaryOp::Rem => number.pick(Op::FRem, Op::SRem, Op::URem),
        BinaryOp::Shl => Op::Shl,
        BinaryOp::Shr if number == Number::Signed => Op::AShr,
        BinaryOp::Shr => Op::LShr,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Xor => Op::Xor,
        BinaryOp::Eq => compare(F::Oeq, I::Eq, I::Eq),
        BinaryOp::Ne => compare(F::Une, I::Ne, I::Ne),
        BinaryOp::Lt => compare(F::Olt, I::Slt, I::Ult),
        BinaryOp::Le => compare(F::Ole, I::Sle, I::Ule),
        BinaryOp::Gt => compare(F::Ogt, I::Sgt, I::Ugt),
        BinaryOp::Ge => compare(F::Oge, I::Sge, I::Uge),
    }
}

/// The one op that an intrinsic applies to each component, if there is one.
fn single_op(intrinsic: Intrinsic, number: Number) -> Option<Op> {
    Some(match intrinsic {
        Acos => Op::Acos,
        Asin => Op::Asin,
        Atan => Op::Atan,
        Ceil => Op::Ceil,
        Cos => Op::Cos,
        Cosh => Op::Cosh,
        Exp2 => Op::Exp2,
        Floor => Op::Floor,
        Frac => Op::Frac,
        Log2 => Op::Log2,
        Round => Op::RoundEven,
        Rsqrt => Op::Rsqrt,
        Sin => Op::Sin,
        Sinh => Op::Sinh,
        Sqrt => Op::Sqrt,
        Tan => Op::Tan,
        Tanh => Op::Tanh,
        Trunc => Op::RoundToZero,
        Ddx | DdxCoarse => Op::DdxCoarse,
        DdxFine => Op::DdxFine,
        Ddy | DdyCoarse => Op::DdyCoarse,
        DdyFine => Op::DdyFine,
        IsFinite => Op::IsFinite,
        IsInf => Op::IsInf,
        IsNan => Op::IsNaN,
        IsNormal => Op::IsNormal,
        Saturate => Op::Saturate,
        Fma => Op::Fma,
        Max => number.pick(Op::FMax, Op::SMax, Op::UMax),
        Min => number.pick(Op::FMin, Op::SMin, Op::UMin),
        Mad => number.pick(Op::FMad, Op::SMad, Op::UMad),
        And => Op::And,
        Or => Op::Or,
        Select => Op::Select,
        CountBits => Op::CountBits,
        FirstBitLow => Op::FirstBitLow,
        ReverseBits => Op::ReverseBits,
        AsDouble => Op::MakeDouble,
        F16ToF32 => Op::F16BitsToF32,
        F32ToF16 => Op::F32ToF16Bits,
        CheckAccessFullyMapped => Op::CheckAccessFullyMapped,
        _ => return None,
    })
}

/// One component of an intrinsic that works on each by itself. `number` is the kind of the first argument.
pub fn component(
    b: &mut Builder,
    intrinsic: Intrinsic,
    number: Number,
    result: Type,
    args: &[Value],
) -> Option<Value> {
    if let Some(op) = single_op(intrinsic, number) {
        return Some(b.op(op, args));
    }
    Some(match (intrinsic, args) {
        (Degrees, &[x]) => math::scale(b, x, 180.0 / PI),
        (Radians, &[x]) => math::scale(b, x, PI / 180.0),
        (Exp, &[x]) => math::exp(b, x),
        (Log, &[x]) => math::log(b, x),
        (Log10, &[x]) => math::log10(b, x),
        (Rcp, &[x]) => math::reciprocal(b, x),
        (Fwidth, &[x]) => math::fwidth(b, [Op::DdxCoarse, Op::DdyCoarse], x),
        (Abs, &[x]) => math::abs(b, number, x),
        (Sign, &[x]) => math::sign(b, number, x),
        (FirstBitHigh, &[x]) => math::highest_bit(b, number, x),
        (Atan2, &[y, x]) => math::atan2(b, y, x),
        (Fmod, &[x, y]) => math::fmod(b, x, y),
        (Ldexp, &[x, y]) => math::ldexp(b, x, y),
        (Pow, &[x, y]) => math::pow(b, x, y),
        (Step, &[edge, x]) => math::step(b, edge, x),
        (Lerp, &[x, y, t]) => math::lerp(b, x, y, t),
        (SmoothStep, &[low, high, x]) => math::smoothstep(b, low, high, x),
        (Clamp, &[x, low, high]) => math::clamp(b, number, x, low, high),
        (AsFloat | AsInt | AsUint | AsFloat16 | AsInt16 | AsUint16, &[x]) => {
            math::bitcast(b, x, result)
        }
        (NonUniformResourceIndex, &[x]) => {
            let bits = math::bitcast(b, x, result.to_int());
            let marked = b.op(Op::NonUniform, &[bits]);
            math::bitcast(b, marked, result)
        }
        _ => return None,
    })
}
