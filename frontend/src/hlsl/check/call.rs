//! Calls of the program's own functions, and the choice among overloads.

use midend::diagnostic::Diagnostic;
use midend::entity;
use midend::source::Span;
use smallvec::SmallVec;

use super::convert::Cast;
use super::report::fail;
use super::scope::{Binding, ScopeId};
use super::template::{Body, TemplateArg, TemplateId};
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, ExprKind, FunctionId, Modifiers, Storage, VarId};
use crate::hlsl::types::{Type, TypeId};

entity!(pub struct OverloadsId = "overloads");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Callee {
    Function(FunctionId),
    Template(TemplateId),
}

/// The functions that share a name.
#[derive(Default)]
pub struct Overloads {
    pub callees: SmallVec<[Callee; 2]>,
    /// The intrinsic with that name, which DXC prefers whenever the arguments of an unqualified call suit it.
    pub intrinsic: Option<&'static Intrinsic>,
}

/// What the checker keeps about a function beside the tree.
pub struct Callable {
    /// The namespace or struct that declares it.
    pub home: ScopeId,
    /// Where its body waits, if it has one that is not checked yet.
    pub body: Option<Body>,
    pub is_defined: bool,
    pub is_used: bool,
    /// Whether its body was dropped, as nothing can reach it.
    pub is_spare: bool,
}

/// A call as written.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: Symbol,
    pub span: Span,
    /// What stands before the dot.
    pub object: Option<ExprId>,
    pub template_args: Option<&'a [TemplateArg]>,
    /// Those written on the template arguments.
    pub template_modifiers: Modifiers,
    pub args: &'a [ExprId],
}

/// Why a function cannot take a call's arguments.
enum Mismatch {
    Count,
    Argument(usize),
}

