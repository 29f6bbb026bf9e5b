//! Calls of the program's own functions, and the choice among overloads.

use midend::diagnostic::Diagnostic;
use midend::entity;
use midend::source::Span;
use smallvec::SmallVec;

use super::convert::Cast;
use super::rank::conversion_cost;
use super::report::fail;
use super::scope::{Binding, ScopeId};
use super::template::{DeferredBody, TemplateArg, TemplateId};
use super::{Args, Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, ExprKind, Function, FunctionId, Modifiers, Storage, Var, VarId};
use crate::hlsl::types::{Type, TypeId};

/// How many candidates an error names.
const MOST_NOTES: usize = 8;

entity!(pub struct OverloadsId = "overloads");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Callee {
    Function(FunctionId),
    Template(TemplateId),
}

/// The functions that share a name.
#[derive(Clone, Default)]
pub struct Overloads {
    pub callees: SmallVec<[Callee; 2]>,
    /// The intrinsic with that name, which DXC prefers whenever the arguments of an unqualified
    /// call suit it.
    pub intrinsic: Option<&'static Intrinsic>,
}

/// What the checker keeps about a function beside the tree.
#[derive(Clone)]
pub struct Callable {
    /// The namespace or struct that declares it.
    pub home: ScopeId,
    /// Where its body waits, if it has one that is not checked yet.
    pub(super) body: Option<DeferredBody>,
    pub is_defined: bool,
    pub is_used: bool,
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

/// An overload that can take a call's arguments.
#[derive(Clone, Copy)]
struct Candidate {
    callee: Callee,
    /// The callee itself, or its instance.
    function: FunctionId,
}

type Candidates = SmallVec<[Candidate; 2]>;

/// Why a function cannot take a call's arguments.
enum Mismatch {
    Count,
    Argument(usize),
}

impl Checker<'_> {
    /// The parameters without `this`.
    pub(super) fn declared_params(&self, id: FunctionId) -> &[VarId] {
        self.program.declared_params(&self.program[id])
    }

