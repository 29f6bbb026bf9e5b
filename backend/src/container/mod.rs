//! The `DXBC` file that Direct3D loads: named parts under a digest.

mod marks;
mod pdb;

use md5::Digest;

pub(crate) use self::marks::write_marks;
pub use self::marks::{FunctionMarks, MarksError, read_marks};
pub(crate) use self::pdb::pdb;

const MAGIC: &[u8; 4] = b"DXBC";
/// The digest covers everything after itself.
const DIGEST: std::ops::Range<usize> = 4..20;
const HEADER_SIZE: usize = 32;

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
    pub const HASH: Part = Part(*b"HASH");
    pub const PROGRAM: Part = Part(*b"DXIL");
    pub const PRIVATE: Part = Part(*b"PRIV");

    /// Appends the part with these contents.
    pub(crate) fn write(self, bytes: &[u8], out: &mut Vec<u8>) {
        out.words([u32::from_le_bytes(self.0), bytes.len() as u32]);
        out.extend(bytes);
    }
}

/// A container in the making.
#[derive(Default)]
pub struct Container(Vec<(Part, Vec<u8>)>);

impl Container {
    /// Appends a part.
    pub fn add(&mut self, part: Part, bytes: Vec<u8>) {
        self.0.push((part, bytes));
    }

    pub(crate) fn get(&self, part: Part) -> Option<&[u8]> {
        self.0
            .iter()
            .find(|added| added.0 == part)
            .map(|added| &added.1[..])
    }

    /// The signed bytes.
    pub fn finish(self) -> Vec<u8> {
        const VERSION_1_0: u32 = 1;
        let mut offset = HEADER_SIZE + 4 * self.0.len();
        let size = offset + self.0.iter().map(|part| 8 + part.1.len()).sum::<usize>();
        let mut out = Vec::with_capacity(size);
        out.extend(MAGIC);
        out.resize(DIGEST.end, 0);
        out.words([VERSION_1_0, size as u32, self.0.len() as u32]);
        for (_, bytes) in &self.0 {
            out.words([offset as u32]);
            offset += 8 + bytes.len();
        }
        self.0
            .iter()
            .for_each(|(part, bytes)| part.write(bytes, &mut out));
        let digest = digest(&out[DIGEST.end..]);
        out[DIGEST].copy_from_slice(&digest);
        out
    }
}

/// The parts of `container` in order, or `None` if it is not a whole container.
pub fn parts(container: &[u8]) -> Option<Vec<(Part, &[u8])>> {
    let word =
        |offset: usize| Some(u32::from_le_bytes(*container.get(offset..)?.first_chunk()?) as usize);
    let part = |index| {
        let offset = word(HEADER_SIZE + 4 * index)?;
        let (name, rest) = container.get(offset..)?.split_first_chunk()?;
        Some((Part(*name), rest.get(4..)?.get(..word(offset + 4)?)?))
    };
    (0..word(HEADER_SIZE - 4).filter(|_| container.starts_with(MAGIC))?)
        .map(part)
        .collect()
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
    fn words(&mut self, words: impl IntoIterator<Item = u32>);
    /// Appends `text` and a zero, and says where they start.
    fn string(&mut self, text: &str) -> u32;
    /// Pads to a whole number of words.
    fn align(&mut self);
}

impl Bytes for Vec<u8> {
    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        words
            .into_iter()
            .for_each(|word| self.extend_from_slice(&word.to_le_bytes()));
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
