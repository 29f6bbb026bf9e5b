//! Subgroup and quad operations.

use midend::ir::{Op, QuadDirection, Reduction, Value, Values};
use naga::{BallotFindBitOrder, CollectiveOperation, Direction, GatherMode, SubgroupOperation};

use super::{Expr, Lowering};
use crate::error::Result;
use crate::vulkan::functions::subgroup::{self, Combination, Extent, Group, Search};

impl Lowering<'_> {
    pub(super) fn ballot(&mut self, predicate: Option<Expr>) -> Result<Values> {
        let predicate = match predicate {
            Some(predicate) => self.scalar(predicate)?,
            None => self.shader.b.bool(true),
        };
        Ok(self.shader.b.emit(Op::WaveBallot, &[predicate]))
    }

    pub(super) fn find_in_ballot(
        &mut self,
        order: BallotFindBitOrder,
        mask: Expr,
    ) -> Result<Value> {
        let search = match order {
            BallotFindBitOrder::Lsb => Search::Lowest,
            BallotFindBitOrder::Msb => Search::Highest,
        };
        let mask = self.value(mask)?;
        Ok(subgroup::search_ballot(&mut self.shader.b, &mask, search))
    }

    pub(super) fn read_lane(&mut self, mode: GatherMode, operand: Expr) -> Result<Values> {
        let (op, lane) = match mode {
            GatherMode::BroadcastFirst => (Op::WaveReadFirst, None),
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => {
                (Op::WaveReadAt, Some(self.word(lane)?))
            }
            GatherMode::ShuffleDown(delta) => {
                (Op::WaveReadAt, Some(self.moved_lane(Op::Add, delta)?))
            }
            GatherMode::ShuffleUp(delta) => {
                (Op::WaveReadAt, Some(self.moved_lane(Op::Sub, delta)?))
            }
            GatherMode::ShuffleXor(mask) => (Op::WaveReadAt, Some(self.moved_lane(Op::Xor, mask)?)),
            GatherMode::QuadBroadcast(lane) => {
                let lane = self.word(lane)?;
                (Op::QuadReadAt, Some(self.shader.b.op_imm(Op::And, lane, 3)))
            }
            GatherMode::QuadSwap(Direction::X) => (Op::QuadSwap(QuadDirection::X), None),
            GatherMode::QuadSwap(Direction::Y) => (Op::QuadSwap(QuadDirection::Y), None),
            GatherMode::QuadSwap(Direction::Diagonal) => {
                (Op::QuadSwap(QuadDirection::Diagonal), None)
            }
        };
        let mut leaves = self.value(operand)?;
        for leaf in &mut leaves {
            *leaf = match lane {
                Some(lane) => self.shader.b.op(op, &[*leaf, lane]),
                None => self.shader.b.op(op, &[*leaf]),
            };
        }
        Ok(leaves)
    }

    fn moved_lane(&mut self, step: Op, operand: Expr) -> Result<Value> {
        let operand = self.word(operand)?;
        Ok(subgroup::moved_lane(
            &mut self.shader.b,
            step,
            operand,
            None,
        ))
    }

    pub(super) fn combine_lanes(
        &mut self,
        op: SubgroupOperation,
        collective: CollectiveOperation,
        operand: Expr,
    ) -> Result<Values> {
        let number = self.scalar_of(operand).number;
        let leaves = self.value(operand)?;
        let b = &mut self.shader.b;
        let reduction = match op {
            SubgroupOperation::All => return Ok(b.emit(Op::WaveAll, &leaves)),
            SubgroupOperation::Any => return Ok(b.emit(Op::WaveAny, &leaves)),
            SubgroupOperation::Add => Reduction::Sum,
            SubgroupOperation::Mul => Reduction::Product,
            SubgroupOperation::Min => number.pick(Reduction::Min, Reduction::Min, Reduction::UMin),
            SubgroupOperation::Max => number.pick(Reduction::Max, Reduction::Max, Reduction::UMax),
            SubgroupOperation::And => Reduction::And,
            SubgroupOperation::Or => Reduction::Or,
            SubgroupOperation::Xor => Reduction::Xor,
        };
        let extent = match collective {
            CollectiveOperation::Reduce => Extent::All,
            CollectiveOperation::InclusiveScan => Extent::UpToSelf,
            CollectiveOperation::ExclusiveScan => Extent::BelowSelf,
        };
        let combination = Combination {
            reduction,
            extent,
            group: Group::Wave,
        };
        Ok(combination.apply(b, &leaves))
    }
}
