//! Rules for integers and booleans. All are exact, and none adds an instruction.

use super::Rules;
use crate::ir::Op::*;
use crate::ir::{IntPredicate, Op, Type, Value};

impl Rules<'_> {
    pub(super) fn integer(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match *args {
            [a, b] => {
                let (a, b) = self.ordered(op, a, b);
                let rewritten = match self.bits(b) {
                    Some(c) => self.with_constant(op, ty, a, c),
                    None if op.info().commutative => self
                        .of_two(op, ty, a, b)
                        .or_else(|| self.of_two(op, ty, b, a)),
                    None => self.of_two(op, ty, a, b),
                };
                match op {
                    Add | Mul if rewritten.is_none() => self.reassociate(op, a, b),
                    _ => rewritten,
                }
            }
            // A wide integer that is cut short and extended again never needs the narrow type.
            [a] if matches!(op, SExt | ZExt) => {
                let Some((Trunc, [wide, ..])) = self.sole(a) else {
                    return None;
                };
                let narrow = self.new.ty(a);
                if self.new.ty(wide) != ty || narrow != Type::I16 {
                    return None;
                }
                if op == ZExt {
                    return Some(self.op_imm(And, wide, narrow.mask()));
                }
                let cut = u64::from(ty.bits() - narrow.bits());
                let raised = self.op_imm(Shl, wide, cut);
                Some(self.op_imm(AShr, raised, cut))
            }
            [a, b, c] if matches!(op, SMad | UMad) => {
                let (a, b) = self.ordered(op, a, b);
                let is_trivial = matches!(self.bits(b), Some(0 | 1)) || self.bits(c) == Some(0);
                if !is_trivial && self.bits(a).is_none() {
                    return None;
                }
                let product = self.op(Mul, &[a, b]);
                Some(self.op(Add, &[product, c]))
            }
            _ => None,
        }
    }

    fn op_imm(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let constant = self.new.int(self.new.ty(a), bits);
        self.op(op, &[a, constant])
    }

    /// `x` and `c`, where `value` is `x * c`. Everything is that, if only with 1.
    fn scaled(&self, value: Value) -> (Value, u64) {
        match self.view(value) {
            Some((Mul, [x, c, _])) if let Some(c) = self.bits(c) => (x, c),
            Some((Shl, [x, c, _])) if let Some(c) = self.bits(c) => (x, 1 << c),
            _ => (value, 1),
        }
    }

    fn with_constant(&mut self, op: Op, ty: Type, a: Value, c: u64) -> Option<Value> {
        let (inner, [x, y, _]) = self.view(a)?;
        let is_sole = self.sole(a).is_some();
        let width = u64::from(ty.bits());
        let ones = ty.mask();
        if matches!(op, Shl | LShr | AShr) && c >= width {
            return None;
        }
        Some(match (op, inner, self.bits(y)) {
            (Shl, Shl, Some(d)) | (LShr, LShr, Some(d)) if c + d >= width => self.new.int(ty, 0),
            (Shl, Shl, Some(d)) | (LShr, LShr, Some(d)) | (AShr, AShr, Some(d)) => {
                self.op_imm(op, x, (c + d).min(width - 1))
            }
            (Shl, Mul, Some(d)) => self.op_imm(Mul, x, d << c),
            (Mul, Shl, Some(d)) => self.op_imm(Mul, x, c << d),
            (Shl, LShr | AShr, Some(d)) if c == d => self.op_imm(And, x, ones << c),
            (LShr, Shl, Some(d)) if c == d => self.op_imm(And, x, ones >> c),
            (Shl, And, Some(mask))
                if is_sole
                    && let Some((LShr, [whole, by, _])) = self.view(x)
                    && self.bits(by) == Some(c) =>
            {
                self.op_imm(And, whole, mask << c)
            }
            // A field that is moved elsewhere needs only one shift.
            (Shl, And, Some(mask))
                if is_sole
                    && let Some((LShr, [whole, by, _])) = self.sole(x)
                    && let Some(by) = self.bits(by).filter(|&by| by < width) =>
            {
                let moved = if by > c {
                    self.op_imm(LShr, whole, by - c)
                } else {
                    self.op_imm(Shl, whole, c - by)
                };
                self.op_imm(And, moved, (mask & ones >> by) << c)
            }
            (UDiv, UDiv, Some(d))
                if let Some(both) = c.checked_mul(d).filter(|&both| both <= ones && both > 0) =>
            {
                self.op_imm(UDiv, x, both)
            }
            // Constants move outwards, where they meet and where neighbouring addresses share the
            // rest.
            (Shl | Mul, Add, Some(d)) if is_sole => {
                let scaled = self.op_imm(op, x, c);
                self.op_imm(
                    Add,
                    scaled,
                    if op == Shl { d << c } else { d.wrapping_mul(c) },
                )
            }
            (Add, Sub, _) if let Some(d) = self.bits(x) => {
                let sum = self.new.int(ty, c.wrapping_add(d));
                self.op(Sub, &[sum, y])
            }
            (And, Shl, Some(d)) if (ones << d) & ones & !c == 0 => a,
            (And, Shl, Some(d)) if (ones << d) & c == 0 => self.new.int(ty, 0),
            (And, Or | Xor, Some(d)) if c & d == 0 => self.op_imm(And, x, c),
            (And, Add, Some(d)) if c.leading_zeros() + d.trailing_zeros() >= 64 => {
                self.op_imm(And, x, c)
            }
            (Xor, FCmp(predicate), _) if is_sole && c == 1 => {
                self.new.fcmp(predicate.negated(), x, y)
            }
            (ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), ..) => {
                match (inner, self.bits(y)) {
                    (Add, Some(d)) if is_sole => self.op_imm(op, x, c.wrapping_sub(d)),
                    (Xor, Some(d)) if is_sole => self.op_imm(op, x, c ^ d),
                    (Sub | Xor, _) if c == 0 => self.new.icmp(predicate, x, y),
                    (And, Some(mask))
                        if c == 0
                            && is_sole
                            && let Some((LShr, [whole, by, _])) = self.sole(x)
                            && let Some(by) = self.bits(by).filter(|&by| by < width) =>
                    {
                        let tested = self.op_imm(And, whole, mask << by);
                        self.op_imm(op, tested, 0)
                    }
                    (ZExt, _) if c <= self.new.ty(x).mask() => self.op_imm(op, x, c),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// `x == 0 && y == 0` as `(x | y) == 0`, and the like for signs and for `||`.
    pub(super) fn join_tests(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        use IntPredicate::*;
        let (test @ ICmp(predicate), [x, zero, _]) = self.sole(a)? else {
            return None;
        };
        let (same_test, [y, same_zero, _]) = self.sole(b)?;
        let joins = matches!((op, predicate), (And, Eq | Sge) | (Or, Ne | Slt));
        if !joins
            || (test, zero) != (same_test, same_zero)
            || self.bits(zero) != Some(0)
            || !self.new.ty(x).is_int()
        {
            return None;
        }
        let either = self.op(Or, &[x, y]);
        Some(self.op(test, &[either, zero]))
    }

    fn of_two(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        if ty == Type::I1
            && let Some(joined) = self.join_tests(op, a, b)
        {
            return Some(joined);
        }
        let is_zero = |value| self.bits(value) == Some(0);
        let (x, c) = self.scaled(a);
        let (y, d) = self.scaled(b);
        Some(match (op, self.view(a), self.view(b)) {
            (Add, _, Some((Sub, [zero, y, _]))) if is_zero(zero) => self.op(Sub, &[a, y]),
            (Sub, _, Some((Sub, [zero, y, _]))) if is_zero(zero) => self.op(Add, &[a, y]),
            (Add, Some((Sub, [x, y, _])), _) if y == b => x,
            (Sub, Some((Add, [x, y, _])), _) | (Xor, Some((Xor, [x, y, _])), _)
                if x == b || y == b =>
            {
                if x == b {
                    y
                } else {
                    x
                }
            }
            (Sub, _, Some((Sub, [x, y, _]))) if x == a => y,
            (And, Some((Or, [x, y, _])), _) | (Or, Some((And, [x, y, _])), _)
                if x == b || y == b =>
            {
                b
            }
            (And | Or, Some((inner, [x, y, _])), _) if inner == op && (x == b || y == b) => a,
            (Add | Sub, ..) if x == y && ty != Type::I1 => self.op_imm(
                Mul,
                x,
                if op == Add {
                    c.wrapping_add(d)
                } else {
                    c.wrapping_sub(d)
                },
            ),
            (
                And | Or | Xor | ICmp(IntPredicate::Eq | IntPredicate::Ne),
                Some((ZExt, [x, ..])),
                Some((ZExt, [y, ..])),
            ) if self.new.ty(x) == self.new.ty(y)
                && (self.sole(a).is_some() || self.sole(b).is_some()) =>
            {
                let narrow = self.op(op, &[x, y]);
                if matches!(op, ICmp(_)) {
                    narrow
                } else {
                    self.new.op_as(ZExt, ty, &[narrow])
                }
            }
            (Add | Sub | Or | And | Xor, ..)
                if let (Some((Shl, [x, by, _])), Some((Shl, [y, same, _]))) =
                    (self.sole(a), self.sole(b))
                    && by == same =>
            {
                let inner = self.op(op, &[x, y]);
                self.op(Shl, &[inner, by])
            }
            (Sub, ..)
                if let Some((Add, [x, c, _])) = self.sole(a)
                    && self.bits(c).is_some() =>
            {
                let difference = self.op(Sub, &[x, b]);
                self.op(Add, &[difference, c])
            }
            (Add | Sub, ..) => self.factor(op, Mul, a, b)?,
            (Or | Xor, ..) => self.factor(op, And, a, b)?,
            _ => return None,
        })
    }
}
