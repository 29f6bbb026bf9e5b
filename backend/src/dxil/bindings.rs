//! Which resources a module uses, and the registers that they get.

use std::collections::BTreeMap;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::interface::{
    Contents, Interface, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind,
    ResourceType, Stage,
};
use midend::ir::{Cfg, Module, Op, Type};
use midend::source::Span;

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
    /// In the order of a container's tables: constant buffers, samplers, read-only and then writable views.
    pub list: Vec<Binding>,
    positions: Table<ResourceId, u32>,
}

impl Bindings {
    pub fn new(module: &Module<Cfg>, options: &Options) -> Result<Self> {
        let resources = &module.interface.resources;
        let mut list = used(module);
        list.sort_by_key(|binding| {
            let Resource { ty, order, .. } = resources[binding.resource];
            let class = [2, 3, 0, 1][ty.class as usize];
            (
                class,
                ty.kind == ResourceKind::TBuffer,
                order,
                binding.resource,
            )
        });
        let mut positions = Table::filled(resources.len(), u32::MAX);
        let mut counts = [0; 4];
        for (binding, position) in list.iter_mut().zip(0..) {
            let resource = &resources[binding.resource];
            check_type(
                &module.interface,
                resource.ty,
                binding.has_counter,
                resource.span,
            )?;
            binding.id = counts[resource.ty.class as usize];
            counts[resource.ty.class as usize] += 1;
            positions[binding.resource] = position;
        }
        assign_registers(&mut list, &module.interface, options)?;
        Ok(Self { list, positions })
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
    let mut bindings: Table<ResourceId, Option<Binding>> =
        Table::filled(module.interface.resources.len(), None);
    for cfg in module.bodies() {
        for inst in cfg.all_insts() {
            let data = &cfg.dfg[inst];
            let has_counter = data.op == Op::UpdateCounter;
            let has_atomic64 = data.ty == Type::I64
                && matches!(data.op, Op::ResourceAtomic(_) | Op::ResourceCompareExchange);
            let source = match has_counter || has_atomic64 {
                true => cfg.dfg.view(cfg.dfg.args(inst)[0]).map(|handle| handle.0),
                false => Some(data.op),
            };
            if let Some(Op::Handle(resource)) = source {
                let space = Binding::UNASSIGNED;
                let first = Binding::UNASSIGNED;
                let last = u32::MAX;
                let fresh = Binding {
                    resource,
                    id: 0,
                    space,
                    first,
                    last,
                    has_counter,
                    has_atomic64,
                };
                let binding = bindings[resource].get_or_insert(fresh);
                binding.has_counter |= has_counter;
                binding.has_atomic64 |= has_atomic64;
            }
        }
    }
    bindings.into_values().flatten().collect()
}

/// Refuses what Direct3D cannot bind.
pub fn check_type(
    interface: &Interface,
    ty: ResourceType,
    has_counter: bool,
    span: Span,
) -> Result {
    match ty.contents {
        Contents::Texels {
            component, count, ..
        } => {
            let size = component.storage().bytes() * u32::from(count);
            ensure!(
                size <= 16,
                span,
                "a texel holds at most 16 bytes, not {size}"
            );
        }
        Contents::Elements { stride, .. } => {
            ensure!(
                stride <= 2048,
                span,
                "a structured buffer's element holds at most 2048 bytes, not {stride}"
            );
            let aligned = interface.native_16bit || stride % 4 == 0;
            ensure!(
                aligned,
                span,
                "a structured buffer's stride must be a multiple of 4 bytes, not {stride}"
            );
        }
        Contents::Constants { size, .. } if ty.kind == ResourceKind::CBuffer => {
            ensure!(
                size <= 65536,
                span,
                "a constant buffer holds at most 65536 bytes, not {size}"
            );
        }
        _ => {}
    }
    let may_be_ordered = matches!(interface.profile.stage, Stage::Pixel | Stage::Library);
    let ordered = ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED);
    ensure!(
        may_be_ordered || !ordered,
        span,
        "only pixel shaders can use rasterizer-ordered views"
    );
    let coherent = ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT);
    ensure!(
        !(coherent && has_counter),
        span,
        "a buffer whose counter is used cannot be 'globallycoherent'"
    );
    let writable_samples = ty.class == ResourceClass::Uav && ty.kind.is_multisampled();
    ensure!(
        interface.profile.model >= 7 || !writable_samples,
        span,
        "writable multisampled textures need shader model 6.7"
    );
    Ok(())
}

