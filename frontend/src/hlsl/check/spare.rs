//! Checking a body that nothing will call, as [`outline`](super::outline) describes.

use midend::entity::Entity;
use midend::source::Span;

use super::{Checked, Checker};
use crate::hlsl::tree::{FunctionId, Modifiers, Stmt, StmtKind, VarId};

/// A body that may be skipped counts nothing towards the limit on work, so it may not take more than this.
const MAX_FREE_WORK: u64 = 1 << 14;

impl Checker<'_> {
    /// The braces at the cursor, as the body of `id`.
    pub(super) fn function_body(&mut self, id: FunctionId) -> Checked<()> {
        let start = self.cursor.position();
        let Some(&mut body) = self
            .outline
            .spare_at(start)
            .filter(|_| !self.context.is_instance)
        else {
            return self.checked_body(id);
        };
        if body.is_known {
            self.cursor.seek(body.end);
        } else {
            let is_clean = self.spare_body(id)?;
            if let Some(body) = self.outline.spare_at(start) {
                body.is_clean = is_clean;
            }
        }
        self.callables[id].is_spare = true;
        let kind = StmtKind::Block(self.program.stmt_lists.add(&[]));
        self.program.functions[id].body = Some(self.program.stmts.push(Stmt {
            kind,
            span: Span::NONE,
        }));
        Ok(())
    }

    /// Checks the body and drops its tree. Tells whether skipping it would have come to the same.
    fn spare_body(&mut self, id: FunctionId) -> Checked<bool> {
        let mark = self.program.mark();
        let declared = self.declared();
        let calls = self.calls.len();
        let diagnostics = self.diagnostics.len();
        let template_uses = self.templates.uses;
        let work = self.work.get();
        let outer = std::mem::replace(&mut self.context.is_spare, true);
        let checked = self.checked_body(id);
        self.context.is_spare = outer;
        checked?;
        // An instance is made by its first use, wherever that is, and with more in sight than a key covers.
        let uses_instance = self.templates.uses != template_uses
            || self.calls[calls..]
                .iter()
                .any(|&(_, callee, _)| self.program[callee].is_instance);
        if self.declared() != declared {
            return Ok(false);
        }
        for var in (mark.vars..self.program.vars.len()).map(VarId::new) {
            if self.program[var].modifiers.contains(Modifiers::CONST) {
                self.constants.remove(&var);
            }
        }
        self.written_orientations
            .retain(|expr, _| expr.index() < mark.exprs);
        self.calls.truncate(calls);
        self.program.truncate(mark);
        let is_clean = !uses_instance
            && self.diagnostics.len() == diagnostics
            && self.work.get() - work <= MAX_FREE_WORK;
        if is_clean {
            self.work.set(work);
        }
        Ok(is_clean)
    }

    /// Changes whenever something is made that outlives a body and may point into its tree.
    fn declared(&self) -> [usize; 4] {
        let program = &self.program;
        [
            program.functions.len(),
            program.globals.len(),
            program.types.structs.len(),
            self.templates.replayed,
        ]
    }
}