    /// The object of the method being checked.
    pub(super) fn this(&mut self, span: Span) -> Option<ExprId> {
        let function = &self.program[self.context.function?];
        if !function.has_this {
            return None;
        }
        let this = self.program[function.params][0];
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
                Type::Struct(id) => self.struct_infos[id].scope,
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
        let id = self.types().struct_id(self.type_of(object))?;
        let name = self.names.intern(&format!("operator{operator}"));
        match self.lookup_in(self.struct_infos[id].scope, name)? {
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
        let Some((name, overloads)) = self.own_operator(operator, object) else {
            let owner = self.type_name_of(object);
            return fail!(self, span, "'{owner}' has no operator '{operator}'");
        };
        let call = Call {
            name,
            span,
            object: Some(object),
            template_args: None,
            template_modifiers: Modifiers::empty(),
            args,
        };
        self.call(overloads, call)
    }

    pub(super) fn call(&mut self, overloads: OverloadsId, call: Call) -> Checked<ExprId> {
        let mut best = Candidates::new();
        // Most calls fit one overload exactly, and then the first conversion rules out any other.
        let mut lowest = if self.has_exact_overload(overloads, call) {
            0
        } else {
            u64::MAX
        };
        self.spend(self.overloads[overloads].callees.len() as u64);
        for index in 0..self.overloads[overloads].callees.len() {
            let callee = self.overloads[overloads].callees[index];
            let Some(function) = self.callee_function(callee, call) else {
                continue;
            };
            let Ok(cost) = self.call_cost(function, call.args, lowest) else {
                continue;
            };
            if cost < lowest {
                lowest = cost;
                best.clear();
            }
            if cost == lowest {
                best.push(Candidate { callee, function });
            }
        }
        if best.len() > 1 {
            best.retain(|candidate| self.can_take_outputs(candidate.function, call.args));
            let rivals = best.clone();
            best.retain(|own| {
                !rivals
                    .iter()
                    .any(|rival| self.wins_tie(rival.callee, own.callee))
            });
        }
        match *best {
            [only] => self.call_function(only.function, call),
            [] => self.no_match(overloads, call),
            _ => self.refuse(self.ambiguity(&best, call)),
        }
    }

    fn ambiguity(&self, candidates: &[Candidate], call: Call) -> Diagnostic {
        let message = format!("the call '{}' is ambiguous", self.spell_call(call));
        let mut error = Diagnostic::error(call.span, message);
        for &Candidate { function, .. } in candidates.iter().take(MOST_NOTES) {
            let note = format!("it could mean '{}'", self.function_signature(function));
            error = error.with_note(self.program[function].span, note);
        }
        error
    }

    fn spell_call(&self, call: Call) -> String {
        format!(
            "{}({})",
            self.text(call.name),
            self.argument_types(call.args)
        )
    }

    /// The function that `callee` stands for in this call.
    fn callee_function(&mut self, callee: Callee, call: Call) -> Option<FunctionId> {
        match callee {
            Callee::Function(function) => call.template_args.is_none().then_some(function),
            Callee::Template(template) => self.deduce_call(template, call),
        }
    }

    /// Whether each argument for an `out` or `inout` parameter can be written.
    fn can_take_outputs(&mut self, function: FunctionId, args: &[ExprId]) -> bool {
        for (index, &arg) in args.iter().enumerate() {
            let param = &self.program[self.declared_params(function)[index]];
            if param.modifiers.contains(Modifiers::OUT)
                && self.tentatively(|this| this.write_to(arg)).is_err()
            {
                return false;
            }
        }
        true
    }

    /// Among equally good candidates, a plain function beats a template, and a template a more
    /// general one.
    fn wins_tie(&self, winner: Callee, loser: Callee) -> bool {
        match (winner, loser) {
            (Callee::Function(_), Callee::Template(_)) => true,
            (Callee::Template(winner), Callee::Template(loser)) => {
                self.is_more_specialised(winner, loser)
            }
            (_, Callee::Function(_)) => false,
        }
    }

    fn has_exact_overload(&self, overloads: OverloadsId, call: Call) -> bool {
        let given = call.args.iter().map(|&arg| self.type_of(arg));
        let is_exact = |callee: &Callee| matches!(*callee, Callee::Function(id) if self.declared_params(id).iter().map(|&param| self.program[param].ty).eq(given.clone()));
        let callees = &self.overloads[overloads].callees;
        callees.len() > 1 && call.template_args.is_none() && callees.iter().any(is_exact)
    }

    /// Stops adding once the cost is over `enough`.
    fn call_cost(
        &self,
        function: FunctionId,
        args: &[ExprId],
        enough: u64,
    ) -> Result<u64, Mismatch> {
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
                cost = cost.saturating_add(conversion_cost(self.types(), given, param.ty));
            }
            if param.modifiers.contains(Modifiers::OUT) {
                if given.as_numeric().is_some()
                    && !self.can_convert(param.ty, given, Cast::Implicit)
                {
                    return Err(Mismatch::Argument(index));
                }
                cost = cost.saturating_add(conversion_cost(self.types(), param.ty, given));
            }
            if cost > enough {
                break;
            }
        }
        Ok(cost.min(u64::MAX - 1))
    }

    fn no_match(&mut self, overloads: OverloadsId, call: Call) -> Checked<ExprId> {
        let message = format!("no function matches the call '{}'", self.spell_call(call));
        let mut error = Diagnostic::error(call.span, message);
        let callees = self.overloads[overloads].callees.clone();
        for &callee in callees.iter().take(MOST_NOTES) {
            let function = self.callee_function(callee, call);
            error = match (function, callee) {
                (Some(function), _) => error.with_note(
                    self.program[function].span,
                    self.explain_mismatch(function, call.args),
                ),
                (None, Callee::Function(function)) => {
                    error.with_note(self.program[function].span, "this is not a template")
                }
                (None, Callee::Template(template)) => error.with_note(
                    self.templates.table[template].span,
                    "no arguments for this template fit the call",
                ),
            };
        }
        if callees.len() > MOST_NOTES {
            error = error.with_note(
                Span::NONE,
                format!("{} more overloads do not match", callees.len() - MOST_NOTES),
            );
        }
        self.refuse(error)
    }

    fn explain_mismatch(&self, function: FunctionId, args: &[ExprId]) -> String {
        let signature = self.function_signature(function);
        if let Err(Mismatch::Argument(index)) = self.call_cost(function, args, u64::MAX) {
            let given = self.type_name_of(args[index]);
            format!(
                "'{signature}' cannot take '{given}' as argument {}",
                index + 1
            )
        } else if args.len() > self.declared_params(function).len() {
            format!("'{signature}' takes fewer arguments")
        } else {
            format!("'{signature}' takes more arguments")
        }
    }

    fn pass_argument(&mut self, arg: ExprId, param: VarId) -> Checked<ExprId> {
        let Var { ty, modifiers, .. } = self.program[param];
        if !modifiers.contains(Modifiers::OUT) {
            let arg = self.convert(arg, ty)?;
            self.set_coherence(arg, modifiers);
            return Ok(arg);
        }
        let types = self.types();
        if ty.as_numeric().is_some() && types.leaves(self.type_of(arg)) > types.leaves(ty) {
            let from = self.type_name_of(arg);
            let to = self.type_name(ty);
            return fail!(
                self,
                self.span_of(arg),
                "an output cannot be truncated from '{from}' to '{to}'"
            );
        }
        self.out_argument(arg, ty, modifiers.contains(Modifiers::IN))
    }

    fn pass_default(&mut self, function: FunctionId, param: VarId, span: Span) -> Checked<ExprId> {
        let Some(default) = self.program[param].init else {
            return fail!(self, span, "too few arguments");
        };
        let default = self.instantiate_default(function, default, span)?;
        self.lengthen_chain(self.default_weights.get(&default).copied().unwrap_or(1))?;
        Ok(default)
    }

    fn call_function(&mut self, id: FunctionId, call: Call) -> Checked<ExprId> {
        let Function {
            params,
            has_this,
            result,
            ..
        } = self.program[id];
        let mut args = Args::new();
        if has_this {
            args.push(self.receiver(id, call)?);
        }
        let mut given = call.args.iter();
        for index in args.len()..params.len() {
            let param = self.program[params][index];
            args.push(match given.next() {
                Some(&arg) => self.pass_argument(arg, param)?,
                None => self.pass_default(id, param, call.span)?,
            });
        }
        if result != TypeId::VOID {
            self.complete(result, call.span)?;
        }
        self.use_function(id, call.span);
        let args = self.program.expr_lists.add(&args);
        let called = self.add(ExprKind::Call(id, args), result, call.span);
        match call.object {
            Some(object) if !has_this && self.program.root_variable(object).is_none() => {
                self.comma(object, called)
            }
            _ => Ok(called),
        }
    }

    /// The object that a method is called on, as the struct that declares the method.
    fn receiver(&mut self, method: FunctionId, call: Call) -> Checked<ExprId> {
        let this = self.program[self.program[method].params][0];
        let owner = self.types().struct_id(self.program[this].ty);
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
        if let Some(var) = self.program.root_variable(object)
            && !matches!(self.program[var].storage, Storage::Uniform(_))
            && may_write
        {
            self.note_write(var);
        }
        Ok(object)
    }
}
