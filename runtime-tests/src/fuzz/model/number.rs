//! Arithmetic on scalars. Each op gives `None` where the language allows more than one result.
//!
//! A compiler may regroup, distribute and fuse float arithmetic that is not `precise`, and lose the
//! sign of a zero. So a float carries a [`Reach`] that bounds every term of every such rewriting,
//! and its arithmetic is defined only while all of those are exact.

use crate::fuzz::expression::{Binary, Comparison, Unary};
use crate::fuzz::types::Scalar;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, Default)]
pub struct Number {
    pub bits: u64,
    pub origin: Origin,
}

/// How a float was made. This follows its bits through memory and bit casts, as a compiler can.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Given,
    Exact(Reach),
    /// By `precise` arithmetic, which nothing is regrouped across.
    Rounded,
}

/// The multiples of `2^-fraction_bits` up to `magnitude`, which is at least 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    magnitude: f64,
    fraction_bits: i32,
}

impl Reach {
    fn of_value(value: f64) -> Self {
        let mut fraction_bits = 0;
        let mut scaled = value;
        while scaled.fract().abs() > 0.0 {
            scaled *= 2.0;
            fraction_bits += 1;
        }
        Self {
            magnitude: value.abs().max(1.0),
            fraction_bits,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            magnitude: self.magnitude.max(other.magnitude),
            fraction_bits: self.fraction_bits.max(other.fraction_bits),
        }
    }

    fn sum(self, other: Self) -> Self {
        Self {
            magnitude: self.magnitude + other.magnitude,
            ..self.union(other)
        }
    }

    fn product(self, other: Self) -> Self {
        Self {
            magnitude: self.magnitude * other.magnitude,
            fraction_bits: self.fraction_bits + other.fraction_bits,
        }
    }

    fn is_exact_in(self, scalar: Scalar) -> bool {
        self.magnitude < 2f64.powi(scalar.precision() as i32 - self.fraction_bits)
    }
}

impl Number {
    pub fn given(bits: u64) -> Self {
        Self {
            bits,
            origin: Origin::Given,
        }
    }

    pub fn truth(is_true: bool) -> Self {
        Self::given(is_true.into())
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// Whether its bits are settled, as those of a computed zero are not.
    pub fn has_known_bits(self, scalar: Scalar) -> bool {
        !scalar.is_float() || self.origin == Origin::Given || scalar.to_float(self.bits) != 0.0
    }

    /// Whether every device keeps it as it is. NaNs, infinities, denormals and -0 are at their
    /// mercy.
    pub fn is_ordinary(self, scalar: Scalar) -> bool {
        let least_normal = match scalar {
            Scalar::F16 => half::f16::MIN_POSITIVE.to_f64(),
            Scalar::F32 => f32::MIN_POSITIVE.into(),
            Scalar::F64 => f64::MIN_POSITIVE,
            _ => return true,
        };
        self.bits == 0 || (least_normal..f64::INFINITY).contains(&scalar.to_float(self.bits).abs())
    }

    fn reach(self, scalar: Scalar) -> Reach {
        let own = Reach::of_value(scalar.to_float(self.bits));
        match self.origin {
            Origin::Exact(reach) => reach.union(own),
            Origin::Given | Origin::Rounded => own,
        }
    }

    fn exact(scalar: Scalar, value: f64, reach: Reach) -> Option<Self> {
        reach.is_exact_in(scalar).then(|| Self {
            bits: scalar.float_bits(value),
            origin: Origin::Exact(reach),
        })
    }

    /// The result of an op that never rounds.
    fn derived(self, scalar: Scalar, value: f64) -> Self {
        let origin = if self.origin == Origin::Rounded {
            self.origin
        } else {
            Origin::Exact(self.reach(scalar))
        };
        Self {
            bits: scalar.float_bits(value),
            origin,
        }
    }
}

pub fn unary(op: Unary, scalar: Scalar, operand: Number) -> Number {
    let float =
        |apply: fn(f64) -> f64| operand.derived(scalar, apply(scalar.to_float(operand.bits)));
    let word = operand.bits as u32;
    let bits = match op {
        Unary::Negate if scalar.is_float() => return float(|value| -value),
        Unary::Abs if scalar.is_float() => return float(f64::abs),
        Unary::Floor => return float(f64::floor),
        Unary::Ceil => return float(f64::ceil),
        Unary::Trunc => return float(f64::trunc),
        Unary::Saturate => return float(|value| value.clamp(0.0, 1.0)),
        Unary::Negate => operand.bits.wrapping_neg(),
        Unary::Abs => scalar.to_integer(operand.bits).unsigned_abs() as u64,
        Unary::Not => !operand.bits,
        Unary::CountBits => word.count_ones().into(),
        Unary::ReverseBits => word.reverse_bits().into(),
        Unary::FirstBitLow | Unary::FirstBitHigh if word == 0 => u64::MAX,
        Unary::FirstBitLow => word.trailing_zeros().into(),
        Unary::FirstBitHigh => word.ilog2().into(),
    };
    Number::given(bits & scalar.mask())
}

pub fn binary(op: Binary, scalar: Scalar, left: Number, right: Number) -> Option<Number> {
    if scalar.is_float() {
        return float_binary(op, scalar, left, right);
    }
    let a = scalar.to_integer(left.bits);
    let b = scalar.to_integer(right.bits);
    let shift = right.bits % u64::from(scalar.bits());
    let value = match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide | Binary::Remainder
            if b == 0 || b == -1 && a == -1 << (scalar.bits() - 1) =>
        {
            return None;
        }
        Binary::Divide => a / b,
        Binary::Remainder => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a << shift,
        Binary::ShiftRight => a >> shift,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
    };
    Some(Number::given(value as u64 & scalar.mask()))
}

