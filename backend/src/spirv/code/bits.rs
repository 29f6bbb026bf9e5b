//! Ops on the bits and bytes of a number.
//!
//! Vulkan counts, finds and reverses bits only in words of 32.

use midend::ir::{Inst, InstData, Op, Operand, PackMode, Type, UnpackMode};
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op as Spv, PackedVectorFormat};

use super::Code;
use crate::spirv::writer::{Id, Scalar, UINT};

const WORD: Type = Type::I32;

impl Code<'_, '_> {
    pub(super) fn bit_op(&mut self, inst: Inst) {
        let InstData {
            op, ty, results, ..
        } = self.dfg[inst];
        let named = self.dfg.named(inst);
        let operands = self.ids_of(self.dfg.args(inst));
        let result = match (op, &operands[..]) {
            (Op::ReverseBits, &[value]) => self.reverse_bits(ty, value),
            (Op::CountBits, &[value]) => self.count_bits(ty, value),
            (Op::FirstBitLow, &[value]) => self.lowest_bit(ty, value),
            (Op::FirstBitHigh, &[value]) => self.leading_zeros(ty, value),
            (Op::FirstBitSignedHigh, &[value]) => {
                let sign = self.w.with_constant(
                    Spv::ShiftRightArithmetic,
                    ty,
                    value,
                    (ty.bits() - 1).into(),
                );
                let unlike_sign = self.w.compute(Spv::BitwiseXor, ty, &[value, sign]);
                self.leading_zeros(ty, unlike_sign)
            }
            (Op::InsertBits, &[width, offset, value, base]) => {
                self.insert_bits(ty, [width, offset], value, base)
            }
            (Op::AddCarry, &[a, b]) => {
                let sum = self.w.compute(Spv::IAdd, ty, &[a, b]);
                self.ids[results.get(1)] = self.w.compute(Spv::ULessThan, Type::I1, &[sum, a]);
                sum
            }
            (Op::MakeDouble, &[low, high]) => self.join_words(Type::F64, [low, high]),
            (Op::SplitDouble, &[value]) => {
                let [low, high] = self.split_words(value);
                self.ids[results.get(1)] = high;
                low
            }
            (Op::F32ToF16Bits, &[value]) => {
                let zero = self.w.float(Type::F32, 0.0);
                let pair = self.w.vector(Type::F32, &[value, zero]);
                self.w.glsl(Glsl::PackHalf2x16, WORD, &[pair])
            }
            (Op::F16BitsToF32, &[value]) => {
                let pair_type = self.w.vector_type(Scalar::plain(Type::F32), 2);
                let pair = self.w.glsl_as(Glsl::UnpackHalf2x16, pair_type, &[value]);
                self.w.component(Type::F32, pair, 2, 0)
            }
            (Op::Msad, &[reference, source, sum]) => {
                self.masked_differences(reference, source, sum)
            }
            (Op::Dot4AddI8 | Op::Dot4AddU8, &[sum, a, b]) => {
                self.packed_dot(sum, [a, b], op == Op::Dot4AddI8)
            }
            (Op::Unpack4x8, &[_, packed]) => {
                let is_signed =
                    self.dfg.as_bits(named[Operand::ByteMode]) == Some(UnpackMode::Signed as u64);
                for (result, byte) in results.iter().zip(self.bytes(packed, is_signed)) {
                    self.ids[result] = self.resize(byte, WORD, ty, is_signed);
                }
                return;
            }
            (Op::Pack4x8, [_, parts @ ..]) => {
                let mode = self.immediate(named[Operand::ByteMode], "the way of packing");
                self.pack(mode, ty, parts)
            }
            _ => self.unsupported(op),
        };
        self.define(inst, result);
    }

    /// The low and the high word of 64 bits.
    pub(super) fn split_words(&mut self, value: Id) -> [Id; 2] {
        let pair_type = self.w.vector_type(UINT, 2);
        let pair = self.w.op(Spv::Bitcast, pair_type, &[value]);
        [0, 1].map(|index| self.w.component(WORD, pair, 2, index))
    }

    pub(super) fn join_words(&mut self, ty: Type, words: [Id; 2]) -> Id {
        let pair = self.w.vector(WORD, &words);
        self.w.compute(Spv::Bitcast, ty, &[pair])
    }

    fn reverse_bits(&mut self, ty: Type, value: Id) -> Id {
        if ty == Type::I64 {
            let [low, high] = self
                .split_words(value)
                .map(|word| self.reverse_bits(WORD, word));
            return self.join_words(ty, [high, low]);
        }
        let word = self.resize(value, ty, WORD, false);
        let mut reversed = self.w.compute(Spv::BitReverse, WORD, &[word]);
        if ty != WORD {
            reversed = self.w.with_constant(
                Spv::ShiftRightLogical,
                WORD,
                reversed,
                (32 - ty.bits()).into(),
            );
        }
        self.resize(reversed, WORD, ty, false)
    }

    fn count_bits(&mut self, ty: Type, value: Id) -> Id {
        if ty == Type::I64 {
            let counts = self
                .split_words(value)
                .map(|word| self.count_bits(WORD, word));
            return self.w.compute(Spv::IAdd, WORD, &counts);
        }
        let word = self.resize(value, ty, WORD, false);
        self.w.compute(Spv::BitCount, WORD, &[word])
    }

