//! Expressions of a given type. Each `try_` method gives `None` if it cannot make that type.

use super::Generator;
use super::memory::{INPUT, INPUT_WORDS};
use super::mix::ValueKind;
use crate::fuzz::expression::{Binary, Expression, Op, Unary, WaveOp};
use crate::fuzz::program::THREAD;
use crate::fuzz::types::{BOOL, Scalar, Type, UINT};

/// Larger expressions are not repeated, or they would grow with each repetition.
const MOST_REPEATED_NODES: usize = 24;

impl Generator {
    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> Expression {
        if *ty == BOOL {
            return self.condition(depth);
        }
        if depth == 0 || ty.is_aggregate() {
            return self.terminal(ty);
        }
        loop {
            let kind = self.mix.values.pick(&mut self.random);
            if let Some(value) = self.try_value(kind, ty, depth - 1) {
                return value;
            }
        }
    }

    /// An expression of one kind, with operands of `depth`.
    pub(super) fn try_value(
        &mut self,
        kind: ValueKind,
        ty: &Type,
        depth: u32,
    ) -> Option<Expression> {
        let value = match kind {
            ValueKind::Terminal => return Some(self.terminal(ty)),
            ValueKind::Repeat => return self.try_repeat(ty),
            ValueKind::Operator => self.operation(ty, depth),
            ValueKind::Load => {
                let place = self.try_load(depth)?;
                self.adapt(place, ty)
            }
            ValueKind::Wave => self.try_wave_value(ty, depth)?,
            ValueKind::Unary => self.try_unary(ty, depth)?,
            ValueKind::Conversion => {
                let from = ty.with_scalar(self.scalar());
                let operand = self.value(&from, depth);
                self.adapt(operand, ty)
            }
            ValueKind::BitCast => self.try_bit_cast(ty, depth)?,
            ValueKind::Choice => self.choice(ty, depth),
            ValueKind::Algebra => self.try_algebra(ty, depth)?,
            ValueKind::Assembly => self.try_assembly(ty, depth)?,
            ValueKind::Product => self.try_product(ty, depth)?,
        };
        self.remember(&value);
        Some(value)
    }

    pub(super) fn remember(&mut self, value: &Expression) {
        if value.nodes().len() <= MOST_REPEATED_NODES {
            self.scope.earlier.push(value.clone());
        }
    }

    pub(super) fn try_repeat(&mut self, ty: &Type) -> Option<Expression> {
        let fitting: Vec<_> = self
            .scope
            .earlier
            .iter()
            .rev()
            .filter(|earlier| earlier.ty == *ty)
            .take(6)
            .collect();
        self.random.choice(fitting).cloned()
    }

    pub(super) fn terminal(&mut self, ty: &Type) -> Expression {
        let source = match (self.scope.focus.take(), self.random.u32(..10)) {
            (Some(focus), _) => self.variable(focus),
            (None, 0 | 1) if !ty.is_aggregate() => self.constant(ty.scalar()),
            (None, 2) => self.varying(),
            (None, _) => self.readable(ty),
        };
        if source.ty == *ty {
            source
        } else {
            self.adapt(source, ty)
        }
    }

    /// A `uint` on which threads are likely to differ.
    pub(super) fn varying(&mut self) -> Expression {
        if self.chance(20) {
            return self.variable(THREAD);
        }
        let address = self.variable(THREAD).with(Binary::Multiply, 4);
        let input = Op::Raw
            .of(UINT, [self.variable(INPUT), address])
            .with(Binary::ShiftRight, self.random.i64(0..6));
        if self.chance(30) {
            input.binary(Binary::Add, self.terminal(&UINT))
        } else {
            input
        }
    }

    /// A `uint` that is the same in the whole group, but unknown to the compiler.
    pub(super) fn uniform(&mut self) -> Expression {
        let address = Expression::uint(4 * self.random.usize(..INPUT_WORDS));
        Op::Raw
            .of(UINT, [self.variable(INPUT), address])
            .with(Binary::ShiftRight, self.random.i64(0..4))
    }

