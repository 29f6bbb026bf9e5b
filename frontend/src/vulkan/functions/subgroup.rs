//! Subgroup operations. Each stays in the region where it is asked for, and so runs with the lanes
//! that the source says.

use midend::ir::{Builder, Const, Hint, IntPredicate, Op, Reduction, Type, Value, Values};
use midend::math::{self, Number};
use midend::target::Capability;

use super::bits::{self, low_bits};
use crate::memory::pick;

/// The first lane in each word of a mask, which has a bit for each of 128 lanes.
const FIRST_LANES: [u64; 4] = [0, 32, 64, 96];

/// The mask of the lanes below `end`.
pub fn lanes_below(b: &mut Builder, end: Value) -> [Value; 4] {
    FIRST_LANES.map(|first| {
        let count = b.op_imm(Op::Sub, end, first);
        let count = b.op_imm(Op::SMax, count, 0);
        low_bits(b, Type::I32, count)
    })
}

pub fn has_lane(b: &mut Builder, mask: &[Value], lane: Value) -> Value {
    let word = b.op_imm(Op::LShr, lane, 5);
    let word = pick(b, mask, word);
    let shifted = bits::shift(b, Op::LShr, word, lane);
    let bit = b.op_imm(Op::And, shifted, 1);
    math::is_nonzero(b, bit)
}

/// The lane that `step` makes of this one and `operand`. It wraps round within `size` lanes, or
/// else within the wave.
pub fn moved_lane(b: &mut Builder, step: Op, operand: Value, size: Option<Value>) -> Value {
    let size = size.unwrap_or_else(|| b.op(Op::WaveLaneCount, &[]));
    let own = b.op(Op::WaveLaneIndex, &[]);
    let within = b.op_imm(Op::Sub, size, 1);
    let moved = b.op(step, &[own, operand]);
    let change = b.op(Op::Xor, &[own, moved]);
    let change = b.op(Op::And, &[change, within]);
    b.op(Op::Xor, &[own, change])
}

/// Which of the lanes in a set contribute to a lane's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    UpToSelf,
    BelowSelf,
}

/// What to find out about the bits of a ballot.
#[derive(Clone, Copy)]
pub enum Search {
    Count(Extent),
    /// -1 if there is none, as for the next.
    Lowest,
    Highest,
}

/// Only the bits of lanes that the wave has count.
pub fn search_ballot(b: &mut Builder, mask: &[Value], search: Search) -> Value {
    let own = b.op(Op::WaveLaneIndex, &[]);
    let end = match search {
        Search::Count(Extent::UpToSelf) => b.op_imm(Op::Add, own, 1),
        Search::Count(Extent::BelowSelf) => own,
        Search::Count(Extent::All) | Search::Lowest | Search::Highest => {
            b.op(Op::WaveLaneCount, &[])
        }
    };
    let counted = lanes_below(b, end);
    let mut so_far = b.i32(if let Search::Count(_) = search {
        0
    } else {
        u32::MAX
    });
    for ((&word, counted), first) in mask.iter().zip(counted).zip(FIRST_LANES) {
        let word = b.op(Op::And, &[word, counted]);
        // A word without bits gives -1, which stays so: the greatest unsigned, and the least
        // signed.
        let (found, choose) = match search {
            Search::Count(_) => (b.op(Op::CountBits, &[word]), Op::Add),
            Search::Lowest => {
                let bit = b.op(Op::FirstBitLow, &[word]);
                (b.op_imm(Op::Or, bit, first), Op::UMin)
            }
            Search::Highest => {
                let bit = math::highest_bit(b, Number::Unsigned, word);
                (b.op_imm(Op::Or, bit, first), Op::SMax)
            }
        };
        so_far = b.op(choose, &[so_far, found]);
    }
    so_far
}

/// The lanes that are combined with each other.
pub enum Group {
    Wave,
    /// Runs of this many lanes.
    Clusters(u32),
    /// Those in this lane's mask.
    Partition(Values),
}

/// A reduction or a scan.
pub struct Combination {
    pub reduction: Reduction,
    pub extent: Extent,
    pub group: Group,
}

impl Combination {
    /// Combines each of `values`, which have one type, across lanes.
    pub fn apply(&self, b: &mut Builder, values: &[Value]) -> Values {
        if b.ty(values[0]) != Type::I1 {
            return self.apply_to_numbers(b, values);
        }
        // The IR combines no booleans. As 0 and 1 they give the same in the lowest bit.
        let numbers: Values = values
            .iter()
            .map(|&value| b.op_as(Op::ZExt, Type::I32, &[value]))
            .collect();
        let results = self.apply_to_numbers(b, &numbers);
        results
            .into_iter()
            .map(|result| math::is_nonzero(b, result))
            .collect()
    }

