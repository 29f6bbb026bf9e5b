//! Which lanes agree on each value, and which reach each instruction together.
//!
//! Disagreement starts at ops such as `ThreadId` and flows along a graph. Besides values, the graph
//! has a node for each scope, which says whether lanes take different ways through it, and a chain
//! of nodes for control. A scope's results depend on its way, which covers lanes that leave a loop
//! in different iterations. A private array depends on all that is stored in it, and on where.
//!
//! In a body that [regroups](OpInfo::regroups) its lanes, a wave op's result may be used by lanes
//! of several former waves, so it counts as varying. So does a load from writable memory, which
//! each of those waves made at a time of its own.

use super::Summaries;
use crate::entity::{Entity, Table};
use crate::ir::*;

/// The uniformity of the values and the control flow of one body.
pub struct Uniformities {
    levels: Vec<Uniformity>,
    control: Table<Inst, u32>,
}

impl Uniformities {
    /// Analyses `tree`. Its parameters vary, and so does whatever a pointer from elsewhere reaches.
    pub fn of(tree: &Tree, globals: &Table<GlobalId, Global>) -> Self {
        let dfg = &tree.dfg;
        let start = |value| match dfg.def(value) {
            Def::Param if tree.params.position(value).is_some() => Uniformity::Varying,
            Def::Global(global) if globals[global].storage == Storage::Private => {
                Uniformity::Varying
            }
            _ => Uniformity::Group,
        };
        let mut graph = Graph {
            tree,
            summaries: Summaries::of(tree),
            keeps_waves: !tree.has_op(|op| op.info().regroups),
            levels: dfg.values().map(start).collect(),
            ceilings: vec![Uniformity::Varying; dfg.value_count()],
            first_edges: vec![NO_EDGE; dfg.value_count()],
            edges: Vec::new(),
            control: Table::filled(dfg.inst_count(), 0),
        };
        let everyone = graph.node();
        let way = graph.node();
        graph.region(tree.body, everyone, way);
        graph.propagate();
        Self {
            levels: graph.levels,
            control: graph.control,
        }
    }

    /// Which of the lanes that compute `value` together agree on it.
    pub fn value(&self, value: Value) -> Uniformity {
        self.levels[value.index()]
    }

    /// Which lanes either all reach `inst` together or all miss it.
    pub fn control(&self, inst: Inst) -> Uniformity {
        self.levels[self.control[inst] as usize]
    }
}

const NO_EDGE: u32 = u32::MAX;

fn node_of(value: Value) -> u32 {
    value.index() as u32
}

struct Graph<'a> {
    tree: &'a Tree,
    summaries: Summaries,
    keeps_waves: bool,
    levels: Vec<Uniformity>,
    ceilings: Vec<Uniformity>,
    /// Each node's outgoing edges, as a list threaded through `edges`.
    first_edges: Vec<u32>,
    /// The target of each edge, and the next edge from its source.
    edges: Vec<(u32, u32)>,
    control: Table<Inst, u32>,
}

impl Graph<'_> {
    fn node(&mut self) -> u32 {
        self.levels.push(Uniformity::Group);
        self.ceilings.push(Uniformity::Varying);
        self.first_edges.push(NO_EDGE);
        self.levels.len() as u32 - 1
    }

    fn edge(&mut self, from: u32, to: u32) {
        let next = std::mem::replace(
            &mut self.first_edges[from as usize],
            self.edges.len() as u32,
        );
        self.edges.push((to, next));
    }

    fn either(&mut self, a: u32, b: u32) -> u32 {
        let node = self.node();
        self.edge(a, node);
        self.edge(b, node);
        node
    }

    /// Adds `region`, which lanes enter under `control`. It is part of the scope whose node is
    /// `way`.
    fn region(&mut self, region: Region, mut control: u32, way: u32) {
        let tree = self.tree;
        let dfg = &self.tree.dfg;
        for &inst in tree.insts(region) {
            self.control[inst] = control;
            let data = &dfg[inst];
            let args = dfg.args(inst);
            if let Op::Scope(scope) = data.op {
                let inner_way = self.scope(scope, control);
                if self.summaries[scope].is_escaped() {
                    self.edge(inner_way, way);
                    control = self.either(control, inner_way);
                }
                continue;
            }
            let info = data.op.info();
            let lasting = |level| match level {
                _ if self.keeps_waves => level,
                Uniformity::Wave => Uniformity::Varying,
                _ if !data.reads().is_empty() => Uniformity::Varying,
                level => level,
            };
            let at_best = lasting(info.at_best);
            let at_worst = lasting(info.at_worst);
            for result in data.results.iter() {
                self.levels[result.index()] = at_best;
                self.ceilings[result.index()] = at_worst;
                for &arg in args {
                    self.edge(node_of(arg), node_of(result));
                }
            }
            for (position, pointer) in dfg.pointer_args(inst) {
                match (data.op, position) {
                    _ if matches!(dfg.def(pointer), Def::Global(_)) => {}
                    (Op::Load, _) => {}
                    (Op::Store, 0) => {
                        for from in [node_of(args[1]), node_of(args[2]), control] {
                            self.edge(from, node_of(pointer));
                        }
                    }
                    _ => self.levels[pointer.index()] = Uniformity::Varying,
                }
            }
        }
    }

    fn scope(&mut self, scope: Scope, control: u32) -> u32 {
        let tree = self.tree;
        let data = &self.tree.scopes[scope];
        let way = self.node();
        let inner_control = match data.kind {
            ScopeKind::Block => control,
            ScopeKind::Loop => self.either(control, way),
            ScopeKind::If | ScopeKind::Switch => {
                let selector = node_of(tree.operands(scope)[0]);
                self.edge(selector, way);
                self.either(control, selector)
            }
        };
        for region in tree.regions(scope) {
            self.region(region, inner_control, way);
        }
        for merged in tree.results(scope).iter().chain(data.params.iter()) {
            for from in tree.merged_values(merged).into_iter().flatten() {
                self.edge(node_of(from), node_of(merged));
            }
        }
        for result in tree.results(scope).iter() {
            self.edge(way, node_of(result));
        }
        way
    }

    fn propagate(&mut self) {
        let mut work: Vec<usize> = (0..self.levels.len())
            .filter(|&node| self.levels[node] != Uniformity::Group)
            .collect();
        while let Some(node) = work.pop() {
            let mut edge = self.first_edges[node];
            while let Some(&(to, next)) = self.edges.get(edge as usize) {
                let level = self.levels[node].min(self.ceilings[to as usize]);
                if level > self.levels[to as usize] {
                    self.levels[to as usize] = level;
                    work.push(to as usize);
                }
                edge = next;
            }
        }
    }
}
