//! The `Process*TessFactors` intrinsics, which fit raw factors to the hull shader's partitioning.

use midend::interface::Partitioning;
use midend::ir::{Builder, FloatPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::Intrinsic;

/// Under odd partitioning, an inside factor below this follows the edges instead.
const ODD_THRESHOLD: f64 = 3.0;

struct Tessellator<'a> {
    b: &'a mut Builder,
    partitioning: Partitioning,
}

impl Tessellator<'_> {
    fn with_constant(&mut self, op: Op, x: Value, constant: f64) -> Value {
        let constant = self.b.float(Type::F32, constant);
        self.b.op(op, &[x, constant])
    }

    fn clamp(&mut self, factor: Value) -> Value {
        let limits = match self.partitioning {
            Partitioning::Integer | Partitioning::Pow2 => [1.0, 64.0],
            Partitioning::FractionalOdd => [1.0, 63.0],
            Partitioning::FractionalEven => [2.0, 64.0],
        };
        let [low, high] = limits.map(|limit| self.b.float(Type::F32, limit));
        math::clamp(self.b, Number::Float, factor, low, high)
    }

    fn round(&mut self, clamped: Value) -> Value {
        const MANTISSA: u64 = (1 << 23) - 1;
        match self.partitioning {
            Partitioning::Integer => self.b.op(Op::Ceil, &[clamped]),
            Partitioning::Pow2 => {
                let bits = math::bitcast(self.b, clamped, Type::I32);
                let carried = self.b.op_imm(Op::Add, bits, MANTISSA);
                let power = self.b.op_imm(Op::And, carried, !MANTISSA);
                math::bitcast(self.b, power, Type::F32)
            }
            Partitioning::FractionalOdd | Partitioning::FractionalEven => clamped,
        }
    }

    fn fit(&mut self, factor: Value) -> Value {
        let clamped = self.clamp(factor);
        self.round(clamped)
    }

    /// The least, the greatest or, for `FAdd`, the mean of some edges.
    fn combine(&mut self, op: Op, edges: &[Value]) -> Value {
        let edges: Values = edges
            .iter()
            .map(|&edge| self.with_constant(Op::FMax, edge, 1.0))
            .collect();
        let total = edges[1..]
            .iter()
            .fold(edges[0], |total, &edge| self.b.op(op, &[total, edge]));
        if op == Op::FAdd {
            math::scale(self.b, total, 1.0 / edges.len() as f64)
        } else {
            total
        }
    }

    /// `factor`, unless it is below the threshold: then `other`, as far as the threshold.
    fn raise(&mut self, factor: Value, other: Value) -> Value {
        let is_small = self.with_constant(Op::FCmp(FloatPredicate::Olt), factor, ODD_THRESHOLD);
        let limited = self.with_constant(Op::FMin, other, ODD_THRESHOLD);
        self.b.select(is_small, limited, factor)
    }

    /// One inside factor for each scale, not yet rounded.
    fn inside(&mut self, op: Op, edges: &[Value], scales: &[Value]) -> Values {
        let is_odd = self.partitioning == Partitioning::FractionalOdd;
        let axis = |(edges, &scale): (&[Value], &Value)| {
            let combined = self.combine(op, edges);
            let scale = self.b.op(Op::Saturate, &[scale]);
            let scaled = self.b.op(Op::FMul, &[combined, scale]);
            let factor = self.clamp(scaled);
            if !is_odd {
                return factor;
            }
            let unscaled = self.combine(if op == Op::FMax { op } else { Op::FAdd }, edges);
            self.raise(factor, unscaled)
        };
        let factors: Values = edges
            .chunks(edges.len() / scales.len())
            .zip(scales)
            .map(axis)
            .collect();
        if !is_odd || factors.len() == 1 {
            return factors;
        }
        let larger = self.b.op(Op::FMax, &factors);
        factors
            .into_iter()
            .map(|factor| self.raise(factor, larger))
            .collect()
    }
}

impl Lowering<'_> {
    pub(super) fn process_tess_factors(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Result {
        let Some(partitioning) = self.body.stage.partitioning else {
            return self.fail(format!(
                "'{}' is only available in a hull shader",
                intrinsic.name()
            ));
        };
        let mut tessellator = Tessellator {
            b: &mut self.b,
            partitioning,
        };
        let mut outputs = Vec::from([operands[0]
            .iter()
            .map(|&edge| tessellator.fit(edge))
            .collect::<Values>()]);
        if intrinsic == Intrinsic::ProcessIsolineTessFactors {
            outputs.push(Values::from_slice(&[tessellator.fit(operands[1][0])]));
        } else {
            let op = match &intrinsic.name()[intrinsic.name().len() - 3..] {
                "Max" => Op::FMax,
                "Min" => Op::FMin,
                _ => Op::FAdd,
            };
            let mut inside = tessellator.inside(op, &operands[0], &operands[1]);
            inside.resize(operands[0].len() / 2, inside[0]);
            outputs.extend([
                inside
                    .iter()
                    .map(|&factor| tessellator.round(factor))
                    .collect(),
                inside,
            ]);
        }
        outputs
            .iter()
            .enumerate()
            .try_for_each(|(index, leaves)| self.output(operands, index, leaves))
    }
}
