//! Inlining.
//!
//! ```text
//! r = call f(x)    =>    r = block { f's body, with each return an exit }
//! ```
//!
//! Bodies are replayed from the top down, so the work is linear in the result and an arm that an
//! argument rules out is never built. Lanes that made the call together meet at the block's end.

use std::rc::Rc;

use super::replay::{Replay, Rewrite, Source};
use super::{Context, MAX_INSTS};
use crate::analysis::Liveness;
use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::ir::{FuncId, Function, Inst, Linkage, Op, Scope, Tree};

const MAX_CALL_DEPTH: usize = 2048;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let functions = cx.functions;
    if !tree
        .has_op(|op| matches!(op, Op::Call(callee) if inlined_body(&functions[callee]).is_some()))
    {
        return None;
    }
    let mut inliner = Inliner {
        replay: Replay::new(tree, cx.target),
        functions,
        liveness: Table::filled(functions.len(), None),
        calls: Vec::new(),
        work: 0,
        error: None,
    };
    inliner.body();
    cx.diagnostics.extend(inliner.error);
    Some(inliner.replay.new.finish())
}

fn inlined_body(function: &Function) -> Option<&Tree> {
    function
        .body
        .as_ref()
        .filter(|_| function.linkage != Linkage::NoInline)
}

struct Inliner<'a> {
    replay: Replay<'a>,
    functions: &'a Table<FuncId, Function>,
    liveness: Table<FuncId, Option<Rc<Liveness>>>,
    /// The calls being inlined, each with the block that stands for it.
    calls: Vec<(FuncId, Scope)>,
    work: usize,
    error: Option<Diagnostic>,
}

impl Inliner<'_> {
    fn refusal(&self, callee: FuncId) -> Option<String> {
        if self.calls.iter().any(|&(caller, _)| caller == callee) {
            Some(format!(
                "`{}` is recursive, which shaders cannot be",
                self.functions[callee].name
            ))
        } else if self.calls.len() == MAX_CALL_DEPTH {
            Some(format!(
                "calls nest deeper than the limit of {MAX_CALL_DEPTH}"
            ))
        } else {
            (self.work > MAX_INSTS)
                .then(|| format!("inlining exceeds the limit of {MAX_INSTS} instructions"))
        }
    }
}

impl<'a> Rewrite<'a> for Inliner<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.replay.old.tree.dfg[inst];
        let Op::Call(callee) = data.op else {
            return self.copy(inst);
        };
        let Some(body) = inlined_body(&self.functions[callee]).filter(|_| self.error.is_none())
        else {
            return self.copy(inst);
        };
        self.work += body.all_insts().len();
        if let Some(message) = self.refusal(callee) {
            self.error = Some(Diagnostic::error(data.span, message));
            return self.copy(inst);
        }

        let args = self.replay.args(inst);
        let live = self.liveness[callee]
            .get_or_insert_with(|| Rc::new(Liveness::of(body)))
            .clone();
        let caller = std::mem::replace(&mut self.replay.old, Source::new(body, live));
        self.replay.bind_all(body.params, args);
        self.calls.push((callee, self.replay.new.begin_block()));
        self.body();
        self.calls.pop();
        self.replay.old = caller;
        let results = self.replay.new.end();
        self.replay.bind_all(data.results, results);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let args = self.terminator_args(inst, parent);
        match self.calls.last() {
            Some(&(_, block)) if self.replay.old.tree.dfg[inst].op == Op::Return => {
                self.replay.new.exit(block, &args)
            }
            _ => self.replay.emit(inst, &args),
        }
    }
}
