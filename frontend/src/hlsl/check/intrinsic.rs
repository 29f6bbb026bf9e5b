//! Calls of intrinsics and of built-in methods.

use midend::diagnostic::Diagnostic;
use midend::source::Span;

use super::call::Call;
use super::report::{fail, suggestion};
use super::signature::{Match, Site};
use super::template::TemplateArg;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::{
    Component, Extent, Family, Intrinsic, Method, Param, Pattern, Signature,
};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Class, Object, ObjectKind, Shape, TypeId};

impl Checker<'_> {
    /// Whether the intrinsic takes these arguments as they are, and so goes ahead of a function of its name.
    pub(super) fn suits_intrinsic(&mut self, intrinsic: Intrinsic, args: &[ExprId]) -> bool {
        self.match_intrinsic(intrinsic, args).is_some_and(|found| {
            found.params.iter().zip(args).all(|(&(_, ty), &arg)| {
                match (ty.as_numeric(), self.type_of(arg).as_numeric()) {
                    (Some(want), Some(have)) => {
                        want.shape != Shape::Scalar || have.shape == Shape::Scalar
                    }
                    _ => true,
                }
            })
        })
    }

    pub(super) fn call_intrinsic(&mut self, intrinsic: Intrinsic, call: Call) -> Checked<ExprId> {
        if call.template_args.is_some() {
            return fail!(
                self,
                call.span,
                "'{}' takes no template arguments",
                intrinsic.name()
            );
        }
        match (intrinsic, call.args) {
            (Intrinsic::Select, &[test, a, b])
                if self.program.types.object(self.type_of(a)).is_some() =>
            {
                let test = self.condition(test, "select")?;
                let b = self.convert(b, self.type_of(a))?;
                return Ok(self.add(
                    ExprKind::Select {
                        test,
                        arms: [a, b],
                        is_call: true,
                    },
                    self.type_of(a),
                    call.span,
                ));
            }
            (Intrinsic::Printf, &[format, ..]) => {
                let format = self.convert(format, TypeId::STRING)?;
                let args = self.program.expr_lists.add(&[format]);
                return Ok(self.add(
                    ExprKind::Intrinsic(intrinsic, args),
                    TypeId::VOID,
                    call.span,
                ));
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
                return fail!(
                    self,
                    call.span,
                    "'AddUint64' takes pairs of words, as 'uint2' or 'uint4'"
                );
            }
            Intrinsic::Dot2Add if !self.options.native_16bit => {
                return fail!(self, call.span, "'dot2add' needs -enable-16bit-types");
            }
            _ => {}
        }
        let mut args = Args::new();
        self.pass_arguments(&found, call.args, &mut args)?;
        if let (Intrinsic::Select, &[test, a, b]) = (intrinsic, &*args) {
            return Ok(self.add(
                ExprKind::Select {
                    test,
                    arms: [a, b],
                    is_call: true,
                },
                found.result,
                call.span,
            ));
        }
        let args = self.program.expr_lists.add(&args);
        let called = self.add(
            ExprKind::Intrinsic(intrinsic, args),
            found.result,
            call.span,
        );
        self.fold_call(intrinsic, called);
        Ok(called)
    }

    pub(super) fn call_method(
        &mut self,
        receiver: ExprId,
        object: Object,
        call: Call,
    ) -> Checked<ExprId> {
        let has = |method: &Method| method.overloads(object.kind).next().is_some();
        let Some(method) = Method::from_name(self.text(call.name)).filter(has) else {
            return self.no_such_method(receiver, object, call.name, call.span);
        };
        let chosen = match (call.template_args, method, object.kind) {
            (None, ..) => None,
            _ if self.options.language_version < 2018 => {
                return fail!(
                    self,
                    call.span,
                    "a template argument on a method needs HLSL 2018 or later"
                );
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
        let site = Site {
            object: Some(object),
            chosen,
        };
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
        let moved = if method == Method::Store {
            found.params[1].1
        } else {
            found.result
        };
        if matches!(
            (method, object.kind),
            (
                Method::Load | Method::Store,
                ObjectKind::ByteAddressBuffer(_)
            )
        ) {
            self.complete(moved, call.span)?;
            self.require_length(moved, call.span)?;
            if self.program.types.has_objects(moved) || moved == TypeId::STRING {
                return fail!(
                    self,
                    call.span,
                    "a byte-address buffer cannot hold '{}'",
                    self.type_name(moved)
                );
            }
        }
        let written = chosen.map(|_| call.template_modifiers);
        let mut args = Args::from_slice(&[
            self.oriented_buffer(receiver, object, method, moved, written, call.args)
        ]);
        self.pass_arguments(&found, call.args, &mut args)?;
        let args = self.program.expr_lists.add(&args);
        let called = self.add(ExprKind::Method(method, args), found.result, call.span);
        self.note_orientation(called, call.template_modifiers);
        Ok(called)
    }

    pub(super) fn no_such_method(
        &mut self,
        receiver: ExprId,
        object: Object,
        name: Symbol,
        span: Span,
    ) -> Checked<ExprId> {
        let known = Method::ALL
            .iter()
            .filter(|method| method.overloads(object.kind).next().is_some());
        let hint = suggestion(self.text(name), known.map(|method| method.name()));
        fail!(
            self,
            span,
            "'{}' has no member '{}'{hint}",
            self.type_name_of(receiver),
            self.text(name)
        )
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
            let params: Vec<_> = site
                .params(signature)
                .map(|param| self.describe_param(param, site))
                .collect();
            let is_generic = params
                .iter()
                .any(|param| param.contains('T') && !param.contains("Texture"));
            let family = if is_generic {
                describe_family(signature.family)
            } else {
                ""
            };
            error = error.with_note(
                Span::NONE,
                format!("it takes ({}){family}", params.join(", ")),
            );
        }
        self.refuse(error)
    }

    fn describe_param(&self, param: Param, site: Site) -> String {
        let element = site.object.map_or(TypeId::VOID, |object| object.element);
        let ty = match param.pattern {
            Pattern::Numeric(component, extent) => {
                let scalar = if let Component::Fixed(scalar) = component {
                    scalar.name()
                } else {
                    "T"
                };
                match site.shape(extent) {
                    Some(Shape::Vector(len)) => format!("{scalar}{len}"),
                    None if extent == Extent::GenericVector => format!("{scalar} vector"),
                    _ => scalar.into(),
                }
            }
            Pattern::Element | Pattern::Void => self.type_name(element),
            Pattern::Chosen => site
                .chosen
                .map_or("a value".into(), |ty| self.type_name(ty)),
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
        let direction =
            [["", "out "], ["", "inout "]][usize::from(param.is_in)][usize::from(param.is_out)];
        if param.is_optional {
            format!("[{direction}{ty}]")
        } else {
            format!("{direction}{ty}")
        }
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
