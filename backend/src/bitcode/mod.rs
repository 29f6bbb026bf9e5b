//! LLVM 3.7 modules, and their binary and text forms. Nothing here knows of shaders.
//!
//! The model is write-only: types, constants and metadata are interned as they are asked for,
//! operands before their users, so the order of creation is already a valid order of output.

mod code;
mod function;
mod module;
mod numbering;
mod stream;
mod text;
mod write;

pub use function::*;
pub use module::*;
pub use text::print;
pub use write::write;

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
