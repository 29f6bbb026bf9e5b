//! The call graph: nothing that an entry point reaches may recurse or lack a body.

use std::ops::Range;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::Stage;
use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::tree::{FunctionId, VarId};

/// How many functions of a cycle its error names.
const MOST_NOTES: usize = 8;

#[derive(Clone, Copy)]
pub struct CallEdge {
    /// None for the initialiser of a global.
    pub caller: Option<FunctionId>,
    pub callee: FunctionId,
    pub span: Span,
}

/// A write that counts only if its function can run.
#[derive(Clone, Copy)]
pub struct GlobalWrite {
    pub writer: FunctionId,
    pub var: VarId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    New,
    Open,
    Done,
}

/// A function on the path of the walk.
struct OpenCall {
    function: FunctionId,
    /// The edges that are yet to be followed.
    edges: Range<usize>,
}

/// The edges that leave `caller`, among those sorted by their callers.
fn edges_from(sorted: &[CallEdge], caller: Option<FunctionId>) -> Range<usize> {
    let start = sorted.partition_point(|call| call.caller < caller);
    let end = sorted.partition_point(|call| call.caller <= caller);
    start..end
}

impl Checker<'_> {
    /// The functions that the initialisers of globals call.
    pub(super) fn called_by_globals(&self) -> Vec<FunctionId> {
        let calls = &self.calls[edges_from(&self.calls, None)];
        calls.iter().map(|call| call.callee).collect()
    }

    /// A library's statics are set before any other library can be called.
    pub(super) fn check_initialisers(&mut self) -> Checked<()> {
        let visits = self.check_calls(&self.called_by_globals())?;
        for call in &self.calls {
            let is_reached = call
                .caller
                .is_none_or(|caller| visits[caller] != Visit::New);
            if is_reached && self.program[call.callee].body.is_none() {
                let name = self.function_name(call.callee);
                return fail!(
                    self,
                    call.span,
                    "the initialiser of a global cannot call '{name}', which is not defined here"
                );
            }
        }
        Ok(())
    }

    /// Marks the globals that are written by a function for which `can_run` holds.
    pub(super) fn settle_global_writes(&mut self, can_run: impl Fn(FunctionId) -> bool) {
        for write in &self.global_writes {
            if can_run(write.writer) {
                self.program.vars[write.var].is_written = true;
            }
        }
    }

    /// Walks the calls from `roots`, and tells which functions they reach.
    pub(super) fn check_calls(
        &mut self,
        roots: &[FunctionId],
    ) -> Checked<Table<FunctionId, Visit>> {
        let mut visits = Table::filled(self.program.functions.len(), Visit::New);
        for &root in roots {
            if visits[root] == Visit::New {
                self.walk_calls(root, &mut visits)?;
            }
        }
        Ok(visits)
    }

    fn walk_calls(
        &mut self,
        root: FunctionId,
        visits: &mut Table<FunctionId, Visit>,
    ) -> Checked<()> {
        let may_import = self.profile.stage == Stage::Library;
        visits[root] = Visit::Open;
        let mut path = vec![self.open_call(root)];
        while let Some(caller) = path.last_mut() {
            let Some(index) = caller.edges.next() else {
                visits[caller.function] = Visit::Done;
                path.pop();
                continue;
            };
            let CallEdge { callee, span, .. } = self.calls[index];
            match visits[callee] {
                Visit::Done => {}
                Visit::Open => return self.refuse(self.recursion(&path, callee, span)),
                Visit::New if self.program[callee].body.is_none() && !may_import => {
                    let signature = self.function_signature(callee);
                    return fail!(self, span, "'{signature}' is declared but never defined");
                }
                Visit::New => {
                    visits[callee] = Visit::Open;
                    path.push(self.open_call(callee));
                }
            }
        }
        Ok(())
    }

    fn open_call(&self, function: FunctionId) -> OpenCall {
        let edges = edges_from(&self.calls, Some(function));
        OpenCall { function, edges }
    }

    /// The error for a call at `span` of a `callee` that is already on `path`.
    fn recursion(&self, path: &[OpenCall], callee: FunctionId, span: Span) -> Diagnostic {
        let name = self.function_name(callee);
        let message = format!("'{name}' is recursive, which HLSL forbids");
        let mut error = Diagnostic::error(self.program[callee].span, message);
        let cycle = path.iter().skip_while(|call| call.function != callee);
        for call in cycle.skip(1).take(MOST_NOTES) {
            let note = format!("by way of '{}'", self.function_name(call.function));
            error = error.with_note(self.program[call.function].span, note);
        }
        error.with_note(span, "this call closes the cycle")
    }
}
