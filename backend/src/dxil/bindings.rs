//! Which resources a module uses, and the registers that they get.

use std::collections::BTreeMap;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::{
    Interface, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, Stage,
};
use midend::ir::{Cfg, Module, Op, Operand, Type};

use super::Options;
use super::flags::Flags;
use crate::Result;

/// A resource that the code uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// Its declaration.
    pub resource: ResourceId,
    /// Its number among the bindings of its class.
    pub id: u32,
    /// Its register space, or [`Binding::UNASSIGNED`].
    pub space: u32,
    /// Its first register, or [`Binding::UNASSIGNED`].
    pub first: u32,
    /// Its last register; all bits set if it is unbounded.
    pub last: u32,
    /// Whether the code updates its counter.
    pub has_counter: bool,
    /// Whether the code runs 64-bit atomics on it.
    pub has_atomic64: bool,
}

impl Binding {
    /// The space or register of a resource that a library leaves for a linker to place.
    pub const UNASSIGNED: u32 = u32::MAX;
}

pub struct Bindings {
    /// In the order of a container's tables: constant buffers, samplers, read-only and then
    /// writable views.
    pub list: Vec<Binding>,
    positions: Table<ResourceId, u32>,
}

impl Bindings {
    /// The resources that the code of `module` uses, without registers so far.
    pub fn used_by(module: &Module<Cfg>) -> Self {
        let resources = &module.interface.resources;
        let mut list = used(module);
        list.sort_by_key(|binding| {
            let Resource { ty, order, .. } = resources[binding.resource];
            let rank = match ty.class {
                ResourceClass::CBuffer => 0,
                ResourceClass::Sampler => 1,
                ResourceClass::Srv => 2,
                ResourceClass::Uav => 3,
            };
            (
                rank,
                ty.kind == ResourceKind::TBuffer,
                order,
                binding.resource,
            )
        });
        let mut positions = Table::filled(resources.len(), u32::MAX);
        for (binding, position) in list.iter().zip(0..) {
            positions[binding.resource] = position;
        }
        let class = |binding: &Binding| resources[binding.resource].ty.class;
        for same_class in list.chunk_by_mut(|a, b| class(a) == class(b)) {
            for (binding, id) in same_class.iter_mut().zip(0..) {
                binding.id = id;
            }
        }
        Self { list, positions }
    }

    /// Gives each binding its declared registers, or else the first that are free.
    pub fn assign_registers(&mut self, interface: &Interface, options: &Options) -> Result {
        let mut spaces = Spaces::new();
        for binding in &mut self.list {
            take_declared(binding, interface, &mut spaces)?;
        }
        if options.reserve_unused_registers {
            reserve_declared(interface, &mut spaces);
        }
        let automatic_space = match options.automatic_space {
            Some(space) => space,
            None if interface.is_library() => return Ok(()),
            None => 0,
        };
        for binding in &mut self.list {
            let resource = &interface.resources[binding.resource];
            if resource.register.is_none() {
                binding.space = resource.space.unwrap_or(automatic_space);
                take_first_free(binding, resource, &mut spaces)?;
            }
        }
        Ok(())
    }

    /// The binding of a resource that the code uses.
    pub fn of(&self, resource: ResourceId) -> &Binding {
        &self.list[self.position(resource)]
    }

    /// The position in `list` of a resource that the code uses.
    pub fn position(&self, resource: ResourceId) -> usize {
        self.positions[resource] as usize
    }

    /// The flags that follow from the bindings alone.
    pub fn flags(&self, interface: &Interface, validator: u8) -> Flags {
        let resources = || {
            self.list
                .iter()
                .map(|binding| &interface.resources[binding.resource])
        };
        let uavs = || resources().filter(|resource| resource.ty.class == ResourceClass::Uav);
        // Before version 1.6, the validator counts an array as one slot.
        let slots: u64 = uavs()
            .map(|uav| {
                if validator < 6 {
                    1
                } else {
                    u64::from(uav.count)
                }
            })
            .sum();
        let unusual_stage = match interface.profile.stage {
            Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry => true,
            Stage::Compute | Stage::Pixel => false,
            _ => validator < 8,
        };
        let is_raw = |resource: &Resource| {
            matches!(
                resource.ty.kind,
                ResourceKind::RawBuffer | ResourceKind::StructuredBuffer
            )
        };
        let mut flags = Flags::empty();
        flags.set(Flags::MANY_UAVS, slots > 8);
        flags.set(Flags::UAVS_AT_EVERY_STAGE, slots > 0 && unusual_stage);
        flags.set(
            Flags::RASTERIZER_ORDERED,
            uavs().any(|uav| uav.ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED)),
        );
        flags.set(Flags::RAW_BUFFERS, resources().any(is_raw));
        flags
    }
}

