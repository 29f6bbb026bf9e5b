//! What the arithmetic ops compute: the one folder, shared by the builder and the interpreter.

use half::f16;
use smallvec::{SmallVec, smallvec};

use super::{Const, Op, PackMode, Type, UnpackMode};

/// The results of one op.
pub type Consts = SmallVec<[Const; 4]>;

/// The results of `op` at overload `ty`, or `None` if it is not arithmetic.
///
/// What LLVM leaves undefined gets Direct3D's answer: division by zero gives all ones, shift counts
/// wrap, and conversions to integers saturate.
pub fn evaluate(op: Op, ty: Type, args: &[Const]) -> Option<Consts> {
    let word = |bits: u64| Const::new(Type::I32, bits);
    Some(match (op, args) {
        (Op::AddCarry, [a, b]) => {
            let sum = Const::new(ty, a.bits.wrapping_add(b.bits));
            smallvec![sum, Const::bool(sum.bits < a.bits)]
        }
        (Op::SplitDouble, [a]) => smallvec![word(a.bits), word(a.bits >> 32)],
        (Op::Unpack4x8, [mode, packed]) => {
            let signed = mode.bits == UnpackMode::Signed as u64;
            bytes(packed.bits, signed)
                .map(|byte| Const::new(ty, byte as u64))
                .into()
        }
        _ => {
            smallvec![
                integer(op, ty, args)
                    .or_else(|| float(op, ty, args))
                    .or_else(|| mixed(op, ty, args))?
            ]
        }
    })
}

fn bytes(packed: u64, signed: bool) -> [i64; 4] {
    (packed as u32).to_le_bytes().map(|byte| {
        if signed {
            byte as i8 as i64
        } else {
            byte.into()
        }
    })
}

/// The ops from integers to an integer of the same type.
fn integer(op: Op, ty: Type, args: &[Const]) -> Option<Const> {
    if !ty.is_int() {
        return None;
    }
    let width = u64::from(ty.bits());
    let field = |size: &Const| (1u64 << (size.bits % width)) - 1;
    let bits = match (op, args) {
        (Op::Add, [a, b]) => a.bits.wrapping_add(b.bits),
        (Op::Sub, [a, b]) => a.bits.wrapping_sub(b.bits),
        (Op::Mul, [a, b]) => a.bits.wrapping_mul(b.bits),
        (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, [_, b]) if b.bits == 0 => u64::MAX,
        (Op::UDiv, [a, b]) => a.bits / b.bits,
        (Op::URem, [a, b]) => a.bits % b.bits,
        (Op::SDiv, [a, b]) => a.signed().wrapping_div(b.signed()) as u64,
        (Op::SRem, [a, b]) => a.signed().wrapping_rem(b.signed()) as u64,
        (Op::Shl, [a, b]) => a.bits << (b.bits % width),
        (Op::LShr, [a, b]) => a.bits >> (b.bits % width),
        (Op::AShr, [a, b]) => (a.signed() >> (b.bits % width)) as u64,
        (Op::And, [a, b]) => a.bits & b.bits,
        (Op::Or, [a, b]) => a.bits | b.bits,
        (Op::Xor, [a, b]) => a.bits ^ b.bits,
        (Op::SMin, [a, b]) => a.signed().min(b.signed()) as u64,
        (Op::SMax, [a, b]) => a.signed().max(b.signed()) as u64,
        (Op::UMin, [a, b]) => a.bits.min(b.bits),
        (Op::UMax, [a, b]) => a.bits.max(b.bits),
        (Op::SMad | Op::UMad, [a, b, c]) => a.bits.wrapping_mul(b.bits).wrapping_add(c.bits),
        (Op::ReverseBits, [a]) => a.bits.reverse_bits() >> (64 - width),
        (Op::Msad, [reference, source, sum]) => {
            let pairs = bytes(reference.bits, false)
                .into_iter()
                .zip(bytes(source.bits, false));
            sum.bits
                + pairs
                    .filter(|&(a, _)| a != 0)
                    .map(|(a, b)| a.abs_diff(b))
                    .sum::<u64>()
        }
        (Op::UExtractBits, [size, offset, a]) => a.bits >> (offset.bits % width) & field(size),
        (Op::SExtractBits, [size, offset, a]) => {
            let extracted = (a.signed() >> (offset.bits % width)) as u64 & field(size);
            let sign = (field(size) + 1) >> 1;
            (extracted ^ sign).wrapping_sub(sign)
        }
        (Op::InsertBits, [size, offset, inserted, base]) => {
            let mask = field(size) << (offset.bits % width);
            inserted.bits << (offset.bits % width) & mask | base.bits & !mask
        }
        _ => return None,
    };
    Some(Const::new(ty, bits))
}

