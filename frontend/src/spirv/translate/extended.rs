//! The extended instructions of GLSL.std.450.

use std::f64::consts::PI;

use midend::ir::{Builder, Interpolant, Op, Type, Value, Values};
use midend::math::{self, Number};
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

use super::bits::{self, resize};
use super::value::Class;
use super::{Translator, float};
use crate::spirv::annotations::Rounding;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

/// The op that an instruction applies to each component of its one operand, a float.
#[rustfmt::skip]
fn unary_op(op: Glsl) -> Option<Op> {
    Some(match op {
        Round | RoundEven => Op::RoundEven, Trunc => Op::RoundToZero, Floor => Op::Floor, Ceil => Op::Ceil,
        FAbs => Op::FAbs, Fract => Op::Frac, Sqrt => Op::Sqrt, InverseSqrt => Op::Rsqrt, Exp2 => Op::Exp2, Log2 => Op::Log2,
        Sin => Op::Sin, Cos => Op::Cos, Tan => Op::Tan, Asin => Op::Asin, Acos => Op::Acos, Atan => Op::Atan,
        Sinh => Op::Sinh, Cosh => Op::Cosh, Tanh => Op::Tanh,
        _ => return None,
    })
}

/// The kind of number that an instruction takes.
fn number(op: Glsl) -> Number {
    match op {
        SAbs | SSign | SMin | SMax | SClamp | FindSMsb => Number::Signed,
        UMin | UMax | UClamp | FindUMsb | FindILsb => Number::Unsigned,
        _ => Number::Float,
    }
}

/// How floats are packed in a word: how many, and as which integers, unless as halves.
fn packing(op: Glsl) -> Option<(u32, Number)> {
    Some(match op {
        PackSnorm4x8 | UnpackSnorm4x8 => (4, Number::Signed),
        PackUnorm4x8 | UnpackUnorm4x8 => (4, Number::Unsigned),
        PackSnorm2x16 | UnpackSnorm2x16 => (2, Number::Signed),
        PackUnorm2x16 | UnpackUnorm2x16 => (2, Number::Unsigned),
        PackHalf2x16 | UnpackHalf2x16 => (2, Number::Float),
        _ => return None,
    })
}

/// The integer of `width` bits that stands for 1.
fn unit(number: Number, width: u32) -> f64 {
    f64::from((1u32 << (width - u32::from(number == Number::Signed))) - 1)
}

fn pack(b: &mut Builder, floats: &[Value], number: Number, mode: Option<Rounding>) -> Value {
    let width = 32 / floats.len() as u32;
    floats.iter().zip(0..).fold(b.i32(0), |word, (&x, index)| {
        let field = if number == Number::Float {
            match mode {
                Some(mode) => super::rounding::narrow_to_word(b, x, Type::F16, mode),
                None => b.op(Op::F32ToF16Bits, &[x]),
            }
        } else {
            let [low, high] =
                [number.pick(0.0, -1.0, 0.0), 1.0].map(|limit| b.float(Type::F32, limit));
            let clamped = math::clamp(b, Number::Float, x, low, high);
            let scaled = math::scale(b, clamped, unit(number, width));
            let rounded = b.op(Op::RoundEven, &[scaled]);
            let integer = b.op_as(Op::FToS, Type::I32, &[rounded]);
            b.op_imm(Op::And, integer, (1 << width) - 1)
        };
        let placed = b.op_imm(Op::Shl, field, (index * width).into());
        b.op(Op::Or, &[word, placed])
    })
}

fn unpack(b: &mut Builder, word: Value, count: u32, number: Number) -> Values {
    let width = 32 / count;
    let component = |index| {
        let field = bits::field(
            b,
            word,
            number.pick(Number::Unsigned, number, number),
            index * width,
            width,
        );
        if number == Number::Float {
            return b.op(Op::F16BitsToF32, &[field]);
        }
        let x = math::convert(b, field, number, Type::F32, Number::Float);
        let x = float::with_constant(b, Op::FDiv, x, unit(number, width));
        if number == Number::Signed {
            float::with_constant(b, Op::FMax, x, -1.0)
        } else {
            x
        }
    };
    (0..count).map(component).collect()
}

