//! Constant expressions: array sizes, template arguments, case labels and arithmetic on literals.

use smallvec::{SmallVec, smallvec};

use super::report::{Limit, fail};
use super::{Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, Modifiers, Storage, UnaryOp, VarId};
use crate::hlsl::types::{Class, Scalar, Shape, Type, TypeId};

/// A flattened value, each scalar encoded like a literal.
pub type Leaves = SmallVec<[u64; 4]>;

/// Larger values are left for run time.
const MOST_LEAVES: u64 = 1 << 12;

/// Wraps an integer to the width of `scalar`.
fn wrap(bits: u64, scalar: Scalar) -> u64 {
    let spare = 64 - scalar.bits();
    match scalar.class() {
        Class::Signed => ((bits << spare) as i64 >> spare) as u64,
        Class::Bool => bits & 1,
        _ => bits << spare >> spare,
    }
}

fn round(value: f64, scalar: Scalar) -> u64 {
    match scalar.bits() {
        16 => half::f16::from_f64(value).to_f64(),
        32 => f64::from(value as f32),
        _ => value,
    }
    .to_bits()
}

pub fn convert_scalar(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let value = f64::from_bits(bits);
    match (from.class(), to.class()) {
        (Class::Float, Class::Bool) => u64::from(value != 0.0),
        (_, Class::Bool) => u64::from(bits != 0),
        (Class::Float, Class::Float) => round(value, to),
        (Class::Float, Class::Signed) => {
            let most = i64::MAX >> (64 - to.bits());
            (value as i64).clamp(!most, most) as u64
        }
        (Class::Float, _) => (value as u64).min(u64::MAX >> (64 - to.bits())),
        (Class::Signed, Class::Float) => round(bits as i64 as f64, to),
        (_, Class::Float) => round(bits as f64, to),
        _ => wrap(bits, to),
    }
}

/// The same 32 bits as another type.
fn reinterpret(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let word = if from.is_float() { (f64::from_bits(bits) as f32).to_bits() } else { bits as u32 };
    if to.is_float() { f64::from(f32::from_bits(word)).to_bits() } else { wrap(word.into(), to) }
}

pub fn fold_unary(op: UnaryOp, bits: u64, scalar: Scalar) -> u64 {
    match op {
        UnaryOp::Negate if scalar.is_float() => bits ^ 1 << 63,
        UnaryOp::Negate => wrap(bits.wrapping_neg(), scalar),
        UnaryOp::Not => wrap(!bits, scalar),
    }
}

/// Nothing for an integer division by zero.
pub fn fold_binary(op: BinaryOp, a: u64, b: u64, scalar: Scalar) -> Option<u64> {
    use BinaryOp::*;
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let is_signed = scalar.class() == Class::Signed;
    if op.is_comparison() {
        let order = match scalar.class() {
            Class::Float => x.partial_cmp(&y),
            Class::Signed => Some((a as i64).cmp(&(b as i64))),
            _ => Some(a.cmp(&b)),
        };
        let holds = order.map_or(op == Ne, |order| match op {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Lt => order.is_lt(),
            Le => order.is_le(),
            Gt => order.is_gt(),
            _ => order.is_ge(),
        });
        return Some(holds.into());
    }
    if scalar.is_float() {
        let value = match op {
            Add => x + y,
            Sub => x - y,
            Mul => x * y,
            Div => x / y,
            _ => x % y,
        };
        return Some(round(value, scalar));
    }
    let amount = b as u32 & (scalar.bits() - 1);
    let bits = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div | Rem if b == 0 => return None,
        Div if is_signed => (a as i64).wrapping_div(b as i64) as u64,
        Rem if is_signed => (a as i64).wrapping_rem(b as i64) as u64,
        Div => a / b,
        Rem => a % b,
        Shl => a << amount,
        Shr if is_signed => (a as i64 >> amount) as u64,
        Shr => a >> amount,
        And => a & b,
        Or => a | b,
        _ => a ^ b,
    };
    Some(wrap(bits, scalar))
}

