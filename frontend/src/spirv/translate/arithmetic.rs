//! The core instructions that compute numbers from numbers.

use midend::ir::{Builder, FloatPredicate, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::Instruction;
use crate::vulkan::functions::{bits, float, rounding};

/// The op that an instruction applies to each pair of components.
fn binary_op(op: Spv) -> Option<(Op, Class)> {
    use Spv::*;
    let int = |op| (op, Class::Int);
    let float = |op| (op, Class::Float);
    let bool = |op| (op, Class::Bool);
    let icmp = |predicate| int(Op::ICmp(predicate));
    let fcmp = |predicate| float(Op::FCmp(predicate));
    Some(match op {
        IAdd => int(Op::Add),
        ISub => int(Op::Sub),
        IMul => int(Op::Mul),
        UDiv => int(Op::UDiv),
        SDiv => int(Op::SDiv),
        UMod => int(Op::URem),
        SRem => int(Op::SRem),
        BitwiseAnd => int(Op::And),
        BitwiseOr => int(Op::Or),
        BitwiseXor => int(Op::Xor),
        FAdd => float(Op::FAdd),
        FSub => float(Op::FSub),
        FMul => float(Op::FMul),
        FDiv => float(Op::FDiv),
        LogicalAnd => bool(Op::And),
        LogicalOr => bool(Op::Or),
        LogicalNotEqual => bool(Op::Xor),
        LogicalEqual => bool(Op::ICmp(IntPredicate::Eq)),
        IEqual => icmp(IntPredicate::Eq),
        INotEqual => icmp(IntPredicate::Ne),
        UGreaterThan => icmp(IntPredicate::Ugt),
        SGreaterThan => icmp(IntPredicate::Sgt),
        UGreaterThanEqual => icmp(IntPredicate::Uge),
        SGreaterThanEqual => icmp(IntPredicate::Sge),
        ULessThan => icmp(IntPredicate::Ult),
        SLessThan => icmp(IntPredicate::Slt),
        ULessThanEqual => icmp(IntPredicate::Ule),
        SLessThanEqual => icmp(IntPredicate::Sle),
        FOrdEqual => fcmp(FloatPredicate::Oeq),
        FUnordEqual => fcmp(FloatPredicate::Ueq),
        FOrdNotEqual => fcmp(FloatPredicate::One),
        FUnordNotEqual => fcmp(FloatPredicate::Une),
        FOrdLessThan => fcmp(FloatPredicate::Olt),
        FUnordLessThan => fcmp(FloatPredicate::Ult),
        FOrdGreaterThan => fcmp(FloatPredicate::Ogt),
        FUnordGreaterThan => fcmp(FloatPredicate::Ugt),
        FOrdLessThanEqual => fcmp(FloatPredicate::Ole),
        FUnordLessThanEqual => fcmp(FloatPredicate::Ule),
        FOrdGreaterThanEqual => fcmp(FloatPredicate::Oge),
        FUnordGreaterThanEqual => fcmp(FloatPredicate::Uge),
        _ => return None,
    })
}

type Unary = fn(&mut Builder, Value) -> Value;

/// What an instruction does to each component of its one operand.
fn unary_function(op: Spv) -> Option<(Unary, Class)> {
    use Spv::*;
    let int = |function: Unary| (function, Class::Int);
    let float = |function: Unary| (function, Class::Float);
    Some(match op {
        SNegate => int(Builder::neg),
        Not => int(Builder::not),
        BitReverse => int(|b, x| b.op(Op::ReverseBits, &[x])),
        LogicalNot => (Builder::not, Class::Bool),
        FNegate => float(Builder::neg),
        IsNan => float(|b, x| float::apply(b, Op::IsNaN, x)),
        IsInf => float(|b, x| float::apply(b, Op::IsInf, x)),
        QuantizeToF16 => float(float::quantize),
        DPdx | DPdxCoarse => float(|b, x| b.op(Op::DdxCoarse, &[x])),
        DPdy | DPdyCoarse => float(|b, x| b.op(Op::DdyCoarse, &[x])),
        DPdxFine => float(|b, x| b.op(Op::DdxFine, &[x])),
        DPdyFine => float(|b, x| b.op(Op::DdyFine, &[x])),
        Fwidth | FwidthCoarse => float(|b, x| math::fwidth(b, [Op::DdxCoarse, Op::DdyCoarse], x)),
        FwidthFine => float(|b, x| math::fwidth(b, [Op::DdxFine, Op::DdyFine], x)),
        _ => return None,
    })
}

fn conversion(op: Spv) -> Option<[Number; 2]> {
    use Number::*;
    Some(match op {
        Spv::ConvertFToU => [Float, Unsigned],
        Spv::ConvertFToS => [Float, Signed],
        Spv::ConvertSToF => [Signed, Float],
        Spv::ConvertUToF => [Unsigned, Float],
        Spv::UConvert => [Unsigned, Unsigned],
        Spv::SConvert => [Signed, Signed],
        Spv::FConvert => [Float, Float],
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Result<Values> {
        use Spv::*;
        let ids = inst.operands;
        if let Some((op, class)) = binary_op(inst.op) {
            return self.componentwise(ids, class, |b, pair: [Value; 2]| b.op(op, &pair));
        }
        if let Some((function, class)) = unary_function(inst.op) {
            return self.componentwise(ids, class, |b, [x]| function(b, x));
        }
        if let Some([from, to]) = conversion(inst.op) {
            let class = |number: Number| number.pick(Class::Float, Class::Int, Class::Int);
            let ty = self.result_scalar(inst, class(to))?;
            let mode = self.rounding_mode(ty).filter(|_| to == Number::Float);
            return self.componentwise(ids, class(from), |b, [x]| match mode {
                Some(mode) if from == Number::Float && b.ty(x).bits() > ty.bits() => {
                    rounding::narrow(b, x, ty, mode)
                }
                // A float holds every integer that does not overflow a half.
                Some(mode) if from != Number::Float && ty == Type::F16 => {
                    let exact = math::convert(b, x, from, Type::F32, to);
                    rounding::narrow(b, exact, ty, mode)
                }
                _ => math::convert(b, x, from, ty, to),
            });
        }
        match inst.op {
            SMod => self.componentwise(ids, Class::Int, |b, [x, y]| bits::modulo(b, x, y)),
            FRem => self.componentwise(ids, Class::Float, |b, [x, y]| {
                float::remainder(b, Op::RoundToZero, x, y)
            }),
            FMod => self.componentwise(ids, Class::Float, |b, [x, y]| {
                float::remainder(b, Op::Floor, x, y)
            }),
            FmaKHR => self.componentwise(ids, Class::Float, float::fused_multiply_add),
            Any | All => {
                let op = if inst.op == Any { Op::Or } else { Op::And };
                let flags = self.numbers(ids[0], Class::Bool)?;
                Ok(flags
                    .into_iter()
                    .reduce(|so_far, flag| self.shader.b.op(op, &[so_far, flag]))
                    .into_iter()
                    .collect())
            }
            Bitcast => {
                let ty = self.result_scalar(inst, Class::Any)?;
                let operand = self.numbers(ids[0], Class::Any)?;
                let from = self.shader.b.ty(operand[0]);
                let len = self.result_len(inst)?;
                let fits = from.bits() as usize * operand.len() == ty.bits() as usize * len
                    && ![from, ty].contains(&Type::I1);
                ensure!(
                    fits,
                    "its operand and its result must be numbers of the same size"
                );
                Ok(bits::reinterpret(&mut self.shader.b, &operand, ty))
            }
            VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix | OuterProduct | Dot => self.product(inst),
            _ => self.integer_op(inst),
        }
    }

    /// `math` takes matrices by rows, so it sees each one transposed, and the factors change
    /// places.
    fn product(&mut self, inst: &Instruction) -> Result<Values> {
        let left = inst.operands[0];
        let right = inst.operands[1];
        let x = self.numbers(left, Class::Float)?;
        let y = self.numbers(right, Class::Float)?;
        let inner = match inst.op {
            Spv::MatrixTimesVector | Spv::MatrixTimesMatrix => {
                let (_, rows) = self.matrix(left)?;
                x.len() / rows
            }
            Spv::VectorTimesMatrix | Spv::Dot => x.len(),
            _ => 1,
        };
        let fits =
            self.shader.b.ty(x[0]) == self.shader.b.ty(y[0]) && y.len().is_multiple_of(inner);
        ensure!(fits, "%{left} and %{right} cannot be multiplied");
        Ok(match inst.op {
            Spv::VectorTimesMatrix | Spv::Dot => y
                .chunks(inner)
                .map(|column| math::dot(&mut self.shader.b, Number::Float, &x, column))
                .collect(),
            _ => math::matrix_product(&mut self.shader.b, Number::Float, &y, &x, inner),
        })
    }
}
