//! The code of the intrinsics that need only the builder, and that no other language shares.
//! What others share is in [`midend::math`].

use midend::ir::{BarrierMode, Builder, FloatPredicate, Op, Type, Value, Values};
use midend::math;
use smallvec::smallvec;

use super::InArguments;
use crate::hlsl::types::Shape;

fn fold(b: &mut Builder, op: Op, values: &[Value]) -> Value {
    let mut total = values[0];
    for &value in &values[1..] {
        total = b.op(op, &[total, value]);
    }
    total
}

/// `all` with `And`, `any` with `Or`.
pub fn combine_truths(b: &mut Builder, op: Op, components: &[Value]) -> Values {
    let truths: Values = components.iter().map(|&x| math::is_nonzero(b, x)).collect();
    smallvec![fold(b, op, &truths)]
}

pub fn clip(b: &mut Builder, args: &InArguments) -> Values {
    let is_negative = |&x: &Value| math::compare_with_zero(b, FloatPredicate::Olt, x);
    let negative: Values = args[0].iter().map(is_negative).collect();
    let any = fold(b, Op::Or, &negative);
    b.emit(Op::Discard, &[any])
}

pub fn sincos(b: &mut Builder, x: Value) -> (Value, Value) {
    (b.op(Op::Sin, &[x]), b.op(Op::Cos, &[x]))
}

/// HLSL gives the exponent as a float.
pub fn frexp(b: &mut Builder, x: Value) -> (Value, Value) {
    let (mantissa, exponent) = math::frexp(b, x);
    (mantissa, b.op_as(Op::SToF, Type::F32, &[exponent]))
}

pub fn split_double(b: &mut Builder, x: Value) -> (Value, Value) {
    let words = b.emit(Op::SplitDouble, &[x]);
    (words[0], words[1])
}

/// The mark is for integers, so a float wears it on its bits.
pub fn non_uniform(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let bits = math::bitcast(b, x, ty.to_int());
    let marked = b.op(Op::NonUniform, &[bits]);
    math::bitcast(b, marked, ty)
}

pub fn transpose(_: &mut Builder, args: &InArguments) -> Values {
    let (_, columns) = args.numeric(0).shape.extent();
    math::transpose(&args[0], columns.into())
}

pub fn mul(b: &mut Builder, args: &InArguments) -> Values {
    let number = args.number(0);
    let left = &args[0];
    let right = &args[1];
    match (args.numeric(0).shape, args.numeric(1).shape) {
        (Shape::Scalar, _) => math::matrix_product(b, number, left, right, 1),
        (_, Shape::Scalar) => math::matrix_product(b, number, right, left, 1),
        (Shape::Vector(_), Shape::Vector(_)) => smallvec![math::dot(b, number, left, right)],
        (Shape::Vector(terms) | Shape::Matrix(_, terms), _) => {
            math::matrix_product(b, number, left, right, terms.into())
        }
    }
}

pub fn dst(b: &mut Builder, args: &InArguments) -> Values {
    let x = &args[0];
    let y = &args[1];
    let ty = b.ty(x[0]);
    let one = if ty.is_float() {
        b.float(ty, 1.0)
    } else {
        b.int(ty, 1)
    };
    let product = math::dot(b, args.number(0), &x[1..2], &y[1..2]);
    smallvec![one, product, x[2], y[3]]
}

pub fn lit(b: &mut Builder, args: &InArguments) -> Values {
    let n_dot_l = args[0][0];
    let n_dot_h = args[1][0];
    let shininess = args[2][0];
    let ty = b.ty(n_dot_l);
    let zero = b.float(ty, 0.0);
    let one = b.float(ty, 1.0);
    let faces_away = math::compare_with_zero(b, FloatPredicate::Olt, n_dot_l);
    let reflects_away = math::compare_with_zero(b, FloatPredicate::Olt, n_dot_h);
    let has_no_highlight = b.op(Op::Or, &[faces_away, reflects_away]);
    let highlight = math::pow(b, n_dot_h, shininess);
    let diffuse = b.select(faces_away, zero, n_dot_l);
    let specular = b.select(has_no_highlight, zero, highlight);
    smallvec![one, diffuse, specular, one]
}