impl Translator<'_> {
    /// Whether an extended instruction can be left out, as debug information can. Refuses an unknown set.
    pub(super) fn is_non_semantic(&self, inst: &Instruction) -> Result<bool> {
        const GLSL: [[u8; 4]; 4] = [*b"GLSL", *b".std", *b".450", [0; 4]];
        let import = &self.binary[self.binary.definition(inst.operands[0])?];
        if import.operands == GLSL.map(u32::from_le_bytes) {
            return Ok(false);
        }
        let (name, _) = import.text(0);
        let is_debug = name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100";
        ensure!(is_debug, "the instruction set '{name}' is not supported");
        Ok(true)
    }

    pub(super) fn extended(&mut self, inst: &Instruction) -> Result<Values> {
        let Some(op) = Glsl::from_u32(inst.operands[1]) else {
            refuse!("GLSL.std.450 has no instruction {}", inst.operands[1]);
        };
        let ids = &inst.operands[2..];
        let number = number(op);
        let class = number.pick(Class::Float, Class::Int, Class::Int);
        if let Some(op) = unary_op(op) {
            return self.componentwise(ids, class, |b, [x]| float::apply(b, op, x));
        }
        match op {
            SAbs => self.componentwise(ids, class, |b, [x]| math::abs(b, number, x)),
            FSign => self.componentwise(ids, class, |b, [x]| float::sign(b, x)),
            Radians => self.componentwise(ids, class, |b, [x]| math::scale(b, x, PI / 180.0)),
            Degrees => self.componentwise(ids, class, |b, [x]| math::scale(b, x, 180.0 / PI)),
            Asinh => self.componentwise(ids, class, |b, [x]| float::asinh(b, x)),
            Acosh => self.componentwise(ids, class, |b, [x]| float::area_logarithm(b, x, -1.0)),
            Atanh => self.componentwise(ids, class, |b, [x]| float::atanh(b, x)),
            Exp => self.componentwise(ids, class, |b, [x]| math::exp(b, x)),
            Log => self.componentwise(ids, class, |b, [x]| math::log(b, x)),
            Atan2 => self.componentwise(ids, class, |b, [y, x]| math::atan2(b, y, x)),
            Pow => self.componentwise(ids, class, |b, [x, y]| math::pow(b, x, y)),
            Step => self.componentwise(ids, class, |b, [edge, x]| math::step(b, edge, x)),
            FMix => self.componentwise(ids, class, |b, [x, y, t]| math::lerp(b, x, y, t)),
            SmoothStep => self.componentwise(ids, class, |b, [low, high, x]| {
                math::smoothstep(b, low, high, x)
            }),
            Fma => self.componentwise(ids, class, float::fused_multiply_add),
            // DXIL's minimum and maximum prefer a number to a NaN, as the N forms must.
            FMin | NMin | SMin | UMin => self.componentwise(ids, class, |b, pair: [_; 2]| {
                b.op(number.pick(Op::FMin, Op::SMin, Op::UMin), &pair)
            }),
            FMax | NMax | SMax | UMax => self.componentwise(ids, class, |b, pair: [_; 2]| {
                b.op(number.pick(Op::FMax, Op::SMax, Op::UMax), &pair)
            }),
            FClamp | NClamp | SClamp | UClamp => {
                self.componentwise(ids, class, |b, [x, low, high]| {
                    math::clamp(b, number, x, low, high)
                })
            }
            SSign | FindILsb | FindSMsb | FindUMsb => {
                let ty = self.result_scalar(inst, Class::Int)?;
                self.componentwise(ids, class, |b, [x]| {
                    let word = match op {
                        SSign => math::sign(b, number, x),
                        FindILsb => b.op(Op::FirstBitLow, &[x]),
                        _ => math::highest_bit(b, number, x),
                    };
                    resize(b, word, Number::Signed, ty)
                })
            }
            Modf | ModfStruct | Frexp | FrexpStruct => self.two_parts(op, inst),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolate(op, inst)
            }
            _ => self.whole_vector(op, ids),
        }
    }

    fn whole_vector(&mut self, op: Glsl, ids: &[Id]) -> Result<Values> {
        let first = ids.first().copied().unwrap_or(0);
        let one = |value| Values::from_slice(&[value]);
        Ok(match (op, packing(op)) {
            (
                PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16,
                Some((count, number)),
            ) => {
                let floats = self.words(first, Class::Float, count as usize)?;
                let mode = self.rounding_mode(Type::F16);
                one(pack(&mut self.b, &floats, number, mode))
            }
            (_, Some((count, number))) => self
                .word(first)
                .map(|word| unpack(&mut self.b, word, count, number))?,
            (PackDouble2x32, _) => self
                .words(first, Class::Int, 2)
                .map(|words| self.b.emit(Op::MakeDouble, &words))?,
            (UnpackDouble2x32, _) => {
                let double = self.scalar(first, Class::Float)?;
                ensure!(self.b.ty(double) == Type::F64, "%{first} must be a double");
                self.b.emit(Op::SplitDouble, &[double])
            }
            (Determinant | MatrixInverse, _) => {
                let (matrix, rows) = self.matrix(first)?;
                ensure!(matrix.len() == rows * rows, "%{first} must be square");
                if op == Determinant {
                    one(math::determinant(&mut self.b, &matrix))
                } else {
                    float::inverse(&mut self.b, &matrix)
                }
            }
            (Ldexp, _) => {
                let values = self.numbers(first, Class::Float)?;
                let exponents =
                    self.words(ids.get(1).copied().unwrap_or(0), Class::Int, values.len())?;
                values
                    .into_iter()
                    .zip(exponents)
                    .map(|(x, exponent)| float::ldexp(&mut self.b, x, exponent))
                    .collect()
            }
            (Length, _) => self
                .alike(ids, Class::Float)
                .map(|[x]| one(float::length(&mut self.b, &x)))?,
            (Normalize, _) => self
                .alike(ids, Class::Float)
                .map(|[x]| float::normalize(&mut self.b, &x))?,
            (Distance, _) => {
                let difference =
                    self.componentwise(ids, Class::Float, |b, pair: [_; 2]| b.op(Op::FSub, &pair))?;
                one(float::length(&mut self.b, &difference))
            }
            (Cross, _) => {
                let [x, y] = self.alike(ids, Class::Float)?;
                ensure!(x.len() == 3, "%{first} must have 3 components");
                math::cross(&mut self.b, &x, &y)
            }
            (FaceForward, _) => self
                .alike(ids, Class::Float)
                .map(|[n, i, r]| math::face_forward(&mut self.b, &n, &i, &r))?,
            (Reflect, _) => self
                .alike(ids, Class::Float)
                .map(|[i, n]| math::reflect(&mut self.b, &i, &n))?,
            (Refract, _) => {
                let [i, n] = self.alike(ids, Class::Float)?;
                let eta = self.scalar(ids.get(2).copied().unwrap_or(0), Class::Float)?;
                let ty = self.b.ty(i[0]);
                let eta = resize(&mut self.b, eta, Number::Float, ty);
                math::refract(&mut self.b, &i, &n, eta)
            }
            _ => refuse!("{op:?} is not supported"),
        })
    }

    /// The instructions that give a second result, in a struct or through a pointer.
    fn two_parts(&mut self, op: Glsl, inst: &Instruction) -> Result<Values> {
        let pointer = matches!(op, Modf | Frexp)
            .then(|| self.pointer(inst.operand(3)))
            .transpose()?;
        let second_type = match pointer {
            Some(pointer) => pointer.ty,
            None => self.types.part(self.ty(inst.ty)?, 1)?.0,
        };
        let exponent_type = self.types[second_type]
            .scalar
            .map(|scalar| scalar.ty)
            .filter(|&ty| Class::of(ty) == Class::Int);
        let operand = self.numbers(inst.operand(2), Class::Float)?;
        let b = &mut self.b;
        let split = |x| match op {
            Modf | ModfStruct => {
                let whole = float::apply(b, Op::RoundToZero, x);
                (b.op(Op::FSub, &[x, whole]), whole)
            }
            _ => {
                let (mantissa, exponent) = float::frexp(b, x);
                (
                    mantissa,
                    resize(
                        b,
                        exponent,
                        Number::Signed,
                        exponent_type.unwrap_or(Type::I32),
                    ),
                )
            }
        };
        let (mut first, second): (Values, Values) = operand.into_iter().map(split).unzip();
        match pointer {
            Some(pointer) => self.store(pointer, &second)?,
            None => first.extend(second),
        }
        Ok(first)
    }

    fn interpolate(&mut self, op: Glsl, inst: &Instruction) -> Result<Values> {
        let pointer = self.pointer(inst.operand(2))?;
        let absent = self.b.absent(Type::I32);
        let place = match op {
            InterpolateAtCentroid => (Interpolant::Centroid, [absent; 2]),
            InterpolateAtSample => (Interpolant::Sample, [self.word(inst.operand(3))?, absent]),
            _ => {
                // Direct3D counts sixteenths of a pixel, from -8 to 7.
                let offset = self.words(inst.operand(3), Class::Float, 2)?;
                let b = &mut self.b;
                let snapped = [0, 1].map(|axis| {
                    let scaled = math::scale(b, offset[axis], 16.0);
                    let whole = b.op(Op::Floor, &[scaled]);
                    let steps = b.op_as(Op::FToS, Type::I32, &[whole]);
                    let least = b.i32(-8i32 as u32);
                    let greatest = b.i32(7);
                    math::clamp(b, Number::Signed, steps, least, greatest)
                });
                (Interpolant::Offset, snapped)
            }
        };
        self.read_input_at(pointer, place)
    }
}
