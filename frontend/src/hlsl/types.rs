//! HLSL's types, interned so that equal types have equal ids.

use std::ops::Index;

use midend::entity;
use midend::entity::{Entity, Table};
use midend::source::Span;
use rustc_hash::FxHashMap;

use super::symbol::Symbol;
use super::tree::{Modifiers, Semantic};

entity!(pub struct TypeId = "type");
entity!(pub struct StructId = "struct");
entity!(pub struct EnumId = "enum");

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
    /// The five min-precision names where 16-bit types are native. They differ from those only for overloading.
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

const SCALARS: [(Scalar, &str, Class, u32); 25] = [
    (Scalar::Bool, "bool", Class::Bool, 32),
    (Scalar::Int, "int", Class::Signed, 32),
    (Scalar::Uint, "uint", Class::Unsigned, 32),
    (Scalar::Float, "float", Class::Float, 32),
    (Scalar::Int16, "int16_t", Class::Signed, 16),
    (Scalar::Uint16, "uint16_t", Class::Unsigned, 16),
    (Scalar::Int64, "int64_t", Class::Signed, 64),
    (Scalar::Uint64, "uint64_t", Class::Unsigned, 64),
    (Scalar::Float16, "half", Class::Float, 16),
    (Scalar::Double, "double", Class::Float, 64),
    (Scalar::Half, "half", Class::Float, 32),
    (Scalar::Min16Float, "min16float", Class::Float, 16),
    (Scalar::Min10Float, "min10float", Class::Float, 16),
    (Scalar::Min16Int, "min16int", Class::Signed, 16),
    (Scalar::Min12Int, "min12int", Class::Signed, 16),
    (Scalar::Min16Uint, "min16uint", Class::Unsigned, 16),
    (Scalar::Min16FloatAs16, "min16float", Class::Float, 16),
    (Scalar::Min10FloatAs16, "min10float", Class::Float, 16),
    (Scalar::Min16IntAs16, "min16int", Class::Signed, 16),
    (Scalar::Min12IntAs16, "min12int", Class::Signed, 16),
    (Scalar::Min16UintAs16, "min16uint", Class::Unsigned, 16),
    (Scalar::PackedInt8, "int8_t4_packed", Class::Unsigned, 32),
    (Scalar::PackedUint8, "uint8_t4_packed", Class::Unsigned, 32),
    (Scalar::LiteralInt, "literal int", Class::Signed, 64),
    (Scalar::LiteralFloat, "literal float", Class::Float, 64),
];

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn class(self) -> Class {
        SCALARS[self as usize].2
    }

    /// The width of arithmetic; a `bool` counts as its 32 bits in memory.
    pub fn bits(self) -> u32 {
        SCALARS[self as usize].3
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
    Vector(u8),
    /// Rows, then columns. Components are numbered row by row, whatever the orientation in memory.
    Matrix(u8, u8),
}

impl Shape {
    /// Rows and columns, with a vector as one row.
    pub const fn extent(self) -> (u8, u8) {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D1Array,
    D2,
    D2Array,
    D2Ms,
    D2MsArray,
    D3,
    Cube,
    CubeArray,
}

impl Dimension {
    /// The axes of one image: the length of a gradient or an offset.
    pub fn axes(self) -> u8 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::D2Ms | Self::D2MsArray => 2,
            Self::D3 | Self::Cube | Self::CubeArray => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(
            self,
            Self::D1Array | Self::D2Array | Self::D2MsArray | Self::CubeArray
        )
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Ms | Self::D2MsArray)
    }

    /// The length of a coordinate: the axes and the layer.
    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_array())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    ReadWrite,
    RasterizerOrdered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Texture(Dimension, Access),
    Buffer(Access),
    StructuredBuffer(Access),
    ByteAddressBuffer(Access),
    AppendBuffer,
    ConsumeBuffer,
    ConstantBuffer,
    TextureBuffer,
    FeedbackTexture(Dimension),
    Sampler,
    ComparisonSampler,
    AccelerationStructure,
    RayQuery,
    InputPatch,
    OutputPatch,
    PointStream,
    LineStream,
    TriangleStream,
    /// A type of the effects framework, such as `BlendState` or `texture`. Its variables are ignored.
    Effect,
}

