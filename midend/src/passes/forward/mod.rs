//! Reuses what is known to be in memory, and drops stores that nothing can see.
//!
//! ```text
//! store v[i] = a; x = load v[i]                  =>    store v[i] = a; x = a
//! a = load b[0]; c = load b[4]                   =>    a, c = load b[0]
//! store b[0] = a; store b[4] = c                 =>    store b[0] = a, c
//! ```
//!
//! Other lanes write groupshared memory and resources too. So what is known about those lasts only
//! until a convergent op or a loop, which is where a program can tell that they have. No convergent
//! op is touched, so each keeps its lanes.
//!
//! What is known depends on what has been forwarded so far, so the replay is the search. It is
//! thrown away if it has found nothing.

mod address;
mod bounds;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Summaries;
use crate::entity::Table;
use crate::interface::{Interface, ResourceFlags};
use crate::ir::*;
use address::Address;
use bounds::Bounds;

/// The most values that one raw access moves.
const WIDEST: usize = 4;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let is_access = |&&inst: &&Inst| {
        let data = &tree.dfg[inst];
        matches!(data.op, Op::RawLoad | Op::RawStore | Op::Store) || is_load(data)
    };
    let dead = overwritten_stores(tree);
    let has_two_accesses = || tree.all_insts().iter().filter(is_access).take(2).count() == 2;
    if dead.is_empty() && !has_two_accesses() {
        return None;
    }
    let is_seen = |&inst: &Inst| match tree.scope_of(inst) {
        Some(scope) => tree.scopes[scope].kind == ScopeKind::Loop,
        None => is_of_interest(&tree.dfg[inst]),
    };
    let changed = tree.all_insts().iter().copied().filter(is_seen);
    let mut forwarder = Forwarder {
        replay: Replay::of_live_code(tree, cx.target, changed),
        summaries: tree.summaries(),
        globals: cx.globals,
        interface: cx.interface,
        bounds: Bounds::new(tree, cx.interface, cx.group_size),
        tests_residency: tree.dfg.has(Opcode::CheckAccessFullyMapped),
        continued: continued_stores(tree, &dead),
        dead,
        known: FxHashMap::default(),
        arrays: FxHashMap::default(),
        clock: 1,
        regions: vec![0],
        straight_since: 0,
        memory_changed: 0,
        shared_changed: 0,
        resources_changed: 0,
        held: None,
        has_changed: false,
    };
    forwarder.body();
    assert!(
        forwarder.held.is_none(),
        "no store waits for one that never comes"
    );

    (forwarder.has_changed || !forwarder.dead.is_empty()).then(|| forwarder.replay.new.finish())
}

/// Whether it may bear on what memory or a resource holds. It is no scope.
#[inline]
fn is_of_interest(data: &InstData) -> bool {
    data.op == Op::RawLoad || !data.is_pure() && !data.op.info().terminator
}

/// Whether it only reads memory or a resource that something may write.
fn is_load(data: &InstData) -> bool {
    (data.reads() == State::MEMORY || data.reads() == State::RESOURCES)
        && data.writes().is_empty()
        && !data.is_convergent()
}

/// The operands of a store that say where it writes, and the values that it writes there.
fn split_store(op: Op, args: &[Value]) -> (&[Value], &[Value]) {
    args.split_at(op.named(args).positions(Operand::Value).start)
}

/// Whether it only writes, and its operands ahead of its values say all about where.
fn is_plain_store(data: &InstData) -> bool {
    matches!(
        data.op,
        Op::Store
            | Op::BufferStore
            | Op::RawStore
            | Op::TextureStore
            | Op::StoreOutput
            | Op::StorePatchConstant
    ) && !data.flags.contains(Flags::VOLATILE)
}

/// The stores that a later one in the same run of instructions replaces before anything could read
/// them.
fn overwritten_stores(tree: &Tree) -> FxHashSet<Inst> {
    let dfg = &tree.dfg;
    let mut dead = FxHashSet::default();
    let mut unread = FxHashMap::default();
    // Each store is noted with the number of possible readers that came before it.
    let mut readers = 0u32;
    for &inst in tree.all_insts() {
        let data = &dfg[inst];
        if !is_plain_store(data) {
            readers += u32::from(!data.is_pure());
            continue;
        }
        let (address, values) = split_store(data.op, dfg.args(inst));
        let key = (data.op, data.ty, values.len(), address);
        if let Some((earlier, readers_then)) = unread.insert(key, (inst, readers))
            && readers_then == readers
        {
            dead.insert(earlier);
        }
    }
    dead
}

