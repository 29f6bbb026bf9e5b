//! Shapes that algebraic rules and range analysis look for: shared operands, and constants that
//! meet.
//!
//! The operators are random, so a shape is as often a near miss as a match.

use super::Generator;
use crate::fuzz::expression::{Binary, Comparison, Expression, Op};
use crate::fuzz::types::{Scalar, Type};

impl Generator {
    pub(super) fn try_algebra(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        let scalar = ty.scalar();
        if scalar == Scalar::Bool {
            return None;
        }
        let a = self.value(ty, depth);
        let inner = self.operator(scalar);
        let outer = if self.chance(60) {
            self.related(inner, scalar)
        } else {
            self.operator(scalar)
        };
        Some(match self.random.u32(..7) {
            // (a inner c) outer d
            0 | 1 => {
                let first = self.with_constant(inner, a);
                self.with_constant(outer, first)
            }
            // (a inner b) outer b
            2 => {
                let b = self.operand(ty);
                let first = self.operate_either_way(inner, a, b.clone());
                self.operate_either_way(outer, first, b)
            }
            // (a inner c) outer (b inner c)
            3 => {
                let common = self.operand(ty);
                let b = self.terminal(ty);
                let left = self.operate(inner, a, common.clone());
                let right = self.operate(inner, b, common);
                self.operate(outer, left, right)
            }
            // (a inner c) outer (a inner d)
            4 => {
                let left = self.with_constant(inner, a.clone());
                let right = if self.random.bool() {
                    self.with_constant(inner, a)
                } else {
                    a
                };
                self.operate_either_way(outer, left, right)
            }
            5 if scalar.is_integer() => self.ranged(a),
            _ => self.choice_of_compared(a, outer),
        })
    }

    /// An operator that undoes `op`, continues it or distributes with it.
    fn related(&mut self, op: Binary, scalar: Scalar) -> Binary {
        use Binary::*;
        self.pick(match op {
            Add | Subtract => &[Add, Subtract, Multiply],
            Multiply | Divide if scalar.is_float() => &[Multiply, Divide, Add, Subtract],
            Multiply | Divide | Remainder => &[Multiply, Divide, Remainder, ShiftLeft, Add],
            ShiftLeft | ShiftRight => &[ShiftLeft, ShiftRight, And, Or, Multiply],
            And | Or | Xor => &[And, Or, Xor],
            Min | Max => &[Min, Max],
        })
    }

    fn operand(&mut self, ty: &Type) -> Expression {
        if self.chance(30) {
            self.constant(ty.scalar())
        } else {
            self.terminal(ty)
        }
    }

    fn with_constant(&mut self, op: Binary, value: Expression) -> Expression {
        let constant = self.constant(value.ty.scalar());
        if self.chance(85) {
            self.operate(op, value, constant)
        } else {
            self.operate(op, constant, value)
        }
    }

    fn operate_either_way(&mut self, op: Binary, a: Expression, b: Expression) -> Expression {
        if self.chance(70) {
            self.operate(op, a, b)
        } else {
            self.operate(op, b, a)
        }
    }

    /// Narrows an integer's range, moves it, and then does something that depends on where its ends
    /// are.
    fn ranged(&mut self, value: Expression) -> Expression {
        use Binary::*;
        let ty = value.ty.clone();
        let narrowing = self.pick(&[And, And, Remainder, ShiftRight, Min, Max]);
        let mut value = self.with_constant(narrowing, value);
        if self.chance(60) {
            let step = self.pick(&[Add, Subtract, Multiply, ShiftLeft, Or, Xor]);
            value = self.with_constant(step, value);
        }
        if self.chance(30) {
            let other = ty.with_scalar(self.scalar_where(Scalar::is_integer));
            value = value.convert(&other);
        }
        let result = if self.random.bool() {
            let limit = self.constant(value.ty.scalar());
            value.compare(self.pick(&Comparison::ALL), limit)
        } else {
            let last = self.pick(&[And, Divide, Remainder, ShiftRight, Min, Max]);
            self.with_constant(last, value)
        };
        result.convert(&ty)
    }

    /// `a < b ? a : b` and its kin, whose arms know how the comparison went.
    fn choice_of_compared(&mut self, a: Expression, op: Binary) -> Expression {
        let ty = a.ty.clone();
        if !ty.is_scalar_or_vector() {
            return self.with_constant(op, a);
        }
        let b = self.operand(&ty).convert(&ty);
        let condition = a.clone().compare(self.pick(&Comparison::ALL), b.clone());
        let mut arms = [
            if self.chance(40) {
                self.with_constant(op, a)
            } else {
                a
            },
            b,
        ];
        self.random.shuffle(&mut arms);
        let [if_true, if_false] = arms;
        let choice = if ty.is_scalar() && self.chance(70) {
            Op::Conditional
        } else {
            Op::Select
        };
        choice.of(ty, [condition, if_true, if_false])
    }
}
