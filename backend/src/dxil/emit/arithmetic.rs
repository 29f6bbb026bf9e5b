//! The ops that are LLVM's own instructions.

use midend::ir::{self, IntPredicate, Op, Operand, Type};

use super::FunctionEmitter;
use crate::bitcode::{Instruction, Operator, Promises, Value};
use crate::dxil::flags::Flags;
use crate::dxil::operations::{Encoding, encoding};

impl FunctionEmitter<'_, '_> {
    /// Whether the instruction in hand may be inexact.
    #[inline]
    pub(super) fn promises(&self) -> Promises {
        if self.data.ty.is_float() && !self.data.flags.contains(ir::Flags::PRECISE) {
            Promises::FAST
        } else {
            Promises::empty()
        }
    }

    #[inline]
    fn two_operands(&mut self) -> (Value, Value, Promises) {
        let &[lhs, rhs] = self.args else {
            unreachable!("an operator has two operands")
        };
        (self.value(lhs), self.value(rhs), self.promises())
    }

    pub(super) fn binary_op(&mut self, operator: Operator) {
        if self.data.op == Op::FDiv && self.data.ty == Type::F64 {
            self.needs.flags |= Flags::DOUBLE_EXTENSIONS;
        }
        let (lhs, rhs, promises) = self.two_operands();
        let result = self.define(
            self.data.ty,
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                promises,
            },
        );
        self.set_result(0, result);
    }

    pub(super) fn compare_op(&mut self, predicate: Operator) {
        let (lhs, rhs, promises) = self.two_operands();
        let result = self.define(
            Type::I1,
            Instruction::Compare {
                predicate,
                lhs,
                rhs,
                promises,
            },
        );
        self.set_result(0, result);
    }

    pub(super) fn cast_op(&mut self, operator: Operator) {
        let from = self.cfg.dfg.ty(self.named()[Operand::Value]);
        let to = self.data.ty;
        if [from, to].contains(&Type::F64)
            && matches!(self.data.op, Op::FToU | Op::FToS | Op::UToF | Op::SToF)
        {
            self.needs.flags |= Flags::DOUBLE_EXTENSIONS;
        }
        let value = self.operand(Operand::Value);
        let result = self.define(to, Instruction::Cast { operator, value });
        self.set_result(0, result);
    }

    pub(super) fn select_op(&mut self) {
        let instruction = Instruction::Select {
            condition: self.operand(Operand::Condition),
            then: self.operand(Operand::Then),
            otherwise: self.operand(Operand::Else),
        };
        let result = self.define(self.data.ty, instruction);
        self.set_result(0, result);
    }

    pub(super) fn cast(&mut self, op: Op, value: Value, to: Type) -> Value {
        let Encoding::Cast(operator) = encoding(op) else {
            panic!("{op:?} is not a cast")
        };
        self.define(to, Instruction::Cast { operator, value })
    }

    pub(super) fn binary(&mut self, op: Op, lhs: Value, rhs: Value) -> Value {
        let Encoding::Binary(operator) = encoding(op) else {
            panic!("{op:?} is not a binary operator")
        };
        let instruction = Instruction::Binary {
            operator,
            lhs,
            rhs,
            promises: Promises::empty(),
        };
        self.body.define(self.type_of(lhs), instruction)
    }

    /// Whether an `i32` is not zero.
    pub(super) fn is_nonzero(&mut self, lhs: Value) -> Value {
        let predicate = Operator::new(IntPredicate::Ne.code(), IntPredicate::Ne.name());
        let rhs = self.u32(0);
        self.define(
            Type::I1,
            Instruction::Compare {
                predicate,
                lhs,
                rhs,
                promises: Promises::empty(),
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
