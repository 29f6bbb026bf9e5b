//! Questions about the tree that are asked ahead of lowering it.

use rustc_hash::FxHashSet;

use super::Lowering;
use crate::hlsl::tree::{
    ExprId, ExprKind, FunctionId, Program, Stmt, StmtId, StmtKind, Storage, VarId,
};

/// What running a function may involve.
#[derive(Default)]
pub struct Reach {
    /// The statics, and the uniforms that are written to, in order of definition.
    pub statics: Vec<VarId>,
    /// Whether it calls a function that another library defines.
    pub calls_imports: bool,
}

struct ReachWalk<'a> {
    program: &'a Program,
    functions: FxHashSet<FunctionId>,
    statics: FxHashSet<VarId>,
    statements: Vec<StmtId>,
    exprs: Vec<ExprId>,
    calls_imports: bool,
}

impl ReachWalk<'_> {
    fn function(&mut self, id: FunctionId) {
        if self.functions.insert(id) {
            self.statements.extend(self.program[id].body);
            self.calls_imports |= self.program[id].body.is_none();
        }
    }

    fn variable(&mut self, id: VarId) {
        let var = &self.program[id];
        match var.storage {
            Storage::Static => {
                if self.statics.insert(id) {
                    self.exprs.extend(var.init);
                }
            }
            Storage::Uniform(_) if var.is_written && !self.program.types.has_objects(var.ty) => {
                self.statics.insert(id);
            }
            Storage::Uniform(_) | Storage::Local | Storage::Parameter | Storage::GroupShared => {}
        }
    }

    fn statement(&mut self, id: StmtId) {
        let program = self.program;
        match program[id].kind {
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => self.exprs.push(expr),
            StmtKind::Declare(var) if program[var].storage == Storage::Local => {
                self.exprs.extend(program[var].init)
            }
            StmtKind::Declare(var) => self.variable(var),
            StmtKind::Block(list) => self.statements.extend(&program[list]),
            StmtKind::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                self.exprs.push(condition);
                self.statements.extend(otherwise.into_iter().chain([then]));
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                ..
            } => {
                self.exprs.extend(condition.into_iter().chain(step));
                self.statements.push(body);
            }
            StmtKind::Switch {
                selector, cases, ..
            } => {
                self.exprs.push(selector);
                self.statements
                    .extend(program[cases].iter().flat_map(|case| &program[case.body]));
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Discard | StmtKind::Return(None) => {}
        }
    }

    fn run(&mut self) {
        loop {
            while let Some(expr) = self.exprs.pop() {
                match self.program[expr].kind {
                    ExprKind::Var(var) => self.variable(var),
                    ExprKind::Call(function, _) => self.function(function),
                    _ => {}
                }
                self.program
                    .each_operand(expr, |operand| self.exprs.push(operand));
            }
            let Some(statement) = self.statements.pop() else {
                return;
            };
            self.statement(statement);
        }
    }
}

impl Lowering<'_> {
    /// What `function` and `exprs` reach, along with the globals whose initialisers may have
    /// effects.
    pub(super) fn reach(&self, function: FunctionId, exprs: &[ExprId]) -> Reach {
        let program = self.program;
        let mut walk = ReachWalk {
            program,
            functions: FxHashSet::default(),
            statics: FxHashSet::default(),
            statements: Vec::new(),
            exprs: exprs.to_vec(),
            calls_imports: false,
        };
        let mut has_statics = self.options.backward_compatible;
        for &id in program
            .globals
            .iter()
            .filter(|&&id| program[id].storage == Storage::Static)
        {
            has_statics = true;
            if program[id].init_has_effects && !self.is_static_local(id) {
                walk.variable(id);
            }
        }
        if has_statics {
            walk.function(function);
            walk.run();
        }
        let mut statics: Vec<_> = walk.statics.into_iter().collect();
        // A static may be defined after it is declared, and the ids of initialisers tell when.
        statics.sort_unstable_by_key(|&id| {
            let var = &program[id];
            let definition = var.init.filter(|_| var.storage == Storage::Static);
            (definition, id)
        });
        Reach {
            statics,
            calls_imports: walk.calls_imports,
        }
    }

    pub(super) fn is_static_local(&self, id: VarId) -> bool {
        let program = self.program;
        let static_local = |stmt: &Stmt| match stmt.kind {
            StmtKind::Declare(var) if program[var].storage == Storage::Static => Some(var),
            _ => None,
        };
        let find_all = || program.stmts.values().filter_map(static_local).collect();
        self.static_locals.get_or_init(find_all).contains(&id)
    }

    /// Whether evaluating an argument may change any memory.
    pub(super) fn may_disturb(&self, argument: ExprId) -> bool {
        match self.program[argument].kind {
            ExprKind::Out { place, .. } => self.program.may_have_effects(place),
            _ => self.program.may_have_effects(argument),
        }
    }

    /// Whether the expression has the same value wherever it is evaluated, and no effects.
    pub(super) fn is_timeless(&self, id: ExprId) -> bool {
        !self.program.any_expr(id, &|kind| match kind {
            ExprKind::Var(var) => !self.is_fixed(var),
            ExprKind::Assign(..)
            | ExprKind::Update { .. }
            | ExprKind::Call(..)
            | ExprKind::Method(..) => true,
            ExprKind::Element { .. } => true,
            ExprKind::Intrinsic(intrinsic, _) => !intrinsic.is_pure(),
            _ => false,
        })
    }
}
