//! The call graph: nothing that an entry point reaches may recurse or lack a body.

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::Stage;
use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::tree::FunctionId;

#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    New,
    Open,
    Done,
}

impl Checker<'_> {
    /// The calls that `caller` makes. `self.calls` must be sorted.
    fn calls_from(&self, caller: Option<FunctionId>) -> std::ops::Range<usize> {
        self.calls.partition_point(|call| call.0 < caller)
            ..self.calls.partition_point(|call| call.0 <= caller)
    }

    /// The functions that the initialisers of globals call.
    pub(super) fn called_by_globals(&self) -> Vec<FunctionId> {
        self.calls[self.calls_from(None)]
            .iter()
            .map(|call| call.1)
            .collect()
    }

    /// A library's statics are set before any other library can be called.
    pub(super) fn check_initialisers(&mut self) -> Checked<()> {
        let visits = self.check_calls(&self.called_by_globals())?;
        let is_import = |&&(caller, callee, _): &&(Option<FunctionId>, FunctionId, Span)| {
            self.program[callee].body.is_none()
                && caller.is_none_or(|caller| visits[caller] != Visit::New)
        };
        match self.calls.iter().find(is_import) {
            Some(&(_, callee, span)) => fail!(
                self,
                span,
                "the initialiser of a global cannot call '{}', which is not defined here",
                self.function_name(callee)
            ),
            None => Ok(()),
        }
    }

    /// Walks the calls from `roots`, and tells which functions they reach.
    pub(super) fn check_calls(
        &mut self,
        roots: &[FunctionId],
    ) -> Checked<Table<FunctionId, Visit>> {
        let mut visits = Table::filled(self.program.functions.len(), Visit::New);
        for &root in roots {
            if visits[root] != Visit::New {
                continue;
            }
            visits[root] = Visit::Open;
            let mut path = vec![(root, self.calls_from(Some(root)))];
            while let Some((caller, calls)) = path.last_mut() {
                let Some(index) = calls.next() else {
                    visits[*caller] = Visit::Done;
                    path.pop();
                    continue;
                };
                let (_, callee, span) = self.calls[index];
                match visits[callee] {
                    Visit::Done => {}
                    Visit::Open => {
                        return self.recursion(path.iter().map(|step| step.0), callee, span);
                    }
                    Visit::New
                        if self.program[callee].body.is_none()
                            && self.options.profile.stage != Stage::Library =>
                    {
                        return fail!(
                            self,
                            span,
                            "'{}' is declared but never defined",
                            self.function_signature(callee)
                        );
                    }
                    Visit::New => {
                        assert!(
                            !self.callables[callee].is_spare,
                            "a function whose body was dropped is called"
                        );
                        visits[callee] = Visit::Open;
                        path.push((callee, self.calls_from(Some(callee))));
                    }
                }
            }
        }
        Ok(visits)
    }

    fn recursion<T>(
        &mut self,
        path: impl Iterator<Item = FunctionId>,
        callee: FunctionId,
        span: Span,
    ) -> Checked<T> {
        let message = format!(
            "'{}' is recursive, which HLSL forbids",
            self.function_name(callee)
        );
        let error = Diagnostic::error(self.program[callee].span, message);
        let cycle = path
            .skip_while(|&function| function != callee)
            .skip(1)
            .take(8);
        let note = |error: Diagnostic, function: FunctionId| {
            error.with_note(
                self.program[function].span,
                format!("by way of '{}'", self.function_name(function)),
            )
        };
        let error = cycle
            .fold(error, note)
            .with_note(span, "this call closes the cycle");
        self.refuse(error)
    }
}
