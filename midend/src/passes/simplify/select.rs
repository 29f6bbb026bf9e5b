//! Rules for selects.

use super::Rules;
use crate::ir::IntPredicate::*;
use crate::ir::Op::*;
use crate::ir::{Type, Value};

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
