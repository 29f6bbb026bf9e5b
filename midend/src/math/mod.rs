//! Shading-language functions that the IR lacks, as scalar ops. Every front end expands them the
//! same way.
//!
//! Results equal DXC's, special cases included, though often in fewer ops. A vector is a slice of
//! its components, and a matrix lists its rows one after another.
//!
//! Constant operands take no other way: the builder folds the same ops that a device would run.

mod geometry;
mod scalar;

pub use geometry::*;
pub use scalar::*;

use crate::ir::{Builder, Op, Value};

/// Which of an operation's three forms applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Number {
    Float,
    Signed,
    Unsigned,
}

impl Number {
    /// The one of three things that suits this kind of number.
    pub fn pick<T>(self, float: T, signed: T, unsigned: T) -> T {
        match self {
            Number::Float => float,
            Number::Signed => signed,
            Number::Unsigned => unsigned,
        }
    }
}

/// `value` as a constant of the floating-point type of `like`.
fn float_like(b: &mut Builder, like: Value, value: f64) -> Value {
    b.float(b.ty(like), value)
}

/// `x * factor`.
pub fn scale(b: &mut Builder, x: Value, factor: f64) -> Value {
    let factor = float_like(b, x, factor);
    b.op(Op::FMul, &[x, factor])
}