/// The ops from floats to a float of the same type. Rounding a double's result once more is exact
/// for the basic operations on narrower types, which have less than half its precision.
fn float(op: Op, ty: Type, args: &[Const]) -> Option<Const> {
    if !ty.is_float() || args.iter().any(|arg| arg.ty != ty) {
        return None;
    }
    let round = |value: f64| Const::float(ty, value).to_f64();
    let args: SmallVec<[f64; 8]> = args.iter().map(|arg| arg.to_f64()).collect();
    let value = match (op, &args[..]) {
        (Op::FAdd, [a, b]) => a + b,
        (Op::FSub, [a, b]) => a - b,
        (Op::FMul, [a, b]) => a * b,
        (Op::FDiv, [a, b]) => a / b,
        (Op::FRem, [a, b]) => libm::fmod(*a, *b),
        (Op::FMin, &[a, b]) if b.is_nan() || a < b || a == b && a.is_sign_negative() => a,
        (Op::FMax, &[a, b]) if b.is_nan() || a > b || a == b && a.is_sign_positive() => a,
        (Op::FMin | Op::FMax, &[_, b]) => b,
        (Op::FMad, [a, b, c]) => round(a * b) + c,
        (Op::Fma, &[a, b, c]) => libm::fma(a, b, c),
        (Op::Dot2 | Op::Dot3 | Op::Dot4, all) => {
            let (left, right) = all.split_at(all.len() / 2);
            left.iter()
                .zip(right)
                .map(|(a, b)| round(a * b))
                .reduce(|sum, term| round(sum + term))?
        }
        (_, &[a]) => unary(op)?(a),
        _ => return None,
    };
    // Hosts disagree on the sign and payload of a NaN, and output must not depend on the host.
    const QUIET_NAN: f64 = f64::from_bits(0x7FF8 << 48);
    Some(Const::float(
        ty,
        if value.is_nan() { QUIET_NAN } else { value },
    ))
}

/// The functions are `libm`'s, not the host's, so that every host folds to the same bits.
fn unary(op: Op) -> Option<fn(f64) -> f64> {
    Some(match op {
        Op::FAbs => f64::abs,
        Op::Saturate => |a| if a > 0.0 { a.min(1.0) } else { 0.0 },
        Op::Cos => libm::cos,
        Op::Sin => libm::sin,
        Op::Tan => libm::tan,
        Op::Acos => libm::acos,
        Op::Asin => libm::asin,
        Op::Atan => libm::atan,
        Op::Cosh => libm::cosh,
        Op::Sinh => libm::sinh,
        Op::Tanh => libm::tanh,
        Op::Exp2 => libm::exp2,
        Op::Log2 => libm::log2,
        Op::Frac => |a| a - libm::floor(a),
        Op::Sqrt => f64::sqrt,
        Op::Rsqrt => |a| 1.0 / a.sqrt(),
        Op::RoundEven => libm::roundeven,
        Op::Floor => libm::floor,
        Op::Ceil => libm::ceil,
        Op::RoundToZero => libm::trunc,
        _ => return None,
    })
}

