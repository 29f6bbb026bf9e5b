//! Parses and checks HLSL in one pass, from tokens straight to the typed tree.
//!
//! HLSL, like C++, cannot be parsed without knowing what each name is, so there is no untyped tree:
//! the grammar in [`syntax`] calls the typing rules in the other modules as it goes. What must wait
//! (the body of a method until its struct is whole, a template until it has arguments) is kept as a
//! token position and parsed again from there.
//!
//! An error is reported where it is found and abandons the enclosing statement or declaration.

mod access;
mod builtin;
mod call;
mod call_graph;
mod cast_target;
mod checkpoint;
mod coherence;
mod constant;
mod construct;
mod convert;
mod dialect;
pub mod editor;
mod entry;
mod generic;
mod intrinsic;
mod lint;
mod literal_range;
mod literal_type;
mod lookup;
mod model_9;
mod operator;
mod orientation;
mod payload;
mod rank;
mod report;
mod scope;
mod signature;
mod stage;
mod syntax;
mod template;

use std::cell::Cell;
use std::mem;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::Profile;
use midend::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::call::{Callable, Overloads, OverloadsId};
use self::call_graph::{CallEdge, GlobalWrite};
pub use self::checkpoint::Checkpoints;
use self::constant::Leaves;
use self::dialect::Dialect;
use self::report::{Checked, Limit, Reported};
use self::scope::{ScopeId, Scopes};
use self::syntax::{Cursor, EarlyCall, Flow, StructInfo};
use self::template::Templates;
use super::Options;
use super::symbol::Interner;
use super::token::{MatrixPragma, Token};
use super::tree::{
    BufferId, Expr, ExprId, ExprKind, FunctionId, Modifiers, Program, StmtId, VarId,
};
use super::types::{EnumId, StructId, Type, TypeId, Types};
use super::workspace::Workspace;

type Args = SmallVec<[ExprId; 8]>;

/// A preprocessed translation unit.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub tokens: &'a [Token],
    pub matrix_pragmas: &'a [MatrixPragma],
    /// The digests of its beginnings.
    pub prefixes: &'a [u128],
    pub options: &'a Options,
}

pub fn check(
    source: Source,
    workspace: &mut Workspace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Checked<Program> {
    let Workspace {
        names, checkpoints, ..
    } = workspace;
    let furthest = Cell::new(0);
    let mut checker = Checker::after_declarations(source, &furthest, names, checkpoints);
    checker.instantiate_used_functions();
    let checked = if checker.errors > 0 {
        Err(Reported)
    } else {
        checker.check_entry_points(source.options)
    };
    diagnostics.append(&mut checker.diagnostics);
    checked.map(|()| checker.program)
}

/// A new field must be given its place in [`checkpoint`].
struct Checker<'a> {
    cursor: Cursor<'a>,
    matrix_pragmas: &'a [MatrixPragma],
    names: &'a mut Interner,
    dialect: Dialect,
    profile: Profile,
    /// Whether a declaration has depended on that, which no checkpoint may.
    has_read_profile: bool,
    diagnostics: Vec<Diagnostic>,
    errors: u32,
    /// The statements and declarations skipped, some for an error reported earlier.
    abandoned: u32,
    /// Set by a fatal error, after which the cursor stays at the end.
    has_stopped: bool,
    /// Kept only for an editor.
    notes: Option<Box<editor::Notes>>,
    program: Program,
    scopes: Scopes,
    context: Context,
    struct_infos: Table<StructId, StructInfo>,
    enum_scopes: Table<EnumId, ScopeId>,
    /// Holds the static methods of `dx::HitObject`, once that has been named.
    hit_object_scope: Option<ScopeId>,
    callables: Table<FunctionId, Callable>,
    overloads: Table<OverloadsId, Overloads>,
    templates: Templates,
    /// The values of the `const` variables evaluated so far.
    constants: FxHashMap<VarId, Option<Leaves>>,
    /// For the casts, constructors and loads of matrices, the orientation on the type that they
    /// name.
    written_orientations: FxHashMap<ExprId, Modifiers>,
    /// Sorted by caller once all is parsed.
    calls: Vec<CallEdge>,
    global_writes: Vec<GlobalWrite>,
    /// The statements of every open block.
    statements: Vec<StmtId>,
    early_call: Option<EarlyCall>,
    /// The innermost `{` round the statement or declaration that is being read.
    open_brace: Span,

    nesting: u32,
    /// The operators that lengthen a chain in the current expression.
    chained: u32,
    /// What each default argument adds to that, as calls share its tree and walks repeat it.
    default_weights: FxHashMap<ExprId, u32>,
    /// Those that stood after the modifiers of the declaration that is being read.
    inner_attributes: syntax::Attributes,
    work: Cell<u64>,
}

