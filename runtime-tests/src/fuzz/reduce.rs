//! Shrinks a program for as long as it still shows a fault.

use super::expression::{Expression, Op};
use super::program::{Block, Loop, Program, Statement, THREAD};
use super::types::{Scalar, Type, UINT};
use anyhow::Result;

/// Makes edits one at a time, keeping those after which `still_fails`, until none is left.
pub fn reduce(
    mut best: Program,
    mut still_fails: impl FnMut(&Program) -> Result<bool>,
) -> Result<()> {
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        let mut edit = 0;
        loop {
            let mut candidate = best.clone();
            let mut editor = Editor {
                edits_to_skip: edit,
            };
            if !candidate
                .functions
                .iter_mut()
                .rev()
                .any(|function| editor.block(&mut function.body))
            {
                break;
            }
            if still_fails(&candidate)? {
                best = candidate;
                has_shrunk = true;
            } else {
                edit += 1;
            }
        }
    }
    Ok(())
}

/// Numbers every possible edit, the larger ones first, and makes one. Its methods say whether they
/// made it.
struct Editor {
    edits_to_skip: usize,
}

impl Editor {
    fn offer(&mut self, edit: impl FnOnce()) -> bool {
        let is_chosen = self.edits_to_skip == 0;
        if is_chosen {
            edit();
        } else {
            self.edits_to_skip -= 1;
        }
        is_chosen
    }

    fn remove_one<T>(&mut self, list: &mut Vec<T>) -> bool {
        (0..list.len())
            .rev()
            .any(|at| self.offer(|| drop(list.remove(at))))
    }

    fn block(&mut self, block: &mut Block) -> bool {
        self.remove_one(block)
            || (0..block.len()).any(|at| self.unwrap(block, at))
            || block.iter_mut().any(|statement| self.statement(statement))
    }

    /// Replaces a statement by one of its blocks.
    fn unwrap(&mut self, block: &mut Block, at: usize) -> bool {
        (0..block[at].parts_mut().blocks.len()).any(|inner| {
            self.offer(|| {
                let contents = std::mem::take(block[at].parts_mut().blocks[inner]);
                block.splice(at..=at, contents);
            })
        })
    }

    fn statement(&mut self, statement: &mut Statement) -> bool {
        let is_edited = match statement {
            Statement::Switch { cases, .. } => self.remove_one(cases),
            Statement::If { hint, .. } | Statement::Loop(Loop { hint, .. }) => {
                hint.is_some() && self.offer(|| *hint = None)
            }
            _ => false,
        };
        if is_edited {
            return true;
        }
        let parts = statement.parts_mut();
        parts.blocks.into_iter().any(|block| self.block(block))
            || parts.values.into_iter().any(|value| self.expression(value))
    }

    fn expression(&mut self, expression: &mut Expression) -> bool {
        // The mark is a promise about its operand, which must outlive every edit of that.
        let replacements = if expression.op == Op::NonUniform {
            Vec::new()
        } else {
            simpler(expression)
        };
        replacements
            .into_iter()
            .any(|replacement| self.offer(|| *expression = replacement))
            || expression
                .operands_mut()
                .into_iter()
                .any(|operand| self.expression(operand))
    }
}

/// Expressions of the same type with fewer nodes, and 1 for a variable.
fn simpler(expression: &Expression) -> Vec<Expression> {
    let scalar = if expression.ty.is_aggregate() {
        Scalar::U32
    } else {
        expression.ty.scalar()
    };
    let nodes = expression.nodes();
    let mut candidates = vec![
        Expression::whole(scalar, 1).convert(&expression.ty),
        Expression::whole(scalar, 0).convert(&expression.ty),
        Op::Variable(THREAD).of(UINT, []).convert(&expression.ty),
    ];
    candidates.extend(
        nodes
            .iter()
            .filter(|node| node.ty == expression.ty)
            .map(|&node| node.clone()),
    );
    let is_scalar_variable = matches!(
        expression,
        Expression {
            op: Op::Variable(_),
            ty: Type::Scalar(_),
            ..
        }
    );
    candidates.retain(|candidate| {
        candidate.nodes().len() < nodes.len()
            || is_scalar_variable && matches!(candidate.op, Op::Constant(_))
    });
    candidates
}
