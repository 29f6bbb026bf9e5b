//! The binary layouts of a container's parts.

mod msvc_sort;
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
    let dxil_version = 1 << 8 | u32::from(profile.model);
    let offset = 16;
    part.words([
        version(profile),
        (24 + size) / 4,
        u32::from_le_bytes(*b"DXIL"),
        dxil_version,
        offset,
        size,
    ]);
    part.extend(bitcode);
    part
}

/// `DxilCompilerVersion` and its two strings. A linker takes only libraries that agree in all of them.
pub fn compiler_version(validator: u8) -> Vec<u8> {
    let mut strings = Vec::new();
    let commit = "";
    strings.string(commit);
    strings.string(super::metadata::PRODUCER);
    let version = 1 | u32::from(validator) << 16;
    let flags = 0;
    let commit_count = 0;
    let mut part = Vec::new();
    part.words([version, flags, commit_count, strings.len() as u32]);
    part.extend(strings);
    part.align();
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
