//! Conversions: which exist, what they cost in overload resolution, and how literals get a type.

use midend::source::Span;

use super::constant::convert_scalar;
use super::report::fail;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Family;
use crate::hlsl::tree::{BinaryOp, Expr, ExprId, ExprKind};
use crate::hlsl::types::{Class, Numeric, ObjectKind, Scalar, Shape, StructId, Transient, Type, TypeId};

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
    let settled = |scalar| match scalar {
        Bool | LiteralInt => Int,
        LiteralFloat => Float,
        PackedInt8 | PackedUint8 => Uint,
        other => other,
    };
    match (a.is_float(), b.is_float()) {
        _ if a == b => a,
        _ if a.is_literal() && b.is_literal() => LiteralFloat,
        (true, false) | (false, true) if (a == Half || b == Half) && !is_weak(a) && !is_weak(b) => Float,
        (true, false) => settled(a),
        (false, true) => settled(b),
        _ if is_weak(a) => settled(b),
        _ if is_weak(b) => settled(a),
        (true, true) if a.bits() == b.bits() => match a.bits() {
            16 if a.is_min_precision() => Min16Float,
            16 => Float16,
            _ => Float,
        },
        (true, true) => match if a.bits() > b.bits() { a } else { b } {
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
    let (have, want) = (from.components(), to.components());
    match (from, to) {
        _ if have == 1 || want == 1 => true,
        (Shape::Matrix(rows, columns), Shape::Matrix(kept_rows, kept_columns)) => {
            kept_rows <= rows && kept_columns <= columns
        }
        _ => have == want || have > want && is_line(from.extent()) && is_line(to.extent()),
    }
}

/// The shape in which an operator combines two others: the larger if the smaller splats, else the smaller.
pub fn common_shape(a: Shape, b: Shape) -> Option<Shape> {
    let (large, small) = if a.components() >= b.components() { (a, b) } else { (b, a) };
    if reshapes(small, large) { Some(large) } else { reshapes(large, small).then_some(small) }
}

/// How far `narrow` is from `wide`: 0 for nothing, then a promotion, a change of sign, anything else.
fn distance(wide: Scalar, narrow: Scalar) -> u32 {
    use Scalar::*;
    let is_sized_int = |scalar| matches!(scalar, Int16 | Uint16 | Int | Uint | Int64 | Uint64);
    let is_sized_float = |scalar| matches!(scalar, Float16 | Half | Float | Double);
    let float_rank = |scalar| {
        [Min10Float, Min10FloatAs16, Min16Float, Min16FloatAs16, Float16, Half, Float, Double]
            .iter()
            .position(|&s| s == scalar)
    };
    let adopts = |literal, other| {
        literal == LiteralInt && is_sized_int(other) || literal == LiteralFloat && is_sized_float(other)
    };
    match (wide, narrow) {
        _ if wide == narrow || adopts(wide, narrow) || adopts(narrow, wide) => 0,
        (Min16Int, Min12Int) | (Min16IntAs16, Min12IntAs16) | (Uint | Uint64, Min16Uint | Min16UintAs16) => 1,
        (Int | Int64, Min12Int | Min16Int | Min12IntAs16 | Min16IntAs16) => 1,
        _ if float_rank(narrow).is_some() && float_rank(wide) > float_rank(narrow) => 1,
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() > narrow.bits() => 1,
        _ if is_sized_int(wide) && is_sized_int(narrow) && wide.bits() == narrow.bits() => 2,
        _ => 3,
    }
}

impl Checker<'_> {
    /// What a conversion adds to a candidate's score. Each kind of harm has a field of its own, so
    /// that one worse conversion outweighs any number of milder ones. The order is DXC's.
    pub(super) fn conversion_cost(&self, from: TypeId, to: TypeId) -> u64 {
        if from == to {
            return 0;
        }
        let types = &self.program.types;
        let harm = |rank: u32| 1 << (7 * rank + 7);
        let mut cost = match types.leaves(from).cmp(&types.leaves(to)) {
            std::cmp::Ordering::Less => harm(0),
            std::cmp::Ordering::Equal => 0,
            std::cmp::Ordering::Greater => harm(7),
        };
        if let (Some(source), Some(target)) = (types.numeric(from), types.numeric(to)) {
            let middle = common_scalar(target.scalar, source.scalar);
            for (side, distance) in
                [distance(target.scalar, middle), distance(middle, source.scalar)].into_iter().enumerate()
            {
                cost += if distance == 0 { 0 } else { harm(2 * distance - 1 + side as u32) };
            }
        }
        cost + u64::from(from.as_numeric().is_none())
    }

    /// The type of the scalar or object at `index` in the flattened type.
    pub(super) fn leaf_type(&self, mut ty: TypeId, mut index: u64) -> TypeId {
        let types = &self.program.types;
        loop {
            match self.get(ty) {
                Type::Numeric(numeric) => return TypeId::scalar(numeric.scalar),
                Type::Array(element, _) => (ty, index) = (element, index % types.leaves(element).max(1)),
                Type::Struct(id) => {
                    let starts = &self.records[id].field_starts;
                    let Some(field) = starts.partition_point(|&start| start <= index).checked_sub(1) else {
                        return ty;
                    };
                    (ty, index) = (types[id].fields[field].ty, index - starts[field]);
                }
                _ => return ty,
            }
        }
    }

    /// Whether the two are one type once `unorm` and `snorm` are set aside.
    pub(super) fn is_same_type(&self, a: TypeId, b: TypeId) -> bool {
        a == b
            || match (self.get(a), self.get(b)) {
                (Type::Object(a), Type::Object(b)) => {
                    (a.kind, a.element, a.count) == (b.kind, b.element, b.count)
                }
                (Type::Array(a, a_len), Type::Array(b, b_len)) => a_len == b_len && self.is_same_type(a, b),
                _ => false,
            }
    }

    /// Whether it is an `enum class`, whose values are not numbers without a cast.
    #[inline]
    pub(super) fn is_scoped_enum(&self, ty: TypeId) -> bool {
        ty.as_numeric().is_none()
            && matches!(self.get(ty), Type::Enum(id) if self.program.types.enums[id].is_scoped)
    }

    pub(super) fn base_of(&self, ty: TypeId) -> Option<TypeId> {
        let types = &self.program.types;
        let derived = &types[types.struct_id(ty)?];
        derived.has_base.then(|| derived.fields[0].ty)
    }

    fn derives_from(&self, derived: TypeId, base: TypeId) -> bool {
        std::iter::successors(self.base_of(derived), |&ty| self.base_of(ty)).any(|ty| ty == base)
    }

    /// The part of `object` that is a `base`, among its bases and anonymous members.
    pub(super) fn upcast(&mut self, object: ExprId, base: StructId) -> Option<ExprId> {
        let id = self.program.types.struct_id(self.type_of(object))?;
        if id == base {
            return Some(object);
        }
        (0..self.program.types[id].fields.len()).find_map(|index| {
            let field = Some(&self.program.types[id].fields[index]).filter(|field| field.name.is_none())?;
            let part = self.add(ExprKind::Field(object, index as u32), field.ty, self.span_of(object));
            self.upcast(part, base)
        })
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
                object.kind.register_class().is_some()
            }
            (Type::Object(object), Type::Struct(_))
                if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) =>
            {
                self.can_convert(object.element, to, cast)
            }
            _ if self.is_same_type(from, to) || self.derives_from(from, to) => true,
            (Type::Array(have, _), Type::Array(want, 0)) | (Type::Array(have, 0), Type::Array(want, _)) => {
                self.is_same_type(have, want)
            }
            (Type::Array(..), Type::Array(..)) if !is_explicit => self.leaves_match(from, to, cast),
            (Type::Struct(_) | Type::Array(..), Type::Struct(_) | Type::Array(..)) if !is_explicit => {
                let is_unnamed = types.struct_id(to).is_some_and(|id| types[id].name.is_empty());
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
        let (have, want) = (types.leaves(from), types.leaves(to));
        let is_uniform = |ty| types.struct_id(types.innermost(ty)).is_none();
        let distinct = if is_uniform(from) && is_uniform(to) { want.min(1) } else { want };
        let pairs = (0..distinct).map(|index| (self.leaf_type(from, index), self.leaf_type(to, index)));
        match cast {
            Cast::Implicit => have == want && pairs.into_iter().all(|(a, b)| self.is_same_type(a, b)),
            Cast::Explicit if !types.has_objects(from) && !types.has_objects(to) => have >= want,
            Cast::Explicit => have >= want && pairs.into_iter().all(|(a, b)| self.can_convert(a, b, cast)),
        }
    }

    /// Converts implicitly.
    #[inline]
    pub(super) fn convert(&mut self, expr: ExprId, to: TypeId) -> Checked<ExprId> {
        if self.type_of(expr) == to { Ok(expr) } else { self.convert_implicitly(expr, to) }
    }

    fn convert_implicitly(&mut self, expr: ExprId, to: TypeId) -> Checked<ExprId> {
        let Expr { ty: from, span, .. } = self.program[expr];
        if !self.can_convert(from, to, Cast::Implicit) {
            let hint = if self.can_convert(from, to, Cast::Explicit) { " without a cast" } else { "" };
            return fail!(
                self,
                span,
                "cannot convert '{}' to '{}'{hint}",
                self.type_name(from),
                self.type_name(to)
            );
        }
        if let (Some(source), Some(target)) = (from.as_numeric(), to.as_numeric()) {
            self.suspect_conversion(expr, source, target);
        }
        Ok(self.coerce(expr, to))
    }

    pub(super) fn cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> Checked<ExprId> {
        let from = self.type_of(expr);
        if to == TypeId::VOID {
            let value = self.settle(expr)?;
            return Ok(self.add(ExprKind::Convert(value), to, span));
        }
        self.complete(to, span)?;
        if !self.can_convert(from, to, Cast::Explicit) {
            return fail!(self, span, "cannot cast '{}' to '{}'", self.type_name(from), self.type_name(to));
        }
        Ok(self.coerce(expr, to))
    }

    /// Applies a conversion that is known to exist.
    pub(super) fn coerce(&mut self, mut expr: ExprId, to: TypeId) -> ExprId {
        let Expr { kind, ty: from, span } = self.program[expr];
        let types = &self.program.types;
        if from == to {
            return expr;
        }
        if let Some(source) = types.numeric(from) {
            let target = types.numeric(to);
            match (kind, target) {
                (ExprKind::Literal(bits), Some(target)) => {
                    let ty = if target.shape == Shape::Scalar { to } else { TypeId::scalar(target.scalar) };
                    let kind = ExprKind::Literal(convert_scalar(bits, source.scalar, target.scalar));
                    self.program.exprs[expr] = Expr { kind, ty, span };
                }
                (_, Some(target)) if source.scalar.is_literal() && !target.scalar.is_literal() => {
                    expr = self.type_literals(expr, target.scalar);
                }
                (_, None) => expr = self.type_literals_alone(expr),
                _ => {}
            }
            let kind = match (self.type_of(expr).as_numeric(), to.as_numeric()) {
                _ if self.type_of(expr) == to => return expr,
                // A truncated vector is still a place.
                (
                    Some(Numeric { scalar, shape: Shape::Vector(len) }),
                    Some(Numeric { scalar: kept, shape: shape @ (Shape::Scalar | Shape::Vector(_)) }),
                ) if scalar == kept && shape.extent().1 <= len => {
                    ExprKind::Swizzle(expr, [0, 1, 2, 3].map(|pick| pick % len))
                }
                _ => ExprKind::Convert(expr),
            };
            return self.add(kind, to, span);
        }
        match (self.get(from), self.get(to)) {
            (Type::Transient(Transient::HeapElement { sampler }), Type::Object(object)) => {
                if let ExprKind::Conditional(_, a, b) = kind {
                    self.coerce(a, to);
                    self.coerce(b, to);
                } else if sampler != (object.kind.register_class() == Some(b's')) {
                    self.warn(
                        "descriptor-heap",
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
            (_, Type::Struct(base)) if self.derives_from(from, to) => self.upcast(expr, base).unwrap_or(expr),
            (_, Type::Array(_, 0)) | (Type::Array(_, 0), _) => expr,
            _ if self.is_same_type(from, to) => expr,
            _ => self.add(ExprKind::Convert(expr), to, span),
        }
    }

    /// Gives a type to a value whose context asks for none.
    pub(super) fn settle(&mut self, expr: ExprId) -> Checked<ExprId> {
        if let Type::Transient(Transient::HeapElement { .. }) = self.get(self.type_of(expr)) {
            return fail!(
                self,
                self.span_of(expr),
                "assign a descriptor heap's element to a resource or sampler before using it"
            );
        }
        Ok(self.type_literals_alone(expr))
    }

    /// The type that a value takes when left to itself: for a literal, the narrowest from 32 bits up.
    pub(super) fn settled_type(&self, expr: ExprId) -> TypeId {
        let Expr { kind, ty, .. } = self.program[expr];
        let Some(Numeric { scalar, shape }) = ty.as_numeric() else { return ty };
        let scalar = match (scalar, kind) {
            (Scalar::LiteralFloat, _) => Scalar::Float,
            (Scalar::LiteralInt, ExprKind::Literal(bits)) if i32::try_from(bits as i64).is_err() => {
                if u32::try_from(bits).is_ok() {
                    Scalar::Uint
                } else {
                    Scalar::Int64
                }
            }
            (Scalar::LiteralInt, _) => Scalar::Int,
            _ => scalar,
        };
        TypeId::of(scalar, shape)
    }

    pub(super) fn type_literals_alone(&mut self, expr: ExprId) -> ExprId {
        let ty = self.settled_type(expr);
        self.coerce(expr, ty)
    }

    /// Converts to `scalar`, keeping the shape.
    pub(super) fn coerce_components(&mut self, expr: ExprId, scalar: Scalar) -> ExprId {
        let shape = self.type_of(expr).as_numeric().map_or(Shape::Scalar, |numeric| numeric.shape);
        self.coerce(expr, TypeId::of(scalar, shape))
    }

    /// Retypes an expression of literal type, such as `c ? 1 : 2`, that is on its way to `target`.
    /// Choices and rearrangements take that type; arithmetic takes the nearest that keeps its meaning.
    fn type_literals(&mut self, expr: ExprId, target: Scalar) -> ExprId {
        let Expr { kind, ty, span } = self.program[expr];
        let Some(Numeric { scalar: literal, shape }) = ty.as_numeric() else { return expr };
        let arithmetic = match literal {
            Scalar::LiteralFloat if target.is_float() => target,
            Scalar::LiteralFloat => Scalar::Float,
            _ if target.bits() == 64 => Scalar::Int64,
            _ => Scalar::Int,
        };
        let (kind, scalar) = match kind {
            ExprKind::Conditional(test, a, b) => (
                ExprKind::Conditional(
                    test,
                    self.coerce_components(a, target),
                    self.coerce_components(b, target),
                ),
                target,
            ),
            ExprKind::Select(test, a, b) => (
                ExprKind::Select(test, self.coerce_components(a, target), self.coerce_components(b, target)),
                target,
            ),
            ExprKind::Comma(first, last) => {
                (ExprKind::Comma(first, self.coerce_components(last, target)), target)
            }
            ExprKind::Convert(inner) => (ExprKind::Convert(self.coerce_components(inner, target)), target),
            ExprKind::Swizzle(inner, picks) => {
                (ExprKind::Swizzle(self.coerce_components(inner, target), picks), target)
            }
            ExprKind::Index(inner, index) => {
                (ExprKind::Index(self.coerce_components(inner, target), index), target)
            }
            ExprKind::Unary(op, inner) => {
                (ExprKind::Unary(op, self.coerce_components(inner, arithmetic)), arithmetic)
            }
            ExprKind::Binary(op, a, b) => {
                let is_wide = [a, b].iter().any(|&operand| self.settled_type(operand) != TypeId::INT);
                let scalar = match (arithmetic, op) {
                    (Scalar::Double, BinaryOp::Rem) => Scalar::Float,
                    (Scalar::Int, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr)
                        if is_wide && shape == Shape::Scalar =>
                    {
                        Scalar::Int64
                    }
                    _ => arithmetic,
                };
                (
                    ExprKind::Binary(
                        op,
                        self.coerce_components(a, scalar),
                        self.coerce_components(b, scalar),
                    ),
                    scalar,
                )
            }
            ExprKind::Intrinsic(intrinsic, args) => {
                let scalar = match intrinsic.signatures()[0].family {
                    Family::ExactUnsigned if arithmetic == Scalar::Int64 => Scalar::Uint64,
                    Family::ExactUnsigned => Scalar::Uint,
                    Family::ExactDouble => Scalar::Double,
                    Family::Real if arithmetic == Scalar::Double => Scalar::Float,
                    _ => arithmetic,
                };
                let mut args: Args = self.program[args].into();
                for arg in &mut args {
                    if self.type_of(*arg).as_numeric().is_some_and(|numeric| numeric.scalar.is_literal()) {
                        *arg = self.coerce_components(*arg, scalar);
                    }
                }
                (ExprKind::Intrinsic(intrinsic, self.program.expr_lists.add(&args)), scalar)
            }
            _ => return expr,
        };
        self.program.exprs[expr] = Expr { kind, ty: TypeId::of(scalar, shape), span };
        expr
    }

    /// A constructor call or initialiser list. An array of unknown length takes it from the items.
    pub(super) fn construct(&mut self, mut ty: TypeId, items: &mut [ExprId], span: Span) -> Checked<ExprId> {
        let types = &self.program.types;
        let leaves_of = |item: ExprId| match types.object(self.type_of(item)) {
            Some(object) if object.kind == ObjectKind::ConstantBuffer && !types.has_objects(ty) => {
                types.leaves(object.element)
            }
            _ => types.leaves(self.type_of(item)),
        };
        let have = items.iter().map(|&item| leaves_of(item)).fold(0, u64::saturating_add);
        if let Type::Array(element, 0) = self.get(ty) {
            let len = have.div_ceil(types.leaves(element).max(1)).max(1);
            ty = self.array_type(element, len, span)?;
        }
        let want = self.program.types.leaves(ty);
        if have != want {
            let amount = if have < want { "few" } else { "many" };
            return fail!(
                self,
                span,
                "too {amount} values for '{}': it takes {want}, not {have}",
                self.type_name(ty)
            );
        }
        let mut next = 0;
        for item in items.iter_mut() {
            *item = self.construction_item(*item, ty, next)?;
            next += self.program.types.leaves(self.type_of(*item));
        }
        Ok(match *items {
            [only] if self.type_of(only) == ty => only,
            _ => {
                let items = self.program.expr_lists.add(items);
                self.add(ExprKind::Construct(items), ty, span)
            }
        })
    }

    /// Checks an item that fills `whole` from leaf `first` on, and gives it a type if it has none.
    fn construction_item(&mut self, mut item: ExprId, whole: TypeId, first: u64) -> Checked<ExprId> {
        let has_objects = self.program.types.has_objects(whole);
        if !has_objects {
            item = self.contents(item);
        }
        let Expr { ty, span, .. } = self.program[item];
        let leaf = self.leaf_type(whole, first);
        let types = &self.program.types;
        match (self.get(ty), types.numeric(leaf)) {
            (Type::Numeric(source), Some(target)) if source.shape == Shape::Scalar || !has_objects => {
                let is_exact = source.shape == Shape::Scalar || whole.as_numeric().is_some();
                return Ok(match source.scalar.is_literal() {
                    true if is_exact => self.coerce_components(item, target.scalar),
                    _ => self.type_literals_alone(item),
                });
            }
            (Type::Transient(_) | Type::Void | Type::String, _) => return self.convert(item, leaf),
            (Type::Enum(_), Some(_)) if whole.as_numeric().is_some() => return self.convert(item, leaf),
            _ => {}
        }
        if has_objects || types.has_objects(ty) {
            for index in 0..types.leaves(ty) {
                let (from, to) = (self.leaf_type(ty, index), self.leaf_type(whole, first + index));
                if !self.can_convert(from, to, Cast::Explicit) {
                    return fail!(
                        self,
                        span,
                        "cannot initialise '{}' with '{}'",
                        self.type_name(to),
                        self.type_name(from)
                    );
                }
            }
        }
        Ok(self.type_literals_alone(item))
    }
}
