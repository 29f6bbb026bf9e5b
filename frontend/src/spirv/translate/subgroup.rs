//! Subgroup operations.

use midend::ir::{Op, QuadDirection, Reduction, Value, Values};
use midend::math::Number;
use rspirv::spirv::{GroupOperation, Op as Spv, Scope};

use super::Translator;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::functions::bits::resize;
use crate::vulkan::functions::subgroup::{self, Combination, Extent, Group, Search};

/// What an instruction does across lanes.
#[derive(Clone, Copy)]
pub enum Operation {
    Elect,
    /// The op takes one boolean.
    Vote(Op),
    /// The op's results for each component are joined by `And`.
    Compare(Op),
    ReadFirst,
    ReadAt,
    /// The op makes the lane to read from this lane and an operand.
    Shuffle(Op),
    QuadReadAt,
    QuadSwap,
    Combine(Reduction, Class),
    HasOwnLane,
    HasLane,
    CountBits,
    Find(Search),
}

/// A subgroup instruction.
#[derive(Clone, Copy)]
pub struct SubgroupOp {
    operation: Operation,
    /// Whether its first operand is a scope.
    has_scope: bool,
}

impl SubgroupOp {
    pub fn of(op: Spv) -> Option<Self> {
        use Operation::*;
        use Spv::*;
        let unscoped = |operation| {
            Some(Self {
                operation,
                has_scope: false,
            })
        };
        let operation = match op {
            SubgroupAllKHR => return unscoped(Vote(Op::WaveAll)),
            SubgroupAnyKHR => return unscoped(Vote(Op::WaveAny)),
            SubgroupBallotKHR => return unscoped(Vote(Op::WaveBallot)),
            SubgroupAllEqualKHR => return unscoped(Compare(Op::WaveAllEqual)),
            SubgroupFirstInvocationKHR => return unscoped(ReadFirst),
            SubgroupReadInvocationKHR => return unscoped(ReadAt),
            GroupNonUniformQuadAllKHR => return unscoped(Vote(Op::QuadAll)),
            GroupNonUniformQuadAnyKHR => return unscoped(Vote(Op::QuadAny)),
            GroupNonUniformPartitionEXT => return unscoped(Compare(Op::WaveMatch)),
            GroupNonUniformElect => Elect,
            GroupNonUniformAll => Vote(Op::WaveAll),
            GroupNonUniformAny => Vote(Op::WaveAny),
            GroupNonUniformBallot => Vote(Op::WaveBallot),
            GroupNonUniformAllEqual => Compare(Op::WaveAllEqual),
            GroupNonUniformBroadcastFirst => ReadFirst,
            GroupNonUniformBroadcast | GroupNonUniformShuffle => ReadAt,
            GroupNonUniformShuffleXor => Shuffle(Op::Xor),
            GroupNonUniformShuffleUp => Shuffle(Op::Sub),
            GroupNonUniformShuffleDown | GroupNonUniformRotateKHR => Shuffle(Op::Add),
            GroupNonUniformQuadBroadcast => QuadReadAt,
            GroupNonUniformQuadSwap => QuadSwap,
            GroupNonUniformInverseBallot => HasOwnLane,
            GroupNonUniformBallotBitExtract => HasLane,
            GroupNonUniformBallotBitCount => CountBits,
            GroupNonUniformBallotFindLSB => Find(Search::Lowest),
            GroupNonUniformBallotFindMSB => Find(Search::Highest),
            GroupNonUniformIAdd => Combine(Reduction::Sum, Class::Int),
            GroupNonUniformFAdd => Combine(Reduction::Sum, Class::Float),
            GroupNonUniformIMul => Combine(Reduction::Product, Class::Int),
            GroupNonUniformFMul => Combine(Reduction::Product, Class::Float),
            GroupNonUniformSMin => Combine(Reduction::Min, Class::Int),
            GroupNonUniformUMin => Combine(Reduction::UMin, Class::Int),
            GroupNonUniformFMin => Combine(Reduction::Min, Class::Float),
            GroupNonUniformSMax => Combine(Reduction::Max, Class::Int),
            GroupNonUniformUMax => Combine(Reduction::UMax, Class::Int),
            GroupNonUniformFMax => Combine(Reduction::Max, Class::Float),
            GroupNonUniformBitwiseAnd => Combine(Reduction::And, Class::Int),
            GroupNonUniformBitwiseOr => Combine(Reduction::Or, Class::Int),
            GroupNonUniformBitwiseXor => Combine(Reduction::Xor, Class::Int),
            GroupNonUniformLogicalAnd => Combine(Reduction::And, Class::Bool),
            GroupNonUniformLogicalOr => Combine(Reduction::Or, Class::Bool),
            GroupNonUniformLogicalXor => Combine(Reduction::Xor, Class::Bool),
            _ => return None,
        };
        Some(Self {
            operation,
            has_scope: true,
        })
    }
}

fn group_operation(word: u32) -> Result<GroupOperation> {
    GroupOperation::from_u32(word).ok_or_else(|| fault!("there is no group operation {word}"))
}

fn extent(operation: GroupOperation) -> Extent {
    use GroupOperation::*;
    match operation {
        Reduce | ClusteredReduce | PartitionedReduceEXT => Extent::All,
        InclusiveScan | PartitionedInclusiveScanEXT => Extent::UpToSelf,
        ExclusiveScan | PartitionedExclusiveScanEXT => Extent::BelowSelf,
    }
}

