//! Binds the resources of a module that came from HLSL, as a pipeline layout of wgpu supplies them.
//!
//! A resource that the layout cannot supply is an error only if the code uses it, which the `wgpu`
//! pass finds out.

mod direct3d;
mod entries;

use midend::entity::Table;
use midend::interface::{
    Interface, ResourceId, ResourceUses, Stage, WgpuEntry, WgpuInterface, WgpuResource, WgpuRoute,
};

use midend::source::Span;

use self::direct3d::Placer;
use super::{Entries, WgpuLayout};
use crate::error::{Result, error};
use crate::vulkan::Binding;

/// `interface` has every resource of the source in order of declaration, each with its descriptor.
pub fn bind(interface: &mut Interface, layout: &WgpuLayout, is_for_vulkan: bool) -> Result {
    let bindings = entries::number(&interface.resources);
    let entries = match layout {
        WgpuLayout::Derived => &entries::derive(&interface.resources, &bindings),
        WgpuLayout::Listed(entries) => entries,
    };
    let mut wgpu = WgpuInterface {
        resources: match_up(interface, entries, &bindings),
        draw_offsets: None,
    };
    if is_for_vulkan {
        place_in_vulkan(interface, entries, &wgpu);
    } else {
        place_in_direct3d(interface, entries, &mut wgpu)?;
    }
    // wgpu makes its own.
    interface.root_signature = None;
    interface.wgpu = Some(Box::new(wgpu));
    Ok(())
}

/// Refuses a stage for which wgpu takes no compiled code.
pub fn check_stage(stage: Stage) -> Result {
    use Stage::*;
    if matches!(stage, Vertex | Pixel | Compute | Amplification | Mesh) {
        return Ok(());
    }
    let message = format!("--wgpu-layout is not for {stage} shaders, as wgpu cannot run them");
    error(Span::NONE, message)
}

fn match_up(
    interface: &Interface,
    entries: &Entries,
    bindings: &Table<ResourceId, Option<Binding>>,
) -> Table<ResourceId, WgpuResource> {
    let matched = interface.resources.iter().map(|(id, resource)| {
        let name = entries::name_of(resource);
        let (entry, route) = match bindings[id].map(|own| entries::find(entries, resource, own)) {
            Some(Ok(entry)) => (Some(entry), WgpuRoute::Direct),
            Some(Err(reason)) => (None, WgpuRoute::Refused(reason)),
            None if entries.has_immediates => (None, WgpuRoute::Immediates),
            None => {
                let reason = format!("'{name}' needs 'immediates' in the wgpu layout");
                (None, WgpuRoute::Refused(reason))
            }
        };
        WgpuResource {
            name,
            ty: resource.ty,
            entry,
            route,
            uses: ResourceUses::empty(),
        }
    });
    matched.collect()
}

fn binding_of(entry: WgpuEntry) -> Binding {
    Binding {
        set: entry.group,
        binding: entry.binding,
    }
}

fn place_in_vulkan(interface: &mut Interface, entries: &Entries, wgpu: &WgpuInterface) {
    for (id, resource) in wgpu.resources.iter() {
        let descriptor = interface.resources[id].descriptor.as_mut();
        let descriptor = descriptor.expect("the module was lowered for Vulkan");
        // Each has an entry of its own, so the resources of a struct need not be neighbours.
        descriptor.place_in_struct = None;
        if let Some(entry) = resource.entry {
            descriptor.set = Some(entry.group);
            descriptor.binding = Some(entries.vulkan_binding(binding_of(entry)));
        }
    }
}

fn place_in_direct3d(
    interface: &mut Interface,
    entries: &Entries,
    wgpu: &mut WgpuInterface,
) -> Result {
    if interface.profile.stage == Stage::Vertex {
        direct3d::name_attributes(&mut interface.entries[0])?;
    }
    let mut placer = Placer::new(interface, entries.registers());
    for id in wgpu.resources.ids() {
        let resource = &mut wgpu.resources[id];
        if let Some(entry) = resource.entry {
            resource.route = placer.place(id, binding_of(entry));
        } else if resource.route == WgpuRoute::Immediates {
            placer.place_immediates(id);
        }
    }
    wgpu.draw_offsets = Some(placer.draw_offsets());
    Ok(())
}
