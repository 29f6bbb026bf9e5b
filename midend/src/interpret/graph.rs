//! What a driver can tell from edges alone. It shares no code with the passes that it judges.

use rustc_hash::FxHashSet;

use crate::entity::{Entity, Table};
use crate::ir::{Block, Cfg, Terminator};

/// A part of a graph. Edges between parts lead only to later ones.
pub enum Item {
    Block(Block),
    /// A strongly connected component. An edge to any of its entries starts the next iteration.
    Cycle {
        entries: Vec<Block>,
        rest: Vec<Item>,
    },
}

/// A graph with one more node than the function has blocks: the exit, which every return leads to.
struct Graph {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl Graph {
    /// Leaves out the edges of unreachable blocks.
    fn new(cfg: &Cfg) -> Self {
        let exit = cfg.blocks.len();
        let mut successors = vec![Vec::new(); exit + 1];
        for (data, successors) in cfg.blocks.values().zip(&mut successors) {
            successors.extend(data.successors().map(Block::index));
            successors.extend(matches!(data.terminator, Terminator::Return(_)).then_some(exit));
        }
        let mut predecessors = vec![Vec::new(); exit + 1];
        for node in postorder(&successors, [0], &mut (0..=exit).collect()) {
            for &next in &successors[node] {
                predecessors[next].push(node);
            }
        }
        Self {
            successors,
            predecessors,
        }
    }

    fn nested_order(&self) -> Vec<Item> {
        let is_reachable = |&node: &usize| node == 0 || !self.predecessors[node].is_empty();
        self.divide(
            &(0..self.successors.len() - 1)
                .filter(is_reachable)
                .collect::<Vec<_>>(),
        )
    }

    /// Gives every back edge among `items` a twin to each exit of its cycle, and returns their
    /// nodes. Then no block of a cycle post-dominates another by way of a later iteration.
    fn let_iterations_end_cycles(&mut self, items: &[Item]) -> Vec<usize> {
        let mut nodes = Vec::new();
        for item in items {
            match item {
                Item::Block(block) => nodes.push(block.index()),
                Item::Cycle { entries, rest } => {
                    let entries: Vec<_> = entries.iter().map(|entry| entry.index()).collect();
                    let inside = FxHashSet::from_iter(
                        [self.let_iterations_end_cycles(rest), entries.clone()].concat(),
                    );
                    let targets = inside.iter().flat_map(|&node| &self.successors[node]);
                    let exits: FxHashSet<_> = targets
                        .copied()
                        .filter(|next| !inside.contains(next))
                        .collect();
                    for &node in &inside {
                        if self.successors[node]
                            .iter()
                            .any(|next| entries.contains(next))
                        {
                            self.successors[node].extend(&exits);
                            for &exit in &exits {
                                self.predecessors[exit].push(node);
                            }
                        }
                    }
                    nodes.extend(inside);
                }
            }
        }
        nodes
    }

    /// Kosaraju's components of the subgraph on `nodes`, each cycle divided again without its
    /// entries.
    fn divide(&self, nodes: &[usize]) -> Vec<Item> {
        let mut unvisited: FxHashSet<_> = nodes.iter().copied().collect();
        let order = postorder(
            &self.successors,
            nodes.iter().rev().copied(),
            &mut unvisited.clone(),
        );
        let mut items = Vec::new();
        for &root in order.iter().rev() {
            let component = postorder(&self.predecessors, [root], &mut unvisited);
            match component[..] {
                [] => {}
                [node] if !self.successors[node].contains(&node) => {
                    items.push(Item::Block(Block::new(node)))
                }
                _ => {
                    let inside: FxHashSet<_> = component.iter().collect();
                    let is_entry = |&node: &usize| {
                        self.predecessors[node]
                            .iter()
                            .any(|from| !inside.contains(from))
                    };
                    let (entries, rest): (Vec<_>, Vec<_>) =
                        component.iter().copied().partition(is_entry);
                    let entries = entries.into_iter().map(Block::new).collect();
                    items.push(Item::Cycle {
                        entries,
                        rest: self.divide(&rest),
                    });
                }
            }
        }
        items
    }
}

/// The nodes of `unvisited` that `roots` reach through it, which are removed from it.
fn postorder(
    edges: &[Vec<usize>],
    roots: impl IntoIterator<Item = usize>,
    unvisited: &mut FxHashSet<usize>,
) -> Vec<usize> {
    let mut order = Vec::new();
    for root in roots {
        let mut path = Vec::from_iter(unvisited.remove(&root).then(|| (root, edges[root].iter())));
        while let Some((node, rest)) = path.last_mut() {
            // From the last edge, so that the reverse order lists the first arm of a branch first.
            match rest.rfind(|next| unvisited.remove(next)) {
                Some(&next) => path.push((next, edges[next].iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

/// The reachable blocks in topological order, with each cycle as one item.
pub fn nested_order(cfg: &Cfg) -> Vec<Item> {
    Graph::new(cfg).nested_order()
}

/// Each block's nearest post-dominator in the same iteration, on the paths that return. The method
/// is Cooper, Harvey and Kennedy's.
pub fn post_dominators(cfg: &Cfg) -> Table<Block, Option<Block>> {
    let mut graph = Graph::new(cfg);
    let exit = cfg.blocks.len();
    graph.let_iterations_end_cycles(&graph.nested_order());
    let order = postorder(&graph.predecessors, [exit], &mut (0..=exit).collect());
    let mut rank = vec![0; exit + 1];
    for (index, &node) in order.iter().enumerate() {
        rank[node] = index;
    }
    let mut parents = vec![None; exit + 1];
    parents[exit] = Some(exit);
    let mut is_changing = true;
    while std::mem::take(&mut is_changing) {
        for &node in order.iter().rev().skip(1) {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = parents[*lower].unwrap_or(exit);
                }
                a
            };
            let parent = graph.successors[node]
                .iter()
                .copied()
                .filter(|&next| parents[next].is_some())
                .reduce(meet);
            is_changing |= std::mem::replace(&mut parents[node], parent) != parent;
        }
    }
    parents[..exit]
        .iter()
        .map(|parent| parent.filter(|&node| node != exit).map(Block::new))
        .collect()
}