/// A componentwise intrinsic on one component, all operands being `scalar`s.
pub fn fold_intrinsic(intrinsic: Intrinsic, args: &[u64], scalar: Scalar) -> Option<u64> {
    use Intrinsic::*;
    let is_less = |a, b| fold_binary(BinaryOp::Lt, a, b, scalar) == Some(1);
    let is_nan = |a| scalar.is_float() && f64::from_bits(a).is_nan();
    let least = |a, b| if is_less(b, a) || is_nan(a) { b } else { a };
    let greatest = |a, b| if is_less(a, b) || is_nan(a) { b } else { a };
    match (intrinsic, args) {
        (Min, &[a, b]) => return Some(least(a, b)),
        (Max, &[a, b]) => return Some(greatest(a, b)),
        (Clamp, &[a, low, high]) => return Some(least(greatest(a, low), high)),
        (Abs, &[a]) if !scalar.is_float() => {
            return Some(greatest(a, fold_unary(UnaryOp::Negate, a, scalar)));
        }
        _ if !scalar.is_float() => return None,
        _ => {}
    }
    let x = f64::from_bits(*args.first()?);
    let y = args.get(1).copied().map_or(0.0, f64::from_bits);
    let value = match intrinsic {
        Abs => x.abs(),
        Acos => x.acos(),
        Asin => x.asin(),
        Atan => x.atan(),
        Atan2 => x.atan2(y),
        Ceil => x.ceil(),
        Cos => x.cos(),
        Cosh => x.cosh(),
        Degrees => x.to_degrees(),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Floor => x.floor(),
        Frac => x - x.floor(),
        Log => x.ln(),
        Log10 => x.log10(),
        Log2 => x.log2(),
        Pow => x.powf(y),
        Radians => x.to_radians(),
        Rcp => x.recip(),
        Rsqrt => x.sqrt().recip(),
        Sin => x.sin(),
        Sinh => x.sinh(),
        Sqrt => x.sqrt(),
        Tan => x.tan(),
        Tanh => x.tanh(),
        Trunc => x.trunc(),
        _ => return None,
    };
    Some(round(value, scalar))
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
            _ => fail!(self, span, "{what} must be an integer, not '{}'", self.type_name(ty)),
        }
    }

    /// The value, if it is known now; of a vector, the first component.
    pub(super) fn scalar_constant(&mut self, expr: ExprId) -> Option<u64> {
        self.evaluate(expr)?.first().copied()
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
                let (start, width) = (self.records[id].field_starts[index as usize], field.bit_width);
                width.is_none().then_some(())?;
                self.evaluate(whole)?.get(start as usize..(start + size) as usize)?.into()
            }
            ExprKind::Index(whole, index) => {
                let start = self.scalar_constant(index)?.checked_mul(size)? as usize;
                self.evaluate(whole)?.get(start..)?.get(..size as usize)?.into()
            }
            ExprKind::Swizzle(whole, picks) => {
                let whole = self.evaluate(whole)?;
                picks[..size as usize].iter().map(|&pick| whole[pick as usize]).collect()
            }
            ExprKind::Convert(inner) => {
                let (values, from) = (self.evaluate(inner)?, self.type_of(inner));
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
                self.evaluate(inner)?.iter().map(|&bits| fold_unary(op, bits, scalar)).collect()
            }
            ExprKind::Binary(op, a, b) => {
                let scalar = self.program.types.numeric(self.type_of(a))?.scalar;
                let pairs = self.evaluate(a)?.into_iter().zip(self.evaluate(b)?);
                pairs.map(|(a, b)| fold_binary(op, a, b, scalar)).collect::<Option<_>>()?
            }
            ExprKind::Conditional(test, a, b) => {
                let arm = if self.scalar_constant(test)? != 0 { a } else { b };
                return self.evaluate(arm);
            }
            ExprKind::Select(test, a, b) => {
                let tests = self.evaluate(test)?.into_iter().cycle();
                let arms = self.evaluate(a)?.into_iter().zip(self.evaluate(b)?);
                arms.zip(tests).map(|((a, b), test)| if test != 0 { a } else { b }).collect()
            }
            ExprKind::Comma(first, last) => return self.evaluate(first).and_then(|_| self.evaluate(last)),
            ExprKind::Intrinsic(intrinsic, args) => {
                let scalar = ty.as_numeric()?.scalar;
                let mut operands = SmallVec::<[Leaves; 3]>::new();
                for position in 0..args.len() {
                    operands.push(self.evaluate(self.program[args][position])?);
                }
                if let (Intrinsic::AsFloat | Intrinsic::AsInt | Intrinsic::AsUint, [operand]) =
                    (intrinsic, &*operands)
                {
                    let from = self.type_of(self.program[args][0]).as_numeric()?.scalar;
                    return Some(operand.iter().map(|&bits| reinterpret(bits, from, scalar)).collect());
                }
                let component = |index: usize| {
                    let args: Option<Leaves> =
                        operands.iter().map(|operand| operand.get(index).copied()).collect();
                    fold_intrinsic(intrinsic, &args?, scalar)
                };
                (0..size as usize).map(component).collect::<Option<_>>()?
            }
            _ => return None,
        })
    }

    fn convert_leaf(&self, bits: u64, from: (TypeId, u64), to: (TypeId, u64)) -> Option<u64> {
        let scalar = |(ty, index)| Some(self.program.types.numeric(self.leaf_type(ty, index))?.scalar);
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
        let value = if self.nesting < Limit::NESTING.most { self.evaluate(init) } else { None };
        self.nesting -= 1;
        self.constants.insert(id, value.clone());
        value
    }
}
