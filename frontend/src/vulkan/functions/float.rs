//! Functions of floats, and for doubles some that the IR has only for narrower ones.

use midend::ir::{Builder, Flags, FloatPredicate, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};

use super::bits::{self, resize};

/// `x op constant`.
pub fn with_constant(b: &mut Builder, op: Op, x: Value, constant: f64) -> Value {
    let constant = b.float(b.ty(x), constant);
    b.op(op, &[x, constant])
}

/// Emits what no later compiler may rearrange.
fn precisely(b: &mut Builder, emit: impl FnOnce(&mut Builder) -> Value) -> Value {
    let outer = b.flags;
    b.flags |= Flags::PRECISE;
    let result = emit(b);
    b.flags = outer;
    result
}

/// An op of one float, of any width.
pub fn apply(b: &mut Builder, op: Op, x: Value) -> Value {
    match op {
        _ if b.ty(x) != Type::F64 || b.as_const(x).is_some() => b.op(op, &[x]),
        Op::IsNaN => precisely(b, |b| b.fcmp(FloatPredicate::Une, x, x)),
        Op::IsInf => precisely(b, |b| {
            let magnitude = b.op(Op::FAbs, &[x]);
            with_constant(b, Op::FCmp(FloatPredicate::Ogt), magnitude, f64::MAX)
        }),
        Op::RoundEven | Op::RoundToZero | Op::Floor | Op::Ceil => {
            precisely(b, |b| round_double(b, op, x))
        }
        Op::Frac => {
            let whole = apply(b, Op::Floor, x);
            b.op(Op::FSub, &[x, whole])
        }
        Op::Sqrt => precisely(b, |b| double_square_root(b, x)),
        Op::Rsqrt => {
            let root = apply(b, Op::Sqrt, x);
            math::reciprocal(b, root)
        }
        _ => b.op(op, &[x]),
    }
}

/// A float as words, the last of which holds its sign and exponent. A half is widened first.
struct Parts {
    words: Values,
    ty: Type,
    /// Where the exponent starts in the last word, and its bias.
    shift: u32,
    bias: u32,
}

impl Parts {
    fn of(b: &mut Builder, x: Value) -> Self {
        let (ty, shift, bias) = if b.ty(x) == Type::F64 {
            (Type::F64, 20, 1023)
        } else {
            (Type::F32, 23, 127)
        };
        let wide = resize(b, x, Number::Float, ty);
        Self {
            words: bits::reinterpret(b, &[wide], Type::I32),
            ty,
            shift,
            bias,
        }
    }

    fn top(&self) -> Value {
        self.words[self.words.len() - 1]
    }

    fn with_top(&self, b: &mut Builder, top: Value) -> Value {
        let words: Values = self.words[..self.words.len() - 1]
            .iter()
            .copied()
            .chain([top])
            .collect();
        bits::reinterpret(b, &words, self.ty)[0]
    }
}

/// `magnitude`, which is not negative, with the sign of `x`.
fn with_sign_of(b: &mut Builder, magnitude: Value, x: Value) -> Value {
    let parts = Parts::of(b, magnitude);
    let top = Parts::of(b, x).top();
    let sign = b.op_imm(Op::And, top, 1 << 31);
    let top = b.op(Op::Or, &[parts.top(), sign]);
    let signed = parts.with_top(b, top);
    resize(b, signed, Number::Float, b.ty(x))
}

/// From 2^52 on a double is whole, so adding that much rounds to the nearest even integer.
fn round_double(b: &mut Builder, op: Op, x: Value) -> Value {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let magnitude = b.op(Op::FAbs, &[x]);
    let raised = with_constant(b, Op::FAdd, magnitude, WHOLE);
    let nearest = with_constant(b, Op::FSub, raised, WHOLE);
    let has_fraction = with_constant(b, Op::FCmp(FloatPredicate::Olt), magnitude, WHOLE);
    let nearest = b.select(has_fraction, nearest, magnitude);
    let signed = with_sign_of(b, nearest, x);
    let mut corrected = |rounded, exact, predicate, step| {
        let is_past = b.fcmp(predicate, rounded, exact);
        let stepped = with_constant(b, Op::FAdd, rounded, step);
        b.select(is_past, stepped, rounded)
    };
    match op {
        Op::Floor => corrected(signed, x, FloatPredicate::Ogt, -1.0),
        Op::Ceil => corrected(signed, x, FloatPredicate::Olt, 1.0),
        Op::RoundToZero => {
            let truncated = corrected(nearest, magnitude, FloatPredicate::Ogt, -1.0);
            with_sign_of(b, truncated, x)
        }
        _ => signed,
    }
}

