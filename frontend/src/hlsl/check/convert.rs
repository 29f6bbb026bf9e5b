//! Conversions: which exist, and the tree for each.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::constant::convert_scalar;
use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::tree::{Expr, ExprId, ExprKind};
use crate::hlsl::types::{Class, ObjectKind, Scalar, Shape, StructId, Transient, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub enum Cast {
    Implicit,
    Explicit,
}

/// The type in which an operator combines two scalars. Unlike C, HLSL promotes nothing to `int`
/// first, and an integer never widens a float.
pub fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    use Scalar::*;
    let is_weak = |scalar: Scalar| scalar == Bool || scalar.is_literal();
    let strong = |scalar| match scalar {
        Bool | LiteralInt => Int,
        LiteralFloat => Float,
        PackedInt8 | PackedUint8 => Uint,
        other => other,
    };
    match (a.is_float(), b.is_float()) {
        _ if a == b => a,
        _ if a.is_literal() && b.is_literal() => LiteralFloat,
        (true, false) | (false, true) if (a == Half || b == Half) && !is_weak(a) && !is_weak(b) => {
            Float
        }
        (true, false) => strong(a),
        (false, true) => strong(b),
        _ if is_weak(a) => strong(b),
        _ if is_weak(b) => strong(a),
        (true, true) if a.bits() == b.bits() => match a.bits() {
            16 if a.is_min_precision() => Min16Float,
            16 => Float16,
            _ => Float,
        },
        (true, true) => match std::cmp::max_by_key(a, b, |scalar| scalar.bits()) {
            Half => Float,
            wider => wider,
        },
        (false, false) => {
            let is_unsigned = a.class() == Class::Unsigned || b.class() == Class::Unsigned;
            let [signed, unsigned] = match a.bits().max(b.bits()) {
                16 if a.is_min_precision() => [Min16Int, Min16Uint],
                16 => [Int16, Uint16],
                32 => [Int, Uint],
                _ => [Int64, Uint64],
            };
            if is_unsigned { unsigned } else { signed }
        }
    }
}

/// Whether one shape converts to another by splatting, truncating or keeping its components.
pub fn reshapes(from: Shape, to: Shape) -> bool {
    let is_line = |(rows, columns)| rows == 1 || columns == 1;
    let have = from.components();
    let want = to.components();
    match (from, to) {
        _ if have == 1 || want == 1 => true,
        (Shape::Matrix(rows, columns), Shape::Matrix(kept_rows, kept_columns)) => {
            kept_rows <= rows && kept_columns <= columns
        }
        _ => have == want || have > want && is_line(from.extent()) && is_line(to.extent()),
    }
}

/// The shape in which an operator combines two others: the larger if the smaller splats, else the
/// smaller.
pub fn common_shape(a: Shape, b: Shape) -> Option<Shape> {
    let (large, small) = if a.components() >= b.components() {
        (a, b)
    } else {
        (b, a)
    };
    if reshapes(small, large) {
        Some(large)
    } else {
        reshapes(large, small).then_some(small)
    }
}

