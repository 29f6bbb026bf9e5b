//! Instances of functions. A call makes the signature, and the body waits for the end of the file.

use midend::source::Span;

use super::deduce::Deduced;
use super::instantiate::all_known;
use super::{
    DefaultArgument, Deferred, DeferredBody, TemplateArgs, TemplateId, TemplateKind, Wanted,
};
use crate::hlsl::check::call_graph::CallEdge;
use crate::hlsl::check::syntax::Header;
use crate::hlsl::check::{Checked, Checker, Context};
use crate::hlsl::tree::{ExprId, FunctionId};

impl Checker<'_> {
    fn instance_header(&mut self) -> Checked<Header> {
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        let name = self.declarator()?;
        self.function_header(specifier, attributes, name)
    }

    /// Declares an instance of a function template. Arguments that make its signature wrong just
    /// rule it out.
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
        let key = (template, args.clone());
        if let Some(&known) = self.templates.functions.get(&key) {
            return known;
        }
        let context = Context {
            is_tentative: true,
            ..Context::of_instance(scope)
        };
        let header = self
            .reparse(definition.position, context, Self::instance_header)
            .ok();
        let id = header.map(|header| self.add_function(header));
        if let Some(id) = id {
            self.callables[id].body = Some(DeferredBody::Of(template, args));
        }
        self.templates.functions.insert(key, id);
        id
    }

    /// Keeps the default argument at the cursor for a call that needs it.
    pub(in crate::hlsl::check) fn postpone_default(&mut self, placeholder: ExprId) {
        let waiting = DefaultArgument::At(Deferred {
            position: self.cursor.position(),
            scope: self.context.scope,
        });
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
            Some(&DefaultArgument::At(Deferred { position, scope })) => {
                let ty = self.type_of(init);
                let context = Context {
                    is_tentative: self.context.is_tentative,
                    ..Context::of_instance(scope)
                };
                let default = self.instantiating(self.function_name(function), span, |this| {
                    this.reparse(position, context, |this| this.default_argument(ty, span))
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
        self.calls.push(CallEdge {
            caller: self.context.function,
            callee: id,
            span,
        });
        self.want_body(id, span);
    }

    pub(super) fn want_body(&mut self, id: FunctionId, span: Span) {
        let was_used = std::mem::replace(&mut self.callables[id].is_used, true);
        if !was_used && self.program[id].is_instance {
            let wanted = Wanted {
                function: id,
                first_use: span,
                depth: self.templates.depth + 1,
            };
            self.templates.wanted.push(wanted);
        }
    }

    /// Checks the bodies of the instances in use, at the end of the file, when all have been seen.
    pub(in crate::hlsl::check) fn instantiate_used_functions(&mut self) {
        let mut next = 0;
        while !self.has_stopped
            && let Some(&wanted) = self.templates.wanted.get(next)
        {
            next += 1;
            self.templates.depth = wanted.depth;
            let id = wanted.function;
            let arguments = match &self.callables[id].body {
                Some(DeferredBody::Of(_, args)) => self.spell_arguments(args),
                _ => String::new(),
            };
            let name = self.function_name(id) + &arguments;
            // An error in one body does not hide those in the next.
            let _ = self.instantiating(name, wanted.first_use, |this| {
                if this.program[id].body.is_none() {
                    this.define_members(this.callables[id].home)?;
                }
                this.check_waiting_body(id);
                Ok(())
            });
        }
    }

    /// An error in the body abandons nothing else.
    pub(in crate::hlsl::check) fn check_waiting_body(&mut self, id: FunctionId) {
        let _ = match self.callables[id].body.take() {
            None => Ok(()),
            Some(DeferredBody::At {
                position,
                scope,
                is_instance,
            }) => {
                let context = Context {
                    is_instance,
                    ..Context::new(scope)
                };
                self.reparse(position, context, |this| this.checked_body(id))
            }
            Some(DeferredBody::Of(template, args)) => self.instantiate_body(id, template, args),
        };
    }

    fn instantiate_body(
        &mut self,
        id: FunctionId,
        template: TemplateId,
        args: TemplateArgs,
    ) -> Checked<()> {
        let TemplateKind::Function {
            definition: Some(definition),
            ..
        } = &self.templates.table[template].kind
        else {
            return Ok(());
        };
        let definition = definition.clone();
        let (scope, _) =
            self.bind_arguments(&definition, &all_known(&args), self.program[id].span)?;
        self.reparse(definition.position, Context::of_instance(scope), |this| {
            let Header { function, home } = this.instance_header()?;
            this.redeclare(id, function)?;
            if !this.scopes.outwards(scope).any(|outer| outer == home) {
                this.context.scope = this.reopen(home);
            }
            this.checked_body(id)
        })
    }
}
