//! Intrinsic functions: the arguments of all of them, and the arithmetic ones.

use std::ops::Index;

use midend::ir::{FloatPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};
use smallvec::{SmallVec, smallvec};

use super::place::Place;
use super::{Lowering, Result};
use crate::hlsl::arithmetic::{self, number, value_type};
use crate::hlsl::intrinsics::Intrinsic::{self, *};
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Shape, TypeId};

/// The evaluated arguments of a built-in. Indexing gives the leaves of those that only go in.
#[derive(Default)]
pub struct Operands {
    leaves: SmallVec<[Value; 24]>,
    /// Each input's type, and where its leaves end.
    inputs: SmallVec<[(TypeId, usize); 8]>,
    /// Each output's parameter type, and its place.
    pub outputs: Vec<(TypeId, Place)>,
}

impl Operands {
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    pub fn get(&self, index: usize) -> Option<&[Value]> {
        let start = index
            .checked_sub(1)
            .map_or(Some(0), |previous| Some(self.inputs.get(previous)?.1))?;
        Some(&self.leaves[start..self.inputs.get(index)?.1])
    }

    pub fn ty(&self, index: usize) -> TypeId {
        self.inputs[index].0
    }

    /// The leaves of all inputs, in order.
    pub fn all(&self) -> &[Value] {
        &self.leaves
    }
}

impl Index<usize> for Operands {
    type Output = [Value];

    fn index(&self, index: usize) -> &[Value] {
        self.get(index).expect("the checker counted the arguments")
    }
}

/// Whether an intrinsic is a function of its arguments alone.
pub fn is_arithmetic(intrinsic: Intrinsic) -> bool {
    let is_among =
        |first: Intrinsic, last: Intrinsic| (first as u8..=last as u8).contains(&(intrinsic as u8));
    is_among(Acos, PackClampU8) && !is_among(Ddx, Fwidth)
}

