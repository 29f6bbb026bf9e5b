//! Scalars, vectors and matrices.

use std::fmt;

use midend::ir::Type;

/// A component type. The min-precision types and `Half` exist only without native 16-bit types,
/// and the literal types only while an expression is being checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Int16,
    Uint16,
    Int64,
    Uint64,
    Float16,
    Double,
    /// `half` as a 32-bit float. It differs from `Float` only for overloading.
    Half,
    Min16Float,
    Min10Float,
    Min16Int,
    Min12Int,
    Min16Uint,
    /// The five min-precision names where 16-bit types are native. They differ from those only for
    /// overloading.
    Min16FloatAs16,
    Min10FloatAs16,
    Min16IntAs16,
    Min12IntAs16,
    Min16UintAs16,
    /// `int8_t4_packed`: a `Uint` by another name.
    PackedInt8,
    /// `uint8_t4_packed`: a `Uint` by another name.
    PackedUint8,
    LiteralInt,
    LiteralFloat,
}

/// How the bits of a [`Scalar`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

pub struct ScalarInfo {
    pub scalar: Scalar,
    name: &'static str,
    class: Class,
    bits: u32,
    /// That of its values in the IR.
    pub value_type: Type,
}

const fn info(scalar: Scalar, name: &'static str, class: Class, bits: u32) -> ScalarInfo {
    let value_type = match (class, bits) {
        (Class::Bool, _) => Type::I1,
        (Class::Float, 16) => Type::F16,
        (Class::Float, 32) => Type::F32,
        (Class::Float, _) => Type::F64,
        (_, 16) => Type::I16,
        (_, 32) => Type::I32,
        _ => Type::I64,
    };
    ScalarInfo {
        scalar,
        name,
        class,
        bits,
        value_type,
    }
}

/// In the order of [`Scalar`], as a numeric type's id holds an index into this.
pub(super) const SCALARS: [ScalarInfo; 25] = [
    info(Scalar::Bool, "bool", Class::Bool, 32),
    info(Scalar::Int, "int", Class::Signed, 32),
    info(Scalar::Uint, "uint", Class::Unsigned, 32),
    info(Scalar::Float, "float", Class::Float, 32),
    info(Scalar::Int16, "int16_t", Class::Signed, 16),
    info(Scalar::Uint16, "uint16_t", Class::Unsigned, 16),
    info(Scalar::Int64, "int64_t", Class::Signed, 64),
    info(Scalar::Uint64, "uint64_t", Class::Unsigned, 64),
    info(Scalar::Float16, "half", Class::Float, 16),
    info(Scalar::Double, "double", Class::Float, 64),
    info(Scalar::Half, "half", Class::Float, 32),
    info(Scalar::Min16Float, "min16float", Class::Float, 16),
    info(Scalar::Min10Float, "min10float", Class::Float, 16),
    info(Scalar::Min16Int, "min16int", Class::Signed, 16),
    info(Scalar::Min12Int, "min12int", Class::Signed, 16),
    info(Scalar::Min16Uint, "min16uint", Class::Unsigned, 16),
    info(Scalar::Min16FloatAs16, "min16float", Class::Float, 16),
    info(Scalar::Min10FloatAs16, "min10float", Class::Float, 16),
    info(Scalar::Min16IntAs16, "min16int", Class::Signed, 16),
    info(Scalar::Min12IntAs16, "min12int", Class::Signed, 16),
    info(Scalar::Min16UintAs16, "min16uint", Class::Unsigned, 16),
    info(Scalar::PackedInt8, "int8_t4_packed", Class::Unsigned, 32),
    info(Scalar::PackedUint8, "uint8_t4_packed", Class::Unsigned, 32),
    info(Scalar::LiteralInt, "literal int", Class::Signed, 64),
    info(Scalar::LiteralFloat, "literal float", Class::Float, 64),
];

const _: () = {
    let mut index = 0;
    while index < SCALARS.len() {
        assert!(SCALARS[index].scalar as usize == index);
        index += 1;
    }
};

impl Scalar {
    #[inline]
    pub fn info(self) -> &'static ScalarInfo {
        &SCALARS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn class(self) -> Class {
        self.info().class
    }

    /// The width of arithmetic; a `bool` counts as its 32 bits in memory.
    pub fn bits(self) -> u32 {
        self.info().bits
    }

    pub fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    /// The type that it is just another name for, or itself.
    pub fn plain(self) -> Self {
        match self {
            Self::Min16FloatAs16 | Self::Min10FloatAs16 => Self::Float16,
            Self::Min16IntAs16 | Self::Min12IntAs16 => Self::Int16,
            Self::Min16UintAs16 => Self::Uint16,
            Self::PackedInt8 | Self::PackedUint8 => Self::Uint,
            other => other,
        }
    }

    /// Whether it computes in 16 bits but takes 32 in a buffer.
    pub fn is_min_precision(self) -> bool {
        use Scalar::*;
        matches!(
            self,
            Min16Float | Min10Float | Min16Int | Min12Int | Min16Uint
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u16),
    /// Rows, then columns. Components are numbered row by row, whatever the orientation in memory.
    Matrix(u16, u16),
}

impl Shape {
    /// The most components of any vector.
    pub const LONGEST: u16 = 1024;

    /// Whether it is a vector of more than four components, which model 6.9 adds.
    pub const fn is_long(self) -> bool {
        matches!(self, Self::Vector(5..))
    }

    /// A vector, or for one component a scalar.
    pub const fn of_len(len: u16) -> Self {
        if len == 1 {
            Self::Scalar
        } else {
            Self::Vector(len)
        }
    }

    /// The component of `whole` that becomes component `index` when it is truncated to this shape.
    pub fn source_in(self, whole: Self, index: u64) -> u64 {
        match (whole, self) {
            (Self::Matrix(_, stride), Self::Matrix(_, kept)) => {
                index / u64::from(kept) * u64::from(stride) + index % u64::from(kept)
            }
            _ => index,
        }
    }

    /// Rows and columns, with a vector as one row.
    pub const fn extent(self) -> (u16, u16) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(len) => (1, len),
            Self::Matrix(rows, columns) => (rows, columns),
        }
    }

    pub const fn components(self) -> u32 {
        let (rows, columns) = self.extent();
        rows as u32 * columns as u32
    }
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    pub shape: Shape,
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.scalar.name();
        match self.shape {
            Shape::Scalar => f.write_str(name),
            Shape::Vector(len) if self.shape.is_long() => write!(f, "vector<{name}, {len}>"),
            Shape::Vector(len) => write!(f, "{name}{len}"),
            Shape::Matrix(rows, columns) => write!(f, "{name}{rows}x{columns}"),
        }
    }
}
