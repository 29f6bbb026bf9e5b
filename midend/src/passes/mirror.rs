//! Reads through an array that only mirrors a read-only buffer.
//!
//! ```text
//! store v[0] = load b[8]; store v[1] = load b[24]; x = load v[i]    =>    x = load b[8 + 16 * i]
//! ```
//!
//! Copying a struct out of a buffer and then indexing an array in it is common, and private arrays are slow.
//! With its last load gone, the array and the copy are dead. Only pure loads are added, so every op keeps its lanes.

use rustc_hash::FxHashMap;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    if !tree.has_op(|op| matches!(op, Op::Variable(_))) {
        return None;
    }
    // For each array, its region and what has been stored in it, until anything else is seen done to it.
    let mut arrays: FxHashMap<Value, (Region, Vec<Source>)> = FxHashMap::default();
    let regions = || {
        tree.placed_scopes()
            .flat_map(|(scope, _)| tree.regions(scope))
            .chain([tree.body])
    };
    let placed =
        || regions().flat_map(|region| tree.insts(region).iter().map(move |&inst| (region, inst)));
    for (region, inst) in placed().filter(|&(_, inst)| matches!(dfg[inst].op, Op::Variable(_))) {
        arrays.insert(dfg.result(inst), (region, Vec::new()));
    }
    for (region, inst) in placed().filter(|&(_, inst)| dfg[inst].op != Op::Load) {
        if let (Op::Store, &[array, index, value]) = (dfg[inst].op, dfg.args(inst))
            && let Some((home, sources)) = arrays.get_mut(&array)
            && (*home, dfg.as_bits(index)) == (region, Some(sources.len() as u64))
            && let Some(source) = Source::of(dfg, value)
        {
            sources.push(source);
        } else {
            let pointers = dfg
                .args(inst)
                .iter()
                .filter(|&&arg| dfg.ty(arg) == Type::Ptr);
            pointers.for_each(|pointer| _ = arrays.remove(pointer));
        }
    }
    let mirror =
        |(array, (_, sources)): (Value, (_, Vec<Source>))| Some((array, Mirror::of(&sources)?));
    let mut mirrors: FxHashMap<_, _> = arrays.into_iter().filter_map(mirror).collect();
    mirrors.retain(|_, mirror| match mirror.first {
        Source {
            op: Op::CBufferLoad,
            args: [Some(buffer), None, _],
            ..
        } => {
            mirror.end > cx.target.root_constant_bytes.into()
                || !cx.interface.may_be_root_constants(dfg, buffer)
        }
        _ => true,
    });
    if mirrors.is_empty() {
        return None;
    }
    let mut reader = Reader {
        replay: Replay::new(tree, cx.target),
        mirrors,
    };
    reader.body();
    Some(reader.replay.new.finish())
}

/// A 32-bit value in a read-only buffer.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    op: Op,
    ty: Type,
    /// The load's operands. The one at `varying` is what remains of it without its constant term, if anything.
    args: [Option<Value>; 3],
    varying: usize,
    /// That term, and the value's place among the results, in bytes.
    offset: u64,
}

const ROW: u64 = ROW_BYTES as u64;

impl Source {
    fn of(dfg: &Dfg, value: Value) -> Option<Self> {
        let load = dfg
            .inst_of(value)
            .filter(|&load| dfg[load].is_pure() && dfg[load].ty.bits() == 32)?;
        let InstData {
            op, ty, results, ..
        } = dfg[load];
        let (mut args, varying, unit) = match (op, dfg.args(load)) {
            (Op::CBufferLoad, &[buffer, row]) => ([Some(buffer), Some(row), None], 1, ROW),
            (Op::RawLoad, &[buffer, a, b]) => (
                [buffer, a, b].map(Some),
                1 + usize::from(dfg.def(b) != Def::Absent),
                1,
            ),
            _ => return None,
        };
        let address = args[varying]?;
        let term;
        (args[varying], term) = match (dfg.as_bits(address), dfg.view(address)) {
            (Some(term), _) => (None, term),
            (_, Some((Op::Add, &[base, term]))) if let Some(term) = dfg.as_bits(term) => {
                (Some(base), term)
            }
            _ => (Some(address), 0),
        };
        let component = results.position(value).filter(|&component| component < 4)?;
        Some(Self {
            op,
            ty,
            args,
            varying,
            offset: term * unit + 4 * component as u64,
        })
    }
}

/// Element `i` of an array is `stride * i` bytes after `first`.
struct Mirror {
    first: Source,
    stride: u64,
    /// The offset just past the last element.
    end: u64,
}

impl Mirror {
    fn of(sources: &[Source]) -> Option<Self> {
        let &[first, second, ..] = sources else {
            return None;
        };
        let end = sources[sources.len() - 1].offset + 4;
        let stride = second.offset.checked_sub(first.offset)?;
        let expected = (0..).map(|index| Source {
            offset: first.offset + index * stride,
            ..first
        });
        let is_regular = sources
            .iter()
            .zip(expected)
            .all(|(source, expected)| *source == expected);
        (is_regular && (first.op == Op::RawLoad || stride % ROW == 0)).then_some(Self {
            first,
            stride,
            end,
        })
    }
}

struct Reader<'a> {
    replay: Replay<'a>,
    mirrors: FxHashMap<Value, Mirror>,
}

impl Reader<'_> {
    /// Gives `None` for a load ahead of the copy, which may not see the buffer's operands yet.
    fn read_through(&mut self, array: Value, index: Value) -> Option<Value> {
        let &Mirror {
            first:
                Source {
                    op,
                    ty,
                    args,
                    varying,
                    offset,
                },
            stride,
            ..
        } = self.mirrors.get(&array)?;
        let replay = &mut self.replay;
        let zero = replay.new.i32(0);
        let count = op.info().operands.len();
        let new_arg = |arg: &Option<Value>| arg.map_or(Some(zero), |old| replay.try_value(old));
        let mut args: Values = args[..count].iter().map(new_arg).collect::<Option<_>>()?;

        let index = replay.value(index);
        let new = &mut replay.new;
        let (unit, component) = if op == Op::CBufferLoad {
            (ROW, offset % ROW / 4)
        } else {
            (1, 0)
        };
        let step = new.op_imm(Op::Mul, index, stride / unit);
        let moved = new.op(Op::Add, &[args[varying], step]);
        args[varying] = new.op_imm(Op::Add, moved, offset / unit);
        new.flags = Flags::INVARIANT;
        Some(new.emit_as(op, ty, &args)[component as usize])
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
