//! What a body needs: its effects, and whatever they depend on through values or control.
//!
//! Everything is dead until shown otherwise, so a cycle of loop parameters, a variable that is only
//! written and a loop without effects all stay dead. A loop is needed as such if it may never
//! end.
//!
//! Uses mostly follow definitions, so one sweep from the last instruction to the first settles
//! nearly all. What turns out to be needed after the sweep has passed it, as through a loop's
//! parameter, waits on a list.

mod stepping;

use smallvec::SmallVec;

use super::counters::counters;
use crate::entity::Table;
use crate::ir::{Dfg, Flags, Inst, Op, Opcode, Region, Scope, ScopeKind, Tree, Value};

/// The live instructions of a body, and how many live uses each value has.
#[derive(Clone, Debug)]
pub struct Liveness {
    insts: Table<Inst, Need>,
    uses: Table<Value, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Need {
    Unknown,
    /// Not needed when the sweep passed it.
    Passed,
    Needed,
}

impl Liveness {
    /// That of any body, if all of it is taken to be needed, and each value to have several uses.
    pub const EVERYTHING: &Self = &Self {
        insts: Table::EMPTY,
        uses: Table::EMPTY,
    };

    pub(super) fn of(tree: &Tree) -> Self {
        let dfg = &tree.dfg;
        let inst_count = dfg.inst_count();
        let store_count = if dfg.has(Opcode::Variable) {
            inst_count
        } else {
            0
        };
        let mut marker = Marker {
            tree,
            live: Liveness {
                insts: Table::filled(inst_count, Need::Unknown),
                uses: Table::filled(dfg.value_count(), 0),
            },
            parents: Table::filled(inst_count, None),
            stores: Table::filled(store_count, None),
            late_insts: Vec::new(),
            late_values: Vec::new(),
            is_late: false,
            newly_used: None,
        };
        marker.need(tree.terminator(tree.body));
        marker.sweep(tree.body, None);
        marker.is_late = true;
        while let Some(inst) = marker.next_late_inst() {
            marker.visit_late(inst);
        }
        if dfg.has(Opcode::Step) {
            stepping::keep(&mut marker);
        }
        marker.live
    }

    /// Whether `inst` is needed.
    #[inline]
    pub fn needs(&self, inst: Inst) -> bool {
        self.insts
            .get(inst)
            .is_none_or(|&need| need == Need::Needed)
    }

    /// Whether this is [`EVERYTHING`](Self::EVERYTHING).
    pub fn is_everything(&self) -> bool {
        self.insts.is_empty()
    }

    /// Otherwise, whether each instruction is needed, by its id.
    pub fn needs_of_each(&self) -> impl Iterator<Item = bool> {
        self.insts.values().map(|&need| need == Need::Needed)
    }

    /// Whether anything that is needed uses `value`.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.uses.get(value) != Some(&0)
    }

    /// Whether exactly one operand is `value`.
    #[inline]
    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses.get(value) == Some(&1)
    }

    /// Sweeps the pure and needed instructions at the end of `insts`, as most are, and gives the
    /// rest.
    #[inline(never)]
    fn sweep_plain<'a>(&mut self, dfg: &Dfg, mut insts: &'a [Inst]) -> &'a [Inst] {
        while let &[ref rest @ .., inst] = insts
            && dfg[inst].op.info().is_pure
            && dfg[inst].results.len() == 1
            && self.uses[dfg.result(inst)] > 0
        {
            dfg.each_arg(inst, |arg| self.uses[arg] += 1);
            self.insts[inst] = Need::Needed;
            insts = rest;
        }
        insts
    }
}

struct Marker<'a> {
    tree: &'a Tree,
    live: Liveness,
    /// The scope that directly holds each instruction that was passed.
    parents: Table<Inst, Option<Inst>>,
    /// The stores that each variable needs once something else uses it, as a list threaded through
    /// them.
    stores: Table<Inst, Option<Inst>>,
    late_insts: Vec<Inst>,
    late_values: Vec<Value>,
    /// Whether the sweep is over.
    is_late: bool,
    /// The values that have come into use, while that may yet be taken back.
    newly_used: Option<Vec<Value>>,
}