    /// The position that `find` gives, or -1. `choose` picks between those in two words.
    fn find_bit(&mut self, ty: Type, value: Id, find: Glsl, choose: Glsl) -> Id {
        if ty != Type::I64 {
            let word = self.resize(value, ty, WORD, false);
            return self.w.glsl(find, WORD, &[word]);
        }
        let [low, high] = self
            .split_words(value)
            .map(|word| self.w.glsl(find, WORD, &[word]));
        // This leaves a -1 as it is.
        let high = self.w.with_constant(Spv::BitwiseOr, WORD, high, 32);
        self.w.glsl(choose, WORD, &[low, high])
    }

    fn lowest_bit(&mut self, ty: Type, value: Id) -> Id {
        self.find_bit(ty, value, Glsl::FindILsb, Glsl::UMin)
    }

    /// Or -1 for zero.
    fn leading_zeros(&mut self, ty: Type, value: Id) -> Id {
        let highest = self.find_bit(ty, value, Glsl::FindUMsb, Glsl::SMax);
        let last = self.w.uint(ty.bits() - 1);
        let zeros = self.w.compute(Spv::ISub, WORD, &[last, highest]);
        let is_zero = self.w.compare(Spv::IEqual, WORD, highest, u64::MAX);
        self.w.select(WORD, is_zero, highest, zeros)
    }

    /// By shifts, since `OpBitFieldInsert` is undefined for a field that passes the last bit.
    fn insert_bits(&mut self, ty: Type, field: [Id; 2], value: Id, base: Id) -> Id {
        let [width, offset] = field.map(|count| {
            self.w
                .with_constant(Spv::BitwiseAnd, ty, count, (ty.bits() - 1).into())
        });
        let ones = self.w.int(ty, u64::MAX);
        let above = self.w.compute(Spv::ShiftLeftLogical, ty, &[ones, width]);
        let within = self.w.compute(Spv::Not, ty, &[above]);
        let [mask, value] =
            [within, value].map(|bits| self.w.compute(Spv::ShiftLeftLogical, ty, &[bits, offset]));
        let differences = self.w.compute(Spv::BitwiseXor, ty, &[value, base]);
        let changes = self.w.compute(Spv::BitwiseAnd, ty, &[differences, mask]);
        self.w.compute(Spv::BitwiseXor, ty, &[base, changes])
    }

    fn bytes(&mut self, word: Id, is_signed: bool) -> [Id; 4] {
        let extract = if is_signed {
            Spv::BitFieldSExtract
        } else {
            Spv::BitFieldUExtract
        };
        [0, 8, 16, 24].map(|offset| {
            let operands = [word, self.w.uint(offset), self.w.uint(8)];
            self.w.compute(extract, WORD, &operands)
        })
    }

    fn masked_differences(&mut self, reference: Id, source: Id, mut sum: Id) -> Id {
        let [references, sources] = [reference, source].map(|word| self.bytes(word, false));
        for (reference, source) in references.into_iter().zip(sources) {
            let difference = self.w.compute(Spv::ISub, WORD, &[reference, source]);
            let distance = self.w.glsl(Glsl::SAbs, WORD, &[difference]);
            let counts = self.w.compare(Spv::INotEqual, WORD, reference, 0);
            let larger = self.w.compute(Spv::IAdd, WORD, &[sum, distance]);
            sum = self.w.select(WORD, counts, larger, sum);
        }
        sum
    }

    fn packed_dot(&mut self, mut sum: Id, words: [Id; 2], is_signed: bool) -> Id {
        if self.w.version >= 6 {
            self.w.require(Capability::DotProduct);
            self.w.require(Capability::DotProductInput4x8BitPacked);
            let dot = if is_signed { Spv::SDot } else { Spv::UDot };
            let format = PackedVectorFormat::PackedVectorFormat4x8Bit as u32;
            let product = self.w.compute(dot, WORD, &[words[0], words[1], format]);
            return self.w.compute(Spv::IAdd, WORD, &[sum, product]);
        }
        let [left, right] = words.map(|word| self.bytes(word, is_signed));
        for (a, b) in left.into_iter().zip(right) {
            let product = self.w.compute(Spv::IMul, WORD, &[a, b]);
            sum = self.w.compute(Spv::IAdd, WORD, &[sum, product]);
        }
        sum
    }

    fn pack(&mut self, mode: u32, ty: Type, parts: &[Id]) -> Id {
        let limits = match mode {
            _ if mode == PackMode::ClampUnsigned as u32 => Some([0, 255]),
            _ if mode == PackMode::ClampSigned as u32 => Some([-128, 127]),
            _ => None,
        };
        let mut packed = self.w.uint(0);
        for (&part, offset) in parts.iter().zip([0, 8, 16, 24]) {
            let mut byte = self.resize(part, ty, WORD, true);
            if let Some(limits) = limits {
                let [low, high] = limits.map(|limit: i32| self.w.uint(limit.cast_unsigned()));
                byte = self.w.glsl(Glsl::SClamp, WORD, &[byte, low, high]);
            }
            let operands = [packed, byte, self.w.uint(offset), self.w.uint(8)];
            packed = self.w.compute(Spv::BitFieldInsert, WORD, &operands);
        }
        packed
    }
}
