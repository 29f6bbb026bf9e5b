//! Atomic operations.

use midend::ir::AtomicOp;

use super::buffers::RW_BYTES;
use super::rows;
use crate::hlsl::intrinsics::Lower::{self, AtomicBytes};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{Atomic, Param, ParamType};
use crate::hlsl::types::Scalar;

const PLACE: Param = param(ParamType::Atomic);
const UINT64: Param = scalar(Scalar::Uint64);

const ADD: Atomic = update(AtomicOp::Add);
const AND: Atomic = update(AtomicOp::And);
const OR: Atomic = update(AtomicOp::Or);
const XOR: Atomic = update(AtomicOp::Xor);
const EXCHANGE: Atomic = update(AtomicOp::Exchange);
const MAX: Atomic = Atomic::Update {
    signed: AtomicOp::SMax,
    unsigned: AtomicOp::UMax,
};
const MIN: Atomic = Atomic::Update {
    signed: AtomicOp::SMin,
    unsigned: AtomicOp::UMin,
};
const COMPARE: Atomic = Atomic::CompareExchange;

const fn update(op: AtomicOp) -> Atomic {
    Atomic::Update {
        signed: op,
        unsigned: op,
    }
}

rows! {
    "InterlockedAdd" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(ADD);
    "InterlockedAnd" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(AND);
    "InterlockedOr" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(OR);
    "InterlockedXor" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(XOR);
    "InterlockedMax" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(MAX);
    "InterlockedMin" Memory: Integer(PLACE, T1, opt(out(T1))) -> VOID => Lower::Atomic(MIN);
    "InterlockedExchange" Memory: Number(PLACE, T1, out(T1)) -> VOID => Lower::Atomic(EXCHANGE);
    "InterlockedCompareStore" Memory: Integer(PLACE, T1, T1) -> VOID => Lower::Atomic(COMPARE);
    "InterlockedCompareExchange" Memory: Integer(PLACE, T1, T1, out(T1)) -> VOID
        => Lower::Atomic(COMPARE);
    "InterlockedCompareStoreFloatBitwise" Memory: Real(PLACE, T1, T1) -> VOID
        => Lower::Atomic(COMPARE);
    "InterlockedCompareExchangeFloatBitwise" Memory: Real(PLACE, T1, T1, out(T1)) -> VOID
        => Lower::Atomic(COMPARE);

    // The same at an offset in a byte-address buffer.
    RW_BYTES."InterlockedAdd" Memory: (UINT, UINT, opt(out(UINT))) -> VOID => AtomicBytes(ADD);
    RW_BYTES."InterlockedAnd" Memory: (UINT, UINT, opt(out(UINT))) -> VOID => AtomicBytes(AND);
    RW_BYTES."InterlockedOr" Memory: (UINT, UINT, opt(out(UINT))) -> VOID => AtomicBytes(OR);
    RW_BYTES."InterlockedXor" Memory: (UINT, UINT, opt(out(UINT))) -> VOID => AtomicBytes(XOR);
    RW_BYTES."InterlockedMax" Memory: Integer32(UINT, T1, opt(out(UINT))) -> VOID
        => AtomicBytes(MAX);
    RW_BYTES."InterlockedMin" Memory: Integer32(UINT, T1, opt(out(UINT))) -> VOID
        => AtomicBytes(MIN);
    RW_BYTES."InterlockedExchange" Memory: (UINT, UINT, out(UINT)) -> VOID => AtomicBytes(EXCHANGE);
    RW_BYTES."InterlockedCompareStore" Memory: (UINT, UINT, UINT) -> VOID => AtomicBytes(COMPARE);
    RW_BYTES."InterlockedCompareExchange" Memory: (UINT, UINT, UINT, out(UINT)) -> VOID
        => AtomicBytes(COMPARE);

    RW_BYTES."InterlockedAdd64" Memory: (UINT, UINT64, opt(out(UINT64))) -> VOID
        => AtomicBytes(ADD), since(6);
    RW_BYTES."InterlockedAnd64" Memory: (UINT, UINT64, opt(out(UINT64))) -> VOID
        => AtomicBytes(AND), since(6);
    RW_BYTES."InterlockedOr64" Memory: (UINT, UINT64, opt(out(UINT64))) -> VOID
        => AtomicBytes(OR), since(6);
    RW_BYTES."InterlockedXor64" Memory: (UINT, UINT64, opt(out(UINT64))) -> VOID
        => AtomicBytes(XOR), since(6);
    RW_BYTES."InterlockedMax64" Memory: Integer64(UINT, T1, opt(out(UINT64))) -> VOID
        => AtomicBytes(MAX), since(6);
    RW_BYTES."InterlockedMin64" Memory: Integer64(UINT, T1, opt(out(UINT64))) -> VOID
        => AtomicBytes(MIN), since(6);
    RW_BYTES."InterlockedExchange64" Memory: (UINT, UINT64, out(UINT64)) -> VOID
        => AtomicBytes(EXCHANGE), since(6);
    RW_BYTES."InterlockedCompareStore64" Memory: (UINT, UINT64, UINT64) -> VOID
        => AtomicBytes(COMPARE), since(6);
    RW_BYTES."InterlockedCompareExchange64" Memory: (UINT, UINT64, UINT64, out(UINT64)) -> VOID
        => AtomicBytes(COMPARE), since(6);

    RW_BYTES."InterlockedExchangeFloat" Memory: (UINT, FLOAT, out(FLOAT)) -> VOID
        => AtomicBytes(EXCHANGE);
    RW_BYTES."InterlockedCompareStoreFloatBitwise" Memory: (UINT, FLOAT, FLOAT) -> VOID
        => AtomicBytes(COMPARE);
    RW_BYTES."InterlockedCompareExchangeFloatBitwise" Memory:
        (UINT, FLOAT, FLOAT, out(FLOAT)) -> VOID
        => AtomicBytes(COMPARE);
}
