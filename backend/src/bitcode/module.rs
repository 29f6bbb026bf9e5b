//! Types, constants, globals and metadata.

use std::borrow::Cow;

use midend::entity::{Entity, Table};
use smallvec::SmallVec;

use super::interner::Interner;
use super::{
    AttributeGroup, AttributeSet, Attributes, Body, Convention, Linkage, Location, Operator,
    Promises, Selection, Subject, debug,
};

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
    /// An argument of an intrinsic for debuggers.
    Metadata(MetadataId),
}

pub type Types = SmallVec<[TypeId; 12]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    Label,
    Metadata,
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
        packed: bool,
    },
    /// A struct whose fields are not given.
    Opaque {
        name: Cow<'static, str>,
    },
    Function {
        result: TypeId,
        parameters: Types,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undef,
    /// A null pointer, or an aggregate of zeros.
    Null,
    /// An integer, zero-extended, or the bits of a float.
    Number(u64),
    Aggregate(Box<[Value]>),
    /// An array of numbers other than halves, for which bitcode has no such form.
    Data(Box<[u64]>),
    Cast {
        operator: Operator,
        value: Value,
    },
    /// A `getelementptr`: the base, then the indices.
    Address {
        operands: Box<[Value]>,
        in_bounds: bool,
    },
    Binary {
        operator: Operator,
        operands: [Value; 2],
        promises: Promises,
    },
    Compare {
        predicate: Operator,
        operands: [Value; 2],
    },
    /// The condition, then the two choices.
    Select([Value; 3]),
    /// The vector, then the index.
    ExtractElement([Value; 2]),
}

impl Constant {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Undef | Self::Null | Self::Number(_) | Self::Data(_) => &[],
            Self::Cast { value, .. } => std::slice::from_ref(value),
            Self::Aggregate(operands) | Self::Address { operands, .. } => operands,
            Self::Binary { operands, .. }
            | Self::Compare { operands, .. }
            | Self::ExtractElement(operands) => operands,
            Self::Select(operands) => operands,
        }
    }
}

/// A group of definitions of which a linker keeps one.
pub struct Comdat {
    pub name: String,
    pub selection: Selection,
}

/// Where a variable or a function may be put.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    /// 0 if none is given.
    pub align: u32,
    /// Whether it may share its address with an equal one.
    pub unnamed_address: bool,
    /// Indices into the module's lists.
    pub section: Option<usize>,
    pub comdat: Option<usize>,
}

pub struct Variable {
    /// May be empty.
    pub name: String,
    /// A pointer to its contents.
    pub ty: TypeId,
    pub linkage: Linkage,
    pub constant: bool,
    pub initializer: Option<Value>,
    pub placement: Placement,
}

pub struct Function {
    pub name: String,
    /// The type of the function, and of a pointer to it.
    pub ty: TypeId,
    pub pointer: TypeId,
    pub linkage: Linkage,
    pub convention: Convention,
    /// An index into the module's attribute sets.
    pub attributes: Option<usize>,
    pub placement: Placement,
    pub body: Option<Body>,
}

pub type Operands = SmallVec<[Option<MetadataId>; 12]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    String(Cow<'static, [u8]>),
    /// A global or a constant.
    Value(Value),
    /// A value of the one function that passes this to an intrinsic.
    Local(Value),
    Node(Operands),
    /// A node that is not merged with an equal one.
    Distinct(Operands),
    Location {
        location: Location,
        distinct: bool,
    },
    /// The operators and operands of a DWARF expression.
    Expression(Box<[u64]>),
    Debug(debug::Node),
}

pub struct Module {
    pub triple: Cow<'static, str>,
    pub data_layout: Cow<'static, str>,
    pub types: Interner<Type>,
    pub constants: Interner<(TypeId, Constant)>,
    pub metadata: Interner<Metadata>,
    pub variables: Table<VariableId, Variable>,
    pub functions: Table<FunctionId, Function>,
    pub attribute_groups: Vec<AttributeGroup>,
    pub attribute_sets: Vec<AttributeSet>,
    pub sections: Vec<String>,
    pub comdats: Vec<Comdat>,
    pub named_metadata: Vec<(Cow<'static, str>, Vec<MetadataId>)>,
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
            triple: triple.into(),
            data_layout: data_layout.into(),
            void: types.intern(Type::Void),
            i32: types.intern(Type::Int(32)),
            types,
            constants: Interner::with_capacity(112),
            metadata: Interner::with_capacity(112),
            variables: Table::default(),
            functions: Table::with_capacity(16),
            attribute_groups: Vec::new(),
            attribute_sets: Vec::new(),
            sections: Vec::new(),
            comdats: Vec::new(),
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
            packed: false,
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

    /// The type of any value but metadata, given those of the current function's locals.
    pub fn type_of(&self, value: Value, locals: &[TypeId]) -> TypeId {
        match value {
            Value::Variable(id) => self.variables[id].ty,
            Value::Function(id) => self.functions[id].pointer,
            Value::Constant(id) => self.constants[id].0,
            Value::Local(index) => locals[index as usize],
            Value::Metadata(_) => panic!("metadata has no type but its parameter's"),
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

    /// Declares a function, to which a body may be given later.
    pub fn function(
        &mut self,
        name: String,
        result: TypeId,
        parameters: Types,
        attributes: Attributes,
    ) -> FunctionId {
        let ty = self.ty(Type::Function { result, parameters });
        let pointer = self.pointer(ty, 0);
        let attributes = (!attributes.is_empty()).then(|| self.attribute_set(attributes));
        self.functions.push(Function {
            name,
            ty,
            pointer,
            linkage: Linkage::External,
            convention: Convention::C,
            attributes,
            placement: Placement::default(),
            body: None,
        })
    }

    /// The compiler gives attributes only to whole functions, so each set is one group.
    fn attribute_set(&mut self, attributes: Attributes) -> usize {
        let groups = &mut self.attribute_groups;
        if let Some(known) = groups
            .iter()
            .position(|group| group.attributes == attributes)
        {
            return known;
        }
        self.attribute_sets
            .push(AttributeSet::from_slice(&[groups.len()]));
        groups.push(AttributeGroup {
            subject: Subject::Function,
            attributes,
        });
        groups.len() - 1
    }

    /// Lists `nodes` as `!name`.
    pub fn name_metadata(&mut self, name: &'static str, nodes: Vec<MetadataId>) {
        self.named_metadata.push((name.into(), nodes));
    }

    pub fn meta(&mut self, metadata: Metadata) -> MetadataId {
        self.metadata.intern(metadata)
    }

    pub fn meta_string(&mut self, text: impl Into<Cow<'static, str>>) -> MetadataId {
        self.meta(Metadata::String(match text.into() {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        }))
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

    /// A distinct node, whose first operand is itself.
    pub fn meta_self_referential(&mut self, mut rest: Operands) -> MetadataId {
        rest.insert(0, Some(MetadataId::new(self.metadata.len())));
        self.metadata.push(Metadata::Distinct(rest))
    }
}
