//! Fills in the [records](crate::container::records) of a container's parts.

mod msvc_sort;
pub mod pipeline_state;
pub mod root_signature;
pub mod runtime_data;
pub mod signature;
mod stage_tables;

use std::mem::offset_of;

use midend::interface::Profile;

use super::metadata::PRODUCER;
use crate::container::records::{CompilerVersion, DebugName, ProgramHeader};
use crate::container::{Bytes, size};

/// See [`ProgramHeader::program_version`].
fn program_version(profile: Profile) -> u32 {
    (profile.stage as u32) << 16 | 6 << 4 | u32::from(profile.model)
}

/// A part that holds bitcode.
pub fn program(profile: Profile, bitcode: &[u8]) -> Vec<u8> {
    let total = size_of::<ProgramHeader>() + bitcode.len();
    let mut part = Vec::with_capacity(total);
    part.record(&ProgramHeader {
        program_version: program_version(profile).into(),
        size_in_words: size(total / 4),
        magic: *b"DXIL",
        dxil_version: (1 << 8 | u32::from(profile.model)).into(),
        bitcode_offset: size(size_of::<ProgramHeader>() - offset_of!(ProgramHeader, magic)),
        bitcode_size: size(bitcode.len()),
    });
    part.extend(bitcode);
    part
}

/// The `VERS` part. A linker takes only libraries that agree in all of it.
pub fn compiler_version(validator: u8) -> Vec<u8> {
    let commit = "";
    let mut strings = Vec::new();
    strings.string(commit);
    strings.string(PRODUCER);
    let mut part = Vec::new();
    part.record(&CompilerVersion {
        major: 1.into(),
        minor: u16::from(validator).into(),
        strings_size: size(strings.len()),
        ..CompilerVersion::default()
    });
    part.extend(strings);
    part.align();
    part
}

/// The part that names the PDB file. The check has seen that the name's length fits.
pub fn debug_name(name: &str) -> Vec<u8> {
    let mut part = Vec::new();
    part.record(&DebugName {
        flags: 0.into(),
        name_len: (name.len() as u16).into(),
    });
    part.string(name);
    part.align();
    part
}
