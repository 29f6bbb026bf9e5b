//! Functions of vectors and matrices.

use super::{Number, compare_with_zero, float_like, scale};
use crate::ir::{Builder, FloatPredicate, Op, Type, Value, Values};

fn componentwise(b: &mut Builder, op: Op, x: &[Value], y: &[Value]) -> Values {
    x.iter().zip(y).map(|(&x, &y)| b.op(op, &[x, y])).collect()
}

fn times(b: &mut Builder, x: &[Value], factor: Value) -> Values {
    x.iter().map(|&x| b.op(Op::FMul, &[x, factor])).collect()
}

/// A product, then a multiply-add for each further pair.
fn sum_of_products(
    b: &mut Builder,
    number: Number,
    mut pairs: impl Iterator<Item = (Value, Value)>,
) -> Value {
    let (x, y) = pairs.next().expect("a vector has a component");
    let first = b.op(number.pick(Op::FMul, Op::Mul, Op::Mul), &[x, y]);
    pairs.fold(first, |sum, (x, y)| {
        b.op(number.pick(Op::FMad, Op::SMad, Op::UMad), &[x, y, sum])
    })
}

/// The dot product.
pub fn dot(b: &mut Builder, number: Number, x: &[Value], y: &[Value]) -> Value {
    let op = match (x.len(), b.ty(x[0])) {
        (2, Type::F16 | Type::F32) => Op::Dot2,
        (3, Type::F16 | Type::F32) => Op::Dot3,
        (4, Type::F16 | Type::F32) => Op::Dot4,
        _ => return sum_of_products(b, number, x.iter().copied().zip(y.iter().copied())),
    };
    let operands: Values = x.iter().chain(y).copied().collect();
    b.op(op, &operands)
}

/// The product of `x`, whose rows have `inner` components, and `y`, which has that many rows.
pub fn matrix_product(
    b: &mut Builder,
    number: Number,
    x: &[Value],
    y: &[Value],
    inner: usize,
) -> Values {
    let columns = y.len() / inner;
    let positions = x
        .chunks(inner)
        .flat_map(|row| (0..columns).map(move |column| (row, column)));
    let entry = |(row, column): (&[Value], usize)| {
        sum_of_products(
            b,
            number,
            row.iter()
                .copied()
                .zip(y[column..].iter().copied().step_by(columns)),
        )
    };
    positions.map(entry).collect()
}

/// The transpose of a matrix with this many `columns`.
pub fn transpose(matrix: &[Value], columns: usize) -> Values {
    (0..columns)
        .flat_map(|column| matrix[column..].iter().copied().step_by(columns))
        .collect()
}

/// The determinant of a square matrix, by cofactors. The builder shares the minors that recur.
pub fn determinant(b: &mut Builder, matrix: &[Value]) -> Value {
    let size = matrix.len().isqrt();
    let mut sum = matrix[0];
    if size == 1 {
        return sum;
    }
    for column in 0..size {
        let minor: Values = (size..matrix.len())
            .filter(|entry| entry % size != column)
            .map(|entry| matrix[entry])
            .collect();
        let minor = determinant(b, &minor);
        let term = b.op(Op::FMul, &[matrix[column], minor]);
        sum = match column {
            0 => term,
            _ if column % 2 == 0 => b.op(Op::FAdd, &[sum, term]),
            _ => b.op(Op::FSub, &[sum, term]),
        };
    }
    sum
}

/// The Euclidean length.
pub fn length(b: &mut Builder, x: &[Value]) -> Value {
    if let [_] = x {
        return b.op(Op::FAbs, x);
    }
    let square = dot(b, Number::Float, x, x);
    b.op(Op::Sqrt, &[square])
}

/// The length of `x - y`.
pub fn distance(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let difference = componentwise(b, Op::FSub, x, y);
    length(b, &difference)
}

/// `x` at length 1.
pub fn normalize(b: &mut Builder, x: &[Value]) -> Values {
    let square = dot(b, Number::Float, x, x);
    let factor = b.op(Op::Rsqrt, &[square]);
    times(b, x, factor)
}

/// The cross product of two 3-vectors.
pub fn cross(b: &mut Builder, x: &[Value], y: &[Value]) -> Values {
    [(1, 2), (2, 0), (0, 1)]
        .into_iter()
        .map(|(i, j)| determinant(b, &[x[i], x[j], y[i], y[j]]))
        .collect()
}

/// `incident`, mirrored in the plane with this `normal`.
pub fn reflect(b: &mut Builder, incident: &[Value], normal: &[Value]) -> Values {
    let cosine = dot(b, Number::Float, incident, normal);
    let doubled = scale(b, cosine, 2.0);
    let change = times(b, normal, doubled);
    componentwise(b, Op::FSub, incident, &change)
}

/// `incident`, bent by the ratio of indices `eta`; zero under total internal reflection.
pub fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], eta: Value) -> Values {
    let [zero, one] = [0.0, 1.0].map(|value| float_like(b, eta, value));
    let cosine = dot(b, Number::Float, incident, normal);
    let cosine_squared = b.op(Op::FMul, &[cosine, cosine]);
    let eta_squared = b.op(Op::FMul, &[eta, eta]);
    let sine_squared = b.op(Op::FSub, &[one, cosine_squared]);
    let bent_sine_squared = b.op(Op::FMul, &[eta_squared, sine_squared]);
    let bent_cosine_squared = b.op(Op::FSub, &[one, bent_sine_squared]);
    let passes = compare_with_zero(b, FloatPredicate::Oge, bent_cosine_squared);
    let bent_cosine = b.op(Op::Sqrt, &[bent_cosine_squared]);
    let scaled = b.op(Op::FMul, &[cosine, eta]);
    let depth = b.op(Op::FAdd, &[scaled, bent_cosine]);
    let along = times(b, incident, eta);
    let across = times(b, normal, depth);
    componentwise(b, Op::FSub, &along, &across)
        .into_iter()
        .map(|bent| b.select(passes, bent, zero))
        .collect()
}

/// `normal`, negated unless `reference` faces against `incident`.
pub fn face_forward(
    b: &mut Builder,
    normal: &[Value],
    incident: &[Value],
    reference: &[Value],
) -> Values {
    let cosine = dot(b, Number::Float, incident, reference);
    let faces = compare_with_zero(b, FloatPredicate::Olt, cosine);
    let [keep, flip] = [1.0, -1.0].map(|value| float_like(b, cosine, value));
    let factor = b.select(faces, keep, flip);
    times(b, normal, factor)
}
