//! Calls, expanded in place.
//!
//! HLSL copies arguments in and out. A parameter is bound straight to its argument wherever no code can
//! tell the difference: the place never changes, or it is a local that no other argument reaches.

use midend::ir::{Scope, Value, Values};
use smallvec::{SmallVec, smallvec};

use super::order::Timing;
use super::place::{Owner, Place, Root};
use super::unroll::CountedTest;
use super::{Lowering, Result};
use crate::hlsl::tree::{ExprId, ExprKind, FunctionId, Modifiers, VarId};
use crate::hlsl::types::{Type, TypeId};

/// The call being expanded.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub break_target: Option<Scope>,
    pub continue_target: Option<Scope>,
    /// Where `[unroll(n)]` ends the innermost loop, and whether its count allows another pass.
    pub count: Option<(CountedTest, Value)>,
    /// How many branches and loops are open within the callee.
    pub open_scopes: u32,
    /// The function, and the block whose exits are its returns.
    callee: Option<(FunctionId, Scope)>,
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

/// Streams, ray queries and mesh outputs are never copied.
fn is_identity(place: Place) -> bool {
    matches!(place.root, Root::Values { .. } | Root::Signature { .. })
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, id: FunctionId, args: &[ExprId]) -> Result<Place> {
        let program = self.program;
        let span = self.b.span;
        let function = &program[id];
        let params = &program[function.params];
        let writes = |index: usize| program[params[index]].modifiers.contains(Modifiers::OUT);
        let copies_in = |index: usize| {
            matches!(
                program[args[index]].kind,
                ExprKind::Out {
                    copies_in: true,
                    ..
                }
            )
        };
        let mut places: SmallVec<[Place; 6]> = smallvec![self.hold(TypeId::VOID, &[]); args.len()];
        // What `inout` arguments held at their turn, where another argument may change it.
        let mut early_values: SmallVec<[(usize, Place); 1]> = SmallVec::new();
        for (index, timing) in self.argument_order(args, Some(function)) {
            let place = self.place(args[index])?;
            let place = self.with_length_of(program[params[index]].ty, place)?;
            let is_disturbed =
                || (0..args.len()).any(|other| other != index && self.may_disturb(args[other]));
            places[index] = match timing {
                Timing::Copy if copies_in(index) && !is_identity(place) && is_disturbed() => {
                    early_values.push((index, self.snapshot(place)?));
                    place
                }
                Timing::Copy if self.is_local_array(place) && !is_disturbed() => place,
                Timing::Reference => place,
                _ if writes(index) => place,
                _ => self.snapshot(place)?,
            };
        }
        self.b.span = span;

        let mut arguments = Arguments::new();
        for (index, (&place, &param)) in places.iter().zip(params).enumerate() {
            let shared = (0..places.len()).any(|other| {
                other != index && writes(other) && places[other].owner() == place.owner()
            });
            arguments.push(if function.has_this && index == 0 {
                self.pass_object(param, place)
            } else if let Some(&(_, value)) =
                early_values.iter().find(|&&(early, _)| early == index)
            {
                Argument::Copied {
                    from: Some(value),
                    to: (place.owner() != Owner::Frozen).then_some(place),
                }
            } else if writes(index) {
                self.pass_reference(param, place, copies_in(index), shared)
            } else {
                let stays = place.owner() == Owner::Frozen || self.is_local_array(place) && !shared;
                let place = if stays { place } else { self.snapshot(place)? };
                self.pass_value(param, place)
            });
        }
        if function.body.is_none() {
            return self.call_import(id, &arguments);
        }
        self.expand(id, &arguments)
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

    /// Checks a place that may have come through a parameter without a length against the array `ty`.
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

    fn pass_reference(
        &self,
        param: VarId,
        place: Place,
        copies_in: bool,
        shared: bool,
    ) -> Argument {
        let is_private =
            matches!(place.owner(), Owner::Local(_)) && !shared && place.bits.is_none();
        if (is_private || is_identity(place)) && place.ty == self.parameter_type(param, place) {
            return Argument::Bound(place);
        }
        // A global resource may be passed, but not replaced.
        Argument::Copied {
            from: copies_in.then_some(place),
            to: (place.owner() != Owner::Frozen).then_some(place),
        }
    }

    /// For a place that does not change during the call.
    pub(super) fn pass_value(&self, param: VarId, place: Place) -> Argument {
        if self.needs_storage(param) {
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
        let span = self.b.span;
        let first_local = self.body.locals;
        let function = &program[id];
        let mut copies_out: SmallVec<[(Place, Place); 1]> = SmallVec::new();
        for (&param, &argument) in program[function.params].iter().zip(arguments) {
            let place = match argument {
                Argument::Bound(place) => place,
                Argument::Copied { from, to } => {
                    let ty = from
                        .or(to)
                        .map_or(program[param].ty, |place| self.parameter_type(param, place));
                    let copy = self.allocate(ty)?.declared(program[param].modifiers);
                    from.map(|from| self.copy(from, copy)).transpose()?;
                    copies_out.extend(to.map(|to| (copy, to)));
                    copy
                }
            };
            self.bind(param, place.qualified(program[param].modifiers));
        }

        let frame = Frame {
            callee: Some((id, self.b.begin_block())),
            first_local,
            ..Frame::default()
        };
        let caller = std::mem::replace(&mut self.body.frame, frame);
        function.body.map(|body| self.statement(body)).transpose()?;
        if self.b.is_reachable() {
            self.return_statement(None)?;
        }
        let frame = std::mem::replace(&mut self.body.frame, caller);
        self.b.span = span;
        let result = match frame.sole_result {
            Some(place) => {
                self.b.end();
                place
            }
            None => {
                self.spend_on_leaves(function.result)?;
                let leaves = self.end_with_value(function.result);
                self.hold(function.result, &leaves)
            }
        };
        copies_out
            .into_iter()
            .try_for_each(|(from, to)| self.copy(from, to))?;
        Ok(result.qualified(function.modifiers & Modifiers::GLOBALLY_COHERENT))
    }

    /// Copies with conversion.
    pub(super) fn copy(&mut self, from: Place, to: Place) -> Result {
        let leaves = self.load(from)?;
        let leaves = self.convert(leaves, from.ty, to.ty)?;
        self.store(to, &leaves)
    }

    pub(super) fn return_statement(&mut self, value: Option<ExprId>) -> Result {
        let Frame {
            callee,
            first_local,
            open_scopes,
            has_returned,
            ..
        } = self.body.frame;
        let (function, block) = callee.expect("a return is inside a function");
        let result = self.program[function].result;
        let precise = self.program[function]
            .modifiers
            .contains(Modifiers::PRECISE);
        let leaves = match value {
            Some(value) if open_scopes == 0 && !has_returned && !precise => {
                let place = self.place(value)?;
                let is_own = matches!(place.owner(), Owner::Local(local) if local >= first_local);
                let place = if is_own { place.frozen() } else { place };
                self.body.frame.sole_result = Some(if place.owner() == Owner::Frozen {
                    place
                } else {
                    self.snapshot(place)?
                });
                Values::new()
            }
            Some(value) if precise => {
                let leaves = self.value_for(value, true)?;
                for &leaf in &leaves {
                    self.mark_precise(leaf);
                }
                leaves
            }
            Some(value) => self.value(value)?,
            None => {
                self.spend_on_leaves(result)?;
                self.undefined(result)
            }
        };
        self.body.frame.has_returned = true;
        self.b.exit(block, &leaves);
        Ok(())
    }
}
