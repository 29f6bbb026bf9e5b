//! A directed graph that only grows, for facts that spread along it.

const END: u32 = u32::MAX;

/// The edges that leave each of some numbered nodes.
pub(crate) struct Edges {
    /// Each node's latest edge, which starts a list threaded through `edges`.
    latest: Vec<u32>,
    /// The target of each edge, and the edge before it from the same node.
    edges: Vec<(u32, u32)>,
}

impl Edges {
    /// A graph without edges.
    pub fn new(nodes: usize) -> Self {
        let mut latest = Vec::with_capacity(nodes + nodes / 4);
        latest.resize(nodes, END);
        Self {
            latest,
            edges: Vec::with_capacity(nodes),
        }
    }

    pub fn add_node(&mut self) -> usize {
        self.latest.push(END);
        self.latest.len() - 1
    }

    #[inline]
    pub fn add(&mut self, from: usize, to: usize) {
        let earlier = std::mem::replace(&mut self.latest[from], self.edges.len() as u32);
        self.edges.push((to as u32, earlier));
    }

    /// For each node, whether a path leads there from one of `nodes`.
    pub fn reached_from(&self, mut nodes: Vec<usize>) -> Vec<bool> {
        let mut is_reached = vec![false; self.latest.len()];
        while let Some(node) = nodes.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                nodes.extend(self.targets(node));
            }
        }
        is_reached
    }

    /// Where the edges from `node` lead.
    #[inline]
    pub fn targets(&self, node: usize) -> impl Iterator<Item = usize> {
        let mut edge = self.latest[node];
        std::iter::from_fn(move || {
            let &(to, earlier) = self.edges.get(edge as usize)?;
            edge = earlier;
            Some(to as usize)
        })
    }
}