/// The ranges taken in one space of one class: by first register, each with its last and its owner.
type Ranges = BTreeMap<u32, (u32, ResourceId)>;

fn assign_registers(list: &mut [Binding], interface: &Interface, options: &Options) -> Result {
    let resources = &interface.resources;
    let mut spaces: BTreeMap<(ResourceClass, u32), Ranges> = BTreeMap::new();
    for binding in list.iter_mut() {
        let resource = &resources[binding.resource];
        binding.space = resource.space.unwrap_or(Binding::UNASSIGNED);
        let Some(first) = resource.register else {
            continue;
        };
        let Some(last) = last_register(resource, first) else {
            refuse!(
                resource.span,
                "'{}' runs past the last register",
                resource.name
            );
        };
        (binding.space, binding.first, binding.last) = (resource.space.unwrap_or(0), first, last);
        let ranges = spaces
            .entry((resource.ty.class, binding.space))
            .or_default();
        if let Some((&start, &(_, other))) = ranges
            .range(..=last)
            .next_back()
            .filter(|range| range.1.0 >= first)
        {
            let name = &resource.name;
            let other = &resources[other];
            let register = format!(
                "{}{}, space{}",
                resource.ty.class.letter(),
                start.max(first),
                binding.space
            );
            let error = Diagnostic::error(
                resource.span,
                format!("'{name}' overlaps '{}' at register {register}", other.name),
            );
            return Err(error.with_note(other.span, format!("'{}' is declared here", other.name)));
        }
        ranges.insert(first, (last, binding.resource));
    }

    if options.reserve_unused_registers {
        for (id, resource) in resources.iter() {
            if let Some(first) = resource.register {
                let last = last_register(resource, first).unwrap_or(u32::MAX);
                let ranges = spaces
                    .entry((resource.ty.class, resource.space.unwrap_or(0)))
                    .or_default();
                ranges
                    .entry(first)
                    .and_modify(|range| range.0 = range.0.max(last))
                    .or_insert((last, id));
            }
        }
    }

    let Some(automatic_space) = options
        .automatic_space
        .or((interface.profile.stage != Stage::Library).then_some(0))
    else {
        return Ok(());
    };
    for binding in list
        .iter_mut()
        .filter(|binding| resources[binding.resource].register.is_none())
    {
        let resource = &resources[binding.resource];
        binding.space = resource.space.unwrap_or(automatic_space);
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
        (binding.first, binding.last) = (first, last);
        // Growing the range before this one keeps the next search short.
        match ranges.range_mut(..first).next_back() {
            Some((_, before)) if before.0 + 1 == first => before.0 = last,
            _ => _ = ranges.insert(first, (last, binding.resource)),
        }
    }
    Ok(())
}

fn last_register(resource: &Resource, first: u32) -> Option<u32> {
    if resource.count == Resource::UNBOUNDED {
        Some(u32::MAX)
    } else {
        first.checked_add(resource.count.max(1) - 1)
    }
}

fn first_fit(ranges: &Ranges, resource: &Resource) -> Option<(u32, u32)> {
    let mut first = 0;
    for (&start, &(end, _)) in ranges {
        if last_register(resource, first)? < start {
            break;
        }
        first = first.max(end.checked_add(1)?);
    }
    Some((first, last_register(resource, first)?))
}
