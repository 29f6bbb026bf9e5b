//! Whether two neighbouring raw accesses do the same as one wider access.
//!
//! They do not if one can be out of bounds and take the other with it. Drivers check the words of a
//! raw access one by one, but do not wrap their addresses: a pair at -4 and 0 finds word 0, and a
//! wide access at -4 does not. In a structured buffer, an access that leaves its element is
//! undefined as a whole (Direct3D 11.3, `ld_structured`).

use crate::analysis::{Interval, Ranges};
use crate::interface::{Contents, Interface};
use crate::ir::{Dfg, Inst, Op, Operand, Tree, Value};

pub(super) struct Bounds<'a> {
    tree: &'a Tree,
    interface: &'a Interface,
    group_size: Option<[u32; 3]>,
    /// Found on first use, since low bits settle most questions.
    ranges: Option<Ranges<'a>>,
}

impl<'a> Bounds<'a> {
    pub fn new(tree: &'a Tree, interface: &'a Interface, group_size: Option<[u32; 3]>) -> Self {
        Self {
            tree,
            interface,
            group_size,
            ranges: None,
        }
    }

    /// Whether `access`, of `words` words, may join an access to the `words_before` words just
    /// below it.
    pub fn may_join(&mut self, access: Inst, words_before: usize, words: usize) -> bool {
        let dfg = &self.tree.dfg;
        let args = dfg.named(access);
        let offset = args[dfg.byte_operand(args)];
        let before = 4 * words_before as u64;
        let size = 4 * words as u64;
        let low_bits = LowBits::of(dfg, offset, 0);
        match self
            .interface
            .type_of_handle(dfg, args[Operand::Resource])
            .map(|ty| ty.contents)
        {
            Some(Contents::Elements { stride, .. }) => {
                // An aligned block that divides the stride is inside the element as a whole, or
                // outside.
                let block = 1 << low_bits.count.min(stride.trailing_zeros());
                let fits =
                    |range: Interval, end: u64| range.low >= before && range.high + size <= end;
                fits(Interval::exactly(low_bits.bits % block), block)
                    || fits(self.range(offset), stride.into())
            }
            Some(Contents::Untyped) => low_bits.bits >= before || self.range(offset).low >= before,
            _ => false,
        }
    }

    fn range(&mut self, value: Value) -> Interval {
        match self.tree.dfg.as_bits(value) {
            Some(bits) => Interval::exactly(bits),
            None => self
                .ranges
                .get_or_insert_with(|| Ranges::of(self.tree, self.group_size))[value],
        }
    }
}

/// The lowest `count` bits of a 32-bit value.
#[derive(Clone, Copy)]
struct LowBits {
    count: u32,
    bits: u64,
}

impl LowBits {
    fn new(count: u32, bits: u64) -> Self {
        let count = count.min(32);
        Self {
            count,
            bits: bits % (1 << count),
        }
    }

    fn of(dfg: &Dfg, value: Value, depth: u32) -> Self {
        const FARTHEST: u32 = 4;
        if let Some(bits) = dfg.as_bits(value) {
            return Self::new(32, bits);
        }
        let Some((op @ (Op::Add | Op::Mul | Op::Shl | Op::And), &[a, b])) =
            dfg.view(value).filter(|_| depth < FARTHEST)
        else {
            return Self::new(0, 0);
        };
        let a = Self::of(dfg, a, depth + 1);
        let b = Self::of(dfg, b, depth + 1);
        match op {
            Op::Add => Self::new(a.count.min(b.count), a.bits + b.bits),
            Op::Mul => Self::new(a.zeros() + b.zeros(), 0),
            Op::Shl if b.count == 32 => Self::new(a.zeros() + b.bits as u32 % 32, 0),
            Op::And => Self::new(a.zeros().max(b.zeros()), 0),
            _ => Self::new(0, 0),
        }
    }

    /// How many of the lowest bits are surely zero.
    fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }
}
