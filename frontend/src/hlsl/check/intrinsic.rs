//! Calls of intrinsics and of built-in methods, matched against their tables.

use midend::diagnostic::Diagnostic;
use midend::source::Span;
use smallvec::SmallVec;

use super::call::Call;
use super::constant::{Leaves, fold_intrinsic};
use super::convert::{Cast, common_scalar};
use super::report::{fail, suggestion};
use super::scope::{Binding, ScopeId};
use super::template::TemplateArg;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::{Component, Extent, Family, Intrinsic, Method, Param, Pattern, Signature};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers};
use crate::hlsl::types::{
    Access, Class, Dimension, Numeric, Object, ObjectKind, Scalar, Shape, Type, TypeId,
};

/// A signature with its generic parts filled in.
struct Match {
    params: SmallVec<[(Param, TypeId); 8]>,
    result: TypeId,
}

/// What a call supplies beside its arguments.
#[derive(Clone, Copy, Default)]
struct Site {
    object: Option<Object>,
    chosen: Option<TypeId>,
}

impl Site {
    fn dimension(self) -> Option<Dimension> {
        match self.object?.kind {
            ObjectKind::Texture(dimension, _) | ObjectKind::FeedbackTexture(dimension) => Some(dimension),
            _ => None,
        }
    }

    fn params(self, signature: &Signature) -> impl Iterator<Item = Param> + Clone {
        let is_cube = self.dimension().is_some_and(Dimension::is_cube);
        let exists =
            move |param: &Param| !(is_cube && matches!(param.pattern, Pattern::Numeric(_, Extent::Offset)));
        signature.params.iter().copied().filter(exists)
    }

    /// The shape, unless it is the generic one.
    fn shape(self, extent: Extent) -> Option<Shape> {
        let has_mips = matches!(self.object.map(|object| object.kind), Some(ObjectKind::Texture(dimension, Access::Read)) if !dimension.is_multisampled());
        let len = match extent {
            Extent::Generic | Extent::GenericVector => return None,
            Extent::Fixed(shape) => return Some(shape),
            Extent::Coordinate => self.dimension().map_or(1, Dimension::coordinates),
            Extent::Location => self.dimension().map_or(1, Dimension::coordinates) + u8::from(has_mips),
            Extent::Axes | Extent::Offset => self.dimension().map_or(1, Dimension::axes),
        };
        Some(if len == 1 { Shape::Scalar } else { Shape::Vector(len) })
    }
}

/// The member of `family` that arguments of type `scalar` convert to.
fn admit(family: Family, scalar: Scalar) -> Option<Scalar> {
    use Scalar::*;
    let scalar = if matches!(family, Family::Any | Family::Number | Family::Real | Family::AnyFloat)
        && scalar.bits() == 16
    {
        scalar
    } else {
        scalar.plain()
    };
    let is_plain_int = scalar.is_integer() && !scalar.is_min_precision();
    let by_sign = |signed, unsigned| if scalar.class() == Class::Unsigned { unsigned } else { signed };
    let bits = if scalar.is_literal() { 0 } else { scalar.bits() };
    match family {
        Family::Any => Some(scalar),
        Family::Number => Some(if scalar == Bool { Float } else { scalar }),
        Family::Real => Some(if scalar.is_float() && scalar != Double { scalar } else { Float }),
        Family::AnyFloat => Some(if scalar.is_float() { scalar } else { Float }),
        Family::Integer => Some(if is_plain_int { scalar } else { by_sign(Int, Uint) }),
        Family::Integer32 => Some(by_sign(Int, Uint)),
        Family::Integer64 => Some(by_sign(Int64, Uint64)),
        Family::Integer16Or32 => Some(if is_plain_int && bits == 16 { scalar } else { by_sign(Int, Uint) }),
        Family::ExactSigned16Or32 => matches!(scalar, Int16 | Int | LiteralInt).then_some(scalar),
        Family::ExactUnsigned => matches!(scalar, Uint | Uint64 | LiteralInt).then_some(scalar),
        Family::ExactDouble => (scalar == Double || scalar.is_literal()).then_some(Double),
        Family::Exact16 if scalar.is_literal() => Some(if scalar.is_float() { Float16 } else { Uint16 }),
        Family::Exact16 => matches!(scalar, Float16 | Int16 | Uint16).then_some(scalar),
        Family::Exact32 if scalar == LiteralInt => Some(Uint),
        Family::Exact32 => matches!(scalar, Float | Half | Int | Uint | LiteralFloat).then_some(scalar),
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
        (Vector(len), Matrix(rows, columns)) => {
            [Vector(len.min(rows)), Matrix(len.min(rows), columns), Vector(columns)]
        }
        (Matrix(rows, columns), Vector(len)) => {
            [Matrix(rows, len.min(columns)), Vector(len.min(columns)), Vector(rows)]
        }
        (Matrix(rows, a), Matrix(b, columns)) => {
            [Matrix(rows, a.min(b)), Matrix(a.min(b), columns), Matrix(rows, columns)]
        }
    }
}

