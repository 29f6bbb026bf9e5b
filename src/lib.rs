//! Compiles HLSL, SPIR-V, WGSL and GLSL to signed DXIL, and HLSL to SPIR-V for Vulkan, with no C++
//! and no download.
//!
//! ```
//! use shaderc_rs::{Compiler, Job};
//!
//! let job = Job::new("shaders/CSMain.hlsl", ["-T", "cs_6_6"])?;
//! let shader = Compiler::new().compile(&job)?;
//! assert!(shader.container.starts_with(b"DXBC"));
//! assert!(shader.reflection().entry_points[0].threads.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// This crate is the driver. It gives `shaderc_core`, which compiles one request, what that does
// without: the disk, threads with large stacks, a clock and other programs.
// These macros panic when the reader of a pipe has left.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod batch;
pub mod build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiler;
mod depfile;
mod excerpt;
mod failure;
mod files;
mod glslang;
mod job;
mod ledger;
mod marks;
mod path_cache;
mod products;
mod protect;
pub mod reflection;
#[cfg(feature = "simulate")]
pub mod simulate;
mod stack;
mod stopwatch;
mod store;
mod target;
mod validate;

pub use build::Build;
pub use compiler::{Compiler, Error, Inputs, Shader};
pub use files::FileSystem;
pub use job::{ArgumentError, Job};
pub use marks::{BranchKind, FunctionMarks, MarksError, read_branch_marks};
pub use shaderc_core::diagnostic::{Diagnostic, Location, Note, Severity};
pub use stack::on_compiler_stack;
pub use target::Target;

/// The tests that `shaderc-conform` runs by default. Its own package cannot reach their folder.
#[cfg(feature = "suite")]
#[doc(hidden)]
pub static CONVERGENCE_SUITE: include_dir::Dir =
    include_dir::include_dir!("$CARGO_MANIFEST_DIR/shaders/convergence");

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

#[cfg(all(doctest, feature = "simulate"))]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "shaders have titles")]
#[doc = include_str!("../docs/running.md")]
struct RunningPage;
