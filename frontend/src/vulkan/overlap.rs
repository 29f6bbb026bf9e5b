//! Registers that would overlap.
//!
//! In Vulkan an array takes one binding and variables may share one, but in Direct3D no two ranges
//! may overlap. Single resources keep their registers before arrays do; the rest change space.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::{Resource, ResourceId};

use super::{Register, Shader};

/// What is added to the space of a resource that would overlap another, as often as it takes.
const SPACE_STEP: u32 = 10_000;

/// The ranges so far by their first registers, each with its last number.
#[derive(Default)]
struct Taken(BTreeMap<Register, (u32, ResourceId)>);

impl Taken {
    /// A resource that has any register from `first` to the number `last`.
    fn rival(&self, first: Register, last: u32) -> Option<ResourceId> {
        let candidates = Register { number: 0, ..first }..=Register {
            number: last,
            ..first
        };
        let (_, &(end, rival)) = self.0.range(candidates).next_back()?;
        (end >= first.number).then_some(rival)
    }
}

impl Shader<'_> {
    pub(super) fn separate_registers(&mut self) {
        let resources = &mut self.module.interface.resources;
        let mut is_movable = Table::filled(resources.len(), false);
        for &id in &self.resources.movable {
            is_movable[id] = true;
        }
        let mut order: Vec<ResourceId> = resources.ids().collect();
        order.sort_by_key(|&id| {
            (
                is_movable[id],
                resources[id].count > 1,
                Reverse(resources[id].register),
            )
        });

        let mut taken = Taken::default();
        for id in order {
            let resource = &resources[id];
            let (Some(number), Some(space)) = (resource.register, resource.space) else {
                continue;
            };
            let mut first = Register {
                class: resource.ty.class,
                space,
                number,
            };
            let last = match resource.count {
                Resource::UNBOUNDED => u32::MAX,
                count => number.saturating_add(count - 1),
            };
            if is_movable[id]
                && let Some(rival) = taken.rival(first, last)
            {
                while taken.rival(first, last).is_some() {
                    first.space = first.space.wrapping_add(SPACE_STEP);
                }
                let message = format!(
                    "'{}' would overlap '{}', so it is bound at {first}; --bind chooses a register",
                    resource.name, resources[rival].name
                );
                self.diagnostics.push(Diagnostic::warning(
                    Warning::MovedBinding,
                    resource.span,
                    message,
                ));
                resources[id].space = Some(first.space);
            }
            taken.0.insert(first, (last, id));
        }
    }
}
