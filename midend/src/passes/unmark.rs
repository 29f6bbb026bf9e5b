//! Removes the marks of a flat body, and the blocks that exist only to carry them.
//!
//! A block where edges meet always stays, since that is where lanes reconverge.

use crate::entity::{Entity, Table};
use crate::ir::{Block, BlockData, Cfg, Terminator};

/// Strips `cfg`, which [`linearize`](super::linearize) made, to its bare graph.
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
            insts.append(&mut absorbed.insts);
            blocks[block] = BlockData {
                params,
                insts,
                ..absorbed
            };
            kept[next] = false;
        }
    }
    for block in blocks.ids() {
        // An empty arm of a two-way branch that goes forward: go there directly.
        for index in (0..2)
            .filter(|_| matches!(blocks[block].terminator, Terminator::Branch(_)))
            .collect::<Vec<_>>()
        {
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

    let mut count = 0;
    let numbers: Table<Block, Block> = kept
        .values()
        .map(|&kept| {
            count += usize::from(kept);
            Block::new(count - 1)
        })
        .collect();
    let survivors = std::mem::take(blocks)
        .into_values()
        .zip(kept.into_values())
        .filter(|&(_, kept)| kept);
    *blocks = survivors
        .map(|(mut data, _)| {
            data.mark = None;
            data.edges
                .iter_mut()
                .for_each(|edge| edge.block = numbers[edge.block]);
            data
        })
        .collect();
}
