//! Scopes as constructs, and their results as phis.
//!
//! Once exits are lowered, each leaves its own scope or the innermost loop, as SPIR-V demands.

use midend::ir::{Hint, Inst, Op, Region, Scope, ScopeKind, Type, Value};
use rspirv::spirv::{LoopControl, Op as Spv, SelectionControl};
use smallvec::SmallVec;

use super::Code;
use crate::spirv::writer::{Id, Words};

/// From the specification's "Universal Limits". Some ops add a construct of their own.
const MAX_DEPTH: usize = 1023 - 1;
const MAX_CASES: usize = 16_383;

/// A scope that is open.
#[derive(Clone, Default)]
pub struct Construct {
    merge: Id,
    /// For each branch to the merge block: its block, and then the results that are used.
    arrivals: Vec<Id>,
}

/// The blocks from which lanes come to the end of [`Code::when`].
pub struct Joined {
    pub skipped: Id,
    pub taken: Option<Id>,
}

fn selection_control(hint: Hint) -> u32 {
    let control = match hint {
        Hint::Branch => SelectionControl::DONT_FLATTEN,
        Hint::Flatten => SelectionControl::FLATTEN,
        Hint::None | Hint::Unroll(_) | Hint::Loop => SelectionControl::NONE,
    };
    control.bits()
}

fn loop_control(hint: Hint) -> u32 {
    let control = match hint {
        Hint::Loop => LoopControl::DONT_UNROLL,
        Hint::Unroll(_) => LoopControl::UNROLL,
        Hint::None | Hint::Branch | Hint::Flatten => LoopControl::NONE,
    };
    control.bits()
}

impl Code<'_, '_> {
    pub(super) fn control(&mut self, inst: Inst) {
        match self.dfg[inst].op {
            Op::Scope(scope) => self.scope(scope),
            Op::Exit(scope) => {
                let merge = self.arrive(scope, inst);
                self.end_block(Spv::Branch, &[merge]);
            }
            Op::Repeat => unreachable!("a loop writes its own end"),
            Op::Return => {
                self.leave_pixel();
                self.end_block(Spv::Return, &[]);
            }
            Op::Unreachable => self.end_block(Spv::Unreachable, &[]),
            op => _ = self.unsupported(op),
        }
    }

    pub(super) fn open_block(&self) -> Id {
        self.block.expect("code that no lane reaches is skipped")
    }

    pub(super) fn begin_block(&mut self, label: Id) {
        self.w.act(Spv::Label, &[label]);
        self.block = Some(label);
    }

    pub(super) fn end_block(&mut self, terminator: Spv, operands: &[u32]) {
        self.w.act(terminator, operands);
        self.lines.end_block();
        self.block = None;
    }

