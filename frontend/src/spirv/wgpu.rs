//! The registers that wgpu's Direct3D 12 backend derives from a pipeline layout.

use std::collections::BTreeMap;

use midend::interface::ResourceClass::{self, CBuffer, Sampler, Srv, Uav};

use super::layout::{Layout, Register, Route, Target, split_entry};

/// The number of samplers in each of wgpu's two heaps. The one for comparisons follows the other.
pub(super) const SAMPLER_HEAP_SIZE: u32 = 2048;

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
    group: u32,
    binding: u32,
    kind: Kind,
    count: Option<u32>,
}

impl Entry {
    fn parse(text: &str) -> Result<Self, String> {
        let parts = || {
            let ((group, binding), kind) = split_entry(text)?;
            let (kind, count) = match kind.split_once('[') {
                Some((kind, count)) => (
                    kind,
                    Some(
                        count
                            .strip_suffix(']')?
                            .parse()
                            .ok()
                            .filter(|&count| count > 0)?,
                    ),
                ),
                None => (kind, None),
            };
            Some((group, binding, kind.trim(), count))
        };
        let (group, binding, name, count) = parts().ok_or_else(|| {
            format!("expected 'immediates' or an entry such as 0.1=texture[4], not '{text}'")
        })?;
        let Some(&(_, kind)) = KINDS.iter().find(|kind| kind.0 == name) else {
            return Err(format!(
                "'{name}' is none of {}",
                KINDS.map(|kind| kind.0).join(", ")
            ));
        };
        Ok(Self {
            group,
            binding,
            kind,
            count,
        })
    }
}

/// The next free register of each class. They run on across groups.
struct Counters([Register; 4]);

impl Counters {
    fn take(&mut self, class: ResourceClass, count: u32) -> Register {
        let next = &mut self.0[class as usize];
        std::mem::replace(
            next,
            Register {
                number: next.number.saturating_add(count),
                ..*next
            },
        )
    }
}

impl Layout {
    /// wgpu's layout for a list such as `immediates, 0.0=uniform, 0.1=texture[4], 1.0=sampler`. The list
    /// must hold every entry of every bind group layout, since unused ones take registers too.
    pub fn wgpu(description: &str) -> Result<Self, String> {
        let items = description
            .split(',')
            .map(str::trim)
            .filter(|item| !matches!(*item, "" | "none"));
        let mut entries = BTreeMap::new();
        for item in items.clone().filter(|&item| item != "immediates") {
            let entry = Entry::parse(item)?;
            if entries
                .insert((entry.group, entry.binding), entry)
                .is_some()
            {
                return Err(format!(
                    "binding {}.{} is listed twice",
                    entry.group, entry.binding
                ));
            }
        }

        let mut layout = Self {
            is_wgpu: true,
            push_constants: None,
            ..Self::default()
        };
        let mut next = Counters([Srv, Uav, CBuffer, Sampler].map(|class| Register {
            class,
            number: 0,
            space: 0,
        }));
        if items.clone().any(|item| item == "immediates") {
            layout.push_constants = Some(next.take(CBuffer, 1));
            next.0[CBuffer as usize].space = 1;
        }
        for group in Vec::from_iter(entries.into_values()).chunk_by(|a, b| a.group == b.group) {
            layout.add_group(group, &mut next);
        }
        layout.workgroup_count = next.take(CBuffer, 1);
        layout.draw_parameters = Some(layout.workgroup_count);
        Ok(layout)
    }

    fn add_group(&mut self, entries: &[Entry], next: &mut Counters) {
        let mut set = |entry: &Entry, register: Register, route| {
            let target = Target {
                register,
                count: entry.count,
                route,
            };
            self.targets.insert(
                (entry.group, entry.binding, register.class == Sampler),
                target,
            );
        };
        let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
        let mut displaced = Vec::new();
        for entry in entries {
            let count = entry.count.unwrap_or(1);
            match entry.kind {
                Kind::Plain(Sampler) | Kind::Dynamic(CBuffer) => {}
                Kind::Plain(class) => set(entry, next.take(class, count), Route::Direct),
                Kind::Dynamic(class) => displaced.push((entry, next.take(class, count))),
                Kind::ExternalTexture => {
                    _ = (
                        next.take(Srv, count.saturating_mul(3)),
                        next.take(CBuffer, count),
                    )
                }
            }
        }
        if of_kind(Kind::Plain(Sampler)).next().is_some() {
            let heap = next.take(Sampler, 0);
            let indices = next.take(Srv, 1);
            // A bind group lists every sampler of an array, though wgpu's own shaders count an array as one.
            let mut element = 0;
            for entry in of_kind(Kind::Plain(Sampler)) {
                set(entry, heap, Route::Heap { indices, element });
                element = element.saturating_add(entry.count.unwrap_or(1));
            }
        }
        for entry in of_kind(Kind::Dynamic(CBuffer)) {
            set(
                entry,
                next.take(CBuffer, entry.count.unwrap_or(1)),
                Route::Unchecked,
            );
        }
        if !displaced.is_empty() {
            let offsets = next.take(CBuffer, 1);
            for ((entry, register), word) in displaced.into_iter().zip(0..) {
                set(entry, register, Route::Displaced { offsets, word });
            }
        }
    }
}
