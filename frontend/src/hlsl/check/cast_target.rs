//! Assignment through a cast, as in `(float3x3)m = n`, which writes just the leaves that the cast
//! keeps.

use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, Storage, Var};
use crate::hlsl::types::{Numeric, Shape, Type, TypeId};

/// Each leaf becomes an assignment of its own.
const MOST_LEAVES: u64 = 1024;

struct Truncation {
    matrix: ExprId,
    from: Numeric,
    to: Numeric,
}

impl Checker<'_> {
    /// A new local of the function being checked, declared ahead of the current statement.
    pub(super) fn temporary(&mut self, ty: TypeId, span: Span) -> Checked<ExprId> {
        if self.context.function.is_none() {
            return fail!(self, span, "this can only be done inside a function");
        }
        let mut var = Var::new(
            sym::EMPTY,
            ty,
            span,
            Storage::Local,
            Modifiers::COLUMN_MAJOR,
        );
        var.is_written = true;
        let var = self.program.vars.push(var);
        self.emit_declaration(var);
        Ok(self.add(ExprKind::Var(var), ty, span))
    }

    /// What `cast` does, if it only truncates a matrix.
    #[inline]
    fn truncation(&self, cast: ExprId) -> Option<Truncation> {
        let ExprKind::Convert(matrix) = self.program[cast].kind else {
            return None;
        };
        let from = self.type_of(matrix).as_numeric()?;
        let to = self.type_of(cast).as_numeric()?;
        let are_matrices = matches!(
            (from.shape, to.shape),
            (Shape::Matrix(..), Shape::Matrix(..))
        );
        let is_truncation = are_matrices && from.scalar == to.scalar && from.shape.components() > 1;
        is_truncation.then_some(Truncation { matrix, from, to })
    }

    /// Components of a truncated matrix, as components of the matrix itself.
    #[inline]
    pub(super) fn picks_through_cast(
        &self,
        cast: ExprId,
        picks: [u8; 4],
    ) -> Option<(ExprId, [u8; 4])> {
        let Truncation { matrix, from, to } = self.truncation(cast)?;
        let source = |pick: u8| to.shape.source_in(from.shape, pick.into()) as u8;
        Some((matrix, picks.map(source)))
    }

    /// Row `index` of a truncated matrix, as a part of the matrix itself.
    pub(super) fn row_through_cast(
        &mut self,
        cast: ExprId,
        index: ExprId,
        row: TypeId,
        span: Span,
    ) -> Option<ExprId> {
        let Truncation { matrix, from, .. } = self.truncation(cast)?;
        let (_, columns) = from.shape.extent();
        let whole_row_type = TypeId::vector(from.scalar, columns);
        let whole_row = self.add(ExprKind::Index(matrix, index), whole_row_type, span);
        let picks = [0, 1, 2, 3].map(|pick| pick % columns as u8);
        Some(self.add(ExprKind::Swizzle(whole_row, picks), row, span))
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
        let kept = self.types().leaves(ty);
        let source = |index| match (whole.as_numeric(), ty.as_numeric()) {
            (Some(from), Some(to)) => to.shape.source_in(from.shape, index),
            _ => index,
        };
        let is_view = kept <= MOST_LEAVES.min(self.types().leaves(whole))
            && (0..kept).all(|index| {
                self.types().leaf_type(whole, source(index)) == self.types().leaf_type(ty, index)
            });
        if !is_view || !self.program.is_repeatable(place) {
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

    /// An expression for the leaf at `index`.
    fn leaf(&mut self, whole: ExprId, index: u64) -> ExprId {
        let span = self.span_of(whole);
        match self.get(self.type_of(whole)) {
            Type::Numeric(Numeric { scalar, shape }) if shape != Shape::Scalar => {
                let component = ExprKind::Swizzle(whole, [index as u8; 4]);
                self.add(component, TypeId::scalar(scalar), span)
            }
            Type::Array(element, _) => {
                let size = self.types().leaves(element).max(1);
                let position = self.add(ExprKind::Literal(index / size), TypeId::UINT, span);
                let part = self.add(ExprKind::Index(whole, position), element, span);
                self.leaf(part, index % size)
            }
            Type::Struct(id) if let Some((field, leaf)) = self.types()[id].field_of_leaf(index) => {
                let ty = self.types()[id].fields[field].ty;
                let part = self.add(ExprKind::Field(whole, field as u32), ty, span);
                self.leaf(part, leaf)
            }
            _ => whole,
        }
    }
}
