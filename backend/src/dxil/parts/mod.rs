//! The binary layouts of a container's parts.

pub mod pipeline_state;
pub mod root_signature;
pub mod runtime_data;
pub mod signature;

use midend::interface::Profile;
use midend::source::Span;

use crate::Result;
use crate::container::Bytes;

/// How a stage and a model are packed in one word.
fn version(profile: Profile) -> u32 {
    (profile.stage as u32) << 16 | 6 << 4 | u32::from(profile.model)
}

/// A part that holds bitcode.
pub fn program(profile: Profile, bitcode: &[u8]) -> Vec<u8> {
    let size = bitcode.len() as u32;
    let mut part = Vec::with_capacity(24 + bitcode.len());
    let (dxil_version, offset) = (1 << 8 | u32::from(profile.model), 16);
    part.words([version(profile), (24 + size) / 4, u32::from_le_bytes(*b"DXIL"), dxil_version, offset, size]);
    part.extend(bitcode);
    part
}

/// The part that names the PDB file.
pub fn debug_name(name: &str) -> Result<Vec<u8>> {
    let Ok(len) = u16::try_from(name.len()) else {
        refuse!(Span::NONE, "the name of the PDB file is too long")
    };
    let mut part = Vec::new();
    part.words([u32::from(len) << 16]);
    part.string(name);
    part.align();
    Ok(part)
}
