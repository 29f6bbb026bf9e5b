//! Matching patterns against types, to find a template's arguments.

use smallvec::{SmallVec, smallvec};

use super::{
    Definition, Pattern, TemplateArg, TemplateArgs, TemplateId, TemplateKind, TemplateName,
};
use crate::hlsl::check::Checker;
use crate::hlsl::check::call::Call;
use crate::hlsl::tree::{Function, FunctionId};
use crate::hlsl::types::{Type, TypeId};

/// The most parameters that take part in ordering two templates.
const MOST_ORDERED: usize = 32;

/// What is known of each parameter so far.
pub(super) type Deduced = SmallVec<[Option<TemplateArg>; 4]>;

impl Checker<'_> {
    /// Whether `given` can be an instance of `pattern`. It may itself be a pattern of another
    /// template.
    fn unify(&self, pattern: TemplateArg, given: TemplateArg, deduced: &mut Deduced) -> bool {
        let Some(open) = self.as_pattern(pattern) else {
            return pattern == given;
        };
        let ty = match (open, given) {
            (Pattern::Opaque, _) => return true,
            (&Pattern::Parameter(index), _) => {
                return deduced
                    .get_mut(index)
                    .is_some_and(|slot| *slot.get_or_insert(given) == given);
            }
            (_, TemplateArg::Value(_) | TemplateArg::Template(_)) => return false,
            (_, TemplateArg::Type(ty)) => ty,
        };
        let of = TemplateArg::Type;
        match (open, self.pattern(ty), self.get(ty)) {
            (&Pattern::Array(element, len), Some(&Pattern::Array(inner, count)), _) => {
                self.unify_all(&[of(element), len], &[of(inner), count], deduced)
            }
            (&Pattern::Array(element, len), _, Type::Array(inner, count)) => {
                self.unify(of(element), of(inner), deduced)
                    && (len == TemplateArg::Value(0)
                        || self.unify(len, TemplateArg::Value(count.into()), deduced))
            }
            (Pattern::Applied(head, patterns), Some(Pattern::Applied(other, args)), _) => {
                head == other && self.unify_all(patterns, args, deduced)
            }
            (Pattern::Applied(TemplateName::Generic(generic), patterns), ..) => self
                .generic_arguments(*generic, ty)
                .is_some_and(|args| self.unify_all(patterns, &args, deduced)),
            (Pattern::Applied(TemplateName::Template(template), patterns), _, Type::Struct(id)) => {
                let instance = self.struct_infos[id].instance.as_ref();
                instance.is_some_and(|instance| {
                    instance.template == *template
                        && self.unify_all(patterns, &instance.args, deduced)
                })
            }
            (Pattern::AppliedParameter(parameter, patterns), _, Type::Struct(id)) => self
                .struct_infos[id]
                .instance
                .as_ref()
                .is_some_and(|instance| {
                    self.unify(
                        of(*parameter),
                        TemplateArg::Template(instance.template),
                        deduced,
                    ) && self.unify_all(patterns, &instance.args, deduced)
                }),
            _ => false,
        }
    }

    fn as_pattern(&self, arg: TemplateArg) -> Option<&Pattern> {
        if let TemplateArg::Type(ty) = arg {
            self.pattern(ty)
        } else {
            None
        }
    }

    /// Patterns may stop short of arguments that have defaults.
    fn unify_all(
        &self,
        patterns: &[TemplateArg],
        given: &[TemplateArg],
        deduced: &mut Deduced,
    ) -> bool {
        patterns
            .iter()
            .zip(given)
            .all(|(&pattern, &given)| self.unify(pattern, given, deduced))
    }

    /// The arguments with which a specialisation or an out-of-line member applies to `args`.
    pub(super) fn match_definition(
        &self,
        definition: &Definition,
        args: &[TemplateArg],
    ) -> Option<TemplateArgs> {
        let mut deduced: Deduced = smallvec![None; definition.params.len()];
        if !self.unify_all(&definition.pattern, args, &mut deduced) {
            return None;
        }
        deduced.into_iter().collect()
    }

    /// Whether everything that `narrow` matches is also matched by `wide`, but not the reverse.
    pub(super) fn is_narrower(&self, narrow: &[TemplateArg], wide: &[TemplateArg]) -> bool {
        let covers = |a, b| self.unify_all(a, b, &mut smallvec![None; MOST_ORDERED]);
        covers(wide, narrow) && !covers(narrow, wide)
    }

    fn signature(&self, template: TemplateId) -> Option<&Function> {
        if let TemplateKind::Function { signature, .. } = &self.templates.table[template].kind {
            Some(signature)
        } else {
            None
        }
    }

    fn parameter_patterns(&self, template: TemplateId) -> TemplateArgs {
        let Some(signature) = self.signature(template) else {
            return TemplateArgs::new();
        };
        let params = self.program.declared_params(signature);
        params
            .iter()
            .map(|&param| TemplateArg::Type(self.program[param].ty))
            .collect()
    }

    pub(in crate::hlsl::check) fn is_more_specialised(&self, a: TemplateId, b: TemplateId) -> bool {
        self.is_narrower(&self.parameter_patterns(a), &self.parameter_patterns(b))
    }

    fn explicit_arguments(
        &self,
        template: TemplateId,
        explicit: &[TemplateArg],
    ) -> Option<Deduced> {
        let count = self.templates.table[template].primary.params.len();
        if explicit.len() > count {
            return None;
        }
        let mut deduced: Deduced = explicit.iter().copied().map(Some).collect();
        deduced.resize(count, None);
        Some(deduced)
    }

    /// Whether matching the pattern could fix a parameter from `first` on.
    fn is_open(&self, pattern: TemplateArg, first: usize) -> bool {
        match self.as_pattern(pattern) {
            Some(&Pattern::Parameter(index)) => index >= first,
            Some(&Pattern::Array(element, len)) => {
                self.is_open(TemplateArg::Type(element), first) || self.is_open(len, first)
            }
            Some(Pattern::Applied(_, args)) => args.iter().any(|&arg| self.is_open(arg, first)),
            Some(Pattern::AppliedParameter(parameter, args)) => {
                self.is_open(TemplateArg::Type(*parameter), first)
                    || args.iter().any(|&arg| self.is_open(arg, first))
            }
            Some(Pattern::Opaque) | None => false,
        }
    }

    /// The instance of a function template that a call asks for.
    pub(in crate::hlsl::check) fn deduce_call(
        &mut self,
        template: TemplateId,
        call: Call,
    ) -> Option<FunctionId> {
        let explicit = call.template_args.unwrap_or_default();
        let mut deduced = self.explicit_arguments(template, explicit)?;
        let patterns = self.parameter_patterns(template);
        if call.args.len() > patterns.len() {
            return None;
        }
        for (&pattern, &arg) in patterns.iter().zip(call.args) {
            if !self.is_open(pattern, explicit.len()) {
                continue;
            }
            // A struct also matches as any of its bases.
            let mut types = self.types().with_bases(self.deduced_type(arg));
            deduced = types.find_map(|ty| {
                let mut attempt = deduced.clone();
                self.unify(pattern, TemplateArg::Type(ty), &mut attempt)
                    .then_some(attempt)
            })?;
        }
        self.instantiate_signature(template, &deduced, call.span)
    }

    /// The instance that an explicit specialisation with these types stands for.
    pub(super) fn deduce_signature(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArg],
        params: &[TypeId],
        result: TypeId,
    ) -> Option<FunctionId> {
        let mut deduced = self.explicit_arguments(template, explicit)?;
        let mut patterns = self.parameter_patterns(template);
        patterns.push(TemplateArg::Type(self.signature(template)?.result));
        let given: TemplateArgs = params
            .iter()
            .chain([&result])
            .map(|&ty| TemplateArg::Type(ty))
            .collect();
        if patterns.len() != given.len() || !self.unify_all(&patterns, &given, &mut deduced) {
            return None;
        }
        self.instantiate_signature(template, &deduced, self.cursor.span())
    }
}
