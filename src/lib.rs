//! Compiles HLSL, SPIR-V, WGSL and GLSL to signed DXIL, with no C++ and no download.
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

// These macros panic when the reader of a pipe has left.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod batch;
pub mod build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiler;
mod depfile;
mod diagnostic;
mod files;
mod job;
mod language;
mod marks;
mod products;
mod protect;
pub mod reflection;
mod session;
#[cfg(feature = "simulate")]
pub mod simulate;
mod stack;
mod store;
mod validate;

pub use build::Build;
pub use compiler::{Compiler, Error, Inputs, Shader};
pub use diagnostic::{Diagnostic, Location, Note, Severity};
pub use files::FileSystem;
pub use job::{ArgumentError, Job};
pub use marks::{BranchKind, FunctionMarks, MarksError, read_branch_marks};
pub use stack::on_compiler_stack;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
