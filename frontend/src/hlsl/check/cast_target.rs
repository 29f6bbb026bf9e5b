//! Assignment through a cast, as in `(float3x3)m = n`, which writes just the leaves that the cast keeps.

use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, Storage, Var};
use crate::hlsl::types::{Numeric, Shape, Type, TypeId};

/// Each leaf becomes an assignment of its own.
const MOST_LEAVES: u64 = 1024;

impl Checker<'_> {
    /// A new local of the function being checked, declared ahead of the current statement.
    pub(super) fn temporary(&mut self, ty: TypeId, span: Span) -> Checked<ExprId> {
        if self.context.function.is_none() {
            return fail!(self, span, "this can only be done inside a function");
        }
        let var = Var {
            is_written: true,
            ..Var::new(
                sym::EMPTY,
                ty,
                span,
                Storage::Local,
                Modifiers::COLUMN_MAJOR,
            )
        };
        let var = self.program.vars.push(var);
        self.emit_declaration(var);
        Ok(self.add(ExprKind::Var(var), ty, span))
    }

    /// The matrix that `cast` truncates, if it does no more than that, with the columns before and after.
    #[inline]
    fn truncated_matrix(&self, cast: ExprId) -> Option<(ExprId, u8, u8)> {
        let ExprKind::Convert(matrix) = self.program[cast].kind else {
            return None;
        };
        let from = self.type_of(matrix).as_numeric()?;
        let to = self.type_of(cast).as_numeric()?;
        let (Shape::Matrix(_, columns), Shape::Matrix(_, kept)) = (from.shape, to.shape) else {
            return None;
        };
        (from.scalar == to.scalar && from.shape.components() > 1).then_some((matrix, columns, kept))
    }

    /// Components of a truncated matrix, as components of the matrix itself.
    #[inline]
    pub(super) fn picks_through_cast(
        &self,
        cast: ExprId,
        picks: [u8; 4],
    ) -> Option<(ExprId, [u8; 4])> {
        let (matrix, columns, kept) = self.truncated_matrix(cast)?;
        Some((
            matrix,
            picks.map(|pick| pick / kept * columns + pick % kept),
        ))
    }

    /// Row `index` of a truncated matrix, as a part of the matrix itself.
    pub(super) fn row_through_cast(
        &mut self,
        cast: ExprId,
        index: ExprId,
        row: TypeId,
        span: Span,
    ) -> Option<ExprId> {
        let (matrix, columns, _) = self.truncated_matrix(cast)?;
        let whole_row = self.add(
            ExprKind::Index(matrix, index),
            TypeId::vector(row.as_numeric()?.scalar, columns),
            span,
        );
        Some(self.add(
            ExprKind::Swizzle(whole_row, [0, 1, 2, 3].map(|pick| pick % columns)),
            row,
            span,
        ))
    }

    /// `(ty)place = value`, where `value` is already a `ty`.
    pub(super) fn assign_through_cast(
        &mut self,
        place: ExprId,
        value: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let whole = self.type_of(place);
        let ty = self.type_of(value);
        let kept = self.program.types.leaves(ty);
        let source = |index| match (
            whole.as_numeric().map(|from| from.shape),
            ty.as_numeric().map(|to| to.shape),
        ) {
            (Some(Shape::Matrix(_, stride)), Some(Shape::Matrix(_, columns))) => {
                index / u64::from(columns) * u64::from(stride) + index % u64::from(columns)
            }
            _ => index,
        };
        let is_view = kept <= MOST_LEAVES.min(self.program.types.leaves(whole))
            && (0..kept)
                .all(|index| self.leaf_type(whole, source(index)) == self.leaf_type(ty, index));
        if !is_view || !self.is_pure(place) {
            return fail!(self, span, "cannot write to the result of this cast");
        }
        self.write_to(place)?;
        let copy = self.temporary(ty, span)?;
        let mut steps = self.add(ExprKind::Assign(copy, value), ty, span);
        for index in 0..kept {
            let to = self.leaf(place, source(index));
            let from = self.leaf(copy, index);
            let step = self.add(ExprKind::Assign(to, from), self.type_of(to), span);
            steps = self.add(ExprKind::Comma(steps, step), self.type_of(to), span);
        }
        Ok(self.add(ExprKind::Comma(steps, copy), ty, span))
    }

    /// Whether evaluating it twice is the same as once.
    fn is_pure(&self, expr: ExprId) -> bool {
        match self.program[expr].kind {
            ExprKind::Literal(_) | ExprKind::Var(_) => true,
            ExprKind::Field(inner, _)
            | ExprKind::Swizzle(inner, _)
            | ExprKind::Convert(inner)
            | ExprKind::Contents(inner) => self.is_pure(inner),
            ExprKind::Index(a, b)
            | ExprKind::Binary(_, a, b)
            | ExprKind::Element {
                resource: a,
                index: b,
                level: None,
            } => self.is_pure(a) && self.is_pure(b),
            _ => false,
        }
    }

    /// The scalar or object at `index` in the flattened value.
    fn leaf(&mut self, whole: ExprId, index: u64) -> ExprId {
        let span = self.span_of(whole);
        let (kind, ty, rest) = match self.get(self.type_of(whole)) {
            Type::Numeric(Numeric { scalar, shape }) if shape != Shape::Scalar => (
                ExprKind::Swizzle(whole, [index as u8; 4]),
                TypeId::scalar(scalar),
                0,
            ),
            Type::Array(element, _) => {
                let size = self.program.types.leaves(element).max(1);
                let position = self.add(ExprKind::Literal(index / size), TypeId::UINT, span);
                (ExprKind::Index(whole, position), element, index % size)
            }
            Type::Struct(id) => {
                let starts = &self.records[id].field_starts;
                let field = starts.partition_point(|&start| start <= index) - 1;
                (
                    ExprKind::Field(whole, field as u32),
                    self.program.types[id].fields[field].ty,
                    index - starts[field],
                )
            }
            _ => return whole,
        };
        let part = self.add(kind, ty, span);
        self.leaf(part, rest)
    }
}
