//! Branches, switches, loops and the jumps out of them.

use super::Generator;
use super::statements::Context;
use crate::fuzz::expression::{Binary, Expression};
use crate::fuzz::program::{Block, Case, Hint, Loop, LoopForm, Statement};
use crate::fuzz::types::UINT;

impl Generator {
    /// A block that may end in a jump.
    pub(super) fn arm(&mut self, context: Context) -> Block {
        let mut block = self.block(context);
        let result = self
            .scope
            .function
            .result
            .map(|result| self.variable(result).ty);
        // A thread that left `main` would miss its barriers.
        let can_return = result.is_some() || !self.mix.has_barriers;
        match self.random.u32(..10) {
            0 | 1 if context.can_break => block.push(Statement::Break),
            2 | 3 if context.can_continue => block.push(Statement::Continue),
            4 if can_return && (context.nesting > 0 || self.random.bool()) => {
                block.push(Statement::Return(result.map(|ty| self.value(&ty, 1))));
            }
            _ => {}
        }
        block
    }

    /// A condition, and the context of the arms that it chooses between.
    pub(super) fn test(&mut self, context: Context, uniform_percent: u32) -> (Expression, Context) {
        if self.chance(uniform_percent) {
            (self.uniform_condition(), context)
        } else {
            (self.condition(2), context.divergent())
        }
    }

    pub(super) fn branch_hint(&mut self) -> Option<Hint> {
        self.pick(&[
            None,
            None,
            None,
            None,
            Some(Hint::Branch),
            Some(Hint::Flatten),
        ])
    }

    pub(super) fn branch(&mut self, context: Context) -> Statement {
        let (condition, context) = self.test(
            context,
            if self.can_synchronize(context) {
                40
            } else {
                15
            },
        );
        let then = self.arm(context);
        let otherwise = match self.random.u32(..8) {
            0 => then
                .iter()
                .take(1)
                .cloned()
                .chain(self.arm(context))
                .collect(),
            1..4 => self.arm(context),
            _ => Vec::new(),
        };
        Statement::If {
            hint: self.branch_hint(),
            condition,
            then,
            otherwise,
        }
    }

    /// A `uint` below `limit` for a switch or a loop, and the context inside that.
    fn selector(&mut self, limit: i64, context: Context) -> (Expression, Context) {
        let is_uniform = self.chance(if self.can_synchronize(context) {
            40
        } else {
            15
        });
        let value = match self.random.u32(..4) {
            _ if is_uniform => self.uniform(),
            0 => self.value(&UINT, 1),
            _ => self.varying(),
        };
        (
            value.with(Binary::Remainder, limit),
            if is_uniform {
                context
            } else {
                context.divergent()
            },
        )
    }

    pub(super) fn switch(&mut self, context: Context) -> Statement {
        let (selector, context) = self.selector(5, context);
        // A thread that jumped would miss the barriers after it.
        let context = Context {
            can_break: !self.can_synchronize(context),
            ..context
        };
        let mut labels = vec![Some(0), Some(1), Some(2), Some(3), None];
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(1..=5));
        let mut cases: Vec<Case> = Vec::new();
        for label in labels {
            let mut body = match cases.last() {
                Some(previous) if self.chance(25) => self.near_twin(&previous.body),
                _ => self.arm(context),
            };
            if !body.last().is_some_and(Statement::is_jump) && self.random.bool() {
                body.push(Statement::Break);
            }
            cases.push(Case { label, body });
        }
        Statement::Switch { selector, cases }
    }

    pub(super) fn try_loop(&mut self, outer: Context) -> Option<Statement> {
        let counter = *self.scope.counters.get(outer.loops)?;
        let is_counted = self.chance(25);
        let (bound, context) = if is_counted {
            (Expression::uint(self.random.usize(1..4)), outer)
        } else {
            self.selector(4, outer)
        };
        let can_jump = !self.can_synchronize(context);
        let context = Context {
            loops: outer.loops + 1,
            can_break: can_jump,
            can_continue: can_jump,
            ..context
        };
        let without_continue = Context {
            can_continue: false,
            ..context
        };
        let (form, body) = match self.random.u32(..6) {
            _ if is_counted => (LoopForm::For, self.block(context)),
            0 | 1 => (LoopForm::For, self.block(context)),
            2 => (LoopForm::DoWhile, self.arm(context)),
            3 | 4 => (
                LoopForm::Forever {
                    last: self.arm(without_continue),
                },
                self.block(context),
            ),
            _ => (
                LoopForm::Waterfall {
                    has_flag: self.random.bool(),
                },
                self.arm(without_continue),
            ),
        };
        let hint = self.pick(&[None, Some(Hint::Loop), is_counted.then_some(Hint::Unroll)]);
        Some(Statement::Loop(Loop {
            form,
            hint,
            counter,
            bound,
            body,
        }))
    }
}