/// The root of the mantissa in single precision, refined by Newton's method.
fn double_square_root(b: &mut Builder, x: Value) -> Value {
    let (_, exponent) = frexp(b, x);
    let half = b.op_imm(Op::AShr, exponent, 1);
    let excess = b.op_imm(Op::Mul, half, -2i64 as u64);
    let reduced = ldexp(b, x, excess);
    let single = b.op_as(Op::FTrunc, Type::F32, &[reduced]);
    let guess = b.op(Op::Sqrt, &[single]);
    let mut root = b.op_as(Op::FExt, Type::F64, &[guess]);
    for _ in 0..2 {
        let quotient = b.op(Op::FDiv, &[reduced, root]);
        let sum = b.op(Op::FAdd, &[root, quotient]);
        root = math::scale(b, sum, 0.5);
    }
    let root = ldexp(b, root, half);
    let doubled = b.op(Op::FAdd, &[x, x]);
    // Only zero and infinity equal their doubles, and they are their own roots.
    let is_own_root = b.fcmp(FloatPredicate::Oeq, x, doubled);
    let is_in_domain = math::compare_with_zero(b, FloatPredicate::Oge, x);
    let is_own_root = b.op(Op::And, &[is_own_root, is_in_domain]);
    b.select(is_own_root, x, root)
}

/// The mantissa, from 0.5 up to 1 with the sign of `x`, and the exponent. A denormal counts as
/// zero.
pub fn frexp(b: &mut Builder, x: Value) -> (Value, Value) {
    let parts = Parts::of(b, x);
    let biased = bits::field(
        b,
        parts.top(),
        Number::Unsigned,
        parts.shift,
        31 - parts.shift,
    );
    let is_normal = math::is_nonzero(b, biased);
    let exponent = b.op_imm(Op::Sub, biased, (parts.bias - 1).into());
    let change = b.op_imm(Op::Shl, exponent, parts.shift.into());
    let top = b.op(Op::Sub, &[parts.top(), change]);
    let mantissa = parts.with_top(b, top);
    let mantissa = resize(b, mantissa, Number::Float, b.ty(x));
    let zero = b.i32(0);
    (
        b.select(is_normal, mantissa, x),
        b.select(is_normal, exponent, zero),
    )
}

/// `x` times 2 to the power `exponent`, exactly. Two factors reach further than one float does.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let one = b.float(b.ty(x), 1.0);
    let one = Parts::of(b, one);
    let [least, greatest] =
        [(2 - 2 * one.bias as i32) as u32, 2 * one.bias].map(|limit| b.i32(limit));
    let exponent = math::clamp(b, Number::Signed, exponent, least, greatest);
    let half = b.op_imm(Op::AShr, exponent, 1);
    let rest = b.op(Op::Sub, &[exponent, half]);
    let mut product = resize(b, x, Number::Float, one.ty);
    for exponent in [half, rest] {
        let change = b.op_imm(Op::Shl, exponent, one.shift.into());
        let top = b.op(Op::Add, &[one.top(), change]);
        let factor = one.with_top(b, top);
        product = precisely(b, |b| b.op(Op::FMul, &[product, factor]));
    }
    resize(b, product, Number::Float, b.ty(x))
}

/// The fractional and the whole part, both with the sign of `x`.
pub fn modf(b: &mut Builder, x: Value) -> (Value, Value) {
    let whole = apply(b, Op::RoundToZero, x);
    (b.op(Op::FSub, &[x, whole]), whole)
}

/// `x - y * round(x / y)`.
pub fn remainder(b: &mut Builder, round: Op, x: Value, y: Value) -> Value {
    let quotient = b.op(Op::FDiv, &[x, y]);
    let whole = apply(b, round, quotient);
    let multiple = b.op(Op::FMul, &[y, whole]);
    b.op(Op::FSub, &[x, multiple])
}

