//! A mesh shader sets its counts once, on every path to an output. An amplification shader
//! dispatches once, on every path.

use midend::entity::Table;
use midend::interface::{EntryPoint, Stage};
use midend::ir::{Block, Cfg, Inst, Op};

use crate::Result;

/// Each language has its own name for the call that sets them.
const COUNTS: &str = "a mesh's output counts";

pub fn check_order(cfg: &Cfg, entry: &EntryPoint) -> Result {
    let stage = entry.stage();
    if !matches!(stage, Stage::Mesh | Stage::Amplification) {
        return Ok(());
    }
    let dfg = &cfg.dfg;
    let is_required =
        |&inst: &Inst| matches!(dfg[inst].op, Op::SetMeshOutputCounts | Op::DispatchMesh(_));
    if let Some(second) = cfg.all_insts().filter(is_required).nth(1) {
        match stage {
            Stage::Mesh => refuse!(dfg[second].span, "{COUNTS} can be set in only one place"),
            _ => refuse!(
                dfg[second].span,
                "DispatchMesh can be called in only one place"
            ),
        }
    }

    // Visits the blocks that a lane can reach without passing the required op.
    let mut reached = Table::filled(cfg.blocks.len(), false);
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        let data = &cfg.blocks[block];
        if data.insts.iter().any(is_required) {
            continue;
        }
        for &inst in &data.insts {
            let is_output = matches!(
                dfg[inst].op,
                Op::StoreVertexOutput | Op::StorePrimitiveOutput | Op::EmitIndices
            );
            ensure!(
                !is_output,
                dfg[inst].span,
                "{COUNTS} must be set on every path that leads to an output"
            );
        }
        ensure!(
            stage == Stage::Mesh || !data.edges.is_empty(),
            entry.span,
            "DispatchMesh must be called on every path"
        );
        for next in data.successors() {
            if !reached[next] {
                reached[next] = true;
                pending.push(next);
            }
        }
    }
    Ok(())
}
