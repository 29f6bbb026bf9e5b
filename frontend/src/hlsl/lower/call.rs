//! Calls, expanded in place.
//!
//! HLSL copies arguments in and out. A parameter is bound straight to its argument wherever no code
//! can tell the difference: the place never changes, or it is a local that no other argument
//! reaches.

use midend::entity::Entity;
use midend::ir::{Scope, Value, Values};
use smallvec::{SmallVec, smallvec};

use super::order::Timing;
use super::place::{Place, Root};
use super::unroll::CountedTest;
use super::{Lowering, Result};
use crate::hlsl::tree::{ExprId, ExprKind, Function, FunctionId, Modifiers, StmtKind, VarId};
use crate::hlsl::types::{Type, TypeId};
use crate::memory::{self, Owner, TypeLayout};

/// The call being expanded.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub break_target: Option<Scope>,
    pub continue_target: Option<Scope>,
    /// Where `[unroll(n)]` ends the innermost loop, and whether its count allows another pass.
    pub count: Option<(CountedTest, Value)>,
    /// How many branches and loops are open within the callee.
    pub open_scopes: u32,
    callee: Option<FunctionId>,
    /// The first local that the callee owns.
    first_local: u32,
    has_returned: bool,
    /// The result, if the only return is the last thing the callee does.
    sole_result: Option<Place>,
}

/// How a parameter gets its place.
#[derive(Clone, Copy)]
pub enum Argument {
    Bound(Place),
    /// A new variable, set from one place before the call and stored to another after it.
    Copied {
        from: Option<Place>,
        to: Option<Place>,
    },
}

pub type Arguments = SmallVec<[Argument; 2]>;

/// The arguments of a call, once each has had its turn.
struct Evaluated {
    places: SmallVec<[Place; 6]>,
    /// What `inout` arguments held at their turn, where another argument may change it.
    early_values: SmallVec<[(usize, Place); 1]>,
}

/// Streams, ray queries and mesh outputs are never copied.
fn is_identity(place: Place) -> bool {
    matches!(place.root, Root::Values { .. } | Root::Signature { .. })
}

