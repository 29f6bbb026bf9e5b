//! Turns any graph into a tree of scopes, placing each block exactly once.
//!
//! This is the dominator-tree method of Ramsey's "Beyond Relooper". A block that one forward edge
//! enters goes where that edge is. Any other goes just after a labelled `block` scope, which opens
//! in its immediate dominator, and its edges become exits. Later joins nest outside earlier ones,
//! so lanes meet at every join, fall-through included.
//!
//! Bare edges do not say where a loop ends, so loops are minimal: a block that cannot reach the
//! back edge runs after the loop, once all its lanes have left.
//!
//! A value that is used where the tree hides it goes through one of the builder's locals.

mod reducible;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::replay::finish_folded;
use crate::analysis::graph::{Dominators, Loops};
use crate::entity::{Entity, Table};
use crate::ir::*;
use crate::target::Target;

/// The tree would nest deeper than [`MAX_DEPTH`].
#[derive(Debug)]
pub struct TooDeep;

/// The tree for `cfg`, which has passed [`verify_cfg`](crate::verify::verify_cfg).
pub fn structurize(cfg: &Cfg, target: Target) -> Result<Tree, TooDeep> {
    let mut graph = cfg.successor_lists();
    reducible::add_dispatchers(&mut graph);
    let dominators = Dominators::of(&graph, 0);
    let loops = Loops::of(&graph, &dominators);
    let types: Vec<Type> = cfg.params.iter().map(|param| cfg.dfg.ty(param)).collect();

    let mut placer = Placer {
        cfg,
        nodes: plan(&graph, &dominators, &loops),
        graph: &graph,
        new: Builder::with_capacity(target, &types, cfg.dfg.inst_count()),
        values: Table::filled(cfg.dfg.value_count(), None),
        variables: FxHashMap::default(),
        depth: 0,
    };
    for (old, new) in cfg.params.iter().zip(placer.new.params().iter()) {
        placer.define(old, new);
    }
    for value in hidden_values(cfg, &graph, &dominators, &loops) {
        placer
            .variables
            .entry(value)
            .or_insert_with(|| placer.new.declare_one(cfg.dfg.ty(value)));
    }
    placer.place(0, Values::new())?;
    let (tree, _) = finish_folded(placer.new);
    if tree.depth > MAX_DEPTH {
        return Err(TooDeep);
    }
    Ok(tree)
}

/// Where a block or a dispatcher goes.
#[derive(Clone, Default)]
struct Node {
    is_header: bool,
    /// The nodes that follow its terminator, in order, each after its own labelled block.
    joins: Vec<u32>,
    /// Likewise, those that follow its loop.
    followers: Vec<u32>,
    /// The scope to exit to get here. For a header, this changes to the body's once the loop opens.
    label: Option<Scope>,
}

fn plan(graph: &[SmallVec<[u32; 2]>], dominators: &Dominators, loops: &Loops) -> Vec<Node> {
    // A switch has one arm for each target, but two edges to a dispatcher may give different
    // numbers.
    let mut forward_edges = vec![0; graph.len()];
    let mut last_source = vec![None; graph.len()];
    for &from in &dominators.order {
        for &to in graph[from as usize]
            .iter()
            .filter(|&&to| !dominators.dominates(to, from))
        {
            let is_new = last_source[to as usize].replace(from) != Some(from);
            forward_edges[to as usize] += u32::from(is_new || loops.innermost[to as usize] == to);
        }
    }
    let mut nodes = vec![Node::default(); graph.len()];
    for &node in &dominators.order[1..] {
        nodes[node as usize].is_header = loops.innermost[node as usize] == node;
        let dominator = dominators.parent[node as usize];
        match loops.outermost_left(dominator, node) {
            Some(header) => nodes[header as usize].followers.push(node),
            None if forward_edges[node as usize] > 1 => nodes[dominator as usize].joins.push(node),
            None => {}
        }
    }
    nodes
}

