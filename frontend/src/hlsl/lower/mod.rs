//! The typed tree to the IR, for the functions that the entry points reach.
//!
//! A value is the list of its *leaves*: its scalars and handles in order, matrices row by row. Anything
//! that can be indexed, assigned or passed by reference is a [`Place`]. Calls are expanded where they
//! stand, so a parameter is just another name for a place.

mod access;
mod atomic;
mod barrier;
mod bindings;
mod buffer;
mod call;
mod convert;
mod describe;
mod entry;
mod expr;
mod intrinsic;
mod layout;
mod library;
mod mangle;
mod method;
mod order;
mod place;
mod properties;
mod ray;
mod reach;
mod sample;
mod signature;
mod stmt;
mod tessellation;
mod texture;
mod unroll;
mod variable;

use std::cell::OnceCell;

use midend::diagnostic::Diagnostic;
use midend::interface::{Interface, Stage};
use midend::ir::{Builder, Flags, FuncId, Module, Type, Value};
use midend::source::Span;
use midend::target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use self::layout::Layouts;
use self::place::Place;
use super::Options;
use super::symbol::{Interner, Symbol};
use super::tree::{AttributeKind, FunctionId, Program, VarId};
use super::types::TypeId;

/// How many expressions, statements and leaves may be lowered, with every call expanded.
const MAX_WORK: usize = 1 << 22;
/// How deeply expressions, statements and calls may nest in all.
const MAX_DEPTH: usize = 20_000;
/// How many leaves a variable or a value may have.
const MAX_LEAVES: u32 = 1 << 19;

const WHOLE_UNSIZED_ARRAY: &str =
    "an array without a length can only be indexed, or passed to a function that is defined here";

type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

/// Lowers a checked program. `root_signature` is the text of `-rootsig-define`.
pub fn lower(
    program: &Program,
    names: &Interner,
    options: &Options,
    root_signature: Option<&(String, Span)>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Module> {
    let target = Target::dxil(options.profile);
    let mut lowering = Lowering {
        program,
        names,
        options,
        layouts: &Layouts::new(&program.types, options.row_major),
        diagnostics,
        module: Module::new(
            target,
            Interface {
                all_resources_bound: options.all_resources_bound,
                resources_may_alias: options.resources_may_alias,
                ..Interface::new(options.profile, options.native_16bit)
            },
        ),
        descriptions: Default::default(),
        bindings: Default::default(),
        globals: Default::default(),
        imports: Default::default(),
        static_locals: OnceCell::new(),
        work: 0,
        depth: 0,
        b: Builder::with_capacity(target, &[], 0),
        body: Body::default(),
    };
    match lowering.lower_program(root_signature) {
        Ok(()) => Some(lowering.module),
        Err(error) => {
            diagnostics.push(*error);
            None
        }
    }
}

struct Lowering<'a> {
    program: &'a Program,
    names: &'a Interner,
    options: &'a Options,
    layouts: &'a Layouts<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,

    module: Module,
    descriptions: describe::Descriptions,
    bindings: bindings::Bindings,
    globals: variable::Globals,
    /// The functions that a library calls and leaves to the linker.
    imports: FxHashMap<FunctionId, FuncId>,
    static_locals: OnceCell<FxHashSet<VarId>>,
    work: usize,
    depth: usize,

    b: Builder,
    body: Body,
}

/// What belongs to the IR function being built. Places point into these arenas.
#[derive(Default)]
struct Body {
    variables: variable::Variables,
    /// Leaves of unchanging values, and the paths of record members.
    values: Vec<Value>,
    arrays: Vec<place::Array>,
    ports: Vec<signature::Port>,
    texels: Vec<texture::Texel>,
    /// The first of the constant arrays made for the value that starts at this leaf and has this type.
    tables: FxHashMap<(u32, TypeId), u32>,
    /// How many local variables have been given storage.
    locals: u32,
    /// The status of the latest load from a buffer or texture.
    status: Option<Value>,
    frame: call::Frame,
    stage: entry::StageState,
}

impl<'a> Lowering<'a> {
    fn lower_program(&mut self, root_signature: Option<&(String, Span)>) -> Result {
        if self.options.reserve_unused_registers {
            self.declare_placed_resources()?;
        }
        let Some(entry) = self
            .program
            .entry
            .filter(|_| self.options.profile.stage != Stage::Library)
        else {
            return self.lower_library();
        };
        let function = &self.program[entry];
        self.lower_entry(entry, self.options.profile.stage, self.text(function.name))?;
        let attribute = function.attribute(AttributeKind::RootSignature);
        let attribute = attribute.map(|attribute| (self.string(attribute.args[0]), attribute.span));
        if let Some((text, span)) = root_signature
            .map(|(text, span)| (text.as_str(), *span))
            .or(attribute)
        {
            let parsed =
                crate::root_signature::parse(text, span, self.options.root_signature_version)?;
            self.module.interface.root_signature = Some(parsed);
        }
        Ok(())
    }

    /// Starts on the body of an IR function.
    fn begin_function(&mut self, params: &[Type], span: Span) {
        self.b = Builder::with_capacity(
            self.module.target,
            params,
            self.program.exprs.len().clamp(32, 1024) * 2,
        );
        self.b.span = span;
        self.b.flags.set(Flags::PRECISE, self.options.ieee_strict);
        self.body = Body::default();
    }

    fn end_function(&mut self, function: FuncId) {
        let empty = Builder::with_capacity(self.module.target, &[], 0);
        let builder = std::mem::replace(&mut self.b, empty);
        self.module.functions[function].body = Some(builder.finish());
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.names.text(symbol)
    }

    /// Runs `lower` one level deeper, as one unit of work.
    #[inline]
    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.b.span = span;
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return error(
                span,
                format!("with calls expanded, the code nests deeper than the limit of {MAX_DEPTH}"),
            );
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Result {
        self.work += work;
        if self.work > MAX_WORK {
            return self.fail(format!(
                "with calls expanded, the shader exceeds the limit of {MAX_WORK} operations"
            ));
        }
        Ok(())
    }

    /// Refuses a type that is too large to hold, and counts its leaves as work.
    fn spend_on_leaves(&mut self, ty: TypeId) -> Result {
        match self.layouts.leaves(ty) {
            0 if self.program.types.is_unsized(ty) => self.fail(WHOLE_UNSIZED_ARRAY),
            leaves @ ..=MAX_LEAVES => self.spend(leaves as usize),
            _ => self.fail(format!(
                "this type has more scalars than the limit of {MAX_LEAVES}"
            )),
        }
    }

    /// An error at what is being lowered.
    #[cold]
    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        error(self.b.span, message)
    }

    /// Runs `emit` with more flags on what it emits.
    fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.flags;
        self.b.flags |= flags;
        let result = emit(self);
        self.b.flags = outer;
        result
    }

    /// A place for leaves that never change.
    fn hold(&mut self, ty: TypeId, leaves: &[Value]) -> Place {
        debug_assert_eq!(leaves.len(), self.layouts.leaves(ty) as usize);
        let first = self.body.values.len() as u32;
        self.body.values.extend_from_slice(leaves);
        let constant = self.layouts.has_arrays(ty)
            && leaves.iter().all(|&leaf| self.b.as_const(leaf).is_some());
        Place::new(ty, place::Root::Values { first, constant })
    }
}
