//! Subgroup operations. Each stays in the region of its instruction, so it runs with the lanes that SPIR-V says.

use midend::ir::{
    Builder, Const, Hint, IntPredicate, Op, QuadDirection, Reduction, Type, Value, Values,
};
use midend::math::{self, Number};
use midend::target::Capability;
use rspirv::spirv::{GroupOperation, Op as Spv, Scope};

use super::Translator;
use super::bits::{self, low_bits};
use super::composite::pick;
use super::value::Class;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

/// A bit for each of 128 lanes.
pub type Mask = [Value; 4];

/// The lanes below `end`.
pub fn lanes_below(b: &mut Builder, end: Value) -> Mask {
    [0, 32, 64, 96].map(|first| {
        let count = b.op_imm(Op::Sub, end, first);
        let count = b.op_imm(Op::SMax, count, 0);
        low_bits(b, Type::I32, count)
    })
}

fn has_lane(b: &mut Builder, mask: &[Value], lane: Value) -> Value {
    let word = b.op_imm(Op::LShr, lane, 5);
    let word = pick(b, mask, word);
    let shifted = bits::shift(b, Op::LShr, word, lane);
    let bit = b.op_imm(Op::And, shifted, 1);
    math::is_nonzero(b, bit)
}

/// How an instruction combines lanes.
#[derive(Clone, Copy)]
struct Combiner {
    reduction: Reduction,
    op: Op,
    class: Class,
}

impl Combiner {
    fn of(op: Spv) -> Option<Self> {
        use Spv::*;
        let (reduction, op, class) = match op {
            GroupNonUniformIAdd => (Reduction::Sum, Op::Add, Class::Int),
            GroupNonUniformFAdd => (Reduction::Sum, Op::FAdd, Class::Float),
            GroupNonUniformIMul => (Reduction::Product, Op::Mul, Class::Int),
            GroupNonUniformFMul => (Reduction::Product, Op::FMul, Class::Float),
            GroupNonUniformSMin => (Reduction::Min, Op::SMin, Class::Int),
            GroupNonUniformUMin => (Reduction::UMin, Op::UMin, Class::Int),
            GroupNonUniformFMin => (Reduction::Min, Op::FMin, Class::Float),
            GroupNonUniformSMax => (Reduction::Max, Op::SMax, Class::Int),
            GroupNonUniformUMax => (Reduction::UMax, Op::UMax, Class::Int),
            GroupNonUniformFMax => (Reduction::Max, Op::FMax, Class::Float),
            GroupNonUniformBitwiseAnd => (Reduction::And, Op::And, Class::Int),
            GroupNonUniformBitwiseOr => (Reduction::Or, Op::Or, Class::Int),
            GroupNonUniformBitwiseXor => (Reduction::Xor, Op::Xor, Class::Int),
            GroupNonUniformLogicalAnd => (Reduction::And, Op::And, Class::Bool),
            GroupNonUniformLogicalOr => (Reduction::Or, Op::Or, Class::Bool),
            GroupNonUniformLogicalXor => (Reduction::Xor, Op::Xor, Class::Bool),
            _ => return None,
        };
        Some(Self {
            reduction,
            op,
            class,
        })
    }

    fn identity(self, ty: Type) -> Const {
        match self.op {
            Op::FMul => Const::float(ty, 1.0),
            Op::FMin => Const::float(ty, f64::INFINITY),
            Op::FMax => Const::float(ty, f64::NEG_INFINITY),
            Op::Mul => Const::new(ty, 1),
            Op::And | Op::UMin => Const::new(ty, u64::MAX),
            Op::SMin => Const::new(ty, ty.mask() >> 1),
            Op::SMax => Const::new(ty, !(ty.mask() >> 1)),
            _ => Const::new(ty, 0),
        }
    }

