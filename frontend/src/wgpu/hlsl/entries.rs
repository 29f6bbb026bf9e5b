//! Which entry of a layout each resource of an HLSL source belongs to.

use std::collections::{BTreeMap, BTreeSet};

use midend::entity::Table;
use midend::interface::{
    Descriptor, Resource, ResourceClass, ResourceId, ResourceKind, Supply, WgpuEntry,
};

use crate::vulkan::Binding;
use crate::wgpu::{Entries, Entry, Kind};

/// `MAX_BIND_GROUPS` in wgpu-hal.
const MAX_GROUPS: u32 = 8;

type Resources = Table<ResourceId, Resource>;

pub fn descriptor(resource: &Resource) -> &Descriptor {
    let descriptor = resource.descriptor.as_deref();
    descriptor.expect("every resource was described for wgpu")
}

pub fn holds_immediates(resource: &Resource) -> bool {
    descriptor(resource).supply == Supply::PushConstants
}

/// The targets spell the path to a resource in an array of structs as `a[0].b` and as `a.0.b`.
pub fn name_of(resource: &Resource) -> String {
    resource.name.replace('[', ".").replace(']', "")
}

/// The kind of entry that a resource needs, or why wgpu has none.
fn kind_of(resource: &Resource) -> Result<Kind, String> {
    use ResourceKind::*;
    let lacks = |what| Err(format!("'{}' is {what}, which wgpu lacks", resource.name));
    let is_writable = resource.ty.class == ResourceClass::Uav;
    let descriptor = descriptor(resource);
    match descriptor.supply {
        Supply::Attachment(_) => return lacks("a subpass input"),
        Supply::ShaderRecord => return lacks("a shader record"),
        _ if descriptor.is_combined => return lacks("a combined texture and sampler"),
        Supply::Set | Supply::Globals | Supply::PushConstants => {}
    }
    Ok(match resource.ty.kind {
        CBuffer => Kind::Uniform,
        Sampler => Kind::Sampler,
        AccelerationStructure => Kind::AccelerationStructure,
        RawBuffer | StructuredBuffer if is_writable => Kind::Storage,
        RawBuffer | StructuredBuffer => Kind::ReadOnlyStorage,
        Texture1D | Texture2D | Texture2DArray | Texture3D if is_writable => Kind::StorageTexture,
        Texture2DMS if is_writable => return lacks("a writable multisampled texture"),
        Texture1D | Texture2D | Texture2DArray | Texture3D | Texture2DMS | TextureCube
        | TextureCubeArray => Kind::Texture,
        Texture1DArray => return lacks("an array texture of one dimension"),
        Texture2DMSArray => return lacks("a multisampled array texture"),
        TypedBuffer => return lacks("a typed buffer"),
        TBuffer => return lacks("a texture buffer"),
        FeedbackTexture2D | FeedbackTexture2DArray => return lacks("a feedback texture"),
    })
}

fn group_of(resource: &Resource) -> u32 {
    let descriptor = descriptor(resource);
    let chosen = match descriptor.binding {
        Some(_) => descriptor.set,
        None => resource.space,
    };
    chosen.unwrap_or(0)
}

/// The binding that the source gives each resource. Immediates have none.
///
/// An attribute always holds. Registers hold unless two numbers in their group are equal, as those
/// of `t0` and `s0` are. What is left takes the free bindings in order of declaration.
pub fn number(resources: &Resources) -> Table<ResourceId, Option<Binding>> {
    let mut groups = BTreeMap::<u32, Vec<(ResourceId, &Resource)>>::new();
    for (id, resource) in resources.iter() {
        if !holds_immediates(resource) {
            let members = groups.entry(group_of(resource)).or_default();
            members.push((id, resource));
        }
    }
    let by_attribute = |resource: &Resource| descriptor(resource).binding;
    let by_either = |resource: &Resource| {
        // The targets differ on the registers of the resources in a struct.
        let is_alone = descriptor(resource).place_in_struct.is_none();
        by_attribute(resource).or(resource.register.filter(|_| is_alone))
    };
    let mut bindings = Table::filled(resources.len(), None);
    for (set, members) in groups {
        let mut seen = BTreeSet::new();
        let mut numbers = members.iter().filter_map(|(_, member)| by_either(member));
        let registers_hold = numbers.all(|number| seen.insert(number));
        let fixed = |resource: &Resource| match registers_hold {
            true => by_either(resource),
            false => by_attribute(resource),
        };
        let taken = BTreeSet::from_iter(members.iter().filter_map(|(_, member)| fixed(member)));
        let mut free = (0..).filter(|number| !taken.contains(number));
        for (id, resource) in members {
            let binding = fixed(resource).or_else(|| free.next());
            bindings[id] = binding.map(|binding| Binding { set, binding });
        }
    }
    bindings
}

/// The entry that a resource asks for at the binding `at`.
fn wanted_entry(resource: &Resource, at: Binding) -> Result<Entry, String> {
    let name = &resource.name;
    let kind = kind_of(resource)?;
    if at.set >= MAX_GROUPS {
        return Err(format!(
            "'{name}' is in space {}, but wgpu has at most {MAX_GROUPS} bind groups",
            at.set
        ));
    }
    match resource.count {
        1 => Ok(Entry::new(kind, None)),
        Resource::UNBOUNDED => Err(format!(
            "wgpu needs the length of '{name}'; declare one, or list {at}={kind}[LENGTH] in \
             --wgpu-layout"
        )),
        count => Ok(Entry::new(kind, Some(count))),
    }
}

/// The layout with an entry for each resource that can have one.
pub fn derive(resources: &Resources, bindings: &Table<ResourceId, Option<Binding>>) -> Entries {
    let mut entries = Entries::default();
    for (id, resource) in resources.iter() {
        let Some(at) = bindings[id] else {
            entries.has_immediates = true;
            continue;
        };
        if let Ok(entry) = wanted_entry(resource, at) {
            entries.list.entry(at).or_insert(entry);
        }
    }
    entries
}

/// The entry that has the resource's name, or else the one at its `own` binding.
pub fn find(entries: &Entries, resource: &Resource, own: Binding) -> Result<WgpuEntry, String> {
    let name = name_of(resource);
    let kind = kind_of(resource)?;
    let mut all = entries.list.iter();
    let named = all.find(|(_, entry)| entry.name.as_ref() == Some(&name));
    let unnamed = entries.list.get_key_value(&own);
    let Some((at, entry)) = named.or(unnamed.filter(|(_, entry)| entry.name.is_none())) else {
        wanted_entry(resource, own)?;
        return Err(format!(
            "the wgpu layout has no entry for '{name}', such as {own}={kind}"
        ));
    };
    if entry.kind != kind {
        return Err(format!(
            "'{name}' needs the entry {at}={kind}, but the wgpu layout has {at}={}",
            entry.kind
        ));
    }
    let room = entry.count.unwrap_or(1);
    if resource.count != Resource::UNBOUNDED && resource.count > room {
        return Err(format!(
            "'{name}' has {} elements, but entry {at} of the wgpu layout has {room}",
            resource.count
        ));
    }
    Ok(WgpuEntry {
        group: at.set,
        binding: at.binding,
        count: entry.count,
        is_chosen: descriptor(resource).binding.is_some(),
        has_dynamic_offset: entry.has_dynamic_offset,
    })
}