impl ObjectKind {
    /// The letter of the registers that it binds to, if it is a resource.
    pub fn register_class(self) -> Option<u8> {
        use ObjectKind::*;
        match self {
            Texture(_, access)
            | Buffer(access)
            | StructuredBuffer(access)
            | ByteAddressBuffer(access) => Some(if access == Access::Read { b't' } else { b'u' }),
            AppendBuffer | ConsumeBuffer | FeedbackTexture(_) => Some(b'u'),
            TextureBuffer | AccelerationStructure => Some(b't'),
            ConstantBuffer => Some(b'b'),
            Sampler | ComparisonSampler => Some(b's'),
            RayQuery | InputPatch | OutputPatch | PointStream | LineStream | TriangleStream
            | Effect => None,
        }
    }
}

/// A built-in object type with its template arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    /// The element type, or `void`.
    pub element: TypeId,
    /// The sample count, patch size, ray flags or feedback type (0 for min-mip, 1 for region-used).
    pub count: u32,
    /// `UNORM` or `SNORM`, as written on the element. For a call of a method, also the orientation of a bare matrix.
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Numeric(Numeric),
    /// Element and length. The length is 0 for an unbounded array.
    Array(TypeId, u32),
    Struct(StructId),
    Enum(EnumId),
    Object(Object),
    String,
    /// A type that only the checker meets: none is left in a checked program.
    Transient(Transient),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transient {
    /// An element of a descriptor heap, before a conversion gives it a type.
    HeapElement { sampler: bool },
    /// A part of a template's signature that mentions its parameters, as an index among such patterns.
    Pattern(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Struct {
    /// Qualified, with any template arguments. Empty if it has no name.
    pub name: String,
    pub span: Span,
    /// Whether `fields[0]` is the base class.
    pub has_base: bool,
    pub fields: Vec<Field>,
    /// Whether it is marked `[raypayload]`.
    pub is_ray_payload: bool,
    pub is_class: bool,
    /// The scalars and objects that it flattens to, saturating.
    pub leaves: u64,
    /// Whether one of those is an object.
    pub has_objects: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// None for a base class, an anonymous struct or an unnamed bit-field.
    pub name: Option<Symbol>,
    pub ty: TypeId,
    pub span: Span,
    pub modifiers: Modifiers,
    pub semantic: Option<Semantic>,
    pub bit_width: Option<u8>,
    pub payload_access: PayloadAccess,
}

impl Field {
    /// A field with nothing written on it.
    pub fn new(name: Option<Symbol>, ty: TypeId, span: Span) -> Self {
        let modifiers = Modifiers::COLUMN_MAJOR;
        let payload_access = PayloadAccess::default();
        Self {
            name,
            ty,
            span,
            modifiers,
            semantic: None,
            bit_width: None,
            payload_access,
        }
    }
}

/// The stages that may read and write a payload field, a bit for each of [`Self::STAGES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PayloadAccess {
    pub read: u8,
    pub write: u8,
    /// Whether the field has any qualifier, even an empty one.
    pub is_stated: bool,
}

impl PayloadAccess {
    pub const STAGES: [&str; 4] = ["caller", "closesthit", "miss", "anyhit"];
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    pub underlying: Scalar,
    pub is_scoped: bool,
    /// Whether the source names the underlying type.
    pub has_fixed_type: bool,
    /// Those of its enumerators.
    pub values: Vec<u64>,
}

/// Numeric types need no table: the id is `scalar * 32 + shape`.
const SHAPE_BITS: usize = 5;
const NUMERIC_IDS: usize = SCALARS.len() << SHAPE_BITS;

impl TypeId {
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const INT: Self = Self::scalar(Scalar::Int);
    pub const UINT: Self = Self::scalar(Scalar::Uint);
    pub const FLOAT: Self = Self::scalar(Scalar::Float);
    pub const VOID: Self = Self(NUMERIC_IDS as u32);
    pub const STRING: Self = Self(NUMERIC_IDS as u32 + 1);

    pub const fn of(scalar: Scalar, shape: Shape) -> Self {
        let shape = match shape {
            Shape::Scalar => 0,
            Shape::Vector(len) => len,
            Shape::Matrix(rows, columns) => 16 + (rows - 1) * 4 + (columns - 1),
        };
        Self((scalar as u32) << SHAPE_BITS | shape as u32)
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::of(scalar, Shape::Scalar)
    }

    pub const fn vector(scalar: Scalar, len: u8) -> Self {
        Self::of(scalar, Shape::Vector(len))
    }

    /// The scalar and shape, unless it is an enum or not numeric at all.
    #[inline]
    pub fn as_numeric(self) -> Option<Numeric> {
        let scalar = SCALARS.get(self.index() >> SHAPE_BITS)?.0;
        let shape = match self.0 as u8 & 31 {
            0 => Shape::Scalar,
            len @ 1..16 => Shape::Vector(len),
            code => Shape::Matrix((code >> 2 & 3) + 1, (code & 3) + 1),
        };
        Some(Numeric { scalar, shape })
    }
}

/// Every type of one program.
#[derive(Debug)]
pub struct Types {
    others: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
    pub structs: Table<StructId, Struct>,
    pub enums: Table<EnumId, Enum>,
}

impl Default for Types {
    fn default() -> Self {
        let others = vec![Type::Void, Type::String];
        Self {
            others,
            ids: FxHashMap::default(),
            structs: Table::default(),
            enums: Table::default(),
        }
    }
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Numeric(Numeric { scalar, shape }) => TypeId::of(scalar, shape),
            Type::Void => TypeId::VOID,
            Type::String => TypeId::STRING,
            _ => *self.ids.entry(ty).or_insert_with(|| {
                self.others.push(ty);
                TypeId::new(NUMERIC_IDS + self.others.len() - 1)
            }),
        }
    }

    #[inline]
    pub fn get(&self, ty: TypeId) -> Type {
        ty.as_numeric()
            .map_or_else(|| self.others[ty.index() - NUMERIC_IDS], Type::Numeric)
    }

    /// Whether it is a plain enum without negative values, which DXC describes as a `uint`.
    pub fn is_reflected_as_unsigned(&self, ty: TypeId) -> bool {
        let Type::Enum(id) = self.get(ty) else {
            return false;
        };
        let Enum {
            is_scoped,
            has_fixed_type,
            values,
            ..
        } = &self.enums[id];
        !is_scoped && !has_fixed_type && values.iter().all(|&value| value as i32 >= 0)
    }

    /// The scalar and shape of a numeric type, with an enum as its underlying integer.
    #[inline]
    pub fn numeric(&self, ty: TypeId) -> Option<Numeric> {
        match self.get(ty) {
            Type::Numeric(numeric) => Some(numeric),
            Type::Enum(id) => Some(Numeric {
                scalar: self.enums[id].underlying,
                shape: Shape::Scalar,
            }),
            _ => None,
        }
    }

    pub fn object(&self, ty: TypeId) -> Option<Object> {
        if let Type::Object(object) = self.get(ty) {
            Some(object)
        } else {
            None
        }
    }

    pub fn struct_id(&self, ty: TypeId) -> Option<StructId> {
        if let Type::Struct(id) = self.get(ty) {
            Some(id)
        } else {
            None
        }
    }

    pub fn base_of(&self, ty: TypeId) -> Option<TypeId> {
        let derived = &self[self.struct_id(ty)?];
        derived.has_base.then(|| derived.fields[0].ty)
    }

    /// Whether it is an array without a length.
    #[inline]
    pub fn is_unsized(&self, ty: TypeId) -> bool {
        matches!(self.get(ty), Type::Array(_, 0))
    }

    /// What is left once every array level is taken off.
    pub fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array(element, _) = self.get(ty) {
            ty = element;
        }
        ty
    }

    /// The scalars and objects that the type flattens to, saturating.
    pub fn leaves(&self, ty: TypeId) -> u64 {
        match self.get(ty) {
            Type::Void => 0,
            Type::Numeric(numeric) => numeric.shape.components().into(),
            Type::Array(element, len) => self.leaves(element).saturating_mul(len.into()),
            Type::Struct(id) => self.structs[id].leaves,
            Type::Enum(_) | Type::Object(_) | Type::String | Type::Transient(_) => 1,
        }
    }

    /// Whether the type is an object or holds one.
    pub fn has_objects(&self, ty: TypeId) -> bool {
        match self.get(self.innermost(ty)) {
            Type::Struct(id) => self.structs[id].has_objects,
            other => matches!(other, Type::Object(_)),
        }
    }
}

impl Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id]
    }
}

impl std::fmt::Display for Numeric {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.scalar.name())?;
        match self.shape {
            Shape::Scalar => Ok(()),
            Shape::Vector(len) => write!(f, "{len}"),
            Shape::Matrix(rows, columns) => write!(f, "{rows}x{columns}"),
        }
    }
}
