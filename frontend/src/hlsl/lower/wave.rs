//! The intrinsics by which lanes cooperate: waves, quads and barriers.

use midend::diagnostic::{Diagnostic, Warning};
use midend::ir::{Op, QuadDirection, Reduction, Value, Values};
use midend::math::Number;

use super::Lowering;
use super::intrinsic::Operands;
use crate::hlsl::intrinsics::Intrinsic::{self, *};

/// The bits of DXIL's barrier mode.
const SYNC_GROUP: u32 = 1;
const FENCE_DEVICE: u32 = 2;
const FENCE_GROUP: u32 = 8;

fn barrier_mode(intrinsic: Intrinsic) -> Option<u32> {
    Some(match intrinsic {
        AllMemoryBarrier => FENCE_DEVICE | FENCE_GROUP,
        AllMemoryBarrierWithGroupSync => FENCE_DEVICE | FENCE_GROUP | SYNC_GROUP,
        DeviceMemoryBarrier => FENCE_DEVICE,
        DeviceMemoryBarrierWithGroupSync => FENCE_DEVICE | SYNC_GROUP,
        GroupMemoryBarrier => FENCE_GROUP,
        GroupMemoryBarrierWithGroupSync => FENCE_GROUP | SYNC_GROUP,
        _ => return None,
    })
}

/// The op for one component of the first argument. It takes the other arguments whole.
fn wave_op(intrinsic: Intrinsic, number: Number) -> Option<Op> {
    Some(match intrinsic {
        WaveIsFirstLane => Op::WaveIsFirstLane,
        IsHelperLane => Op::IsHelperLane,
        WaveGetLaneCount => Op::WaveLaneCount,
        WaveGetLaneIndex => Op::WaveLaneIndex,
        WaveActiveAllTrue => Op::WaveAll,
        WaveActiveAnyTrue => Op::WaveAny,
        WaveActiveAllEqual => Op::WaveAllEqual,
        WaveActiveBallot => Op::WaveBallot,
        WaveActiveCountBits => Op::WaveCountBits,
        WavePrefixCountBits => Op::WavePrefixCountBits,
        WaveReadLaneAt => Op::WaveReadAt,
        WaveReadLaneFirst => Op::WaveReadFirst,
        WaveActiveMax => {
            Op::WaveReduce(number.pick(Reduction::Max, Reduction::Max, Reduction::UMax))
        }
        WaveActiveMin => {
            Op::WaveReduce(number.pick(Reduction::Min, Reduction::Min, Reduction::UMin))
        }
        WaveActiveProduct => Op::WaveReduce(Reduction::Product),
        WaveActiveSum => Op::WaveReduce(Reduction::Sum),
        WaveActiveBitAnd => Op::WaveReduce(Reduction::And),
        WaveActiveBitOr => Op::WaveReduce(Reduction::Or),
        WaveActiveBitXor => Op::WaveReduce(Reduction::Xor),
        WavePrefixProduct => Op::WavePrefix(Reduction::Product),
        WavePrefixSum => Op::WavePrefix(Reduction::Sum),
        WaveMatch => Op::WaveMatch,
        WaveMultiPrefixBitAnd => Op::WaveMultiPrefix(Reduction::And),
        WaveMultiPrefixBitOr => Op::WaveMultiPrefix(Reduction::Or),
        WaveMultiPrefixBitXor => Op::WaveMultiPrefix(Reduction::Xor),
        WaveMultiPrefixProduct => Op::WaveMultiPrefix(Reduction::Product),
        WaveMultiPrefixSum => Op::WaveMultiPrefix(Reduction::Sum),
        WaveMultiPrefixCountBits => Op::WaveMultiPrefixCountBits,
        QuadAll => Op::QuadAll,
        QuadAny => Op::QuadAny,
        QuadReadAcrossX => Op::QuadSwap(QuadDirection::X),
        QuadReadAcrossY => Op::QuadSwap(QuadDirection::Y),
        QuadReadAcrossDiagonal => Op::QuadSwap(QuadDirection::Diagonal),
        QuadReadLaneAt => Op::QuadReadAt,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Reports a use of `Barrier` that can be compiled but that DXC refuses by default.
    fn judge_barrier(&mut self, args: &[Value]) {
        const GROUP_SCOPE: u64 = 2;
        const DEVICE_SCOPE: u64 = 4;
        const GROUP_SHARED_MEMORY: u64 = 2;
        let [memory, scope] = [args[0], args[1]].map(|arg| self.b.dfg().as_bits(arg));
        let (warning, message) = match memory.zip(scope) {
            _ if self.options.profile.model < 8 => {
                (Warning::Availability, "'Barrier' needs shader model 6.8")
            }
            Some((0, scope)) if scope & (GROUP_SCOPE | DEVICE_SCOPE) != 0 => (
                Warning::Barrier,
                "this barrier has a scope but no memory to order",
            ),
            Some((GROUP_SHARED_MEMORY, scope)) if scope & DEVICE_SCOPE != 0 => (
                Warning::Barrier,
                "DEVICE_SCOPE does not apply to groupshared memory",
            ),
            _ => return,
        };
        self.diagnostics
            .push(Diagnostic::warning(warning, self.b.span, message));
    }

    pub(super) fn wave_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Values> {
        if let Some(mode) = barrier_mode(intrinsic) {
            let op = if mode & SYNC_GROUP != 0 {
                Op::Barrier
            } else {
                Op::Fence
            };
            let mode = self.b.i32(mode);
            return Some(self.b.emit(op, &[mode]));
        }
        if intrinsic == Barrier {
            let op = if self.is_object(operands.ty(0)) {
                Op::BarrierByHandle
            } else {
                Op::BarrierByType
            };
            self.judge_barrier(operands.all());
            return Some(self.b.emit(op, operands.all()));
        }
        let op = wave_op(intrinsic, self.first_number(operands))?;
        let Some(components) = operands.get(0) else {
            return Some(self.b.emit(op, &[]));
        };
        let mut args = Values::from_slice(&operands.all()[components.len() - 1..]);
        let apply = |&component: &Value| {
            args[0] = component;
            self.b.emit(op, &args)
        };
        let mut results: Values = components.iter().flat_map(apply).collect();
        // Lanes match if they do in every component.
        while op == Op::WaveMatch && results.len() > 4 {
            let index = (results.len() - 1) % 4;
            let word = results.pop()?;
            results[index] = self.b.op(Op::And, &[results[index], word]);
        }
        Some(results)
    }
}
