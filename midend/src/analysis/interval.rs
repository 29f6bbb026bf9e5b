//! Arithmetic on intervals of unsigned integers.

use smallvec::SmallVec;

use crate::ir::{Const, Dfg, Inst, IntPredicate, Op, Type, Value, evaluate};

/// The values from `low` to `high`, both included, read as unsigned. A float's is that of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub low: u64,
    /// The greatest.
    pub high: u64,
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}, {}]", self.low, self.high)
    }
}

impl Interval {
    /// Every value of `ty`.
    pub const fn full(ty: Type) -> Self {
        Self::up_to(if ty.bits() == 0 { u64::MAX } else { ty.mask() })
    }

    /// From 0 to `high`.
    pub const fn up_to(high: u64) -> Self {
        Self { low: 0, high }
    }

    /// One value.
    pub const fn exactly(bits: u64) -> Self {
        Self {
            low: bits,
            high: bits,
        }
    }

    /// Its only value, if it has only one.
    pub fn single(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    /// The least interval that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// Whether no value is negative as a `ty`.
    pub fn is_non_negative(self, ty: Type) -> bool {
        self.high <= ty.mask() >> 1
    }

    /// The bits that any of its values may have set.
    pub fn possible_bits(self) -> u64 {
        self.single()
            .unwrap_or_else(|| u64::MAX >> self.high.leading_zeros())
    }

    /// The same values in an order where unsigned comparison is `ty`'s signed one, and back again.
    fn flip_sign(self, ty: Type) -> Self {
        let sign = (ty.mask() >> 1) + 1;
        if (self.low ^ self.high) & sign != 0 {
            Self::full(ty)
        } else {
            Self {
                low: self.low ^ sign,
                high: self.high ^ sign,
            }
        }
    }

    /// What is left of `self` where `self predicate other` holds, or `None` if it never does.
    pub fn given(self, predicate: IntPredicate, other: Self, ty: Type) -> Option<Self> {
        use IntPredicate::*;
        let (this, other) = if predicate.is_signed() {
            (self.flip_sign(ty), other.flip_sign(ty))
        } else {
            (self, other)
        };
        let (low, high) = match predicate {
            Eq => (other.low, other.high),
            Ne if other.single() == Some(this.low) => (this.low.checked_add(1)?, this.high),
            Ne if other.single() == Some(this.high) => (this.low, this.high - 1),
            Ne => (this.low, this.high),
            Ult | Slt => (0, other.high.checked_sub(1)?),
            Ule | Sle => (0, other.high),
            Ugt | Sgt => (other.low.checked_add(1)?, u64::MAX),
            Uge | Sge => (other.low, u64::MAX),
        };
        let left = this.intersection(Self { low, high })?;
        if predicate.is_signed() {
            self.intersection(left.flip_sign(ty))
        } else {
            Some(left)
        }
    }

    /// The values in both, if there are any.
    fn intersection(self, other: Self) -> Option<Self> {
        let low = self.low.max(other.low);
        let high = self.high.min(other.high);
        (low <= high).then_some(Self { low, high })
    }

    /// What the few instructions nearest to `value` say about it, on any path.
    pub fn of_value(dfg: &Dfg, value: Value) -> Self {
        Self::looking_back(dfg, value, 3)
    }

    fn looking_back(dfg: &Dfg, value: Value, steps: u32) -> Self {
        match (dfg.as_bits(value), dfg.inst_of(value)) {
            (Some(bits), _) => Self::exactly(bits),
            (_, Some(inst))
                if steps > 0 && dfg.ty(value).is_int() && dfg[inst].results.len() == 1 =>
            {
                Self::of_inst(dfg, inst, |arg| Self::looking_back(dfg, arg, steps - 1))
            }
            _ => Self::full(dfg.ty(value)),
        }
    }

    /// The one result of `inst`, given those of its operands.
    #[inline]
    pub fn of_inst(dfg: &Dfg, inst: Inst, mut operand: impl FnMut(Value) -> Self) -> Self {
        let of_op =
            |args: &[_]| Self::of_op(dfg[inst].op, dfg[inst].ty, dfg.ty(dfg.result(inst)), args);
        let mut typed = |arg| (operand(arg), dfg.ty(arg));
        match *dfg.args(inst) {
            [a] => of_op(&[typed(a)]),
            [a, b] => of_op(&[typed(a), typed(b)]),
            ref args => of_op(
                &args
                    .iter()
                    .copied()
                    .map(typed)
                    .collect::<SmallVec<[_; 4]>>(),
            ),
        }
    }

    fn of_op(op: Op, ty: Type, result: Type, args: &[(Interval, Type)]) -> Self {
        let constants = args.iter().map(|&(arg, ty)| Const::new(ty, arg.low));
        if args.iter().all(|(arg, _)| arg.single().is_some())
            && op.info().class.is_arithmetic()
            && let Some([only]) =
                evaluate(op, ty, &constants.collect::<SmallVec<[Const; 8]>>()).as_deref()
        {
            return Self::exactly(only.bits);
        }
        let known = match *args {
            [] => match op {
                Op::WaveLaneIndex => Some(Self::up_to(127)),
                Op::WaveLaneCount => Some(Self { low: 4, high: 128 }),
                _ => None,
            },
            [(a, from)] => Self::unary(op, ty, a, from),
            [(a, _), (b, _)] if ty.is_int() => Self::binary(op, ty, a, b),
            [(condition, _), (a, _), (b, _)] if op == Op::Select => {
                Some(match condition.single() {
                    Some(0) => b,
                    Some(_) => a,
                    None => a.union(b),
                })
            }
            _ => None,
        };
        known.unwrap_or(Self::full(result))
    }

    fn unary(op: Op, ty: Type, a: Self, from: Type) -> Option<Self> {
        match op {
            Op::ZExt | Op::NonUniform => Some(a),
            Op::SExt if a.is_non_negative(from) => Some(a),
            Op::Trunc if a.high <= ty.mask() => Some(a),
            Op::CountBits => Some(Self::up_to(ty.bits().into())),
            Op::WaveCountBits | Op::WavePrefixCountBits => Some(Self::up_to(128)),
            Op::F32ToF16Bits => Some(Self::up_to(0xFFFF)),
            _ => None,
        }
    }

    fn binary(op: Op, ty: Type, a: Self, b: Self) -> Option<Self> {
        // Ends that wrap equally often keep their order.
        let wrapped = |low: i128, high: i128| {
            if low >> ty.bits() != high >> ty.bits() {
                return None;
            }
            Some(Self {
                low: low as u64 & ty.mask(),
                high: high as u64 & ty.mask(),
            })
        };
        let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
        let unsigned = a.is_non_negative(ty) && b.is_non_negative(ty);
        let shifts = b.high < ty.bits().into();
        match op {
            Op::Add => wrapped(a_low + b_low, a_high + b_high),
            Op::Sub => wrapped(a_low - b_high, a_high - b_low),
            Op::Mul => wrapped(a_low.checked_mul(b_low)?, a_high.checked_mul(b_high)?),
            Op::Shl if shifts => wrapped(a_low << b.low, a_high << b.high),
            Op::LShr | Op::AShr if shifts && (op == Op::LShr || unsigned) => Some(Self {
                low: a.low >> b.high,
                high: a.high >> b.low,
            }),
            Op::UDiv | Op::SDiv if b.low > 0 && (op == Op::UDiv || unsigned) => Some(Self {
                low: a.low / b.high,
                high: a.high / b.low,
            }),
            Op::URem | Op::SRem if b.low > 0 && (op == Op::URem || unsigned) => {
                Some(Self::up_to(a.high.min(b.high - 1)))
            }
            Op::And => Some(Self::up_to(
                a.high
                    .min(b.high)
                    .min(a.possible_bits() & b.possible_bits()),
            )),
            Op::Or => Some(Self {
                low: a.low.max(b.low),
                high: a.possible_bits() | b.possible_bits(),
            }),
            Op::Xor => Some(Self::up_to(a.possible_bits() | b.possible_bits())),
            Op::UMin => Some(Self {
                low: a.low.min(b.low),
                high: a.high.min(b.high),
            }),
            Op::UMax => Some(Self {
                low: a.low.max(b.low),
                high: a.high.max(b.high),
            }),
            Op::SMin => {
                Some(Self::binary(Op::UMin, ty, a.flip_sign(ty), b.flip_sign(ty))?.flip_sign(ty))
            }
            Op::SMax => {
                Some(Self::binary(Op::UMax, ty, a.flip_sign(ty), b.flip_sign(ty))?.flip_sign(ty))
            }
            Op::ICmp(predicate) if a.given(predicate, b, ty).is_none() => Some(Self::exactly(0)),
            Op::ICmp(predicate) if a.given(predicate.negated(), b, ty).is_none() => {
                Some(Self::exactly(1))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every interval of `I8` whose ends are among some awkward values.
    fn intervals() -> impl Iterator<Item = Interval> + Clone {
        const ENDS: [u64; 8] = [0, 1, 3, 7, 127, 128, 130, 255];
        ENDS.into_iter().flat_map(|low| {
            ENDS.into_iter()
                .filter(move |&high| low <= high)
                .map(move |high| Interval { low, high })
        })
    }

    fn samples(Interval { low, high }: Interval) -> impl Iterator<Item = u64> + Clone {
        [low, low + 1, 127, 128, (low + high) / 2, high]
            .into_iter()
            .filter(move |value| (low..=high).contains(value))
    }

    #[test]
    fn results_hold_what_the_folder_computes() {
        use Op::*;
        let arithmetic = [
            Add, Sub, Mul, Shl, LShr, AShr, UDiv, SDiv, URem, SRem, And, Or, Xor, UMin, UMax, SMin,
            SMax,
        ];
        let ops = arithmetic
            .into_iter()
            .chain(IntPredicate::ALL.map(|(predicate, _)| ICmp(predicate)));
        for (op, a, b) in
            ops.flat_map(|op| intervals().flat_map(move |a| intervals().map(move |b| (op, a, b))))
        {
            let claimed = Interval::of_op(op, Type::I8, Type::I8, &[(a, Type::I8), (b, Type::I8)]);
            for (x, y) in samples(a).flat_map(|x| samples(b).map(move |y| (x, y))) {
                let result = evaluate(
                    op,
                    Type::I8,
                    &[Const::new(Type::I8, x), Const::new(Type::I8, y)],
                )
                .unwrap()[0]
                    .bits;
                assert!(
                    (claimed.low..=claimed.high).contains(&result),
                    "{op:?} {x} in {a}, {y} in {b}: {claimed}"
                );
                if let (ICmp(predicate), 1) = (op, result) {
                    let left = a.given(predicate, b, Type::I8).unwrap();
                    assert!(
                        (left.low..=left.high).contains(&x),
                        "{x} in {a} {predicate:?} {y} in {b}: {left}"
                    );
                }
            }
        }
    }
}
