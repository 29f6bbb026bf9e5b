//! Indices and byte offsets that are partly known.

use midend::entity::Entity;
use midend::ir::{Builder, Op, Value};

/// `dynamic * scale + constant`, wrapping at 32 bits.
///
/// Keeping the terms apart shows which rows and components an access can touch, and lets the
/// addresses of neighbouring scalars share all but their last addition.
#[derive(Clone, Copy)]
pub struct Offset {
    /// Means nothing if `scale` is 0.
    dynamic: Value,
    scale: u32,
    pub constant: u32,
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn multiply(b: &mut Builder, value: Value, factor: u32) -> Value {
    if factor == 1 {
        value
    } else {
        b.op_imm(Op::Mul, value, factor.into())
    }
}

impl Offset {
    #[inline]
    pub fn zero() -> Self {
        Self::constant(0)
    }

    #[inline]
    pub fn constant(constant: u32) -> Self {
        Self {
            dynamic: Value::new(0),
            scale: 0,
            constant,
        }
    }

    /// `dynamic + constant`.
    #[inline]
    pub fn new(dynamic: Option<Value>, constant: u32) -> Self {
        match dynamic {
            Some(dynamic) => Self {
                dynamic,
                scale: 1,
                constant,
            },
            None => Self::constant(constant),
        }
    }

    /// An `I32`, which may be a constant.
    #[inline]
    pub fn of(b: &Builder, value: Value) -> Self {
        match b.dfg().as_bits(value) {
            Some(bits) => Self::constant(bits as u32),
            None => Self::new(Some(value), 0),
        }
    }

    /// The value that is known only at run time, which counts in steps of [`scale`](Self::scale).
    #[inline]
    pub fn dynamic(self) -> Option<Value> {
        (self.scale != 0).then_some(self.dynamic)
    }

    pub fn dynamic_mut(&mut self) -> Option<&mut Value> {
        (self.scale != 0).then_some(&mut self.dynamic)
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.scale == 0
    }

    /// 0 for a constant.
    pub fn scale(self) -> u32 {
        self.scale
    }

    #[inline]
    pub fn plus(self, constant: u32) -> Self {
        Self {
            constant: self.constant.wrapping_add(constant),
            ..self
        }
    }

    #[inline]
    pub fn times(self, factor: u32) -> Self {
        Self {
            dynamic: self.dynamic,
            scale: self.scale.wrapping_mul(factor),
            constant: self.constant.wrapping_mul(factor),
        }
    }

    /// Rounds down. `divisor` must divide the scale.
    #[inline]
    pub fn divided_by(self, divisor: u32) -> Self {
        debug_assert!(self.scale.is_multiple_of(divisor));
        Self {
            dynamic: self.dynamic,
            scale: self.scale / divisor,
            constant: self.constant / divisor,
        }
    }

    #[inline]
    pub fn add(self, b: &mut Builder, other: Self) -> Self {
        if other.is_constant() {
            return self.plus(other.constant);
        }
        if self.is_constant() {
            return other.plus(self.constant);
        }
        let scale = gcd(self.scale, other.scale);
        let left = multiply(b, self.dynamic, self.scale / scale);
        let right = multiply(b, other.dynamic, other.scale / scale);
        Self {
            dynamic: b.op(Op::Add, &[left, right]),
            scale,
            constant: self.constant.wrapping_add(other.constant),
        }
    }

    /// The same offset, multiplied out here as far as leaves it counting in `unit`s.
    #[inline]
    pub fn multiplied_out(self, b: &mut Builder, unit: u32) -> Self {
        if self.is_constant() || !self.scale.is_multiple_of(unit) {
            return self;
        }
        let dynamic = multiply(b, self.dynamic, self.scale / unit);
        Self {
            dynamic,
            scale: unit,
            constant: self.constant,
        }
    }

    #[inline]
    pub fn value(self, b: &mut Builder) -> Value {
        if self.is_constant() {
            return b.i32(self.constant);
        }
        let scaled = multiply(b, self.dynamic, self.scale);
        if self.constant == 0 {
            scaled
        } else {
            b.op_imm(Op::Add, scaled, self.constant.into())
        }
    }
}

/// Where a run-time index is multiplied by its strides.
#[derive(Clone, Copy, PartialEq)]
pub enum Multiplying {
    /// At each subscript, as in DXC. The place may then be used in a loop at no cost.
    AtSubscripts,
    /// Once, at the access. That keeps every stride known, as layouts that are spelt out need.
    AtAccesses,
}

impl Multiplying {
    /// `index * stride`. If the product is made here, it is left counting in `unit`s.
    #[inline]
    pub fn times(self, b: &mut Builder, index: Offset, stride: u32, unit: u32) -> Offset {
        match self {
            Self::AtSubscripts => index.times(stride).multiplied_out(b, unit),
            Self::AtAccesses => index.times(stride),
        }
    }
}
