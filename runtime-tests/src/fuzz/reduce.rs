//! Shrinks a program for as long as it still shows a fault.

use super::program::*;
use anyhow::Result;

/// Makes edits one at a time, keeping those after which `still_fails`, until none is left.
pub fn reduce(mut best: Program, mut still_fails: impl FnMut(&Program) -> Result<bool>) -> Result<Program> {
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        let mut edit = 0;
        loop {
            let mut candidate = best.clone();
            let mut editor = Editor { edits_to_skip: edit };
            if !candidate.functions.iter_mut().rev().any(|function| editor.block(function)) {
                break;
            }
            if still_fails(&candidate)? {
                (best, has_shrunk) = (candidate, true);
            } else {
                edit += 1;
            }
        }
    }
    Ok(best)
}

/// Numbers every possible edit, the larger ones first, and makes one. Its methods say whether they made it.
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

    fn block(&mut self, block: &mut Block) -> bool {
        (0..block.len()).rev().any(|at| self.offer(|| drop(block.remove(at))))
            || (0..block.len()).any(|at| {
                (0..block[at].blocks.len()).any(|inner| {
                    self.offer(|| {
                        let contents = std::mem::take(&mut block[at].blocks[inner]);
                        block.splice(at..=at, contents);
                    })
                })
            })
            || block.iter_mut().any(|statement| self.statement(statement))
    }

    fn statement(&mut self, Statement { kind, hint, expressions, blocks }: &mut Statement) -> bool {
        if let Kind::Switch(labels) = kind
            && (0..labels.len()).any(|at| self.offer(|| drop((labels.remove(at), blocks.remove(at)))))
        {
            return true;
        }
        blocks.iter_mut().any(|block| self.block(block))
            || !hint.is_empty() && self.offer(|| *hint = "")
            || expressions.iter_mut().any(|expression| self.expression(expression))
    }

    fn expression(&mut self, expression: &mut Expression) -> bool {
        let simplest = [Op::Constant(1), Op::Lane].into_iter().take_while(|&op| op != expression.op);
        let replacements: Vec<_> = simplest.map(|op| op.of([])).chain(expression.args.clone()).collect();
        replacements.into_iter().any(|replacement| self.offer(|| *expression = replacement))
            || expression.args.iter_mut().any(|arg| self.expression(arg))
    }
}
