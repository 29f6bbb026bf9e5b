//! Where wgpu's backends put the entries of a pipeline layout.
//!
//! The rules are those of `create_pipeline_layout` in wgpu-hal's `dx12/device.rs`, and of
//! `create_bind_group_layout` in its `vulkan/device.rs`.

use std::collections::BTreeMap;

use midend::interface::ResourceClass::{self, CBuffer, Sampler, Srv, Uav};

use super::{Entries, Entry, Kind};
use crate::vulkan::{Binding, Bound, PipelineLayout, Register, Route};

/// The number of samplers in each of wgpu's two heaps. The one for comparisons follows the other.
pub const SAMPLER_HEAP_SIZE: u32 = 2048;
/// How many textures make an external one.
const PLANES: u32 = 3;

/// The next free register of each class. They run on across groups.
#[derive(Default)]
struct Counters {
    numbers: BTreeMap<ResourceClass, u32>,
    constants_space: u32,
}

impl Counters {
    fn take(&mut self, class: ResourceClass, count: u32) -> Register {
        let next = self.numbers.entry(class).or_default();
        let number = *next;
        *next = number.saturating_add(count);
        let space = if class == CBuffer {
            self.constants_space
        } else {
            0
        };
        Register {
            class,
            space,
            number,
        }
    }
}

impl Kind {
    fn class(self) -> ResourceClass {
        match self {
            Self::Uniform => CBuffer,
            Self::Storage | Self::StorageTexture => Uav,
            Self::Sampler => Sampler,
            Self::ReadOnlyStorage
            | Self::Texture
            | Self::AccelerationStructure
            | Self::ExternalTexture => Srv,
        }
    }
}

impl Entry {
    fn registers(&self) -> u32 {
        self.count.unwrap_or(1)
    }
}

impl Entries {
    /// The registers on Direct3D 12.
    pub fn registers(&self) -> PipelineLayout {
        let mut layout = PipelineLayout::default();
        let mut next = Counters::default();
        layout.is_wgpu = true;
        layout.push_constants = None;
        if self.has_immediates {
            layout.push_constants = Some(next.take(CBuffer, 1));
            next.constants_space = 1;
        }
        let entries = Vec::from_iter(self.list.iter().map(|(&at, entry)| (at, entry)));
        for group in entries.chunk_by(|(a, _), (b, _)| a.set == b.set) {
            add_group(&mut layout, group, &mut next);
        }
        layout.workgroup_count = next.take(CBuffer, 1);
        layout.draw_parameters = Some(layout.workgroup_count);
        layout
    }

    /// The binding of an entry on Vulkan, where those of a set count up from 0 without a gap.
    pub(super) fn vulkan_binding(&self, at: Binding) -> u32 {
        let earlier = self.list.range(Binding { binding: 0, ..at }..at);
        let width = |entry: &Entry| match entry.kind {
            Kind::ExternalTexture => PLANES + 1,
            _ => 1,
        };
        earlier.map(|(_, entry)| width(entry)).sum()
    }
}

fn add_group(layout: &mut PipelineLayout, entries: &[(Binding, &Entry)], next: &mut Counters) {
    let mut add = |at, entry: &Entry, register, route| {
        let bound = Bound {
            count: entry.count,
            ..Bound::chosen(register, route)
        };
        layout.insert(at, bound);
    };
    let mut samplers = Vec::new();
    let mut root_descriptors = Vec::new();
    let mut displaced = Vec::new();
    for &(at, entry) in entries {
        let count = entry.registers();
        let class = entry.kind.class();
        match (entry.kind, entry.has_dynamic_offset) {
            (Kind::Sampler, _) => samplers.push((at, entry)),
            (Kind::ExternalTexture, _) => {
                let planes = next.take(Srv, count.saturating_mul(PLANES));
                let parameters = next.take(CBuffer, count);
                add(at, entry, planes, Route::External { parameters });
            }
            (Kind::Uniform, true) => root_descriptors.push((at, entry)),
            (_, true) => displaced.push((at, entry, next.take(class, count))),
            (_, false) => add(at, entry, next.take(class, count), Route::Direct),
        }
    }
    if !samplers.is_empty() {
        let heap = next.take(Sampler, 0);
        let indices = next.take(Srv, 1);
        // A bind group lists every sampler of an array, though wgpu's own shaders count an array
        // as one.
        let mut element = 0;
        for (at, entry) in samplers {
            add(at, entry, heap, Route::Heap { indices, element });
            element = element.saturating_add(entry.registers());
        }
    }
    for (at, entry) in root_descriptors {
        let register = next.take(CBuffer, entry.registers());
        add(at, entry, register, Route::Unchecked);
    }
    if !displaced.is_empty() {
        let offsets = next.take(CBuffer, 1);
        let words = displaced.len() as u32;
        for ((at, entry, register), word) in displaced.into_iter().zip(0..) {
            let route = Route::Displaced {
                offsets,
                word,
                words,
            };
            add(at, entry, register, route);
        }
    }
}
