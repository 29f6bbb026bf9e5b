//! Lays a tree out as blocks, and marks each terminator with its part in the nest.
//!
//! Exits must have been lowered: each one falls out of its own if or switch, or breaks out of the
//! innermost loop. Dead code is left behind, and a join with one edge gets no parameters.

use smallvec::{SmallVec, smallvec};

use crate::analysis::Liveness;
use crate::entity::Table;
use crate::ir::*;

/// The flat form of `tree`, with the helper blocks and marks of the `dx.BranchKind` contract.
pub fn linearize(tree: Tree) -> Cfg {
    let mut linearizer = Linearizer {
        tree: &tree,
        live: tree.liveness(),
        blocks: Table::with_capacity(tree.scopes.len() * 4 + 1),
        current: None,
        arrivals: Table::filled(tree.scopes.len(), SmallVec::new()),
        aliases: Table::filled(tree.dfg.value_count(), None),
        returns: 0,
    };
    linearizer.start_block();
    linearizer.region(tree.body, None);

    let Linearizer {
        blocks, aliases, ..
    } = linearizer;
    let mut cfg = Cfg {
        dfg: tree.dfg,
        params: tree.params,
        blocks,
    };
    for &param in cfg.blocks.values().flat_map(|block| &block.params) {
        cfg.dfg.redefine_as_param(param);
    }
    cfg.map_uses(|value| aliases[value].unwrap_or(value));
    cfg
}

struct Linearizer<'a> {
    tree: &'a Tree,
    live: &'a Liveness,
    blocks: Table<Block, BlockData>,
    /// The block being filled, unless the last one has ended.
    current: Option<Block>,
    /// The edges, by source and index, that wait for each scope's end block.
    arrivals: Table<Scope, SmallVec<[(Block, usize); 2]>>,
    aliases: Table<Value, Option<Value>>,
    /// How many returns have been laid out.
    returns: usize,
}

