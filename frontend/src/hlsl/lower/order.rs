//! The order in which the arguments of a call are evaluated. It is DXC's, as shaders come to rely
//! on it.
//!
//! The object of a method is first. Then come the arguments that need a copy in memory, from left
//! to right, and then all others from right to left.

use smallvec::SmallVec;

use super::Lowering;
use crate::hlsl::symbol::sym;
use crate::hlsl::tree::{Expr, ExprId, ExprKind, Function, Modifiers, Storage, VarId};
use crate::hlsl::types::{Numeric, Shape, Type, TypeId};

/// When an argument is evaluated, and what its turn settles.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Its value, in the second round.
    Value,
    /// Its place and its value, in the first round.
    Copy,
    /// Only its place, which is read when the callee starts.
    Reference,
}

impl Lowering<'_> {
    /// The index of each argument, in the order of evaluation. A built-in has no `callee`.
    pub(super) fn argument_order(
        &self,
        args: &[ExprId],
        callee: Option<&Function>,
    ) -> SmallVec<[(usize, Timing); 8]> {
        let has_this = callee.is_some_and(|callee| callee.has_this);
        let mut order = SmallVec::new();
        let mut second_round = SmallVec::<[_; 8]>::new();
        let mut referenced = SmallVec::<[VarId; 4]>::new();
        for (index, &arg) in args.iter().enumerate() {
            let Expr { kind, ty, .. } = self.program[arg];
            let place = match kind {
                _ if has_this && index == 0 => {
                    order.push((index, Timing::Reference));
                    continue;
                }
                ExprKind::Out { place, .. } => place,
                _ if callee.is_some() && self.is_aggregate(ty) => arg,
                _ => {
                    second_round.push((index, Timing::Value));
                    continue;
                }
            };
            match self
                .own_variable(place)
                .filter(|var| !referenced.contains(var))
            {
                Some(var) if self.program[place].ty == ty => {
                    referenced.push(var);
                    second_round.push((index, Timing::Reference));
                }
                _ => order.push((index, Timing::Copy)),
            }
        }
        order.extend(second_round.into_iter().rev());
        order
    }

    pub(super) fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(
            self.program.types.get(ty),
            Type::Struct(_) | Type::Array(..)
        )
    }

    /// Whether an assignment of a `ty` evaluates its left side first. Only scalars and vectors
    /// start on the right.
    pub(super) fn is_assigned_from_left(&self, ty: TypeId) -> bool {
        !matches!(
            self.program.types.numeric(ty),
            Some(Numeric {
                shape: Shape::Scalar | Shape::Vector(_),
                ..
            })
        )
    }

    /// The variable that `place` is a plain part of, if no other name can reach it.
    fn own_variable(&self, mut place: ExprId) -> Option<VarId> {
        let program = self.program;
        let ty = program[place].ty;
        loop {
            place = match program[place].kind {
                // A conversion to the base makes a copy.
                ExprKind::Field(whole, 0)
                    if program.types.base_of(program[whole].ty) == Some(ty) =>
                {
                    return None;
                }
                ExprKind::Field(whole, _) => whole,
                ExprKind::Index(whole, _) => match program.types.get(program[whole].ty) {
                    Type::Array(..)
                    | Type::Numeric(Numeric {
                        shape: Shape::Vector(_),
                        ..
                    }) => whole,
                    _ => return None,
                },
                ExprKind::Var(id) => {
                    let var = &program[id];
                    let is_own = match var.storage {
                        Storage::Parameter if var.modifiers.contains(Modifiers::OUT) => {
                            var.name != sym::THIS
                        }
                        Storage::Parameter => !self.is_aggregate(var.ty),
                        storage => storage == Storage::Local,
                    };
                    return is_own.then_some(id);
                }
                _ => return None,
            }
        }
    }
}
