//! `SubgroupId` and `NumSubgroups`. Direct3D does not number the waves of a group.
//!
//! In a group of one dimension, waves are runs of threads. In any other they may be tiles, as quads
//! can be, so the waves count themselves: each sets the bit of its first thread, and takes that
//! bit's rank. Unlike a ticket from a counter, that is the same in every run, and gives runs of
//! threads their usual numbers.

use midend::ir::{
    AtomicOp, Builder, Global, Hint, IntPredicate, Op, Reduction, Storage, Type, Value,
};

use super::Shader;
use super::functions::bits::{self, low_bits};
use super::variables::sync_group;

/// A larger group is refused later.
const MAX_THREADS: u32 = 1024;

#[derive(Clone, Copy)]
pub struct Waves {
    /// The number of the lane's own wave.
    pub own: Value,
    pub count: Value,
}

impl Shader<'_> {
    /// Every thread of the group must run this together.
    pub(super) fn number_waves(&mut self) -> Waves {
        let threads = self.thread_count().min(MAX_THREADS);
        if self.modes.threads[1..] == [1, 1] {
            return number_runs(&mut self.b, threads);
        }
        let words = threads.div_ceil(32);
        let firsts = Global::array(
            "first_threads",
            Storage::GroupShared,
            Type::I32,
            words,
            self.b.span,
        );
        let firsts = self.b.global(self.module.globals.push(firsts));
        rank_first_threads(&mut self.b, firsts, words)
    }
}

fn number_runs(b: &mut Builder, threads: u32) -> Waves {
    let size = b.op(Op::WaveLaneCount, &[]);
    let thread = b.op(Op::ThreadIndexInGroup, &[]);
    let first = b.op(Op::WaveReadFirst, &[thread]);
    let padded = b.op_imm(Op::Add, size, (threads - 1).into());
    Waves {
        own: b.op(Op::UDiv, &[first, size]),
        count: b.op(Op::UDiv, &[padded, size]),
    }
}

/// `firsts` is workgroup memory of `words` words, with a bit for each thread.
fn rank_first_threads(b: &mut Builder, firsts: Value, words: u32) -> Waves {
    let zero = b.i32(0);
    let thread = b.op(Op::ThreadIndexInGroup, &[]);
    let has_word = b.op_imm(Op::ICmp(IntPredicate::Ult), thread, words.into());
    b.begin_if(has_word, Hint::None);
    b.store(firsts, thread, zero);
    b.end();
    sync_group(b);

    let first = b.op(Op::WaveReduce(Reduction::UMin), &[thread]);
    let is_first = b.icmp(IntPredicate::Eq, thread, first);
    b.begin_if(is_first, Hint::None);
    let word = b.op_imm(Op::LShr, thread, 5);
    let one = b.i32(1);
    let bit = bits::shift(b, Op::Shl, one, thread);
    b.op(Op::Atomic(AtomicOp::Or), &[firsts, word, bit]);
    b.end();
    sync_group(b);

    let mut waves = Waves {
        own: zero,
        count: zero,
    };
    for word in 0..words {
        let index = b.i32(word);
        let bits = b.load(Type::I32, firsts, index);
        let position = b.op_imm(Op::Sub, first, (32 * word).into());
        let position = b.op_imm(Op::SMax, position, 0);
        let below = low_bits(b, Type::I32, position);
        let earlier = b.op(Op::And, &[bits, below]);
        for (sum, bits) in [(&mut waves.own, earlier), (&mut waves.count, bits)] {
            let count = b.op(Op::CountBits, &[bits]);
            *sum = b.op(Op::Add, &[*sum, count]);
        }
    }
    waves
}
