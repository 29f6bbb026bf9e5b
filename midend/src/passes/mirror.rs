//! Reads a read-only buffer instead of a private array that is only a copy of it.
//!
//! ```text
//! store v[0] = load b[8]
//! store v[1] = load b[24]    =>    x = load b[8 + 16 * i]
//! x = load v[i]
//! ```
//!
//! Copying a struct out of a buffer and then indexing an array in it is common, and private arrays
//! are slow. With its last load gone, the array and the copy are dead. Only pure loads are added,
//! so every op keeps its lanes.

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

const ROW: u64 = ROW_BYTES as u64;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Variable) {
        return None;
    }
    let mut copies = FxHashMap::default();
    for (array, filling) in fillings(tree) {
        if let Some(copy) = BufferCopy::of(&filling.words)
            && copy.may_be_indexed(&tree.dfg, cx)
        {
            copies.insert(array, copy);
        }
    }
    if copies.is_empty() {
        return None;
    }
    let mut reader = Reader {
        replay: Replay::light(tree, cx.target),
        copies,
    };
    reader.body();
    Some(reader.replay.new.finish())
}

/// What is stored in an array, from its first element on, in the region that declares it.
struct Filling {
    region: Region,
    words: Vec<BufferWord>,
}

/// The arrays to which nothing is done but that, and loads.
fn fillings(tree: &Tree) -> FxHashMap<Value, Filling> {
    let dfg = &tree.dfg;
    let placed = || {
        let arms = tree
            .placed_scopes()
            .flat_map(|(scope, _)| tree.regions(scope));
        arms.chain([tree.body])
            .flat_map(|region| tree.insts(region).iter().map(move |&inst| (region, inst)))
    };
    let mut arrays = FxHashMap::default();
    for (region, inst) in placed() {
        if let Op::Variable(_) = dfg[inst].op {
            arrays.insert(
                dfg.result(inst),
                Filling {
                    region,
                    words: Vec::new(),
                },
            );
        }
    }
    for (region, inst) in placed() {
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Load, _) => {}
            // What is undefined may as well be the copy.
            (Op::Store, &[_, _, value]) if dfg.def(value) == Def::Undef => {}
            (Op::Store, &[array, index, value])
                if let Some(filling) = arrays.get_mut(&array)
                    && filling.region == region
                    && dfg.as_bits(index) == Some(filling.words.len() as u64)
                    && let Some(word) = BufferWord::of(dfg, value) =>
            {
                filling.words.push(word)
            }
            (_, args) => {
                for arg in args {
                    if dfg.ty(*arg) == Type::Ptr {
                        arrays.remove(arg);
                    }
                }
            }
        }
    }
    arrays
}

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
struct BufferCopy {
    first: BufferWord,
    stride: u64,
    /// The offset just past the last element.
    end: u64,
}

impl BufferCopy {
    fn of(words: &[BufferWord]) -> Option<Self> {
        let &[first, second, ..] = words else {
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
        (is_regular && is_addressable).then_some(Self { first, stride, end })
    }

    /// Root constants must not be.
    fn may_be_indexed(&self, dfg: &Dfg, cx: &Context) -> bool {
        let (Op::CBufferLoad, [Some(buffer), None, _]) = (self.first.op, self.first.args) else {
            return true;
        };
        self.end > cx.target.root_constant_bytes.into()
            || !cx.interface.may_be_root_constants(dfg, buffer)
    }
}

struct Reader<'a> {
    replay: Replay<'a>,
    copies: FxHashMap<Value, BufferCopy>,
}

impl Reader<'_> {
    /// Gives `None` for another array, and for a load ahead of the copy, which may not see the
    /// buffer's operands yet.
    fn read_through(&mut self, array: Value, index: Value) -> Option<Value> {
        let &BufferCopy { first, stride, .. } = self.copies.get(&array)?;
        let replay = &mut self.replay;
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

impl<'a> Rewrite<'a> for Reader<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Load, &[array, index]) if let Some(value) = self.read_through(array, index) => {
                self.replay.bind(dfg.result(inst), value);
            }
            _ => self.copy(inst),
        }
    }
}
