//! The registers that wgpu's Direct3D 12 backend derives from a pipeline layout.
//!
//! The rule is that of `create_pipeline_layout` in wgpu-hal's `dx12/device.rs`.

use std::collections::BTreeMap;

use midend::interface::ResourceClass::{self, CBuffer, Sampler, Srv, Uav};

use super::registers::{Binding, Bound, LayoutError, PipelineLayout, Register, Route};

/// The number of samplers in each of wgpu's two heaps. The one for comparisons follows the other.
pub(super) const SAMPLER_HEAP_SIZE: u32 = 2048;
/// How many textures make an external one.
const PLANES: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A view in the group's descriptor table.
    Plain(ResourceClass),
    /// A buffer with a dynamic offset.
    Dynamic(ResourceClass),
    ExternalTexture,
}

const KINDS: [(&str, Kind); 11] = [
    ("uniform", Kind::Plain(CBuffer)),
    ("storage", Kind::Plain(Uav)),
    ("read-only-storage", Kind::Plain(Srv)),
    ("dynamic-uniform", Kind::Dynamic(CBuffer)),
    ("dynamic-storage", Kind::Dynamic(Uav)),
    ("dynamic-read-only-storage", Kind::Dynamic(Srv)),
    ("texture", Kind::Plain(Srv)),
    ("storage-texture", Kind::Plain(Uav)),
    ("sampler", Kind::Plain(Sampler)),
    ("acceleration-structure", Kind::Plain(Srv)),
    ("external-texture", Kind::ExternalTexture),
];

#[derive(Clone, Copy)]
struct Entry {
    binding: Binding,
    kind: Kind,
    count: Option<u32>,
}

impl Entry {
    fn parse(text: &str) -> Result<Self, LayoutError> {
        let malformed = || {
            LayoutError(format!(
                "expected 'immediates' or an entry such as 0.1=texture[4], not '{text}'"
            ))
        };
        let (binding, rest) = Binding::split_entry(text).ok_or_else(malformed)?;
        let (name, count) = match rest.split_once('[') {
            Some((name, count)) => match count.strip_suffix(']').map(str::parse) {
                Some(Ok(count @ 1..)) => (name.trim(), Some(count)),
                _ => return Err(malformed()),
            },
            None => (rest.trim(), None),
        };
        let Some(&(_, kind)) = KINDS.iter().find(|(known, _)| *known == name) else {
            let names = KINDS.map(|(known, _)| known).join(", ");
            return Err(LayoutError(format!("'{name}' is none of {names}")));
        };
        Ok(Self {
            binding,
            kind,
            count,
        })
    }

    fn registers(&self) -> u32 {
        self.count.unwrap_or(1)
    }
}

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

impl PipelineLayout {
    /// wgpu's layout for a list such as `immediates, 0.0=uniform, 0.1=texture[4], 1.0=sampler`.
    ///
    /// The list must hold every entry of every bind group layout, since unused ones take registers.
    pub fn wgpu(description: &str) -> Result<Self, LayoutError> {
        let mut has_immediates = false;
        let mut entries = BTreeMap::new();
        for item in description.split(',').map(str::trim) {
            match item {
                "" | "none" => {}
                "immediates" => has_immediates = true,
                _ => {
                    let entry = Entry::parse(item)?;
                    if entries.insert(entry.binding, entry).is_some() {
                        return Err(LayoutError(format!(
                            "binding {} is listed twice",
                            entry.binding
                        )));
                    }
                }
            }
        }

        let mut layout = Self::default();
        let mut next = Counters::default();
        layout.is_wgpu = true;
        layout.push_constants = None;
        if has_immediates {
            layout.push_constants = Some(next.take(CBuffer, 1));
            next.constants_space = 1;
        }
        let entries: Vec<Entry> = entries.into_values().collect();
        for group in entries.chunk_by(|a, b| a.binding.set == b.binding.set) {
            layout.add_group(group, &mut next);
        }
        layout.workgroup_count = next.take(CBuffer, 1);
        layout.draw_parameters = Some(layout.workgroup_count);
        Ok(layout)
    }

    fn add_entry(&mut self, entry: &Entry, register: Register, route: Route) {
        self.insert(
            entry.binding,
            Bound {
                count: entry.count,
                ..Bound::chosen(register, route)
            },
        );
    }

    fn add_group(&mut self, entries: &[Entry], next: &mut Counters) {
        let mut samplers = Vec::new();
        let mut root_descriptors = Vec::new();
        let mut displaced = Vec::new();
        for entry in entries {
            let count = entry.registers();
            match entry.kind {
                Kind::Plain(Sampler) => samplers.push(entry),
                Kind::Plain(class) => self.add_entry(entry, next.take(class, count), Route::Direct),
                Kind::Dynamic(CBuffer) => root_descriptors.push(entry),
                Kind::Dynamic(class) => displaced.push((entry, next.take(class, count))),
                Kind::ExternalTexture => {
                    let planes = next.take(Srv, count.saturating_mul(PLANES));
                    let parameters = next.take(CBuffer, count);
                    self.add_entry(entry, planes, Route::External { parameters });
                }
            }
        }
        if !samplers.is_empty() {
            let heap = next.take(Sampler, 0);
            let indices = next.take(Srv, 1);
            // A bind group lists every sampler of an array, though wgpu's own shaders count an
            // array as one.
            let mut element = 0;
            for entry in samplers {
                self.add_entry(entry, heap, Route::Heap { indices, element });
                element = element.saturating_add(entry.registers());
            }
        }
        for entry in root_descriptors {
            self.add_entry(
                entry,
                next.take(CBuffer, entry.registers()),
                Route::Unchecked,
            );
        }
        if !displaced.is_empty() {
            let offsets = next.take(CBuffer, 1);
            let words = displaced.len() as u32;
            for ((entry, register), word) in displaced.into_iter().zip(0..) {
                self.add_entry(
                    entry,
                    register,
                    Route::Displaced {
                        offsets,
                        word,
                        words,
                    },
                );
            }
        }
    }
}