impl Lowering<'_> {
    pub(super) fn operands(&mut self, args: &[ExprId]) -> Result<Operands> {
        let span = self.b.span;
        let mut values: SmallVec<[Values; 8]> = smallvec![Values::new(); args.len()];
        let mut places: SmallVec<[(usize, Place); 2]> = SmallVec::new();
        for (index, _) in self.argument_order(args, None) {
            match self.program[args[index]].kind {
                ExprKind::Out { place, .. } => places.push((index, self.place(place)?)),
                _ => values[index] = self.value(args[index])?,
            }
        }
        let mut operands = Operands::default();
        for (index, &arg) in args.iter().enumerate() {
            let ty = self.program[arg].ty;
            if let Some(&(_, place)) = places.iter().find(|&&(output, _)| output == index) {
                operands.outputs.push((ty, place));
            } else {
                operands.leaves.extend_from_slice(&values[index]);
                operands.inputs.push((ty, operands.leaves.len()));
            }
        }
        self.b.span = span;
        Ok(operands)
    }

    /// Writes output `index`, if the call has that many.
    pub(super) fn output(&mut self, operands: &Operands, index: usize, leaves: &[Value]) -> Result {
        let Some(&(ty, place)) = operands.outputs.get(index) else {
            return Ok(());
        };
        let leaves = self.convert(Values::from_slice(leaves), ty, place.ty)?;
        self.store(place, &leaves)
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[ExprId],
        ty: TypeId,
    ) -> Result<Values> {
        if let Some(atomic) = super::atomic::of_intrinsic(intrinsic) {
            return self.atomic_intrinsic(atomic, args).map(|()| Values::new());
        }
        if matches!(intrinsic, TraceRay | ReportHit | CallShader | DispatchMesh) {
            return self.send_record(intrinsic, args);
        }
        let operands = self.operands(args)?;
        if let Some(results) = self.componentwise(intrinsic, &operands, ty) {
            return Ok(results);
        }
        if !operands.outputs.is_empty() && is_arithmetic(intrinsic) {
            return self.with_outputs(intrinsic, &operands);
        }
        if is_arithmetic(intrinsic) {
            return Ok(self.whole_vector(intrinsic, &operands, ty));
        }
        if let Some(results) = self
            .wave_intrinsic(intrinsic, &operands)
            .or_else(|| self.ray_intrinsic(intrinsic, ty))
        {
            return Ok(results);
        }
        self.stage_intrinsic(intrinsic, &operands, ty)
    }

    /// The kind of number that the first argument holds.
    pub(super) fn first_number(&self, operands: &Operands) -> Number {
        let first = operands
            .inputs
            .first()
            .and_then(|&(ty, _)| self.program.types.numeric(ty));
        first.map_or(Number::Unsigned, |numeric| number(numeric.scalar))
    }

    fn componentwise(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
        ty: TypeId,
    ) -> Option<Values> {
        let number = self.first_number(operands);
        let result = value_type(self.program.types.numeric(ty)?.scalar);
        let b = &mut self.b;
        let component = |index: usize| {
            let args: SmallVec<[Value; 4]> = (0..operands.len())
                .map(|arg| operands[arg][index % operands[arg].len()])
                .collect();
            arithmetic::component(b, intrinsic, number, result, &args)
        };
        (0..operands.get(0)?.len()).map(component).collect()
    }

    /// The arithmetic intrinsics that give two results for each component.
    fn with_outputs(&mut self, intrinsic: Intrinsic, operands: &Operands) -> Result<Values> {
        let b = &mut self.b;
        let pair = |&x: &Value| match intrinsic {
            Modf => math::modf(b, x),
            Frexp => {
                let (mantissa, exponent) = math::frexp(b, x);
                (mantissa, b.op_as(Op::SToF, Type::F32, &[exponent]))
            }
            SinCos => (b.op(Op::Sin, &[x]), b.op(Op::Cos, &[x])),
            _ => {
                let words = b.emit(Op::SplitDouble, &[x]);
                (words[0], words[1])
            }
        };
        let (mut first, second): (Values, Values) = operands[0].iter().map(pair).unzip();
        if operands.outputs.len() == 2 {
            self.output(operands, 0, &std::mem::take(&mut first))?;
        }
        self.output(operands, operands.outputs.len() - 1, &second)?;
        Ok(first)
    }

    fn whole_vector(&mut self, intrinsic: Intrinsic, operands: &Operands, ty: TypeId) -> Values {
        let number = self.first_number(operands);
        let x = &operands[0];
        let shape = |index| self.numeric(operands.ty(index)).shape;
        let first_shape = shape(0);
        let last_shape = shape(operands.len() - 1);
        let result = value_type(self.numeric(ty).scalar);
        let y = operands.get(1).unwrap_or(x);
        let b = &mut self.b;
        match intrinsic {
            All | Any => {
                let flags: Values = x.iter().map(|&leaf| math::is_nonzero(b, leaf)).collect();
                let op = if intrinsic == All { Op::And } else { Op::Or };
                flags
                    .into_iter()
                    .reduce(|so_far, flag| b.op(op, &[so_far, flag]))
                    .into_iter()
                    .collect()
            }
            Length => smallvec![math::length(b, x)],
            Distance => smallvec![math::distance(b, x, y)],
            Dot => smallvec![math::dot(b, number, x, y)],
            Determinant => smallvec![math::determinant(b, x)],
            Normalize => math::normalize(b, x),
            Cross => math::cross(b, x, y),
            Reflect => math::reflect(b, x, y),
            Refract => math::refract(b, x, y, operands[2][0]),
            FaceForward => math::face_forward(b, x, y, &operands[2]),
            Transpose => math::transpose(x, first_shape.extent().1.into()),
            Mul => match (first_shape, last_shape) {
                (Shape::Scalar, _) => math::matrix_product(b, number, x, y, 1),
                (_, Shape::Scalar) => math::matrix_product(b, number, y, x, 1),
                (Shape::Vector(_), Shape::Vector(_)) => smallvec![math::dot(b, number, x, y)],
                _ => math::matrix_product(b, number, x, y, first_shape.extent().1.into()),
            },
            Dst => {
                let one = if result.is_float() {
                    b.float(result, 1.0)
                } else {
                    b.int(result, 1)
                };
                smallvec![one, math::dot(b, number, &x[1..2], &y[1..2]), x[2], y[3]]
            }
            Lit => {
                let zero = b.float(result, 0.0);
                let one = b.float(result, 1.0);
                let unlit = [x[0], y[0]]
                    .map(|cosine| math::compare_with_zero(b, FloatPredicate::Olt, cosine));
                let no_highlight = b.op(Op::Or, &unlit);
                let highlight = math::pow(b, y[0], operands[2][0]);
                smallvec![
                    one,
                    b.select(unlit[0], zero, x[0]),
                    b.select(no_highlight, zero, highlight),
                    one
                ]
            }
            _ => self.packed(intrinsic, operands, result),
        }
    }

    /// The intrinsics on bytes and words that are packed together.
    fn packed(&mut self, intrinsic: Intrinsic, operands: &Operands, result: Type) -> Values {
        let b = &mut self.b;
        let all = operands.all();
        match intrinsic {
            ColorToUbyte4 => {
                let byte = |channel: usize| {
                    // Just under 256, so that truncation spreads the colours evenly and 1 gives 255.
                    let scaled = math::scale(b, all[channel], 255.001953125);
                    b.op_as(Op::FToS, Type::I32, &[scaled])
                };
                [2, 1, 0, 3].into_iter().map(byte).collect()
            }
            Msad4 => {
                let window = |(shift, &sum): (u32, &Value)| {
                    let low = b.op_imm(Op::LShr, all[1], shift.into());
                    let field = [b.i32(shift), b.i32(32 - shift)];
                    let bytes = if shift == 0 {
                        low
                    } else {
                        b.op(Op::InsertBits, &[field[0], field[1], all[2], low])
                    };
                    b.op(Op::Msad, &[all[0], bytes, sum])
                };
                (0..).step_by(8).zip(&operands[2]).map(window).collect()
            }
            AddUint64 => {
                let add = |(x, y): (&[Value], &[Value])| {
                    let low = b.emit(Op::AddCarry, &[x[0], y[0]]);
                    let high = b.op(Op::Add, &[x[1], y[1]]);
                    let carry = b.op_as(Op::ZExt, Type::I32, &[low[1]]);
                    [low[0], b.op(Op::Add, &[high, carry])]
                };
                operands[0]
                    .chunks(2)
                    .zip(operands[1].chunks(2))
                    .flat_map(add)
                    .collect()
            }
            Dot4AddU8Packed => b.emit(Op::Dot4AddU8, &[all[2], all[0], all[1]]),
            Dot4AddI8Packed => b.emit(Op::Dot4AddI8, &[all[2], all[0], all[1]]),
            Dot2Add => b.emit(Op::Dot2AddHalf, &[all[4], all[0], all[1], all[2], all[3]]),
            UnpackS8s16 | UnpackS8s32 | UnpackU8u16 | UnpackU8u32 => {
                let signed = b.i8(matches!(intrinsic, UnpackS8s16 | UnpackS8s32).into());
                b.emit_as(Op::Unpack4x8, result, &[signed, all[0]])
            }
            PackS8 | PackU8 | PackClampU8 | PackClampS8 => {
                let mode =
                    b.i8(
                        u8::from(intrinsic == PackClampU8) + 2 * u8::from(intrinsic == PackClampS8)
                    );
                b.emit(Op::Pack4x8, &[mode, all[0], all[1], all[2], all[3]])
            }
            _ => unreachable!("{intrinsic:?} is not arithmetic"),
        }
    }

    /// The intrinsics that belong to one kind of stage.
    fn stage_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
        ty: TypeId,
    ) -> Result<Values> {
        let b = &mut self.b;
        let all = operands.all();
        Ok(match intrinsic {
            Clip => {
                let negative: Values = all
                    .iter()
                    .map(|&x| math::compare_with_zero(b, FloatPredicate::Olt, x))
                    .collect();
                let any = negative[1..]
                    .iter()
                    .fold(negative[0], |so_far, &flag| b.op(Op::Or, &[so_far, flag]));
                b.emit(Op::Discard, &[any])
            }
            EvaluateAttributeAtSample | EvaluateAttributeCentroid | EvaluateAttributeSnapped
                if !matches!(b.ty(all[0]), Type::F16 | Type::F32) =>
            {
                return self.fail("only an input of 16- or 32-bit floats can be interpolated");
            }
            EvaluateAttributeAtSample
            | EvaluateAttributeCentroid
            | EvaluateAttributeSnapped
            | GetAttributeAtVertex => self.reinterpolate(intrinsic, operands),
            GetRenderTargetSampleCount => b.emit(Op::RenderTargetSampleCount, all),
            GetRenderTargetSamplePosition => b.emit(Op::RenderTargetSamplePosition, all),
            SetMeshOutputCounts => b.emit(Op::SetMeshOutputCounts, all),
            SourceMark => self.undefined(ty),
            Abort | Printf => return self.fail(format!("DXIL has no '{}'", intrinsic.name())),
            _ => self
                .process_tess_factors(intrinsic, operands)
                .map(|()| Values::new())?,
        })
    }

    fn reinterpolate(&mut self, intrinsic: Intrinsic, operands: &Operands) -> Values {
        let mut position = Values::from_slice(operands.get(1).unwrap_or(&[]));
        position.resize(2, self.b.absent(Type::I32));
        let at = match intrinsic {
            EvaluateAttributeAtSample => midend::ir::Interpolant::Sample,
            EvaluateAttributeCentroid => midend::ir::Interpolant::Centroid,
            EvaluateAttributeSnapped => midend::ir::Interpolant::Offset,
            _ => midend::ir::Interpolant::Vertex,
        };
        operands[0]
            .iter()
            .map(|&input| {
                self.b
                    .op(Op::Reinterpolate(at), &[input, position[0], position[1]])
            })
            .collect()
    }
}
