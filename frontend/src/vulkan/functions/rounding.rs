//! Narrowing of floats in a stated rounding mode.
//!
//! The IR's `FTrunc` takes no mode, and Direct3D lets it round towards zero, so this works on the
//! bits.

use midend::ir::{Builder, IntPredicate, Op, Type, Value};
use midend::math;

use super::bits::{low_bits, reinterpret};

/// The rounding modes that Vulkan has.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    ToNearestEven,
    TowardZero,
}

/// Where a significand's implicit one is kept. With two bits free above, a shift by 31 leaves less
/// than a half.
const POINT: u32 = 29;

/// The fields of one of IEEE's formats.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn of(ty: Type) -> Self {
        let exponent_bits = match ty {
            Type::F16 => 5,
            Type::F32 => 8,
            _ => 11,
        };
        Self {
            exponent_bits,
            fraction_bits: ty.bits() - 1 - exponent_bits,
        }
    }

    /// The biased exponent of infinities and NaNs.
    fn top_exponent(self) -> u32 {
        (1 << self.exponent_bits) - 1
    }

    fn bias(self) -> u32 {
        self.top_exponent() / 2
    }
}

/// A float or a double, taken apart.
struct Unpacked {
    is_negative: Value,
    biased_exponent: Value,
    /// [`POINT`] bits, of which the lowest is also set if any below it are.
    fraction: Value,
}

fn unpack(b: &mut Builder, x: Value) -> Unpacked {
    let format = Format::of(b.ty(x));
    let words = reinterpret(b, &[x], Type::I32);
    let top = words[words.len() - 1];
    let top_bits = 31 - format.exponent_bits;
    let room = POINT - top_bits;
    let leading = b.op_imm(Op::And, top, (1 << top_bits) - 1);
    let mut fraction = b.op_imm(Op::Shl, leading, room.into());
    if let [low, _] = words[..] {
        let kept = b.op_imm(Op::LShr, low, (32 - room).into());
        let dropped = b.op_imm(Op::Shl, low, room.into());
        let sticky = b.op_imm(Op::UMin, dropped, 1);
        let trailing = b.op(Op::Or, &[kept, sticky]);
        fraction = b.op(Op::Or, &[fraction, trailing]);
    }
    let sign_and_exponent = b.op_imm(Op::LShr, top, top_bits.into());
    Unpacked {
        is_negative: b.op_imm(Op::ICmp(IntPredicate::Slt), top, 0),
        biased_exponent: b.op_imm(Op::And, sign_and_exponent, format.top_exponent().into()),
        fraction,
    }
}

/// `x` as the narrower float `ty`.
pub fn narrow(b: &mut Builder, x: Value, ty: Type, mode: Rounding) -> Value {
    let word = narrow_to_word(b, x, ty, mode);
    let bits = b.op_as(Op::Trunc, ty.to_int(), &[word]);
    math::bitcast(b, bits, ty)
}

/// The bits of that in an `I32`, which needs no 16-bit types.
pub fn narrow_to_word(b: &mut Builder, x: Value, ty: Type, mode: Rounding) -> Value {
    let from = Format::of(b.ty(x));
    let to = Format::of(ty);
    let Unpacked {
        is_negative,
        biased_exponent,
        fraction,
    } = unpack(b, x);
    let is_normal = b.op_imm(Op::UMin, biased_exponent, 1);
    let implicit_one = b.op_imm(Op::Shl, is_normal, POINT.into());
    let significand = b.op(Op::Or, &[implicit_one, fraction]);

    // The exponent is one too low, since the implicit one is added to it. Below 0 the result is a
    // denormal.
    let exponent = b.op_imm(
        Op::Sub,
        biased_exponent,
        (from.bias() - to.bias() + 1).into(),
    );
    let normal_exponent = b.op_imm(Op::SMax, exponent, 0);
    let shortfall = b.op(Op::Sub, &[normal_exponent, exponent]);
    let shift = b.op_imm(Op::Add, shortfall, (POINT - to.fraction_bits).into());
    let shift = b.op_imm(Op::UMin, shift, 31);

    let infinity_bits = to.top_exponent() << to.fraction_bits;
    let (raised, overflow) = match mode {
        Rounding::TowardZero => (significand, infinity_bits - 1),
        Rounding::ToNearestEven => {
            let truncated = b.op(Op::LShr, &[significand, shift]);
            let parity = b.op_imm(Op::And, truncated, 1);
            let dropped_bits = low_bits(b, Type::I32, shift);
            let just_under_half = b.op_imm(Op::LShr, dropped_bits, 1);
            let addend = b.op(Op::Add, &[just_under_half, parity]);
            (b.op(Op::Add, &[significand, addend]), infinity_bits)
        }
    };
    let rounded = b.op(Op::LShr, &[raised, shift]);
    let capped_exponent = b.op_imm(Op::UMin, normal_exponent, to.top_exponent().into());
    let exponent_field = b.op_imm(Op::Shl, capped_exponent, to.fraction_bits.into());
    let magnitude = b.op(Op::Add, &[exponent_field, rounded]);
    let finite = b.op_imm(Op::UMin, magnitude, overflow.into());

    let infinity = b.i32(infinity_bits);
    let nan = b.i32(infinity_bits | 1 << (to.fraction_bits - 1));
    let has_payload = math::is_nonzero(b, fraction);
    let special = b.select(has_payload, nan, infinity);
    let is_special = b.op_imm(
        Op::ICmp(IntPredicate::Eq),
        biased_exponent,
        from.top_exponent().into(),
    );
    let magnitude = b.select(is_special, special, finite);

    let sign = b.op_as(Op::ZExt, Type::I32, &[is_negative]);
    let sign = b.op_imm(Op::Shl, sign, (ty.bits() - 1).into());
    b.op(Op::Or, &[sign, magnitude])
}
