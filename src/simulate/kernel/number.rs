//! Numbers on their way between Rust or text and a shader's types.

use std::fmt;

use midend::ir::{Const, Type};

use crate::reflection::{BitField, Scalar};

/// The most numbers that a range may stand for.
const MAX_RANGE: i128 = 1 << 24;

/// A number that has yet to take the type which the shader declares. Any of Rust's converts to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(Kind);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Integer(i128),
    Float(f64),
}

/// A type of Rust's that a shader's results can be read as.
pub trait Primitive: Sized {
    /// How it reads a word of a byte-address buffer.
    #[doc(hidden)]
    const WORD: Scalar;

    /// `None` if `number` is none of this type's.
    #[doc(hidden)]
    fn from_number(number: Number) -> Option<Self>;
}

macro_rules! primitives {
    ($($ty:ty: $word:ident, $kind:ident, $convert:expr;)*) => {$(
        impl From<$ty> for Number {
            fn from(value: $ty) -> Self {
                Self(Kind::$kind(value as _))
            }
        }

        impl From<&$ty> for Number {
            fn from(value: &$ty) -> Self {
                (*value).into()
            }
        }

        impl Primitive for $ty {
            const WORD: Scalar = Scalar::$word;

            fn from_number(number: Number) -> Option<Self> {
                $convert(number)
            }
        }
    )*};
}

primitives! {
    u8: U32, Integer, Number::exactly;
    u16: U32, Integer, Number::exactly;
    u32: U32, Integer, Number::exactly;
    u64: U32, Integer, Number::exactly;
    usize: U32, Integer, Number::exactly;
    i16: I32, Integer, Number::exactly;
    i32: I32, Integer, Number::exactly;
    i64: I32, Integer, Number::exactly;
    bool: U32, Integer, |number: Number| Some(number.to_f64() != 0.0);
    f32: F32, Float, |number: Number| Some(number.to_f64() as f32);
    f64: F32, Float, |number: Number| Some(number.to_f64());
}

fn float_type(scalar: Scalar) -> Option<Type> {
    match scalar {
        Scalar::F16 => Some(Type::F16),
        Scalar::F32 => Some(Type::F32),
        Scalar::F64 => Some(Type::F64),
        _ => None,
    }
}

pub fn is_float(scalar: Scalar) -> bool {
    float_type(scalar).is_some()
}

pub fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I16 | Scalar::I32 | Scalar::I64)
}

impl Number {
    pub(super) fn to_f64(self) -> f64 {
        match self.0 {
            Kind::Integer(value) => value as f64,
            Kind::Float(value) => value,
        }
    }

    fn exactly<T: TryFrom<i128>>(self) -> Option<T> {
        let integer = match self.0 {
            Kind::Integer(value) => value,
            Kind::Float(value) if value.fract() == 0.0 => value as i128,
            Kind::Float(_) => return None,
        };
        integer.try_into().ok()
    }

    /// One of the bit-fields that share this integer.
    pub(super) fn bit_field(self, field: &BitField) -> Self {
        let word = self.exactly::<i128>().unwrap_or_default();
        let topmost = word << (i128::BITS - field.first_bit - field.width);
        let spare = i128::BITS - field.width;
        Self(Kind::Integer(if field.is_signed {
            topmost >> spare
        } else {
            (topmost as u128 >> spare) as i128
        }))
    }

    /// The type that it has as a word of a byte-address buffer.
    pub(super) fn word(self) -> Scalar {
        match self.0 {
            Kind::Integer(..0) => Scalar::I32,
            Kind::Integer(_) => Scalar::U32,
            Kind::Float(_) => Scalar::F32,
        }
    }

    /// The `scalar` at `offset`. Past the end of `bytes` that is zero.
    pub(super) fn read(scalar: Scalar, bytes: &[u8], offset: usize) -> Self {
        let size = scalar.size();
        let own = bytes
            .get(offset..offset + size as usize)
            .unwrap_or_default();
        let bits = own
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * size;
        Self(match float_type(scalar) {
            Some(ty) => Kind::Float(Const::new(ty, bits).to_f64()),
            None if is_signed(scalar) => Kind::Integer(((bits << spare) as i64 >> spare).into()),
            None => Kind::Integer(bits.into()),
        })
    }

    /// Writes it as a `scalar` at the start of `bytes`, if it is one.
    pub(super) fn write(self, scalar: Scalar, bytes: &mut [u8]) -> Result<(), String> {
        let width = 8 * scalar.size();
        let range = match scalar {
            Scalar::Bool => 0..2,
            _ if is_signed(scalar) => -1 << (width - 1)..1 << (width - 1),
            _ => 0..1 << width,
        };
        let bits = match (float_type(scalar), self.exactly::<i128>()) {
            (Some(ty), _) => Const::float(ty, self.to_f64()).bits,
            (None, Some(integer)) if range.contains(&integer) => integer as u64,
            (None, _) => return Err(format!("{self} is no {}", super::text::scalar_name(scalar))),
        };
        let size = scalar.size() as usize;
        bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    /// The numbers and ranges in `text`, such as `1, 2.5, 0xff, true, 0..64`. Brackets mean
    /// nothing.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut numbers = Vec::new();
        let words = text.split(|c: char| c.is_whitespace() || ",;()[]{}".contains(c));
        for word in words.filter(|word| !word.is_empty()) {
            let refusal = || format!("'{word}' is not a number");
            let Some((start, end)) = word.split_once("..") else {
                numbers.push(Self::parse(word).ok_or_else(refusal)?);
                continue;
            };
            let (start, end) = integer(start).zip(integer(end)).ok_or_else(refusal)?;
            if !(1..=MAX_RANGE).contains(&(end - start + numbers.len() as i128)) || end <= start {
                return Err(format!(
                    "'{word}' must count up, to at most {MAX_RANGE} numbers in all"
                ));
            }
            numbers.extend((start..end).map(|value| Self(Kind::Integer(value))));
        }
        Ok(numbers)
    }

    fn parse(word: &str) -> Option<Self> {
        if let Ok(truth) = word.parse::<bool>() {
            return Some(truth.into());
        }
        let float = || {
            word.parse()
                .ok()
                .or_else(|| word.strip_suffix('f')?.parse().ok())
        };
        let kind = integer(word).map(Kind::Integer);
        kind.or_else(|| float().map(Kind::Float)).map(Self)
    }
}

fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => word
            .parse()
            .ok()
            .filter(|value: &i128| value.unsigned_abs() <= u64::MAX.into()),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Integer(value) => value.fmt(f),
            Kind::Float(value) => write!(f, "{value:?}"),
        }
    }
}
