//! Output formats, each written from the flat form of the IR of [`midend`].

pub mod llvm_text;
