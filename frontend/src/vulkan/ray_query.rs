//! Ray queries. Their flags and their kinds of intersection have the same numbers in Direct3D.

use midend::ir::{Builder, Op, RayProperty, Type, Value, Values};

/// A new query, with no flags of its own.
pub fn allocate(b: &mut Builder) -> Value {
    let no_flags = b.i32(0);
    b.op(Op::AllocateRayQuery, &[no_flags])
}

/// Which of a query's intersections is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Intersection {
    Candidate,
    Committed,
}

/// The leaves of one property. A transform has four columns of three.
pub fn read(
    b: &mut Builder,
    query: Value,
    intersection: Intersection,
    property: RayProperty,
) -> Values {
    use RayProperty::*;
    let op = match intersection {
        Intersection::Candidate => Op::RayQueryCandidate(property),
        Intersection::Committed => Op::RayQueryCommitted(property),
    };
    let no_row = b.absent(Type::I32);
    let no_column = b.absent(Type::I8);
    let scalar = |b: &mut Builder, ty| b.emit_as(op, ty, &[query, no_row, no_column]);
    let float = |b: &mut Builder, row, column| {
        let column = b.i8(column);
        b.op_as(op, Type::F32, &[query, row, column])
    };
    match property {
        FrontFace | ProceduralNonOpaque => scalar(b, Type::I1),
        TMin | T => scalar(b, Type::F32),
        Flags | InstanceId | InstanceIndex | InstanceContribution | GeometryIndex
        | PrimitiveIndex | HitKind | Status => scalar(b, Type::I32),
        Barycentrics => (0..2).map(|axis| float(b, no_row, axis)).collect(),
        WorldOrigin | WorldDirection | ObjectOrigin | ObjectDirection => {
            (0..3).map(|axis| float(b, no_row, axis)).collect()
        }
        ObjectToWorld | WorldToObject => {
            let mut leaves = Values::new();
            for column in 0..4 {
                for row in 0..3 {
                    let row = b.i32(row);
                    leaves.push(float(b, row, column));
                }
            }
            leaves
        }
        DispatchIndex | DispatchDimensions => unreachable!("a query has no dispatch"),
        IsHit | IsMiss | IsNothing | Shader => unreachable!("only a hit object has this"),
    }
}
