//! Checks that the edges of a flat body, without its marks, keep each convergent op's lanes.
//!
//! A driver that sees only edges reconverges at post-dominators, and takes a loop to be its cycle.
//! So each join ahead of a convergent op must post-dominate the branch that it closes, and each
//! convergent op must lie on as many cycles as it had loops round it in the tree.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{MarkedScope, Verdict, Violation, require, verify_nesting};

use crate::analysis::graph::{Dominators, Loops, postorder, reversed};
use crate::entity::Entity;
use crate::ir::*;
use crate::source::Span;

/// Each convergent op of a body, by its place in the source, with the number of loops round it.
#[derive(Debug)]
pub struct ConvergentOps {
    ops: Vec<ConvergentOp>,
    loops: usize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ConvergentOp {
    start: u32,
    end: u32,
    loop_depth: u32,
}

impl ConvergentOps {
    /// Counts the live convergent ops of `tree`.
    pub fn of(tree: &Tree) -> Self {
        let live = tree.liveness();
        let summaries = tree.summaries();
        let arms = tree.placed_scopes().flat_map(|(scope, data)| {
            let depth = summaries[scope].loop_depth;
            data.arms.iter().map(move |arm| (arm.region, depth))
        });
        let insts = arms
            .chain([(tree.body, 0)])
            .flat_map(|(region, depth)| tree.insts(region).iter().map(move |&inst| (inst, depth)));
        let is_convergent_loop = |&(scope, data): &(Scope, &ScopeData)| {
            data.kind == ScopeKind::Loop && summaries[scope].convergent_ops > 0
        };
        let ops = Self::list(&tree.dfg, insts.filter(|&(inst, _)| live.needs(inst)));
        Self {
            ops,
            loops: tree.placed_scopes().filter(is_convergent_loop).count(),
        }
    }

    /// These ops, unless folding has since found a loop that never repeats. Then its ops have one
    /// cycle fewer.
    #[must_use]
    pub fn or_if_loops_folded(self, later: Self) -> Self {
        if later.loops < self.loops && later.ops.len() <= self.ops.len() {
            later
        } else {
            self
        }
    }

    fn list(dfg: &Dfg, insts: impl Iterator<Item = (Inst, u32)>) -> Vec<ConvergentOp> {
        let convergent = insts.filter(|&(inst, _)| dfg[inst].is_convergent());
        let mut ops: Vec<_> = convergent
            .map(|(inst, loop_depth)| ConvergentOp {
                start: dfg[inst].span.start,
                end: dfg[inst].span.end,
                loop_depth,
            })
            .collect();
        ops.sort_unstable();
        ops
    }
}

/// Checks `cfg`, with its marks, against the convergent ops of the tree that it was made from.
pub fn verify_convergence(cfg: &Cfg, expected: &ConvergentOps) -> Verdict {
    let graph = cfg.successor_lists();
    check_loops(cfg, &graph, expected)?;
    check_joins(cfg, &graph)
}

/// Folding may drop an op. Nothing may add one, or take one off a cycle.
fn check_loops(cfg: &Cfg, graph: &[SmallVec<[u32; 2]>], expected: &ConvergentOps) -> Verdict {
    let loops = Loops::of(graph, &Dominators::of(graph, 0));
    let depths = &loops.depth;
    let placed = cfg.blocks.iter().flat_map(|(block, data)| {
        data.insts
            .iter()
            .map(move |&inst| (inst, depths[block.index()]))
    });
    let mut expected = expected.ops.iter().peekable();
    for found in ConvergentOps::list(&cfg.dfg, placed) {
        let span = Span {
            start: found.start,
            end: found.end,
        };
        while expected.next_if(|op| **op < found).is_some() {}
        match expected.next() {
            Some(op) if *op == found => {}
            Some(op) if op.start == found.start && op.end == found.end => {
                return Err(left_its_loop(span));
            }
            _ => require(false, span, || "a convergent op was copied".into())?,
        }
    }
    Ok(())
}

fn left_its_loop(span: Span) -> Violation {
    Violation {
        message: "a convergent op is no longer on the cycle of its loop".into(),
        span,
    }
}

fn check_joins(cfg: &Cfg, graph: &[SmallVec<[u32; 2]>]) -> Verdict {
    let scopes = verify_nesting(cfg)?;
    let mut predecessors = reversed(graph);
    let mut leads_to_convergent = vec![false; graph.len()];
    for (block, data) in cfg.blocks.iter() {
        if !data.insts.iter().any(|&inst| cfg.dfg[inst].is_convergent()) {
            continue;
        }
        let enter = |node: u32| !std::mem::replace(&mut leads_to_convergent[node as usize], true);
        postorder(&predecessors, block.index() as u32, enter, &mut Vec::new());
    }
    // One sink for all returns, and for the latches of loops that no lane leaves.
    let is_endless = |scope: &&MarkedScope| scope.kind == ScopeKind::Loop && scope.end.is_none();
    let endless = scopes.iter().filter(is_endless).flat_map(|scope| {
        let header = cfg.blocks[scope.begin].edges[0].block.index();
        predecessors[header]
            .iter()
            .copied()
            .filter(|&from| from as usize != scope.begin.index())
    });
    let returns = (0..graph.len() as u32).filter(|&node| graph[node as usize].is_empty());
    let sink = returns.chain(endless).collect();
    predecessors.push(sink);
    let post_dominators = Dominators::of(&predecessors, graph.len() as u32);

    // In a loop without convergent ops, lanes need meet only at its end.
    let is_plain_loop =
        |scope: &&MarkedScope| scope.kind == ScopeKind::Loop && !scope.is_convergent;
    let plain_loops: FxHashSet<Block> = scopes
        .iter()
        .filter(is_plain_loop)
        .map(|scope| scope.begin)
        .collect();
    for scope in &scopes {
        if scope
            .outer_loop
            .is_some_and(|outer| plain_loops.contains(&outer))
        {
            continue;
        }
        let Some(end) = scope.end.map(Entity::index) else {
            continue;
        };
        let merges = predecessors[end].len() > 1 || scope.kind == ScopeKind::Loop;
        let is_safe = !merges
            || !leads_to_convergent[end]
            || post_dominators.dominates(end as u32, scope.begin.index() as u32);
        require(is_safe, cfg.blocks[scope.begin].span, || {
            "some lanes bypass the join of this branch, and a convergent op comes after it".into()
        })?;
    }
    Ok(())
}