    /// A zero that the compiler cannot see through.
    pub(super) fn hidden_zero(&self) -> Expression {
        Op::Raw
            .of(UINT, [self.variable(INPUT), Expression::uint(0)])
            .with(Binary::ShiftRight, 8)
    }

    fn operation(&mut self, ty: &Type, depth: u32) -> Expression {
        let scalar = ty.scalar();
        if scalar == Scalar::Bool && (self.chance(70) || !ty.is_scalar_or_vector()) {
            return self.comparison(ty, depth);
        }
        let op = self.operator(scalar);
        let left = self.value(ty, depth);
        let is_constant = scalar != Scalar::Bool && self.chance(40);
        let right = if is_constant {
            self.constant(scalar)
        } else {
            self.value(ty, depth)
        };
        if self.chance(15) {
            self.operate(op, right, left)
        } else {
            self.operate(op, left, right)
        }
    }

    fn try_unary(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        use Unary::*;
        let ops: &[Unary] = match ty.scalar() {
            _ if !ty.is_scalar_or_vector() => return None,
            Scalar::Bool => &[Not],
            Scalar::U32 => &[
                Negate,
                Not,
                CountBits,
                ReverseBits,
                FirstBitLow,
                FirstBitHigh,
            ],
            Scalar::U16 | Scalar::U64 => &[Negate, Not],
            Scalar::I16 | Scalar::I32 | Scalar::I64 => &[Negate, Not, Abs],
            Scalar::F16 | Scalar::F32 => &[Negate, Negate, Abs, Saturate, Floor, Ceil, Trunc],
            Scalar::F64 => &[Negate, Abs, Saturate],
        };
        Some(self.value(ty, depth).unary(self.pick(ops)))
    }

    fn try_bit_cast(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        let to = ty.scalar();
        if !ty.is_scalar_or_vector() || to == Scalar::Bool || to.is_integer() && to.bits() == 64 {
            return None;
        }
        if to.is_integer() {
            let from = self.scalar_where(|from| from.bits() == to.bits());
            return (from != to && from.bits() == to.bits())
                .then(|| Op::BitCast.of(ty.clone(), [self.value(&ty.with_scalar(from), depth)]));
        }
        // Three bits of mantissa under the exponent of 4, which a double has in its high word.
        let word = ty.with_scalar(if to == Scalar::F16 {
            Scalar::U16
        } else {
            Scalar::U32
        });
        let low_bits = to.bits() - word.scalar().bits();
        let mantissa = self.value(&word, depth).with(Binary::And, 7);
        let bits = mantissa
            .with(Binary::ShiftLeft, (to.precision() - 4 - low_bits).into())
            .with(Binary::Or, (to.float_bits(4.0) >> low_bits) as i64);
        Some(match to {
            Scalar::F64 => Op::AsDouble.of(ty.clone(), [Expression::uint(0).convert(&word), bits]),
            _ => Op::BitCast.of(ty.clone(), [bits]),
        })
    }

    fn choice(&mut self, ty: &Type, depth: u32) -> Expression {
        let is_select = ty.is_scalar_or_vector() && self.chance(30);
        let condition = if is_select {
            self.value(&ty.with_scalar(Scalar::Bool), depth)
        } else {
            self.condition(depth)
        };
        let op = if is_select {
            Op::Select
        } else {
            Op::Conditional
        };
        op.of(
            ty.clone(),
            [condition, self.value(ty, depth), self.value(ty, depth)],
        )
    }

    /// Puts a vector or matrix together, or takes a vector apart.
    fn try_assembly(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        let scalar = ty.scalar();
        if ty.is_scalar() || ty.is_scalar_or_vector() && self.chance(30) {
            let vector = Type::Vector(scalar, self.random.usize(2..=4));
            return self.mix.has_vectors.then(|| {
                let picked = (0..ty.width())
                    .map(|_| self.random.usize(..vector.width()))
                    .collect();
                self.value(&vector, depth).swizzle(picked)
            });
        }
        let mut pieces = Vec::new();
        let mut missing = ty.width();
        while missing > 0 {
            let len = self.random.usize(1..=missing.min(ty.width() - 1).min(4));
            pieces.push(self.value(&Type::scalar_or_vector(scalar, len), depth.min(1)));
            missing -= len;
        }
        Some(Op::Construct.of(ty.clone(), pieces))
    }

