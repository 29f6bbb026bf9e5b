//! Finds what the values that are marked `Precise` are computed from, or chosen by.

use crate::analysis::{Edges, Summaries};
use crate::entity::Entity;
use crate::ir::*;

/// A value, by its index, or a decision. An array or a record stands for its contents.
type Node = usize;

pub(super) fn insts(tree: &Tree) -> Vec<Inst> {
    let mut graph = Graph {
        tree,
        summaries: tree.summaries(),
        edges: Edges::new(tree.dfg.value_count()),
        marked: Vec::new(),
    };
    let arrival = graph.decision(&[]);
    let way = graph.decision(&[]);
    graph.region(tree.body, arrival, way);

    let is_reached = graph.edges.reached_from(graph.marked);
    let is_precise = |&inst: &Inst| {
        let mut results = tree.dfg[inst].results.iter();
        tree.scope_of(inst).is_none() && results.any(|result| is_reached[result.index()])
    };
    tree.all_insts()
        .iter()
        .copied()
        .filter(is_precise)
        .collect()
}

/// Its edges lead from effects to their causes.
struct Graph<'a> {
    tree: &'a Tree,
    summaries: &'a Summaries,

    edges: Edges,
    marked: Vec<Node>,
}

impl Graph<'_> {
    /// Says that `to` is computed from `from`.
    #[inline]
    fn data(&mut self, from: Value, to: Value) {
        self.edges.add(to.index(), from.index());
    }

    /// Says that `cause` has a part in choosing `effect`.
    fn control(&mut self, cause: Node, effect: Node) {
        self.edges.add(effect, cause);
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
                Op::Precise => self.marked.extend([args[0].index(), arrival]),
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
