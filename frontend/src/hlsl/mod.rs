//! HLSL: preprocess, parse, check, then lower what the entry points reach.
#![allow(dead_code)]

mod symbol;
mod token;
