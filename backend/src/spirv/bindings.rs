//! The set and the binding of each resource, chosen as DXC chooses them.
//!
//! Attributes come first, then registers, and the rest take the lowest free bindings in order of
//! declaration. An unused resource takes its binding all the same. Two that ask for one binding
//! both get it, as engines alias descriptors on purpose.

use std::ops::Range;

use midend::entity::Table;
use midend::interface::{
    Descriptor, Interface, Resource, ResourceClass, ResourceFlags, ResourceId, Supply,
};
use rustc_hash::FxHashMap;

use super::survey::{Source, Survey};
use super::{Heaps, Options, Slot};
use crate::Result;

/// A variable of the module that the application must bind.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// What it stands for.
    pub bound: Bound,
    /// Its name in the module.
    pub name: String,
    /// Where it is.
    pub slot: Slot,
    /// The number of descriptors: 1 outside arrays, or [`Resource::UNBOUNDED`].
    pub count: u32,
}

/// What a [`Binding`] stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Bound {
    Resource(ResourceId),
    Counter(ResourceId),
    ResourceHeap,
    SamplerHeap,
    CounterHeap,
}

pub struct Bindings {
    /// Push constants and shader records have none.
    resources: Table<ResourceId, Option<Slot>>,
    counters: FxHashMap<ResourceId, Slot>,
    heaps: Heaps,
    /// Whether each element of an array has a binding of its own.
    pub spreads_arrays: bool,
}

pub fn descriptor(resource: &Resource) -> &Descriptor {
    let descriptor = resource.descriptor.as_deref();
    descriptor.expect("the module was lowered for Vulkan")
}

/// A resource or its counter, which wants `width` consecutive bindings.
struct Request<'a> {
    id: ResourceId,
    resource: &'a Resource,
    is_counter: bool,
    width: u32,
}

/// The bindings that are taken in each set.
#[derive(Default)]
struct Taken(FxHashMap<u32, Vec<Range<u32>>>);

impl Taken {
    fn take(&mut self, slot: Slot, width: u32) -> Slot {
        let ranges = self.0.entry(slot.set).or_default();
        let mut new = slot.binding..slot.binding.saturating_add(width);
        // Ranges stay sorted, and those that touch become one.
        let first = ranges.partition_point(|range| range.end < new.start);
        let last = ranges.partition_point(|range| range.start <= new.end);
        for range in &ranges[first..last] {
            new = new.start.min(range.start)..new.end.max(range.end);
        }
        ranges.splice(first..last, [new]);
        slot
    }

    /// Takes the first `width` free bindings in a row, from `binding` on.
    fn take_free(&mut self, set: u32, mut binding: u32, width: u32) -> Slot {
        for range in self.0.get(&set).into_iter().flatten() {
            if range.start < binding.saturating_add(width) {
                binding = binding.max(range.end);
            }
        }
        self.take(Slot { set, binding }, width)
    }
}

impl Options {
    fn shift(&self, class: ResourceClass, set: u32) -> u32 {
        let mut shifts = self
            .shifts
            .iter()
            .rev()
            .filter(|shift| shift.class == class);
        let own = shifts.clone().find(|shift| shift.space == Some(set));
        let found = own.or_else(|| shifts.find(|shift| shift.space.is_none()));
        found.map_or(0, |shift| shift.by)
    }

    fn set_of(&self, resource: &Resource) -> u32 {
        let descriptor = descriptor(resource);
        let chosen = match descriptor.binding {
            Some(_) => descriptor.set,
            None => resource.space,
        };
        chosen.unwrap_or(self.default_set)
    }

    /// The slot that an attribute or a register asks for.
    fn chosen_slot(&self, request: &Request) -> Result<Option<Slot>> {
        let resource = request.resource;
        let descriptor = descriptor(resource);
        let set = self.set_of(resource);
        let binding = match (descriptor.binding, resource.register) {
            _ if request.is_counter => descriptor.counter_binding,
            (Some(binding), _) => Some(binding),
            (None, Some(register)) => {
                let class = if descriptor.is_combined {
                    ResourceClass::Srv
                } else {
                    resource.ty.class
                };
                let Some(binding) = register.checked_add(self.shift(class, set)) else {
                    refuse!(
                        resource.span,
                        "once shifted, this register is past the last binding"
                    );
                };
                Some(binding)
            }
            (None, None) => None,
        };
        Ok(binding.map(|binding| Slot { set, binding }))
    }

    fn automatic_slot(&self, request: &Request, taken: &mut Taken) -> Slot {
        let resource = request.resource;
        let globals = self
            .globals
            .filter(|_| descriptor(resource).supply == Supply::Globals);
        let set = globals.map_or(self.set_of(resource), |slot| slot.set);
        let shift = if self.shifts_automatic_bindings {
            self.shift(resource.ty.class, set)
        } else {
            0
        };
        match globals {
            Some(slot) => Slot {
                set,
                binding: slot.binding.saturating_add(shift),
            },
            None => taken.take_free(set, shift, request.width),
        }
    }

