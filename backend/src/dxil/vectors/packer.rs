//! Grows packs from the values that are stored, back through their operands.
//!
//! Every use of a value is written after the value. A pack is made only if that still holds, which
//! also keeps a member from depending on another.

use std::collections::BinaryHeap;

use indexmap::IndexSet;
use midend::entity::Table;
use midend::ir::{Block, Cfg, Flags, Inst, Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::accesses::Run;
use super::{Fate, Kind, Pack, PackId, Packs, Source, vector_operand};
use crate::dxil::operations::{Encoding, encoding};

/// Where an instruction is written.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    /// In the whole function.
    position: u32,
    /// How many instructions with effects come before it.
    effects: u32,
}

struct Packer<'a> {
    cfg: &'a Cfg,
    packs: Packs,
    sites: Table<Inst, Site>,
    users: Table<Value, SmallVec<[Inst; 2]>>,
    /// The block of each parameter, and its position there.
    parameters: FxHashMap<Value, (Block, usize)>,
    incoming: Table<Block, SmallVec<[(Block, u32); 2]>>,
    /// Loads of up to four scalars, which become vectors only if they are used as such.
    short_loads: FxHashMap<Inst, Run>,
    /// Vectors that are needed, the latest first, so that a value's users have moved by its turn.
    wanted: BinaryHeap<(u32, Vec<Value>)>,
}

pub fn pack(cfg: &Cfg, runs: Vec<Run>) -> Packs {
    let mut packer = Packer::new(cfg);
    let mut stores = Vec::new();
    for run in runs {
        let first = run.accesses[0];
        if cfg.dfg[first].op == Op::RawStore {
            packer.move_to_last(&run.accesses);
            packer.want(run.values.clone());
            stores.push(run);
        } else if run.accesses.len() > 1 {
            packer.add_load(run);
        } else {
            packer.short_loads.insert(first, run);
        }
    }
    while let Some((_, values)) = packer.wanted.pop() {
        packer.try_pack(&values);
    }
    for Run { accesses, values } in stores {
        if accesses.len() > 1 || !matches!(packer.packs.source(&values), Source::Scalars) {
            let kind = Kind::Store(accesses[0]);
            let pack = packer.packs.list.push(Pack { kind, values });
            packer.replace(&accesses, accesses[accesses.len() - 1], pack);
        }
    }
    packer.packs
}

impl<'a> Packer<'a> {
    fn new(cfg: &'a Cfg) -> Self {
        let dfg = &cfg.dfg;
        let mut site = Site {
            block: Block::ENTRY,
            position: 0,
            effects: 0,
        };
        let mut sites = Table::filled(dfg.inst_count(), site);
        let mut users = Table::filled(dfg.value_count(), SmallVec::new());
        let mut parameters = FxHashMap::default();
        for (block, data) in cfg.blocks.iter() {
            site.block = block;
            let numbered = data.params.iter().enumerate();
            parameters.extend(numbered.map(|(position, &param)| (param, (block, position))));
            for &inst in &data.insts {
                let info = dfg[inst].op.info();
                let has_effects = !dfg[inst].writes().is_empty() || info.may_stop || info.regroups;
                site.position += 1;
                site.effects += u32::from(has_effects);
                sites[inst] = site;
                for &arg in dfg.args(inst) {
                    users[arg].push(inst);
                }
            }
        }
        Self {
            cfg,
            packs: Packs::default(),
            sites,
            users,
            parameters,
            incoming: cfg.incoming(),
            short_loads: FxHashMap::default(),
            wanted: BinaryHeap::new(),
        }
    }

    fn want(&mut self, values: Vec<Value>) {
        let makers = values.iter().filter_map(|&it| self.cfg.dfg.inst_of(it));
        let latest = makers.map(|inst| self.sites[inst].position).max();
        self.wanted.push((latest.unwrap_or(u32::MAX), values));
    }

    fn try_pack(&mut self, wanted: &[Value]) {
        let distinct: IndexSet<Value, FxBuildHasher> = wanted.iter().copied().collect();
        let values = Vec::from_iter(distinct);
        if values.len() < 2 || values.iter().any(|&value| self.packs.makes(value)) {
            return;
        }
        let makers = values.iter().map(|&value| self.cfg.dfg.inst_of(value));
        let Some(members) = makers.collect::<Option<Vec<Inst>>>() else {
            return self.try_phi(values);
        };
        if members.iter().all(|&member| member == members[0]) {
            if let Some(load) = self.short_loads.remove(&members[0]) {
                self.add_load(load);
            }
        } else if self.are_alike(&members) && self.can_move_to_last(&members) {
            self.add_elementwise(members, values);
        }
    }

