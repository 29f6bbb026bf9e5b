//! The intrinsics by which lanes cooperate: derivatives, waves, quads and barriers.

use midend::interface::Stage;
use midend::ir::Reduction::{And, Max, Min, Or, Product, Sum, UMax, UMin, Xor};
use midend::ir::{BarrierMode, Op, QuadDirection};
use midend::math;

use super::{QUAD_STAGES, each_op, each_op_by_number, rows, unary};
use crate::hlsl::intrinsics::Lower::{self, Whole};
use crate::hlsl::intrinsics::ParamType;
use crate::hlsl::intrinsics::code;
use crate::hlsl::intrinsics::signature::vocabulary::*;

const GROUPS: &[Stage] = &[
    Stage::Compute,
    Stage::Mesh,
    Stage::Amplification,
    Stage::Library,
];

const DEVICE_MEMORY: BarrierMode = BarrierMode::DEVICE_RESOURCES;
const GROUP_MEMORY: BarrierMode = BarrierMode::GROUP_SHARED;
const ALL_MEMORY: BarrierMode = DEVICE_MEMORY.union(GROUP_MEMORY);

rows! {
    "ddx" Derivative: Real(T) -> T => each_op(Op::DdxCoarse);
    "ddx_coarse" Derivative: Real(T) -> T => each_op(Op::DdxCoarse);
    "ddx_fine" Derivative: Real(T) -> T => each_op(Op::DdxFine);
    "ddy" Derivative: Real(T) -> T => each_op(Op::DdyCoarse);
    "ddy_coarse" Derivative: Real(T) -> T => each_op(Op::DdyCoarse);
    "ddy_fine" Derivative: Real(T) -> T => each_op(Op::DdyFine);
    "fwidth" Derivative: Real(T) -> T
        => unary(|b, x| math::fwidth(b, [Op::DdxCoarse, Op::DdyCoarse], x));

    // Waves.
    "WaveIsFirstLane" Wave: () -> BOOL => Lower::Op(Op::WaveIsFirstLane);
    "WaveGetLaneCount" Wave: () -> UINT => Lower::Op(Op::WaveLaneCount);
    "WaveGetLaneIndex" Wave: () -> UINT => Lower::Op(Op::WaveLaneIndex);
    "WaveActiveAllTrue" Wave: (BOOL) -> BOOL => Lower::Op(Op::WaveAll);
    "WaveActiveAnyTrue" Wave: (BOOL) -> BOOL => Lower::Op(Op::WaveAny);
    "WaveActiveAllEqual" Wave: Any(T) -> BOOLS => each_op(Op::WaveAllEqual);
    "WaveActiveBallot" Wave: (BOOL) -> UINT4 => Lower::Op(Op::WaveBallot);
    "WaveActiveCountBits" Wave: (BOOL) -> UINT => Lower::Op(Op::WaveCountBits);
    "WavePrefixCountBits" Wave: (BOOL) -> UINT => Lower::Op(Op::WavePrefixCountBits);
    "WaveReadLaneAt" Wave: Any(T, UINT) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveReadAt, x));
    "WaveReadLaneFirst" Wave: Any(T) -> T => each_op(Op::WaveReadFirst);
    "WaveActiveMax" Wave: Number(T) -> T
        => each_op_by_number(Op::WaveReduce(Max), Op::WaveReduce(Max), Op::WaveReduce(UMax));
    "WaveActiveMin" Wave: Number(T) -> T
        => each_op_by_number(Op::WaveReduce(Min), Op::WaveReduce(Min), Op::WaveReduce(UMin));
    "WaveActiveProduct" Wave: Number(T) -> T => each_op(Op::WaveReduce(Product));
    "WaveActiveSum" Wave: Number(T) -> T => each_op(Op::WaveReduce(Sum));
    "WaveActiveBitAnd" Wave: ExactUnsigned(T) -> T => each_op(Op::WaveReduce(And));
    "WaveActiveBitOr" Wave: ExactUnsigned(T) -> T => each_op(Op::WaveReduce(Or));
    "WaveActiveBitXor" Wave: ExactUnsigned(T) -> T => each_op(Op::WaveReduce(Xor));
    "WavePrefixProduct" Wave: Number(T) -> T => each_op(Op::WavePrefix(Product));
    "WavePrefixSum" Wave: Number(T) -> T => each_op(Op::WavePrefix(Sum));
    "WaveMatch" Wave: Number(T) -> UINT4 => Whole(code::wave_match), since(5);
    "WaveMultiPrefixBitAnd" Wave: Integer(T, UINT4) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveMultiPrefix(And), x)), since(5);
    "WaveMultiPrefixBitOr" Wave: Integer(T, UINT4) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveMultiPrefix(Or), x)), since(5);
    "WaveMultiPrefixBitXor" Wave: Integer(T, UINT4) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveMultiPrefix(Xor), x)), since(5);
    "WaveMultiPrefixProduct" Wave: Number(T, UINT4) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveMultiPrefix(Product), x)), since(5);
    "WaveMultiPrefixSum" Wave: Number(T, UINT4) -> T
        => Whole(|b, x| code::each_of_first(b, Op::WaveMultiPrefix(Sum), x)), since(5);
    "WaveMultiPrefixCountBits" Wave: (BOOL, UINT4) -> UINT
        => Lower::Op(Op::WaveMultiPrefixCountBits), since(5);

    // Quads. The back end emulates the votes before model 6.7.
    "QuadAll" Wave: (BOOL) -> BOOL => Lower::Op(Op::QuadAll), only(QUAD_STAGES);
    "QuadAny" Wave: (BOOL) -> BOOL => Lower::Op(Op::QuadAny), only(QUAD_STAGES);
    "QuadReadAcrossX" Wave: Number(T) -> T
        => each_op(Op::QuadSwap(QuadDirection::X)), only(QUAD_STAGES);
    "QuadReadAcrossY" Wave: Number(T) -> T
        => each_op(Op::QuadSwap(QuadDirection::Y)), only(QUAD_STAGES);
    "QuadReadAcrossDiagonal" Wave: Number(T) -> T
        => each_op(Op::QuadSwap(QuadDirection::Diagonal)), only(QUAD_STAGES);
    "QuadReadLaneAt" Wave: Number(T, UINT) -> T
        => Whole(|b, x| code::each_of_first(b, Op::QuadReadAt, x)), only(QUAD_STAGES);

    // Barriers.
    "AllMemoryBarrier" Memory: () -> VOID
        => Whole(|b, _| code::fence(b, ALL_MEMORY)), only(GROUPS);
    "AllMemoryBarrierWithGroupSync" Memory: () -> VOID
        => Whole(|b, _| code::barrier(b, ALL_MEMORY)), only(GROUPS);
    "DeviceMemoryBarrier" Memory: () -> VOID => Whole(|b, _| code::fence(b, DEVICE_MEMORY));
    "DeviceMemoryBarrierWithGroupSync" Memory: () -> VOID
        => Whole(|b, _| code::barrier(b, DEVICE_MEMORY)), only(GROUPS);
    "GroupMemoryBarrier" Memory: () -> VOID
        => Whole(|b, _| code::fence(b, GROUP_MEMORY)), only(GROUPS);
    "GroupMemoryBarrierWithGroupSync" Memory: () -> VOID
        => Whole(|b, _| code::barrier(b, GROUP_MEMORY)), only(GROUPS);
    "Barrier" Memory: (UINT, UINT) -> VOID => Lower::Barrier(Op::BarrierByType), since(8);
    "Barrier" Memory: (param(ParamType::WritableResource), UINT) -> VOID
        => Lower::Barrier(Op::BarrierByHandle), since(8);
}
