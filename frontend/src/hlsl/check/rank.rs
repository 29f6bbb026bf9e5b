//! What a conversion costs in the choice among overloads.

use super::Checker;
use super::convert::common_scalar;
use crate::hlsl::types::{Scalar, TypeId};

/// How far `narrow` is from `wide`: 0 for nothing, then a promotion, a change of sign, anything else.
fn distance(wide: Scalar, narrow: Scalar) -> u32 {
    use Scalar::*;
    let is_sized_int = |scalar| matches!(scalar, Int16 | Uint16 | Int | Uint | Int64 | Uint64);
    let is_sized_float = |scalar| matches!(scalar, Float16 | Half | Float | Double);
    let float_rank = |scalar| {
        [
            Min10Float,
            Min10FloatAs16,
            Min16Float,
            Min16FloatAs16,
            Float16,
            Half,
            Float,
            Double,
        ]
        .iter()
        .position(|&s| s == scalar)
    };
    let adopts = |literal, other| {
        literal == LiteralInt && is_sized_int(other)
            || literal == LiteralFloat && is_sized_float(other)
    };
    match (wide, narrow) {
        _ if wide == narrow || adopts(wide, narrow) || adopts(narrow, wide) => 0,
        (Min16Int, Min12Int)
        | (Min16IntAs16, Min12IntAs16)
        | (Uint | Uint64, Min16Uint | Min16UintAs16) => 1,
        (Int | Int64, Min12Int | Min16Int | Min12IntAs16 | Min16IntAs16) => 1,
        _ if float_rank(narrow).is_some() && float_rank(wide) > float_rank(narrow) => 1,
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() > narrow.bits() => 1,
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() == narrow.bits() => 2,
        _ => 3,
    }
}

impl Checker<'_> {
    /// What a conversion adds to a candidate's score. Each kind of harm has a field of its own, so
    /// that one worse conversion outweighs any number of milder ones. The order is DXC's.
    pub(super) fn conversion_cost(&self, from: TypeId, to: TypeId) -> u64 {
        if from == to {
            return 0;
        }
        let types = &self.program.types;
        let harm = |rank: u32| 1 << (7 * rank + 7);
        let mut cost = match types.leaves(from).cmp(&types.leaves(to)) {
            std::cmp::Ordering::Less => harm(0),
            std::cmp::Ordering::Equal => 0,
            std::cmp::Ordering::Greater => harm(7),
        };
        if let (Some(source), Some(target)) = (types.numeric(from), types.numeric(to)) {
            let middle = common_scalar(target.scalar, source.scalar);
            for (side, distance) in [
                distance(target.scalar, middle),
                distance(middle, source.scalar),
            ]
            .into_iter()
            .enumerate()
            {
                cost += if distance == 0 {
                    0
                } else {
                    harm(2 * distance - 1 + side as u32)
                };
            }
        }
        cost + u64::from(from.as_numeric().is_none())
    }
}
