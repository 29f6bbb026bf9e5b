//! Checking a body that nothing will call, as [`outline`](super::outline) describes.

use midend::entity::Entity;
use midend::source::Span;

use super::{Checked, Checker};
use crate::hlsl::tree::{FunctionId, Modifiers, Stmt, StmtKind, VarId};

impl Checker<'_> {
    /// The braces at the cursor, as the body of `id`.
    pub(super) fn function_body(&mut self, id: FunctionId) -> Checked<()> {
        let start = self.cursor.position();
        let Some(&mut body) = self.outline.spare_at(start).filter(|_| !self.context.is_instance) else {
            return self.checked_body(id);
        };
        if body.is_known {
            self.cursor.seek(body.end);
        } else {
            let is_clean = self.spare_body(id)?;
            self.outline.spare_at(start).into_iter().for_each(|body| body.is_clean = is_clean);
        }
        self.callables[id].is_spare = true;
        let kind = StmtKind::Block(self.program.stmt_lists.add(&[]));
        self.program.functions[id].body = Some(self.program.stmts.push(Stmt { kind, span: Span::NONE }));
        Ok(())
    }

    /// Checks the body and drops its tree. Tells whether skipping it would have come to the same.
    fn spare_body(&mut self, id: FunctionId) -> Checked<bool> {
        let (mark, declared) = (self.program.mark(), self.declared());
        let (calls, diagnostics) = (self.calls.len(), self.diagnostics.len());
        let outer = std::mem::replace(&mut self.context.is_spare, true);
        let checked = self.checked_body(id);
        self.context.is_spare = outer;
        checked?;
        // The body of an instance is checked at the end of the file, with more in sight than a key covers.
        let calls_instance =
            self.calls[calls..].iter().any(|&(_, callee, _)| self.program[callee].is_instance);
        if self.declared() == declared {
            for var in (mark.vars..self.program.vars.len()).map(VarId::new) {
                if self.program[var].modifiers.contains(Modifiers::CONST) {
                    self.constants.remove(&var);
                }
            }
            self.calls.truncate(calls);
            self.program.truncate(mark);
        }
        Ok(!calls_instance
            && self.program.functions.len() == declared[0]
            && self.diagnostics.len() == diagnostics)
    }

    /// Changes whenever something is made that outlives a body and may point into its tree.
    fn declared(&self) -> [usize; 4] {
        let program = &self.program;
        [program.functions.len(), program.globals.len(), program.types.structs.len(), self.templates.replayed]
    }
}
