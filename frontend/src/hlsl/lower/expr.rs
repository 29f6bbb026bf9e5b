//! Expressions, each lowered as a place or as a value, whichever it is by nature.

use midend::ir::{Flags, Hint, Op, Type, Value, Values};

use super::buffer::{in_constants, on_path};
use super::convert::{Flat, Unit};
use super::place::Place;
use super::{Lowering, Result};
use crate::hlsl::arithmetic::{binary_op, constant, number};
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind, Modifiers, Storage, UnaryOp};
use crate::hlsl::types::{Object, ObjectKind, Scalar, TypeId};
use crate::memory::{self, Path};

/// A place, with what it held and what it holds now.
struct Updated {
    place: Place,
    old: Values,
    new: Values,
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Result<Values> {
        let expr = &self.program[id];
        let values = self.nested(expr.span, |this| this.lower_value(id, expr));
        if self.options.describes_variables
            && let Ok(values) = &values
        {
            self.note_read(id, values);
        }
        values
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
            ExprKind::Var(var)
                if let Some(place) = self.bound(var)
                    && ty.as_numeric().is_some() =>
            {
                self.load(place)
            }
            ExprKind::Heap { index, coherence } => {
                let index = self.index_value(index)?;
                self.b.span = span;
                let handle = self.heap_handle(ty, index, coherence)?;
                Ok(Values::from_slice(&[handle]))
            }
            ExprKind::Convert(operand) if ty == TypeId::VOID => {
                self.effect(operand)?;
                Ok(Values::new())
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
                    self.take_apart(&leaves, program[operand].ty, Unit::Field, &mut flat);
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
            ExprKind::Conditional(condition, yes, no) => self.conditional(condition, yes, no, ty),
            ExprKind::Select {
                test,
                arms: [yes, no],
                is_call,
            } => {
                // As in DXC, the arguments of a call are evaluated from the right.
                let [conditions, yes, no] = if is_call {
                    let no = self.value(no)?;
                    let yes = self.value(yes)?;
                    [self.value(test)?, yes, no]
                } else {
                    [self.value(test)?, self.value(yes)?, self.value(no)?]
                };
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
                let Updated { place, old, new } = self.update(op, place, value)?;
                if yields_old {
                    Ok(old)
                } else if place.bits.is_some() {
                    self.load(place)
                } else {
                    Ok(new)
                }
            }
            ExprKind::Intrinsic(intrinsic, args) => self.intrinsic(intrinsic, &program[args], ty),
            ExprKind::Method(method, args) => self.intrinsic(method, &program[args], ty),
            _ => {
                self.require_length(ty)?;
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
            ExprKind::Field(base, field) => {
                let base = self.place(base)?;
                Ok(self.field(base, field as usize, ty))
            }
            ExprKind::Index(base, index) => {
                // As in DXC, an array's index comes first, and any other last.
                let (base, index) = if self.is_aggregate(self.program[base].ty) {
                    let index = self.index_value(index)?;
                    (self.place(base)?, index)
                } else {
                    (self.place(base)?, self.index_value(index)?)
                };
                self.b.span = expr.span;
                self.index(base, index)
            }
            ExprKind::Swizzle(base, components) => {
                let base = self.place(base)?;
                Ok(memory::swizzle(self, base, ty, components))
            }
            ExprKind::Element {
                resource,
                index,
                level,
            } => self.resource_element(resource, index, level),
            ExprKind::Contents(buffer) => self.buffer_contents(buffer, ty),
            ExprKind::Assign(place, value) => {
                let (place, _) = self.assign(place, value)?;
                Ok(place)
            }
            ExprKind::Update {
                op,
                place,
                value,
                yields_old: false,
            } => Ok(self.update(op, place, value)?.place),
            ExprKind::Comma(first, second) => {
                self.effect(first)?;
                self.place(second)
            }
            ExprKind::Call(function, args) => self.call(function, &self.program[args]),
            ExprKind::Out { place, .. } => self.place(place),
            ExprKind::Convert(operand) if self.program[operand].ty == ty => self.place(operand),
            ExprKind::Convert(operand)
                if self.program.types.is_unsized(self.program[operand].ty) =>
            {
                let place = self.place(operand)?;
                self.with_length_of(ty, place)
            }
            _ => {
                let leaves = self.lower_value(id, expr)?;
                Ok(self.hold(ty, &leaves))
            }
        }
    }

    /// `resource[index]`, or `resource.mips[level][index]`.
    fn resource_element(
        &mut self,
        resource: ExprId,
        index: ExprId,
        level: Option<ExprId>,
    ) -> Result<Place> {
        let object = self.object(resource);
        let handle = self.scalar(resource)?;
        let level = match level {
            Some(level) => Some(self.index_value(level)?),
            None => None,
        };
        let coordinates = self.value(index)?;
        Ok(match object.kind {
            ObjectKind::StructuredBuffer(_) => {
                self.structured_element(object, handle, coordinates[0])
            }
            _ => self.texel(object, handle, &coordinates, level, &[]),
        })
    }

    /// The `ty` in a `ConstantBuffer` or a `TextureBuffer`.
    fn buffer_contents(&mut self, buffer: ExprId, ty: TypeId) -> Result<Place> {
        let uniform = match self.program[buffer].kind {
            ExprKind::Var(var) if matches!(self.program[var].storage, Storage::Uniform(_)) => {
                Some(var)
            }
            _ => None,
        };
        let handle = self.scalar(buffer)?;
        let mut place = if self.is_for_vulkan() {
            let access = self.constants_access(handle);
            on_path(ty, handle, Path::default(), access, uniform)
        } else {
            in_constants(ty, handle, 0, uniform)
        };
        place.matrix.order = self.layouts.default_order;
        Ok(place)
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
        let is_precise = self.names_precise(place);
        let sides = if self.is_assigned_from_left(self.program[place].ty) {
            (self.place(place)?, self.value_for(value, is_precise)?)
        } else {
            let leaves = self.value_for(value, is_precise)?;
            (self.place(place)?, leaves)
        };
        self.b.span = span;
        Ok(sides)
    }

    fn assign(&mut self, place: ExprId, value: ExprId) -> Result<(Place, Values)> {
        let (place, leaves) = self.place_and_value(place, value)?;
        self.store(place, &leaves)?;
        Ok((place, leaves))
    }

    /// `place op= value`.
    fn update(&mut self, op: BinaryOp, place: ExprId, value: ExprId) -> Result<Updated> {
        let ty = self.program[value].ty;
        let (place, operand) = self.place_and_value(place, value)?;
        let old = self.load(place)?;
        let widened = self.convert(old.clone(), place.ty, ty)?;
        let flags = if place.is_precise() {
            Flags::PRECISE
        } else {
            Flags::empty()
        };
        let result = self.with_flags(flags, |this| this.binary(op, ty, widened, &operand));
        let new = self.convert(result, ty, place.ty)?;
        self.store(place, &new)?;
        Ok(Updated { place, old, new })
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

    fn conditional(
        &mut self,
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
        ty: TypeId,
    ) -> Result<Values> {
        let span = self.b.span;
        let condition = self.scalar(condition)?;
        if let Some(known) = self.b.as_const(condition) {
            return self.value(if known.bits == 0 { no } else { yes });
        }
        self.b.span = span;
        let scope = self.b.begin_if(condition, Hint::None);
        let yes = self.value(yes)?;
        self.b.exit(scope, &yes);
        self.b.begin_else();
        let no = self.value(no)?;
        self.b.exit(scope, &no);
        let results = self.b.end();
        Ok(self.or_undefined(results, ty))
    }

    /// The `results` of a scope that gives a `ty`. There are none if nothing leaves the scope.
    pub(super) fn or_undefined(&mut self, results: Values, ty: TypeId) -> Values {
        if results.is_empty() {
            self.undefined(ty)
        } else {
            results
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
        let outer = self.b.flags;
        self.b.flags |= self.precision_of(ty);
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
        self.b.flags = outer;
        left
    }
}
