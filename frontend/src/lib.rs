//! Source languages, each lowered to the IR of [`midend`].

#[macro_use]
mod error;

mod budget;
pub mod hlsl;
pub mod llvm;
mod memory;
mod report;
pub mod root_signature;
pub mod spirv;

pub use self::report::Report;
