//! Constant expressions: array sizes, template arguments, case labels and arithmetic on literals.
//!
//! This walks the tree, and leaves all arithmetic to the IR's folder. So a constant is what the
//! code would compute, on any host.

use midend::interface::Profile;
use midend::ir::{self, Builder, Const, Values};
use midend::math;
use midend::target::Target;
use smallvec::{SmallVec, smallvec};

use super::report::{Limit, fail};
use super::{Args, Checked, Checker};
use crate::hlsl::arithmetic::{binary_op, constant, literal, number, value_type};
use crate::hlsl::intrinsics::{Folding, Intrinsic, Lower};
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, List, UnaryOp, VarId};
use crate::hlsl::types::{Numeric, Scalar, Shape, TypeId};

/// The scalars of a value, each encoded like a literal.
pub type Leaves = SmallVec<[u64; 4]>;

/// Larger values are left for run time.
const MOST_LEAVES: u64 = 1 << 12;

#[inline]
pub fn convert_scalar(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let value = constant(bits, from);
    let converted = math::convert_constant(value, number(from), value_type(to), number(to));
    literal(converted, to)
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
    let result_scalar = if op.is_comparison() {
        Scalar::Bool
    } else {
        scalar
    };
    Some(literal(result, result_scalar))
}

/// One component of an intrinsic whose arguments are all `scalar`s, and whose result is a `result`.
fn fold_intrinsic(row: &Intrinsic, args: &[u64], scalar: Scalar, result: Scalar) -> Option<u64> {
    let value = match (row.folding, row.lowering) {
        (Folding::Exact(exact), _) => {
            let args: SmallVec<[f64; 4]> = args.iter().copied().map(f64::from_bits).collect();
            Const::float(value_type(result), exact(&args))
        }
        (Folding::OnDemand | Folding::Literals, Lower::PerComponent(code)) => {
            // Constants fold alike for every target.
            let target = Target::dxil(Profile::default());
            let mut b = Builder::with_capacity(target, &[], 0);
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
        if !self.types().is_single_integer(ty) {
            let found = self.type_name(ty);
            return fail!(self, span, "{what} must be an integer, not '{found}'");
        }
        match self.scalar_constant(expr) {
            Some(value) => Ok(value),
            None => fail!(self, span, "{what} must be a constant expression"),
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
            Folding::Never | Folding::OnDemand => false,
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

    /// Nothing, unless it is a constant expression.
    fn evaluate(&mut self, expr: ExprId) -> Option<Leaves> {
        let Expr { kind, ty, .. } = self.program[expr];
        let size = self.types().leaves(ty);
        if size > MOST_LEAVES || !self.spend(size / 4) {
            return None;
        }
        match kind {
            ExprKind::Literal(bits) => Some(smallvec![bits]),
            ExprKind::Var(var) => self.variable_value(var),
            ExprKind::Field(whole, index) => {
                let owner = &self.types()[self.types().struct_id(self.type_of(whole))?];
                if owner.fields[index as usize].bit_width.is_some() {
                    return None;
                }
                self.evaluate_part(whole, owner.field_starts[index as usize], size)
            }
            ExprKind::Index(whole, index) => {
                let start = self.scalar_constant(index)?.checked_mul(size)?;
                self.evaluate_part(whole, start, size)
            }
            ExprKind::Swizzle(whole, picks) => {
                let whole = self.evaluate(whole)?;
                let picks = picks[..size as usize].iter();
                Some(picks.map(|&pick| whole[pick as usize]).collect())
            }
            ExprKind::Convert(inner) => self.evaluate_conversion(inner, ty),
            ExprKind::Construct(items) => self.evaluate_construction(items, ty),
            ExprKind::Unary(op, inner) => {
                let scalar = self.types().numeric(ty)?.scalar;
                let operand = self.evaluate(inner)?.into_iter();
                Some(operand.map(|bits| fold_unary(op, bits, scalar)).collect())
            }
            ExprKind::Binary(op, a, b) => {
                let scalar = self.types().numeric(self.type_of(a))?.scalar;
                let pairs = self.evaluate(a)?.into_iter().zip(self.evaluate(b)?);
                pairs.map(|(a, b)| fold_binary(op, a, b, scalar)).collect()
            }
            ExprKind::Conditional(test, a, b) => match self.scalar_constant(test)? {
                0 => self.evaluate(b),
                _ => self.evaluate(a),
            },
            ExprKind::Select { test, arms, .. } => {
                let tests = self.evaluate(test)?.into_iter().cycle();
                let arms = self
                    .evaluate(arms[0])?
                    .into_iter()
                    .zip(self.evaluate(arms[1])?);
                let choose = |((a, b), test)| if test != 0 { a } else { b };
                Some(arms.zip(tests).map(choose).collect())
            }
            ExprKind::Comma(first, last) if self.is_constant(first) => self.evaluate(last),
            ExprKind::Intrinsic(row, args) => self.evaluate_intrinsic(row, args, ty),
            ExprKind::Comma(..)
            | ExprKind::String(_)
            | ExprKind::Element { .. }
            | ExprKind::Contents(_)
            | ExprKind::Heap { .. }
            | ExprKind::Assign(..)
            | ExprKind::Update { .. }
            | ExprKind::Call(..)
            | ExprKind::Method(..)
            | ExprKind::Out { .. } => None,
        }
    }

    fn evaluate_part(&mut self, whole: ExprId, start: u64, size: u64) -> Option<Leaves> {
        let whole = self.evaluate(whole)?;
        Some(whole.get(start as usize..)?.get(..size as usize)?.into())
    }

    fn evaluate_conversion(&mut self, operand: ExprId, to: TypeId) -> Option<Leaves> {
        let values = self.evaluate(operand)?;
        let from = self.type_of(operand);
        let mut converted = Leaves::new();
        for index in 0..self.types().leaves(to) {
            let source = match (from.as_numeric(), to.as_numeric()) {
                _ if values.len() == 1 => 0,
                (Some(from), Some(to)) => to.shape.source_in(from.shape, index),
                _ => index,
            };
            let bits = *values.get(source as usize)?;
            let have = self.leaf_scalar(from, source)?;
            converted.push(convert_scalar(bits, have, self.leaf_scalar(to, index)?));
        }
        Some(converted)
    }

    fn evaluate_construction(&mut self, items: List<ExprId>, ty: TypeId) -> Option<Leaves> {
        let mut all = Leaves::new();
        for position in 0..items.len() {
            let item = self.program[items][position];
            for (index, bits) in (0..).zip(self.evaluate(item)?) {
                let have = self.leaf_scalar(self.type_of(item), index)?;
                let want = self.leaf_scalar(ty, all.len() as u64)?;
                all.push(convert_scalar(bits, have, want));
            }
        }
        Some(all)
    }

    fn evaluate_intrinsic(
        &mut self,
        row: &Intrinsic,
        args: List<ExprId>,
        ty: TypeId,
    ) -> Option<Leaves> {
        let result = ty.as_numeric()?;
        let scalar = self.type_of(*self.program[args].first()?).as_scalar()?;
        let mut operands = SmallVec::<[Leaves; 3]>::new();
        for position in 0..args.len() {
            operands.push(self.evaluate(self.program[args][position])?);
        }
        let mut components = Leaves::new();
        for index in 0..result.shape.components() as usize {
            let component_of = |operand: &Leaves| operand.get(index).copied();
            let args: Leaves = operands.iter().map(component_of).collect::<Option<_>>()?;
            components.push(fold_intrinsic(row, &args, scalar, result.scalar)?);
        }
        Some(components)
    }

    fn leaf_scalar(&self, ty: TypeId, index: u64) -> Option<Scalar> {
        let types = self.types();
        Some(types.numeric(types.leaf_type(ty, index))?.scalar)
    }

    fn variable_value(&mut self, id: VarId) -> Option<Leaves> {
        let var = &self.program[id];
        let init = var.init.filter(|_| var.is_named_constant())?;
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
