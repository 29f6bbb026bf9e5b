//! The functions of SPIR-V and WGSL that the IR has no one op for, and that HLSL lacks or defines
//! otherwise. Those that all three languages share are in [`midend::math`].

pub mod bits;
pub mod float;
pub mod packed;
pub mod rounding;
pub mod subgroup;