    /// `mad`, `dot`, `mul` or `transpose`.
    fn try_product(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        let scalar = ty.scalar();
        let inner = self.random.usize(2..=3);
        let matrix = |rows, columns| Type::Matrix {
            scalar,
            rows,
            columns,
        };
        let vector = Type::Vector(scalar, inner);
        let (op, operand_types) = match *ty {
            _ if scalar == Scalar::Bool => return None,
            Type::Matrix { rows, columns, .. } if self.random.bool() => {
                (Op::Transpose, vec![matrix(columns, rows)])
            }
            Type::Matrix { rows, columns, .. } => (
                Op::MatrixProduct,
                vec![matrix(rows, inner), matrix(inner, columns)],
            ),
            Type::Vector(_, len) if self.mix.has_matrices => {
                if self.random.bool() {
                    (Op::MatrixProduct, vec![matrix(len, inner), vector])
                } else {
                    (Op::MatrixProduct, vec![vector, matrix(inner, len)])
                }
            }
            // DXIL has no dot product of doubles.
            Type::Scalar(_)
                if self.mix.has_vectors && scalar != Scalar::F64 && self.random.bool() =>
            {
                (Op::Dot, vec![vector; 2])
            }
            _ => (Op::Mad, vec![ty.clone(); 3]),
        };
        let operands: Vec<_> = operand_types
            .iter()
            .map(|operand| self.value(operand, depth.min(1)))
            .collect();
        Some(op.of(ty.clone(), operands))
    }

    pub(super) fn try_wave_value(&mut self, ty: &Type, depth: u32) -> Option<Expression> {
        use Binary::*;
        use WaveOp::{Prefix, ReadAt, ReadFirst, Reduce};
        if !ty.is_scalar_or_vector() {
            return None;
        }
        if *ty == UINT && self.chance(45) {
            return Some(self.lane_count(depth));
        }
        let scalar = ty.scalar();
        let op = match self.random.u32(..10) {
            0 => ReadAt,
            1 | 2 => ReadFirst,
            _ if scalar == Scalar::Bool => ReadFirst,
            3 if scalar.is_integer() => self.pick(&[Reduce(Multiply), Prefix(Multiply)]),
            4 | 5 if matches!(scalar, Scalar::U32 | Scalar::U64) => {
                Reduce(self.pick(&[And, Or, Xor]))
            }
            _ => self.pick(&[
                Reduce(Add),
                Reduce(Add),
                Prefix(Add),
                Reduce(Min),
                Reduce(Max),
            ]),
        };
        let mut operands = vec![self.value(ty, depth)];
        if op == ReadAt {
            let last_active_lane =
                Op::Wave(Reduce(Max)).of(UINT, [Op::Wave(WaveOp::LaneIndex).of(UINT, [])]);
            operands.push(last_active_lane);
        }
        Some(Op::Wave(op).of(ty.clone(), operands))
    }

    fn lane_count(&mut self, depth: u32) -> Expression {
        match self.random.u32(..8) {
            0..4 if self.scope.focus.is_none() => self.active_lanes(),
            0..6 => {
                let condition = self.condition(depth);
                self.ballot(condition)
            }
            _ => Op::Wave(self.pick(&[WaveOp::CountBits, WaveOp::PrefixCountBits]))
                .of(UINT, [self.condition(depth)]),
        }
    }

    /// A word that shows which lanes run together.
    pub(super) fn active_lanes(&self) -> Expression {
        self.ballot(Expression::whole(Scalar::Bool, 1))
    }

    fn ballot(&self, condition: Expression) -> Expression {
        let words = Type::Vector(Scalar::U32, 4);
        let ballot = Op::Wave(WaveOp::Ballot).of(words.clone(), [condition]);
        if self.program.threads.min(self.program.wave_size) <= 32 {
            ballot.swizzle(vec![0])
        } else {
            Op::Dot.of(UINT, [ballot, Expression::uint(1).convert(&words)])
        }
    }
}
