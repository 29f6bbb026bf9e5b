//! The parts that hold bitcode.

use std::mem::offset_of;

use zerocopy::FromBytes;

use super::records::ProgramHeader;
use super::{MARK_ATTACHMENT, Part, find};
use crate::bitcode;

/// How our modules start their `llvm.ident`. The version follows.
const OUR_NAME: &str = "shaderc-rs ";

/// The bitcode in `program`, which is the contents of such a part, or bitcode already.
pub fn bitcode_of(program: &[u8]) -> Option<&[u8]> {
    if program.starts_with(&bitcode::MAGIC) {
        return Some(program);
    }
    let (header, _) = ProgramHeader::ref_from_prefix(program).ok()?;
    if header.magic != *b"DXIL" {
        return None;
    }
    program
        .get(offset_of!(ProgramHeader, magic)..)?
        .get(header.bitcode_offset.get() as usize..)?
        .get(..header.bitcode_size.get() as usize)
}

/// Whether the code in `container` says that a version of this compiler wrote it as valid DXIL,
/// which it is not with branch marks in it. Only [`is_intact`](super::is_intact) tells whether it
/// was changed since.
pub fn is_ours(container: &[u8]) -> bool {
    let bitcode = find(container, Part::PROGRAM).and_then(bitcode_of);
    let Some(Ok(module)) = bitcode.map(bitcode::read) else {
        return false;
    };
    let mut attachments = module.bodies().flat_map(|body| &body.attachments);
    if attachments.any(|attachment| attachment.kind == MARK_ATTACHMENT) {
        return false;
    }
    let name = |node| module.text_of(module.operand_of(node, 0)?);
    // What another tool has linked names each of its makers.
    let &[only] = module.named("llvm.ident") else {
        return false;
    };
    name(only).is_some_and(|name| name.starts_with(OUR_NAME))
}
