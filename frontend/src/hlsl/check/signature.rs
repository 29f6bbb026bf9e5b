//! Matching arguments against the signatures of intrinsics.

use smallvec::SmallVec;

use super::Checker;
use super::convert::{Cast, common_scalar};
use super::scope::{Binding, ScopeId};
use crate::hlsl::intrinsics::{
    ComponentType, Family, Intrinsic, Param, ParamShape, ParamType, Shapes, Signature,
};
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{
    Access, Class, Dimension, Numeric, Object, ObjectKind, Scalar, Shape, Type, TypeId,
};

/// A signature with its generic parts filled in.
pub(super) struct Match {
    pub row: &'static Intrinsic,
    pub params: SmallVec<[(Param, TypeId); 8]>,
    pub result: TypeId,
}

impl Match {
    pub(super) fn last_param(&self) -> TypeId {
        let (_, ty) = self.params[self.params.len() - 1];
        ty
    }
}

/// What a call supplies beside its arguments.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub object: Option<Object>,
    pub chosen: Option<TypeId>,
}

impl Site {
    fn dimension(self) -> Option<Dimension> {
        self.kind()?.dimension()
    }

    /// The object's element type, or `void`.
    pub(super) fn element(self) -> TypeId {
        self.object.map_or(TypeId::VOID, |object| object.element)
    }

    pub(super) fn kind(self) -> Option<ObjectKind> {
        self.object.map(|object| object.kind)
    }

    pub(super) fn params(self, signature: &Signature) -> impl Iterator<Item = Param> + Clone {
        signature.params_on(self.kind())
    }

    /// The shape, unless it is the generic one.
    pub(super) fn shape(self, extent: ParamShape) -> Option<Shape> {
        let has_mips = matches!(
            self.kind(),
            Some(ObjectKind::Texture(dimension, Access::Read)) if !dimension.is_multisampled()
        );
        let len = match extent {
            ParamShape::Generic | ParamShape::GenericVector => return None,
            ParamShape::Fixed(shape) => return Some(shape),
            ParamShape::Coordinate => self.dimension().map_or(1, Dimension::coordinates),
            ParamShape::Location => {
                self.dimension().map_or(1, Dimension::coordinates) + u16::from(has_mips)
            }
            ParamShape::Axes | ParamShape::Offset => self.dimension().map_or(1, Dimension::axes),
        };
        Some(Shape::of_len(len))
    }
}

/// The member of `family` that arguments of type `scalar` convert to.
fn admit(family: Family, scalar: Scalar) -> Option<Scalar> {
    use Scalar::*;
    let takes_aliases = matches!(
        family,
        Family::Any | Family::Number | Family::Real | Family::AnyFloat
    );
    let scalar = if takes_aliases && scalar.bits() == 16 {
        scalar
    } else {
        scalar.plain()
    };
    let is_plain_int = scalar.is_integer() && !scalar.is_min_precision();
    match family {
        Family::Any => Some(scalar),
        Family::Number => Some(if scalar == Bool { Float } else { scalar }),
        Family::Real => Some(if scalar.is_float() && scalar != Double {
            scalar
        } else {
            Float
        }),
        Family::AnyFloat => Some(if scalar.is_float() { scalar } else { Float }),
        Family::Integer => Some(if is_plain_int { scalar } else { Int }),
        Family::Integer32 => Some(if scalar == Uint { Uint } else { Int }),
        Family::Integer64 => Some(if scalar == Uint64 { Uint64 } else { Int64 }),
        Family::Integer16Or32 if is_plain_int && scalar.bits() == 16 => Some(scalar),
        Family::Integer16Or32 if scalar.class() == Class::Unsigned => Some(Uint),
        Family::Integer16Or32 => Some(Int),
        Family::ExactSigned16Or32 => matches!(scalar, Int16 | Int | LiteralInt).then_some(scalar),
        Family::ExactUnsigned => matches!(scalar, Uint | Uint64 | LiteralInt).then_some(scalar),
        Family::ExactDouble => (scalar == Double || scalar.is_literal()).then_some(Double),
        Family::Exact16 if scalar.is_literal() => {
            Some(if scalar.is_float() { Float16 } else { Uint16 })
        }
        Family::Exact16 => matches!(scalar, Float16 | Int16 | Uint16).then_some(scalar),
        Family::Exact32 if scalar == LiteralInt => Some(Uint),
        Family::Exact32 => {
            matches!(scalar, Float | Half | Int | Uint | LiteralFloat).then_some(scalar)
        }
        Family::Size => Some(if scalar.is_float() { Float } else { Uint }),
    }
}

/// The shape that two arguments of a componentwise intrinsic share: scalars spread, others shrink.
fn shared_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, shape) | (shape, Shape::Scalar) => Some(shape),
        (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
        (Shape::Matrix(a, b), Shape::Matrix(c, d)) => Some(Shape::Matrix(a.min(c), b.min(d))),
        _ => None,
    }
}

