//! The rules of the flat form, which are LLVM's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Verdict, check_signature, require, require_types};
use crate::analysis::graph::{Dominators, NO_NODE};
use crate::entity::{Entity, Table};
use crate::ir::*;

/// Checks the types, edges and dominance of a body that returns `results`.
pub fn verify_cfg(cfg: &Cfg, results: &[Type]) -> Verdict {
    let dfg = &cfg.dfg;
    for block in cfg.blocks.values() {
        check_terminator(cfg, block, results)?;
    }
    for inst in cfg.all_insts() {
        check_signature(dfg, inst)?;
    }

    // Each definition's block, and its position there: parameters come first, at 0.
    let mut homes = Table::filled(dfg.value_count(), (NO_NODE, 0));
    for param in cfg.params.iter() {
        homes[param] = (0, 0);
    }
    for (block, data) in cfg.blocks.iter() {
        for &param in &data.params {
            homes[param] = (block.index() as u32, 0);
        }
        for (position, &inst) in (1..).zip(&data.insts) {
            for result in dfg[inst].results.iter() {
                homes[result] = (block.index() as u32, position);
            }
        }
    }
    let dominators = Dominators::of(&cfg.successor_lists(), 0);
    for (block, data) in cfg.blocks.iter() {
        let node = block.index() as u32;
        let check = |value: Value, position: usize, span| {
            let is_available = match (dfg.def(value), homes[value]) {
                (Def::Result(_) | Def::Param, (NO_NODE, _)) => false,
                (Def::Result(_) | Def::Param, (home, defined)) if home == node => {
                    defined < position
                }
                (Def::Result(_) | Def::Param, (home, _)) => {
                    dominators.dominates(home, node) || !dominators.reaches(node)
                }
                _ => true,
            };
            require(is_available, span, || match dfg.names.get(&value) {
                Some(name) => format!("%{name} does not dominate this use"),
                None => format!("{value:?} does not dominate this use"),
            })
        };
        for (position, &inst) in (1..).zip(&data.insts) {
            for &arg in dfg.args(inst) {
                check(arg, position, dfg[inst].span)?;
            }
        }
        let passed = data.edges.iter().flat_map(|edge| &edge.args);
        for &arg in data.terminator_args().iter().chain(passed) {
            check(arg, usize::MAX, data.span)?;
        }
    }
    Ok(())
}

fn check_terminator(cfg: &Cfg, block: &BlockData, results: &[Type]) -> Verdict {
    let dfg = &cfg.dfg;
    let span = block.span;
    let edges = match &block.terminator {
        Terminator::Jump => 1,
        Terminator::Branch(condition) => {
            require_types(dfg, &[*condition], [Type::I1].into_iter(), span)?;
            2
        }
        Terminator::Switch(selector, cases) => {
            let mut seen = FxHashSet::default();
            require(dfg.ty(*selector).is_int(), span, || {
                "a switch needs an integer".into()
            })?;
            require(cases.iter().all(|case| seen.insert(case)), span, || {
                "a switch lists a case twice".into()
            })?;
            cases.len() + 1
        }
        Terminator::Return(values) => {
            require_types(dfg, values, results.iter().copied(), span)?;
            0
        }
        Terminator::Unreachable => 0,
    };
    require(block.edges.len() == edges, span, || {
        "a terminator has the wrong number of edges".into()
    })?;

    let mut first_args = FxHashMap::default();
    for edge in &block.edges {
        require(edge.block != Block::ENTRY, span, || {
            "the entry block cannot be a branch's target".into()
        })?;
        require_types(
            dfg,
            &edge.args,
            cfg.blocks[edge.block]
                .params
                .iter()
                .map(|&param| dfg.ty(param)),
            span,
        )?;
        require(
            *first_args.entry(edge.block).or_insert(&edge.args) == &edge.args,
            span,
            || "two edges to one block give a phi different values".into(),
        )?;
    }
    Ok(())
}
