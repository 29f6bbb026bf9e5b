//! Types, constants, globals and metadata.

use std::borrow::Cow;
use std::hash::Hash;

use indexmap::IndexSet;

use midend::entity::{Entity, Table};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Body;

midend::entity!(pub struct TypeId = "type");
midend::entity!(pub struct ConstantId = "constant");
midend::entity!(pub struct VariableId = "variable");
midend::entity!(pub struct FunctionId = "function");
midend::entity!(pub struct MetadataId = "!");

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Variable(VariableId),
    Function(FunctionId),
    Constant(ConstantId),
    /// A parameter or the result of an instruction, counted together.
    Local(u32),
}

pub type Types = SmallVec<[TypeId; 12]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    Pointer {
        to: TypeId,
        space: u32,
    },
    Array {
        element: TypeId,
        len: u32,
    },
    Vector {
        element: TypeId,
        len: u32,
    },
    /// Without a name, a literal struct. No two structs may share one.
    Struct {
        name: Cow<'static, str>,
        fields: Types,
    },
    Function {
        result: TypeId,
        parameters: Types,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undef,
    /// An integer, zero-extended, or the bits of a float.
    Number(u64),
    Aggregate(Box<[Value]>),
    /// An array of numbers other than halves, for which bitcode has no such form.
    Data(Box<[u64]>),
    Bitcast(Value),
    /// An in-bounds `getelementptr`: the base, then the indices.
    Address(Box<[Value]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External = 0,
    Internal = 3,
}

pub struct Variable {
    pub name: String,
    /// A pointer to its contents.
    pub ty: TypeId,
    pub linkage: Linkage,
    pub constant: bool,
    pub initializer: Option<Value>,
    pub align: u32,
}

impl Variable {
    /// Whether it is `unnamed_addr`, which LLVM makes of an internal constant.
    pub fn has_unnamed_address(&self) -> bool {
        self.constant && self.linkage == Linkage::Internal
    }
}

/// An attribute of a function. The numbered ones have their number in bitcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Builtin(u8, &'static str),
    Text {
        key: &'static str,
        value: &'static str,
    },
}

impl Attribute {
    pub const NO_DUPLICATE: Self = Self::Builtin(12, "noduplicate");
    pub const NO_INLINE: Self = Self::Builtin(14, "noinline");
    pub const NO_RETURN: Self = Self::Builtin(17, "noreturn");
    pub const NO_UNWIND: Self = Self::Builtin(18, "nounwind");
    pub const READ_NONE: Self = Self::Builtin(20, "readnone");
    pub const READ_ONLY: Self = Self::Builtin(21, "readonly");
}

pub type Attributes = SmallVec<[Attribute; 2]>;

pub struct Function {
    pub name: String,
    /// The type of the function, and of a pointer to it.
    pub ty: TypeId,
    pub pointer: TypeId,
    pub linkage: Linkage,
    /// An index into the module's attribute sets.
    pub attributes: Option<usize>,
    pub body: Option<Body>,
}

pub type Operands = SmallVec<[Option<MetadataId>; 12]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    String(Cow<'static, str>),
    Value(Value),
    Node(Operands),
    /// A distinct node, whose first operand is itself.
    SelfReferential(MetadataId, Operands),
    File {
        name: MetadataId,
        directory: MetadataId,
    },
    SubroutineType {
        types: MetadataId,
    },
    Subprogram {
        name: MetadataId,
        file: MetadataId,
        line: u32,
        ty: MetadataId,
        function: MetadataId,
    },
    /// The part of `scope` that is written in another file.
    LexicalBlockFile {
        scope: MetadataId,
        file: MetadataId,
    },
    CompileUnit {
        file: MetadataId,
        producer: MetadataId,
        subprograms: MetadataId,
    },
}

/// Hands out one id for each distinct item.
pub struct Interner<T>(IndexSet<T, FxBuildHasher>);

impl<T: Hash + Eq> Interner<T> {
    fn with_capacity(capacity: usize) -> Self {
        Self(IndexSet::with_capacity_and_hasher(capacity, FxBuildHasher))
    }

