//! The IR that every front end lowers to and every back end reads, and the passes between them.

#![deny(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

pub mod analysis;
pub mod debug;
pub mod diagnostic;
pub mod entity;
pub mod interface;
pub mod interpret;
pub mod ir;
pub mod math;
pub mod passes;
pub mod pipeline;
pub mod reduce;
pub mod source;
pub mod target;
pub mod verify;
