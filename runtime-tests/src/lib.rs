//! Everything that judges a shader compiler from outside: Microsoft's and Khronos's validators,
//! DXC's results and real drivers.
//!
//! The `shaderc-conform` program is built from this. `docs/conformance.md` describes its commands.

#![deny(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod print;

mod commands;
mod compiler;
mod corpus;
mod device;
mod differential;
pub mod disassembly;
mod dxc;
mod forms;
mod fuzz;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;
mod listing;
mod pool;
mod reflection;
mod report;
mod spirv;
mod suite;
mod target;
mod tools;
mod twin;
mod vkd3d;

pub use commands::Cli;
pub use compiler::{Job, Refusal};
pub use dxc::{Answers, Dxc, Route, reflect};
pub use spirv::validate as validate_module;

fn read_text(path: &std::path::Path) -> anyhow::Result<String> {
    use anyhow::Context;
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(testcase::decode(&bytes))
}
