//! HLSL's types, interned so that equal types have equal ids.

mod name;
mod numeric;
mod object;
mod size;

use std::ops::Index;

use midend::entity;
use midend::entity::{Entity, Table};
use midend::source::Span;
use rustc_hash::FxHashMap;

use self::numeric::SCALARS;
pub use self::numeric::{Class, Numeric, Scalar, Shape};
pub use self::object::{Access, Dimension, OBJECTS, Object, ObjectKind, object_name};
use super::arena::Arena;
use super::symbol::Symbol;
use super::tree::{Modifiers, Semantic};

entity!(pub struct TypeId = "type");
entity!(pub struct StructId = "struct");
entity!(pub struct EnumId = "enum");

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
    /// `auto`, before an initialiser says what it stands for.
    Auto,
    /// A part of a template's signature that mentions its parameters, as an index among such
    /// patterns.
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
    /// Whether it is marked `[[nodiscard]]`.
    pub is_no_discard: bool,
    pub is_class: bool,
    /// How many scalars and objects it holds in all, saturating.
    pub leaves: u64,
    /// The first leaf of each field.
    pub field_starts: Vec<u64>,
    /// Whether one of those is an object.
    pub has_objects: bool,
    pub has_long_vectors: bool,
}

impl Struct {
    /// Its name without its scopes and its template arguments.
    pub fn bare_name(&self) -> &str {
        let mut depth = 0;
        let mut start = 0;
        let mut end = self.name.len();
        for (at, byte) in self.name.bytes().enumerate() {
            match byte {
                b':' if depth == 0 => (start, end) = (at + 1, self.name.len()),
                b'<' => {
                    end = end.min(at);
                    depth += 1;
                }
                b'>' => depth -= 1,
                _ => {}
            }
        }
        &self.name[start..end]
    }

    /// The index of the field that holds a leaf, and the leaf's index in that field.
    pub fn field_of_leaf(&self, leaf: u64) -> Option<(usize, u64)> {
        let following = self.field_starts.partition_point(|&start| start <= leaf);
        let field = following.checked_sub(1)?;
        Some((field, leaf - self.field_starts[field]))
    }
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
        Self {
            name,
            ty,
            span,
            modifiers: Modifiers::COLUMN_MAJOR,
            semantic: None,
            bit_width: None,
            payload_access: PayloadAccess::default(),
        }
    }
}

/// The stages that may read and write a payload field, as sums of the constants below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PayloadAccess {
    pub read: u8,
    pub write: u8,
    /// Whether the field has any qualifier, even an empty one.
    pub is_stated: bool,
}

impl PayloadAccess {
    pub const CALLER: u8 = 1;
    pub const CLOSEST_HIT: u8 = 2;
    pub const MISS: u8 = 4;
    pub const ANY_HIT: u8 = 8;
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

/// Numeric types need no table: the id holds the scalar, and below it the shape. That is 0 for a
/// scalar, the length for a vector, and from [`FIRST_MATRIX`] on two bits each for rows and
/// columns, less one.
const SHAPE_BITS: usize = 11;
const FIRST_MATRIX: u16 = Shape::LONGEST + 16;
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
            Shape::Matrix(rows, columns) => FIRST_MATRIX + (rows - 1) * 4 + (columns - 1),
        };
        Self((scalar as u32) << SHAPE_BITS | shape as u32)
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::of(scalar, Shape::Scalar)
    }

    pub const fn vector(scalar: Scalar, len: u16) -> Self {
        Self::of(scalar, Shape::Vector(len))
    }

    /// The component type, unless it is an enum or not numeric at all.
    #[inline]
    pub fn as_scalar(self) -> Option<Scalar> {
        Some(self.as_numeric()?.scalar)
    }

    /// The scalar and shape, unless it is an enum or not numeric at all.
    #[inline]
    pub fn as_numeric(self) -> Option<Numeric> {
        let scalar = SCALARS.get(self.index() >> SHAPE_BITS)?.scalar;
        let shape = match self.0 as u16 % (1 << SHAPE_BITS) {
            0 => Shape::Scalar,
            len @ 1..FIRST_MATRIX => Shape::Vector(len),
            code => Shape::Matrix((code >> 2 & 3) + 1, (code & 3) + 1),
        };
        Some(Numeric { scalar, shape })
    }
}

