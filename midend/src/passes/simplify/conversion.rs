//! Rules for conversions to floats that are not `precise`. They keep every number, but perhaps not
//! a NaN's bits or the flushing of a denormal.

use super::Rules;
use crate::ir::Op::*;
use crate::ir::{Op, Type, Value};

impl Rules<'_> {
    pub(super) fn conversion(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        let (inner, [x, y, _]) = self.view(a)?;
        let maker = |value| self.view(value).map(|(op, _)| op);
        Some(match (op, inner) {
            (F16BitsToF32, And) if self.bits(y).is_some_and(|mask| mask as u16 == u16::MAX) => {
                self.new.op(F16BitsToF32, &[x])
            }
            (FExt, FTrunc) if ty == Type::F32 && maker(x) == Some(F16BitsToF32) => x,
            (UToF, FToU)
                if let Some((UToF, [whole, ..])) = self.view(x)
                    && (self.new.ty(whole), self.new.ty(x)) == (self.new.ty(a), ty)
                    && ty != Type::F16 =>
            {
                x
            }
            // A float has more than twice a half's digits, so rounding twice is rounding once.
            (FTrunc, FAdd | FSub | FMul) if ty == Type::F16 && self.sole(a).is_some() => {
                let half = |value| match self.view(value) {
                    Some((FExt, [half, ..])) if self.new.ty(half) == ty => Some(half),
                    _ => None,
                };
                let halves = [half(x)?, half(y)?];
                self.op(inner, &halves)
            }
            _ => return None,
        })
    }
}
