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
use crate::analysis::{Edges, Summaries};
use crate::entity::Entity;
use crate::ir::*;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    if !tree.dfg.has(Opcode::Precise) && !tree.dfg.has(Opcode::NonUniform) {
        return None;
    }
    let precise = spread(tree, Opcode::Precise);
    let non_uniform = spread(tree, Opcode::NonUniform);
    let mut flagger = Flagger {
        replay: Replay::light(tree, cx.target),
        precise,
        non_uniform,
    };
    flagger.body();
    Some(flagger.replay.new.finish())
}

/// A value, by its index, or a decision. An array or a record stands for its contents.
type Node = usize;

/// For each node, whether a `marker` spreads to it. Empty if there is no such marker.
fn spread(tree: &Tree, marker: Opcode) -> Vec<bool> {
    if !tree.dfg.has(marker) {
        return Vec::new();
    }
    let mut graph = Graph {
        tree,
        summaries: tree.summaries(),
        is_precise: marker == Opcode::Precise,
        edges: Edges::new(tree.dfg.value_count()),
        marked: Vec::new(),
    };
    let arrival = graph.decision(&[]);
    let way = graph.decision(&[]);
    graph.region(tree.body, arrival, way);

    let Graph {
        edges,
        marked: mut work,
        ..
    } = graph;
    let mut reached = vec![false; edges.node_count()];
    while let Some(node) = work.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            work.extend(edges.targets(node));
        }
    }
    reached
}

/// The ways along which one kind of marker spreads.
struct Graph<'a> {
    tree: &'a Tree,
    summaries: &'a Summaries,
    is_precise: bool,
    edges: Edges,
    marked: Vec<Node>,
}

impl Graph<'_> {
    /// Says that `to` is computed from `from`.
    #[inline]
    fn data(&mut self, from: Value, to: Value) {
        if self.is_precise {
            self.edges.add(to.index(), from.index());
        } else {
            self.edges.add(from.index(), to.index());
        }
    }

    /// Says that `cause` has a part in choosing `effect`.
    fn control(&mut self, cause: Node, effect: Node) {
        if self.is_precise {
            self.edges.add(effect, cause);
        }
    }

    /// A new node that depends on `causes`.
    fn decision(&mut self, causes: &[Node]) -> Node {
        let node = self.edges.add_node();
        for &cause in causes {
            self.control(cause, node);
        }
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
                        self.control(inner_way, way);
                        arrival = self.decision(&[arrival, inner_way]);
                    }
                    continue;
                }
                Op::Precise if self.is_precise => self.marked.extend([args[0].index(), arrival]),
                Op::NonUniform if !self.is_precise => self.marked.push(dfg.result(inst).index()),
                Op::Store | Op::Atomic(_) | Op::CompareExchange => {
                    let memory = dfg.pointer_root(dfg.named(inst)[Operand::Pointer]);
                    for &arg in args {
                        self.data(arg, memory);
                    }
                    self.control(arrival, memory.index());
                }
                _ => {}
            }
            for result in dfg[inst].results.iter() {
                for &arg in args {
                    self.data(arg, result);
                }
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
                self.control(selector, way);
                self.decision(&[arrival, selector])
            }
        };
        for region in tree.regions(scope) {
            self.region(region, inside, way);
        }
        for merged in tree.results(scope).iter().chain(data.params.iter()) {
            if let Some(sources) = tree.merged_values(merged) {
                sources.for_each(|source| self.data(source, merged));
            }
        }
        for result in tree.results(scope).iter() {
            self.control(way, result.index());
        }
        way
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
        let is_among = |nodes: &[bool], value: Value| nodes.get(value.index()) == Some(&true);
        match dfg[inst].op {
            Op::Precise => return,
            Op::NonUniform => {
                let value = self.replay.value(dfg.args(inst)[0]);
                return self.replay.bind(dfg.result(inst), value);
            }
            Op::Handle(_) | Op::HeapHandle(_) if is_among(&self.non_uniform, dfg.result(inst)) => {
                self.replay.new.flags |= Flags::NON_UNIFORM;
            }
            _ if dfg[inst]
                .results
                .iter()
                .any(|result| is_among(&self.precise, result)) =>
            {
                self.replay.new.flags |= Flags::PRECISE;
            }
            _ => {}
        }
        self.copy(inst);
    }
}
