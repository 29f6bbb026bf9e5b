//! Wave and quad ops.
//!
//! Only one vendor's extension partitions a wave, so those ops are loops that take a group of lanes
//! in each iteration. All lanes stay in such a loop to its end, so it cannot split them.

use midend::ir::{Inst, InstData, Op, Operand, QuadDirection, Reduction, Type, Value};
use rspirv::spirv::{Capability, GroupOperation, LoopControl, Op as Spv, Scope};

use super::Code;
use crate::spirv::writer::{Id, Scalar, UINT, Words};

fn capability(op: Spv) -> Capability {
    match op {
        Spv::GroupNonUniformElect => Capability::GroupNonUniform,
        Spv::GroupNonUniformAll | Spv::GroupNonUniformAny | Spv::GroupNonUniformAllEqual => {
            Capability::GroupNonUniformVote
        }
        Spv::GroupNonUniformBallot
        | Spv::GroupNonUniformBallotBitCount
        | Spv::GroupNonUniformBallotFindLSB
        | Spv::GroupNonUniformBroadcastFirst => Capability::GroupNonUniformBallot,
        Spv::GroupNonUniformShuffle => Capability::GroupNonUniformShuffle,
        Spv::GroupNonUniformQuadBroadcast | Spv::GroupNonUniformQuadSwap => {
            Capability::GroupNonUniformQuad
        }
        _ => Capability::GroupNonUniformArithmetic,
    }
}

fn instruction(reduction: Reduction, ty: Type) -> Spv {
    use Spv::*;
    let pick = |float, int| if ty.is_float() { float } else { int };
    match reduction {
        Reduction::Sum => pick(GroupNonUniformFAdd, GroupNonUniformIAdd),
        Reduction::Product => pick(GroupNonUniformFMul, GroupNonUniformIMul),
        Reduction::Min => pick(GroupNonUniformFMin, GroupNonUniformSMin),
        Reduction::Max => pick(GroupNonUniformFMax, GroupNonUniformSMax),
        Reduction::UMin => GroupNonUniformUMin,
        Reduction::UMax => GroupNonUniformUMax,
        Reduction::And => GroupNonUniformBitwiseAnd,
        Reduction::Or => GroupNonUniformBitwiseOr,
        Reduction::Xor => GroupNonUniformBitwiseXor,
    }
}

impl Code<'_, '_> {
    pub(super) fn wave(&mut self, inst: Inst) {
        let InstData { op, ty, .. } = self.dfg[inst];
        let named = self.dfg.named(inst);
        let Some(value) = named.get(Operand::Value) else {
            let is_first = self.across(Spv::GroupNonUniformElect, Type::I1, &[]);
            return self.define(inst, is_first);
        };
        let value = self.id(value);
        let result = match op {
            Op::WaveAny => self.across(Spv::GroupNonUniformAny, Type::I1, &[value]),
            Op::WaveAll => self.across(Spv::GroupNonUniformAll, Type::I1, &[value]),
            Op::WaveAllEqual => self.across(Spv::GroupNonUniformAllEqual, Type::I1, &[value]),
            Op::WaveReadFirst => self.across(Spv::GroupNonUniformBroadcastFirst, ty, &[value]),
            Op::WaveReadAt => {
                let lane = self.id(named[Operand::Lane]);
                self.across(Spv::GroupNonUniformShuffle, ty, &[value, lane])
            }
            Op::WaveBallot => {
                let lanes = self.ballot(value);
                return self.define_components(inst, lanes, UINT, 4);
            }
            Op::WaveCountBits => {
                let lanes = self.ballot(value);
                self.count_lanes(GroupOperation::Reduce, lanes)
            }
            Op::WavePrefixCountBits => {
                let lanes = self.ballot(value);
                self.count_lanes(GroupOperation::ExclusiveScan, lanes)
            }
            Op::WaveMultiPrefixCountBits => {
                let lanes = self.lanes_among(value, named.all(Operand::Lanes));
                self.count_lanes(GroupOperation::ExclusiveScan, lanes)
            }
            Op::WaveReduce(reduction) => self.reduce(reduction, GroupOperation::Reduce, ty, value),
            Op::WavePrefix(reduction) => {
                self.reduce(reduction, GroupOperation::ExclusiveScan, ty, value)
            }
            Op::WaveMatch => {
                let lanes = self.matching_lanes(ty, value);
                return self.define_components(inst, lanes, UINT, 4);
            }
            Op::WaveMultiPrefix(reduction) => {
                self.multi_prefix(reduction, ty, value, named.all(Operand::Lanes))
            }
            Op::QuadReadAt => self.quad_read(ty, value, named[Operand::Lane]),
            Op::QuadSwap(direction) => self.quad_swap(direction, ty, value),
            Op::QuadAny => self.quad_vote(Spv::LogicalOr, value),
            Op::QuadAll => self.quad_vote(Spv::LogicalAnd, value),
            _ => self.unsupported(op),
        };
        self.define(inst, result);
    }

