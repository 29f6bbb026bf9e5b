//! The expansion of calls, for every front end and for the pass `inline`.
//!
//! ```text
//! r = call f(x)    =>    r = block { f's body, with each return an exit }
//! ```
//!
//! The caller builds the body between [`enter`](Inliner::enter) and [`leave`](Inliner::leave), from
//! whatever form it has it in. That goes from the top down, so the work is linear in the result,
//! and an arm that an argument rules out is never built. Lanes that made the call together meet at
//! the block's end.

use super::{Builder, MAX_DEPTH, Scope, Value, Values};
use crate::diagnostic::Diagnostic;

/// The calls that are being expanded.
#[derive(Debug, Default)]
pub struct Inliner {
    /// From the outermost.
    calls: Vec<Call>,
    /// For each callee, whether it is among `calls`.
    is_open: Vec<bool>,
}

#[derive(Debug)]
struct Call {
    callee: usize,
    block: Scope,
}

impl Inliner {
    /// Starts a call of the function that the caller numbers `callee`. `name` is for an error.
    pub fn enter(
        &mut self,
        b: &mut Builder,
        callee: usize,
        name: impl FnOnce() -> String,
    ) -> Result<(), Box<Diagnostic>> {
        if self.is_open.len() <= callee {
            self.is_open.resize(callee + 1, false);
        }
        if self.is_open[callee] {
            let message = format!("{} calls itself, which no shader may", name());
            return Err(Box::new(Diagnostic::error(b.span, message)));
        }
        if self.calls.len() == MAX_DEPTH {
            let message = format!("calls nest deeper than the limit of {MAX_DEPTH}");
            return Err(Box::new(Diagnostic::error(b.span, message)));
        }
        self.is_open[callee] = true;
        let block = b.begin_block();
        self.calls.push(Call { callee, block });
        Ok(())
    }

    /// How many calls are open.
    pub fn depth(&self) -> usize {
        self.calls.len()
    }

    /// Returns from the innermost call, or without one from the function that is being built.
    pub fn ret(&self, b: &mut Builder, results: &[Value]) {
        match self.calls.last() {
            Some(call) => b.exit(call.block, results),
            None => b.ret(results),
        }
    }

    /// Returns from every open call at once. The outermost must have no results.
    pub fn unwind(&self, b: &mut Builder) {
        let outermost = self.calls.first().expect("a call is open");
        b.exit(outermost.block, &[]);
    }

    /// Ends the innermost call, and gives its results. There are none if it never returns.
    pub fn leave(&mut self, b: &mut Builder) -> Values {
        let call = self.calls.pop().expect("a call is open");
        self.is_open[call.callee] = false;
        b.end()
    }
}
