//! Warnings about convergent ops that only some lanes may reach, and about undefined operands.
//!
//! ```text
//! if thread_id == 0 { barrier }    =>    warning
//! ```
//!
//! The body is not changed, so every op keeps its lanes.

use rustc_hash::FxHashSet;

use super::Context;
use crate::analysis::Uniformities;
use crate::diagnostic::{Diagnostic, Warning};
use crate::ir::*;

/// Changes nothing.
pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    let top = tree.insts(tree.body);
    let nested = &tree.all_insts()[..tree.all_insts().len() - top.len()];
    let returns_early = nested.iter().any(|&inst| dfg[inst].op == Op::Return);
    let conditional = if returns_early {
        tree.all_insts()
    } else {
        nested
    };
    if !conditional.iter().any(|&inst| needs_all_lanes(dfg, inst)) {
        return None;
    }

    let uniformities = tree.uniformities(cx.globals);
    let live = tree.liveness();
    let mut reported = FxHashSet::default();
    tree.walk(tree.body, |inst| {
        if needs_all_lanes(dfg, inst)
            && live.needs(inst)
            && let Some(warning) = divergence(dfg, inst, uniformities)
            && reported.insert(warning.span)
        {
            cx.diagnostics.push(warning);
        }
    });
    None
}

/// Whether the whole group, or the whole quad, must reach `inst` together.
fn needs_all_lanes(dfg: &Dfg, inst: Inst) -> bool {
    match dfg[inst].convergence() {
        Convergence::None | Convergence::Wave => false,
        Convergence::Derivative => true,
        Convergence::Barrier => match dfg.named(inst).get(Operand::BarrierSemantics) {
            Some(semantics) => dfg.as_bits(semantics).is_some_and(|bits| {
                BarrierSemantics::from_bits_retain(bits as u32)
                    .contains(BarrierSemantics::SYNC_GROUP)
            }),
            None => true,
        },
    }
}

/// The warning for `inst`, if the lanes that it needs may not all be there.
fn divergence(dfg: &Dfg, inst: Inst, uniformities: &Uniformities) -> Option<Diagnostic> {
    let varies = |&arg: &Value| {
        dfg.ty(arg) != Type::Handle && uniformities.value(arg) == Uniformity::Varying
    };
    match (dfg[inst].convergence(), uniformities.control(inst)) {
        (Convergence::Barrier, Uniformity::Wave | Uniformity::Varying) => {
            Some(Diagnostic::warning(
                Warning::DivergentBarrier,
                dfg[inst].span,
                "the whole group must reach this together, but its threads may branch apart \
                 before it",
            ))
        }
        (Convergence::Derivative, Uniformity::Varying) if dfg.args(inst).iter().any(varies) => {
            Some(Diagnostic::warning(
                Warning::DivergentDerivative,
                dfg[inst].span,
                "this takes a derivative, but the lanes of a quad may branch apart before it",
            ))
        }
        _ => None,
    }
}

/// Warns of the needed floating-point operators of `tree` that compute with `undef`.
///
/// Those are the ones that DXC leaves for its validator to refuse. It folds the others.
pub(super) fn undefined_operands(tree: &Tree, diagnostics: &mut Vec<Diagnostic>) {
    let dfg = &tree.dfg;
    let live = tree.liveness();
    let mut reported = FxHashSet::default();
    tree.walk(tree.body, |inst| {
        let InstData { op, ty, span, .. } = dfg[inst];
        let args = dfg.args(inst);
        let computes = op.info().class == OpClass::Operator && op != Op::Select && ty.is_float();
        if computes
            && live.needs(inst)
            && args.iter().any(|&arg| dfg.def(arg) == Def::Undef)
            && args.iter().any(|&arg| dfg.is_computed(arg))
            && reported.insert(span)
        {
            let message = "this computes with a variable that has not been given a value";
            diagnostics.push(Diagnostic::warning(Warning::Uninitialized, span, message));
        }
    });
}