/// The shapes of the two operands of `mul` and of its result.
fn product_shapes(a: Shape, b: Shape) -> [Shape; 3] {
    use Shape::{Matrix, Vector};
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => [a, b, other],
        (Vector(a), Vector(b)) => [Vector(a.min(b)), Vector(a.min(b)), Shape::Scalar],
        (Vector(len), Matrix(rows, columns)) => [
            Vector(len.min(rows)),
            Matrix(len.min(rows), columns),
            Vector(columns),
        ],
        (Matrix(rows, columns), Vector(len)) => [
            Matrix(rows, len.min(columns)),
            Vector(len.min(columns)),
            Vector(rows),
        ],
        (Matrix(rows, a), Matrix(b, columns)) => [
            Matrix(rows, a.min(b)),
            Matrix(a.min(b), columns),
            Matrix(rows, columns),
        ],
    }
}

impl Checker<'_> {
    /// The first overload of `intrinsic` that takes `args`.
    pub(super) fn match_overload(
        &mut self,
        intrinsic: &Intrinsic,
        site: Site,
        args: &[ExprId],
    ) -> Option<Match> {
        intrinsic
            .overloads(site.kind())
            .find_map(|row| self.match_row(row, site, args))
    }

    fn match_row(&mut self, row: &'static Intrinsic, site: Site, args: &[ExprId]) -> Option<Match> {
        let params = site.params(&row.signature);
        let is_too_many = args.len() > params.clone().count();
        let is_too_few = params
            .clone()
            .nth(args.len())
            .is_some_and(|next| !next.is_optional);
        if is_too_many || is_too_few {
            return None;
        }
        let shape_of = |arg: ExprId| Some(self.types().numeric(self.type_of(arg))?.shape);
        let matrix_extent = |arg: ExprId| match shape_of(arg)? {
            Shape::Vector(_) => None,
            shape => Some(shape.extent()),
        };
        let (param_shapes, result_shape): (&[Shape], Shape) = match row.shapes {
            Shapes::Shared => return self.match_shared_shape(row, site, args),
            Shapes::Product => {
                let [left, right, result] = product_shapes(shape_of(args[0])?, shape_of(args[1])?);
                (&[left, right], result)
            }
            Shapes::Transposed => {
                let (rows, columns) = matrix_extent(args[0])?;
                (
                    &[Shape::Matrix(rows, columns)],
                    Shape::Matrix(columns, rows),
                )
            }
            Shapes::Square => {
                let (rows, columns) = matrix_extent(args[0])?;
                let side = rows.min(columns);
                (&[Shape::Matrix(side, side)], Shape::Scalar)
            }
        };
        let scalar = self.generic_scalar(&row.signature, site, args)?;
        let types = param_shapes.iter().map(|&shape| TypeId::of(scalar, shape));
        Some(Match {
            row,
            params: params.zip(types).collect(),
            result: TypeId::of(scalar, result_shape),
        })
    }

    /// For an expression of literal integers.
    fn may_be_negative(&self, expr: ExprId) -> bool {
        match self.program[expr].kind {
            ExprKind::Literal(bits) => (bits as i64) < 0,
            ExprKind::Conditional(_, a, b) | ExprKind::Select { arms: [a, b], .. } => {
                self.may_be_negative(a) || self.may_be_negative(b)
            }
            _ => true,
        }
    }

    /// The component type that the arguments give `T`, if they suit the signature's family.
    fn generic_scalar(&self, signature: &Signature, site: Site, args: &[ExprId]) -> Option<Scalar> {
        let keeps_literals = matches!(
            signature.result.ty,
            ParamType::Numeric(ComponentType::Generic, _)
        );
        let mut found = None;
        let mut concrete = None;
        for (param, &arg) in site.params(signature).zip(args) {
            if !param.is_generic() {
                continue;
            }
            let Numeric { scalar, shape } = self.types().numeric(self.type_of(arg))?;
            if param.ty == ParamType::Atomic {
                let is_atomic = matches!(
                    scalar,
                    Scalar::Int | Scalar::Uint | Scalar::Int64 | Scalar::Uint64 | Scalar::Float
                );
                return admit(signature.family, scalar)
                    .filter(|&member| member == scalar && is_atomic && shape.components() == 1);
            }
            // In DXC a literal makes an atomic minimum or maximum unsigned, unless it is negative.
            if signature.family == Family::Integer32
                && scalar == Scalar::LiteralInt
                && !self.may_be_negative(arg)
            {
                return Some(Scalar::Uint);
            }
            // Each argument must suit the family by itself.
            admit(signature.family, scalar)?;
            found = Some(found.map_or(scalar, |found| common_scalar(found, scalar)));
            concrete = self.concrete_type(arg).as_scalar();
        }
        let Some(found) = found else {
            return Some(Scalar::Float);
        };
        let is_texture = site.dimension().is_some();
        Some(match admit(signature.family, found)? {
            _ if signature.family == Family::Size && !is_texture => Scalar::Uint,
            member if keeps_literals => member,
            Scalar::LiteralFloat => Scalar::Float,
            Scalar::LiteralInt if signature.family == Family::ExactUnsigned => Scalar::Uint,
            Scalar::LiteralInt => concrete.unwrap_or(Scalar::Int),
            member => member,
        })
    }

    fn match_shared_shape(
        &mut self,
        row: &'static Intrinsic,
        site: Site,
        args: &[ExprId],
    ) -> Option<Match> {
        let signature = &row.signature;
        let params = site.params(signature);
        let mut generic = Numeric {
            scalar: self.generic_scalar(signature, site, args)?,
            shape: Shape::Scalar,
        };
        for (param, &arg) in params.clone().zip(args) {
            if let ParamType::Numeric(
                _,
                extent @ (ParamShape::Generic | ParamShape::GenericVector),
            ) = param.ty
            {
                generic.shape = shared_shape(
                    generic.shape,
                    self.types().numeric(self.type_of(arg))?.shape,
                )?;
                if extent == ParamShape::GenericVector && matches!(generic.shape, Shape::Matrix(..))
                {
                    return None;
                }
            }
        }
        let mut found = Match {
            row,
            params: SmallVec::new(),
            result: self.param_type(signature.result.ty, generic, site, None)?,
        };
        for (param, &arg) in params.zip(args) {
            let given = self.type_of(arg);
            let ty = self.param_type(param.ty, generic, site, Some(arg))?;
            if !self.can_convert(given, ty, Cast::Implicit)
                || param.is_out && !self.can_convert(ty, given, Cast::Implicit)
            {
                return None;
            }
            found.params.push((param, ty));
        }
        Some(found)
    }

    /// The type that `wanted` stands for, given the argument if it is a parameter's.
    fn param_type(
        &mut self,
        wanted: ParamType,
        generic: Numeric,
        site: Site,
        arg: Option<ExprId>,
    ) -> Option<TypeId> {
        let types = &self.program.types;
        let given = arg.map(|arg| self.type_of(arg));
        let kind = given
            .and_then(|ty| types.object(ty))
            .map(|object| object.kind);

        match wanted {
            ParamType::Void => Some(TypeId::VOID),
            ParamType::String => Some(TypeId::STRING),
            ParamType::Numeric(component, extent) => {
                let scalar = match component {
                    ComponentType::Generic => generic.scalar,
                    ComponentType::Fixed(Scalar::Float16) if !self.dialect.native_16bit => {
                        Scalar::Float
                    }
                    ComponentType::Fixed(scalar) => scalar,
                    ComponentType::Element => {
                        types
                            .numeric(self.types().leaf_type(site.object?.element, 0))?
                            .scalar
                    }
                };
                Some(TypeId::of(
                    scalar,
                    site.shape(extent).unwrap_or(generic.shape),
                ))
            }
            ParamType::Element => Some(site.object?.element),
            ParamType::Chosen => {
                let own = arg.map(|arg| match types.object(self.type_of(arg)) {
                    Some(object) if object.kind == ObjectKind::ConstantBuffer => object.element,
                    _ => self.deduced_type(arg),
                });
                Some(site.chosen.or(own).unwrap_or(TypeId::UINT))
            }
            ParamType::Atomic => given,
            ParamType::AnySampler if kind == Some(ObjectKind::ComparisonSampler) => given,
            ParamType::Sampler | ParamType::AnySampler => {
                Some(self.plain_object(ObjectKind::Sampler))
            }
            ParamType::ComparisonSampler => Some(self.plain_object(ObjectKind::ComparisonSampler)),
            ParamType::AccelerationStructure => {
                Some(self.plain_object(ObjectKind::AccelerationStructure))
            }
            ParamType::RayQuery => given.filter(|_| kind == Some(ObjectKind::RayQuery)),
            ParamType::HitObject => Some(self.plain_object(ObjectKind::HitObject)),
            ParamType::SampledTexture => given.filter(|_| {
                kind == site
                    .dimension()
                    .map(|dimension| ObjectKind::Texture(dimension, Access::Read))
            }),
            ParamType::WritableResource => {
                given.filter(|_| kind.is_some_and(ObjectKind::is_writable))
            }
            ParamType::AnyStruct => match self.get(given?) {
                Type::Struct(_) => given,
                Type::Object(object) if object.kind == ObjectKind::ConstantBuffer => {
                    Some(object.element)
                }
                _ => None,
            },
            ParamType::RayDesc => {
                let name = self.names.intern("RayDesc");
                match self.lookup_in(ScopeId::GLOBAL, name)? {
                    Binding::Type(ty, _) => Some(ty),
                    _ => None,
                }
            }
        }
    }
}
