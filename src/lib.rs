//! A shader compiler in pure Rust.
