//! Which loops DXC obeys `[unroll]` for.
//!
//! DXC unrolls a loop only after it has moved the loop's first test to the bottom. There
//! `[unroll(n)]` ends the loop at the n-th pass, whatever the test says, and a plain `[unroll]`
//! that finds no bound is an error. Any other loop runs out. The rules here are those that DXC 1.8
//! and 1.9 were both seen to follow.

use super::Lowering;
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::tree::{ExprId, ExprKind, FunctionId, StmtId, StmtKind, UnaryOp};

/// DXC moves no test that takes more instructions than this, with its branch.
const MAX_TEST_COST: u32 = 14;
/// The cost of code that has several blocks, or uses a resource.
const IMMOVABLE: u32 = MAX_TEST_COST + 1;

/// How much of an expression is looked at. This also ends the walk of an initialiser that names
/// itself.
const MAX_NODES: usize = 64;

/// The test at which a count ends a loop.
#[derive(Clone, Copy)]
pub struct CountedTest {
    pub condition: ExprId,
    /// The value of the condition that leaves the loop.
    pub exits_on: bool,
    pub is_at_bottom: bool,
}

impl Lowering<'_> {
    /// The test that DXC unrolls the loop by, unless it ignores the loop's attribute.
    pub(super) fn counted_test(
        &self,
        condition: Option<ExprId>,
        has_step: bool,
        body: StmtId,
        tests_first: bool,
    ) -> Option<CountedTest> {
        // In its SPIR-V the attribute is only a hint.
        if self.is_for_vulkan() {
            return None;
        }
        let statements = self.straight_line(body);
        let condition = condition
            .filter(|&condition| !matches!(self.program[condition].kind, ExprKind::Literal(_)));
        if !tests_first {
            let test = CountedTest {
                condition: condition?,
                exits_on: false,
                is_at_bottom: true,
            };
            let branches = matches!(self.program[test.condition].kind, ExprKind::Conditional(..));
            let ends_in_break = statements
                .last()
                .is_some_and(|&last| self.is_bare_break(last));
            // DXC merges such branches, and the attribute goes with the one that it deletes.
            let is_merged = branches && self.marks_lifetimes()
                || ends_in_break && self.is_free_of_effects(test.condition);
            return (!is_merged).then_some(test);
        }
        if !has_step && !self.keeps_attribute(body, &statements) {
            return None;
        }
        match condition {
            Some(condition) => (self.cost(condition) < MAX_TEST_COST).then_some(CountedTest {
                condition,
                exits_on: false,
                is_at_bottom: false,
            }),
            None => self.first_exit(&statements),
        }
    }

    /// From model 6.6 on, DXC emits code where a local goes out of scope.
    fn marks_lifetimes(&self) -> bool {
        self.module.target.unrolling.counts_lifetimes
    }

    /// The statements that `stmt` comes to, with blocks and constant branches opened.
    fn straight_line(&self, stmt: StmtId) -> Vec<StmtId> {
        let program = self.program;
        match program[stmt].kind {
            StmtKind::Block(list) => program[list]
                .iter()
                .flat_map(|&inner| self.straight_line(inner))
                .collect(),
            StmtKind::If {
                condition,
                then,
                otherwise,
                ..
            } if let ExprKind::Literal(known) = program[condition].kind => {
                let taken = if known != 0 { Some(then) } else { otherwise };
                taken.map_or_else(Vec::new, |taken| self.straight_line(taken))
            }
            _ => vec![stmt],
        }
    }

    /// The attribute lives on the jump back to the top. Without a step, that jump survives only if
    /// it is the only one and other code shares its block.
    fn keeps_attribute(&self, body: StmtId, statements: &[StmtId]) -> bool {
        let kind = |stmt: &StmtId| self.program[*stmt].kind;
        let statements = match statements.split_last() {
            Some((last, rest)) if matches!(kind(last), StmtKind::Continue) => rest,
            _ => statements,
        };
        if statements
            .iter()
            .any(|&stmt| self.has_jump(stmt, |jump| matches!(jump, StmtKind::Continue)))
        {
            return false;
        }
        if self.marks_lifetimes()
            && statements
                .iter()
                .any(|stmt| matches!(kind(stmt), StmtKind::Declare(_)))
        {
            return !self.has_jump(body, |jump| !matches!(jump, StmtKind::Continue));
        }
        statements
            .last()
            .is_some_and(|&last| self.ends_in_code(last))
    }

    /// Whether the lanes that stay in the loop finish `stmt` in a block that holds code.
    fn ends_in_code(&self, stmt: StmtId) -> bool {
        match self.program[stmt].kind {
            StmtKind::Expr(_) | StmtKind::Declare(_) => true,
            StmtKind::If {
                then,
                otherwise: Some(otherwise),
                ..
            } if self.exits_loop(then) != self.exits_loop(otherwise) => {
                let staying = if self.exits_loop(then) {
                    otherwise
                } else {
                    then
                };
                self.straight_line(staying)
                    .pop()
                    .is_some_and(|last| self.ends_in_code(last))
            }
            _ => false,
        }
    }

    /// Whether `stmt` holds a jump out of itself that is `wanted`.
    fn has_jump(&self, stmt: StmtId, wanted: fn(StmtKind) -> bool) -> bool {
        let program = self.program;
        match program[stmt].kind {
            StmtKind::Block(list) => program[list]
                .iter()
                .any(|&inner| self.has_jump(inner, wanted)),
            StmtKind::If {
                then, otherwise, ..
            } => otherwise
                .into_iter()
                .chain([then])
                .any(|arm| self.has_jump(arm, wanted)),
            jump @ (StmtKind::Break | StmtKind::Continue | StmtKind::Return(_)) => wanted(jump),
            _ => false,
        }
    }

    /// Whether `stmt` ends by leaving the loop.
    fn exits_loop(&self, stmt: StmtId) -> bool {
        let last = self.straight_line(stmt).pop();
        last.is_some_and(|last| {
            matches!(
                self.program[last].kind,
                StmtKind::Break | StmtKind::Return(_)
            )
        })
    }

    /// Whether `stmt` is `if (c) break;`.
    fn is_bare_break(&self, stmt: StmtId) -> bool {
        let StmtKind::If {
            then,
            otherwise: None,
            ..
        } = self.program[stmt].kind
        else {
            return false;
        };
        match self.straight_line(then)[..] {
            [only] => matches!(self.program[only].kind, StmtKind::Break),
            _ => false,
        }
    }

    fn is_free_of_effects(&self, condition: ExprId) -> bool {
        self.cost(condition) < MAX_TEST_COST && !self.may_disturb(condition)
    }

    /// In a loop without a condition, the first branch, if it leaves the loop and little comes
    /// before it.
    fn first_exit(&self, statements: &[StmtId]) -> Option<CountedTest> {
        let program = self.program;
        let mut cost = 1;
        for &stmt in statements {
            match program[stmt].kind {
                StmtKind::Expr(expr) => cost += self.cost(expr),
                StmtKind::Declare(var) => {
                    cost += program[var].init.map_or(0, |init| self.cost(init) + 1)
                }
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                    ..
                } => {
                    let exits_on = self.exits_loop(then);
                    let is_exit =
                        exits_on != otherwise.is_some_and(|otherwise| self.exits_loop(otherwise));
                    let is_moved = is_exit
                        && cost + self.cost(self.first_branch(condition, exits_on))
                            <= MAX_TEST_COST;
                    return is_moved.then_some(CountedTest {
                        condition,
                        exits_on,
                        is_at_bottom: false,
                    });
                }
                _ => return None,
            }
        }
        None
    }

    /// The part of a condition that leaves the loop by itself, as `a` does in `if (a || b) break;`.
    fn first_branch(&self, condition: ExprId, exits_on: bool) -> ExprId {
        let exits = |arm: ExprId| match self.program[arm].kind {
            ExprKind::Literal(bits) => bits == u64::from(exits_on),
            _ => false,
        };
        match self.program[condition].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.first_branch(inner, !exits_on),
            // DXC merges a branch on a bare flag into the next one.
            ExprKind::Conditional(first, ..) if self.marks_lifetimes() && self.is_flag(first) => {
                condition
            }
            ExprKind::Conditional(first, yes, _) if exits(yes) => self.first_branch(first, true),
            ExprKind::Conditional(first, _, no) if exits(no) => self.first_branch(first, false),
            _ => condition,
        }
    }

    fn is_flag(&self, condition: ExprId) -> bool {
        match self.program[condition].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.is_flag(inner),
            kind => matches!(kind, ExprKind::Var(_)),
        }
    }

    /// About how many instructions DXC has for `expr` before it optimises, up to [`IMMOVABLE`].
    fn cost(&self, expr: ExprId) -> u32 {
        let program = self.program;
        let is_variable = |expr: ExprId| matches!(program[expr].kind, ExprKind::Var(_));
        let is_plain = |arm: ExprId| match program[arm].kind {
            ExprKind::Convert(from) if is_variable(from) => true,
            _ => is_variable(arm) || self.is_constant_expression(arm),
        };
        let mut pending = vec![expr];
        let mut total = 0;
        for _ in 0..MAX_NODES {
            let Some(expr) = pending.pop() else {
                return total.min(IMMOVABLE);
            };
            total += match program[expr].kind {
                _ if self.is_constant_expression(expr) => continue,
                ExprKind::Field(..) | ExprKind::Contents(_) | ExprKind::Comma(..) => 0,
                ExprKind::Convert(from) => u32::from(!self.has_same_bits(from, expr)),
                ExprKind::Index(_, index) => u32::from(!self.is_constant_expression(index)),
                ExprKind::Update { .. } => 2,
                ExprKind::Intrinsic(_, args) => 2 + args.len() as u32,
                // A choice between plain values is a select, and any other a branch.
                ExprKind::Conditional(_, yes, no) if is_plain(yes) && is_plain(no) => 1,
                ExprKind::Call(function, _)
                    if let Some(result) = self.sole_expression(function) =>
                {
                    pending.push(result);
                    0
                }
                ExprKind::Call(..)
                | ExprKind::Conditional(..)
                | ExprKind::Element { .. }
                | ExprKind::Method(..) => return IMMOVABLE,
                _ => 1,
            };
            program.each_operand(expr, |operand| pending.push(operand));
        }
        IMMOVABLE
    }

    /// The result of a function whose body is one `return`.
    fn sole_expression(&self, function: FunctionId) -> Option<ExprId> {
        match self.straight_line(self.program[function].body?)[..] {
            [only] if let StmtKind::Return(result) = self.program[only].kind => result,
            _ => None,
        }
    }

    fn has_same_bits(&self, a: ExprId, b: ExprId) -> bool {
        let bits = |expr: ExprId| {
            self.program
                .types
                .numeric(self.program[expr].ty)
                .map(|numeric| (value_type(numeric.scalar), numeric.shape))
        };
        bits(a) == bits(b)
    }

    fn is_constant_expression(&self, expr: ExprId) -> bool {
        let program = self.program;
        let mut pending = vec![expr];
        for _ in 0..MAX_NODES {
            let Some(expr) = pending.pop() else {
                return true;
            };
            match program[expr].kind {
                ExprKind::Var(var) => {
                    let var = &program[var];

                    match var.init {
                        Some(init) if var.is_named_constant() => pending.push(init),
                        _ => return false,
                    }
                }
                ExprKind::Call(..) | ExprKind::Method(..) | ExprKind::Heap { .. } => return false,
                ExprKind::Intrinsic(intrinsic, _) if !intrinsic.is_pure() => return false,
                _ => program.each_operand(expr, |operand| pending.push(operand)),
            }
        }
        false
    }
}
