//! The integer instructions that are more than one op for each component.

use midend::ir::{Builder, IntPredicate, Op, Type, Value, Values};
use midend::math::Number;
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::functions::bits::{self, resize};
use crate::vulkan::functions::packed::{self, Factor};

/// 1 if `x` is below `y`, else 0.
fn is_below(b: &mut Builder, x: Value, y: Value) -> Value {
    let is_below = b.icmp(IntPredicate::Ult, x, y);
    b.op_as(Op::ZExt, b.ty(x), &[is_below])
}

impl Translator<'_> {
    pub(super) fn integer_op(&mut self, inst: &Instruction) -> Result<Values> {
        use Number::{Signed, Unsigned};
        use Spv::*;
        let ids = inst.operands;
        match inst.op {
            ShiftLeftLogical => self.shift(Op::Shl, ids),
            ShiftRightLogical => self.shift(Op::LShr, ids),
            ShiftRightArithmetic => self.shift(Op::AShr, ids),
            BitCount => {
                let ty = self.result_scalar(inst, Class::Int)?;
                self.componentwise(ids, Class::Int, |b, [x]| {
                    let count = b.op(Op::CountBits, &[x]);
                    resize(b, count, Unsigned, ty)
                })
            }
            BitFieldInsert => {
                let start = self.word(ids[2])?;
                let width = self.word(ids[3])?;
                self.componentwise(ids, Class::Int, |b, [base, new]| {
                    bits::insert(b, base, new, start, width)
                })
            }
            BitFieldSExtract => self.extract_field(Signed, ids),
            BitFieldUExtract => self.extract_field(Unsigned, ids),
            IAddCarry => self.low_and_high(Op::Add, ids, |b, [x, y]| {
                let sum = b.op(Op::Add, &[x, y]);
                is_below(b, sum, x)
            }),
            ISubBorrow => self.low_and_high(Op::Sub, ids, |b, [x, y]| is_below(b, x, y)),
            UMulExtended => self.low_and_high(Op::Mul, ids, |b, [x, y]| {
                bits::high_product(b, Unsigned, x, y)
            }),
            SMulExtended => self.low_and_high(Op::Mul, ids, |b, [x, y]| {
                bits::high_product(b, Signed, x, y)
            }),
            SDot => self.integer_dot(inst, [Signed, Signed], None),
            UDot => self.integer_dot(inst, [Unsigned, Unsigned], None),
            SUDot => self.integer_dot(inst, [Signed, Unsigned], None),
            SDotAccSat => self.integer_dot(inst, [Signed, Signed], Some(ids[2])),
            UDotAccSat => self.integer_dot(inst, [Unsigned, Unsigned], Some(ids[2])),
            SUDotAccSat => self.integer_dot(inst, [Signed, Unsigned], Some(ids[2])),
            op => super::unsupported(op),
        }
    }

    fn shift(&mut self, op: Op, ids: &[Id]) -> Result<Values> {
        let values = self.numbers(ids[0], Class::Int)?;
        let counts = self.numbers(ids[1], Class::Int)?;
        let pairs = values.into_iter().zip(counts);
        Ok(pairs
            .map(|(x, count)| bits::shift(&mut self.shader.b, op, x, count))
            .collect())
    }

    fn extract_field(&mut self, number: Number, ids: &[Id]) -> Result<Values> {
        let start = self.word(ids[1])?;
        let width = self.word(ids[2])?;
        self.componentwise(ids, Class::Int, |b, [x]| {
            bits::extract(b, x, number, start, width)
        })
    }

    /// The low words of a wide result, which `op` gives, and then the high ones.
    fn low_and_high(
        &mut self,
        op: Op,
        ids: &[Id],
        high: fn(&mut Builder, [Value; 2]) -> Value,
    ) -> Result<Values> {
        let mut words =
            self.componentwise(ids, Class::Int, |b, pair: [Value; 2]| b.op(op, &pair))?;
        words.extend(self.componentwise(ids, Class::Int, high)?);
        Ok(words)
    }

    fn integer_dot(
        &mut self,
        inst: &Instruction,
        [left, right]: [Number; 2],
        accumulator: Option<Id>,
    ) -> Result<Values> {
        let ty = self.result_scalar(inst, Class::Int)?;
        let [x, y] = self.alike(inst.operands, Class::Int)?;
        ensure!(
            x.len() > 1 || self.shader.b.ty(x[0]) == Type::I32,
            "a packed vector takes 32 bits"
        );
        let x = Factor {
            leaves: &x,
            number: left,
        };
        let y = Factor {
            leaves: &y,
            number: right,
        };
        let mut sum = packed::dot(&mut self.shader.b, x, y, ty);
        if let Some(accumulator) = accumulator {
            let accumulator = self.data_as(accumulator, self.ty(inst.ty)?)?[0];
            sum = bits::saturating_add(&mut self.shader.b, left, sum, accumulator);
        }
        Ok(Values::from_slice(&[sum]))
    }
}
