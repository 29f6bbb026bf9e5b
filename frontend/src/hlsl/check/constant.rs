//! Constant expressions: array sizes, template arguments, case labels and arithmetic on literals.
//!
//! The values come from the IR's folder, by way of [`arithmetic`].

use midend::ir::{self, Builder, Const, Values};
use midend::math;
use midend::target::Target;
use smallvec::{SmallVec, smallvec};

use super::report::{Limit, fail};
use super::{Args, Checked, Checker};
use crate::hlsl::arithmetic::{binary_op, constant, literal, number, value_type};
use crate::hlsl::intrinsics::{Folding, Intrinsic, Lower};
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, Modifiers, Storage, UnaryOp, VarId};
use crate::hlsl::types::{Numeric, Scalar, Shape, Type, TypeId};

/// A flattened value, each scalar encoded like a literal.
pub type Leaves = SmallVec<[u64; 4]>;

/// Larger values are left for run time.
const MOST_LEAVES: u64 = 1 << 12;

#[inline]
pub fn convert_scalar(bits: u64, from: Scalar, to: Scalar) -> u64 {
    literal(
        math::convert_constant(
            constant(bits, from),
            number(from),
            value_type(to),
            number(to),
        ),
        to,
    )
}

pub fn fold_unary(op: UnaryOp, bits: u64, scalar: Scalar) -> u64 {
    let folded = match op {
        UnaryOp::Negate if scalar.is_float() => {
            fold_binary(BinaryOp::Sub, (-0.0f64).to_bits(), bits, scalar)
        }
        UnaryOp::Negate => fold_binary(BinaryOp::Sub, 0, bits, scalar),
        UnaryOp::Not => fold_binary(BinaryOp::Xor, u64::MAX, bits, scalar),
    };
    folded.expect("only a division can fail")
}

/// Nothing for an integer division by zero.
pub fn fold_binary(op: BinaryOp, a: u64, b: u64, scalar: Scalar) -> Option<u64> {
    if matches!(op, BinaryOp::Div | BinaryOp::Rem) && !scalar.is_float() && b == 0 {
        return None;
    }
    let operands = [a, b].map(|bits| constant(bits, scalar));
    let result = ir::evaluate(binary_op(op, number(scalar)), value_type(scalar), &operands)?[0];
    Some(literal(
        result,
        if op.is_comparison() {
            Scalar::Bool
        } else {
            scalar
        },
    ))
}

/// One component of an intrinsic whose arguments are all `scalar`s, and whose result is a `result`.
fn fold_intrinsic(row: &Intrinsic, args: &[u64], scalar: Scalar, result: Scalar) -> Option<u64> {
    let value = match (row.folding, row.lowering) {
        (Folding::Exact(exact), _) => {
            let args: SmallVec<[f64; 4]> = args.iter().copied().map(f64::from_bits).collect();
            Const::float(value_type(result), exact(&args))
        }
        (_, Lower::PerComponent(code)) if row.is_pure() => {
            // Constants fold alike for every target.
            let mut b = Builder::with_capacity(Target::dxil(Default::default()), &[], 0);
            let args: Values = args
                .iter()
                .map(|&bits| b.constant(constant(bits, scalar)))
                .collect();
            let value = code.emit(&mut b, number(scalar), value_type(result), &args);
            b.as_const(value)?
        }
        _ => return None,
    };
    Some(literal(value, result))
}

