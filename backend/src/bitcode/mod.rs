//! LLVM 3.7 modules, and their binary and text forms. Nothing here knows of shaders.
//!
//! One model serves the compiler, the reader and the printer. The compiler interns types, constants
//! and metadata as it asks for them, operands before their users, so the order of creation is
//! already a valid order of output.
#![allow(missing_docs)]

mod attribute;
mod code;
pub mod debug;
mod function;
mod interner;
mod module;
mod numbering;
mod operator;
mod query;
mod read;
mod stream;
mod text;
mod write;

pub use attribute::*;
pub use function::*;
pub use module::*;
pub use operator::*;
pub use read::{MAX_DEPTH, ReadError, read, read_declarations};
pub use text::print;
pub use write::write;

/// What bitcode starts with.
pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";

fn sign_extend(bits: u64, width: u32) -> i64 {
    let spare = 64u32.saturating_sub(width);
    (bits << spare) as i64 >> spare
}