    /// Whether one op on vectors does what all of `members` do.
    fn are_alike(&self, members: &[Inst]) -> bool {
        let dfg = &self.cfg.dfg;
        let first = members[0];
        let form = |inst: Inst| {
            let data = &dfg[inst];
            let site = self.sites[inst];
            let from = dfg.args(inst).first().map(|&arg| dfg.ty(arg));
            let effects = data.is_convergent().then_some(site.effects);
            let precise = data.flags & Flags::PRECISE;
            (data.op, data.ty, from, precise, site.block, effects)
        };
        let agrees_on = |position: usize| {
            let operand = |member| dfg.args(member)[position];
            vector_operand(self.cfg, &[first], position).is_some()
                || members.iter().all(|&it| operand(it) == operand(first))
        };
        has_vector_form(dfg[first].op)
            && members.iter().all(|&member| form(member) == form(first))
            && (0..dfg.args(first).len()).all(agrees_on)
    }

    fn last_of(&self, members: &[Inst]) -> Inst {
        let last = members.iter().max_by_key(|&&it| self.sites[it].position);
        *last.expect("a pack has members")
    }

    fn can_move_to_last(&self, members: &[Inst]) -> bool {
        let position = self.sites[self.last_of(members)].position;
        let results = members.iter().map(|&member| self.cfg.dfg.result(member));
        let mut users = results.flat_map(|result| &self.users[result]);
        users.all(|&user| self.sites[user].position > position)
    }

    fn move_to_last(&mut self, members: &[Inst]) {
        let position = self.sites[self.last_of(members)].position;
        for &member in members {
            self.sites[member].position = position;
        }
    }

    fn add_elementwise(&mut self, members: Vec<Inst>, values: Vec<Value>) {
        let last = self.last_of(&members);
        self.move_to_last(&members);
        for position in 0..self.cfg.dfg.args(last).len() {
            if let Some(operand) = vector_operand(self.cfg, &members, position) {
                self.want(operand);
            }
        }
        let pack = self.add(Kind::Elementwise(members.clone()), values);
        self.replace(&members, last, pack);
    }

    fn try_phi(&mut self, values: Vec<Value>) {
        let Some(&(block, _)) = self.parameters.get(&values[0]) else {
            return;
        };
        let position = |value| match self.parameters.get(value) {
            Some(&(own, position)) if own == block => Some(position),
            _ => None,
        };
        let Some(positions) = values.iter().map(position).collect() else {
            return;
        };
        let pack = self.add(Kind::Phi(positions), values);
        self.packs.phis.entry(block).or_default().push(pack);
        for (from, edge) in self.incoming[block].clone() {
            let args = &self.cfg.blocks[from].edges[edge as usize].args;
            self.want(self.packs.list[pack].passed_by(args));
        }
    }

    fn add_load(&mut self, Run { accesses, values }: Run) {
        let pack = self.add(Kind::Load(accesses[0]), values);
        self.replace(&accesses, accesses[0], pack);
    }

    fn add(&mut self, kind: Kind, values: Vec<Value>) -> PackId {
        let pack = self.packs.list.next_id();
        let numbered = values.iter().enumerate();
        let components = numbered.map(|(index, &value)| (value, (pack, index)));
        self.packs.components.extend(components);
        self.packs.list.push(Pack { kind, values })
    }

    /// Has `pack` written in place of `members`, where `leader` is.
    fn replace(&mut self, members: &[Inst], leader: Inst, pack: PackId) {
        let fates = &mut self.packs.fates;
        fates.extend(members.iter().map(|&member| (member, Fate::Nothing)));
        fates.insert(leader, Fate::Pack(pack));
    }
}

fn has_vector_form(op: Op) -> bool {
    match encoding(op) {
        Encoding::Binary(_) | Encoding::Compare(_) | Encoding::Cast(_) | Encoding::Select => true,
        Encoding::Call(operation) => operation.is_elementwise(),
        _ => false,
    }
}
