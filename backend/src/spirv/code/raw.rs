//! Byte-address buffers, which are arrays of words.

use midend::ir::{Inst, Op, Operand, ResultShape, Type, Value};
use rspirv::spirv::Op as Spv;

use super::Code;
use super::atomics::Target;
use super::handles::Descriptor;
use crate::spirv::resources::Aspect;
use crate::spirv::writer::{Id, Scalar, UINT};

const WORD: Type = Type::I32;

/// An offset into a buffer, which is folded if it is a constant.
#[derive(Clone, Copy)]
enum Offset {
    Constant(u32),
    Computed(Id),
}

impl Code<'_, '_> {
    fn offset(&mut self, value: Value) -> Offset {
        match self.dfg.as_bits(value) {
            Some(bits) => Offset::Constant(bits as u32),
            None => Offset::Computed(self.id(value)),
        }
    }

    fn offset_id(&mut self, offset: Offset) -> Id {
        match offset {
            Offset::Constant(constant) => self.w.uint(constant),
            Offset::Computed(id) => id,
        }
    }

    fn advance(&mut self, offset: Offset, by: u32) -> Offset {
        match offset {
            Offset::Constant(constant) => Offset::Constant(constant.wrapping_add(by)),
            Offset::Computed(_) if by == 0 => offset,
            Offset::Computed(id) => {
                Offset::Computed(self.w.with_constant(Spv::IAdd, WORD, id, by.into()))
            }
        }
    }

    /// From bytes to elements of type `unit`.
    fn in_units(&mut self, bytes: Offset, unit: Type) -> Offset {
        let shift = unit.bytes().ilog2();
        match bytes {
            Offset::Constant(constant) => Offset::Constant(constant >> shift),
            Offset::Computed(id) => Offset::Computed(self.w.with_constant(
                Spv::ShiftRightLogical,
                WORD,
                id,
                shift.into(),
            )),
        }
    }

    /// How many of the lowest bits of `value` are sure to be zero, from a look at `depth` ops.
    fn known_zeros(&self, value: Value, depth: u32) -> u32 {
        if let Some(bits) = self.dfg.as_bits(value) {
            return (bits as u32).trailing_zeros();
        }
        let zeros = |operand| self.known_zeros(operand, depth - 1);
        match self.dfg.view(value).filter(|_| depth > 0) {
            Some((Op::Add | Op::Sub | Op::Or, &[a, b])) => zeros(a).min(zeros(b)),
            Some((Op::Mul, &[a, b])) => zeros(a) + zeros(b),
            Some((Op::Shl, &[a, count])) => {
                zeros(a) + self.dfg.as_bits(count).map_or(0, |count| count as u32 % 32)
            }
            _ => 0,
        }
    }

    fn element(&mut self, buffer: &Descriptor, index: Offset, scalar: Scalar) -> Target {
        let indices = [self.w.uint(0), self.offset_id(index)];
        self.scalar_in(buffer, &indices, scalar)
    }

    fn word(&mut self, buffer: &Descriptor, first: Offset, ahead: u32) -> Target {
        let index = self.advance(first, ahead);
        self.element(buffer, index, UINT)
    }

    fn load_word(&mut self, buffer: &Descriptor, first: Offset, ahead: u32) -> Id {
        let word = self.word(buffer, first, ahead);
        self.w.compute(Spv::Load, WORD, &[word.pointer])
    }

    fn store_word(&mut self, buffer: &Descriptor, first: Offset, ahead: u32, value: Id) {
        let word = self.word(buffer, first, ahead);
        self.w.act(Spv::Store, &[word.pointer, value]);
    }

    /// The word that holds the 16 bits at `ahead` halves after `start`, and their lowest bit in it.
    fn half(&mut self, buffer: &Descriptor, start: Offset, ahead: u32) -> (Target, Id) {
        let bytes = self.advance(start, 2 * ahead);
        let shift = match bytes {
            Offset::Constant(constant) => self.w.uint((constant & 2) * 8),
            Offset::Computed(id) => {
                let byte = self.w.with_constant(Spv::BitwiseAnd, WORD, id, 2);
                self.w.with_constant(Spv::ShiftLeftLogical, WORD, byte, 3)
            }
        };
        let index = self.in_units(bytes, WORD);
        (self.element(buffer, index, UINT), shift)
    }