    /// The slot that `-fvk-bind-register` or `-fvk-bind-globals` gives.
    fn listed_slot(&self, request: &Request) -> Result<Slot> {
        let resource = request.resource;
        let name = &resource.name;
        ensure!(
            !request.is_counter,
            resource.span,
            "-fvk-bind-register cannot bind the counter of '{name}'"
        );
        if descriptor(resource).supply == Supply::Globals {
            let Some(slot) = self.globals else {
                refuse!(
                    resource.span,
                    "with -fvk-bind-register, $Globals needs -fvk-bind-globals"
                );
            };
            return Ok(slot);
        }
        let Some(register) = resource.register else {
            refuse!(
                resource.span,
                "with -fvk-bind-register, '{name}' needs a register"
            );
        };
        let class = resource.ty.class;
        let space = resource.space.unwrap_or(self.default_set);
        let mut listed = self.registers.iter().rev();
        let found =
            listed.find(|row| (row.class, row.register, row.space) == (class, register, space));
        let Some(row) = found else {
            let letter = class.letter();
            refuse!(
                resource.span,
                "no -fvk-bind-register names {letter}{register} in space {space}"
            );
        };
        Ok(row.slot)
    }
}

/// In the order in which free bindings are handed out. A struct's first resource asks for them all.
fn requests<'a>(
    interface: &'a Interface,
    survey: &Survey,
    spreads_arrays: bool,
) -> Vec<Request<'a>> {
    let mut sorted: Vec<_> = interface.resources.iter().collect();
    sorted.sort_by_key(|(_, resource)| resource.order);
    let mut requests: Vec<Request> = Vec::with_capacity(sorted.len());
    let mut leader = 0;
    let request = |id, is_counter| {
        let resource: &Resource = &interface.resources[id];
        let is_spread = spreads_arrays && resource.count != Resource::UNBOUNDED;
        let width = if is_spread { resource.count } else { 1 };
        Request {
            id,
            resource,
            is_counter,
            width,
        }
    };
    let has_fixed_counter = |id| {
        let resource: &Resource = &interface.resources[id];
        resource
            .ty
            .flags
            .intersects(ResourceFlags::APPEND | ResourceFlags::CONSUME)
    };
    for (id, resource) in sorted {
        let descriptor = descriptor(resource);
        match (descriptor.supply, descriptor.place_in_struct) {
            (Supply::PushConstants | Supply::ShaderRecord, _) => continue,
            (_, Some(1..)) => requests[leader].width += 1,
            _ => {
                leader = requests.len();
                requests.push(request(id, false));
            }
        }
        if has_fixed_counter(id) {
            requests.push(request(id, true));
        }
    }
    for &source in &survey.counted {
        if let Source::Resource(id) = source
            && !has_fixed_counter(id)
        {
            requests.push(request(id, true));
        }
    }
    requests
}

impl Bindings {
    pub fn assign(interface: &Interface, survey: &Survey, options: &Options) -> Result<Self> {
        // DXC splits a struct of resources by the pass that splits arrays, and so splits those too.
        let mut resources = interface.resources.values();
        let has_structs = resources.any(|resource| descriptor(resource).place_in_struct.is_some());
        let mut bindings = Self {
            resources: Table::filled(interface.resources.len(), None),
            counters: FxHashMap::default(),
            heaps: options.heaps,
            spreads_arrays: options.flattens_resource_arrays || has_structs,
        };
        let mut taken = Taken::default();
        let Heaps {
            resources,
            samplers,
            counters,
        } = options.heaps;
        for slot in [resources, samplers, counters].into_iter().flatten() {
            taken.take(slot, 1);
        }

        let mut automatic = Vec::new();
        for request in requests(interface, survey, bindings.spreads_arrays) {
            let chosen = if options.registers.is_empty() {
                options.chosen_slot(&request)?
            } else {
                Some(options.listed_slot(&request)?)
            };
            match chosen {
                Some(slot) => bindings.grant(&request, taken.take(slot, request.width)),
                None => automatic.push(request),
            }
        }
        for request in automatic {
            bindings.grant(&request, options.automatic_slot(&request, &mut taken));
        }
        bindings.spread_structs(interface);
        bindings.place_heaps(interface, survey, &mut taken);
        Ok(bindings)
    }

    fn grant(&mut self, request: &Request, slot: Slot) {
        if request.is_counter {
            self.counters.insert(request.id, slot);
        } else {
            self.resources[request.id] = Some(slot);
        }
    }

    /// The resources of a struct are neighbours in the table, and get neighbouring bindings.
    fn spread_structs(&mut self, interface: &Interface) {
        let mut previous = None;
        for (id, resource) in interface.resources.iter() {
            if let Some(1..) = descriptor(resource).place_in_struct {
                self.resources[id] = previous.map(|slot: Slot| Slot {
                    binding: slot.binding.saturating_add(1),
                    ..slot
                });
            }
            previous = self.resources[id];
        }
    }

    fn place_heaps(&mut self, interface: &Interface, survey: &Survey, taken: &mut Taken) {
        let is_heap = |source: &Source| matches!(source, Source::Heap(_));
        let is_sampler = |source: &Source| source.ty(interface).class == ResourceClass::Sampler;
        let mut from_heaps = survey.sources.keys().filter(|source| is_heap(source));
        let heaps = [
            (
                &mut self.heaps.resources,
                !from_heaps.clone().all(is_sampler),
            ),
            (&mut self.heaps.samplers, from_heaps.any(is_sampler)),
            (&mut self.heaps.counters, survey.counted.iter().any(is_heap)),
        ];
        for (slot, is_used) in heaps {
            if is_used && slot.is_none() {
                *slot = Some(taken.take_free(0, 0, 1));
            }
        }
    }

    /// Push constants and shader records have none.
    pub fn slot(&self, bound: Bound) -> Option<Slot> {
        match bound {
            Bound::Resource(id) => self.resources[id],
            Bound::Counter(id) => self.counters.get(&id).copied(),
            Bound::ResourceHeap => self.heaps.resources,
            Bound::SamplerHeap => self.heaps.samplers,
            Bound::CounterHeap => self.heaps.counters,
        }
    }
}
