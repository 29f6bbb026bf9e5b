//! Expressions, each lowered as a place or as a value, whichever it is by nature.

use midend::ir::{Flags, Hint, Op, Type, Value, Values};

use super::convert::{Flat, Unit};
use super::place::{Offset, Place, Root};
use super::{Lowering, Result, WHOLE_UNSIZED_ARRAY};
use crate::hlsl::arithmetic::{binary_op, constant, number};
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, Modifiers, Storage, UnaryOp};
use crate::hlsl::types::{Object, ObjectKind, Scalar, TypeId};

impl Lowering<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Result<Values> {
        let expr = &self.program[id];
        self.nested(expr.span, |this| this.lower_value(id, expr))
    }

    pub(super) fn scalar(&mut self, id: ExprId) -> Result<Value> {
        Ok(self.value(id)?[0])
    }

    pub(super) fn place(&mut self, id: ExprId) -> Result<Place> {
        let expr = &self.program[id];
        self.nested(expr.span, |this| this.lower_place(id, expr))
    }

    /// Lowers an expression for its side effects alone.
    pub(super) fn effect(&mut self, id: ExprId) -> Result {
        self.place(id).map(drop)
    }

    /// Lowers a value that is to be `precise`, if asked, without inexact folding on the way.
    pub(super) fn value_for(&mut self, id: ExprId, precise: bool) -> Result<Values> {
        self.with_flags(
            if precise {
                Flags::PRECISE
            } else {
                Flags::empty()
            },
            |this| this.value(id),
        )
    }

    fn lower_value(&mut self, id: ExprId, &Expr { kind, ty, span }: &Expr) -> Result<Values> {
        let program = self.program;
        match kind {
            ExprKind::Literal(bits) => {
                let value = self.b.constant(constant(bits, self.numeric(ty).scalar));
                Ok(Values::from_slice(&[value]))
            }
            ExprKind::String(_) => Ok(self.undefined(ty)),
            ExprKind::Heap {
                index,
                globally_coherent,
            } => {
                let index = self.index_value(index)?;
                self.b.span = span;
                Ok(Values::from_slice(&[self.heap_handle(
                    ty,
                    index,
                    globally_coherent,
                )?]))
            }
            ExprKind::Convert(operand) if ty == TypeId::VOID => {
                self.effect(operand).map(|()| Values::new())
            }
            ExprKind::Convert(operand) if !program.types.is_unsized(program[operand].ty) => {
                let leaves = self.value(operand)?;
                self.b.span = span;
                self.convert(leaves, program[operand].ty, ty)
            }
            ExprKind::Construct(operands) => {
                let mut flat = Flat::new();
                for &operand in &program[operands] {
                    let leaves = self.value(operand)?;
                    self.flatten(&leaves, program[operand].ty, Unit::Field, &mut flat);
                }
                self.b.span = span;
                self.assemble(&flat, ty, Unit::Field)
            }
            ExprKind::Unary(op, operand) => {
                let leaves = self.value(operand)?;
                self.b.span = span;
                let apply = |leaf| {
                    if op == UnaryOp::Negate {
                        self.b.neg(leaf)
                    } else {
                        self.b.not(leaf)
                    }
                };
                Ok(leaves.into_iter().map(apply).collect())
            }
            ExprKind::Binary(op, left, right) => {
                let a = self.value(left)?;
                let b = self.value(right)?;
                self.b.span = span;
                Ok(self.binary(op, program[left].ty, a, &b))
            }
            ExprKind::Conditional(condition, yes, no) => self.conditional(condition, [yes, no], ty),
            ExprKind::Select {
                test,
                arms: [yes, no],
                is_call,
            } => {
                let mut operands: [Values; 3] = Default::default();
                for index in if is_call { [2, 1, 0] } else { [0, 1, 2] } {
                    operands[index] = self.value([test, yes, no][index])?;
                }
                let [conditions, yes, no] = operands;
                self.b.span = span;
                let choices = conditions.iter().cycle().zip(yes.into_iter().zip(no));
                Ok(choices
                    .map(|(&condition, (yes, no))| self.b.select(condition, yes, no))
                    .collect())
            }
            ExprKind::Assign(place, value) => {
                let (place, stored) = self.assign(place, value)?;
                if place.bits.is_some() {
                    self.load(place)
                } else {
                    Ok(stored)
                }
            }
            ExprKind::Update {
                op,
                place,
                value,
                yields_old,
            } => {
                let (place, [old, new]) = self.update(op, place, value)?;
                if place.bits.is_some() && !yields_old {
                    self.load(place)
                } else {
                    Ok(if yields_old { old } else { new })
                }
            }
            ExprKind::Intrinsic(intrinsic, args) => self.intrinsic(intrinsic, &program[args], ty),
            ExprKind::Method(method, args) => self.intrinsic(method, &program[args], ty),
            _ => {
                if program.types.is_unsized(ty) {
                    return self.fail(WHOLE_UNSIZED_ARRAY);
                }
                let place = self.lower_place(id, &program[id])?;
                self.b.span = span;
                self.load(place)
            }
        }
    }

    fn lower_place(&mut self, id: ExprId, expr: &Expr) -> Result<Place> {
        let ty = expr.ty;
        match expr.kind {
            ExprKind::Var(var) => self.variable(var),
            ExprKind::Field(base, field) => self
                .place(base)
                .map(|base| self.field(base, field as usize, ty)),
            ExprKind::Index(base, index) => {
                // As in DXC, an array's index comes first, and any other last.
                let is_array = self.is_aggregate(self.program[base].ty);
                let early = is_array.then(|| self.index_value(index)).transpose()?;
                let base = self.place(base)?;
                let index = early.map_or_else(|| self.index_value(index), Ok)?;
                self.b.span = expr.span;
                self.index(base, self.offset(index))
            }
            ExprKind::Swizzle(base, components) => self
                .place(base)
                .map(|base| self.swizzle(base, ty, components)),
            ExprKind::Element {
                resource,
                index,
                level,
            } => {
                let object = self.object(resource);
                let handle = self.scalar(resource)?;
                let level = level.map(|level| self.index_value(level)).transpose()?;
                let coordinates = self.value(index)?;
                Ok(match object.kind {
                    ObjectKind::StructuredBuffer(_) => {
                        self.structured_element(object, handle, coordinates[0])
                    }
                    _ => self.texel(object, handle, &coordinates, level, &[]),
                })
            }
            ExprKind::Contents(buffer) => {
                let resources = match self.program[buffer].kind {
                    ExprKind::Var(var)
                        if matches!(self.program[var].storage, Storage::Uniform(_)) =>
                    {
                        Some((var, Offset::ZERO))
                    }
                    _ => None,
                };
                let root = Root::Constants {
                    handle: self.scalar(buffer)?,
                    offset: Offset::ZERO,
                    resources,
                };
                Ok(Place {
                    row_major: self.options.row_major,
                    ..Place::new(ty, root)
                })
            }
            ExprKind::Assign(place, value) => Ok(self.assign(place, value)?.0),
            ExprKind::Update {
                op,
                place,
                value,
                yields_old: false,
            } => Ok(self.update(op, place, value)?.0),
            ExprKind::Comma(first, second) => self.effect(first).and_then(|()| self.place(second)),
            ExprKind::Call(function, args) => self.call(function, &self.program[args]),
            ExprKind::Out { place, .. } => self.place(place),
            ExprKind::Convert(operand) if self.program[operand].ty == ty => self.place(operand),
            ExprKind::Convert(operand)
                if self.program.types.is_unsized(self.program[operand].ty) =>
            {
                self.place(operand)
                    .and_then(|place| self.with_length_of(ty, place))
            }
            _ => {
                let leaves = self.lower_value(id, expr)?;
                Ok(self.hold(ty, &leaves))
            }
        }
    }

    pub(super) fn object(&self, id: ExprId) -> Object {
        self.program
            .types
            .object(self.program[id].ty)
            .expect("the checker made this an object")
    }

    /// Any integer scalar, as an `I32`.
    fn index_value(&mut self, id: ExprId) -> Result<Value> {
        let index = self.scalar(id)?;
        Ok(self.convert_scalar(index, self.numeric(self.program[id].ty).scalar, Scalar::Int))
    }

    /// The two sides of an assignment.
    fn place_and_value(&mut self, place: ExprId, value: ExprId) -> Result<(Place, Values)> {
        let span = self.b.span;
        let is_from_left = self.is_assigned_from_left(self.program[place].ty);
        let early = is_from_left.then(|| self.place(place)).transpose()?;
        let leaves = self.value_for(value, self.names_precise(place))?;
        let place = early.map_or_else(|| self.place(place), Ok)?;
        self.b.span = span;
        Ok((place, leaves))
    }

    fn assign(&mut self, place: ExprId, value: ExprId) -> Result<(Place, Values)> {
        let (place, leaves) = self.place_and_value(place, value)?;
        self.store(place, &leaves)?;
        Ok((place, leaves))
    }

    /// Gives the place, what it held and what was stored.
    fn update(
        &mut self,
        op: BinaryOp,
        place: ExprId,
        value: ExprId,
    ) -> Result<(Place, [Values; 2])> {
        let ty = self.program[value].ty;
        let (place, operand) = self.place_and_value(place, value)?;
        let old = self.load(place)?;
        let widened = self.convert(old.clone(), place.ty, ty)?;
        let flags = if place.precise {
            Flags::PRECISE
        } else {
            Flags::empty()
        };
        let result = self.with_flags(flags, |this| this.binary(op, ty, widened, &operand));
        let new = self.convert(result, ty, place.ty)?;
        self.store(place, &new)?;
        Ok((place, [old, new]))
    }

    /// Whether the expression is a part of a `precise` variable or field.
    fn names_precise(&self, mut id: ExprId) -> bool {
        loop {
            id = match self.program[id].kind {
                ExprKind::Var(var) => {
                    return self.program[var].modifiers.contains(Modifiers::PRECISE);
                }
                ExprKind::Field(base, field) => {
                    if self.fields(self.program[base].ty)[field as usize]
                        .modifiers
                        .contains(Modifiers::PRECISE)
                    {
                        return true;
                    }
                    base
                }
                ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => base,
                _ => return false,
            }
        }
    }

    fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], ty: TypeId) -> Result<Values> {
        let span = self.b.span;
        let condition = self.scalar(condition)?;
        if let Some(known) = self.b.as_const(condition) {
            return self.value(arms[usize::from(known.bits == 0)]);
        }
        self.b.span = span;
        let scope = self.b.begin_if(condition, Hint::None);
        let yes = self.value(arms[0])?;
        self.b.exit(scope, &yes);
        self.b.begin_else();
        let no = self.value(arms[1])?;
        self.b.exit(scope, &no);
        Ok(self.end_with_value(ty))
    }

    /// Closes a scope whose exits give a `ty`.
    pub(super) fn end_with_value(&mut self, ty: TypeId) -> Values {
        let results = self.b.end();
        if results.len() == self.layouts.leaves(ty) as usize {
            results
        } else {
            self.undefined(ty)
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: TypeId, mut left: Values, right: &[Value]) -> Values {
        let scalar = self.numeric(ty).scalar;
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let is_order = matches!(
            op,
            BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge
        );
        let op = binary_op(op, number(scalar));
        for (a, &b) in left.iter_mut().zip(right) {
            let operands = match scalar {
                _ if is_shift => [*a, self.b.op_imm(Op::And, b, (scalar.bits() - 1).into())],
                Scalar::Bool if is_order => {
                    [*a, b].map(|flag| self.b.op_as(Op::ZExt, Type::I32, &[flag]))
                }
                _ => [*a, b],
            };
            *a = self.b.op(op, &operands);
        }
        left
    }
}