    fn intern<K: Entity>(&mut self, item: T) -> K {
        K::new(self.0.insert_full(item).0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}

impl<T, K: Entity> std::ops::Index<K> for Interner<T> {
    type Output = T;

    fn index(&self, id: K) -> &T {
        &self.0[id.index()]
    }
}

pub struct Module {
    pub triple: &'static str,
    pub data_layout: &'static str,
    pub types: Interner<Type>,
    pub constants: Interner<(TypeId, Constant)>,
    pub metadata: Interner<Metadata>,
    pub variables: Table<VariableId, Variable>,
    pub functions: Table<FunctionId, Function>,
    pub attribute_sets: Vec<Attributes>,
    pub named_metadata: Vec<(&'static str, Vec<MetadataId>)>,
    pub void: TypeId,
    pub i32: TypeId,
    /// Most operands are small `i32`s, which are worth finding without a hash.
    small_numbers: [Option<ConstantId>; 256],
    constant_metadata: Vec<Option<MetadataId>>,
}

impl Module {
    pub fn new(triple: &'static str, data_layout: &'static str) -> Self {
        let mut types = Interner::with_capacity(56);
        Self {
            triple,
            data_layout,
            void: types.intern(Type::Void),
            i32: types.intern(Type::Int(32)),
            types,
            constants: Interner::with_capacity(112),
            metadata: Interner::with_capacity(112),
            variables: Table::default(),
            functions: Table::with_capacity(16),
            attribute_sets: Vec::new(),
            named_metadata: Vec::new(),
            small_numbers: [None; 256],
            constant_metadata: Vec::new(),
        }
    }

    pub fn ty(&mut self, ty: Type) -> TypeId {
        self.types.intern(ty)
    }

    pub fn pointer(&mut self, to: TypeId, space: u32) -> TypeId {
        self.ty(Type::Pointer { to, space })
    }

    pub fn array(&mut self, element: TypeId, len: u32) -> TypeId {
        self.ty(Type::Array { element, len })
    }

    pub fn structure(&mut self, name: impl Into<Cow<'static, str>>, fields: &[TypeId]) -> TypeId {
        self.ty(Type::Struct {
            name: name.into(),
            fields: Types::from_slice(fields),
        })
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions
            .values()
            .filter_map(|function| function.body.as_ref())
    }

    /// What `pointer` points to, and in which address space.
    pub fn pointee(&self, pointer: TypeId) -> (TypeId, u32) {
        match self.types[pointer] {
            Type::Pointer { to, space } => (to, space),
            ref other => panic!("{other:?} is not a pointer"),
        }
    }

    /// The type of the member `index` of an aggregate or a vector.
    pub fn member(&self, aggregate: TypeId, index: usize) -> TypeId {
        match &self.types[aggregate] {
            Type::Array { element, .. } | Type::Vector { element, .. } => *element,
            Type::Struct { fields, .. } => fields[index],
            other => panic!("{other:?} has no members"),
        }
    }

    /// The result and the parameters of `function`.
    pub fn signature(&self, function: FunctionId) -> (TypeId, &[TypeId]) {
        match &self.types[self.functions[function].ty] {
            Type::Function { result, parameters } => (*result, parameters),
            other => panic!("{other:?} is not a function"),
        }
    }

    /// The type of a value, given those of the current function's locals.
    pub fn type_of(&self, value: Value, locals: &[TypeId]) -> TypeId {
        match value {
            Value::Variable(id) => self.variables[id].ty,
            Value::Function(id) => self.functions[id].pointer,
            Value::Constant(id) => self.constants[id].0,
            Value::Local(index) => locals[index as usize],
        }
    }

    pub fn constant(&mut self, ty: TypeId, constant: Constant) -> Value {
        Value::Constant(self.constants.intern((ty, constant)))
    }

    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.constant(ty, Constant::Undef)
    }

    pub fn number(&mut self, ty: TypeId, bits: u64) -> Value {
        if ty != self.i32 || bits >= self.small_numbers.len() as u64 {
            return self.constant(ty, Constant::Number(bits));
        }
        let slot = &mut self.small_numbers[bits as usize];
        Value::Constant(
            *slot.get_or_insert_with(|| self.constants.intern((ty, Constant::Number(bits)))),
        )
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.number(self.i32, value.into())
    }

    /// The bits of `value`, if it is a constant number.
    pub fn as_number(&self, value: Value) -> Option<u64> {
        let Value::Constant(id) = value else {
            return None;
        };
        let Constant::Number(bits) = self.constants[id].1 else {
            return None;
        };
        Some(bits)
    }

    /// Declares a function, to which a body may be given later.
    pub fn function(
        &mut self,
        name: String,
        result: TypeId,
        parameters: Types,
        attributes: &[Attribute],
    ) -> FunctionId {
        let ty = self.ty(Type::Function { result, parameters });
        let pointer = self.pointer(ty, 0);
        let sets = &mut self.attribute_sets;
        let attributes = (!attributes.is_empty()).then(|| {
            sets.iter()
                .position(|set| set[..] == *attributes)
                .unwrap_or_else(|| {
                    sets.push(attributes.into());
                    sets.len() - 1
                })
        });
        self.functions.push(Function {
            name,
            ty,
            pointer,
            linkage: Linkage::External,
            attributes,
            body: None,
        })
    }

    pub fn meta(&mut self, metadata: Metadata) -> MetadataId {
        self.metadata.intern(metadata)
    }

    pub fn meta_string(&mut self, text: impl Into<Cow<'static, str>>) -> MetadataId {
        self.meta(Metadata::String(text.into()))
    }

    pub fn meta_value(&mut self, value: Value) -> MetadataId {
        let Value::Constant(id) = value else {
            return self.meta(Metadata::Value(value));
        };
        if self.constant_metadata.len() <= id.index() {
            self.constant_metadata
                .resize(self.constants.len() + 32, None);
        }
        *self.constant_metadata[id.index()]
            .get_or_insert_with(|| self.metadata.intern(Metadata::Value(value)))
    }

    pub fn meta_u32(&mut self, value: u32) -> MetadataId {
        let value = self.u32(value);
        self.meta_value(value)
    }

    pub fn meta_node(&mut self, operands: Operands) -> MetadataId {
        self.meta(Metadata::Node(operands))
    }

    pub fn meta_self_referential(&mut self, rest: Operands) -> MetadataId {
        self.meta(Metadata::SelfReferential(
            MetadataId::new(self.metadata.len()),
            rest,
        ))
    }
}
