//! The `SRCI` part, in which DXC's PDB files have their sources and arguments.

use zerocopy::FromBytes;

use super::{DebugInfo, MAX_TEXT, Source, text};
use crate::container::records::pdb::{
    ArgumentsHeader, ContentsEntry, ContentsHeader, NameEntry, NamesHeader, SectionHeader,
    SourceInfoHeader,
};

// `DxilSourceInfoSectionType`.
const CONTENTS: u16 = 0;
const NAMES: u16 = 1;
const ARGUMENTS: u16 = 2;

/// `DxilSourceInfo_SourceContentsCompressType`.
const ZLIB: u16 = 1;

/// `None` if the part is damaged.
pub fn read(part: &[u8], info: &mut DebugInfo) -> Option<()> {
    let (header, mut rest) = SourceInfoHeader::read_from_prefix(part).ok()?;
    let mut names_section = None;
    let mut contents_section = None;
    for _ in 0..header.section_count.get() {
        let (header, section) = take::<SectionHeader>(&mut rest)?;
        match header.kind.get() {
            CONTENTS => contents_section = Some(section),
            NAMES => names_section = Some(section),
            ARGUMENTS => info.arguments = arguments(section)?,
            _ => {}
        }
    }
    if let (Some(names_section), Some(contents_section)) = (names_section, contents_section) {
        let names = names(names_section)?;
        let contents = contents(contents_section, names.len())?;
        let source = |(name, contents)| Source { name, contents };
        info.sources = names.into_iter().zip(contents).map(source).collect();
    }
    Some(())
}

/// Takes a header, whose first word is its size with what follows it, and that too.
fn take<'a, Header: FromBytes>(rest: &mut &'a [u8]) -> Option<(Header, &'a [u8])> {
    let size = u32::from_le_bytes(*rest.first_chunk()?);
    Header::read_from_prefix(rest.split_off(..size as usize)?).ok()
}

/// `size` counts the zero at the end.
fn terminated(bytes: &[u8], size: u32) -> Option<&[u8]> {
    bytes.get(..size.saturating_sub(1) as usize)
}

fn names(section: &[u8]) -> Option<Vec<String>> {
    let (header, mut rest) = NamesHeader::read_from_prefix(section).ok()?;
    let name = |_| {
        let (entry, bytes) = take::<NameEntry>(&mut rest)?;
        terminated(bytes, entry.name_size.get()).map(text)
    };
    (0..header.count.get()).map(name).collect()
}

fn contents(section: &[u8], count: usize) -> Option<Vec<Vec<u8>>> {
    let (header, rest) = ContentsHeader::read_from_prefix(section).ok()?;
    let mut rest = rest.get(..header.entries_size.get() as usize)?;
    let inflated;
    if header.compression == ZLIB {
        let limit = MAX_TEXT.min(header.uncompressed_size.get() as usize);
        inflated = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(rest, limit).ok()?;
        rest = &inflated;
    }
    let file = |_| {
        let (entry, bytes) = take::<ContentsEntry>(&mut rest)?;
        terminated(bytes, entry.contents_size.get()).map(<[u8]>::to_vec)
    };
    (0..count).map(file).collect()
}

/// They are pairs of a flag without its dash and a value, either of which may be empty.
fn arguments(section: &[u8]) -> Option<Vec<String>> {
    let (header, rest) = ArgumentsHeader::read_from_prefix(section).ok()?;
    let strings = rest.get(..header.size.get() as usize)?;
    let mut strings = strings.split(|&byte| byte == 0).map(text);
    let mut words = Vec::new();
    while let (Some(flag), Some(value)) = (strings.next(), strings.next()) {
        if !flag.is_empty() && flag != "<input>" {
            words.push(format!("-{flag}"));
        }
        if !value.is_empty() {
            words.push(value);
        }
    }
    Some(words)
}
