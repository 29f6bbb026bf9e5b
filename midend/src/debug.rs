//! The source's scopes, variables and types, for debuggers.
//!
//! These tables say what there is. [`Note`](crate::ir::Note)s in each body say where it is held.

use smallvec::SmallVec;

use crate::entity::{Entity, Table};
use crate::source::Span;

/// A block or an expanded call of the source. It has 16 bits, which every instruction has to spare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugScope(u16);

impl DebugScope {
    /// The function that holds the instruction, whichever that is.
    pub const FUNCTION: Self = Self(0);
}

crate::entity!(
    /// A variable of the source, in one expansion of its function.
    pub struct VariableId = "variable"
);
crate::entity!(
    /// A [`Slot`].
    pub struct SlotId = "slot"
);
crate::entity!(
    /// A [`DebugType`].
    pub struct DebugTypeId = "debug_type"
);

/// Empty unless a debugger is to get it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugInfo {
    /// All but [`DebugScope::FUNCTION`].
    scopes: Vec<SourceScope>,
    /// Those that have had a place.
    pub variables: Table<VariableId, Variable>,
    /// Those of each variable are consecutive.
    pub slots: Table<SlotId, Slot>,
    /// The types of the variables, and of their parts.
    pub types: Table<DebugTypeId, DebugType>,
}

impl DebugInfo {
    /// Gives `None` if there are too many.
    pub fn add_scope(&mut self, scope: SourceScope) -> Option<DebugScope> {
        let number = u16::try_from(self.scopes.len() + 1).ok()?;
        self.scopes.push(scope);
        Some(DebugScope(number))
    }

    /// Gives `None` for [`DebugScope::FUNCTION`].
    pub fn scope(&self, scope: DebugScope) -> Option<&SourceScope> {
        self.scopes.get(usize::from(scope.0).checked_sub(1)?)
    }
}

/// What a [`DebugScope`] stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceScope {
    /// The scope that holds the block or makes the call.
    pub parent: DebugScope,
    /// The block, or the call.
    pub span: Span,
    /// For a call, the name of the function and its definition.
    pub callee: Option<(String, Span)>,
}

/// A variable of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Without any namespace.
    pub name: String,
    /// Its declaration.
    pub span: Span,
    /// Where it can be seen.
    pub scope: DebugScope,
    /// How long it lives.
    pub kind: VariableKind,
    /// What it holds.
    pub ty: DebugTypeId,
}

/// How long a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Until its scope ends.
    Local,
    /// Likewise. The first is number 1.
    Parameter(u32),
    /// As long as the invocation, or its group.
    Global,
}

/// The scalars of a variable that one array of the IR holds: one member, in every element of the
/// arrays round it.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// Whose they are.
    pub variable: VariableId,
    /// Where the first one is in the variable, in bits.
    pub offset: u32,
    /// The size of each.
    pub bits: u32,
    /// Each array round them from the outermost, and last the components of a vector or matrix.
    pub axes: SmallVec<[Axis; 2]>,
}

/// One index into a [`Slot`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// How many values it takes.
    pub len: u32,
    /// The bits from one to the next.
    pub stride: u32,
}

impl Slot {
    /// How many scalars it has.
    pub fn scalars(&self) -> u32 {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// Where one of them is in the variable, in bits.
    pub fn offset_of(&self, mut scalar: u32) -> u32 {
        let mut offset = self.offset;
        for axis in self.axes.iter().rev() {
            offset += scalar % axis.len * axis.stride;
            scalar /= axis.len;
        }
        offset
    }
}

impl SlotId {
    /// The slot that is `count` further on in the same variable.
    #[must_use]
    pub fn plus(self, count: u32) -> Self {
        Self::new(self.index() + count as usize)
    }
}

/// A type as the source names it, laid out as in a structured buffer with its matrices by rows.
#[derive(Clone, Debug, PartialEq)]
pub struct DebugType {
    /// Empty for an array.
    pub name: String,
    /// Its size.
    pub bits: u32,
    /// That of its widest scalar.
    pub align: u32,
    /// What it is made of.
    pub form: Form,
}

/// What a [`DebugType`] is made of.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Of its bits, it may use only the low ones.
    Scalar {
        /// How they are read.
        encoding: Encoding,
        /// How many count.
        width: u32,
    },
    /// Another name for a type.
    Alias(DebugTypeId),
    /// The scalar and the length.
    Vector(DebugTypeId, u32),
    /// The scalar, the rows and the columns.
    Matrix(DebugTypeId, u32, u32),
    /// The element and the length.
    Array(DebugTypeId, u32),
    /// Its definition and its fields. A resource or another object has neither.
    Struct(Span, Vec<Member>),
}

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Empty for a base class.
    pub name: String,
    /// Its declaration.
    pub span: Span,
    /// What it holds.
    pub ty: DebugTypeId,
    /// Where it is in the struct, in bits.
    pub offset: u32,
    /// The size of its type, unless it is a bit-field.
    pub bits: u32,
}
