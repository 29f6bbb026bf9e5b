//! Regroups sums and products of floats, so that they share work.
//!
//! Only the work of one region is regrouped, so none moves into a loop. Halves have too little range
//! for it.

use smallvec::SmallVec;

use super::{Rules, Simplifier};
use crate::entity::Entity;
use crate::ir::Op::{FAdd, FMad, FMul};
use crate::ir::{Flags, Inst, Op, Type, Value};

/// How far back in a sum a term with the same weight is looked for.
const MAX_TERMS: usize = 6;

impl Rules<'_> {
    /// The operands of `value`, if it is an `op` of this region that nothing else uses.
    #[inline(always)]
    fn local(&self, op: Op, value: Value) -> Option<[Value; 2]> {
        match self.sole_here(value)? {
            (inner, [a, b, _]) if inner == op => Some([a, b]),
            _ => None,
        }
    }

    /// `s + x * w + t + y * w` as `s + t + (x + y) * w`, as in a filter with symmetrical taps.
    pub(super) fn gather_weights(&mut self, ty: Type, sum: Value, term: Value) -> Option<Value> {
        let [a, b] = self.local(FMul, term).filter(|_| ty != Type::F16)?;
        let has_weight = |other| {
            self.local(FMul, other)
                .is_some_and(|other| other.contains(&a) || other.contains(&b))
        };
        let mut passed = SmallVec::<[Value; MAX_TERMS]>::new();
        let mut rest = sum;
        let (like, start) = loop {
            let [p, q] = self
                .local(FAdd, rest)
                .filter(|_| passed.len() < MAX_TERMS)?;
            if has_weight(q) {
                break (q, p);
            } else if has_weight(p) {
                break (p, q);
            }
            let (earlier, last) = if self.local(FAdd, p).is_some() {
                (p, q)
            } else {
                (q, p)
            };
            passed.push(last);
            rest = earlier;
        };
        let gathered = self.factor(FAdd, FMul, like, term)?;
        let terms = passed.into_iter().rev().chain([gathered]);
        Some(terms.fold(start, |sum, term| self.new.op(FAdd, &[sum, term])))
    }

    /// `mad(c, d, a * b) + e` as `mad(c, d, mad(a, b, e))`, as when a point is transformed.
    pub(super) fn absorb_addend(&mut self, mut chain: Value, addend: Value) -> Option<Value> {
        let mut factors = SmallVec::<[[Value; 2]; MAX_TERMS]>::new();
        while let Some((FMad, [a, b, rest])) = self.sole(chain)
            && factors.len() < MAX_TERMS
        {
            factors.push([a, b]);
            chain = rest;
        }
        if factors.is_empty() {
            return None;
        }
        factors.push(self.local(FMul, chain)?);
        let factors = factors.into_iter().rev();
        Some(factors.fold(addend, |sum, [a, b]| self.new.op(FMad, &[a, b, sum])))
    }
}

impl Simplifier<'_> {
    /// `(x * a) * b` as `x * (a * b)`, if the instruction beside it is `(y * a) * b`. That is how a
    /// vector that is scaled twice looks. Likewise for sums.
    #[inline]
    pub(super) fn regroup_like_neighbours(&mut self, inst: Inst, args: &[Value]) -> Option<Value> {
        let data = &self.replay.old.tree.dfg[inst];
        if !matches!(data.op, FMul | FAdd)
            || data.ty == Type::F16
            || data.flags.contains(Flags::PRECISE)
        {
            return None;
        }
        (0..2).find_map(|inner| self.regroup(inst, args, inner))
    }

    /// Likewise, where operand `inner` is the one with `a`.
    fn regroup(&mut self, inst: Inst, args: &[Value], inner: usize) -> Option<Value> {
        let dfg = &self.replay.old.tree.dfg;
        let op = dfg[inst].op;
        let own = self.rules().local(op, args[inner])?;
        let (old_b, b) = (dfg.args(inst)[1 - inner], args[1 - inner]);
        let beside = [inst.index().wrapping_sub(1), inst.index() + 1];
        let mut beside = beside.into_iter().filter(|&index| index < dfg.inst_count());
        let [x, a] = beside.find_map(|index| {
            let theirs = self.inner_operands(Inst::new(index), op, old_b)?;
            [own, [own[1], own[0]]]
                .into_iter()
                .find(|[_, a]| theirs.contains(a))
        })?;
        let new = &mut self.replay.new;
        if new.dfg().are_constants(&[a, b]) {
            return None;
        }
        let both = new.op(op, &[a, b]);
        self.shared.insert(both);
        Some(new.op(op, &[x, both]))
    }

    /// The new `y` and `a`, if the old `inst` is `(y op a) op b` and nothing else uses the first.
    fn inner_operands(&mut self, inst: Inst, op: Op, b: Value) -> Option<[Value; 2]> {
        let old = &self.replay.old;
        let dfg = &old.tree.dfg;
        let inner = match *dfg.args(inst) {
            [p, q] if dfg[inst].op == op && q == b => p,
            [p, q] if dfg[inst].op == op && p == b => q,
            _ => return None,
        };
        if !old.live.needs(inst) || !old.live.is_used_once(inner) {
            return None;
        }
        let inner = self.replay.try_value(inner)?;
        self.rules().local(op, inner)
    }
}
