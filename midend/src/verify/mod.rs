//! Checks that a body is well formed. A failure means a bug in the compiler, or bad LLVM text.

mod cfg;
mod convergence;
mod nesting;
mod tree;

pub use cfg::verify_cfg;
pub use convergence::{ConvergentOps, verify_convergence};
pub use nesting::{MarkedScope, verify_nesting};
pub use tree::verify_tree;

use crate::ir::{Def, Dfg, Inst, Op, OpClass, Type, TypeRule, Value};
use crate::source::Span;

/// A broken rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// Which, and by what.
    pub message: String,
    /// The source of the offending instruction.
    pub span: Span,
}

/// The outcome of a check.
pub type Verdict = Result<(), Violation>;

fn require(holds: bool, span: Span, message: impl FnOnce() -> String) -> Verdict {
    if holds {
        Ok(())
    } else {
        Err(Violation {
            message: message(),
            span,
        })
    }
}

fn require_types(
    dfg: &Dfg,
    values: &[Value],
    types: impl Iterator<Item = Type> + Clone,
    span: Span,
) -> Verdict {
    let given = values.iter().map(|&value| dfg.ty(value));
    require(given.clone().eq(types.clone()), span, || {
        format!(
            "expected {:?}, found {:?}",
            types.collect::<Vec<_>>(),
            given.collect::<Vec<_>>()
        )
    })
}

/// Checks an instruction against its row of the op table.
fn check_signature(dfg: &Dfg, inst: Inst) -> Verdict {
    let data = &dfg[inst];
    let args = dfg.args(inst);
    let info = data.op.info();
    let op = data.op;
    let ty = data.ty;
    if info.is_variadic() {
        return Ok(());
    }
    require(args.len() >= info.operands.len(), data.span, || {
        format!("{op:?} has too few operands")
    })?;
    for (index, &arg) in args.iter().enumerate() {
        let given = dfg.ty(arg);
        let fits = info
            .operand(index)
            .is_some_and(|operand| operand.ty == TypeRule::Any || operand.ty.at(ty) == given);
        require(fits, data.span, || {
            format!("operand {index} of {op:?} at overload {ty} cannot be {given}")
        })?;
    }
    let operand_types = info.operands.iter().map(|operand| &operand.ty);
    let has_overload = operand_types
        .chain(info.results)
        .all(|rule| rule.admits_overload(ty));
    require(has_overload, data.span, || {
        format!("{op:?} has no overload for {ty}")
    })?;
    if info.class == OpClass::Conversion {
        let from = dfg.ty(args[0]);
        let converts = can_convert(op, from, ty) && dfg.def(args[0]) != Def::Absent;
        require(converts, data.span, || {
            format!("{op:?} cannot make {ty} from {from}")
        })?;
    }
    Ok(())
}

fn can_convert(op: Op, from: Type, to: Type) -> bool {
    match op {
        Op::Trunc => from.is_int() && from.bits() > to.bits(),
        Op::ZExt | Op::SExt => from.is_int() && from.bits() < to.bits(),
        Op::FTrunc => from.is_float() && from.bits() > to.bits(),
        Op::FExt => from.is_float() && from.bits() < to.bits(),
        Op::FToU | Op::FToS => from.is_float(),
        Op::UToF | Op::SToF => from.is_int(),
        Op::Bitcast => from == to || from.bits() == to.bits() && to.bits() > 0,
        _ => false,
    }
}
