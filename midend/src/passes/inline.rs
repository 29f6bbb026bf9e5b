//! Expands the calls in a body that is IR already, as that of LLVM text is.
//!
//! Each callee's tree is replayed inside the [`Inliner`]'s block, at whose end the lanes that made
//! the call together meet again.

use super::replay::{Replay, Rewrite, Source};
use super::{Context, MAX_INSTS};

use crate::diagnostic::Diagnostic;
use crate::entity::{Entity, Table};
use crate::ir::{FuncId, Function, Inliner, Inst, Linkage, Op, Opcode, Scope, Tree};

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let functions = cx.functions;
    let is_inlined =
        |op| matches!(op, Op::Call(callee) if inlined_body(&functions[callee]).is_some());
    if !tree.dfg.has(Opcode::Call) || !tree.has_op(is_inlined) {
        return None;
    }
    let mut expansion = Expansion {
        replay: Replay::thorough(tree, cx.target),
        functions,

        inliner: Inliner::default(),
        work: 0,
        error: None,
    };
    expansion.body();
    cx.diagnostics.extend(expansion.error);
    Some(expansion.replay.new.finish())
}

fn inlined_body(function: &Function) -> Option<&Tree> {
    function
        .body
        .as_ref()
        .filter(|_| function.linkage != Linkage::NoInline)
}

struct Expansion<'a> {
    replay: Replay<'a>,
    functions: &'a Table<FuncId, Function>,

    inliner: Inliner,
    work: usize,
    error: Option<Diagnostic>,
}

impl Expansion<'_> {
    fn enter(&mut self, callee: FuncId, body: &Tree) -> Result<(), Box<Diagnostic>> {
        let b = &mut self.replay.new;
        self.work += body.all_insts().len();
        if self.work > MAX_INSTS {
            let message = format!("inlining exceeds the limit of {MAX_INSTS} instructions");
            return Err(Diagnostic::error(b.span, message).into());
        }
        self.inliner.enter(b, callee.index(), || {
            format!("'{}'", self.functions[callee].name)
        })
    }
}

impl<'a> Rewrite<'a> for Expansion<'a> {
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
        self.replay.new.span = data.span;
        if let Err(refusal) = self.enter(callee, body) {
            self.error = Some(*refusal);
            return self.copy(inst);
        }

        let args = self.replay.args(inst);

        let caller = std::mem::replace(&mut self.replay.old, Source::new(body));
        self.replay.bind_all(body.params, args);

        self.body();

        self.replay.old = caller;
        let results = self.inliner.leave(&mut self.replay.new);
        self.replay.bind_all(data.results, results);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let args = self.terminator_args(inst, parent);
        if self.replay.old.tree.dfg[inst].op == Op::Return && self.inliner.depth() > 0 {
            self.inliner.ret(&mut self.replay.new, &args);
        } else {
            self.replay.emit(inst, &args);
        }
    }
}
