//! The `Process*TessFactors` intrinsics, which fit raw factors to the hull shader's partitioning.

use midend::interface::Partitioning;
use midend::ir::{Builder, FloatPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};

use super::intrinsic::Operands;
use super::{Lowering, Result};
use crate::hlsl::intrinsics::{Combine, Intrinsic, TessFactors};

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
        let [low, high] = match self.partitioning {
            Partitioning::Integer | Partitioning::Pow2 => [1.0, 64.0],
            Partitioning::FractionalOdd => [1.0, 63.0],
            Partitioning::FractionalEven => [2.0, 64.0],
        };
        let low = self.b.float(Type::F32, low);
        let high = self.b.float(Type::F32, high);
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

    /// The mean, the greatest or the least of some edges.
    fn combine(&mut self, combine: Combine, edges: &[Value]) -> Value {
        let op = match combine {
            Combine::Average => Op::FAdd,
            Combine::Max => Op::FMax,
            Combine::Min => Op::FMin,
        };
        let edges: Values = edges
            .iter()
            .map(|&edge| self.with_constant(Op::FMax, edge, 1.0))
            .collect();
        let mut total = edges[0];
        for &edge in &edges[1..] {
            total = self.b.op(op, &[total, edge]);
        }
        match combine {
            Combine::Average => math::scale(self.b, total, 1.0 / edges.len() as f64),
            Combine::Max | Combine::Min => total,
        }
    }

    /// `factor`, unless it is below the threshold: then `other`, as far as the threshold.
    fn raise(&mut self, factor: Value, other: Value) -> Value {
        let is_small = self.with_constant(Op::FCmp(FloatPredicate::Olt), factor, ODD_THRESHOLD);
        let limited = self.with_constant(Op::FMin, other, ODD_THRESHOLD);
        self.b.select(is_small, limited, factor)
    }

    /// One inside factor for each scale, not yet rounded.
    fn inside(&mut self, combine: Combine, edges: &[Value], scales: &[Value]) -> Values {
        let is_odd = self.partitioning == Partitioning::FractionalOdd;
        let fallback = match combine {
            Combine::Max => Combine::Max,
            Combine::Average | Combine::Min => Combine::Average,
        };
        let mut factors = Values::new();
        for (edges, &scale) in edges.chunks(edges.len() / scales.len()).zip(scales) {
            let combined = self.combine(combine, edges);
            let scale = self.b.op(Op::Saturate, &[scale]);
            let scaled = self.b.op(Op::FMul, &[combined, scale]);
            let mut factor = self.clamp(scaled);
            if is_odd {
                let unscaled = self.combine(fallback, edges);
                factor = self.raise(factor, unscaled);
            }
            factors.push(factor);
        }
        if is_odd && factors.len() > 1 {
            let larger = self.b.op(Op::FMax, &factors);
            for factor in &mut factors {
                *factor = self.raise(*factor, larger);
            }
        }
        factors
    }
}

impl Lowering<'_> {
    pub(super) fn process_tess_factors(
        &mut self,
        row: &Intrinsic,
        factors: TessFactors,
        operands: &Operands,
    ) -> Result<Values> {
        let Some(partitioning) = self.body.stage.partitioning else {
            return self.fail(format!("'{}' is only available in a hull shader", row.name));
        };
        let inputs = &operands.inputs;
        let mut tessellator = Tessellator {
            b: &mut self.b,
            partitioning,
        };
        let edges: Values = inputs[0].iter().map(|&raw| tessellator.fit(raw)).collect();
        let outputs = match factors {
            TessFactors::Isoline => {
                let density = tessellator.fit(inputs[1][0]);
                vec![edges, Values::from_slice(&[density])]
            }
            TessFactors::Patch(combine) => {
                let mut inside = tessellator.inside(combine, &inputs[0], &inputs[1]);
                // A triangle has one inside factor and a quad two, even from a single scale.
                inside.resize(edges.len() / 2, inside[0]);
                let rounded = inside.iter().map(|&raw| tessellator.round(raw)).collect();
                vec![edges, rounded, inside]
            }
        };
        for (index, leaves) in outputs.iter().enumerate() {
            self.output(operands, index, leaves)?;
        }
        Ok(Values::new())
    }
}
