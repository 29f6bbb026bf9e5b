//! HLSL's scalars and operators in the IR's terms.
//!
//! Lowering emits these ops, and the checker folds the same ones, so a constant is what the code
//! would compute.

use midend::ir::{Const, FloatPredicate, IntPredicate, Op, Type};
use midend::math::Number;

use super::tree::BinaryOp;
use super::types::{Class, Scalar};

#[inline]
pub fn value_type(scalar: Scalar) -> Type {
    scalar.info().value_type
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
