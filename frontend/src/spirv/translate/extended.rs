//! The extended instructions of GLSL.std.450.

use std::f64::consts::PI;

use midend::ir::{Interpolant, Op, Type, Values};
use midend::math::{self, Number};
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

use super::Translator;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::Interpolate;
use crate::vulkan::functions::bits::resize;
use crate::vulkan::functions::float;
use crate::vulkan::functions::packed::{self, Encoding};

/// The op that an instruction applies to each component of its one operand, a float.
fn unary_op(op: Glsl) -> Option<Op> {
    Some(match op {
        Round | RoundEven => Op::RoundEven,
        Trunc => Op::RoundToZero,
        Floor => Op::Floor,
        Ceil => Op::Ceil,
        FAbs => Op::FAbs,
        Fract => Op::Frac,
        Sqrt => Op::Sqrt,
        InverseSqrt => Op::Rsqrt,
        Exp2 => Op::Exp2,
        Log2 => Op::Log2,
        Sin => Op::Sin,
        Cos => Op::Cos,
        Tan => Op::Tan,
        Asin => Op::Asin,
        Acos => Op::Acos,
        Atan => Op::Atan,
        Sinh => Op::Sinh,
        Cosh => Op::Cosh,
        Tanh => Op::Tanh,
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

impl Translator<'_> {
    /// Whether an extended instruction can be left out, as debug information can. Refuses an
    /// unknown set.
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

    /// The instructions that do not treat each component alike.
    fn whole_vector(&mut self, op: Glsl, ids: &[Id]) -> Result<Values> {
        // No id is 0, so a missing operand is refused where it is read.
        let operand = |index: usize| ids.get(index).copied().unwrap_or(0);
        let first = operand(0);
        let one = |value| Values::from_slice(&[value]);
        Ok(match op {
            PackSnorm4x8 => self.pack(first, 4, Encoding::Snorm)?,
            PackUnorm4x8 => self.pack(first, 4, Encoding::Unorm)?,
            PackSnorm2x16 => self.pack(first, 2, Encoding::Snorm)?,
            PackUnorm2x16 => self.pack(first, 2, Encoding::Unorm)?,
            PackHalf2x16 => self.pack(first, 2, Encoding::Half(self.rounding_mode(Type::F16)))?,
            UnpackSnorm4x8 => self.unpack(first, 4, Encoding::Snorm)?,
            UnpackUnorm4x8 => self.unpack(first, 4, Encoding::Unorm)?,
            UnpackSnorm2x16 => self.unpack(first, 2, Encoding::Snorm)?,
            UnpackUnorm2x16 => self.unpack(first, 2, Encoding::Unorm)?,
            UnpackHalf2x16 => self.unpack(first, 2, Encoding::Half(None))?,
            PackDouble2x32 => {
                let words = self.words(first, Class::Int, 2)?;
                self.shader.b.emit(Op::MakeDouble, &words)
            }
            UnpackDouble2x32 => {
                let double = self.scalar(first, Class::Float)?;
                ensure!(
                    self.shader.b.ty(double) == Type::F64,
                    "%{first} must be a double"
                );
                self.shader.b.emit(Op::SplitDouble, &[double])
            }
            Determinant => {
                let matrix = self.square_matrix(first)?;
                one(math::determinant(&mut self.shader.b, &matrix))
            }
            MatrixInverse => {
                let matrix = self.square_matrix(first)?;
                float::inverse(&mut self.shader.b, &matrix)
            }
            Ldexp => {
                let values = self.numbers(first, Class::Float)?;
                let exponents = self.words(operand(1), Class::Int, values.len())?;
                let pairs = values.into_iter().zip(exponents);
                pairs
                    .map(|(x, exponent)| float::ldexp(&mut self.shader.b, x, exponent))
                    .collect()
            }
            Length => {
                let [x] = self.alike(ids, Class::Float)?;
                one(float::length(&mut self.shader.b, &x))
            }
            Normalize => {
                let [x] = self.alike(ids, Class::Float)?;
                float::normalize(&mut self.shader.b, &x)
            }
            Distance => {
                let difference =
                    self.componentwise(ids, Class::Float, |b, pair: [_; 2]| b.op(Op::FSub, &pair))?;
                one(float::length(&mut self.shader.b, &difference))
            }
            Cross => {
                let [x, y] = self.alike(ids, Class::Float)?;
                ensure!(x.len() == 3, "%{first} must have 3 components");
                math::cross(&mut self.shader.b, &x, &y)
            }
            FaceForward => {
                let [normal, incident, reference] = self.alike(ids, Class::Float)?;
                math::face_forward(&mut self.shader.b, &normal, &incident, &reference)
            }
            Reflect => {
                let [incident, normal] = self.alike(ids, Class::Float)?;
                math::reflect(&mut self.shader.b, &incident, &normal)
            }
            Refract => {
                let [incident, normal] = self.alike(ids, Class::Float)?;
                let eta = self.scalar(operand(2), Class::Float)?;
                let ty = self.shader.b.ty(incident[0]);
                let eta = resize(&mut self.shader.b, eta, Number::Float, ty);
                math::refract(&mut self.shader.b, &incident, &normal, eta)
            }
            _ => refuse!("{op:?} is not supported"),
        })
    }

    fn pack(&mut self, id: Id, count: usize, encoding: Encoding) -> Result<Values> {
        let floats = self.words(id, Class::Float, count)?;
        Ok(Values::from_slice(&[packed::pack_floats(
            &mut self.shader.b,
            &floats,
            encoding,
        )]))
    }

    fn unpack(&mut self, id: Id, count: u32, encoding: Encoding) -> Result<Values> {
        let word = self.word(id)?;
        Ok(packed::unpack_floats(
            &mut self.shader.b,
            word,
            count,
            encoding,
        ))
    }

    fn square_matrix(&mut self, id: Id) -> Result<Values> {
        let (matrix, rows) = self.matrix(id)?;
        ensure!(matrix.len() == rows * rows, "%{id} must be square");
        Ok(matrix)
    }

    /// The instructions that give a second result, in a struct or through a pointer.
    fn two_parts(&mut self, op: Glsl, inst: &Instruction) -> Result<Values> {
        let pointer = match op {
            Modf | Frexp => Some(self.pointer(inst.operand(3))?),
            _ => None,
        };
        let second_type = match pointer {
            Some(pointer) => pointer.ty,
            None => self.shader.types.part(self.ty(inst.ty)?, 1)?.0,
        };
        let exponent_type = self.shader.types[second_type]
            .scalar()
            .map(|scalar| scalar.ty)
            .filter(|&ty| Class::of(ty) == Class::Int)
            .unwrap_or(Type::I32);
        let operand = self.numbers(inst.operand(2), Class::Float)?;
        let b = &mut self.shader.b;
        let mut first = Values::new();
        let mut second = Values::new();
        for x in operand {
            if matches!(op, Modf | ModfStruct) {
                let (fraction, whole) = float::modf(b, x);
                first.push(fraction);
                second.push(whole);
            } else {
                let (mantissa, exponent) = float::frexp(b, x);
                first.push(mantissa);
                second.push(resize(b, exponent, Number::Signed, exponent_type));
            }
        }
        match pointer {
            Some(pointer) => self.store_leaves(pointer, &second)?,
            None => first.extend(second),
        }
        Ok(first)
    }

    fn interpolate(&mut self, op: Glsl, inst: &Instruction) -> Result<Values> {
        let pointer = self.pointer(inst.operand(2))?;
        let absent = self.shader.b.absent(Type::I32);
        let (at, operands) = match op {
            InterpolateAtCentroid => (Interpolant::Centroid, [absent; 2]),
            InterpolateAtSample => (Interpolant::Sample, [self.word(inst.operand(3))?, absent]),
            _ => {
                // Direct3D counts sixteenths of a pixel, from -8 to 7.
                let offset = self.words(inst.operand(3), Class::Float, 2)?;
                let b = &mut self.shader.b;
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
        self.shader
            .interpolate(&pointer, Interpolate { at, operands })
    }
}
