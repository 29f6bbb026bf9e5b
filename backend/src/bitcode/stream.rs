//! Writes LLVM's bitstream: nested blocks of records, in fields of any width.

use super::MAGIC;
use super::code::{block, block_info, stream::*};

/// Every block here has abbreviation ids of this width.
const ID_WIDTH: u32 = 3;

/// The bits and the width of each field that takes one or two chunks, as nearly all do.
static SHORT_FIELDS: [(u16, u16); 1 << 10] = {
    let mut fields = [(0, 0); 1 << 10];
    let mut value = 0;
    while (value as usize) < fields.len() {
        fields[value as usize] = match (value % 32, value / 32) {
            (low, 0) => (low, 6),
            (low, high) => (low | 32 | high << 6, 12),
        };
        value += 1;
    }
    fields
};

/// The id of an abbreviation for one kind of record that ends in text, at eight bits a byte.
#[derive(Clone, Copy)]
pub struct TextRecord(u32);

pub struct Stream {
    bytes: Vec<u8>,
    /// Fewer than 32 bits that are not in `bytes` yet.
    pending: u64,
    pending_len: u32,
    /// Where the contents of each open block start.
    open: Vec<usize>,
    /// The id of the next abbreviation in the block that was entered last.
    next_abbreviation: u32,
}

impl Stream {
    pub fn new(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend(MAGIC);
        Self {
            bytes,
            pending: 0,
            pending_len: 0,
            open: Vec::new(),
            next_abbreviation: FIRST_ABBREVIATION,
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    #[inline]
    fn fixed(&mut self, value: u32, width: u32) {
        self.pending |= u64::from(value) << self.pending_len;
        self.pending_len += width;
        if self.pending_len >= 32 {
            self.bytes
                .extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_len -= 32;
        }
    }

    /// Writes `value` in chunks of `WIDTH` bits, whose top bit says that another follows.
    #[inline(never)]
    fn variable<const WIDTH: u32>(&mut self, mut value: u64) {
        let more = 1 << (WIDTH - 1);
        while value >= more {
            self.fixed(((value % more) | more) as u32, WIDTH);
            value /= more;
        }
        self.fixed(value as u32, WIDTH);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_len) % 32);
    }

    pub fn enter(&mut self, block: u32) {
        self.fixed(
            ENTER_BLOCK,
            if self.open.is_empty() {
                OUTERMOST_ID_WIDTH
            } else {
                ID_WIDTH
            },
        );
        self.variable::<8>(block.into());
        self.variable::<4>(ID_WIDTH.into());
        self.align();
        self.fixed(0, 32);
        self.open.push(self.bytes.len());
        self.next_abbreviation = FIRST_ABBREVIATION;
    }

    pub fn end(&mut self) {
        self.fixed(END_BLOCK, ID_WIDTH);
        self.align();
        let start = self.open.pop().expect("a block is open");
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    /// Starts a record, whose `len` fields must follow.
    #[inline]
    pub fn begin(&mut self, code: u32, len: usize) {
        self.fixed(UNABBREVIATED, ID_WIDTH);
        self.field(code);
        self.field(len as u64);
    }

    #[inline]
    pub fn field(&mut self, value: impl Into<u64>) {
        let value = value.into();
        match usize::try_from(value)
            .ok()
            .and_then(|value| SHORT_FIELDS.get(value))
        {
            Some(&(bits, width)) => self.fixed(bits.into(), width.into()),
            None => self.variable::<6>(value),
        }
    }

    #[inline]
    pub fn record<T: Into<u64> + Copy>(&mut self, code: u32, fields: &[T]) {
        self.begin(code, fields.len());
        for &field in fields {
            self.field(field);
        }
    }

    /// Lets the current block write records of `code` as [`text`](Self::text).
    pub fn abbreviate_text(&mut self, code: u32) -> TextRecord {
        self.abbreviate(code, &[(ARRAY, None), (FIXED, Some(8))])
    }

    /// Like [`abbreviate_text`](Self::abbreviate_text), with a number before the text.
    pub fn abbreviate_numbered_text(&mut self, code: u32) -> TextRecord {
        self.abbreviate(
            code,
            &[(VARIABLE, Some(8)), (ARRAY, None), (FIXED, Some(8))],
        )
    }

    /// Writes a `BLOCKINFO` block, which abbreviates numbered text in every later `block`.
    pub fn abbreviate_text_in_every(&mut self, block: u32, code: u32) -> TextRecord {
        self.enter(block::BLOCK_INFO);
        self.record(block_info::SET_BLOCK, &[block]);
        let record = self.abbreviate_numbered_text(code);
        self.end();
        record
    }

    /// Each of `operands` is an encoding and its width.
    fn abbreviate(&mut self, code: u32, operands: &[(u32, Option<u64>)]) -> TextRecord {
        const LITERAL: u32 = 1;
        self.fixed(DEFINE_ABBREVIATION, ID_WIDTH);
        self.variable::<5>(1 + operands.len() as u64);
        self.fixed(LITERAL, 1);
        self.variable::<8>(code.into());
        for &(encoding, width) in operands {
            self.fixed(encoding << 1, 4);
            if let Some(width) = width {
                self.variable::<5>(width);
            }
        }
        self.next_abbreviation += 1;
        TextRecord(self.next_abbreviation - 1)
    }

    pub fn text(
        &mut self,
        TextRecord(id): TextRecord,
        number: Option<u32>,
        text: impl AsRef<[u8]>,
    ) {
        let text = text.as_ref();
        self.fixed(id, ID_WIDTH);
        if let Some(number) = number {
            self.variable::<8>(number.into());
        }
        self.variable::<6>(text.len() as u64);
        let (words, rest) = text.as_chunks();
        for &word in words {
            self.fixed(u32::from_le_bytes(word), 32);
        }
        for &byte in rest {
            self.fixed(byte.into(), 8);
        }
    }
}
