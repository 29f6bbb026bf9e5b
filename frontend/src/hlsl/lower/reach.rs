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

pub fn each_operand(program: &Program, id: ExprId, mut visit: impl FnMut(ExprId)) {
    use ExprKind::*;
    match program[id].kind {
        Literal(_) | String(_) | Var(_) => {}
        Field(a, _) | Swizzle(a, _) | Contents(a) | Convert(a) | Unary(_, a) => visit(a),
        Heap { index: a, .. } | Out { place: a, .. } => visit(a),
        Index(a, b)
        | Binary(_, a, b)
        | Assign(a, b)
        | Comma(a, b)
        | Update {
            place: a, value: b, ..
        } => {
            [a, b].into_iter().for_each(visit);
        }
        Element {
            resource,
            index,
            level,
        } => [resource, index].into_iter().chain(level).for_each(visit),
        Conditional(a, b, c)
        | Select {
            test: a,
            arms: [b, c],
            ..
        } => [a, b, c].into_iter().for_each(visit),
        Construct(list) | Call(_, list) | Intrinsic(_, list) | Method(_, list) => {
            program[list].iter().copied().for_each(visit);
        }
    }
}

/// Whether `test` holds for the expression or for any inside it.
fn any_expr(program: &Program, id: ExprId, test: &impl Fn(ExprKind) -> bool) -> bool {
    let mut found = test(program[id].kind);
    each_operand(program, id, |operand| {
        found = found || any_expr(program, operand, test)
    });
    found
}

struct Walk<'a> {
    program: &'a Program,
    functions: FxHashSet<FunctionId>,
    statics: FxHashSet<VarId>,
    statements: Vec<StmtId>,
    exprs: Vec<ExprId>,
    calls_imports: bool,
}

impl Walk<'_> {
    fn function(&mut self, id: FunctionId) {
        if self.functions.insert(id) {
            self.statements.extend(self.program[id].body);
            self.calls_imports |= self.program[id].body.is_none();
        }
    }

    fn variable(&mut self, id: VarId) {
        let var = &self.program[id];
        let is_static = var.storage == Storage::Static;
        if (is_static
            || (matches!(var.storage, Storage::Uniform(_))
                && var.is_written
                && !self.program.types.has_objects(var.ty)))
            && self.statics.insert(id)
        {
            self.exprs.extend(var.init.filter(|_| is_static));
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
                each_operand(self.program, expr, |operand| self.exprs.push(operand));
            }
            let Some(statement) = self.statements.pop() else {
                return;
            };
            self.statement(statement);
        }
    }
}

impl Lowering<'_> {
    /// What `function` and `exprs` reach, along with the globals whose initialisers may have effects.
    pub(super) fn reach(&self, function: FunctionId, exprs: &[ExprId]) -> Reach {
        let program = self.program;
        let (functions, statics, statements) = Default::default();
        let mut walk = Walk {
            program,
            functions,
            statics,
            statements,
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
            if program[id]
                .init
                .is_some_and(|init| self.may_have_effects(init))
                && !self.is_static_local(id)
            {
                walk.variable(id);
            }
        }
        if has_statics {
            walk.function(function);
            walk.run();
        }
        let mut statics: Vec<_> = walk.statics.into_iter().collect();
        statics.sort_unstable_by_key(|&id| {
            (
                program[id]
                    .init
                    .filter(|_| program[id].storage == Storage::Static),
                id,
            )
        });
        Reach {
            statics,
            calls_imports: walk.calls_imports,
        }
    }

    pub(super) fn is_static_local(&self, id: VarId) -> bool {
        let declared = |stmt: &Stmt| {
            if let StmtKind::Declare(var) = stmt.kind {
                Some(var)
            } else {
                None
            }
        };
        let is_static = |&var: &VarId| self.program[var].storage == Storage::Static;
        let all = || {
            self.program
                .stmts
                .values()
                .filter_map(declared)
                .filter(is_static)
                .collect()
        };
        self.static_locals.get_or_init(all).contains(&id)
    }

    fn may_have_effects(&self, id: ExprId) -> bool {
        use ExprKind::*;
        any_expr(self.program, id, &|kind| {
            matches!(
                kind,
                Assign(..) | Update { .. } | Out { .. } | Call(..) | Method(..)
            )
        })
    }

    /// Whether evaluating an argument may change any memory.
    pub(super) fn may_disturb(&self, argument: ExprId) -> bool {
        match self.program[argument].kind {
            ExprKind::Out { place, .. } => self.may_have_effects(place),
            _ => self.may_have_effects(argument),
        }
    }

    /// Whether the expression has the same value wherever it is evaluated, and no effects.
    pub(super) fn is_timeless(&self, id: ExprId) -> bool {
        !any_expr(self.program, id, &|kind| match kind {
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
