//! Takes LLVM's bitstream apart into blocks and records.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{ReadError, Result};
use crate::bitcode::MAGIC;
use crate::bitcode::code::{block, block_info, stream::*};

/// How an abbreviation gives one operand.
#[derive(Clone, Copy)]
enum Operand {
    Scalar(Scalar),
    Array(Scalar),
    Blob,
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

type Abbreviation = Rc<[Operand]>;

/// A block that has been entered.
struct Scope {
    id_width: u32,
    /// Those of the `BLOCKINFO` block come first.
    inherited: Rc<Vec<Abbreviation>>,
    own: Vec<Abbreviation>,
}

pub enum Entry {
    /// The start of a block, which must be [entered](Stream::enter) or [skipped](Stream::skip).
    Block(Block),
    Record,
    End,
}

pub struct Block {
    pub id: u32,
    id_width: u32,
    /// In bits.
    end: usize,
}

/// A record, whose fields are taken from the front.
#[derive(Default)]
pub struct Record {
    pub code: u32,
    fields: Vec<u64>,
    taken: usize,
}

impl Record {
    pub fn remaining(&self) -> usize {
        self.fields.len() - self.taken
    }

    pub fn take<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let field = *self
            .fields
            .get(self.taken)
            .ok_or(ReadError::Damaged("a record is too short"))?;
        self.taken += 1;
        T::try_from(field).map_err(|_| ReadError::Damaged("a number is too large"))
    }

    /// A field that a shorter form of the record leaves out, which means 0.
    pub fn take_or_zero<T: TryFrom<u64> + Default>(&mut self) -> Result<T> {
        match self.remaining() {
            0 => Ok(T::default()),
            _ => self.take(),
        }
    }

    pub fn take_flag(&mut self) -> Result<bool> {
        Ok(self.take_or_zero::<u64>()? != 0)
    }

    pub fn take_rest(&mut self) -> &[u64] {
        let start = std::mem::replace(&mut self.taken, self.fields.len());
        &self.fields[start..]
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.take_rest().iter().map(|&field| field as u8).collect()
    }

    pub fn take_text(&mut self) -> String {
        String::from_utf8_lossy(&self.take_bytes()).into_owned()
    }

    /// Takes text and the zero that ends it.
    pub fn take_terminated_text(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        loop {
            match self.take::<u64>()? {
                0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
                field => bytes.push(field as u8),
            }
        }
    }
}

