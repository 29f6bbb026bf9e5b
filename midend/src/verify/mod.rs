//! Checks that a body is well formed. A failure means a bug in the compiler, or bad LLVM text.

mod cfg;
mod convergence;
mod nesting;
mod tree;

pub use cfg::verify_cfg;
pub use convergence::{ConvergentOps, verify_convergence};
pub use nesting::{MarkedScope, verify_nesting};
pub use tree::verify_tree;

use crate::ir::{Def, Dfg, Inst, Op, Type, Value, letter_type};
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
    if info.variadic {
        return Ok(());
    }
    let least = info
        .operands
        .iter()
        .filter(|&&letter| letter != b'+')
        .count();
    require(args.len() >= least, data.span, || {
        format!("{op:?} has too few operands")
    })?;
    for (index, &arg) in args.iter().enumerate() {
        let fits = |letter| letter_type(letter, ty).is_none_or(|expected| expected == dfg.ty(arg));
        require(
            info.operand_letter(index).is_some_and(fits),
            data.span,
            || {
                format!(
                    "operand {index} of {op:?} at overload {ty} cannot be {}",
                    dfg.ty(arg)
                )
            },
        )?;
    }
    let allows = |letter: &u8| match letter {
        b'I' => ty.is_int(),
        b'F' => ty.is_float(),
        b'T' => ty != Type::Void,
        _ => true,
    };
    require(
        info.operands.iter().chain(info.results).all(allows),
        data.span,
        || format!("{op:?} has no overload for {ty}"),
    )?;
    match (info.operands, args) {
        (b"x", &[arg]) => require(
            can_convert(op, dfg.ty(arg), ty) && dfg.def(arg) != Def::Absent,
            data.span,
            || format!("{op:?} cannot make {ty} from {}", dfg.ty(arg)),
        ),
        _ => Ok(()),
    }
}

fn can_convert(op: Op, from: Type, to: Type) -> bool {
    match op {
        Op::Trunc => from.is_int() && from.bits() > to.bits(),
        Op::ZExt | Op::SExt => from.is_int() && from.bits() < to.bits(),
        Op::FTrunc => from.is_float() && from.bits() > to.bits(),
        Op::FExt => from.is_float() && from.bits() < to.bits(),
        Op::FToU | Op::FToS => from.is_float(),
        Op::UToF | Op::SToF => from.is_int(),
        _ => from == to || from.bits() == to.bits() && to.bits() > 0,
    }
}
