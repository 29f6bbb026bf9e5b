//! The types of data that a shader shares with the outside: buffer contents and records.

use crate::ir::Type;

crate::entity!(
    /// An entry of [`Interface::types`](super::Interface::types).
    pub struct DataTypeId = "type"
);

/// A scalar as the outside sees it. The 16-bit ones are minimum precisions without native 16-bit
/// types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Component {
    Bool = 1,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    SNormF16,
    UNormF16,
    SNormF32,
    UNormF32,
    SNormF64,
    UNormF64,
    PackedI8,
    PackedU8,
}

impl Component {
    /// Every case.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::I16,
        Self::U16,
        Self::I32,
        Self::U32,
        Self::I64,
        Self::U64,
        Self::F16,
        Self::F32,
        Self::F64,
        Self::SNormF16,
        Self::UNormF16,
        Self::SNormF32,
        Self::UNormF32,
        Self::SNormF64,
        Self::UNormF64,
        Self::PackedI8,
        Self::PackedU8,
    ];
    /// Whether it is an integer with a sign.
    pub fn is_signed(self) -> bool {
        matches!(self, Component::I16 | Component::I32 | Component::I64)
    }

    /// The type that holds it in memory and in signatures, where a `Bool` takes 32 bits.
    pub fn storage(self) -> Type {
        use Component::*;
        match self {
            I16 | U16 => Type::I16,
            Bool | I32 | U32 | PackedI8 | PackedU8 => Type::I32,
            I64 | U64 => Type::I64,
            F16 | SNormF16 | UNormF16 => Type::F16,
            F32 | SNormF32 | UNormF32 => Type::F32,
            F64 | SNormF64 | UNormF64 => Type::F64,
        }
    }
}

/// A type with its layout. A struct that is laid out in two ways is two types with one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DataType {
    Scalar(Component),
    Vector(Component, u16),
    Matrix {
        component: Component,
        rows: u16,
        columns: u16,
        row_major: bool,
        /// The bytes from one of the vectors that it is stored as to the next, if a path leads
        /// here.
        stride: Option<u32>,
    },
    Array {
        element: DataTypeId,
        len: u32,
        /// The bytes from one element to the next, if a path leads here.
        stride: Option<u32>,
    },
    Struct(StructType),
}

/// Named fields. Those that hold only resources are left out; a base class is a first field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    /// Its name in the source, empty if it has none.
    pub name: String,
    /// In order of declaration.
    pub fields: Vec<Field>,
    /// In bytes. In a constant buffer, the end of the last field, not rounded up.
    pub size: u32,
    /// Whether it was declared as a `class`.
    pub is_class: bool,
    /// Whether any field was left out.
    pub has_resources: bool,
}

impl StructType {
    /// Its name without template arguments and namespaces.
    pub fn bare_name(&self) -> &str {
        let template = self.name.split('<').next().unwrap_or_default();
        template.rsplit("::").next().unwrap_or_default()
    }
}

/// A member of a [`StructType`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name in the source; empty for a base class, and for a word that bit-fields share.
    pub name: String,
    /// Its type.
    pub ty: DataTypeId,
    /// In bytes from the start of the struct, by the rules of the buffer that holds it.
    pub offset: u32,
    /// The bit-fields that this integer is divided into, from its lowest bit.
    pub bit_fields: Vec<BitField>,
    /// Which stages may touch it, if it is part of a qualified ray payload.
    pub access: PayloadAccess,
}

impl Field {
    /// An ordinary field.
    pub fn new(name: impl Into<String>, ty: DataTypeId, offset: u32) -> Self {
        Self {
            name: name.into(),
            ty,
            offset,
            bit_fields: Vec::new(),
            access: PayloadAccess::empty(),
        }
    }
}

/// Some bits of an integer [`Field`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct BitField {
    pub name: String,
    pub component: Component,
    pub width: u8,
}

bitflags::bitflags! {
    /// The `read(..)` and `write(..)` qualifiers of a ray payload's field.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct PayloadAccess: u32 {
        /// `read(caller)`.
        const CALLER_READ = 0x1;
        /// `write(caller)`.
        const CALLER_WRITE = 0x2;
        /// `read(closesthit)`.
        const CLOSEST_HIT_READ = 0x10;
        /// `write(closesthit)`.
        const CLOSEST_HIT_WRITE = 0x20;
        /// `read(miss)`.
        const MISS_READ = 0x100;
        /// `write(miss)`.
        const MISS_WRITE = 0x200;
        /// `read(anyhit)`.
        const ANY_HIT_READ = 0x1000;
        /// `write(anyhit)`.
        const ANY_HIT_WRITE = 0x2000;
    }
}
