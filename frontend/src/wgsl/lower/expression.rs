//! Expressions: reading what they have come to, and those that only name or rearrange things.

use midend::ir::{Const, Def, Op, Type, Value, Values};
use midend::math;
use naga::{Expression, Literal};

use super::{Expr, Item, Lowering, types};
use crate::error::Result;
use crate::memory::{self, Offset, Owner, TypeLayout};
use crate::vulkan::{Atomic, Place, Root, TypeId};

const SKIPPED_BY_CONTINUE: &str =
    "a 'continue' skips a declaration that the 'continuing' block uses";

fn constant(literal: Literal) -> Const {
    let ty = types::scalar(literal.scalar()).ty;
    match literal {
        Literal::Bool(value) => Const::bool(value),
        Literal::F16(value) => Const::new(ty, value.to_bits().into()),
        Literal::F32(value) => Const::new(ty, value.to_bits().into()),
        Literal::F64(value) | Literal::AbstractFloat(value) => Const::new(ty, value.to_bits()),
        Literal::U16(value) => Const::new(ty, value.into()),
        Literal::U32(value) => Const::new(ty, value.into()),
        Literal::U64(value) => Const::new(ty, value),
        Literal::I16(value) => Const::new(ty, value as u64),
        Literal::I32(value) => Const::new(ty, value as u64),
        Literal::I64(value) | Literal::AbstractInt(value) => Const::new(ty, value as u64),
    }
}