impl Checker<'_> {
    /// The part of `object` that is a `base`, among its bases and anonymous members.
    pub(super) fn upcast(&mut self, object: ExprId, base: StructId) -> Option<ExprId> {
        let id = self.types().struct_id(self.type_of(object))?;
        if id == base {
            return Some(object);
        }
        for index in 0..self.types()[id].fields.len() {
            let field = &self.types()[id].fields[index];
            if field.name.is_some() {
                continue;
            }
            let kind = ExprKind::Field(object, index as u32);
            let part = self.add(kind, field.ty, self.span_of(object));
            if let Some(found) = self.upcast(part, base) {
                return Some(found);
            }
        }
        None
    }

    #[inline]
    pub(super) fn can_convert(&self, from: TypeId, to: TypeId, cast: Cast) -> bool {
        match (from.as_numeric(), to.as_numeric()) {
            (Some(from), Some(to)) => reshapes(from.shape, to.shape),
            _ => from == to || self.can_convert_other(from, to, cast),
        }
    }

    fn can_convert_other(&self, from: TypeId, to: TypeId, cast: Cast) -> bool {
        let types = &self.program.types;
        let is_explicit = cast == Cast::Explicit;
        match (self.get(from), self.get(to)) {
            (_, Type::Void) => is_explicit,
            (Type::Enum(id), Type::Numeric(_)) => is_explicit || !types.enums[id].is_scoped,
            (Type::Numeric(_) | Type::Enum(_), Type::Enum(_)) => is_explicit,
            (Type::Transient(Transient::HeapElement { .. }), Type::Object(object)) => {
                object.kind.is_resource()
            }
            (Type::Object(object), Type::Struct(_))
                if matches!(
                    object.kind,
                    ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer
                ) =>
            {
                self.can_convert(object.element, to, cast)
            }
            _ if self.types().is_same_type(from, to) || self.types().derives_from(from, to) => true,
            (Type::Array(have, _), Type::Array(want, 0))
            | (Type::Array(have, 0), Type::Array(want, _)) => self.types().is_same_type(have, want),
            (Type::Array(_, 0), _) | (_, Type::Array(_, 0)) => false,
            (Type::Array(..), Type::Array(..)) if !is_explicit => self.leaves_match(from, to, cast),
            (Type::Struct(_) | Type::Array(..), Type::Struct(_) | Type::Array(..))
                if !is_explicit =>
            {
                let is_unnamed = types
                    .struct_id(to)
                    .is_some_and(|id| types[id].name.is_empty());
                (!self.is_hlsl_2021() || is_unnamed) && self.leaves_match(from, to, cast)
            }
            (Type::Numeric(_) | Type::Enum(_), Type::Struct(_) | Type::Array(..))
                if types.leaves(from) == 1 =>
            {
                is_explicit && !types.has_objects(to)
            }
            (Type::Struct(_) | Type::Array(..), _) | (_, Type::Struct(_) | Type::Array(..)) => {
                is_explicit && from != TypeId::VOID && self.leaves_match(from, to, cast)
            }
            _ => false,
        }
    }

    /// Whether a flat conversion finds a suitable leaf of `from` for each leaf of `to`.
    fn leaves_match(&self, from: TypeId, to: TypeId, cast: Cast) -> bool {
        let types = &self.program.types;
        let have = types.leaves(from);
        let want = types.leaves(to);
        let is_uniform = |ty| types.struct_id(types.innermost(ty)).is_none();
        let distinct = if is_uniform(from) && is_uniform(to) {
            want.min(1)
        } else {
            want
        };
        let mut pairs = (0..distinct).map(|index| {
            (
                self.types().leaf_type(from, index),
                self.types().leaf_type(to, index),
            )
        });
        match cast {
            Cast::Implicit => {
                have == want
                    && self.spend(distinct)
                    && pairs.all(|(a, b)| self.types().is_same_type(a, b))
            }
            Cast::Explicit if !types.has_objects(from) && !types.has_objects(to) => have >= want,
            Cast::Explicit => {
                have >= want
                    && self.spend(distinct)
                    && pairs.all(|(a, b)| self.can_convert(a, b, cast))
            }
        }
    }

    /// Converts implicitly.
    #[inline]
    pub(super) fn convert(&mut self, expr: ExprId, to: TypeId) -> Checked<ExprId> {
        if self.type_of(expr) == to {
            Ok(expr)
        } else {
            self.convert_implicitly(expr, to)
        }
    }

    fn convert_implicitly(&mut self, expr: ExprId, to: TypeId) -> Checked<ExprId> {
        let Expr { ty: from, span, .. } = self.program[expr];
        if !self.can_convert(from, to, Cast::Implicit) {
            let hint = if self.can_convert(from, to, Cast::Explicit) {
                " without a cast"
            } else {
                ""
            };
            return fail!(
                self,
                span,
                "cannot convert '{}' to '{}'{hint}",
                self.type_name(from),
                self.type_name(to)
            );
        }
        if let (Some(source), Some(target)) = (from.as_numeric(), to.as_numeric()) {
            self.lint_conversion(expr, source, target);
        }
        Ok(self.coerce(expr, to))
    }

    pub(super) fn cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> Checked<ExprId> {
        let from = self.type_of(expr);
        if to == TypeId::VOID {
            let value = self.concretize(expr)?;
            return Ok(self.add(ExprKind::Convert(value), to, span));
        }
        self.complete(to, span)?;
        if !self.can_convert(from, to, Cast::Explicit) {
            return fail!(
                self,
                span,
                "cannot cast '{}' to '{}'",
                self.type_name(from),
                self.type_name(to)
            );
        }
        Ok(self.coerce(expr, to))
    }

    /// Applies a conversion that is known to exist.
    pub(super) fn coerce(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        let from = self.type_of(expr);
        if from == to {
            return expr;
        }
        match self.types().numeric(from) {
            Some(source) => self.coerce_number(expr, source.scalar, to),
            None => self.coerce_other(expr, to),
        }
    }

    fn coerce_number(&mut self, mut expr: ExprId, source: Scalar, to: TypeId) -> ExprId {
        let Expr { kind, span, .. } = self.program[expr];
        match (kind, self.types().numeric(to)) {
            (ExprKind::Literal(bits), Some(target)) => {
                let ty = if target.shape == Shape::Scalar {
                    to
                } else {
                    TypeId::scalar(target.scalar)
                };
                let kind = ExprKind::Literal(convert_scalar(bits, source, target.scalar));
                self.program.exprs[expr] = Expr { kind, ty, span };
            }
            (_, Some(target)) if source.is_literal() && !target.scalar.is_literal() => {
                expr = self.type_literals(expr, target.scalar);
            }
            (_, Some(_)) => {}
            (_, None) => expr = self.type_literals_for(expr, to),
        }
        let from = self.type_of(expr);
        if from == to {
            return expr;
        }
        // A truncated vector is still a place.
        if let (Some(have), Some(want)) = (from.as_numeric(), to.as_numeric())
            && let Shape::Vector(len) = have.shape
            && !matches!(want.shape, Shape::Matrix(..))
            && have.scalar == want.scalar
            && want.shape.components() <= len.min(4).into()
        {
            let picks = [0, 1, 2, 3].map(|pick| (pick % len) as u8);
            return self.add(ExprKind::Swizzle(expr, picks), to, span);
        }
        self.add(ExprKind::Convert(expr), to, span)
    }

    fn coerce_other(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        let Expr {
            kind,
            ty: from,
            span,
        } = self.program[expr];
        match (self.get(from), self.get(to)) {
            (Type::Transient(Transient::HeapElement { sampler }), Type::Object(object)) => {
                if let ExprKind::Conditional(_, a, b) = kind {
                    self.coerce(a, to);
                    self.coerce(b, to);
                } else if sampler != object.kind.is_sampler() {
                    self.warn(
                        Warning::DescriptorHeap,
                        span,
                        format!("a '{}' is read from the other heap", self.type_name(to)),
                    );
                }
                self.program.exprs[expr].ty = to;
                expr
            }
            (Type::Object(object), Type::Struct(_)) if object.element != TypeId::VOID => {
                let contents = self.add(ExprKind::Contents(expr), object.element, span);
                self.coerce(contents, to)
            }
            (_, Type::Struct(base)) if self.types().derives_from(from, to) => {
                self.upcast(expr, base).unwrap_or(expr)
            }
            (_, Type::Array(_, 0)) => expr,
            _ if self.types().is_same_type(from, to) => expr,
            _ => self.add(ExprKind::Convert(expr), to, span),
        }
    }

    /// Converts to `scalar`, keeping the shape.
    pub(super) fn coerce_components(&mut self, expr: ExprId, scalar: Scalar) -> ExprId {
        let shape = self
            .type_of(expr)
            .as_numeric()
            .map_or(Shape::Scalar, |numeric| numeric.shape);
        self.coerce(expr, TypeId::of(scalar, shape))
    }
}
