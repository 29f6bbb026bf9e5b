//! Copies of words that are evenly spaced in a buffer that is read by bytes or by rows.

use crate::ir::*;
use crate::passes::Context;
use crate::passes::replay::Replay;

const ROW: u64 = ROW_BYTES as u64;

/// A 32-bit value in a read-only buffer.
#[derive(Clone, Copy, PartialEq)]
struct BufferWord {
    op: Op,
    ty: Type,
    /// The load's operands. The one at `moving` has lost its constant term, and is `None` if that
    /// was all of it.
    args: [Option<Value>; 3],
    /// The position of the operand that counts rows or bytes.
    moving: usize,
    /// That term, and the value's position among the results, in bytes.
    offset: u64,
}

impl BufferWord {
    fn of(dfg: &Dfg, value: Value) -> Option<Self> {
        let load = dfg.inst_of(value)?;
        let InstData {
            op, ty, results, ..
        } = dfg[load];
        if !dfg[load].is_pure() || ty.bits() != 32 {
            return None;
        }
        let named = dfg.named(load);
        let (role, unit) = match op {
            Op::CBufferLoad => (Operand::Row, ROW),
            Op::RawLoad => (dfg.byte_operand(named), 1),
            _ => return None,
        };
        let address = named[role];
        let (base, term) = match (dfg.as_bits(address), dfg.view(address)) {
            (Some(term), _) => (None, term),
            (_, Some((Op::Add, &[base, term]))) if let Some(term) = dfg.as_bits(term) => {
                (Some(base), term)
            }
            _ => (Some(address), 0),
        };
        let moving = named.positions(role).start;
        let mut args = std::array::from_fn(|position| dfg.args(load).get(position).copied());
        args[moving] = base;
        let component = results.position(value).filter(|&component| component < 4)?;
        Some(Self {
            op,
            ty,
            args,
            moving,
            offset: term * unit + 4 * component as u64,
        })
    }
}

/// An array whose element `i` is `stride * i` bytes after `first`.
pub struct BufferCopy {
    first: BufferWord,
    stride: u64,
    /// The offset just past the last element.
    end: u64,
}

impl BufferCopy {
    pub fn of(dfg: &Dfg, values: &[Value], cx: &Context) -> Option<Self> {
        let words = values.iter().map(|&value| BufferWord::of(dfg, value));
        let words: Vec<_> = words.collect::<Option<_>>()?;
        let [first, second, ..] = words[..] else {
            return None;
        };
        let stride = second.offset.checked_sub(first.offset)?;
        let expected = (0..).map(|index| BufferWord {
            offset: first.offset + index * stride,
            ..first
        });
        let is_regular = words
            .iter()
            .zip(expected)
            .all(|(word, expected)| *word == expected);
        // Only a constant buffer's row can be computed, not the word within it.
        let is_addressable = first.op == Op::RawLoad || stride % ROW == 0;
        let end = words[words.len() - 1].offset + 4;
        let copy = Self { first, stride, end };
        (is_regular && is_addressable && copy.may_be_indexed(dfg, cx)).then_some(copy)
    }

    /// Root constants must not be.
    fn may_be_indexed(&self, dfg: &Dfg, cx: &Context) -> bool {
        let (Op::CBufferLoad, [Some(buffer), None, _]) = (self.first.op, self.first.args) else {
            return true;
        };
        self.end > cx.target.root_constant_bytes.into()
            || !cx.interface.may_be_root_constants(dfg, buffer)
    }

    /// Reads the word at the old `index`.
    pub fn read(&self, replay: &mut Replay, index: Value) -> Option<Value> {
        let &BufferCopy { first, stride, .. } = self;
        let zero = replay.new.i32(0);
        let mut args = Values::new();
        for arg in &first.args[..first.op.info().operands.len()] {
            args.push(match *arg {
                Some(old) => replay.try_value(old)?,
                None => zero,
            });
        }
        let index = replay.value(index);
        let new = &mut replay.new;
        let (unit, component) = match first.op {
            Op::CBufferLoad => (ROW, first.offset % ROW / 4),
            _ => (1, 0),
        };
        let step = new.op_imm(Op::Mul, index, stride / unit);
        let moved = new.op(Op::Add, &[args[first.moving], step]);
        args[first.moving] = new.op_imm(Op::Add, moved, first.offset / unit);
        new.flags = Flags::INVARIANT;
        Some(new.emit_as(first.op, first.ty, &args)[component as usize])
    }
}