impl Marker<'_> {
    #[inline]
    fn need(&mut self, inst: Inst) {
        if std::mem::replace(&mut self.live.insts[inst], Need::Needed) == Need::Passed {
            self.late_insts.push(inst);
        }
    }

    #[inline]
    fn use_value(&mut self, value: Value) {
        self.live.uses[value] += 1;
        if self.is_late && self.live.is_used_once(value) {
            self.late_values.push(value);
            if let Some(values) = &mut self.newly_used {
                values.push(value);
            }
        }
    }

    fn sweep(&mut self, region: Region, parent: Option<Inst>) {
        let tree = self.tree;
        let mut insts = tree.insts(region);
        let mut needs_any = false;
        while let &[ref rest @ .., inst] = insts {
            let is_needed = match tree.scope_of(inst) {
                Some(scope) => self.sweep_scope(inst, scope),
                None => self.sweep_other(inst),
            };
            if is_needed {
                self.live.insts[inst] = Need::Needed;
            } else {
                self.live.insts[inst] = Need::Passed;
                self.parents[inst] = parent;
            }
            insts = rest;
            if rest
                .last()
                .is_some_and(|&next| tree.dfg[next].op.info().is_pure)
            {
                insts = self.live.sweep_plain(&tree.dfg, rest);
            }
            needs_any |= is_needed || insts.len() < rest.len();
        }
        if let Some(parent) = parent.filter(|_| needs_any) {
            self.need(parent);
        }
    }

    #[inline]
    fn sweep_other(&mut self, inst: Inst) -> bool {
        let dfg = &self.tree.dfg;
        let data = &dfg[inst];
        let is_needed = match data.op {
            Op::Exit(_) | Op::Repeat | Op::Unreachable => return self.live.needs(inst),
            Op::Return | Op::Precise => true,
            Op::Store
                if !data.flags.contains(Flags::VOLATILE)
                    && let Some(array) = dfg.inst_of(dfg.args(inst)[0])
                    && matches!(dfg[array].op, Op::Variable(_)) =>
            {
                let is_read = self.live.is_used(dfg.args(inst)[0]);
                if !is_read {
                    self.stores[inst] = self.stores[array].replace(inst);
                }
                is_read
            }
            _ => {
                data.results.iter().any(|result| self.live.is_used(result))
                    || !data.writes().is_empty()
            }
        };
        if is_needed {
            self.visit_op(inst);
        }
        is_needed
    }

    fn sweep_scope(&mut self, inst: Inst, scope: Scope) -> bool {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let results = tree.dfg[inst].results;
        let is_needed = results.iter().any(|result| self.live.is_used(result));
        if is_needed {
            self.visit_scope(inst, scope);
            for &exit in &data.exits {
                for (result, &arg) in results.iter().zip(tree.dfg.args(exit)) {
                    self.live.uses[arg] += u32::from(self.live.is_used(result));
                }
            }
        }
        if data.kind == ScopeKind::Loop {
            self.sweep_loop(inst, scope);
        } else {
            for arm in data.arms.iter().rev() {
                self.sweep(arm.region, Some(inst));
            }
        }
        // It may be needed only for what it holds.
        let never_ends = || data.kind == ScopeKind::Loop && may_never_end(tree, scope);
        if !is_needed && (self.live.needs(inst) || never_ends()) {
            self.visit_scope(inst, scope);
            return true;
        }
        is_needed
    }

    fn sweep_loop(&mut self, inst: Inst, scope: Scope) {
        let data = &self.tree.scopes[scope];
        // Those that the loop's results come from are known to be used already.
        let mut unused = SmallVec::<[Value; 16]>::new();
        for param in data.params.iter() {
            if self.live.is_used(param) {
                self.use_sources(param);
            } else {
                unused.push(param);
            }
        }
        self.sweep(data.arms[0].region, Some(inst));
        let used = unused.iter().filter(|&&param| self.live.is_used(param));
        self.late_values.extend(used);
    }

    fn next_late_inst(&mut self) -> Option<Inst> {
        while self.late_insts.is_empty() {
            let value = self.late_values.pop()?;
            let inst = self.tree.dfg.inst_of(value);
            if let Some(inst) = inst {
                self.need(inst);
            }
            if inst.is_none_or(|inst| self.tree.scope_of(inst).is_some()) {
                self.use_sources(value);
            }
        }
        self.late_insts.pop()
    }

    fn visit_late(&mut self, inst: Inst) {
        if let Some(parent) = self.parents[inst] {
            self.need(parent);
        }
        match self.tree.dfg[inst].op {
            Op::Scope(scope) => self.visit_scope(inst, scope),
            // Their operands are needed one by one, with what they are given to.
            Op::Exit(_) | Op::Repeat => {}
            _ => self.visit_op(inst),
        }
    }

    fn use_sources(&mut self, merged: Value) {
        if let Some(sources) = self.tree.merged_values(merged) {
            sources.for_each(|source| self.use_value(source));
        }
    }

    #[inline]
    fn visit_op(&mut self, inst: Inst) {
        let dfg = &self.tree.dfg;
        for &arg in dfg.args(inst) {
            self.use_value(arg);
        }
        if let Op::Variable(_) = dfg[inst].op {
            let mut last = inst;
            while let Some(store) = self.stores[last] {
                self.need(store);
                last = store;
            }
        }
    }

    fn visit_scope(&mut self, inst: Inst, scope: Scope) {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        for &exit in &data.exits {
            self.need(exit);
        }
        for region in tree.regions(scope) {
            self.need(tree.terminator(region));
        }
        if let ScopeKind::If | ScopeKind::Switch = data.kind {
            self.use_value(tree.dfg.args(inst)[0]);
        }
    }
}

/// Whether a loop neither counts to a bound, nor can be assumed to end.
fn may_never_end(tree: &Tree, scope: Scope) -> bool {
    if counters(tree, scope).next().is_some() {
        return false;
    }
    if !tree.assumes_progress {
        return true;
    }
    let summary = tree.summaries()[scope];
    let has_no_way_out = tree.scopes[scope].exits.is_empty() && !summary.is_escaped();
    has_no_way_out || summary.watches_others
}
