//! Reshapes the arrays that promotion left in memory.
//!
//! ```text
//! load v[4 * i + 1]    =>    load v1[i]
//! ```
//!
//! An array whose indices all have one stride, such as an array of vectors, is split into one array
//! for each offset within the stride. A variable that only ever holds constants becomes a constant
//! global. Booleans widen to the type that the target stores them as.
//!
//! Only private memory changes and no op moves, so every op keeps its lanes.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

const MAX_STRIDE: u64 = 64;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
    if !dfg.has(Opcode::Load) && !dfg.has(Opcode::Store) {
        return None;
    }
    let bodies = cx
        .functions
        .values()
        .filter(|function| function.body.is_some());
    let owns_globals = bodies.count() == 1;
    let may_reshape = |global: &Global| match global.storage {
        _ if global.record.is_some() => false,
        Storage::Constant => true,
        Storage::Private => owns_globals,
        Storage::GroupShared => false,
    };
    let mut plans: FxHashMap<Value, Plan> = FxHashMap::default();
    let mut order = Vec::new();
    let mut has_booleans = false;
    let uses = tree.pointer_uses();
    for &(inst, position, pointer) in &uses {
        let data = &dfg[inst];
        let args = dfg.args(inst);
        has_booleans |=
            cx.target.stored_type(data.ty) != data.ty && matches!(data.op, Op::Load | Op::Store);

        let len = match dfg.def(pointer) {
            Def::Result(inst) if let Op::Variable(len) = dfg[inst].op => len,
            Def::Global(global) if may_reshape(&cx.globals[global]) => cx.globals[global].len,
            _ => continue,
        };
        let is_variable = dfg.is_computed(pointer);
        let plan = plans.entry(pointer).or_insert_with(|| {
            order.push(pointer);
            Plan {
                len,
                stride: len.into(),
                contents: is_variable.then(FxHashMap::default),
                parts: SmallVec::new(),
            }
        });
        plan.observe(dfg, data.op, args, position);
    }
    for plan in plans.values_mut() {
        if plan.stride > MAX_STRIDE || plan.stride == plan.len.into() || !cx.optimize {
            plan.stride = 1;
        }
    }
    plans.retain(|_, plan| plan.stride > 1 || plan.contents.is_some());
    if plans.is_empty() && !has_booleans {
        return None;
    }

    let mut replay = Replay::light(tree, cx.target, tree.makers_and_users(&uses));
    for pointer in order {
        if let Some(plan) = plans.get_mut(&pointer)
            && let Some(whole) = plan.as_global(dfg, pointer, cx)
        {
            plan.parts = split_global(&whole, plan.stride)
                .map(|part| replay.new.global(cx.globals.push(part)))
                .collect();
        }
    }
    for global in cx.globals.values_mut() {
        global.ty = cx.target.stored_type(global.ty);
    }
    let mut reshaper = Reshaper { replay, plans };
    reshaper.body();
    Some(reshaper.replay.new.finish())
}

/// What to do with one array.
struct Plan {
    len: u32,
    stride: u64,
    /// The constant at each index, while nothing else is seen to be stored.
    contents: Option<FxHashMap<u64, u64>>,
    parts: SmallVec<[Value; 4]>,
}

impl Plan {
    fn observe(&mut self, dfg: &Dfg, op: Op, args: &[Value], position: usize) {
        if position != 0 || !matches!(op, Op::Load | Op::Store) {
            self.stride = 1;
            self.contents = None;
            return;
        }
        self.stride = gcd(self.stride, Progression::of(dfg, args[1]).stride());
        if op == Op::Store && dfg.def(args[2]) != Def::Undef {
            let agrees = match (
                &mut self.contents,
                dfg.as_bits(args[1]),
                dfg.as_bits(args[2]),
            ) {
                (Some(contents), Some(index), Some(bits)) => {
                    *contents.entry(index).or_insert(bits) == bits
                }
                _ => false,
            };
            if !agrees {
                self.contents = None;
            }
        }
    }

    /// The global that the array is, or that it can become.
    fn as_global(&self, dfg: &Dfg, pointer: Value, cx: &Context) -> Option<Global> {
        match dfg.def(pointer) {
            Def::Global(global) => Some(cx.globals[global].clone()),
            _ => {
                let contents = self.contents.as_ref()?;
                let variable = &dfg[dfg.inst_of(pointer)?];
                let init = (0..self.len.into())
                    .map(|index| contents.get(&index).copied().unwrap_or(0))
                    .collect();
                Some(Global {
                    init,
                    ..Global::array(
                        "table",
                        Storage::Constant,
                        variable.ty,
                        self.len,
                        variable.span,
                    )
                })
            }
        }
    }
}

