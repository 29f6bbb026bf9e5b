//! Takes a container apart, changes its parts and puts it together again.

use std::fmt;
use std::mem::offset_of;

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::records::{ContainerHeader, PartHeader};
use super::{Bytes, MAGIC, Part, digest, marks, parts, size};

/// Where the bytes start that the digest covers.
const SIGNED_START: usize = offset_of!(ContainerHeader, major_version);

/// A container's parts, in order.
#[derive(Clone, Debug, Default)]
pub struct Container {
    parts: Vec<(Part, Vec<u8>)>,
    /// Its digest was missing or wrong. A new one would vouch for code that nobody has checked.
    unsigned: bool,
}

/// A container has each part at most once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DuplicatePart(pub Part);

impl fmt::Display for DuplicatePart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the container has a part `{}` already", self.0)
    }
}

impl std::error::Error for DuplicatePart {}

impl Container {
    /// Any compiler's container, or `None` if `bytes` are not a whole one.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let owned = |(part, bytes): (Part, &[u8])| (part, bytes.to_vec());
        Some(Self {
            parts: parts(bytes)?.into_iter().map(owned).collect(),
            unsigned: !is_intact(bytes),
        })
    }

    /// The contents of `part`.
    pub fn get(&self, part: Part) -> Option<&[u8]> {
        let (_, bytes) = self.parts.iter().find(|(name, _)| *name == part)?;
        Some(bytes)
    }

    /// Appends a part, or replaces the one of that name. Private data stays last, since its size
    /// need not be a whole number of words.
    pub fn set(&mut self, part: Part, bytes: Vec<u8>) {
        self.remove(part);
        let private = self.parts.iter().position(|old| old.0 == Part::PRIVATE);
        self.parts
            .insert(private.unwrap_or(self.parts.len()), (part, bytes));
    }

    /// Like [`set`](Self::set), but replaces nothing except our table of branch marks, which gives
    /// way to an application's private data.
    pub fn add(&mut self, part: Part, bytes: Vec<u8>) -> Result<(), DuplicatePart> {
        let gives_way = |old| part == Part::PRIVATE && marks::is_table(old);
        if self.get(part).is_some_and(|old| !gives_way(old)) {
            return Err(DuplicatePart(part));
        }
        self.set(part, bytes);
        Ok(())
    }

    /// Says whether there was such a part.
    pub fn remove(&mut self, part: Part) -> bool {
        let count = self.parts.len();
        self.parts.retain(|(name, _)| *name != part);
        self.parts.len() < count
    }

    /// Removes all other parts, and says whether there is such a one.
    pub fn keep_only(&mut self, part: Part) -> bool {
        self.parts.retain(|(name, _)| *name == part);
        !self.parts.is_empty()
    }

    /// The bytes, which are signed unless they were [parsed](Self::parse) from some that were not.
    pub fn finish(&self) -> Vec<u8> {
        let sizes = || {
            self.parts
                .iter()
                .map(|(_, bytes)| size_of::<PartHeader>() + bytes.len())
        };
        let mut offset = size_of::<ContainerHeader>() + size_of::<U32>() * self.parts.len();
        let total = offset + sizes().sum::<usize>();
        let mut out = Vec::with_capacity(total);
        out.record(&ContainerHeader {
            magic: MAGIC,
            digest: [0; 16],
            major_version: 1.into(),
            minor_version: 0.into(),
            size: size(total),
            part_count: size(self.parts.len()),
        });
        for part_size in sizes() {
            out.record(&size(offset));
            offset += part_size;
        }
        for (part, bytes) in &self.parts {
            part.write(bytes, &mut out);
        }
        if !self.unsigned {
            let (start, signed) = out.split_at_mut(SIGNED_START);
            start[offset_of!(ContainerHeader, digest)..].copy_from_slice(&digest(signed));
        }
        out
    }
}

/// Whether `container` is whole, and has the digest that Direct3D wants of it.
pub fn is_intact(container: &[u8]) -> bool {
    let Ok((header, _)) = ContainerHeader::ref_from_prefix(container) else {
        return false;
    };
    let signed = container.get(SIGNED_START..header.size.get() as usize);
    parts(container).is_some() && signed.is_some_and(|signed| digest(signed) == header.digest)
}