impl Linearizer<'_> {
    fn start_block(&mut self) -> Block {
        *self.current.insert(self.blocks.push(BlockData::default()))
    }

    /// Ends the current block.
    fn finish(&mut self, terminator: Terminator, edges: SmallVec<[Edge; 2]>, inst: Inst) -> Block {
        let block = self.current.take().expect("a block is open");
        let data = &mut self.blocks[block];
        data.terminator = terminator;
        data.edges = edges;
        data.span = self.tree.dfg[inst].span;
        data.scope = self.tree.dfg[inst].scope;
        block
    }

    /// Ends the current block with a jump to a new one.
    fn continue_in_new_block(&mut self, args: SmallVec<[Value; 4]>, inst: Inst) -> Block {
        self.finish(
            Terminator::Jump,
            smallvec![Edge {
                block: self.blocks.next_id(),
                args
            }],
            inst,
        );
        self.start_block()
    }

    /// Gives the current block's terminator `mark`. A block that closes a scope has one already.
    fn claim_mark(&mut self, mark: Option<BranchKind>, inst: Inst) {
        let mut block = self.current.expect("a block is open");
        if self.blocks[block].mark.is_some() {
            block = self.continue_in_new_block(SmallVec::new(), inst);
        }
        self.blocks[block].mark = mark;
    }

    fn live_values(
        &self,
        values: impl Iterator<Item = Value>,
        receivers: ValueRange,
    ) -> SmallVec<[Value; 4]> {
        values
            .zip(receivers.iter())
            .filter(|&(_, to)| self.live.is_used(to))
            .map(|(value, _)| value)
            .collect()
    }

    fn live_args(&self, inst: Inst, receivers: ValueRange) -> SmallVec<[Value; 4]> {
        self.live_values(self.tree.dfg.args(inst).iter().copied(), receivers)
    }

    /// An edge for `exit`, whose target is filled in when the scope's end block exists.
    fn arrive(&mut self, scope: Scope, exit: Inst, from: Block, index: usize) -> Edge {
        self.arrivals[scope].push((from, index));
        Edge {
            block: Block::ENTRY,
            args: self.live_args(exit, self.tree.results(scope)),
        }
    }

    /// Lays out `region`. `parent` is the scope that holds it, with the block where that scope
    /// starts.
    fn region(&mut self, region: Region, parent: Option<(Scope, Block)>) {
        let tree = self.tree;
        for &inst in tree.insts(region) {
            let Some(block) = self.current else { return };
            if !tree.notes.is_empty() {
                let data = &mut self.blocks[block];
                let notes = tree.notes.ahead_of(inst).iter();
                data.notes
                    .extend(notes.map(|&note| (data.insts.len(), note)));
            }
            match tree.dfg[inst].op {
                _ if !self.live.needs(inst) => {}
                Op::Scope(scope) => self.scope(inst, scope),
                Op::Exit(scope) => self.exit(inst, scope),
                Op::Repeat => self.repeat(inst, parent.expect("a loop holds each repeat")),
                Op::Return => {
                    self.returns += 1;
                    self.claim_mark(None, inst);
                    self.finish(
                        Terminator::Return(tree.dfg.args(inst).into()),
                        SmallVec::new(),
                        inst,
                    );
                }
                Op::Unreachable => {
                    unreachable!("lowering leaves `unreachable` only after a scope without exits")
                }
                _ => self.blocks[block].insts.push(inst),
            }
        }
    }

    fn exit(&mut self, inst: Inst, scope: Scope) {
        match self.tree.scopes[scope].kind {
            ScopeKind::Loop => self.claim_mark(Some(BranchKind::LoopBreak), inst),
            ScopeKind::Switch => self.claim_mark(Some(BranchKind::SwitchBreak), inst),
            ScopeKind::If | ScopeKind::Block => {}
        }
        let edge = self.arrive(scope, inst, self.current.expect("a block is open"), 0);
        self.finish(Terminator::Jump, smallvec![edge], inst);
    }

    fn repeat(&mut self, inst: Inst, (scope, header): (Scope, Block)) {
        let data = &self.tree.scopes[scope];
        self.claim_mark(Some(BranchKind::LoopContinue), inst);
        self.claim_mark(Some(BranchKind::LoopBackEdge), inst);
        let edge = Edge {
            block: header,
            args: self.live_args(inst, data.params),
        };
        let latch = self.finish(Terminator::Jump, smallvec![edge], inst);
        self.blocks[latch].hint = data.hint;
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        use BranchKind::*;
        let data = &self.tree.scopes[scope];
        let [begin, no_end, end] = match data.kind {
            ScopeKind::If => [IfBegin, IfNoEnd, IfEnd],
            ScopeKind::Switch => [SwitchBegin, SwitchNoEnd, SwitchEnd],
            ScopeKind::Loop => [LoopBegin, LoopNoEnd, LoopExit],
            ScopeKind::Block => unreachable!("lowering leaves no blocks"),
        };
        self.claim_mark(
            Some(if data.exits.is_empty() { no_end } else { begin }),
            inst,
        );
        if data.kind == ScopeKind::Loop {
            let header = self.continue_in_new_block(self.live_args(inst, data.params), inst);
            self.blocks[header].params = self.live_values(data.params.iter(), data.params);
            self.region(data.arms[0].region, Some((scope, header)));
        } else {
            self.branch(inst, scope);
        }
        if !data.exits.is_empty() {
            self.join(scope, end);
        }
    }

    fn branch(&mut self, inst: Inst, scope: Scope) {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let selector = tree.dfg.args(inst)[0];
        let is_switch = data.kind == ScopeKind::Switch;
        let cases = data.arms.iter().flat_map(|arm| &arm.cases).copied();
        let terminator = if is_switch {
            Terminator::Switch(selector, cases.collect())
        } else {
            Terminator::Branch(selector)
        };
        let source = self.finish(terminator, SmallVec::new(), inst);
        self.blocks[source].hint = data.hint;

        // The default comes first among a switch's edges. One empty arm may lead straight to the
        // end.
        let (ordinary, default) = data.arms.split_at(data.arms.len() - usize::from(is_switch));
        let mut edges = SmallVec::new();
        let mut direct_exit = None;
        let returns_before = self.returns;
        for arm in default.iter().chain(ordinary) {
            let mut insts = tree.insts(arm.region).iter().copied();
            if direct_exit.is_none()
                && arm.cases.is_empty()
                && let Some(exit) = insts.find(|&inst| self.live.needs(inst))
                && tree.dfg[exit].op == Op::Exit(scope)
            {
                direct_exit = Some(exit);
                edges.push(self.arrive(scope, exit, source, edges.len()));
            } else {
                let block = self.start_block();
                edges.extend((0..arm.cases.len().max(1)).map(|_| Edge::to(block)));
                self.region(arm.region, Some((scope, source)));
            }
        }
        // If a case returns and the default is the end, dxil-spirv takes another case for the end.
        if let Some(exit) = direct_exit
            && is_switch
            && self.returns > returns_before
        {
            self.arrivals[scope].retain(|&mut (from, _)| from != source);
            edges[0] = Edge::to(self.start_block());
            self.exit(exit, scope);
        }
        self.blocks[source].edges = edges;
    }

    fn join(&mut self, scope: Scope, mark: BranchKind) {
        let results = self.tree.results(scope);
        let block = self.start_block();
        let params = self.live_values(results.iter(), results);
        self.blocks[block].mark = Some(mark);
        for &(from, index) in &self.arrivals[scope] {
            self.blocks[from].edges[index].block = block;
        }
        let [(from, index)] = self.arrivals[scope][..] else {
            self.blocks[block].params = params;
            return;
        };
        let args = std::mem::take(&mut self.blocks[from].edges[index].args);
        for (param, arg) in params.into_iter().zip(args) {
            self.aliases[param] = Some(self.aliases[arg].unwrap_or(arg));
        }
    }
}
