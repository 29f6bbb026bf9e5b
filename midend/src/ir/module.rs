//! Modules, functions and globals.

use super::{Tree, Type};
use crate::entity::Table;
use crate::interface::{DataTypeId, Interface};
use crate::source::Span;
use crate::target::Target;

crate::entity!(
    /// A function of a module.
    pub struct FuncId = "fn"
);
crate::entity!(
    /// A global of a module.
    pub struct GlobalId = "global"
);

/// A whole program, whose bodies are [`Tree`]s or [`Cfg`](super::Cfg)s.
#[derive(Clone, Debug)]
pub struct Module<Body = Tree> {
    /// Definitions and declarations.
    pub functions: Table<FuncId, Function<Body>>,
    /// Not all of them are used.
    pub globals: Table<GlobalId, Global>,
    /// Everything that is not code.
    pub interface: Interface,
    /// What it is compiled for.
    pub target: Target,
}

impl<Body> Module<Body> {
    /// A module without functions or globals.
    pub fn new(target: Target, interface: Interface) -> Self {
        Self {
            functions: Table::default(),
            globals: Table::default(),
            interface,
            target,
        }
    }

    /// The same module with each body converted.
    pub fn map_bodies<New>(self, mut convert: impl FnMut(Body) -> New) -> Module<New> {
        let functions = self.functions.into_values().map(|function| {
            let Function {
                name,
                params,
                results,
                linkage,
                convergent,
                span,
                body,
            } = function;
            Function {
                name,
                params,
                results,
                linkage,
                convergent,
                span,
                body: body.map(&mut convert),
            }
        });
        Module {
            functions: functions.collect(),
            globals: self.globals,
            interface: self.interface,
            target: self.target,
        }
    }

    /// The bodies of the functions that have one.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions
            .values()
            .filter_map(|function| function.body.as_ref())
    }
}

/// Who calls a function, and whether it outlives inlining.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only this module. It is inlined, and then loses its body.
    Internal,
    /// The runtime, as an entry point or a patch constant function.
    Entry,
    /// Other modules too. Calls from this one are inlined.
    Exported,
    /// Anyone, and it is never inlined.
    NoInline,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function<Body = Tree> {
    /// Its symbol.
    pub name: String,
    /// The types of its parameters.
    pub params: Vec<Type>,
    /// The types of its results.
    pub results: Vec<Type>,
    /// Who calls it.
    pub linkage: Linkage,
    /// Whether LLVM text declared it `convergent`. Passes look at the flags of each call instead.
    pub convergent: bool,
    /// Its name in the source.
    pub span: Span,
    /// `None` for a declaration, and for an internal function that has been inlined.
    pub body: Option<Body>,
}

impl<Body> Function<Body> {
    /// A function that takes and returns nothing, without a body so far.
    pub fn new(name: impl Into<String>, linkage: Linkage, span: Span) -> Self {
        Self {
            name: name.into(),
            params: Vec::new(),
            results: Vec::new(),
            linkage,
            convergent: false,
            span,
            body: None,
        }
    }
}

/// Who shares a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Each lane has its own.
    Private,
    /// Everyone, and nobody writes it.
    Constant,
    /// A thread group.
    GroupShared,
}

/// An array of scalars, or a record, that lives as long as the invocation or its group.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its symbol, which need not be unique.
    pub name: String,
    /// Who shares it.
    pub storage: Storage,
    /// The type of its elements.
    pub ty: Type,
    /// How many there are.
    pub len: u32,
    /// The bits of each element, or nothing if it starts undefined.
    pub init: Vec<u64>,
    /// Its type if it is a record, which only `Op::Member` addresses. Then `ty` and `len` mean
    /// nothing.
    pub record: Option<DataTypeId>,
    /// Its declaration.
    pub span: Span,
}

impl Global {
    /// An undefined array.
    pub fn array(
        name: impl Into<String>,
        storage: Storage,
        ty: Type,
        len: u32,
        span: Span,
    ) -> Self {
        Self {
            name: name.into(),
            storage,
            ty,
            len,
            init: Vec::new(),
            record: None,
            span,
        }
    }
}
