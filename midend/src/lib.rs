//! The IR that every front end lowers to and every back end reads, and the passes between them.

pub mod diagnostic;
pub mod entity;
pub mod interface;
pub mod ir;
pub mod source;
