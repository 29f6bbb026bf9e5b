//! The functions of a library, from its `RDAT` part.

use std::ffi::CStr;

use rustc_hash::FxHashMap;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, IntoBytes};

use super::{Budget, ReadError, Result};
use crate::container::records::runtime_data::{self as records, NONE, Section};
use crate::reflection::{Binding, Function};

pub fn read(part: &[u8], bindings: &[Binding], budget: &Budget) -> Result<Vec<Function>> {
    let damaged = || ReadError::RuntimeData;
    let section = |kind| section(part, kind).ok_or_else(damaged);
    let strings = section(Section::Strings)?;
    let lists = section(Section::Lists)?;
    let resources = table::<records::Resource>(section(Section::Resources)?).ok_or_else(damaged)?;
    let records = table::<records::Function>(section(Section::Functions)?).ok_or_else(damaged)?;

    let mut positions = FxHashMap::default();
    for (position, binding) in bindings.iter().enumerate() {
        positions.insert((binding.class as u32, binding.id), position);
    }
    let position = |index: &U32| {
        let resource = resources.get(index.get() as usize)?;
        let key = (resource.class.get(), resource.id.get());
        positions.get(&key).copied()
    };

    let mut functions = Vec::new();
    for record in records {
        let symbol = string(strings, record.symbol).ok_or_else(damaged)?;
        let used = list(lists, record.resources).ok_or_else(damaged)?;
        budget.spend(used.len().saturating_mul(Budget::ITEM))?;
        let bindings: Option<_> = used.iter().map(position).collect();
        functions.push(Function {
            symbol: budget.copy(&symbol.to_string_lossy())?,
            features: record.features.get(),
            bindings: bindings.ok_or_else(damaged)?,
        });
    }
    Ok(functions)
}

/// The contents of a section, which are empty if the part has none of that kind.
fn section(part: &[u8], kind: Section) -> Option<&[u8]> {
    let (header, rest) = records::Header::ref_from_prefix(part).ok()?;
    let count = header.section_count.get() as usize;
    let (offsets, _) = <[U32]>::ref_from_prefix_with_elems(rest, count).ok()?;
    for offset in offsets {
        let start = part.get(offset.get() as usize..)?;
        let (header, rest) = records::SectionHeader::ref_from_prefix(start).ok()?;
        if header.kind.get() == kind as u32 {
            return rest.get(..header.size.get() as usize);
        }
    }
    Some(&[])
}

/// The records of a section. An older one lacks the last fields, and a newer one has more.
fn table<T: FromBytes + IntoBytes>(section: &[u8]) -> Option<Vec<T>> {
    /// No record has ever been smaller.
    const LEAST_STRIDE: usize = 32;
    if section.is_empty() {
        return Some(Vec::new());
    }
    let (header, rest) = records::TableHeader::ref_from_prefix(section).ok()?;
    let stride = header.stride.get() as usize;
    if stride < LEAST_STRIDE {
        return None;
    }
    let rows = rest.get(..stride.checked_mul(header.count.get() as usize)?)?;
    let shared = stride.min(size_of::<T>());
    let record = |row: &[u8]| {
        let mut record = T::new_zeroed();
        record.as_mut_bytes()[..shared].copy_from_slice(&row[..shared]);
        record
    };
    Some(rows.chunks_exact(stride).map(record).collect())
}

fn string(strings: &[u8], offset: U32) -> Option<&CStr> {
    CStr::from_bytes_until_nul(strings.get(offset.get() as usize..)?).ok()
}

fn list(lists: &[u8], offset: U32) -> Option<&[U32]> {
    if offset.get() == NONE {
        return Some(&[]);
    }
    let words = <[U32]>::ref_from_bytes(lists).ok()?;
    let (len, items) = words.get(offset.get() as usize..)?.split_first()?;
    items.get(..len.get() as usize)
}
