//! Calls of intrinsics and of built-in methods.

use midend::diagnostic::Diagnostic;
use midend::source::Span;

use super::call::Call;
use super::operator::Tester;
use super::report::{fail, suggestion};
use super::signature::{Match, Site};
use super::template::TemplateArg;
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::{
    ComponentType, Family, Intrinsic, Param, ParamShape, ParamType, Rule,
};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Class, Object, Shape, TypeId};

impl Checker<'_> {
    /// Whether the intrinsic takes these arguments as they are, and so goes ahead of a function of
    /// its name.
    pub(super) fn suits_intrinsic(&mut self, intrinsic: &Intrinsic, args: &[ExprId]) -> bool {
        let Some(found) = self.match_overload(intrinsic, Site::default(), args) else {
            return false;
        };
        let becomes_scalar = |(&(_, ty), &arg): (&(Param, TypeId), &ExprId)| match (
            ty.as_numeric(),
            self.type_of(arg).as_numeric(),
        ) {
            (Some(want), Some(have)) => want.shape == Shape::Scalar && have.shape != Shape::Scalar,
            _ => false,
        };
        !found.params.iter().zip(args).any(becomes_scalar)
    }

    pub(super) fn call_intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        mut call: Call,
    ) -> Checked<ExprId> {
        let takes_type = matches!(
            intrinsic.rule,
            Some(Rule::LoadsAnyType | Rule::StoresAnyType)
        );
        if call.template_args.is_some() && !takes_type {
            return fail!(
                self,
                call.span,
                "'{}' takes no template arguments",
                intrinsic.name
            );
        }
        match (intrinsic.rule, call.args) {
            (Some(Rule::Select), &[test, a, b])
                if self.types().object(self.type_of(a)).is_some() =>
            {
                let test = self.condition(test, Tester::Named(intrinsic.name))?;
                let b = self.convert(b, self.type_of(a))?;
                return Ok(self.select_call(test, [a, b], call.span));
            }
            (Some(Rule::Variadic), [_, ..]) => call.args = &call.args[..1],
            _ => {}
        }
        let site = Site {
            object: None,
            chosen: self.chosen_type(intrinsic, call)?,
        };
        let found = self.choose_overload(intrinsic, site, call)?;
        let mut args = Args::new();
        self.pass_arguments(&found, call.args, &mut args)?;
        if let (Some(Rule::Select), &[test, a, b]) = (found.row.rule, &*args) {
            return Ok(self.select_call(test, [a, b], call.span));
        }
        let args = self.program.expr_lists.add(&args);
        let called = self.add(
            ExprKind::Intrinsic(found.row, args),
            found.result,
            call.span,
        );
        self.fold_call(found.row, called);
        Ok(called)
    }

    fn select_call(&mut self, test: ExprId, arms: [ExprId; 2], span: Span) -> ExprId {
        let kind = ExprKind::Select {
            test,
            arms,
            is_call: true,
        };
        self.add(kind, self.type_of(arms[0]), span)
    }

    pub(super) fn call_method(
        &mut self,
        receiver: ExprId,
        object: Object,
        call: Call,
    ) -> Checked<ExprId> {
        let Some(method) = Intrinsic::find(self.text(call.name), Some(object.kind)) else {
            return self.no_such_method(receiver, object, call.name, call.span);
        };
        let chosen = self.chosen_type(method, call)?;
        let site = Site {
            object: Some(object),
            chosen,
        };
        let found = self.choose_overload(method, site, call)?;
        if found.row.rule == Some(Rule::ChangesObject) {
            self.write_to(receiver)?;
        }
        let written = chosen.map(|_| call.template_modifiers);
        let orientation = match found.row.rule {
            Some(Rule::LoadsAnyType | Rule::LoadsElement) => {
                self.load_orientation(found.result, written)
            }
            Some(Rule::StoresAnyType) => {
                self.store_orientation(found.last_param(), written, call.args[1])
            }
            _ => None,
        };
        let mut args = Args::new();
        args.push(match orientation {
            Some(orientation) => self.oriented_buffer(receiver, object, orientation),
            None => receiver,
        });
        self.pass_arguments(&found, call.args, &mut args)?;
        let args = self.program.expr_lists.add(&args);
        let called = self.add(ExprKind::Method(found.row, args), found.result, call.span);
        self.note_orientation(called, call.template_modifiers);
        Ok(called)
    }

    /// The type between `<` and `>` after the name of a method or of a function of `vk`.
    fn chosen_type(&mut self, method: &Intrinsic, call: Call) -> Checked<Option<TypeId>> {
        match (call.template_args, method.rule) {
            (None, _) => Ok(None),
            _ if self.dialect.language_version < 2018 => {
                fail!(
                    self,
                    call.span,
                    "a template argument on a method needs HLSL 2018 or later"
                )
            }
            (Some(&[TemplateArg::Type(ty)]), Some(Rule::LoadsAnyType | Rule::StoresAnyType)) => {
                Ok(Some(ty))
            }
            _ => fail!(
                self,
                call.span,
                "only 'Load' and 'Store' of a byte-address buffer take a template argument, and \
                 it is one type"
            ),
        }
    }

    /// The first overload that takes the arguments, if the call also keeps that overload's rule.
    fn choose_overload(&mut self, intrinsic: &Intrinsic, site: Site, call: Call) -> Checked<Match> {
        let Some(found) = self.match_overload(intrinsic, site, call.args) else {
            return self.no_overload(intrinsic, site, call);
        };
        if let Some(rule) = found.row.rule {
            self.check_rule(rule, &found, site, call)?;
        }
        Ok(found)
    }

    fn check_rule(&mut self, rule: Rule, found: &Match, site: Site, call: Call) -> Checked<()> {
        let name = found.row.name;
        let span = call.span;
        match rule {
            Rule::Select | Rule::Variadic | Rule::LoadsElement | Rule::ChangesObject => Ok(()),
            Rule::RayPayload => {
                let payload = call.args[call.args.len() - 1];
                self.check_payload_type(self.type_of(payload), self.span_of(payload))
            }
            Rule::WordPairs => match self.types().leaves(found.result) {
                2 | 4 => Ok(()),
                _ => fail!(
                    self,
                    span,
                    "'{name}' takes pairs of words, as 'uint2' or 'uint4'"
                ),
            },
            Rule::Native16Bit if self.dialect.native_16bit => Ok(()),
            Rule::Native16Bit => fail!(self, span, "'{name}' needs -enable-16bit-types"),
            Rule::UnsignedTexels => {
                let is_unsigned = site.element().as_numeric().is_some_and(|texel| {
                    texel.shape.components() == 1 && texel.scalar.class() == Class::Unsigned
                });
                if is_unsigned {
                    return Ok(());
                }
                let texel = self.type_name(site.element());
                fail!(
                    self,
                    span,
                    "'{name}' needs a texture of unsigned scalars, not of '{texel}'"
                )
            }
            Rule::LoadsAnyType => self.check_fits_in_bytes(found.result, span),
            Rule::StoresAnyType => self.check_fits_in_bytes(found.last_param(), span),
        }
    }

    fn check_fits_in_bytes(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        self.complete(ty, span)?;
        self.require_length(ty, span)?;
        if self.types().has_objects(ty) || ty == TypeId::STRING {
            let name = self.type_name(ty);
            return fail!(self, span, "a byte-address buffer cannot hold '{name}'");
        }
        Ok(())
    }

    pub(super) fn no_such_method(
        &mut self,
        receiver: ExprId,
        object: Object,
        name: Symbol,
        span: Span,
    ) -> Checked<ExprId> {
        let name = self.text(name);
        let methods = Intrinsic::all().filter(|row| row.belongs_to(Some(object.kind)));
        let hint = suggestion(name, methods.map(|method| method.name));
        let owner = self.type_name_of(receiver);
        fail!(self, span, "'{owner}' has no member '{name}'{hint}")
    }

    fn pass_arguments(&mut self, found: &Match, given: &[ExprId], args: &mut Args) -> Checked<()> {
        for (&(param, ty), &arg) in found.params.iter().zip(given) {
            if param.ty == ParamType::AnyStruct {
                self.refuse_long_vectors(ty, "what goes to another shader", self.span_of(arg))?;
            }
            args.push(match param.ty {
                ParamType::Atomic => {
                    self.write_to(arg)?;
                    arg
                }
                _ if param.is_out => self.out_argument(arg, ty, param.is_in)?,
                _ => self.convert(arg, ty)?,
            });
        }
        Ok(())
    }

    fn no_overload<T>(&mut self, intrinsic: &Intrinsic, site: Site, call: Call) -> Checked<T> {
        let given = self.argument_types(call.args);
        let message = format!("'{}' cannot take ({given})", intrinsic.name);
        let mut error = Diagnostic::error(call.span, message);
        for Intrinsic { signature, .. } in intrinsic.overloads(site.kind()) {
            let params: Vec<_> = site
                .params(signature)
                .map(|param| self.describe_param(param, site))
                .collect();
            let mut note = format!("it takes ({})", params.join(", "));
            if site.params(signature).any(Param::is_generic) {
                note += describe_family(signature.family);
            }
            error = error.with_note(Span::NONE, note);
        }
        self.refuse(error)
    }

    pub(super) fn describe_param(&self, param: Param, site: Site) -> String {
        let ty = match param.ty {
            ParamType::Numeric(component, extent) => {
                let scalar = if let ComponentType::Fixed(scalar) = component {
                    scalar.name()
                } else {
                    "T"
                };
                match site.shape(extent) {
                    Some(Shape::Vector(len)) => format!("{scalar}{len}"),
                    None if extent == ParamShape::GenericVector => format!("{scalar} vector"),
                    _ => scalar.into(),
                }
            }
            ParamType::Element | ParamType::Void => self.type_name(site.element()),
            ParamType::Chosen => site
                .chosen
                .map_or("a value".into(), |ty| self.type_name(ty)),
            ParamType::Atomic => "shared T of 32 or 64 bits".into(),
            ParamType::Sampler => "SamplerState".into(),
            ParamType::ComparisonSampler => "SamplerComparisonState".into(),
            ParamType::AnySampler => "a sampler".into(),
            ParamType::SampledTexture => "a texture".into(),
            ParamType::AccelerationStructure => "RaytracingAccelerationStructure".into(),
            ParamType::RayQuery => "a ray query".into(),
            ParamType::HitObject => "dx::HitObject".into(),
            ParamType::WritableResource => "a writable resource".into(),
            ParamType::RayDesc => "RayDesc".into(),
            ParamType::AnyStruct => "a struct".into(),
            ParamType::String => "a string".into(),
        };
        let direction = match (param.is_in, param.is_out) {
            (true, true) => "inout ",
            (false, true) => "out ",
            (_, false) => "",
        };
        if param.is_optional {
            format!("[{direction}{ty}]")
        } else {
            format!("{direction}{ty}")
        }
    }
}

pub(super) fn describe_family(family: Family) -> &'static str {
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