/// What surrounds the cursor, and is set aside while other tokens are parsed again.
struct Context {
    scope: ScopeId,
    function: Option<FunctionId>,
    flow: Flow,
    buffer: Option<BufferId>,
    /// The methods whose bodies wait for the outermost open struct to close.
    waiting_methods: Option<Vec<FunctionId>>,
    /// In a template's instance, whose bodies are checked only if they are used.
    is_instance: bool,
    /// In a template's own signature, where its parameters have no values.
    is_pattern: bool,
    /// An error only rules out a candidate, and is not reported.
    is_tentative: bool,
    /// `>` closes a list of template arguments.
    is_in_angles: bool,
}

impl Context {
    fn new(scope: ScopeId) -> Self {
        Self {
            scope,
            function: None,
            flow: Flow::default(),
            buffer: None,
            waiting_methods: None,
            is_instance: false,
            is_pattern: false,
            is_tentative: false,
            is_in_angles: false,
        }
    }
}

impl Checker<'_> {
    /// Runs `parse` from token `position` in `context`, with no locals in sight, then comes back.
    fn reparse<T>(
        &mut self,
        position: usize,
        context: Context,
        parse: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let resume = self.cursor;
        let outer = mem::replace(&mut self.context, context);
        let locals = self.scopes.hide_locals();
        self.cursor.seek(position);
        let result = self.nested(parse);
        let reparsed = self.cursor.position().saturating_sub(position);
        self.scopes.reveal_locals(locals);
        self.context = outer;
        self.rewind(resume);
        self.charge_reparse(reparsed)?;
        result
    }

    /// Runs `parse` one level deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting >= Limit::NESTING.most {
            return self.exceed(Limit::NESTING, self.cursor.span());
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// Runs `parse` with `scope` as the innermost one.
    fn in_scope<T>(&mut self, scope: ScopeId, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.context.scope, scope);
        let result = parse(self);
        self.context.scope = outer;
        result
    }

    /// Runs `parse` as a part of `function` or of none, and outside any `cbuffer`.
    #[inline]
    fn in_function<T>(
        &mut self,
        function: Option<FunctionId>,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer_function = mem::replace(&mut self.context.function, function);
        let outer_buffer = self.context.buffer.take();
        let result = parse(self);
        self.context.function = outer_function;
        self.context.buffer = outer_buffer;
        result
    }

    /// Runs `attempt` without reporting its errors.
    fn tentatively<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.context.is_tentative, true);
        let result = attempt(self);
        self.context.is_tentative = outer;
        result
    }

    fn is_hlsl_2021(&self) -> bool {
        self.dialect.language_version >= 2021
    }

    #[inline]
    fn add(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, span })
    }

    #[inline]
    fn type_of(&self, expr: ExprId) -> TypeId {
        self.program[expr].ty
    }

    #[inline]
    fn span_of(&self, expr: ExprId) -> Span {
        self.program[expr].span
    }

    #[inline]
    fn types(&self) -> &Types {
        &self.program.types
    }

    #[inline]
    fn get(&self, ty: TypeId) -> Type {
        self.program.types.get(ty)
    }
}
