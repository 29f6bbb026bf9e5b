//! Rules for floats that are not `precise`. Like DXC's, they may change rounding and the sign of a
//! zero, and they assume that arithmetic meets no NaN or infinity.

use super::Rules;
use crate::ir::Op::*;
use crate::ir::{Const, Op, Type, Value};

/// How many ops back the range of a value is looked for.
const MAX_STEPS: u32 = 3;

impl Rules<'_> {
    #[inline(always)]
    fn number(&self, value: Value) -> Option<f64> {
        self.new.as_const(value).map(Const::to_f64)
    }

    /// `x`, if `value` is `-x`.
    #[inline(always)]
    fn negated(&self, value: Value) -> Option<Value> {
        match self.view(value)? {
            (FSub, [zero, x, _]) if self.number(zero) == Some(0.0) => Some(x),
            _ => None,
        }
    }

    /// Likewise, if nothing else uses `value`.
    #[inline(always)]
    fn solely_negated(&self, value: Value) -> Option<Value> {
        self.negated(value).filter(|_| !self.shared.contains(value))
    }

    /// `x`, `sign` and `e`, if `value` is `sign * x + e` and nothing else uses it.
    fn offset(&self, value: Value) -> Option<(Value, f64, f64)> {
        match self.sole(value)? {
            (FAdd, [x, e, _]) => Some((x, 1.0, self.number(e)?)),
            (FSub, [e, x, _]) => Some((x, -1.0, self.number(e)?)),
            _ => None,
        }
    }

    fn with_number(&mut self, op: Op, a: Value, number: f64) -> Value {
        let constant = self.new.float(self.new.ty(a), number);
        self.op(op, &[a, constant])
    }

    fn negate(&mut self, a: Value) -> Value {
        let zero = self.new.float(self.new.ty(a), -0.0);
        self.op(FSub, &[zero, a])
    }

    pub(super) fn float(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if self.new.dfg().are_constants(args) {
            return None;
        }
        match *args {
            [a] => self.unary(op, a),
            [a, b] if matches!(op, FAdd | FSub | FMul | FDiv) => {
                let (a, b) = self.ordered(op, a, b);
                // But for constants and `x - x`, each rule looks for something behind an operand.
                let is_opaque = |value| match self.new.dfg().view(value) {
                    Some((inner, _)) => !matches!(
                        inner,
                        FAdd | FSub | FMul | FDiv | FMad | Sqrt | Select | UToF
                    ),
                    None => !self.new.dfg().is_constant(value),
                };
                if a != b && is_opaque(a) && is_opaque(b) {
                    return None;
                }
                let rewritten = match self.number(b) {
                    Some(c) => self.by_number(op, ty, a, c),
                    None if op.info().commutative => self
                        .binary(op, ty, a, b)
                        .or_else(|| self.binary(op, ty, b, a)),
                    None => self.binary(op, ty, a, b),
                };
                rewritten.or_else(|| self.regroup(op, ty, a, b))
            }
            [a, b] if matches!(op, FMin | FMax) => {
                let (a, b) = self.ordered(op, a, b);
                if op == FMax && self.number(b) == Some(0.0) && self.is_in_unit_range(a, MAX_STEPS)
                {
                    return Some(a);
                }
                let (FMax, [x, low, _]) = self.view(a)? else {
                    return None;
                };
                let clamps_to_unit =
                    op == FMin && self.number(low) == Some(0.0) && self.number(b) == Some(1.0);
                clamps_to_unit.then(|| self.op(Saturate, &[x]))
            }
            [a, b, c] if op == FMad => {
                let (a, b) = self.ordered(op, a, b);
                let is_trivial =
                    matches!(self.number(b), Some(0.0 | 1.0 | -1.0)) || self.number(c) == Some(0.0);
                if !is_trivial && self.number(a).is_none() {
                    return self.mad_of_negations(a, b, c);
                }
                let product = self.op(FMul, &[a, b]);
                Some(self.op(FAdd, &[product, c]))
            }
            [a, b] if let FCmp(predicate) = op => {
                let (x, c) = (self.solely_negated(a)?, self.number(b)?);
                Some(self.with_number(FCmp(predicate.swapped()), x, -c))
            }
            _ if matches!(op, Dot2 | Dot3 | Dot4) => self.dot(ty, args),
            _ => None,
        }
    }

    fn unary(&mut self, op: Op, a: Value) -> Option<Value> {
        if matches!(op, FAbs | Saturate) && self.is_in_unit_range(a, MAX_STEPS) {
            return Some(a);
        }
        let x = self.negated(a).filter(|_| matches!(op, FAbs | Cos))?;
        Some(self.op(op, &[x]))
    }

    /// Whether `value` lies from 0 to 1. It is then no NaN either, which a clamp would have
    /// removed.
    fn is_in_unit_range(&self, value: Value, steps: u32) -> bool {
        let holds = |operand| steps > 0 && self.is_in_unit_range(operand, steps - 1);
        match self.view(value) {
            Some((Saturate, _)) => true,
            Some((FMul | FMin | FMax, [a, b, _]) | (Select, [_, a, b])) => holds(a) && holds(b),
            Some((FSub, [one, a, _])) => self.number(one) == Some(1.0) && holds(a),
            Some((FExt | FTrunc, [a, ..])) => holds(a),
            _ => self.number(value).is_some_and(|c| (0.0..=1.0).contains(&c)),
        }
    }

    /// `a * -b + -c` as `-(a * b + c)`. That negation may then meet another.
    fn mad_of_negations(&mut self, a: Value, b: Value, c: Value) -> Option<Value> {
        let c = self.solely_negated(c)?;
        let [a, b] = match (self.negated(a), self.negated(b)) {
            (Some(a), _) => [a, b],
            (None, b) => [a, b?],
        };
        let sum = self.op(FMad, &[a, b, c]);
        Some(self.negate(sum))
    }

    /// `x * (c ? 1 : 0)` as `c ? x : 0`, as where `step` masks a value.
    fn mask(&mut self, x: Value, factor: Value) -> Option<Value> {
        let (condition, keeps_if) = match self.sole(factor)? {
            (UToF, [condition, ..]) if self.new.ty(condition) == Type::I1 => (condition, true),
            (Select, [condition, yes, no]) => match (self.number(yes)?, self.number(no)?) {
                (1.0, 0.0) => (condition, true),
                (0.0, 1.0) => (condition, false),
                _ => return None,
            },
            _ => return None,
        };
        let zero = self.new.float(self.new.ty(x), 0.0);
        let [yes, no] = if keeps_if { [x, zero] } else { [zero, x] };
        Some(self.new.select(condition, yes, no))
    }

    /// A dot product without its terms that are zero.
    fn dot(&mut self, ty: Type, args: &[Value]) -> Option<Value> {
        let (left, right) = args.split_at(args.len() / 2);
        let is_zero = |&arg: &Value| self.number(arg) == Some(0.0);
        if !args.iter().any(is_zero) {
            return None;
        }
        let terms = left
            .iter()
            .zip(right)
            .filter(|&(&a, &b)| self.number(a) != Some(0.0) && self.number(b) != Some(0.0));
        let (left, right): (Vec<Value>, Vec<Value>) = terms.unzip();
        Some(match left.len() {
            0 => self.new.float(ty, 0.0),
            1 => self.op(FMul, &[left, right].concat()),
            2 => self.op(Dot2, &[left, right].concat()),
            _ => self.op(Dot3, &[left, right].concat()),
        })
    }

    fn by_number(&mut self, op: Op, ty: Type, a: Value, c: f64) -> Option<Value> {
        Some(match (op, self.view(a)) {
            (FAdd | FSub, _) if c == 0.0 => a,
            (FMul, _) if c == 0.0 => self.new.float(ty, 0.0),
            (FMul | FDiv, _) if c == 1.0 => a,
            (FMul | FDiv, _) if c == -1.0 => self.negate(a),
            (FSub, _) => self.with_number(FAdd, a, -c),
            // A half's reciprocal is too coarse, unless it is exact.
            (FDiv, _)
                if is_ordinary(ty, 1.0 / c)
                    && (ty != Type::F16 || Const::float(ty, 1.0 / c).to_f64() * c == 1.0) =>
            {
                self.with_number(FMul, a, 1.0 / c)
            }
            (FMul, _) if let Some(x) = self.negated(a) => self.with_number(FMul, x, -c),
            (FAdd, Some((FSub, [d, x, _]))) | (FMul, Some((FDiv, [d, x, _])))
                if let Some(d) = self.number(d)
                    && let both = if op == FAdd { c + d } else { c * d }
                    && (both == 0.0 || is_ordinary(ty, both))
                    && (op == FAdd || self.sole(a).is_some()) =>
            {
                let both = self.new.float(ty, both);
                self.op(if op == FAdd { FSub } else { FDiv }, &[both, x])
            }
            // `(x + e) * d + c` loses a sum, and so does `(e - x) * d + c`.
            (FAdd, Some((FMul, [sum, d, _])))
                if self.sole(a).is_some()
                    && ty != Type::F16
                    && let Some(d) = self.number(d)
                    && let Some((x, sign, e)) = self.offset(sum)
                    && let offset = e * d + c
                    && (offset == 0.0 || is_ordinary(ty, offset)) =>
            {
                let product = self.with_number(FMul, x, sign * d);
                self.with_number(FAdd, product, offset)
            }
            // `(x * d + e) * c` loses a product.
            (FMul, _)
                if let Some((FAdd, [product, e, _])) = self.sole(a)
                    && let Some((FMul, [x, d, _])) = self.sole(product)
                    && let (Some(d), Some(e)) = (self.number(d), self.number(e))
                    && is_ordinary(ty, c * d)
                    && is_ordinary(ty, c * e) =>
            {
                let product = self.with_number(FMul, x, c * d);
                self.with_number(FAdd, product, c * e)
            }
            _ => return None,
        })
    }

    fn binary(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        let is_negation = op == FSub && self.number(a) == Some(0.0);
        Some(match (op, self.negated(a), self.negated(b), self.sole(b)) {
            (FSub, ..) if a == b => self.new.float(ty, 0.0),
            (FDiv, ..) if self.number(a) == Some(0.0) => a,
            (FAdd, _, Some(y), _) => self.op(FSub, &[a, y]),
            (FSub, _, Some(y), _) => self.op(FAdd, &[a, y]),
            (FMul | FDiv, Some(x), Some(y), _) => self.op(op, &[x, y]),
            (FMul, _, Some(y), Some(_)) => {
                let product = self.op(FMul, &[a, y]);
                self.negate(product)
            }
            (FSub, _, _, Some((FSub, [x, y, _]))) if is_negation => self.op(FSub, &[y, x]),
            (FSub, _, _, Some((FMul, [x, c, _])))
                if is_negation && let Some(c) = self.number(c) =>
            {
                self.with_number(FMul, x, -c)
            }
            (FSub, _, _, Some((FAdd, [x, c, _])))
                if let (Some(d), Some(c)) = (self.number(a), self.number(c)) =>
            {
                let difference = self.new.float(ty, d - c);
                self.op(FSub, &[difference, x])
            }
            (FMul, _, _, Some((FDiv, [one, y, _]))) if self.number(one) == Some(1.0) => {
                self.op(FDiv, &[a, y])
            }
            (FAdd, ..)
                if let Some((FSub, [x, y, _])) = self.view(a)
                    && y == b =>
            {
                x
            }

            (FSub, ..)
                if let Some((FAdd, [x, y, _])) = self.view(a)
                    && (x == b || y == b) =>
            {
                if x == b {
                    y
                } else {
                    x
                }
            }
            (FDiv, _, _, Some((Sqrt, [x, ..])))
                if self.number(a) == Some(1.0) && ty != Type::F64 =>
            {
                self.op(Rsqrt, &[x])
            }
            (FMul, _, _, Some((Select | UToF, _))) => self.mask(a, b)?,
            (FAdd, _, _, Some((FMad, _))) => self.absorb_addend(b, a)?,
            (FAdd, _, _, Some((FMul, _))) => self
                .factor(op, FMul, a, b)
                .or_else(|| self.gather_weights(ty, a, b))?,
            (FSub, _, _, Some((FMul, _))) => self.factor(op, FMul, a, b)?,
            _ => return None,
        })
    }

    /// Reassociates, unless the constants that meet would overflow or vanish.
    fn regroup(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        let [in_a, in_b] = [a, b].map(|value| match self.view(value) {
            Some((inner, [_, c, _])) if inner == op => self.number(c),
            _ => self.number(value),
        });
        let is_safe = match (op, in_a, in_b) {
            (_, None, None) => false,
            (FMul, Some(c), Some(d)) => is_ordinary(ty, c * d),
            (FAdd, Some(c), Some(d)) => c + d == 0.0 || is_ordinary(ty, c + d),
            // Halves have too little range to scale late.
            (FAdd | FMul, ..) => ty != Type::F16,
            _ => false,
        };
        if is_safe {
            self.reassociate(op, a, b)
        } else {
            None
        }
    }
}

/// Whether `number` is a normal number of type `ty`.
fn is_ordinary(ty: Type, number: f64) -> bool {
    crate::ir::evaluate(IsNormal, ty, &[Const::float(ty, number)])
        .is_some_and(|is_normal| is_normal[0].bits != 0)
}