    fn apply_to_numbers(&self, b: &mut Builder, values: &[Value]) -> Values {
        use Reduction::*;
        let reduction = self.reduction;
        let is_scan = self.extent != Extent::All;
        let has_multi_prefix = b.target().has(Capability::MultiPrefix)
            && matches!(reduction, Sum | Product | And | Or | Xor);
        let (wave_op, mask) = match &self.group {
            Group::Clusters(1) => return Values::from_slice(values),
            Group::Wave if !is_scan => (Op::WaveReduce(reduction), Values::new()),
            Group::Wave if matches!(reduction, Sum | Product) => {
                (Op::WavePrefix(reduction), Values::new())
            }
            Group::Wave if has_multi_prefix => {
                let always = b.bool(true);
                (
                    Op::WaveMultiPrefix(reduction),
                    b.emit(Op::WaveBallot, &[always]),
                )
            }
            Group::Partition(mask) if is_scan && has_multi_prefix => {
                (Op::WaveMultiPrefix(reduction), mask.clone())
            }
            Group::Wave | Group::Clusters(_) | Group::Partition(_) => {
                return self.visit_lanes(b, values);
            }
        };
        let mut results = Values::new();
        for &value in values {
            let mut operands = Values::from_slice(&[value]);
            operands.extend_from_slice(&mask);
            let mut result = b.op(wave_op, &operands);
            if self.extent == Extent::UpToSelf {
                result = b.op(self.op(b.ty(value)), &[result, value]);
            }
            results.push(result);
        }
        results
    }

    /// The op that combines two values of `ty`.
    fn op(&self, ty: Type) -> Op {
        let either = |float, integer| if ty.is_float() { float } else { integer };
        match self.reduction {
            Reduction::Sum => either(Op::FAdd, Op::Add),
            Reduction::Product => either(Op::FMul, Op::Mul),
            Reduction::Min => either(Op::FMin, Op::SMin),
            Reduction::Max => either(Op::FMax, Op::SMax),
            Reduction::UMin => Op::UMin,
            Reduction::UMax => Op::UMax,
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
        }
    }

    fn identity(&self, ty: Type) -> Const {
        let either = |float, bits| {
            if ty.is_float() {
                Const::float(ty, float)
            } else {
                Const::new(ty, bits)
            }
        };
        let greatest_signed = ty.mask() >> 1;
        match self.reduction {
            Reduction::Product => either(1.0, 1),
            Reduction::Min => either(f64::INFINITY, greatest_signed),
            Reduction::Max => either(f64::NEG_INFINITY, !greatest_signed),
            Reduction::And | Reduction::UMin => Const::new(ty, u64::MAX),
            Reduction::Sum | Reduction::UMax | Reduction::Or | Reduction::Xor => Const::new(ty, 0),
        }
    }

    /// Whether `lane` contributes to the result of the lane `own`.
    fn takes_in(&self, b: &mut Builder, lane: Value, own: Value) -> Value {
        if let Group::Clusters(size) = self.group {
            let difference = b.op(Op::Xor, &[lane, own]);
            return b.op_imm(Op::ICmp(IntPredicate::Ult), difference, size.into());
        }
        let is_within = match self.extent {
            Extent::All => b.bool(true),
            Extent::UpToSelf => b.icmp(IntPredicate::Ule, lane, own),
            Extent::BelowSelf => b.icmp(IntPredicate::Ult, lane, own),
        };
        let Group::Partition(mask) = &self.group else {
            return is_within;
        };
        let is_member = has_lane(b, mask, lane);
        b.op(Op::And, &[is_within, is_member])
    }

    /// What no wave op does, as a loop over the active lanes. Every condition that it branches on
    /// is the same in all of them, so they stay together.
    fn visit_lanes(&self, b: &mut Builder, values: &[Value]) -> Values {
        let ty = b.ty(values[0]);
        let own = b.op(Op::WaveLaneIndex, &[]);
        let always = b.bool(true);
        let active = b.emit(Op::WaveBallot, &[always]);
        let end = b.op(Op::WaveLaneCount, &[]);
        let mut initial = Values::from_elem(b.constant(self.identity(ty)), values.len());
        initial.push(b.i32(0));
        let (scope, params) = b.begin_loop(&initial, Hint::Loop);
        let so_far: Values = params.iter().take(values.len()).collect();
        let lane = params.get(values.len());

        let counts = self.takes_in(b, lane, own);
        let is_active = has_lane(b, &active, lane);
        let visit = b.begin_if(is_active, Hint::None);
        let mut visited = Values::new();
        for (&value, &before) in values.iter().zip(&so_far) {
            let other = b.op(Op::WaveReadAt, &[value, lane]);
            let combined = b.op(self.op(ty), &[before, other]);
            visited.push(b.select(counts, combined, before));
        }
        b.exit(visit, &visited);
        b.begin_else();
        b.exit(visit, &so_far);
        let mut next = b.end();

        let following = b.op_imm(Op::Add, lane, 1);
        let is_done = b.icmp(IntPredicate::Uge, following, end);
        b.begin_if(is_done, Hint::None);
        b.exit(scope, &next);
        b.end();
        next.push(following);
        b.repeat(&next);
        b.end()
    }
}
