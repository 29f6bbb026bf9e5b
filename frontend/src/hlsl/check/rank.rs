//! What a conversion costs in the choice among overloads.

use std::cmp::Ordering;

use super::convert::common_scalar;
use crate::hlsl::types::{Scalar, TypeId, Types};

/// How far one scalar type is from another.
#[derive(Clone, Copy)]
enum Distance {
    Same,
    Promotion,
    SignChange,
    Other,
}

/// What a conversion can do to a value, from the mildest to the worst. The order is DXC's. Each
/// side is compared with the type in which an operator would combine the two.
#[derive(Clone, Copy)]
enum Harm {
    /// The source is no scalar, vector or matrix.
    Aggregate,
    Splat,
    PromotionOfTarget,
    PromotionOfSource,
    SignOfTarget,
    SignOfSource,
    OtherOfTarget,
    OtherOfSource,
    Truncation,
}

impl Harm {
    /// Each harm is counted in bits of its own, so that one outweighs any number of milder ones.
    fn cost(self) -> u64 {
        const BITS_EACH: u32 = 7;
        1 << (BITS_EACH * self as u32)
    }
}

/// Each float type is a promotion of those before it.
const FLOATS: [Scalar; 8] = [
    Scalar::Min10Float,
    Scalar::Min10FloatAs16,
    Scalar::Min16Float,
    Scalar::Min16FloatAs16,
    Scalar::Float16,
    Scalar::Half,
    Scalar::Float,
    Scalar::Double,
];

fn distance(wide: Scalar, narrow: Scalar) -> Distance {
    use Scalar::*;
    let is_sized_int = |scalar| matches!(scalar, Int16 | Uint16 | Int | Uint | Int64 | Uint64);
    let is_sized_float = |scalar| matches!(scalar, Float16 | Half | Float | Double);
    let float_rank = |scalar| FLOATS.iter().position(|&float| float == scalar);
    let adopts = |literal, other| {
        literal == LiteralInt && is_sized_int(other)
            || literal == LiteralFloat && is_sized_float(other)
    };
    match (wide, narrow) {
        _ if wide == narrow || adopts(wide, narrow) || adopts(narrow, wide) => Distance::Same,
        (Min16Int, Min12Int)
        | (Min16IntAs16, Min12IntAs16)
        | (Uint | Uint64, Min16Uint | Min16UintAs16) => Distance::Promotion,
        (Int | Int64, Min12Int | Min16Int | Min12IntAs16 | Min16IntAs16) => Distance::Promotion,
        _ if float_rank(narrow).is_some() && float_rank(wide) > float_rank(narrow) => {
            Distance::Promotion
        }
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() > narrow.bits() => {
            Distance::Promotion
        }
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() == narrow.bits() => {
            Distance::SignChange
        }
        _ => Distance::Other,
    }
}

/// What a conversion adds to a candidate's score.
pub fn conversion_cost(types: &Types, from: TypeId, to: TypeId) -> u64 {
    if from == to {
        return 0;
    }
    let mut cost = match types.leaves(from).cmp(&types.leaves(to)) {
        Ordering::Less => Harm::Splat.cost(),
        Ordering::Equal => 0,
        Ordering::Greater => Harm::Truncation.cost(),
    };
    if from.as_numeric().is_none() {
        cost += Harm::Aggregate.cost();
    }
    if let (Some(source), Some(target)) = (types.numeric(from), types.numeric(to)) {
        let common = common_scalar(target.scalar, source.scalar);
        cost += match distance(target.scalar, common) {
            Distance::Same => 0,
            Distance::Promotion => Harm::PromotionOfTarget.cost(),
            Distance::SignChange => Harm::SignOfTarget.cost(),
            Distance::Other => Harm::OtherOfTarget.cost(),
        };
        cost += match distance(common, source.scalar) {
            Distance::Same => 0,
            Distance::Promotion => Harm::PromotionOfSource.cost(),
            Distance::SignChange => Harm::SignOfSource.cost(),
            Distance::Other => Harm::OtherOfSource.cost(),
        };
    }
    cost
}
