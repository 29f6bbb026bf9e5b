//! Float arithmetic that rounds, and so has one answer only because it is `precise`.
//!
//! Its values go through a few ordinary locals, which nothing else reads, into one `precise` local:
//! as data, or by choosing a path. The qualifier has to spread back from there.

use super::Generator;
use super::statements::Context;
use crate::fuzz::expression::{Binary, Comparison, Expression, Op, Unary};
use crate::fuzz::program::{Block, Case, Loop, LoopForm, Statement, Storage};
use crate::fuzz::types::{BOOL, Scalar, Type, UINT};

/// The values that one piece of precise code works on.
struct Operands {
    ty: Type,
    values: Vec<Expression>,
}

impl Generator {
    pub(super) fn try_precise(&mut self, context: Context) -> Option<Block> {
        let scalar = self.scalar_where(Scalar::is_float);
        if !scalar.is_float() {
            return None;
        }
        let ty = self.scalar_or_vector_of(scalar);
        let input = self.varying();
        let mut operands = Operands {
            values: vec![self.adapt(input, &ty), self.terminal(&ty)],
            ty,
        };
        let mut block = Vec::new();
        for _ in 0..self.random.usize(..3) {
            let intermediate = self.declare("t", &operands.ty, Storage::Local);
            block.extend(self.precise_statement(
                &self.variable(intermediate),
                &operands,
                context,
                1,
            ));
            operands
                .values
                .extend([self.variable(intermediate), self.variable(intermediate)]);
        }
        let result = self.declare("p", &operands.ty, Storage::PreciseLocal);
        operands.values.push(self.variable(result));
        block.extend(self.precise_statement(&self.variable(result), &operands, context, 2));
        block.push(Statement::Record(self.variable(result)));
        Some(block)
    }

    /// Assigns to `target`, on all paths or on some.
    fn precise_statement(
        &mut self,
        target: &Expression,
        operands: &Operands,
        context: Context,
        depth: u32,
    ) -> Block {
        let inner = depth.saturating_sub(1);
        let statement = match self.random.u32(..if depth == 0 { 1 } else { 8 }) {
            0..3 => Statement::assign(target.clone(), self.precise_value(operands, depth + 1)),
            3 if let Some(&counter) = self.scope.counters.get(context.loops) => {
                let context = Context {
                    loops: context.loops + 1,
                    ..context
                };
                let bound = self.varying().with(Binary::Remainder, 3);
                let body = self.precise_statement(target, operands, context, inner);
                Statement::Loop(Loop {
                    form: LoopForm::For,
                    hint: None,
                    counter,
                    bound,
                    body,
                })
            }
            4 => {
                let selector = self.precise_condition(operands, 1).convert(&UINT);
                let cases = [Some(1), None].map(|label| {
                    let body = self.precise_statement(target, operands, context, inner);
                    Case {
                        label,
                        body: [body, vec![Statement::Break]].concat(),
                    }
                });
                Statement::Switch {
                    selector,
                    cases: cases.into(),
                }
            }
            _ => Statement::If {
                hint: self.branch_hint(),
                condition: self.precise_condition(operands, 1),
                then: self.precise_statement(target, operands, context, inner),
                otherwise: if self.random.bool() {
                    self.precise_statement(target, operands, context, inner)
                } else {
                    Vec::new()
                },
            },
        };
        vec![statement]
    }

    fn precise_condition(&mut self, operands: &Operands, depth: u32) -> Expression {
        let value = self.precise_value(operands, depth);
        // A value lies close to its own operands, so that rounding decides the comparison.
        let nodes = value.nodes();
        let own_operand = nodes
            .into_iter()
            .find(|&node| *node != value && operands.values.contains(node))
            .cloned();
        let other = own_operand
            .filter(|_| self.chance(70))
            .unwrap_or_else(|| self.pick(&operands.values));
        let test = value.compare(self.pick(&Comparison::ALL), other);
        if test.ty == BOOL {
            test
        } else {
            self.pick(&[Op::Any, Op::All]).of(BOOL, [test])
        }
    }

    fn precise_value(&mut self, operands: &Operands, depth: u32) -> Expression {
        use Binary::{Add, Multiply, Subtract};
        let scalar = operands.ty.scalar();
        let Some(inner) = depth.checked_sub(1) else {
            return self.pick(&operands.values);
        };
        let a = self.precise_value(operands, inner);
        let rounded = |op, left, right| Op::Rounded(op).of(operands.ty.clone(), [left, right]);
        match self.random.u32(..10) {
            0..3 => {
                let large = self.large_constant(scalar);
                rounded(Subtract, rounded(Add, a, large.clone()), large)
            }
            3 | 4 => {
                let first = rounded(
                    self.pick(&[Add, Multiply]),
                    a,
                    self.inexact_constant(scalar),
                );
                rounded(
                    self.pick(&[Add, Multiply]),
                    first,
                    self.inexact_constant(scalar),
                )
            }
            5 => {
                let b = rounded(
                    Multiply,
                    self.pick(&operands.values),
                    self.inexact_constant(scalar),
                );
                rounded(Subtract, rounded(Add, a, b.clone()), b)
            }
            6 => {
                let factor = self.inexact_constant(scalar);
                let b = rounded(Multiply, self.pick(&operands.values), factor.clone());
                rounded(self.pick(&[Add, Subtract]), rounded(Multiply, a, factor), b)
            }
            7 => {
                let other = self.constant(scalar).convert(&operands.ty);
                let choice = self.pick(&[Op::Conditional, Op::Conditional, Op::Select]);
                choice.of(
                    operands.ty.clone(),
                    [self.precise_condition(operands, inner.min(1)), a, other],
                )
            }
            8 => a.unary(self.pick(&[Unary::Negate, Unary::Abs])),
            _ => a,
        }
    }

    /// So large that a sum with it loses its fraction, or more.
    fn large_constant(&mut self, scalar: Scalar) -> Expression {
        let exponent = scalar.precision() as i32 + self.random.i32(-1..=1);
        Expression::constant(scalar, scalar.float_bits(1.5 * 2f64.powi(exponent)))
    }

    /// One that fills its mantissa.
    fn inexact_constant(&mut self, scalar: Scalar) -> Expression {
        Expression::constant(
            scalar,
            scalar.float_bits(self.pick(&[0.1, 0.3, 0.7, 1.1, -1.3, 3.3])),
        )
    }
}
