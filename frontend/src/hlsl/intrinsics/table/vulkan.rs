//! What exists only when compiling for Vulkan. The functions are found through the namespace `vk`.

use midend::interface::Stage;
use midend::ir::Op;

use super::{objects, rows};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{IntrinsicOwner, Lower, Param, ParamType, Rule};
use crate::hlsl::types::ObjectKind::SubpassInput;
use crate::hlsl::types::Scalar;

const SUBPASS: IntrinsicOwner = objects!(SubpassInput {
    is_multisampled: false
});
const SUBPASS_SAMPLES: IntrinsicOwner = objects!(SubpassInput {
    is_multisampled: true
});

const UINT64: Param = scalar(Scalar::Uint64);
const CHOSEN: Param = param(ParamType::Chosen);
const ALIGNMENT: Param = opt(UINT);

rows! {
    "vk::RawBufferLoad" Memory: (UINT64, ALIGNMENT) -> CHOSEN
        => Lower::LoadAtAddress, rule(Rule::LoadsAnyType);
    "vk::RawBufferStore" Memory: (UINT64, CHOSEN, ALIGNMENT) -> VOID
        => Lower::StoreAtAddress, rule(Rule::StoresAnyType);
    "vk::ReadClock" Pipeline: (UINT) -> UINT64 => Lower::Op(Op::ReadClock);

    SUBPASS."SubpassLoad" Pipeline: () -> ELEMENT => Lower::LoadSubpass, only(&[Stage::Pixel]);
    SUBPASS_SAMPLES."SubpassLoad" Pipeline: (INT) -> ELEMENT
        => Lower::LoadSubpass, only(&[Stage::Pixel]);
}
