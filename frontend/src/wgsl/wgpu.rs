//! The pipeline layout that `--wgpu-layout auto` derives from a module.

use naga::{AddressSpace, ArraySize, ImageClass, Module, StorageAccess, TypeInner};

use crate::vulkan::Binding;
use crate::wgpu::{Entries, Entry, Kind};

/// An entry for each variable, used or not. Of two with one binding, the first decides.
pub fn entries(module: &Module) -> Entries {
    let mut entries = Entries::default();
    for (_, variable) in module.global_variables.iter() {
        entries.has_immediates |= variable.space == AddressSpace::Immediate;
        let Some(at) = &variable.binding else {
            continue;
        };
        let (ty, count) = match module.types[variable.ty].inner {
            TypeInner::BindingArray {
                base,
                size: ArraySize::Constant(count),
            } => (base, Some(count.get())),
            // Only the application knows its length, so using it is an error.
            TypeInner::BindingArray { .. } => continue,
            _ => (variable.ty, None),
        };
        let binding = Binding {
            set: at.group,
            binding: at.binding,
        };
        let kind = kind_of(variable.space, &module.types[ty].inner);
        entries
            .list
            .entry(binding)
            .or_insert(Entry::new(kind, count));
    }
    entries
}

fn kind_of(space: AddressSpace, ty: &TypeInner) -> Kind {
    match (space, ty) {
        (AddressSpace::Storage { access }, _) if access.contains(StorageAccess::STORE) => {
            Kind::Storage
        }
        (AddressSpace::Storage { .. }, _) => Kind::ReadOnlyStorage,
        (_, TypeInner::Image { class, .. }) => match class {
            ImageClass::Storage { .. } => Kind::StorageTexture,
            ImageClass::External => Kind::ExternalTexture,
            ImageClass::Sampled { .. } | ImageClass::Depth { .. } => Kind::Texture,
        },
        (_, TypeInner::Sampler { .. }) => Kind::Sampler,
        (_, TypeInner::AccelerationStructure { .. }) => Kind::AccelerationStructure,
        _ => Kind::Uniform,
    }
}