/// Where an output is copied back to. A global resource may be passed, but not replaced.
fn destination(place: Place) -> Option<Place> {
    (place.owner() != Owner::Frozen).then_some(place)
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, id: FunctionId, args: &[ExprId]) -> Result<Place> {
        let program = self.program;
        let function = &program[id];
        let params = &program[function.params];
        let span = self.b.span;
        let Evaluated {
            places,
            early_values,
        } = self.evaluate_arguments(function, args)?;
        self.b.span = span;

        let mut arguments = Arguments::new();
        for (index, (&place, &param)) in places.iter().zip(params).enumerate() {
            let is_aliased = (0..places.len()).any(|other| {
                other != index
                    && self.is_output(params[other])
                    && places[other].owner() == place.owner()
            });
            let early = early_values.iter().find(|&&(early, _)| early == index);
            let argument = if function.has_this && index == 0 {
                self.pass_object(param, place)
            } else if let Some(&(_, value)) = early {
                Argument::Copied {
                    from: Some(value),
                    to: destination(place),
                }
            } else if self.is_output(param) {
                self.pass_reference(param, place, args[index], is_aliased)
            } else if place.owner() == Owner::Frozen || self.is_local_array(place) && !is_aliased {
                self.pass_value(param, place)
            } else {
                let value = self.snapshot(place)?;
                self.pass_value(param, value)
            };
            arguments.push(argument);
        }
        if function.body.is_none() {
            return self.call_import(id, &arguments);
        }
        self.expand(id, &arguments)
    }

    #[inline]
    fn evaluate_arguments(&mut self, function: &Function, args: &[ExprId]) -> Result<Evaluated> {
        let params = &self.program[function.params];
        let nothing = self.hold(TypeId::VOID, &[]);
        let mut evaluated = Evaluated {
            places: smallvec![nothing; args.len()],
            early_values: SmallVec::new(),
        };
        for (index, timing) in self.argument_order(args, Some(function)) {
            let place = self.place(args[index])?;
            let place = self.with_length_of(self.program[params[index]].ty, place)?;
            let is_disturbed =
                || (0..args.len()).any(|other| other != index && self.may_disturb(args[other]));
            evaluated.places[index] = match timing {
                Timing::Copy
                    if self.copies_in(args[index]) && !is_identity(place) && is_disturbed() =>
                {
                    evaluated.early_values.push((index, self.snapshot(place)?));
                    place
                }
                Timing::Copy if self.is_local_array(place) && !is_disturbed() => place,
                Timing::Reference => place,
                _ if self.is_output(params[index]) => place,
                _ => self.snapshot(place)?,
            };
        }
        Ok(evaluated)
    }

    fn is_output(&self, param: VarId) -> bool {
        self.program[param].modifiers.contains(Modifiers::OUT)
    }

    /// Whether the argument is for an `inout` parameter.
    fn copies_in(&self, arg: ExprId) -> bool {
        matches!(
            self.program[arg].kind,
            ExprKind::Out {
                copies_in: true,
                ..
            }
        )
    }

    fn is_local_array(&self, place: Place) -> bool {
        matches!(place.owner(), Owner::Local(_)) && self.layouts.has_arrays(place.ty)
    }

    /// The type of the variable for `param`. An array without a length takes that of its argument.
    fn parameter_type(&self, param: VarId, argument: Place) -> TypeId {
        let declared = self.program[param].ty;
        if self.program.types.is_unsized(declared) {
            argument.ty
        } else {
            declared
        }
    }

    /// Checks a place that may have come through a parameter without a length against the array
    /// `ty`.
    pub(super) fn with_length_of(&mut self, ty: TypeId, place: Place) -> Result<Place> {
        let types = &self.program.types;
        match (types.get(place.ty), types.get(ty)) {
            (Type::Array(_, 0), Type::Array(_, 1..)) => Ok(Place { ty, ..place }),
            (Type::Array(element, have), Type::Array(wanted, want @ 1..))
                if element == wanted && have != want =>
            {
                self.fail(format!(
                    "this array has {have} elements, where {want} are needed"
                ))
            }
            _ => Ok(place),
        }
    }

    fn pass_object(&self, param: VarId, place: Place) -> Argument {
        if place.owner() == Owner::Frozen && self.program[param].is_written {
            return Argument::Copied {
                from: Some(place),
                to: None,
            };
        }
        Argument::Bound(place)
    }

    /// `is_aliased` says that another output of the call may reach the same variable.
    fn pass_reference(
        &self,
        param: VarId,
        place: Place,
        arg: ExprId,
        is_aliased: bool,
    ) -> Argument {
        let is_private =
            matches!(place.owner(), Owner::Local(_)) && !is_aliased && place.bits.is_none();
        if (is_private || is_identity(place)) && place.ty == self.parameter_type(param, place) {
            return Argument::Bound(place);
        }
        Argument::Copied {
            from: self.copies_in(arg).then_some(place),
            to: destination(place),
        }
    }

    /// For a place that does not change during the call.
    pub(super) fn pass_value(&self, param: VarId, place: Place) -> Argument {
        // An input is not computed, so `precise` asks nothing of it.
        let is_input = matches!(place.root, Root::Signature { .. });
        if self.program[param].is_written || !is_input && self.needs_storage(param) {
            Argument::Copied {
                from: Some(place),
                to: None,
            }
        } else {
            Argument::Bound(place)
        }
    }

    /// Lowers the body of a function here, and gives its result.
    pub(super) fn expand(&mut self, id: FunctionId, arguments: &[Argument]) -> Result<Place> {
        let program = self.program;
        let function = &program[id];
        let first_local = self.memory.locals;
        let mut copies_out: SmallVec<[(Place, Place); 1]> = SmallVec::new();
        for (&param, &argument) in program[function.params].iter().zip(arguments) {
            let place = match argument {
                Argument::Bound(place) => place,
                Argument::Copied { from, to } => {
                    let ty = from
                        .or(to)
                        .map_or(program[param].ty, |place| self.parameter_type(param, place));
                    let copy = self.allocate(ty)?.declared(program[param].modifiers);
                    if let Some(from) = from {
                        self.copy(from, copy)?;
                    }
                    if let Some(to) = to {
                        copies_out.push((copy, to));
                    }
                    copy
                }
            };
            self.bind(param, place.qualified(program[param].modifiers));
        }
        let result = self.inline_body(id, first_local)?;
        for (from, to) in copies_out {
            self.copy(from, to)?;
        }
        Ok(result.qualified(function.modifiers & Modifiers::COHERENCE))
    }

    #[inline]
    fn inline_body(&mut self, id: FunctionId, first_local: u32) -> Result<Place> {
        let function = &self.program[id];
        let span = self.b.span;
        let name = || format!("'{}'", self.names.text(function.name));
        self.inliner.enter(&mut self.b, id.index(), name)?;
        let frame = Frame {
            callee: Some(id),
            first_local,
            ..Frame::default()
        };
        let caller = std::mem::replace(&mut self.body.frame, frame);
        let outer_scope = self.b.scope;
        if self.options.describes_variables {
            self.note_call(function);
        }
        // The braces share the scope of the parameters.
        if let Some(body) = function.body
            && let StmtKind::Block(list) = self.program[body].kind
        {
            self.nested(self.program[body].span, |this| {
                this.statements(&this.program[list])
            })?;
            if self.options.marks_steps {
                self.mark_end(&self.program[body]);
            }
        }
        if self.b.is_reachable() {
            self.return_statement(None)?;
        }
        let frame = std::mem::replace(&mut self.body.frame, caller);
        self.b.span = span;
        let results = self.inliner.leave(&mut self.b);
        let own_scope = std::mem::replace(&mut self.b.scope, outer_scope);
        if self.options.describes_variables && self.inliner.depth() > 0 {
            self.note_return(function, own_scope);
        }
        if let Some(place) = frame.sole_result {
            return Ok(place);
        }
        self.spend_on_leaves(function.result)?;
        let leaves = self.or_undefined(results, function.result);
        Ok(self.hold(function.result, &leaves))
    }

    pub(super) fn return_statement(&mut self, value: Option<ExprId>) -> Result {
        let frame = &self.body.frame;
        let function = &self.program[frame.callee.expect("a return is inside a function")];
        let is_precise = function.modifiers.contains(Modifiers::PRECISE);
        let is_sole = frame.open_scopes == 0 && !frame.has_returned;
        let leaves = match value {
            Some(value) if is_precise => {
                let leaves = self.value_for(value, true)?;
                for &leaf in &leaves {
                    memory::mark_precise(&mut self.b, leaf);
                }
                leaves
            }
            Some(value) if is_sole => {
                self.body.frame.sole_result = Some(self.lasting_place(value)?);
                Values::new()
            }
            Some(value) => self.value(value)?,
            None => {
                self.spend_on_leaves(function.result)?;
                self.undefined(function.result)
            }
        };
        self.body.frame.has_returned = true;
        self.inliner.ret(&mut self.b, &leaves);
        Ok(())
    }

    /// A place that keeps the value of an expression after the callee has returned.
    fn lasting_place(&mut self, value: ExprId) -> Result<Place> {
        let place = self.place(value)?;
        match place.owner() {
            Owner::Local(local) if local >= self.body.frame.first_local => Ok(place.frozen()),
            Owner::Frozen => Ok(place),
            Owner::Local(_) | Owner::Static | Owner::Group => self.snapshot(place),
        }
    }
}