impl Checker<'_> {
    /// The parameters without `this`.
    pub(super) fn declared_params(&self, id: FunctionId) -> &[VarId] {
        let function = &self.program[id];
        &self.program[function.params][usize::from(function.has_this)..]
    }

    /// The object of the method being checked.
    pub(super) fn this(&mut self, span: Span) -> Option<ExprId> {
        let function = &self.program[self.context.function?];
        let this = *self.program[function.params]
            .first()
            .filter(|_| function.has_this)?;
        Some(self.add(ExprKind::Var(this), self.program[this].ty, span))
    }

    /// Adds the functions that live in the namespaces of the arguments' types.
    pub(super) fn add_associated(
        &mut self,
        mut found: Option<Binding>,
        call: Call,
    ) -> Option<Binding> {
        for &arg in call.args {
            let scope = match self.get(self.type_of(arg)) {
                Type::Struct(id) => self.records[id].scope,
                Type::Enum(id) => self.enum_scopes[id],
                _ => continue,
            };
            let namespace = self.scopes.enclosing_namespace(scope);
            if namespace == ScopeId::GLOBAL && self.context.scope == ScopeId::GLOBAL {
                continue;
            }
            found = match (found, self.scopes.own(namespace, call.name)) {
                (Some(first @ Binding::Functions(_)), Some(more)) if first != more => {
                    Some(self.merge(first, more))
                }
                (None, more @ Some(Binding::Functions(_))) => more,
                (Some(Binding::Intrinsic(_)), more @ Some(Binding::Functions(_))) => more,
                _ => found,
            };
        }
        found
    }

    /// The name and the overloads of an operator, if `object` is a struct that has it.
    pub(super) fn own_operator(
        &mut self,
        operator: &str,
        object: ExprId,
    ) -> Option<(Symbol, OverloadsId)> {
        let id = self.program.types.struct_id(self.type_of(object))?;
        let name = self.names.get(&format!("operator{operator}"))?;
        match self.lookup_in(self.records[id].scope, name)? {
            Binding::Functions(overloads) => Some((name, overloads)),
            _ => None,
        }
    }

    /// A struct's overloaded operator.
    pub(super) fn call_operator(
        &mut self,
        operator: &str,
        object: ExprId,
        args: &[ExprId],
        span: Span,
    ) -> Checked<ExprId> {
        match self.own_operator(operator, object) {
            Some((name, overloads)) => self.call(
                overloads,
                Call {
                    name,
                    span,
                    object: Some(object),
                    template_args: None,
                    template_modifiers: Modifiers::empty(),
                    args,
                },
            ),
            _ => fail!(
                self,
                span,
                "'{}' has no operator '{operator}'",
                self.type_name_of(object)
            ),
        }
    }

    pub(super) fn call(&mut self, overloads: OverloadsId, call: Call) -> Checked<ExprId> {
        let mut best = SmallVec::<[(Callee, FunctionId); 2]>::new();
        let mut lowest = u64::MAX;
        self.spend(self.overloads[overloads].callees.len() as u64);
        for index in 0..self.overloads[overloads].callees.len() {
            let callee = self.overloads[overloads].callees[index];
            let Some(function) = self.candidate(callee, call) else {
                continue;
            };
            let Ok(cost) = self.call_cost(function, call.args) else {
                continue;
            };
            if cost < lowest {
                lowest = cost;
                best.clear();
            }
            if cost == lowest {
                best.push((callee, function));
            }
        }
        if best.len() > 1 {
            best.retain(|&mut (_, function)| self.can_take_outputs(function, call.args));
            self.break_tie(&mut best);
        }
        match *best {
            [(_, function)] => self.call_function(function, call),
            [] => self.no_match(overloads, call),
            _ => {
                let message = format!(
                    "the call '{}({})' is ambiguous",
                    self.text(call.name),
                    self.argument_types(call.args)
                );
                let note = |error: Diagnostic, &(_, function): &(Callee, FunctionId)| {
                    error.with_note(
                        self.program[function].span,
                        format!("it could mean '{}'", self.function_signature(function)),
                    )
                };
                self.refuse(
                    best.iter()
                        .take(MOST_NOTES)
                        .fold(Diagnostic::error(call.span, message), note),
                )
            }
        }
    }

    fn candidate(&mut self, callee: Callee, call: Call) -> Option<FunctionId> {
        match callee {
            Callee::Function(function) => call.template_args.is_none().then_some(function),
            Callee::Template(template) => self.deduce_call(template, call),
        }
    }

    /// Whether each argument for an `out` or `inout` parameter can be written.
    fn can_take_outputs(&mut self, function: FunctionId, args: &[ExprId]) -> bool {
        self.tentatively(|this| {
            args.iter().enumerate().all(|(index, &arg)| {
                !this.program[this.declared_params(function)[index]]
                    .modifiers
                    .contains(Modifiers::OUT)
                    || this.write_to(arg).is_ok()
            })
        })
    }

    /// Among equally good candidates, a plain function beats a template, and a template a more general one.
    fn break_tie(&mut self, best: &mut SmallVec<[(Callee, FunctionId); 2]>) {
        let all = best.clone();
        best.retain(|(callee, _)| {
            !all.iter().any(|(rival, _)| match (*rival, *callee) {
                (Callee::Function(_), Callee::Template(_)) => true,
                (Callee::Template(rival), Callee::Template(own)) => {
                    self.is_more_specialised(rival, own)
                }
                _ => false,
            })
        });
    }

    fn call_cost(&self, function: FunctionId, args: &[ExprId]) -> Result<u64, Mismatch> {
        let params = self.declared_params(function);
        match params.get(args.len()) {
            _ if args.len() > params.len() => return Err(Mismatch::Count),
            Some(&next) if self.program[next].init.is_none() => return Err(Mismatch::Count),
            _ => {}
        }
        let mut cost = 0u64;
        for (index, (&param, &arg)) in params.iter().zip(args).enumerate() {
            let param = &self.program[param];
            let given = self.type_of(arg);
            if given == param.ty {
                continue;
            }
            if !self.can_convert(given, param.ty, Cast::Implicit) {
                return Err(Mismatch::Argument(index));
            }
            if param.modifiers.contains(Modifiers::IN) {
                cost = cost.saturating_add(self.conversion_cost(given, param.ty));
            }
            if param.modifiers.contains(Modifiers::OUT) {
                if given.as_numeric().is_some()
                    && !self.can_convert(param.ty, given, Cast::Implicit)
                {
                    return Err(Mismatch::Argument(index));
                }
                cost = cost.saturating_add(self.conversion_cost(param.ty, given));
            }
        }
        Ok(cost.min(u64::MAX - 1))
    }

    fn no_match(&mut self, overloads: OverloadsId, call: Call) -> Checked<ExprId> {
        let message = format!(
            "no function matches the call '{}({})'",
            self.text(call.name),
            self.argument_types(call.args)
        );
        let mut error = Diagnostic::error(call.span, message);
        let callees = self.overloads[overloads].callees.clone();
        for &callee in callees.iter().take(MOST_NOTES) {
            let (span, note) = match (self.candidate(callee, call), callee) {
                (Some(function), _) => {
                    let params = self.declared_params(function);
                    let why = match self.call_cost(function, call.args) {
                        Err(Mismatch::Argument(index)) => {
                            format!(
                                "cannot take '{}' as argument {}",
                                self.type_name_of(call.args[index]),
                                index + 1
                            )
                        }
                        _ if call.args.len() > params.len() => "takes fewer arguments".into(),
                        _ => "takes more arguments".into(),
                    };
                    (
                        self.program[function].span,
                        format!("'{}' {why}", self.function_signature(function)),
                    )
                }
                (None, Callee::Function(function)) => {
                    (self.program[function].span, "this is not a template".into())
                }
                (None, Callee::Template(template)) => (
                    self.templates.table[template].span,
                    "no arguments for this template fit the call".into(),
                ),
            };
            error = error.with_note(span, note);
        }
        if callees.len() > MOST_NOTES {
            error = error.with_note(
                Span::NONE,
                format!("{} more overloads do not match", callees.len() - MOST_NOTES),
            );
        }
        self.refuse(error)
    }

    fn call_function(&mut self, id: FunctionId, call: Call) -> Checked<ExprId> {
        let params = self.program[id].params;
        let has_this = self.program[id].has_this;
        let result = self.program[id].result;
        let mut args = Args::new();
        if has_this {
            args.push(self.receiver(id, call)?);
        }
        for index in args.len()..params.len() {
            let param = &self.program[self.program[params][index]];
            let ty = param.ty;
            let modifiers = param.modifiers;
            args.push(
                match (call.args.get(index - usize::from(has_this)), param.init) {
                    (Some(&arg), _) if modifiers.contains(Modifiers::OUT) => {
                        if ty.as_numeric().is_some()
                            && self.program.types.leaves(self.type_of(arg))
                                > self.program.types.leaves(ty)
                        {
                            return fail!(
                                self,
                                self.span_of(arg),
                                "an output cannot be truncated from '{}' to '{}'",
                                self.type_name_of(arg),
                                self.type_name(ty)
                            );
                        }
                        self.out_argument(arg, ty, modifiers.contains(Modifiers::IN))?
                    }
                    (Some(&arg), _) => {
                        let arg = self.convert(arg, ty)?;
                        self.set_coherence(arg, modifiers);
                        arg
                    }
                    (None, Some(default)) => {
                        let default = self.instantiate_default(id, default, call.span)?;
                        self.lengthen_chain(
                            self.default_weights.get(&default).copied().unwrap_or(1),
                        )?;
                        default
                    }
                    (None, None) => return fail!(self, call.span, "too few arguments"),
                },
            );
        }
        if result != TypeId::VOID {
            self.complete(result, call.span)?;
        }
        self.use_function(id, call.span);
        let args = self.program.expr_lists.add(&args);
        let called = self.add(ExprKind::Call(id, args), result, call.span);
        match call.object {
            Some(object) if !has_this && self.root_variable(object).is_none() => {
                self.comma(object, called)
            }
            _ => Ok(called),
        }
    }

    /// The object that a method is called on, as the struct that declares the method.
    fn receiver(&mut self, method: FunctionId, call: Call) -> Checked<ExprId> {
        let this = self.program[self.program[method].params][0];
        let owner = self.program.types.struct_id(self.program[this].ty);
        let object = call.object.or_else(|| self.this(call.span));
        let Some(object) = object
            .zip(owner)
            .and_then(|(object, owner)| self.upcast(object, owner))
        else {
            return fail!(
                self,
                call.span,
                "'{}' is a method and needs an object",
                self.function_name(method)
            );
        };
        let may_write = self.program[method].body.is_none() || self.program[this].is_written;
        if let Some(var) = self.root_variable(object)
            && !matches!(self.program[var].storage, Storage::Uniform(_))
            && may_write
        {
            self.note_write(var);
        }
        Ok(object)
    }
}

const MOST_NOTES: usize = 8;