impl Lowering<'_> {
    /// What an operand has come to. Names and constant expressions are evaluated where they are
    /// used.
    pub(super) fn item(&mut self, expr: Expr) -> Result<Item> {
        if self.frame.info.is_none() {
            return self.module_expression(expr);
        }
        let known = self.frame.items[expr.index()];
        match known {
            Some(item) if self.frame.is_continuing && !self.is_visible(item) => {
                refuse!("{SKIPPED_BY_CONTINUE}")
            }
            Some(item) => Ok(item),
            None if self.frame.is_continuing && !self.frame.expressions[expr].needs_pre_emit() => {
                refuse!("{SKIPPED_BY_CONTINUE}")
            }
            None => self.evaluate(expr),
        }
    }

    /// Whether every lane that is here has evaluated `item`.
    fn is_visible(&mut self, item: Item) -> bool {
        let Item::Place(place) = item else {
            return true;
        };
        let mut is_visible = true;
        self.shader.map_address(place, |shader, value| {
            is_visible &= shader.b.is_visible(value);
            value
        });
        if let Root::Values { first, .. } = place.root {
            let count = self.shader.types[place.ty].leaves as usize;
            let leaves = &self.shader.memory.values[first as usize..][..count];
            is_visible &= leaves.iter().all(|&leaf| self.shader.b.is_visible(leaf));
        }
        is_visible
    }

    pub(super) fn place(&mut self, expr: Expr) -> Result<Place> {
        place_of(self.item(expr)?)
    }

    pub(super) fn leaves(&mut self, item: Item) -> Result<Values> {
        self.shader.load(place_of(item)?)
    }

    pub(super) fn value(&mut self, expr: Expr) -> Result<Values> {
        let item = self.item(expr)?;
        self.leaves(item)
    }

    pub(super) fn optional_value(&mut self, expr: Option<Expr>) -> Result<Option<Values>> {
        match expr {
            Some(expr) => Ok(Some(self.value(expr)?)),
            None => Ok(None),
        }
    }

    pub(super) fn scalar(&mut self, expr: Expr) -> Result<Value> {
        Ok(self.value(expr)?[0])
    }

    /// The components of a number of any type, as `I32`s or as `F32`s.
    pub(super) fn converted(&mut self, expr: Expr, ty: Type) -> Result<Values> {
        let from = self.scalar_of(expr).number;
        let to = if ty.is_float() {
            math::Number::Float
        } else {
            from
        };
        let mut leaves = self.value(expr)?;
        for leaf in &mut leaves {
            *leaf = math::convert(&mut self.shader.b, *leaf, from, ty, to);
        }
        Ok(leaves)
    }

    /// Any integer, as an `I32`.
    pub(super) fn word(&mut self, expr: Expr) -> Result<Value> {
        Ok(self.converted(expr, Type::I32)?[0])
    }

    pub(super) fn hold(&mut self, ty: TypeId, leaves: &[Value]) -> Place {
        memory::hold(&mut self.shader, ty, leaves)
    }

    /// Gives the expression that stands for a statement's result its value.
    pub(super) fn set_result(&mut self, result: Expr, leaves: &[Value]) -> Result {
        let ty = self.type_of(result)?;
        self.frame.items[result.index()] = Some(Item::Place(self.hold(ty, leaves)));
        Ok(())
    }

    pub(super) fn evaluate(&mut self, expr: Expr) -> Result<Item> {
        let expressions = self.frame.expressions;
        self.nested(expressions.get_span(expr), |this| match expressions[expr] {
            Expression::Constant(handle) => {
                this.module_expression(this.module.constants[handle].init)
            }
            Expression::Override(handle) => this.override_value(handle),
            Expression::FunctionArgument(index) => Ok(this.frame.arguments[index as usize]),
            Expression::GlobalVariable(handle) => this.global(handle),
            Expression::LocalVariable(handle) => Ok(this.frame.locals[handle.index()]),
            Expression::AccessIndex { base, index } => {
                let base = this.place(base)?;
                Ok(Item::Place(this.part(base, Offset::constant(index))?))
            }
            Expression::Access { base, index } => Ok(Item::Place(this.element(base, index)?)),
            _ => {
                let ty = this.type_of(expr)?;
                memory::spend_on_leaves(&mut this.shader, ty)?;
                let leaves = this.compute(expr, ty)?;
                Ok(Item::Place(this.hold(ty, &leaves)))
            }
        })
    }

    /// The leaves of an expression that makes a new value of type `ty`.
    fn compute(&mut self, expr: Expr, ty: TypeId) -> Result<Values> {
        let one = |value| Values::from_slice(&[value]);
        Ok(match self.frame.expressions[expr] {
            Expression::Literal(literal) => one(self.shader.b.constant(constant(literal))),
            Expression::ZeroValue(_) => self.shader.filled(ty, Def::Const(0))?,
            Expression::Compose { ref components, .. } => {
                let mut leaves = Values::new();
                for &component in components {
                    leaves.extend(self.value(component)?);
                }
                leaves
            }
            Expression::Splat { size, value } => {
                Values::from_elem(self.scalar(value)?, size as usize)
            }
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => {
                let components = self.value(vector)?;
                pattern[..size as usize]
                    .iter()
                    .map(|&component| components[component as usize])
                    .collect()
            }
            Expression::Load { pointer } => {
                let place = self.place(pointer)?;
                if self.is_atomic(pointer) {
                    one(self.shader.atomic(place, Atomic::Load)?)
                } else {
                    self.shader.load(place)?
                }
            }
            Expression::ArrayLength(array) => {
                let array = self.place(array)?;
                one(self.shader.runtime_len(&array)?)
            }
            Expression::Unary { op, expr } => self.unary(op, expr)?,
            Expression::Binary { op, left, right } => self.binary(op, left, right)?,
            Expression::Select {
                condition,
                accept,
                reject,
            } => self.select(condition, accept, reject)?,
            Expression::Derivative { axis, ctrl, expr } => self.derivative(axis, ctrl, expr)?,
            Expression::Relational { fun, argument } => self.relational(fun, argument)?,
            Expression::As { expr, target } => self.convert(expr, types::scalar(target))?,
            Expression::Bitcast { expr, .. } => {
                self.bitcast(expr, self.shader.types.numeric(ty).scalar.ty)?
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let arguments: smallvec::SmallVec<[Expr; 4]> = [Some(arg), arg1, arg2, arg3]
                    .into_iter()
                    .flatten()
                    .collect();
                self.math(fun, &arguments)?
            }
            ref sample @ Expression::ImageSample { .. } => self.sample(sample)?,
            Expression::ImageLoad {
                image,
                coordinate,
                array_index,
                sample,
                level,
            } => self.load_texel(image, coordinate, array_index, sample.or(level))?,
            Expression::ImageQuery { image, query } => self.query_image(image, query)?,
            Expression::RayQueryGetIntersection { query, committed } => {
                self.intersection(query, committed, ty)?
            }
            Expression::RayQueryVertexPositions { .. } => {
                refuse!("Direct3D cannot tell the vertices of a triangle that is hit")
            }
            Expression::HitObjectQuery { .. } => refuse!("ray-tracing pipelines are not supported"),
            Expression::CooperativeLoad { .. } | Expression::CooperativeMultiplyAdd { .. } => {
                refuse!("cooperative matrices are not supported")
            }
            Expression::Constant(_)
            | Expression::Override(_)
            | Expression::FunctionArgument(_)
            | Expression::GlobalVariable(_)
            | Expression::LocalVariable(_)
            | Expression::Access { .. }
            | Expression::AccessIndex { .. } => unreachable!("these name a place"),
            Expression::CallResult(_)
            | Expression::AtomicResult { .. }
            | Expression::WorkGroupUniformLoadResult { .. }
            | Expression::RayQueryProceedResult
            | Expression::SubgroupBallotResult
            | Expression::SubgroupOperationResult { .. } => {
                unreachable!("a statement sets these")
            }
        })
    }

    /// `base[index]`, where an index that is out of range means the last element.
    fn element(&mut self, base: Expr, index: Expr) -> Result<Place> {
        let sequence = self.place(base)?;
        let mut at = self.word(index)?;
        match sequence.root {
            // The shader confines the indices of both of these.
            Root::Buffer { .. } => {}
            Root::Range { .. } => {
                if self.may_vary(index) {
                    at = self.shader.b.op(Op::NonUniform, &[at]);
                }
            }
            _ => {
                let (_, len) = self
                    .shader
                    .types
                    .sequence(sequence.ty)
                    .expect("naga has checked that this can be indexed");
                at = self.shader.b.op_imm(Op::UMin, at, (len - 1).into());
            }
        }
        self.part(sequence, Offset::of(&self.shader.b, at))
    }

    /// Whether the lanes of a wave may have different values for `expr`.
    ///
    /// naga takes a call's result to be uniform if each value that the callee returns is, even
    /// where lanes take different `return`s (`valid/analyzer.rs`). So it is not trusted after a
    /// call.
    fn may_vary(&self, expr: Expr) -> bool {
        let Some(info) = self.frame.info else {
            return false;
        };
        self.frame.has_call_results || info[expr].uniformity.non_uniform_result.is_some()
    }

    fn part(&mut self, whole: Place, index: Offset) -> Result<Place> {
        // A lane's own vectors and matrices are selected from, so that they can stay in registers.
        let is_numeric = self.shader.types[whole.ty].numeric.is_some();
        let is_own = !matches!(whole.root, Root::Buffer { .. }) && whole.owner() != Owner::Group;
        if is_numeric && (whole.selection.is_some() || is_own && !index.is_constant()) {
            let selection = memory::select_element(&mut self.shader, whole, index);
            if !matches!(whole.root, Root::Values { .. }) {
                return Ok(selection);
            }
            let leaves = self.shader.load(selection)?;
            return Ok(self.hold(selection.ty, &leaves));
        }
        self.shader.part_of(whole, index)
    }
}

fn place_of(item: Item) -> Result<Place> {
    match item {
        Item::Place(place) => Ok(place),
        Item::External(_) => refuse!("an external texture cannot be used in this way"),
        Item::RayQuery(_) => refuse!("a ray query cannot be copied"),
    }
}
