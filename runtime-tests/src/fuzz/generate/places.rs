//! Variables, and the parts of things: fields, elements and swizzles.

use super::Generator;
use crate::fuzz::expression::{Binary, Expression, Op};
use crate::fuzz::program::VariableId;
use crate::fuzz::types::{Type, UINT};

impl Generator {
    /// A variable or a part of one, more often than not a `wanted` if there is such a thing.
    pub(super) fn readable(&mut self, wanted: &Type) -> Expression {
        let mut candidates = [&self.scope.variables[..], &self.statics, &self.constants].concat();
        candidates.extend(self.scope.variables.iter().rev().take(2).cycle().take(4));
        candidates.extend(self.random.choice(&self.scope.counters));
        if let Some(place) = self.try_part_of_type(&candidates, wanted)
            && (wanted.is_aggregate() || self.chance(70))
        {
            return place;
        }
        let variable = self.pick(&candidates);
        self.part(self.variable(variable), 0)
    }

    /// A variable or a part of one, to assign to.
    pub(super) fn assignable(&mut self, depth: u32) -> Expression {
        let variable = self.pick(&[&self.scope.variables[..], &self.statics].concat());
        if let Some(position) = self
            .scope
            .variables
            .iter()
            .position(|&other| other == variable)
        {
            self.scope.variables[position..].rotate_left(1);
        }
        self.whole_or_part(self.variable(variable), depth)
    }

    pub(super) fn whole_or_part(&mut self, mut place: Expression, depth: u32) -> Expression {
        while place.ty.is_aggregate() && self.chance(85) {
            place = self.step(place, depth);
        }
        if place.ty.is_aggregate() {
            place
        } else {
            self.part(place, depth)
        }
    }

    /// A scalar, vector or matrix in `place`, which can be assigned to if `place` can.
    pub(super) fn part(&mut self, mut place: Expression, depth: u32) -> Expression {
        while place.ty.is_aggregate() || !place.ty.is_scalar() && self.chance(30) {
            place = self.step(place, depth);
        }
        if place.ty.is_scalar() || self.chance(60) {
            return place;
        }
        let mut picked: Vec<_> = (0..place.ty.width()).collect();
        self.random.shuffle(&mut picked);
        picked.truncate(self.random.usize(1..=4));
        place.swizzle(picked)
    }

    /// A field or an element of `place`.
    pub(super) fn step(&mut self, place: Expression, depth: u32) -> Expression {
        if let Type::Struct(declared) = &place.ty {
            return field(self.random.usize(..declared.fields.len()), place);
        }
        let (_, len) = place.ty.elements().expect("only scalars have no parts");
        place.index(self.index(len, depth))
    }

    /// A `wanted` in one of `variables`.
    pub(super) fn try_part_of_type(
        &mut self,
        variables: &[VariableId],
        wanted: &Type,
    ) -> Option<Expression> {
        let fitting: Vec<_> = variables
            .iter()
            .filter(|&&id| holds(&self.program.variables[id].ty, wanted))
            .collect();
        let &variable = self.random.choice(fitting)?;
        let mut place = self.variable(variable);
        while place.ty != *wanted {
            let part = self.step(place.clone(), 0);
            if holds(&part.ty, wanted) {
                place = part;
            }
        }
        Some(place)
    }

    /// A `uint` below `len`.
    pub(super) fn index(&mut self, len: usize, depth: u32) -> Expression {
        if len == 1 || self.scope.focus.is_none() && self.chance(if depth == 0 { 65 } else { 40 }) {
            return Expression::uint(self.random.usize(..len));
        }
        let value = self.value(&UINT, depth.saturating_sub(1));
        match self.random.u32(..6) {
            0 => value.with(Binary::Min, len as i64 - 1),
            1..4 if len.is_power_of_two() => value.with(Binary::And, len as i64 - 1),
            _ => value.with(Binary::Remainder, len as i64),
        }
    }
}

/// The fields, elements or components of `place`, each as an access of its own.
pub fn pieces(place: Expression) -> Vec<Expression> {
    match (&place.op, &place.ty) {
        (Op::Raw, &Type::Vector(scalar, len)) => (0..len)
            .map(|component| {
                let address = place.args[1]
                    .clone()
                    .with(Binary::Add, (component * scalar.bytes()) as i64);
                Op::Raw.of(Type::Scalar(scalar), [place.args[0].clone(), address])
            })
            .collect(),
        (Op::Swizzle(picked), _) => picked
            .iter()
            .map(|&component| place.args[0].clone().swizzle(vec![component]))
            .collect(),
        (_, Type::Struct(declared)) => (0..declared.fields.len())
            .map(|number| field(number, place.clone()))
            .collect(),
        (_, ty) => match ty.elements() {
            Some((_, len)) => (0..len)
                .map(|index| place.clone().index(Expression::uint(index)))
                .collect(),
            None => vec![place],
        },
    }
}

fn field(number: usize, place: Expression) -> Expression {
    let Type::Struct(declared) = &place.ty else {
        unreachable!("only structs have fields")
    };
    Op::Field(number).of(declared.fields[number].clone(), [place])
}

/// Whether `ty` is a `wanted`, or has one among its fields and elements.
fn holds(ty: &Type, wanted: &Type) -> bool {
    match ty {
        _ if ty == wanted => true,
        Type::Struct(declared) => declared.fields.iter().any(|field| holds(field, wanted)),
        _ => ty
            .elements()
            .is_some_and(|(element, _)| holds(&element, wanted)),
    }
}