pub fn color_to_bytes(b: &mut Builder, args: &InArguments) -> Values {
    /// Just under 256, so that truncation spreads the colours evenly and 1 gives 255.
    const SCALE: f64 = 255.001953125;
    const BGRA: [usize; 4] = [2, 1, 0, 3];
    let mut bytes = Values::new();
    for channel in BGRA {
        let scaled = math::scale(b, args[0][channel], SCALE);
        bytes.push(b.op_as(Op::FToS, Type::I32, &[scaled]));
    }
    bytes
}

/// Compares the reference with each of four windows of the source, a byte apart.
pub fn msad4(b: &mut Builder, args: &InArguments) -> Values {
    let reference = args[0][0];
    let source = &args[1];
    let mut sums = Values::new();
    for (shift, &sum) in [0, 8, 16, 24].into_iter().zip(&args[2]) {
        let mut window = b.op_imm(Op::LShr, source[0], shift.into());
        let width = b.i32(shift);
        let offset = b.i32(32 - shift);
        if shift != 0 {
            window = b.op(Op::InsertBits, &[width, offset, source[1], window]);
        }
        sums.push(b.op(Op::Msad, &[reference, window, sum]));
    }
    sums
}

pub fn add_word_pairs(b: &mut Builder, args: &InArguments) -> Values {
    let mut words = Values::new();
    for (x, y) in args[0].chunks(2).zip(args[1].chunks(2)) {
        let low_and_carry = b.emit(Op::AddCarry, &[x[0], y[0]]);
        let high = b.op(Op::Add, &[x[1], y[1]]);
        let carry = b.op_as(Op::ZExt, Type::I32, &[low_and_carry[1]]);
        words.push(low_and_carry[0]);
        words.push(b.op(Op::Add, &[high, carry]));
    }
    words
}

/// HLSL takes the accumulator of a dot product last, and the op takes it first.
pub fn dot_add(b: &mut Builder, op: Op, args: &InArguments) -> Values {
    let mut operands = Values::from_slice(&args[2]);
    operands.extend_from_slice(&args[0]);
    operands.extend_from_slice(&args[1]);
    b.emit(op, &operands)
}

/// `UnpackMode` in DXC's DxilConstants.h.
#[derive(Clone, Copy)]
pub enum UnpackMode {
    Unsigned = 0,
    Signed = 1,
}

pub fn unpack(b: &mut Builder, mode: UnpackMode, ty: Type, args: &InArguments) -> Values {
    let mode = b.i8(mode as u8);
    b.emit_as(Op::Unpack4x8, ty, &[mode, args[0][0]])
}

/// `PackMode` in DXC's DxilConstants.h.
#[derive(Clone, Copy)]
pub enum PackMode {
    Truncate = 0,
    ClampUnsigned = 1,
    ClampSigned = 2,
}

pub fn pack(b: &mut Builder, mode: PackMode, args: &InArguments) -> Values {
    let mut operands: Values = smallvec![b.i8(mode as u8)];
    operands.extend_from_slice(&args[0]);
    b.emit(Op::Pack4x8, &operands)
}

/// `op` on each component of the first argument, with the other arguments whole.
pub fn each_of_first(b: &mut Builder, op: Op, args: &InArguments) -> Values {
    let mut operands: Values = smallvec![args[0][0]];
    operands.extend_from_slice(args.after(0));
    let mut results = Values::new();
    for &component in &args[0] {
        operands[0] = component;
        results.push(b.op(op, &operands));
    }
    results
}

/// Lanes match if they do in every component.
pub fn wave_match(b: &mut Builder, args: &InArguments) -> Values {
    let masks: Vec<Values> = args[0]
        .iter()
        .map(|&x| b.emit(Op::WaveMatch, &[x]))
        .collect();
    let mut common = masks[0].clone();
    for mask in masks[1..].iter().rev() {
        for (common, &word) in common.iter_mut().zip(mask).rev() {
            *common = b.op(Op::And, &[*common, word]);
        }
    }
    common
}

/// Orders the accesses to `memory`.
pub fn fence(b: &mut Builder, memory: BarrierMode) -> Values {
    let mode = b.i32(memory.bits());
    b.emit(Op::Fence, &[mode])
}

/// Orders the accesses to `memory`, and waits for the thread group.
pub fn barrier(b: &mut Builder, memory: BarrierMode) -> Values {
    let mode = b.i32((memory | BarrierMode::SYNC_GROUP).bits());
    b.emit(Op::Barrier, &[mode])
}

/// An op after which the shader does not go on.
pub fn end_shader(b: &mut Builder, op: Op) -> Values {
    b.emit(op, &[]);
    b.unreachable();
    Values::new()
}
