//! Operators, conversions and functions of numbers.

use midend::ir::{Flags, FloatPredicate, Inst, InstData, IntPredicate, Op, OpClass, Type, Value};
use rspirv::spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv};

use super::Code;
use crate::spirv::writer::{Id, Scalar};

/// How an op is written, if one instruction takes its operands as they are.
enum Direct {
    Core(Spv),
    /// One that a driver may fuse or regroup, unless it is told not to.
    Contractible(Spv),
    Glsl(Glsl),
    /// One that takes no doubles.
    Transcendental(Glsl),
}

fn direct(op: Op, ty: Type) -> Option<Direct> {
    use Direct::{Contractible, Core, Transcendental};
    let is_bool = ty == Type::I1;
    Some(match op {
        Op::And | Op::Mul if is_bool => Core(Spv::LogicalAnd),
        Op::Or if is_bool => Core(Spv::LogicalOr),
        Op::Xor | Op::Add | Op::Sub | Op::ICmp(IntPredicate::Ne) if is_bool => {
            Core(Spv::LogicalNotEqual)
        }
        Op::ICmp(IntPredicate::Eq) if is_bool => Core(Spv::LogicalEqual),
        Op::ICmp(predicate) if !is_bool => Core(int_comparison(predicate)),
        Op::FCmp(predicate) => Core(float_comparison(predicate)?),
        Op::Add => Core(Spv::IAdd),
        Op::Sub => Core(Spv::ISub),
        Op::Mul => Core(Spv::IMul),
        Op::UDiv => Core(Spv::UDiv),
        Op::SDiv => Core(Spv::SDiv),
        Op::URem => Core(Spv::UMod),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::LShr => Core(Spv::ShiftRightLogical),
        Op::AShr => Core(Spv::ShiftRightArithmetic),
        Op::And => Core(Spv::BitwiseAnd),
        Op::Or => Core(Spv::BitwiseOr),
        Op::Xor => Core(Spv::BitwiseXor),
        Op::Select => Core(Spv::Select),
        Op::IsNaN => Core(Spv::IsNan),
        Op::IsInf => Core(Spv::IsInf),
        Op::FTrunc | Op::FExt => Core(Spv::FConvert),
        Op::FAdd => Contractible(Spv::FAdd),
        Op::FSub => Contractible(Spv::FSub),
        Op::FMul => Contractible(Spv::FMul),
        Op::FDiv => Contractible(Spv::FDiv),
        Op::FRem => Contractible(Spv::FRem),
        Op::FAbs => Direct::Glsl(Glsl::FAbs),
        Op::Frac => Direct::Glsl(Glsl::Fract),
        Op::Sqrt => Direct::Glsl(Glsl::Sqrt),
        Op::Rsqrt => Direct::Glsl(Glsl::InverseSqrt),
        Op::RoundEven => Direct::Glsl(Glsl::RoundEven),
        Op::Floor => Direct::Glsl(Glsl::Floor),
        Op::Ceil => Direct::Glsl(Glsl::Ceil),
        Op::RoundToZero => Direct::Glsl(Glsl::Trunc),
        // These give the other operand for a NaN, as Direct3D does.
        Op::FMin => Direct::Glsl(Glsl::NMin),
        Op::FMax => Direct::Glsl(Glsl::NMax),
        Op::SMin => Direct::Glsl(Glsl::SMin),
        Op::SMax => Direct::Glsl(Glsl::SMax),
        Op::UMin => Direct::Glsl(Glsl::UMin),
        Op::UMax => Direct::Glsl(Glsl::UMax),
        Op::Cos => Transcendental(Glsl::Cos),
        Op::Sin => Transcendental(Glsl::Sin),
        Op::Tan => Transcendental(Glsl::Tan),
        Op::Acos => Transcendental(Glsl::Acos),
        Op::Asin => Transcendental(Glsl::Asin),
        Op::Atan => Transcendental(Glsl::Atan),
        Op::Cosh => Transcendental(Glsl::Cosh),
        Op::Sinh => Transcendental(Glsl::Sinh),
        Op::Tanh => Transcendental(Glsl::Tanh),
        Op::Exp2 => Transcendental(Glsl::Exp2),
        Op::Log2 => Transcendental(Glsl::Log2),
        _ => return None,
    })
}

fn int_comparison(predicate: IntPredicate) -> Spv {
    match predicate {
        IntPredicate::Eq => Spv::IEqual,
        IntPredicate::Ne => Spv::INotEqual,
        IntPredicate::Ugt => Spv::UGreaterThan,
        IntPredicate::Uge => Spv::UGreaterThanEqual,
        IntPredicate::Ult => Spv::ULessThan,
        IntPredicate::Ule => Spv::ULessThanEqual,
        IntPredicate::Sgt => Spv::SGreaterThan,
        IntPredicate::Sge => Spv::SGreaterThanEqual,
        IntPredicate::Slt => Spv::SLessThan,
        IntPredicate::Sle => Spv::SLessThanEqual,
    }
}

