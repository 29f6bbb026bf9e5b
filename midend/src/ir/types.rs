//! Value types and constants.

use std::fmt;
use std::ops::{Index, IndexMut};

use half::f16;

/// The type of a value. Vectors and aggregates do not exist here: front ends split them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Type {
    /// The overload of an op that has none. No value has this type.
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// The address of an array of scalars, or of a record.
    Ptr,
    /// A resource or a sampler.
    Handle,
    /// The outcome of tracing a ray: a hit, a miss or nothing. Unlike a handle it is a plain value,
    /// which control flow may choose and arrays may hold.
    Hit,
}

/// One `T` for each [`Type`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByType<T>([T; Type::ALL.len()]);

impl<T> ByType<T> {
    /// With what `make` gives for each type.
    pub fn from_fn(make: impl FnMut(Type) -> T) -> Self {
        Self(Type::ALL.map(make))
    }
}

impl<T> Index<Type> for ByType<T> {
    type Output = T;

    #[inline]
    fn index(&self, ty: Type) -> &T {
        &self.0[ty as usize]
    }
}

impl<T> IndexMut<Type> for ByType<T> {
    #[inline]
    fn index_mut(&mut self, ty: Type) -> &mut T {
        &mut self.0[ty as usize]
    }
}

impl Type {
    /// Every type.
    pub const ALL: [Type; 12] = {
        use Type::*;
        [Void, I1, I8, I16, I32, I64, F16, F32, F64, Ptr, Handle, Hit]
    };

    /// The width of a number, or 0.
    pub const fn bits(self) -> u32 {
        match self {
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
            Type::Void | Type::Ptr | Type::Handle | Type::Hit => 0,
        }
    }

    /// The width of a number in whole bytes.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All of the type's bits set.
    pub const fn mask(self) -> u64 {
        match self.bits() {
            0 => 0,
            bits => u64::MAX >> (64 - bits),
        }
    }

    /// Whether this is an integer type, `I1` included.
    pub const fn is_int(self) -> bool {
        matches!(
            self,
            Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64
        )
    }

    /// Whether a select or a scope may choose among its values in the final code.
    pub const fn can_be_chosen(self) -> bool {
        self.bits() > 0 || matches!(self, Type::Hit)
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The integer type of the same width.
    pub const fn to_int(self) -> Type {
        match self {
            Type::F16 => Type::I16,
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            other => other,
        }
    }

    /// How it is spelt in text.
    pub const fn name(self) -> &'static str {
        match self {
            Type::Void => "void",
            Type::I1 => "i1",
            Type::I8 => "i8",
            Type::I16 => "i16",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::F16 => "half",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::Ptr => "ptr",
            Type::Handle => "handle",
            Type::Hit => "hit",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A number, or the null pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    /// Its type.
    pub ty: Type,
    /// Its bits, zero-extended.
    pub bits: u64,
}

impl Const {
    /// The constant with the low bits of `bits`.
    pub const fn new(ty: Type, bits: u64) -> Self {
        Self {
            ty,
            bits: bits & ty.mask(),
        }
    }

    /// An `I1`.
    pub const fn bool(value: bool) -> Self {
        Self::new(Type::I1, value as u64)
    }

    /// `value`, rounded to the floating-point type `ty`.
    pub fn float(ty: Type, value: f64) -> Self {
        let bits = match ty {
            Type::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self { ty, bits }
    }

    /// An integer, sign-extended.
    pub const fn signed(self) -> i64 {
        let unused = (64 - self.ty.bits()) % 64;
        (self.bits << unused) as i64 >> unused
    }

    /// A floating-point number, widened.
    pub fn to_f64(self) -> f64 {
        match self.ty {
            Type::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Type::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}

/// Narrows so that rounding further to a half is the same as rounding once: an inexact result is
/// odd, and so is no midpoint between halves. `f16::from_f64` rounds twice.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::I1 => write!(f, "{}", self.bits != 0),
            Type::F64 => write!(f, "{:?}", self.to_f64()),
            Type::F16 | Type::F32 => write!(f, "{:?}", self.to_f64() as f32),
            Type::Ptr | Type::Handle | Type::Hit => f.write_str("null"),
            _ => write!(f, "{}", self.signed()),
        }
    }
}
