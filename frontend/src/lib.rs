//! Source languages, each lowered to the IR of [`midend`].

#![deny(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

#[macro_use]
mod error;
mod exports;

mod budget;
mod cache;
pub mod files;
pub mod hlsl;
pub mod llvm;
mod memory;
mod recent;
mod report;
pub mod root_signature;
pub mod spirv;
pub mod vulkan;
pub mod wgpu;
#[cfg(feature = "wgsl")]
pub mod wgsl;

pub use self::cache::{Cache, MAX_CACHED_TEXT, digest};
pub use self::recent::Recent;
pub use self::report::Report;
