//! The side table of `dx.BranchKind` marks, in the `STAT` or `PRIV` part. `docs/container.md` gives
//! the layout.

use midend::ir::BranchKind;
use zerocopy::FromBytes;

use super::records::ProgramHeader;
use super::{Bytes, Part, parts};

/// The kind of metadata that holds a mark in a module.
pub const MARK_ATTACHMENT: &str = "dx.BranchKind";

const MAGIC: [u8; 4] = *b"BRKD";
const VERSION: u32 = 1;

/// The marks of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionMarks {
    /// Its symbol.
    pub function: String,
    /// The mark on each block's terminator, in the order of the bitcode.
    pub blocks: Vec<Option<BranchKind>>,
}

/// Why a container gave no marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarksError {
    /// The container or the table is cut short or holds nonsense.
    Damaged,
    /// There is no table.
    Absent,
    /// The table has this later version.
    Version(u32),
}

pub(crate) fn write_marks(functions: &[FunctionMarks]) -> Vec<u8> {
    let mut part = MAGIC.to_vec();
    part.words([VERSION, functions.len() as u32]);
    for FunctionMarks { function, blocks } in functions {
        part.words([function.len() as u32, blocks.len() as u32]);
        part.extend(
            function
                .bytes()
                .chain(blocks.iter().map(|mark| mark.map_or(0, |kind| kind as u8))),
        );
        part.align();
    }
    part
}

/// The marks of each function in `container` that has a body.
pub fn read_marks(container: &[u8]) -> Result<Vec<FunctionMarks>, MarksError> {
    let parts = parts(container).ok_or(MarksError::Damaged)?;
    let table = parts.into_iter().find_map(|(part, bytes)| match part {
        Part::PRIVATE => bytes.strip_prefix(&MAGIC),
        Part::REFLECTION => after_program(bytes)?.strip_prefix(&MAGIC),
        _ => None,
    });
    read_table(table.ok_or(MarksError::Absent)?)
}

/// Whether private data is a table of ours.
pub(super) fn is_table(private: &[u8]) -> bool {
    let rest = private.strip_prefix(&MAGIC);
    rest.is_some_and(|rest| read_table(rest).is_ok())
}

/// `rest` follows the magic.
fn read_table(mut rest: &[u8]) -> Result<Vec<FunctionMarks>, MarksError> {
    let version = word(&mut rest).ok_or(MarksError::Damaged)?;
    if version != VERSION {
        return Err(MarksError::Version(version));
    }
    let count = word(&mut rest).ok_or(MarksError::Damaged)?;
    (0..count)
        .map(|_| function(&mut rest).ok_or(MarksError::Damaged))
        .collect()
}

/// What follows the module in a part.
fn after_program(part: &[u8]) -> Option<&[u8]> {
    let (header, _) = ProgramHeader::ref_from_prefix(part).ok()?;
    part.get((header.size_in_words.get() as usize).checked_mul(4)?..)
}

fn word(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?))
}

fn function(rest: &mut &[u8]) -> Option<FunctionMarks> {
    let name_len = word(rest)? as usize;
    let block_count = word(rest)? as usize;
    let function = str::from_utf8(rest.split_off(..name_len)?).ok()?.to_owned();
    let mark = |&code: &u8| {
        if code == 0 {
            Some(None)
        } else {
            BranchKind::from_code(code.into()).map(Some)
        }
    };
    let blocks = rest
        .split_off(..block_count)?
        .iter()
        .map(mark)
        .collect::<Option<_>>()?;
    rest.split_off(..(name_len + block_count).wrapping_neg() % 4)?;
    Some(FunctionMarks { function, blocks })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::container::Container;

    fn container(table: Vec<u8>) -> Vec<u8> {
        let mut container = Container::default();
        container.set(Part::PRIVATE, table);
        container.finish()
    }

    #[test]
    fn reads_what_was_written_and_nothing_less() {
        let functions = [
            FunctionMarks {
                function: "main".into(),
                blocks: vec![Some(BranchKind::IfBegin), None, Some(BranchKind::IfEnd)],
            },
            FunctionMarks {
                function: "patch".into(),
                blocks: vec![None],
            },
        ];
        let mut table = write_marks(&functions);
        assert_eq!(
            &table[..28],
            b"BRKD\x01\0\0\0\x02\0\0\0\x04\0\0\0\x03\0\0\0main\x01\0\x02\0"
        );
        assert_eq!(
            read_marks(&container(table.clone())).as_deref(),
            Ok(&functions[..])
        );
        for len in MAGIC.len()..table.len() {
            assert_eq!(
                read_marks(&container(table[..len].to_vec())),
                Err(MarksError::Damaged)
            );
        }
        table[4] = 2;
        assert_eq!(read_marks(&container(table)), Err(MarksError::Version(2)));
        assert_eq!(
            read_marks(&container(b"someone else's".to_vec())),
            Err(MarksError::Absent)
        );
    }
}
