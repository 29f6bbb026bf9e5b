//! The block of a function: all but the instructions themselves.

use super::{Block, Entry, ReadError, Reader, Record, Result, take_optional};
use crate::bitcode::code::{self, block};
use crate::bitcode::{Attachment, Body, FunctionId, Label, Location, Metadata, TypeId, Value};

pub(super) struct BodyReader<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub body: Body,
    /// How many blocks the function says that it has.
    block_count: u32,
    /// The locals that were used before their definition, and the types that they were given.
    promised: Vec<(u32, TypeId)>,
    last_location: Option<Location>,
}

/// A value with its type.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub value: Value,
    pub ty: TypeId,
}

impl Reader<'_> {
    pub(super) fn body(&mut self, function: FunctionId) -> Result<Body> {
        let global_values = self.values.len();
        let global_metadata = self.metadata.len();
        let (_, parameters) = self.module.signature(function);
        self.stream.spend(parameters.len() as u64)?;
        let body = Body::new(parameters, 0);
        self.values
            .extend((0..parameters.len() as u32).map(Value::Local));
        let reader = BodyReader {
            reader: self,
            body,
            block_count: 0,
            promised: Vec::new(),
            last_location: None,
        };
        let body = reader.run()?;
        self.values.truncate(global_values);
        self.metadata.truncate(global_metadata);
        Ok(body)
    }
}

impl BodyReader<'_, '_> {
    fn run(mut self) -> Result<Body> {
        let mut record = Record::default();
        loop {
            match self.reader.stream.next(&mut record)? {
                Entry::Block(block) => self.inner_block(block, &mut record)?,
                Entry::Record => self.record(&mut record)?,
                Entry::End => return self.finish(),
            }
        }
    }

    fn finish(mut self) -> Result<Body> {
        let body = &mut self.body;
        let last = body.instructions.last();
        if body.blocks != self.block_count || !last.is_some_and(|last| last.0.ends_block()) {
            return Err(ReadError::Damaged("a function has the wrong blocks"));
        }
        let is_kept = |&(local, ty): &(u32, TypeId)| body.locals.get(local as usize) == Some(&ty);
        if !self.promised.iter().all(is_kept) {
            return Err(ReadError::Damaged("a value is not defined as it is used"));
        }
        if !body.locations.is_empty() {
            body.locations.resize(body.instructions.len(), None);
        }
        body.attachments
            .sort_by_key(|attachment| attachment.instruction);
        Ok(self.body)
    }

    fn record(&mut self, record: &mut Record) -> Result {
        match record.code {
            code::function::BLOCK_COUNT if self.block_count == 0 => {
                self.block_count = record.take()?;
            }
            code::function::LOCATION => {
                let line = record.take()?;
                let column = record.take()?;
                let metadata = &self.reader.metadata;
                let scope = take_optional(record, metadata.len())?;
                let inlined_at = take_optional(record, metadata.len())?;
                self.last_location = scope.map(|scope| Location {
                    line,
                    column,
                    scope: metadata[scope],
                    inlined_at: inlined_at.map(|number| metadata[number]),
                });
                self.locate_last();
            }
            code::function::SAME_LOCATION => self.locate_last(),
            _ => self.instruction(record)?,
        }
        Ok(())
    }

    fn locate_last(&mut self) {
        let body = &mut self.body;
        body.locations.resize(body.instructions.len(), None);
        if let Some(last) = body.locations.last_mut() {
            *last = self.last_location;
        }
    }

    fn inner_block(&mut self, block: Block, record: &mut Record) -> Result {
        let read = match block.id {
            // A later constant would take the number of a result that was promised.
            block::CONSTANTS if !self.promised.is_empty() => {
                return Err(ReadError::Damaged("constants follow code"));
            }
            block::CONSTANTS => {
                self.reader.stream.enter(block);
                return self.reader.constants();
            }
            block::METADATA => Self::local_metadata,
            block::SYMBOLS => Self::name,
            block::ATTACHMENTS => Self::attachments,
            _ => {
                self.reader.stream.skip(block);
                return Ok(());
            }
        };
        self.reader.stream.enter(block);
        while self.reader.stream.next_record(record)? {
            read(self, record)?;
        }
        Ok(())
    }

    /// A local that is passed to an intrinsic as metadata.
    fn local_metadata(&mut self, record: &mut Record) -> Result {
        if record.code != code::metadata::VALUE {
            return Err(ReadError::Unsupported("a node inside a function"));
        }
        let ty = self.reader.take_type(record)?;
        let value = self.value(record.take()?, ty)?;
        let id = self.reader.module.metadata.push(Metadata::Local(value));
        self.reader.metadata.push(id);
        Ok(())
    }

    fn name(&mut self, record: &mut Record) -> Result {
        match record.code {
            code::symbol::ENTRY => {
                let Value::Local(local) = self.reader.value(record.take()?)? else {
                    return Err(ReadError::Damaged("a function names a global"));
                };
                self.body.local_names.insert(local, record.take_text());
            }
            code::symbol::BLOCK_ENTRY => {
                let label = self.take_label(record)?;
                self.body.block_names.insert(label, record.take_text());
            }
            _ => {}
        }
        Ok(())
    }

    fn attachments(&mut self, record: &mut Record) -> Result {
        let instruction = match record.remaining() % 2 {
            0 => None,
            _ => Some(record.take()?),
        };
        if instruction.is_some_and(|index: u32| index as usize >= self.body.instructions.len()) {
            return Err(ReadError::Damaged("metadata is attached to nothing"));
        }
        while record.remaining() > 0 {
            let kind = self.reader.attachment_kinds.get(&record.take()?).cloned();
            self.body.attachments.push(Attachment {
                instruction,
                kind: kind.ok_or(ReadError::Damaged("a kind of attachment is not defined"))?,
                node: self.reader.metadata(record.take()?)?,
            });
        }
        Ok(())
    }

    pub fn take_label(&self, record: &mut Record) -> Result<Label> {
        match record.take()? {
            label if label < self.block_count => Ok(label),
            _ => Err(ReadError::Damaged("a block is not defined")),
        }
    }

    /// The value with `number`. If that is still to come, it must be of type `ty`.
    pub fn value(&mut self, number: u32, ty: TypeId) -> Result<Value> {
        let values = &self.reader.values;
        if let Some(&known) = values.get(number as usize) {
            return Ok(known);
        }
        let ahead = number - values.len() as u32;
        let local = (self.body.locals.len() as u32).saturating_add(ahead);
        self.promised.push((local, ty));
        Ok(Value::Local(local))
    }

    /// The number of the value that is `distance` before the next one.
    pub fn number_before(&self, distance: u64) -> u32 {
        (self.reader.values.len() as u32).wrapping_sub(distance as u32)
    }

    /// Takes an operand whose type follows from the others.
    pub fn take_operand(&mut self, record: &mut Record, ty: TypeId) -> Result<Value> {
        self.value(self.number_before(record.take()?), ty)
    }

    /// Takes an operand, and the type that follows it if it is still to come.
    pub fn take_typed(&mut self, record: &mut Record) -> Result<Typed> {
        let number = self.number_before(record.take()?);
        let ty = match self.reader.values.get(number as usize) {
            Some(&known) => self.reader.module.type_of(known, &self.body.locals),
            None => self.reader.take_type(record)?,
        };
        let value = self.value(number, ty)?;
        Ok(Typed { value, ty })
    }
}