pub fn fused_multiply_add(b: &mut Builder, operands: [Value; 3]) -> Value {
    b.op(
        if b.ty(operands[0]) == Type::F64 {
            Op::Fma
        } else {
            Op::FMad
        },
        &operands,
    )
}

/// -1, 0 or 1.
pub fn sign(b: &mut Builder, x: Value) -> Value {
    let [minus, zero, plus] = [-1.0, 0.0, 1.0].map(|value| b.float(b.ty(x), value));
    let [is_negative, is_positive] =
        [FloatPredicate::Olt, FloatPredicate::Ogt].map(|predicate| b.fcmp(predicate, x, zero));
    let unless_negative = b.select(is_positive, plus, zero);
    b.select(is_negative, minus, unless_negative)
}

/// The nearest half towards zero, but infinite beyond the largest and zero below the least normal
/// one.
pub fn quantize(b: &mut Builder, x: Value) -> Value {
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    const OVERFLOW: f32 = 65536.0;
    const DROPPED_BITS: u64 = (1 << 13) - 1;
    let parts = Parts::of(b, x);
    let sign = b.op_imm(Op::And, parts.top(), 1 << 31);
    let magnitude = b.op_imm(Op::And, parts.top(), !(1 << 31));
    let mut quantized = b.op_imm(Op::And, magnitude, !DROPPED_BITS);
    let replacements = [
        (IntPredicate::Ult, LEAST_NORMAL, 0.0),
        (IntPredicate::Uge, OVERFLOW, f32::INFINITY),
        (IntPredicate::Ugt, f32::INFINITY, f32::NAN),
    ];
    for (predicate, limit, replacement) in replacements {
        let applies = b.op_imm(Op::ICmp(predicate), magnitude, limit.to_bits().into());
        let replacement = b.i32(replacement.to_bits());
        quantized = b.select(applies, replacement, quantized);
    }
    let top = b.op(Op::Or, &[sign, quantized]);
    parts.with_top(b, top)
}

/// `log(x + sqrt(x * x + offset))`.
pub fn area_logarithm(b: &mut Builder, x: Value, offset: f64) -> Value {
    let square = b.op(Op::FMul, &[x, x]);
    let radicand = with_constant(b, Op::FAdd, square, offset);
    let root = b.op(Op::Sqrt, &[radicand]);
    let sum = b.op(Op::FAdd, &[x, root]);
    math::log(b, sum)
}

/// It is odd, and the formula loses its digits below zero.
pub fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.op(Op::FAbs, &[x]);
    let result = area_logarithm(b, magnitude, 1.0);
    with_sign_of(b, result, x)
}

pub fn atanh(b: &mut Builder, x: Value) -> Value {
    let one = b.float(b.ty(x), 1.0);
    let above = b.op(Op::FAdd, &[one, x]);
    let below = b.op(Op::FSub, &[one, x]);
    let ratio = b.op(Op::FDiv, &[above, below]);
    let logarithm = math::log(b, ratio);
    math::scale(b, logarithm, 0.5)
}

pub fn length(b: &mut Builder, x: &[Value]) -> Value {
    if b.ty(x[0]) != Type::F64 || x.len() == 1 {
        return math::length(b, x);
    }
    let square = math::dot(b, Number::Float, x, x);
    apply(b, Op::Sqrt, square)
}

pub fn normalize(b: &mut Builder, x: &[Value]) -> Values {
    if b.ty(x[0]) != Type::F64 {
        return math::normalize(b, x);
    }
    let length = length(b, x);
    x.iter()
        .map(|&component| b.op(Op::FDiv, &[component, length]))
        .collect()
}

/// The inverse of a square matrix: its adjugate over its determinant.
pub fn inverse(b: &mut Builder, matrix: &[Value]) -> Values {
    let size = matrix.len().isqrt();
    let determinant = math::determinant(b, matrix);
    let factor = math::reciprocal(b, determinant);
    let negated = b.neg(factor);
    let mut leaves = Values::new();
    for j in 0..size {
        for i in 0..size {
            let kept = (0..matrix.len()).filter(|leaf| leaf / size != i && leaf % size != j);
            let rest: Values = kept.map(|leaf| matrix[leaf]).collect();
            let minor = math::determinant(b, &rest);
            let signed = if (i + j) % 2 == 0 { factor } else { negated };
            leaves.push(b.op(Op::FMul, &[minor, signed]));
        }
    }
    leaves
}
