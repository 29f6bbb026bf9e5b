//! The methods of buffers, and the functions that go with any resource.

use midend::ir::Op;

use super::{objects, rows, unary};
use crate::hlsl::intrinsics::Lower::{self, Dimensions, LoadBytes, StoreBytes};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{Folding, IntrinsicOwner, Param, ParamType, Rule, Sizes, code};
use crate::hlsl::types::Access::{RasterizerOrdered, ReadWrite};
use crate::hlsl::types::ObjectKind::*;

const TYPED: IntrinsicOwner = objects!(Buffer(_));
const BYTES: IntrinsicOwner = objects!(ByteAddressBuffer(_));
pub const RW_BYTES: IntrinsicOwner = objects!(ByteAddressBuffer(ReadWrite | RasterizerOrdered));
const STRUCTURED: IntrinsicOwner = objects!(StructuredBuffer(_));
const RW_STRUCTURED: IntrinsicOwner = objects!(StructuredBuffer(ReadWrite | RasterizerOrdered));
const APPEND: IntrinsicOwner = objects!(AppendBuffer);
const CONSUME: IntrinsicOwner = objects!(ConsumeBuffer);
const STRIDED: IntrinsicOwner = objects!(StructuredBuffer(_) | AppendBuffer | ConsumeBuffer);

const CHOSEN: Param = param(ParamType::Chosen);

rows! {
    "NonUniformResourceIndex" Memory: Any(T) -> T => unary(code::non_uniform),
        folds(Folding::OnDemand);
    "CheckAccessFullyMapped" Memory: ExactUnsigned(T1) -> BOOL
        => Lower::Op(Op::CheckAccessFullyMapped);

    TYPED."Load" Memory: (INT, STATUS) -> ELEMENT => Lower::LoadTexel;
    TYPED."GetDimensions" Memory: Size(out(T1)) -> VOID => Dimensions(Sizes::Buffer);

    BYTES."Load" Memory: (UINT, STATUS) -> CHOSEN => LoadBytes, rule(Rule::LoadsAnyType);
    BYTES."Load2" Memory: (UINT, STATUS) -> UINT2 => LoadBytes;
    BYTES."Load3" Memory: (UINT, STATUS) -> UINT3 => LoadBytes;
    BYTES."Load4" Memory: (UINT, STATUS) -> UINT4 => LoadBytes;
    RW_BYTES."Store" Memory: (UINT, CHOSEN) -> VOID => StoreBytes, rule(Rule::StoresAnyType);
    RW_BYTES."Store2" Memory: (UINT, UINT2) -> VOID => StoreBytes;
    RW_BYTES."Store3" Memory: (UINT, UINT3) -> VOID => StoreBytes;
    RW_BYTES."Store4" Memory: (UINT, UINT4) -> VOID => StoreBytes;
    BYTES."GetDimensions" Memory: Size(out(T1)) -> VOID => Dimensions(Sizes::Buffer);

    STRUCTURED."Load" Memory: (INT, STATUS) -> ELEMENT
        => Lower::LoadElement, rule(Rule::LoadsElement);
    RW_STRUCTURED."IncrementCounter" Memory: () -> UINT => Lower::Count(1);
    RW_STRUCTURED."DecrementCounter" Memory: () -> UINT => Lower::Count(-1);
    APPEND."Append" Memory: (ELEMENT) -> VOID => Lower::AppendElement;
    CONSUME."Consume" Memory: () -> ELEMENT => Lower::ConsumeElement;
    STRIDED."GetDimensions" Memory: Size(out(T1), out(T1)) -> VOID => Dimensions(Sizes::Buffer);
}
