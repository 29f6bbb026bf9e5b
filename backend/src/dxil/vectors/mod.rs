//! Finds the scalars that model 6.9 can hold in native vectors.
//!
//! ```text
//! a0..a3 = load b[p]; a4, a5 = load b[p + 16]         a = load <6> b[p]
//! c0 = a0 * k; ...; c5 = a5 * k                 =>    c = a * splat(k)
//! store b[q] = c0..c3; store b[q + 16] = c4, c5       store b[q] = c
//! ```
//!
//! The IR is scalar for every model, so this is a plan for the emitter and changes no instruction.
//! It starts from what raw accesses move, and follows the operands back for as long as every
//! component has the same op.
//!
//! A pack of ops is written where its last member was. Its members are of one block, so they have
//! the same lanes, and a convergent one passes nothing that could change those.

mod accesses;
mod packer;

use midend::entity::Table;
use midend::ir::{Block, Cfg, Inst, Op, OpClass, Operand, Value};
use rustc_hash::FxHashMap;

midend::entity!(pub struct PackId = "pack");

/// Scalars that are written as one vector.
pub struct Pack {
    pub kind: Kind,
    /// Its components.
    pub values: Vec<Value>,
}

pub enum Kind {
    /// The results of neighbouring loads, of which this is the first.
    Load(Inst),
    /// What neighbouring stores write, of which this is the first.
    Store(Inst),
    /// The results of the same op on each component.
    Elementwise(Vec<Inst>),
    /// The parameters of a block at these positions.
    Phi(Vec<usize>),
}

/// What is written in place of an instruction that is not written as it is.
#[derive(Clone, Copy)]
pub enum Fate {
    Nothing,
    Pack(PackId),
}

/// Where the components of a vector operand come from.
pub enum Source {
    Whole(PackId),
    /// These components of one pack.
    Shuffle(PackId, Vec<u64>),
    Scalars,
}

/// The packs of one function. The default has none.
#[derive(Default)]
pub struct Packs {
    pub list: Table<PackId, Pack>,
    /// The pack that makes each value, and which component it is.
    components: FxHashMap<Value, (PackId, usize)>,
    fates: FxHashMap<Inst, Fate>,
    phis: FxHashMap<Block, Vec<PackId>>,
}

impl Packs {
    /// Plans for `cfg`. `used` says which values are used, and afterwards which are as scalars.
    pub fn of(cfg: &Cfg, used: &mut Table<Value, bool>) -> Self {
        let runs = accesses::runs(cfg, used);
        if runs.is_empty() {
            return Self::default();
        }
        let mut packs = packer::pack(cfg, runs);
        if !packs.list.is_empty() {
            *used = packs.find_scalar_uses(cfg);
        }
        packs
    }

    #[inline]
    pub fn fate(&self, inst: Inst) -> Option<Fate> {
        self.fates.get(&inst).copied()
    }

    /// Whether a pack makes `value`.
    #[inline]
    pub fn makes(&self, value: Value) -> bool {
        self.components.contains_key(&value)
    }

    /// The packs among the parameters of `block`.
    #[inline]
    pub fn phis_of(&self, block: Block) -> &[PackId] {
        self.phis.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn source(&self, values: &[Value]) -> Source {
        let Some(&(pack, _)) = self.components.get(&values[0]) else {
            return Source::Scalars;
        };
        if self.list[pack].values == values {
            return Source::Whole(pack);
        }
        let component = |value| match self.components.get(value) {
            Some(&(own, index)) if own == pack => Some(index as u64),
            _ => None,
        };
        match values.iter().map(component).collect() {
            Some(components) => Source::Shuffle(pack, components),
            None => Source::Scalars,
        }
    }

    /// Also drops the addresses that only the later accesses of a pack needed.
    fn find_scalar_uses(&mut self, cfg: &Cfg) -> Table<Value, bool> {
        let dfg = &cfg.dfg;
        let mut scalars = Vec::new();
        let mut vectors = Vec::new();
        for Pack { kind, values } in self.list.values() {
            match *kind {
                Kind::Load(first) => scalars.extend(dfg.args(first)),
                Kind::Store(first) => {
                    let address = dfg.named(first).positions(Operand::Value).start;
                    scalars.extend(&dfg.args(first)[..address]);
                    vectors.push(values.clone());
                }
                Kind::Elementwise(ref members) => {
                    for (position, &arg) in dfg.args(members[0]).iter().enumerate() {
                        match vector_operand(cfg, members, position) {
                            Some(values) => vectors.push(values),
                            None => scalars.push(arg),
                        }
                    }
                }
                Kind::Phi(..) => {}
            }
        }
        for block in cfg.blocks.values() {
            scalars.extend(block.terminator_args());
            for edge in &block.edges {
                let passed = edge.args.iter().zip(&cfg.blocks[edge.block].params);
                scalars.extend(passed.filter_map(|(arg, &to)| (!self.makes(to)).then_some(arg)));
                for &phi in self.phis_of(edge.block) {
                    vectors.push(self.list[phi].passed_by(&edge.args));
                }
            }
        }
        vectors.retain(|values| matches!(self.source(values), Source::Scalars));

        let mut used = Table::filled(dfg.value_count(), false);
        for value in scalars.into_iter().chain(vectors.into_iter().flatten()) {
            used[value] = true;
        }
        for &inst in cfg.blocks.values().flat_map(|block| &block.insts).rev() {
            if self.fates.contains_key(&inst) {
                continue;
            }
            if dfg[inst].op == Op::Add && !used[dfg.result(inst)] {
                self.fates.insert(inst, Fate::Nothing);
                continue;
            }
            for &arg in dfg.args(inst) {
                used[arg] = true;
            }
        }
        used
    }
}

impl Pack {
    /// Which of an edge's arguments it receives. Only a phi receives any.
    pub fn passed_by(&self, args: &[Value]) -> Vec<Value> {
        match &self.kind {
            Kind::Phi(positions) => positions.iter().map(|&at| args[at]).collect(),
            _ => Vec::new(),
        }
    }
}

/// The operand at `position` of each member, unless the op takes one scalar there for all of them.
pub fn vector_operand(cfg: &Cfg, members: &[Inst], position: usize) -> Option<Vec<Value>> {
    let info = cfg.dfg[members[0]].op.info();
    let is_exchange = matches!(info.class, OpClass::Wave | OpClass::Quad);
    let operand = |&member| cfg.dfg.args(member)[position];
    (!is_exchange || info.operands[position].role == Operand::Value)
        .then(|| members.iter().map(operand).collect())
}
