//! Warnings about convergent ops that only some lanes may reach.

use rustc_hash::FxHashSet;

use super::Context;
use crate::analysis::{Liveness, Uniformities};
use crate::diagnostic::{Diagnostic, Warning};
use crate::ir::{Convergence, Inst, Op, Tree, Type, Uniformity};

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    let needs_company = |inst: &Inst| match (dfg[*inst].op, dfg.args(*inst)) {
        // Bit 0 of the semantics asks for the group to wait.
        (Op::BarrierByType | Op::BarrierByHandle, &[_, semantics]) => {
            dfg.as_bits(semantics).is_some_and(|bits| bits & 1 != 0)
        }
        _ => matches!(
            dfg[*inst].convergence(),
            Convergence::Barrier | Convergence::Derivative
        ),
    };
    let top = tree.insts(tree.body);
    let nested = &tree.all_insts()[..tree.all_insts().len() - top.len()];
    let returns_early = nested.iter().any(|&inst| dfg[inst].op == Op::Return);
    if returns_early {
        tree.all_insts()
    } else {
        nested
    }
    .iter()
    .copied()
    .find(needs_company)?;

    let uniformities = Uniformities::of(tree, cx.globals);
    let live = Liveness::of(tree);
    let mut reported = FxHashSet::default();
    tree.walk(tree.body, |inst| {
        let varies = |&arg: &_| dfg.ty(arg) != Type::Handle && uniformities.value(arg) == Uniformity::Varying;
        let (warning, message) = match (dfg[inst].convergence(), uniformities.control(inst)) {
            _ if !needs_company(&inst) || !live.needs(inst) => return,
            (Convergence::Barrier, Uniformity::Wave | Uniformity::Varying) => (
                Warning::DivergentBarrier,
                "the whole group must reach this together, but its threads may branch apart before it",
            ),
            (Convergence::Derivative, Uniformity::Varying) if dfg.args(inst).iter().any(varies) => (
                Warning::DivergentDerivative,
                "this takes a derivative, but the lanes of a quad may branch apart before it",
            ),
            _ => return,
        };
        if reported.insert(dfg[inst].span) {
            cx.diagnostics.push(Diagnostic::warning(warning, dfg[inst].span, message));
        }
    });
    None
}
