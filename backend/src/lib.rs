//! Output formats, each written from the IR of [`midend`].

#![deny(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

/// Returns an error at `span` unless `condition` holds.
macro_rules! ensure {
    ($condition:expr, $span:expr, $($message:tt)*) => {
        if !$condition {
            refuse!($span, $($message)*);
        }
    };
}

/// Returns an error at `span`.
macro_rules! refuse {
    ($span:expr, $($message:tt)*) => {
        return Err(midend::diagnostic::Diagnostic::error($span, format!($($message)*)))
    };
}

pub mod bitcode;
pub mod container;
pub mod dxil;
mod listing;
pub mod llvm_text;
pub mod reflection;
pub mod spirv;

pub use listing::{DisassembleError, disassemble};

type Result<T = ()> = std::result::Result<T, midend::diagnostic::Diagnostic>;