/// Every type of one program.
#[derive(Clone, Debug)]
pub struct Types {
    others: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
    pub structs: Arena<StructId, Struct, 4>,
    pub enums: Table<EnumId, Enum>,
}

impl Default for Types {
    fn default() -> Self {
        let others = vec![Type::Void, Type::String];
        Self {
            others,
            ids: FxHashMap::default(),
            structs: Arena::default(),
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

    /// The id of a type that is not numeric, if it has been interned.
    pub fn id_of(&self, ty: Type) -> Option<TypeId> {
        self.ids.get(&ty).copied()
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

    /// How many scalars and objects the type holds in all, saturating.
    pub fn leaves(&self, ty: TypeId) -> u64 {
        match self.get(ty) {
            Type::Void => 0,
            Type::Numeric(numeric) => numeric.shape.components().into(),
            Type::Array(element, len) => self.leaves(element).saturating_mul(len.into()),
            Type::Struct(id) => self.structs[id].leaves,
            Type::Enum(_) | Type::Object(_) | Type::String | Type::Transient(_) => 1,
        }
    }

    /// The type of the leaf at `index`.
    pub fn leaf_type(&self, mut ty: TypeId, mut index: u64) -> TypeId {
        loop {
            match self.get(ty) {
                Type::Numeric(numeric) => return TypeId::scalar(numeric.scalar),
                Type::Array(element, _) => {
                    ty = element;
                    index %= self.leaves(element).max(1);
                }
                Type::Struct(id) if let Some((field, leaf)) = self[id].field_of_leaf(index) => {
                    ty = self[id].fields[field].ty;
                    index = leaf;
                }
                _ => return ty,
            }
        }
    }

    /// Whether the two are one type once `unorm` and `snorm` are set aside.
    pub fn is_same_type(&self, a: TypeId, b: TypeId) -> bool {
        if a == b {
            return true;
        }
        match (self.get(a), self.get(b)) {
            (Type::Object(a), Type::Object(b)) => {
                Object {
                    modifiers: b.modifiers,
                    ..a
                } == b
            }
            (Type::Array(a, a_len), Type::Array(b, b_len)) => {
                a_len == b_len && self.is_same_type(a, b)
            }
            _ => false,
        }
    }

    /// Whether it is an `enum class`, whose values are not numbers without a cast.
    #[inline]
    pub fn is_scoped_enum(&self, ty: TypeId) -> bool {
        ty.as_numeric().is_none()
            && matches!(self.get(ty), Type::Enum(id) if self.enums[id].is_scoped)
    }

    /// Whether it is one `bool`, integer or enum, even in the shape of a vector or matrix.
    pub fn is_single_integer(&self, ty: TypeId) -> bool {
        self.numeric(ty)
            .is_some_and(|numeric| !numeric.scalar.is_float() && numeric.shape.components() == 1)
    }

    /// Whether it is a matrix or an array of them.
    pub fn is_matrix(&self, ty: TypeId) -> bool {
        let numeric = self.innermost(ty).as_numeric();
        numeric.is_some_and(|numeric| matches!(numeric.shape, Shape::Matrix(..)))
    }

    /// `ty`, then its base, and so on.
    pub fn with_bases(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&ty| self.base_of(ty))
    }

    pub fn derives_from(&self, derived: TypeId, base: TypeId) -> bool {
        self.with_bases(derived).skip(1).any(|ty| ty == base)
    }

    /// Field `index`, if `ty` is a struct.
    pub fn field(&self, ty: TypeId, index: u32) -> Option<&Field> {
        Some(&self[self.struct_id(ty)?].fields[index as usize])
    }

    /// Whether the type is a [long](Shape::is_long) vector or holds one.
    pub fn has_long_vectors(&self, ty: TypeId) -> bool {
        match self.get(self.innermost(ty)) {
            Type::Struct(id) => self.structs[id].has_long_vectors,
            Type::Numeric(numeric) => numeric.shape.is_long(),
            _ => false,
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
