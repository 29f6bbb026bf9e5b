//! Functions of integers and their bits.

use midend::ir::{Builder, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};

pub fn resize(b: &mut Builder, x: Value, number: Number, ty: Type) -> Value {
    math::convert(b, x, number, ty, number)
}

fn is_negative(b: &mut Builder, x: Value) -> Value {
    b.op_imm(Op::ICmp(IntPredicate::Slt), x, 0)
}

/// The remainder with the sign of `y`.
pub fn modulo(b: &mut Builder, x: Value, y: Value) -> Value {
    let remainder = b.op(Op::SRem, &[x, y]);
    let signs = b.op(Op::Xor, &[remainder, y]);
    let differ = is_negative(b, signs);
    let is_inexact = math::is_nonzero(b, remainder);
    let wraps = b.op(Op::And, &[differ, is_inexact]);
    let wrapped = b.op(Op::Add, &[remainder, y]);
    b.select(wraps, wrapped, remainder)
}

/// A shift whose count wraps at the width, as WGSL demands and SPIR-V allows.
pub fn shift(b: &mut Builder, op: Op, x: Value, count: Value) -> Value {
    let count = resize(b, count, Number::Unsigned, b.ty(x));
    let count = b.op_imm(Op::And, count, (b.ty(x).bits() - 1).into());
    b.op(op, &[x, count])
}

/// The lowest `count` bits of `ty` set, for a signed `count` of 32 bits.
pub fn low_bits(b: &mut Builder, ty: Type, count: Value) -> Value {
    let all = b.int(ty, u64::MAX);
    let is_all = b.op_imm(Op::ICmp(IntPredicate::Sge), count, ty.bits().into());
    let high = shift(b, Op::Shl, all, count);
    let low = b.not(high);
    b.select(is_all, all, low)
}

/// The same bits as values of type `ty`, with lower components in lower bits.
pub fn reinterpret(b: &mut Builder, values: &[Value], ty: Type) -> Values {
    let from = b.ty(values[0]);
    if from.bits() == ty.bits() {
        return values
            .iter()
            .map(|&value| math::bitcast(b, value, ty))
            .collect();
    }
    // Doubles have their own ops, which need no 64-bit integers.
    let mut stepped = Values::new();
    if from.bits() > ty.bits() {
        for &value in values {
            stepped.extend(split_in_halves(b, value));
        }
    } else {
        for &pair in values.as_chunks().0 {
            stepped.push(join_halves(b, pair, ty));
        }
    }
    reinterpret(b, &stepped, ty)
}

/// The low and the high half of a value, as integers.
fn split_in_halves(b: &mut Builder, value: Value) -> Values {
    let from = b.ty(value);
    if from == Type::F64 {
        return b.emit(Op::SplitDouble, &[value]);
    }
    let half = if from.bits() == 64 {
        Type::I32
    } else {
        Type::I16
    };
    let low = math::bitcast(b, value, from.to_int());
    let high = b.op_imm(Op::LShr, low, half.bits().into());
    Values::from_slice(&[low, high].map(|part| b.op_as(Op::Trunc, half, &[part])))
}

/// A value twice as wide, on the way to a `goal`.
fn join_halves(b: &mut Builder, halves: [Value; 2], goal: Type) -> Value {
    let half = b.ty(halves[0]).to_int();
    let halves = halves.map(|part| math::bitcast(b, part, half));
    if half == Type::I32 && goal == Type::F64 {
        return b.op(Op::MakeDouble, &halves);
    }
    let whole = if half == Type::I32 {
        Type::I64
    } else {
        Type::I32
    };
    let [low, high] = halves.map(|part| b.op_as(Op::ZExt, whole, &[part]));
    let high = b.op_imm(Op::Shl, high, half.bits().into());
    b.op(Op::Or, &[low, high])
}

/// The field of `width` bits at `start`, both known, extended as `number`.
pub fn field(b: &mut Builder, x: Value, number: Number, start: u32, width: u32) -> Value {
    let start = b.i32(start);
    let width = b.i32(width);
    extract(b, x, number, start, width)
}

pub fn extract(b: &mut Builder, x: Value, number: Number, start: Value, width: Value) -> Value {
    let lowered = shift(b, Op::LShr, x, start);
    if number == Number::Unsigned {
        let mask = low_bits(b, b.ty(x), width);
        return b.op(Op::And, &[lowered, mask]);
    }
    let unused = b.neg(width);
    let end = b.op(Op::Add, &[start, width]);
    let above = b.neg(end);
    let raised = shift(b, Op::Shl, x, above);
    let extended = shift(b, Op::AShr, raised, unused);
    let is_some = math::is_nonzero(b, width);
    let zero = b.int(b.ty(x), 0);
    b.select(is_some, extended, zero)
}

pub fn insert(b: &mut Builder, base: Value, new: Value, start: Value, width: Value) -> Value {
    let mask = low_bits(b, b.ty(base), width);
    let [mask, new] = [mask, new].map(|value| shift(b, Op::Shl, value, start));
    let others = b.not(mask);
    let parts = [b.op(Op::And, &[base, others]), b.op(Op::And, &[new, mask])];
    b.op(Op::Or, &parts)
}

/// The upper half of a product, from products of half words, so that no wider type is needed.
pub fn high_product(b: &mut Builder, number: Number, x: Value, y: Value) -> Value {
    let half = b.ty(x).bits() / 2;
    let halves = |b: &mut Builder, value| {
        [
            b.op_imm(Op::And, value, (1 << half) - 1),
            b.op_imm(Op::LShr, value, half.into()),
        ]
    };
    let [x_low, x_high] = halves(b, x);
    let [y_low, y_high] = halves(b, y);
    let lowest = b.op(Op::Mul, &[x_low, y_low]);
    let [_, carry] = halves(b, lowest);
    let first = b.op(Op::UMad, &[x_high, y_low, carry]);
    let [first_low, first_high] = halves(b, first);
    let second = b.op(Op::UMad, &[x_low, y_high, first_low]);
    let [_, second_high] = halves(b, second);
    let top = b.op(Op::UMad, &[x_high, y_high, first_high]);
    let mut high = b.op(Op::Add, &[top, second_high]);
    if number == Number::Signed {
        // Read as unsigned, a negative factor adds the other to the upper half.
        for (factor, other) in [(x, y), (y, x)] {
            let sign = b.op_imm(Op::AShr, factor, (2 * half - 1).into());
            let excess = b.op(Op::And, &[sign, other]);
            high = b.op(Op::Sub, &[high, excess]);
        }
    }
    high
}

pub fn saturating_add(b: &mut Builder, number: Number, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let sum = b.op(Op::Add, &[x, y]);
    if number == Number::Unsigned {
        let overflows = b.icmp(IntPredicate::Ult, sum, x);
        let greatest = b.int(ty, u64::MAX);
        return b.select(overflows, greatest, sum);
    }
    let has_fallen = b.icmp(IntPredicate::Slt, sum, x);
    let should_fall = is_negative(b, y);
    let greatest = b.int(ty, ty.mask() >> 1);
    let least = b.int(ty, !(ty.mask() >> 1));
    let overflows = b.op(Op::Xor, &[has_fallen, should_fall]);
    let limit = b.select(should_fall, least, greatest);
    b.select(overflows, limit, sum)
}
