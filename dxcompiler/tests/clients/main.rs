//! The built library, as its clients see it.

#![allow(unsafe_code)]

// The library's own declarations serve as a client here. hassle-rs and `../engine` bring theirs.
#[allow(dead_code)]
#[path = "../../src/api.rs"]
mod api;
#[allow(dead_code, unused_imports)]
#[path = "../../src/com/mod.rs"]
mod com;

mod client;
mod compiling;
mod containers;
mod hassle;
mod hosting;
mod misuse;