impl Checker<'_> {
    /// Whether the intrinsic takes these arguments as they are, and so goes ahead of a function of its name.
    pub(super) fn suits_intrinsic(&mut self, intrinsic: Intrinsic, args: &[ExprId]) -> bool {
        self.match_intrinsic(intrinsic, args).is_some_and(|found| {
            found.params.iter().zip(args).all(|(&(_, ty), &arg)| {
                match (ty.as_numeric(), self.type_of(arg).as_numeric()) {
                    (Some(want), Some(have)) => want.shape != Shape::Scalar || have.shape == Shape::Scalar,
                    _ => true,
                }
            })
        })
    }

    pub(super) fn call_intrinsic(&mut self, intrinsic: Intrinsic, call: Call) -> Checked<ExprId> {
        if call.template_args.is_some() {
            return fail!(self, call.span, "'{}' takes no template arguments", intrinsic.name());
        }
        match (intrinsic, call.args) {
            (Intrinsic::Select, &[test, a, b]) if self.program.types.object(self.type_of(a)).is_some() => {
                let (test, b) = (self.condition(test, "select")?, self.convert(b, self.type_of(a))?);
                return Ok(self.add(ExprKind::Select(test, a, b), self.type_of(a), call.span));
            }
            (Intrinsic::Printf, &[format, ..]) => {
                let format = self.convert(format, TypeId::STRING)?;
                let args = self.program.expr_lists.add(&[format]);
                return Ok(self.add(ExprKind::Intrinsic(intrinsic, args), TypeId::VOID, call.span));
            }
            _ => {}
        }
        let Some(found) = self.match_intrinsic(intrinsic, call.args) else {
            return self.no_builtin_match(intrinsic.signatures().iter(), Site::default(), call);
        };
        if let (Intrinsic::TraceRay, Some(&payload)) = (intrinsic, call.args.last()) {
            self.check_payload_type(self.type_of(payload), self.span_of(payload))?;
        }
        match intrinsic {
            Intrinsic::AddUint64 if !matches!(self.program.types.leaves(found.result), 2 | 4) => {
                return fail!(self, call.span, "'AddUint64' takes pairs of words, as 'uint2' or 'uint4'");
            }
            Intrinsic::Dot2Add if !self.options.native_16bit => {
                return fail!(self, call.span, "'dot2add' needs -enable-16bit-types");
            }
            _ => {}
        }
        let mut args = Args::new();
        self.pass_arguments(&found, call.args, &mut args)?;
        let kind = match (intrinsic, &*args) {
            (Intrinsic::Select, &[test, a, b]) => ExprKind::Select(test, a, b),
            _ => match self.fold_literal_call(intrinsic, &args, found.result) {
                Some(bits) => ExprKind::Literal(bits),
                None => ExprKind::Intrinsic(intrinsic, self.program.expr_lists.add(&args)),
            },
        };
        Ok(self.add(kind, found.result, call.span))
    }

    /// A call such as `sqrt(2.0)` is itself a literal, exact to double precision.
    fn fold_literal_call(&self, intrinsic: Intrinsic, args: &[ExprId], result: TypeId) -> Option<u64> {
        let scalar =
            result.as_numeric().map(|numeric| numeric.scalar).filter(|scalar| scalar.is_literal())?;
        let literal = |&arg: &ExprId| {
            if let ExprKind::Literal(bits) = self.program[arg].kind { Some(bits) } else { None }
        };
        fold_intrinsic(intrinsic, &args.iter().map(literal).collect::<Option<Leaves>>()?, scalar)
    }

    pub(super) fn call_method(&mut self, receiver: ExprId, object: Object, call: Call) -> Checked<ExprId> {
        let has = |method: &Method| method.overloads(object.kind).next().is_some();
        let Some(method) = Method::from_name(self.text(call.name)).filter(has) else {
            return self.no_such_method(receiver, object, call.name, call.span);
        };
        let chosen = match (call.template_args, method, object.kind) {
            (None, ..) => None,
            _ if self.options.language_version < 2018 => {
                return fail!(self, call.span, "a template argument on a method needs HLSL 2018 or later");
            }
            (
                Some(&[TemplateArg::Type(ty)]),
                Method::Load | Method::Store,
                ObjectKind::ByteAddressBuffer(_),
            ) => Some(ty),
            _ => {
                return fail!(
                    self,
                    call.span,
                    "only 'Load' and 'Store' of a byte-address buffer take a template argument, and it is one type"
                );
            }
        };
        let site = Site { object: Some(object), chosen };
        let Some(found) = method
            .overloads(object.kind)
            .find_map(|signature| self.match_signature(signature, site, call.args))
        else {
            return self.no_builtin_match(method.overloads(object.kind), site, call);
        };
        let is_unsigned = |ty: TypeId| {
            ty.as_numeric().is_some_and(|numeric| {
                numeric.shape.components() == 1 && numeric.scalar.class() == Class::Unsigned
            })
        };
        if method == Method::GatherRaw && !is_unsigned(object.element) {
            return fail!(
                self,
                call.span,
                "'GatherRaw' needs a texture of unsigned scalars, not of '{}'",
                self.type_name(object.element)
            );
        }
        if let ObjectKind::ByteAddressBuffer(_) = object.kind {
            let moved =
                if method == Method::Store { found.params[1].1 } else { chosen.unwrap_or(TypeId::UINT) };
            self.complete(moved, call.span)?;
            if method == Method::Load
                && self.is_matrix(moved)
                && !self.options.row_major
                && !call.template_modifiers.contains(Modifiers::ROW_MAJOR)
            {
                self.warn("matrix-orientation", call.span, "this loads by columns, as 'Store' writes; DXC 1.8 loads by rows, as 'row_major' does here");
            }
            if self.program.types.has_objects(moved) || moved == TypeId::STRING {
                return fail!(
                    self,
                    call.span,
                    "a byte-address buffer cannot hold '{}'",
                    self.type_name(moved)
                );
            }
        }
        let mut args: Args = [receiver].into_iter().collect();
        self.pass_arguments(&found, call.args, &mut args)?;
        if let Some(Numeric { scalar, shape: Shape::Matrix(rows, columns) }) =
            chosen.and_then(TypeId::as_numeric)
            && !self.oriented(Modifiers::empty()).contains(call.template_modifiers & Modifiers::ORIENTATION)
        {
            return Ok(self.move_transposed(
                method,
                args,
                found.result,
                TypeId::of(scalar, Shape::Matrix(columns, rows)),
                call.span,
            ));
        }
        Ok(self.add_method(method, &args, found.result, call.span))
    }

    fn add_method(&mut self, method: Method, args: &[ExprId], result: TypeId, span: Span) -> ExprId {
        let args = self.program.expr_lists.add(args);
        self.add(ExprKind::Method(method, args), result, span)
    }

    /// Loads or stores a matrix whose orientation is not the default, as its transpose, of type `stored`.
    fn move_transposed(
        &mut self,
        method: Method,
        mut args: Args,
        result: TypeId,
        stored: TypeId,
        span: Span,
    ) -> ExprId {
        let transpose = |this: &mut Self, matrix, ty| {
            let args = this.program.expr_lists.add(&[matrix]);
            this.add(ExprKind::Intrinsic(Intrinsic::Transpose, args), ty, span)
        };
        if method == Method::Store {
            args[2] = transpose(self, args[2], stored);
            return self.add_method(method, &args, result, span);
        }
        let loaded = self.add_method(method, &args, stored, span);
        transpose(self, loaded, result)
    }

    pub(super) fn no_such_method(
        &mut self,
        receiver: ExprId,
        object: Object,
        name: Symbol,
        span: Span,
    ) -> Checked<ExprId> {
        let known = Method::ALL.iter().filter(|method| method.overloads(object.kind).next().is_some());
        let hint = suggestion(self.text(name), known.map(|method| method.name()));
        fail!(self, span, "'{}' has no member '{}'{hint}", self.type_name_of(receiver), self.text(name))
    }

    fn pass_arguments(&mut self, found: &Match, given: &[ExprId], args: &mut Args) -> Checked<()> {
        for (&(param, ty), &arg) in found.params.iter().zip(given) {
            args.push(match param.pattern {
                Pattern::Atomic => self.write_to(arg).map(|()| arg)?,
                _ if param.is_out => self.out_argument(arg, ty, param.is_in)?,
                _ => self.convert(arg, ty)?,
            });
        }
        Ok(())
    }

    fn match_intrinsic(&mut self, intrinsic: Intrinsic, args: &[ExprId]) -> Option<Match> {
        let signatures = intrinsic.signatures();
        let shape_of = |arg: ExprId| Some(self.program.types.numeric(self.type_of(arg))?.shape);
        let shapes = match (intrinsic, args) {
            (Intrinsic::Mul, &[a, b]) => product_shapes(shape_of(a)?, shape_of(b)?),
            (Intrinsic::Transpose | Intrinsic::Determinant, &[matrix]) => {
                let (rows, columns) =
                    Some(shape_of(matrix)?).filter(|shape| !matches!(shape, Shape::Vector(_)))?.extent();
                match intrinsic {
                    Intrinsic::Transpose => {
                        [Shape::Matrix(rows, columns), Shape::Scalar, Shape::Matrix(columns, rows)]
                    }
                    _ => [Shape::Matrix(rows.min(columns), rows.min(columns)), Shape::Scalar, Shape::Scalar],
                }
            }
            _ => {
                return signatures
                    .iter()
                    .find_map(|signature| self.match_signature(signature, Site::default(), args));
            }
        };
        let scalar = self.generic_scalar(&signatures[0], Site::default(), args)?;
        let params =
            signatures[0].params.iter().zip(shapes).map(|(&param, shape)| (param, TypeId::of(scalar, shape)));
        Some(Match { params: params.collect(), result: TypeId::of(scalar, shapes[2]) })
    }

    fn generic_scalar(&self, signature: &Signature, site: Site, args: &[ExprId]) -> Option<Scalar> {
        let keeps_literals = matches!(signature.result.pattern, Pattern::Numeric(Component::Generic, _));
        let (mut found, mut settled) = (None, None);
        for (param, &arg) in site.params(signature).zip(args) {
            if !matches!(param.pattern, Pattern::Atomic | Pattern::Numeric(Component::Generic, _)) {
                continue;
            }
            let Numeric { scalar, shape } = self.program.types.numeric(self.type_of(arg))?;
            if param.pattern == Pattern::Atomic {
                let is_atomic = matches!(
                    scalar,
                    Scalar::Int | Scalar::Uint | Scalar::Int64 | Scalar::Uint64 | Scalar::Float
                );
                return admit(signature.family, scalar)
                    .filter(|&member| member == scalar && is_atomic && shape.components() == 1);
            }
            admit(signature.family, scalar)?;
            found = Some(found.map_or(scalar, |found| common_scalar(found, scalar)));
            settled = self.settled_type(arg).as_numeric().map(|numeric| numeric.scalar);
        }
        let Some(found) = found else { return Some(Scalar::Float) };
        let is_texture = site.dimension().is_some();
        Some(match admit(signature.family, found)? {
            _ if signature.family == Family::Size && !is_texture => Scalar::Uint,
            member if keeps_literals => member,
            Scalar::LiteralFloat => Scalar::Float,
            Scalar::LiteralInt if signature.family == Family::ExactUnsigned => Scalar::Uint,
            Scalar::LiteralInt => settled.unwrap_or(Scalar::Int),
            member => member,
        })
    }

    fn match_signature(&mut self, signature: &Signature, site: Site, args: &[ExprId]) -> Option<Match> {
        let params = site.params(signature);
        if args.len() > params.clone().count()
            || params.clone().nth(args.len()).is_some_and(|next| !next.is_optional)
        {
            return None;
        }
        let mut generic =
            Numeric { scalar: self.generic_scalar(signature, site, args)?, shape: Shape::Scalar };
        for (param, &arg) in params.clone().zip(args) {
            if let Pattern::Numeric(_, extent @ (Extent::Generic | Extent::GenericVector)) = param.pattern {
                generic.shape =
                    shared_shape(generic.shape, self.program.types.numeric(self.type_of(arg))?.shape)?;
                if extent == Extent::GenericVector && matches!(generic.shape, Shape::Matrix(..)) {
                    return None;
                }
            }
        }
        let mut found = Match {
            params: SmallVec::new(),
            result: self.pattern_type(signature.result.pattern, generic, site, None)?,
        };
        for (param, &arg) in params.zip(args) {
            let (given, ty) =
                (self.type_of(arg), self.pattern_type(param.pattern, generic, site, Some(arg))?);
            if !self.can_convert(given, ty, Cast::Implicit)
                || param.is_out && !self.can_convert(ty, given, Cast::Implicit)
            {
                return None;
            }
            found.params.push((param, ty));
        }
        Some(found)
    }

    /// The type that a pattern stands for, given the argument if it is a parameter's.
    fn pattern_type(
        &mut self,
        pattern: Pattern,
        generic: Numeric,
        site: Site,
        arg: Option<ExprId>,
    ) -> Option<TypeId> {
        let types = &self.program.types;
        let given = arg.map(|arg| self.type_of(arg));
        let kind = given.and_then(|ty| types.object(ty)).map(|object| object.kind);
        let is_from_heap = given.is_some_and(|ty| matches!(self.get(ty), Type::Transient(_)));
        match pattern {
            Pattern::Void => Some(TypeId::VOID),
            Pattern::String => Some(TypeId::STRING),
            Pattern::Numeric(component, extent) => {
                let scalar = match component {
                    Component::Generic => generic.scalar,
                    Component::Fixed(Scalar::Float16) if !self.options.native_16bit => Scalar::Float,
                    Component::Fixed(scalar) => scalar,
                    Component::Element => types.numeric(self.leaf_type(site.object?.element, 0))?.scalar,
                };
                Some(TypeId::of(scalar, site.shape(extent).unwrap_or(generic.shape)))
            }
            Pattern::Element => Some(site.object?.element),
            Pattern::Chosen => {
                let own = arg.map(|arg| match types.object(self.type_of(arg)) {
                    Some(object) if object.kind == ObjectKind::ConstantBuffer => object.element,
                    _ => self.settled_type(arg),
                });
                Some(site.chosen.or(own).unwrap_or(TypeId::UINT))
            }
            Pattern::Atomic => given,
            Pattern::AnySampler if kind == Some(ObjectKind::ComparisonSampler) => given,
            Pattern::Sampler | Pattern::AnySampler => Some(self.plain_object(ObjectKind::Sampler)),
            Pattern::ComparisonSampler => Some(self.plain_object(ObjectKind::ComparisonSampler)),
            Pattern::AccelerationStructure => Some(self.plain_object(ObjectKind::AccelerationStructure)),
            Pattern::SampledTexture => given.filter(|_| {
                kind == site.dimension().map(|dimension| ObjectKind::Texture(dimension, Access::Read))
            }),
            Pattern::WritableResource => {
                given.filter(|_| !is_from_heap && kind.and_then(ObjectKind::register_class) == Some(b'u'))
            }
            Pattern::AnyStruct => match self.get(given?) {
                Type::Struct(_) => given,
                Type::Object(object) if object.kind == ObjectKind::ConstantBuffer => Some(object.element),
                _ => None,
            },
            Pattern::RayDesc => {
                let name = self.names.intern("RayDesc");
                match self.lookup_in(ScopeId::GLOBAL, name)? {
                    Binding::Type(ty, _) => Some(ty),
                    _ => None,
                }
            }
        }
    }

    fn no_builtin_match(
        &mut self,
        signatures: impl Iterator<Item = &'static Signature>,
        site: Site,
        call: Call,
    ) -> Checked<ExprId> {
        let name = self.text(call.name);
        let mut error = Diagnostic::error(
            call.span,
            format!("'{name}' cannot take ({})", self.argument_types(call.args)),
        );
        for signature in signatures {
            let params: Vec<_> =
                site.params(signature).map(|param| self.describe_param(param, site)).collect();
            let is_generic = params.iter().any(|param| param.contains('T') && !param.contains("Texture"));
            let family = if is_generic { describe_family(signature.family) } else { "" };
            error = error.with_note(Span::NONE, format!("it takes ({}){family}", params.join(", ")));
        }
        self.refuse(error)
    }

    fn describe_param(&self, param: Param, site: Site) -> String {
        let element = site.object.map_or(TypeId::VOID, |object| object.element);
        let ty = match param.pattern {
            Pattern::Numeric(component, extent) => {
                let scalar = if let Component::Fixed(scalar) = component { scalar.name() } else { "T" };
                match site.shape(extent) {
                    Some(Shape::Vector(len)) => format!("{scalar}{len}"),
                    None if extent == Extent::GenericVector => format!("{scalar} vector"),
                    _ => scalar.into(),
                }
            }
            Pattern::Element | Pattern::Void => self.type_name(element),
            Pattern::Chosen => site.chosen.map_or("a value".into(), |ty| self.type_name(ty)),
            Pattern::Atomic => "shared T of 32 or 64 bits".into(),
            Pattern::Sampler => "SamplerState".into(),
            Pattern::ComparisonSampler => "SamplerComparisonState".into(),
            Pattern::AnySampler => "a sampler".into(),
            Pattern::SampledTexture => "a texture".into(),
            Pattern::AccelerationStructure => "RaytracingAccelerationStructure".into(),
            Pattern::WritableResource => "a writable resource".into(),
            Pattern::RayDesc => "RayDesc".into(),
            Pattern::AnyStruct => "a struct".into(),
            Pattern::String => "a string".into(),
        };
        let direction = [["", "out "], ["", "inout "]][usize::from(param.is_in)][usize::from(param.is_out)];
        if param.is_optional { format!("[{direction}{ty}]") } else { format!("{direction}{ty}") }
    }
}

fn describe_family(family: Family) -> &'static str {
    match family {
        Family::Any | Family::Number => " with T numeric",
        Family::Real | Family::AnyFloat => " with T a float",
        Family::Integer | Family::Integer32 | Family::Integer64 | Family::Integer16Or32 => {
            " with T an integer"
        }
        Family::ExactSigned16Or32 => " with T 'int' or 'int16_t'",
        Family::ExactUnsigned => " with T 'uint' or 'uint64_t'",
        Family::ExactDouble => " with T 'double'",
        Family::Exact16 => " with T of 16 bits",
        Family::Exact32 => " with T 'float', 'int' or 'uint'",
        Family::Size => " with T 'uint' or 'float'",
    }
}