pub struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    scope: Scope,
    outer: Vec<Scope>,
    /// By the id of the blocks that they are for.
    shared: FxHashMap<u32, Rc<Vec<Abbreviation>>>,
    /// How many more fields may be read. A literal takes no bits, so without this a few bytes could
    /// stand for any number of fields.
    allowance: usize,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(&MAGIC) {
            return Err(ReadError::NotBitcode);
        }
        Ok(Self {
            bytes,
            position: 8 * MAGIC.len(),
            scope: Scope {
                id_width: OUTERMOST_ID_WIDTH,
                inherited: Rc::default(),
                own: Vec::new(),
            },
            outer: Vec::new(),
            shared: FxHashMap::default(),
            allowance: bytes.len().saturating_mul(8),
        })
    }

    /// Reads on in the current block. A record goes into `record`.
    pub fn next(&mut self, record: &mut Record) -> Result<Entry> {
        loop {
            match self.fixed(self.scope.id_width)? as u32 {
                END_BLOCK => return self.leave().map(|()| Entry::End),
                ENTER_BLOCK => {
                    let block = self.block_header()?;
                    if block.id != block::BLOCK_INFO {
                        return Ok(Entry::Block(block));
                    }
                    self.enter(block);
                    self.block_info(record)?;
                }
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    self.scope.own.push(abbreviation);
                }
                id => return self.record(id, record).map(|()| Entry::Record),
            }
        }
    }

    /// Reads the next record of a block whose inner blocks mean nothing. False at its end.
    pub fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            match self.next(record)? {
                Entry::Block(block) => self.skip(block),
                Entry::Record => return Ok(true),
                Entry::End => return Ok(false),
            }
        }
    }

    pub fn enter(&mut self, block: Block) {
        let scope = Scope {
            id_width: block.id_width,
            inherited: self.shared.get(&block.id).cloned().unwrap_or_default(),
            own: Vec::new(),
        };
        self.outer.push(std::mem::replace(&mut self.scope, scope));
    }

    pub fn skip(&mut self, block: Block) {
        self.position = block.end;
    }

    fn leave(&mut self) -> Result {
        self.align();
        let outer = self.outer.pop();
        self.scope = outer.ok_or(ReadError::Damaged("a block ends that never began"))?;
        Ok(())
    }

    fn block_header(&mut self) -> Result<Block> {
        let id = self.variable(8)? as u32;
        let id_width = self.variable(4)?;
        if !(2..=32).contains(&id_width) {
            return Err(ReadError::Damaged("a block has no valid width"));
        }
        self.align();
        let bits = 32 * self.fixed(32)?;
        Ok(Block {
            id,
            id_width: id_width as u32,
            end: self.position + self.within_input(bits)?,
        })
    }

    /// Reads the block that defines abbreviations for other blocks.
    fn block_info(&mut self, record: &mut Record) -> Result {
        const MALFORMED: ReadError = ReadError::Damaged("the BLOCKINFO block is malformed");
        let mut target = None;
        loop {
            match self.fixed(self.scope.id_width)? as u32 {
                END_BLOCK => return self.leave(),
                ENTER_BLOCK => return Err(MALFORMED),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    let known = self.shared.entry(target.ok_or(MALFORMED)?).or_default();
                    // This fails inside a block of the kind that it is for.
                    Rc::get_mut(known).ok_or(MALFORMED)?.push(abbreviation);
                }
                id => {
                    self.record(id, record)?;
                    if record.code == block_info::SET_BLOCK {
                        target = Some(record.take()?);
                    }
                }
            }
        }
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        const MALFORMED: ReadError = ReadError::Damaged("an abbreviation is malformed");
        let count = self.variable(5)?;
        let mut operands = Vec::new();
        let mut in_array = false;
        for _ in 0..self.within_input(count)? {
            let scalar = if self.fixed(1)? == 1 {
                Scalar::Literal(self.variable(8)?)
            } else {
                match self.fixed(3)? as u32 {
                    encoding @ (FIXED | VARIABLE) => match self.variable(5)? {
                        0 => Scalar::Literal(0),
                        width @ 1..=32 if encoding == FIXED => Scalar::Fixed(width as u32),
                        width @ 2..=32 => Scalar::Variable(width as u32),
                        _ => return Err(MALFORMED),
                    },
                    CHAR6 => Scalar::Char6,
                    ARRAY if !in_array => {
                        in_array = true;
                        continue;
                    }
                    BLOB if !in_array => {
                        operands.push(Operand::Blob);
                        continue;
                    }
                    _ => return Err(MALFORMED),
                }
            };
            operands.push(match std::mem::take(&mut in_array) {
                true => Operand::Array(scalar),
                false => Operand::Scalar(scalar),
            });
        }
        Ok(operands.into())
    }

    /// The code is read as the first field.
    fn record(&mut self, id: u32, record: &mut Record) -> Result {
        record.fields.clear();
        record.taken = 0;
        if id == UNABBREVIATED {
            self.fields(Scalar::Variable(6), 1, record)?;
            self.array(Scalar::Variable(6), record)?;
        } else {
            let index = (id - FIRST_ABBREVIATION) as usize;
            let Scope { inherited, own, .. } = &self.scope;
            let known = inherited.iter().chain(own).nth(index).cloned();
            let abbreviation = known.ok_or(ReadError::Damaged("an abbreviation is not defined"))?;
            for &operand in abbreviation.iter() {
                match operand {
                    Operand::Scalar(scalar) => self.fields(scalar, 1, record)?,
                    Operand::Array(element) => self.array(element, record)?,
                    Operand::Blob => {
                        let len = self.variable(6)?;
                        self.align();
                        self.fields(Scalar::Fixed(8), len, record)?;
                        self.align();
                    }
                }
            }
        }
        record.code = record.take()?;
        Ok(())
    }

    fn array(&mut self, element: Scalar, record: &mut Record) -> Result {
        let len = self.variable(6)?;
        self.fields(element, len, record)
    }

    fn fields(&mut self, scalar: Scalar, count: u64, record: &mut Record) -> Result {
        const LETTERS: &[u8; 64] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        self.spend(count)?;
        for _ in 0..count {
            record.fields.push(match scalar {
                Scalar::Literal(value) => value,
                Scalar::Fixed(width) => self.fixed(width)?,
                Scalar::Variable(width) => self.variable(width)?,
                Scalar::Char6 => LETTERS[self.fixed(6)? as usize].into(),
            });
        }
        Ok(())
    }

    /// Accounts for `count` items that may have taken no bits.
    pub fn spend(&mut self, count: u64) -> Result {
        if count > self.allowance as u64 {
            return Err(ReadError::Damaged("it has more fields than bits"));
        }
        self.allowance -= count as usize;
        Ok(())
    }

    /// `bits`, if so many are left.
    fn within_input(&self, bits: u64) -> Result<usize> {
        if (self.position as u64).saturating_add(bits) > 8 * self.bytes.len() as u64 {
            return Err(ReadError::Truncated);
        }
        Ok(bits as usize)
    }

    /// `width` is at most 32.
    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        let len = self.within_input(width.into())?;
        let rest = &self.bytes[self.position / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let bits = u64::from_le_bytes(window) >> (self.position % 8);
        self.position += len;
        Ok(bits & ((1 << width) - 1))
    }

    /// Reads chunks of `width` bits, whose top bit says that another follows.
    #[inline]
    fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk < more {
                return Ok(value);
            }
        }
        Err(ReadError::Damaged("a number is too large"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}