    pub(super) fn raw_load(&mut self, inst: Inst) {
        self.refuse_status(inst);
        let data = &self.dfg[inst];
        let named = self.dfg.named(inst);
        let Some(buffer) = self.descriptor(named[Operand::Resource], Aspect::Contents) else {
            return;
        };
        let ty = data.ty;
        let mut start = self.offset(named[Operand::Index]);
        if ty.bits() > 16 {
            start = self.in_units(start, WORD);
        }
        for (result, index) in data.results.iter().take(ResultShape::STATUS).zip(0..) {
            if !self.live.is_used(result) {
                continue;
            }
            self.ids[result] = match ty.bits() {
                16 => {
                    let (word, shift) = self.half(&buffer, start, index);
                    let word = self.w.compute(Spv::Load, WORD, &[word.pointer]);
                    let bits = self.w.compute(Spv::ShiftRightLogical, WORD, &[word, shift]);
                    let bits = self.resize(bits, WORD, Type::I16, false);
                    self.w
                        .convert(bits, Scalar::plain(Type::I16), Scalar::plain(ty), 1)
                }
                64 => {
                    let words = [0, 1].map(|word| self.load_word(&buffer, start, 2 * index + word));
                    self.join_words(ty, words)
                }
                _ => {
                    let word = self.load_word(&buffer, start, index);
                    self.w.convert(word, UINT, Scalar::plain(ty), 1)
                }
            };
        }
    }

    pub(super) fn raw_store(&mut self, inst: Inst) {
        let ty = self.dfg[inst].ty;
        let named = self.dfg.named(inst);
        let Some(buffer) = self.descriptor(named[Operand::Resource], Aspect::Contents) else {
            return;
        };
        let values = self.ids_of(named.all(Operand::Value));
        if ty.bits() == 16 {
            return self.store_halves(&buffer, named[Operand::Index], ty, &values);
        }
        let start = self.offset(named[Operand::Index]);
        let first = self.in_units(start, WORD);
        for (value, index) in values.into_iter().zip(0..) {
            if ty.bits() == 64 {
                let [low, high] = self.split_words(value);
                self.store_word(&buffer, first, 2 * index, low);
                self.store_word(&buffer, first, 2 * index + 1, high);
            } else {
                let word = self.w.convert(value, Scalar::plain(ty), UINT, 1);
                self.store_word(&buffer, first, index, word);
            }
        }
    }

    /// Half a word is changed atomically, since another lane may be storing the other half.
    fn store_halves(&mut self, buffer: &Descriptor, offset: Value, ty: Type, values: &[Id]) {
        let start = self.offset(offset);
        let mut paired = 0;
        if values.len() > 1 && self.known_zeros(offset, 4) >= 2 {
            let first = self.in_units(start, WORD);
            for (pair, index) in values.chunks_exact(2).zip(0..) {
                let pair = self.w.vector(ty, pair);
                let word = self.w.compute(Spv::Bitcast, WORD, &[pair]);
                self.store_word(buffer, first, index, word);
                paired += 2;
            }
        }
        for (&value, index) in values.iter().zip(0..).skip(paired) {
            let (word, shift) = self.half(buffer, start, index);
            let bits = self
                .w
                .convert(value, Scalar::plain(ty), Scalar::plain(Type::I16), 1);
            let unshifted = [
                self.w.uint(0xFFFF),
                self.resize(bits, Type::I16, WORD, false),
            ];
            let [mask, bits] =
                unshifted.map(|low| self.w.compute(Spv::ShiftLeftLogical, WORD, &[low, shift]));
            let kept = self.w.compute(Spv::Not, WORD, &[mask]);
            self.update(Spv::AtomicAnd, word, &[kept]);
            self.update(Spv::AtomicOr, word, &[bits]);
        }
    }

    /// The integer of type `ty` at a byte offset, for an atomic op.
    pub(super) fn raw_target(&mut self, handle: Value, offset: Value, ty: Type) -> Option<Target> {
        let (aspect, unit) = match ty {
            Type::I64 => (Aspect::WideWords, ty),
            _ => (Aspect::Contents, WORD),
        };
        let buffer = self.descriptor(handle, aspect)?;
        let offset = self.offset(offset);
        let index = self.in_units(offset, unit);
        Some(self.element(&buffer, index, Scalar::plain(unit)))
    }
}
