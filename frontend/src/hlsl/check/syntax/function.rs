//! Functions: signatures, redeclarations and bodies.

use midend::diagnostic::{Diagnostic, Warning};
use midend::source::Span;
use smallvec::SmallVec;

use super::declaration::Declarator;
use super::{Attributes, DeclaredIn, Specifier};
use crate::hlsl::check::call::{Callable, Callee, Overloads, OverloadsId};
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::template::DeferredBody;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Function, FunctionId, Modifiers, Var, VarId};
use crate::hlsl::types::{Type, TypeId};

/// A function up to its body, not yet known to the program.
pub struct Header {
    pub function: Function,
    /// The namespace or struct that it belongs to.
    pub home: ScopeId,
}

impl Checker<'_> {
    /// A function's declarator after its name, and its body if it has one, which the result tells.
    pub(super) fn function_declaration(
        &mut self,
        specifier: Specifier,
        attributes: Attributes,
        name: Declarator,
        declared_in: DeclaredIn,
    ) -> Checked<bool> {
        let header = match self.function_header(specifier, attributes, name) {
            Ok(header) => header,
            Err(Reported) if name.qualifier.is_some() => return Err(Reported),
            Err(Reported) => return self.declare_broken(name.symbol, name.span),
        };
        if declared_in == DeclaredIn::Function && self.cursor.at(LeftBrace) {
            let error = Diagnostic::error(name.span, "a function cannot be defined inside another");
            return self.refuse(error.with_note(self.open_brace, "this '{' is still open"));
        }

        let id = self.declare_function(header, name.qualifier.is_some())?;
        self.note_function(name.span, id);
        let scope = self.scope_after(name);
        self.function_definition(id, scope)
    }

    /// Checks the body at the cursor, if there is one, or leaves it for later.
    pub(in crate::hlsl::check) fn function_definition(
        &mut self,
        id: FunctionId,
        scope: ScopeId,
    ) -> Checked<bool> {
        if !self.cursor.at(LeftBrace) {
            return Ok(false);
        }
        let is_lazy = self.context.is_instance;
        self.callables[id].is_defined = true;
        self.callables[id].body = Some(DeferredBody::At {
            position: self.cursor.position(),
            scope,
            is_instance: is_lazy,
        });
        match &mut self.context.waiting_methods {
            _ if is_lazy => self.cursor.skip_group(),
            Some(waiting) => {
                waiting.push(id);
                self.cursor.skip_group();
            }
            None => {
                self.callables[id].body = None;
                self.in_scope(scope, |this| this.checked_body(id))?;
            }
        }
        Ok(true)
    }

    /// The namespace or struct that a function declared at the cursor belongs to.
    fn home_here(&self) -> ScopeId {
        let is_home = |scope: &ScopeId| match self.scopes.table[*scope].kind {
            ScopeKind::Namespace => true,
            ScopeKind::Struct(_) => self.context.function.is_none(),
            ScopeKind::Other => false,
        };
        let mut scopes = self.scopes.outwards(self.context.scope);
        scopes.find(is_home).unwrap_or(ScopeId::GLOBAL)
    }

    /// The scope in which to parse what follows a declarator: the parameters, and the body.
    fn scope_after(&mut self, name: Declarator) -> ScopeId {
        match name.qualifier {
            Some(home) => self.reopen(home),
            None => self.context.scope,
        }
    }

    pub(in crate::hlsl::check) fn function_header(
        &mut self,
        specifier: Specifier,
        attributes: Attributes,
        name: Declarator,
    ) -> Checked<Header> {
        let of_function = Modifiers::STATIC | Modifiers::INLINE | Modifiers::EXPORT;
        self.allow_modifiers(
            specifier,
            of_function | Modifiers::INTERPOLATION,
            "a function",
        )?;
        if specifier.is_definition {
            return fail!(
                self,
                specifier.span,
                "a type cannot be defined in a function's result"
            );
        }
        let home = name.qualifier.unwrap_or_else(|| self.home_here());
        let owner = match self.scopes.table[home].kind {
            ScopeKind::Struct(id) => Some(id),
            ScopeKind::Namespace | ScopeKind::Other => None,
        };
        if owner.is_some() && specifier.modifiers.contains(Modifiers::EXPORT) {
            return fail!(self, specifier.span, "a method cannot be 'export'");
        }
        let mut params = SmallVec::<[VarId; 8]>::new();
        if let Some(owner) = owner.filter(|_| !specifier.modifiers.contains(Modifiers::STATIC)) {
            let ty = self.program.types.intern(Type::Struct(owner));
            params.push(self.new_parameter(sym::THIS, ty, Modifiers::DIRECTION, name.span));
        }
        let has_this = !params.is_empty();
        let scope = self.scope_after(name);
        self.in_scope(scope, |this| this.parameters(&mut params))?;
        self.cursor.eat_word(sym::CONST);
        self.check_operator(name, has_this, params.len())?;
        let result = self.dimensions(specifier.ty)?;
        if result == TypeId::STRING {
            return fail!(self, specifier.span, "a function cannot return a string");
        }
        self.require_length(result, name.span)?;
        let annotations = self.annotations()?;
        self.refuse_offset(annotations.placement.as_deref())?;
        let function = Function {
            name: name.symbol,
            qualifier: self.qualifier(home),
            span: name.span,
            params: self.program.var_lists.add(&params),
            has_this,
            result,
            semantic: annotations.semantic,
            modifiers: self.oriented(specifier.modifiers),
            attributes,
            is_instance: self.context.is_instance,
            body: None,
        };
        Ok(Header { function, home })
    }

    /// If the function overloads an operator, it is a method with as many operands as that takes.
    #[inline]
    fn check_operator(&mut self, name: Declarator, has_this: bool, operands: usize) -> Checked<()> {
        let text = self.text(name.symbol);
        let counts = match text.strip_prefix("operator") {
            Some("()") => 1..=usize::MAX,
            Some("+" | "-" | "*" | "&") => 1..=2,
            Some("!" | "~") => 1..=1,
            Some(rest)
                if rest.starts_with(|first: char| first.is_ascii_punctuation() && first != '_') =>
            {
                2..=2
            }
            _ => return Ok(()),
        };
        if !has_this {
            return fail!(
                self,
                name.span,
                "'{text}' can only be a method that is not static"
            );
        }
        if !counts.contains(&operands) {
            let params = operands - 1;
            return fail!(self, name.span, "'{text}' cannot take {params} parameters");
        }
        Ok(())
    }

    /// A scope in which an out-of-line definition sees both its own template parameters and its
    /// home.
    pub(in crate::hlsl::check) fn reopen(&mut self, home: ScopeId) -> ScopeId {
        if self.scopes.table[self.context.scope].kind != ScopeKind::Other {
            return home;
        }
        let scope = self.scopes.open(Some(home), ScopeKind::Other, sym::EMPTY);
        let is_parameters = |scope: &ScopeId| self.scopes.table[*scope].kind == ScopeKind::Other;
        self.scopes.table[scope].imports = self
            .scopes
            .outwards(self.context.scope)
            .take_while(is_parameters)
            .collect();
        scope
    }

    /// The overloads of `name` in `scope`, which start out empty.
    pub(in crate::hlsl::check) fn overloads_in(
        &mut self,
        scope: ScopeId,
        name: Symbol,
        span: Span,
    ) -> Checked<OverloadsId> {
        if let Some(Binding::Functions(overloads)) = self.scopes.own(scope, name) {
            return Ok(overloads);
        }
        let is_method = matches!(self.scopes.table[scope].kind, ScopeKind::Struct(_));
        let intrinsic = Intrinsic::find(self.text(name), None).filter(|_| !is_method);
        let overloads = self.overloads.push(Overloads {
            intrinsic,
            ..Overloads::default()
        });
        // Even a declaration inside a body declares the function in `scope`.
        let function = self.context.function.take();
        let binding = Binding::Functions(overloads);
        let declared = self.in_scope(scope, |this| this.declare(name, span, binding));
        self.context.function = function;
        declared?;
        Ok(overloads)
    }

    pub(in crate::hlsl::check) fn add_function(
        &mut self,
        Header { function, home }: Header,
    ) -> FunctionId {
        self.callables.push(Callable {
            home,
            body: None,
            is_defined: false,
            is_used: false,
        });
        self.program.functions.push(function)
    }

    fn declare_function(
        &mut self,
        Header { function, home }: Header,
        is_qualified: bool,
    ) -> Checked<FunctionId> {
        let overloads = self.overloads_in(home, function.name, function.span)?;
        self.spend(self.overloads[overloads].callees.len() as u64);
        let twin = |(index, callee): (usize, &Callee)| match *callee {
            Callee::Function(id) if self.program.have_same_params(&self.program[id], &function) => {
                Some((index, id))
            }
            _ => None,
        };
        let earlier = self.overloads[overloads]
            .callees
            .iter()
            .enumerate()
            .find_map(twin);
        let id = match earlier {
            Some((_, id)) if self.program[id].qualifier == function.qualifier => {
                self.redeclare(id, function)?;
                id
            }
            _ if is_qualified => {
                return fail!(
                    self,
                    function.span,
                    "'{}{}' was not declared with these parameters",
                    function.qualifier,
                    self.text(function.name)
                );
            }
            _ => {
                let id = self.add_function(Header { function, home });
                let callees = &mut self.overloads[overloads].callees;
                // It hides its twin from a `using` declaration.
                if let Some((index, _)) = earlier {
                    callees.remove(index);
                }
                callees.push(Callee::Function(id));
                id
            }
        };
        self.check_defaults_come_last(id)?;
        Ok(id)
    }

    fn check_defaults_come_last(&mut self, id: FunctionId) -> Checked<()> {
        let mut follows_default = false;
        for &param in self.declared_params(id) {
            let Var { init, span, .. } = self.program[param];
            if follows_default && init.is_none() {
                return fail!(
                    self,
                    span,
                    "this parameter needs a default value, as an earlier one has one"
                );
            }
            follows_default = init.is_some();
        }
        Ok(())
    }

    /// Merges a later declaration into an earlier one. A definition's parameters are the ones that
    /// count.
    pub(in crate::hlsl::check) fn redeclare(
        &mut self,
        id: FunctionId,
        mut later: Function,
    ) -> Checked<()> {
        let earlier = self.program[id].clone();
        let is_definition = self.cursor.at(LeftBrace);
        if later.result != earlier.result {
            return fail!(
                self,
                later.span,
                "'{}' was declared to return '{}'",
                self.function_signature(id),
                self.type_name(earlier.result)
            );
        }
        if is_definition && self.callables[id].is_defined {
            return self.redefinition(later.name, later.span, earlier.span);
        }
        let mut params: SmallVec<[VarId; 8]> = self.program[later.params].into();
        if later.has_this && !earlier.has_this {
            params.remove(0);
        }
        for (index, &new) in params.iter().enumerate() {
            let Some(&old) = self.program[earlier.params].get(index) else {
                break;
            };
            if self.program[new].init.and(self.program[old].init).is_some() && !earlier.is_instance
            {
                return fail!(
                    self,
                    self.program[new].span,
                    "an earlier declaration already gives this parameter a default"
                );
            }
            let init = self.program[new].init.or(self.program[old].init);
            let semantic = self.program[new].semantic.or(self.program[old].semantic);
            for var in [old, new] {
                self.program.vars[var].init = init;
                self.program.vars[var].semantic = semantic;
            }
        }
        let params = self.program.var_lists.add(&params);
        let function = &mut self.program.functions[id];
        function.attributes.append(&mut later.attributes);
        function.modifiers |= later.modifiers - Modifiers::ORIENTATION;
        function.semantic = later.semantic.or(function.semantic);
        if is_definition && params.len() == earlier.params.len() {
            function.params = params;
            function.span = later.span;
        }
        Ok(())
    }

    /// Gives `id` the tree of the braces at the cursor.
    pub(in crate::hlsl::check) fn checked_body(&mut self, id: FunctionId) -> Checked<()> {
        let marks = self.scopes.open_block();
        let outer_flow = std::mem::take(&mut self.context.flow);
        self.context.flow.is_reachable = true;
        let errors = self.errors;
        let abandoned = self.abandoned;
        let body = self.in_function(Some(id), |this| {
            this.bind_parameters(id)?;
            this.body()
        });
        let falls_off =
            self.context.flow.is_reachable && self.errors == errors && self.abandoned == abandoned;
        self.context.flow = outer_flow;
        self.scopes.close_block(marks);
        self.program.functions[id].body = Some(body?);
        if falls_off && self.program[id].result != TypeId::VOID {
            let end = self.cursor.previous().span();
            let name = self.function_name(id);
            let message = format!("'{name}' can reach its end without returning a value");
            self.warn(Warning::ReturnType, end, message);
        }
        if self.errors == errors {
            self.lint_outputs(id);
        }
        Ok(())
    }

    fn bind_parameters(&mut self, id: FunctionId) -> Checked<()> {
        let Function {
            params,
            result,
            span,
            ..
        } = self.program[id];
        if result != TypeId::VOID {
            self.complete(result, span)?;
        }
        for index in 0..params.len() {
            let param = self.program[params][index];
            let Var { name, ty, span, .. } = self.program[param];
            self.complete(ty, span)?;
            if name != sym::EMPTY {
                self.declare(name, span, Binding::Var(param))?;
            }
        }
        Ok(())
    }
}
