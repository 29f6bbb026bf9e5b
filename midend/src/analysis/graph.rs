//! Orders, dominators and cycles of a graph given as lists of successors. No walk here recurses.

use smallvec::SmallVec;

/// The successors of each node.
pub type Graph = [SmallVec<[u32; 2]>];

/// Stands for "no node".
pub const NO_NODE: u32 = u32::MAX;

/// `graph` with every edge turned round.
pub fn reversed(graph: &Graph) -> Vec<SmallVec<[u32; 2]>> {
    let mut predecessors = vec![SmallVec::new(); graph.len()];
    for (node, successors) in graph.iter().enumerate() {
        for &next in successors {
            predecessors[next as usize].push(node as u32);
        }
    }
    predecessors
}

/// Appends to `order`, in postorder, the nodes reached from `root` through those that `enter`
/// admits. `enter` must admit each node only once.
pub fn postorder(
    graph: &Graph,
    root: u32,
    mut enter: impl FnMut(u32) -> bool,
    order: &mut Vec<u32>,
) {
    let mut stack = Vec::new();
    if enter(root) {
        stack.push((root, graph[root as usize].iter().rev()));
    }
    while let Some((node, successors)) = stack.last_mut() {
        match successors.find(|&&next| enter(next)) {
            Some(&next) => stack.push((next, graph[next as usize].iter().rev())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
}

/// The dominator tree of the nodes that a root reaches.
pub struct Dominators {
    /// The reachable nodes, in reverse postorder.
    pub order: Vec<u32>,
    /// Each node's position in `order`, or [`NO_NODE`].
    pub rank: Vec<u32>,
    /// Each node's immediate dominator. The root is its own.
    pub parent: Vec<u32>,
    /// The numbers, in a preorder of the tree, of each node's descendants.
    descendants: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    /// By the iterative method of Cooper, Harvey and Kennedy.
    pub fn of(graph: &Graph, root: u32) -> Self {
        let mut order = Vec::new();
        let mut seen = vec![false; graph.len()];
        postorder(
            graph,
            root,
            |node| !std::mem::replace(&mut seen[node as usize], true),
            &mut order,
        );
        order.reverse();
        let mut rank = vec![NO_NODE; graph.len()];
        for (position, &node) in order.iter().enumerate() {
            rank[node as usize] = position as u32;
        }

        let mut predecessors = reversed(graph);
        // Meeting the latest first keeps each walk up the tree short.
        for list in &mut predecessors {
            list.sort_unstable_by_key(|&node| !rank[node as usize]);
        }
        let mut parent = vec![NO_NODE; graph.len()];
        parent[root as usize] = root;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &order[1..] {
                let placed = predecessors[node as usize]
                    .iter()
                    .copied()
                    .filter(|&from| parent[from as usize] != NO_NODE);
                let common = placed.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if rank[a as usize] > rank[b as usize] {
                            &mut a
                        } else {
                            &mut b
                        };
                        *later = parent[*later as usize];
                    }
                    a
                });
                let common = common.unwrap_or(NO_NODE);
                changed |= std::mem::replace(&mut parent[node as usize], common) != common;
            }
        }

        let mut sizes = vec![1; graph.len()];
        for &node in order[1..].iter().rev() {
            sizes[parent[node as usize] as usize] += sizes[node as usize];
        }
        let mut descendants = vec![0..0; graph.len()];
        let mut next_child = vec![0; graph.len()];
        for node in order.iter().map(|&node| node as usize) {
            let start = next_child[parent[node] as usize];
            next_child[parent[node] as usize] += sizes[node];
            descendants[node] = start..start + sizes[node];
            next_child[node] = start + 1;
        }
        Self {
            order,
            rank,
            parent,
            descendants,
        }
    }

    /// Whether the root reaches `node`.
    pub fn reaches(&self, node: u32) -> bool {
        self.rank[node as usize] != NO_NODE
    }

    /// Whether `b` is reachable, and only through `a`.
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        self.reaches(b)
            && self.descendants[a as usize].contains(&self.descendants[b as usize].start)
    }
}

/// The natural loops of a reducible graph, each named by its header.
pub struct Loops {
    /// The innermost loop of each node, or [`NO_NODE`]. A header is in its own loop.
    pub innermost: Vec<u32>,
    /// For each header, the loop round its loop, or [`NO_NODE`].
    pub outer: Vec<u32>,
    /// How many loops hold each node.
    pub depth: Vec<u32>,
}

impl Loops {
    /// Finds the loops from the inside out, each by walking back from its latches.
    pub fn of(graph: &Graph, dominators: &Dominators) -> Self {
        let predecessors = reversed(graph);
        let mut innermost = vec![NO_NODE; graph.len()];
        let mut outer = vec![NO_NODE; graph.len()];
        for &header in dominators.order.iter().rev() {
            let inside = |node: u32| {
                predecessors[node as usize]
                    .iter()
                    .copied()
                    .filter(|&from| dominators.dominates(header, from))
            };
            let mut work: Vec<u32> = inside(header).collect();
            if !work.is_empty() {
                innermost[header as usize] = header;
            }
            while let Some(node) = work.pop() {
                let mut found = innermost[node as usize];
                if found == NO_NODE {
                    innermost[node as usize] = header;
                    work.extend(inside(node));
                    continue;
                }
                while outer[found as usize] != NO_NODE {
                    found = outer[found as usize];
                }
                if found != header {
                    outer[found as usize] = header;
                    work.extend(inside(found));
                }
            }
        }
        let mut depth = vec![0; graph.len()];
        for node in dominators.order.iter().map(|&node| node as usize) {
            let is_header = innermost[node] == node as u32;
            let around = if is_header {
                outer[node]
            } else {
                innermost[node]
            };
            depth[node] = depth.get(around as usize).copied().unwrap_or(0) + u32::from(is_header);
        }
        Self {
            innermost,
            outer,
            depth,
        }
    }

    /// The outermost loop that holds `from` but not `to`.
    pub fn outermost_left(&self, from: u32, to: u32) -> Option<u32> {
        let depth = |header: u32| self.depth.get(header as usize).copied().unwrap_or(0);
        let mut a = self.innermost[from as usize];
        let mut b = self.innermost[to as usize];
        let mut left = None;
        while a != b {
            if depth(a) >= depth(b) {
                left = Some(a);
                a = self.outer[a as usize];
            } else {
                b = self.outer[b as usize];
            }
        }
        left
    }
}
