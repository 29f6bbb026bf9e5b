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
use smallvec::SmallVec;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::ir::*;

const MAX_STRIDE: u64 = 64;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let dfg = &tree.dfg;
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
    for &inst in tree.all_insts() {
        let data = &dfg[inst];
        let args = dfg.args(inst);
        has_booleans |=
            cx.target.stored_type(data.ty) != data.ty && matches!(data.op, Op::Load | Op::Store);
        for (position, pointer) in dfg.pointer_args(inst) {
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

    let mut replay = Replay::new(tree, cx.target);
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
        self.stride = gcd(self.stride, Progression::of(dfg, args[1]).stride);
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

/// What is known of an index: it is the offset plus a multiple of the stride.
struct Progression {
    stride: u64,
    offset: i64,
}

impl Progression {
    fn of(dfg: &Dfg, index: Value) -> Self {
        Self::through_sums(dfg, index, 4)
    }

    fn through_sums(dfg: &Dfg, index: Value, depth: u32) -> Self {
        let factor = |value| dfg.as_bits(value).filter(|&bits| bits < 1 << 31);
        let multiple = |stride| Self { stride, offset: 0 };
        match (dfg.as_const(index), dfg.view(index)) {
            (Some(constant), _) => Self {
                stride: 0,
                offset: constant.signed(),
            },
            (_, Some((Op::Mul, &[_, by]))) => multiple(factor(by).unwrap_or(1)),
            (_, Some((Op::Shl, &[_, by]))) => {
                multiple(1 << factor(by).filter(|&by| by < 31).unwrap_or(0))
            }
            (_, Some((Op::Add, &[a, b]))) if depth > 0 => {
                let a = Self::through_sums(dfg, a, depth - 1);
                let b = Self::through_sums(dfg, b, depth - 1);
                Self {
                    stride: gcd(a.stride, b.stride),
                    offset: a.offset + b.offset,
                }
            }
            _ => multiple(1),
        }
    }
}

struct Reshaper<'a> {
    replay: Replay<'a>,
    plans: FxHashMap<Value, Plan>,
}

impl Reshaper<'_> {
    /// `index` without its offset, divided by a factor of its stride.
    fn quotient(&mut self, index: Value, stride: u64) -> Value {
        let dfg = &self.replay.old.tree.dfg;
        match dfg.view(index) {
            Some((Op::Add, &[a, b])) => {
                let terms = [self.quotient(a, stride), self.quotient(b, stride)];
                self.replay.new.op(Op::Add, &terms)
            }
            Some((_, &[scaled, _])) => {
                let scaled = self.replay.value(scaled);
                self.replay
                    .new
                    .op_imm(Op::Mul, scaled, Progression::of(dfg, index).stride / stride)
            }
            _ => self.replay.new.i32(0),
        }
    }

    /// The new array and index of an access.
    fn address(&mut self, pointer: Value, index: Value) -> [Value; 2] {
        match self.plans.get(&pointer) {
            None => [self.replay.value(pointer), self.replay.value(index)],
            Some(plan) if plan.stride == 1 => [plan.parts[0], self.replay.value(index)],
            Some(plan) => {
                let stride = plan.stride as i64;
                let offset = Progression::of(&self.replay.old.tree.dfg, index).offset;
                let part = plan.parts[offset.rem_euclid(stride) as usize];
                let quotient = self.quotient(index, stride as u64);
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
