//! Vectors that are packed into one word, with their first component in its lowest bits.

use midend::ir::{Builder, Op, Type, Value, Values};
use midend::math::{self, Number};
use midend::target::Capability;

use super::bits::{self, resize};
use super::float;
use super::rounding::{self, Rounding};

/// How floats are stored in a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// Rounded as the device likes, unless a mode is given.
    Half(Option<Rounding>),
}

/// The integer of `width` bits that stands for 1.
fn unit(encoding: Encoding, width: u32) -> f64 {
    let magnitude_bits = if encoding == Encoding::Snorm {
        width - 1
    } else {
        width
    };
    f64::from((1u32 << magnitude_bits) - 1)
}

/// Two or four `F32`s.
pub fn pack_floats(b: &mut Builder, floats: &[Value], encoding: Encoding) -> Value {
    pack(b, floats, |b, x, width| match encoding {
        Encoding::Half(Some(mode)) => rounding::narrow_to_word(b, x, Type::F16, mode),
        Encoding::Half(None) => b.op(Op::F32ToF16Bits, &[x]),
        Encoding::Unorm | Encoding::Snorm => {
            let low = b.float(
                Type::F32,
                if encoding == Encoding::Snorm {
                    -1.0
                } else {
                    0.0
                },
            );
            let high = b.float(Type::F32, 1.0);
            let clamped = math::clamp(b, Number::Float, x, low, high);
            let scaled = math::scale(b, clamped, unit(encoding, width));
            let rounded = b.op(Op::RoundEven, &[scaled]);
            let integer = b.op_as(Op::FToS, Type::I32, &[rounded]);
            b.op_imm(Op::And, integer, (1 << width) - 1)
        }
    })
}

/// The lowest bytes of four `I32`s.
#[cfg(feature = "wgsl")]
pub fn pack_bytes(b: &mut Builder, integers: &[Value]) -> Value {
    pack(b, integers, |b, x, _| b.op_imm(Op::And, x, 0xFF))
}

/// `encode` gives the field for a component, which must fit in the number of bits that it is told.
fn pack(
    b: &mut Builder,
    components: &[Value],
    encode: impl Fn(&mut Builder, Value, u32) -> Value,
) -> Value {
    let width = 32 / components.len() as u32;
    let mut word = b.i32(0);
    for (&component, index) in components.iter().zip(0..) {
        let field = encode(b, component, width);
        let placed = b.op_imm(Op::Shl, field, (index * width).into());
        word = b.op(Op::Or, &[word, placed]);
    }
    word
}

pub fn unpack_floats(b: &mut Builder, word: Value, count: u32, encoding: Encoding) -> Values {
    let width = 32 / count;
    let number = if encoding == Encoding::Snorm {
        Number::Signed
    } else {
        Number::Unsigned
    };
    let mut floats = Values::new();
    for index in 0..count {
        let field = bits::field(b, word, number, index * width, width);
        if let Encoding::Half(_) = encoding {
            floats.push(b.op(Op::F16BitsToF32, &[field]));
            continue;
        }
        let whole = math::convert(b, field, number, Type::F32, Number::Float);
        let mut x = float::with_constant(b, Op::FDiv, whole, unit(encoding, width));
        if encoding == Encoding::Snorm {
            x = float::with_constant(b, Op::FMax, x, -1.0);
        }
        floats.push(x);
    }
    floats
}

/// Four bytes, each extended as `number`.
pub fn unpack_bytes(b: &mut Builder, word: Value, number: Number) -> Values {
    (0..4)
        .map(|byte| bits::field(b, word, number, byte * 8, 8))
        .collect()
}

/// One factor of an integer dot product: a vector, or a word of four bytes.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    pub leaves: &'a [Value],
    pub number: Number,
}

impl Factor<'_> {
    fn widened(self, b: &mut Builder, ty: Type) -> Values {
        let mut components = match *self.leaves {
            [word] => unpack_bytes(b, word, self.number),
            _ => Values::from_slice(self.leaves),
        };
        for component in &mut components {
            *component = resize(b, *component, self.number, ty);
        }
        components
    }
}

/// The dot product as a `ty`, which is of the first factor's kind.
pub fn dot(b: &mut Builder, x: Factor, y: Factor, ty: Type) -> Value {
    if let (&[left], &[right]) = (x.leaves, y.leaves)
        && x.number == y.number
        && b.target().has(Capability::PackedDot)
    {
        let op = if x.number == Number::Signed {
            Op::Dot4AddI8
        } else {
            Op::Dot4AddU8
        };
        let zero = b.i32(0);
        let sum = b.op(op, &[zero, left, right]);
        return resize(b, sum, x.number, ty);
    }
    let left = x.widened(b, ty);
    let right = y.widened(b, ty);
    math::dot(b, x.number, &left, &right)
}
