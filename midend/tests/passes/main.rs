//! The passes and the folder, on trees that are written as text and judged by the interpreter.

mod cases;
mod folder;
mod judge;
mod locals;
mod ops;
mod random;
mod target;
mod text;
