//! Removes the marks of a flat body, and the blocks that exist only to carry them.
//!
//! A block where edges meet always stays, since that is where lanes reconverge.

use crate::entity::Table;
use crate::ir::{Block, BlockData, Cfg, Terminator};

/// Strips `cfg`, which [`linearize`](super::linearize()) made, to its bare graph.
pub fn unmark(cfg: &mut Cfg) {
    let incoming = cfg.incoming();
    let blocks = &mut cfg.blocks;
    let mut kept = Table::filled(blocks.len(), true);
    for block in blocks.ids() {
        // A jump to a block that nothing else enters: join the two.
        while kept[block]
            && blocks[block].terminator == Terminator::Jump
            && let next = blocks[block].edges[0].block
            && incoming[next].len() == 1
        {
            let mut absorbed = std::mem::take(&mut blocks[next]);
            let params = std::mem::take(&mut blocks[block].params);
            let mut insts = std::mem::take(&mut blocks[block].insts);
            let mut notes = std::mem::take(&mut blocks[block].notes);
            notes.extend(
                absorbed
                    .notes
                    .iter()
                    .map(|&(at, note)| (insts.len() + at, note)),
            );
            insts.append(&mut absorbed.insts);
            blocks[block] = BlockData {
                params,
                insts,
                notes,
                ..absorbed
            };
            kept[next] = false;
        }
    }
    for block in blocks.ids() {
        // An empty arm of a two-way branch that goes forward: go there directly.
        if !matches!(blocks[block].terminator, Terminator::Branch(_)) {
            continue;
        }
        for index in 0..2 {
            let arm = blocks[block].edges[index].block;
            if let (Terminator::Jump, [], [onward]) = (
                &blocks[arm].terminator,
                &blocks[arm].insts[..],
                &blocks[arm].edges[..],
            ) && incoming[arm].len() == 1
                && onward.block > arm
                && onward.block != blocks[block].edges[1 - index].block
            {
                blocks[block].edges[index] = onward.clone();
                kept[arm] = false;
            }
        }
    }

    let mut numbers = Table::filled(blocks.len(), Block::ENTRY);
    let old = std::mem::take(blocks);
    for (block, data) in old.ids().zip(old.into_values()) {
        if kept[block] {
            numbers[block] = blocks.push(BlockData { mark: None, ..data });
        }
    }
    for edge in blocks.values_mut().flat_map(|data| &mut data.edges) {
        edge.block = numbers[edge.block];
    }
}