fn float_binary(op: Binary, scalar: Scalar, left: Number, right: Number) -> Option<Number> {
    let a = scalar.to_float(left.bits);
    let b = scalar.to_float(right.bits);
    let reach = left.reach(scalar);
    match op {
        Binary::Add => Number::exact(scalar, a + b, reach.sum(right.reach(scalar))),
        Binary::Subtract => Number::exact(scalar, a - b, reach.sum(right.reach(scalar))),
        Binary::Multiply => Number::exact(scalar, a * b, reach.product(right.reach(scalar))),
        // Only a power of two has a reciprocal of so few bits.
        Binary::Divide if b != 0.0 => {
            Number::exact(scalar, a / b, reach.product(Reach::of_value(1.0 / b)))
        }
        Binary::Min => Some(if a < b {
            left.derived(scalar, a)
        } else {
            right.derived(scalar, b)
        }),
        Binary::Max => Some(if a > b {
            left.derived(scalar, a)
        } else {
            right.derived(scalar, b)
        }),
        _ => None,
    }
}

/// A `precise` sum, difference or product.
pub fn rounded(op: Binary, scalar: Scalar, left: Number, right: Number) -> Option<Number> {
    let a = scalar.to_float(left.bits);
    let b = scalar.to_float(right.bits);
    let value = match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        _ => return None,
    };
    let number = Number {
        bits: scalar.float_bits(value),
        origin: Origin::Rounded,
    };
    (value == 0.0 || number.bits != 0 && number.is_ordinary(scalar)).then_some(number)
}

pub fn compare(
    comparison: Comparison,
    scalar: Scalar,
    left: Number,
    right: Number,
) -> Option<Number> {
    let order = if scalar.is_float() {
        // A term may be moved to the other side, unless the comparison is precise.
        let is_precise = left.origin == Origin::Rounded || right.origin == Origin::Rounded;
        if !is_precise
            && !left
                .reach(scalar)
                .sum(right.reach(scalar))
                .is_exact_in(scalar)
        {
            return None;
        }
        scalar
            .to_float(left.bits)
            .partial_cmp(&scalar.to_float(right.bits))?
    } else {
        scalar
            .to_integer(left.bits)
            .cmp(&scalar.to_integer(right.bits))
    };
    let holds = match comparison {
        Comparison::Equal => Ordering::is_eq,
        Comparison::NotEqual => Ordering::is_ne,
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Some(Number::truth(holds(order)))
}

/// Devices round conversions in different ways, so one to a float must be exact.
pub fn convert(from: Scalar, to: Scalar, operand: Number) -> Option<Number> {
    if from == to {
        return Some(operand);
    }
    if !from.is_float() {
        let value = from.to_integer(operand.bits);
        return match to {
            Scalar::Bool => Some(Number::truth(value != 0)),
            _ if to.is_float() => Number::exact(to, value as f64, Reach::of_value(value as f64))
                .map(|number| Number::given(number.bits)),
            _ => Some(Number::given(value as u64 & to.mask())),
        };
    }
    let value = from.to_float(operand.bits);
    match to {
        Scalar::Bool => Some(Number::truth(value != 0.0)),
        _ if to.is_float() => Number::exact(to, value, operand.reach(from)),
        _ => {
            let bits = value as i128 as u64 & to.mask();
            let is_in_range =
                to.to_integer(bits) == value as i128 && (to.is_signed() || value >= 0.0);
            is_in_range.then_some(Number::given(bits))
        }
    }
}

pub fn bit_cast(from: Scalar, to: Scalar, operand: Number) -> Option<Number> {
    (operand.has_known_bits(from) && operand.is_ordinary(to)).then_some(operand)
}

/// The words that `record` folds into the output. A float's sign comes from a comparison, so both
/// zeros are one.
pub fn recorded_words(scalar: Scalar, number: Number) -> Vec<u32> {
    let value = scalar.to_float(number.bits);
    let low = number.bits as u32;
    let high = (number.bits >> 32) as u32;
    match scalar {
        Scalar::F16 | Scalar::F32 => vec![(value as f32).to_bits() << 1 | u32::from(value < 0.0)],
        Scalar::F64 => vec![low, high << 1 | u32::from(value < 0.0)],
        Scalar::I64 | Scalar::U64 => vec![low, high],
        _ => vec![scalar.to_integer(number.bits) as u32],
    }
}