/// The ops whose result has another type than their operands.
fn mixed(op: Op, ty: Type, args: &[Const]) -> Option<Const> {
    let word = |bits: u64| Const::new(Type::I32, bits);
    let leading_zeros = |bits: u64| match bits {
        0 => word(u64::MAX),
        _ => word((bits.leading_zeros() + ty.bits() - 64).into()),
    };
    Some(match (op, args) {
        (Op::Select, [condition, a, b]) => *if condition.bits != 0 { a } else { b },
        (Op::NonUniform, [a]) => *a,
        (Op::ICmp(test), [a, b]) if test.is_signed() => {
            Const::bool(test.holds(a.signed().cmp(&b.signed())))
        }
        (Op::ICmp(test), [a, b]) => Const::bool(test.holds(a.bits.cmp(&b.bits))),
        (Op::FCmp(test), [a, b]) => Const::bool(test.holds(a.to_f64().partial_cmp(&b.to_f64()))),
        (Op::IsNaN, [a]) => Const::bool(a.to_f64().is_nan()),
        (Op::IsInf, [a]) => Const::bool(a.to_f64().is_infinite()),
        (Op::IsFinite, [a]) => Const::bool(a.to_f64().is_finite()),
        (Op::IsNormal, [a]) => Const::bool(match ty {
            Type::F16 => f16::from_bits(a.bits as u16).is_normal(),
            Type::F32 => f32::from_bits(a.bits as u32).is_normal(),
            _ => a.to_f64().is_normal(),
        }),
        (Op::Trunc | Op::ZExt | Op::Bitcast, [a]) => Const::new(ty, a.bits),
        (Op::SExt, [a]) => Const::new(ty, a.signed() as u64),
        (Op::FTrunc | Op::FExt, [a]) => Const::float(ty, a.to_f64()),
        (Op::FToU, [a]) => Const::new(ty, (a.to_f64() as u64).min(ty.mask())),
        (Op::FToS, [a]) => {
            let max = (ty.mask() >> 1) as i64;
            Const::new(ty, (a.to_f64() as i64).clamp(-max - 1, max) as u64)
        }
        // Going through a double would round a 64-bit integer twice.
        (Op::UToF, [a]) if ty == Type::F32 => Const::float(ty, (a.bits as f32).into()),
        (Op::SToF, [a]) if ty == Type::F32 => Const::float(ty, (a.signed() as f32).into()),
        (Op::UToF, [a]) => Const::float(ty, a.bits as f64),
        (Op::SToF, [a]) => Const::float(ty, a.signed() as f64),
        (Op::CountBits, [a]) => word(a.bits.count_ones().into()),
        (Op::FirstBitLow, [a]) => word(if a.bits == 0 {
            u64::MAX
        } else {
            a.bits.trailing_zeros().into()
        }),
        (Op::FirstBitHigh, [a]) => leading_zeros(a.bits),
        (Op::FirstBitSignedHigh, [a]) => leading_zeros(if a.signed() < 0 {
            !a.signed() as u64
        } else {
            a.bits
        }),
        (Op::MakeDouble, [low, high]) => Const::new(Type::F64, high.bits << 32 | low.bits),
        (Op::F32ToF16Bits, [a]) => word(half_toward_zero(a.to_f64()).into()),
        (Op::F16BitsToF32, [a]) => Const::float(Type::F32, Const::new(Type::F16, a.bits).to_f64()),
        (Op::Dot2AddHalf, [sum, ax, ay, bx, by]) => Const::float(
            Type::F32,
            sum.to_f64() + ax.to_f64() * bx.to_f64() + ay.to_f64() * by.to_f64(),
        ),
        (Op::Dot4AddI8 | Op::Dot4AddU8, [sum, a, b]) => {
            let signed = op == Op::Dot4AddI8;
            let products = bytes(a.bits, signed)
                .into_iter()
                .zip(bytes(b.bits, signed))
                .map(|(a, b)| a * b);
            word((sum.signed() + products.sum::<i64>()) as u64)
        }
        (Op::Pack4x8, [mode, parts @ ..]) => word(pack(mode.bits, parts)),
        _ => return None,
    })
}

fn pack(mode: u64, parts: &[Const]) -> u64 {
    let (low, high) = if mode == PackMode::Truncate as u64 {
        (i64::MIN, i64::MAX)
    } else if mode == PackMode::ClampUnsigned as u64 {
        (0, 255)
    } else {
        (-128, 127)
    };
    let bytes = parts
        .iter()
        .map(|part| part.signed().clamp(low, high) as u8);
    bytes.rfold(0, |packed, byte| packed << 8 | u64::from(byte))
}

/// Direct3D's `f32tof16` rounds toward zero, so a finite number never becomes infinite.
fn half_toward_zero(value: f64) -> u16 {
    let nearest = Const::float(Type::F16, value);
    nearest.bits as u16 - u16::from(nearest.to_f64().abs() > value.abs())
}
