//! Microsoft's `dxcompiler` library, as `dxcapi.h` declares it, on this compiler.

#![allow(unsafe_code)]
#![allow(dead_code, unused_imports)]

mod com;
mod reflection;
mod shared;
mod stack;
