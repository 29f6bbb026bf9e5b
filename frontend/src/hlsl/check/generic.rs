//! The built-in templates: `vector`, `matrix` and the object types.

use super::model_9::{ALLOW_MICROMAPS, FORCE_TWO_STATES};
use midend::source::Span;

use super::report::fail;
use super::scope::{Binding, ScopeId};
use super::template::TemplateArg;
use super::{Checked, Checker};
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::Access::Read;
use crate::hlsl::types::ObjectKind::{self, *};
use crate::hlsl::types::{Numeric, Object, Scalar, Shape, Type, TypeId, object_name};

/// A built-in template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generic {
    Vector,
    Matrix,
    Object(ObjectKind),
    /// `std::is_same`, the only part of C++'s library that DXC declares.
    IsSame,
}

impl Checker<'_> {
    /// A struct whose `value` is the given one.
    fn truth_type(&mut self, value: bool) -> TypeId {
        let name = self
            .names
            .intern(if value { "true_type" } else { "false_type" });
        let (id, ty) = self.new_struct(name, Span::NONE, ScopeId::GLOBAL);
        self.scopes.bind(
            self.struct_infos[id].scope,
            self.names.intern("value"),
            Binding::Constant(TypeId::BOOL, value.into()),
        );
        self.struct_infos[id].finish();
        ty
    }

    /// The arguments that `ty` was made from, if it is an instance of `generic`. Zeros fill the
    /// rest.
    pub(super) fn generic_arguments(
        &self,
        generic: Generic,
        ty: TypeId,
    ) -> Option<[TemplateArg; 3]> {
        use TemplateArg::{Type as Of, Value};
        match (generic, self.get(ty)) {
            (Generic::Vector | Generic::Matrix, Type::Numeric(Numeric { scalar, shape })) => {
                let element = Of(TypeId::scalar(scalar));
                match (generic, shape) {
                    (Generic::Vector, Shape::Vector(len)) => {
                        Some([element, Value(len.into()), Value(0)])
                    }
                    (Generic::Matrix, Shape::Matrix(rows, columns)) => {
                        Some([element, Value(rows.into()), Value(columns.into())])
                    }
                    _ => None,
                }
            }
            (Generic::Object(kind), Type::Object(object)) if object.kind == kind => {
                let count = Value(object.count.into());
                match object.element {
                    TypeId::VOID => Some([count, Value(object.query_flags.into()), Value(0)]),
                    element => Some([Of(element), count, Value(0)]),
                }
            }
            _ => None,
        }
    }

    /// `generic<args>`. `modifiers` are those written on the element.
    pub(super) fn instantiate_generic(
        &mut self,
        generic: Generic,
        args: &[TemplateArg],
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<TypeId> {
        match (generic, args) {
            (Generic::Vector | Generic::Matrix, _) => self.numeric_type(generic, args, span),
            (Generic::Object(kind), _) => self.object_type(kind, args, modifiers, span),
            (Generic::IsSame, &[TemplateArg::Type(a), TemplateArg::Type(b)]) => {
                Ok(self.truth_type(a == b))
            }
            (Generic::IsSame, _) => fail!(self, span, "'is_same' takes two types"),
        }
    }

    fn object_type(
        &mut self,
        kind: ObjectKind,
        args: &[TemplateArg],
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<TypeId> {
        use TemplateArg::{Type as Of, Value};
        let is_multisampled = matches!(kind, Texture(dimension, _) if dimension.is_multisampled());
        let (element, count) = match (kind, args) {
            (RayQuery, &[Value(flags)]) => return self.query_type(flags, 0, span),
            (RayQuery, &[Value(flags), Value(own)]) => return self.query_type(flags, own, span),
            (FeedbackTexture(_), &[Value(count)]) => (TypeId::VOID, count),
            (InputPatch | OutputPatch, &[Of(element), Value(count)]) => (element, count),
            (_, &[Of(element), Value(count)]) if is_multisampled => (element, count),
            (Texture(_, Read) | Buffer(Read) | SubpassInput { .. }, []) if !is_multisampled => {
                (TypeId::vector(Scalar::Float, 4), 0)
            }
            (RayQuery | FeedbackTexture(_) | InputPatch | OutputPatch, _)
            | (_, [] | [Value(_) | TemplateArg::Template(_)] | [_, _, ..]) => {
                let expected = match kind {
                    RayQuery => "constant ray flags",
                    FeedbackTexture(_) => "a feedback type",
                    InputPatch | OutputPatch => "an element type and a number of control points",
                    _ => "an element type",
                };
                return fail!(
                    self,
                    span,
                    "'{}' takes {expected} between '<' and '>'",
                    object_name(kind)
                );
            }
            (_, &[Of(element)]) => (element, 0),
        };
        if !matches!(kind, FeedbackTexture(_)) {
            self.check_element(kind, element, span)?;
        }
        let counts = match kind {
            InputPatch | OutputPatch => 1..=32,
            FeedbackTexture(_) => 0..=1,
            _ => 0..=u64::MAX,
        };
        if !counts.contains(&count) {
            let name = object_name(kind);
            let least = counts.start();
            let most = counts.end();
            return fail!(
                self,
                span,
                "the number in '{name}' must be from {least} to {most}, not {}",
                count as i64
            );
        }
        self.require_length(element, span)?;
        let modifiers = modifiers & Modifiers::NORMALISED;
        Ok(self.program.types.intern(Type::Object(Object {
            kind,
            element,
            count: count as u32,
            query_flags: 0,
            modifiers,
        })))
    }

    fn query_type(&mut self, ray_flags: u64, query_flags: u64, span: Span) -> Checked<TypeId> {
        if query_flags & !ALLOW_MICROMAPS != 0 {
            return fail!(
                self,
                span,
                "{query_flags} is not a combination of RAYQUERY_FLAG values"
            );
        }
        if query_flags != 0 {
            self.require_model_9("a ray query with opacity micromaps", span)?;
        } else if ray_flags & FORCE_TWO_STATES != 0 {
            return fail!(
                self,
                span,
                "'RAY_FLAG_FORCE_OMM_2_STATE' needs 'RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS'"
            );
        }
        Ok(self.program.types.intern(Type::Object(Object {
            kind: RayQuery,
            element: TypeId::VOID,
            count: ray_flags as u32,
            query_flags: query_flags as u8,
            modifiers: Modifiers::empty(),
        })))
    }

    fn check_element(&mut self, kind: ObjectKind, element: TypeId, span: Span) -> Checked<()> {
        // A struct may be defined later, as long as that is ahead of any such resource.
        let info = self
            .types()
            .struct_id(element)
            .map(|id| &self.struct_infos[id]);
        if !info.is_some_and(|info| info.is_declared_only() && info.instance.is_none()) {
            self.complete(element, span)?;
        }
        let types = &self.program.types;
        let bits = types
            .numeric(element)
            .map_or(32, |numeric| numeric.scalar.bits().max(32));
        let problem = match kind {
            ConstantBuffer | TextureBuffer if types.struct_id(element).is_none() => {
                "is not a struct"
            }
            ConstantBuffer | TextureBuffer | InputPatch | OutputPatch | PointStream
            | LineStream | TriangleStream
                if types.has_long_vectors(element) =>
            {
                "has a vector of over four components"
            }
            ConstantBuffer | TextureBuffer => return Ok(()),
            _ if types.has_objects(element) || element == TypeId::STRING => "is or holds an object",
            Texture(..) | Buffer(_) if types.leaves(element) * u64::from(bits) > 128 => {
                "does not fit in four 32-bit components"
            }
            Texture(..) | Buffer(_)
                if (1..types.leaves(element)).any(|leaf| {
                    self.types().leaf_type(element, leaf) != self.types().leaf_type(element, 0)
                }) =>
            {
                "has components of several types"
            }
            _ => return Ok(()),
        };
        fail!(
            self,
            span,
            "'{}' cannot be the element of a {}: it {problem}",
            self.type_name(element),
            object_name(kind)
        )
    }

    fn numeric_type(
        &mut self,
        generic: Generic,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<TypeId> {
        let name = if generic == Generic::Vector {
            "vector"
        } else {
            "matrix"
        };
        let scalar = match args.first() {
            None => Scalar::Float,
            Some(&TemplateArg::Type(ty)) => match self.types().numeric(ty) {
                Some(Numeric {
                    scalar,
                    shape: Shape::Scalar,
                }) => scalar,
                _ => {
                    return fail!(
                        self,
                        span,
                        "a {name} holds scalars, not '{}'",
                        self.type_name(ty)
                    );
                }
            },
            Some(_) => {
                return fail!(
                    self,
                    span,
                    "the first argument of '{name}' must be a scalar type"
                );
            }
        };
        let sizes = args.get(1..).unwrap_or_default();
        let mut size = |index: usize| match sizes.get(index) {
            None => Ok(4),
            Some(&TemplateArg::Value(size @ 1..=4)) => Ok(size as u16),
            Some(&TemplateArg::Value(size))
                if generic == Generic::Vector && (1..=Shape::LONGEST.into()).contains(&size) =>
            {
                self.require_model_9("a vector of over four components", span)?;
                Ok(size as u16)
            }
            Some(_) if generic == Generic::Vector && self.dialect.has_model_9 => fail!(
                self,
                span,
                "a size of a vector must be from 1 to {}",
                Shape::LONGEST
            ),
            Some(_) => fail!(self, span, "a size of a {name} must be from 1 to 4"),
        };
        let (shape, most_sizes) = match generic {
            Generic::Vector => (Shape::Vector(size(0)?), 1),
            _ => (Shape::Matrix(size(0)?, size(1)?), 2),
        };
        if sizes.len() > most_sizes {
            return fail!(self, span, "too many template arguments for '{name}'");
        }
        Ok(TypeId::of(scalar, shape))
    }
}
