//! Which lanes agree on each value, and which reach each instruction together.
//!
//! Disagreement starts at ops such as `ThreadId` and flows along a graph. Besides values, the graph
//! has a node for each scope, which says whether lanes take different ways through it, and a chain
//! of nodes for control. A scope's results depend on its way, which covers lanes that leave a loop
//! in different iterations. A private array depends on all that is stored in it, and on where.
//!
//! Most values are found to vary as soon as they are met, in program order, and need no edges.
//!
//! In a body that [regroups](OpInfo::regroups) its lanes, a wave op's result may be used by lanes
//! of several former waves, so it counts as varying. So does a load from writable memory, which
//! each of those waves made at a time of its own.

use super::{Edges, Summaries};
use crate::entity::{Entity, Table};
use crate::ir::*;

/// The uniformity of the values and the control flow of one body.
#[derive(Clone, Debug)]
pub struct Uniformities {
    levels: Vec<Uniformity>,
    control: Table<Inst, u32>,
}

impl Uniformities {
    /// Analyses `tree`. Its parameters vary, and so does whatever a pointer from elsewhere reaches.
    pub(super) fn of(tree: &Tree, globals: &Table<GlobalId, Global>) -> Self {
        let dfg = &tree.dfg;
        let mut graph = Graph {
            tree,
            summaries: tree.summaries(),
            levels: vec![Uniformity::Group; dfg.value_count()],
            ceilings: vec![Uniformity::Varying; dfg.value_count()],
            edges: Edges::new(dfg.value_count()),
            risen: Vec::new(),
            control: Table::filled(dfg.inst_count(), 0),
        };
        let private = globals
            .iter()
            .filter(|(_, global)| global.storage == Storage::Private);
        let private = private.filter_map(|(id, _)| dfg.interned(Type::Ptr, Def::Global(id)));
        for value in tree.params.iter().chain(private) {
            graph.levels[value.index()] = Uniformity::Varying;
        }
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

/// A value, by its index, or a decision.
type Node = usize;

struct Graph<'a> {
    tree: &'a Tree,
    summaries: &'a Summaries,
    levels: Vec<Uniformity>,
    ceilings: Vec<Uniformity>,
    edges: Edges,
    /// The nodes whose level has risen since an edge from them was followed.
    risen: Vec<Node>,
    control: Table<Inst, u32>,
}

impl Graph<'_> {
    fn node(&mut self) -> Node {
        self.levels.push(Uniformity::Group);
        self.ceilings.push(Uniformity::Varying);
        self.edges.add_node()
    }

    fn raise(&mut self, node: Node, level: Uniformity) {
        if level > self.levels[node] {
            self.levels[node] = level;
            if self.edges.targets(node).next().is_some() {
                self.risen.push(node);
            }
        }
    }

    /// Makes `to`, which has no ceiling, depend on `from`.
    fn edge(&mut self, from: Node, to: Node) {
        self.raise(to, self.levels[from]);
        if self.levels[to] != Uniformity::Varying {
            self.edges.add(from, to);
        }
    }

    fn either(&mut self, a: Node, b: Node) -> Node {
        if self.levels[a] == Uniformity::Varying {
            return a;
        }
        let node = self.node();
        self.edge(a, node);
        self.edge(b, node);
        node
    }

    /// Adds `region`, which lanes enter under `control`. It is part of the scope whose node is
    /// `way`.
    fn region(&mut self, region: Region, mut control: Node, way: Node) {
        let tree = self.tree;
        for &inst in tree.insts(region) {
            self.control[inst] = control as u32;
            if let Some(scope) = tree.scope_of(inst) {
                let inner_way = self.scope(scope, control);
                if self.summaries[scope].is_escaped() {
                    self.edge(inner_way, way);
                    control = self.either(control, inner_way);
                }
            } else {
                self.results(inst);
                if tree.dfg[inst].may_take_pointers() {
                    self.memory(inst, control);
                }
            }
        }
    }

    #[inline]
    fn results(&mut self, inst: Inst) {
        let dfg = &self.tree.dfg;
        let data = &dfg[inst];
        let args = dfg.args(inst);
        let mut bounds = [data.op.info().at_best, data.op.info().at_worst];
        if self.summaries.body.regroups {
            let lasts = |level| level == Uniformity::Group && data.reads().is_empty();
            bounds = bounds.map(|level| {
                if lasts(level) {
                    level
                } else {
                    Uniformity::Varying
                }
            });
        }
        let [at_best, at_worst] = bounds;
        let levels = args.iter().map(|arg| self.levels[arg.index()]);
        let level = levels.fold(at_best, Uniformity::max).min(at_worst);
        for result in data.results.iter() {
            self.levels[result.index()] = level;
            if level < at_worst {
                self.ceilings[result.index()] = at_worst;
                for &arg in args.iter().filter(|&&arg| dfg.is_computed(arg)) {
                    self.edges.add(arg.index(), result.index());
                }
            }
        }
    }

    #[inline]
    fn memory(&mut self, inst: Inst, control: Node) {
        let dfg = &self.tree.dfg;
        for (position, pointer) in dfg.pointer_args(inst) {
            match (dfg[inst].op, dfg.args(inst)) {
                _ if matches!(dfg.def(pointer), Def::Global(_)) => {}
                (Op::Load, _) => {}
                (Op::Store, &[_, index, value]) if position == 0 => {
                    for from in [index.index(), value.index(), control] {
                        self.edge(from, pointer.index());
                    }
                }
                _ => self.raise(pointer.index(), Uniformity::Varying),
            }
        }
    }

    /// Makes each of `receivers` depend on the operand of `giver` for it.
    fn give(&mut self, giver: Inst, receivers: ValueRange) {
        for (from, to) in self.tree.dfg.args(giver).iter().zip(receivers.iter()) {
            self.edge(from.index(), to.index());
        }
    }

    fn scope(&mut self, scope: Scope, control: Node) -> Node {
        let tree = self.tree;
        let data = &tree.scopes[scope];
        let way = self.node();
        let inner_control = match data.kind {
            ScopeKind::Block => control,
            ScopeKind::Loop => {
                self.give(data.inst.expect("it is placed"), data.params);
                self.either(control, way)
            }
            ScopeKind::If | ScopeKind::Switch => {
                let selector = tree.operands(scope)[0].index();
                self.edge(selector, way);
                self.either(control, selector)
            }
        };
        for region in tree.regions(scope) {
            self.region(region, inner_control, way);
        }
        self.give(tree.terminator(data.arms[0].region), data.params);
        let results = tree.results(scope);
        for result in results.iter() {
            self.edge(way, result.index());
        }
        for &exit in &data.exits {
            self.give(exit, results);
        }
        way
    }

    fn propagate(&mut self) {
        while let Some(node) = self.risen.pop() {
            for to in self.edges.targets(node) {
                let level = self.levels[node].min(self.ceilings[to]);
                if level > self.levels[to] {
                    self.levels[to] = level;
                    self.risen.push(to);
                }
            }
        }
    }
}