/// The raw stores after which the next thing of interest is another. Only these wait to be merged,
/// since a debugger would show later values at a store that has waited.
fn continued_stores(tree: &Tree, dead: &FxHashSet<Inst>) -> FxHashSet<Inst> {
    let mut continued = FxHashSet::default();
    if !tree.dfg.has(Opcode::RawStore) {
        return continued;
    }
    let mut last = None;
    for &inst in tree.all_insts() {
        let data = &tree.dfg[inst];
        if data.op == Op::RawStore && !dead.contains(&inst) {
            continued.extend(last.replace(inst));
        } else if data.op != Op::RawStore && !data.is_pure() {
            last = None;
        }
    }
    continued
}

/// What an address held at some time.
struct Known {
    values: SmallVec<[Value; 5]>,
    time: u32,
    /// How many regions were open.
    depth: usize,
}

/// When an array was last stored to.
#[derive(Clone, Copy, Default)]
struct Stores {
    anywhere: u32,
    at_unknown_index: u32,
}

struct Forwarder<'a> {
    replay: Replay<'a>,
    summaries: &'a Summaries,
    globals: &'a Table<GlobalId, Global>,
    interface: &'a Interface,
    bounds: Bounds<'a>,
    /// A wider load would report on the residency of more bytes.
    tests_residency: bool,
    dead: FxHashSet<Inst>,
    continued: FxHashSet<Inst>,
    known: FxHashMap<Address, Known>,
    arrays: FxHashMap<Value, Stores>,
    /// Ticks at each instruction and region. All the times below come from it.
    clock: u32,
    /// When each open region started.
    regions: Vec<u32>,
    /// Lanes that were here at this time are sure to get to the current instruction.
    straight_since: u32,
    memory_changed: u32,
    shared_changed: u32,
    resources_changed: u32,
    /// A buffer store that waits to see whether the next one continues it.
    held: Option<(Inst, Values)>,
    has_changed: bool,
}

