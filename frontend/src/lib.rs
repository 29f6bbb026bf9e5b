//! Source languages, each lowered to the IR of [`midend`].

pub mod hlsl;
pub mod llvm;
mod report;
pub mod root_signature;
pub mod spirv;

pub use self::report::Report;
