//! Statements, as scopes. No code is ever copied.

use midend::ir::{self, Op, Scope};
use smallvec::SmallVec;

use super::{Lowering, Result};
use crate::hlsl::tree::{Case, ExprId, Hint, Stmt, StmtId, StmtKind};

/// How far a loop is unrolled where DXC would not fail on its `[unroll]`.
const WISHED_TRIPS: u32 = 1024;

fn scope_hint(hint: Hint) -> ir::Hint {
    match hint {
        Hint::Branch | Hint::ForceCase | Hint::Call => ir::Hint::Branch,
        Hint::Flatten => ir::Hint::Flatten,
        Hint::Unroll(0) => ir::Hint::Unroll(None),
        Hint::Unroll(count) => ir::Hint::Unroll(Some(count)),
        Hint::Loop | Hint::FastOpt => ir::Hint::Loop,
        Hint::None | Hint::AllowUavCondition => ir::Hint::None,
    }
}

impl Lowering<'_> {
    pub(super) fn statement(&mut self, id: StmtId) -> Result {
        if !self.b.is_reachable() {
            return Ok(());
        }
        let stmt = &self.program[id];
        self.nested(stmt.span, |this| this.lower_statement(stmt))
    }

    fn statements(&mut self, list: &[StmtId]) -> Result {
        list.iter().try_for_each(|&stmt| self.statement(stmt))
    }

    fn lower_statement(&mut self, stmt: &Stmt) -> Result {
        match stmt.kind {
            StmtKind::Expr(expr) => self.effect(expr)?,
            StmtKind::Declare(var) => self.declare(var)?,
            StmtKind::Block(list) => self.statements(&self.program[list])?,
            StmtKind::If {
                condition,
                then,
                otherwise,
                hint,
            } => {
                let condition = self.test(condition)?;
                if let Some(known) = self.b.as_const(condition) {
                    let arm = if known.bits != 0 {
                        Some(then)
                    } else {
                        otherwise
                    };
                    return self.statements(arm.as_slice());
                }
                self.b.span = stmt.span;
                self.b.begin_if(condition, scope_hint(hint));
                self.body.frame.open_scopes += 1;
                self.statement(then)?;
                self.b.begin_else();
                self.statements(otherwise.as_slice())?;
                self.body.frame.open_scopes -= 1;
                self.b.end();
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                tests_first,
                hint,
            } => self.loop_statement(condition, step, body, tests_first, hint)?,
            StmtKind::Switch {
                selector,
                cases,
                hint,
            } => self.switch(selector, &self.program[cases], hint)?,
            StmtKind::Break => self
                .b
                .exit(self.body.frame.break_target.expect("checked"), &[]),
            StmtKind::Continue => self
                .b
                .exit(self.body.frame.continue_target.expect("checked"), &[]),
            StmtKind::Discard => {
                let always = self.b.bool(true);
                self.b.emit(Op::Discard, &[always]);
            }
            StmtKind::Return(value) => self.return_statement(value)?,
        }
        Ok(())
    }

    fn loop_statement(
        &mut self,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_first: bool,
        mut hint: Hint,
    ) -> Result {
        let mut counted = None;
        if let Hint::Unroll(count) = hint {
            let test = self.counted_test(condition, step.is_some(), body, tests_first);
            if count > 0 {
                counted = test.map(|test| (test, count - u32::from(test.is_at_bottom)));
            } else if test.is_none() || self.options.language_version == 2016 {
                hint = Hint::Unroll(WISHED_TRIPS);
            }
        }
        let first = counted.map(|_| self.b.i32(0));
        let (scope, passes) = self.b.begin_loop(first.as_slice(), scope_hint(hint));
        let count = counted.map(|(test, most)| {
            (
                test,
                self.b
                    .op_imm(Op::ICmp(ir::IntPredicate::Ult), passes.get(0), most.into()),
            )
        });
        let next = counted.map(|_| self.b.op_imm(Op::Add, passes.get(0), 1));
        let outer = std::mem::replace(&mut self.body.frame.count, count);
        self.leave_unless(condition.filter(|_| tests_first), scope)?;
        let iteration = self.b.begin_block();
        self.with_targets(scope, Some(iteration), |this| this.statement(body))?;
        self.b.end();
        if self.b.is_reachable() {
            step.map(|step| self.effect(step)).transpose()?;
            self.leave_unless(condition.filter(|_| !tests_first), scope)?;
        }
        self.body.frame.count = outer;
        self.b.repeat(next.as_slice());
        self.b.end();
        Ok(())
    }

    fn leave_unless(&mut self, condition: Option<ExprId>, scope: Scope) -> Result {
        if let Some(condition) = condition {
            let condition = self.test(condition)?;
            self.b.begin_if(condition, ir::Hint::None);
            self.b.begin_else();
            self.b.exit(scope, &[]);
            self.b.end();
        }
        Ok(())
    }

    /// The condition of a branch. If `[unroll(n)]` ends a loop here, it also leaves once the count is spent.
    fn test(&mut self, condition: ExprId) -> Result<ir::Value> {
        let value = self.scalar(condition)?;
        Ok(match self.body.frame.count {
            Some((test, has_more)) if test.condition == condition && test.leaves_on => {
                let is_spent = self.b.not(has_more);
                self.b.op(Op::Or, &[value, is_spent])
            }
            Some((test, has_more)) if test.condition == condition => {
                self.b.op(Op::And, &[value, has_more])
            }
            _ => value,
        })
    }

    fn with_targets(
        &mut self,
        on_break: Scope,
        on_continue: Option<Scope>,
        lower: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let frame = &mut self.body.frame;
        let outer = (frame.break_target, frame.continue_target, frame.open_scopes);
        (frame.break_target, frame.continue_target) =
            (Some(on_break), on_continue.or(frame.continue_target));
        frame.open_scopes += 1;
        lower(self)?;
        let frame = &mut self.body.frame;
        (frame.break_target, frame.continue_target, frame.open_scopes) = outer;
        Ok(())
    }

    /// A case that another falls into follows a block of its own round the switch, so its lanes meet first:
    ///
    /// ```text
    /// switch (x) {              block done {
    ///   case 0: A;                block one {
    ///   case 1: B; break;           switch x { 0: A; exit one   1: exit one   default: C; exit done }
    ///   default: C;               }
    /// }                           B
    ///                           }
    /// ```
    fn switch(&mut self, selector: ExprId, cases: &[Case], hint: Hint) -> Result {
        let program = self.program;
        let span = self.b.span;
        let selector = self.scalar(selector)?;
        for case in cases.split_last().map_or(&[][..], |(_, earlier)| earlier) {
            self.declare_ahead(&program[case.body])?;
        }
        let cases = &cases[usize::from(
            cases
                .first()
                .is_some_and(|case| case.labels.is_empty() && !case.is_default),
        )..];
        let fallen_into =
            |index: usize| index > 0 && self.may_complete(&program[cases[index - 1].body]);
        let fallen_into: SmallVec<[usize; 8]> = (0..cases.len())
            .filter(|&index| fallen_into(index))
            .collect();

        self.b.span = span;
        let outermost = (!fallen_into.is_empty()).then(|| self.b.begin_block());
        let mut blocks: SmallVec<[_; 16]> = SmallVec::from_elem(None, cases.len() + 1);
        for &index in fallen_into.iter().rev() {
            blocks[index] = Some(self.b.begin_block());
        }
        let switch = self.b.begin_switch(selector, scope_hint(hint));
        let done = outermost.unwrap_or(switch);
        self.with_targets(done, None, |this| {
            let lower_case = |this: &mut Self, index: usize| {
                this.statements(&program[cases[index].body])?;
                this.b.exit(blocks[index + 1].unwrap_or(done), &[]);
                Result::Ok(())
            };
            let default = cases.iter().position(|case| case.is_default);
            for index in (0..cases.len())
                .filter(|&index| Some(index) != default)
                .chain(default)
            {
                this.b.begin_arm(if Some(index) == default {
                    &[]
                } else {
                    &program[cases[index].labels]
                });
                match blocks[index] {
                    Some(block) => this.b.exit(block, &[]),
                    None => lower_case(this, index)?,
                }
            }
            if default.is_none() {
                this.b.begin_arm(&[]);
                this.b.exit(done, &[]);
            }
            this.b.end();
            fallen_into.iter().try_for_each(|&index| {
                this.b.end();
                lower_case(this, index)
            })
        })?;
        if outermost.is_some() {
            self.b.end();
        }
        Ok(())
    }

    /// Gives storage, ahead of a switch, to the variables that its later cases can see.
    fn declare_ahead(&mut self, list: &[StmtId]) -> Result {
        let program = self.program;
        let declares = |&stmt: &StmtId| matches!(program[stmt].kind, StmtKind::Declare(_));
        list.iter().try_for_each(|&stmt| match program[stmt].kind {
            StmtKind::Declare(var) => self.reserve(var),
            StmtKind::Block(list) if program[list].iter().all(declares) => {
                self.declare_ahead(&program[list])
            }
            _ => Ok(()),
        })
    }

    /// Whether control may reach the end of these statements. Errs towards yes.
    fn may_complete(&self, list: &[StmtId]) -> bool {
        list.iter().all(|&stmt| match self.program[stmt].kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => false,
            StmtKind::Block(list) => self.may_complete(&self.program[list]),
            StmtKind::If {
                then,
                otherwise: Some(otherwise),
                ..
            } => self.may_complete(&[then]) || self.may_complete(&[otherwise]),
            _ => true,
        })
    }
}
