//! The values of expressions.

use super::Model;
use super::number::{self, Number, Origin};
use super::threads::{Mask, Values, threads};
use crate::fuzz::expression::{Binary, Expression, Op};
use crate::fuzz::features::Features;
use crate::fuzz::types::{Scalar, Type};

impl Model<'_> {
    /// A value of `ty` whose components `compute` gives, by thread and position.
    pub(super) fn tabulate(
        &mut self,
        ty: &Type,
        mask: Mask,
        mut compute: impl FnMut(usize, usize) -> Option<Number>,
    ) -> Values {
        let mut values = Values::new(self.program.threads, ty.width());
        for thread in threads(mask) {
            for component in 0..values.width {
                match compute(thread, component) {
                    Some(number) => values.set(thread, component, number),
                    None => self.blame(),
                }
            }
        }
        values
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, mask: Mask) -> Values {
        let Expression { ty, op, args } = expression;
        if mask == 0 {
            return Values::new(self.program.threads, ty.width());
        }
        match *op {
            _ if expression.is_place() => self.read(expression, mask),
            Op::Constant(bits) => self.tabulate(ty, mask, |_, _| Some(Number::given(bits))),
            Op::Conditional | Op::LogicalAnd | Op::LogicalOr => {
                self.short_circuit(expression, mask)
            }
            _ => {
                let operands: Vec<_> = args.iter().map(|arg| self.evaluate(arg, mask)).collect();
                self.note_features(expression, &operands, mask);
                match *op {
                    Op::Wave(op) => self.wave_op(op, expression, &operands, mask),
                    _ => self.tabulate(ty, mask, |thread, at| {
                        component(expression, &operands, thread, at)
                    }),
                }
            }
        }
    }

    fn short_circuit(&mut self, Expression { ty, op, args }: &Expression, mask: Mask) -> Values {
        let first = self.evaluate(&args[0], mask);
        let holds = first.true_in(mask);
        let if_true = (*op != Op::LogicalOr).then(|| self.evaluate(&args[1], holds));
        let if_false =
            (*op != Op::LogicalAnd).then(|| self.evaluate(&args[args.len() - 1], mask & !holds));
        self.tabulate(ty, mask, |thread, at| {
            let chosen = if holds >> thread & 1 != 0 {
                &if_true
            } else {
                &if_false
            };
            Some(chosen.as_ref().unwrap_or(&first).get(thread, at))
        })
    }

    fn note_features(
        &mut self,
        Expression { ty, op, .. }: &Expression,
        operands: &[Values],
        mask: Mask,
    ) {
        let first = |operand: &Values| operand.get(mask.trailing_zeros() as usize, 0);
        self.features |= match *op {
            Op::Convert => Features::CONVERSIONS,
            Op::BitCast | Op::AsDouble => Features::BIT_CASTS,
            Op::Wave(_) => Features::WAVE_OPS,
            Op::Rounded(op)
                if number::binary(op, ty.scalar(), first(&operands[0]), first(&operands[1]))
                    .is_none() =>
            {
                Features::PRECISE_ROUNDING
            }
            Op::Compare(_) if first(&operands[0]).origin == Origin::Rounded => {
                Features::PRECISE_CONDITIONS
            }
            _ => Features::empty(),
        };
    }
}

/// One component of the result of an op that involves neither memory nor another thread.
fn component(
    expression: &Expression,
    operands: &[Values],
    thread: usize,
    at: usize,
) -> Option<Number> {
    let Expression { ty, op, args } = expression;
    let scalar = args[0].ty.scalar();
    let operand = |index: usize| operands[index].get(thread, at);
    let components =
        |index: usize| (0..operands[index].width).map(move |at| operands[index].get(thread, at));
    match *op {
        Op::Swizzle(ref picked) => Some(operands[0].get(thread, picked[at])),
        Op::NonUniform => Some(operand(0)),
        Op::Unary(op) => Some(number::unary(op, scalar, operand(0))),
        Op::Binary(op) => number::binary(op, scalar, operand(0), operand(1)),
        Op::Rounded(op) => number::rounded(op, scalar, operand(0), operand(1)),
        Op::Compare(comparison) => number::compare(comparison, scalar, operand(0), operand(1)),
        Op::Mad => {
            let product = number::binary(Binary::Multiply, scalar, operand(0), operand(1))?;
            number::binary(Binary::Add, scalar, product, operand(2))
        }
        Op::Select => Some(if operand(0).is_true() {
            operand(1)
        } else {
            operand(2)
        }),
        Op::Convert if ty.is_aggregate() => number::convert(scalar, ty.scalars()[at], operand(0)),
        Op::Convert => number::convert(scalar, ty.scalar(), operand(0)),
        Op::BitCast => number::bit_cast(scalar, ty.scalar(), operand(0)),
        Op::AsDouble => number::bit_cast(
            Scalar::U64,
            Scalar::F64,
            Number::given(operand(1).bits << 32 | operand(0).bits),
        ),
        Op::Construct => (0..operands.len()).flat_map(components).nth(at),
        Op::Any => Some(Number::truth(components(0).any(Number::is_true))),
        Op::All => Some(Number::truth(components(0).all(Number::is_true))),
        Op::Dot => sum_of_products(scalar, components(0).zip(components(1))),
        Op::MatrixProduct => {
            // A vector is a row on the left, and a column on the right.
            let (_, inner) = args[1].ty.elements()?;
            let columns = operands[1].width / inner;
            let row = components(0).skip(at / columns * inner);
            sum_of_products(
                scalar,
                row.zip(components(1).skip(at % columns).step_by(columns)),
            )
        }
        Op::Transpose => {
            let (row, rows) = args[0].ty.elements()?;
            Some(operands[0].get(thread, at % rows * row.width() + at / rows))
        }
        Op::Constant(_)
        | Op::Variable(_)
        | Op::Field(_)
        | Op::Index
        | Op::Raw
        | Op::Conditional
        | Op::LogicalAnd
        | Op::LogicalOr
        | Op::Wave(_) => unreachable!("{op:?} is not computed from its operands' values alone"),
    }
}

fn sum_of_products(
    scalar: Scalar,
    pairs: impl Iterator<Item = (Number, Number)>,
) -> Option<Number> {
    let mut sum = Number::default();
    for (left, right) in pairs {
        sum = number::binary(
            Binary::Add,
            scalar,
            sum,
            number::binary(Binary::Multiply, scalar, left, right)?,
        )?;
    }
    Some(sum)
}
