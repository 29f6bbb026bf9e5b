//! WGSL's numeric and packing built-in functions.

use std::f64::consts::PI;

use midend::ir::{Builder, Op, Type, Value, Values};
use midend::math::{self, Number};
use naga::{MathFunction, TypeInner};
use smallvec::SmallVec;

use super::arithmetic::componentwise;
use super::{Expr, Lowering};
use crate::error::Result;
use crate::vulkan::functions::bits::{self, resize};
use crate::vulkan::functions::float;
use crate::vulkan::functions::packed::{self, Encoding, Factor};

/// The start and the width of a field of `x`, cut short so that it lies inside.
fn field_within(b: &mut Builder, x: Value, start: Value, width: Value) -> (Value, Value) {
    let bits = b.i32(b.ty(x).bits());
    let start = b.op(Op::UMin, &[start, bits]);
    let room = b.op(Op::Sub, &[bits, start]);
    (start, b.op(Op::UMin, &[width, room]))
}

/// Applies a function that gives an `I32`, which may be -1, and gives its operand's type.
fn as_operand_type(
    b: &mut Builder,
    args: &[Values],
    compute: impl Fn(&mut Builder, Value) -> Value,
) -> Values {
    componentwise(b, args, |b, [x]| {
        let word = compute(b, x);
        resize(b, word, Number::Signed, b.ty(x))
    })
}

/// The first parts of all components, and then their second parts.
fn in_two_parts(
    b: &mut Builder,
    leaves: &[Value],
    split: fn(&mut Builder, Value) -> (Value, Value),
) -> Values {
    let (mut firsts, seconds): (Values, Values) = leaves.iter().map(|&x| split(b, x)).unzip();
    firsts.extend(seconds);
    firsts
}

fn packed_dot(b: &mut Builder, args: &[Values], number: Number) -> Value {
    let x = Factor {
        leaves: &args[0],
        number,
    };
    let y = Factor {
        leaves: &args[1],
        number,
    };
    packed::dot(b, x, y, Type::I32)
}

fn pack_clamped(
    b: &mut Builder,
    args: &[Values],
    number: Number,
    least: i32,
    greatest: u32,
) -> Value {
    let least = b.i32(least as u32);
    let greatest = b.i32(greatest);
    let bytes = componentwise(b, args, |b, [x]| math::clamp(b, number, x, least, greatest));
    packed::pack_bytes(b, &bytes)
}