impl Checker<'_> {
    /// The value of an integer constant expression, extended by its own signedness.
    pub(super) fn integer_constant(&mut self, expr: ExprId, what: &str) -> Checked<u64> {
        let Expr { ty, span, .. } = self.program[expr];
        match self.program.types.numeric(ty) {
            Some(numeric) if !numeric.scalar.is_float() && numeric.shape.components() == 1 => {
                match self.scalar_constant(expr) {
                    Some(value) => Ok(value),
                    None => fail!(self, span, "{what} must be a constant expression"),
                }
            }
            _ => fail!(
                self,
                span,
                "{what} must be an integer, not '{}'",
                self.type_name(ty)
            ),
        }
    }

    /// The value, if it is known now; of a vector, the first component.
    pub(super) fn scalar_constant(&mut self, expr: ExprId) -> Option<u64> {
        self.evaluate(expr)?.first().copied()
    }

    pub(super) fn is_constant(&mut self, expr: ExprId) -> bool {
        self.evaluate(expr).is_some()
    }

    /// Replaces a call of `intrinsic` by its value, if it is one that the checker must work out.
    pub(super) fn fold_call(&mut self, intrinsic: &Intrinsic, call: ExprId) {
        let Expr { ty, span, .. } = self.program[call];
        let Some(Numeric { scalar, shape }) = ty.as_numeric() else {
            return;
        };
        let folds_now = match intrinsic.folding {
            Folding::OnDemand => false,
            Folding::Literals => shape == Shape::Scalar && scalar.is_literal(),
            Folding::Exact(_) => true,
        };
        if !folds_now {
            return;
        }
        let Some(leaves) = self.evaluate(call) else {
            return;
        };
        self.program.exprs[call].kind = if shape == Shape::Scalar {
            ExprKind::Literal(leaves[0])
        } else {
            let literal = |&bits| self.add(ExprKind::Literal(bits), TypeId::scalar(scalar), span);
            let items: Args = leaves.iter().map(literal).collect();
            ExprKind::Construct(self.program.expr_lists.add(&items))
        };
    }

    fn evaluate(&mut self, expr: ExprId) -> Option<Leaves> {
        let Expr { kind, ty, .. } = self.program[expr];
        let size = self.program.types.leaves(ty);
        if size > MOST_LEAVES || !self.spend(size / 4) {
            return None;
        }
        Some(match kind {
            ExprKind::Literal(bits) => smallvec![bits],
            ExprKind::Var(var) => return self.variable_value(var),
            ExprKind::Field(whole, index) => {
                let id = self.program.types.struct_id(self.type_of(whole))?;
                let field = &self.program.types[id].fields[index as usize];
                let start = self.records[id].field_starts[index as usize];
                let width = field.bit_width;
                width.is_none().then_some(())?;
                self.evaluate(whole)?
                    .get(start as usize..(start + size) as usize)?
                    .into()
            }
            ExprKind::Index(whole, index) => {
                let start = self.scalar_constant(index)?.checked_mul(size)? as usize;
                self.evaluate(whole)?
                    .get(start..)?
                    .get(..size as usize)?
                    .into()
            }
            ExprKind::Swizzle(whole, picks) => {
                let whole = self.evaluate(whole)?;
                picks[..size as usize]
                    .iter()
                    .map(|&pick| whole[pick as usize])
                    .collect()
            }
            ExprKind::Convert(inner) => {
                let values = self.evaluate(inner)?;
                let from = self.type_of(inner);
                let source = |index: u64| match (self.get(from), self.get(ty)) {
                    _ if values.len() == 1 => 0,
                    (Type::Numeric(have), Type::Numeric(want)) => match (have.shape, want.shape) {
                        (Shape::Matrix(_, stride), Shape::Matrix(_, kept)) => {
                            index / u64::from(kept) * u64::from(stride) + index % u64::from(kept)
                        }
                        _ => index,
                    },
                    _ => index,
                };
                let leaf = |index| {
                    self.convert_leaf(
                        *values.get(source(index) as usize)?,
                        (from, source(index)),
                        (ty, index),
                    )
                };
                (0..size).map(leaf).collect::<Option<_>>()?
            }
            ExprKind::Construct(items) => {
                let mut all = Leaves::new();
                for position in 0..items.len() {
                    let item = self.program[items][position];
                    for (index, bits) in self.evaluate(item)?.into_iter().enumerate() {
                        all.push(self.convert_leaf(
                            bits,
                            (self.type_of(item), index as u64),
                            (ty, all.len() as u64),
                        )?);
                    }
                }
                all
            }
            ExprKind::Unary(op, inner) => {
                let scalar = self.program.types.numeric(ty)?.scalar;
                self.evaluate(inner)?
                    .iter()
                    .map(|&bits| fold_unary(op, bits, scalar))
                    .collect()
            }
            ExprKind::Binary(op, a, b) => {
                let scalar = self.program.types.numeric(self.type_of(a))?.scalar;
                let pairs = self.evaluate(a)?.into_iter().zip(self.evaluate(b)?);
                pairs
                    .map(|(a, b)| fold_binary(op, a, b, scalar))
                    .collect::<Option<_>>()?
            }
            ExprKind::Conditional(test, a, b) => {
                let arm = if self.scalar_constant(test)? != 0 {
                    a
                } else {
                    b
                };
                return self.evaluate(arm);
            }
            ExprKind::Select {
                test, arms: [a, b], ..
            } => {
                let tests = self.evaluate(test)?.into_iter().cycle();
                let arms = self.evaluate(a)?.into_iter().zip(self.evaluate(b)?);
                arms.zip(tests)
                    .map(|((a, b), test)| if test != 0 { a } else { b })
                    .collect()
            }
            ExprKind::Comma(first, last) => {
                return self.evaluate(first).and_then(|_| self.evaluate(last));
            }
            ExprKind::Intrinsic(intrinsic, args) => {
                let result = ty.as_numeric()?.scalar;
                let scalar = self
                    .type_of(*self.program[args].first()?)
                    .as_numeric()?
                    .scalar;
                let mut operands = SmallVec::<[Leaves; 3]>::new();
                for position in 0..args.len() {
                    operands.push(self.evaluate(self.program[args][position])?);
                }
                let component = |index: usize| {
                    let args: Option<Leaves> = operands
                        .iter()
                        .map(|operand| operand.get(index).copied())
                        .collect();
                    fold_intrinsic(intrinsic, &args?, scalar, result)
                };
                (0..size as usize).map(component).collect::<Option<_>>()?
            }
            _ => return None,
        })
    }

    fn convert_leaf(&self, bits: u64, from: (TypeId, u64), to: (TypeId, u64)) -> Option<u64> {
        let scalar = |(ty, index)| {
            Some(
                self.program
                    .types
                    .numeric(self.leaf_type(ty, index))?
                    .scalar,
            )
        };
        Some(convert_scalar(bits, scalar(from)?, scalar(to)?))
    }

    fn variable_value(&mut self, id: VarId) -> Option<Leaves> {
        let var = &self.program[id];
        let is_fixed = var.modifiers.contains(Modifiers::CONST)
            && matches!(var.storage, Storage::Local | Storage::Static);
        let init = var.init.filter(|_| is_fixed)?;
        if let Some(known) = self.constants.get(&id) {
            return known.clone();
        }
        // The entry ends the recursion of an initialiser that mentions its own variable.
        self.constants.insert(id, None);
        self.nesting += 1;
        let value = if self.nesting < Limit::NESTING.most {
            self.evaluate(init)
        } else {
            None
        };
        self.nesting -= 1;
        self.constants.insert(id, value.clone());
        value
    }
}
