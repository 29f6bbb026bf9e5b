//! Wave ops. Threads fill waves in order.

use super::Model;
use super::number::{self, Number};
use super::threads::{Mask, Values, those, threads, waves};
use crate::fuzz::expression::{Binary, Expression, WaveOp};
use crate::fuzz::types::Scalar;

impl Model<'_> {
    pub(super) fn wave_op(
        &mut self,
        op: WaveOp,
        expression: &Expression,
        operands: &[Values],
        mask: Mask,
    ) -> Values {
        let mut results = Values::new(self.program.threads, expression.ty.width());
        for active in waves(mask, self.program.wave_size) {
            let first = active.trailing_zeros() as usize;
            let start = first - first % self.program.wave_size;
            for component in 0..results.width {
                let wave = Wave {
                    active,
                    start,
                    operands,
                    component,
                };
                match wave.results(op, expression.ty.scalar()) {
                    Some(numbers) => {
                        for (thread, number) in threads(active).zip(numbers) {
                            results.set(thread, component, number);
                        }
                    }
                    None => self.blame(),
                }
            }
        }
        results
    }
}

/// One wave at work on one component.
struct Wave<'a> {
    active: Mask,
    /// The thread in lane 0.
    start: usize,
    operands: &'a [Values],
    component: usize,
}

impl Wave<'_> {
    fn operand(&self, thread: usize) -> Number {
        self.operands[0].get(thread, self.component)
    }

    fn votes(&self) -> Mask {
        self.operands[0].true_in(self.active)
    }

    /// The result for each active thread.
    fn results(&self, op: WaveOp, scalar: Scalar) -> Option<Vec<Number>> {
        let first = self.active.trailing_zeros() as usize;
        let count = |mask: Mask| Number::given(mask.count_ones().into());
        let each =
            |result: &dyn Fn(usize) -> Option<Number>| threads(self.active).map(result).collect();
        let common = match op {
            WaveOp::LaneIndex => {
                return each(&|thread| Some(Number::given((thread - self.start) as u64)));
            }
            WaveOp::IsFirst => return each(&|thread| Some(Number::truth(thread == first))),
            WaveOp::PrefixCountBits => {
                let votes = self.votes();
                return each(&|thread| Some(count(votes & ((1 << thread) - 1))));
            }
            WaveOp::Prefix(op) => return self.prefixes(op, scalar),
            WaveOp::Any => Number::truth(self.votes() != 0),
            WaveOp::All => Number::truth(self.votes() == self.active),
            WaveOp::AllEqual => {
                let equal = those(self.active, |thread| {
                    self.operand(thread).bits == self.operand(first).bits
                });
                Number::truth(equal == self.active)
            }
            WaveOp::Ballot => {
                Number::given(((self.votes() >> self.start >> (32 * self.component)) as u32).into())
            }
            WaveOp::CountBits => count(self.votes()),
            WaveOp::ReadFirst => self.operand(first),
            WaveOp::ReadAt => {
                let lane = self.operands[1].word(first);
                let is_uniform =
                    threads(self.active).all(|thread| self.operands[1].word(thread) == lane);
                let source =
                    threads(self.active).find(|thread| thread - self.start == lane as usize);
                self.operand(source.filter(|_| is_uniform)?)
            }
            WaveOp::Reduce(op) => threads(self.active)
                .skip(1)
                .try_fold(self.operand(first), |total, thread| {
                    number::binary(op, scalar, total, self.operand(thread))
                })?,
        };
        each(&|_| Some(common))
    }

    fn prefixes(&self, op: Binary, scalar: Scalar) -> Option<Vec<Number>> {
        let identity = Number::given(scalar.whole_bits((op == Binary::Multiply).into()));
        // Through the op, since even the first lane's zero may come of arithmetic.
        let mut total = number::binary(op, scalar, identity, identity)?;
        let mut prefixes = Vec::new();
        for thread in threads(self.active) {
            prefixes.push(total);
            total = number::binary(op, scalar, total, self.operand(thread))?;
        }
        Some(prefixes)
    }
}
