//! The encoding of instructions.

use rspirv::spirv::Op as Spv;

/// Consecutive instructions.
#[derive(Default)]
pub struct Section {
    words: Vec<u32>,
    has_overflowed: bool,
}

impl Section {
    /// The length of an instruction has 16 bits.
    pub const MAX_WORDS: usize = u16::MAX as usize;

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Whether an instruction was too long, which spoils the section.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    #[inline]
    fn begin(&mut self, op: Spv, operand_count: usize) {
        self.has_overflowed |= operand_count >= Self::MAX_WORDS;
        self.words
            .push((operand_count as u32 + 1) << 16 | op as u32);
    }

    #[inline]
    pub fn push(&mut self, op: Spv, operands: &[u32]) {
        self.push_parts(op, operands, &[]);
    }

    #[inline]
    pub fn push_parts(&mut self, op: Spv, head: &[u32], tail: &[u32]) {
        self.begin(op, head.len() + tail.len());
        // Too few for `memcpy` to pay.
        for &word in head.iter().chain(tail) {
            self.words.push(word);
        }
    }

    /// An instruction with a string between its other operands. A string ends at its first zero.
    pub fn push_text(&mut self, op: Spv, head: &[u32], text: &str, tail: &[u32]) {
        let text = text.split('\0').next().unwrap_or_default();
        let (whole, rest) = text.as_bytes().as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);

        self.begin(op, head.len() + whole.len() + 1 + tail.len());
        self.words.extend_from_slice(head);
        self.words
            .extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(u32::from_le_bytes(last));
        self.words.extend_from_slice(tail);
    }

    /// Sets an operand that was not known when its instruction was written.
    pub fn patch(&mut self, position: usize, word: u32) {
        self.words[position] = word;
    }

    /// Moves all of `other` to the end of this.
    pub fn append(&mut self, other: &mut Section) {
        self.words.append(&mut other.words);
        self.has_overflowed |= other.has_overflowed;
    }
}
