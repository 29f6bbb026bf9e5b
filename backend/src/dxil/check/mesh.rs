//! A mesh shader sets its counts once, on every path to an output. An amplification shader
//! dispatches once, on every path.

use midend::entity::Table;
use midend::interface::{EntryPoint, Stage};
use midend::ir::{Block, Cfg, Inst, Op};

use crate::Result;
use crate::dxil::operations::Operation;

pub fn check_order(cfg: &Cfg, entry: &EntryPoint) -> Result {
    let stage = entry.stage();
    if !matches!(stage, Stage::Mesh | Stage::Amplification) {
        return Ok(());
    }
    let dfg = &cfg.dfg;
    let is_required =
        |&inst: &Inst| matches!(dfg[inst].op, Op::SetMeshOutputCounts | Op::DispatchMesh(_));
    if let Some(second) = cfg.all_insts().filter(is_required).nth(1) {
        let name = Operation::of(dfg[second].op).source_name;
        refuse!(dfg[second].span, "{name} can be called in only one place");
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
                "SetMeshOutputCounts must be called on every path that leads to an output"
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