    fn across_as(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        self.w.require(capability(op));
        let mut all = Words::from_slice(&[self.w.uint(Scope::Subgroup as u32)]);
        all.extend_from_slice(operands);
        self.w.op(op, ty, &all)
    }

    /// An op across the wave whose result is a scalar.
    fn across(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Id {
        let ty = self.w.value_type(ty);
        self.across_as(op, ty, operands)
    }

    fn ballot(&mut self, condition: Id) -> Id {
        let ty = self.w.vector_type(UINT, 4);
        self.across_as(Spv::GroupNonUniformBallot, ty, &[condition])
    }

    fn count_lanes(&mut self, operation: GroupOperation, lanes: Id) -> Id {
        self.across(
            Spv::GroupNonUniformBallotBitCount,
            Type::I32,
            &[operation as u32, lanes],
        )
    }

    /// The active ones of `lanes` for which `condition` holds.
    fn lanes_among(&mut self, condition: Id, lanes: &[Value]) -> Id {
        let masks = [self.ballot(condition), self.vector(lanes)];
        let ty = self.w.vector_type(UINT, 4);
        self.w.op(Spv::BitwiseAnd, ty, &masks)
    }

    fn reduce(
        &mut self,
        reduction: Reduction,
        operation: GroupOperation,
        ty: Type,
        value: Id,
    ) -> Id {
        if ty == Type::I1 {
            let word = self.w.convert(value, Scalar::plain(ty), UINT, 1);
            let word = self.reduce(reduction, operation, Type::I32, word);
            return self.w.convert(word, UINT, Scalar::plain(ty), 1);
        }
        self.across(instruction(reduction, ty), ty, &[operation as u32, value])
    }

    fn matching_lanes(&mut self, ty: Type, value: Id) -> Id {
        let key = match ty.bits() {
            64 => Words::from_slice(&self.split_words(value)),
            _ => {
                let bits = self
                    .w
                    .convert(value, Scalar::plain(ty), Scalar::plain(ty.to_int()), 1);
                Words::from_slice(&[self.resize(bits, ty.to_int(), Type::I32, false)])
            }
        };
        self.for_each_group(&key, Type::I32, 4, Self::ballot)
    }

    fn multi_prefix(&mut self, reduction: Reduction, ty: Type, value: Id, lanes: &[Value]) -> Id {
        let identity = match reduction {
            Reduction::Product if ty.is_float() => self.w.float(ty, 1.0),
            Reduction::Product => self.w.int(ty, 1),
            Reduction::And => self.w.int(ty, u64::MAX),
            _ => self.w.int(ty, 0),
        };
        // Groups do not overlap, so the lowest lane of each stands for it.
        let always = self.w.int(Type::I1, 1);
        let group = self.lanes_among(always, lanes);
        let leader = self.across(Spv::GroupNonUniformBallotFindLSB, Type::I32, &[group]);
        self.for_each_group(&[leader], ty, 1, |code, is_member| {
            let own = code.w.select(ty, is_member, value, identity);
            code.reduce(reduction, GroupOperation::ExclusiveScan, ty, own)
        })
    }

    /// Has the whole wave run `body` once for each `key`, telling each lane whether that is its
    /// own. A lane keeps the `len` scalars of type `ty` from its own turn.
    fn for_each_group(
        &mut self,
        key: &[Id],
        ty: Type,
        len: usize,
        body: impl FnOnce(&mut Self, Id) -> Id,
    ) -> Id {
        let before = self.open_block();
        let [header, merge] = [self.w.new_id(), self.w.new_id()];
        let result_type = self.w.vector_type(Scalar::plain(ty), len);
        let nothing = self.w.constant_of(Spv::ConstantNull, result_type, &[]);
        let bool_type = self.w.value_type(Type::I1);
        let always = self.w.int(Type::I1, 1);
        self.end_block(Spv::Branch, &[header]);
        self.begin_block(header);
        let (waits, next_waits) = self.open_phi(bool_type, always, before, header);
        let (kept, next_kept) = self.open_phi(result_type, nothing, before, header);

        let waiting = self.ballot(waits);
        let leader = self.across(Spv::GroupNonUniformBallotFindLSB, Type::I32, &[waiting]);
        let mut is_member = waits;
        for &word in key {
            let leaders = self.across(Spv::GroupNonUniformShuffle, Type::I32, &[word, leader]);
            let is_equal = self.w.compute(Spv::IEqual, Type::I1, &[word, leaders]);
            is_member = self
                .w
                .compute(Spv::LogicalAnd, Type::I1, &[is_member, is_equal]);
        }
        let found = body(self, is_member);
        let chooser = self.w.vector(Type::I1, &[is_member; 4][..len]);
        let result = self.w.op(Spv::Select, result_type, &[chooser, found, kept]);
        let still_waits = self
            .w
            .compute(Spv::LogicalNotEqual, Type::I1, &[waits, is_member]);
        self.w.code.patch(next_waits, still_waits);
        self.w.code.patch(next_kept, result);

        let repeats = self.across(Spv::GroupNonUniformAny, Type::I1, &[still_waits]);
        self.w
            .act(Spv::LoopMerge, &[merge, header, LoopControl::NONE.bits()]);
        self.end_block(Spv::BranchConditional, &[repeats, header, merge]);
        self.begin_block(merge);
        result
    }

    /// SPIR-V's lane must be the same throughout the quad, and Direct3D's need not.
    fn quad_read(&mut self, ty: Type, value: Id, lane: Value) -> Id {
        let read = |code: &mut Self, lane: u32| {
            let lane = code.w.uint(lane % 4);
            code.across(Spv::GroupNonUniformQuadBroadcast, ty, &[value, lane])
        };
        if let Some(lane) = self.dfg.as_bits(lane) {
            return read(self, lane as u32);
        }
        let lane = self.id(lane);
        let mut chosen = read(self, 0);
        for other in 1..4 {
            let candidate = read(self, other);
            let is_meant = self.w.compare(Spv::IEqual, Type::I32, lane, other.into());
            chosen = self.w.select(ty, is_meant, candidate, chosen);
        }
        chosen
    }

    fn quad_swap(&mut self, direction: QuadDirection, ty: Type, value: Id) -> Id {
        let direction = self.w.uint(match direction {
            QuadDirection::X => 0,
            QuadDirection::Y => 1,
            QuadDirection::Diagonal => 2,
        });
        self.across(Spv::GroupNonUniformQuadSwap, ty, &[value, direction])
    }

    /// By two swaps, which need no extension.
    fn quad_vote(&mut self, combine: Spv, mut value: Id) -> Id {
        for direction in [QuadDirection::X, QuadDirection::Y] {
            let neighbour = self.quad_swap(direction, Type::I1, value);
            value = self.w.compute(combine, Type::I1, &[value, neighbour]);
        }
        value
    }
}