/// The values that need variables: those used outside their loop or no longer dominating a use, and
/// the parameters of blocks that a dispatcher leads to.
fn hidden_values(
    cfg: &Cfg,
    graph: &[SmallVec<[u32; 2]>],
    dominators: &Dominators,
    loops: &Loops,
) -> Vec<Value> {
    let mut homes = Table::filled(cfg.dfg.value_count(), 0);
    for (block, data) in cfg.blocks.iter() {
        let results = data
            .insts
            .iter()
            .flat_map(|&inst| cfg.dfg[inst].results.iter());
        for value in data.params.iter().copied().chain(results) {
            homes[value] = block.index() as u32;
        }
    }
    let entries = graph[cfg.blocks.len()..].iter().flatten();
    let mut hidden: Vec<Value> = entries
        .flat_map(|&entry| cfg.blocks[Block::new(entry as usize)].params.clone())
        .collect();
    for &node in dominators
        .order
        .iter()
        .filter(|&&node| (node as usize) < cfg.blocks.len())
    {
        let is_hidden = |value: &Value| {
            !dominators.dominates(homes[*value], node)
                || loops.outermost_left(homes[*value], node).is_some()
        };
        hidden.extend(cfg.uses(Block::new(node as usize)).filter(is_hidden));
    }
    hidden
}

struct SwitchArm {
    /// The first edge that leads to its target.
    edge: usize,
    cases: Vec<u64>,
}

/// One arm for each target of a switch, in order of first mention, and the default's last.
fn switch_arms(block: &BlockData, cases: &[u64]) -> Vec<SwitchArm> {
    let mut arms = Vec::new();
    let mut arm_of = FxHashMap::default();
    for (edge, &case) in (1..).zip(cases) {
        let target = block.edges[edge].block;
        if target == block.edges[0].block {
            continue;
        }
        let arm = *arm_of.entry(target).or_insert(arms.len());
        if arm == arms.len() {
            arms.push(SwitchArm {
                edge,
                cases: Vec::new(),
            });
        }
        arms[arm].cases.push(case);
    }
    arms.push(SwitchArm {
        edge: 0,
        cases: Vec::new(),
    });
    arms
}

struct Placer<'a> {
    cfg: &'a Cfg,
    graph: &'a [SmallVec<[u32; 2]>],
    nodes: Vec<Node>,
    new: Builder,
    values: Table<Value, Option<Value>>,
    variables: FxHashMap<Value, Local>,
    depth: usize,
}

/// A node to place next, with its arguments.
type Next = Option<(u32, Values)>;

