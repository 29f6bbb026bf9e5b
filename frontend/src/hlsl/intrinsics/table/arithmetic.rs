//! Arithmetic, logic and geometry.

use std::f64::consts::PI;

use midend::ir::Op;
use midend::math;
use smallvec::smallvec;

use super::{binary, by_number, each_op, each_op_by_number, rows, ternary, unary};
use crate::hlsl::intrinsics::Folding::{Exact, Literals};
use crate::hlsl::intrinsics::Lower::{ResultAndOutput, TwoOutputs, Whole};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{Growth, Rule, Shapes, code};

rows! {
    // Angles.
    "sin" Pure: Real(T) -> T => each_op(Op::Sin), folds(Literals);
    "cos" Pure: Real(T) -> T => each_op(Op::Cos), folds(Literals);
    "tan" Pure: Real(T) -> T => each_op(Op::Tan), folds(Literals);
    "asin" Pure: Real(T) -> T => each_op(Op::Asin), folds(Literals);
    "acos" Pure: Real(T) -> T => each_op(Op::Acos), folds(Literals);
    "atan" Pure: Real(T) -> T => each_op(Op::Atan), folds(Literals);
    "sinh" Pure: Real(T) -> T => each_op(Op::Sinh), folds(Literals);
    "cosh" Pure: Real(T) -> T => each_op(Op::Cosh), folds(Literals);
    "tanh" Pure: Real(T) -> T => each_op(Op::Tanh), folds(Literals);
    "atan2" Pure: Real(T, T) -> T => binary(math::atan2), folds(Literals);
    "sincos" Pure: Real(T, out(T), out(T)) -> VOID => TwoOutputs(code::sincos);
    "degrees" Pure: Real(T) -> T => unary(|b, x| math::scale(b, x, 180.0 / PI)), folds(Literals);
    "radians" Pure: Real(T) -> T => unary(|b, x| math::scale(b, x, PI / 180.0)), folds(Literals);

    // Powers.
    "exp" Pure: Real(T) -> T => unary(math::exp), folds(Literals);
    "exp2" Pure: Real(T) -> T => each_op(Op::Exp2), folds(Literals);
    "log" Pure: Real(T) -> T => unary(math::log), folds(Literals);
    "log2" Pure: Real(T) -> T => each_op(Op::Log2), folds(Literals);
    "log10" Pure: Real(T) -> T => unary(math::log10), folds(Exact(|x| libm::log10(x[0])));
    "pow" Pure: Real(T, T) -> T => binary(math::pow), folds(Exact(|x| libm::pow(x[0], x[1])));
    "sqrt" Pure: Real(T) -> T => each_op(Op::Sqrt), folds(Literals);
    "rsqrt" Pure: Real(T) -> T => each_op(Op::Rsqrt), folds(Literals);
    "rcp" Pure: AnyFloat(T) -> T => unary(math::reciprocal), folds(Literals);
    "ldexp" Pure: Real(T, T) -> T => binary(math::ldexp);
    "frexp" Pure: (each(Float), out(each(Float))) -> each(Float) => ResultAndOutput(code::frexp);

    // Rounding and remainders.
    "ceil" Pure: Real(T) -> T => each_op(Op::Ceil), folds(Literals);
    "floor" Pure: Real(T) -> T => each_op(Op::Floor), folds(Literals);
    "round" Pure: Real(T) -> T => each_op(Op::RoundEven), folds(Literals);
    "trunc" Pure: Real(T) -> T => each_op(Op::RoundToZero), folds(Literals);
    "frac" Pure: Real(T) -> T => each_op(Op::Frac), folds(Literals);
    "fmod" Pure: Real(T, T) -> T => binary(math::fmod);
    "modf" Pure: Real(T, out(T)) -> T => ResultAndOutput(math::modf);

    // Ranges.
    "abs" Pure: Number(T) -> T
        => by_number(|b, number, x| math::abs(b, number, x[0])),
        folds(Literals), grows(Growth::Magnitude);
    "sign" Pure: Number(T) -> each(Int) => by_number(|b, number, x| math::sign(b, number, x[0]));
    "max" Pure: Number(T, T) -> T
        => each_op_by_number(Op::FMax, Op::SMax, Op::UMax), folds(Literals);
    "min" Pure: Number(T, T) -> T
        => each_op_by_number(Op::FMin, Op::SMin, Op::UMin), folds(Literals);
    "clamp" Pure: Number(T, T, T) -> T
        => by_number(|b, number, x| math::clamp(b, number, x[0], x[1], x[2])), folds(Literals);
    "saturate" Pure: AnyFloat(T) -> T => each_op(Op::Saturate);
    "step" Pure: Real(T, T) -> T => binary(math::step);
    "smoothstep" Pure: Real(T, T, T) -> T => ternary(math::smoothstep);
    "lerp" Pure: Real(T, T, T) -> T => ternary(math::lerp);
    "mad" Pure: Number(T, T, T) -> T
        => each_op_by_number(Op::FMad, Op::SMad, Op::UMad), grows(Growth::MultiplyAdd);
    "fma" Pure: ExactDouble(T, T, T) -> T => each_op(Op::Fma);

    // Truth values.
    "isfinite" Pure: Real(T) -> BOOLS => each_op(Op::IsFinite);
    "isinf" Pure: Real(T) -> BOOLS => each_op(Op::IsInf);
    "isnan" Pure: Real(T) -> BOOLS => each_op(Op::IsNaN);
    "isnormal" Pure: Real(T) -> BOOLS => each_op(Op::IsNormal);
    "all" Pure: Any(T) -> BOOL => Whole(|b, x| code::combine_truths(b, Op::And, &x[0]));
    "any" Pure: Any(T) -> BOOL => Whole(|b, x| code::combine_truths(b, Op::Or, &x[0]));
    "and" Pure: (BOOLS, BOOLS) -> BOOLS => each_op(Op::And);
    "or" Pure: (BOOLS, BOOLS) -> BOOLS => each_op(Op::Or);
    "select" Pure: Any(BOOLS, T, T) -> T => each_op(Op::Select), rule(Rule::Select);

    // Vectors and matrices.
    "length" Pure: Real(TN) -> T1 => Whole(|b, x| smallvec![math::length(b, &x[0])]);
    "normalize" Pure: Real(TN) -> TN => Whole(|b, x| math::normalize(b, &x[0]));
    "distance" Pure: Real(TN, TN) -> T1 => Whole(|b, x| smallvec![math::distance(b, &x[0], &x[1])]);
    "dot" Pure: Number(TN, TN) -> T1
        => Whole(|b, x| smallvec![math::dot(b, x.number(0), &x[0], &x[1])]),
        grows(Growth::SumOfProducts);
    "cross" Pure: Real(T3, T3) -> T3 => Whole(|b, x| math::cross(b, &x[0], &x[1]));
    "reflect" Pure: Real(TN, TN) -> TN => Whole(|b, x| math::reflect(b, &x[0], &x[1]));
    "refract" Pure: Real(TN, TN, T1) -> TN => Whole(|b, x| math::refract(b, &x[0], &x[1], x[2][0]));
    "faceforward" Pure: Real(TN, TN, TN) -> TN
        => Whole(|b, x| math::face_forward(b, &x[0], &x[1], &x[2]));
    "dst" Pure: Number(T4, T4) -> T4 => Whole(code::dst);
    "lit" Pure: Real(T1, T1, T1) -> T4 => Whole(code::lit);
    "mul" Pure: Number(T, T) -> T
        => Whole(code::mul), shapes(Shapes::Product), grows(Growth::SumOfProducts);
    "determinant" Pure: Real(T) -> T1
        => Whole(|b, x| smallvec![math::determinant(b, &x[0])]), shapes(Shapes::Square);
    "transpose" Pure: Any(T) -> T => Whole(code::transpose), shapes(Shapes::Transposed);
}
