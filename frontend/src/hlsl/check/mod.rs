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
mod cast_target;
mod coherence;
mod constant;
mod construct;
mod convert;
mod entry;
mod intrinsic;
mod literal_range;
mod operator;
mod orientation;
mod outline;
mod payload;
mod rank;
mod reach;
mod report;
mod scope;
mod settle;
mod signature;
mod spare;
mod stage;
mod suspect;
mod syntax;
mod template;

use std::cell::Cell;
use std::mem;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::builtin::{OBJECTS, object_name};
use self::call::{Callable, Overloads, OverloadsId};
use self::constant::Leaves;
pub use self::outline::CheckedBodies;
use self::outline::Outline;
use self::report::{Checked, Limit};
use self::scope::{ScopeId, Scopes};
use self::syntax::{Cursor, EarlyCall, Flow, Record};
use self::template::Templates;
use super::Options;
use super::symbol::Interner;
use super::token::Token;
use super::tree::{
    BufferId, Expr, ExprId, ExprKind, FunctionId, Modifiers, Program, StmtId, VarId,
};
use super::types::{EnumId, StructId, Type, TypeId};

type Args = SmallVec<[ExprId; 8]>;

/// Checks a preprocessed translation unit. `matrix_pragmas` holds, for each `#pragma pack_matrix`,
/// the index of the next token and whether it chose row-major. There is no program after an error.
pub fn check(
    tokens: &[Token],
    matrix_pragmas: &[(u32, bool)],
    names: &mut Interner,
    options: &Options,
    memory: &CheckedBodies,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Program> {
    let mut checker = Checker {
        outline: Outline::new(tokens, matrix_pragmas, names, options, memory),
        cursor: Cursor::new(tokens),
        matrix_pragmas,
        scopes: Scopes::new(names.count()),
        names,
        options,
        diagnostics,
        errors: 0,
        abandoned: 0,
        has_stopped: false,
        program: Program::with_capacity(tokens.len()),
        context: Context::new(ScopeId::GLOBAL),
        records: Table::default(),
        enum_scopes: Table::default(),
        callables: Table::default(),
        overloads: Table::default(),
        templates: Templates::default(),
        constants: FxHashMap::default(),
        written_orientations: FxHashMap::default(),
        calls: Vec::new(),
        statements: Vec::new(),
        early_call: None,
        buffer_members: None,
        nesting: 0,
        chained: 0,
        default_weights: FxHashMap::default(),
        work: Cell::new(0),
    };
    checker.translation_unit();
    checker.instantiate_used_functions();
    if checker.errors == 0 {
        checker.check_entry_points();
    }
    if checker.errors > 0 {
        return None;
    }
    checker.outline.remember(memory);
    Some(checker.program)
}

struct Checker<'a> {
    cursor: Cursor<'a>,
    outline: Outline,
    matrix_pragmas: &'a [(u32, bool)],
    names: &'a mut Interner,
    options: &'a Options,
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: u32,
    /// The statements and declarations skipped, some for an error reported earlier.
    abandoned: u32,
    /// Set by a fatal error, after which the cursor stays at the end.
    has_stopped: bool,
    program: Program,
    scopes: Scopes,
    context: Context,
    records: Table<StructId, Record>,
    enum_scopes: Table<EnumId, ScopeId>,
    callables: Table<FunctionId, Callable>,
    overloads: Table<OverloadsId, Overloads>,
    templates: Templates,
    /// The values of the `const` variables evaluated so far.
    constants: FxHashMap<VarId, Option<Leaves>>,
    /// For the casts, constructors and loads of matrices, the orientation on the type that they name.
    written_orientations: FxHashMap<ExprId, Modifiers>,
    /// The call graph's edges. The initialiser of a global has no caller.
    calls: Vec<(Option<FunctionId>, FunctionId, Span)>,
    /// The statements of every open block.
    statements: Vec<StmtId>,
    early_call: Option<EarlyCall>,
    /// What the buffers in namespaces declare, which the global scope imports.
    buffer_members: Option<ScopeId>,
    nesting: u32,
    /// The operators that lengthen a chain in the current expression.
    chained: u32,
    /// What each default argument adds to that, as calls share its tree and walks repeat it.
    default_weights: FxHashMap<ExprId, u32>,
    work: Cell<u64>,
}

/// What surrounds the cursor, and is set aside while other tokens are replayed.
struct Context {
    scope: ScopeId,
    function: Option<FunctionId>,
    flow: Flow,
    buffer: Option<BufferId>,
    /// The methods whose bodies wait for the outermost open struct to close.
    waiting_methods: Option<Vec<FunctionId>>,
    /// Inside a template's instance, where bodies are checked only if used.
    is_instance: bool,
    /// In a body that the entry point cannot reach.
    is_spare: bool,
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
            is_spare: false,
            is_pattern: false,
            is_tentative: false,
            is_in_angles: false,
        }
    }
}

impl Checker<'_> {
    /// Runs `parse` from token `position` in `context`, with no locals in sight, then comes back.
    fn replay<T>(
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
        let replayed = self.cursor.position().saturating_sub(position);
        self.scopes.reveal_locals(locals);
        self.context = outer;
        self.rewind(resume);
        self.charge_replay(replayed)?;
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

    /// Runs `attempt` without reporting its errors.
    fn tentatively<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.context.is_tentative, true);
        let result = attempt(self);
        self.context.is_tentative = outer;
        result
    }

    fn is_hlsl_2021(&self) -> bool {
        self.options.language_version >= 2021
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
    fn get(&self, ty: TypeId) -> Type {
        self.program.types.get(ty)
    }
}