    /// Has the lanes for which `condition` holds run what `body` writes.
    pub(super) fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self)) -> Joined {
        let skipped = self.open_block();
        let [then, merge] = [self.w.new_id(), self.w.new_id()];
        self.w
            .act(Spv::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
        self.end_block(Spv::BranchConditional, &[condition, then, merge]);
        self.begin_block(then);
        body(self);
        let taken = self.block;
        if taken.is_some() {
            self.end_block(Spv::Branch, &[merge]);
        }
        self.begin_block(merge);
        Joined { skipped, taken }
    }

    /// A phi at the head of a loop, and where its value for the next iteration is to be patched in.
    pub(super) fn open_phi(&mut self, ty: Id, first: Id, before: Id, latch: Id) -> (Id, usize) {
        let phi = self.w.op(Spv::Phi, ty, &[first, before, first, latch]);
        (phi, self.w.code.words().len() - 2)
    }

    fn scope(&mut self, scope: Scope) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.w.refuse(format!(
                "control flow nests deeper than SPIR-V's limit of {MAX_DEPTH}"
            ));
        }
        self.constructs[scope].merge = self.w.new_id();
        match self.tree.scopes[scope].kind {
            ScopeKind::If => self.selection(scope),
            ScopeKind::Switch => self.switch(scope),
            ScopeKind::Loop => self.repetition(scope),
            ScopeKind::Block => unreachable!("lowering exits leaves no blocks"),
        }
        self.depth -= 1;
        self.merge(scope);
    }

    /// The scope that `region` leaves, if it does nothing else.
    fn only_exit(&self, region: Region) -> Option<Scope> {
        let mut needed = self
            .tree
            .insts(region)
            .iter()
            .filter(|&&inst| self.live.needs(inst));
        match self.dfg[*needed.next()?].op {
            Op::Exit(target) => Some(target),
            _ => None,
        }
    }

    fn selection(&mut self, scope: Scope) {
        let data = &self.tree.scopes[scope];
        let regions = [data.arms[0].region, data.arms[1].region];
        let condition = self.id(self.tree.operands(scope)[0]);
        let exits = regions.map(|region| self.only_exit(region));
        let falls_out = exits.map(|target| target == Some(scope));

        // The test of a loop needs no construct: one of its edges is a break.
        if exits.iter().all(Option::is_some) && falls_out[0] != falls_out[1] {
            let [yes, no] = [0, 1].map(|arm| {
                let target = exits[arm].expect("both arms only exit");
                self.arrive(target, self.tree.terminator(regions[arm]))
            });
            return self.end_block(Spv::BranchConditional, &[condition, yes, no]);
        }

        // An empty arm needs no block, but the two edges must differ.
        let empty_arm = falls_out.iter().rposition(|&is_empty| is_empty);
        let labels = [0, 1].map(|arm| match empty_arm {
            Some(empty) if empty == arm => self.arrive(scope, self.tree.terminator(regions[arm])),
            _ => self.w.new_id(),
        });
        let merge = self.constructs[scope].merge;
        self.w
            .act(Spv::SelectionMerge, &[merge, selection_control(data.hint)]);
        self.end_block(Spv::BranchConditional, &[condition, labels[0], labels[1]]);
        for (label, region) in labels.into_iter().zip(regions) {
            if label != merge {
                self.begin_block(label);
                self.region(region);
            }
        }
    }

    fn switch(&mut self, scope: Scope) {
        let data = &self.tree.scopes[scope];
        let selector = self.tree.operands(scope)[0];
        if data.arms.iter().map(|arm| arm.cases.len()).sum::<usize>() > MAX_CASES {
            self.w.refuse(format!(
                "this switch has more cases than SPIR-V's limit of {MAX_CASES}"
            ));
        }
        let labels: Vec<Id> = data.arms.iter().map(|_| self.w.new_id()).collect();
        let ty = self.dfg.ty(selector);
        let mut operands = vec![self.id(selector), labels[labels.len() - 1]];
        if ty == Type::I1 {
            operands[0] = self.resize(operands[0], ty, Type::I32, false);
        }
        for (arm, &label) in data.arms.iter().zip(&labels) {
            for &case in &arm.cases {
                operands.push(case as u32);
                if ty == Type::I64 {
                    operands.push((case >> 32) as u32);
                }
                operands.push(label);
            }
        }
        let merge = self.constructs[scope].merge;
        self.w
            .act(Spv::SelectionMerge, &[merge, selection_control(data.hint)]);
        self.end_block(Spv::Switch, &operands);
        for (arm, label) in data.arms.iter().zip(labels) {
            self.begin_block(label);
            self.region(arm.region);
        }
    }

    fn repetition(&mut self, scope: Scope) {
        let data = &self.tree.scopes[scope];
        let before = self.open_block();
        let [header, body, latch] = [(); 3].map(|()| self.w.new_id());
        self.end_block(Spv::Branch, &[header]);
        self.begin_block(header);
        let mut open_phis = SmallVec::<[(usize, usize); 8]>::new();
        for (index, param) in data.params.iter().enumerate() {
            if self.live.is_used(param) {
                let ty = self.w.value_type(self.dfg.ty(param));
                let first = self.id(self.tree.operands(scope)[index]);
                let (phi, position) = self.open_phi(ty, first, before, latch);
                self.ids[param] = phi;
                open_phis.push((index, position));
            }
        }
        let merge = self.constructs[scope].merge;
        self.w
            .act(Spv::LoopMerge, &[merge, latch, loop_control(data.hint)]);
        self.end_block(Spv::Branch, &[body]);

        self.begin_block(body);
        let (&repeat, insts) = self
            .tree
            .insts(data.arms[0].region)
            .split_last()
            .expect("a region has a terminator");
        for &inst in insts {
            if self.block.is_some() {
                self.inst(inst);
            }
        }
        if self.block.is_some() {
            self.release_store();
            for (index, position) in open_phis {
                let next = self.id(self.dfg.args(repeat)[index]);
                self.w.code.patch(position, next);
            }
            self.end_block(Spv::Branch, &[latch]);
        }
        self.begin_block(latch);
        self.end_block(Spv::Branch, &[header]);
    }

    fn used_results(&self, scope: Scope) -> SmallVec<[(usize, Value); 8]> {
        let results = self.tree.results(scope).iter().enumerate();
        results
            .filter(|&(_, result)| self.live.is_used(result))
            .collect()
    }

    /// Notes that the open block leaves `scope` by `exit`, and gives the block that it goes to.
    fn arrive(&mut self, scope: Scope, exit: Inst) -> Id {
        let block = self.open_block();
        self.constructs[scope].arrivals.push(block);
        for (index, _) in self.used_results(scope) {
            let value = self.id(self.dfg.args(exit)[index]);
            self.constructs[scope].arrivals.push(value);
        }
        self.constructs[scope].merge
    }

    fn merge(&mut self, scope: Scope) {
        let Construct { merge, arrivals } = std::mem::take(&mut self.constructs[scope]);
        self.begin_block(merge);
        if arrivals.is_empty() {
            return self.end_block(Spv::Unreachable, &[]);
        }
        let results = self.used_results(scope);
        let arrivals = arrivals.chunks(results.len() + 1);
        for (position, &(_, result)) in results.iter().enumerate() {
            let pairs = arrivals
                .clone()
                .flat_map(|arrival| [arrival[position + 1], arrival[0]]);
            let operands: Words = pairs.collect();
            self.ids[result] = match operands[..] {
                [only, _] => only,
                _ => self.w.compute(Spv::Phi, self.dfg.ty(result), &operands),
            };
        }
    }
}
