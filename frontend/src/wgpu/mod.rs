//! A pipeline layout of wgpu, as `--wgpu-layout` spells it.
//!
//! wgpu hands compiled code to the driver as it is, so the code must look for each resource where
//! wgpu's backends put it. `registers` has the rule of Direct3D 12, and `hlsl` applies it and
//! Vulkan's to HLSL.

pub(crate) mod hlsl;
mod registers;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

pub(crate) use self::registers::SAMPLER_HEAP_SIZE;
use crate::vulkan::{Binding, LayoutError};

/// The value of `--wgpu-layout`.
#[derive(Clone, Debug, Hash)]
pub enum WgpuLayout {
    /// An entry for each resource that the source declares, used or not. So all the entry points of
    /// one file get the same layout.
    Derived,
    /// The application's own.
    Listed(Entries),
}

/// Every entry of every bind group layout. Unused ones count, since they take registers.
#[derive(Clone, Debug, Default, Hash)]
pub struct Entries {
    pub(crate) has_immediates: bool,
    pub(crate) list: BTreeMap<Binding, Entry>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Entry {
    pub kind: Kind,
    pub has_dynamic_offset: bool,
    /// The length of a binding array.
    pub count: Option<u32>,
    /// The HLSL resource that it is for, if that is not to be found by its binding.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Kind {
    Uniform,
    Storage,
    ReadOnlyStorage,
    Texture,
    StorageTexture,
    Sampler,
    AccelerationStructure,
    ExternalTexture,
}

/// Each name, with its kind and whether it has a dynamic offset.
const KINDS: [(&str, Kind, bool); 11] = [
    ("uniform", Kind::Uniform, false),
    ("storage", Kind::Storage, false),
    ("read-only-storage", Kind::ReadOnlyStorage, false),
    ("dynamic-uniform", Kind::Uniform, true),
    ("dynamic-storage", Kind::Storage, true),
    ("dynamic-read-only-storage", Kind::ReadOnlyStorage, true),
    ("texture", Kind::Texture, false),
    ("storage-texture", Kind::StorageTexture, false),
    ("sampler", Kind::Sampler, false),
    ("acceleration-structure", Kind::AccelerationStructure, false),
    ("external-texture", Kind::ExternalTexture, false),
];

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = KINDS.iter().find(|(_, kind, _)| kind == self);
        f.write_str(row.expect("every kind has a name").0)
    }
}

impl Entry {
    pub fn new(kind: Kind, count: Option<u32>) -> Self {
        Self {
            kind,
            has_dynamic_offset: false,
            count,
            name: None,
        }
    }

    /// Reads `0.1=texture`, `0.1=texture[4]` or `0.1=texture:albedo`.
    fn parse(text: &str) -> Result<(Binding, Self), LayoutError> {
        let malformed = || {
            LayoutError(format!(
                "expected 'auto', 'immediates' or an entry such as 0.1=texture[4], not '{text}'"
            ))
        };
        let (binding, rest) = Binding::split_entry(text).ok_or_else(malformed)?;
        let (rest, name) = match rest.split_once(':') {
            Some((rest, name)) => (rest.trim(), Some(name.trim().to_owned())),
            None => (rest.trim(), None),
        };
        let (kind, count) = match rest.split_once('[') {
            Some((kind, count)) => match count.strip_suffix(']').map(str::parse) {
                Some(Ok(count @ 1..)) => (kind.trim(), Some(count)),
                _ => return Err(malformed()),
            },
            None => (rest, None),
        };
        let Some(&(_, kind, has_dynamic_offset)) = KINDS.iter().find(|row| row.0 == kind) else {
            let names = KINDS.map(|(known, ..)| known).join(", ");
            return Err(LayoutError(format!("'{kind}' is none of {names}")));
        };
        let entry = Self {
            kind,
            has_dynamic_offset,
            count,
            name,
        };
        Ok((binding, entry))
    }
}

impl FromStr for WgpuLayout {
    type Err = LayoutError;

    /// Reads `auto`, or a list such as `immediates, 0.0=uniform, 0.1=texture[4], 1.0=sampler`.
    fn from_str(text: &str) -> Result<Self, LayoutError> {
        if text.trim() == "auto" {
            return Ok(Self::Derived);
        }
        let mut entries = Entries::default();
        for item in text.split(',').map(str::trim) {
            match item {
                "" | "none" => {}
                "immediates" => entries.has_immediates = true,
                _ => {
                    let (binding, entry) = Entry::parse(item)?;
                    if entries.list.insert(binding, entry).is_some() {
                        return Err(LayoutError(format!("binding {binding} is listed twice")));
                    }
                }
            }
        }
        Ok(Self::Listed(entries))
    }
}
