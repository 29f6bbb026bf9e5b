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

    pub(super) fn statements(&mut self, list: &[StmtId]) -> Result {
        for &stmt in list {
            self.statement(stmt)?;
        }
        Ok(())
    }

    fn lower_statement(&mut self, stmt: &Stmt) -> Result {
        if self.options.marks_steps {
            self.mark_statement(stmt);
        }
        match stmt.kind {
            StmtKind::Expr(expr) => self.effect(expr)?,
            StmtKind::Declare(var) => self.declare(var)?,
            StmtKind::Block(list) => {
                let outer = self.b.scope;
                if self.options.describes_variables {
                    self.note_block(&self.program[list], stmt.span);
                }
                self.statements(&self.program[list])?;
                if self.options.marks_steps {
                    self.mark_end(stmt);
                }
                self.b.scope = outer;
            }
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
            StmtKind::Break => {
                let target = self.body.frame.break_target;
                self.b
                    .exit(target.expect("the checker found a loop or switch"), &[]);
            }
            StmtKind::Continue => {
                let target = self.body.frame.continue_target;
                self.b.exit(target.expect("the checker found a loop"), &[]);
            }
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
        let mut count = None;
        let mut next = None;
        if let Some((test, most)) = counted {
            let below = Op::ICmp(ir::IntPredicate::Ult);
            let has_more = self.b.op_imm(below, passes.get(0), most.into());
            count = Some((test, has_more));
            next = Some(self.b.op_imm(Op::Add, passes.get(0), 1));
        }
        let outer = std::mem::replace(&mut self.body.frame.count, count);
        self.leave_unless(condition.filter(|_| tests_first), scope)?;
        let iteration = self.b.begin_block();
        self.with_targets(scope, Some(iteration), |this| this.statement(body))?;
        self.b.end();
        if self.b.is_reachable() {
            if let Some(step) = step {
                self.effect(step)?;
            }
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

    /// The condition of a branch. If `[unroll(n)]` ends a loop here, it also leaves once the count
    /// is spent.
    fn test(&mut self, condition: ExprId) -> Result<ir::Value> {
        let value = self.scalar(condition)?;
        Ok(match self.body.frame.count {
            Some((test, has_more)) if test.condition == condition && test.exits_on => {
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
        let outer_break = frame.break_target.replace(on_break);
        let outer_continue = frame.continue_target;
        frame.continue_target = on_continue.or(outer_continue);
        frame.open_scopes += 1;
        lower(self)?;
        let frame = &mut self.body.frame;
        frame.break_target = outer_break;
        frame.continue_target = outer_continue;
        frame.open_scopes -= 1;
        Ok(())
    }

    /// A case that another falls into follows a block of its own round the switch, so its lanes
    /// meet first:
    ///
    /// ```text
    /// switch (x) {              block done {
    ///   case 0: A;                block one {
    ///   case 1: B; break;           switch x {
    ///   default: C;                   0: A; exit one
    /// }                               1: exit one
    ///                                 default: C; exit done
    ///                               }
    ///                             }
    ///                             B
    ///                           }
    /// ```
    fn switch(&mut self, selector: ExprId, cases: &[Case], hint: Hint) -> Result {
        let program = self.program;
        let span = self.b.span;
        let selector = self.scalar(selector)?;
        if let [earlier @ .., _] = cases {
            for case in earlier {
                self.declare_ahead(&program[case.body])?;
            }
        }
        // Nothing reaches the statements ahead of the first label.
        let cases = match cases {
            [first, rest @ ..] if first.labels.is_empty() && !first.is_default => rest,
            _ => cases,
        };
        let fallen_into: SmallVec<[usize; 8]> = (1..cases.len())
            .filter(|&index| self.may_complete(&program[cases[index - 1].body]))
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
            let others = (0..cases.len()).filter(|&index| Some(index) != default);
            for index in others.chain(default) {
                let case = &cases[index];
                let labels = if case.is_default {
                    &[]
                } else {
                    &program[case.labels]
                };
                this.b.begin_arm(labels);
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
            for &index in &fallen_into {
                this.b.end();
                lower_case(this, index)?;
            }
            Ok(())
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
        for &stmt in list {
            match program[stmt].kind {
                StmtKind::Declare(var) => self.reserve(var)?,
                StmtKind::Block(inner) if program[inner].iter().all(declares) => {
                    self.declare_ahead(&program[inner])?
                }
                _ => {}
            }
        }
        Ok(())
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
