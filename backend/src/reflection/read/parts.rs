//! Finds the parts that reflection reads, in each of the forms that they come in.

use zerocopy::FromBytes;

use super::{ReadError, Result};
use crate::container::records::PartHeader;
use crate::container::{self, Part};

pub struct Found<'a> {
    pub bitcode: &'a [u8],
    pub runtime_data: Option<&'a [u8]>,
}

pub fn find(bytes: &[u8]) -> Result<Found<'_>> {
    if let Some(bitcode) = container::bitcode_of(bytes) {
        return Ok(Found {
            bitcode,
            runtime_data: None,
        });
    }
    let parts = container::parts(bytes).or_else(|| loose_parts(bytes));
    let parts = parts.ok_or(ReadError::NotAShader)?;
    let get = |wanted| {
        let found = parts.iter().find(|&&(part, _)| part == wanted);
        found.map(|&(_, contents)| contents)
    };
    // Each of these has lost more names and types than the one before.
    let module = get(Part::REFLECTION)
        .or(get(Part::DEBUG_MODULE))
        .or(get(Part::PROGRAM))
        .ok_or(ReadError::NoModule)?;
    Ok(Found {
        bitcode: container::bitcode_of(module).ok_or(ReadError::NotAShader)?,
        runtime_data: get(Part::RUNTIME_DATA),
    })
}

/// What `-Fre` writes: a `STAT` part and a library's `RDAT` part, with no container round them.
fn loose_parts(mut bytes: &[u8]) -> Option<Vec<(Part, &[u8])>> {
    let mut parts = Vec::new();
    for expected in [Part::REFLECTION, Part::RUNTIME_DATA] {
        let Ok((header, rest)) = PartHeader::ref_from_prefix(bytes) else {
            break;
        };
        if Part(header.name) != expected {
            return None;
        }
        let (contents, rest) = rest.split_at_checked(header.size.get() as usize)?;
        parts.push((expected, contents));
        bytes = rest;
    }
    (!parts.is_empty()).then_some(parts)
}
