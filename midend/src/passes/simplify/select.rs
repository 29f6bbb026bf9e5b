//! Rules for selects.

use super::Rules;
use crate::ir::IntPredicate::*;
use crate::ir::Op::*;
use crate::ir::{Flags, Type, Value};

impl Rules<'_> {
    pub(super) fn select(
        &mut self,
        ty: Type,
        condition: Value,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        match (self.bits(a), self.bits(b)) {
            (_, Some(0)) if ty == Type::I1 => return self.join_tests(And, condition, a),
            (Some(1), _) if ty == Type::I1 => return self.join_tests(Or, condition, b),
            _ => {}
        }
        self.join_choices(ty, condition, a, b)
            .or_else(|| self.choose_operand(condition, a, b))
            .or_else(|| self.least_or_greatest(ty, condition, a, b))
    }

    /// `c ? (d ? x : y) : y` as `c && d ? x : y`. All that nested ifs assign share that condition.
    fn join_choices(&mut self, ty: Type, outer: Value, a: Value, b: Value) -> Option<Value> {
        let (tests, chosen) = match (self.sole_here(a), self.sole_here(b)) {
            _ if ty == Type::I1 => return None,
            (Some((Select, [inner, x, y])), _) if y == b => {
                ([outer, inner, self.new.bool(false)], [x, y])
            }
            (_, Some((Select, [inner, x, y]))) if x == a => {
                ([outer, self.new.bool(true), inner], [x, y])
            }
            _ => return None,
        };
        let both = self.new.op(Select, &tests);
        Some(self.new.select(both, chosen[0], chosen[1]))
    }

    /// `c ? x + y : x + z` as `x + (c ? y : z)`, and the like.
    fn choose_operand(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (op, [p, q, _]) = self.sole_here(a)?;
        let (same_op, [r, s, _]) = self.sole_here(b)?;
        let is_cheap = matches!(op, FAdd | FSub | FMul | Add | Sub | And | Or | Xor);
        // The op would lose precision if only the choice is relaxed.
        if op != same_op || !is_cheap || self.new.flags.contains(Flags::RELAXED) {
            return None;
        }
        let mut choose = |yes, no| self.new.select(condition, yes, no);
        let operands = if p == r {
            [p, choose(q, s)]
        } else if q == s {
            [choose(p, r), q]
        } else if p == s && op.info().commutative {
            [p, choose(q, r)]
        } else if q == r && op.info().commutative {
            [q, choose(p, s)]
        } else {
            return None;
        };
        Some(self.new.op(op, &operands))
    }

    fn least_or_greatest(
        &mut self,
        ty: Type,
        condition: Value,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let (ICmp(predicate), [x, y, _]) = self.sole(condition)? else {
            return None;
        };
        let predicate = if (x, y) == (a, b) {
            predicate
        } else if (y, x) == (a, b) {
            predicate.swapped()
        } else {
            return None;
        };
        let op = match predicate {
            Ult | Ule => UMin,
            Ugt | Uge => UMax,
            Slt | Sle => SMin,
            Sgt | Sge => SMax,
            Eq | Ne => return None,
        };
        (ty.is_int() && ty.bits() >= 16).then(|| self.new.op(op, &[a, b]))
    }
}
