//! Making instances, by replaying a template's tokens.

use midend::source::Span;

use super::deduce::Deduced;
use super::{
    Body, DefaultArgument, Definition, Instance, Kind, Template, TemplateArg, TemplateArgs,
    TemplateId,
};
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::{Limit, Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::syntax::{Header, Place, Specifier};
use crate::hlsl::check::{Checked, Checker, Context};
use crate::hlsl::symbol::sym;
use crate::hlsl::tree::{ExprId, FunctionId, Modifiers, VarId};
use crate::hlsl::types::{Scalar, StructId, Transient, Type, TypeId};

fn all_known(args: &[TemplateArg]) -> Deduced {
    args.iter().copied().map(Some).collect()
}

impl Context {
    fn of_instance(scope: ScopeId) -> Self {
        Self {
            is_instance: true,
            ..Self::new(scope)
        }
    }
}

impl Checker<'_> {
    /// Runs `make` as the instantiation of `name`, which errors will mention.
    fn instantiating<T>(
        &mut self,
        name: String,
        span: Span,
        make: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.templates.stack.len() as u32 + self.templates.depth >= Limit::TEMPLATE_DEPTH.most {
            return self.exceed(Limit::TEMPLATE_DEPTH, span);
        }
        self.templates.stack.push((name, span));
        let made = make(self);
        self.templates.stack.pop();
        made
    }

    /// The arguments as they are spelled in an instance's name, cut short if templates nest deeply.
    fn spell_arguments(&self, args: &[TemplateArg]) -> String {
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
    fn bind_arguments(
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
            let arg = match (given.get(index).copied().flatten(), param.default) {
                (Some(arg), _) => arg,
                (None, Some(position)) => {
                    let is_pattern = args.iter().any(|&arg| self.is_dependent(arg));
                    let context = Context {
                        is_tentative: self.context.is_tentative,
                        is_pattern,
                        ..Context::of_instance(scope)
                    };
                    self.replay(position, context, |this| {
                        this.template_argument(&mut Modifiers::empty())
                    })?
                }
                (None, None) => {
                    return fail!(
                        self,
                        span,
                        "too few template arguments: '{}' has none",
                        self.text(param.name)
                    );
                }
            };
            let (arg, binding) = match (arg, param.value_type) {
                (TemplateArg::Template(template), _) if param.is_template => {
                    (arg, Binding::Template(template))
                }
                _ if param.is_template && !self.is_dependent(arg) => {
                    return fail!(
                        self,
                        span,
                        "template argument {} must be a template",
                        index + 1
                    );
                }
                (TemplateArg::Type(ty), None)
                    if !matches!(self.get(ty), Type::Transient(Transient::HeapElement { .. })) =>
                {
                    (arg, Binding::of_type(ty))
                }
                (TemplateArg::Type(ty), Some(_)) if self.is_pattern(ty) => {
                    (arg, Binding::Unknown(ty))
                }
                (TemplateArg::Value(value), Some(declared)) => {
                    let ty = self.value_type(declared, param.position, scope, &args)?;
                    let scalar = self
                        .program
                        .types
                        .numeric(ty)
                        .map_or(Scalar::Int, |numeric| numeric.scalar);
                    let value = convert_scalar(value, Scalar::Int64, scalar);
                    (TemplateArg::Value(value), Binding::Constant(ty, value))
                }
                (_, None) => {
                    return fail!(self, span, "template argument {} must be a type", index + 1);
                }
                (_, Some(_)) => {
                    return fail!(
                        self,
                        span,
                        "template argument {} must be a value",
                        index + 1
                    );
                }
            };
            self.scopes.bind(scope, param.name, binding);
            args.push(arg);
        }
        Ok((scope, args))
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
        Ok(self.replay(position, context, Self::specifier)?.ty)
    }

    /// `template<args>` for a struct, an alias or a variable. A struct is only declared.
    pub(in crate::hlsl::check) fn instantiate(
        &mut self,
        template: TemplateId,
        given: TemplateArgs,
        span: Span,
    ) -> Checked<Binding> {
        self.templates.uses += 1;
        let key = (template, given);
        if let Some(&known) = self.templates.instances.get(&key) {
            return Ok(known);
        }
        let name = self.templates.table[template].name;
        let definition = self.templates.table[template].primary.clone();
        let (scope, args) = self.bind_arguments(&definition, &all_known(&key.1), span)?;
        let binding = match self.templates.instances.get(&(template, args.clone())) {
            Some(&known) => known,
            None if matches!(self.templates.table[template].kind, Kind::Plain { .. }) => {
                self.instantiate_plain(template, &args, scope, span)?
            }
            None => {
                let (id, ty) =
                    self.new_struct(name, self.templates.table[template].span, definition.scope);
                let spelled = self.spell_arguments(&args);
                self.program.types.structs[id].name += &spelled;
                self.records[id].is_from_template = true;
                self.records[id].instance = Some(Instance {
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
            return Ok(Binding::Unknown(self.opaque_pattern()));
        }
        let spelled = format!("{}{}", self.text(name), self.spell_arguments(args));
        let partial = self.narrowest_partial(template, args, span)?;
        let (scope, position) = partial
            .as_ref()
            .map_or((scope, position), |(scope, partial)| {
                (*scope, partial.position)
            });
        let context = Context {
            is_pattern,
            is_tentative: self.context.is_tentative,
            ..Context::of_instance(scope)
        };
        self.instantiating(spelled, span, |this| {
            this.replay(position, context, |this| match partial {
                Some(_) => this
                    .specifier()
                    .and_then(|specifier| this.specialised_variable(specifier))
                    .map(|(_, var)| var),
                None => this
                    .declaration(Place::Global)
                    .and_then(|()| this.scopes.own(scope, name).ok_or(Reported)),
            })
        })
    }

    /// `name<args> = value;`, declared in the current scope.
    fn specialised_variable(&mut self, specifier: Specifier) -> Checked<(TemplateArgs, Binding)> {
        let name = self.identifier()?;
        let args = self.template_arguments()?.0;
        let specifier = Specifier {
            modifiers: specifier.modifiers | Modifiers::STATIC,
            ..specifier
        };
        let var = self.variable(specifier, sym::EMPTY, name.span(), Place::Global)?;
        self.semicolon()
            .map(|()| (args, var.map_or(Binding::Broken, Binding::Var)))
    }

    /// `template<> type name<args> = value;`, from the name on.
    pub(super) fn specialise_variable(
        &mut self,
        template: TemplateId,
        specifier: Specifier,
    ) -> Checked<()> {
        let outer = self.context.scope;
        self.context.scope = self.scopes.open(Some(outer), ScopeKind::Other, sym::EMPTY);
        let declared = self.specialised_variable(specifier);
        self.context.scope = outer;
        let (given, var) = declared?;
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
        if let Some((position, scope)) = self.records[id].postponed {
            return self.instantiating(self.program.types[id].name.clone(), span, |this| {
                this.replay(position, Context::of_instance(scope), |this| {
                    this.struct_body(id)
                })
            });
        }
        let Some(Instance {
            template, ref args, ..
        }) = self.records[id].instance
        else {
            // It may be declared in a template, and defined after that.
            return self.define_members(self.records[id].scope);
        };
        let args = args.clone();
        if let Template {
            kind: Kind::Struct {
                is_defined: false, ..
            },
            primary,
            ..
        } = &self.templates.table[template]
        {
            self.define_members(primary.scope)?;
        }
        let (scope, definition) = match (
            self.narrowest_partial(template, &args, span)?,
            &self.templates.table[template],
        ) {
            (Some(found), _) => found,
            (
                None,
                Template {
                    kind:
                        Kind::Struct {
                            is_defined: true, ..
                        },
                    primary,
                    ..
                },
            ) => {
                let primary = primary.clone();
                (
                    self.bind_arguments(&primary, &all_known(&args), span)?.0,
                    primary,
                )
            }
            (None, _) => return Ok(()),
        };
        self.scopes.table[self.records[id].scope].parent = Some(scope);
        if let Some(instance) = &mut self.records[id].instance {
            instance.pattern = definition.pattern;
        }
        let name = self.program.types[id].name.clone();
        self.instantiating(name, span, |this| {
            this.replay(definition.position, Context::of_instance(scope), |this| {
                this.struct_body(id)
            })
        })
    }

    /// The partial specialisation to use, if any fits, with the scope of its parameters.
    fn narrowest_partial(
        &mut self,
        template: TemplateId,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<Option<(ScopeId, Definition)>> {
        let (Kind::Struct { partials, .. } | Kind::Plain { partials }) =
            &self.templates.table[template].kind
        else {
            return Ok(None);
        };
        let mut fitting: Vec<_> = partials
            .clone()
            .into_iter()
            .filter_map(|partial| Some((self.fit_partial(&partial, args, span)?, partial)))
            .collect();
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
        let deduced: Deduced = self
            .match_definition(partial, args)?
            .into_iter()
            .map(Some)
            .collect();
        let (scope, _) = self
            .tentatively(|this| this.bind_arguments(partial, &deduced, span))
            .ok()?;
        let context = Context {
            is_tentative: true,
            ..Context::of_instance(scope)
        };
        let (read, _) = self
            .replay(partial.pattern_position, context, Self::template_arguments)
            .ok()?;
        let agree = |(a, b): (&TemplateArg, &TemplateArg)| match (*a, *b) {
            (TemplateArg::Value(a), TemplateArg::Value(b)) => a as u32 == b as u32,
            (a, b) => a == b,
        };
        read.iter().zip(args).all(agree).then_some(scope)
    }

    fn instance_header(&mut self) -> Checked<Header> {
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        let name = self.declarator()?;
        self.function_header(specifier, attributes, name)
    }

    /// Declares an instance of a function template. Arguments that make its signature wrong just rule it out.
    pub(super) fn instantiate_signature(
        &mut self,
        template: TemplateId,
        deduced: &Deduced,
        span: Span,
    ) -> Option<FunctionId> {
        if let Some(args) = deduced.iter().copied().collect::<Option<TemplateArgs>>()
            && let Some(&known) = self.templates.functions.get(&(template, args))
        {
            return known;
        }
        let definition = self.templates.table[template].primary.clone();
        let (scope, args) = self
            .tentatively(|this| this.bind_arguments(&definition, deduced, span))
            .ok()?;
        let key = (template, args);
        if let Some(&known) = self.templates.functions.get(&key) {
            return known;
        }
        let context = Context {
            is_tentative: true,
            ..Context::of_instance(scope)
        };
        let header = self
            .replay(definition.position, context, Self::instance_header)
            .ok();
        let id = header.map(|header| self.add_function(header));
        if let Some(id) = id {
            self.callables[id].body = Some(Body::Of(template, key.1.clone()));
        }
        self.templates.functions.insert(key, id);
        id
    }

    /// Keeps the default argument at the cursor for a call that needs it.
    pub(in crate::hlsl::check) fn postpone_default(&mut self, placeholder: ExprId) {
        let waiting = DefaultArgument::At {
            position: self.cursor.position(),
            scope: self.context.scope,
        };
        self.templates.defaults.insert(placeholder, waiting);
    }

    /// The default argument that the `init` of a parameter of `function` is, or stands for.
    pub(in crate::hlsl::check) fn instantiate_default(
        &mut self,
        function: FunctionId,
        init: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        match self.templates.defaults.get(&init) {
            None => Ok(init),
            Some(&DefaultArgument::Checked(default)) => Ok(default),
            Some(&DefaultArgument::At { position, scope }) => {
                let ty = self.type_of(init);
                let context = Context {
                    is_tentative: self.context.is_tentative,
                    ..Context::of_instance(scope)
                };
                let default = self.instantiating(self.function_name(function), span, |this| {
                    this.replay(position, context, |this| this.default_argument(ty, span))
                })?;
                self.templates
                    .defaults
                    .insert(init, DefaultArgument::Checked(default));
                Ok(default)
            }
        }
    }

    /// Notes a call, and that the callee will need its body.
    pub(in crate::hlsl::check) fn use_function(&mut self, id: FunctionId, span: Span) {
        self.calls.push((self.context.function, id, span));
        // A spare body may be skipped, so it must not make a function look used.
        if self.program[id].is_instance || !self.context.is_spare {
            self.want_body(id, span);
        }
    }

    pub(super) fn want_body(&mut self, id: FunctionId, span: Span) {
        if !std::mem::replace(&mut self.callables[id].is_used, true) && self.program[id].is_instance
        {
            self.templates
                .wanted
                .push((id, span, self.templates.depth + 1));
        }
    }

    /// Checks the bodies of the instances in use, at the end of the file, when all have been seen.
    pub(in crate::hlsl::check) fn instantiate_used_functions(&mut self) {
        let mut next = 0;
        while let Some(&(id, span, depth)) = self
            .templates
            .wanted
            .get(next)
            .filter(|_| !self.has_stopped)
        {
            next += 1;
            self.templates.depth = depth;
            let arguments = match &self.callables[id].body {
                Some(Body::Of(_, args)) => self.spell_arguments(args),
                _ => String::new(),
            };
            let _ = self.instantiating(self.function_name(id) + &arguments, span, |this| {
                if this.program[id].body.is_none() {
                    this.define_members(this.callables[id].home)?;
                }
                this.check_waiting_body(id);
                Ok(())
            });
        }
    }

    /// Lets an instance see the members that are defined outside its template.
    fn define_members(&mut self, scope: ScopeId) -> Checked<()> {
        let instance_of = |scope| match self.scopes.table[scope].kind {
            ScopeKind::Struct(id) if self.records[id].instance.is_some() => Some(id),
            _ => None,
        };
        let Some(id) = self.scopes.outwards(scope).find_map(instance_of) else {
            return Ok(());
        };
        self.templates.uses += 1;
        while let Some(instance) = &mut self.records[id].instance
            && let Kind::Struct { members, .. } = &self.templates.table[instance.template].kind
            && let Some(member) = members.get(instance.members_seen).cloned()
        {
            instance.members_seen += 1;
            let args = Some(instance.args.clone()).filter(|_| member.pattern == instance.pattern);
            if let Some(args) = args.and_then(|args| self.match_definition(&member, &args)) {
                let (scope, _) = self.bind_arguments(&member, &all_known(&args), Span::NONE)?;
                self.replay(member.position, Context::of_instance(scope), |this| {
                    this.declaration(Place::Global)
                })?;
            }
        }
        Ok(())
    }

    /// Looks outside its template for the value of an instance's static member.
    pub(in crate::hlsl::check) fn define_static_member(&mut self, var: VarId) -> Checked<()> {
        self.templates
            .static_members
            .get(&var)
            .copied()
            .map_or(Ok(()), |scope| self.define_members(scope))
    }

    pub(in crate::hlsl::check) fn check_waiting_body(&mut self, id: FunctionId) {
        let _ = match self.callables[id].body.take() {
            None => Ok(()),
            Some(Body::At {
                position,
                scope,
                is_instance,
            }) => self.replay(
                position,
                Context {
                    is_instance,
                    ..Context::new(scope)
                },
                |this| this.function_body(id),
            ),
            Some(Body::Of(template, args)) => self.instantiate_body(id, template, args),
        };
    }

    fn instantiate_body(
        &mut self,
        id: FunctionId,
        template: TemplateId,
        args: TemplateArgs,
    ) -> Checked<()> {
        let Kind::Function {
            definition: Some(definition),
            ..
        } = &self.templates.table[template].kind
        else {
            return Ok(());
        };
        let definition = definition.clone();
        let (scope, _) =
            self.bind_arguments(&definition, &all_known(&args), self.program[id].span)?;
        self.replay(definition.position, Context::of_instance(scope), |this| {
            let Header { function, home } = this.instance_header()?;
            this.redeclare(id, function)?;
            if !this.scopes.outwards(scope).any(|outer| outer == home) {
                this.context.scope = this.reopen(home);
            }
            this.function_body(id)
        })
    }
}
