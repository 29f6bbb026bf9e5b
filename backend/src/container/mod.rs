//! The `DXBC` file that Direct3D loads: named parts under a digest. Nothing here depends on how a
//! shader is compiled.

mod edit;
mod marks;
pub mod pdb;
mod program;
pub mod records;
pub(crate) mod root_signature;

use std::fmt;

use md5::Digest;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes};

pub use self::edit::{Container, DuplicatePart, is_intact};
pub use self::marks::{FunctionMarks, MarksError, read_marks};
pub(crate) use self::marks::{MARK_ATTACHMENT, write_marks};
pub use self::program::{bitcode_of, is_ours};

use self::records::{ContainerHeader, PartHeader};

const MAGIC: [u8; 4] = *b"DXBC";

/// The four letters that name a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part(pub [u8; 4]);

#[allow(missing_docs)]
impl Part {
    pub const FEATURES: Part = Part(*b"SFI0");
    pub const INPUT_SIGNATURE: Part = Part(*b"ISG1");
    pub const OUTPUT_SIGNATURE: Part = Part(*b"OSG1");
    pub const PATCH_SIGNATURE: Part = Part(*b"PSG1");
    pub const PIPELINE_STATE: Part = Part(*b"PSV0");
    pub const COMPILER_VERSION: Part = Part(*b"VERS");
    pub const RUNTIME_DATA: Part = Part(*b"RDAT");
    pub const ROOT_SIGNATURE: Part = Part(*b"RTS0");
    pub const DEBUG_MODULE: Part = Part(*b"ILDB");
    pub const DEBUG_NAME: Part = Part(*b"ILDN");
    pub const REFLECTION: Part = Part(*b"STAT");
    pub const SOURCE_INFO: Part = Part(*b"SRCI");
    pub const HASH: Part = Part(*b"HASH");
    pub const PROGRAM: Part = Part(*b"DXIL");
    pub const PRIVATE: Part = Part(*b"PRIV");

    /// Appends the part with these contents.
    pub(crate) fn write(self, bytes: &[u8], out: &mut Vec<u8>) {
        out.record(&PartHeader {
            name: self.0,
            size: size(bytes.len()),
        });
        out.extend(bytes);
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.escape_ascii().fmt(f)
    }
}

/// The parts of `container` in order, or `None` if it is not a whole container.
pub fn parts(container: &[u8]) -> Option<Vec<(Part, &[u8])>> {
    let (header, _) = ContainerHeader::ref_from_prefix(container).ok()?;
    if header.magic != MAGIC {
        return None;
    }
    let container = container.get(..header.size.get() as usize)?;
    let rest = container.get(size_of::<ContainerHeader>()..)?;
    let count = header.part_count.get() as usize;
    let (offsets, _) = <[U32]>::ref_from_prefix_with_elems(rest, count).ok()?;
    let part = |offset: &U32| {
        let start = container.get(offset.get() as usize..)?;
        let (header, rest) = PartHeader::ref_from_prefix(start).ok()?;
        Some((Part(header.name), rest.get(..header.size.get() as usize)?))
    };
    let parts: Vec<_> = offsets.iter().map(part).collect::<Option<_>>()?;
    // Parts that overlap could stand for far more bytes than there are.
    let total: u64 = parts.iter().map(|(_, bytes)| bytes.len() as u64).sum();
    (total <= container.len() as u64).then_some(parts)
}

/// The contents of `part`, if `container` is whole and has it.
pub fn find(container: &[u8], part: Part) -> Option<&[u8]> {
    let (_, bytes) = parts(container)?
        .into_iter()
        .find(|found| found.0 == part)?;
    Some(bytes)
}

/// A size, a count or an offset as the field of a record.
pub(crate) fn size(number: usize) -> U32 {
    U32::new(number as u32)
}

pub(crate) fn md5(bytes: &[u8]) -> [u8; 16] {
    md5::Md5::digest(bytes).into()
}

/// MD5 with Direct3D's own padding, which has the length in bits at the start of the last block.
fn digest(bytes: &[u8]) -> [u8; 16] {
    let (blocks, rest) = bytes.as_chunks();
    let mut padded = [0; 128];
    let (start, end) = if rest.len() < 56 { (4, 64) } else { (0, 128) };
    padded[start..][..rest.len()].copy_from_slice(rest);
    padded[start + rest.len()] = 0x80;
    let len = bytes.len() as u32;
    padded[end - 64..][..4].copy_from_slice(&(len << 3).to_le_bytes());
    padded[end - 4..end].copy_from_slice(&(len << 1 | 1).to_le_bytes());

    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, padded[..end].as_chunks().0);
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}

/// Appends little-endian fields.
pub(crate) trait Bytes {
    fn record(&mut self, record: &(impl IntoBytes + Immutable + ?Sized));
    fn words(&mut self, words: impl IntoIterator<Item = u32>);
    /// Appends `text` and a zero, and says where they start.
    fn string(&mut self, text: &str) -> u32;
    /// Pads to a whole number of words.
    fn align(&mut self);
}

impl Bytes for Vec<u8> {
    fn record(&mut self, record: &(impl IntoBytes + Immutable + ?Sized)) {
        self.extend_from_slice(record.as_bytes());
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        for word in words {
            self.record(&U32::new(word));
        }
    }

    fn string(&mut self, text: &str) -> u32 {
        let start = self.len() as u32;
        self.extend(text.bytes().chain([0]));
        start
    }

    fn align(&mut self) {
        self.resize(self.len().next_multiple_of(4), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::records::FeatureInfo;
    use super::*;

    #[test]
    fn reads_back_its_parts_and_records() {
        let features = FeatureInfo {
            flags: 0x0102.into(),
        };
        let mut container = Container::default();
        container.set(Part::FEATURES, features.as_bytes().to_vec());
        container.set(Part::PRIVATE, b"text".to_vec());
        let bytes = container.finish();

        let found = parts(&bytes).unwrap();
        assert_eq!(found[0], (Part::FEATURES, &[2, 1, 0, 0, 0, 0, 0, 0][..]));
        assert_eq!(found[1], (Part::PRIVATE, &b"text"[..]));
        assert_eq!(FeatureInfo::ref_from_bytes(found[0].1).unwrap(), &features);
        for len in 0..bytes.len() {
            assert_eq!(parts(&bytes[..len]), None, "cut to {len} bytes");
        }
    }
}