fn float_comparison(predicate: FloatPredicate) -> Option<Spv> {
    Some(match predicate {
        FloatPredicate::Oeq => Spv::FOrdEqual,
        FloatPredicate::Ogt => Spv::FOrdGreaterThan,
        FloatPredicate::Oge => Spv::FOrdGreaterThanEqual,
        FloatPredicate::Olt => Spv::FOrdLessThan,
        FloatPredicate::Ole => Spv::FOrdLessThanEqual,
        FloatPredicate::One => Spv::FOrdNotEqual,
        FloatPredicate::Ueq => Spv::FUnordEqual,
        FloatPredicate::Ugt => Spv::FUnordGreaterThan,
        FloatPredicate::Uge => Spv::FUnordGreaterThanEqual,
        FloatPredicate::Ult => Spv::FUnordLessThan,
        FloatPredicate::Ule => Spv::FUnordLessThanEqual,
        FloatPredicate::Une => Spv::FUnordNotEqual,
        // Only kernels have instructions for these.
        FloatPredicate::Ord | FloatPredicate::Uno => return None,
    })
}

fn least_normal(ty: Type) -> f64 {
    match ty {
        Type::F16 => 1.0 / 16_384.0,
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

impl Code<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: Inst) {
        let InstData { op, ty, flags, .. } = self.dfg[inst];
        let args = self.dfg.args(inst);
        let result_type = self.dfg.ty(self.dfg.result(inst));
        let result = if let Some(negation) = self.negation(op, ty, args) {
            negation
        } else if let Some(direct) = direct(op, ty) {
            let operands = self.ids_of(args);
            match direct {
                Direct::Core(op) => self.w.compute(op, result_type, &operands),
                Direct::Contractible(op) => self.contractible(op, ty, flags, &operands),
                Direct::Transcendental(_) if ty == Type::F64 => {
                    return self.w.refuse("Vulkan cannot compute this with doubles");
                }
                Direct::Glsl(function) | Direct::Transcendental(function) => {
                    self.w.glsl(function, ty, &operands)
                }
            }
        } else if op.info().class == OpClass::Conversion {
            self.conversion(op, args[0], ty)
        } else if let Some(expanded) = self.expansion(inst) {
            expanded
        } else {
            return self.bit_op(inst);
        };
        if flags.contains(Flags::RELAXED) && result_type == Type::F32 {
            self.w.decorate(result, Decoration::RelaxedPrecision, &[]);
        }
        self.define(inst, result);
    }

    /// The IR has no op of its own for these.
    fn negation(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Id> {
        let sign_bit = ty.mask() - (ty.mask() >> 1);
        let (negate, operand) = match (op, args) {
            (Op::FSub, &[zero, operand]) if self.dfg.as_bits(zero) == Some(sign_bit) => {
                (Spv::FNegate, operand)
            }
            (Op::Xor, &[operand, ones]) if self.dfg.as_bits(ones) == Some(ty.mask()) => (
                if ty == Type::I1 {
                    Spv::LogicalNot
                } else {
                    Spv::Not
                },
                operand,
            ),
            _ => return None,
        };
        let operand = self.id(operand);
        Some(self.w.compute(negate, ty, &[operand]))
    }

    fn contractible(&mut self, op: Spv, ty: Type, flags: Flags, operands: &[Id]) -> Id {
        let result = self.w.compute(op, ty, operands);
        if flags.contains(Flags::PRECISE) {
            self.w.decorate(result, Decoration::NoContraction, &[]);
        }
        result
    }

    fn conversion(&mut self, op: Op, value: Value, to: Type) -> Id {
        let from = self.dfg.ty(value);
        let value = self.id(value);
        let convert = match op {
            Op::Trunc | Op::ZExt | Op::SExt => return self.resize(value, from, to, op == Op::SExt),
            Op::UToF | Op::SToF if from == Type::I1 => {
                let one = self.w.float(to, if op == Op::SToF { -1.0 } else { 1.0 });
                let zero = self.w.float(to, 0.0);
                return self.w.select(to, value, one, zero);
            }
            Op::FToU => Spv::ConvertFToU,
            Op::FToS => Spv::ConvertFToS,
            Op::UToF => Spv::ConvertUToF,
            Op::SToF => Spv::ConvertSToF,
            Op::Bitcast => Spv::Bitcast,
            _ => return self.unsupported(op),
        };
        self.w.compute(convert, to, &[value])
    }

    /// Truncates or extends an integer.
    pub(super) fn resize(&mut self, value: Id, from: Type, to: Type, is_signed: bool) -> Id {
        if self.w.value_type(from) == self.w.value_type(to) {
            return value;
        }
        if from == Type::I1 {
            let one = self.w.int(to, if is_signed { u64::MAX } else { 1 });
            let zero = self.w.int(to, 0);
            return self.w.select(to, value, one, zero);
        }
        if to == Type::I1 {
            let lowest = self.w.with_constant(Spv::BitwiseAnd, from, value, 1);
            return self.w.compare(Spv::INotEqual, from, lowest, 0);
        }
        self.w.compute(
            if is_signed {
                Spv::SConvert
            } else {
                Spv::UConvert
            },
            to,
            &[value],
        )
    }

    /// The ops on numbers that take several instructions, or other operands.
    fn expansion(&mut self, inst: Inst) -> Option<Id> {
        let InstData { op, ty, flags, .. } = self.dfg[inst];
        let operands = |code: &mut Self| code.ids_of(code.dfg.args(inst));
        Some(match op {
            Op::ICmp(predicate) => {
                let mut operands = operands(self);
                for operand in &mut operands {
                    *operand = self.resize(*operand, ty, Type::I32, predicate.is_signed());
                }
                self.w
                    .compute(int_comparison(predicate), Type::I1, &operands)
            }
            Op::FCmp(predicate) => {
                let operands = operands(self);
                let tests =
                    [0, 1].map(|side| self.w.compute(Spv::IsNan, Type::I1, &[operands[side]]));
                let is_unordered = self.w.compute(Spv::LogicalOr, Type::I1, &tests);
                match predicate {
                    FloatPredicate::Uno => is_unordered,
                    _ => self.w.compute(Spv::LogicalNot, Type::I1, &[is_unordered]),
                }
            }
            // Without `maintenance8`, Vulkan leaves `OpSRem` undefined for negative operands.
            Op::SRem => {
                let operands = operands(self);
                let quotient = self.w.compute(Spv::SDiv, ty, &operands);
                let whole = self.w.compute(Spv::IMul, ty, &[quotient, operands[1]]);
                self.w.compute(Spv::ISub, ty, &[operands[0], whole])
            }
            Op::SMad | Op::UMad => {
                let operands = operands(self);
                let product = self.w.compute(Spv::IMul, ty, &operands[..2]);
                self.w.compute(Spv::IAdd, ty, &[product, operands[2]])
            }
            Op::FMad if flags.contains(Flags::PRECISE) => {
                let operands = operands(self);
                let product = self.contractible(Spv::FMul, ty, flags, &operands[..2]);
                self.contractible(Spv::FAdd, ty, flags, &[product, operands[2]])
            }
            Op::FMad | Op::Fma => {
                let operands = operands(self);
                let result = self.w.glsl(Glsl::Fma, ty, &operands);
                if op == Op::Fma {
                    self.w.decorate(result, Decoration::NoContraction, &[]);
                }
                result
            }
            Op::Saturate => {
                let operands = [
                    operands(self)[0],
                    self.w.float(ty, 0.0),
                    self.w.float(ty, 1.0),
                ];
                self.w.glsl(Glsl::NClamp, ty, &operands)
            }
            Op::IsFinite | Op::IsNormal => {
                let operands = operands(self);
                self.classify(op, ty, operands[0])
            }
            Op::Dot2 | Op::Dot3 | Op::Dot4 => {
                let operands = operands(self);
                self.dot(ty, flags, &operands)
            }
            Op::Dot2AddHalf => {
                let mut operands = operands(self);
                for half in &mut operands[1..] {
                    *half = self.w.compute(Spv::FConvert, Type::F32, &[*half]);
                }
                let product = self.dot(Type::F32, flags, &operands[1..]);
                self.contractible(Spv::FAdd, Type::F32, flags, &[operands[0], product])
            }
            Op::DdxCoarse => self.derivative(Spv::DPdxCoarse, inst),
            Op::DdyCoarse => self.derivative(Spv::DPdyCoarse, inst),
            Op::DdxFine => self.derivative(Spv::DPdxFine, inst),
            Op::DdyFine => self.derivative(Spv::DPdyFine, inst),
            _ => return None,
        })
    }

    fn classify(&mut self, op: Op, ty: Type, value: Id) -> Id {
        let tests = [Spv::IsNan, Spv::IsInf].map(|test| self.w.compute(test, Type::I1, &[value]));
        let is_special = self.w.compute(Spv::LogicalOr, Type::I1, &tests);
        let is_finite = self.w.compute(Spv::LogicalNot, Type::I1, &[is_special]);
        if op == Op::IsFinite {
            return is_finite;
        }
        let size = self.w.glsl(Glsl::FAbs, ty, &[value]);
        let least = self.w.float(ty, least_normal(ty));
        let is_large = self
            .w
            .compute(Spv::FOrdGreaterThanEqual, Type::I1, &[size, least]);
        self.w
            .compute(Spv::LogicalAnd, Type::I1, &[is_finite, is_large])
    }

    /// `components` has those of one vector, and then those of the other.
    fn dot(&mut self, ty: Type, flags: Flags, components: &[Id]) -> Id {
        let (left, right) = components.split_at(components.len() / 2);
        let vectors = [left, right].map(|vector| self.w.vector(ty, vector));
        self.contractible(Spv::Dot, ty, flags, &vectors)
    }

    /// SPIR-V takes derivatives only of 32 bits.
    fn derivative(&mut self, op: Spv, inst: Inst) -> Id {
        self.w.require(Capability::DerivativeControl);
        let own = Scalar::plain(self.dfg[inst].ty);
        let float = Scalar::plain(Type::F32);
        let value = self.id(self.dfg.args(inst)[0]);
        let value = self.w.convert(value, own, float, 1);
        let difference = self.w.compute(op, Type::F32, &[value]);
        self.w.convert(difference, float, own, 1)
    }
}