impl Translator<'_> {
    pub(super) fn subgroup_op(&mut self, inst: &Instruction, op: SubgroupOp) -> Result<Values> {
        let mut ids = inst.operands;
        if op.has_scope {
            ensure!(
                self.literal(ids[0])? == Scope::Subgroup as u32,
                "its scope must be Subgroup"
            );
            ids = &ids[1..];
        }
        match op.operation {
            Operation::Elect => Ok(self.shader.b.emit(Op::WaveIsFirstLane, &[])),
            Operation::Vote(op) => {
                let flag = self.scalar(ids[0], Class::Bool)?;
                Ok(self.shader.b.emit(op, &[flag]))
            }
            Operation::Compare(op) => self.in_every_component(op, ids[0]),
            Operation::ReadFirst => {
                self.componentwise(ids, Class::Any, |b, [x]| b.op(Op::WaveReadFirst, &[x]))
            }
            Operation::ReadAt => {
                let lane = self.word(ids[1])?;
                self.read_lane(Op::WaveReadAt, ids, lane)
            }
            Operation::Shuffle(step) => {
                let operand = self.word(ids[1])?;
                let cluster = match ids.get(2) {
                    Some(&size) => Some(self.word(size)?),
                    None => None,
                };
                let lane = subgroup::moved_lane(&mut self.shader.b, step, operand, cluster);
                self.read_lane(Op::WaveReadAt, ids, lane)
            }
            Operation::QuadReadAt => {
                let lane = self.word(ids[1])?;
                let lane = self.shader.b.op_imm(Op::And, lane, 3);
                self.read_lane(Op::QuadReadAt, ids, lane)
            }
            Operation::QuadSwap => {
                let direction = match self.literal(ids[1])? {
                    0 => QuadDirection::X,
                    1 => QuadDirection::Y,
                    2 => QuadDirection::Diagonal,
                    _ => refuse!("its direction must be 0, 1 or 2"),
                };
                self.componentwise(ids, Class::Any, |b, [x]| {
                    b.op(Op::QuadSwap(direction), &[x])
                })
            }
            Operation::Combine(reduction, class) => self.combine_lanes(reduction, class, ids),
            Operation::HasOwnLane => {
                let mask = self.mask(ids[0])?;
                let own = self.shader.b.op(Op::WaveLaneIndex, &[]);
                Ok(Values::from_slice(&[subgroup::has_lane(
                    &mut self.shader.b,
                    &mask,
                    own,
                )]))
            }
            Operation::HasLane => {
                let mask = self.mask(ids[0])?;
                let lane = self.word(ids[1])?;
                Ok(Values::from_slice(&[subgroup::has_lane(
                    &mut self.shader.b,
                    &mask,
                    lane,
                )]))
            }
            Operation::CountBits => {
                let search = Search::Count(extent(group_operation(ids[0])?));
                self.search_ballot(inst, ids[1], search)
            }
            Operation::Find(search) => self.search_ballot(inst, ids[0], search),
        }
    }

    fn mask(&mut self, id: Id) -> Result<Values> {
        self.words(id, Class::Int, 4)
    }

    fn read_lane(&mut self, op: Op, ids: &[Id], lane: Value) -> Result<Values> {
        self.componentwise(ids, Class::Any, |b, [x]| b.op(op, &[x, lane]))
    }

    fn in_every_component(&mut self, op: Op, value: Id) -> Result<Values> {
        let components = self.numbers(value, Class::Any)?;
        let b = &mut self.shader.b;
        let mut results = b.emit(op, &components[..1]);
        for &component in &components[1..] {
            for (result, other) in results.iter_mut().zip(b.emit(op, &[component])) {
                *result = b.op(Op::And, &[*result, other]);
            }
        }
        Ok(results)
    }

    fn search_ballot(&mut self, inst: &Instruction, mask: Id, search: Search) -> Result<Values> {
        let mask = self.mask(mask)?;
        let ty = self.result_scalar(inst, Class::Int)?;
        let found = subgroup::search_ballot(&mut self.shader.b, &mask, search);
        Ok(Values::from_slice(&[resize(
            &mut self.shader.b,
            found,
            Number::Unsigned,
            ty,
        )]))
    }

    /// The operands are the operation, the value, and a cluster's size or a partition's mask.
    fn combine_lanes(&mut self, reduction: Reduction, class: Class, ids: &[Id]) -> Result<Values> {
        use GroupOperation::*;
        let operation = group_operation(ids[0])?;
        let values = self.numbers(ids[1], class)?;
        let group = match (operation, ids.get(2)) {
            (Reduce | InclusiveScan | ExclusiveScan, _) => Group::Wave,
            (_, None) => refuse!("{operation:?} needs one more operand"),
            (ClusteredReduce, Some(&size)) => Group::Clusters(self.literal(size)?),
            (
                PartitionedReduceEXT | PartitionedInclusiveScanEXT | PartitionedExclusiveScanEXT,
                Some(&mask),
            ) => Group::Partition(self.mask(mask)?),
        };
        let combination = Combination {
            reduction,
            extent: extent(operation),
            group,
        };
        Ok(combination.apply(&mut self.shader.b, &values))
    }
}