impl Lowering<'_> {
    pub(super) fn math(&mut self, function: MathFunction, arguments: &[Expr]) -> Result<Values> {
        use MathFunction::*;
        let number = self.scalar_of(arguments[0]).number;
        let shape = self.inner(arguments[0]);
        let args = arguments.iter().map(|&argument| self.value(argument));
        let args = &args.collect::<Result<SmallVec<[Values; 4]>>>()?;
        let first = &args[0];
        let b = &mut self.shader.b;
        let each = |b: &mut Builder, op| componentwise(b, args, |b, [x]| float::apply(b, op, x));
        let one = |value| Values::from_slice(&[value]);
        Ok(match function {
            Saturate => each(b, Op::Saturate),
            Cos => each(b, Op::Cos),
            Cosh => each(b, Op::Cosh),
            Sin => each(b, Op::Sin),
            Sinh => each(b, Op::Sinh),
            Tan => each(b, Op::Tan),
            Tanh => each(b, Op::Tanh),
            Acos => each(b, Op::Acos),
            Asin => each(b, Op::Asin),
            Atan => each(b, Op::Atan),
            Ceil => each(b, Op::Ceil),
            Floor => each(b, Op::Floor),
            Round => each(b, Op::RoundEven),
            Fract => each(b, Op::Frac),
            Trunc => each(b, Op::RoundToZero),
            Exp2 => each(b, Op::Exp2),
            Log2 => each(b, Op::Log2),
            Sqrt => each(b, Op::Sqrt),
            InverseSqrt => each(b, Op::Rsqrt),

            Abs => componentwise(b, args, |b, [x]| math::abs(b, number, x)),
            Min => componentwise(b, args, |b, pair: [_; 2]| {
                b.op(number.pick(Op::FMin, Op::SMin, Op::UMin), &pair)
            }),
            Max => componentwise(b, args, |b, pair: [_; 2]| {
                b.op(number.pick(Op::FMax, Op::SMax, Op::UMax), &pair)
            }),
            Clamp => componentwise(b, args, |b, [x, low, high]| {
                math::clamp(b, number, x, low, high)
            }),
            Sign if number == Number::Float => componentwise(b, args, |b, [x]| float::sign(b, x)),
            Sign => as_operand_type(b, args, |b, x| math::sign(b, number, x)),
            Atan2 => componentwise(b, args, |b, [y, x]| math::atan2(b, y, x)),
            Asinh => componentwise(b, args, |b, [x]| float::asinh(b, x)),
            Acosh => componentwise(b, args, |b, [x]| float::area_logarithm(b, x, -1.0)),
            Atanh => componentwise(b, args, |b, [x]| float::atanh(b, x)),
            Radians => componentwise(b, args, |b, [x]| math::scale(b, x, PI / 180.0)),
            Degrees => componentwise(b, args, |b, [x]| math::scale(b, x, 180.0 / PI)),
            Exp => componentwise(b, args, |b, [x]| math::exp(b, x)),
            Log => componentwise(b, args, |b, [x]| math::log(b, x)),
            Pow => componentwise(b, args, |b, [x, y]| math::pow(b, x, y)),
            Ldexp => componentwise(b, args, |b, [x, exponent]| {
                let exponent = resize(b, exponent, Number::Signed, Type::I32);
                float::ldexp(b, x, exponent)
            }),
            Fma => componentwise(b, args, float::fused_multiply_add),
            Mix => componentwise(b, args, |b, [x, y, t]| math::lerp(b, x, y, t)),
            Step => componentwise(b, args, |b, [edge, x]| math::step(b, edge, x)),
            SmoothStep => componentwise(b, args, |b, [low, high, x]| {
                math::smoothstep(b, low, high, x)
            }),
            QuantizeToF16 => componentwise(b, args, |b, [x]| float::quantize(b, x)),
            Modf => in_two_parts(b, first, float::modf),
            // naga's exponent is as wide as the float (`front/type_gen.rs`), where WGSL has `i32`.
            Frexp => in_two_parts(b, first, |b, x| {
                let (mantissa, exponent) = float::frexp(b, x);
                let ty = b.ty(x).to_int();
                (mantissa, resize(b, exponent, Number::Signed, ty))
            }),

            Dot => one(math::dot(b, number, first, &args[1])),
            Cross => math::cross(b, first, &args[1]),
            Length => one(float::length(b, first)),
            Distance => {
                let difference = componentwise(b, args, |b, pair: [_; 2]| b.op(Op::FSub, &pair));
                one(float::length(b, &difference))
            }
            Normalize => float::normalize(b, first),
            FaceForward => math::face_forward(b, first, &args[1], &args[2]),
            Reflect => math::reflect(b, first, &args[1]),
            Refract => math::refract(b, first, &args[1], args[2][0]),
            Determinant => one(math::determinant(b, first)),
            Transpose => {
                let &TypeInner::Matrix { rows, .. } = shape else {
                    unreachable!("naga has checked that this is a matrix")
                };
                math::transpose(first, rows as usize)
            }
            Outer | Inverse => unreachable!("WGSL has no such function"),

            CountOneBits => as_operand_type(b, args, |b, x| b.op(Op::CountBits, &[x])),
            FirstTrailingBit => as_operand_type(b, args, |b, x| b.op(Op::FirstBitLow, &[x])),
            FirstLeadingBit => as_operand_type(b, args, |b, x| math::highest_bit(b, number, x)),
            CountTrailingZeros => as_operand_type(b, args, |b, x| {
                let lowest = b.op(Op::FirstBitLow, &[x]);
                b.op_imm(Op::UMin, lowest, b.ty(x).bits().into())
            }),
            CountLeadingZeros => as_operand_type(b, args, |b, x| {
                let highest = math::highest_bit(b, Number::Unsigned, x);
                let top = b.i32(b.ty(x).bits() - 1);
                b.op(Op::Sub, &[top, highest])
            }),
            ReverseBits => componentwise(b, args, |b, [x]| b.op(Op::ReverseBits, &[x])),
            ExtractBits => componentwise(b, args, |b, [x, start, width]| {
                let (start, width) = field_within(b, x, start, width);
                bits::extract(b, x, number, start, width)
            }),
            InsertBits => componentwise(b, args, |b, [base, new, start, width]| {
                let (start, width) = field_within(b, base, start, width);
                bits::insert(b, base, new, start, width)
            }),

            Dot4I8Packed => one(packed_dot(b, args, Number::Signed)),
            Dot4U8Packed => one(packed_dot(b, args, Number::Unsigned)),
            Pack4x8snorm | Pack2x16snorm => one(packed::pack_floats(b, first, Encoding::Snorm)),
            Pack4x8unorm | Pack2x16unorm => one(packed::pack_floats(b, first, Encoding::Unorm)),
            Pack2x16float => one(packed::pack_floats(b, first, Encoding::Half(None))),
            Pack4xI8 | Pack4xU8 => one(packed::pack_bytes(b, first)),
            Pack4xI8Clamp => one(pack_clamped(b, args, Number::Signed, -128, 127)),
            Pack4xU8Clamp => one(pack_clamped(b, args, Number::Unsigned, 0, 255)),
            Unpack4x8snorm => packed::unpack_floats(b, first[0], 4, Encoding::Snorm),
            Unpack4x8unorm => packed::unpack_floats(b, first[0], 4, Encoding::Unorm),
            Unpack2x16snorm => packed::unpack_floats(b, first[0], 2, Encoding::Snorm),
            Unpack2x16unorm => packed::unpack_floats(b, first[0], 2, Encoding::Unorm),
            Unpack2x16float => packed::unpack_floats(b, first[0], 2, Encoding::Half(None)),
            Unpack4xI8 => packed::unpack_bytes(b, first[0], Number::Signed),
            Unpack4xU8 => packed::unpack_bytes(b, first[0], Number::Unsigned),
        })
    }
}