impl Placer<'_> {
    fn define(&mut self, old: Value, new: Value) {
        if let Some(name) = self.cfg.dfg.names.get(&old) {
            self.new.name(new, name);
        }
        self.values[old] = Some(new);
        if let Some(&variable) = self.variables.get(&old) {
            self.new.set(variable, new);
        }
    }

    fn values(&mut self, old: &[Value]) -> Values {
        let dfg = &self.cfg.dfg;
        let value = |&old: &Value| match (self.variables.get(&old), self.values[old]) {
            (Some(&variable), _) => self.new.get(variable),
            (None, Some(new)) => new,
            (None, None) => self.new.intern(dfg.ty(old), dfg.def(old)),
        };
        old.iter().map(value).collect()
    }

    /// Places `node` and all that it dominates. Straight runs take no stack.
    fn place(&mut self, node: u32, args: Values) -> Result<(), TooDeep> {
        self.depth += 1;
        let mut next = Some((node, args));
        while let Some((node, args)) = next
            && self.new.is_reachable()
        {
            if self.depth > MAX_DEPTH {
                return Err(TooDeep);
            }
            next = if self.nodes[node as usize].is_header {
                self.place_loop(node, &args)?
            } else {
                self.place_code(node, &args)?
            };
        }
        self.depth -= 1;
        Ok(())
    }

    fn place_next(&mut self, next: Next) -> Result<(), TooDeep> {
        match next {
            Some((node, args)) => self.place(node, args),
            None => Ok(()),
        }
    }

    /// Opens a block for each of `targets`, runs `inner` inside them all, and places each target
    /// after its block. The last is left to the caller.
    fn within_blocks(
        &mut self,
        targets: &[u32],
        inner: impl FnOnce(&mut Self) -> Result<Next, TooDeep>,
    ) -> Result<Next, TooDeep> {
        for &target in targets.iter().rev() {
            self.nodes[target as usize].label = Some(self.new.begin_block());
        }
        let mut next = inner(self)?;
        for &target in targets {
            self.place_next(next)?;
            next = Some((target, self.new.end()));
        }
        Ok(next)
    }

    fn place_loop(&mut self, header: u32, initial: &[Value]) -> Result<Next, TooDeep> {
        let followers = std::mem::take(&mut self.nodes[header as usize].followers);
        self.within_blocks(&followers, |this| {
            let (_, params) = this.new.begin_loop(initial, Hint::None);
            let params: Values = params.iter().collect();
            this.nodes[header as usize].label = Some(this.new.begin_block());
            let next = this.place_code(header, &params)?;
            this.place_next(next)?;
            let next_params = this.new.end();
            this.new.repeat(&next_params);
            this.new.end();
            Ok(None)
        })
    }

    fn place_code(&mut self, node: u32, args: &[Value]) -> Result<Next, TooDeep> {
        let cfg = self.cfg;
        let joins = std::mem::take(&mut self.nodes[node as usize].joins);
        let Some(block) = cfg.blocks.get(Block::new(node as usize)) else {
            return self.within_blocks(&joins, |this| this.dispatch(node, args[0]));
        };
        for (&old, &new) in block.params.iter().zip(args) {
            self.define(old, new);
        }
        for &inst in &block.insts {
            let data = &cfg.dfg[inst];
            let args = self.values(cfg.dfg.args(inst));
            self.new.span = data.span;
            self.new.flags = data.flags;
            let results = match data.op {
                Op::Call(callee) => {
                    let types: Vec<Type> = data
                        .results
                        .iter()
                        .map(|result| cfg.dfg.ty(result))
                        .collect();
                    self.new.call(callee, &args, &types)
                }
                op => self.new.emit_as(op, data.ty, &args),
            };
            self.new.flags = Flags::empty();
            for (old, new) in data.results.iter().zip(results) {
                self.define(old, new);
            }
        }
        self.new.span = block.span;
        self.within_blocks(&joins, |this| this.terminator(node, block))
    }

    fn dispatch(&mut self, dispatcher: u32, number: Value) -> Result<Next, TooDeep> {
        let entries = &self.graph[dispatcher as usize];
        self.new.begin_switch(number, Hint::None);
        for (index, &entry) in entries.iter().enumerate() {
            let is_default = index + 1 == entries.len();
            if is_default {
                self.new.begin_arm(&[]);
            } else {
                self.new.begin_arm(&[index as u64]);
            }
            let next = self.go_to(entry, Values::new());
            self.place_next(next)?;
        }
        self.new.end();
        Ok(None)
    }

    fn terminator(&mut self, node: u32, block: &BlockData) -> Result<Next, TooDeep> {
        let args = self.values(block.terminator_args());
        let is_one_way = block
            .edges
            .iter()
            .all(|edge| edge.block == block.edges[0].block);
        match &block.terminator {
            Terminator::Return(_) => self.new.ret(&args),
            Terminator::Unreachable => self.new.unreachable(),
            Terminator::Switch(_, cases) if !is_one_way => {
                self.new.begin_switch(args[0], block.hint);
                for SwitchArm { edge, cases } in switch_arms(block, cases) {
                    self.new.begin_arm(&cases);
                    self.arm(node, block, edge)?;
                }
                self.new.end();
            }
            Terminator::Branch(_) if !is_one_way => {
                self.new.begin_if(args[0], block.hint);
                self.arm(node, block, 0)?;
                self.new.begin_else();
                self.arm(node, block, 1)?;
                self.new.end();
            }
            _ => return Ok(self.take_edge(node, block, 0)),
        }
        Ok(None)
    }

    fn arm(&mut self, node: u32, block: &BlockData, index: usize) -> Result<(), TooDeep> {
        let next = self.take_edge(node, block, index);
        self.place_next(next)
    }

    fn take_edge(&mut self, node: u32, block: &BlockData, index: usize) -> Next {
        let edge = &block.edges[index];
        let target = self.graph[node as usize][index];
        let mut args = self.values(&edge.args);
        if target as usize != edge.block.index() {
            for (&old, new) in self.cfg.blocks[edge.block].params.iter().zip(args) {
                self.define(old, new);
            }
            let number = self.graph[target as usize]
                .partition_point(|&entry| (entry as usize) < edge.block.index());
            args = Values::from_slice(&[self.new.i32(number as u32)]);
        }
        self.go_to(target, args)
    }

    /// Exits to `target`, or gives it to be placed here if nothing else leads to it.
    fn go_to(&mut self, target: u32, args: Values) -> Next {
        let Some(label) = self.nodes[target as usize].label else {
            return Some((target, args));
        };
        self.new.exit(label, &args);
        None
    }
}
