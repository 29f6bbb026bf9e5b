//! The ops that are LLVM's own instructions.

use midend::diagnostic::Warning;
use midend::ir::{self, IntPredicate, Op, Type};

use super::Coder;
use crate::Result;
use crate::bitcode::{Instruction, Operator, Value};
use crate::dxil::flags::Flags;

enum Form {
    Binary(Operator),
    Compare(Operator),
    Cast(Operator),
}

fn form(op: Op) -> Option<Form> {
    let binary = |code, name| Form::Binary(Operator(code, name));
    let cast = |code, name| Form::Cast(Operator(code, name));
    Some(match op {
        Op::Add => binary(0, "add"),
        Op::FAdd => binary(0, "fadd"),
        Op::Sub => binary(1, "sub"),
        Op::FSub => binary(1, "fsub"),
        Op::Mul => binary(2, "mul"),
        Op::FMul => binary(2, "fmul"),
        Op::UDiv => binary(3, "udiv"),
        Op::SDiv => binary(4, "sdiv"),
        Op::FDiv => binary(4, "fdiv"),
        Op::URem => binary(5, "urem"),
        Op::SRem => binary(6, "srem"),
        Op::FRem => binary(6, "frem"),
        Op::Shl => binary(7, "shl"),
        Op::LShr => binary(8, "lshr"),
        Op::AShr => binary(9, "ashr"),
        Op::And => binary(10, "and"),
        Op::Or => binary(11, "or"),
        Op::Xor => binary(12, "xor"),
        Op::ICmp(predicate) => Form::Compare(Operator(predicate.code(), predicate.name())),
        Op::FCmp(predicate) => Form::Compare(Operator(predicate.code(), predicate.name())),
        Op::Trunc => cast(0, "trunc"),
        Op::ZExt => cast(1, "zext"),
        Op::SExt => cast(2, "sext"),
        Op::FToU => cast(3, "fptoui"),
        Op::FToS => cast(4, "fptosi"),
        Op::UToF => cast(5, "uitofp"),
        Op::SToF => cast(6, "sitofp"),
        Op::FTrunc => cast(7, "fptrunc"),
        Op::FExt => cast(8, "fpext"),
        Op::Bitcast => Form::Cast(Operator::BITCAST),
        _ => return None,
    })
}

impl Coder<'_, '_> {
    /// Emits the instruction in hand, if it is one of LLVM's.
    pub(super) fn arithmetic(&mut self) -> Result<bool> {
        let super::Current { op, ty, span, .. } = self.data;
        let fast = ty.is_float() && !self.data.flags.contains(ir::Flags::PRECISE);
        let value = match form(op) {
            // The validator refuses a literal zero divisor; this is what Direct3D gives for one at run time.
            _ if matches!(op, Op::UDiv | Op::SDiv) && self.constant_arg(1) == Some(0) => {
                self.warn(Warning::FoldedDivisionByZero, "this divides by zero".into());
                self.bits(ty, u64::MAX)
            }
            // DXC never compares booleans.
            _ if let (Op::ICmp(predicate), Type::I1) = (op, ty) => self.compare_booleans(predicate),
            Some(Form::Binary(operator)) => {
                if (op, ty) == (Op::FDiv, Type::F64) {
                    self.facts.flags |= Flags::DOUBLE_EXTENSIONS;
                }
                let instruction = Instruction::Binary {
                    operator,
                    lhs: self.arg(0),
                    rhs: self.arg(1),
                    fast,
                };
                self.define(ty, instruction)
            }
            Some(Form::Compare(predicate)) => {
                let instruction = Instruction::Compare {
                    predicate,
                    lhs: self.arg(0),
                    rhs: self.arg(1),
                    fast,
                };
                self.define(Type::I1, instruction)
            }
            Some(Form::Cast(_)) => {
                let types = [self.cfg.dfg.ty(self.args[0]), ty];
                let exact = ty.bits() != 16 || self.emitter.module.interface.native_16bit;
                ensure!(
                    op != Op::Bitcast || exact,
                    span,
                    "the bits of a minimum-precision value cannot be reinterpreted"
                );
                ensure!(
                    !types.contains(&Type::I8),
                    span,
                    "the component must be a constant"
                );
                if types.contains(&Type::F64)
                    && matches!(op, Op::FToU | Op::FToS | Op::UToF | Op::SToF)
                {
                    self.facts.flags |= Flags::DOUBLE_EXTENSIONS;
                }
                let value = self.arg(0);
                self.cast(op, value, ty)
            }
            None if op == Op::Select => {
                ensure!(
                    ty.bits() > 0,
                    span,
                    "which resource or memory is meant must not depend on a condition"
                );
                let instruction = Instruction::Select {
                    condition: self.arg(0),
                    then: self.arg(1),
                    otherwise: self.arg(2),
                };
                self.define(ty, instruction)
            }
            None => return Ok(false),
        };
        self.set_result(0, value);
        Ok(true)
    }

    fn compare_booleans(&mut self, predicate: IntPredicate) -> Value {
        use IntPredicate::*;
        // Each is an operator on the two with one of them inverted, or neither. As a signed number, true is -1.
        let (op, inverted) = match predicate {
            Ne => (Op::Xor, None),
            Eq => (Op::Xor, Some(0)),
            Ult | Sgt => (Op::And, Some(0)),
            Ugt | Slt => (Op::And, Some(1)),
            Ule | Sge => (Op::Or, Some(0)),
            Uge | Sle => (Op::Or, Some(1)),
        };
        let mut operands = [self.arg(0), self.arg(1)];
        if let Some(index) = inverted {
            let yes = self.bits(Type::I1, 1);
            operands[index] = self.binary(Op::Xor, operands[index], yes);
        }
        self.binary(op, operands[0], operands[1])
    }

    pub(super) fn cast(&mut self, op: Op, value: Value, to: Type) -> Value {
        let Some(Form::Cast(operator)) = form(op) else {
            panic!("{op:?} is not a cast")
        };
        self.define(to, Instruction::Cast { operator, value })
    }

    pub(super) fn binary(&mut self, op: Op, lhs: Value, rhs: Value) -> Value {
        let Some(Form::Binary(operator)) = form(op) else {
            panic!("{op:?} is not a binary operator")
        };
        self.body.define(
            self.type_of(lhs),
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                fast: false,
            },
        )
    }

    /// Compares an `i32` with zero.
    pub(super) fn test(&mut self, predicate: IntPredicate, lhs: Value) -> Value {
        let predicate = Operator(predicate.code(), predicate.name());
        let rhs = self.u32(0);
        self.define(
            Type::I1,
            Instruction::Compare {
                predicate,
                lhs,
                rhs,
                fast: false,
            },
        )
    }

    /// `value + offset`, for an `i32`.
    pub(super) fn offset(&mut self, value: Value, offset: u32) -> Value {
        match self.emitter.llvm.as_number(value) {
            _ if offset == 0 => value,
            Some(bits) => self.u32((bits as u32).wrapping_add(offset)),
            None => {
                let offset = self.u32(offset);
                self.binary(Op::Add, value, offset)
            }
        }
    }
}
