//! Source languages, each lowered to the IR of [`midend`].

pub mod hlsl;
pub mod llvm;
pub mod root_signature;
pub mod spirv;
