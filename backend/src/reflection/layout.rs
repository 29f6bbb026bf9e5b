//! The types of buffers' contents, with their offsets, strides and sizes in bytes.

use midend::interface::Component;

/// A scalar as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// Its type.
    pub component: Component,
    /// Whether it is a minimum precision: a 16-bit component that takes 32 bits.
    pub is_widened: bool,
}

impl Number {
    pub(super) fn new(component: Component, native_16bit: bool) -> Self {
        Self {
            component,
            is_widened: !native_16bit && component.storage().bits() == 16,
        }
    }

    /// In bytes.
    pub fn size(self) -> u32 {
        if self.is_widened {
            4
        } else {
            self.component.storage().bits() / 8
        }
    }
}

/// The rules by which a buffer is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Of constant buffers: each element of an array and each vector of a matrix starts a row.
    Rows,
    /// Of structured buffers: as in C.
    Tight,
    /// Of SPIR-V, which spells out each stride.
    Stride(u32),
}

impl Packing {
    /// The bytes in a row.
    pub const ROW: u32 = 16;

    /// The distance between things of this size.
    pub fn stride(self, size: u32) -> u32 {
        match self {
            Self::Rows => size.checked_next_multiple_of(Self::ROW).unwrap_or(u32::MAX),
            Self::Tight => size,
            Self::Stride(stride) => stride,
        }
    }

    /// The bytes from the start of the first of `count` such things to the end of the last.
    pub fn span(self, count: u32, size: u32) -> u32 {
        let last = count.saturating_sub(1).saturating_mul(self.stride(size));
        last.saturating_add(size)
    }
}

/// A type with its layout.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Type {
    Scalar(Number),
    Vector {
        number: Number,
        len: u32,
    },
    Matrix(Matrix),
    Array {
        element: Box<Type>,
        len: u32,
        packing: Packing,
    },
    Struct(Struct),
}

impl Type {
    /// Nothing pads the last element of an array or the last vector of a matrix.
    pub fn size(&self) -> u32 {
        match self {
            Self::Scalar(number) => number.size(),
            Self::Vector { number, len } => number.size().saturating_mul(*len),
            Self::Matrix(matrix) => matrix.packing.span(matrix.vectors(), matrix.vector_size()),
            Self::Array {
                element,
                len,
                packing,
            } => packing.span(*len, element.size()),
            Self::Struct(structure) => structure.size,
        }
    }
}

/// A matrix, which is stored as an array of its rows or of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Matrix {
    pub number: Number,
    pub rows: u16,
    pub columns: u16,
    pub row_major: bool,
    pub packing: Packing,
}

impl Matrix {
    /// How many vectors are stored.
    pub fn vectors(self) -> u32 {
        u32::from(if self.row_major {
            self.rows
        } else {
            self.columns
        })
    }

    /// The size of each.
    pub fn vector_size(self) -> u32 {
        let len = if self.row_major {
            self.columns
        } else {
            self.rows
        };
        self.number.size() * u32::from(len)
    }

    /// The distance between them.
    pub fn stride(self) -> u32 {
        self.packing.stride(self.vector_size())
    }
}

/// Named fields. Those that are resources are left out; a base class is a first field.
#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    /// Its name in the source, empty if it has none.
    pub name: String,
    /// Its name in bitcode, such as `hostlayout.struct.Light.0`. Only a container tells it.
    pub symbol: String,
    /// In order of declaration.
    pub fields: Vec<Field>,
    /// In a constant buffer, the end of the last field, not rounded up.
    pub size: u32,
}

/// A member of a [`Struct`], or a variable of a constant buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Empty for a word that bit-fields share. A base class has its type's name in a container, and
    /// none in the source.
    pub name: String,
    /// From the start of the struct.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
    /// Whether the code reads this variable of a constant buffer, if that is recorded.
    pub is_used: Option<bool>,
    /// What this integer is divided into, from its lowest bit.
    pub bit_fields: Vec<BitField>,
}

/// Some bits of an integer [`Field`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct BitField {
    pub name: String,
    pub width: u32,
    pub is_signed: bool,
}
