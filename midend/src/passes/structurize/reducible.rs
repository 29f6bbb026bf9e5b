//! Gives every cycle a single entry, without copying a block.
//!
//! A cycle with several entries gains a dispatcher, which switches on an entry number, and every
//! edge that led to an entry, from inside or outside, now leads to it. After that the entries have
//! no other predecessor, so they lie on no inner cycle and no edge is redirected twice.

use smallvec::SmallVec;

use crate::analysis::graph::{postorder, reversed};

/// Adds dispatchers to `graph`, whose root is node 0. Edges keep their places in each list, and a
/// dispatcher's successors are its entries, in order of their numbers.
pub(super) fn add_dispatchers(graph: &mut Vec<SmallVec<[u32; 2]>>) {
    let mut marks = Marks {
        stamps: vec![0; graph.len()],
        latest: 0,
    };
    let mut reachable = Vec::new();
    postorder(graph, 0, |node| marks.replace(node, 0, 1), &mut reachable);
    marks.latest = 1;
    for (successors, &stamp) in graph.iter_mut().zip(&marks.stamps) {
        if stamp == 0 {
            successors.clear();
        }
    }

    let mut predecessors = reversed(graph);
    let mut regions = vec![reachable];
    while let Some(region) = regions.pop() {
        for mut cycle in cycles(graph, &predecessors, &region, &mut marks) {
            let member = marks.stamp(&cycle);
            let is_entry = |node: &u32| {
                predecessors[*node as usize]
                    .iter()
                    .any(|&from| marks.stamps[from as usize] != member)
            };
            let mut entries: SmallVec<[u32; 2]> = cycle.iter().copied().filter(is_entry).collect();
            if let [header] = entries[..] {
                cycle.retain(|&node| node != header);
            } else {
                entries.sort_unstable();
                let dispatcher = graph.len() as u32;
                let mut sources = SmallVec::new();
                for &entry in &entries {
                    let only_dispatcher = SmallVec::from_elem(dispatcher, 1);
                    for from in
                        std::mem::replace(&mut predecessors[entry as usize], only_dispatcher)
                    {
                        for to in graph[from as usize].iter_mut().filter(|to| **to == entry) {
                            *to = dispatcher;
                        }
                        sources.push(from);
                    }
                }
                graph.push(entries);
                predecessors.push(sources);
                marks.stamps.push(0);
            }
            regions.push(cycle);
        }
    }
}

/// Sets of nodes that cost nothing to clear.
struct Marks {
    stamps: Vec<u32>,
    latest: u32,
}

impl Marks {
    fn stamp(&mut self, nodes: &[u32]) -> u32 {
        self.latest += 1;
        for &node in nodes {
            self.stamps[node as usize] = self.latest;
        }
        self.latest
    }

    fn replace(&mut self, node: u32, old: u32, new: u32) -> bool {
        let stamp = &mut self.stamps[node as usize];
        let had_old = *stamp == old;
        if had_old {
            *stamp = new;
        }
        had_old
    }
}

/// The strongly connected components of more than one node within `region`, by Kosaraju's method.
fn cycles(
    graph: &[SmallVec<[u32; 2]>],
    predecessors: &[SmallVec<[u32; 2]>],
    region: &[u32],
    marks: &mut Marks,
) -> Vec<Vec<u32>> {
    let unseen = marks.stamp(region);
    let seen = marks.stamp(&[]);
    let done = marks.stamp(&[]);
    let mut order = Vec::new();
    for &root in region {
        postorder(
            graph,
            root,
            |node| marks.replace(node, unseen, seen),
            &mut order,
        );
    }
    let component = |&root: &u32| {
        let mut component = Vec::new();
        postorder(
            predecessors,
            root,
            |node| marks.replace(node, seen, done),
            &mut component,
        );
        component
    };
    order
        .iter()
        .rev()
        .map(component)
        .filter(|component| component.len() > 1)
        .collect()
}