fn used(module: &Module<Cfg>) -> Vec<Binding> {
    let mut bindings = Table::filled(module.interface.resources.len(), None::<Binding>);
    for cfg in module.bodies() {
        let dfg = &cfg.dfg;
        for inst in cfg.all_insts() {
            let data = &dfg[inst];
            let has_counter = data.op == Op::UpdateCounter;
            let has_atomic64 = data.ty == Type::I64
                && matches!(data.op, Op::ResourceAtomic(_) | Op::ResourceCompareExchange);
            let maker = if has_counter || has_atomic64 {
                dfg.inst_of(dfg.named(inst)[Operand::Resource])
            } else {
                Some(inst)
            };
            if let Some(maker) = maker
                && let Op::Handle(resource) = dfg[maker].op
            {
                let binding = bindings[resource].get_or_insert(Binding {
                    resource,
                    id: 0,
                    space: Binding::UNASSIGNED,
                    first: Binding::UNASSIGNED,
                    last: u32::MAX,
                    has_counter,
                    has_atomic64,
                });
                binding.has_counter |= has_counter;
                binding.has_atomic64 |= has_atomic64;
            }
        }
    }
    bindings.into_values().flatten().collect()
}

/// The rest of a range of registers that is taken.
struct Taken {
    last: u32,
    owner: ResourceId,
}

/// What is taken in one space of one class, by first register.
type Ranges = BTreeMap<u32, Taken>;
type Spaces = BTreeMap<(ResourceClass, u32), Ranges>;

fn take_declared(binding: &mut Binding, interface: &Interface, spaces: &mut Spaces) -> Result {
    let resource = &interface.resources[binding.resource];
    let name = &resource.name;
    let Some(first) = resource.register else {
        binding.space = resource.space.unwrap_or(Binding::UNASSIGNED);
        return Ok(());
    };
    let Some(last) = last_register(resource, first) else {
        refuse!(resource.span, "'{name}' runs past the last register");
    };
    let space = resource.space.unwrap_or(0);
    let ranges = spaces.entry((resource.ty.class, space)).or_default();
    if let Some((&start, taken)) = ranges.range(..=last).next_back()
        && taken.last >= first
    {
        let other = &interface.resources[taken.owner];
        let register = register_name(resource.ty.class, start.max(first), space);
        let message = format!("'{name}' overlaps '{}' at register {register}", other.name);
        let note = format!("'{}' is declared here", other.name);
        return Err(Diagnostic::error(resource.span, message).with_note(other.span, note));
    }
    ranges.insert(
        first,
        Taken {
            last,
            owner: binding.resource,
        },
    );
    binding.space = space;
    binding.first = first;
    binding.last = last;
    Ok(())
}

/// Takes the declared registers of every resource, used or not.
fn reserve_declared(interface: &Interface, spaces: &mut Spaces) {
    for (owner, resource) in interface.resources.iter() {
        let Some(first) = resource.register else {
            continue;
        };
        let last = last_register(resource, first).unwrap_or(u32::MAX);
        let ranges = spaces
            .entry((resource.ty.class, resource.space.unwrap_or(0)))
            .or_default();
        let taken = ranges.entry(first).or_insert(Taken { last, owner });
        taken.last = taken.last.max(last);
    }
}

fn take_first_free(binding: &mut Binding, resource: &Resource, spaces: &mut Spaces) -> Result {
    let ranges = spaces
        .entry((resource.ty.class, binding.space))
        .or_default();
    let Some((first, last)) = first_fit(ranges, resource) else {
        refuse!(
            resource.span,
            "register space {} has no room for '{}'; give it a space of its own",
            binding.space,
            resource.name
        );
    };
    binding.first = first;
    binding.last = last;
    // Growing the range before this one keeps the next search short.
    match ranges.range_mut(..first).next_back() {
        Some((_, before)) if before.last + 1 == first => before.last = last,
        _ => {
            _ = ranges.insert(
                first,
                Taken {
                    last,
                    owner: binding.resource,
                },
            )
        }
    }
    Ok(())
}

/// A register as HLSL writes it: `t3, space1`.
pub fn register_name(class: ResourceClass, register: u32, space: u32) -> String {
    format!("{}{register}, space{space}", class.letter())
}

fn last_register(resource: &Resource, first: u32) -> Option<u32> {
    if resource.count == Resource::UNBOUNDED {
        Some(u32::MAX)
    } else {
        first.checked_add(resource.count.max(1) - 1)
    }
}

/// The first and the last register of the lowest gap that holds `resource`.
fn first_fit(ranges: &Ranges, resource: &Resource) -> Option<(u32, u32)> {
    let mut first = 0;
    for (&start, taken) in ranges {
        if last_register(resource, first)? < start {
            break;
        }
        first = first.max(taken.last.checked_add(1)?);
    }
    Some((first, last_register(resource, first)?))
}
