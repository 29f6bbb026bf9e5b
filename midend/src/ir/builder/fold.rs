//! The exact rewrites that are cheap enough to try on every instruction.
//!
//! Each one gives an existing value or at most as many instructions as it was asked for. Rules that
//! are inexact, or that need to know a value's other uses, belong to the `simplify` pass.

use smallvec::SmallVec;

use super::*;

impl Builder {
    /// A simpler form of an op with one result, whose operands are of these `kinds`.
    ///
    /// Most ops have none, so this rules out what it can before it calls on any rule.
    #[inline(always)]
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Value], kinds: Kinds) -> Option<Value> {
        if kinds == Kinds::CONST
            && let Some(results) = self.evaluate(op, ty, args)
        {
            return Some(self.constant(results[0]));
        }
        if let &[a, b, ..] = args
            && (a > b || kinds.contains(Kinds::CONST))
            && self.rank(a) > self.rank(b)
            && let Some(swapped) = swapped(op)
        {
            return Some(self.with_swapped_operands(swapped, ty, args));
        }
        match *args {
            [a] => self.fold_unary(op, ty, a),
            [a, b] if kinds.contains(Kinds::CONST) || a == b || ty == Type::I1 => {
                self.fold_two(op, ty, a, b)
            }
            [condition, a, b] if op == Op::Select => self.fold_select(ty, condition, a, b),
            [input, x, y] if let Op::Reinterpolate(at) = op => {
                self.fold_reinterpolate(at, input, x, y)
            }
            _ => None,
        }
    }

    fn with_swapped_operands(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match *args {
            [a, b] => self.op_as(op, ty, &[b, a]),
            [a, b, c] => self.op_as(op, ty, &[b, a, c]),
            _ => unreachable!("{op:?} does not commute"),
        }
    }

    fn fold_two(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        // What a rule emits need not keep the promises of the op that it replaces.
        let flags = self.flags;
        self.flags -= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        let folded = match self.as_const(b) {
            Some(constant) if ty.is_int() => self.fold_int_constant(op, a, constant),
            Some(constant) if ty.is_float() => self.fold_float_constant(op, a, constant),
            _ => self.fold_binary(op, ty, a, b),
        };
        self.flags = flags;
        folded
    }

    fn fold_reinterpolate(
        &mut self,
        at: Interpolant,
        input: Value,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        let (Op::LoadInput, &[element, row, column, _]) = self.dfg().view(input)? else {
            return None;
        };
        let mut args = Values::from_slice(&[element, row, column]);
        let op = match at {
            Interpolant::Centroid => Op::EvalCentroid,
            Interpolant::Sample => {
                args.push(x);
                Op::EvalSampleIndex
            }
            Interpolant::Offset => {
                args.extend([x, y]);
                Op::EvalSnapped
            }
            Interpolant::Vertex => {
                args.push(self.op_as(Op::Trunc, Type::I8, &[x]));
                Op::AttributeAtVertex
            }
        };
        Some(self.op_as(op, self.ty(input), &args))
    }

    /// A simpler form of an op with no result or several.
    #[inline]
    pub(super) fn fold_many(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        kinds: Kinds,
    ) -> Option<Values> {
        match (op, args) {
            (Op::Discard, &[condition]) if self.dfg().as_bits(condition) == Some(0) => {
                Some(Values::new())
            }
            (Op::SplitDouble, &[whole])
                if let Some((Op::MakeDouble, halves)) = self.dfg().view(whole) =>
            {
                Some(Values::from_slice(halves))
            }
            _ if kinds != Kinds::CONST => None,
            _ => Some(
                self.evaluate(op, ty, args)?
                    .into_iter()
                    .map(|result| self.constant(result))
                    .collect(),
            ),
        }
    }

    /// The results of an op on constants, if it is arithmetic.
    fn evaluate(&self, op: Op, ty: Type, args: &[Value]) -> Option<Consts> {
        if !op.info().class.is_arithmetic() && op != Op::NonUniform {
            return None;
        }
        match *args {
            [a] => evaluate(op, ty, &[self.as_const(a)?]),
            [a, b] => evaluate(op, ty, &[self.as_const(a)?, self.as_const(b)?]),
            _ => {
                let constants = args.iter().filter_map(|&arg| self.as_const(arg));
                evaluate(op, ty, &constants.collect::<SmallVec<[Const; 8]>>())
            }
        }
    }

    /// Orders the operands of a commutative op: older values first, constants last.
    #[inline]
    fn rank(&self, value: Value) -> (bool, Value) {
        (self.dfg().is_constant(value), value)
    }

    /// `x` and `c`, if `value` is `x op c`.
    #[inline(always)]
    fn with_constant(&self, op: Op, value: Value) -> Option<(Value, Const)> {
        match self.dfg().view(value)? {
            (inner, &[x, c]) if inner == op => Some((x, self.as_const(c)?)),
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        use Op::*;
        if matches!(op, Trunc | ZExt | SExt | FTrunc | FExt | Bitcast) && self.ty(a) == ty {
            return Some(a);
        }
        let (inner, &[x]) = self.dfg().view(a)? else {
            return None;
        };
        let from = self.ty(x);
        Some(match (op, inner) {
            (Bitcast, Bitcast)
            | (ZExt, ZExt)
            | (SExt, SExt | ZExt)
            | (Trunc, Trunc)
            | (FExt, FExt) => self.op_as(inner, ty, &[x]),
            (Trunc, ZExt | SExt) | (FTrunc, FExt) if from.bits() < ty.bits() => {
                self.op_as(inner, ty, &[x])
            }
            (Trunc, ZExt | SExt) | (FTrunc, FExt) => self.op_as(op, ty, &[x]),
            (UToF | SToF, ZExt) => self.op_as(UToF, ty, &[x]),
            (FAbs, FAbs | Saturate) | (Saturate, Saturate) | (NonUniform, NonUniform) => a,
            (
                Floor | Ceil | RoundEven | RoundToZero,
                Floor | Ceil | RoundEven | RoundToZero | UToF | SToF,
            ) => a,
            _ => return None,
        })
    }

    fn fold_binary(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        Some(match op {
            And | Or | SMin | SMax | UMin | UMax | FMin | FMax if a == b => a,
            Sub | Xor if a == b => self.int(ty, 0),
            ICmp(predicate) if a == b => self.bool(predicate.holds(std::cmp::Ordering::Equal)),
            Shl | LShr | AShr if self.dfg().as_bits(a) == Some(0) => a,
            Add | Sub if ty == Type::I1 => self.op(Xor, &[a, b]),
            Mul if ty == Type::I1 => self.op(And, &[a, b]),
            _ => return None,
        })
    }

    fn fold_int_constant(&mut self, op: Op, a: Value, c: Const) -> Option<Value> {
        use Op::*;
        let ty = c.ty;
        let bits = c.bits;
        let ones = ty.mask();
        Some(match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr | UMax if bits == 0 => a,
            Mul | UDiv | SDiv if bits == 1 => a,
            And | UMin if bits == ones => a,
            Mul | And | UMin if bits == 0 => self.constant(c),
            Or | UMax if bits == ones => self.constant(c),
            URem | SRem if bits == 1 => self.int(ty, 0),
            // Folding can make a zero divisor where the source has none.
            UDiv | SDiv | URem | SRem if bits == 0 && self.target.refuses_zero_divisors => {
                self.int(ty, ones)
            }
            Sub => self.op_imm(Add, a, bits.wrapping_neg()),
            Mul if bits.is_power_of_two() => self.op_imm(Shl, a, bits.ilog2().into()),
            UDiv if bits.is_power_of_two() => self.op_imm(LShr, a, bits.ilog2().into()),
            URem if bits.is_power_of_two() => self.op_imm(And, a, bits - 1),
            Shl | LShr | AShr if bits >= ty.bits().into() => {
                self.op_imm(op, a, bits % u64::from(ty.bits()))
            }
            Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax
                if let Some((x, inner)) = self.with_constant(op, a) =>
            {
                self.op_imm(op, x, evaluate(op, ty, &[inner, c])?[0].bits)
            }
            Xor if ty == Type::I1 => match self.dfg().view(a)? {
                (ICmp(predicate), &[x, y]) => self.icmp(predicate.negated(), x, y),
                _ => return None,
            },
            ICmp(predicate) => return self.fold_comparison(predicate, a, c),
            _ => return None,
        })
    }

    fn fold_comparison(&mut self, predicate: IntPredicate, a: Value, c: Const) -> Option<Value> {
        use IntPredicate::*;
        let test =
            |value: Const| evaluate(Op::ICmp(predicate), c.ty, &[value, c]).map(|result| result[0]);
        // An operand with only two possible values is a test of what chooses between them.
        let two_valued = match self.dfg().view(a) {
            _ if c.ty == Type::I1 => Some((a, Const::bool(true), Const::bool(false))),
            Some((Op::ZExt, &[x])) if self.ty(x) == Type::I1 => {
                Some((x, Const::new(c.ty, 1), Const::new(c.ty, 0)))
            }
            Some((Op::SExt, &[x])) if self.ty(x) == Type::I1 => {
                Some((x, Const::new(c.ty, !0), Const::new(c.ty, 0)))
            }
            Some((Op::Select, &[x, yes, no])) => self
                .as_const(yes)
                .zip(self.as_const(no))
                .map(|(y, n)| (x, y, n)),
            _ => None,
        };
        if let Some((condition, yes, no)) = two_valued {
            let yes = self.constant(test(yes)?);
            let no = self.constant(test(no)?);
            return Some(self.select(condition, yes, no));
        }
        Some(match (predicate, c.bits) {
            (Ult | Uge, 0) => self.bool(predicate == Uge),
            (Ugt, 0) | (Uge, 1) => self.op_imm(Op::ICmp(Ne), a, 0),
            (Ule, 0) | (Ult, 1) => self.op_imm(Op::ICmp(Eq), a, 0),
            _ => return None,
        })
    }

    fn fold_float_constant(&mut self, op: Op, a: Value, c: Const) -> Option<Value> {
        let is = |value: f64| c.to_f64().to_bits() == value.to_bits();
        match op {
            // Dropping one of these keeps a denormal that the hardware might have flushed.
            _ if self.flags.contains(Flags::PRECISE) => None,
            Op::FMul | Op::FDiv if is(1.0) => Some(a),
            Op::FAdd if is(-0.0) => Some(a),
            Op::FSub if is(0.0) => Some(a),
            _ => None,
        }
    }

    fn fold_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        let dfg = self.dfg();
        Some(match (dfg.as_bits(condition), dfg.def(a), dfg.def(b)) {
            (Some(0), ..) => b,
            (Some(_), ..) => a,
            (_, Def::Undef, _) => b,
            (_, _, Def::Undef) => a,
            _ if a == b => a,
            (_, Def::Const(1), Def::Const(0)) if ty.is_int() => {
                self.op_as(Op::ZExt, ty, &[condition])
            }
            (_, Def::Const(0), Def::Const(1)) if ty == Type::I1 => self.not(condition),
            _ if let Some((negated, _)) = self.with_constant(Op::Xor, condition) => {
                self.select(negated, b, a)
            }
            _ => match (dfg.view(a), dfg.view(b)) {
                (Some((Op::Select, &[inner, a, _])), _) if inner == condition => {
                    self.select(condition, a, b)
                }
                (_, Some((Op::Select, &[inner, _, b]))) if inner == condition => {
                    self.select(condition, a, b)
                }
                _ => return None,
            },
        })
    }
}

/// The op that gives the same result when its first two operands are exchanged.
#[inline]
fn swapped(op: Op) -> Option<Op> {
    match op {
        Op::ICmp(predicate) => Some(Op::ICmp(predicate.swapped())),
        Op::FCmp(predicate) => Some(Op::FCmp(predicate.swapped())),
        _ => op.info().commutative.then_some(op),
    }
}
