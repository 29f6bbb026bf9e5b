//! What a body needs: its effects, and whatever they depend on through values or control.
//!
//! Everything is dead until shown otherwise, so a cycle of loop parameters, a loop that only
//! counts and a variable that is only written all stay dead. Any other loop is needed, since it may
//! be waiting for another thread, or never end.

mod stepping;

use super::counters::counters;
use crate::entity::Table;
use crate::ir::{Def, Flags, Inst, Op, ScopeKind, Tree, Value};

/// The live instructions of a body, and how many live uses each value has.
pub struct Liveness {
    insts: Table<Inst, bool>,
    uses: Table<Value, u8>,
}

impl Liveness {
    /// Marks what `tree` needs.
    pub fn of(tree: &Tree) -> Self {
        let dfg = &tree.dfg;
        let live = Liveness {
            insts: Table::filled(dfg.inst_count(), false),
            uses: Table::filled(dfg.value_count(), 0),
        };
        let mut parents = Table::filled(dfg.inst_count(), None);
        let mut roots = Vec::with_capacity(64);
        for (scope, data) in tree.placed_scopes() {
            for &inst in tree.regions(scope).flat_map(|region| tree.insts(region)) {
                parents[inst] = data.inst;
            }
            if data.kind == ScopeKind::Loop && counters(tree, scope).next().is_none() {
                roots.extend(data.inst);
            }
        }
        let mut stores = Table::filled(dfg.inst_count(), None);
        let mut is_stepped = false;
        for &inst in tree.all_insts() {
            let data = &dfg[inst];
            is_stepped |= data.op == Op::Step;
            if data.op == Op::Store
                && !data.flags.contains(Flags::VOLATILE)
                && let Some(array) = dfg.inst_of(dfg.args(inst)[0])
                && matches!(dfg[array].op, Op::Variable(_))
            {
                stores[inst] = stores[array].replace(inst);
            } else if matches!(data.op, Op::Return | Op::Precise) || !data.writes().is_empty() {
                roots.push(inst);
            }
        }
        roots.push(tree.terminator(tree.body));

        let mut marker = Marker {
            tree,
            live,
            parents,
            stores,
            inst_work: Vec::with_capacity(tree.all_insts().len()),
            merge_work: Vec::new(),
            newly_used: None,
        };
        for root in roots {
            marker.need(root);
        }
        marker.run();
        if is_stepped {
            stepping::keep(&mut marker);
        }
        marker.live
    }

    /// Whether `inst` is needed.
    #[inline]
    pub fn needs(&self, inst: Inst) -> bool {
        self.insts[inst]
    }

    /// Whether anything that is needed uses `value`.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value] > 0
    }

    /// Whether exactly one operand is `value`.
    #[inline]
    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses[value] == 1
    }
}

struct Marker<'a> {
    tree: &'a Tree,
    live: Liveness,
    /// The scope that directly holds each instruction.
    parents: Table<Inst, Option<Inst>>,
    /// The stores that each variable needs once something else uses it, as a list threaded through
    /// them.
    stores: Table<Inst, Option<Inst>>,
    inst_work: Vec<Inst>,
    merge_work: Vec<Value>,
    /// The values that have come into use, while that may yet be taken back.
    newly_used: Option<Vec<Value>>,
}

impl Marker<'_> {
    #[inline]
    fn need(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.live.insts[inst], true) {
            self.inst_work.push(inst);
        }
    }

    #[inline(always)]
    fn use_value(&mut self, value: Value) {
        let uses = &mut self.live.uses[value];
        let was_used = *uses > 0;
        *uses = if was_used { 2 } else { 1 };
        if was_used {
            return;
        }
        if let Some(values) = &mut self.newly_used {
            values.push(value);
        }
        match self.tree.dfg.def(value) {
            Def::Result(inst) => {
                self.need(inst);
                if self.tree.scope_of(inst).is_some() {
                    self.merge_work.push(value);
                }
            }
            Def::Param => self.merge_work.push(value),
            _ => {}
        }
    }

    fn run(&mut self) {
        loop {
            while let Some(inst) = self.inst_work.pop() {
                self.visit(inst);
            }
            if !self.merge_next() {
                return;
            }
        }
    }

    /// Uses the values that meet in a result or a parameter, if one is waiting.
    fn merge_next(&mut self) -> bool {
        let Some(merged) = self.merge_work.pop() else {
            return false;
        };
        for value in self.tree.merged_values(merged).into_iter().flatten() {
            self.use_value(value);
        }
        true
    }

    fn visit(&mut self, inst: Inst) {
        let tree = self.tree;
        if let Some(parent) = self.parents[inst] {
            self.need(parent);
        }
        match tree.dfg[inst].op {
            Op::Scope(scope) => {
                let data = &tree.scopes[scope];
                for &exit in &data.exits {
                    self.need(exit);
                }
                for region in tree.regions(scope) {
                    self.need(tree.terminator(region));
                }
                if data.kind != ScopeKind::Loop {
                    for &arg in tree.dfg.args(inst) {
                        self.use_value(arg);
                    }
                }
            }
            // Their operands are needed one by one, with the results and parameters that they give.
            Op::Exit(_) | Op::Repeat => {}
            Op::Variable(_) => {
                let mut last = inst;
                while let Some(store) = self.stores[last] {
                    self.need(store);
                    last = store;
                }
            }
            _ => {
                for &arg in tree.dfg.args(inst) {
                    self.use_value(arg);
                }
            }
        }
    }
}
