//! Making instances of structs, aliases and variables, by parsing a template's tokens again.

use midend::source::Span;

use super::deduce::Deduced;
use super::{
    Deferred, Definition, Instance, Instantiation, Parameter, Template, TemplateArg, TemplateArgs,
    TemplateId, TemplateKind,
};
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::{Limit, Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::syntax::{DeclaredIn, Specifier};
use crate::hlsl::check::{Checked, Checker, Context};
use crate::hlsl::symbol::sym;
use crate::hlsl::tree::{Modifiers, VarId};
use crate::hlsl::types::{Scalar, StructId, Transient, Type, TypeId};

pub(super) fn all_known(args: &[TemplateArg]) -> Deduced {
    args.iter().copied().map(Some).collect()
}

impl Template {
    fn is_defined_struct(&self) -> bool {
        matches!(self.kind, TemplateKind::Struct { is_defined, .. } if is_defined)
    }
}

impl Context {
    pub(super) fn of_instance(scope: ScopeId) -> Self {
        Self {
            is_instance: true,
            ..Self::new(scope)
        }
    }
}

impl Checker<'_> {
    /// Runs `make` as the instantiation of `name`, which errors will mention.
    pub(super) fn instantiating<T>(
        &mut self,
        name: String,
        span: Span,
        make: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.templates.stack.len() as u32 + self.templates.depth >= Limit::TEMPLATE_DEPTH.most {
            return self.exceed(Limit::TEMPLATE_DEPTH, span);
        }
        self.templates.stack.push(Instantiation { name, span });
        let made = make(self);
        self.templates.stack.pop();
        made
    }

    /// The arguments as they are spelled in an instance's name, cut short if templates nest deeply.
    pub(super) fn spell_arguments(&self, args: &[TemplateArg]) -> String {
        let spell = |&arg: &TemplateArg| match arg {
            TemplateArg::Type(ty) => self.type_name(ty),
            TemplateArg::Value(value) => (value as i64).to_string(),
            TemplateArg::Template(template) => {
                self.text(self.templates.table[template].name).into()
            }
        };
        let list = args.iter().map(spell).collect::<Vec<_>>().join(", ");
        if list.len() <= 1024 {
            format!("<{list}>")
        } else {
            format!("<{}>", self.templates.instances.len())
        }
    }

    /// Binds a definition's parameters in a new scope, taking defaults for those not given.
    pub(super) fn bind_arguments(
        &mut self,
        definition: &Definition,
        given: &[Option<TemplateArg>],
        span: Span,
    ) -> Checked<(ScopeId, TemplateArgs)> {
        if given.len() > definition.params.len() {
            return fail!(
                self,
                span,
                "too many template arguments: the template takes {}",
                definition.params.len()
            );
        }
        let scope = self
            .scopes
            .open(Some(definition.scope), ScopeKind::Other, sym::EMPTY);
        let mut args = TemplateArgs::new();
        for (index, param) in definition.params.iter().enumerate() {
            let arg = match given.get(index) {
                Some(&Some(arg)) => arg,
                _ => self.default_template_argument(param, scope, &args, span)?,
            };
            let bound = self.bind_argument(param, arg, scope, &args, span)?;
            args.push(bound);
        }
        Ok((scope, args))
    }

    fn default_template_argument(
        &mut self,
        param: &Parameter,
        scope: ScopeId,
        earlier: &[TemplateArg],
        span: Span,
    ) -> Checked<TemplateArg> {
        let Some(position) = param.default else {
            let name = self.text(param.name);
            return fail!(self, span, "too few template arguments: '{name}' has none");
        };
        let context = Context {
            is_tentative: self.context.is_tentative,
            is_pattern: earlier.iter().any(|&arg| self.is_dependent(arg)),
            ..Context::of_instance(scope)
        };
        self.reparse(position, context, |this| {
            this.template_argument(&mut Modifiers::empty())
        })
    }

    /// Binds `param` in `scope`, and gives the argument as the parameter's type has converted it.
    fn bind_argument(
        &mut self,
        param: &Parameter,
        mut arg: TemplateArg,
        scope: ScopeId,
        earlier: &[TemplateArg],
        span: Span,
    ) -> Checked<TemplateArg> {
        let number = earlier.len() + 1;
        let is_heap_element =
            |ty| matches!(self.get(ty), Type::Transient(Transient::HeapElement { .. }));
        let binding = match (arg, param.value_type) {
            (TemplateArg::Template(template), _) if param.is_template => {
                Binding::Template(template)
            }
            _ if param.is_template && !self.is_dependent(arg) => {
                return fail!(self, span, "template argument {number} must be a template");
            }
            (TemplateArg::Type(ty), None) if !is_heap_element(ty) => Binding::of_type(ty),
            (TemplateArg::Type(ty), Some(_)) if self.is_pattern(ty) => Binding::Dependent(ty),
            (TemplateArg::Value(value), Some(declared)) => {
                let ty = self.value_type(declared, param.position, scope, earlier)?;
                let numeric = self.types().numeric(ty);
                let scalar = numeric.map_or(Scalar::Int, |numeric| numeric.scalar);
                let value = convert_scalar(value, Scalar::Int64, scalar);
                arg = TemplateArg::Value(value);
                Binding::Constant(ty, value)
            }
            (_, None) => return fail!(self, span, "template argument {number} must be a type"),
            (_, Some(_)) => return fail!(self, span, "template argument {number} must be a value"),
        };
        self.scopes.bind(scope, param.name, binding);
        Ok(arg)
    }

    /// The type of a value parameter, which may depend on the arguments before it.
    fn value_type(
        &mut self,
        declared: TypeId,
        position: usize,
        scope: ScopeId,
        earlier: &[TemplateArg],
    ) -> Checked<TypeId> {
        if !self.is_pattern(declared) {
            return Ok(declared);
        }
        if earlier.iter().any(|&arg| self.is_dependent(arg)) {
            return Ok(TypeId::INT);
        }
        let context = Context {
            is_tentative: self.context.is_tentative,
            ..Context::of_instance(scope)
        };
        Ok(self.reparse(position, context, Self::specifier)?.ty)
    }

    /// `template<args>` for a struct, an alias or a variable. A struct is only declared.
    pub(in crate::hlsl::check) fn instantiate(
        &mut self,
        template: TemplateId,
        given: TemplateArgs,
        span: Span,
    ) -> Checked<Binding> {
        let key = (template, given);
        if let Some(&known) = self.templates.instances.get(&key) {
            return Ok(known);
        }
        let (_, given) = &key;
        let name = self.templates.table[template].name;
        let definition = self.templates.table[template].primary.clone();
        let (scope, args) = self.bind_arguments(&definition, &all_known(given), span)?;
        let binding = match self.templates.instances.get(&(template, args.clone())) {
            Some(&known) => known,
            None if matches!(
                self.templates.table[template].kind,
                TemplateKind::Plain { .. }
            ) =>
            {
                self.instantiate_plain(template, &args, scope, span)?
            }
            None => {
                let (id, ty) =
                    self.new_struct(name, self.templates.table[template].span, definition.scope);
                let spelled = self.spell_arguments(&args);
                self.program.types.structs[id].name += &spelled;

                self.struct_infos[id].instance = Some(Instance {
                    template,
                    args: args.clone(),
                    pattern: TemplateArgs::new(),
                    members_seen: 0,
                });
                Binding::of_type(ty)
            }
        };
        self.templates.instances.insert((template, args), binding);
        self.templates.instances.insert(key, binding);
        Ok(binding)
    }

    /// An instance of an alias or a variable. `scope` binds the primary definition's parameters.
    fn instantiate_plain(
        &mut self,
        template: TemplateId,
        args: &TemplateArgs,
        scope: ScopeId,
        span: Span,
    ) -> Checked<Binding> {
        let name = self.templates.table[template].name;
        let position = self.templates.table[template].primary.position;
        let is_pattern = args.iter().any(|&arg| self.is_dependent(arg));
        if is_pattern && self.cursor.token_at(position).symbol != sym::USING {
            return Ok(Binding::Dependent(self.opaque_pattern()));
        }
        let spelled = format!("{}{}", self.text(name), self.spell_arguments(args));
        let partial = self.narrowest_partial(template, args, span)?;
        let (scope, position) = match &partial {
            Some((scope, partial)) => (*scope, partial.position),
            None => (scope, position),
        };
        let context = Context {
            is_pattern,
            is_tentative: self.context.is_tentative,
            ..Context::of_instance(scope)
        };
        let parse = |this: &mut Self| {
            if partial.is_some() {
                let specifier = this.specifier()?;
                let (_, var) = this.specialised_variable(specifier)?;
                Ok(var)
            } else {
                this.declaration(DeclaredIn::Namespace)?;
                this.scopes.own(scope, name).ok_or(Reported)
            }
        };
        self.instantiating(spelled, span, |this| this.reparse(position, context, parse))
    }

    /// `name<args> = value;`, declared in the current scope.
    fn specialised_variable(&mut self, specifier: Specifier) -> Checked<(TemplateArgs, Binding)> {
        let name = self.identifier()?;
        let (args, _) = self.template_arguments()?;
        let specifier = Specifier {
            modifiers: specifier.modifiers | Modifiers::STATIC,
            ..specifier
        };
        let var = self.variable(specifier, sym::EMPTY, name.span(), DeclaredIn::Namespace)?;
        self.semicolon()?;
        Ok((args, var.map_or(Binding::Broken, Binding::Var)))
    }

    /// `template<> type name<args> = value;`, from the name on.
    pub(super) fn specialise_variable(
        &mut self,
        template: TemplateId,
        specifier: Specifier,
    ) -> Checked<()> {
        let scope = self
            .scopes
            .open(Some(self.context.scope), ScopeKind::Other, sym::EMPTY);
        let (given, var) = self.in_scope(scope, |this| this.specialised_variable(specifier))?;
        let definition = self.templates.table[template].primary.clone();
        let (_, args) = self.bind_arguments(&definition, &all_known(&given), specifier.span)?;
        self.templates.instances.insert((template, args), var);
        Ok(())
    }

    /// Gives an instance its members.
    pub(in crate::hlsl::check) fn instantiate_struct(
        &mut self,
        id: StructId,
        span: Span,
    ) -> Checked<()> {
        if let Some(body) = self.struct_infos[id].postponed {
            return self.instantiate_struct_body(id, body, span);
        }
        let Some(instance) = &self.struct_infos[id].instance else {
            // It may be declared in a template, and defined after that.
            return self.define_members(self.struct_infos[id].scope);
        };
        let template = instance.template;
        let args = instance.args.clone();
        if !self.templates.table[template].is_defined_struct() {
            self.define_members(self.templates.table[template].primary.scope)?;
        }
        let (scope, definition) = match self.narrowest_partial(template, &args, span)? {
            Some(partial) => partial,
            None if self.templates.table[template].is_defined_struct() => {
                let primary = self.templates.table[template].primary.clone();
                let (scope, _) = self.bind_arguments(&primary, &all_known(&args), span)?;
                (scope, primary)
            }
            None => return Ok(()),
        };
        self.scopes.table[self.struct_infos[id].scope].parent = Some(scope);
        if let Some(instance) = &mut self.struct_infos[id].instance {
            instance.pattern = definition.pattern;
        }
        let position = definition.position;
        self.instantiate_struct_body(id, Deferred { position, scope }, span)
    }

    fn instantiate_struct_body(&mut self, id: StructId, body: Deferred, span: Span) -> Checked<()> {
        let name = self.types()[id].name.clone();
        let context = Context::of_instance(body.scope);
        self.instantiating(name, span, |this| {
            this.reparse(body.position, context, |this| this.struct_body(id))
        })
    }

    /// The partial specialisation to use, if any fits, with the scope of its parameters.
    fn narrowest_partial(
        &mut self,
        template: TemplateId,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<Option<(ScopeId, Definition)>> {
        let (TemplateKind::Struct { partials, .. } | TemplateKind::Plain { partials }) =
            &self.templates.table[template].kind
        else {
            return Ok(None);
        };
        let mut fitting = Vec::new();
        for partial in partials.clone() {
            if let Some(scope) = self.fit_partial(&partial, args, span) {
                fitting.push((scope, partial));
            }
        }
        let all: Vec<_> = fitting
            .iter()
            .map(|(_, partial)| partial.pattern.clone())
            .collect();
        fitting.retain(|(_, partial)| {
            !all.iter()
                .any(|rival| self.is_narrower(rival, &partial.pattern))
        });
        if fitting.len() > 1 {
            let name = self.text(self.templates.table[template].name);
            return fail!(
                self,
                span,
                "several specialisations fit '{name}{}' equally well",
                self.spell_arguments(args)
            );
        }
        Ok(fitting.pop())
    }

    /// The scope of a partial specialisation's parameters, if it fits. Its arguments are read again
    /// with those bound, which settles the ones that nothing could be deduced from.
    fn fit_partial(
        &mut self,
        partial: &Definition,
        args: &[TemplateArg],
        span: Span,
    ) -> Option<ScopeId> {
        let deduced = all_known(&self.match_definition(partial, args)?);
        let (scope, _) = self
            .tentatively(|this| this.bind_arguments(partial, &deduced, span))
            .ok()?;
        let context = Context {
            is_tentative: true,
            ..Context::of_instance(scope)
        };
        let (read, _) = self
            .reparse(partial.pattern_position, context, Self::template_arguments)
            .ok()?;
        let agree = |(a, b): (&TemplateArg, &TemplateArg)| match (*a, *b) {
            (TemplateArg::Value(a), TemplateArg::Value(b)) => a as u32 == b as u32,
            (a, b) => a == b,
        };
        read.iter().zip(args).all(agree).then_some(scope)
    }

    /// Lets an instance see the members that are defined outside its template.
    pub(super) fn define_members(&mut self, scope: ScopeId) -> Checked<()> {
        let instance_of = |scope| match self.scopes.table[scope].kind {
            ScopeKind::Struct(id) if self.struct_infos[id].instance.is_some() => Some(id),
            _ => None,
        };
        let Some(id) = self.scopes.outwards(scope).find_map(instance_of) else {
            return Ok(());
        };
        while let Some(instance) = &mut self.struct_infos[id].instance
            && let TemplateKind::Struct { members, .. } =
                &self.templates.table[instance.template].kind
            && let Some(member) = members.get(instance.members_seen).cloned()
        {
            instance.members_seen += 1;
            if member.pattern != instance.pattern {
                continue;
            }
            let args = instance.args.clone();
            if let Some(args) = self.match_definition(&member, &args) {
                let (scope, _) = self.bind_arguments(&member, &all_known(&args), Span::NONE)?;
                self.reparse(member.position, Context::of_instance(scope), |this| {
                    this.declaration(DeclaredIn::Namespace)
                })?;
            }
        }
        Ok(())
    }

    /// Looks outside its template for the value of an instance's static member.
    pub(in crate::hlsl::check) fn define_static_member(&mut self, var: VarId) -> Checked<()> {
        match self.templates.static_members.get(&var) {
            Some(&scope) => self.define_members(scope),
            None => Ok(()),
        }
    }
}
