//! Functions: signatures, redeclarations and bodies.

use midend::diagnostic::Warning;
use midend::source::Span;
use smallvec::SmallVec;

use super::declaration::Declarator;
use super::{Attributes, Place, Specifier};
use crate::hlsl::check::call::{Callable, Callee, Overloads, OverloadsId};
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::template::Body;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{ExprId, ExprKind, Function, FunctionId, Modifiers, Storage, Var, VarId};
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
        place: Place,
    ) -> Checked<bool> {
        let header = match self.function_header(specifier, attributes, name) {
            Ok(header) => header,
            Err(Reported) if name.qualifier.is_some() => return Err(Reported),
            Err(Reported) => {
                return self
                    .declare(name.symbol, name.span, Binding::Broken)
                    .and(Err(Reported));
            }
        };
        if place == Place::Local && self.cursor.at(LeftBrace) {
            return fail!(
                self,
                name.span,
                "a function cannot be defined inside another"
            );
        }
        if place == Place::Local {
            self.outline.distrust_keys();
        }
        let home = header.home;
        let id = self.declare_function(header, name.qualifier.is_some())?;
        let scope = if name.qualifier.is_some() {
            self.reopen(home)
        } else {
            self.context.scope
        };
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
        self.callables[id].body = Some(Body::At {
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
                let outer = std::mem::replace(&mut self.context.scope, scope);
                let checked = self.function_body(id);
                self.context.scope = outer;
                checked?;
            }
        }
        Ok(true)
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
        let is_home = |scope: &ScopeId| match self.scopes.table[*scope].kind {
            ScopeKind::Namespace => true,
            ScopeKind::Struct(_) => self.context.function.is_none(),
            ScopeKind::Other => false,
        };
        let home = name
            .qualifier
            .or_else(|| self.scopes.outwards(self.context.scope).find(is_home))
            .unwrap_or(ScopeId::GLOBAL);
        let owner = if let ScopeKind::Struct(id) = self.scopes.table[home].kind {
            Some(id)
        } else {
            None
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
        let outer = self.context.scope;
        if name.qualifier.is_some() {
            self.context.scope = self.reopen(home);
        }
        let parsed = self.parameters(&mut params);
        self.context.scope = outer;
        parsed?;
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
        let counts = match self.text(name.symbol).strip_prefix("operator") {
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
        match has_this {
            false => {
                fail!(
                    self,
                    name.span,
                    "'{}' can only be a method that is not static",
                    self.text(name.symbol)
                )
            }
            true if counts.contains(&operands) => Ok(()),
            true => {
                fail!(
                    self,
                    name.span,
                    "'{}' cannot take {} parameters",
                    self.text(name.symbol),
                    operands - 1
                )
            }
        }
    }

    /// A scope in which an out-of-line definition sees both its own template parameters and its home.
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

    fn new_parameter(
        &mut self,
        name: Symbol,
        ty: TypeId,
        modifiers: Modifiers,
        span: Span,
    ) -> VarId {
        self.program.vars.push(Var::new(
            name,
            ty,
            span,
            Storage::Parameter,
            self.oriented(modifiers),
        ))
    }

    fn parameters(&mut self, params: &mut SmallVec<[VarId; 8]>) -> Checked<()> {
        self.expect(LeftParen)?;
        if self.cursor.token.symbol == sym::VOID && self.cursor.ahead(1).kind == RightParen {
            self.cursor.advance();
        }
        if !self.cursor.at(RightParen) {
            params.push(self.parameter()?);
            while self.cursor.eat(Comma) {
                params.push(self.parameter()?);
            }
        }
        self.expect(RightParen)
    }

    fn parameter(&mut self) -> Checked<VarId> {
        self.attributes()?;
        let specifier = self.specifier()?;
        let allowed = Modifiers::DIRECTION
            | Modifiers::UNIFORM
            | Modifiers::INTERPOLATION
            | Modifiers::PRIMITIVE
            | Modifiers::MESH;
        self.allow_modifiers(specifier, allowed, "a parameter")?;
        let (name, span) = if self.cursor.at_name() {
            self.identifier()
                .map(|token| (token.symbol, token.span()))?
        } else {
            (sym::EMPTY, specifier.span)
        };
        if matches!(self.cursor.token.kind, Amp | Star) {
            return fail!(
                self,
                self.cursor.span(),
                "HLSL has no pointers or references; use 'inout'"
            );
        }
        let ty = self.dimensions(specifier.ty)?;
        if ty == TypeId::VOID || ty == TypeId::STRING {
            return fail!(
                self,
                span,
                "a parameter cannot have the type '{}'",
                self.type_name(ty)
            );
        }
        let direction = if specifier.modifiers.intersects(Modifiers::DIRECTION) {
            Modifiers::empty()
        } else {
            Modifiers::IN
        };
        let modifiers = specifier.modifiers | direction;
        if specifier.is_definition {
            return fail!(
                self,
                specifier.span,
                "a type cannot be defined in a parameter"
            );
        }
        self.check_direction(ty, specifier.modifiers, span)?;
        let id = self.new_parameter(name, ty, modifiers, span);
        let annotations = self.annotations()?;
        self.refuse_offset(annotations.placement.as_deref())?;
        self.refuse_payload_access(annotations.payload_access, span)?;
        self.program.vars[id].semantic = annotations.semantic;
        if self.cursor.eat(Equal) {
            if modifiers.contains(Modifiers::OUT) {
                return fail!(self, span, "an output cannot have a default value");
            }
            let default = if self.context.is_pattern || self.context.is_instance {
                let placeholder = self.add(ExprKind::Literal(0), ty, span);
                if !self.context.is_pattern {
                    self.postpone_default(placeholder);
                }
                self.skip_argument();
                placeholder
            } else {
                self.default_argument(ty, span)?
            };
            self.program.vars[id].init = Some(default);
        }
        Ok(id)
    }

    pub(in crate::hlsl::check) fn default_argument(
        &mut self,
        ty: TypeId,
        span: Span,
    ) -> Checked<ExprId> {
        self.complete(ty, span)?;
        let before = self.chained;
        let default = self.initialiser(ty)?;
        self.default_weights
            .insert(default, self.chained.saturating_sub(before) + 1);
        Ok(default)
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
        let outer = (
            std::mem::replace(&mut self.context.scope, scope),
            self.context.function.take(),
        );
        let declared = self.declare(name, span, Binding::Functions(overloads));
        (self.context.scope, self.context.function) = outer;
        declared.map(|()| overloads)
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
            is_spare: false,
        });
        self.program.functions.push(function)
    }

    /// Whether two functions take the same parameters, `this` aside.
    pub(in crate::hlsl::check) fn same_parameters(&self, a: &Function, b: &Function) -> bool {
        let describe = |function: &Function| {
            let params = self.program[function.params][usize::from(function.has_this)..].iter();
            params.map(|&param| {
                (
                    self.program[param].ty,
                    self.program[param].modifiers & Modifiers::DIRECTION,
                )
            })
        };
        describe(a).eq(describe(b))
    }

    fn declare_function(
        &mut self,
        Header { function, home }: Header,
        is_qualified: bool,
    ) -> Checked<FunctionId> {
        let overloads = self.overloads_in(home, function.name, function.span)?;
        self.spend(self.overloads[overloads].callees.len() as u64);
        let earlier = self.overloads[overloads]
            .callees
            .iter()
            .enumerate()
            .find_map(|(index, callee)| match *callee {
                Callee::Function(id) if self.same_parameters(&self.program[id], &function) => {
                    Some((index, id))
                }
                _ => None,
            });
        let id = match earlier {
            Some((_, id)) if self.program[id].qualifier == function.qualifier => {
                self.redeclare(id, function).map(|()| id)?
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
        let mut after_default = self
            .declared_params(id)
            .iter()
            .map(|&param| &self.program[param])
            .skip_while(|param| param.init.is_none());
        match after_default.find(|param| param.init.is_none()) {
            Some(param) => {
                fail!(
                    self,
                    param.span,
                    "this parameter needs a default value, as an earlier one has one"
                )
            }
            None => Ok(id),
        }
    }

    /// Merges a later declaration into an earlier one. A definition's parameters are the ones that count.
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
                (self.program.vars[var].init, self.program.vars[var].semantic) = (init, semantic);
            }
        }
        let params = self.program.var_lists.add(&params);
        let function = &mut self.program.functions[id];
        function.attributes.append(&mut later.attributes);
        function.modifiers |= later.modifiers - Modifiers::ORIENTATION;
        function.semantic = later.semantic.or(function.semantic);
        if is_definition && params.len() == earlier.params.len() {
            (function.params, function.span) = (params, later.span);
        }
        Ok(())
    }

    /// Gives `id` the tree of the braces at the cursor.
    pub(in crate::hlsl::check) fn checked_body(&mut self, id: FunctionId) -> Checked<()> {
        let marks = self.scopes.open_block();
        let outer = (
            self.context.function.replace(id),
            std::mem::take(&mut self.context.flow),
            self.context.buffer.take(),
        );
        self.context.flow.is_reachable = true;
        let errors = self.errors;
        let abandoned = self.abandoned;
        let body = self.bind_parameters(id).and_then(|()| self.body());
        let falls_off =
            self.context.flow.is_reachable && self.errors == errors && self.abandoned == abandoned;
        (
            self.context.function,
            self.context.flow,
            self.context.buffer,
        ) = outer;
        self.scopes.close_block(marks);
        self.program.functions[id].body = Some(body?);
        if falls_off && self.program[id].result != TypeId::VOID {
            let end = self.cursor.previous().span();
            self.warn(
                Warning::ReturnType,
                end,
                format!(
                    "'{}' can reach its end without returning a value",
                    self.function_name(id)
                ),
            );
        }
        if self.errors == errors {
            self.suspect_outputs(id);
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
