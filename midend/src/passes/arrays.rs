//! Reshapes the arrays that promotion left in memory.
//!
//! ```text
//! load v[4 * i + 1]    =>    load v1[i]
//! ```
//!
//! An array whose indices all have one stride, such as an array of vectors, is split into one array
//! for each lane of the stride. A variable that only ever holds constants becomes a constant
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
    let owns_globals = cx
        .functions
        .values()
        .filter(|function| function.body.is_some())
        .count()
        == 1;
    let mut plans: FxHashMap<Value, Plan> = FxHashMap::default();
    let mut order = Vec::new();
    let mut has_booleans = false;
    for &inst in tree.all_insts() {
        let data = &dfg[inst];
        let args = dfg.args(inst);
        has_booleans |=
            cx.target.stored_type(data.ty) != data.ty && matches!(data.op, Op::Load | Op::Store);
        for (position, &pointer) in args
            .iter()
            .enumerate()
            .filter(|(_, arg)| dfg.ty(**arg) == Type::Ptr)
        {
            let (len, is_variable) = match dfg.def(pointer) {
                Def::Result(inst) if let Op::Variable(len) = dfg[inst].op => (len, true),
                Def::Global(global) => match cx.globals[global] {
                    Global {
                        storage: Storage::Constant,
                        record: None,
                        len,
                        ..
                    } => (len, false),
                    Global {
                        storage: Storage::Private,
                        record: None,
                        len,
                        ..
                    } if owns_globals => (len, false),
                    _ => continue,
                },
                _ => continue,
            };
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
            (self.stride, self.contents) = (1, None);
            return;
        }
        self.stride = gcd(self.stride, stride_of(dfg, args[1], 0).0);
        if op == Op::Store && dfg.def(args[2]) != Def::Undef {
            let stored = self
                .contents
                .as_mut()
                .zip(dfg.as_bits(args[1]).zip(dfg.as_bits(args[2])));
            if stored.is_none_or(|(contents, (index, bits))| {
                *contents.entry(index).or_insert(bits) != bits
            }) {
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
    (0..stride as usize).map(move |lane| Global {
        init: whole
            .init
            .iter()
            .copied()
            .skip(lane)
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

/// The stride and the offset of `index`: it is the offset plus a multiple of the stride.
fn stride_of(dfg: &Dfg, index: Value, depth: u32) -> (u64, i64) {
    let factor = |value| dfg.as_bits(value).filter(|&bits| bits < 1 << 31);
    match (dfg.as_const(index), dfg.view(index)) {
        (Some(constant), _) => (0, constant.signed()),
        (_, Some((Op::Mul, &[_, by]))) => (factor(by).unwrap_or(1), 0),
        (_, Some((Op::Shl, &[_, by]))) => (1 << factor(by).filter(|&by| by < 31).unwrap_or(0), 0),
        (_, Some((Op::Add, &[a, b]))) if depth < 4 => {
            let a = stride_of(dfg, a, depth + 1);
            let b = stride_of(dfg, b, depth + 1);
            (gcd(a.0, b.0), a.1 + b.1)
        }
        _ => (1, 0),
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
                    .op_imm(Op::Mul, scaled, stride_of(dfg, index, 0).0 / stride)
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
                let offset = stride_of(&self.replay.old.tree.dfg, index, 0).1;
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
