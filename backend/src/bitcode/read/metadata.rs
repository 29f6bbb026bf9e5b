//! The blocks of the module's metadata.

use midend::entity::Entity;

use super::{ReadError, Reader, Record, Result};
use crate::bitcode::code::metadata::*;
use crate::bitcode::{Location, Metadata, MetadataId, Operands, debug};

/// Each attachment has a copy of its kind's name.
const MAX_KIND_LEN: usize = 256;

impl Reader<'_> {
    /// Nodes keep their order, and are not merged, so their ids are their numbers in bitcode.
    pub(super) fn module_metadata(&mut self) -> Result {
        if self.metadata.len() != self.module.metadata.len() {
            return Err(ReadError::Damaged("metadata follows a function's"));
        }
        let mut references = References::default();
        let mut name = String::new();
        let mut record = Record::default();
        while self.stream.next_record(&mut record)? {
            match record.code {
                NAME => name = record.take_text(),
                NAMED_NODE => {
                    let nodes = (0..record.remaining()).map(|_| references.take(&mut record));
                    let nodes = nodes.collect::<Result<_>>()?;
                    let name = std::mem::take(&mut name).into();
                    self.module.named_metadata.push((name, nodes));
                }
                KIND if record.remaining() > MAX_KIND_LEN => {
                    return Err(ReadError::Unsupported("so long a kind of attachment"));
                }
                KIND => {
                    self.attachment_kinds
                        .insert(record.take()?, record.take_text().into());
                }
                _ => {
                    let metadata = self.metadata_record(&mut record, &mut references)?;
                    self.metadata.push(self.module.metadata.push(metadata));
                }
            }
        }
        if references.needed > self.metadata.len() as u64 {
            return Err(ReadError::Damaged("metadata is not defined"));
        }
        Ok(())
    }

    fn metadata_record(
        &self,
        record: &mut Record,
        references: &mut References,
    ) -> Result<Metadata> {
        Ok(match record.code {
            STRING => Metadata::String(record.take_bytes().into()),
            VALUE => {
                self.take_type(record)?;
                Metadata::Value(self.value(record.take()?)?)
            }
            NODE => Metadata::Node(references.take_operands(record)?),
            DISTINCT_NODE => Metadata::Distinct(references.take_operands(record)?),
            LOCATION => Metadata::Location {
                distinct: record.take_flag()?,
                location: Location {
                    line: record.take()?,
                    column: record.take()?,
                    scope: references.take(record)?,
                    inlined_at: references.take_optional(record)?,
                },
            },
            EXPRESSION => {
                let _distinct = record.take_flag()?;
                Metadata::Expression(record.take_rest().into())
            }
            code => {
                let kind = debug::KINDS.iter().find(|kind| kind.code == code);
                let kind = kind.ok_or(ReadError::Unsupported("a kind of metadata"))?;
                let mut node = debug::Node::new(kind);
                node.distinct = record.take_flag()?;
                for (number, field) in node.numbers.iter_mut().zip(kind.record) {
                    *number = record.take_or_zero()?;
                    if field.is_reference() {
                        references.needed = references.needed.max(*number);
                    }
                }
                Metadata::Debug(node)
            }
        })
    }
}

/// Takes references, which may be to nodes that come later.
#[derive(Default)]
struct References {
    /// How many nodes there must be in the end.
    needed: u64,
}

impl References {
    fn note(&mut self, index: u32) -> MetadataId {
        self.needed = self.needed.max(u64::from(index) + 1);
        MetadataId::new(index as usize)
    }

    fn take(&mut self, record: &mut Record) -> Result<MetadataId> {
        Ok(self.note(record.take()?))
    }

    fn take_optional(&mut self, record: &mut Record) -> Result<Option<MetadataId>> {
        let index = record.take::<u32>()?.checked_sub(1);
        Ok(index.map(|index| self.note(index)))
    }

    fn take_operands(&mut self, record: &mut Record) -> Result<Operands> {
        (0..record.remaining())
            .map(|_| self.take_optional(record))
            .collect()
    }
}
