//! Bits, reinterpretation and packed data.

use midend::ir::{Op, Type};
use midend::math;

use super::{by_number, each_op, rows};
use crate::hlsl::intrinsics::Lower::{self, TwoOutputs, Whole};
use crate::hlsl::intrinsics::code::{self, PackMode, UnpackMode};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{Param, ParamShape, PerComponent, Rule};
use crate::hlsl::types::Scalar;

const WORDS: Param = sized(Uint, ParamShape::GenericVector);
const SIGNED_BYTES: Param = scalar(Scalar::PackedInt8);
const UNSIGNED_BYTES: Param = scalar(Scalar::PackedUint8);

const BITCAST: Lower = Lower::PerComponent(PerComponent::Bitcast);

rows! {
    "countbits" Pure: Integer(T) -> each(Uint) => each_op(Op::CountBits);
    "firstbitlow" Pure: Integer(T) -> each(Uint) => each_op(Op::FirstBitLow);
    "firstbithigh" Pure: Integer(T) -> each(Uint)
        => by_number(|b, number, x| math::highest_bit(b, number, x[0]));
    "reversebits" Pure: Integer(T) -> T => each_op(Op::ReverseBits);

    // Reinterpretation.
    "asfloat" Pure: Exact32(T) -> each(Float) => BITCAST;
    "asint" Pure: Exact32(T) -> each(Int) => BITCAST;
    "asuint" Pure: Exact32(T) -> each(Uint) => BITCAST;
    "asuint" Pure: (each(Double), out(each(Uint)), out(each(Uint))) -> VOID
        => TwoOutputs(code::split_double);
    "asdouble" Pure: (each(Uint), each(Uint)) -> each(Double) => each_op(Op::MakeDouble);
    "asfloat16" Pure: Exact16(T) -> each(Float16) => BITCAST;
    "asint16" Pure: Exact16(T) -> each(Int16) => BITCAST;
    "asuint16" Pure: Exact16(T) -> each(Uint16) => BITCAST;
    "f16tof32" Pure: (each(Uint)) -> each(Float) => each_op(Op::F16BitsToF32);
    "f32tof16" Pure: (each(Float)) -> each(Uint) => each_op(Op::F32ToF16Bits);

    // Packed bytes and words.
    "D3DCOLORtoUBYTE4" Pure: (FLOAT4) -> vector(Int, 4) => Whole(code::color_to_bytes);
    "msad4" Pure: (UINT, UINT2, UINT4) -> UINT4 => Whole(code::msad4);
    "AddUint64" Pure: (WORDS, WORDS) -> WORDS => Whole(code::add_word_pairs), rule(Rule::WordPairs);
    "dot4add_u8packed" Pure: (UINT, UINT, UINT) -> UINT
        => Whole(|b, x| code::dot_add(b, Op::Dot4AddU8, x)), since(4);
    "dot4add_i8packed" Pure: (UINT, UINT, INT) -> INT
        => Whole(|b, x| code::dot_add(b, Op::Dot4AddI8, x)), since(4);
    "dot2add" Pure: (vector(Float16, 2), vector(Float16, 2), FLOAT) -> FLOAT
        => Whole(|b, x| code::dot_add(b, Op::Dot2AddHalf, x)), since(4), rule(Rule::Native16Bit);
    "unpack_s8s16" Pure: (SIGNED_BYTES) -> vector(Int16, 4)
        => Whole(|b, x| code::unpack(b, UnpackMode::Signed, Type::I16, x)), since(6);
    "unpack_u8u16" Pure: (UNSIGNED_BYTES) -> vector(Uint16, 4)
        => Whole(|b, x| code::unpack(b, UnpackMode::Unsigned, Type::I16, x)), since(6);
    "unpack_s8s32" Pure: (SIGNED_BYTES) -> vector(Int, 4)
        => Whole(|b, x| code::unpack(b, UnpackMode::Signed, Type::I32, x)), since(6);
    "unpack_u8u32" Pure: (UNSIGNED_BYTES) -> vector(Uint, 4)
        => Whole(|b, x| code::unpack(b, UnpackMode::Unsigned, Type::I32, x)), since(6);
    "pack_s8" Pure: Integer16Or32(T4) -> SIGNED_BYTES
        => Whole(|b, x| code::pack(b, PackMode::Truncate, x)), since(6);
    "pack_u8" Pure: Integer16Or32(T4) -> UNSIGNED_BYTES
        => Whole(|b, x| code::pack(b, PackMode::Truncate, x)), since(6);
    "pack_clamp_s8" Pure: ExactSigned16Or32(T4) -> SIGNED_BYTES
        => Whole(|b, x| code::pack(b, PackMode::ClampSigned, x)), since(6);
    "pack_clamp_u8" Pure: ExactSigned16Or32(T4) -> UNSIGNED_BYTES
        => Whole(|b, x| code::pack(b, PackMode::ClampUnsigned, x)), since(6);
}
