//! Turns the `Precise` and `NonUniform` markers into flags.
//!
//! ```text
//! d = a - b                                      d = a - b !precise
//! r = if d > 0 { exit 1 } else { exit 2 }   =>   r = if d > 0 !precise { exit 1 } else { exit 2 }
//! precise r
//! ```
//!
//! `precise` spreads backwards: to everything that a marked value is computed from, and to the
//! conditions that choose it. `NonUniformResourceIndex` spreads forwards, to each handle whose
//! index is computed from a marked value. Only flags change, so every op keeps its lanes.

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::Summaries;
use crate::entity::Entity;
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.has_op(|op| matches!(op, Op::Precise | Op::NonUniform)) {
        return None;
    }
    let graph = Graph::of(tree);
    let backwards = graph
        .data
        .iter()
        .chain(&graph.control)
        .map(|&(from, to)| (to, from));
    let precise = graph.reach(&graph.precise, backwards);
    let non_uniform = graph.reach(&graph.non_uniform, graph.data.iter().copied());
    let mut flagger = Flagger {
        replay: Replay::new(tree, cx.target),
        precise,
        non_uniform,
    };
    flagger.body();
    Some(flagger.replay.new.finish())
}

/// A value, by its index, or a decision. An array or a record stands for its contents.
type Node = usize;

/// What depends on what. Each edge leads to the node that depends.
struct Graph<'a> {
    tree: &'a Tree,
    summaries: Summaries,
    node_count: usize,
    data: Vec<(Node, Node)>,
    control: Vec<(Node, Node)>,
    precise: Vec<Node>,
    non_uniform: Vec<Node>,
}

impl<'a> Graph<'a> {
    fn of(tree: &'a Tree) -> Self {
        let mut graph = Graph {
            tree,
            summaries: Summaries::of(tree),
            node_count: tree.dfg.value_count(),
            data: Vec::new(),
            control: Vec::new(),
            precise: Vec::new(),
            non_uniform: Vec::new(),
        };
        let arrival = graph.decision(&[]);
        let way = graph.decision(&[]);
        graph.region(tree.body, arrival, way);
        graph
    }

    /// A new node that depends on `causes`.
    fn decision(&mut self, causes: &[Node]) -> Node {
        let node = self.node_count;
        self.node_count += 1;
        self.control
            .extend(causes.iter().map(|&cause| (cause, node)));
        node
    }

    /// Adds `region`. `arrival` decides whether a lane gets there, and `way` how it leaves the
    /// enclosing scope.
    fn region(&mut self, region: Region, mut arrival: Node, way: Node) {
        let dfg = &self.tree.dfg;
        for &inst in self.tree.insts(region) {
            let args = dfg.args(inst);
            match dfg[inst].op {
                Op::Scope(scope) => {
                    let inner_way = self.scope(scope, arrival);
                    if self.summaries[scope].is_escaped() {
                        self.control.push((inner_way, way));
                        arrival = self.decision(&[arrival, inner_way]);
                    }
                    continue;
                }
                Op::Precise => self.precise.extend([args[0].index(), arrival]),
                Op::NonUniform => self.non_uniform.push(dfg.result(inst).index()),
                Op::Store | Op::Atomic(_) | Op::CompareExchange => {
                    let memory = dfg.pointer_root(dfg.named(inst)[Operand::Pointer]).index();
                    self.data
                        .extend(args.iter().map(|arg| (arg.index(), memory)));
                    self.control.push((arrival, memory));
                }
                _ => {}
            }
            for result in dfg[inst].results.iter() {
                self.data
                    .extend(args.iter().map(|arg| (arg.index(), result.index())));
            }
        }
    }

    /// Adds `scope`, and gives the node that decides by which exit, and in which iteration, a lane
    /// leaves it.
    fn scope(&mut self, scope: Scope, arrival: Node) -> Node {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let way = self.decision(&[]);
        let inside = match data.kind {
            ScopeKind::Block => arrival,
            ScopeKind::Loop => self.decision(&[arrival, way]),
            ScopeKind::If | ScopeKind::Switch => {
                let selector = tree.operands(scope)[0].index();
                self.control.push((selector, way));
                self.decision(&[arrival, selector])
            }
        };
        for region in tree.regions(scope) {
            self.region(region, inside, way);
        }
        for merged in tree.results(scope).iter().chain(data.params.iter()) {
            let sources = tree.merged_values(merged).into_iter().flatten();
            self.data
                .extend(sources.map(|source| (source.index(), merged.index())));
        }
        self.control.extend(
            tree.results(scope)
                .iter()
                .map(|result| (way, result.index())),
        );
        way
    }

    /// For each node, whether `edges` lead to it from one of `roots`.
    fn reach(&self, roots: &[Node], edges: impl Iterator<Item = (Node, Node)>) -> Vec<bool> {
        let mut reached = vec![false; self.node_count];
        if roots.is_empty() {
            return reached;
        }
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        let mut work = roots.to_vec();
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                let first = edges.partition_point(|&(from, _)| from < node);
                let outgoing = edges[first..].iter().take_while(|&&(from, _)| from == node);
                work.extend(outgoing.map(|&(_, to)| to));
            }
        }
        reached
    }
}

struct Flagger<'a> {
    replay: Replay<'a>,
    precise: Vec<bool>,
    non_uniform: Vec<bool>,
}

impl<'a> Rewrite<'a> for Flagger<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn inst(&mut self, inst: Inst) {
        let dfg = &self.replay.old.tree.dfg;
        match dfg[inst].op {
            Op::Precise => return,
            Op::NonUniform => {
                let value = self.replay.value(dfg.args(inst)[0]);
                return self.replay.bind(dfg.result(inst), value);
            }
            Op::Handle(_) | Op::HeapHandle(_) if self.non_uniform[dfg.result(inst).index()] => {
                self.replay.new.flags |= Flags::NON_UNIFORM;
            }
            _ if dfg[inst]
                .results
                .iter()
                .any(|result| self.precise[result.index()]) =>
            {
                self.replay.new.flags |= Flags::PRECISE;
            }
            _ => {}
        }
        self.copy(inst);
    }
}
