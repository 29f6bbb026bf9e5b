//! Values that DXIL moves as 32-bit words: 64-bit texels, 64-bit raw data before model 6.3, and all
//! that a texture buffer holds.

use midend::ir::{Op, Type};

use super::FunctionEmitter;
use super::call::Arguments;
use crate::bitcode::Value;

impl FunctionEmitter<'_, '_> {
    /// Gives the load in hand its results from a row of `words`, in which each takes `width` bytes.
    pub(super) fn set_results_from_row(&mut self, words: Value, width: u32) {
        for index in 0..self.data.results.len() {
            if !self.is_used(index) {
                continue;
            }
            let value = match width {
                8 => self.join_words(words, index),
                _ => self.narrow_value(words, index as u32 * width, width),
            };
            self.set_result(index, value);
        }
    }

    /// The value that takes `width` bytes at `offset` in `words`.
    fn narrow_value(&mut self, words: Value, offset: u32, width: u32) -> Value {
        let mut value = self.extract(words, offset as usize / 4);
        if !offset.is_multiple_of(4) {
            let half = self.u32(16);
            value = self.binary(Op::LShr, value, half);
        }
        let casts: &[_] = match (self.data.ty, width) {
            (Type::F32, _) => &[(Op::Bitcast, Type::F32)],
            (Type::F16, 4) => &[(Op::Bitcast, Type::F32), (Op::FTrunc, Type::F16)],
            (Type::F16, _) => &[(Op::Trunc, Type::I16), (Op::Bitcast, Type::F16)],
            (Type::I16, _) => &[(Op::Trunc, Type::I16)],
            _ => &[],
        };
        for &(op, to) in casts {
            value = self.cast(op, value, to);
        }
        value
    }

    /// Makes the two 64-bit values in `words` the results from `first` on.
    pub(super) fn set_wide_results(&mut self, words: Value, first: usize) {
        for index in 0..2 {
            if self.is_used(first + index) {
                let value = self.join_words(words, index);
                self.set_result(first + index, value);
            }
        }
        if first == 0 {
            self.set_status(words);
        }
    }

    fn join_words(&mut self, words: Value, index: usize) -> Value {
        let halves = [2 * index, 2 * index + 1].map(|index| self.extract(words, index));
        if self.data.ty == Type::F64 {
            return self.evaluate(Op::MakeDouble, Type::F64, &halves);
        }
        let [low, high] = halves.map(|half| self.cast(Op::ZExt, half, Type::I64));
        let shift = self.bits(Type::I64, 32);
        let high = self.binary(Op::Shl, high, shift);
        self.binary(Op::Or, low, high)
    }

    /// The low and the high word of each of `values`.
    pub(super) fn split_words(&mut self, values: &[Value]) -> Arguments {
        let mut words = Arguments::new();
        for &value in values {
            if let Some(bits) = self.emitter.llvm.as_number(value) {
                // Splitting it at run time would ask the device for 64-bit ops.
                words.push(self.u32(bits as u32));
                words.push(self.u32((bits >> 32) as u32));
            } else if self.data.ty == Type::F64 {
                let pair = self.evaluate(Op::SplitDouble, Type::F64, &[value]);
                words.extend([0, 1].map(|index| self.extract(pair, index)));
            } else {
                let shift = self.bits(Type::I64, 32);
                let high = self.binary(Op::LShr, value, shift);
                words.extend([value, high].map(|half| self.cast(Op::Trunc, half, Type::I32)));
            }
        }
        words
    }
}
