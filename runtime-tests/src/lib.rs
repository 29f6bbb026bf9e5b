//! Everything that judges a shader compiler from outside: Microsoft's validator, DXC's results and real drivers.
//!
//! The `shaderc-conform` program is built from this. `docs/conformance.md` describes its commands.

mod commands;
mod compiler;
mod device;
mod dxc;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;
mod pool;
mod report;
mod suite;
mod tools;

pub use commands::Cli;
pub use compiler::{Job, Refusal};
pub use dxc::Dxc;
