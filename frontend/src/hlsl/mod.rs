//! HLSL: preprocess, parse, check, then lower what the entry points reach.
#![allow(dead_code, unused_imports)]

mod intrinsics;
mod symbol;
mod token;
mod tree;
mod types;
