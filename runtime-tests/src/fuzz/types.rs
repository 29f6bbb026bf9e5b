//! The types of the fuzzer's programs. A value of any type is a flat list of scalars, matrices row
//! by row.

use half::f16;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, usize),
    Matrix {
        scalar: Scalar,
        rows: usize,
        columns: usize,
    },
    Array(Rc<Type>, usize),
    Struct(Rc<Struct>),
    Buffer(Rc<Buffer>),
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Type>,
}

/// A structured buffer, or a raw one, whose elements are [`RAW_UNIT`]s.
#[derive(Debug, PartialEq)]
pub struct Buffer {
    pub element: Type,
    pub len: usize,
    pub is_raw: bool,
    pub is_writable: bool,
}

/// The least that a raw access can touch.
pub const RAW_UNIT: Scalar = Scalar::U16;
pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const UINT: Type = Type::Scalar(Scalar::U32);

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// Its size in a buffer.
    pub fn bytes(self) -> usize {
        if self == Self::Bool {
            4
        } else {
            self.bits() as usize / 8
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The significant bits of a float.
    pub fn precision(self) -> u32 {
        match self {
            Self::F16 => f16::MANTISSA_DIGITS,
            Self::F32 => f32::MANTISSA_DIGITS,
            _ => f64::MANTISSA_DIGITS,
        }
    }

    /// The value of an integer or a bool.
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            ((bits << unused) as i64 >> unused).into()
        } else {
            bits.into()
        }
    }

    /// The value of a float.
    pub fn to_float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the float nearest to `value`. A half is rounded twice, which changes no sum or
    /// product of two.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The bits of a small whole number, in any type.
    pub fn whole_bits(self, value: i64) -> u64 {
        if self.is_float() {
            self.float_bits(value as f64)
        } else {
            value as u64 & self.mask()
        }
    }
}

impl Type {
    /// The scalar type of a scalar, vector or matrix.
    pub fn scalar(&self) -> Scalar {
        match *self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) | Self::Matrix { scalar, .. } => scalar,
            _ => unreachable!("an aggregate has no one scalar type"),
        }
    }

    /// A scalar, vector or matrix of the same shape.
    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        match *self {
            Self::Vector(_, len) => Self::Vector(scalar, len),
            Self::Matrix { rows, columns, .. } => Self::Matrix {
                scalar,
                rows,
                columns,
            },
            _ => Self::Scalar(scalar),
        }
    }

    pub fn scalar_or_vector(scalar: Scalar, len: usize) -> Self {
        if len == 1 {
            Self::Scalar(scalar)
        } else {
            Self::Vector(scalar, len)
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_scalar_or_vector(&self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Vector(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_) | Self::Buffer(_))
    }

    /// What `[]` gives, and how many of those there are.
    pub fn elements(&self) -> Option<(Type, usize)> {
        match self {
            Self::Scalar(_) | Self::Struct(_) => None,
            &Self::Vector(scalar, len) => Some((Self::Scalar(scalar), len)),
            &Self::Matrix {
                scalar,
                rows,
                columns,
            } => Some((Self::Vector(scalar, columns), rows)),
            Self::Array(element, len) => Some((Type::clone(element), *len)),
            Self::Buffer(buffer) => Some((buffer.element.clone(), buffer.len)),
        }
    }

    /// The buffer that this is, or is an array of.
    pub fn buffer(&self) -> Option<&Rc<Buffer>> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Array(element, _) => element.buffer(),
            _ => None,
        }
    }

    /// How many scalars it holds.
    pub fn width(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Vector(_, len) => *len,
            Self::Matrix { rows, columns, .. } => rows * columns,
            Self::Array(element, len) => element.width() * len,
            Self::Struct(declared) => declared.fields.iter().map(Self::width).sum(),
            Self::Buffer(buffer) => buffer.element.width() * buffer.len,
        }
    }

    /// The type of each scalar that it holds.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Array(element, len) => element.scalars().repeat(*len),
            Self::Struct(declared) => declared.fields.iter().flat_map(Self::scalars).collect(),
            Self::Buffer(buffer) => buffer.element.scalars().repeat(buffer.len),
            _ => vec![self.scalar(); self.width()],
        }
    }
}