    /// What no wave op does: visits each active lane, and takes in its `values` where `counts` says so.
    /// Every condition here is the same in all lanes, so they stay together.
    fn visit_lanes(
        self,
        b: &mut Builder,
        values: &[Value],
        counts: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Values {
        let always = b.bool(true);
        let identity = b.constant(self.identity(b.ty(values[0])));
        let active = b.emit(Op::WaveBallot, &[always]);
        let end = b.op(Op::WaveLaneCount, &[]);
        let mut initial = Values::from_elem(identity, values.len());
        initial.push(b.i32(0));
        let (scope, params) = b.begin_loop(&initial, Hint::Loop);
        let (lane, so_far): (_, Values) = (
            params.get(values.len()),
            params.iter().take(values.len()).collect(),
        );

        let counts = counts(b, lane);
        let is_active = has_lane(b, &active, lane);
        let visit = b.begin_if(is_active, Hint::None);
        let take_in = |(&value, &so_far)| {
            let other = b.op(Op::WaveReadAt, &[value, lane]);
            let combined = b.op(self.op, &[so_far, other]);
            b.select(counts, combined, so_far)
        };
        let combined: Values = values.iter().zip(&so_far).map(take_in).collect();
        b.exit(visit, &combined);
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

/// Which of the lanes in a set contribute to a lane's result.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    All,
    UpToSelf,
    BelowSelf,
}

fn extent(operation: GroupOperation) -> Extent {
    match operation {
        GroupOperation::InclusiveScan | GroupOperation::PartitionedInclusiveScanEXT => {
            Extent::UpToSelf
        }
        GroupOperation::ExclusiveScan | GroupOperation::PartitionedExclusiveScanEXT => {
            Extent::BelowSelf
        }
        _ => Extent::All,
    }
}

fn group_operation(word: u32) -> Result<GroupOperation> {
    GroupOperation::from_u32(word).ok_or_else(|| fault!("there is no group operation {word}"))
}

impl Translator<'_> {
    pub(super) fn subgroup_op(&mut self, inst: &Instruction) -> Result<Values> {
        use Spv::*;
        let has_scope =
            inst.op == GroupNonUniformRotateKHR || inst.op as u32 <= GroupNonUniformQuadSwap as u32;
        let ids = &inst.operands[usize::from(has_scope)..];
        ensure!(
            !has_scope || self.literal(inst.operands[0])? == Scope::Subgroup as u32,
            "its scope must be Subgroup"
        );
        if let Some(combiner) = Combiner::of(inst.op) {
            return self.combine_lanes(combiner, group_operation(ids[0])?, ids[1], inst.operand(3));
        }
        let mut vote = |op| {
            self.scalar(ids[0], Class::Bool)
                .map(|flag| self.b.emit(op, &[flag]))
        };
        match inst.op {
            GroupNonUniformAll | SubgroupAllKHR => vote(Op::WaveAll),
            GroupNonUniformAny | SubgroupAnyKHR => vote(Op::WaveAny),
            GroupNonUniformBallot | SubgroupBallotKHR => vote(Op::WaveBallot),
            GroupNonUniformQuadAllKHR => vote(Op::QuadAll),
            GroupNonUniformQuadAnyKHR => vote(Op::QuadAny),
            GroupNonUniformElect => Ok(self.b.emit(Op::WaveIsFirstLane, &[])),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                self.in_every_component(Op::WaveAllEqual, ids[0])
            }
            GroupNonUniformPartitionEXT => self.in_every_component(Op::WaveMatch, ids[0]),
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                self.componentwise(ids, Class::Any, |b, [x]| b.op(Op::WaveReadFirst, &[x]))
            }
            GroupNonUniformQuadSwap => {
                let directions = [QuadDirection::X, QuadDirection::Y, QuadDirection::Diagonal];
                let direction = *directions
                    .get(self.literal(ids[1])? as usize)
                    .ok_or_else(|| fault!("its direction must be 0, 1 or 2"))?;
                self.componentwise(ids, Class::Any, |b, [x]| {
                    b.op(Op::QuadSwap(direction), &[x])
                })
            }
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => {
                let result = self.read_ballot(inst.op, ids)?;
                let ty = self.result_scalar(inst, Class::Any)?;
                ensure!(ty.is_int(), "its result cannot be a float");
                Ok(Values::from_slice(&[bits::resize(
                    &mut self.b,
                    result,
                    Number::Unsigned,
                    ty,
                )]))
            }
            _ => {
                let (op, lane) = self.source_lane(inst.op, ids)?;
                self.componentwise(ids, Class::Any, |b, [x]| b.op(op, &[x, lane]))
            }
        }
    }

    /// The conjunction of an op's results for each component.
    fn in_every_component(&mut self, op: Op, value: Id) -> Result<Values> {
        let components = self.numbers(value, Class::Any)?;
        let b = &mut self.b;
        let first = b.emit(op, &components[..1]);
        Ok(components[1..].iter().fold(first, |so_far, &component| {
            so_far
                .into_iter()
                .zip(b.emit(op, &[component]))
                .map(|(x, y)| b.op(Op::And, &[x, y]))
                .collect()
        }))
    }

    /// The op that reads another lane, and that lane. One that would lie outside the wave wraps round.
    fn source_lane(&mut self, op: Spv, ids: &[Id]) -> Result<(Op, Value)> {
        let operand = self.word(ids[1])?;
        let step = match op {
            Spv::GroupNonUniformQuadBroadcast => {
                return Ok((Op::QuadReadAt, self.b.op_imm(Op::And, operand, 3)));
            }
            Spv::GroupNonUniformShuffleXor => Op::Xor,
            Spv::GroupNonUniformShuffleUp => Op::Sub,
            Spv::GroupNonUniformShuffleDown | Spv::GroupNonUniformRotateKHR => Op::Add,
            _ => return Ok((Op::WaveReadAt, operand)),
        };
        let size = match ids.get(2) {
            Some(&cluster) => self.word(cluster)?,
            None => self.b.op(Op::WaveLaneCount, &[]),
        };
        let b = &mut self.b;
        let own = b.op(Op::WaveLaneIndex, &[]);
        let within = b.op_imm(Op::Sub, size, 1);
        let moved = b.op(step, &[own, operand]);
        let change = b.op(Op::Xor, &[own, moved]);
        let change = b.op(Op::And, &[change, within]);
        Ok((Op::WaveReadAt, b.op(Op::Xor, &[own, change])))
    }

    fn read_ballot(&mut self, op: Spv, ids: &[Id]) -> Result<Value> {
        let counts = op == Spv::GroupNonUniformBallotBitCount;
        let mask = self.words(ids[usize::from(counts)], Class::Int, 4)?;
        let own = self.b.op(Op::WaveLaneIndex, &[]);
        let end = match op {
            Spv::GroupNonUniformInverseBallot => return Ok(has_lane(&mut self.b, &mask, own)),
            Spv::GroupNonUniformBallotBitExtract => {
                return self
                    .word(ids[1])
                    .map(|lane| has_lane(&mut self.b, &mask, lane));
            }
            _ => match if counts {
                extent(group_operation(ids[0])?)
            } else {
                Extent::All
            } {
                Extent::All => self.b.op(Op::WaveLaneCount, &[]),
                Extent::UpToSelf => self.b.op_imm(Op::Add, own, 1),
                Extent::BelowSelf => own,
            },
        };
        let b = &mut self.b;
        let counted = lanes_below(b, end);
        let none = b.i32(if counts { 0 } else { u32::MAX });
        Ok(mask.into_iter().zip(counted).zip([0, 32, 64, 96]).fold(
            none,
            |so_far, ((word, counted), first)| {
                let word = b.op(Op::And, &[word, counted]);
                // A word without bits gives -1, which stays so, and is the greatest unsigned and the least signed.
                let (position, choose) = match op {
                    Spv::GroupNonUniformBallotFindLSB => (b.op(Op::FirstBitLow, &[word]), Op::UMin),
                    Spv::GroupNonUniformBallotFindMSB => {
                        (math::highest_bit(b, Number::Unsigned, word), Op::SMax)
                    }
                    _ => (b.op(Op::CountBits, &[word]), Op::Add),
                };
                let position = b.op_imm(Op::Or, position, if counts { 0 } else { first });
                b.op(choose, &[so_far, position])
            },
        ))
    }

    /// `set` is the size of a cluster or the mask of a partition, where the operation has one.
    fn combine_lanes(
        &mut self,
        combiner: Combiner,
        operation: GroupOperation,
        value: Id,
        set: Id,
    ) -> Result<Values> {
        let mut values = self.numbers(value, combiner.class)?;
        // DXIL combines no booleans. As 0 and 1 they give the same in the lowest bit.
        if combiner.class == Class::Bool {
            values
                .iter_mut()
                .for_each(|value| *value = self.b.op_as(Op::ZExt, Type::I32, &[*value]));
        }
        let mut results = self.combine_numbers(combiner, operation, &values, set)?;
        if combiner.class == Class::Bool {
            results
                .iter_mut()
                .for_each(|result| *result = math::is_nonzero(&mut self.b, *result));
        }
        Ok(results)
    }

    fn combine_numbers(
        &mut self,
        combiner: Combiner,
        operation: GroupOperation,
        values: &[Value],
        set: Id,
    ) -> Result<Values> {
        let Combiner { reduction, op, .. } = combiner;
        let extent = extent(operation);
        let cluster = (operation == GroupOperation::ClusteredReduce)
            .then(|| self.literal(set))
            .transpose()?;
        let is_partitioned = operation as u32 >= GroupOperation::PartitionedReduceEXT as u32;
        let partition = is_partitioned
            .then(|| self.words(set, Class::Int, 4))
            .transpose()?;
        let has_multi_prefix = self.target_has(Capability::MultiPrefix)
            && matches!(
                reduction,
                Reduction::Sum
                    | Reduction::Product
                    | Reduction::And
                    | Reduction::Or
                    | Reduction::Xor
            );
        let b = &mut self.b;
        let (wave_op, mask) = match (extent, &partition) {
            _ if cluster == Some(1) => return Ok(Values::from_slice(values)),
            (Extent::All, None) if cluster.is_none() => (Op::WaveReduce(reduction), Values::new()),
            (Extent::UpToSelf | Extent::BelowSelf, None)
                if matches!(reduction, Reduction::Sum | Reduction::Product) =>
            {
                (Op::WavePrefix(reduction), Values::new())
            }
            (Extent::UpToSelf | Extent::BelowSelf, _) if has_multi_prefix => {
                let always = b.bool(true);
                (
                    Op::WaveMultiPrefix(reduction),
                    partition.unwrap_or_else(|| b.emit(Op::WaveBallot, &[always])),
                )
            }
            _ => {
                let own = b.op(Op::WaveLaneIndex, &[]);
                return Ok(combiner.visit_lanes(b, values, |b, lane| {
                    let is_within = match (extent, cluster) {
                        (_, Some(size)) => {
                            let difference = b.op(Op::Xor, &[lane, own]);
                            b.op_imm(Op::ICmp(IntPredicate::Ult), difference, size.into())
                        }
                        (Extent::All, _) => b.bool(true),
                        (Extent::UpToSelf, _) => b.icmp(IntPredicate::Ule, lane, own),
                        (Extent::BelowSelf, _) => b.icmp(IntPredicate::Ult, lane, own),
                    };
                    partition.map_or(is_within, |partition| {
                        let is_member = has_lane(b, &partition, lane);
                        b.op(Op::And, &[is_within, is_member])
                    })
                }));
            }
        };
        let combine = |&value: &Value| {
            let others = b.op(wave_op, &[&[value], &mask[..]].concat());
            if extent == Extent::UpToSelf {
                b.op(op, &[others, value])
            } else {
                others
            }
        };
        Ok(values.iter().map(combine).collect())
    }
}