impl Forwarder<'_> {
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn clobber(&mut self, state: State) {
        if state.contains(State::MEMORY) {
            self.memory_changed = self.clock;
        }
        if state.contains(State::RESOURCES) {
            self.resources_changed = self.clock;
        }
    }

    fn let_other_lanes_write(&mut self) {
        self.shared_changed = self.clock;
        self.resources_changed = self.clock;
    }

    /// Whether `pointer` is a whole array that no other such pointer overlaps.
    fn is_distinct(&self, pointer: Value) -> bool {
        let dfg = self.replay.new.dfg();
        matches!(dfg.def(pointer), Def::Global(_))
            || matches!(dfg.view(pointer), Some((Op::Variable(_), _)))
    }

    /// The last time that what a load with these operands reads may have changed.
    fn last_change(&self, data: &InstData, args: &[Value]) -> u32 {
        let dfg = self.replay.new.dfg();
        if data.reads().is_empty() {
            return 0;
        }
        let load = data.op.named(args);
        if data.op != Op::Load {
            let ty = self.interface.type_of_handle(dfg, load[Operand::Resource]);
            let is_coherent =
                ty.is_none_or(|ty| ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT));
            return if is_coherent {
                u32::MAX
            } else {
                self.resources_changed
            };
        }
        let pointer = load[Operand::Pointer];
        if !self.is_distinct(pointer) {
            return u32::MAX;
        }
        let stores = self.arrays.get(&pointer).copied().unwrap_or_default();
        let stored = if dfg.as_bits(load[Operand::Index]).is_some() {
            stores.at_unknown_index
        } else {
            stores.anywhere
        };
        let by_this_lane = stored.max(self.memory_changed);
        match dfg.def(pointer) {
            Def::Global(global) if self.globals[global].storage == Storage::GroupShared => {
                by_this_lane.max(self.shared_changed)
            }
            _ => by_this_lane,
        }
    }

    /// What `address` is known to hold, if that was learnt at `since` or later.
    fn recall(&self, address: &Address, since: u32) -> Option<&[Value]> {
        let known = self.known.get(address)?;
        let is_open = self
            .regions
            .get(known.depth - 1)
            .is_some_and(|&start| start <= known.time);
        let is_visible = |&value: &Value| self.replay.new.is_visible(value);
        let holds = is_open && known.time >= since && known.values.iter().all(is_visible);
        holds.then_some(&known.values)
    }

    fn remember(&mut self, address: Address, values: SmallVec<[Value; 5]>) {
        self.known.insert(
            address,
            Known {
                values,
                time: self.clock,
                depth: self.regions.len(),
            },
        );
    }

    /// The results of a raw load, if a wider version of a load just before it can give them.
    fn widen_earlier_load(&mut self, inst: Inst, address: &Address, since: u32) -> Option<Values> {
        let data = &self.replay.old.tree.dfg[inst];
        if data.op != Op::RawLoad || data.ty.bits() != 32 || self.tests_residency {
            return None;
        }
        let is_used = |result| self.replay.old.live.is_used(result);
        let last_used = data.results.iter().rposition(is_used)?;
        let wanted = last_used + 1;
        for skipped in (1..=WIDEST.saturating_sub(wanted)).rev() {
            let earlier = address.moved(-4 * skipped as i32);
            let Some(values) = self.recall(&earlier, since.max(self.straight_since)) else {
                continue;
            };
            let values = Values::from_slice(&values[skipped..skipped + wanted]);
            if self.bounds.may_join(inst, skipped, wanted) {
                return Some(values);
            }
        }
        None
    }

    fn load(&mut self, inst: Inst) {
        let args = self.replay.args(inst);
        let data = &self.replay.old.tree.dfg[inst];
        let address = Address::of(self.replay.new.dfg(), data.op, data.ty, &args);
        let since = self.last_change(data, &args);
        let recalled = self.recall(&address, since).map(Values::from_slice);
        if let Some(values) = recalled.or_else(|| self.widen_earlier_load(inst, &address, since)) {
            self.has_changed = true;
            return self.replay.bind_all(data.results, values);
        }
        self.copy(inst);
        let values = data
            .results
            .iter()
            .map(|result| self.replay.value(result))
            .collect();
        self.remember(address, values);
    }

    fn store(&mut self, inst: Inst) {
        let args = self.replay.args(inst);
        let [pointer, index, value] = args[..] else {
            unreachable!("a store has three operands")
        };
        let new = &self.replay.new;
        if new.dfg().def(value) == Def::Undef {
            self.has_changed = true;
            return;
        }
        if self.is_distinct(pointer) {
            let stores = self.arrays.entry(pointer).or_default();
            stores.anywhere = self.clock;
            if new.dfg().as_bits(index).is_none() {
                stores.at_unknown_index = self.clock;
            }
            let address = Address::of(new.dfg(), Op::Load, new.ty(value), &[pointer, index]);
            self.remember(address, smallvec![value]);
        } else {
            self.clobber(State::MEMORY);
        }
        self.copy(inst);
    }

    fn raw_store(&mut self, inst: Inst) {
        let args = self.replay.args(inst);
        let dfg = &self.replay.old.tree.dfg;
        let (address, words) = split_store(Op::RawStore, &args);
        let loaded_at = |args| Address::of(self.replay.new.dfg(), Op::RawLoad, dfg[inst].ty, args);
        if let Some((first, mut merged)) = self.held.clone()
            && dfg[first].ty == dfg[inst].ty
            && dfg[first].ty.bits() == 32
            && let (held_address, held_words) = split_store(Op::RawStore, &merged)
            && held_words.len() + words.len() <= WIDEST
            && loaded_at(held_address).moved(4 * held_words.len() as i32) == loaded_at(address)
            && self.bounds.may_join(inst, held_words.len(), words.len())
        {
            merged.extend_from_slice(words);
            self.held = Some((first, merged));
            self.has_changed = true;
        } else {
            self.release();
            self.held = Some((inst, args));
        }
        if !self.continued.contains(&inst) {
            self.release();
        }
    }

    fn release(&mut self) {
        if let Some((inst, args)) = self.held.take() {
            let Builder { span, flags, .. } = self.replay.new;
            self.replay.adopt(inst);
            self.replay.emit(inst, &args);
            self.replay.new.span = span;
            self.replay.new.flags = flags;
        }
    }
}

impl<'a> Rewrite<'a> for Forwarder<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.replay.old.tree.dfg[inst];
        if !is_of_interest(data) {
            return self.copy(inst);
        }
        if self.dead.contains(&inst) {
            return;
        }
        self.tick();

        match data.op {
            Op::Store if !data.flags.contains(Flags::VOLATILE) => return self.store(inst),
            Op::RawStore => self.raw_store(inst),
            op if op == Op::RawLoad || is_load(data) => self.load(inst),
            _ => self.copy(inst),
        }
        self.clobber(data.writes());
        if data.convergence() >= Convergence::Wave {
            self.let_other_lanes_write();
        }
        if data.op.info().may_stop || data.writes().contains(State::LANES) {
            self.straight_since = self.clock;
        }
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        if self.replay.old.tree.scopes[scope].kind == ScopeKind::Loop {
            self.tick();
            self.clobber(self.summaries[scope].writes);
            self.let_other_lanes_write();
        }
        self.copy_scope(inst, scope);
        self.straight_since = self.tick();
    }

    fn arm(&mut self, scope: Scope, index: usize) {
        self.straight_since = self.tick();
        self.regions.push(self.clock);
        self.region(
            self.replay.old.tree.scopes[scope].arms[index].region,
            Some(scope),
        );
        self.regions.pop();
    }
}