fn split_global(whole: &Global, stride: u64) -> impl Iterator<Item = Global> {
    (0..stride as usize).map(move |offset| Global {
        init: whole
            .init
            .iter()
            .copied()
            .skip(offset)
            .step_by(stride as usize)
            .collect(),
        ..Global::array(
            whole.name.clone(),
            whole.storage,
            whole.ty,
            whole.len / stride as u32,
            whole.span,
        )
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// An index, as a sum of multiples of other values.
#[derive(Default)]
struct Progression {
    /// Each value, with its factor.
    terms: SmallVec<[(Value, u64); 2]>,
    offset: i64,
}

impl Progression {
    fn of(dfg: &Dfg, index: Value) -> Self {
        Self::within_depth(dfg, index, 4)
    }

    fn within_depth(dfg: &Dfg, index: Value, depth: u32) -> Self {
        let multiple = |value, factor| Self {
            terms: smallvec![(value, factor)],
            offset: 0,
        };
        let constant = |value| dfg.as_bits(value).filter(|&bits| bits < 1 << 31);
        let (scaled, factor) = match (dfg.as_const(index), dfg.view(index)) {
            (Some(constant), _) => {
                return Self {
                    offset: constant.signed(),
                    ..Self::default()
                };
            }
            (_, Some((Op::Add, &[a, b]))) if depth > 0 => {
                let mut sum = Self::within_depth(dfg, a, depth - 1);
                let other = Self::within_depth(dfg, b, depth - 1);
                sum.terms.extend(other.terms);
                sum.offset += other.offset;
                return sum;
            }
            (_, Some((Op::Mul, &[scaled, by]))) if let Some(by) = constant(by) => (scaled, by),
            (_, Some((Op::Shl, &[scaled, by]))) if let Some(by @ ..31) = constant(by) => {
                (scaled, 1 << by)
            }
            _ => return multiple(index, 1),
        };
        // A row of a matrix in an array is a multiple of such a sum.
        if depth > 0 && factor <= 4 {
            let mut inner = Self::within_depth(dfg, scaled, depth - 1);
            if let [(_, rows @ 2..=4)] = &mut inner.terms[..] {
                *rows *= factor;
                inner.offset *= factor as i64;
                return inner;
            }
        }
        multiple(scaled, factor)
    }

    /// The index is the offset plus a multiple of this.
    fn stride(&self) -> u64 {
        self.terms
            .iter()
            .fold(0, |stride, &(_, factor)| gcd(stride, factor))
    }
}

struct Reshaper<'a> {
    replay: Replay<'a>,
    plans: FxHashMap<Value, Plan>,
}

impl Reshaper<'_> {
    /// The new array and index of an access.
    fn address(&mut self, pointer: Value, index: Value) -> [Value; 2] {
        match self.plans.get(&pointer) {
            None => [self.replay.value(pointer), self.replay.value(index)],
            Some(plan) if plan.stride == 1 => [plan.parts[0], self.replay.value(index)],
            Some(plan) => {
                let stride = plan.stride as i64;
                let Progression { terms, offset } =
                    Progression::of(&self.replay.old.tree.dfg, index);
                let part = plan.parts[offset.rem_euclid(stride) as usize];
                let mut quotient = self.replay.new.i32(0);
                for (term, factor) in terms {
                    let term = self.replay.value(term);
                    let term = self.replay.new.op_imm(Op::Mul, term, factor / plan.stride);
                    quotient = self.replay.new.op(Op::Add, &[quotient, term]);
                }
                [
                    part,
                    self.replay
                        .new
                        .op_imm(Op::Add, quotient, offset.div_euclid(stride) as u64),
                ]
            }
        }
    }
}

impl<'a> Rewrite<'a> for Reshaper<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn note(&mut self, note: Note) {
        let array = note.held.value_in(&self.replay.old.tree.dfg);
        let (Some(run), Some(plan)) = (note.run, array.and_then(|array| self.plans.get(&array)))
        else {
            return self.replay.copy_note(note);
        };
        let stride = plan.stride as u32;
        if run.start % stride != 0 || run.len % stride != 0 {
            return;
        }
        for (&part, offset) in plan.parts.iter().zip(0..) {
            self.replay.new.note(Note {
                scalar: note.scalar + offset * run.step,
                held: Held::of(self.replay.new.dfg(), part),
                run: Some(Run {
                    start: run.start / stride,
                    len: run.len / stride,
                    step: run.step * stride,
                }),
                ..note
            });
        }
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        if !matches!(dfg[inst].op, Op::Variable(_) | Op::Load | Op::Store) {
            return self.copy(inst);
        }
        let ty = self.replay.new.target().stored_type(dfg[inst].ty);
        let is_table = |pointer: &Value| {
            self.plans
                .get(pointer)
                .is_some_and(|plan| plan.contents.is_some())
        };
        match (dfg[inst].op, dfg.args(inst)) {
            (Op::Variable(_), _) if is_table(&dfg.result(inst)) => {}
            (Op::Variable(len), _) => match self.plans.get_mut(&dfg.result(inst)) {
                Some(plan) => {
                    let len = len / plan.stride as u32;
                    plan.parts = (0..plan.stride)
                        .map(|_| self.replay.new.variable(ty, len))
                        .collect();
                }
                None => {
                    let variable = self.replay.new.variable(ty, len);
                    self.replay.bind(dfg.result(inst), variable);
                }
            },
            (Op::Store, [pointer, ..]) if is_table(pointer) => {}
            (Op::Store, &[pointer, index, value]) => {
                let [array, index] = self.address(pointer, index);
                let mut value = self.replay.value(value);
                if ty != dfg[inst].ty {
                    value = self.replay.new.op_as(Op::ZExt, ty, &[value]);
                }
                self.replay.new.store(array, index, value);
            }
            (Op::Load, [pointer, index]) => {
                let flags = if is_table(pointer) {
                    Flags::INVARIANT
                } else {
                    Flags::empty()
                };
                let [array, index] = self.address(*pointer, *index);
                self.replay.new.flags |= flags;
                let mut value = self.replay.new.load(ty, array, index);
                if ty != dfg[inst].ty {
                    value = self.replay.new.op_imm(Op::ICmp(IntPredicate::Ne), value, 0);
                }
                self.replay.bind(dfg.result(inst), value);
            }
            _ => self.copy(inst),
        }
    }
}
